//! The trainer's histogram and partition kernels, applied to a column that stands alone.

mod split;

use super::histogram::{self, BinSource, Cells, HistogramBuilder, HistogramScratch, LIMB_BITS, Lanes, Layout};
use super::quantize::{self, Scale, Sums};
use crate::base::buffer::try_collect;
use crate::base::error::ensure;
use crate::binning::stored::{Column, SparseColumn};
use crate::simd::Isa;
use crate::{BinColumn, BinRange, Error, GradientPair, OrderedBins, Result};

/// So many rows of 33 bits still sum within an `i64`.
const MOST_ROWS: usize = 1 << 29;

const OVERFLOW: &str = "a sum would overflow; give both histograms a greater bound";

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
        self.check_rows(rows.unwrap_or_default())?;
        let count = rows.map_or(self.rows(), <[u32]>::len);
        let summer = Summer::new(self, count, gradients, hessians, bound)?;
        let listed = (0..count).map(|at| rows.map_or(at as u32, |rows| rows[at]));
        let column = match self.view() {
            Column::Narrow(bins) => return Ok(summer.sum(BinSource::Bytes(bins), &summer.pairs, listed)),
            Column::Wide(bins) => return Ok(summer.sum(BinSource::Bins(bins), &summer.pairs, listed)),
            Column::Sparse(column) => column,
        };
        let mut histogram = match rows {
            Some(rows) => summer.sum_entries(column, rows.iter().filter_map(|&row| Some(column.find(row)? as u32)))?,
            None => summer.sum_entries(column, 0..column.rows.len() as u32)?,
        };
        histogram.give_rest_to(column.background.into(), summer.total(listed)).map(|()| histogram)
    }
}

impl OrderedBins {
    /// The histogram of the entries of `node`, for arguments as in [`BinColumn::histogram`]. The default bin is empty
    /// until [`Histogram::complete`] fills it.
    pub fn histogram(
        &self,
        node: usize,
        gradients: &[f32],
        hessians: Option<&[f32]>,
        bound: Option<f32>,
    ) -> Result<Histogram> {
        let entries = self.entries_of(node)?;
        Summer::new(self.column(), entries.len(), gradients, hessians, bound)?
            .sum_entries(self.all_entries(), entries.iter().copied())
    }
}

/// A column's gradients, checked, and the scale to sum them on.
struct Summer {
    isa: Isa,
    scale: Scale,
    bin_count: usize,
    pairs: Vec<GradientPair>,
}

impl Summer {
    fn new(
        column: &BinColumn,
        listed: usize,
        gradients: &[f32],
        hessians: Option<&[f32]>,
        bound: Option<f32>,
    ) -> Result<Self> {
        ensure!(listed <= MOST_ROWS, Argument, "a histogram takes at most {MOST_ROWS} rows at a time, not {listed}");
        let (isa, pairs) = (Isa::select(None)?, pair_up(column.rows(), gradients, hessians)?);
        let mut largest = quantize::largest(isa, &pairs);
        if let Some(bound) = bound {
            let greatest = largest.gradient.max(largest.hessian);
            let holds = (greatest..=f32::MAX).contains(&bound);
            ensure!(holds, Argument, "the bound is {bound}, but a value reaches {greatest}");
            largest = GradientPair { gradient: bound, hessian: bound };
        }
        Ok(Self {
            isa,
            scale: Scale::narrow(largest).finer(LIMB_BITS, LIMB_BITS),
            bin_count: column.bin_count(),
            pairs,
        })
    }

    fn sum(&self, bins: BinSource, pairs: &[GradientPair], mut listed: impl Iterator<Item = u32>) -> Histogram {
        let (layout, mut scratch) = (Layout::new(1, self.bin_count), HistogramScratch::default());
        let mut builder = HistogramBuilder::new(self.isa, self.scale, &layout, &mut scratch);
        builder.add_rows(bins, pairs, |batch| batch.iter_mut().zip(&mut listed).map(|(out, row)| *out = row).count());
        builder.finish();
        Histogram { scale: self.scale, cells: builder.cells }
    }

    /// To the kernel, a sparse column's entries are the rows of a dense one.
    fn sum_entries(&self, column: SparseColumn, listed: impl Iterator<Item = u32>) -> Result<Histogram> {
        let pairs = try_collect(column.rows.iter().map(|&row| self.pairs[row as usize]))?;
        Ok(self.sum(BinSource::Bins(column.bins), &pairs, listed))
    }

    fn total(&self, listed: impl Iterator<Item = u32>) -> [i128; 3] {
        wide_total(listed.map(|row| {
            let (gradient, hessian) = self.scale.round(self.pairs[row as usize]);
            Sums { gradient, hessian, rows: 1 }
        }))
    }
}

fn pair_up(rows: usize, gradients: &[f32], hessians: Option<&[f32]>) -> Result<Vec<GradientPair>> {
    for given in [Some(gradients), hessians].into_iter().flatten().map(<[f32]>::len) {
        ensure!(given == rows, Argument, "{given} gradients or hessians were given for {rows} rows");
    }
    let pair =
        |row: usize| GradientPair { gradient: gradients[row], hessian: hessians.map_or(1.0, |hessians| hessians[row]) };
    let pairs = try_collect((0..rows).map(pair))?;
    match pairs.iter().position(|pair| !(pair.gradient.is_finite() && (0.0..=f32::MAX).contains(&pair.hessian))) {
        Some(row) => {
            Err(Error::Data(format!("row {row} has a gradient or hessian that is not finite, or a negative hessian")))
        }
        None => Ok(pairs),
    }
}

/// The gradients, hessians and rows of `parts`, in a type that no number of added histograms overflows.
fn wide_total(parts: impl Iterator<Item = Sums>) -> [i128; 3] {
    parts.fold([0; 3], |total, Sums { gradient, hessian, rows }| {
        std::array::from_fn(|lane| total[lane] + i128::from([gradient, hessian, rows][lane]))
    })
}

impl Histogram {
    /// The sums of each bin.
    pub fn bins(&self) -> Vec<BinSums> {
        let real = |sums: Sums| BinSums {
            gradient: sums.gradient as f64 / self.scale.gradient,
            hessian: sums.hessian as f64 / self.scale.hessian,
            rows: sums.rows,
        };
        self.each_bin().map(real).collect()
    }

    /// Gives `bin` all that `whole` has and the other bins lack. `whole` is any column's histogram of the same rows.
    pub fn complete(&mut self, bin: usize, whole: &Self) -> Result<()> {
        ensure!(bin < self.bin_count(), Argument, "there is no bin {bin}: the histogram has {}", self.bin_count());
        self.check_scale(whole).and_then(|()| self.give_rest_to(bin, wide_total(whole.each_bin())))
    }

    /// The histogram of one feature, from that of the column which it shares.
    pub fn of_feature(&self, range: BinRange) -> Result<Self> {
        range.check(self.bin_count())?;
        let mut own = Self { scale: self.scale, cells: histogram::zeroed_cells(3 * range.bin_count) };
        for (raw, Sums { gradient, hessian, rows }) in self.each_bin().enumerate() {
            own.set(range.own_bin(raw), [gradient, hessian, rows]);
        }
        own.complete(range.default_bin, self).map(|()| own)
    }

    fn give_rest_to(&mut self, bin: usize, total: [i128; 3]) -> Result<()> {
        let others = wide_total(self.each_bin().enumerate().filter(|&(other, _)| other != bin).map(|(_, sums)| sums));
        let [Ok(gradient), Ok(hessian), Ok(rows)] = [0, 1, 2].map(|lane| i64::try_from(total[lane] - others[lane]))
        else {
            return Err(Error::Argument(OVERFLOW.into()));
        };
        self.set(bin, [gradient, hessian, rows]);
        Ok(())
    }

    fn set(&mut self, bin: usize, sums: [i64; 3]) {
        let Lanes { gradients, hessians, rows } = Lanes::of_mut(&mut self.cells);
        [gradients[bin], hessians[bin], rows[bin]] = sums;
    }

    fn bin_count(&self) -> usize {
        self.cells.len() / 3
    }

    fn each_bin(&self) -> impl Iterator<Item = Sums> {
        (0..self.bin_count()).map(|bin| Lanes::of(&self.cells).at(bin))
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
        let (ours, theirs) = (self.bin_count(), other.bin_count());
        ensure!(ours == theirs, Argument, "the histograms have {ours} and {theirs} bins");
        self.check_scale(other)?;
        let fits = self.cells.iter().zip(other.cells.iter()).all(|(&ours, &theirs)| combine(ours, theirs).is_some());
        ensure!(fits, Argument, "{OVERFLOW}");
        Ok(())
    }

    fn check_scale(&self, other: &Self) -> Result<()> {
        let alike = self.scale == other.scale;
        ensure!(alike, Argument, "the histograms are on different scales; give both the same bound");
        Ok(())
    }
}
