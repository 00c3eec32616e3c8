//! How a root track becomes a clip.

use super::track::in_bounds;
use super::{ClipRange, Forward, Marker, MotionSource, Playback, RootLock, Share, Up};
use crate::error::{Error, Result};
use crate::skeleton::Limb;

/// How to import and bake a clip. The defaults take the root's motion as authored, and loop it.
///
/// Importers read `root`, `animation`, `unit`, `up`, `skeleton` and `limb`. [`RootTrack::bake`](super::RootTrack::bake) applies the rest,
/// and `unit` and `up` too for a track that no importer has converted, so pass the same settings to both.
///
/// ```
/// use rootstep::{ClipSettings, Playback, Share};
///
/// let dodge = ClipSettings::new().playback(Playback::Once).yaw(Share::None).distance(2.5).mirror(true);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct ClipSettings {
    pub(crate) playback: Option<Playback>,
    pub(crate) root: Option<String>,
    pub(crate) animation: Option<String>,
    pub(crate) unit: Option<f64>,
    pub(crate) up: Option<Up>,
    pub(crate) forward: Forward,
    pub(crate) motion: MotionSource,
    pub(crate) range: Option<ClipRange>,
    pub(crate) keep_rest_frame: bool,
    pub(crate) mirror: bool,
    pub(crate) lateral: Share,
    pub(crate) yaw: Share,
    pub(crate) distance: Option<f64>,
    pub(crate) turn: Option<f64>,
    pub(crate) close_loop: Option<bool>,
    pub(crate) root_motion: bool,
    pub(crate) root_lock: Option<RootLock>,
    pub(crate) force_root_lock: bool,
    pub(crate) normalize_scale: bool,
    pub(crate) markers: Vec<Marker>,
    pub(crate) speed: f64,
    pub(crate) skeleton: bool,
    /// The joints that are named for each of [`Limb::ALL`].
    pub(crate) limbs: [Vec<String>; 4],
}

impl Default for ClipSettings {
    fn default() -> Self {
        Self {
            playback: None,
            root: None,
            animation: None,
            unit: None,
            up: None,
            forward: Forward::PlusZ,
            motion: MotionSource::Root,
            range: None,
            keep_rest_frame: false,
            mirror: false,
            lateral: Share::Full,
            yaw: Share::Full,
            distance: None,
            turn: None,
            close_loop: None,
            root_motion: true,
            root_lock: None,
            force_root_lock: false,
            normalize_scale: true,
            markers: Vec::new(),
            speed: 1.0,
            skeleton: false,
            limbs: Default::default(),
        }
    }
}

impl ClipSettings {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// What the clip does at its ends. By default it loops, unless its file says otherwise.
    pub fn playback(self, playback: Playback) -> Self {
        Self { playback: Some(playback), ..self }
    }

    /// The root joint: a name, a path, or an index in decimal. By default, the highest joint that moves.
    pub fn root(self, joint: impl Into<String>) -> Self {
        Self { root: Some(joint.into()), ..self }
    }

    /// Which of a file's animations to take: a name, or an index from 0 in decimal.
    pub fn animation(self, animation: impl Into<String>) -> Self {
        Self { animation: Some(animation.into()), ..self }
    }

    /// The metres in one of the file's units, in place of what it declares or is estimated to use.
    pub fn unit(self, metres_per_unit: f64) -> Self {
        Self { unit: Some(metres_per_unit), ..self }
    }

    /// The file's up axis, in place of what it declares or is estimated to use.
    pub fn up(self, up: Up) -> Self {
        Self { up: Some(up), ..self }
    }

    /// Which way the figure faces at rest.
    pub fn forward(self, forward: Forward) -> Self {
        Self { forward, ..self }
    }

    /// Where the travel comes from.
    pub fn motion(self, motion: MotionSource) -> Self {
        Self { motion, ..self }
    }

    /// Uses only part of the take.
    pub fn range(self, range: ClipRange) -> Self {
        Self { range: Some(range), ..self }
    }

    /// Keeps a T-pose that opens the take. By default it is dropped, with a warning.
    pub fn keep_rest_frame(self, keep_rest_frame: bool) -> Self {
        Self { keep_rest_frame, ..self }
    }

    /// Swaps left and right: in the motion, the pose, the joints and the footfall markers.
    pub fn mirror(self, mirror: bool) -> Self {
        Self { mirror, ..self }
    }

    /// How much of the movement along x, in the clip's starting frame, moves the agent.
    pub fn lateral(self, lateral: Share) -> Self {
        Self { lateral, ..self }
    }

    /// How much of the turning turns the agent.
    pub fn yaw(self, yaw: Share) -> Self {
        Self { yaw, ..self }
    }

    /// Scales the travel so that its net horizontal length is exactly this.
    pub fn distance(self, metres: f64) -> Self {
        Self { distance: Some(metres), ..self }
    }

    /// Makes the net turn exactly this.
    ///
    /// A deliberate turn is scaled. Where the net turn is small beside the swing to and fro, as in a walk that drifts,
    /// the difference is spread evenly over time and the swing is kept.
    pub fn turn(self, radians: f64) -> Self {
        Self { turn: Some(radians), ..self }
    }

    /// Spreads the difference between the last and first pose over the clip, for every joint. Off by default, except
    /// with [`ClipRange::Cycle`].
    pub fn close_loop(self, close_loop: bool) -> Self {
        Self { close_loop: Some(close_loop), ..self }
    }

    /// When false, the agent stays still and the motion stays in the pose.
    pub fn root_motion(self, root_motion: bool) -> Self {
        Self { root_motion, ..self }
    }

    /// Holds the pose still while motion is extracted.
    pub fn root_lock(self, root_lock: RootLock) -> Self {
        Self { root_lock: Some(root_lock), ..self }
    }

    /// Holds the pose even when `root_motion` is false: at `root_lock`, or else at rest.
    pub fn force_root_lock(self, force_root_lock: bool) -> Self {
        Self { force_root_lock, ..self }
    }

    /// When false, the root joint's own first-frame scale multiplies the travel. By default that scale is taken as 1.
    pub fn normalize_scale(self, normalize_scale: bool) -> Self {
        Self { normalize_scale, ..self }
    }

    /// Adds a marker, in seconds from the start of the baked clip. `range` does not move it, nor `mirror` rename it.
    ///
    /// A `left` or `right` marker replaces all the footfalls found from the feet.
    pub fn marker(mut self, name: impl Into<String>, time: f64) -> Self {
        self.markers.push(Marker { name: name.into(), time });
        self
    }

    /// Plays the take this many times as fast, for a file with a wrong frame time. Other settings count the new seconds.
    pub fn speed(self, speed: f64) -> Self {
        Self { speed, ..self }
    }

    /// Keeps the file's whole skeleton, for [`Crowd::read_joints`](crate::Crowd::read_joints). It changes no motion.
    pub fn skeleton(self, skeleton: bool) -> Self {
        Self { skeleton, ..self }
    }

    /// Names a limb in place of the one that is found: by its ankle or wrist, or by all three joints from the top down.
    pub fn limb(mut self, limb: Limb, joints: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.limbs[limb as usize] = joints.into_iter().map(Into::into).collect();
        self
    }

    pub(crate) fn closes_loop(&self) -> bool {
        self.close_loop.unwrap_or(self.range == Some(ClipRange::Cycle))
    }

    /// Refuses values that no clip could take. Importers call this before they read a file.
    pub(crate) fn validate(&self) -> Result<()> {
        in_bounds("unit", self.unit.as_slice())?;
        in_bounds("distance", self.distance.as_slice())?;
        in_bounds("the turn", self.turn.as_slice())?;
        if let Some(unit) = self.unit.filter(|&unit| unit <= 0.0) {
            return Err(Error::argument(format!("unit is {unit}, but must be above zero"))
                .with_help("give the metres in one unit, such as 0.01 for centimetres"));
        }
        if let Some(distance) = self.distance.filter(|&distance| distance < 0.0) {
            return Err(Error::argument(format!("distance is {distance}, but cannot be negative"))
                .with_help("to go backwards, play the clip at a negative rate"));
        }
        crate::range::between("speed", self.speed, 1e-3, 1e3)?;
        if let Some(limb) = Limb::ALL.into_iter().find(|&limb| ![0, 1, 3].contains(&self.limbs[limb as usize].len())) {
            return Err(Error::argument(format!(
                "the limb {limb} is given {} joints",
                self.limbs[limb as usize].len()
            ))
            .with_help("give its ankle or wrist, or all three joints from the top down"));
        }
        if let MotionSource::Velocity(velocity) = self.motion {
            in_bounds("velocity", &velocity)?;
        }
        if let Some(ClipRange::Seconds(from, to)) = self.range {
            in_bounds("range", &[from, to])?;
            if from < 0.0 || to <= from {
                return Err(Error::argument(format!("range runs from {from} to {to} s"))
                    .with_help("give a start and a later end, in seconds from the first key"));
            }
        }
        Ok(())
    }
}
