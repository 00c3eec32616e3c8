//! Transitions with no jump: measure what an agent shows before and after a change, and let the difference decay.
//!
//! Both are measured by stepping a copy of the agents through the kernels, so whatever they mix is accounted for.

use std::collections::HashSet;

use glam::{DQuat, DVec3};

use super::{Agent, Crowd, Options};
use crate::bank::Bank;
use crate::error::Result;
use crate::feature::{AgentSettings, Block, Fade, Inertia, MAX_LAYERS, Mixer, Outgoing, OutgoingClip};
use crate::figure::outgoing_clips;
use crate::store::{AgentId, BLOCK};

/// The seconds over which velocities are measured.
const PROBE: f64 = 1.0 / 512.0;
/// A shorter half-life is an instant switch.
const SHORTEST: f64 = 1e-6;
/// Agents measured at a time.
const GROUP: usize = 16 * BLOCK;

/// How a jump is to decay.
#[derive(Clone, Copy)]
pub(super) struct Smoothing {
    half_life: f32,
    /// Whether the jump in velocity is smoothed too, besides that in the pose.
    motion: bool,
    /// Whether what is shown before the change includes a montage.
    montage: bool,
}

impl Smoothing {
    pub(super) fn new(half_life: f64, motion: bool) -> Option<Self> {
        (half_life >= SHORTEST).then_some(Self { half_life: half_life as f32, motion, montage: false })
    }

    /// For the lightest clip of a mix that has too many: it is gone well before the fade is over.
    pub(super) fn of_crowded(fade: Fade) -> Option<Self> {
        Self::new(fade.seconds / 4.0, !fade.drop_outgoing)
    }

    /// For a montage that another replaces.
    pub(super) fn of_montage(fade_in: f64) -> Option<Self> {
        Self::new(fade_in / 4.0, false).map(|smoothing| Self { montage: true, ..smoothing })
    }
}

/// What an agent shows, in its own frame and before scale: its velocity, and its pose now and a moment later.
struct Shown {
    velocity: [f32; 4],
    poses: [[f32; 7]; 2],
}

impl Agent<'_> {
    /// How many clips it mixes, under any montage.
    pub(super) fn layer_count(&self) -> usize {
        let (tables, index) = self.features();
        tables.mix.item_count(index).max(1)
    }
}

impl Crowd {
    /// Carries out `change` on each agent. Where `smoothing` expects a jump and `change` reports one, it is smoothed.
    pub(super) fn transition<'a, C: 'a>(
        &mut self,
        commands: impl Iterator<Item = (&'a AgentId, &'a C)> + Clone,
        smoothing: impl Fn(&C, Agent<'_>) -> Option<Smoothing>,
        change: impl Fn(&C, &Bank, &mut Block<'_>, usize) -> bool,
    ) -> Result<()> {
        for (&id, _) in commands.clone().take_while(|_| !self.bank.figures().is_empty()) {
            let (tables, _) = self.store.features_of_mut(self.slots.checked_row(id));
            if tables.inertia.is_reserved() {
                tables.outgoing.reserve(MAX_LAYERS)?;
            }
        }
        let mut waiting = Vec::new();
        let mut rows = HashSet::new();
        for (&id, command) in commands {
            let row = self.slots.checked_row(id);
            if waiting.len() == GROUP || (!rows.is_empty() && rows.contains(&row)) {
                self.smoothly(&std::mem::take(&mut waiting), &change)?;
                rows.clear();
            }
            match smoothing(command, self.at(row)) {
                Some(smoothing) => {
                    waiting.push((row, command, smoothing));
                    rows.insert(row);
                }
                None => _ = change(command, &self.bank, &mut self.store.block(row / BLOCK), row % BLOCK),
            }
        }
        self.smoothly(&waiting, &change)
    }

    fn smoothly<C>(
        &mut self,
        agents: &[(usize, &C, Smoothing)],
        change: impl Fn(&C, &Bank, &mut Block<'_>, usize) -> bool,
    ) -> Result<()> {
        if agents.is_empty() {
            return Ok(());
        }
        let before = self.probe(agents, true)?;
        let outgoing: Vec<_> = agents.iter().map(|&(row, _, smoothing)| self.outgoing(row, smoothing)).collect();
        let jumped = |&(row, command, _): &(usize, &C, _)| {
            change(command, &self.bank, &mut self.store.block(row / BLOCK), row % BLOCK)
        };
        let jumped: Vec<_> = agents.iter().map(jumped).collect();
        let after = self.probe(agents, false)?;
        for (place, &(row, _, smoothing)) in agents.iter().enumerate().filter(|&(place, _)| jumped[place]) {
            let (tables, index) = self.store.features_of_mut(row);
            let old = tables.inertia.get(index).unwrap_or_default();
            tables.inertia.insert(index, difference(&before[place], &after[place], smoothing, &old));
            if !outgoing[place].is_empty() {
                tables.outgoing.insert(index, Outgoing { age: 0.0, half_life: smoothing.half_life.into() });
                tables.outgoing.set_items(index, &outgoing[place]);
            }
        }
        Ok(())
    }

    /// The clips that an agent's joints are to fade from. There are none if it has no figure.
    fn outgoing(&self, row: usize, smoothing: Smoothing) -> Vec<OutgoingClip> {
        if self.lead(row).figure().is_none() {
            return Vec::new();
        }
        let (tables, index) = self.store.features_of(row);
        let columns = &self.store.columns;
        let mixer = Mixer::new(&self.bank, columns.clip[row], columns.clock[row], &tables.mix, index);
        outgoing_clips(&self.bank, tables, index, &mixer, columns.rate[row], smoothing.montage)
    }

    /// Measures agents with all that they show or, if not `whole`, with their layers alone.
    fn probe<C>(&self, agents: &[(usize, &C, Smoothing)], whole: bool) -> Result<Vec<Shown>> {
        let mut copy = Self::with_options(self.bank.clone(), Options::new().backend(self.backend()).threads(1))?;
        copy.store.reserve(agents.len())?;
        copy.store.resize(agents.len());
        for (new_row, &(row, _, smoothing)) in agents.iter().enumerate() {
            copy.store.columns.clip[new_row] = self.store.columns.clip[row];
            copy.store.columns.clock[new_row] = self.store.columns.clock[row];
            copy.store.columns.rate[new_row] = self.store.columns.rate[row];
            let (from, index) = self.store.features_of(row);
            let (to, place) = copy.store.features_of_mut(new_row);
            let modes = from.settings.get(index).map_or(0, |settings| settings.modes)
                & (AgentSettings::OFF | AgentSettings::FLYING);
            to.settings.set(place, (modes != 0).then_some(AgentSettings { modes, ..AgentSettings::default() }));
            to.mix.copy_agent(place, Some(&from.mix), index);
            to.inertia.set(place, from.inertia.get(index).filter(|_| whole));
            to.stopped.set(place, from.stopped.get(index).filter(|_| smoothing.montage));
            to.montage.set(place, from.montage.get(index).filter(|_| whole && smoothing.montage));
        }
        copy.ground(0..agents.len());
        let now: Vec<_> = copy.agents().map(|agent| agent.pose().unwrap_or_default()).collect();
        copy.step(PROBE)?;
        let shown = |(agent, now): (Agent<'_>, _)| Shown {
            velocity: agent.delta_row().unwrap_or_default().map(|part| part / PROBE as f32),
            poses: [now, agent.pose().unwrap_or_default()],
        };
        Ok(copy.agents().zip(now).map(shown).collect())
    }
}

/// What turns `after` into `before`. Where motion is not smoothed, what is left of an `old` jump in it goes on.
fn difference(before: &Shown, after: &Shown, smoothing: Smoothing, old: &Inertia) -> Inertia {
    let split = |pose: [f32; 7]| {
        let [x, y, z, qx, qy, qz, qw] = pose.map(f64::from);
        (DVec3::new(x, y, z), DQuat::from_xyzw(qx, qy, qz, qw))
    };
    let [(position, rotation), (later_position, later_rotation)] = [0, 1].map(|moment| {
        let (before, after) = (split(before.poses[moment]), split(after.poses[moment]));
        (before.0 - after.0, before.1 * after.1.conjugate())
    });
    let rotation = if rotation.w < 0.0 { -rotation } else { rotation };
    let later_rotation = if later_rotation.dot(rotation) < 0.0 { -later_rotation } else { later_rotation };
    let (speed, spin) = ((later_position - position) / PROBE, (later_rotation - rotation) / PROBE);
    // A pose that jumps at a loop's seam within the probe has no velocity worth keeping.
    let smooth = speed.length() < MAX_POSE_SPEED && spin.length() < MAX_POSE_SPEED;
    let [dx, dy, dz, dqx, dqy, dqz, dqw] =
        [speed.x, speed.y, speed.z, spin.x, spin.y, spin.z, spin.w].map(|part| if smooth { part as f32 } else { 0.0 });
    let [x, y, z] = position.to_array().map(|part| part as f32);
    let [qx, qy, qz, qw] = (rotation - DQuat::IDENTITY).to_array().map(|part| part as f32);
    let [velocity_x, velocity_y, velocity_z, turn_rate] = match smoothing.motion {
        true => [0, 1, 2, 3].map(|part| before.velocity[part] - after.velocity[part]),
        false => [old.velocity_x, old.velocity_y, old.velocity_z, old.turn_rate],
    };
    let half_life = smoothing.half_life;
    Inertia {
        velocity_x,
        velocity_y,
        velocity_z,
        turn_rate,
        x,
        y,
        z,
        half_life,
        qx,
        qy,
        qz,
        qw,
        dx,
        dy,
        dz,
        dqx,
        dqy,
        dqz,
        dqw,
    }
}

/// Faster than a body's root moves against its agent, in metres or quaternion lengths a second.
const MAX_POSE_SPEED: f64 = 12.0;
