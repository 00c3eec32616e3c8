//! An approach: the last strides to an interaction point are made longer or shorter, to end on the right foot.

use super::list::StageFn;
use super::{Block, Checked, Context, Fault, Feature, FeatureTables, Phase, Substep, WarpRow, require};
use crate::simd::{Lanes, vectorised};
use crate::store::{Tabled, row};
use crate::world::World;

row! {
    /// The rest of an interaction point, whose x and z are in the agent's [`SteerRow`](super::SteerRow).
    struct ApproachRow, ApproachColumns {
        y: f64,
        /// Those of the [`WarpRow`] that it becomes.
        flags: i32,
        heading: i32,
        /// The entry clips, and the metres from each one's start to its end.
        left: i32,
        right: i32,
        left_reach: f32,
        right_reach: f32,
        /// The foot that had last landed at the last decision: 0 for the left, 1 for the right.
        foot: i32 = ApproachRow::NO_FOOT,
        /// Multiplies the clip's travel.
        stretch: f32 = 1.0,
    }
}

impl ApproachRow {
    pub(crate) const NO_FOOT: i32 = -1;
}

impl Tabled for ApproachRow {
    type Item = ();
    const PACKS: bool = true;
}

impl Feature for ApproachRow {
    fn stage<L: Lanes>(phase: Phase) -> Option<StageFn> {
        (phase == Phase::Animate).then_some(stretch::<L>)
    }

    fn reserve_for_step(tables: &mut FeatureTables, world: &World) -> crate::Result<()> {
        tables.warp.reserve(0)?;
        WarpRow::reserve_for_step(tables, world)
    }

    fn check(&self, agent: &Checked<'_>) -> Result<(), Fault> {
        require(agent.tables.steer.has(agent.index), "the mode of steering", "none", "one that it has the state for")?;
        require((0.0..=2.0).contains(&self.stretch), "the stretch of its strides", self.stretch, "from 0 to 2")?;
        let is_new = self.flags & !WarpRow::HEADING == WarpRow::POSITION;
        require(is_new, "an approach's flags", self.flags, "those of a new warp")?;
        agent.playhead(self.left, 0.0)?;
        agent.playhead(self.right, 0.0)
    }
}

fn stretch<L: Lanes>(substep: &mut Substep, block: &mut Block<'_>, _: &Context<'_>) {
    let Some(table) = block.features.approach.used() else { return };
    // The copy of their travel that is kept at full precision is not stretched.
    substep.far &= !table.layout.agents;
    vectorised!(L, |substep, table| {
        for run in table.layout.runs::<L>(substep.agents) {
            let agents = table.layout.agents(run);
            let stretch = run.get(&table.columns.stretch);
            let x = agents.get(&substep.local.x) * stretch;
            let z = agents.get(&substep.local.z) * stretch;
            agents.set_all([&mut substep.local.x, &mut substep.local.z], [x, z]);
        }
    });
}
