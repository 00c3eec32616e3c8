//! Asking for the next block's memory while this one is stepped.
//!
//! The processor's own prefetcher loses track of so many columns when each is touched in bursts. It can also wait for
//! only some twenty lines at once, so each turn of each loop asks for one.

use std::cell::Cell;

use super::batch::BATCH;
use crate::bank::Key;
use crate::kernel::Context;
use crate::simd::{Lanes, prefetch};
use crate::store::{BLOCK, Block};

const LINE: usize = 64;
/// Enough for the columns and the rows of a blend with an offset. Any more go unasked.
const MOST: usize = 128;

/// A bank with more keys than this does not stay in the second-level cache, beside the columns that stream through.
const CACHED_KEYS: usize = 8192;
/// Nor does a crowd with more agents than this.
const CACHED_AGENTS: usize = 8192;
/// A block whose first and last agents' clips are this close is taken to be sorted by clip.
const NEAR: i32 = 16;

/// Where a block's keys are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keys {
    Cached,
    /// In a few clips that follow the last block's, so that they have been asked for with its columns.
    InOrder,
    /// Anywhere in a large bank, so that each agent must ask for its own.
    Scattered,
}

/// The cache lines that one loop over a batch asks for.
#[derive(Clone, Copy)]
pub(super) struct Lines(*const u8);

impl Lines {
    /// Wider vectors make fewer turns, so each asks for more.
    const fn a_turn<L: Lanes>() -> usize {
        L::N.div_ceil(8)
    }

    #[inline(always)]
    pub(super) fn ask_all<L: Lanes>(self) {
        (0..BATCH).for_each(|turn| self.ask::<L>(turn));
    }

    #[inline(always)]
    pub(super) fn ask<L: Lanes>(self, turn: usize) {
        for line in 0..Self::a_turn::<L>() {
            prefetch(self.0.wrapping_add((turn * Self::a_turn::<L>() + line) * LINE));
        }
    }
}

/// What is still to be asked for.
pub(super) struct Ahead {
    pub keys: Keys,
    pieces: [Lines; MOST],
    len: usize,
    taken: Cell<usize>,
}

impl Ahead {
    pub(super) fn new() -> Self {
        Self { keys: Keys::Cached, pieces: [Lines(std::ptr::null()); MOST], len: 0, taken: Cell::new(0) }
    }

    /// Lists what the block after this one needs, with or without its `outputs`.
    pub(super) fn plan<L: Lanes>(&mut self, block: &Block<'_>, context: &Context<'_>, outputs: bool) {
        let bank = &context.bank;
        let (pieces, mut len) = (&mut self.pieces, 0);
        let mut add = |first: *const u8, bytes: usize| {
            let mut offset = 0;
            while offset < bytes && len < MOST {
                pieces[len] = Lines(first.wrapping_add(offset));
                (len, offset) = (len + 1, offset + BATCH * Lines::a_turn::<L>() * LINE);
            }
        };
        let (first, last) = (block.columns.clip[0], block.columns.clip[block.len.saturating_sub(1) % BLOCK]);
        let spread = last.wrapping_sub(first);
        self.keys = match spread {
            _ if bank.keys.len() <= CACHED_KEYS => Keys::Cached,
            0..NEAR => Keys::InOrder,
            _ => Keys::Scattered,
        };
        // A thread's next chunk is most often the one that follows, but only its columns can be found from here.
        if !block.later.is_empty() || context.agents > CACHED_AGENTS {
            block.later.iter().take(1).for_each(|next| next.visit_memory(&mut add));
            block.columns.visit_next(context.world.field().is_some(), outputs, &mut add);
        }
        if self.keys == Keys::InOrder {
            for track in bank.tracks.iter().skip(last as usize).skip(1).take(spread as usize + 1) {
                let keys = bank.keys.as_ptr().wrapping_add(track.first as usize);
                add(keys.cast(), (track.length() as usize + 2) * size_of::<Key>());
            }
        }
        // Finding a table's rows means reading its head.
        block.later.iter().skip(1).take(1).for_each(|side| side.prefetch_heads());
        (self.len, self.taken) = (len, Cell::new(0));
    }

    /// Lines that are in the cache already, which cost less to ask for than a branch does.
    #[inline(always)]
    pub(super) fn nothing(&self) -> Lines {
        Lines(self.pieces.as_ptr().cast())
    }

    /// The next loop's share.
    #[inline(always)]
    pub(super) fn take(&self) -> Lines {
        let taken = self.taken.replace(self.taken.get() + 1);
        if taken < self.len { self.pieces[taken % MOST] } else { self.nothing() }
    }
}
