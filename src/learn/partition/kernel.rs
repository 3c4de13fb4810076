//! The partition kernel: a stable split of a list of rows, without branches.
//!
//! ```text
//! rows    0 2 3 5 8 9          the left rows close up in place:   0 3 8 . . .
//! side    L R L R L R          the right rows go to a spare list: 2 5 9
//!                              and are copied back behind them:   0 3 8 2 5 9
//! ```

use super::block::MAX_BLOCK_ROWS;
use crate::simd::Isa;
use crate::{BinSet, Simd};

/// The rows whose sides one vector operation finds.
const GROUP_ROWS: usize = 32;
/// The rows whose bins are gathered at a time, so that many cache misses overlap.
const GATHER_ROWS: usize = 32 * GROUP_ROWS;

/// One thread's working memory.
pub(crate) struct PartitionScratch {
    right: Vec<u16>,
}

impl Default for PartitionScratch {
    fn default() -> Self {
        Self { right: vec![0; MAX_BLOCK_ROWS] }
    }
}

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
    let len = rows.len();
    let mut dealer = Dealer { rows, spare: &mut scratch.right[..len], left: 0, right: 0 };
    let mut gathered = [0; GATHER_ROWS];
    for start in (0..len).step_by(GATHER_ROWS) {
        let rows = &dealer.rows[start..len.min(start + GATHER_ROWS)];
        let (first, last) = (usize::from(rows[0]), usize::from(rows[rows.len() - 1]));
        let bins =
            if last - first + 1 == rows.len() { &column[first..=last] } else { gather(column, rows, &mut gathered) };
        let (groups, rest) = bins.as_chunks();
        match isa.level() {
            // SAFETY: `isa` proves that the processor has the level.
            #[cfg(target_arch = "x86_64")]
            Simd::Avx512 => unsafe { x86::deal_avx512(&mut dealer, groups, left_bins) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Simd::Avx2 => unsafe { x86::deal_avx2(&mut dealer, groups, left_bins) },
            _ => dealer.deal_singly(<[[u8; GROUP_ROWS]]>::as_flattened(groups), left_bins),
        }
        dealer.deal_singly(rest, left_bins);
    }
    dealer.rows[dealer.left..].copy_from_slice(&dealer.spare[..dealer.right]);
    dealer.left
}

#[inline]
fn gather<'a>(column: &[u8], rows: &[u16], bins: &'a mut [u8]) -> &'a [u8] {
    let bins = &mut bins[..rows.len()];
    // One vector pass is much cheaper than a check for each row. Every x86 has a signed 16-bit maximum.
    let highest = rows.iter().fold(i16::MIN, |highest, &row| highest.max(row as i16 ^ i16::MIN));
    assert!(usize::from((highest ^ i16::MIN) as u16) < column.len());
    // SAFETY: no row is above `highest`.
    bins.iter_mut().zip(rows).for_each(|(bin, &row)| *bin = unsafe { *column.get_unchecked(usize::from(row)) });
    bins
}

impl Dealer<'_> {
    #[inline]
    fn deal_singly(&mut self, bins: &[u8], left_bins: &BinSet) {
        let (mut left, mut right) = (self.left, self.right);
        for (at, &bin) in (left + right..).zip(bins) {
            let (row, goes_left) = (self.rows[at], usize::from(left_bins.contains(bin)));
            (self.rows[left], self.spare[right]) = (row, row);
            (left, right) = (left + goes_left, right + 1 - goes_left);
        }
        (self.left, self.right) = (left, right);
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    use super::{Dealer, GROUP_ROWS};
    use crate::BinSet;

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

    /// A bit for each of `bins` that is in `set`.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn members(bins: &[u8; GROUP_ROWS], set: &BinSet) -> u32 {
        let (bins, [low_half, high_half]): (__m256i, [__m128i; 2]) = (cast(*bins), cast(set.bytes));
        let byte_index = _mm256_and_si256(_mm256_srli_epi16::<3>(bins), _mm256_set1_epi8(15));
        let look_up = |half| _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(half), byte_index);
        let bytes = _mm256_blendv_epi8(look_up(low_half), look_up(high_half), bins);
        let single_bits = _mm256_set1_epi64x(0x8040_2010_0804_0201_u64 as i64);
        let bits = _mm256_shuffle_epi8(single_bits, _mm256_and_si256(bins, _mm256_set1_epi8(7)));
        _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_and_si256(bytes, bits), bits)) as u32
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
    pub fn deal_avx2(dealer: &mut Dealer, groups: &[[u8; GROUP_ROWS]], left_bins: &BinSet) {
        let sides = groups.iter().map(|bins| members(bins, left_bins));
        deal(dealer, sides, |rows, chosen| _mm_shuffle_epi8(rows, COMPRESS[chosen as usize % 256]));
    }

    #[target_feature(enable = "avx2,popcnt,avx512f,avx512bw,avx512vbmi2")]
    pub fn deal_avx512(dealer: &mut Dealer, groups: &[[u8; GROUP_ROWS]], left_bins: &BinSet) {
        let sides = groups.iter().map(|bins| members(bins, left_bins));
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
                for (one_row_in, left_share) in [(1, 0.5), (2, 0.0), (2, 1.0), (2, 0.1), (3, 0.8)] {
                    let left_bins: BinSet = (0..=255).filter(|_| noise.unit() < left_share).collect();
                    let mut rows: Vec<u16> =
                        (0..span).filter(|_| noise.below(one_row_in) == 0).map(|row| row as u16).collect();
                    let (left, right): (Vec<u16>, Vec<u16>) =
                        rows.iter().partition(|&&row| left_bins.contains(column[usize::from(row)]));
                    assert_eq!(partition(isa, &mut rows, &column, &left_bins, &mut scratch), left.len());
                    assert_eq!(rows, [left, right].concat(), "{isa:?}, {span} rows");
                }
            }
        }
    }
}
