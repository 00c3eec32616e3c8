//! A figure's joints relative to their parents, in `f64`, from the clips that its agent says that it shows.

use glam::{DQuat, DVec3};

use super::Mismatch;
use crate::skeleton::Rigid;
use crate::{Agent, Bank, Joint};

/// In metres, and in a quaternion's parts.
const TOLERANCE: f64 = 1e-4;

/// Every joint of every clip, at each of its keys.
pub(in crate::lab) struct KeyPoses(Vec<Vec<Vec<Rigid>>>);

impl KeyPoses {
    pub(in crate::lab) fn of(bank: &Bank) -> Self {
        Self(bank.clips().map(|clip| clip.key_poses()).collect())
    }

    /// Holds the `local` joints of an agent that neither plants nor reaches to the weighted mean of its layers.
    ///
    /// The topmost joint follows the root's pose, which is checked with the root. An inertialized agent also shows
    /// clips that are not among its layers, and is passed over.
    pub(in crate::lab) fn check(&self, bank: &Bank, agent: Agent<'_>, local: &[Joint]) -> Result<(), Mismatch> {
        let (tables, index) = agent.features();
        let Some(figure) = agent.figure().filter(|_| !tables.outgoing.has(index)) else { return Ok(()) };
        for (joint, _) in figure.parents().enumerate().filter(|(_, parent)| parent.is_some()) {
            let mut mean = Rigid { position: DVec3::ZERO, rotation: DQuat::from_array([0.0; 4]) };
            for layer in agent.layers() {
                let keys = &self.0[layer.clip.index() as usize];
                let place = layer.clip_time / bank.view(layer.clip).duration() * (keys.len() - 1) as f64;
                let [from, to] =
                    [place.floor(), place.ceil()].map(|key| keys[(key as usize).min(keys.len() - 1)][joint]);
                let rotation = from.rotation * (1.0 - place.fract()) + to.rotation * place.fract();
                let side = if rotation.dot(mean.rotation) < 0.0 { -1.0 } else { 1.0 };
                mean.rotation += rotation * (side * layer.weight);
                mean.position += from.position.lerp(to.position, place.fract()) * layer.weight;
            }
            let expected = Rigid { rotation: mean.rotation.normalize(), ..mean };
            let actual = Rigid::from(local[joint]);
            let is_alike = |side: f64| actual.rotation.abs_diff_eq(expected.rotation * side, TOLERANCE);
            if !(actual.position.abs_diff_eq(expected.position, TOLERANCE) && (is_alike(1.0) || is_alike(-1.0))) {
                let [expected, actual] = [expected, actual].map(|it| format!("{} {}", it.position, it.rotation));
                return Err(Mismatch::new(agent.number(), &figure.names()[joint], expected, actual));
            }
        }
        Ok(())
    }
}
