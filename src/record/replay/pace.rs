//! How fast each agent went in its last step, and how that differs from what the step asked of it.

use glam::DVec2;

use crate::crowd::{Agent, Apply};
use crate::record::Frame;

/// The metres that rounding may leave between a delta and the movement that it made, besides a share of its length.
const ROUNDING: f64 = 2e-5;

/// An agent's last step, on the ground plan.
#[derive(Clone, Copy, Default)]
pub(super) struct Pace {
    /// In metres a second. None if it has taken no step, or one of no time.
    pub speed: Option<f64>,
    /// The speed that the step asked for, if it was held to less.
    pub asked: Option<f64>,
    /// How far a command moved it besides, along x and z.
    pub jump: Option<[f64; 2]>,
    /// The metres that the step asked for, if that is known.
    pub stride: f64,
}

#[derive(Clone, Copy)]
struct Sighting {
    frame: u64,
    time: f64,
    place: DVec2,
}

/// Remembers where each agent was last seen.
pub(super) struct Speedometer {
    /// By slot.
    seen: Vec<Option<Sighting>>,
    now: Option<Frame>,
    /// The length of the step that led to `now`, or zero.
    dt: f64,
}

impl Speedometer {
    pub(super) fn new(slots: usize) -> Self {
        Self { seen: vec![None; slots], now: None, dt: 0.0 }
    }

    /// It must be told of every frame, whether or not it is shown the agents.
    pub(super) fn open(&mut self, frame: Frame) {
        self.dt = self.now.map_or(0.0, |before| frame.time - before.time);
        self.now = Some(frame);
    }

    pub(super) fn measure(&mut self, slot: usize, agent: Agent<'_>) -> Pace {
        let Some(Frame { number, time, .. }) = self.now else { return Pace::default() };
        let [x, _, z] = agent.position();
        let place = DVec2::new(x, z);
        let before = self.seen[slot].replace(Sighting { frame: number, time, place });
        if self.dt <= 0.0 {
            return Pace::default();
        }
        let asked = agent.delta_row().map(|[x, _, z, _]| DVec2::new(x.into(), z.into()));
        let stride = asked.map_or(0.0, DVec2::length);
        let unhindered = Pace { speed: asked.map(|_| stride / self.dt), stride, ..Pace::default() };
        let Some(before) = before else { return unhindered };
        let moved = place - before.place;
        let speed = moved.length() / (time - before.time);
        let Some(asked) = asked else { return Pace { speed: Some(speed), ..Pace::default() } };

        let world = agent.crowd().world();
        let is_controlled = agent.apply() == Apply::Controller;
        let is_at_wall = |reach: f64| agent.radius() > 0.0 && !world.walls_near(agent.position(), reach).is_empty();
        let held = Pace { speed: Some(speed), asked: unhindered.speed, ..unhindered };
        let rounding = ROUNDING * (1.0 + stride);
        let falls_short = speed * self.dt < stride - rounding;
        if before.frame + 1 != number {
            // Only the mean over several steps is known, which serves where the delta is sure to mislead.
            return if falls_short && (is_controlled || is_at_wall(agent.radius() + stride)) {
                held
            } else {
                unhindered
            };
        }
        let meets_wall = || is_at_wall(agent.radius() + stride);
        match moved - asked {
            gap if gap.length() <= rounding => unhindered,
            _ if falls_short && (is_controlled || world.has_ledges() || meets_wall()) => held,
            // A wall that is only grazed turns an agent aside, and hardly slows it.
            _ if speed * self.dt <= stride + rounding && meets_wall() => held,
            _ if is_controlled => Pace { speed: Some(0.0), jump: Some(moved.to_array()), ..held },
            gap => Pace { jump: Some(gap.to_array()), ..unhindered },
        }
    }
}
