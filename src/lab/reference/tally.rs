//! Counting what has been compared.

use std::collections::BTreeMap;

use glam::DVec3;

use super::state::Agent;
use crate::Extraction;

const FEATURES: usize = 34;

/// Each feature's name, and whether an agent uses it.
#[inline(always)]
fn features(agent: &Agent) -> [(&'static str, bool); FEATURES] {
    [
        ("reverse", agent.rate < 0.0),
        ("queue", agent.queued.is_some()),
        ("code-driven", agent.velocity != DVec3::ZERO || agent.turn_rate != 0.0),
        ("extraction", agent.extraction != Extraction::Everything),
        ("controller", agent.controlled),
        ("flying", agent.flying),
        ("falling", agent.fall.is_some()),
        ("radius", agent.radius > 0.0),
        ("offset", agent.offset.is_some()),
        ("fade", agent.mix.is_some_and(|mix| mix.fade.is_some())),
        ("blend", agent.mix.is_some_and(|mix| mix.wanted > 1)),
        ("sync", agent.layers.first().is_some_and(|lead| lead.stride.is_some())),
        ("inertia", agent.inertia.is_some()),
        ("montage", agent.montage.is_some()),
        ("warp", agent.warp.is_some()),
        ("attached", agent.link.is_some()),
        ("phase-lock", agent.link.as_ref().is_some_and(|link| link.sync)),
        ("drives-owner", agent.link.as_ref().is_some_and(|link| link.drives_owner)),
        ("time-scale", agent.time_scale != 1.0),
        ("coarse", agent.coarse),
        ("free", agent.free),
        ("own-ground", agent.plane.is_some()),
        ("height-offset", agent.height.is_some()),
        ("layer-rate", agent.layers.iter().any(|layer| layer.rate != 1.0)),
        ("gesture", agent.montage.is_some_and(|montage| montage.is_gesture)),
        ("paused-montage", agent.montage.is_some_and(|montage| montage.rate == 0.0)),
        ("stopped-montage", agent.stopped.is_some()),
        ("relative-warp", agent.warp.as_ref().is_some_and(|warp| warp.anchor.is_some())),
        ("free-follower", agent.link.as_ref().is_some_and(|link| link.walked.is_some())),
        ("attach-fade", agent.link.as_ref().is_some_and(|link| link.fade.is_some())),
        ("locomotion", agent.steered),
        ("facing", agent.facing),
        ("steering-by-code", agent.steered && agent.extraction == Extraction::MontagesOnly),
        ("approach", agent.approaching),
    ]
}

/// What has been compared so far.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tally {
    /// Agents' steps and commands that were held to the reference.
    pub compared: u64,
    /// Those of them that met a threshold, or something else that magnifies rounding.
    pub borderline: u64,
    uses: [u64; FEATURES],
}

impl Default for Tally {
    fn default() -> Self {
        Self { compared: 0, borderline: 0, uses: [0; FEATURES] }
    }
}

impl Tally {
    /// How many agents' steps used each feature that any did.
    pub fn features(&self) -> BTreeMap<&'static str, u64> {
        features(&Agent::default())
            .into_iter()
            .map(|(name, _)| name)
            .zip(self.uses)
            .filter(|&(_, count)| count > 0)
            .collect()
    }

    /// Adds another's counts.
    pub fn add(&mut self, other: &Self) {
        self.compared += other.compared;
        self.borderline += other.borderline;
        self.uses.iter_mut().zip(other.uses).for_each(|(count, more)| *count += more);
    }

    pub(super) fn count(&mut self, agents: usize, borderline: bool) {
        self.compared += agents as u64;
        self.borderline += u64::from(borderline);
    }

    pub(super) fn count_features(&mut self, agent: &Agent) {
        if agent.is_plain && agent.rate >= 0.0 && !agent.coarse {
            return;
        }
        for (count, (_, uses)) in self.uses.iter_mut().zip(features(agent)) {
            *count += u64::from(uses);
        }
    }
}
