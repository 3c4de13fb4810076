//! A matrix times a dense one.
//!
//! Each number of the result is a sum from 0, by rising column, that one thread makes. So it has the same bits whether
//! rows are gathered or columns scattered.

use std::ops::Range;

use crate::base::error::ensure;
use crate::base::workers::{Workers, ranges};
use crate::matrix::store::{Array, COLS, Grouped, Number, ROWS, Slots, Stored, take, with_number};
use crate::matrix::{ValueType, Values};
use crate::simd::{Isa, prefetch_near};
use crate::{Matrix, Result};

/// So few rows that what one tile reads of them is still in cache for the next.
const TILE_ROWS: usize = 64;
/// How many entries ahead the rows of a dense matrix are fetched: enough to cover a miss to memory.
const LOOKAHEAD: usize = 24;
/// Likewise for the entries themselves, which go by much faster.
const STREAM_LOOKAHEAD: usize = 256;
const CACHE_LINE: usize = 64;

impl Matrix<'_> {
    /// Sets `out` to this matrix of `f64` scalars times `x`. Both have `k` columns, and are row-major.
    pub(crate) fn spmm_into(&self, x: &[f64], k: usize, out: &mut [f64], workers: &Workers) -> Result<()> {
        multiply_slices(&self.stored()?, x, k, out, workers)
    }

    /// Likewise for the transpose.
    pub(crate) fn spmm_transposed_into(&self, x: &[f64], k: usize, out: &mut [f64], workers: &Workers) -> Result<()> {
        multiply_slices(&self.stored()?.transposed()?, x, k, out, workers)
    }
}

fn multiply_slices(matrix: &Stored, x: &[f64], k: usize, out: &mut [f64], workers: &Workers) -> Result<()> {
    let ([rows, cols], values) = (matrix.shape, &matrix.values);
    ensure!(
        values.value_type() == ValueType::F64 && values.components() == 1,
        Type,
        "the matrix must hold f64 scalars"
    );
    let fits = cols.checked_mul(k) == Some(x.len()) && rows.checked_mul(k) == Some(out.len());
    ensure!(fits, Shape, "a {rows} x {cols} matrix can't turn {} values into {}, {k} a row", x.len(), out.len());
    out.fill(0.0);
    multiply(matrix, x, k, out, Isa::select(None)?, workers)
}

/// `matrix` times `dense`, whose values are alike and whose shapes fit.
pub(super) fn spmm(matrix: &Stored, dense: &Stored, isa: Isa, workers: &Workers) -> Result<Stored<'static>> {
    let (shape, components) = ([matrix.shape[ROWS], dense.shape[COLS]], dense.values.components());
    let width = shape[COLS] * components;
    with_number!(dense.values.value_type(), T => {
        let len = shape[ROWS].saturating_mul(width);
        let mut out = Array::<T>::room(len)?;
        multiply(matrix, dense.values.numbers(), width, &mut out[..len], isa, workers)?;
        Ok(Stored::dense(shape, Values::new::<T>(Array::truncated(out, len)?, components)))
    })
}

/// `x` and `out`, which holds zeros, have `width` numbers a row.
fn multiply<T: Number>(
    matrix: &Stored,
    x: &[T],
    width: usize,
    mut out: &mut [T],
    isa: Isa,
    workers: &Workers,
) -> Result<()> {
    if out.is_empty() {
        return Ok(());
    }
    let axis = if matrix.is_sorted_by == [false, true] { COLS } else { ROWS };
    let Grouped { lines, values } = &matrix.grouped(axis, workers)?;
    let (offsets, indices, numbers) = (&*lines.offsets, &*lines.indices, values.numbers::<T>());
    let product = Product { indices, numbers, components: values.components(), x, width };
    if axis == COLS {
        // Every thread walks all the columns, for the entries of its own rows.
        let run = matrix.shape[ROWS].div_ceil(workers.count());
        workers.map(ranges(matrix.shape[ROWS], run).zip(out.chunks_mut(run * width)), |(rows, out)| {
            let columns = offsets.array_windows().enumerate();
            let columns = columns.map(|(slot, &[start, end])| (lines.slots.line(slot), start..end));
            isa.run(
                #[inline(always)]
                || product.scatter(columns, rows, out),
            );
        });
        return Ok(());
    }
    let mut next_row = 0;
    let tasks = lines.shares(workers).into_iter().map(|slots| {
        let first_row = std::mem::replace(&mut next_row, lines.slots.line(slots.end - 1) + 1);
        (slots, first_row, take(&mut out, (next_row - first_row) * width))
    });
    workers.map(tasks, |(slots, first_row, out)| match &lines.slots {
        Slots::All(_) => product.gather(&offsets[slots.start..=slots.end], out, isa),
        listed => slots.for_each(|slot| {
            product.gather(&offsets[slot..][..2], &mut out[(listed.line(slot) - first_row) * width..], isa);
        }),
    });
    Ok(())
}

#[derive(Clone, Copy)]
struct Product<'a, T> {
    indices: &'a [u32],
    numbers: &'a [T],
    components: usize,
    x: &'a [T],
    width: usize,
}

impl<T: Number> Product<'_, T> {
    /// Computes the first rows of `out`, whose entries lie between `offsets`.
    fn gather(self, offsets: &[usize], out: &mut [T], isa: Isa) {
        if self.components > 1 {
            for (&[start, end], out) in offsets.array_windows().zip(out.chunks_exact_mut(self.width)) {
                (start..end).for_each(|entry| self.add_entry(entry, self.indices[entry] as usize, out));
            }
        } else if self.width == 1 {
            self.gather_vector(offsets, out);
        } else {
            let tilings = [
                Self::tiles::<32>,
                Self::tiles::<16>,
                Self::tiles::<8>,
                Self::tiles::<4>,
                Self::tiles::<2>,
                Self::tiles::<1>,
            ];
            for rows in ranges(offsets.len() - 1, TILE_ROWS) {
                let (offsets, out) = (&offsets[rows.start..=rows.end], &mut out[rows.start * self.width..]);
                tilings.into_iter().fold(0, |done, tiles| tiles(self, offsets, done, out, isa));
            }
        }
    }

    #[inline(never)]
    fn gather_vector(self, offsets: &[usize], out: &mut [T]) {
        let Self { indices, numbers, x, .. } = self;
        let (numbers, mut entry, ends) = (&numbers[..indices.len()], offsets[0], &offsets[1..]);
        for (out, &end) in out.iter_mut().zip(ends) {
            // This loop runs as fast as memory can feed it, and the processor does not look far enough ahead.
            let ahead = entry + STREAM_LOOKAHEAD;
            prefetch_near(numbers.as_ptr().wrapping_add(ahead));
            prefetch_near(numbers.as_ptr().wrapping_add(ahead + CACHE_LINE / size_of::<T>()));
            prefetch_near(indices.as_ptr().wrapping_add(ahead));
            let (mut sum, end) = (T::ZERO, end.min(indices.len()));
            while entry < end {
                sum += numbers[entry] * x[indices[entry] as usize];
                entry += 1;
            }
            *out = sum;
        }
    }

    /// Computes rows from column `done` on, `N` columns at a time in registers, and returns how far that went.
    fn tiles<const N: usize>(self, offsets: &[usize], mut done: usize, out: &mut [T], isa: Isa) -> usize {
        while done + N <= self.width {
            isa.run(
                #[inline(always)]
                || self.tile::<N>(offsets, done, out),
            );
            done += N;
        }
        done
    }

    #[inline(always)]
    fn tile<const N: usize>(self, offsets: &[usize], first_col: usize, out: &mut [T]) {
        let Self { indices, numbers, width, .. } = self;
        let (numbers, x) = (&numbers[..indices.len()], &self.x[first_col.min(self.x.len())..]);
        for (row, &[start, end]) in offsets.array_windows().enumerate() {
            let mut sums = [T::ZERO; N];
            for entry in start..end.min(indices.len()) {
                if let Some(&col) = indices.get(entry + LOOKAHEAD) {
                    fetch(x.as_ptr().wrapping_add(col as usize * width), N);
                }
                let x: [T; N] =
                    *x[indices[entry] as usize * width..].first_chunk().expect("`x` has a row for each column");
                for at in 0..N {
                    sums[at] += numbers[entry] * x[at];
                }
            }
            *out[row * width + first_col..].first_chunk_mut().expect("`out` has each row") = sums;
        }
    }

    /// Adds to `out`, which holds `rows`, the entries that each of `columns` has in them.
    #[inline(always)]
    fn scatter(self, columns: impl Iterator<Item = (usize, Range<usize>)>, rows: Range<usize>, out: &mut [T]) {
        for (col, entries) in columns {
            let indices = &self.indices[entries.clone()];
            let skipped = if rows.start == 0 { 0 } else { indices.partition_point(|&row| (row as usize) < rows.start) };
            for entry in entries.start + skipped..entries.end {
                let row = self.indices[entry] as usize;
                if row >= rows.end {
                    break;
                }
                if let Some(&ahead) = self.indices.get(entry + LOOKAHEAD) {
                    // Not another thread's row, whose cache line it would lose.
                    let ahead = (ahead as usize).wrapping_sub(rows.start).min(rows.len() - 1);
                    fetch(out.as_ptr().wrapping_add(ahead * self.width), self.width.min(32));
                }
                self.add_entry(entry, col, &mut out[(row - rows.start) * self.width..][..self.width]);
            }
        }
    }

    /// Adds `entry`, which is in `col`, times that row of `x` to `out`.
    #[inline(always)]
    fn add_entry(self, entry: usize, col: usize, out: &mut [T]) {
        let x = &self.x[col * self.width..][..self.width];
        if self.components == 1 {
            let number = self.numbers[entry];
            for (out, &x) in out.iter_mut().zip(x) {
                *out += number * x;
            }
        } else {
            let vector = &self.numbers[entry * self.components..][..self.components];
            for ((out, &x), &number) in out.iter_mut().zip(x).zip(vector.iter().cycle()) {
                *out += number * x;
            }
        }
    }
}

/// Starts loading `len` numbers, wherever in a cache line they begin.
#[inline(always)]
fn fetch<T>(start: *const T, len: usize) {
    let step = CACHE_LINE / size_of::<T>();
    for line in 0..len.div_ceil(step) {
        prefetch_near(start.wrapping_add(line * step));
    }
    if len > 1 {
        prefetch_near(start.wrapping_add(len - 1));
    }
}
