//! Reaching: the point that each limb is drawn to, and how far that has faded in. `figure` bends the limbs.

use super::check::{MAX_STATE, bounded};
use super::list::StageFn;
use super::{Block, Checked, Context, Fault, Feature, Phase, Stage, Substep, require};
use crate::simd::{Lanes, vectorised};
use crate::store::{Mask, Tabled, row};

row! {
    /// An agent that reaches. Its items are its four limbs.
    struct Reaching, ReachingColumns {
        /// A bit for each limb that has not been let go.
        held: i32,
    }
}

row! {
    struct LimbTarget, LimbTargetColumns {
        /// In the world.
        x: f64,
        y: f64,
        z: f64,
        /// From 0 to 1, and how much that changes in a second.
        weight: f32,
        weight_rate: f32,
        /// Where the target was before it was moved, from where it is now.
        gap_x: f32,
        gap_y: f32,
        gap_z: f32,
        /// The share of that gap which is left, and how much that falls in a second.
        glide: f32,
        glide_rate: f32,
    }
}

impl LimbTarget {
    /// Where the limb is drawn to now.
    pub(crate) fn point(&self) -> [f64; 3] {
        let gap = [self.gap_x, self.gap_y, self.gap_z].map(|part| f64::from(part * self.glide));
        [self.x + gap[0], self.y + gap[1], self.z + gap[2]]
    }
}

impl Tabled for Reaching {
    type Item = LimbTarget;
    const PACKS: bool = true;
}

impl Feature for Reaching {
    const TIMED_AS: Stage = Stage::Mix;

    fn stage<L: Lanes>(phase: Phase) -> Option<StageFn> {
        (phase == Phase::Animate).then_some(fade::<L>)
    }

    fn check(&self, agent: &Checked<'_>) -> Result<(), Fault> {
        let limbs = agent.tables.reach.item_count(agent.index);
        require(limbs == 4, "the number of limbs that may reach", limbs, "4")?;
        agent.tables.reach.items(agent.index).try_for_each(|limb| {
            let [x, y, z] = [limb.x, limb.y, limb.z].map(|part| part as f32);
            bounded(
                "a reach",
                &[x, y, z, limb.gap_x, limb.gap_y, limb.gap_z, limb.weight_rate, limb.glide_rate],
                MAX_STATE,
            )?;
            bounded("a reach's fade", &[limb.weight, limb.glide], 1.0)
        })
    }
}

fn fade<L: Lanes>(substep: &mut Substep, block: &mut Block<'_>, _: &Context<'_>) {
    let Some(table) = block.features.reach.used_mut() else { return };
    let gone = vectorised!(L, |substep, table| {
        let mut gone = Mask::NONE;
        for run in table.layout.runs::<L>(substep.agents) {
            let agents = table.layout.agents(run);
            let dt = substep.seconds(agents).narrow();
            let mut shows = !run.get(&table.columns.held).eq(0);
            for limbs in table.items.iter_mut().flatten() {
                let weight = (run.get(&limbs.weight) + run.get(&limbs.weight_rate) * dt).clamp(0.0, 1.0).snapped();
                let glide = (run.get(&limbs.glide) - run.get(&limbs.glide_rate) * dt).clamp(0.0, 1.0).snapped();
                run.set(&mut limbs.weight, weight);
                run.set(&mut limbs.glide, glide);
                shows = shows | weight.gt(0.0);
            }
            agents.only(!shows).add_to(&mut gone);
        }
        gone
    });
    gone.indices().for_each(|index| block.features.reach.remove(index));
}
