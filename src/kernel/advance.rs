//! Advancing a clock, and finding the keys on either side of it.

use bytemuck::Zeroable;

use crate::bank::{INSTANT, Key, MARGIN, Tables, Track, TrackLanes};
use crate::simd::{D, F, I, Lanes, M, Places, Rows, Select};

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
    pub keys: Places<L, Key, 2>,
    pub share: F<L>,
}

impl<L: Lanes> Cursor<L> {
    /// The keys around a clock that lies in the cycle that begins at row `first`.
    #[inline(always)]
    pub(super) fn new(bank: &Tables<'_>, first: I<L>, clock: D<L>) -> Self {
        let key = clock.truncate();
        Self { keys: Places::new(bank.keys, first + key), share: (clock - key.to_f64()).narrow() }
    }
}

impl<L: Lanes> Select<L> for Cursor<L> {
    #[inline(always)]
    fn select(mask: M<L>, yes: Self, no: Self) -> Self {
        Self { keys: mask.select(yes.keys, no.keys), share: mask.select(yes.share, no.share) }
    }
}

/// Where a clock is going, plus [`BIAS`], and the key before that.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Goal<L: Lanes> {
    biased: D<L>,
    whole: I<L>,
}

/// Where a clock has got to.
#[derive(Clone, Copy, Zeroable)]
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
    pub(super) fn cursor(&self, bank: &Tables<'_>, clock: D<L>) -> Cursor<L> {
        Cursor::new(bank, self.first, clock)
    }

    /// [`INSTANT`], in keys.
    #[inline(always)]
    pub(super) fn instant(&self) -> D<L> {
        self.keys_per_second * INSTANT
    }

    /// Sends a clock toward `target`, which a one-shot stops short of.
    #[inline(always)]
    pub(super) fn aim(&self, target: D<L>) -> Goal<L> {
        let mut biased = (target + f64::from(BIAS)).clamp(-REACH, REACH);
        if self.once.any() {
            biased = self.once.select(biased.clamp(f64::from(BIAS), (self.length + BIAS).to_f64()), biased);
        }
        Goal { biased, whole: (biased + self.instant()).truncate() }
    }

    /// Takes it there, and wraps a loop.
    #[inline(always)]
    pub(super) fn reach(&self, bank: &Tables<'_>, Goal { biased, whole }: Goal<L>) -> Advanced<L> {
        let share = (biased - whole.to_f64()).narrow().max(0.0);
        let (key, margin) = (whole - BIAS, self.length.min(MARGIN));
        let (over, under) = (!key.lt(self.length) & !self.once, key.lt(0));
        let wrap = self.length.only(over) - self.length.only(under);
        // Each seam has two rows, one for the pose on either side.
        let seam = I::from(1).only(over) - I::from(1).only(under);
        Advanced {
            clock: (biased - (wrap + BIAS).to_f64()).max(0.0),
            cursor: Cursor { keys: Places::new(bank.keys, self.first + key + seam), share },
            far: key.lt(-margin) | !key.lt(self.length + margin),
        }
    }
}
