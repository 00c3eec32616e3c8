//! A clip as baking leaves it: uniform keys, each split into motion and grounded pose.

/// What a clip does at its ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Playback {
    /// Starts again, carrying its travel over the seam.
    #[default]
    Loop,
    /// Stops at either end.
    Once,
    /// Turns round at either end and retraces its path.
    PingPong,
}

/// A named instant of a clip. Footfalls are named `left` and `right`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Marker {
    /// What happens.
    pub name: String,
    /// Seconds from the clip's start.
    pub time: f64,
}

/// One key. Between keys every number runs linearly, and the rotation is then normalised.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct BakedKey {
    /// The motion M, in the clip's starting frame: all zero in the first key.
    pub x: f64,
    pub z: f64,
    /// Unwrapped radians, at most a quarter turn from the key before.
    pub yaw: f64,
    /// The height that a flying agent has gained since the first key.
    pub rise: f64,
    /// The grounded pose G.
    pub pose_position: [f64; 3],
    /// A unit quaternion (x, y, z, w), on the same side as that of the key before.
    pub pose_rotation: [f64; 4],
    /// The pose's height for a flying agent, whose `rise` has left the pose.
    pub flying_height: f64,
}

/// A baked clip, ready for a bank.
#[derive(Clone, Debug, PartialEq)]
pub struct Clip {
    pub(crate) name: String,
    pub(crate) playback: Playback,
    /// Seconds; zero if and only if there is one key.
    pub(crate) duration: f64,
    /// At least one, all finite, evenly spaced from 0 to `duration`.
    pub(crate) keys: Vec<BakedKey>,
    /// In order of time, within the clip.
    pub(crate) markers: Vec<Marker>,
    /// The joint that the motion came from; empty for a track with no skeleton.
    pub(crate) root: String,
    pub(crate) metres_per_unit: f64,
    pub(crate) warnings: Vec<String>,
}
