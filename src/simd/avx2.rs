//! Eight lanes on AVX2.

use std::arch::asm;
use std::arch::x86_64::*;

use bytemuck::cast;

use super::{Backend, Lanes, MAX_LANES, implement};

/// One register wide. Two side by side would hide more latency in blends, but the plain stages would spill registers.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(super) struct Avx2;

/// Gives the low halves, then the high, since shuffles work within each half.
#[target_feature(enable = "avx2")]
#[inline]
fn cross(a: __m256, b: __m256) -> [__m256; 2] {
    [_mm256_permute2f128_ps::<0x20>(a, b), _mm256_permute2f128_ps::<0x31>(a, b)]
}

#[target_feature(enable = "avx2")]
#[inline]
fn words<const WHICH: i32>(a: [__m256d; 2]) -> __m256 {
    let [low, high] = cross(_mm256_castpd_ps(a[0]), _mm256_castpd_ps(a[1]));
    _mm256_shuffle_ps::<WHICH>(low, high)
}

#[target_feature(enable = "avx2")]
#[inline]
fn interleave(low: __m256, high: __m256) -> [__m256d; 2] {
    let [first, second] = cross(_mm256_unpacklo_ps(low, high), _mm256_unpackhi_ps(low, high));
    [_mm256_castps_pd(first), _mm256_castps_pd(second)]
}

#[target_feature(enable = "avx2")]
#[inline]
fn pick(m: __m256, a: [__m256d; 2], b: [__m256d; 2]) -> [__m256d; 2] {
    let m = interleave(m, m);
    [_mm256_blendv_pd(b[0], a[0], m[0]), _mm256_blendv_pd(b[1], a[1], m[1])]
}

/// Transposes the 4 × 4 words in each half.
#[target_feature(enable = "avx2")]
#[inline]
fn transpose([a, b, c, d]: [__m256i; 4]) -> [__m256i; 4] {
    let (ab_low, ab_high) = (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
    let (cd_low, cd_high) = (_mm256_unpacklo_epi32(c, d), _mm256_unpackhi_epi32(c, d));
    [
        _mm256_unpacklo_epi64(ab_low, cd_low),
        _mm256_unpackhi_epi64(ab_low, cd_low),
        _mm256_unpacklo_epi64(ab_high, cd_high),
        _mm256_unpackhi_epi64(ab_high, cd_high),
    ]
}

/// Hides where a vector came from.
///
/// The optimiser would turn a load, a blend and a store into a masked store, which takes 12 cycles or more on Zen 3.
#[target_feature(enable = "avx2")]
#[inline]
fn opaque(mut vector: __m256) -> __m256 {
    // SAFETY: there is no instruction, only a comment.
    unsafe { asm!("/* {0} */", inout(ymm_reg) vector, options(pure, nomem, nostack, preserves_flags)) };
    vector
}

/// For each set of `LANES` bits, a byte for each lane: all ones where its bit is set.
const fn lane_masks<const SETS: usize, const LANES: usize>() -> [[i8; LANES]; SETS] {
    let mut masks = [[0; LANES]; SETS];
    let mut index = 0;
    while index < SETS * LANES {
        masks[index / LANES][index % LANES] = -(((index / LANES) >> (index % LANES) & 1) as i8);
        index += 1;
    }
    masks
}

const MASKS_OF_8: &[[i8; 8]; 256] = &lane_masks();
const MASKS_OF_4: &[[i8; 4]; 16] = &lane_masks();

#[target_feature(enable = "avx2")]
#[inline]
fn merge_doubles(bits: u32, new: __m256d, old: __m256d) -> __m256d {
    let mask = _mm256_cvtepi8_epi64(_mm_cvtsi32_si128(cast(MASKS_OF_4[bits as usize % 16])));
    _mm256_castps_pd(opaque(_mm256_castpd_ps(_mm256_blendv_pd(old, new, _mm256_castsi256_pd(mask)))))
}

impl Lanes for Avx2 {
    const N: usize = 8;
    const BACKEND: Backend = Backend::Avx2;
    type F = __m256;
    type D = [__m256d; 2];
    type I = __m256i;
    type M = __m256;

    #[inline(always)]
    fn f_splat(value: f32) -> __m256 {
        cast([value; 8])
    }

    #[inline(always)]
    fn d_splat(value: f64) -> [__m256d; 2] {
        [cast([value; 4]); 2]
    }

    #[inline(always)]
    fn i_splat(value: i32) -> __m256i {
        cast([value; 8])
    }

    #[inline(always)]
    fn m_splat(value: bool) -> __m256 {
        cast([-i32::from(value); 8])
    }

    #[inline(always)]
    fn i_shl(a: __m256i, bits: i32) -> __m256i {
        // SAFETY: this type is named only on a processor that has its instructions.
        unsafe { _mm256_sll_epi32(a, _mm_cvtsi32_si128(bits)) }
    }

    #[inline(always)]
    fn i_sar(a: __m256i, bits: i32) -> __m256i {
        // SAFETY: this type is named only on a processor that has its instructions.
        unsafe { _mm256_sra_epi32(a, _mm_cvtsi32_si128(bits)) }
    }

    #[inline(always)]
    fn m_bits(m: __m256) -> u32 {
        // SAFETY: this type is named only on a processor that has its instructions.
        unsafe { _mm256_movemask_ps(m) as u32 }
    }

    #[inline(always)]
    fn m_from_bits(bits: u32) -> __m256 {
        // SAFETY: this type is named only on a processor that has its instructions.
        unsafe { _mm256_castsi256_ps(_mm256_cvtepi8_epi32(_mm_cvtsi64_si128(cast(MASKS_OF_8[bits as usize % 256])))) }
    }

    #[inline(always)]
    fn i_merge(bits: u32, new: __m256i, old: __m256i) -> __m256i {
        // SAFETY: this type is named only on a processor that has its instructions.
        Self::f_bits(unsafe { opaque(Self::f_from_bits(Self::i_select(Self::m_from_bits(bits), new, old))) })
    }

    #[inline(always)]
    fn d_merge(bits: u32, new: [__m256d; 2], old: [__m256d; 2]) -> [__m256d; 2] {
        // SAFETY: this type is named only on a processor that has its instructions.
        unsafe { [merge_doubles(bits, new[0], old[0]), merge_doubles(bits >> 4, new[1], old[1])] }
    }

    implement! {
        f_add(a: F, b: F) -> F = _mm256_add_ps(a, b);
        f_sub(a: F, b: F) -> F = _mm256_sub_ps(a, b);
        f_mul(a: F, b: F) -> F = _mm256_mul_ps(a, b);
        f_div(a: F, b: F) -> F = _mm256_div_ps(a, b);
        f_min(a: F, b: F) -> F = _mm256_min_ps(a, b);
        f_max(a: F, b: F) -> F = _mm256_max_ps(a, b);
        f_sqrt(a: F) -> F = _mm256_sqrt_ps(a);
        f_lt(a: F, b: F) -> M = _mm256_cmp_ps::<_CMP_LT_OQ>(a, b);
        f_select(m: M, a: F, b: F) -> F = _mm256_blendv_ps(b, a, m);
        f_to_d(a: F) -> D = [_mm256_cvtps_pd(_mm256_castps256_ps128(a)), _mm256_cvtps_pd(_mm256_extractf128_ps::<1>(a))];
        f_to_i(a: F) -> I = _mm256_cvttps_epi32(a);
        f_bits(a: F) -> I = _mm256_castps_si256(a);
        f_from_bits(a: I) -> F = _mm256_castsi256_ps(a);

        d_add(a: D, b: D) -> D = [_mm256_add_pd(a[0], b[0]), _mm256_add_pd(a[1], b[1])];
        d_sub(a: D, b: D) -> D = [_mm256_sub_pd(a[0], b[0]), _mm256_sub_pd(a[1], b[1])];
        d_mul(a: D, b: D) -> D = [_mm256_mul_pd(a[0], b[0]), _mm256_mul_pd(a[1], b[1])];
        d_div(a: D, b: D) -> D = [_mm256_div_pd(a[0], b[0]), _mm256_div_pd(a[1], b[1])];
        d_min(a: D, b: D) -> D = [_mm256_min_pd(a[0], b[0]), _mm256_min_pd(a[1], b[1])];
        d_max(a: D, b: D) -> D = [_mm256_max_pd(a[0], b[0]), _mm256_max_pd(a[1], b[1])];
        d_lt(a: D, b: D) -> M =
            words::<0b10_00_10_00>([_mm256_cmp_pd::<_CMP_LT_OQ>(a[0], b[0]), _mm256_cmp_pd::<_CMP_LT_OQ>(a[1], b[1])]);
        d_select(m: M, a: D, b: D) -> D = pick(m, a, b);
        d_to_f(a: D) -> F = _mm256_set_m128(_mm256_cvtpd_ps(a[1]), _mm256_cvtpd_ps(a[0]));
        d_to_i(a: D) -> I = _mm256_set_m128i(_mm256_cvttpd_epi32(a[1]), _mm256_cvttpd_epi32(a[0]));
        d_low(a: D) -> I = _mm256_castps_si256(words::<0b10_00_10_00>(a));
        d_high(a: D) -> I = _mm256_castps_si256(words::<0b11_01_11_01>(a));
        d_from_words(low: I, high: I) -> D = interleave(_mm256_castsi256_ps(low), _mm256_castsi256_ps(high));

        i_add(a: I, b: I) -> I = _mm256_add_epi32(a, b);
        i_sub(a: I, b: I) -> I = _mm256_sub_epi32(a, b);
        i_mul(a: I, b: I) -> I = _mm256_mullo_epi32(a, b);
        i_and(a: I, b: I) -> I = _mm256_and_si256(a, b);
        i_or(a: I, b: I) -> I = _mm256_or_si256(a, b);
        i_xor(a: I, b: I) -> I = _mm256_xor_si256(a, b);
        i_min(a: I, b: I) -> I = _mm256_min_epi32(a, b);
        i_max(a: I, b: I) -> I = _mm256_max_epi32(a, b);
        i_lt(a: I, b: I) -> M = _mm256_castsi256_ps(_mm256_cmpgt_epi32(b, a));
        i_eq(a: I, b: I) -> M = _mm256_castsi256_ps(_mm256_cmpeq_epi32(a, b));
        i_select(m: M, a: I, b: I) -> I = Self::f_bits(_mm256_blendv_ps(Self::f_from_bits(b), Self::f_from_bits(a), m));
        i_keep(m: M, a: I) -> I = _mm256_and_si256(_mm256_castps_si256(m), a);
        i_to_f(a: I) -> F = _mm256_cvtepi32_ps(a);
        i_to_d(a: I) -> D =
            [_mm256_cvtepi32_pd(_mm256_castsi256_si128(a)), _mm256_cvtepi32_pd(_mm256_extracti128_si256::<1>(a))];

        m_and(a: M, b: M) -> M = _mm256_and_ps(a, b);
        m_or(a: M, b: M) -> M = _mm256_or_ps(a, b);
        m_not(a: M) -> M = _mm256_xor_ps(a, _mm256_castsi256_ps(_mm256_set1_epi32(-1)));
    }

    #[inline(always)]
    fn to_quads(words: [__m256i; 4]) -> [__m256i; 4] {
        // SAFETY: this type is named only on a processor that has its instructions.
        unsafe { transpose(words) }
    }

    #[inline(always)]
    unsafe fn load_quads(base: *const u8, offsets: &[u32; MAX_LANES]) -> [__m256i; 4] {
        let at = |lane: usize| base.wrapping_add(offsets[lane] as usize * 8).cast();
        // SAFETY: the caller promises 16 readable bytes at each offset, and this processor has the instructions.
        unsafe {
            transpose([
                _mm256_loadu2_m128i(at(4), at(0)),
                _mm256_loadu2_m128i(at(5), at(1)),
                _mm256_loadu2_m128i(at(6), at(2)),
                _mm256_loadu2_m128i(at(7), at(3)),
            ])
        }
    }

    #[inline(always)]
    unsafe fn f_stream(value: __m256, to: *mut __m256) {
        // SAFETY: the caller promises the place and the fence, and this processor has the instruction.
        unsafe { _mm256_stream_ps(to.cast(), value) }
    }

    #[inline(always)]
    unsafe fn gather_words(words: *const i32, indices: __m256i) -> __m256i {
        // SAFETY: the caller promises the indices, and this processor has the instruction.
        unsafe { _mm256_i32gather_epi32::<4>(words, indices) }
    }

    #[inline(always)]
    unsafe fn gather_doubles(doubles: *const f64, indices: __m256i) -> [__m256d; 2] {
        // SAFETY: the caller promises the indices, and this processor has the instructions.
        unsafe {
            let low = _mm256_castsi256_si128(indices);
            let high = _mm256_extracti128_si256::<1>(indices);
            [_mm256_i32gather_pd::<8>(doubles, low), _mm256_i32gather_pd::<8>(doubles, high)]
        }
    }
}
