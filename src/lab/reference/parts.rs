//! Following the engine through the parts of a step.
//!
//! Locomotion decides before each part, and the reference takes that decision as given. Each part but the last is judged
//! as it ends, and the next starts from the engine's own state. So no error builds up, however long the step.

use std::sync::{Arc, Mutex, PoisonError};

use super::events::Occurrence;
use super::state::Agent;
use super::step::{Asked, Walk};
use super::{Mismatch, Reference, read};
use crate::feature::{Block, Part, Stage, Timer};
use crate::store::{AgentId, Mask};
use crate::{Bank, Crowd, EventKind, Result};

/// An agent as a part begins, and what the parts before it have given.
#[derive(Default)]
pub(super) struct Progress {
    pub agent: Agent,
    /// How many parts those are.
    pub done: usize,
    pub asked: Asked,
    pub events: Vec<Occurrence>,
    /// Whether any was borderline, and the first that was wrong.
    pub is_borderline: bool,
    pub mismatch: Option<Mismatch>,
}

/// The progress of each agent that was steered, or took more than one part.
#[derive(Default)]
pub(super) struct Parts {
    /// Those after the first `count` are room that is kept from earlier steps.
    agents: Vec<Progress>,
    count: usize,
    /// By an agent's slot: its place in `agents`, plus one.
    places: Vec<usize>,
    actual: Agent,
    room: Vec<Agent>,
}

impl Parts {
    fn place(&self, slot: usize) -> Option<usize> {
        self.places.get(slot)?.checked_sub(1)
    }

    pub(super) fn of(&self, agent: &Agent) -> Option<&Progress> {
        self.place(agent.slot).map(|place| &self.agents[place])
    }

    fn clear(&mut self) {
        self.count = 0;
        self.places.clear();
    }

    /// Gives a place to an agent that has done no part yet.
    fn begin(&mut self, slot: usize) -> usize {
        self.count += 1;
        super::first_of(&mut self.places, slot + 1)[slot] = self.count;
        let progress = &mut super::first_of(&mut self.agents, self.count)[self.count - 1];
        progress.done = 0;
        progress.asked = Asked::default();
        progress.events.clear();
        progress.is_borderline = false;
        progress.mismatch = None;
        self.count - 1
    }
}

struct Watcher {
    reference: Reference,
    bank: Bank,
    dt: f64,
    has_events: bool,
    parts: Mutex<Parts>,
}

impl Watcher {
    /// Judges the part that an agent has just ended.
    fn end_part(&self, parts: &mut Parts, block: &Block<'_>, index: usize) {
        read::in_step(&mut parts.actual, &self.bank, block, index);
        parts.actual.delta = read::delta_so_far(block, index);
        let Some(place) = parts.place(parts.actual.slot) else { return };
        let progress = &mut parts.agents[place];
        if progress.mismatch.is_some() {
            return;
        }
        let asked = std::cell::Cell::new(Asked::default());
        let actual = std::slice::from_ref(&parts.actual);
        let verdict = self.reference.judge(&[&progress.agent], actual, &mut parts.room, |expected, rounding| {
            let agent = &mut expected[0];
            agent.events = self.has_events.then(Vec::new);
            let seconds = agent.own_seconds(self.dt);
            let mut walk = Walk::new(&self.reference, agent, rounding);
            walk.held = block.features.family.held.has(index);
            walk.part(seconds, progress.done, true);
            asked.set(walk.finish());
            let mut sum = progress.asked;
            sum.add(&asked.get());
            agent.delta = Some(sum.motion);
            agent.delta_slack = progress.asked.slack;
            agent.delta_slack.height += asked.get().slack.height;
            if rounding.is_in_doubt() {
                agent.delta_slack.metres += sum.summing;
                agent.delta_slack.height += sum.summing;
            }
        });
        match verdict {
            Ok(is_borderline) => progress.is_borderline |= is_borderline,
            Err(mismatch) => progress.mismatch = Some(mismatch),
        }
        progress.asked.add(&asked.get());
        let events = parts.room[0].events.take().unwrap_or_default();
        let has_landed = events.iter().any(|event| event.what.0 == EventKind::Landed);
        if has_landed && progress.agent.showing().0 != parts.actual.showing().0 {
            // Its state does not say which of the two clips it landed in.
            progress.asked.slack.hops += 1.0;
        }
        progress.events.extend(events);
        progress.done += 1;
        progress.agent.copy_state(&parts.actual);
    }
}

impl Timer for Watcher {
    fn begin_chunk(&self) {}

    fn lap(&self, _: Stage) {}

    fn end_chunk(&self) {}

    fn begin_part(&self, block: &mut Block<'_>, part: Part, decide: &dyn Fn(&mut Block<'_>)) {
        let mut parts = self.parts.lock().unwrap_or_else(PoisonError::into_inner);
        if part.done > 0 {
            part.agents.indices().for_each(|index| self.end_part(&mut parts, block, index));
        }
        let steered = part.agents & block.features.steer.mask() & !block.features.family.locked;
        decide(block);
        let unread = steered | if part.done == 0 { part.staying } else { Mask::NONE };
        for index in unread.indices() {
            let slot = AgentId::from_bits(block.columns.id[index]).slot() as usize;
            let place = parts.place(slot).unwrap_or_else(|| parts.begin(slot));
            let agent = &mut parts.agents[place].agent;
            let transform = (agent.position, agent.heading);
            read::in_step(agent, &self.bank, block, index);
            // An approach that ends now has still had its step cut into parts.
            agent.steered = steered.has(index);
            if part.done > 0 {
                // A decision moves no one.
                (agent.position, agent.heading) = transform;
            }
        }
    }
}

impl Reference {
    /// Steps a crowd, and notes how its agents get on in `parts`.
    pub(super) fn watch(&self, crowd: &mut Crowd, dt: f64, parts: &mut Parts) -> Result<()> {
        parts.clear();
        let watcher = Arc::new(Watcher {
            reference: self.clone(),
            bank: crowd.bank().clone(),
            dt: crate::range::flushed(dt),
            has_events: read::has_events(crowd),
            parts: Mutex::new(std::mem::take(parts)),
        });
        let timer = crowd.timer.replace(watcher.clone());
        let stepped = crowd.step(dt);
        crowd.timer = timer;
        *parts = std::mem::take(&mut watcher.parts.lock().unwrap_or_else(PoisonError::into_inner));
        stepped
    }
}
