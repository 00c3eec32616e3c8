//! Reading joints between their keys, and mixing the clips that each agent shows.

use bytemuck::Zeroable;

use super::root;
use super::shown::{MAX_CLIPS, Shown};
use super::vector::{Placed, Quat, Vec3, across};
use crate::bank::{Bank, JointTables, Quad};
use crate::simd::{D, F, I, Lanes, M, MAX_LANES, Rows, vectorised};
use crate::skeleton::Chain;

/// An agent for each lane. A lane that has none of its own repeats another's.
pub(super) type Agents<'a> = [&'a Shown; MAX_LANES];

/// One clip of each agent.
#[derive(Clone, Copy, Zeroable)]
struct Level<L: Lanes> {
    /// The rows of its first joint.
    first: I<L>,
    key: I<L>,
    /// How far it is from that key to the next.
    share: F<L>,
    weight: F<L>,
}

/// All that is needed to sample any joint of a vector of agents.
#[derive(Zeroable)]
pub(super) struct Sampler<L: Lanes> {
    levels: [Level<L>; MAX_CLIPS],
    count: usize,
    /// What the topmost joints are placed on.
    pub base: Placed<L>,
}

/// A joint relative to its parent.
#[derive(Clone, Copy)]
pub(super) struct Sampled<L: Lanes> {
    pub local: Placed<L>,
    /// How much of the mix has it planted, from 0 to 1.
    pub contact: F<L>,
}

/// A limb in model space, as its clips have it.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct AnimatedLimb<L: Lanes> {
    pub bones: [Placed<L>; 3],
    pub toe: Vec3<L>,
    pub is_planted: M<L>,
}

impl<L: Lanes> Sampler<L> {
    /// Turns to these agents.
    pub(super) fn load(&mut self, bank: &Bank, agents: &Agents<'_>) {
        self.count = agents[..L::N].iter().map(|agent| agent.count).max().unwrap_or(0);
        let levels = &mut self.levels;
        let count = self.count;
        let tables = &bank.joint_tables();
        vectorised!(L, |levels, count, tables, agents| {
            for (index, level) in levels[..count].iter_mut().enumerate() {
                let track = Rows::<L, _>::new(tables.tracks, across(|lane| agents[lane].clip(index).clip)).get();
                let clock: D<L> = across(|lane| agents[lane].clip(index).clock);
                // A ping-pong's clock goes on past the clip's end, and comes back.
                let outward = clock.min(track.span.to_f64() * 2.0 - clock).max(0.0);
                let (key, share) = (outward * track.keys_per_root_key).split();
                *level =
                    Level { first: track.first, key, share, weight: across(|lane| agents[lane].clip(index).weight) };
            }
        });
        self.base = root::correction(bank, agents, self.count);
    }

    /// The weighted mean of a joint over each agent's clips.
    #[inline(always)]
    pub(super) fn joint(&self, tables: &JointTables<'_>, joint: usize) -> Sampled<L> {
        let mut rotation = Quat::<L>::zeroed();
        let mut position = Vec3::zeroed();
        let mut contact = F::zero();
        for level in &self.levels[..self.count] {
            let rows = Rows::new(tables.rows, level.first + joint as i32).get();
            let turn = Quat::new(level.between(tables.keys, rows.rotation, rows.rotation_step));
            let [x, y, z, planted] = level.between(tables.keys, rows.position, rows.position_step);
            // Each rotation is taken on the side of the sum so far.
            let signed = level.weight.flip((rotation.dot(turn) + 0.0).bits());
            rotation = Quat { axis: rotation.axis + turn.axis * signed, w: rotation.w + turn.w * signed };
            position = position + Vec3 { x, y, z } * level.weight;
            contact += planted * level.weight;
        }
        Sampled { local: Placed { position, rotation: rotation.normalised() }, contact }
    }

    /// Samples only the joints that lead to a limb's toe.
    pub(super) fn limb(&self, tables: &JointTables<'_>, chain: &Chain) -> AnimatedLimb<L> {
        let sampler = self;
        vectorised!(L, |sampler, tables, chain| {
            let mut limb = AnimatedLimb::zeroed();
            let mut placed = sampler.base;
            for &joint in &chain.path {
                let sampled = sampler.joint(tables, joint);
                placed = placed * sampled.local;
                if let Some(bone) = chain.joints.bones.iter().position(|&bone| bone as usize == joint) {
                    limb.bones[bone] = placed;
                }
                limb.toe = placed.position;
                limb.is_planted = sampled.contact.gt(0.5);
            }
            limb
        })
    }
}

impl<L: Lanes> Level<L> {
    /// One channel between two keys. Past a clip's last key lies some other row, but then the share is zero.
    #[inline(always)]
    fn between(&self, keys: &[Quad], first: I<L>, step: I<L>) -> [F<L>; 4] {
        let row = first + self.key * step;
        let from = Rows::new(keys, row).get();
        if step.eq(0).all() {
            return [from.x, from.y, from.z, from.w];
        }
        let to = Rows::new(keys, row + step).get();
        let share = self.share;
        [from.x.lerp(to.x, share), from.y.lerp(to.y, share), from.z.lerp(to.z, share), from.w.lerp(to.w, share)]
    }
}
