//! Two agents compared number by number, each within the error that rounding explains.

use std::fmt;

use glam::{DVec3, DVec4};

use super::events::{self, What};
use super::motion::{Motion, wrapped};
use super::rounding::{DOUBLE, SINGLE, Slack};
use super::state::Agent;
use super::{Mismatch, Reference};

/// Errors that are always allowed. A clock within a nanosecond of a key counts as on it, which accounts for most.
const METRES: f64 = 1e-7;
const RADIANS: f64 = 1e-7;
const SECONDS: f64 = 3e-9;
/// For a number of about 1 that the engine works out in `f32`.
const UNITS: f64 = 2e-6;
/// After a leap of days, a height may be out by more metres than this. Whether the agent is falling is then unknown.
const LOST: f64 = 100.0;

#[derive(Clone, Copy)]
enum Name {
    Plain(&'static str, &'static str),
    OfLayer(usize, &'static str),
    Events(What),
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Plain(group, "") | Self::Plain("", group) | Self::OfLayer(0, group) => f.write_str(group),
            Self::Plain(group, part) => write!(f, "{group}_{part}"),
            Self::OfLayer(layer, part) => write!(f, "layer_{layer}_{part}"),
            Self::Events((kind, clip, None)) => write!(f, "{kind} events of clip {clip}"),
            Self::Events((_, clip, Some(marker))) => write!(f, "events of clip {clip}'s marker {marker}"),
        }
    }
}

/// A field with its expected and its actual value.
#[derive(Clone, Copy)]
pub(super) struct Difference(Name, f64, f64);

impl Difference {
    pub(super) fn of(self, agent: u64) -> Mismatch {
        Mismatch::new(agent, self.0, self.1, self.2)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Strictness {
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    Exact,
    Rounded,
}

type Compared = Result<(), Box<Difference>>;

/// In each pair of values the expected one comes first.
struct Pair<'a> {
    reference: &'a Reference,
    agents: [&'a Agent; 2],
    slack: &'a Slack,
    strictness: Strictness,
    matched: usize,
}

impl Pair<'_> {
    #[inline(always)]
    fn within(&mut self, name: Name, [expected, actual]: [f64; 2], error: f64, tolerance: f64) -> Compared {
        if error == 0.0 || (error.abs() <= tolerance && self.strictness == Strictness::Rounded) {
            self.matched += 1;
            return Ok(());
        }
        Err(Box::new(Difference(name, expected, actual)))
    }

    #[inline(always)]
    fn number(&mut self, name: Name, values: [f64; 2], tolerance: f64) -> Compared {
        self.within(name, values, values[1] - values[0], tolerance)
    }

    #[inline(always)]
    fn both<T>(&self, read: impl Fn(&Agent) -> T) -> [T; 2] {
        [read(self.agents[0]), read(self.agents[1])]
    }

    #[inline(always)]
    fn exact<T: Into<f64>>(&mut self, name: &'static str, read: impl Fn(&Agent) -> T) -> Compared {
        self.number(Name::Plain(name, ""), self.both(|agent| read(agent).into()), 0.0)
    }

    fn angle(&mut self, name: Name, values: [f64; 2], tolerance: f64) -> Compared {
        self.within(name, values, wrapped(values[1] - values[0]), RADIANS + tolerance)
    }

    /// A movement, of which a share `relative` may be lost in storing it.
    fn motion(&mut self, group: &'static str, [a, b]: [Motion; 2], relative: f64, slack: &Slack) -> Compared {
        let own = METRES + relative * a.by.length();
        self.number(Name::Plain(group, "x"), [a.by.x, b.by.x], own + slack.metres)?;
        self.number(Name::Plain(group, "z"), [a.by.z, b.by.z], own + slack.metres)?;
        self.number(Name::Plain(group, "y"), [a.by.y, b.by.y], own + slack.height)?;
        let name = Name::Plain(group, if group.is_empty() { "heading" } else { "yaw" });
        self.angle(name, [a.yaw, b.yaw], slack.radians + relative * a.yaw.abs())
    }

    /// A part of a transition, or a pose that may show one.
    fn vector(&mut self, group: &'static str, [a, b]: [DVec4; 2], magnified: f64) -> Compared {
        let agent = self.agents[0];
        let shown = agent.inertia.as_ref().map_or(0.0, |inertia| inertia.position[0].length() * agent.scale);
        let tolerance = UNITS * (1.0 + a.length()) + self.slack.decayed * (a.length() + shown) + magnified;
        self.number(Name::Plain(group, "x"), [a.x, b.x], tolerance)?;
        self.number(Name::Plain(group, "y"), [a.y, b.y], tolerance)?;
        self.number(Name::Plain(group, "z"), [a.z, b.z], tolerance)?;
        self.number(Name::Plain(group, "w"), [a.w, b.w], tolerance)
    }

    fn time(&mut self, name: Name, clip: usize, [a, b]: [f64; 2]) -> Compared {
        let cycle = self.reference.clips[clip].cycle;
        self.number(name, [a * cycle, b * cycle], SECONDS + self.slack.seconds)
    }

    fn settings(&mut self) -> Compared {
        self.exact("rate", |agent| agent.rate)?;
        self.exact("scale", |agent| agent.scale)?;
        self.exact("velocity_x", |agent| agent.velocity.x)?;
        self.exact("velocity_y", |agent| agent.velocity.y)?;
        self.exact("velocity_z", |agent| agent.velocity.z)?;
        self.exact("turn_rate", |agent| agent.turn_rate)?;
        self.exact("radius", |agent| agent.radius)?;
        self.exact("step_height", |agent| agent.step_height)?;
        self.exact("time_scale", |agent| agent.time_scale)?;
        self.exact("has_own_ground", |agent| agent.plane.is_some())?;
        let [Some(a), Some(b)] = self.both(|agent| agent.plane) else { return Ok(()) };
        let rounding = DOUBLE * (a.level.abs() + a.slope.length() * self.agents[0].position.length());
        self.number(Name::Plain("ground", "level"), [a.level, b.level], METRES + rounding)?;
        self.number(Name::Plain("ground", "slope_x"), [a.slope.x, b.slope.x], 0.0)?;
        self.number(Name::Plain("ground", "slope_z"), [a.slope.z, b.slope.z], 0.0)
    }

    fn layers(&mut self) -> Compared {
        self.exact("layers", |agent| agent.layers.len() as f64)?;
        let [expected, actual] = self.agents;
        for (index, (a, b)) in expected.layers.iter().zip(&actual.layers).enumerate() {
            let name = |part| Name::OfLayer(index, part);
            self.number(name("clip"), [a.clip as f64, b.clip as f64], 0.0)?;
            self.time(name("cycle_time"), a.clip, [a.phase, b.phase])?;
            let strides = [a, b].map(|layer| layer.stride.map_or(-1.0, |stride| stride.number as f64));
            self.number(name("stride"), strides, if self.slack.strides < 0.5 { 0.0 } else { f64::INFINITY })?;
            self.number(name("pose_from"), [a.pose_from, b.pose_from], 0.0)?;
            self.number(name("motion_from"), [a.motion_from, b.motion_from], 0.0)?;
            self.number(name("to"), [a.to, b.to], 0.0)?;
            self.number(name("pace"), [a.pace, b.pace], 0.0)?;
            self.number(name("rate"), [a.rate, b.rate], 0.0)?;
        }
        self.exact("mixing", |agent| agent.mix.is_some())?;
        if let Some((a, b)) = expected.mix.as_ref().zip(actual.mix.as_ref()) {
            let fades = [a.fade, b.fade];
            self.number(Name::Plain("fading", ""), fades.map(|fade| fade.is_some().into()), 0.0)?;
            self.number(Name::Plain("fade", "left"), fades.map(|fade| fade.map_or(0.0, |[_, left]| left)), SECONDS)?;
            let tolerance = 4.0 * (SECONDS + self.slack.seconds) + self.slack.strides;
            self.number(Name::Plain("stride", "share"), [a.through, b.through], tolerance)?;
            self.number(Name::Plain("keep", "speed"), [a.keep[0], b.keep[0]], 0.0)?;
        }
        self.exact("queued", |agent| agent.queued.map_or(-1.0, |clip| clip as f64))
    }

    fn montages(&mut self) -> Compared {
        let [expected, actual] = self.agents;
        self.exact("montage", |agent| agent.montage.map_or(-1.0, |montage| montage.clip as f64))?;
        if let Some((a, b)) = expected.montage.as_ref().zip(actual.montage.as_ref()) {
            self.time(Name::Plain("montage", "time"), a.clip, [a.phase, b.phase])?;
            self.number(Name::Plain("montage", "rate"), [a.rate, b.rate], DOUBLE * a.rate)?;
            self.number(Name::Plain("gesture", ""), [a.is_gesture.into(), b.is_gesture.into()], 0.0)?;
        }
        // One that has all but gone may be there or not.
        let weights = self.both(|agent| agent.stopped.map_or(0.0, |stopped| stopped.weight));
        self.number(Name::Plain("stopped", "weight"), weights, UNITS)?;
        if let Some((a, b)) = expected.stopped.as_ref().zip(actual.stopped.as_ref()).filter(|_| weights[0] > 1e-3) {
            self.number(Name::Plain("stopped", "montage"), [a.clip as f64, b.clip as f64], 0.0)?;
            self.time(Name::Plain("stopped", "time"), a.clip, [a.phase, b.phase])?;
            self.number(Name::Plain("stopped", "fade_rate"), [a.fade_rate, b.fade_rate], UNITS * a.fade_rate)?;
        }
        Ok(())
    }

    fn transform(&mut self) -> Compared {
        self.motion("", self.both(Agent::transform), 0.0, self.slack)?;
        if self.slack.height > LOST {
            return Ok(());
        }
        self.exact("falling", |agent| agent.fall.is_some())?;
        let speeds = self.both(|agent| agent.fall.unwrap_or(0.0));
        self.number(Name::Plain("fall", "speed"), speeds, 1e-7 * (1.0 + speeds[0]) + self.slack.fall)
    }

    fn inertia(&mut self) -> Compared {
        self.exact("inertia", |agent| agent.inertia.is_some())?;
        let Some((a, b)) = self.agents[0].inertia.as_ref().zip(self.agents[1].inertia.as_ref()) else { return Ok(()) };
        let names = ["inertia_velocity", "inertia_position", "inertia_speed", "inertia_rotation", "inertia_spin"];
        let mut parts = names.into_iter().zip(a.parts()).zip(b.parts());
        parts.try_for_each(|((name, a), b)| self.vector(name, [a, b], self.slack.inertia))
    }

    fn offsets(&mut self) -> Compared {
        if self.agents.iter().any(|agent| agent.offset.is_some()) {
            let offsets = self.both(|agent| agent.offset.map(|offset| offset.now).unwrap_or_default());
            self.motion("offset", offsets, 2.0 * SINGLE, self.slack)?;
            let [a, b] = self.both(|agent| agent.offset.map(|offset| offset.pending).unwrap_or_default());
            self.motion("pending", [a.0, b.0], SINGLE, self.slack)?;
            self.number(Name::Plain("pending", "seconds"), [a.1, b.1], 1e-4 * a.1)?;
        }
        let heights = self.both(|agent| agent.height.map_or(0.0, |height| height.now));
        self.number(Name::Plain("offset", "height"), heights, METRES + self.slack.height_offset)
    }

    fn warp(&mut self) -> Compared {
        self.exact("warping", |agent| agent.warp.is_some())?;
        if let Some((a, b)) = self.agents[0].warp.as_ref().zip(self.agents[1].warp.as_ref()) {
            let anchors = [a, b].map(|warp| warp.anchor.as_ref().map_or(-1.0, |anchor| anchor.agent as f64));
            self.number(Name::Plain("anchor", ""), anchors, 0.0)?;
            self.number(Name::Plain("warp", "begun"), [a.frame.is_some().into(), b.frame.is_some().into()], 0.0)?;
            let frames = [a.frame.unwrap_or(0.0), b.frame.unwrap_or(0.0)];
            self.angle(Name::Plain("warp", "frame"), frames, self.slack.radians)?;
        }
        self.exact("has_miss", |agent| agent.miss.is_some())?;
        let [Some(a), Some(b)] = self.both(|agent| agent.miss) else { return Ok(()) };
        self.motion("miss", [a, b], SINGLE, self.slack)
    }

    fn link(&mut self) -> Compared {
        self.exact("driver", |agent| agent.link.as_ref().map_or(-1.0, |link| link.driver as f64))?;
        let Some((a, b)) = self.agents[0].link.as_ref().zip(self.agents[1].link.as_ref()) else { return Ok(()) };
        self.motion("walked", [a, b].map(|link| link.walked.unwrap_or_default()), DOUBLE, self.slack)?;
        let fades = [a, b].map(|link| link.fade.map_or(0.0, |[_, left]| left));
        self.number(Name::Plain("attach", "fade_left"), fades, SECONDS)
    }

    /// Those outputs that both have.
    fn outputs(&mut self) -> Compared {
        let [expected, actual] = self.agents;
        if let Some((a, b)) = expected.delta.zip(actual.delta) {
            let mut slack = expected.delta_slack;
            slack.add_movement(self.slack);
            self.motion("delta", [a, b], SINGLE, &slack)?;
        }
        if let Some((a, b)) = expected.pose.zip(actual.pose) {
            let scaled = self.slack.pose * expected.scale;
            self.vector("pose", [a, b].map(|pose| DVec3::extend(pose.position, 0.0)), scaled)?;
            let rotations = [DVec4::from(a.rotation) * a.rotation.dot(b.rotation).signum(), b.rotation.into()];
            self.vector("pose_rotation", rotations, self.slack.pose)?;
        }
        match (&expected.events, &actual.events) {
            (Some(a), Some(b)) if !(a.is_empty() && b.is_empty()) => self.events(a, b),
            // Within a step the engine's events are not known, but which marks it has passed says the same.
            (Some(_), None) if self.slack.cycles == 0.0 => {
                let passed = self.both(|agent| events::marks_passed(&self.reference.clips, agent));
                self.number(Name::Plain("marks", "passed"), passed, 0.0)
            }
            _ => Ok(()),
        }
    }

    fn events(&mut self, expected: &[events::Occurrence], actual: &[events::Occurrence]) -> Compared {
        let cycles = self.slack.cycles + self.agents[0].delta_slack.cycles;
        let tolerance = if cycles > 0.0 { 2.0 * (cycles + 1.0) } else { 0.0 };
        let mut has_the_same = true;
        for (what, counts) in events::counted(expected, actual) {
            has_the_same &= counts[0] == counts[1];
            // The engine's events are not known part by part, so earlier parts may have taken the wrong side of a hop.
            let hops = if what.0 == crate::EventKind::Landed { self.agents[0].delta_slack.hops } else { 0.0 };
            self.number(Name::Events(what), counts, tolerance + hops)?;
        }
        // A follower's loop and its montage keep one phase, so they end at one moment and either may come first.
        let is_locked = self.agents[0].is_locked();
        let out_of_order = if is_locked { events::out_of_order_in_a_clip } else { events::out_of_order };
        let is_in_order = tolerance > 0.0 || !has_the_same || !out_of_order(expected, actual);
        self.number(Name::Plain("events", "in_order"), [1.0, is_in_order.into()], 0.0)
    }

    fn all(&mut self) -> Compared {
        self.settings()?;
        self.layers()?;
        self.montages()?;
        self.transform()?;
        self.inertia()?;
        self.offsets()?;
        self.warp()?;
        self.link()?;
        self.outputs()
    }
}

impl Reference {
    /// Gives the first field that differs, causes before their effects, and adds those before it to `matched`.
    pub(super) fn compare(
        &self,
        expected: &Agent,
        actual: &Agent,
        strictness: Strictness,
        matched: &mut usize,
    ) -> Result<(), Difference> {
        let mut pair =
            Pair { reference: self, agents: [expected, actual], slack: &expected.slack, strictness, matched: 0 };
        let result = pair.all();
        *matched += pair.matched;
        result.map_err(|difference| *difference)
    }
}
