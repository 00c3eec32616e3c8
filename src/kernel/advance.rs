//! Advancing a clock, and finding the keys on either side of it.

use bytemuck::Zeroable;

use crate::bank::{INSTANT, MARGIN, Tables, Track, TrackLanes};
use crate::simd::{D, F, I, Lanes, M, Rows, Select};

/// Added to a clock so that truncation rounds it down anywhere in the margins.
const BIAS: i32 = 2 * MARGIN;
/// How far a looping clock is followed before the general formula takes over. It keeps the clock within an `i32`.
const REACH: f64 = 1e9;

/// More than rounding can move a clock, in keys.
pub(super) const GRAIN: f64 = 2e-9;

/// Each lane's clip.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Playing<L: Lanes> {
    pub clip: I<L>,
    pub keys_per_second: D<L>,
    pub first: I<L>,
    /// In keys.
    pub length: I<L>,
    pub unit: F<L>,
    pub once: M<L>,
}

/// A place between two keys.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Cursor<L: Lanes> {
    pub row: I<L>,
    pub share: F<L>,
}

impl<L: Lanes> Select<L> for Cursor<L> {
    #[inline(always)]
    fn select(mask: M<L>, yes: Self, no: Self) -> Self {
        Self { row: mask.select(yes.row, no.row), share: mask.select(yes.share, no.share) }
    }
}

/// Where a clock has got to.
#[derive(Clone, Copy)]
pub(super) struct Advanced<L: Lanes> {
    /// Wrapped into the cycle.
    pub clock: D<L>,
    /// The same place before wrapping, which may be in a margin.
    pub cursor: Cursor<L>,
    /// The lanes that went past the margins. The other fields mean nothing for them.
    pub far: M<L>,
}

impl<L: Lanes> Playing<L> {
    #[inline(always)]
    pub(super) fn new(bank: &Tables<'_>, clip: I<L>) -> Self {
        let TrackLanes { keys_per_second, first, shape } = Rows::new(bank.tracks, clip).get();
        let (length, unit) = (shape & Track::LENGTH, (shape & Track::UNIT).as_f32());
        Self { clip, keys_per_second, first, length, unit, once: shape.lt(0) }
    }

    /// The keys around a clock that lies in the cycle.
    #[inline(always)]
    pub(super) fn cursor(&self, clock: D<L>) -> Cursor<L> {
        let key = clock.truncate();
        Cursor { row: self.first + key, share: (clock - key.to_f64()).narrow() }
    }

    /// [`INSTANT`], in keys.
    #[inline(always)]
    pub(super) fn instant(&self) -> D<L> {
        self.keys_per_second * INSTANT
    }

    /// Takes a clock to `target`, which a one-shot stops short of and a loop wraps.
    #[inline(always)]
    pub(super) fn advance(&self, target: D<L>) -> Advanced<L> {
        let looping = !self.once;
        let mut biased = (target + f64::from(BIAS)).clamp(-REACH, REACH);
        if self.once.any() {
            biased = self.once.select(biased.clamp(f64::from(BIAS), (self.length + BIAS).to_f64()), biased);
        }
        let whole = (biased + self.instant()).truncate();
        let share = (biased - whole.to_f64()).narrow().max(0.0);
        let (key, margin) = (whole - BIAS, self.length.min(MARGIN));
        let (over, under) = (!key.lt(self.length) & looping, key.lt(0));
        let wrap = self.length.only(over) - self.length.only(under);
        // Each seam has two rows, one for the pose on either side.
        let seam = I::from(1).only(over) - I::from(1).only(under);
        Advanced {
            clock: (biased - (wrap + BIAS).to_f64()).max(0.0),
            cursor: Cursor { row: self.first + key + seam, share },
            far: key.lt(-margin) | !key.lt(self.length + margin),
        }
    }
}
