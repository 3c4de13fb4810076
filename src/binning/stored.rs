//! One feature's bins for a run of rows, in any of the forms that they are stored in.

use std::ops::Range;

use super::Bin;
use crate::Result;
use crate::base::buffer::Buffer;

#[derive(Clone, Copy)]
pub(crate) enum Column<'a> {
    /// A byte for each row.
    Narrow(&'a [u8]),
    /// Two, for a feature with more bins.
    Wide(&'a [Bin]),
    Sparse(SparseColumn<'a>),
}

/// Only the rows that are outside one `background` bin, in increasing order.
#[derive(Clone, Copy)]
pub(crate) struct SparseColumn<'a> {
    pub rows: &'a [u32],
    pub bins: &'a [Bin],
    pub background: Bin,
}

impl Column<'_> {
    /// Writes each row's bin, which must fit a byte.
    pub fn copy_bytes(self, out: &mut [u8]) {
        match self {
            Self::Narrow(bins) => out.copy_from_slice(bins),
            Self::Wide(_) => unreachable!("a wide column's bins take two bytes"),
            Self::Sparse(SparseColumn { rows, bins, background }) => {
                out.fill(background as u8);
                rows.iter().zip(bins).for_each(|(&row, &bin)| out[row as usize] = bin as u8);
            }
        }
    }
}

impl SparseColumn<'_> {
    /// The part for some of its rows.
    pub fn within(self, rows: Range<usize>) -> Self {
        let [start, end] = [rows.start, rows.end].map(|bound| self.rows.partition_point(|&row| (row as usize) < bound));
        Self { rows: &self.rows[start..end], bins: &self.bins[start..end], ..self }
    }
}

/// A row's bin in one of several sparse columns.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub column: u32,
    pub row: u32,
    pub bin: Bin,
}

/// Sparse columns, one after another.
pub(crate) struct SparseColumns {
    /// The entries before each column, and then all of them.
    pub starts: Buffer<usize>,
    pub rows: Buffer<u32>,
    pub bins: Buffer<Bin>,
}

impl SparseColumns {
    /// Sorts `entries` into their `columns`. Within each column they must come in order of row.
    pub fn new(columns: usize, entries: impl Iterator<Item = Entry> + Clone) -> Result<Self> {
        // One place ahead, so that filling a column moves its start to where it belongs.
        let mut starts = Buffer::<usize>::zeroed(columns + 1)?;
        let nexts = &mut starts[1..];
        entries.clone().for_each(|entry| nexts[entry.column as usize] += 1);
        let total = nexts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        let (mut rows, mut bins) = (Buffer::zeroed(total)?, Buffer::zeroed(total)?);
        let (row_slots, bin_slots) = (&mut rows[..], &mut bins[..]);
        entries.for_each(|Entry { column, row, bin }| {
            let next = &mut nexts[column as usize];
            (row_slots[*next], bin_slots[*next]) = (row, bin);
            *next += 1;
        });
        Ok(Self { starts, rows, bins })
    }

    pub fn column(&self, column: usize, background: Bin) -> SparseColumn<'_> {
        let entries = self.starts[column]..self.starts[column + 1];
        SparseColumn { rows: &self.rows[entries.clone()], bins: &self.bins[entries], background }
    }
}
