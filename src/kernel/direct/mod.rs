//! The kernel for a step that takes one pass, which is most steps of most agents.
//!
//! It works on neighbours, in place, and keeps little between stages. It handles one clip or a mix of up to four, scale
//! and code-driven movement, walls, gentle ground and the visual offset. An agent that turns out to need more is left
//! to the [general](super::general) kernel, so every stage that can find that out comes before any that writes state.

mod ahead;
mod batch;
mod clips;
mod featured;
mod gathered;
mod layers;
mod mixes;
mod moves;
mod offsets;
mod outputs;
mod phases;
mod plain;
mod vectors;

use bytemuck::Zeroable;

use self::ahead::Ahead;
use self::batch::BATCH;
use self::featured::Featured;
use self::gathered::Gathered;
use self::mixes::DEPTH;
use self::outputs::Outputs;
use self::plain::Carried;
use super::{Context, Stage, parts};
use crate::simd::{Lanes, finish_streaming};
use crate::store::{Block, Mask};

/// A crowd this large has some 50 MB of columns, and so its outputs are not worth caching.
const UNCACHED_AGENTS: usize = 1 << 19;

/// Room for a batch, which a thread makes once and uses for block after block. Each part is cleared when first used.
pub(crate) struct Scratch<L: Lanes> {
    ahead: Ahead,
    plain: Option<[Carried<L>; BATCH]>,
    featured: Featured<L>,
    gathered: Option<Gathered>,
}

/// A part of the scratch, which is cleared if this is its first use.
#[inline(always)]
fn ready<T: Zeroable>(slot: &mut Option<T>) -> &mut T {
    #[cold]
    fn clear<T: Zeroable>(slot: &mut Option<T>) -> &mut T {
        slot.insert(T::zeroed())
    }
    match slot {
        Some(part) => part,
        None => clear(slot),
    }
}

/// The agents that this kernel may be able to step.
fn candidates(block: &Block<'_>, context: &Context<'_>) -> Mask {
    let side = &*block.side;
    let bounded = side.queue.mask() | side.montage.mask() | side.warp.mask() | side.approach.mask();
    let joined = side.link.mask() | side.held;
    let mut left = bounded | joined | side.fall.mask() | side.inertia.mask() | side.layers[DEPTH].mask();
    if parts(context.dt) > 1 {
        if context.world.field().is_some() {
            return Mask::default();
        }
        left = left | side.mix.mask() | side.offset.mask() | side.drive.mask() | side.steer.mask();
    }
    Mask::first(block.len) & !left
}

impl<L: Lanes> Scratch<L> {
    pub(crate) fn new() -> Self {
        Self { ahead: Ahead::new(), plain: None, featured: Featured::new(), gathered: None }
    }

    /// Steps those of a block's agents that it can, and gives the rest. Their outputs are left meaningless.
    pub(crate) fn step(&mut self, block: &mut Block<'_>, context: &Context<'_>) -> Mask {
        let (side, terrain) = (&*block.side, context.world.field().is_some());
        let candidates = candidates(block, context);
        let mixing = candidates & side.mix.mask();
        let with_rows = mixing | (candidates & (side.drive.mask() | side.steer.mask() | side.offset.mask()));
        let all_plain = !terrain && candidates & !with_rows == Mask::first(block.len);
        let outputs = Outputs::new(&block.columns, all_plain && context.agents >= UNCACHED_AGENTS);
        self.ahead.plan::<L>(block, context, !outputs.are_streamed());
        let ahead = &self.ahead;

        // One lane with a feature costs its whole vector that feature's stages, so a few are better off gathered.
        let are_few = |mask: Mask| mask.is_empty() || mask.count() * 3 < block.len;
        let (few, mut stepped) = if !terrain && are_few(with_rows) {
            let scratch = ready(&mut self.plain);
            (with_rows, plain::step(scratch, block, context, ahead, outputs, candidates & !with_rows))
        } else {
            let few = if are_few(mixing) { mixing } else { Mask::default() };
            (few, self.featured.step(block, context, ahead, candidates & !few, None))
        };
        if !few.is_empty() {
            let gathered = ready(&mut self.gathered);
            gathered.gather::<L>(&block.columns, few, ahead);
            let (mut stand_in, seats) = gathered.stand_in(block);
            let all = Mask::first(stand_in.len);
            let done = self.featured.step(&mut stand_in, context, ahead, all, Some(seats));
            stepped = stepped | gathered.scatter(&mut block.columns, done, terrain);
            context.lap(Stage::Schedule);
        }
        Mask::first(block.len) & !stepped
    }
}

impl<L: Lanes> Drop for Scratch<L> {
    fn drop(&mut self) {
        finish_streaming();
    }
}
