//! Taking a few vectors of neighbours through the stages together.
//!
//! A stage is a run of short loops over the batch. One long loop would leave the processor waiting on its own results,
//! since it looks too few operations ahead to reach the next vector's.

use std::ops::{BitAnd, BitOr, Range};

use super::ahead::Ahead;
use crate::kernel::{Context, Seats};
use crate::simd::{I, Lanes, M, Places, Record, Value};
use crate::store::{BLOCK, Block, Mask, Packed};

/// Vectors in a batch. What they hand from loop to loop must stay in the first-level cache.
pub(super) const BATCH: usize = 8;

/// Some of a batch's vectors.
#[derive(Clone, Copy, Default, bytemuck::Zeroable)]
pub(super) struct Vectors(u32);

impl Vectors {
    #[inline(always)]
    pub(super) fn add(&mut self, index: usize, wanted: bool) {
        self.0 |= u32::from(wanted) << index;
    }

    #[inline(always)]
    pub(super) fn has(self, index: usize) -> bool {
        self.0 >> index & 1 != 0
    }

    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.0 == 0
    }

    /// From the first to the last. A stage changes nothing in those between that are not wanted, and counting is
    /// cheaper than skipping them.
    #[inline(always)]
    pub(super) fn indices(self) -> Range<usize> {
        self.0.trailing_zeros() as usize..((u32::BITS - self.0.leading_zeros()) as usize).min(BATCH)
    }

    #[inline(always)]
    pub(super) fn only(self) -> Only {
        Only(self)
    }
}

impl BitOr for Vectors {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Vectors {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// Just these vectors, for work that few have.
#[derive(Clone, Copy)]
pub(super) struct Only(Vectors);

impl Only {
    #[inline(always)]
    pub(super) fn indices(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let index = (!self.0.is_empty()).then(|| self.0.0.trailing_zeros() as usize % BATCH);
            self.0.0 &= self.0.0.wrapping_sub(1);
            index
        })
    }
}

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
    /// Becomes each batch of the block in turn, with the agents of `mask`. Gives those that `step` has not left.
    #[inline(always)]
    pub(super) fn step_all<L: Lanes>(&mut self, mask: Mask, mut step: impl FnMut(&mut Self)) -> Mask {
        let mut stepped = Mask::default();
        for start in (0..self.block.len).step_by(BATCH * L::N).map(Start) {
            self.start = start;
            for index in 0..BATCH {
                self.live[index] = mask.run(start.at::<L>(index), L::N);
            }
            if self.live != [0; BATCH] {
                step(self);
            }
            for index in 0..BATCH {
                stepped.add_run(start.at::<L>(index), self.live[index]);
            }
        }
        stepped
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
        self.live[index] &= !lanes.bits();
    }

    /// The vectors that have an agent to step.
    #[inline(always)]
    pub(super) fn vectors(&self) -> Vectors {
        let mut vectors = Vectors::default();
        (0..BATCH).for_each(|index| vectors.add(index, self.live[index] != 0));
        vectors
    }

    /// The vectors that have an agent of `mask` to step.
    #[inline(always)]
    pub(super) fn vectors_among<L: Lanes>(&self, mask: &Mask) -> Vectors {
        let mut vectors = Vectors::default();
        if mask.is_empty() {
            return vectors;
        }
        for index in 0..BATCH {
            let first = self.start.at::<L>(index);
            let any = match self.origins {
                None => self.live[index] & mask.run(first, L::N) != 0,
                Some(_) if self.live[index] == 0 => false,
                Some(seats) => {
                    (0..L::N).any(|lane| self.live[index] >> lane & 1 != 0 && mask.has(seats[first + lane].into()))
                }
            };
            vectors.add(index, any);
        }
        vectors
    }
}

/// Runs each of some loops over some vectors, in one function compiled for `L`.
///
/// `with` names a value to copy first, so that the optimiser knows that no loop changes it.
macro_rules! each {
    ($batch:ident, $vectors:expr, $(with $copy:pat_param = $value:expr,)* |$index:ident| $($body:expr),+ $(,)?) => {{
        let (vectors, ahead) = ($vectors, $batch.ahead);
        L::enter(
            #[inline(always)]
            || {
                $(let $copy = { $value };)*
                let vectors = { vectors };
                $({
                    let lines = ahead.take();
                    for $index in vectors.indices() {
                        lines.ask::<L>($index);
                        $body;
                    }
                })+
            },
        );
    }};
}
pub(super) use each;
