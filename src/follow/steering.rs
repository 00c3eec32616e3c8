//! From a plan to one step's commands for its agent.

use std::f64::consts::PI;

use glam::DVec2;

use super::facing::{bearing, wrapped};
use super::filter::ramp;
use super::plan::{Plan, Wanted};
use super::styles::Style;
use crate::crowd::{Ground, Steer};

/// How far ahead, in seconds, the wanted velocity and heading are read. It makes up for the time that turns take.
const LEAD: f64 = 0.05;
/// The [`Wanted::walking`] below which an agent takes its heading from the plan, and above which it faces its way.
const FACES_ITS_WAY: [f64; 2] = [0.5, 0.9];
/// The [`Wanted::walking`] over which a body comes to turn from its heading, to go where no clip goes.
const TURNS_ASIDE: [f64; 2] = [0.5, 1.0];
/// An agent that is further than this many metres off its path, where no clip goes, is pushed back at this gain.
const SLACK: f64 = 0.02;
const PUSH_GAIN: f64 = 3.0;
/// Over these speeds, in metres a second, such a move comes to be pushed from its start.
const DELIBERATE: [f64; 2] = [0.08, 0.2];
const FASTEST_PUSH: f64 = 1.0;
/// Rise over run.
const STEEPEST_GROUND: f64 = 1.0;

pub(super) struct Steering {
    pub plan: Plan,
    /// Whether it faces the way that it goes, which lets locomotion use the clips that curve.
    faces_its_way: bool,
}

pub(super) struct Commands {
    pub steer: Steer,
    /// The velocity by code, for a short move that the clips cannot make. It slides the feet, but saves a pirouette.
    pub push: DVec2,
    /// The wanted speed.
    pub speed: f64,
}

impl Steering {
    pub(super) fn new(plan: Plan) -> Self {
        Self { plan, faces_its_way: false }
    }

    /// For the step of `dt` from `time`, of an agent that is at `position`.
    pub(super) fn commands(&mut self, style: &Style, position: DVec2, time: f64, dt: f64) -> Commands {
        let now = self.plan.at(time);
        let soon = self.plan.at(time + dt / 2.0 + LEAD);
        let threshold = FACES_ITS_WAY[usize::from(!self.faces_its_way)];
        self.faces_its_way = !self.plan.is_stated && soon.walking > threshold;

        let speed = soon.velocity.length();
        let mut velocity = velocity(&now, &soon);
        let mut error = now.position - position;
        let mut push = DVec2::ZERO;
        if !self.faces_its_way && !style.goes_every_way() {
            let [whole_velocity, whole_error] = [velocity, error];
            [velocity, error] = [velocity, error].map(|way| within_reach(way, style, &soon));
            push = push_for(whole_velocity - velocity, whole_error - error);
        }
        let steer = Steer::follow(on_ground(position + error), on_ground(velocity));
        Commands { steer: if self.faces_its_way { steer } else { steer.heading(soon.heading) }, push, speed }
    }

    /// The plane that has the agent at the plan's height by the end of the step.
    pub(super) fn ground(&self, position: DVec2, time: f64, dt: f64) -> Ground {
        let (now, next) = (self.plan.at(time), self.plan.at(time + dt));
        let run = next.position - now.position;
        // Someone in a lift rises with no run, and stands on level ground.
        let slope = run * (next.height - now.height) / (run.length_squared() + 0.01 * dt * dt);
        let point = position + run;
        Ground::plane([point.x, next.height, point.y], slope.clamp_length_max(STEEPEST_GROUND).to_array())
    }
}

fn velocity(now: &Wanted, soon: &Wanted) -> DVec2 {
    let (now, soon) = (now.velocity, soon.velocity);
    // On a curve, a direction that is read ahead would cut the corner for as long as the curve lasts.
    let is_steady = now.dot(soon) > 0.9 * (now.length_squared() * soon.length_squared()).sqrt();
    if is_steady { now.normalize_or_zero() * soon.length() } else { soon }.clamp_length_max(1e3)
}

/// The part of a vector that the clips can go along while the agent keeps near its heading. A walk turns the body.
fn within_reach(way: DVec2, style: &Style, wanted: &Wanted) -> DVec2 {
    let leeway = PI * ramp(wanted.walking, TURNS_ASIDE);
    let direction = bearing(way);
    let short = style.angle_short(wrapped(direction - wanted.heading));
    let beyond = short - short.clamp(-leeway, leeway);
    if beyond == 0.0 {
        return way;
    }
    let nearest = DVec2::from(libm::sincos(direction + beyond));
    nearest * nearest.dot(way).max(0.0)
}

/// The velocity by code for the parts of the wanted velocity and of the error that the clips cannot take up.
fn push_for(velocity: DVec2, error: DVec2) -> DVec2 {
    let beyond_slack = (error.length() - SLACK).max(0.0);
    let urgency = ramp(beyond_slack, [0.0, SLACK]).max(ramp(velocity.length(), DELIBERATE));
    (velocity * urgency + error.normalize_or_zero() * beyond_slack * PUSH_GAIN).clamp_length_max(FASTEST_PUSH)
}

pub(super) fn on_ground(vector: DVec2) -> [f64; 3] {
    [vector.x, 0.0, vector.y]
}
