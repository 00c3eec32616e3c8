//! How far agents travel, measured on few enough of them to cost nothing beside a large step.

use crate::crowd::Crowd;
use crate::store::AgentId;

const MOST_AGENTS: usize = 1000;

pub(super) struct Odometer {
    /// Those that are still in the crowd, each with its x and z before the step.
    agents: Vec<(AgentId, [f64; 2])>,
    sampled: usize,
    metres: f64,
}

impl Odometer {
    pub(super) fn new(crowd: &Crowd) -> Self {
        let sampled = crowd.len().min(MOST_AGENTS);
        let agents = (0..sampled).map(|index| (crowd.ids()[index * crowd.len() / sampled], [0.0; 2])).collect();
        Self { agents, sampled, metres: 0.0 }
    }

    pub(super) fn before_step(&mut self, crowd: &Crowd) {
        let [x, _, z] = crowd.positions();
        self.agents.retain_mut(|(id, before)| crowd.row(*id).map(|row| *before = [x[row], z[row]]).is_ok());
    }

    pub(super) fn after_step(&mut self, crowd: &Crowd) {
        let [x, _, z] = crowd.positions();
        for (id, [x0, z0]) in &self.agents {
            let (dx, dz) = crowd.row(*id).map_or((0.0, 0.0), |row| (x[row] - x0, z[row] - z0));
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
