//! Running sums, a vector at a time.

use super::Isa;
#[cfg(target_arch = "x86_64")]
use crate::Simd;

/// Replaces each of `values` with the wrapping sum of all up to it. They count from `zero`, and so do the sums.
#[inline(always)]
pub(crate) fn accumulate(isa: Isa, values: &mut [i64], zero: i64) {
    let (mut sum, rest) = match isa.level() {
        // SAFETY: `isa` proves that the processor has the level.
        #[cfg(target_arch = "x86_64")]
        Simd::Avx512 => return unsafe { x86::accumulate_avx512(values, zero) },
        // SAFETY: as above.
        #[cfg(target_arch = "x86_64")]
        Simd::Avx2 => unsafe { x86::accumulate_avx2(values, zero) },
        _ => (zero, values),
    };
    for value in rest {
        sum = sum.wrapping_add(value.wrapping_sub(zero));
        *value = sum;
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    /// Returns the sum so far, and the values that don't fill a vector.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn accumulate_avx2(values: &mut [i64], zero: i64) -> (i64, &mut [i64]) {
        let ((vectors, rest), mut before) = (values.as_chunks_mut::<4>(), _mm256_set1_epi64x(zero));
        for vector in vectors {
            let own = _mm256_sub_epi64(cast(*vector), _mm256_set1_epi64x(zero));
            let pairs = _mm256_add_epi64(own, _mm256_slli_si256::<8>(own));
            let low_pair = _mm256_blend_epi32::<0x0f>(_mm256_permute4x64_epi64::<0x55>(pairs), _mm256_setzero_si256());
            let sums = _mm256_add_epi64(pairs, low_pair);
            *vector = cast(_mm256_add_epi64(sums, before));
            // Only this addition waits for the vector before.
            before = _mm256_add_epi64(before, _mm256_permute4x64_epi64::<0xff>(sums));
        }
        (_mm256_extract_epi64::<0>(before), rest)
    }

    #[inline]
    #[target_feature(enable = "avx512f")]
    pub fn accumulate_avx512(values: &mut [i64], zero: i64) {
        let (none, (vectors, rest)) = (_mm512_setzero_si512(), values.as_chunks_mut::<8>());
        let mut before = _mm512_set1_epi64(zero);
        let mut next = |values| {
            let sums = _mm512_sub_epi64(values, _mm512_set1_epi64(zero));
            let sums = _mm512_add_epi64(sums, _mm512_alignr_epi64::<7>(sums, none));
            let sums = _mm512_add_epi64(sums, _mm512_alignr_epi64::<6>(sums, none));
            let sums = _mm512_add_epi64(sums, _mm512_alignr_epi64::<4>(sums, none));
            let total = _mm512_add_epi64(before, _mm512_permutexvar_epi64(_mm512_set1_epi64(7), sums));
            _mm512_add_epi64(sums, std::mem::replace(&mut before, total))
        };
        vectors.iter_mut().for_each(|vector| *vector = cast(next(cast(*vector))));
        if !rest.is_empty() {
            let (mask, rest) = (u8::MAX >> (8 - rest.len()), rest.as_mut_ptr());
            // SAFETY: the mask covers just the values that are left.
            unsafe { _mm512_mask_storeu_epi64(rest, mask, next(_mm512_maskz_loadu_epi64(mask, rest))) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Noise;

    #[test]
    fn every_isa_and_length_matches_the_plain_sum() {
        let mut noise = Noise::new(1);
        for isa in Isa::supported() {
            for len in 0..40 {
                let values = Vec::from_iter((0..len + 1).map(|_| noise.below(1 << 50) as i64 - (1 << 49)));
                let mut found = values.clone();
                accumulate(isa, &mut found[..len], 7);
                let sums = (1..=len).map(|count| 7 + values[..count].iter().map(|value| value - 7).sum::<i64>());
                assert_eq!(found, Vec::from_iter(sums.chain([values[len]])), "{isa:?}");
            }
        }
    }
}
