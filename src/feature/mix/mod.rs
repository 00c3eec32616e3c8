//! A mix of clips: a crossfade, a blend, or a fade between blends.
//!
//! Each clip is a *layer*. The first is the *lead*, the heaviest of those that are wanted. Its clip and clock are in
//! the agent's own columns too.

mod mixer;
mod play;
mod pose;
mod sync;

pub(crate) use mixer::{Fade, Mixer, Wanted, aligned, stride_at};
pub(super) use play::MixScratch;

use super::check::{MAX_STATE, bounded, not_negative};
use super::list::StageFn;
use super::{Block, Checked, Context, Fault, Feature, FeatureTables, Phase, Stage, Substep, require};
use crate::bank::{ClipId, INSTANT};
use crate::range::MAX_FACTOR;
use crate::simd::{Lanes, vectorised};
use crate::store::{MAX_ITEMS, Mask, Table, Tabled, row};
use crate::world::World;

/// Enough for a blend of four to fade into another.
pub(crate) const MAX_LAYERS: usize = MAX_ITEMS;

row! {
    struct Mix, MixColumns {
        /// Seconds.
        fade_left: f64,
        /// How far the synced layers are through their strides, from 0 to 1.
        phase: f64,
        /// One over the fade's length.
        fade_rate: f32,
        /// How much the mix keeps its speed at the fade's two ends, from 0 to 1.
        keep_from: f32,
        keep_to: f32,
        /// How many layers besides the lead outlast the fade. They come next after it.
        staying: i32,
    }
}

row! {
    /// One clip of a mix. Its weight runs from `from` to `to` over the fade.
    struct Layer, LayerColumns {
        clock: f64,
        clip: i32,
        /// The stride that it is in if it is synced, or [`Layer::FREE`].
        stride: i32 = Layer::FREE,
        from: f32,
        /// In place of `from` for motion, which can differ from the pose when a fade drops the outgoing clips.
        motion_from: f32,
        to: f32,
        /// Multiplies the agent's rate, so that a clip on its way out keeps the speed that it had.
        pace: f32 = 1.0,
        /// The rate that a blend gave it. A synced layer with a negative one goes through its strides backward.
        rate: f32 = 1.0,
    }
}

impl Layer {
    pub(crate) const FREE: i32 = -1;
    pub(crate) const SLOWEST_SYNCED: f32 = 1e-4;

    /// A layer that keeps its own time, and has no weight yet.
    pub(crate) fn free(clip: ClipId, clock: f64) -> Self {
        Self { clock, clip: clip.0, ..Self::default() }
    }

    /// The only layer of an agent that has no mix.
    pub(crate) fn alone(clip: i32, clock: f64) -> Self {
        Self { from: 1.0, motion_from: 1.0, to: 1.0, ..Self::free(ClipId(clip), clock) }
    }

    /// Whether it plays as an agent's only clip does, and so needs no mix.
    fn is_plain(&self) -> bool {
        self.stride == Self::FREE && self.rate == 1.0
    }

    /// How far it is through its stride at a shared phase.
    pub(crate) fn directed(&self, phase: f64) -> f64 {
        if self.rate < 0.0 { 1.0 - phase } else { phase }
    }

    /// The shared phase at which it is a `share` through its stride.
    pub(crate) fn shared_phase(&self, share: f64) -> f64 {
        self.directed(share).min(mixer::LAST_PHASE)
    }

    fn check(&self, agent: &Checked<'_>) -> Result<(), Fault> {
        agent.playhead(self.clip, self.clock)?;
        bounded("a layer's pace", &[self.pace], MAX_STATE)?;
        bounded("a layer's rate", &[self.rate], MAX_FACTOR)?;
        require(
            self.stride == Self::FREE || self.rate.abs() >= Self::SLOWEST_SYNCED,
            "a synced layer's rate",
            self.rate,
            "clear of zero",
        )?;
        not_negative("a weight", &[self.from, self.motion_from, self.to])?;
        let clip = agent.bank.view(ClipId(self.clip));
        let first = clip.cycle().stride;
        let last = first + if clip.has_footfalls() { clip.strides(true).len() as i32 } else { 0 };
        require(
            self.stride == Self::FREE || (first..=last).contains(&self.stride),
            "a stride",
            self.stride,
            "its clip's",
        )
    }
}

impl Tabled for Mix {
    type Item = Layer;
    const PACKS: bool = true;
}

impl Feature for Mix {
    const TIMED_AS: Stage = Stage::Mix;

    fn stage<L: Lanes>(phase: Phase) -> Option<StageFn> {
        match phase {
            Phase::Prepare => Some(|substep, block, _| substep.roles.mixed = block.features.mix.mask()),
            Phase::Cut => Some(cut::<L>),
            Phase::Animate => Some(play::mix_deltas::<L>),
            Phase::Boundary => Some(end_fades::<L>),
            Phase::Pose => Some(pose::mix_poses::<L>),
            _ => None,
        }
    }

    fn converging(tables: &FeatureTables, _: &World) -> Mask {
        tables.mix.mask()
    }

    fn check(&self, agent: &Checked<'_>) -> Result<(), Fault> {
        let layers = agent.tables.mix.items(agent.index);
        let count = layers.clone().count() as i32;
        require((0..count).contains(&self.staying), "the number of wanted layers", self.staying, "at most all")?;
        require(self.fade_left >= 0.0 && self.fade_rate >= 0.0, "the fade", self.fade_left, "at least zero")?;
        require((0.0..=1.0).contains(&self.phase), "the phase", self.phase, "from 0 to 1")?;
        bounded("how much it keeps its speed", &[self.keep_from, self.keep_to], 1.001)?;
        let lead = layers.clone().next().unwrap_or_default();
        require(lead.clip == agent.clip && lead.clock == agent.clock, "the lead's clock", lead.clock, "the agent's")?;
        let mut sums = [0.0; 3];
        for layer in layers {
            layer.check(agent)?;
            sums = [sums[0] + layer.from, sums[1] + layer.motion_from, sums[2] + layer.to];
        }
        sums.into_iter().try_for_each(|sum| require((sum - 1.0).abs() < 1e-4, "the sum of its weights", sum, "1"))
    }
}

/// Sets the lead's clip and clock, in both the places that they are kept.
pub(super) fn set_lead(block: &mut Block<'_>, index: usize, clip: i32, clock: f64) {
    block.columns.clip[index] = clip;
    block.columns.clock[index] = clock;
    block.status.sampled.set(index, false);
    block.features.mix.update_items(index, MAX_LAYERS, |level, layer| {
        if level == 0 {
            *layer = Layer { clip, clock, ..*layer };
        }
    });
}

fn cut<L: Lanes>(substep: &mut Substep, block: &mut Block<'_>, context: &Context<'_>) {
    let Some(table) = block.features.mix.used().filter(|_| !context.is_coarse) else { return };
    vectorised!(L, |substep, table| {
        for run in table.layout.runs::<L>(substep.agents) {
            let left = run.get(&table.columns.fade_left);
            substep.cut_at(table.layout.agents(run).only(left.gt(0.0)), left);
        }
    });
}

fn end_fades<L: Lanes>(substep: &mut Substep, block: &mut Block<'_>, _: &Context<'_>) {
    let Some(table) = block.features.mix.used() else { return };
    let ended = vectorised!(L, |substep, table| {
        let mut ended = Mask::NONE;
        for run in table.layout.runs::<L>(substep.agents) {
            let is_over = run.get(&table.columns.fade_rate).gt(0.0) & run.get(&table.columns.fade_left).lt(INSTANT);
            table.layout.agents(run).only(is_over).add_to(&mut ended);
        }
        ended
    });
    substep.located &= !ended;
    ended.indices().for_each(|index| end_fade(&mut block.features.mix, index));
}

/// Drops the layers that have faded out, and the mix itself if one free clip is left.
fn end_fade(mixes: &mut Table<Mix>, index: usize) {
    let Some(mix) = mixes.get(index) else { return };
    if mix.staying == 0 && mixes.items(index).next().is_some_and(|lead| lead.is_plain()) {
        return mixes.remove(index);
    }
    mixes.insert(index, Mix { fade_left: 0.0, fade_rate: 0.0, keep_from: mix.keep_to, ..mix });
    mixes.update_items(index, mix.staying as usize + 1, |_, layer| {
        layer.from = layer.to;
        layer.motion_from = layer.to;
    });
}
