//! Which side of a split each row takes, as a bit, a group of rows at a time.
//!
//! Gathering rows' bins costs a load each. Where the rows lie close together it is cheaper to find the side of every
//! row in their span, and to pick the wanted bits out of a register that holds a window of those. With AVX2 the
//! window is too short to gain anything.

use std::arch::x86_64::*;

use bytemuck::{cast, cast_slice, pod_read_unaligned};

use super::kernel::LeftBins;

/// The rows whose sides one vector operation finds.
pub(super) const GROUP_ROWS: usize = 32;
/// The groups whose sides are found before any is dealt, so that many cache misses overlap.
pub(super) const GROUPS_AT_ONCE: usize = 32;

/// Rows are close if the span has at most so many for each of them.
const CLOSE_SPAN: usize = 24;

/// The bits of the longest span, and of a window that starts at its end.
const SPAN_WORDS: usize = CLOSE_SPAN * GROUPS_AT_ONCE * GROUP_ROWS / 64 + 16;

pub(super) type Group = [u16; GROUP_ROWS];

/// Writes the sides of some `groups` of increasing rows, of which there is at least one.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn find(groups: &[Group], column: &[u8], set: &LeftBins, sides: &mut [u32]) {
    let (rows, span) = (groups.as_flattened(), span(groups, column));
    if span.len() == rows.len() {
        return sides
            .iter_mut()
            .zip(span.as_chunks().0)
            .for_each(|(sides, &bins)| *sides = members(cast::<[u8; 32], _>(bins), set));
    }
    // One vector pass is much cheaper than a check for each row.
    assert!(usize::from(rows.iter().fold(0, |highest, &row| row.max(highest))) < column.len());
    // SAFETY: every row was just checked.
    let bin_of = |row: u16| i32::from(unsafe { *column.get_unchecked(usize::from(row)) });
    // Straight into a register: going through memory, a byte at a time, takes almost twice as long.
    macro_rules! gather {
        ($rows:expr, $($lane:literal)*) => {{
            let bins = _mm_cvtsi32_si128(bin_of($rows[0]));
            $(let bins = _mm_insert_epi8::<$lane>(bins, bin_of($rows[$lane]));)*
            bins
        }};
    }
    for (sides, rows) in sides.iter_mut().zip(groups) {
        let low = gather!(rows[..16], 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
        let high = gather!(rows[16..], 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
        *sides = members(_mm256_set_m128i(high, low), set);
    }
}

/// Like [`find`], with room for the `bits` of a span.
#[inline]
#[target_feature(enable = "avx2,avx512f,avx512bw")]
pub(super) fn find_avx512(groups: &[Group], column: &[u8], set: &LeftBins, bits: &mut Vec<u64>, sides: &mut [u32]) {
    let (rows, span) = (groups.len() * GROUP_ROWS, span(groups, column));
    if groups.len() > 1 && (rows + 1..=CLOSE_SPAN * rows).contains(&span.len()) {
        bits.resize(SPAN_WORDS, 0);
        of_close_rows(groups, span, set, bits, sides);
    } else {
        find(groups, column, set, sides);
    }
}

/// The bins from the first of the rows to the last.
#[inline(always)]
fn span<'a>(groups: &[Group], column: &'a [u8]) -> &'a [u8] {
    &column[groups[0][0].into()..=groups[groups.len() - 1][GROUP_ROWS - 1].into()]
}

/// A bit for each of `bins` that is in `set`.
#[inline]
#[target_feature(enable = "avx2")]
fn members(bins: __m256i, set: &LeftBins) -> u32 {
    let [low_half, high_half]: [__m128i; 2] = cast(*set);
    let byte_index = _mm256_and_si256(_mm256_srli_epi16::<3>(bins), _mm256_set1_epi8(15));
    let look_up = |half| _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(half), byte_index);
    let bytes = _mm256_blendv_epi8(look_up(low_half), look_up(high_half), bins);
    let bits = _mm256_shuffle_epi8(_mm256_set1_epi64x(SINGLE_BITS), _mm256_and_si256(bins, _mm256_set1_epi8(7)));
    _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_and_si256(bytes, bits), bits)) as u32
}

const SINGLE_BITS: i64 = 0x8040_2010_0804_0201_u64 as i64;

#[inline]
#[target_feature(enable = "avx512f,avx512bw")]
fn members_avx512(bins: &[u8; 64], set: &LeftBins) -> u64 {
    let (bins, [low_half, high_half]): (__m512i, [__m128i; 2]) = (cast(*bins), cast(*set));
    let byte_index = _mm512_and_si512(_mm512_srli_epi16::<3>(bins), _mm512_set1_epi8(15));
    let low_bytes = _mm512_shuffle_epi8(_mm512_broadcast_i32x4(low_half), byte_index);
    let bytes =
        _mm512_mask_shuffle_epi8(low_bytes, _mm512_movepi8_mask(bins), _mm512_broadcast_i32x4(high_half), byte_index);
    _mm512_test_epi8_mask(
        bytes,
        _mm512_shuffle_epi8(_mm512_set1_epi64(SINGLE_BITS), _mm512_and_si512(bins, _mm512_set1_epi8(7))),
    )
}

#[target_feature(enable = "avx512f,avx512bw")]
fn of_close_rows(groups: &[Group], span: &[u8], set: &LeftBins, bits: &mut [u64], sides: &mut [u32]) {
    let ((whole, rest), mut last) = (span.as_chunks(), [0; 64]);
    bits.iter_mut().zip(whole).for_each(|(word, bins)| *word = members_avx512(bins, set));
    last[..rest.len()].copy_from_slice(rest);
    bits[whole.len()] = members_avx512(&last, set);
    let (first, bits) = (groups[0][0], cast_slice::<_, u8>(bits));
    for (rows, sides) in groups.iter().zip(sides) {
        let byte = (rows[0] - first) / 8;
        let start = first + 8 * byte;
        *sides = if rows[GROUP_ROWS - 1] - start < 1024 {
            let [low, high]: [__m512i; 2] = pod_read_unaligned(&bits[usize::from(byte)..][..128]);
            let places = _mm512_sub_epi16(cast(*rows), _mm512_set1_epi16(start as i16));
            let words = _mm512_permutex2var_epi16(low, _mm512_srli_epi16::<4>(places), high);
            let chosen = _mm512_sllv_epi16(_mm512_set1_epi16(1), _mm512_and_si512(places, _mm512_set1_epi16(15)));
            _mm512_test_epi16_mask(words, chosen)
        } else {
            singly(rows, first, bits)
        };
    }
}

#[inline(always)]
fn singly(rows: &[u16], first: u16, bits: &[u8]) -> u32 {
    let side = |place: u16| u32::from(bits[usize::from(place / 8)] >> (place % 8) & 1);
    rows.iter().rev().fold(0, |sides, row| sides << 1 | side(row - first))
}
