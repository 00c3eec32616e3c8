//! Sets of a batch's vectors.

use std::ops::{BitAnd, BitOr, Range};

use super::batch::BATCH;
use crate::simd::Lanes;

/// Some of a batch's vectors.
#[derive(Clone, Copy, Default, bytemuck::Zeroable)]
pub(super) struct Vectors(u32);

impl Vectors {
    /// From the vector of the first lane whose bit is set to that of the last.
    #[inline(always)]
    pub(super) fn around<L: Lanes>(lanes: u128) -> Self {
        let Some(last) = lanes.checked_ilog2() else { return Self(0) };
        Self((2 << (last as usize / L::N)) - (1 << (lanes.trailing_zeros() as usize / L::N)))
    }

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
    pub(super) fn is_whole(self) -> bool {
        self.indices().len() == BATCH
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
    pub(super) fn is_whole(self) -> bool {
        false
    }

    #[inline(always)]
    pub(super) fn indices(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let index = (!self.0.is_empty()).then(|| self.0.0.trailing_zeros() as usize % BATCH);
            self.0.0 &= self.0.0.wrapping_sub(1);
            index
        })
    }
}
