//! Vectors of agents: one small trait, a back end per instruction set, and maths written once over it.
//!
//! [`Lanes`] has only exactly rounded operations, so every back end gives the same bits. There is no fused
//! multiply-add, reciprocal estimate, horizontal sum or library trigonometry.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod backend;
mod entry;
mod lookup;
mod math;
mod portable;
mod rows;
mod scalar;
#[cfg(test)]
mod tests;
mod vector;

use bytemuck::Zeroable;

pub use backend::Backend;
pub(crate) use backend::{Detected, Kernel};
pub(crate) use entry::{PassedByCopy, PassedByReborrow, vectorised};
pub(crate) use math::{Angle, Decay, FIXED_ONE, RADIANS_PER_UNIT, Rotor, UNITS_PER_TURN, Vec2, angle_from_radians};
pub(crate) use rows::{Field, PlaceColumn, Places, Record, Rows, ShortTable, record, store_quads};
pub(crate) use scalar::Scalar;
pub(crate) use vector::{D, F, I, M, Select, Value, set_bits};

/// The most lanes that any back end has.
pub(crate) const MAX_LANES: usize = 16;

/// Asks for the cache line at an address, which need not be valid.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing and cannot fault, and every x86-64 processor has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Orders this thread's stores past the caches before all that follow.
#[inline(always)]
pub(crate) fn finish_streaming() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has it.
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}

/// Declares operations that take some vectors and give one.
macro_rules! operations {
    ($($name:ident($($argument:ident: $type:ident),*) -> $result:ident;)*) => {
        $(fn $name($($argument: Self::$type),*) -> Self::$result;)*
    };
}

/// Implements the operations of [`Lanes`], one to a line.
macro_rules! implement {
    ($($name:ident($($argument:ident: $type:ident),*) -> $result:ident = $body:expr;)*) => {$(
        #[inline(always)]
        #[allow(unused_unsafe)]
        fn $name($($argument: Self::$type),*) -> Self::$result {
            // SAFETY: a back end's type is named only by `Detected::run`, once the processor has been seen to
            // have its instructions. None of these touches memory.
            unsafe { $body }
        }
    )*};
}
use implement;

/// The operations of one back end, on `N` agents at a time. Kernels use them through [`F`], [`D`], [`I`] and [`M`].
///
/// The vector types have the layout of arrays of `N` numbers.
pub(crate) trait Lanes: Copy + Zeroable + Send + Sync + 'static {
    const N: usize;
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "only x86-64 chooses at run time"))]
    const BACKEND: Backend;
    /// `N` of `f32`.
    type F: Copy + Zeroable;
    /// `N` of `f64`.
    type D: Copy + Zeroable;
    /// `N` of `i32`.
    type I: Copy + Zeroable;
    /// `N` truths.
    type M: Copy + Zeroable;

    fn f_splat(value: f32) -> Self::F;
    fn d_splat(value: f64) -> Self::D;
    fn i_splat(value: i32) -> Self::I;
    fn m_splat(value: bool) -> Self::M;
    fn i_shl(a: Self::I, bits: i32) -> Self::I;
    fn i_sar(a: Self::I, bits: i32) -> Self::I;
    fn m_bits(m: Self::M) -> u32;
    fn m_from_bits(bits: u32) -> Self::M;

    // `min` is `if a < b { a } else { b }`, and `max` is `if a > b { a } else { b }`.
    // Back ends agree on `to_i`, which truncates, only within the range of `i32`.
    operations! {
        f_add(a: F, b: F) -> F; f_sub(a: F, b: F) -> F; f_mul(a: F, b: F) -> F; f_div(a: F, b: F) -> F;
        f_min(a: F, b: F) -> F; f_max(a: F, b: F) -> F; f_sqrt(a: F) -> F;
        f_lt(a: F, b: F) -> M; f_select(m: M, a: F, b: F) -> F;
        f_to_d(a: F) -> D; f_to_i(a: F) -> I; f_bits(a: F) -> I; f_from_bits(a: I) -> F;

        d_add(a: D, b: D) -> D; d_sub(a: D, b: D) -> D; d_mul(a: D, b: D) -> D; d_div(a: D, b: D) -> D;
        d_min(a: D, b: D) -> D; d_max(a: D, b: D) -> D;
        d_lt(a: D, b: D) -> M; d_select(m: M, a: D, b: D) -> D;
        d_to_f(a: D) -> F; d_to_i(a: D) -> I;
        d_low(a: D) -> I; d_high(a: D) -> I; d_from_words(low: I, high: I) -> D;

        i_add(a: I, b: I) -> I; i_sub(a: I, b: I) -> I; i_mul(a: I, b: I) -> I;
        i_and(a: I, b: I) -> I; i_or(a: I, b: I) -> I; i_xor(a: I, b: I) -> I;
        i_min(a: I, b: I) -> I; i_max(a: I, b: I) -> I;
        i_lt(a: I, b: I) -> M; i_eq(a: I, b: I) -> M; i_select(m: M, a: I, b: I) -> I; i_keep(m: M, a: I) -> I;
        i_to_f(a: I) -> F; i_to_d(a: I) -> D;

        m_and(a: M, b: M) -> M; m_or(a: M, b: M) -> M; m_not(a: M) -> M;
    }

    /// `new` in the lanes of `bits`, and elsewhere `old`, which it is about to be stored over.
    #[inline(always)]
    fn i_merge(bits: u32, new: Self::I, old: Self::I) -> Self::I {
        Self::i_select(Self::m_from_bits(bits), new, old)
    }

    #[inline(always)]
    fn f_merge(bits: u32, new: Self::F, old: Self::F) -> Self::F {
        Self::f_from_bits(Self::i_merge(bits, Self::f_bits(new), Self::f_bits(old)))
    }

    #[inline(always)]
    fn d_merge(bits: u32, new: Self::D, old: Self::D) -> Self::D {
        Self::d_select(Self::m_from_bits(bits), new, old)
    }

    /// Loads four words for each lane, from `base` plus eight times the lane's offset, and transposes them.
    ///
    /// # Safety
    /// Each of the first `N` offsets must give 16 readable bytes.
    unsafe fn load_quads(base: *const u8, offsets: &[u32; MAX_LANES]) -> [Self::I; 4];

    /// Undoes the transposition of [`Lanes::load_quads`]: lane `n`'s words become quad `n / 4` of vector `n % 4`.
    fn to_quads(words: [Self::I; 4]) -> [Self::I; 4];

    /// The word at each lane's index, modulo 32. `None` unless one instruction does it.
    #[inline(always)]
    fn i_permute(_: &[i32; 32], _: Self::I) -> Option<Self::I> {
        None
    }

    /// Stores past the caches, if this back end can.
    ///
    /// # Safety
    /// `to` must be writable and aligned for the vector, and nothing may touch it again before [`finish_streaming`].
    #[inline(always)]
    unsafe fn f_stream(value: Self::F, to: *mut Self::F) {
        // SAFETY: the caller promises the place.
        unsafe { to.write(value) }
    }

    /// The word at each lane's index.
    ///
    /// # Safety
    /// Each index must lie within `words`.
    #[inline(always)]
    unsafe fn gather_words(words: *const i32, indices: Self::I) -> Self::I {
        // SAFETY: the caller promises the indices.
        unsafe { gather_lane_by_lane::<Self, _, _>(words, indices) }
    }

    /// The `f64` at each lane's index.
    ///
    /// # Safety
    /// Each index must lie within `doubles`.
    #[inline(always)]
    unsafe fn gather_doubles(doubles: *const f64, indices: Self::I) -> Self::D {
        // SAFETY: the caller promises the indices.
        unsafe { gather_lane_by_lane::<Self, _, _>(doubles, indices) }
    }
}

/// # Safety
/// `V` must be a vector of `T`, and each index must lie within `items`.
#[inline(always)]
unsafe fn gather_lane_by_lane<L: Lanes, T, V: Zeroable>(items: *const T, indices: L::I) -> V {
    debug_assert_eq!(size_of::<V>(), L::N * size_of::<T>());
    let mut vector = V::zeroed();
    for lane in 0..L::N {
        // SAFETY: both vectors have the layout of `N` items, and the caller promises the indices.
        unsafe {
            let index = (&raw const indices).cast::<i32>().add(lane).read();
            (&raw mut vector).cast::<T>().add(lane).write(items.add(index as usize).read());
        }
    }
    vector
}
