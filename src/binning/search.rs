//! The binning kernel: a branch-free search of a feature's upper bounds, eight at a comparison.

use super::{BinKind, BinMapper};
#[cfg(target_arch = "x86_64")]
use crate::Simd;
use crate::simd::Isa;

type Node = [f64; 8];

/// So many are compared with a vector of values each, as flags and one-hot codes need no search.
const FEW_BOUNDS: usize = 3;

/// A three-level search tree over at most 256 bounds. Each inner slot holds the last bound beneath it.
#[repr(align(64))]
pub(crate) struct BoundTree {
    leaves: [Node; 32],
    inner: [Node; 4],
    root: [f64; 3],
    missing_bin: u8,
    /// Whether the first [`FEW_BOUNDS`] are all that a value can be above.
    has_few_bounds: bool,
}

impl BoundTree {
    /// `None` unless the feature is numeric and narrow.
    pub fn new(mapper: &BinMapper) -> Option<Self> {
        let missing_bin = u8::try_from(mapper.missing_bin()).ok().filter(|_| mapper.kind() == BinKind::Numeric)?;
        let bounds = mapper.upper_bounds();
        let mut leaves = [[f64::INFINITY; 8]; 32];
        leaves.as_flattened_mut()[..bounds.len()].copy_from_slice(bounds);
        let inner: [Node; 4] = std::array::from_fn(|node| std::array::from_fn(|slot| leaves[8 * node + slot][7]));
        let (root, has_few_bounds) =
            (std::array::from_fn(|slot| inner[slot][7]), leaves[0][FEW_BOUNDS] == f64::INFINITY);
        Some(Self { leaves, inner, root, missing_bin, has_few_bounds })
    }

    /// Writes the bin of each of `values`.
    pub fn bin_all(&self, isa: Isa, values: &[f64], bins: &mut [u8]) {
        match isa.level() {
            // SAFETY: `isa` proves that the processor has the level.
            #[cfg(target_arch = "x86_64")]
            Simd::Avx512 => unsafe { x86::bin_all_avx512(self, values, bins) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Simd::Avx2 => unsafe { x86::bin_all_avx2(self, values, bins) },
            _ => self.descend(values, bins, |node, value| node.partition_point(|&bound| bound < value)),
        }
    }

    #[inline(always)]
    fn descend(&self, values: &[f64], bins: &mut [u8], count_below: impl Fn(&Node, f64) -> usize) {
        if self.has_few_bounds {
            for (bin, &value) in bins.iter_mut().zip(values) {
                let below: u8 = self.leaves[0][..FEW_BOUNDS].iter().map(|&bound| u8::from(bound < value)).sum();
                *bin = if value.is_nan() { self.missing_bin } else { below };
            }
            return;
        }
        // A level at a time, so that the searches of different values overlap.
        for (bin, &value) in bins.iter_mut().zip(values) {
            *bin = self.root.iter().map(|&bound| u8::from(bound < value)).sum();
        }
        for (bin, &value) in bins.iter_mut().zip(values) {
            *bin = 8 * *bin + count_below(&self.inner[usize::from(*bin % 4)], value) as u8;
        }
        for (bin, &value) in bins.iter_mut().zip(values) {
            *bin = 8 * *bin + count_below(&self.leaves[usize::from(*bin % 32)], value) as u8;
        }
        for (bin, value) in bins.iter_mut().zip(values) {
            *bin = if value.is_nan() { self.missing_bin } else { *bin };
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    use super::BoundTree;

    #[target_feature(enable = "avx2,popcnt")]
    pub fn bin_all_avx2(tree: &BoundTree, values: &[f64], bins: &mut [u8]) {
        tree.descend(values, bins, |node, value| {
            let [low, high]: [__m256d; 2] = cast(*node);
            let below = |half| _mm256_castpd_si256(_mm256_cmp_pd::<_CMP_LT_OQ>(half, _mm256_set1_pd(value)));
            let both = _mm256_blend_epi32::<0b1010_1010>(below(low), below(high));
            _mm256_movemask_ps(_mm256_castsi256_ps(both)).count_ones() as usize
        });
    }

    #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,popcnt")]
    pub fn bin_all_avx512(tree: &BoundTree, values: &[f64], bins: &mut [u8]) {
        tree.descend(values, bins, |node, value| {
            _mm512_cmp_pd_mask::<_CMP_LT_OQ>(cast(*node), _mm512_set1_pd(value)).count_ones() as usize
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::BinSettings;
    use crate::testing::Noise;

    #[test]
    fn every_isa_finds_the_first_bound_not_below_the_value() {
        let mut noise = Noise::new(2);
        for isa in Isa::supported() {
            for max_bins in [2, 3, 4, 5, 7, 8, 9, 63, 64, 65, 200, 255] {
                let sample: Vec<f64> = (0..1_000).map(|_| noise.unit() - 0.5).collect();
                let settings = BinSettings { max_bins, min_bin_rows: 1, min_split_rows: 1, kind: BinKind::Numeric };
                let mapper = BinMapper::fit(&sample, 1_010, settings).unwrap();
                let bounds = mapper.upper_bounds();
                let mut values = vec![f64::NAN, f64::NEG_INFINITY, -0.0, 0.0];
                values.extend(bounds.iter().flat_map(|&bound| [bound.next_down(), bound, bound.next_up()]));
                let mut bins = vec![0; values.len()];
                BoundTree::new(&mapper).unwrap().bin_all(isa, &values, &mut bins);
                for (value, bin) in values.into_iter().zip(bins) {
                    let expected = bounds.iter().position(|&bound| value <= bound).unwrap_or(bounds.len());
                    assert_eq!(usize::from(bin), expected, "{isa:?}, {max_bins} bins, {value}");
                }
            }
        }
    }
}
