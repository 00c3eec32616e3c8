//! Measuring what a viewer sees of a crowd's limbs: how far planted feet slide, and how far reaches miss.

use std::collections::HashMap;

use glam::DVec3;

use super::Selection;
use crate::clip::LEAST_TRAVEL;
use crate::crowd::{Agent, Crowd, Space};
use crate::skeleton::{Joint, Limb};

/// The most agents that are watched.
const MOST_AGENTS: u64 = 256;
/// An agent that moves this many metres in one frame has been put there.
const TELEPORT: f64 = 2.0;

/// An agent in one frame, on the ground plan.
#[derive(Clone, Copy)]
struct Seen {
    root: DVec3,
    /// Its left toe and its right, while each is planted.
    toes: [Option<DVec3>; 2],
}

/// How far planted toes have travelled, and how far their roots did meanwhile.
#[derive(Clone, Copy, Debug, Default)]
struct Travel {
    toes: f64,
    roots: f64,
}

/// Watches an even sample of the agents that have figures. With no figure in the bank it does nothing.
pub(crate) struct LimbMeter {
    selection: Selection,
    /// By stable number.
    seen: HashMap<u64, Seen>,
    pose: Vec<Joint>,
    travel: Travel,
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
            let Some(now) = self.see(agent) else { continue };
            self.seen.insert(agent.number(), now);
            let Some(before) = before.get(&agent.number()).filter(|it| it.root.distance(now.root) < TELEPORT) else {
                continue;
            };
            for (from, to) in before.toes.into_iter().zip(now.toes).filter_map(|(from, to)| from.zip(to)) {
                self.travel.toes += from.distance(to);
                self.travel.roots += before.root.distance(now.root);
            }
        }
    }

    /// Planted feet's travel over the roots', for all agents together. None if the roots have hardly moved.
    pub(crate) fn slide(&self) -> Option<f64> {
        (self.travel.roots >= LEAST_TRAVEL).then(|| self.travel.toes / self.travel.roots)
    }

    /// None for a follower, whose feet are carried along.
    fn see(&mut self, agent: Agent<'_>) -> Option<Seen> {
        let root = agent.visible().position;
        let figure = agent.pose_into(Space::World(root), &mut self.pose).ok().filter(|_| agent.driver().is_none())?;
        let legs = figure.legs()?;
        let contacts = agent.shown().contacts(agent.bank())?;
        let root = DVec3::from(root).with_y(0.0);
        let toe = |side: usize| {
            let from_root = glam::Vec3::from(self.pose[legs[side].joints.toe as usize].position).as_dvec3();
            contacts[side].then(|| root + from_root.with_y(0.0))
        };
        Some(Seen { root, toes: [toe(0), toe(1)] })
    }

    fn note_misses(&mut self, agent: Agent<'_>) {
        let has_arrived = |limb: &Limb| agent.reach_target(*limb).is_some_and(|it| it.weight == 1.0 && it.glide == 0.0);
        for miss in Limb::ALL.into_iter().filter(has_arrived).filter_map(|limb| agent.reach_miss(limb)) {
            self.worst_miss = Some(DVec3::from(miss).length().max(self.worst_miss.unwrap_or(0.0)));
        }
    }
}
