//! Running a program: from the answers to each row's leaf, and from its leaves to its scores.

use super::program::{LOOKAHEAD, Operation, PLACE_SCALE, Program, TreeCode};
use super::row_set::{MAX_WORDS, RowSet};
use crate::simd::prefetch_near;
use crate::simd::words::in_byte_register;

/// The pieces whose values are added in one pass over the sums. Their tables fit the first-level cache.
const TILE_PIECES: usize = 8;

/// The empty sets that follow a tree's last, so that they can be read eight at a time.
pub(super) const PADDING_SETS: usize = 8;

/// A byte for each row: byte b of word w of set s is for row 64 w + 8 b + s.
type RowBytes<const WORDS: usize> = [RowSet<WORDS>; 8];

/// One output's sum for each row, by the w, s and b of [`RowBytes`].
pub(super) type Sums = [[[f64; 8]; 8]; MAX_WORDS];

#[inline(always)]
pub(super) fn sum_of_row(sums: &Sums, row: usize) -> f64 {
    sums[row / 64][row % 8][row / 8 % 8]
}

/// The pieces that wait to be added.
#[repr(align(64))]
struct Tile<const WORDS: usize> {
    leaves: [RowBytes<WORDS>; TILE_PIECES],
    /// Where each one's tables start, and their length.
    tables: [(usize, usize); TILE_PIECES],
    len: usize,
}

/// Adds `trees`, which are of one group, to the sums of its outputs for the first `rows`.
///
/// # Safety
/// `answers` has a set for each of the program's questions.
#[inline(always)]
pub(super) unsafe fn add_trees<const WORDS: usize>(
    program: &Program,
    trees: &[TreeCode],
    answers: &[RowSet<WORDS>],
    at_least: &mut [RowSet<WORDS>],
    rows: usize,
    sums: &mut [Sums],
) {
    let mut tile = Tile { leaves: [[RowSet::NONE; 8]; TILE_PIECES], tables: [(0, 0); TILE_PIECES], len: 0 };
    at_least[0] = RowSet::ALL;
    for tree in trees {
        let at_least = &mut at_least[..tree.leaves + PADDING_SETS];
        at_least[tree.leaves..].copy_from_slice(&[RowSet::NONE; PADDING_SETS]);
        let operations = &program.operations[tree.operations.start..tree.operations.end + LOOKAHEAD];
        // SAFETY: a tree's operations name its leaves and the one past them, and the caller vouches for the answers.
        unsafe { run(operations, answers, at_least) };
        let mut values = tree.values;
        for (base, len) in tree.pieces() {
            tile.leaves[tile.len] = transpose(count_sets(&at_least[base + 1..], len - 1));
            tile.tables[tile.len] = (values, len);
            (tile.len, values) = (tile.len + 1, values + len * sums.len());
            if tile.len == TILE_PIECES {
                tile.add_to(&program.values, rows, sums);
            }
        }
    }
    tile.add_to(&program.values, rows, sums);
}

/// Runs all but the last [`LOOKAHEAD`] of `operations`.
///
/// # Safety
/// The places in those lie within `answers` and `at_least`.
#[inline(always)]
unsafe fn run<const WORDS: usize>(operations: &[Operation], answers: &[RowSet<WORDS>], at_least: &mut [RowSet<WORDS>]) {
    let (answers, at_least) = (answers.as_ptr(), at_least.as_mut_ptr());
    let scale = size_of::<RowSet<WORDS>>() / PLACE_SCALE;
    for (&Operation { answer, first, end, result }, later) in operations.iter().zip(&operations[LOOKAHEAD..]) {
        prefetch_near(answers.wrapping_byte_add(later.answer as usize * scale));
        // SAFETY: the caller's promise.
        unsafe {
            let (first, end) =
                (at_least.byte_add(usize::from(first) * scale), at_least.byte_add(usize::from(end) * scale));
            *at_least.byte_add(usize::from(result) * scale) =
                *end | (*answers.byte_add(answer as usize * scale) & *first);
        }
    }
}

/// The bit planes of how many of the first `count` (at most 255) `sets` each row is in. Each set is within the one
/// before it, and those that round `count` up to eight are empty, unless that makes 256.
#[inline(always)]
fn count_sets<const WORDS: usize>(sets: &[RowSet<WORDS>], count: usize) -> [RowSet<WORDS>; 8] {
    // In Gray code, going from j - 1 to j flips only the bit at the number of j's trailing zeros.
    let (mut low, mut high) = ([RowSet::NONE; 3], [RowSet::NONE; 6]);
    for (eights, set) in (1u32..).zip(&sets.as_chunks::<8>().0[..count.div_ceil(8)]) {
        low = [low[0] ^ set[0] ^ set[2] ^ set[4] ^ set[6], low[1] ^ set[1] ^ set[5], low[2] ^ set[3]];
        let plane = &mut high[eights.trailing_zeros() as usize];
        *plane = *plane ^ set[7];
    }
    let mut planes = [low[0], low[1], low[2], high[0], high[1], high[2], high[3], high[4]];
    for bit in (0..7).rev() {
        planes[bit] = planes[bit] ^ planes[bit + 1];
    }
    planes
}

/// Transposes the 8 × 8 bits at each byte of the planes.
#[inline(always)]
fn transpose<const WORDS: usize>(mut planes: [RowSet<WORDS>; 8]) -> RowBytes<WORDS> {
    swap_bits::<WORDS, 1>(&mut planes, 0x5555_5555_5555_5555);
    swap_bits::<WORDS, 2>(&mut planes, 0x3333_3333_3333_3333);
    swap_bits::<WORDS, 4>(&mut planes, 0x0f0f_0f0f_0f0f_0f0f);
    planes
}

#[inline(always)]
fn swap_bits<const WORDS: usize, const APART: usize>(planes: &mut [RowSet<WORDS>; 8], mask: u64) {
    for low in 0..8 {
        if low & APART == 0 {
            let differing = planes[low].zip(planes[low + APART], |low, high| (low >> APART ^ high) & mask);
            planes[low] = planes[low].zip(differing, |low, differing| low ^ differing << APART);
            planes[low + APART] = planes[low + APART] ^ differing;
        }
    }
}

impl<const WORDS: usize> Tile<WORDS> {
    /// Empties the tile into `sums`.
    #[inline(always)]
    fn add_to(&mut self, values: &[f64], rows: usize, sums: &mut [Sums]) {
        let len = std::mem::take(&mut self.len);
        for (output, sums) in sums.iter_mut().enumerate() {
            let table = |(start, len): (usize, usize)| {
                values[start + output * len..].first_chunk().expect("the values are padded")
            };
            let mut tables = [table((0, 0)); TILE_PIECES];
            (0..len).for_each(|piece| tables[piece] = table(self.tables[piece]));
            add_values(&tables[..len], &self.leaves, &mut sums[..rows.div_ceil(64)]);
        }
    }
}

/// Kept apart from the vector code: a gather is no quicker than these scalar loads, and on many processors far slower.
#[inline(never)]
fn add_values<const WORDS: usize>(tables: &[&[f64; 256]], leaves: &[RowBytes<WORDS>], sums: &mut [[[f64; 8]; 8]]) {
    for (word, sums) in sums.iter_mut().enumerate().take(WORDS) {
        for (set, sums) in sums.iter_mut().enumerate() {
            let mut eight = *sums;
            for (table, leaves) in tables.iter().zip(leaves) {
                let mut bytes = leaves[set].0[word];
                for pair in eight.as_chunks_mut::<2>().0 {
                    bytes = in_byte_register(bytes);
                    *pair =
                        [pair[0] + table[usize::from(bytes as u8)], pair[1] + table[usize::from((bytes >> 8) as u8)]];
                    bytes >>= 16;
                }
            }
            *sums = eight;
        }
    }
}
