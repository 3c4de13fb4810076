//! Histograms: for each bin of each column, the sums of the gradients, hessians and rows that fall in it.

mod batch;
mod builder;
mod packed;

use std::ops::Range;
use std::sync::Mutex;

pub(crate) use self::batch::BinSource;
pub(crate) use self::builder::{HistogramBuilder, HistogramScratch};
pub(crate) use self::packed::{LIMB_BITS, NARROW_GRADIENT_BITS, NARROW_HESSIAN_BITS};
use super::quantize::Sums;
use crate::base::workers::lock;
use crate::simd::prefetch;

/// The histograms of one panel's columns, laid out by its [`Layout`]. A flat array, so two add or subtract in a loop.
pub(crate) type Cells = Vec<i64>;

/// Where each column's histogram lies in a panel's cells, and the arrays of that shape that are free for reuse.
pub(crate) struct Layout {
    /// The bins before each column, and then all of them.
    starts: Vec<usize>,
    spare: Mutex<Vec<Cells>>,
}

/// One column's histogram, a lane at a time.
#[derive(Clone, Copy)]
pub(crate) struct Lanes<T> {
    pub gradients: T,
    pub hessians: T,
    pub rows: T,
}

impl Layout {
    pub fn new(bin_counts: impl IntoIterator<Item = usize>) -> Self {
        let mut starts = vec![0];
        bin_counts.into_iter().for_each(|bins| starts.push(starts[starts.len() - 1] + bins));
        Self { starts, spare: Mutex::default() }
    }

    pub fn columns(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn bins(&self) -> usize {
        self.starts[self.columns()]
    }

    pub fn bytes(&self) -> usize {
        3 * self.bins() * size_of::<i64>()
    }

    /// Cells with any contents.
    pub fn take(&self) -> Cells {
        let spare = lock(&self.spare).pop();
        spare.unwrap_or_else(|| vec![0; 3 * self.bins()])
    }

    pub fn give_back(&self, cells: Cells) {
        lock(&self.spare).push(cells);
    }

    /// The part of a panel's cells that one column has.
    #[inline(always)]
    pub fn column(&self, column: usize) -> Range<usize> {
        3 * self.starts[column]..3 * self.starts[column + 1]
    }
}

impl<'a> Lanes<&'a [i64]> {
    #[inline(always)]
    pub fn of(column: &'a [i64]) -> Self {
        let (gradients, rest) = column.split_at(column.len() / 3);
        let (hessians, rows) = rest.split_at(gradients.len());
        Self { gradients, hessians, rows }
    }

    #[inline(always)]
    pub fn at(&self, bin: usize) -> Sums {
        Sums { gradient: self.gradients[bin], hessian: self.hessians[bin], rows: self.rows[bin] }
    }
}

impl<'a> Lanes<&'a mut [i64]> {
    #[inline(always)]
    pub fn of_mut(column: &'a mut [i64]) -> Self {
        let (gradients, rest) = column.split_at_mut(column.len() / 3);
        let (hessians, rows) = rest.split_at_mut(gradients.len());
        Self { gradients, hessians, rows }
    }

    #[inline(always)]
    pub fn part(&mut self, bins: Range<usize>) -> Lanes<&mut [i64]> {
        Lanes {
            gradients: &mut self.gradients[bins.clone()],
            hessians: &mut self.hessians[bins.clone()],
            rows: &mut self.rows[bins],
        }
    }

    #[inline(always)]
    pub fn cells(&mut self) -> impl Iterator<Item = ((&mut i64, &mut i64), &mut i64)> {
        self.gradients.iter_mut().zip(self.hessians.iter_mut()).zip(self.rows.iter_mut())
    }

    /// Turns each bin's sums into those of all bins up to it. Running sums subtract just as well, so only the
    /// child that is built pays for this. The loop leaves memory idle, so it prefetches `upcoming`.
    #[inline(always)]
    pub fn accumulate(&mut self, upcoming: &[i64]) {
        let mut sums = Sums::default();
        for (bin, ((gradient, hessian), rows)) in self.cells().enumerate() {
            prefetch(upcoming.as_ptr().wrapping_add((3 * bin).min(upcoming.len())));
            sums = sums + Sums { gradient: *gradient, hessian: *hessian, rows: *rows };
            (*gradient, *hessian, *rows) = (sums.gradient, sums.hessian, sums.rows);
        }
    }
}

#[inline(always)]
pub(crate) fn add(cells: &mut [i64], other: &[i64]) {
    cells.iter_mut().zip(other).for_each(|(cell, other)| *cell += other);
}

#[inline(always)]
pub(crate) fn subtract(cells: &mut [i64], other: &[i64]) {
    cells.iter_mut().zip(other).for_each(|(cell, other)| *cell -= other);
}
