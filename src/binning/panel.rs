//! Bins stored row by row, for the histogram kernel.
//!
//! A panel holds up to 64 columns, so that a row of it is at most one cache line. Its columns are dealt evenly into
//! tiles of up to eight, and a row of a tile is one `u64`.

use std::ops::Range;

use crate::Result;
use crate::base::buffer::Buffer;

pub(crate) const TILE_COLUMNS: usize = 8;
pub(crate) const PANEL_TILES: usize = 8;
pub(crate) const PANEL_COLUMNS: usize = TILE_COLUMNS * PANEL_TILES;

/// The columns of each tile in a panel of `columns` columns.
#[inline]
pub(crate) fn tiles(columns: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
    let count = columns.div_ceil(TILE_COLUMNS);
    (0..count).map(move |tile| tile * columns / count..(tile + 1) * columns / count)
}

pub(crate) struct Panel {
    pub words: Buffer<u64>,
    /// The words in a row: a power of two, so that no row straddles cache lines.
    pub stride: usize,
}

impl Panel {
    pub fn zeroed(rows: usize, columns: usize) -> Result<Self> {
        let stride = tiles(columns).len().next_power_of_two();
        Ok(Self { words: Buffer::zeroed(rows.saturating_mul(stride))?, stride })
    }
}

/// Writes some rows of a panel from the same rows of its columns.
pub(crate) fn interleave(columns: &[&mut [u8]], words: &mut [u64]) {
    const ROWS_IN_CACHE: usize = 256;
    let stride = words.len() / columns[0].len();
    for (chunk, words) in words.chunks_mut(ROWS_IN_CACHE * stride).enumerate() {
        for (tile, range) in tiles(columns.len()).enumerate() {
            let mut packed = [0u64; ROWS_IN_CACHE];
            for (byte, column) in columns[range].iter().enumerate() {
                let bins = &column[chunk * ROWS_IN_CACHE..];
                packed.iter_mut().zip(bins).for_each(|(word, &bin)| *word |= u64::from(bin) << (8 * byte));
            }
            words.chunks_exact_mut(stride).zip(packed).for_each(|(row, word)| row[tile] = word);
        }
    }
}
