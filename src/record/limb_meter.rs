//! Measuring what a viewer sees of a crowd's limbs: how far planted feet slide, and how far reaches miss.

use std::collections::HashMap;

use glam::DVec3;

use super::Selection;
use crate::crowd::{Agent, Crowd, FootTravel, Footprint};
use crate::skeleton::{Joint, Limb};

/// The most agents that are watched.
const MOST_AGENTS: u64 = 256;

/// Watches an even sample of the agents that have figures. With no figure in the bank it does nothing.
pub(crate) struct LimbMeter {
    selection: Selection,
    /// By stable number.
    seen: HashMap<u64, Footprint>,
    pose: Vec<Joint>,
    travel: FootTravel,
    /// The most metres by which a reach that had faded in missed its point.
    pub worst_miss: Option<f64>,
}

impl LimbMeter {
    /// The stable numbers of all the agents that the run will ever have lie below `agents`.
    pub(crate) fn new(agents: u64) -> Self {
        let selection = Selection::new(MOST_AGENTS, agents);
        Self { selection, seen: HashMap::new(), pose: Vec::new(), travel: Default::default(), worst_miss: None }
    }

    /// Takes in a frame.
    pub(crate) fn watch(&mut self, crowd: &Crowd) {
        if crowd.bank().figures().is_empty() {
            return;
        }
        let selection = self.selection;
        let before = std::mem::take(&mut self.seen);
        for agent in crowd.agents().filter(|agent| selection.slot(agent.number()).is_some()) {
            self.note_misses(agent);
            let Some(now) = Footprint::of(agent, &mut self.pose) else { continue };
            self.seen.insert(agent.number(), now);
            if let Some(&before) = before.get(&agent.number()) {
                self.travel.add(before, now);
            }
        }
    }

    /// Planted feet's travel over the roots', for all agents together. None if the roots have hardly moved.
    pub(crate) fn slide(&self) -> Option<f64> {
        self.travel.slide()
    }

    fn note_misses(&mut self, agent: Agent<'_>) {
        let has_arrived = |limb: &Limb| agent.reach_target(*limb).is_some_and(|it| it.weight == 1.0 && it.glide == 0.0);
        for miss in Limb::ALL.into_iter().filter(has_arrived).filter_map(|limb| agent.reach_miss(limb)) {
            self.worst_miss = Some(DVec3::from(miss).length().max(self.worst_miss.unwrap_or(0.0)));
        }
    }
}
