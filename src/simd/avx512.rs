//! Sixteen lanes on AVX-512.

use std::arch::asm;
use std::arch::x86_64::*;

use bytemuck::cast;

use super::{Backend, Lanes, MAX_LANES, implement};

#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(super) struct Avx512;

#[target_feature(enable = "avx512f")]
#[inline]
fn join(low: __m256i, high: __m256i) -> __m512i {
    _mm512_inserti64x4::<1>(_mm512_castsi256_si512(low), high)
}

#[target_feature(enable = "avx512f")]
#[inline]
fn halves(a: __m512i) -> [__m256i; 2] {
    [_mm512_castsi512_si256(a), _mm512_extracti64x4_epi64::<1>(a)]
}

#[target_feature(enable = "avx512f")]
#[inline]
fn words(a: [__m512d; 2], half: i32) -> __m512i {
    let even = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    let which = _mm512_add_epi32(even, _mm512_set1_epi32(half));
    _mm512_permutex2var_epi32(_mm512_castpd_si512(a[0]), which, _mm512_castpd_si512(a[1]))
}

#[target_feature(enable = "avx512f")]
#[inline]
fn interleave(low: __m512i, high: __m512i, first: i32) -> __m512d {
    let pairs = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    _mm512_castsi512_pd(_mm512_permutex2var_epi32(low, _mm512_add_epi32(pairs, _mm512_set1_epi32(first)), high))
}

/// Transposes the 4 × 4 words in each quarter.
#[target_feature(enable = "avx512f")]
#[inline]
fn transpose([a, b, c, d]: [__m512i; 4]) -> [__m512i; 4] {
    let (ab_low, ab_high) = (_mm512_unpacklo_epi32(a, b), _mm512_unpackhi_epi32(a, b));
    let (cd_low, cd_high) = (_mm512_unpacklo_epi32(c, d), _mm512_unpackhi_epi32(c, d));
    [
        _mm512_unpacklo_epi64(ab_low, cd_low),
        _mm512_unpackhi_epi64(ab_low, cd_low),
        _mm512_unpacklo_epi64(ab_high, cd_high),
        _mm512_unpackhi_epi64(ab_high, cd_high),
    ]
}

/// The quads of `lane` and of every fourth lane after it.
///
/// # Safety
/// As for [`Lanes::load_quads`].
#[inline(always)]
unsafe fn four_quads(base: *const u8, offsets: &[u32; MAX_LANES], lane: usize) -> __m512i {
    let at = |lane: usize| base.wrapping_add(offsets[lane] as usize * 8).cast();
    // SAFETY: the caller promises the bytes, and `Avx512` is named only on a processor that has it.
    unsafe { join(_mm256_loadu2_m128i(at(lane + 4), at(lane)), _mm256_loadu2_m128i(at(lane + 12), at(lane + 8))) }
}

/// Gathers a word for each index.
///
/// The gathers name their registers because Bochs 2.7, which tests this back end on other processors, refuses an index
/// register above 15.
///
/// # Safety
/// Each index must lie within `words`.
#[target_feature(enable = "avx512f")]
#[inline]
unsafe fn sixteen_words(words: *const i32, indices: __m512i) -> __m512i {
    let mut gathered = _mm512_setzero_si512();
    // SAFETY: it only reads at the indices, which the caller promises.
    unsafe {
        asm!(
            "kxnorw k1, k0, k0",
            "vpgatherdd zmm1 {{k1}}, [{words} + zmm0 * 4]",
            words = in(reg) words,
            in("zmm0") indices,
            inout("zmm1") gathered,
            out("k1") _,
            options(pure, readonly, nostack, preserves_flags),
        );
    }
    gathered
}

/// # Safety
/// Each index must lie within `doubles`.
#[target_feature(enable = "avx512f")]
#[inline]
unsafe fn eight_doubles(doubles: *const f64, indices: __m256i) -> __m512d {
    let mut gathered = _mm512_setzero_pd();
    // SAFETY: it only reads at the indices, which the caller promises.
    unsafe {
        asm!(
            "kxnorw k1, k0, k0",
            "vgatherdpd zmm1 {{k1}}, [{doubles} + ymm0 * 8]",
            doubles = in(reg) doubles,
            in("ymm0") indices,
            inout("zmm1") gathered,
            out("k1") _,
            options(pure, readonly, nostack, preserves_flags),
        );
    }
    gathered
}

impl Lanes for Avx512 {
    const N: usize = 16;
    const BACKEND: Backend = Backend::Avx512;
    type F = __m512;
    type D = [__m512d; 2];
    type I = __m512i;
    type M = __mmask16;

    #[inline(always)]
    fn f_splat(value: f32) -> __m512 {
        cast([value; 16])
    }

    #[inline(always)]
    fn d_splat(value: f64) -> [__m512d; 2] {
        [cast([value; 8]); 2]
    }

    #[inline(always)]
    fn i_splat(value: i32) -> __m512i {
        cast([value; 16])
    }

    #[inline(always)]
    fn m_splat(value: bool) -> __mmask16 {
        if value { u16::MAX } else { 0 }
    }

    #[inline(always)]
    fn i_shl(a: __m512i, bits: i32) -> __m512i {
        // SAFETY: this type is named only on a processor that has its instructions.
        unsafe { _mm512_sll_epi32(a, _mm_cvtsi32_si128(bits)) }
    }

    #[inline(always)]
    fn i_sar(a: __m512i, bits: i32) -> __m512i {
        // SAFETY: this type is named only on a processor that has its instructions.
        unsafe { _mm512_sra_epi32(a, _mm_cvtsi32_si128(bits)) }
    }

    #[inline(always)]
    fn m_bits(m: __mmask16) -> u32 {
        m.into()
    }

    #[inline(always)]
    fn m_from_bits(bits: u32) -> __mmask16 {
        bits as u16
    }

    implement! {
        f_add(a: F, b: F) -> F = _mm512_add_ps(a, b);
        f_sub(a: F, b: F) -> F = _mm512_sub_ps(a, b);
        f_mul(a: F, b: F) -> F = _mm512_mul_ps(a, b);
        f_div(a: F, b: F) -> F = _mm512_div_ps(a, b);
        f_min(a: F, b: F) -> F = _mm512_min_ps(a, b);
        f_max(a: F, b: F) -> F = _mm512_max_ps(a, b);
        f_sqrt(a: F) -> F = _mm512_sqrt_ps(a);
        f_lt(a: F, b: F) -> M = _mm512_cmp_ps_mask::<_CMP_LT_OQ>(a, b);
        f_select(m: M, a: F, b: F) -> F = _mm512_mask_blend_ps(m, b, a);
        f_to_d(a: F) -> D = {
            let [low, high] = halves(_mm512_castps_si512(a));
            [_mm512_cvtps_pd(_mm256_castsi256_ps(low)), _mm512_cvtps_pd(_mm256_castsi256_ps(high))]
        };
        f_to_i(a: F) -> I = _mm512_cvttps_epi32(a);
        f_bits(a: F) -> I = _mm512_castps_si512(a);
        f_from_bits(a: I) -> F = _mm512_castsi512_ps(a);

        d_add(a: D, b: D) -> D = [_mm512_add_pd(a[0], b[0]), _mm512_add_pd(a[1], b[1])];
        d_sub(a: D, b: D) -> D = [_mm512_sub_pd(a[0], b[0]), _mm512_sub_pd(a[1], b[1])];
        d_mul(a: D, b: D) -> D = [_mm512_mul_pd(a[0], b[0]), _mm512_mul_pd(a[1], b[1])];
        d_div(a: D, b: D) -> D = [_mm512_div_pd(a[0], b[0]), _mm512_div_pd(a[1], b[1])];
        d_min(a: D, b: D) -> D = [_mm512_min_pd(a[0], b[0]), _mm512_min_pd(a[1], b[1])];
        d_max(a: D, b: D) -> D = [_mm512_max_pd(a[0], b[0]), _mm512_max_pd(a[1], b[1])];
        d_lt(a: D, b: D) -> M = u16::from(_mm512_cmp_pd_mask::<_CMP_LT_OQ>(a[0], b[0]))
            | u16::from(_mm512_cmp_pd_mask::<_CMP_LT_OQ>(a[1], b[1])) << 8;
        d_select(m: M, a: D, b: D) -> D =
            [_mm512_mask_blend_pd(m as u8, b[0], a[0]), _mm512_mask_blend_pd((m >> 8) as u8, b[1], a[1])];
        d_to_f(a: D) -> F = _mm512_castsi512_ps(join(
            _mm256_castps_si256(_mm512_cvtpd_ps(a[0])),
            _mm256_castps_si256(_mm512_cvtpd_ps(a[1])),
        ));
        d_to_i(a: D) -> I = join(_mm512_cvttpd_epi32(a[0]), _mm512_cvttpd_epi32(a[1]));
        d_low(a: D) -> I = words(a, 0);
        d_high(a: D) -> I = words(a, 1);
        d_from_words(low: I, high: I) -> D = [interleave(low, high, 0), interleave(low, high, 8)];

        i_add(a: I, b: I) -> I = _mm512_add_epi32(a, b);
        i_sub(a: I, b: I) -> I = _mm512_sub_epi32(a, b);
        i_mul(a: I, b: I) -> I = _mm512_mullo_epi32(a, b);
        i_and(a: I, b: I) -> I = _mm512_and_si512(a, b);
        i_or(a: I, b: I) -> I = _mm512_or_si512(a, b);
        i_xor(a: I, b: I) -> I = _mm512_xor_si512(a, b);
        i_min(a: I, b: I) -> I = _mm512_min_epi32(a, b);
        i_max(a: I, b: I) -> I = _mm512_max_epi32(a, b);
        i_lt(a: I, b: I) -> M = _mm512_cmplt_epi32_mask(a, b);
        i_eq(a: I, b: I) -> M = _mm512_cmpeq_epi32_mask(a, b);
        i_select(m: M, a: I, b: I) -> I = _mm512_mask_blend_epi32(m, b, a);
        i_keep(m: M, a: I) -> I = _mm512_maskz_mov_epi32(m, a);
        i_to_f(a: I) -> F = _mm512_cvtepi32_ps(a);
        i_to_d(a: I) -> D = {
            let [low, high] = halves(a);
            [_mm512_cvtepi32_pd(low), _mm512_cvtepi32_pd(high)]
        };

        m_and(a: M, b: M) -> M = a & b;
        m_or(a: M, b: M) -> M = a | b;
        m_not(a: M) -> M = !a;
    }

    #[inline(always)]
    fn to_quads(words: [__m512i; 4]) -> [__m512i; 4] {
        // SAFETY: this type is named only on a processor that has its instructions.
        unsafe { transpose(words) }
    }

    #[inline(always)]
    unsafe fn load_quads(base: *const u8, offsets: &[u32; MAX_LANES]) -> [__m512i; 4] {
        // SAFETY: the caller promises 16 readable bytes at each offset, and this processor has the instructions.
        unsafe {
            transpose([
                four_quads(base, offsets, 0),
                four_quads(base, offsets, 1),
                four_quads(base, offsets, 2),
                four_quads(base, offsets, 3),
            ])
        }
    }

    #[inline(always)]
    fn i_permute(words: &[i32; 32], indices: __m512i) -> Option<__m512i> {
        let [low, high]: [__m512i; 2] = cast(*words);
        // SAFETY: this type is named only on a processor that has its instructions.
        Some(unsafe { _mm512_permutex2var_epi32(low, indices, high) })
    }

    #[inline(always)]
    unsafe fn f_stream(value: __m512, to: *mut __m512) {
        // SAFETY: the caller promises the place and the fence, and this processor has the instruction.
        unsafe { _mm512_stream_ps(to.cast(), value) }
    }

    #[inline(always)]
    unsafe fn gather_words(words: *const i32, indices: __m512i) -> __m512i {
        // SAFETY: the caller promises the indices, and this processor has the instruction.
        unsafe { sixteen_words(words, indices) }
    }

    #[inline(always)]
    unsafe fn gather_doubles(doubles: *const f64, indices: __m512i) -> [__m512d; 2] {
        // SAFETY: the caller promises the indices, and this processor has the instructions.
        unsafe {
            let [low, high] = halves(indices);
            [eight_doubles(doubles, low), eight_doubles(doubles, high)]
        }
    }
}
