//! Matrices side by side, or one above another.

use super::workers_for;
use crate::base::buffer::Buffer;
use crate::base::error::ensure;
use crate::matrix::store::{COLS, LINE_NAMES, Number, Pattern, ROWS, Stored, along, check_shape, take, with_number};
use crate::matrix::{Format, Values};
use crate::{Matrix, MatrixParams, Result};

impl Matrix<'static> {
    /// `parts` side by side: dense if all are, and otherwise coalesced CSR with every entry of each.
    pub fn hstack(parts: &[&Matrix], params: &MatrixParams) -> Result<Self> {
        stack(parts, COLS, params)
    }

    /// Likewise, one above another.
    pub fn vstack(parts: &[&Matrix], params: &MatrixParams) -> Result<Self> {
        stack(parts, ROWS, params)
    }
}

/// The lines along `axis` of one part after another.
fn stack(parts: &[&Matrix], axis: usize, params: &MatrixParams) -> Result<Matrix<'static>> {
    ensure!(!parts.is_empty(), Shape, "there are no matrices to stack");
    let parts = parts.iter().map(|part| part.stored()).collect::<Result<Vec<_>>>()?;
    let (first, name) = (&parts[0], LINE_NAMES[1 - axis]);
    for (at, part) in parts.iter().enumerate() {
        first.values.check_alike(&part.values)?;
        let (needed, given) = (first.shape[1 - axis], part.shape[1 - axis]);
        ensure!(given == needed, Shape, "matrix {at} has {given} {name}s, but matrix 0 has {needed}");
    }
    let shape = check_shape(along(axis, parts.iter().map(|part| part.shape[axis]).sum(), first.shape[1 - axis]))?;
    let entries: usize = parts.iter().map(Stored::entries).sum();
    let (workers, are_dense) = (workers_for(entries, params)?, parts.iter().all(Stored::is_dense));
    let turns = if are_dense && axis == COLS { shape[ROWS].min(entries) } else { 1 };
    let values = with_number!(first.values.value_type(), T => interleaved::<T>(&parts, entries, turns)?);
    if are_dense {
        return Stored::dense(shape, values).into_matrix();
    }

    let mut coordinates = [Buffer::zeroed(entries)?, Buffer::zeroed(entries)?];
    let ([rows, cols], mut entry, mut shift) = (coordinates.each_mut().map(|lines| &mut **lines), 0, [0; 2]);
    for part in &parts {
        part.positions().for_each(|[row, col]| {
            (rows[entry], cols[entry]) = ((row + shift[ROWS]) as u32, (col + shift[COLS]) as u32);
            entry += 1;
        });
        shift[axis] += part.shape[axis];
    }
    let is_sorted_by = along(axis, parts.iter().all(|part| part.is_sorted_by[axis]), false);
    let listed = Stored::new(shape, Pattern::Coordinates(coordinates.map(Into::into)), values, is_sorted_by);
    listed.converted(Format::Csr, &workers)?.into_matrix()
}

/// The values of `parts`, each of which gives an equal share of its own in each of so many `turns`.
fn interleaved<T: Number>(parts: &[Stored], entries: usize, turns: usize) -> Result<Values<'static>> {
    let width = parts[0].values.components();
    let mut out = Buffer::<T>::zeroed(entries.saturating_mul(width))?;
    let sources = parts.iter().map(|part| part.values.numbers::<T>()).filter(|numbers| !numbers.is_empty());
    let (sources, mut rest) = (Vec::from_iter(sources), &mut *out);
    for turn in 0..turns {
        for numbers in &sources {
            let share = numbers.len() / turns;
            take(&mut rest, share).copy_from_slice(&numbers[turn * share..][..share]);
        }
    }
    Ok(Values::new::<T>(out, width))
}
