//! What every block of a step shares, and the stages that a profile divides a step into.

use super::Block;
use crate::bank::Tables;
use crate::playback::Sink;
use crate::store::Mask;
use crate::world::World;

/// What a profile divides a step into. Reports spell these in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// Locomotion.
    Decide,
    /// The whole step of a block that uses no feature.
    Plain,
    /// Cutting steps at boundaries, and crossing those.
    Schedule,
    Advance,
    Events,
    /// Extracting and wrap-correcting.
    Extract,
    Mix,
    Warp,
    Apply,
    Walls,
    Terrain,
    Offset,
    Ground,
    Attach,
}

/// A part of a block's step, as it begins.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "lab"), expect(dead_code))]
pub(crate) struct Part {
    /// How many have gone before it.
    pub done: usize,
    /// The agents that take it, and those of them that have another to come.
    pub agents: Mask,
    pub staying: Mask,
}

/// Watches a step from the threads that run it.
pub(crate) trait Timer: Send + Sync {
    /// This thread starts a run of blocks.
    fn begin_chunk(&self);
    /// This thread has spent the time since its last call in `stage`.
    fn lap(&self, stage: Stage);
    fn end_chunk(&self);

    /// A block begins a part. This calls `decide`, which is locomotion, and may look at the block before and after.
    fn begin_part(&self, block: &mut Block<'_>, _: Part, decide: &dyn Fn(&mut Block<'_>)) {
        decide(block);
    }
}

/// What every block of a step shares.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub bank: Tables<'a>,
    pub world: &'a World,
    /// The whole step's seconds.
    pub dt: f64,
    /// Whether steps are left uncut, but for montages, warps and queued clips.
    pub is_coarse: bool,
    /// How many the whole crowd has.
    pub agents: usize,
    pub events: Option<&'a dyn Sink>,
    pub timer: Option<&'a dyn Timer>,
}

impl Context<'_> {
    #[inline(always)]
    pub(crate) fn lap(&self, stage: Stage) {
        if let Some(timer) = self.timer {
            timer.lap(stage);
        }
    }
}
