//! The partition kernel: a stable split of a list of rows, without branches.
//!
//! ```text
//! rows    0 2 3 5 8 9          the left rows close up in place:   0 3 8 . . .
//! side    L R L R L R          the right rows go to a spare list: 2 5 9
//!                              and are copied back behind them:   0 3 8 2 5 9
//! ```

use super::block::MAX_BLOCK_ROWS;
#[cfg(target_arch = "x86_64")]
use crate::Simd;
use crate::simd::Isa;
use crate::{Bin, BinSet};

/// One thread's working memory.
pub(crate) struct PartitionScratch {
    right: Vec<u16>,
    /// For sparse columns. All 0 between splits.
    pub(super) marks: Vec<u8>,
    /// For wide columns.
    sides: Vec<u8>,
    /// For rows that lie close together.
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    span_bits: Vec<u64>,
}

impl Default for PartitionScratch {
    fn default() -> Self {
        Self { right: vec![0; MAX_BLOCK_ROWS], marks: Vec::new(), sides: Vec::new(), span_bits: Vec::new() }
    }
}

/// The bins of a narrow column that go left, a bit each.
pub(super) type LeftBins = [u64; 4];

/// A split in progress. The rows before `left + right` have been dealt.
struct Dealer<'a> {
    rows: &'a mut [u16],
    spare: &'a mut [u16],
    left: usize,
    right: usize,
}

/// Moves the `rows` whose bin in `column` is in `left_bins` before the others, and returns how many they are.
/// The rows must be increasing, and they stay so on each side.
pub(crate) fn partition(
    isa: Isa,
    rows: &mut [u16],
    column: &[u8],
    left_bins: &BinSet,
    scratch: &mut PartitionScratch,
) -> usize {
    let (len, left_bins) = (rows.len(), &left_bins.narrow_words());
    let mut dealer = Dealer { rows, spare: &mut scratch.right[..len], left: 0, right: 0 };
    match isa.level() {
        // SAFETY: `isa` proves that the processor has the level.
        #[cfg(target_arch = "x86_64")]
        Simd::Avx512 => unsafe { x86::deal_groups_avx512(&mut dealer, column, left_bins, &mut scratch.span_bits) },
        // SAFETY: as above.
        #[cfg(target_arch = "x86_64")]
        Simd::Avx2 => unsafe { x86::deal_groups_avx2(&mut dealer, column, left_bins) },
        _ => {}
    }
    dealer.deal_singly(column, left_bins);
    dealer.rows[dealer.left..].copy_from_slice(&dealer.spare[..dealer.right]);
    dealer.left
}

/// Like [`partition`], by way of a narrow column of the rows' sides.
pub(crate) fn partition_wide(
    isa: Isa,
    rows: &mut [u16],
    column: &[Bin],
    left_bins: &BinSet,
    scratch: &mut PartitionScratch,
) -> usize {
    let mut sides = std::mem::take(&mut scratch.sides);
    sides.resize(MAX_BLOCK_ROWS, 0);
    rows.iter().map(|&row| usize::from(row)).for_each(|row| sides[row] = left_bins.contains(column[row]).into());
    let left = partition(isa, rows, &sides, &BinSet::from_iter([1]), scratch);
    scratch.sides = sides;
    left
}

impl Dealer<'_> {
    /// Deals all the rows that are left.
    #[inline]
    fn deal_singly(&mut self, column: &[u8], left_bins: &LeftBins) {
        let (mut left, mut right) = (self.left, self.right);
        for at in left + right..self.rows.len() {
            let (row, bin) = (self.rows[at], column[usize::from(self.rows[at])]);
            let goes_left = (left_bins[usize::from(bin / 64)] >> (bin % 64) & 1) as usize;
            (self.rows[left], self.spare[right]) = (row, row);
            (left, right) = (left + goes_left, right + 1 - goes_left);
        }
        (self.left, self.right) = (left, right);
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::super::sides::{self, GROUP_ROWS, GROUPS_AT_ONCE, Group};
    use super::{Dealer, LeftBins};

    /// For each choice of eight 16-bit lanes, the byte shuffle that moves the chosen ones to the front.
    static COMPRESS: [__m128i; 256] = {
        let mut table = [[0u16; 8]; 256];
        let mut entry = 0;
        while entry < 256 * 8 {
            let (choice, lane) = (entry / 8, entry % 8);
            if choice >> lane & 1 == 1 {
                table[choice][(choice & ((1usize << lane) - 1)).count_ones() as usize] = 0x0100 + 0x0202 * lane as u16;
            }
            entry += 1;
        }
        // SAFETY: both are plain arrays of the same size.
        unsafe { std::mem::transmute(table) }
    };

    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    pub fn deal_groups_avx2(dealer: &mut Dealer, column: &[u8], left_bins: &LeftBins) {
        let find = |groups: &[Group], sides: &mut [u32]| sides::find(groups, column, left_bins, sides);
        deal(dealer, find, |rows, chosen| _mm_shuffle_epi8(rows, COMPRESS[chosen as usize % 256]));
    }

    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt,avx512f,avx512bw,avx512vbmi2")]
    pub fn deal_groups_avx512(dealer: &mut Dealer, column: &[u8], left_bins: &LeftBins, bits: &mut Vec<u64>) {
        let find = |groups: &[Group], sides: &mut [u32]| sides::find_avx512(groups, column, left_bins, bits, sides);
        // Into a register, then a plain store: the storing form is microcoded on Zen 4. Merging with the source
        // avoids the zeroing form's false dependency there.
        deal(dealer, find, |rows, chosen| _mm512_mask_compress_epi16(rows, chosen, rows));
    }

    /// Deals all the whole groups, `V` at a time. `compress` moves the lanes whose bits are set to the front of a `V`.
    #[inline(always)]
    fn deal<V: Copy>(dealer: &mut Dealer, mut find: impl FnMut(&[Group], &mut [u32]), compress: impl Fn(V, u32) -> V) {
        let (lanes, mut found) = (size_of::<V>() / size_of::<u16>(), [0; GROUPS_AT_ONCE]);
        let (mut at, mut left) = (dealer.left + dealer.right, dealer.left);
        assert!(dealer.rows.len() <= dealer.spare.len());
        while let Some(groups) = dealer.rows[at..].as_chunks().0.chunks(GROUPS_AT_ONCE).next() {
            let found = &mut found[..groups.len()];
            find(groups, found);
            let (rows, spare) = (dealer.rows.as_mut_ptr(), dealer.spare.as_mut_ptr());
            for &sides in &*found {
                for part in 0..GROUP_ROWS / lanes {
                    let goes_left = (sides >> (part * lanes)) & (u32::MAX >> (32 - lanes));
                    // SAFETY: `left` and `at - left` are at most `at`, and both lists have a vector after that.
                    unsafe {
                        let vector = rows.add(at).cast::<V>().read_unaligned();
                        rows.add(left).cast::<V>().write_unaligned(compress(vector, goes_left));
                        spare.add(at - left).cast::<V>().write_unaligned(compress(vector, !goes_left));
                    }
                    left += goes_left.count_ones() as usize;
                    at += lanes;
                }
            }
        }
        (dealer.left, dealer.right) = (left, at - left);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Noise;

    #[test]
    fn every_isa_matches_the_plain_stable_partition() {
        let (mut noise, mut scratch) = (Noise::new(4), PartitionScratch::default());
        let column: Vec<u8> = (0..MAX_BLOCK_ROWS).map(|_| noise.below(256) as u8).collect();
        for isa in Isa::supported() {
            for span in (0..200).chain([1_023, 1_024, 1_025, 5_000, MAX_BLOCK_ROWS]) {
                for (one_row_in, left_share) in
                    [(1, 0.5), (2, 0.0), (2, 1.0), (2, 0.1), (3, 0.8), (9, 0.5), (23, 0.5), (40, 0.5)]
                {
                    let left_bins: BinSet = (0..=255).filter(|_| noise.unit() < left_share).collect();
                    // The gaps are wider than any window.
                    let outside_gaps = (0..span).filter(|row| one_row_in != 3 || row % 3_000 < 1_900);
                    let mut rows: Vec<u16> =
                        outside_gaps.filter(|_| noise.below(one_row_in) == 0).map(|row| row as u16).collect();
                    let (left, right): (Vec<u16>, Vec<u16>) =
                        rows.iter().partition(|&&row| left_bins.contains(column[usize::from(row)].into()));
                    assert_eq!(partition(isa, &mut rows, &column, &left_bins, &mut scratch), left.len());
                    assert_eq!(rows, [left, right].concat(), "{isa:?}, {span} rows");
                }
            }
        }
    }
}
