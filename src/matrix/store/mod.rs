//! A matrix as the algebra sees it: 32-bit indices, `f32` or `f64` values, and what is known of their order.
//!
//! CSR and CSC are one form, whose lines run along an *axis*: [`ROWS`] or [`COLS`]. So is all the code that takes them.

mod array;
mod group;
mod lines;
mod slots;
mod sort;
mod values;

use std::sync::Arc;

use once_cell::race::OnceBool;

pub(crate) use self::array::{Array, take};
pub(crate) use self::group::Grouped;
pub(crate) use self::lines::{Lines, blocks};
pub(crate) use self::slots::Slots;
pub use self::values::Values;
pub(crate) use self::values::{Number, with_number};
use super::Format;
use crate::Result;
use crate::base::error::ensure;
use crate::base::limits::MAX_MATRIX_SIDE;
use crate::base::workers::Workers;

pub(crate) const ROWS: usize = 0;
pub(crate) const COLS: usize = 1;
/// What a line is called along each axis.
pub(crate) const LINE_NAMES: [&str; 2] = ["row", "column"];

#[derive(Clone)]
pub(crate) struct Stored<'a> {
    pub shape: [usize; 2],
    pub pattern: Pattern<'a>,
    pub values: Values<'a>,
    /// For each axis, whether the entries are known to rise by its line and then within it, so that none repeats.
    pub is_sorted_by: [bool; 2],
    /// Whether a position repeats, once a sort has shown it.
    has_duplicates: Arc<OnceBool>,
}

#[derive(Clone)]
pub(crate) enum Pattern<'a> {
    /// The row and the column of each entry.
    Coordinates([Array<'a, u32>; 2]),
    /// Lines along an axis.
    Compressed(usize, Lines<'a>),
    Diagonal,
    Dense,
}

impl<'a> Stored<'a> {
    pub fn new(shape: [usize; 2], pattern: Pattern<'a>, values: Values<'a>, is_sorted_by: [bool; 2]) -> Self {
        Self { shape, pattern, values, is_sorted_by, has_duplicates: Arc::default() }
    }

    pub fn dense(shape: [usize; 2], values: Values<'a>) -> Self {
        Self::new(shape, Pattern::Dense, values, [true, false])
    }

    pub fn diagonal(shape: [usize; 2], values: Values<'a>) -> Self {
        Self::new(shape, Pattern::Diagonal, values, [true; 2])
    }

    pub fn with_values(&self, values: Values<'a>) -> Self {
        Self { values, ..self.clone() }
    }

    pub fn format(&self) -> Format {
        match self.pattern {
            Pattern::Coordinates(_) => Format::Coo,
            Pattern::Compressed(axis, _) => Format::compressed(axis),
            Pattern::Diagonal => Format::Diagonal,
            Pattern::Dense => Format::Dense,
        }
    }

    pub fn is_dense(&self) -> bool {
        matches!(self.pattern, Pattern::Dense)
    }

    pub fn entries(&self) -> usize {
        self.values.entries()
    }

    pub fn owned(&self) -> Result<Stored<'static>> {
        let pattern = match &self.pattern {
            Pattern::Coordinates([rows, cols]) => Pattern::Coordinates([rows.owned()?, cols.owned()?]),
            Pattern::Compressed(axis, lines) => Pattern::Compressed(*axis, lines.owned()?),
            Pattern::Diagonal => Pattern::Diagonal,
            Pattern::Dense => Pattern::Dense,
        };
        let Self { shape, is_sorted_by, .. } = *self;
        let has_duplicates = self.has_duplicates.clone();
        Ok(Stored { shape, pattern, values: self.values.owned()?, is_sorted_by, has_duplicates })
    }

    /// Copies nothing, unless the matrix is dense.
    pub fn transposed(&self) -> Result<Self> {
        let ([rows, cols], [by_row, by_col]) = (self.shape, self.is_sorted_by);
        let pattern = match self.pattern.clone() {
            Pattern::Coordinates([rows, cols]) => Pattern::Coordinates([cols, rows]),
            Pattern::Compressed(axis, lines) => Pattern::Compressed(1 - axis, lines),
            Pattern::Diagonal => Pattern::Diagonal,
            Pattern::Dense => {
                let moves = self.positions().enumerate().map(|(entry, [row, col])| (col * rows + row, entry));
                return Ok(Self::dense([cols, rows], self.values.moved(self.entries(), moves)?));
            }
        };
        Ok(Self { shape: [cols, rows], pattern, is_sorted_by: [by_col, by_row], ..self.clone() })
    }

    /// The row and column of each entry. Consumed by `for_each` or the like, it is a plain loop over one format.
    pub fn positions(&self) -> impl Iterator<Item = [usize; 2]> {
        let (mut listed, mut compressed, mut diagonal, mut dense_rows) = (None, None, 0, 0);
        match &self.pattern {
            Pattern::Coordinates([rows, cols]) => listed = Some(rows.iter().zip(&**cols)),
            Pattern::Compressed(axis, lines) => compressed = Some((*axis, lines)),
            Pattern::Diagonal => diagonal = self.entries(),
            Pattern::Dense => dense_rows = self.shape[ROWS].min(self.entries()),
        }
        let compressed = compressed.into_iter().flat_map(|(axis, lines)| {
            (0..lines.slots.len()).flat_map(move |slot| {
                let line = lines.slots.line(slot);
                lines.indices[lines.span(slot)].iter().map(move |&index| along(axis, line, index as usize))
            })
        });
        let cols = self.shape[COLS];
        (listed.into_iter().flatten().map(|(&row, &col)| [row as usize, col as usize]))
            .chain(compressed)
            .chain((0..diagonal).map(|at| [at; 2]))
            .chain((0..dense_rows).flat_map(move |row| (0..cols).map(move |col| [row, col])))
    }

    /// The line along `axis` of each entry.
    pub fn lines_of_entries(&self, axis: usize, workers: &Workers) -> Result<Array<'a, u32>> {
        match &self.pattern {
            Pattern::Coordinates(coordinates) => Ok(coordinates[axis].clone()),
            Pattern::Compressed(own, lines) if *own == axis => lines.expanded(workers),
            Pattern::Compressed(_, lines) => Ok(lines.indices.clone()),
            Pattern::Diagonal => Array::collect(0..self.entries() as u32),
            Pattern::Dense => {
                let cols = self.shape[COLS];
                Array::collect((0..self.entries()).map(|at| if axis == ROWS { at / cols } else { at % cols } as u32))
            }
        }
    }
}

/// A pair for rows and columns that has `own` at `axis`.
#[inline(always)]
pub(crate) fn along<T>(axis: usize, own: T, other: T) -> [T; 2] {
    if axis == ROWS { [own, other] } else { [other, own] }
}

pub(crate) fn check_shape(shape: [usize; 2]) -> Result<[usize; 2]> {
    let [rows, cols] = shape;
    ensure!(
        rows.max(cols) <= MAX_MATRIX_SIDE,
        Shape,
        "a matrix can't be {rows} x {cols}; a side is at most {MAX_MATRIX_SIDE}"
    );
    Ok(shape)
}
