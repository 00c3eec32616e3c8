//! One lane, in plain arithmetic.

use super::{Backend, Lanes, MAX_LANES, implement};

#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(crate) struct Scalar;

impl Lanes for Scalar {
    const N: usize = 1;
    const BACKEND: Backend = Backend::Scalar;
    type F = f32;
    type D = f64;
    type I = i32;
    type M = bool;

    #[inline(always)]
    fn f_splat(value: f32) -> f32 {
        value
    }

    #[inline(always)]
    fn d_splat(value: f64) -> f64 {
        value
    }

    #[inline(always)]
    fn i_splat(value: i32) -> i32 {
        value
    }

    #[inline(always)]
    fn m_splat(value: bool) -> bool {
        value
    }

    #[inline(always)]
    fn i_shl(a: i32, bits: i32) -> i32 {
        a << bits
    }

    #[inline(always)]
    fn i_sar(a: i32, bits: i32) -> i32 {
        a >> bits
    }

    #[inline(always)]
    fn m_bits(m: bool) -> u32 {
        m.into()
    }

    #[inline(always)]
    fn m_from_bits(bits: u32) -> bool {
        bits & 1 != 0
    }

    implement! {
        f_add(a: F, b: F) -> F = a + b;
        f_sub(a: F, b: F) -> F = a - b;
        f_mul(a: F, b: F) -> F = a * b;
        f_div(a: F, b: F) -> F = a / b;
        f_min(a: F, b: F) -> F = if a < b { a } else { b };
        f_max(a: F, b: F) -> F = if a > b { a } else { b };
        f_sqrt(a: F) -> F = a.sqrt();
        f_lt(a: F, b: F) -> M = a < b;
        f_select(m: M, a: F, b: F) -> F = if m { a } else { b };
        f_to_d(a: F) -> D = a.into();
        f_to_i(a: F) -> I = a as i32;
        f_bits(a: F) -> I = a.to_bits() as i32;
        f_from_bits(a: I) -> F = f32::from_bits(a as u32);

        d_add(a: D, b: D) -> D = a + b;
        d_sub(a: D, b: D) -> D = a - b;
        d_mul(a: D, b: D) -> D = a * b;
        d_div(a: D, b: D) -> D = a / b;
        d_min(a: D, b: D) -> D = if a < b { a } else { b };
        d_max(a: D, b: D) -> D = if a > b { a } else { b };
        d_lt(a: D, b: D) -> M = a < b;
        d_select(m: M, a: D, b: D) -> D = if m { a } else { b };
        d_to_f(a: D) -> F = a as f32;
        d_to_i(a: D) -> I = a as i32;
        d_low(a: D) -> I = a.to_bits() as i32;
        d_high(a: D) -> I = (a.to_bits() >> 32) as i32;
        d_from_words(low: I, high: I) -> D = f64::from_bits(u64::from(high as u32) << 32 | u64::from(low as u32));

        i_add(a: I, b: I) -> I = a.wrapping_add(b);
        i_sub(a: I, b: I) -> I = a.wrapping_sub(b);
        i_mul(a: I, b: I) -> I = a.wrapping_mul(b);
        i_and(a: I, b: I) -> I = a & b;
        i_or(a: I, b: I) -> I = a | b;
        i_xor(a: I, b: I) -> I = a ^ b;
        i_min(a: I, b: I) -> I = a.min(b);
        i_max(a: I, b: I) -> I = a.max(b);
        i_lt(a: I, b: I) -> M = a < b;
        i_eq(a: I, b: I) -> M = a == b;
        i_select(m: M, a: I, b: I) -> I = if m { a } else { b };
        i_keep(m: M, a: I) -> I = if m { a } else { 0 };
        i_to_f(a: I) -> F = a as f32;
        i_to_d(a: I) -> D = a.into();

        m_and(a: M, b: M) -> M = a & b;
        m_or(a: M, b: M) -> M = a | b;
        m_not(a: M) -> M = !a;
    }

    #[inline(always)]
    fn to_quads(words: [i32; 4]) -> [i32; 4] {
        words
    }

    #[inline(always)]
    unsafe fn load_quads(base: *const u8, offsets: &[u32; MAX_LANES]) -> [i32; 4] {
        // SAFETY: the caller promises 16 readable bytes there.
        unsafe { base.add(offsets[0] as usize * 8).cast::<[i32; 4]>().read_unaligned() }
    }
}
