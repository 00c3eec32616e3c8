//! One agent, as plain numbers: metres, radians, seconds and phases.

use glam::{DQuat, DVec3, DVec4};

use super::events::Occurrence;
use super::motion::{Motion, Pose};
use super::rounding::Slack;
use crate::{Extraction, OffsetMode};

/// What every agent has comes first, so that a plain one is read from few cache lines.
#[derive(Clone, Debug, Default)]
#[repr(C)]
pub(super) struct Agent {
    /// The slot of its id, which no other agent has.
    pub slot: usize,
    pub number: u64,
    pub position: DVec3,
    pub heading: f64,
    pub rate: f64,
    /// Whether its crowd takes coarse steps.
    pub coarse: bool,
    /// Whether it is just as it was read, and uses no feature.
    pub is_plain: bool,
    /// The lead comes first.
    pub layers: Vec<Layer>,
    /// What the last step gave, where the crowd writes it.
    pub delta: Option<Motion>,
    pub pose: Option<Pose>,
    pub events: Option<Vec<Occurrence>>,

    pub time_scale: f64,
    pub mix: Option<Mix>,
    pub queued: Option<usize>,

    pub scale: f64,
    pub velocity: DVec3,
    pub turn_rate: f64,
    pub extraction: Extraction,
    pub controlled: bool,
    pub flying: bool,
    /// Whether it flies through walls and ground.
    pub free: bool,
    /// Metres a second, downward, if it is falling.
    pub fall: Option<f64>,
    pub radius: f64,
    pub step_height: f64,
    pub plane: Option<Plane>,

    pub inertia: Option<Inertia>,
    pub montage: Option<Montage>,
    pub stopped: Option<Stopped>,
    pub offset: Option<Offset>,
    pub height: Option<HeightOffset>,
    pub warp: Option<Warp>,
    pub miss: Option<Motion>,
    pub link: Option<Link>,
    /// Whether locomotion decides what it plays.
    pub steered: bool,
    /// Whether it is steered with a heading to keep.
    pub facing: bool,
    pub approaching: bool,
    pub decision: Decision,

    pub slack: Slack,
    /// What its delta may be out by besides: the errors of a step's earlier parts.
    pub delta_slack: Slack,
}

/// What locomotion has decided for a part of a step, besides what to play.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Decision {
    /// Radians a second, on top of the clips' and the host's.
    pub turn_rate: f64,
    /// The velocity of an agent that its gaits do not move.
    pub velocity: DVec3,
    /// The radians by which its gaits' travel is turned.
    pub slip: f64,
    /// The share by which an approach lengthens its strides.
    pub stretch: f64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Layer {
    pub clip: usize,
    pub phase: f64,
    /// These multiply the agent's rate: one is left over from syncing, and the other is the host's.
    pub pace: f64,
    pub rate: f64,
    pub stride: Option<Stride>,
    /// Its weights in the pose and in the motion when the fade began, and in both when it ends.
    pub pose_from: f64,
    pub motion_from: f64,
    pub to: f64,
}

impl Layer {
    /// What multiplies the agent's rate, if it is not synced. The engine holds this product as an `f32`.
    pub(super) fn free_rate(&self) -> f64 {
        f64::from((self.pace * self.rate) as f32)
    }

    /// 1 if a synced layer takes its strides in order, and −1 if it takes them backward.
    pub(super) fn direction(&self) -> i64 {
        if self.rate < 0.0 { -1 } else { 1 }
    }

    /// How far it is through its stride, when the mix is `through` theirs.
    pub(super) fn share_of_stride(&self, through: f64) -> f64 {
        if self.rate < 0.0 { 1.0 - through } else { through }
    }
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
    /// The velocity with the turn rate, the position and its speed, and the rotation and its spin.
    pub(super) fn parts(&self) -> [DVec4; 5] {
        let ([position, speed], [rotation, spin]) = (self.position, self.rotation);
        [self.velocity.extend(self.turn_rate), position.extend(0.0), speed.extend(0.0), rotation, spin]
    }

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
    /// Whether it leaves the moving to what runs under it.
    pub is_gesture: bool,
}

/// A montage that has been stopped, and still shows.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stopped {
    pub clip: usize,
    pub phase: f64,
    pub rate: f64,
    pub weight: f64,
    /// The weight that it loses in a second.
    pub fade_rate: f64,
}

/// An agent's own ground.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plane {
    /// Its height at the origin.
    pub level: f64,
    /// Its rise for each metre of x and of z.
    pub slope: DVec3,
}

impl Plane {
    /// The engine holds slopes as `f32`.
    pub(super) fn through(point: DVec3, slope: [f64; 2]) -> Self {
        let [x, z] = slope.map(|slope| f64::from(slope as f32));
        let slope = DVec3::new(x, 0.0, z);
        Self { level: point.y - slope.dot(point), slope }
    }
}

/// How far the visible root is above the agent.
#[derive(Clone, Copy, Debug)]
pub(super) struct HeightOffset {
    pub now: f64,
    pub half_life: f64,
    pub max: f64,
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
    pub anchor: Option<Anchor>,
}

/// The agent in whose frame a warp's target is given.
#[derive(Clone, Copy, Debug)]
pub(super) struct Anchor {
    /// Its stable number, and its row.
    pub agent: u64,
    pub row: usize,
    pub target: Motion,
    /// Its transforms at the two ends of the step.
    pub path: [Motion; 2],
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    /// The driver's stable number, and its row.
    pub driver: u64,
    pub driver_row: usize,
    pub offset: Motion,
    pub sync: bool,
    pub drives_owner: bool,
    /// How far a free follower has gone in its driver's frame.
    pub walked: Option<Motion>,
    /// What is to be eased away, and the length of that fade and what is left of it, in seconds.
    pub gap: Motion,
    pub fade: Option<[f64; 2]>,
}

impl Link {
    /// Where the follower is in its driver's frame.
    pub(super) fn place(&self) -> Motion {
        let share = self.fade.map_or(0.0, |[length, left]| (left / length).min(1.0));
        let weight = 3.0 * share * share - 2.0 * share * share * share;
        let gap = Motion { by: self.gap.by * weight, yaw: self.gap.yaw * weight };
        self.offset.plus(self.walked.unwrap_or_default()).plus(gap)
    }
}

/// Most agents lack most features, and copying the room for one costs as much as the rest of a plain step.
#[inline(always)]
fn copy<T: Copy>(to: &mut Option<T>, from: &Option<T>) {
    if to.is_some() || from.is_some() {
        *to = *from;
    }
}

impl Agent {
    /// Takes another's state, with no outputs and no error so far. Unlike a clone, this allocates nothing.
    pub(super) fn copy_state(&mut self, other: &Self) {
        self.slot = other.slot;
        self.number = other.number;
        self.position = other.position;
        self.heading = other.heading;
        self.rate = other.rate;
        self.coarse = other.coarse;
        self.is_plain = false;
        self.layers.clone_from(&other.layers);
        (self.delta, self.pose, self.events) = (None, None, None);
        self.slack = Slack::default();
        self.delta_slack = Slack::default();

        self.time_scale = other.time_scale;
        copy(&mut self.mix, &other.mix);
        self.queued = other.queued;
        self.scale = other.scale;
        self.velocity = other.velocity;
        self.turn_rate = other.turn_rate;
        self.extraction = other.extraction;
        self.controlled = other.controlled;
        self.flying = other.flying;
        self.free = other.free;
        self.fall = other.fall;
        self.radius = other.radius;
        self.step_height = other.step_height;
        copy(&mut self.plane, &other.plane);
        copy(&mut self.inertia, &other.inertia);
        copy(&mut self.montage, &other.montage);
        copy(&mut self.stopped, &other.stopped);
        copy(&mut self.offset, &other.offset);
        copy(&mut self.height, &other.height);
        copy(&mut self.warp, &other.warp);
        copy(&mut self.miss, &other.miss);
        copy(&mut self.link, &other.link);
        self.steered = other.steered;
        self.facing = other.facing;
        self.approaching = other.approaching;
        self.decision = other.decision;
    }

    /// Whether a step writes its transform.
    pub(super) fn moves_itself(&self) -> bool {
        !self.controlled && self.link.is_none()
    }

    /// Whether it keeps its driver's phase.
    pub(super) fn is_locked(&self) -> bool {
        self.link.as_ref().is_some_and(|link| link.sync)
    }

    pub(super) fn walks(&self) -> bool {
        !self.flying && self.fall.is_none()
    }

    /// Whether a montage alone moves it.
    pub(super) fn montage_moves_it(&self) -> bool {
        self.montage.is_some_and(|montage| !montage.is_gesture)
    }

    /// The seconds that pass for it in a step of `dt`.
    pub(super) fn own_seconds(&self, dt: f64) -> f64 {
        (dt * self.time_scale).min(1e7)
    }

    /// The clip and phase that are showing: a montage's while one plays.
    pub(super) fn showing(&self) -> (usize, f64) {
        self.montage.map_or((self.layers[0].clip, self.layers[0].phase), |montage| (montage.clip, montage.phase))
    }

    /// The clip and phase that move it, and that a warp is of.
    pub(super) fn moving(&self) -> (usize, f64) {
        if self.montage_moves_it() { self.showing() } else { (self.layers[0].clip, self.layers[0].phase) }
    }

    pub(super) fn transform(&self) -> Motion {
        Motion { by: self.position, yaw: self.heading }
    }
}
