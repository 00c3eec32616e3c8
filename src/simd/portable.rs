//! Four lanes through `wide`: SSE2, NEON or wasm, whichever the build's target has.

use bytemuck::cast;
use wide::{f32x4, f64x2, i32x4};

use super::{Backend, Lanes, MAX_LANES, implement};

#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(super) struct Portable;

/// Only x86's own minimum and maximum treat NaN and zeros as compare-and-select does.
const X86: bool = cfg!(target_feature = "sse2");

#[inline(always)]
fn doubles(a: [f64x2; 2]) -> [f64; 4] {
    cast(a)
}

#[inline(always)]
fn words(a: [f64x2; 2], half: usize) -> i32x4 {
    let all: [i32; 8] = cast(a);
    i32x4::from([all[half], all[2 + half], all[4 + half], all[6 + half]])
}

#[inline(always)]
fn interleave(low: f32x4, high: f32x4) -> [f64x2; 2] {
    // Compiles to two shuffles. `wide` 1.7, the last for Rust 1.89, and later versions have no name for them in common.
    let low = low.to_array();
    let high = high.to_array();
    [cast(f32x4::from([low[0], high[0], low[1], high[1]])), cast(f32x4::from([low[2], high[2], low[3], high[3]]))]
}

#[inline(always)]
fn pick(m: f32x4, a: [f64x2; 2], b: [f64x2; 2]) -> [f64x2; 2] {
    let m = interleave(m, m);
    [m[0].select(a[0], b[0]), m[1].select(a[1], b[1])]
}

#[inline(always)]
fn widen(a: [f32; 4]) -> [f64x2; 2] {
    cast([f64::from(a[0]), f64::from(a[1]), f64::from(a[2]), f64::from(a[3])])
}

#[inline(always)]
fn narrow(a: [f64; 4]) -> f32x4 {
    f32x4::from([a[0] as f32, a[1] as f32, a[2] as f32, a[3] as f32])
}

/// `wide` has no conversion from `f64` to `i32`, and Rust's own saturates, one lane at a time.
#[inline(always)]
fn truncate(a: [f64x2; 2]) -> i32x4 {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    // SAFETY: SSE2 is part of this build's target.
    unsafe {
        use std::arch::x86_64::{_mm_cvttpd_epi32, _mm_unpacklo_epi64};
        cast(_mm_unpacklo_epi64(_mm_cvttpd_epi32(cast(a[0])), _mm_cvttpd_epi32(cast(a[1]))))
    }
    #[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
    i32x4::from(doubles(a).map(|value| value as i32))
}

#[inline(always)]
fn from_integers(a: [i32; 4]) -> [f64x2; 2] {
    cast([f64::from(a[0]), f64::from(a[1]), f64::from(a[2]), f64::from(a[3])])
}

impl Lanes for Portable {
    const N: usize = 4;
    const BACKEND: Backend = Backend::Portable;
    type F = f32x4;
    type D = [f64x2; 2];
    type I = i32x4;
    type M = f32x4;

    #[inline(always)]
    fn f_splat(value: f32) -> f32x4 {
        f32x4::splat(value)
    }

    #[inline(always)]
    fn d_splat(value: f64) -> [f64x2; 2] {
        [f64x2::splat(value); 2]
    }

    #[inline(always)]
    fn i_splat(value: i32) -> i32x4 {
        i32x4::splat(value)
    }

    #[inline(always)]
    fn m_splat(value: bool) -> f32x4 {
        cast([-i32::from(value); 4])
    }

    #[inline(always)]
    fn i_shl(a: i32x4, bits: i32) -> i32x4 {
        a << bits
    }

    #[inline(always)]
    fn i_sar(a: i32x4, bits: i32) -> i32x4 {
        a >> bits
    }

    #[inline(always)]
    fn m_bits(m: f32x4) -> u32 {
        m.to_bitmask()
    }

    #[inline(always)]
    fn m_from_bits(bits: u32) -> f32x4 {
        let each = i32x4::from([1, 2, 4, 8]);
        cast((i32x4::splat(bits as i32) & each).simd_eq(each))
    }

    implement! {
        f_add(a: F, b: F) -> F = a + b;
        f_sub(a: F, b: F) -> F = a - b;
        f_mul(a: F, b: F) -> F = a * b;
        f_div(a: F, b: F) -> F = a / b;
        f_min(a: F, b: F) -> F = if X86 { a.fast_min(b) } else { a.simd_lt(b).select(a, b) };
        f_max(a: F, b: F) -> F = if X86 { a.fast_max(b) } else { b.simd_lt(a).select(a, b) };
        f_sqrt(a: F) -> F = a.sqrt();
        f_lt(a: F, b: F) -> M = a.simd_lt(b);
        f_select(m: M, a: F, b: F) -> F = m.select(a, b);
        f_to_d(a: F) -> D = widen(a.to_array());
        f_to_i(a: F) -> I = a.fast_trunc_int();
        f_bits(a: F) -> I = cast(a);
        f_from_bits(a: I) -> F = cast(a);

        d_add(a: D, b: D) -> D = [a[0] + b[0], a[1] + b[1]];
        d_sub(a: D, b: D) -> D = [a[0] - b[0], a[1] - b[1]];
        d_mul(a: D, b: D) -> D = [a[0] * b[0], a[1] * b[1]];
        d_div(a: D, b: D) -> D = [a[0] / b[0], a[1] / b[1]];
        d_min(a: D, b: D) -> D = if X86 { [a[0].fast_min(b[0]), a[1].fast_min(b[1])] } else { pick(Self::d_lt(a, b), a, b) };
        d_max(a: D, b: D) -> D = if X86 { [a[0].fast_max(b[0]), a[1].fast_max(b[1])] } else { pick(Self::d_lt(b, a), a, b) };
        d_lt(a: D, b: D) -> M = cast(words([a[0].simd_lt(b[0]), a[1].simd_lt(b[1])], 0));
        d_select(m: M, a: D, b: D) -> D = pick(m, a, b);
        d_to_f(a: D) -> F = narrow(doubles(a));
        d_to_i(a: D) -> I = truncate(a);
        d_low(a: D) -> I = words(a, 0);
        d_high(a: D) -> I = words(a, 1);
        d_from_words(low: I, high: I) -> D = interleave(cast(low), cast(high));

        i_add(a: I, b: I) -> I = a + b;
        i_sub(a: I, b: I) -> I = a - b;
        i_mul(a: I, b: I) -> I = a * b;
        i_and(a: I, b: I) -> I = a & b;
        i_or(a: I, b: I) -> I = a | b;
        i_xor(a: I, b: I) -> I = a ^ b;
        i_min(a: I, b: I) -> I = a.min(b);
        i_max(a: I, b: I) -> I = a.max(b);
        i_lt(a: I, b: I) -> M = cast(a.simd_lt(b));
        i_eq(a: I, b: I) -> M = cast(a.simd_eq(b));
        i_select(m: M, a: I, b: I) -> I = cast(m.select(cast::<_, f32x4>(a), cast(b)));
        i_keep(m: M, a: I) -> I = cast::<_, i32x4>(m) & a;
        i_to_f(a: I) -> F = f32x4::from_i32x4(a);
        i_to_d(a: I) -> D = from_integers(a.to_array());

        m_and(a: M, b: M) -> M = a & b;
        m_or(a: M, b: M) -> M = a | b;
        m_not(a: M) -> M = !a;
    }

    #[inline(always)]
    fn to_quads(words: [i32x4; 4]) -> [i32x4; 4] {
        cast(f32x4::transpose(cast(words)))
    }

    #[inline(always)]
    unsafe fn load_quads(base: *const u8, offsets: &[u32; MAX_LANES]) -> [i32x4; 4] {
        let mut rows = [f32x4::ZERO; 4];
        for (row, &offset) in rows.iter_mut().zip(offsets) {
            // SAFETY: the caller promises 16 readable bytes there.
            *row = unsafe { base.add(offset as usize * 8).cast::<f32x4>().read_unaligned() };
        }
        cast(f32x4::transpose(rows))
    }
}
