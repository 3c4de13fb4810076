//! The matrix product, and its kernel for two sparse matrices.

use std::ops::Range;

use super::spmm::spmm;
use super::workers_for;
use crate::base::buffer::Buffer;
use crate::base::error::ensure;
use crate::base::workers::Workers;
use crate::matrix::store::{COLS, Grouped, Lines, Number, ROWS, Slots, Stored, take, with_number};
use crate::matrix::{Format, Values};
use crate::simd::Isa;
use crate::{Matrix, MatrixParams, Result};

impl Matrix<'_> {
    /// The matrix product. It is dense if either operand is, and then vector values multiply component by component.
    ///
    /// Two sparse matrices must hold scalars. Their product is coalesced CSR, with an entry wherever two of theirs
    /// meet, or diagonal if both are.
    pub fn matmul(&self, right: &Matrix, params: &MatrixParams) -> Result<Matrix<'static>> {
        let ([rows, inner], [right_rows, cols]) = (self.shape, right.shape);
        let (left, right, isa) = (self.stored()?, right.stored()?, Isa::select(params.simd)?);
        left.values.check_alike(&right.values)?;
        ensure!(
            inner == right_rows,
            Shape,
            "a {rows} x {inner} matrix can't multiply one that is {right_rows} x {cols}"
        );
        let workers = workers_for(self.size().saturating_mul(right.entries().div_ceil(inner.max(1))), params)?;
        let product = match (left.format(), right.format()) {
            (_, Format::Dense) => spmm(&left, &right, isa, &workers)?,
            (Format::Dense, _) => spmm(&right.transposed()?, &left.transposed()?, isa, &workers)?.transposed()?,
            formats => {
                ensure!(self.components() == 1, Type, "the product of two sparse matrices needs scalar values");
                with_number!(self.value_type(), T => match formats {
                    (Format::Diagonal, Format::Diagonal) => of_diagonals::<T>(&left, &right)?,
                    _ => of_sparse::<T>(&left, &right, &workers)?.into_format(Format::Csr, [rows, cols], &workers)?,
                })
            }
        };
        product.into_matrix()
    }
}

fn of_diagonals<T: Number>(left: &Stored, right: &Stored) -> Result<Stored<'static>> {
    let mut out = Buffer::<T>::zeroed(left.shape[ROWS].min(right.shape[COLS]))?;
    let pairs = left.values.numbers::<T>().iter().zip(right.values.numbers::<T>());
    out.iter_mut().zip(pairs).for_each(|(out, (&a, &b))| *out = a * b);
    Ok(Stored::diagonal([left.shape[ROWS], right.shape[COLS]], Values::new::<T>(out, 1)))
}

/// Row by row, adding up the rows of `right` that each names. A first pass counts, so that too large a result is
/// refused before any of it is written.
fn of_sparse<T: Number>(left: &Stored, right: &Stored, workers: &Workers) -> Result<Grouped<'static>> {
    let (cols, left, mut right) = (right.shape[COLS], left.grouped(ROWS, workers)?, right.grouped(ROWS, workers)?);
    let columns;
    (columns, right.lines.indices) = Slots::assign(right.lines.indices, cols)?;
    let factors = Factors { left: &left.lines, right: &right.lines };
    let shares = left.lines.shares(workers);
    let scratches = |sums: usize| -> Result<Vec<(Buffer<u32>, Buffer<T>)>> {
        (0..workers.count()).map(|_| Ok((Buffer::zeroed(columns.len())?, Buffer::zeroed(sums)?))).collect()
    };

    let mut offsets = Buffer::<usize>::zeroed(left.lines.slots.len() + 1)?;
    let mut rest = &mut offsets[1..];
    let tasks = shares.iter().map(|slots| slots.clone().zip(take(&mut rest, slots.len())));
    workers.map_with(&mut scratches(0)?, tasks, |(seen, _), rows| {
        rows.for_each(|(slot, len)| factors.for_each_pair(slot, seen, |_, _, _, is_new| *len += usize::from(is_new)));
    });
    let entries = offsets.iter_mut().fold(0, |total, offset| {
        *offset += total;
        *offset
    });

    let (mut indices, mut numbers) = (Buffer::<u32>::zeroed(entries)?, Buffer::<T>::zeroed(entries)?);
    let (mut indices_left, mut numbers_left) = (&mut *indices, &mut *numbers);
    let len = |slots: &Range<usize>| offsets[slots.end] - offsets[slots.start];
    let tasks =
        shares.iter().map(|slots| (slots, take(&mut indices_left, len(slots)), take(&mut numbers_left, len(slots))));
    let (a, b) = (left.values.numbers::<T>(), right.values.numbers::<T>());
    workers.map_with(&mut scratches(columns.len())?, tasks, |(seen, sums), (slots, mut indices, mut numbers)| {
        let sums = &mut **sums;
        for slot in slots.clone() {
            let (indices, mut found) = (take(&mut indices, len(&(slot..slot + 1))), 0);
            factors.for_each_pair(slot, seen, |left_entry, right_entry, column, is_new| {
                if is_new {
                    indices[found] = column as u32;
                    found += 1;
                }
                sums[column] += a[left_entry] * b[right_entry];
            });
            indices.sort_unstable();
            for (index, number) in indices.iter_mut().zip(take(&mut numbers, found)) {
                *number = std::mem::replace(&mut sums[*index as usize], T::ZERO);
                *index = columns.line(*index as usize) as u32;
            }
        }
    });
    let lines = Lines { slots: left.lines.slots.clone(), offsets: offsets.into(), indices: indices.into() };
    Ok(Grouped { lines, values: Values::new::<T>(numbers, 1) })
}

struct Factors<'a> {
    left: &'a Lines<'a>,
    right: &'a Lines<'a>,
}

impl Factors<'_> {
    /// Visits each left and right entry that meet in the row at `slot`, with their column and whether it is new to the
    /// row. `seen` holds, for each column, the last slot that had it, plus 1.
    #[inline(always)]
    fn for_each_pair(&self, slot: usize, seen: &mut [u32], mut visit: impl FnMut(usize, usize, usize, bool)) {
        let (inner, columns, mark) = (&*self.left.indices, &*self.right.indices, slot as u32 + 1);
        for left_entry in self.left.span(slot) {
            for right_entry in self.right.span_of_line(inner[left_entry] as usize) {
                let column = columns[right_entry] as usize;
                visit(left_entry, right_entry, column, std::mem::replace(&mut seen[column], mark) != mark);
            }
        }
    }
}
