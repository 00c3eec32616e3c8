//! Asking about one limb of one agent.

use bytemuck::Zeroable;

use super::contact::{Contacts, Scene};
use super::ground::Frame;
use super::sample::Sampler;
use super::shown::Shown;
use super::vector::Vec3;
use crate::bank::Bank;
use crate::simd::{MAX_LANES, Scalar, Value, Vec2};
use crate::skeleton::Limb;
use crate::world::World;

impl Shown {
    fn sampler(&self, bank: &Bank) -> Sampler<Scalar> {
        let mut sampler = Sampler::zeroed();
        sampler.load(bank, &[self; MAX_LANES]);
        sampler
    }

    /// Where a limb's end is in the world, if the agent has that limb and can be posed.
    pub(crate) fn limb_end(&self, bank: &Bank, world: &World, limb: Limb) -> Option<[f64; 3]> {
        let figure = self.figure(bank)?;
        let agents = &[self; MAX_LANES];
        let sampler = &self.sampler(bank);
        let scene = Scene { agents, figure, tables: &bank.joint_tables(), sampler, frame: &Frame::of(agents), world };
        let animated = sampler.limb(scene.tables, figure.chain(limb)?);
        let contacts = scene.contacts().unwrap_or_else(Contacts::zeroed);
        let bent = contacts.limbs[limb as usize];
        let end = if bent.lanes.any() { bent.end } else { animated.bones[2].position - Vec3::up(contacts.drop) };
        let Vec2 { x, z } = scene.frame.in_world(end.plan());
        let y = (end.y * scene.frame.scale).wide() + self.stand.position[1];
        Some([x, y, z].map(|part| part.to_array()[0]))
    }

    /// Whether its clips have its left foot planted, and its right.
    #[cfg(feature = "follow")]
    pub(crate) fn contacts(&self, bank: &Bank) -> Option<[bool; 2]> {
        let legs = self.figure(bank)?.legs()?;
        let sampler = self.sampler(bank);
        Some(legs.map(|leg| sampler.limb(&bank.joint_tables(), leg).is_planted.any()))
    }
}
