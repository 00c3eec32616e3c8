//! How far apart two frame rates may leave an agent that is given the same commands.

use std::collections::BTreeSet;

use super::motion::wrapped;
use super::state::Agent;
use super::{Mismatch, Reference, State, read};
use crate::{AgentId, Crowd};

/// Motion with a closed form ends within this many metres, and as many radians, at any frame rate.
const EXACT: f64 = 1e-3;
/// Other motion ends within this share of its distance.
const CONVERGED: f64 = 0.01;
/// Nothing is promised of an agent that may have gone further than this, which deltas in `f32` cannot hold to [`EXACT`].
const MOST_METRES: f64 = 1000.0;
/// Convergence is promised for motion that takes several frames to turn or to change pace.
const MOST_RADIANS_A_SECOND: f64 = 3.0;
const MOST_CYCLES_A_SECOND: f64 = 3.0;
const SHORTEST_FADE: f64 = 0.1;

/// The most that an agent may have travelled and turned since two crowds were last the same.
#[derive(Clone, Copy, Default)]
struct Promise {
    metres: f64,
    radians: f64,
    /// Whether any of that had no closed form.
    converges: bool,
    /// Whether it has met something of which nothing is promised.
    is_void: bool,
}

/// What is promised of each agent, by the slot of its id.
#[derive(Default)]
pub(in crate::lab) struct Promises(Vec<Promise>);

impl Promises {
    fn of(&mut self, slot: usize) -> &mut Promise {
        &mut super::first_of(&mut self.0, slot + 1)[slot]
    }

    /// Notes a command whose effect jumps with the least change in an agent, or depends on another.
    pub(in crate::lab) fn void(&mut self, ids: &[AgentId]) {
        ids.iter().for_each(|&id| self.of(id.slot() as usize).is_void = true);
    }

    /// Takes in the step that gave `state` and `first`, and holds `second` to it. Gives how many agents were held.
    ///
    /// The two crowds have the same rows.
    pub(in crate::lab) fn check(
        &mut self,
        reference: &Reference,
        state: &State,
        [first, second]: [&Crowd; 2],
    ) -> Result<u64, Mismatch> {
        let drivers: BTreeSet<_> =
            state.agents.iter().filter_map(|agent| Some(agent.link.as_ref()?.driver_row)).collect();
        let mut held = 0;
        for (row, agent) in state.agents.iter().enumerate() {
            let promise = self.of(agent.slot);
            promise.is_void = promise.is_void || drivers.contains(&row) || !reference.extend(promise, agent, state.dt);
            // A warp is promised its end, and not its way there.
            if promise.is_void || first.at(row).is_warping() {
                continue;
            }
            let share = if promise.converges { CONVERGED } else { 0.0 };
            let [a, b] = [first, second].map(|crowd| read::transform(crowd, row));
            let metres = EXACT + share * promise.metres;
            // Ground that lifts a flyer does so only where a frame finds it.
            let has_ground = agent.plane.is_some() || reference.ground.is_some();
            let fields = [
                ("x", a.by.x, b.by.x, metres),
                ("z", a.by.z, b.by.z, metres),
                ("y", a.by.y, b.by.y, if has_ground { f64::INFINITY } else { metres }),
                ("heading", a.yaw, a.yaw + wrapped(b.yaw - a.yaw), EXACT + share * promise.radians),
            ];
            if let Some((name, a, b, _)) = fields.into_iter().find(|(_, a, b, tolerance)| (a - b).abs() > *tolerance) {
                return Err(Mismatch::new(agent.number, name, a, b));
            }
            promise.is_void = agent.plane.is_some();
            held += 1;
        }
        Ok(held)
    }
}

impl Reference {
    /// Adds a step to a promise, and says whether that still holds.
    fn extend(&self, promise: &mut Promise, agent: &Agent, dt: f64) -> bool {
        let mut cycles = 0.0;
        let mut metres = 0.0;
        let mut radians = 0.0;
        let layers = agent.layers.iter().map(|layer| (layer.clip, agent.rate * layer.free_rate()));
        let queued = agent.queued.map(|clip| (clip, agent.rate));
        let played = layers.chain(queued).chain(agent.montage.map(|montage| (montage.clip, montage.rate)));
        for (clip, rate) in played.clone() {
            cycles = self.clips[clip].phases(rate.abs()).max(cycles);
        }
        let is_synced = agent.layers.iter().any(|layer| layer.stride.is_some());
        for (clip, rate) in played {
            let clip = &self.clips[clip];
            // A synced clip keeps the pace of the others, stride by stride.
            let own = if is_synced { 3.0 * cycles } else { clip.phases(rate.abs()) };
            metres = f64::max(metres, clip.fastest.metres * own);
            radians = f64::max(radians, clip.fastest.radians * own);
        }
        if let Some(inertia) = &agent.inertia {
            metres += inertia.velocity.length();
            radians += inertia.turn_rate.abs();
        }
        radians += agent.turn_rate.abs();
        let seconds = agent.own_seconds(dt);
        promise.metres += (metres * agent.scale + agent.velocity.length() + agent.fall.unwrap_or(0.0)) * seconds;
        promise.radians += radians * seconds;

        let converges = agent.mix.is_some() || agent.inertia.is_some() || agent.turn_rate != 0.0;
        promise.converges |= converges;
        let is_smooth = !agent.coarse
            && radians <= MOST_RADIANS_A_SECOND
            && cycles <= MOST_CYCLES_A_SECOND
            && agent.mix.is_none_or(|mix| mix.keep == [0.0; 2] && !(is_synced && mix.fade.is_some()))
            && agent.mix.and_then(|mix| mix.fade).is_none_or(|[seconds, _]| seconds > 0.999 * SHORTEST_FADE)
            && agent.layers.iter().all(|layer| !is_synced || self.clips[layer.clip].cycle > 0.0);
        let may_meet_walls =
            agent.radius > 0.0 && self.walls.near(agent.position, agent.radius + promise.metres).next().is_some();
        let may_meet_ledges =
            self.ground.as_ref().is_some_and(|ground| ground.may_be_steep(agent.position, promise.metres));
        let is_obstructed = !agent.free && (may_meet_walls || may_meet_ledges);
        let is_bound = agent.warp.as_ref().is_some_and(|warp| {
            warp.anchor.is_some() || warp.max_stretch.is_some() || promise.converges || is_obstructed
        });
        let depends = agent.link.is_some() || agent.steered || agent.controlled;
        (is_smooth || !converges)
            && !(is_obstructed || is_bound || depends)
            && promise.metres < MOST_METRES
            && seconds <= 34.0
    }
}
