//! Rounding gradients whose steps fit 32 bits, as nearly all do. It gives what [`Scale::round`] gives, but never widens
//! to `f64`, which halves the work.
//!
//! Each function does as many pairs as it can, perhaps none, and leaves the rest to the caller's plain loop.

use super::quantize::{Scale, Survey};
use crate::simd::Isa;
use crate::{GradientPair, Simd};

/// The pairs in a vector.
const QUAD: usize = 4;

/// The scale as `f32`s, if the processor and the values allow the short way.
fn factors(isa: Isa, scale: Scale) -> Option<[f32; 2]> {
    let factors = [scale.gradient as f32, scale.hessian as f32];
    let fits = scale.bits < i32::BITS - 1 && factors.iter().all(|factor| factor.is_normal());
    (fits && isa.level() >= Simd::Avx2).then_some(factors)
}

/// The survey of the first pairs, and the others.
pub(super) fn survey(isa: Isa, scale: Scale, pairs: &[GradientPair]) -> (Survey, &[GradientPair]) {
    match (factors(isa, scale), pairs.as_chunks::<QUAD>()) {
        // SAFETY: there are factors only if the processor has AVX2.
        #[cfg(target_arch = "x86_64")]
        (Some(factors), (quads, rest)) => (unsafe { x86::survey(factors, quads) }, rest),
        _ => (Survey::default(), pairs),
    }
}

/// Packs the first pairs into `words`. Returns how many, and the sums of their gradients' magnitudes and hessians.
#[inline]
pub(super) fn pack(isa: Isa, scale: Scale, pairs: &[GradientPair], words: &mut [u64]) -> (usize, [i64; 2]) {
    match (factors(isa, scale), pairs.as_chunks::<QUAD>().0, words.as_chunks_mut::<QUAD>().0) {
        // SAFETY: there are factors only if the processor has AVX2.
        #[cfg(target_arch = "x86_64")]
        (Some(factors), quads, words) => (QUAD * quads.len(), unsafe { x86::pack(factors, quads, words) }),
        _ => (0, [0; 2]),
    }
}

/// Each 64-bit lane has a gradient in its low half and a hessian in its high one.
#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    use super::QUAD;
    use crate::GradientPair;
    use crate::learn::histogram;
    use crate::learn::quantize::{COARSE_GRADIENT, Survey};

    #[inline]
    #[target_feature(enable = "avx2")]
    fn round(factors: [f32; 2], quad: [GradientPair; QUAD]) -> __m256i {
        let steps = _mm256_cvtps_epi32(_mm256_mul_ps(cast(quad), cast([factors; QUAD])));
        // As an integer, a positive hessian is at least 1 and any other at most 0.
        _mm256_max_epi32(steps, _mm256_min_epi32(cast(quad), cast([[i32::MIN, 1]; QUAD])))
    }

    fn total(lanes: __m256i) -> i64 {
        cast::<_, [i64; QUAD]>(lanes).into_iter().fold(0, i64::wrapping_add)
    }

    /// From the sums of whole lanes of magnitudes and of their high halves, the sums of both halves.
    fn halves(lanes: __m256i, high: __m256i) -> [i64; 2] {
        [total(lanes).wrapping_sub(total(high) << 32), total(high)]
    }

    #[target_feature(enable = "avx2")]
    pub fn survey(factors: [f32; 2], quads: &[[GradientPair; QUAD]]) -> Survey {
        let [mut gradients, mut magnitudes, mut hessians, mut coarse_hessians] = [_mm256_setzero_si256(); 4];
        for &quad in quads {
            let steps = round(factors, quad);
            let (sizes, hessian) = (_mm256_abs_epi32(steps), _mm256_srli_epi64::<32>(steps));
            let is_small = _mm256_cmpgt_epi32(_mm256_set1_epi32(COARSE_GRADIENT as i32), sizes);
            let is_coarse = _mm256_andnot_si256(cast(_mm256_cmp_ps::<_CMP_EQ_OQ>(cast(quad), cast([0; 8]))), is_small);
            gradients = _mm256_add_epi64(gradients, _mm256_mul_epi32(steps, _mm256_set1_epi64x(1)));
            (magnitudes, hessians) = (_mm256_add_epi64(magnitudes, sizes), _mm256_add_epi64(hessians, hessian));
            coarse_hessians = _mm256_add_epi64(coarse_hessians, _mm256_and_si256(hessian, is_coarse));
        }
        let [magnitude, hessian] = halves(magnitudes, hessians);
        Survey { gradient: total(gradients), magnitude, hessian, coarse_hessian: total(coarse_hessians) }
    }

    #[target_feature(enable = "avx2")]
    pub fn pack(factors: [f32; 2], quads: &[[GradientPair; QUAD]], words: &mut [[u64; QUAD]]) -> [i64; 2] {
        let (row, per_gradient) = (histogram::pack(0, 0), histogram::pack(1, 0) - histogram::pack(0, 0));
        let [mut magnitudes, mut hessians] = [_mm256_setzero_si256(); 2];
        for (words, &quad) in words.iter_mut().zip(quads) {
            let steps = round(factors, quad);
            let (sizes, hessian) = (_mm256_abs_epi32(steps), _mm256_srli_epi64::<32>(steps));
            let gradient = _mm256_mul_epi32(steps, cast([per_gradient; QUAD]));
            *words = cast(_mm256_add_epi64(gradient, _mm256_add_epi64(hessian, cast([row; QUAD]))));
            (magnitudes, hessians) = (_mm256_add_epi64(magnitudes, sizes), _mm256_add_epi64(hessians, hessian));
        }
        halves(magnitudes, hessians)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learn::{histogram, quantize};
    use crate::testing::Noise;

    #[test]
    fn it_rounds_as_the_plain_loop_does() {
        let (mut noise, levels) = (Noise::new(3), Isa::supported());
        for case in 0..2_000 {
            let top = [0, -20, 40, -115, 127][case % 5];
            // Few digits, so that many values lie halfway between two steps.
            let mut value = || (noise.below(64) as f64 / 64.0 * 2f64.powi(top - noise.below(40) as i32)) as f32;
            let pair = |row: usize| GradientPair {
                gradient: if row.is_multiple_of(3) { -value() } else { value() },
                hessian: if row == 5 { -0.0 } else { value() },
            };
            let pairs = Vec::from_iter((0..case % 71).map(pair));
            let scale = Scale::narrow(quantize::largest(levels[0], &pairs)).finer(case as u32 % 17, case as u32 % 16);
            for &isa in &levels {
                assert_eq!(Survey::of(isa, scale, &pairs), Survey::of(levels[0], scale, &pairs), "case {case}");
                let mut words = vec![0; pairs.len()];
                let (done, sums) = pack(isa, scale, &pairs, &mut words);
                let steps = pairs[..done].iter().map(|&pair| scale.round(pair));
                assert!(steps.clone().map(|(g, h)| histogram::pack(g, h)).eq(words[..done].iter().copied()));
                assert_eq!(sums, steps.fold([0; 2], |sums, (g, h)| [sums[0] + g.abs(), sums[1] + h]));
            }
        }
    }
}
