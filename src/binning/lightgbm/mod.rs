//! The bins that LightGBM chooses for a sample.
//!
//! Its bins become ordinary mappers. Those always have a bin for missing values, which stays empty where LightGBM has
//! none, and under `zero_as_missing` they keep an empty bin where LightGBM has zero's.

mod bounds;

use super::cuts::Tally;
use super::mapper::ValueBins;
use super::missing::{Convention, ZERO_BAND};
use super::{Bin, BinKind, BinMapper, radix_sort, sample};
use crate::base::buffer::{try_reserve, try_with_capacity};
use crate::base::error::ensure;
use crate::base::limits::MAX_BINS;
use crate::base::workers::{Workers, ranges};
use crate::matrix::Layout;
use crate::{Matrix, MissingValues, Result};

/// Fitting fewer values than this is not worth another thread.
const VALUES_PER_THREAD: usize = 1 << 14;
/// Categories get bins until those hold this share of the sample.
const COVERAGE: f32 = 0.99;

/// What is asked of one feature's bins.
#[derive(Clone, Copy)]
pub struct BinRules<'a> {
    /// Numeric or categorical.
    pub kind: BinKind,
    /// `max_bin`, which counts the bin for NaN. It is at least 2.
    pub max_bins: usize,
    /// `min_data_in_bin`.
    pub min_bin_rows: usize,
    /// Under `feature_pre_filter`, the sampled rows that some cut must leave on both sides.
    pub min_split_rows: Option<usize>,
    /// `use_missing` and `zero_as_missing`.
    pub missing: MissingValues,
    /// Finite bounds, the most wanted first.
    pub forced: &'a [f64],
}

/// Fits every column to the `sampled` rows, which ascend, of `blocks` that follow each other.
pub fn fit_all<'a>(
    blocks: &[Matrix],
    sampled: &[usize],
    rules: impl Fn(usize) -> BinRules<'a> + Sync,
    threads: usize,
) -> Result<Vec<BinMapper>> {
    let (cols, mut first) = (blocks.first().map_or(0, Matrix::cols), 0);
    let workers = Workers::new(Workers::resolve(threads, sampled.len().saturating_mul(cols) / VALUES_PER_THREAD))?;
    let fit = |(col, values): (usize, Vec<f64>)| fit(values, sampled.len(), rules(col));
    let mut parts = Vec::new();
    for block in blocks {
        let [start, end] = [first, first + block.rows()].map(|bound| sampled.partition_point(|&row| row < bound));
        let rows = Vec::from_iter(sampled[start..end].iter().map(|row| row - first));
        first += block.rows();
        match block.layout()? {
            Layout::Dense(dense) => parts.push((dense, rows)),
            Layout::Csr(csr) => {
                ensure!(blocks.len() == 1, Argument, "a sparse matrix must come in one block");
                return workers
                    .map(sample::sparse_columns(&**csr, cols, &rows)?.into_iter().enumerate(), fit)
                    .into_iter()
                    .collect();
            }
        }
    }
    let fitted = workers.map(ranges(cols, cols.div_ceil(2 * workers.count()).clamp(1, 4)), |group| {
        let mut columns = sample::dense_columns(&**parts[0].0, group.clone(), &parts[0].1)?;
        for (dense, rows) in &parts[1..] {
            for (column, more) in columns.iter_mut().zip(sample::dense_columns(&***dense, group.clone(), rows)?) {
                try_reserve(column, more.len()).map(|()| column.extend(more))?;
            }
        }
        Ok(Vec::from_iter(group.zip(columns).map(fit)))
    });
    fitted.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect()
}

/// Fits one column to a sample of `sample_rows` rows, of which `values` has at least those that are not zero. A column
/// that LightGBM would not use gets a trivial mapper.
pub fn fit(mut values: Vec<f64>, sample_rows: usize, rules: BinRules) -> Result<BinMapper> {
    let nans = values.iter().filter(|value| value.is_nan()).count();
    let missing = if rules.missing == MissingValues::Nan && nans == 0 { MissingValues::None } else { rules.missing };
    let nans = if missing == MissingValues::Nan { nans } else { 0 };
    values.retain(|value| value.abs() > ZERO_BAND);
    let zeros = sample_rows.saturating_sub(values.len() + nans);
    let tallies = tally(values, zeros)?;
    let rules = BinRules { missing, max_bins: rules.max_bins.min(MAX_BINS - 1), ..rules };
    let mapper = match rules.kind {
        BinKind::Numeric => numeric(&tallies, nans, sample_rows, rules),
        BinKind::Categorical => categorical(&tallies, nans, sample_rows, rules),
    };
    Ok(mapper.unwrap_or_else(BinMapper::unused))
}

/// What counts as missing in a numeric column. A categorical one has `Nan` if some of its sample has no bin.
pub fn missing_values(mapper: &BinMapper) -> MissingValues {
    match mapper.kind() {
        BinKind::Categorical if mapper.range()[0] >= 0.0 => MissingValues::None,
        _ => mapper.convention().missing,
    }
}

/// LightGBM's number for each of the bins of `mapper`, and how many it has. An unused column has none.
pub fn bin_numbers(mapper: &BinMapper) -> (Vec<usize>, usize) {
    let values = usize::from(mapper.missing_bin());
    let (first, of_missing, count) = match (mapper.kind(), mapper.convention().missing) {
        (BinKind::Categorical, _) => (1, 0, values + 1),
        _ if mapper.is_trivial() => (0, 0, 0),
        (_, MissingValues::Nan) => (0, values, values + 1),
        _ => (0, mapper.upper_bounds().partition_point(|&bound| bound < 0.0), values),
    };
    ((first..first + values).chain([of_missing]).collect(), count)
}

/// The distinct values. Neighbouring floats are one, and zero is among them if there are values on both its sides.
fn tally(mut values: Vec<f64>, zeros: usize) -> Result<Vec<Tally>> {
    radix_sort::sort(&mut values)?;
    let mut tallies = try_with_capacity(values.len() + 1)?;
    let runs = values.chunk_by(|low, high| *high <= low.next_up());
    tallies.extend(runs.map(|run| Tally { value: run[run.len() - 1], rows: run.len() }));
    let negatives = tallies.partition_point(|tally| tally.value < 0.0);
    if zeros > 0 || tallies.is_empty() || (1..tallies.len()).contains(&negatives) {
        tallies.insert(negatives, Tally { value: 0.0, rows: zeros });
    }
    Ok(tallies)
}

fn numeric(tallies: &[Tally], nans: usize, sample_rows: usize, rules: BinRules) -> Option<BinMapper> {
    let has_nan_bin = rules.missing == MissingValues::Nan;
    let mut bounds =
        bounds::choose(tallies, rules.max_bins - usize::from(has_nan_bin), rules.min_bin_rows, rules.forced);
    let mut rest = tallies;
    let mut rows = Vec::from_iter(bounds.iter().map(|&bound| {
        let inside = rest.split_off(..rest.partition_point(|tally| tally.value <= bound));
        bounds::rows_in(inside.unwrap_or_default())
    }));
    let missing =
        if rules.missing == MissingValues::Zero && bounds.len() == 2 { MissingValues::None } else { rules.missing };
    let sparse_rate = rows[bounds.partition_point(|&bound| bound < 0.0)] as f64 / sample_rows.max(1) as f64;
    rows.extend(has_nan_bin.then_some(nans));
    // As in a model that is read, the whole band goes the way of zero.
    bounds.iter_mut().filter(|bound| **bound == -ZERO_BAND).for_each(|bound| *bound = bound.next_down());
    let (range, convention) =
        ([tallies[0].value, tallies[tallies.len() - 1].value], Convention { missing, ..Convention::PLAIN });
    can_split(&rows, rules).then(|| BinMapper::of_bins(ValueBins::UpperBounds(bounds), range, sparse_rate, convention))
}

fn categorical(tallies: &[Tally], mut nans: usize, sample_rows: usize, rules: BinRules) -> Option<BinMapper> {
    let mut codes = Vec::new();
    for run in tallies.chunk_by(|a, b| a.value.trunc() == b.value.trunc()) {
        match run[0].value as i64 {
            code @ 0..=0x7fff_ffff => codes.push((code, bounds::rows_in(run))),
            _ => nans += bounds::rows_in(run),
        }
    }
    codes.sort_by_key(|&(_, rows)| std::cmp::Reverse(rows));
    let coded = sample_rows.checked_sub(nans).filter(|&rows| rows > 0)?;
    let (wanted_rows, wanted_bins) =
        ((coded as f32 * COVERAGE).round() as usize, rules.max_bins.min(codes.len() + usize::from(nans > 0)));
    let (mut kept, mut covered) = (0, 0);
    for &(_, rows) in codes.iter().take(MAX_BINS - 1) {
        if covered >= wanted_rows && kept + 1 >= wanted_bins || rows < rules.min_bin_rows && kept > 1 {
            break;
        }
        (kept, covered) = (kept + 1, covered + rows);
    }
    let is_whole = kept == codes.len() && nans == 0;
    codes.truncate(kept);
    let zeros = codes.iter().find(|(code, _)| *code == 0).map_or(sample_rows - covered, |&(_, rows)| rows);
    let mut categories = Vec::from_iter(codes.iter().zip(0..).map(|(&(code, _), bin): (_, Bin)| (code, bin)));
    categories.sort_unstable();
    // What has no bin counts as -1, as in LightGBM's lists of categories.
    let range = [if is_whole { categories.first()?.0 as f64 } else { -1.0 }, categories.last()?.0 as f64];
    let (bins, convention) = (ValueBins::Categories(categories), Convention { truncates: true, ..Convention::PLAIN });
    (kept > 1 || can_split(&[sample_rows - covered, covered], rules))
        .then(|| BinMapper::of_bins(bins, range, zeros as f64 / sample_rows as f64, convention))
}

/// Whether bins that hold so many `rows` are of any use.
fn can_split(rows: &[usize], rules: BinRules) -> bool {
    let (total, mut left): (usize, _) = (rows.iter().sum(), 0);
    rows[..rows.len() - 1].iter().any(|rows| {
        left += rows;
        left.min(total - left) >= rules.min_split_rows.unwrap_or(0)
    })
}
