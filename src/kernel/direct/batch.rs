//! Taking a few vectors of neighbours through the stages together.
//!
//! A stage is a run of short loops over the batch. One long loop would leave the processor waiting on its own results,
//! since it looks too few operations ahead to reach the next vector's.

use super::ahead::Ahead;
use super::vectors::Vectors;
use crate::kernel::{Context, Seats};
use crate::simd::{I, Lanes, M, Places, Record, Value};
use crate::store::{BLOCK, Block, Mask, Packed};

/// Vectors in a batch. What they hand from loop to loop must stay in the first-level cache.
pub(super) const BATCH: usize = 8;

/// Which agents a batch is stepping.
pub(super) struct Batch<'a, 'b> {
    pub block: &'a mut Block<'b>,
    pub context: &'a Context<'a>,
    pub ahead: &'a Ahead,
    /// If the block's columns are [gathered](super::gathered), the seat that each agent has in its tables.
    pub origins: Option<&'a [u8; BLOCK]>,
    pub start: Start,
    /// For each vector, a bit for each lane that has not been left to the general kernel.
    pub live: [u32; BATCH],
    /// The block's agents that have not been left.
    pub mask: Mask,
}

/// A vector's rows in a table, and the lanes that have one. The others read an arbitrary row.
#[derive(bytemuck::Zeroable)]
pub(super) struct Found<L: Lanes, T> {
    pub places: Places<L, T>,
    pub has: M<L>,
}

/// A batch's first seat.
#[derive(Clone, Copy)]
pub(super) struct Start(pub usize);

impl Start {
    /// A vector's first seat.
    #[inline(always)]
    pub(super) fn at<L: Lanes>(self, index: usize) -> usize {
        // The mask changes nothing, but shows the optimiser that the vector lies within the block.
        (self.0 & (BLOCK - BATCH * L::N)) + index * L::N
    }
}

impl Batch<'_, '_> {
    /// Becomes each batch of the block in turn. Gives the agents that `step` has not left.
    #[inline(always)]
    pub(super) fn step_all<L: Lanes>(mut self, mut step: impl FnMut(&mut Self)) -> Mask {
        for start in (0..self.block.len).step_by(BATCH * L::N).map(Start) {
            let bits = self.mask.long_run(start.0, BATCH * L::N);
            if bits != 0 {
                self.start = start;
                self.live = std::array::from_fn(|index| (bits >> (index * L::N)) as u32 & M::<L>::ALL);
                step(&mut self);
            }
        }
        self.mask
    }

    /// A vector's seats in the tables.
    #[inline(always)]
    pub(super) fn tables<L: Lanes>(&self, index: usize) -> Seats {
        match self.origins {
            Some(seats) => Seats::gathered::<L>(&seats[self.start.at::<L>(index)..], self.live[index]),
            None => self.seats::<L>(index),
        }
    }

    /// Finds a vector's rows in a table.
    #[inline(always)]
    pub(super) fn find<L: Lanes, T: Record>(&self, table: &Packed<T>, index: usize) -> Found<L, T> {
        let first = self.start.at::<L>(index);
        let rows = match self.origins {
            Some(seats) => Seats::gathered::<L>(&seats[first..], 0).get(&table.index),
            None => I::load(&table.index[first..]),
        };
        Found { places: Places::new(&table.rows, rows), has: rows.gt(-1) & self.lanes(index) }
    }

    /// Its seats in the columns.
    #[inline(always)]
    pub(super) fn seats<L: Lanes>(&self, index: usize) -> Seats {
        Seats::neighbours(self.start.at::<L>(index), self.live[index])
    }

    #[inline(always)]
    pub(super) fn lanes<L: Lanes>(&self, index: usize) -> M<L> {
        M::from_bits(self.live[index])
    }

    /// Leaves some agents to the general kernel. Nothing of theirs may have been written yet, outputs aside.
    #[inline(always)]
    pub(super) fn leave<L: Lanes>(&mut self, index: usize, lanes: M<L>) {
        if lanes.any() {
            self.live[index] &= !lanes.bits();
            self.mask.remove_run(self.start.at::<L>(index), lanes.bits());
        }
    }

    /// The vectors from the first to the last that has an agent to step.
    #[inline(always)]
    pub(super) fn vectors<L: Lanes>(&self) -> Vectors {
        Vectors::around::<L>(self.mask.long_run(self.start.0, BATCH * L::N))
    }

    /// The same, for agents that have a row in a table with this mask.
    #[inline(always)]
    pub(super) fn vectors_among<L: Lanes>(&self, mask: &Mask) -> Vectors {
        let (first, count) = (self.start.at::<L>(0), BATCH * L::N);
        let among = match self.origins {
            None => mask.long_run(first, count),
            Some(seats) => {
                let seats = seats[first..self.block.len.clamp(first, first + count)].iter().rev();
                seats.fold(0, |bits, &seat| bits << 1 | u128::from(mask.has(seat.into())))
            }
        };
        Vectors::around::<L>(among & self.mask.long_run(first, count))
    }
}

/// Compiles a stage as one function for `L`.
macro_rules! stage {
    ($($body:tt)*) => {
        L::enter(
            #[inline(always)]
            || { $($body)* },
        )
    };
}
pub(super) use stage;

/// Runs each of some loops over some vectors, within a [`stage!`].
///
/// `with` names a value to copy first, so that the optimiser knows that no loop changes it.
macro_rules! each {
    ($batch:ident, $vectors:expr, $(with $copy:pat_param = $value:expr,)* |$index:ident| $($body:expr),+ $(,)?) => {{
        let (vectors, ahead) = ($vectors, $batch.ahead);
        $(let $copy = { $value };)*
        $({
            // A shorter loop would leave most of its share unasked.
            let lines = if vectors.is_whole() { ahead.take() } else { ahead.nothing() };
            for $index in vectors.indices() {
                lines.ask::<L>($index);
                $body;
            }
        })+
    }};
}
pub(super) use each;
