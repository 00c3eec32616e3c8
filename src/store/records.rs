//! The rows of the side tables. Snapshots hold these bytes, so a change to one is a change of format.
//!
//! What a step writes comes first in each row, so that it is written in as few 16-byte parts as can be.

use crate::simd::record;

record! {
    /// What gameplay has set. An agent without one has [`Drive::PLAIN`].
    struct Drive, DriveLanes {
        velocity_x: f32,
        velocity_y: f32,
        velocity_z: f32,
        /// Radians a second.
        turn_rate: f32,
        scale: f32,
        modes: i32,
        radius: f32,
        step_height: f32,
    }
}

impl Drive {
    /// Extraction: at most one of these three.
    pub(crate) const OFF: i32 = 1;
    pub(crate) const IGNORE: i32 = 2;
    pub(crate) const MONTAGES_ONLY: i32 = 4;
    pub(crate) const CONTROLLER: i32 = 8;
    pub(crate) const FLYING: i32 = 16;

    pub(crate) const PLAIN: Self = Self {
        velocity_x: 0.0,
        velocity_y: 0.0,
        velocity_z: 0.0,
        turn_rate: 0.0,
        scale: 1.0,
        modes: 0,
        radius: 0.0,
        step_height: 0.3,
    };
}

record! {
    /// An agent that has one is falling.
    struct Fall, FallLanes {
        /// Metres a second, downward.
        speed: f64,
        spare: f64,
    }
}

record! {
    /// The clip that follows the playing one-shot.
    struct Queue, QueueLanes {
        clip: i32,
        spare_1: i32,
        spare_2: f64,
    }
}

record! {
    /// One clip of a mix. Its weight runs from `from` to `to` over the fade.
    struct Layer, LayerLanes {
        clock: f64,
        clip: i32,
        /// The stride that it is in if it is synced, or [`Layer::FREE`].
        stride: i32,
        from: f32,
        /// In place of `from` for motion, which can differ from the pose when a fade drops the outgoing clips.
        motion_from: f32,
        to: f32,
        /// Multiplies the agent's rate, so that a clip on its way out keeps the speed that it had.
        pace: f32,
    }
}

impl Layer {
    pub(crate) const FREE: i32 = -1;

    /// A layer that keeps its own time, and has no weight yet.
    pub(crate) fn free(clip: crate::bank::ClipId, clock: f64) -> Self {
        Self { clock, clip: clip.0, stride: Self::FREE, pace: 1.0, ..Self::default() }
    }
}

record! {
    /// A fade or a blend. The heaviest of the wanted clips is the *lead*: its clip and clock are the agent's columns,
    /// and the rest of its [`Layer`] is here.
    struct Mix, MixLanes {
        /// Seconds.
        fade_left: f64,
        /// How far the synced layers are through their strides, from 0 to 1.
        phase: f64,
        stride: i32,
        /// One over the fade's length.
        fade_rate: f32,
        /// How much the mix keeps its speed at the fade's two ends, from 0 to 1.
        keep_from: f32,
        keep_to: f32,
        from: f32,
        motion_from: f32,
        to: f32,
        /// How many of the other layers outlast the fade. They come first.
        staying: i32,
    }
}

record! {
    /// What is left of the jump at a transition.
    struct Inertia, InertiaLanes {
        /// In the agent's frame, before scale.
        velocity_x: f32,
        velocity_y: f32,
        velocity_z: f32,
        turn_rate: f32,
        /// Added to the pose's position.
        x: f32,
        y: f32,
        z: f32,
        half_life: f32,
        /// Added to the identity, and normalised, this turns the pose from the left.
        qx: f32,
        qy: f32,
        qz: f32,
        qw: f32,
        /// The rates of change of those seven.
        dx: f32,
        dy: f32,
        dz: f32,
        spare: f32,
        dqx: f32,
        dqy: f32,
        dqz: f32,
        dqw: f32,
    }
}

record! {
    struct MontageRow, MontageLanes {
        clock: f64,
        /// Keys a second.
        speed: f64,
        clip: i32,
        /// The clip's length and its two fades, in keys.
        length: i32,
        fade_in: f32,
        fade_out: f32,
    }
}

record! {
    /// The visible root minus the agent, in world axes.
    struct OffsetRow, OffsetLanes {
        x: f32,
        z: f32,
        yaw: i32,
        /// The translation's mode, and above it by [`OffsetRow::ROTATION`] bits the rotation's.
        modes: i32,
        /// ln 2 over each half-life.
        decay: f32,
        rotation_decay: f32,
        max_distance: f32,
        /// In units of `yaw`.
        max_yaw: f32,
        max_speed_ratio: f32,
        spare_1: i32,
        spare_2: f64,
    }
}

impl OffsetRow {
    /// A mode is a set of these: add the clip's delta, take away the agent's movement, decay, and add only as much as
    /// shrinks the offset. `AUTO` stands alone.
    pub(crate) const CLIP: i32 = 1;
    pub(crate) const AGENT: i32 = 2;
    pub(crate) const DECAY: i32 = 4;
    pub(crate) const SHRINK: i32 = 8;
    pub(crate) const AUTO: i32 = 16;
    pub(crate) const ROTATION: i32 = 8;
    /// A limit that is not set.
    pub(crate) const UNLIMITED: f32 = f32::MAX;
}

record! {
    /// The clip's delta, and the time, that a controller's offset takes when its transform is written back.
    struct Pending, PendingLanes {
        x: f32,
        z: f32,
        yaw: i32,
        seconds: f32,
    }
}

record! {
    struct WarpRow, WarpLanes {
        flags: i32,
        /// The heading of the clip's own frame, from when the window began.
        frame: i32,
        /// The target.
        heading: i32,
        /// The most correction for each metre of authored path.
        max_stretch: f32,
        /// The window, in keys.
        from: f64,
        to: f64,
        x: f64,
        z: f64,
        y: f64,
        /// The point of the agent that is to land on the target.
        point_x: f32,
        point_z: f32,
        point_y: f32,
        spare_1: i32,
        spare_2: f64,
    }
}

impl WarpRow {
    pub(crate) const POSITION: i32 = 1;
    pub(crate) const HEADING: i32 = 2;
    /// The window is the montage's, not the lead clip's.
    pub(crate) const MONTAGE: i32 = 4;
    /// `frame` has been set.
    pub(crate) const BEGUN: i32 = 8;
}

record! {
    /// The target minus the agent, when the last warp ended.
    struct Miss, MissLanes {
        x: f32,
        y: f32,
        z: f32,
        yaw: i32,
    }
}

record! {
    /// What holds a follower to its driver.
    struct Link, LinkLanes {
        /// The follower's own delta in this step, for the owner that it drives.
        dx: f32,
        dy: f32,
        dz: f32,
        dyaw: i32,
        /// The rate that keeps it in phase. Until its driver has stepped, it holds the driver's phase.
        rate: f64,
        flags: i32,
        /// The offset, in the driver's frame.
        yaw: i32,
        x: f32,
        y: f32,
        z: f32,
        /// How many drivers are above it, worked out before a step.
        depth: i32,
        /// The driver's id.
        slot: i32,
        generation: i32,
        spare: f64,
    }
}

impl Link {
    pub(crate) const SYNC: i32 = 1;
    pub(crate) const DRIVES_OWNER: i32 = 2;

    pub(crate) fn driver(&self) -> super::AgentId {
        super::AgentId::new(self.slot as u32, self.generation as u32)
    }

    pub(crate) fn with_driver(self, driver: super::AgentId) -> Self {
        Self { slot: driver.slot() as i32, generation: driver.generation() as i32, ..self }
    }
}

record! {
    /// What is wanted of an agent under locomotion, and what has been decided.
    struct SteerRow, SteerLanes {
        /// Radians a second, besides the clip's and the host's.
        turn_rate: f32,
        /// How much faster the gait that is fading out turns than this one, at rate 1.
        outgoing_turn_rate: f32,
        /// Its row in the crowd's table of gaits, or −1. A row whose clip is not the agent's counts as none.
        gait: i32,
        /// The turn rate that its path has lately had.
        curving: f32,
        /// The wanted position, which moves on at the wanted velocity.
        x: f64,
        z: f64,
        velocity_x: f32,
        velocity_z: f32,
        /// The fastest that it closes on the position.
        speed: f32,
        mode: i32,
    }
}

impl SteerRow {
    pub(crate) const VELOCITY: i32 = 0;
    pub(crate) const TO: i32 = 1;
    pub(crate) const FOLLOW: i32 = 2;
    pub(crate) const APPROACH: i32 = 3;

    pub(crate) fn new() -> Self {
        Self { gait: -1, ..Self::default() }
    }
}

record! {
    /// The rest of an interaction point, whose x and z are in the agent's [`SteerRow`].
    struct ApproachRow, ApproachLanes {
        y: f64,
        /// Those of the [`WarpRow`] that it becomes.
        flags: i32,
        heading: i32,
        /// The entry clips, and the metres from each one's start to its end.
        left: i32,
        right: i32,
        left_reach: f32,
        right_reach: f32,
        /// The foot that had last landed at the last decision: 0 for the left, 1 for the right.
        foot: i32,
        /// Multiplies the clip's travel, in the last strides.
        stretch: f32,
        spare: f64,
    }
}

impl ApproachRow {
    pub(crate) const NO_FOOT: i32 = -1;
}
