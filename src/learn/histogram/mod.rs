//! Histograms: for each bin of each column, the sums of the gradients, hessians and rows that fall in it.

mod batch;
mod builder;
mod kernel;
mod packed;
pub(crate) mod sparse;
pub(crate) mod wire;

use std::ops::Range;
use std::sync::Mutex;

use aligned_vec::{AVec, ConstAlign};

pub(crate) use self::batch::BinSource;
pub(crate) use self::builder::{Drained, HistogramBuilder, HistogramScratch};
#[cfg(any(target_arch = "x86_64", test))]
pub(crate) use self::packed::pack;
pub(crate) use self::packed::{LIMB_BITS, NARROW_GRADIENT_BITS, NARROW_HESSIAN_BITS};
use super::quantize::Sums;
use crate::base::workers::lock;
use crate::binning::Width;
use crate::binning::panel::column_bytes;
use crate::simd::Isa;
use crate::simd::running::accumulate;

/// The histograms of one panel's columns, laid out by its [`Layout`]. A flat array, so two add or subtract in a loop.
pub(crate) type Cells = AVec<i64, ConstAlign<LINE_BYTES>>;

/// A vector that straddles two cache lines takes twice as long to load or store.
const LINE_BYTES: usize = 64;

/// Where each column's histogram lies in a panel's cells, and the arrays that are free for reuse.
#[derive(Default)]
pub(crate) struct Layout {
    width: Width,
    columns: Vec<Range<usize>>,
    /// The bins of the longest.
    most_bins: usize,
    /// Unless all of the panel's columns are summed, the byte of its rows at which each of these starts.
    picks: Vec<u8>,
    spare: Mutex<Vec<Cells>>,
}

/// One column's histogram, a lane at a time.
#[derive(Clone, Copy)]
pub(crate) struct Lanes<T> {
    pub gradients: T,
    pub hessians: T,
    pub rows: T,
}

pub(crate) fn zeroed_cells(len: usize) -> Cells {
    let mut cells = Cells::with_capacity(LINE_BYTES, len);
    cells.resize(len, 0);
    cells
}

impl Layout {
    /// The layout of so many `columns` of `bins` bins each.
    pub fn new(columns: usize, bins: usize) -> Self {
        let mut layout = Self::default();
        layout.rearrange(Width::of(bins), &vec![Some(bins); columns]);
        layout
    }

    /// Makes it the layout of a panel whose columns have these `bin_counts`, or none if they are not summed.
    pub fn rearrange(&mut self, width: Width, bin_counts: &[Option<usize>]) {
        (self.width, self.most_bins) = (width, bin_counts.iter().flatten().copied().max().unwrap_or(0));
        self.columns.clear();
        for bins in bin_counts.iter().flatten() {
            let start = self.len().next_multiple_of(LINE_BYTES / size_of::<i64>());
            self.columns.push(start..start + 3 * bins);
        }
        self.picks.clear();
        if self.columns.len() < bin_counts.len() {
            let bytes = column_bytes(width, bin_counts.len());
            self.picks.extend(bytes.zip(bin_counts).filter_map(|(byte, bins)| bins.map(|_| byte as u8)));
        }
    }

    pub fn columns(&self) -> usize {
        self.columns.len()
    }

    /// About how many there are in all the columns.
    pub fn bins(&self) -> usize {
        self.len() / 3
    }

    fn len(&self) -> usize {
        self.columns.last().map_or(0, |column| column.end)
    }

    /// Cells with any contents.
    pub fn take(&self) -> Cells {
        let mut cells = lock(&self.spare).pop().unwrap_or_else(|| zeroed_cells(0));
        cells.reserve_exact(self.len().saturating_sub(cells.len()));
        cells.resize(self.len(), 0);
        cells
    }

    pub fn give_back(&self, cells: Cells) {
        lock(&self.spare).push(cells);
    }

    /// The part of a panel's cells that one column has.
    #[inline(always)]
    pub fn column(&self, column: usize) -> Range<usize> {
        self.columns[column].clone()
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
    pub fn set(&mut self, bin: usize, sums: Sums) {
        (self.gradients[bin], self.hessians[bin], self.rows[bin]) = (sums.gradient, sums.hessian, sums.rows);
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
    /// child that is built pays for this.
    #[inline(always)]
    pub fn accumulate(&mut self, isa: Isa) {
        accumulate(isa, self.gradients, 0);
        accumulate(isa, self.hessians, 0);
        accumulate(isa, self.rows, 0);
    }
}

/// The gaps between columns hold anything, so it wraps.
#[inline(always)]
pub(crate) fn add(cells: &mut [i64], other: &[i64]) {
    cells.iter_mut().zip(other).for_each(|(cell, &other)| *cell = cell.wrapping_add(other));
}

#[inline(always)]
pub(crate) fn subtract(cells: &mut [i64], other: &[i64]) {
    cells.iter_mut().zip(other).for_each(|(cell, other)| *cell -= other);
}
