//! Falling: gravity acts on an agent until it lands.

use super::check::{MAX_STATE, bounded};
use super::list::StageFn;
use super::{Block, Checked, Context, Fault, Feature, Phase, Substep, montage};
use crate::playback::EventKind;
use crate::simd::{D, Lanes, vectorised};
use crate::store::{Tabled, row};

row! {
    /// An agent that has one is falling.
    struct Fall, FallColumns {
        /// Metres a second, downward.
        speed: f64,
    }
}

impl Tabled for Fall {
    type Item = ();
    const PACKS: bool = false;
}

impl Feature for Fall {
    fn stage<L: Lanes>(phase: Phase) -> Option<StageFn> {
        match phase {
            Phase::Prepare => Some(|substep, block, _| substep.roles.falling = block.features.fall.mask()),
            Phase::Adjust => Some(accelerate::<L>),
            _ => None,
        }
    }

    fn check(&self, _: &Checked<'_>) -> Result<(), Fault> {
        bounded("a fall's speed", &[self.speed as f32], MAX_STATE)
    }
}

/// What gravity does in some time, along the exact parabola.
pub(super) struct Fallen<L: Lanes> {
    pub metres: D<L>,
    pub speed: D<L>,
}

impl<L: Lanes> Fallen<L> {
    #[inline(always)]
    pub(super) fn from(speed: D<L>, seconds: D<L>, gravity: f64) -> Self {
        let gained = seconds * gravity;
        Self { metres: (speed + gained * 0.5) * seconds, speed: speed + gained }
    }
}

fn accelerate<L: Lanes>(substep: &mut Substep, block: &mut Block<'_>, context: &Context<'_>) {
    let Some(table) = block.features.fall.used_mut() else { return };
    let gravity = context.world.gravity();
    vectorised!(L, |substep, table, gravity| {
        for run in table.layout.runs::<L>(substep.agents) {
            let fallen = Fallen::from(run.get(&table.columns.speed), run.get(&substep.dt), gravity);
            run.overwrite(&mut substep.drop, fallen.metres);
            run.set(&mut table.columns.speed, fallen.speed);
        }
    });
}

/// Ends an agent's fall.
#[inline(never)]
pub(super) fn land(substep: &mut Substep, block: &mut Block<'_>, context: &Context<'_>, index: usize) {
    block.features.fall.remove(index);
    substep.roles.falling.set(index, false);
    montage::raise(block, context, index, EventKind::Landed);
}
