//! One agent's step: cut at each boundary into passes, within which nothing starts or ends.

use glam::DVec3;

use super::Reference;
use super::clip::{ANGLE_GRAIN, Clip, INSTANT};
use super::events::{self, Occurrence};
use super::motion::{Motion, flat, turned, wrapped};
use super::rounding::{DOUBLE, Rounding, SINGLE, Slack};
use super::state::{Agent, Decision};
use crate::{EventKind, Extraction};

/// More than the boundaries that a part can have.
const MAX_PASSES: usize = 32;
const MAX_PARTS: f64 = 1024.0;
/// A boundary this many seconds before the end of a part is at its end.
const AT_THE_END: f64 = 1e-12;

/// The sum of what an agent has asked for.
#[derive(Clone, Copy, Default)]
pub(super) struct Asked {
    pub motion: Motion,
    /// The metres that adding it up in `f32` may lose.
    pub summing: f64,
    /// The errors of the parts that have been judged already.
    pub slack: Slack,
}

impl Asked {
    /// Adds a part that has been judged.
    pub(super) fn add(&mut self, part: &Self) {
        self.motion = self.motion.plus(part.motion);
        self.summing += part.summing + self.motion.by.length() * f64::from(f32::EPSILON) / 2.0;
        self.slack.add_movement(&part.slack);
    }
}

/// An agent on its way through a step or a command.
pub(super) struct Walk<'a> {
    pub reference: &'a Reference,
    pub agent: &'a mut Agent,
    pub rounding: &'a mut Rounding,
    /// The agent's own rate, or the one that keeps it in phase with its driver, and how far that may be out.
    pub rate: f64,
    pub rate_error: f64,
    /// Whether a follower moves it, in place of its own motion.
    pub held: bool,
    pub asked: Asked,
}

impl<'a> Walk<'a> {
    pub(super) fn new(reference: &'a Reference, agent: &'a mut Agent, rounding: &'a mut Rounding) -> Self {
        rounding.agent = agent.number;
        Self { rate: agent.rate, rate_error: 0.0, reference, agent, rounding, held: false, asked: Asked::default() }
    }

    pub(super) fn clip(&self, index: usize) -> &'a Clip {
        &self.reference.clips[index]
    }

    /// Takes the agent through what is left of `dt` of its own seconds, once some parts are `done`.
    pub(super) fn step(&mut self, dt: f64, mut done: usize) {
        while self.part(dt, done, !self.agent.coarse && self.converges()) {
            done += 1;
        }
    }

    /// Takes the next part if the step `is_cut`, and otherwise all the rest. Says whether there is more to come.
    pub(super) fn part(&mut self, dt: f64, done: usize, is_cut: bool) -> bool {
        let count = if dt <= 1.0 / 30.0 { 1.0 } else { (dt * 30.0 * (1.0 - 1e-6)).ceil().min(MAX_PARTS) };
        let rest = if done == 0 { dt } else { dt / count * (count - done as f64) };
        let has_more = is_cut && done + 1 < count as usize;
        let mut left = if has_more { dt / count } else { rest };
        let later = rest - left;
        for _ in 0..MAX_PASSES {
            let boundary = self.until_boundary();
            let is_inside = self.rounding.is_positive(left - AT_THE_END - boundary, 1e-13 + 4.0 * DOUBLE * left);
            let seconds = if is_inside { boundary.min(left - AT_THE_END).max(0.0) } else { left };
            left -= seconds;
            self.follow_anchor(if dt > 0.0 { 1.0 - (later + left) / dt } else { 1.0 });
            self.pass(seconds);
            self.asked.summing += self.asked.motion.by.length() * f64::from(f32::EPSILON) / 2.0;
            if !is_inside {
                break;
            }
        }
        has_more
    }

    /// What it has asked for, with the errors of that.
    pub(super) fn finish(self) -> Asked {
        let mut asked = self.asked;
        asked.slack.add_movement(&self.agent.slack);
        // Standing on the ground puts an end to the error in its height, but not to that in what it has asked for.
        asked.slack.height += SINGLE * asked.motion.by.y.abs();
        asked
    }

    /// Whether its motion has no closed form, so that a long step is cut into parts.
    fn converges(&self) -> bool {
        let (agent, reference) = (&*self.agent, self.reference);
        let mixes = agent.mix.is_some() || agent.inertia.is_some() || agent.offset.is_some() || agent.height.is_some();
        let walled = agent.radius > 0.0 && !reference.walls.all.is_empty();
        let steered = agent.steered && !agent.is_locked();
        mixes || walled || steered || agent.turn_rate != 0.0 || reference.ground.is_some()
    }

    /// Seconds until a fade, a montage or a one-shot with a successor ends, or a warp's window opens or closes.
    fn until_boundary(&self) -> f64 {
        let (agent, lead) = (&*self.agent, self.agent.layers[0]);
        if agent.mix.is_none() && agent.montage.is_none() && agent.queued.is_none() && agent.warp.is_none() {
            return 1e30;
        }
        let fade = agent.mix.and_then(|mix| mix.fade).filter(|_| !agent.coarse).map(|[_, left]| left);
        let montage = self.montage_seconds_left();
        let queue = agent.queued.filter(|_| self.rate != 0.0).map(|_| {
            let end = if self.rate > 0.0 { 1.0 } else { 0.0 };
            (end - lead.phase) * self.clip(lead.clip).cycle / self.rate
        });
        let window = self.window().map(|[opens, closes]| if opens > INSTANT { opens } else { closes });
        [fade, montage, queue, window].into_iter().flatten().fold(1e30, f64::min).max(0.0)
    }

    fn pass(&mut self, seconds: f64) {
        let window = self.window();
        let warping =
            window.is_some_and(|[opens, closes]| opens <= INSTANT && self.rounding.is_positive(closes, AT_THE_END));
        let in_montage = self.agent.montage_moves_it();
        let (_, from) = self.agent.moving();

        let mut local = self.mix(seconds);
        local = self.inertialize(local, seconds);
        local = self.play_montage(seconds).unwrap_or(local);
        local.by *= DVec3::new(1.0, 0.0, 1.0) * self.agent.decision.stretch + 1.0;
        self.fade_stopped_montage(seconds);

        let agent = &*self.agent;
        let moves = match agent.extraction {
            Extraction::Everything => true,
            Extraction::MontagesOnly => in_montage,
            Extraction::Off | Extraction::Ignore => false,
        };
        let is_moved_by_code = !moves && agent.extraction != Extraction::Off;
        let decision = if agent.link.is_some() { Decision::default() } else { agent.decision };
        let driven = if in_montage || warping || self.held { 0.0 } else { seconds };
        let velocity = agent.velocity + if is_moved_by_code { decision.velocity } else { DVec3::ZERO };
        // The engine adds the two turn rates in `f32`.
        let turn_rate = f64::from((agent.turn_rate + decision.turn_rate) as f32);
        let code = Motion { by: velocity * driven, yaw: turn_rate * driven };
        let root = if warping {
            self.warp(from)
        } else {
            Motion {
                by: turned(local.by * agent.scale, agent.heading + decision.slip + code.yaw / 2.0),
                yaw: local.yaw,
            }
        };
        let mut asked = code.plus(if moves && !self.held { root } else { Motion::default() });
        asked.by.y -= self.fall(seconds);
        self.asked.motion = self.asked.motion.plus(asked);
        self.allow_for(root, code);

        let moved = self.travel(asked, seconds, self.agent.moves_itself(), 0.0);
        let is_extracted = self.agent.extraction != Extraction::Off && !self.held;
        let mut authored = if is_extracted { Motion { by: flat(root.by), ..root } } else { Motion::default() };
        if self.agent.steered && driven > 0.0 {
            // A visible root follows steering's turn. Where the clips do not turn the agent, that is the whole turn.
            authored.yaw = wrapped(if moves { authored.yaw } else { 0.0 } + decision.turn_rate * driven);
            if self.rounding.is_in_doubt() && self.agent.offset.is_some() {
                self.agent.slack.radians += SINGLE * (decision.turn_rate * driven).abs();
            }
        }
        self.update_offset(authored, moved, seconds);
        self.end_warp();
        self.end_fade();
        self.end_montage();
        self.start_queued();
    }

    /// Adds the rounding of one pass's movement to the slack.
    pub(super) fn allow_for(&mut self, root: Motion, code: Motion) {
        let (slack, position) = (&mut self.agent.slack, self.agent.position);
        slack.radians += ANGLE_GRAIN + DOUBLE * code.yaw.abs();
        slack.metres += (SINGLE + slack.radians) * flat(root.by).length() + DOUBLE * flat(position).length();
        slack.metres += DOUBLE * flat(code.by).length();
        slack.height += SINGLE * root.by.y.abs() + DOUBLE * (position.y.abs() + code.by.y.abs());
    }

    /// A phase to play toward that is known only to within `error`, in a clip with this `weight` in the motion.
    pub(super) fn uncertain(&mut self, index: usize, target: f64, error: f64, weight: f64) -> f64 {
        if !self.rounding.is_in_doubt() {
            return target;
        }
        let error = error + DOUBLE * (1.0 + target.abs());
        // The engine may be at one end of the error, and the reference at the other.
        let (clip, apart) = (self.clip(index), 2.0 * error);
        let slack = &mut self.agent.slack;
        let metres = apart * clip.fastest.metres * self.agent.scale * (weight + SINGLE);
        slack.seconds += apart * clip.cycle;
        slack.metres += metres;
        slack.height += metres;
        slack.radians += apart * clip.fastest.radians * (weight + SINGLE);
        slack.pose += apart * clip.fastest.pose;
        // So great an error may hold several marks, which trying its ends does not tell apart.
        slack.cycles += if apart > 1e-3 { apart } else { 0.0 };
        // The instant before a second seam is a place of its own, which lies between the ends of the error.
        let instant = clip.phases(INSTANT);
        if (target - 2.0).abs() <= error + instant && self.rounding.side(2) == 1 {
            return 2.0 - instant / 2.0;
        }
        self.rounding.either_end(target, error)
    }

    /// Plays a clip from one phase toward another, and gives its delta and the phase that it comes to.
    pub(super) fn play(&mut self, index: usize, from: f64, target: f64, once: bool) -> (Motion, f64) {
        let clip = self.clip(index);
        let (mut loops, mut to) = clip.settle(target, once);
        // Within an instant of its second seam, the engine may leave a clip on either side of it.
        if loops == 2.0 && target < loops && self.rounding.side(2) == 1 {
            (loops, to) = (1.0, target - 1.0);
        }
        let Motion { mut by, yaw } = clip.delta(from, loops, to, 0.0);
        let (slack, scale) = (&mut self.agent.slack, self.agent.scale);
        let length = flat(by).length();
        let turning = clip.yaw_grain + SINGLE * yaw.abs() + ANGLE_GRAIN * loops.abs();
        let travelling = clip.grain + length * (SINGLE + clip.yaw_grain);
        slack.radians += turning;
        slack.metres += scale * (travelling + clip.grain * loops.abs().min(1.0));
        slack.seconds += DOUBLE * clip.cycle * (1.0 + target.abs());
        if self.rounding.is_in_doubt() {
            // Each loop magnifies the error in the turn of the last.
            slack.metres +=
                scale * (flat(clip.delta(from, loops, to, ANGLE_GRAIN).by - by).length() + turning * length);
        }
        if self.agent.flying {
            let heights = [from, to, 1.0].map(|phase| clip.motion(phase).by.y.abs());
            slack.height += scale * (clip.rise_grain + SINGLE * (heights.iter().sum::<f64>() + by.y.abs()));
        } else {
            by.y = 0.0;
        }
        (Motion { by, yaw: self.rounding.wrapped(yaw, slack.radians) }, to)
    }

    /// Raises the events of a stretch of a clip.
    pub(super) fn cross(&mut self, index: usize, from: f64, to: f64, end: Option<f64>) {
        let clip = self.clip(index);
        if let Some(raised) = self.agent.events.as_mut().filter(|_| from != to) {
            raised.extend(events::crossed(clip, index, from, to, end));
        }
    }

    pub(super) fn raise(&mut self, kind: EventKind) {
        let what = (kind, self.agent.showing().0, None);
        let Some(raised) = &mut self.agent.events else { return };
        // A window that closes as its clip ends does so at the same moment.
        let has_ended = raised.last().is_some_and(|last| last.what == (EventKind::End, what.1, None));
        raised.push(Occurrence { what, count: 1.0, tied: kind == EventKind::Arrived && has_ended });
    }

    /// Hands over from a one-shot that is at the end that it was heading for.
    fn start_queued(&mut self) {
        let Some(next) = self.agent.queued else { return };
        let (lead, backward) = (self.agent.layers[0], self.rate < 0.0);
        let left = if backward { lead.phase } else { 1.0 - lead.phase } * self.clip(lead.clip).cycle;
        if self.rounding.is_positive(left - INSTANT * self.rate.abs().max(1.0), self.agent.slack.seconds) {
            return;
        }
        if self.clip(lead.clip).cycle > 0.0 {
            self.cross(lead.clip, lead.phase, if backward { 0.0 } else { 1.0 }, Some(1.0));
        }
        let clip = self.clip(next);
        let from_end = clip.once && (backward || clip.cycle == 0.0);
        (self.agent.layers[0].clip, self.agent.layers[0].phase) = (next, if from_end { 1.0 } else { 0.0 });
        self.agent.queued = None;
        if !self.agent.montage_moves_it() {
            self.agent.warp = None;
        }
    }

    /// Lets gravity act, and gives the metres fallen.
    pub(super) fn fall(&mut self, seconds: f64) -> f64 {
        let (Some(speed), gravity) = (self.agent.fall, self.reference.gravity) else { return 0.0 };
        self.agent.fall = Some(speed + gravity * seconds);
        let fallen = speed * seconds + gravity * seconds * seconds / 2.0;
        self.agent.slack.height += 1e-12 * fallen;
        fallen
    }

    /// Moves the agent as far as the world lets it, if it is `solid`, and gives the movement on the ground plan.
    ///
    /// `lift` is the part of its height that a command asks for. A walker that this raises stays up until the next step.
    pub(super) fn travel(&mut self, asked: Motion, seconds: f64, solid: bool, lift: f64) -> Motion {
        let aloft = !self.agent.walks();
        let start_height = self.agent.position.y;
        let solid = solid && !self.agent.free;
        let mut by = asked.by.with_y(if aloft { asked.by.y } else { lift });
        if solid {
            let slid = self.slide(by, aloft || lift > 0.0);
            by = slid.map_or(by, |slid| slid + DVec3::Y * by.y);
            if !self.agent.flying {
                by = self.meet_ledges(by, seconds, slid.is_some(), lift.max(0.0));
            }
        }
        self.agent.position += by;
        self.agent.heading = wrapped(self.agent.heading + asked.yaw);
        if solid {
            self.stand(self.agent.flying || lift > 0.0);
        }
        let climbed = if solid && !aloft && self.agent.walks() { self.agent.position.y - start_height } else { 0.0 };
        self.smooth_height(climbed, seconds);
        Motion { by: flat(by), yaw: asked.yaw }
    }
}
