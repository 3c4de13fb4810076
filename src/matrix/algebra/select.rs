//! Some rows or columns of a matrix.

use std::ops::Range;

use crate::base::buffer::Buffer;
use crate::base::error::ensure;
use crate::base::workers::Workers;
use crate::matrix::construct::checked_indices;
use crate::matrix::store::{Array, COLS, Grouped, LINE_NAMES, Lines, ROWS, Slots, Stored, along, check_shape};
use crate::matrix::{Format, Index};
use crate::{Matrix, MatrixParams, Result};

impl Matrix<'_> {
    /// The listed rows, in the list's order and with its repeats.
    ///
    /// The result is coalesced, and keeps the format, except that a diagonal matrix gives CSR.
    pub fn select_rows<I: Index>(&self, rows: &[I], params: &MatrixParams) -> Result<Matrix<'static>> {
        self.select(ROWS, rows, params)
    }

    /// Like [`Self::select_rows`], for columns.
    pub fn select_cols<I: Index>(&self, cols: &[I], params: &MatrixParams) -> Result<Matrix<'static>> {
        self.select(COLS, cols, params)
    }

    /// Like [`Self::select_rows`], for a range.
    pub fn slice_rows(&self, rows: Range<usize>, params: &MatrixParams) -> Result<Matrix<'static>> {
        self.slice(ROWS, rows, params)
    }

    /// Like [`Self::select_cols`], for a range.
    pub fn slice_cols(&self, cols: Range<usize>, params: &MatrixParams) -> Result<Matrix<'static>> {
        self.slice(COLS, cols, params)
    }

    fn select<I: Index>(&self, axis: usize, lines: &[I], params: &MatrixParams) -> Result<Matrix<'static>> {
        self.derive(params, |matrix, workers| {
            let (lines, _) = checked_indices(lines, axis, Some(self.shape[axis]))?;
            matrix.selected(axis, &Selection::List(&lines), workers)
        })
    }

    fn slice(&self, axis: usize, lines: Range<usize>, params: &MatrixParams) -> Result<Matrix<'static>> {
        let (count, name) = (self.shape[axis], LINE_NAMES[axis]);
        ensure!(lines.start <= lines.end && lines.end <= count, Shape, "{lines:?} is not a range of {count} {name}s");
        self.derive(params, |matrix, workers| matrix.selected(axis, &Selection::Range(lines), workers))
    }
}

enum Selection<'a> {
    List(&'a [u32]),
    Range(Range<usize>),
}

impl Selection<'_> {
    fn len(&self) -> usize {
        match self {
            Self::List(lines) => lines.len(),
            Self::Range(lines) => lines.len(),
        }
    }

    /// The line of the source that is line `at` of the result.
    #[inline]
    fn line(&self, at: usize) -> usize {
        match self {
            Self::List(lines) => lines[at] as usize,
            Self::Range(lines) => lines.start + at,
        }
    }

    /// The entries of `matrix` in the selected lines, and few others.
    fn sift(&self, matrix: &Stored, axis: usize) -> Result<Stored<'static>> {
        match self {
            Self::Range(lines) => matrix.retained(|_, position| lines.contains(&position[axis])),
            Self::List(lines) => {
                // Lines share a mark, so that their number costs nothing.
                let mask = matrix.shape[axis].min(16 * lines.len()).next_power_of_two() - 1;
                let mut marks = Buffer::<u8>::zeroed(mask + 1)?;
                lines.iter().for_each(|&line| marks[line as usize & mask] = 1);
                matrix.retained(|_, position| marks[position[axis] & mask] == 1)
            }
        }
    }

    /// The lines of the result that may have entries.
    fn slots(&self, source: &Slots) -> Result<Slots> {
        let (Self::Range(lines), Slots::Listed(listed)) = (self, source) else { return Ok(Slots::All(self.len())) };
        let within = &listed[source.first_from(lines.start)..source.first_from(lines.end)];
        Array::collect(within.iter().map(|&line| line - lines.start as u32)).map(Slots::Listed)
    }
}

impl Stored<'_> {
    fn selected(&self, axis: usize, selection: &Selection, workers: &Workers) -> Result<Stored<'static>> {
        let shape @ [rows, cols] = check_shape(along(axis, selection.len(), self.shape[1 - axis]))?;
        if self.is_dense() {
            let (entries, source_cols) = (rows.saturating_mul(cols), self.shape[COLS]);
            let origins = (0..rows.min(entries)).flat_map(|row| {
                (0..cols).map(move |col| match axis {
                    ROWS => selection.line(row) * source_cols + col,
                    _ => row * source_cols + selection.line(col),
                })
            });
            return Ok(Stored::dense(shape, self.values.moved(entries, origins.enumerate())?));
        }
        // What has to be sorted is cut down first.
        let source = if self.is_sorted_by[axis] { self.clone() } else { selection.sift(self, axis)? };
        let Grouped { lines: source, values } = source.grouped(axis, workers)?;
        let slots = selection.slots(&source.slots)?;
        let span = |slot| source.span_of_line(selection.line(slots.line(slot)));
        let mut offsets = Buffer::<usize>::zeroed(slots.len() + 1)?;
        (0..slots.len()).for_each(|slot| offsets[slot + 1] = offsets[slot].saturating_add(span(slot).len()));
        let entries = offsets[slots.len()];
        let mut indices = Buffer::zeroed(entries)?;
        let values = values.moved(entries, (0..slots.len()).flat_map(span).enumerate())?;
        for (slot, &[start, end]) in offsets.array_windows().enumerate() {
            indices[start..end].copy_from_slice(&source.indices[span(slot)]);
        }
        let lines = Lines { slots, offsets: offsets.into(), indices: indices.into() };
        let format = if self.format() == Format::Diagonal { Format::Csr } else { self.format() };
        Grouped { lines, values }.into_format(Format::compressed(axis), shape, workers)?.converted(format, workers)
    }
}
