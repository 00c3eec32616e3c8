//! A clip as baking leaves it: uniform keys, each split into motion and grounded pose.

use std::sync::Arc;

use super::{ClipSource, Footing};
use crate::error::{Error, Result};
use crate::skeleton::JointKeys;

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

/// A baked clip, ready for a bank. Two clips may be equal though their [`Clip::source`]s differ.
#[derive(Clone, Debug)]
pub struct Clip {
    pub(crate) name: String,
    pub(crate) playback: Playback,
    /// Seconds; zero if and only if there is one key.
    pub(crate) duration: f64,
    /// At least one, all finite, evenly spaced from 0 to `duration`.
    pub(crate) keys: Vec<BakedKey>,
    /// With a root lock, as many keys again, whose M·G an agent shows while its extraction is off: the keys before
    /// locking or, if the lock is forced, the locked pose with no motion.
    pub(crate) unextracted: Option<Vec<BakedKey>>,
    /// In order of time, within the clip.
    pub(crate) markers: Vec<Marker>,
    /// The joint that the motion came from; empty for a track with no skeleton.
    pub(crate) root: String,
    pub(crate) metres_per_unit: f64,
    pub(crate) warnings: Vec<String>,
    pub(crate) source: Option<ClipSource>,
    /// Its skeleton, if that was kept.
    pub(crate) joints: Option<Arc<JointKeys>>,
    /// What its limbs do, if it has feet.
    pub(crate) footing: Option<Footing>,
}

impl PartialEq for Clip {
    fn eq(&self, other: &Self) -> bool {
        let Self {
            name,
            playback,
            duration,
            keys,
            unextracted,
            markers,
            root,
            metres_per_unit,
            warnings,
            joints,
            source: _,
            footing: _,
        } = self;
        *name == other.name
            && *playback == other.playback
            && *duration == other.duration
            && *keys == other.keys
            && *unextracted == other.unextracted
            && *markers == other.markers
            && *root == other.root
            && *metres_per_unit == other.metres_per_unit
            && *warnings == other.warnings
            && *joints == other.joints
    }
}

impl Marker {
    pub(super) fn is_footfall(&self) -> bool {
        matches!(self.name.as_str(), "left" | "right")
    }

    /// Refuses an empty name, or a time outside `from..=to`.
    pub(super) fn validate(&self, from: f64, to: f64) -> Result<()> {
        if self.name.is_empty() {
            return Err(Error::argument("a marker has no name"));
        }
        if !(from - 1e-6..=to + 1e-6).contains(&self.time) {
            let (name, time) = (self.name.escape_debug(), self.time);
            return Err(Error::argument(format!("marker `{name}` is at {time} s, outside the clip"))
                .with_help(format!("give a time from {from} to {to} s")));
        }
        Ok(())
    }
}

impl Clip {
    /// The name that a bank will know it by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The same clip under another name, to take that name's place in a new bank.
    #[must_use]
    pub fn renamed(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Where it came from. That is not known of a clip that was read from a version 1 bank.
    pub fn source(&self) -> Option<&ClipSource> {
        self.source.as_ref()
    }

    /// What it does at its ends.
    pub fn playback(&self) -> Playback {
        self.playback
    }

    /// Its length in seconds; zero for a still pose.
    pub fn duration(&self) -> f64 {
        self.duration
    }

    /// How many evenly spaced keys it has.
    pub fn key_count(&self) -> usize {
        self.keys.len()
    }

    /// Its markers, in order of time.
    pub fn markers(&self) -> &[Marker] {
        &self.markers
    }

    /// The joint that the motion came from; empty for a track with no skeleton.
    pub fn root(&self) -> &str {
        &self.root
    }

    /// The metres in one unit of its source.
    pub fn metres_per_unit(&self) -> f64 {
        self.metres_per_unit
    }

    /// What importing and baking assumed, dropped or could not do exactly.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Where one play takes an agent, in the frame that it starts in. Only a flying agent takes the height.
    pub fn travel(&self) -> [f64; 3] {
        let last = self.last_key();
        [last.x, last.rise, last.z]
    }

    /// How far one play turns an agent, in radians.
    pub fn turn(&self) -> f64 {
        self.last_key().yaw
    }

    pub(crate) fn last_key(&self) -> &BakedKey {
        &self.keys[self.keys.len() - 1]
    }
}
