//! How far agents travel, measured on few enough of them to cost nothing beside a large step.

use std::collections::HashSet;

use crate::crowd::Crowd;
use crate::store::AgentId;

const MOST_AGENTS: usize = 1000;

pub(super) struct Odometer {
    /// Those that are still in the crowd, each with its row, and its x and z before the step.
    agents: Vec<(AgentId, usize, [f64; 2])>,
    sampled: usize,
    metres: f64,
}

impl Odometer {
    pub(super) fn new(crowd: &Crowd) -> Self {
        let sampled = crowd.len().min(MOST_AGENTS);
        let agents = (0..sampled).map(|index| (crowd.ids()[index * crowd.len() / sampled], 0, [0.0; 2])).collect();
        Self { agents, sampled, metres: 0.0 }
    }

    pub(super) fn before_step(&mut self, crowd: &Crowd) {
        let [x, _, z] = crowd.positions();
        self.agents.retain_mut(|(id, row, before)| {
            if crowd.ids().get(*row) != Some(id) {
                let Ok(found) = crowd.row(*id) else { return false };
                *row = found;
            }
            *before = [x[*row], z[*row]];
            true
        });
        // While there is room, agents that are spawned later are measured too.
        if self.sampled < MOST_AGENTS && self.agents.len() < crowd.len() {
            let known: HashSet<_> = self.agents.iter().map(|&(_, row, _)| row).collect();
            for row in (0..crowd.len()).filter(|row| !known.contains(row)).take(MOST_AGENTS - self.sampled) {
                self.agents.push((crowd.ids()[row], row, [x[row], z[row]]));
                self.sampled += 1;
            }
        }
    }

    pub(super) fn after_step(&mut self, crowd: &Crowd) {
        let [x, _, z] = crowd.positions();
        for &(_, row, [x0, z0]) in &self.agents {
            let dx = x[row] - x0;
            let dz = z[row] - z0;
            self.metres += (dx * dx + dz * dz).sqrt();
        }
    }

    /// The mean length of a path over the ground, without moves and teleports.
    pub(super) fn mean_metres(&self) -> f64 {
        self.metres / self.sampled.max(1) as f64
    }

    pub(super) fn sampled(&self) -> usize {
        self.sampled
    }
}
