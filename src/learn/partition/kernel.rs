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

/// The rows whose sides one vector operation finds.
pub(super) const GROUP_ROWS: usize = 32;
/// The rows whose bins are gathered at a time, so that many cache misses overlap.
pub(super) const GATHER_ROWS: usize = 32 * GROUP_ROWS;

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
    let mut gathered = [0; GATHER_ROWS];
    for end in (0..len).step_by(GATHER_ROWS).map(|start| len.min(start + GATHER_ROWS)) {
        #[cfg(target_arch = "x86_64")]
        if isa.level() == Simd::Avx512 {
            // SAFETY: `isa` proves that the processor has the level.
            unsafe { x86::deal_close_rows(&mut dealer, end, column, left_bins, &mut scratch.span_bits) };
        }
        let rows = &dealer.rows[dealer.left + dealer.right..end];
        let (Some(&first), Some(&last)) = (rows.first(), rows.last()) else { continue };
        let span = &column[first.into()..=last.into()];
        let bins = if span.len() == rows.len() { span } else { gather(column, rows, &mut gathered) };
        let (groups, rest) = bins.as_chunks();
        match isa.level() {
            // SAFETY: `isa` proves that the processor has the level.
            #[cfg(target_arch = "x86_64")]
            Simd::Avx512 => unsafe { x86::deal_bins_avx512(&mut dealer, groups, left_bins) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Simd::Avx2 => unsafe { x86::deal_bins_avx2(&mut dealer, groups, left_bins) },
            _ => dealer.deal_singly(<[[u8; GROUP_ROWS]]>::as_flattened(groups), left_bins),
        }
        dealer.deal_singly(rest, left_bins);
    }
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

#[inline]
fn gather<'a>(column: &[u8], rows: &[u16], bins: &'a mut [u8]) -> &'a [u8] {
    let bins = &mut bins[..rows.len()];
    // One vector pass is much cheaper than a check for each row. Every x86 has a signed 16-bit maximum.
    let highest = rows.iter().fold(i16::MIN, |highest, &row| highest.max(row as i16 ^ i16::MIN));
    assert!(usize::from((highest ^ i16::MIN) as u16) < column.len());
    // SAFETY: no row is above `highest`.
    let bin_of = |row: u16| unsafe { *column.get_unchecked(usize::from(row)) };
    // A row at a time, the loop is so short that its place in the code decides its speed.
    let ((groups, rest), (row_groups, last_rows)) = (bins.as_chunks_mut::<8>(), rows.as_chunks::<8>());
    for (bins, rows) in groups.iter_mut().zip(row_groups) {
        bins.iter_mut().zip(rows).for_each(|(bin, &row)| *bin = bin_of(row));
    }
    rest.iter_mut().zip(last_rows).for_each(|(bin, &row)| *bin = bin_of(row));
    bins
}

impl Dealer<'_> {
    #[inline]
    fn deal_singly(&mut self, bins: &[u8], left_bins: &LeftBins) {
        let (mut left, mut right) = (self.left, self.right);
        for (at, &bin) in (left + right..).zip(bins) {
            let (row, goes_left) = (self.rows[at], (left_bins[usize::from(bin / 64)] >> (bin % 64) & 1) as usize);
            (self.rows[left], self.spare[right]) = (row, row);
            (left, right) = (left + goes_left, right + 1 - goes_left);
        }
        (self.left, self.right) = (left, right);
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::super::sides::{self, CLOSE_SPAN, SPAN_WORDS, members};
    use super::{Dealer, GATHER_ROWS, GROUP_ROWS, LeftBins};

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

    /// Deals the whole groups of rows before `end`, if they lie close together but with gaps.
    #[target_feature(enable = "avx2,popcnt,avx512f,avx512bw,avx512vbmi2")]
    pub fn deal_close_rows(dealer: &mut Dealer, end: usize, column: &[u8], set: &LeftBins, bits: &mut Vec<u64>) {
        let groups = dealer.rows[dealer.left + dealer.right..end].as_chunks::<GROUP_ROWS>().0;
        let [[first, ..], .., [.., last]] = *groups else { return };
        let (span, rows) = (&column[first.into()..=last.into()], groups.len() * GROUP_ROWS);
        if (rows + 1..=CLOSE_SPAN * rows).contains(&span.len()) {
            let sides = &mut [0; GATHER_ROWS / GROUP_ROWS][..groups.len()];
            bits.resize(SPAN_WORDS, 0);
            sides::of_close_rows(groups, span, set, bits, sides);
            deal_avx512(dealer, sides.iter().copied());
        }
    }

    /// Deals whole groups, `V` at a time. `compress` moves the lanes whose bits are set to the front of a `V`.
    #[inline(always)]
    fn deal<V: Copy>(dealer: &mut Dealer, sides: impl ExactSizeIterator<Item = u32>, compress: impl Fn(V, u32) -> V) {
        let lanes = size_of::<V>() / size_of::<u16>();
        let (mut at, mut left) = (dealer.left + dealer.right, dealer.left);
        assert!(at + sides.len() * GROUP_ROWS <= dealer.rows.len().min(dealer.spare.len()));
        let (rows, spare) = (dealer.rows.as_mut_ptr(), dealer.spare.as_mut_ptr());
        for sides in sides {
            for part in 0..GROUP_ROWS / lanes {
                let goes_left = (sides >> (part * lanes)) & (u32::MAX >> (32 - lanes));
                // SAFETY: `left` and `at - left` are at most `at`, and the assertion leaves a vector after that.
                unsafe {
                    let vector = rows.add(at).cast::<V>().read_unaligned();
                    rows.add(left).cast::<V>().write_unaligned(compress(vector, goes_left));
                    spare.add(at - left).cast::<V>().write_unaligned(compress(vector, !goes_left));
                }
                left += goes_left.count_ones() as usize;
                at += lanes;
            }
        }
        (dealer.left, dealer.right) = (left, at - left);
    }

    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    pub fn deal_bins_avx2(dealer: &mut Dealer, groups: &[[u8; GROUP_ROWS]], left_bins: &LeftBins) {
        let sides = groups.iter().map(|bins| members(bins, left_bins));
        deal(dealer, sides, |rows, chosen| _mm_shuffle_epi8(rows, COMPRESS[chosen as usize % 256]));
    }

    #[target_feature(enable = "avx2,popcnt,avx512f,avx512bw,avx512vbmi2")]
    pub fn deal_bins_avx512(dealer: &mut Dealer, groups: &[[u8; GROUP_ROWS]], left_bins: &LeftBins) {
        deal_avx512(dealer, groups.iter().map(|bins| members(bins, left_bins)));
    }

    #[inline]
    #[target_feature(enable = "avx2,popcnt,avx512f,avx512bw,avx512vbmi2")]
    fn deal_avx512(dealer: &mut Dealer, sides: impl ExactSizeIterator<Item = u32>) {
        // Into a register, then a plain store: the storing form is microcoded on Zen 4. Merging with the source
        // avoids the zeroing form's false dependency there.
        deal(dealer, sides, |rows, chosen| _mm512_mask_compress_epi16(rows, chosen, rows));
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
