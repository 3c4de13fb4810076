//! From any format to sorted lines without duplicates, and back. Most operations are written for that form alone.

use super::sort::Unsorted;
use super::{Array, Lines, Pattern, Slots, Stored, Values, along};
use crate::Result;
use crate::base::buffer::Buffer;
use crate::base::workers::Workers;
use crate::matrix::Format;

/// Entries in lines whose indices rise.
#[derive(Clone)]
pub(crate) struct Grouped<'a> {
    pub lines: Lines<'a>,
    pub values: Values<'a>,
}

impl<'a> Grouped<'a> {
    /// As COO, CSR or CSC. The lines must run along the format's axis.
    pub fn into_format(self, format: Format, shape: [usize; 2], workers: &Workers) -> Result<Stored<'a>> {
        let pattern = match format {
            Format::Coo => Pattern::Coordinates([self.lines.expanded(workers)?, self.lines.indices]),
            _ => Pattern::Compressed(format.axis(), self.lines),
        };
        Ok(Stored::new(shape, pattern, self.values, along(format.axis(), true, false)))
    }
}

impl<'a> Stored<'a> {
    /// Sorts and copies only what it must. Duplicates are added in stored order.
    pub fn grouped(&self, axis: usize, workers: &Workers) -> Result<Grouped<'a>> {
        if self.is_sorted_by[axis] {
            return Ok(Grouped { lines: self.runs(axis, workers)?, values: self.values.clone() });
        }
        let (slots, slot_of_entry) = Slots::assign(self.lines_of_entries(axis, workers)?, self.shape[axis])?;
        let unsorted = Unsorted {
            slots,
            slot_of_entry: &slot_of_entry,
            indices: &self.lines_of_entries(1 - axis, workers)?,
            line_len: self.shape[1 - axis],
            are_indices_sorted: self.is_sorted_by[1 - axis],
            values: &self.values,
        };
        let grouped = unsorted.coalesce(workers)?;
        self.has_duplicates.get_or_init(|| grouped.values.entries() < self.entries());
        Ok(grouped)
    }

    /// The pattern as lines along `axis`, given that the entries of each are together and that the lines rise.
    pub fn runs(&self, axis: usize, workers: &Workers) -> Result<Lines<'a>> {
        match &self.pattern {
            Pattern::Compressed(own, lines) if *own == axis => Ok(lines.clone()),
            _ => {
                let indices = self.lines_of_entries(1 - axis, workers)?;
                Lines::of_runs(self.lines_of_entries(axis, workers)?, self.shape[axis], indices, workers)
            }
        }
    }

    /// In the same format, sorted along its axis.
    pub fn coalesced(&self, workers: &Workers) -> Result<Self> {
        let format = self.format();
        if self.is_sorted_by[format.axis()] {
            return Ok(self.clone());
        }
        self.grouped(format.axis(), workers)?.into_format(format, self.shape, workers)
    }

    /// The matrix as it is or, if it has duplicates, coalesced.
    pub fn distinct(&self, workers: &Workers) -> Result<Self> {
        if self.is_sorted_by.contains(&true) || self.has_duplicates.get() == Some(false) {
            return Ok(self.clone());
        }
        let coalesced = self.coalesced(workers)?;
        Ok(if coalesced.entries() < self.entries() { coalesced } else { self.clone() })
    }

    /// [`Self::distinct`], with the values that `compute` gives for its entries when they are grouped along `axis`.
    pub fn recomputed(
        &self,
        axis: usize,
        workers: &Workers,
        compute: impl FnOnce(Grouped<'a>) -> Result<Values<'static>>,
    ) -> Result<Self> {
        let source = self.distinct(workers)?;
        if source.is_sorted_by[axis] {
            return Ok(source.with_values(compute(source.grouped(axis, workers)?)?));
        }
        // The entries' own numbers go through the sort in place of their values.
        let entries = source.entries();
        let numbered = Values::new::<f64>(Array::collect((0..entries).map(|entry| entry as f64))?, 1);
        let Grouped { lines, values: numbered } = source.with_values(numbered).grouped(axis, workers)?;
        let origins = || numbered.numbers::<f64>().iter().map(|&entry| entry as usize);
        let computed = compute(Grouped { lines, values: source.values.moved(entries, origins().enumerate())? })?;
        Ok(source.with_values(computed.moved(entries, origins().zip(0..))?))
    }

    /// As COO, the entries for whose number and position `keep` holds, in the same order.
    pub fn retained(&self, keep: impl Fn(usize, [usize; 2]) -> bool) -> Result<Stored<'static>> {
        let kept = || self.positions().enumerate().filter(|&(entry, position)| keep(entry, position));
        let count = kept().count();
        let (mut rows, mut cols) = (Buffer::zeroed(count)?, Buffer::zeroed(count)?);
        let (rows_out, cols_out) = (&mut *rows, &mut *cols);
        let moves = kept().enumerate().map(|(to, (from, [row, col]))| {
            (rows_out[to], cols_out[to]) = (row as u32, col as u32);
            (to, from)
        });
        let values = self.values.moved(count, moves)?;
        Ok(Stored::new(self.shape, Pattern::Coordinates([rows.into(), cols.into()]), values, self.is_sorted_by))
    }
}
