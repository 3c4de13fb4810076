//! Sixteen comparisons at once, as a bit mask.

use bytemuck::Pod;

use super::Isa;

/// `f32` or `f64`.
pub(crate) trait Float: Pod + PartialOrd + Into<f64> {
    /// The nearest value.
    fn nearest(value: f64) -> Self;

    /// Bit i says whether `a[i] < b[i]`.
    fn less(isa: Isa, a: [Self; 16], b: [Self; 16]) -> u16;
}

#[inline(always)]
fn plain_less<F: Float>(a: [F; 16], b: [F; 16]) -> u16 {
    let mut mask = 0;
    for lane in 0..16 {
        mask |= u16::from(a[lane] < b[lane]) << lane;
    }
    mask
}

impl Float for f32 {
    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value as f32
    }

    #[inline(always)]
    fn less(isa: Isa, a: [Self; 16], b: [Self; 16]) -> u16 {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `isa` proves that the processor has each arm's instructions.
        unsafe {
            use std::arch::x86_64::*;

            use bytemuck::cast;
            match isa.level() {
                crate::Simd::Avx512 => return _mm512_cmp_ps_mask::<_CMP_LT_OQ>(cast(a), cast(b)),
                crate::Simd::Avx2 => {
                    let (a, b): ([__m256; 2], [__m256; 2]) = (cast(a), cast(b));
                    let low = _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_LT_OQ>(a[0], b[0]));
                    return (low | _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_LT_OQ>(a[1], b[1])) << 8) as u16;
                }
                crate::Simd::Portable => {}
            }
        }
        let _ = isa;
        plain_less(a, b)
    }
}

impl Float for f64 {
    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn less(isa: Isa, a: [Self; 16], b: [Self; 16]) -> u16 {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `isa` proves that the processor has each arm's instructions.
        unsafe {
            use std::arch::x86_64::*;

            use bytemuck::cast;
            match isa.level() {
                crate::Simd::Avx512 => {
                    let (a, b): ([__m512d; 2], [__m512d; 2]) = (cast(a), cast(b));
                    let low = _mm512_cmp_pd_mask::<_CMP_LT_OQ>(a[0], b[0]);
                    return u16::from_le_bytes([low, _mm512_cmp_pd_mask::<_CMP_LT_OQ>(a[1], b[1])]);
                }
                crate::Simd::Avx2 => {
                    let (a, b, mut mask): ([__m256d; 4], [__m256d; 4], _) = (cast(a), cast(b), 0);
                    for part in 0..4 {
                        mask |= _mm256_movemask_pd(_mm256_cmp_pd::<_CMP_LT_OQ>(a[part], b[part])) << (4 * part);
                    }
                    return mask as u16;
                }
                crate::Simd::Portable => {}
            }
        }
        let _ = isa;
        plain_less(a, b)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Noise;

    fn check<F: Float>(isa: Isa) {
        let (mut noise, values) =
            (Noise::new(3), [f64::NAN, f64::NEG_INFINITY, -1.5, -0.0, 0.0, 1e-44, 2.0, f64::INFINITY]);
        for _ in 0..200 {
            let [a, b] = [(); 2].map(|()| std::array::from_fn(|_| F::nearest(values[noise.below(values.len())])));
            let mask = F::less(isa, a, b);
            assert!((0..16).all(|lane| (mask >> lane & 1 == 1) == (a[lane] < b[lane])));
        }
    }

    #[test]
    fn every_level_compares_as_the_operator_does() {
        for isa in Isa::supported() {
            check::<f32>(isa);
            check::<f64>(isa);
        }
    }
}
