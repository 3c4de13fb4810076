//! The trainer's histogram and partition kernels, applied to a column that stands alone.

use super::histogram::{self, BinSource, Cells, HistogramBuilder, HistogramScratch, LIMB_BITS, Lanes, Layout};
use super::partition::{MAX_BLOCK_ROWS, PartitionScratch, partition};
use super::quantize::{self, Scale};
use crate::base::buffer::{try_collect, try_with_capacity};
use crate::base::error::ensure;
use crate::simd::Isa;
use crate::{BinColumn, BinRule, Error, GradientPair, Result};

/// So many rows of 33 bits still sum within an `i64`.
const MOST_ROWS: usize = 1 << 29;

/// The totals of the rows in one bin.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BinSums {
    /// The sum of their gradients.
    pub gradient: f64,
    /// The sum of their hessians.
    pub hessian: f64,
    /// Their number.
    pub rows: i64,
}

/// The [`BinSums`] of each bin of a column, held as integers, so that adding and subtracting are exact.
#[derive(Clone, Debug, PartialEq)]
pub struct Histogram {
    scale: Scale,
    cells: Cells,
}

impl BinColumn {
    /// The histogram of `rows`, or of all rows. `gradients` and `hessians` have a value for each row of the column;
    /// without hessians, each is 1.
    ///
    /// Each call reads and checks all of those values, however few rows it sums.
    ///
    /// Values are rounded to about 2^-32 of `bound`, which no magnitude may exceed; `None` takes the greatest.
    /// Histograms add and subtract if they were made with the same bound, or from the same values.
    pub fn histogram(
        &self,
        rows: Option<&[u32]>,
        gradients: &[f32],
        hessians: Option<&[f32]>,
        bound: Option<f32>,
    ) -> Result<Histogram> {
        let (isa, listed) = (Isa::select(None)?, rows.map_or(self.rows(), <[u32]>::len));
        ensure!(listed <= MOST_ROWS, Argument, "a histogram takes at most {MOST_ROWS} rows at a time, not {listed}");
        self.check_rows(rows.unwrap_or_default())?;
        let pairs = self.pair_up(gradients, hessians)?;
        let mut largest = quantize::largest(isa, &pairs);
        if let Some(bound) = bound {
            let greatest = largest.gradient.max(largest.hessian);
            ensure!(
                (greatest..=f32::MAX).contains(&bound),
                Argument,
                "the bound is {bound}, but a value reaches {greatest}"
            );
            largest = GradientPair { gradient: bound, hessian: bound };
        }
        let scale = Scale::narrow(largest).finer(LIMB_BITS, LIMB_BITS);
        let (layout, mut scratch) = (Layout::new([self.bin_count()]), HistogramScratch::default());
        let mut builder = HistogramBuilder::new(isa, scale, &layout, &mut scratch);
        let mut pending = (0..listed).map(|at| rows.map_or(at as u32, |rows| rows[at]));
        builder.add_rows(BinSource::Column(self.bins()), &pairs, |batch| {
            batch.iter_mut().zip(&mut pending).map(|(out, row)| *out = row).count()
        });
        builder.finish();
        Ok(Histogram { scale, cells: builder.cells })
    }

    fn pair_up(&self, gradients: &[f32], hessians: Option<&[f32]>) -> Result<Vec<GradientPair>> {
        for given in [Some(gradients), hessians].into_iter().flatten().map(<[f32]>::len) {
            ensure!(
                given == self.rows(),
                Argument,
                "{given} gradients or hessians were given for {} rows",
                self.rows()
            );
        }
        let pair = |row: usize| GradientPair {
            gradient: gradients[row],
            hessian: hessians.map_or(1.0, |hessians| hessians[row]),
        };
        let pairs = try_collect((0..self.rows()).map(pair))?;
        match pairs.iter().position(|pair| !(pair.gradient.is_finite() && (0.0..=f32::MAX).contains(&pair.hessian))) {
            Some(row) => Err(Error::Data(format!(
                "row {row} has a gradient or hessian that is not finite, or a negative hessian"
            ))),
            None => Ok(pairs),
        }
    }

    /// Moves the `rows` that pass `rule` before the others, keeping their order, and returns how many they are.
    /// Rows in the last bin, that of missing values, go by `missing_left`.
    pub fn split(&self, rows: &mut [u32], rule: BinRule, missing_left: bool) -> Result<usize> {
        self.check_rows(rows)?;
        rule.check(self.bin_count())?;
        let left_bins = rule.left_bins(self.bin_count(), missing_left);
        let (isa, mut scratch) = (Isa::select(None)?, PartitionScratch::default());
        let (mut left, mut right) = (try_with_capacity(rows.len())?, try_with_capacity(rows.len())?);
        for block in rows.chunks(MAX_BLOCK_ROWS) {
            let bins = Vec::from_iter(block.iter().map(|&row| self.bins()[row as usize]));
            let mut places = Vec::from_iter((0..block.len()).map(|place| place as u16));
            let count = partition(isa, &mut places, &bins, &left_bins, &mut scratch);
            left.extend(places[..count].iter().map(|&place| block[usize::from(place)]));
            right.extend(places[count..].iter().map(|&place| block[usize::from(place)]));
        }
        rows[..left.len()].copy_from_slice(&left);
        rows[left.len()..].copy_from_slice(&right);
        Ok(left.len())
    }
}

impl Histogram {
    /// The sums of each bin.
    pub fn bins(&self) -> Vec<BinSums> {
        let bins = self.cells.len() / 3;
        let lanes = Lanes::of(&self.cells);
        let real = |sums: quantize::Sums| BinSums {
            gradient: sums.gradient as f64 / self.scale.gradient,
            hessian: sums.hessian as f64 / self.scale.hessian,
            rows: sums.rows,
        };
        (0..bins).map(|bin| real(lanes.at(bin))).collect()
    }

    /// Adds `other`, as when workers combine their rows.
    pub fn add(&mut self, other: &Self) -> Result<()> {
        self.check_fit(other, i64::checked_add).map(|()| histogram::add(&mut self.cells, &other.cells))
    }

    /// Subtracts `other`, as when a child is taken from its parent.
    pub fn subtract(&mut self, other: &Self) -> Result<()> {
        self.check_fit(other, i64::checked_sub).map(|()| histogram::subtract(&mut self.cells, &other.cells))
    }

    fn check_fit(&self, other: &Self, combine: fn(i64, i64) -> Option<i64>) -> Result<()> {
        let (ours, theirs) = (self.cells.len() / 3, other.cells.len() / 3);
        ensure!(ours == theirs, Argument, "the histograms have {ours} and {theirs} bins");
        ensure!(
            self.scale == other.scale,
            Argument,
            "the histograms are on different scales; give both the same bound"
        );
        let fits = self.cells.iter().zip(&other.cells).all(|(&ours, &theirs)| combine(ours, theirs).is_some());
        ensure!(fits, Argument, "a sum would overflow; give both histograms a greater bound");
        Ok(())
    }
}
