//! Bins stored row by row, for the histogram kernel.
//!
//! A panel holds up to 64 narrow columns or 32 wide ones, so that a row of it is at most one cache line. Its columns
//! are dealt evenly into up to eight tiles, and a row of a tile is one `u64`.

use std::ops::Range;

use super::Width;
use crate::Result;
use crate::base::buffer::Buffer;

const TILE_BYTES: usize = size_of::<u64>();
pub(crate) const PANEL_TILES: usize = 8;

/// The most columns in a panel.
pub(crate) fn panel_columns(width: Width) -> usize {
    TILE_BYTES * PANEL_TILES / width.bytes()
}

/// The columns of each tile in a panel of `columns` columns.
#[inline]
pub(crate) fn tiles(width: Width, columns: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
    deal(columns, (columns * width.bytes()).div_ceil(TILE_BYTES))
}

/// So many `columns` in `count` even parts.
#[inline]
pub(crate) fn deal(columns: usize, count: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
    (0..count).map(move |part| part * columns / count..(part + 1) * columns / count)
}

/// The byte of a row at which each column of such a panel starts.
pub(crate) fn column_bytes(width: Width, columns: usize) -> impl Iterator<Item = usize> {
    let tiles = tiles(width, columns).enumerate();
    tiles.flat_map(move |(tile, columns)| (TILE_BYTES * tile..).step_by(width.bytes()).take(columns.len()))
}

pub(crate) struct Panel {
    pub words: Buffer<u64>,
    /// The words in a row: a power of two, so that no row straddles cache lines.
    pub stride: usize,
}

impl Panel {
    pub fn zeroed(width: Width, rows: usize, columns: usize) -> Result<Self> {
        let stride = tiles(width, columns).len().next_power_of_two();
        Ok(Self { words: Buffer::zeroed(rows.saturating_mul(stride))?, stride })
    }

    /// Makes it a panel of another shape, in the same memory if that is enough. Returns the words of its rows.
    pub fn reshape(&mut self, width: Width, rows: usize, columns: usize) -> Result<&mut [u64]> {
        self.stride = tiles(width, columns).len().next_power_of_two();
        if self.words.len() < rows * self.stride {
            *self = Self::zeroed(width, rows, columns)?;
        }
        Ok(&mut self.words[..rows * self.stride])
    }
}

/// Writes some rows of a panel from the same rows of its columns, whose bins are of that `width`.
pub(crate) fn interleave<B: Copy + Into<u64>>(width: Width, columns: &[&[B]], words: &mut [u64]) {
    const ROWS_IN_CACHE: usize = 256;
    let (stride, bits) = (words.len() / columns[0].len(), 8 * size_of::<B>());
    for (chunk, words) in words.chunks_mut(ROWS_IN_CACHE * stride).enumerate() {
        for (tile, range) in tiles(width, columns.len()).enumerate() {
            let mut packed = [0u64; ROWS_IN_CACHE];
            for (place, column) in columns[range].iter().enumerate() {
                let bins = &column[chunk * ROWS_IN_CACHE..];
                packed.iter_mut().zip(bins).for_each(|(word, &bin)| *word |= bin.into() << (bits * place));
            }
            words.chunks_exact_mut(stride).zip(packed).for_each(|(row, word)| row[tile] = word);
        }
    }
}
