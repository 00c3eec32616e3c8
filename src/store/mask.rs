//! A set of a block's seats.

use std::ops::{BitAnd, BitOr, Not};

use super::BLOCK;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct Mask([u64; BLOCK / 64]);

impl Mask {
    /// The first `len` seats.
    #[inline]
    pub(crate) fn first(len: usize) -> Self {
        Self(std::array::from_fn(|word| !u64::MAX.unbounded_shl(len.saturating_sub(word * 64) as u32)))
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |all, word| all | word) == 0
    }

    #[inline]
    pub(crate) fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    #[inline]
    pub(crate) fn has(&self, seat: usize) -> bool {
        self.run(seat, 1) != 0
    }

    #[inline]
    pub(crate) fn set(&mut self, seat: usize, value: bool) {
        self.0[seat / 64] &= !(1 << (seat % 64));
        self.add_run(seat, value.into());
    }

    /// The bits of `count` seats from `first`, which must be a multiple of `count`, itself a power of two.
    #[inline(always)]
    pub(crate) fn run(&self, first: usize, count: usize) -> u32 {
        (self.0[first / 64 % self.0.len()] >> (first % 64)) as u32 & ((1 << count) - 1)
    }

    #[inline(always)]
    pub(crate) fn add_run(&mut self, first: usize, bits: u32) {
        self.0[first / 64 % self.0.len()] |= u64::from(bits) << (first % 64);
    }

    #[inline(always)]
    pub(crate) fn remove_run(&mut self, first: usize, bits: u32) {
        self.0[first / 64 % self.0.len()] &= !(u64::from(bits) << (first % 64));
    }

    /// The bits of `count` seats from `first`, where `count` is a power of two up to 128 and divides `first`.
    #[inline(always)]
    pub(crate) fn long_run(&self, first: usize, count: usize) -> u128 {
        let word = |ahead: usize| self.0[(first / 64 + ahead) % self.0.len()];
        match count {
            128 => u128::from(word(0)) | u128::from(word(1)) << 64,
            _ => u128::from(word(0) >> (first % 64) & u64::MAX >> (64 - count)),
        }
    }

    /// The seats, in order.
    #[inline]
    pub(crate) fn seats(mut self) -> impl Iterator<Item = usize> {
        let mut word = 0;
        std::iter::from_fn(move || {
            while *self.0.get(word)? == 0 {
                word += 1;
            }
            let seat = word * 64 + self.0[word].trailing_zeros() as usize;
            self.0[word] &= self.0[word] - 1;
            Some(seat)
        })
    }
}

impl BitOr for Mask {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl BitAnd for Mask {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

impl Not for Mask {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        Self(self.0.map(|word| !word))
    }
}
