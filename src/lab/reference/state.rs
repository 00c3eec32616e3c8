//! One agent, as plain numbers: metres, radians, seconds and phases.

use glam::{DQuat, DVec3, DVec4};

use super::events::Occurrence;
use super::motion::{Motion, Pose};
use super::rounding::Slack;
use crate::{Extraction, OffsetMode};

#[derive(Clone, Debug)]
pub(super) struct Agent {
    pub number: u64,
    pub position: DVec3,
    pub heading: f64,
    pub rate: f64,
    /// The lead comes first.
    pub layers: Vec<Layer>,
    pub mix: Option<Mix>,
    pub queued: Option<usize>,

    pub scale: f64,
    pub velocity: DVec3,
    pub turn_rate: f64,
    pub extraction: Extraction,
    pub controlled: bool,
    pub flying: bool,
    /// Metres a second, downward, if it is falling.
    pub fall: Option<f64>,
    pub radius: f64,
    pub step_height: f64,

    pub inertia: Option<Inertia>,
    pub montage: Option<Montage>,
    pub offset: Option<Offset>,
    pub warp: Option<Warp>,
    pub miss: Option<Motion>,
    pub link: Option<Link>,
    /// Whether locomotion decides what it plays.
    pub steered: bool,
    pub approaching: bool,

    /// What the last step gave, where the crowd writes it.
    pub delta: Option<Motion>,
    pub pose: Option<Pose>,
    pub events: Option<Vec<Occurrence>>,
    pub slack: Slack,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Layer {
    pub clip: usize,
    pub phase: f64,
    /// Multiplies the agent's rate.
    pub pace: f64,
    pub stride: Option<Stride>,
    /// Its weights in the pose and in the motion when the fade began, and in both when it ends.
    pub pose_from: f64,
    pub motion_from: f64,
    pub to: f64,
}

/// The stride that a synced layer is in.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stride {
    pub by_footfalls: bool,
    pub number: i64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Mix {
    /// The fade's length and what is left of it, in seconds.
    pub fade: Option<[f64; 2]>,
    /// How far the synced layers are through their strides.
    pub through: f64,
    /// How much it keeps its speed, at the fade's two ends.
    pub keep: [f64; 2],
    /// How many layers outlast the fade.
    pub wanted: usize,
}

impl Mix {
    /// How far the fade will have come after some seconds, from 0 to 1.
    pub(super) fn progress(&self, seconds: f64) -> f64 {
        self.fade.map_or(1.0, |[length, left]| (1.0 - (left - seconds) / length).clamp(0.0, 1.0))
    }
}

/// What is left of the differences at a transition.
#[derive(Clone, Copy, Debug)]
pub(super) struct Inertia {
    pub half_life: f64,
    pub velocity: DVec3,
    pub turn_rate: f64,
    /// Each of these with its rate of change.
    pub position: [DVec3; 2],
    pub rotation: [DVec4; 2],
}

impl Inertia {
    pub(super) fn turn(&self) -> DQuat {
        DQuat::from_vec4((DVec4::W + self.rotation[0]).normalize())
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Montage {
    pub clip: usize,
    pub phase: f64,
    pub rate: f64,
    /// In phase.
    pub fade_in: f64,
    pub fade_out: f64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Offset {
    pub now: Motion,
    pub translation: OffsetMode,
    pub rotation: OffsetMode,
    pub half_life: f64,
    pub rotation_half_life: f64,
    pub max_distance: f64,
    pub max_angle: f64,
    pub max_speed_ratio: Option<f64>,
    /// The clip's delta, and the seconds, that wait for a controller's write-back.
    pub pending: (Motion, f64),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Warp {
    pub window: [f64; 2],
    pub position: Option<DVec3>,
    pub heading: Option<f64>,
    pub point: DVec3,
    pub max_stretch: Option<f64>,
    /// The heading of the clip's own frame, once the window has begun.
    pub frame: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    /// The driver's stable number.
    pub driver: u64,
    pub offset: Motion,
    pub sync: bool,
    pub drives_owner: bool,
}

impl Agent {
    /// Whether a step writes its transform.
    pub(super) fn is_free(&self) -> bool {
        !self.controlled && self.link.is_none()
    }

    /// The clip and phase that are showing: a montage's while one plays.
    pub(super) fn showing(&self) -> (usize, f64) {
        self.montage.map_or((self.layers[0].clip, self.layers[0].phase), |montage| (montage.clip, montage.phase))
    }

    pub(super) fn transform(&self) -> Motion {
        Motion { by: self.position, yaw: self.heading }
    }

    /// The names of the features that it uses.
    pub(super) fn features(&self) -> impl Iterator<Item = &'static str> {
        let link = |test: fn(Link) -> bool| self.link.is_some_and(test);
        let uses = [
            ("reverse", self.rate < 0.0),
            ("queue", self.queued.is_some()),
            ("code-driven", self.velocity != DVec3::ZERO || self.turn_rate != 0.0),
            ("extraction", self.extraction != Extraction::Everything),
            ("controller", self.controlled),
            ("flying", self.flying),
            ("falling", self.fall.is_some()),
            ("radius", self.radius > 0.0),
            ("offset", self.offset.is_some()),
            ("fade", self.mix.is_some_and(|mix| mix.fade.is_some())),
            ("blend", self.mix.is_some_and(|mix| mix.wanted > 1)),
            ("sync", self.layers[0].stride.is_some()),
            ("inertia", self.inertia.is_some()),
            ("montage", self.montage.is_some()),
            ("warp", self.warp.is_some()),
            ("attached", self.link.is_some()),
            ("phase-lock", link(|link| link.sync)),
            ("drives-owner", link(|link| link.drives_owner)),
            ("locomotion", self.steered),
            ("approach", self.approaching),
        ];
        uses.into_iter().filter_map(|(name, used)| used.then_some(name))
    }
}
