//! The clips that an inertialized transition has left. They play on in a figure's joints, and fade as the jump decays.
//!
//! The root keeps the jump itself, in seven numbers. For a figure that would take seven for every joint.

use super::check::{MAX_STATE, bounded, not_negative};
use super::inertia::SPRING;
use super::list::StageFn;
use super::{Block, Checked, Context, Fault, Feature, Phase, Stage, Substep};
use crate::simd::{Lanes, vectorised};
use crate::store::{Mask, Tabled, row};

/// After this many half-lives, under two millionths of the old pose are left.
const HALF_LIVES: f64 = 9.6;

row! {
    struct Outgoing, OutgoingColumns {
        /// Seconds since the transition.
        age: f64,
        half_life: f64,
    }
}

row! {
    /// One clip, as it was playing at the transition.
    struct OutgoingClip, OutgoingClipColumns {
        clock: f64,
        /// Keys a second.
        speed: f64,
        clip: i32,
        /// Its share of the old pose.
        share: f32,
        /// 1 if it stops at its end whatever its playback, as a montage does.
        stops: i32,
    }
}

impl Outgoing {
    /// The old pose's share of the new: what a critically damped spring leaves, from rest.
    pub(crate) fn weight(&self) -> f32 {
        let x = f64::from(SPRING) * (self.age / self.half_life).min(HALF_LIVES);
        ((1.0 + x) * libm::exp(-x)) as f32
    }
}

impl Tabled for Outgoing {
    type Item = OutgoingClip;
    const PACKS: bool = true;
    // Only a bank with figures has it, and keeping skeletons must not change the hash.
    const IS_HASHED: bool = false;
}

impl Feature for Outgoing {
    const TIMED_AS: Stage = Stage::Mix;

    fn stage<L: Lanes>(phase: Phase) -> Option<StageFn> {
        (phase == Phase::Animate).then_some(age::<L>)
    }

    fn check(&self, agent: &Checked<'_>) -> Result<(), Fault> {
        not_negative("a transition's age or half-life", &[self.age as f32, self.half_life as f32 - 1e-7])?;
        bounded("a transition's age", &[self.age as f32], MAX_STATE)?;
        agent.tables.outgoing.items(agent.index).try_for_each(|left| {
            agent.playhead(left.clip, left.clock)?;
            bounded("an outgoing clip's speed", &[left.speed as f32], 1e30)?;
            not_negative("an outgoing clip's share", &[left.share, 1.001 - left.share])
        })
    }
}

fn age<L: Lanes>(substep: &mut Substep, block: &mut Block<'_>, _: &Context<'_>) {
    let Some(table) = block.features.outgoing.used_mut() else { return };
    let gone = vectorised!(L, |substep, table| {
        let mut gone = Mask::NONE;
        for run in table.layout.runs::<L>(substep.agents) {
            let agents = table.layout.agents(run);
            let age = run.get(&table.columns.age) + substep.seconds(agents);
            run.set(&mut table.columns.age, age);
            agents.only(age.gt(run.get(&table.columns.half_life) * HALF_LIVES)).add_to(&mut gone);
        }
        gone
    });
    gone.indices().for_each(|index| block.features.outgoing.remove(index));
}
