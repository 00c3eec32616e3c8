//! Measuring slide at the feet: how far planted toes travel, over how far their roots do meanwhile.

use glam::DVec3;

use super::{Agent, Space};
use crate::clip::LEAST_TRAVEL;
use crate::skeleton::Joint;

/// An agent that moves this many metres in one frame has been put there.
const TELEPORT: f64 = 2.0;

/// An agent in one frame, on the ground plan.
#[derive(Clone, Copy)]
pub(crate) struct Footprint {
    root: DVec3,
    /// Its left toe and its right, while each is planted.
    toes: [Option<DVec3>; 2],
}

impl Footprint {
    /// None for an agent with no legs, and for a follower, whose feet are carried along. `pose` is room to work in.
    pub(crate) fn of(agent: Agent<'_>, pose: &mut Vec<Joint>) -> Option<Self> {
        let legs = agent.figure()?.legs().filter(|_| agent.driver().is_none())?;
        let root = agent.visible().position;
        agent.pose_into(Space::World(root), pose).ok()?;
        let contacts = agent.shown().contacts(agent.bank())?;
        let root = DVec3::from(root).with_y(0.0);
        let toe = |side: usize| {
            let from_root = glam::Vec3::from(pose.get(legs[side].joints.toe as usize)?.position).as_dvec3();
            contacts[side].then(|| root + from_root.with_y(0.0))
        };
        Some(Self { root, toes: [toe(0), toe(1)] })
    }
}

/// How far planted toes have travelled, and how far their roots did meanwhile, in metres.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FootTravel {
    toes: f64,
    roots: f64,
}

impl FootTravel {
    /// Adds one agent's step, and gives the metres that its planted toes slid.
    pub(crate) fn add(&mut self, before: Footprint, after: Footprint) -> f64 {
        let moved = before.root.distance(after.root);
        let planted = before.toes.into_iter().zip(after.toes).filter_map(|(from, to)| from.zip(to));
        let mut slid = 0.0;
        for (from, to) in planted.filter(|_| moved < TELEPORT) {
            slid += from.distance(to);
            self.roots += moved;
        }
        self.toes += slid;
        slid
    }

    /// The toes' travel over the roots'. None if the roots have hardly moved.
    pub(crate) fn slide(&self) -> Option<f64> {
        (self.roots >= LEAST_TRAVEL).then(|| self.toes / self.roots)
    }
}
