//! Making a matrix from a copy of the caller's arrays, which are checked on the way.

use super::store::{Array, COLS, LINE_NAMES, Lines, Pattern, ROWS, Slots, Stored, along, check_shape};
use super::{Format, Index, Matrix, ValueType, Values};
use crate::base::buffer::Buffer;
use crate::base::error::ensure;
use crate::base::limits::MAX_MATRIX_SIDE;
use crate::{Error, Result};

const NEEDS_A_SHAPE: &str = "a matrix without entries needs to be given a shape";

impl Matrix<'static> {
    /// A COO matrix: entry `e` is at `(rows[e], cols[e])`. The order is free, and entries of one position add up.
    ///
    /// Without `values`, each is 1. Without a `shape`, it is the smallest that holds the entries.
    pub fn from_coo<I: Index>(
        rows: &[I],
        cols: &[I],
        values: Option<Values>,
        shape: Option<[usize; 2]>,
    ) -> Result<Self> {
        ensure!(
            rows.len() == cols.len(),
            Shape,
            "there are {} row indices, but {} column indices",
            rows.len(),
            cols.len()
        );
        let values = values_for(rows.len(), values, shape)?;
        let (rows, height) = checked_indices(rows, ROWS, shape.map(|shape| shape[ROWS]))?;
        let (cols, width) = checked_indices(cols, COLS, shape.map(|shape| shape[COLS]))?;
        let rise = |first: &[u32], second: &[u32]| first.iter().zip(second).is_sorted_by(|a, b| a < b);
        let is_sorted_by = [rise(&rows, &cols), rise(&cols, &rows)];
        Stored::new([height, width], Pattern::Coordinates([rows, cols]), values, is_sorted_by).into_matrix()
    }

    /// A CSR matrix: row `r` has the entries `offsets[r]..offsets[r + 1]`. Otherwise like [`Self::from_coo`].
    pub fn from_csr<I: Index>(
        offsets: &[I],
        cols: &[I],
        values: Option<Values>,
        shape: Option<[usize; 2]>,
    ) -> Result<Self> {
        compressed(ROWS, offsets, cols, values, shape)
    }

    /// A CSC matrix: column `c` has the entries `offsets[c]..offsets[c + 1]`. Otherwise like [`Self::from_coo`].
    pub fn from_csc<I: Index>(
        offsets: &[I],
        rows: &[I],
        values: Option<Values>,
        shape: Option<[usize; 2]>,
    ) -> Result<Self> {
        compressed(COLS, offsets, rows, values, shape)
    }

    /// A diagonal matrix, with as many values as its shorter side is long. Without a `shape`, it is square.
    pub fn from_diagonal(values: Values, shape: Option<[usize; 2]>) -> Result<Self> {
        let given = values.entries();
        ensure!(given > 0 || shape.is_some(), Shape, "{NEEDS_A_SHAPE}");
        let [rows, cols] = check_shape(shape.unwrap_or([given; 2]))?;
        let needed = rows.min(cols);
        ensure!(given == needed, Shape, "the diagonal of a {rows} x {cols} matrix has {needed} values, not {given}");
        Stored::diagonal([rows, cols], values).into_matrix()
    }

    /// A diagonal matrix of ones.
    pub fn identity(shape: [usize; 2], value_type: ValueType, components: usize) -> Result<Self> {
        let [rows, cols] = check_shape(shape)?;
        Self::from_diagonal(Values::ones(rows.min(cols), value_type, components)?, Some(shape))
    }

    /// A dense matrix, from its values row by row.
    pub fn from_dense(values: Values, shape: [usize; 2]) -> Result<Self> {
        let ([rows, cols], given) = (check_shape(shape)?, values.entries());
        let needed = rows.saturating_mul(cols);
        ensure!(given == needed, Shape, "a dense {rows} x {cols} matrix has {needed} values, not {given}");
        Stored::dense(shape, values).into_matrix()
    }
}

impl Matrix<'_> {
    /// The same pattern, with other values for its entries in their order. They may be of another type or length.
    pub fn with_values(&self, values: Values) -> Result<Matrix<'static>> {
        self.stored()?.with_values(values_for(self.nnz(), Some(values), Some(self.shape))?).into_matrix()
    }
}

/// A CSR or CSC matrix that takes over its arrays, which must be well formed.
pub fn adopt_compressed(
    format: Format,
    shape: [usize; 2],
    (offsets, indices, values): (Vec<usize>, Vec<u32>, Vec<f32>),
) -> Result<Matrix<'static>> {
    let axis = format.axis();
    let lines = Lines {
        slots: Slots::All(check_shape(shape)?[axis]),
        offsets: Buffer::Heap(offsets).into(),
        indices: Buffer::Heap(indices).into(),
    };
    let is_sorted_by = along(axis, lines.are_sorted(), false);
    Stored::new(shape, Pattern::Compressed(axis, lines), Values::new(Buffer::Heap(values), 1), is_sorted_by)
        .into_matrix()
}

fn compressed<I: Index>(
    axis: usize,
    offsets: &[I],
    indices: &[I],
    values: Option<Values>,
    shape: Option<[usize; 2]>,
) -> Result<Matrix<'static>> {
    let (entries, name) = (indices.len(), LINE_NAMES[axis]);
    let values = values_for(entries, values, shape)?;
    check_offsets(offsets, entries, name)?;
    let (indices, line_len) = checked_indices(indices, 1 - axis, shape.map(|shape| shape[1 - axis]))?;
    let given = offsets.len() - 1;
    let count = shape.map_or(given, |shape| shape[axis]);
    ensure!(given <= count, Shape, "the offsets are of {given} {name}s, but the shape has {count}");
    let shape = check_shape(along(axis, count, line_len))?;
    let slots = match Slots::would_be_vast(count, given + entries) {
        true => Slots::Listed(Array::collect(0..given as u32)?),
        false => Slots::All(count),
    };
    let offsets = Array::collect((0..slots.len() + 1).map(|slot| offsets[slot.min(given)].to_usize()))?;
    let lines = Lines { slots, offsets, indices };
    let is_sorted_by = along(axis, lines.are_sorted(), false);
    Stored::new(shape, Pattern::Compressed(axis, lines), values, is_sorted_by).into_matrix()
}

fn values_for(entries: usize, values: Option<Values>, shape: Option<[usize; 2]>) -> Result<Values> {
    shape.map(check_shape).transpose()?;
    let values = values.map_or_else(|| Values::ones(entries, ValueType::F64, 1), Ok)?;
    ensure!(values.entries() == entries, Shape, "there are {} values for {entries} entries", values.entries());
    ensure!(entries > 0 || shape.is_some(), Shape, "{NEEDS_A_SHAPE}");
    Ok(values)
}

fn check_offsets<I: Index>(offsets: &[I], entries: usize, name: &str) -> Result<()> {
    let (Some(first), Some(last)) = (offsets.first(), offsets.last()) else {
        return Err(Error::Value(format!("there are no offsets; there must be one more than there are {name}s")));
    };
    ensure!(first.to_usize() == 0, Value, "the first offset is {first}; it must be 0");
    for (line, &[start, end]) in offsets.array_windows().enumerate() {
        let rises = !end.is_negative() && start.to_usize() <= end.to_usize();
        ensure!(rises, Value, "the offsets of {name} {line} fall, from {start} to {end}");
    }
    ensure!(last.to_usize() == entries, Value, "the last offset is {last}, but there are {entries} entries");
    Ok(())
}

/// `indices` of lines along `axis`, and the number of such lines: `count`, or else just enough.
pub(super) fn checked_indices<I: Index>(
    indices: &[I],
    axis: usize,
    count: Option<usize>,
) -> Result<(Array<'static, u32>, usize)> {
    let (bound, name) = (count.unwrap_or(MAX_MATRIX_SIDE), LINE_NAMES[axis]);
    // The bound fits, so an index that is cut down to it stays out of range.
    let narrow = Array::collect(indices.iter().map(|index| index.to_usize().min(bound) as u32))?;
    let needed = narrow.iter().copied().max().map_or(0, |largest| largest as usize + 1);
    if needed <= bound {
        return Ok((narrow, count.unwrap_or(needed)));
    }
    let at = narrow.iter().take_while(|&&index| (index as usize) < bound).count();
    let subject = format!("the {name} index at position {at} is {}", indices[at]);
    Err(match count {
        _ if indices[at].is_negative() => Error::Value(format!("{subject}; it can't be negative")),
        Some(count) => Error::Shape(format!("{subject}, but there are {count} {name}s")),
        None => Error::Shape(format!("{subject}, but a matrix has at most {MAX_MATRIX_SIDE} {name}s")),
    })
}
