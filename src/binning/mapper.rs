//! The bins of one feature.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::cuts::{self, Tally};
use super::radix_sort;
use crate::base::buffer::try_collect;
use crate::base::envelope::{Envelope, FRAME_BYTES};
use crate::base::error::ensure;
use crate::base::files::write_atomically;
use crate::base::limits::{CATEGORY_CODE_BOUND, MAX_BINS, MAX_ROWS};
use crate::{Error, Result};

const ENVELOPE: Envelope = Envelope { name: "bin mapper", magic: b"FERROMAP", version: 1 };

/// Whether a feature's values are ordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinKind {
    /// Ordered numbers; the infinities are ordinary values.
    Numeric,
    /// Whole numbers that name categories.
    Categorical,
}

/// How a [`BinMapper`] is fitted.
#[derive(Clone, Copy, Debug)]
pub struct BinSettings {
    /// The most bins for values, from 2 to 256. The bin for missing values comes on top, of 256 in all. Zero keeps
    /// its own bin even at 2, which makes three for a feature with values on both sides of it.
    pub max_bins: usize,
    /// The fewest sampled rows in a bin, but for zero's and those that it cuts off.
    pub min_bin_rows: usize,
    /// A feature is trivial unless some split leaves this many sampled rows on each side.
    pub min_split_rows: usize,
    /// Numeric or categorical.
    pub kind: BinKind,
}

/// Maps one feature's values to bins. The last bin holds NaN, and categories that are unseen or too rare.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BinMapper {
    bins: ValueBins,
    /// The least and the greatest value of the sample.
    range: [f64; 2],
    sparse_rate: f64,
    trivial: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum ValueBins {
    UpperBounds(Vec<f64>),
    /// (code, bin), in order of code.
    Categories(Vec<(i64, u8)>),
}

/// The category that `value` names, if it is a whole number within the limit.
#[inline]
pub(crate) fn category_code(value: f64) -> Option<i64> {
    let code = value as i64;
    (code as f64 == value && code.unsigned_abs() < CATEGORY_CODE_BOUND as u64).then_some(code)
}

impl BinMapper {
    /// Fits bins to a sample of `sample_rows` rows, of which `values` holds at least those that are not zero.
    pub fn fit(values: &[f64], sample_rows: usize, settings: BinSettings) -> Result<Self> {
        let BinSettings { max_bins, kind, .. } = settings;
        ensure!((2..=MAX_BINS).contains(&max_bins), Argument, "max_bins is {max_bins}; it must be 2 to {MAX_BINS}");
        ensure!(
            values.len() <= sample_rows,
            Argument,
            "{} values exceed the sample's {sample_rows} rows",
            values.len()
        );
        ensure!(sample_rows as u64 <= MAX_ROWS, Argument, "the sample has {sample_rows} rows; the limit is {MAX_ROWS}");
        let unfit = |value: &f64| kind == BinKind::Categorical && !value.is_nan() && category_code(*value).is_none();
        if let Some(at) = values.iter().position(unfit) {
            return Err(Self::not_a_category(values[at], &format!("element {at} of the sample")));
        }
        Ok(Self::fit_checked(try_collect(values.iter().copied())?, sample_rows, settings))
    }

    pub(crate) fn not_a_category(value: f64, place: &str) -> Error {
        Error::Data(format!("{place} is {value:?}, but a category code must be a whole number within ±2^53"))
    }

    /// Like [`Self::fit`], for valid settings. A value that names no category counts as missing.
    pub(super) fn fit_checked(values: Vec<f64>, sample_rows: usize, settings: BinSettings) -> Self {
        let tallies = tally(values, sample_rows);
        let (max_bins, min_bin_rows) = (settings.max_bins.min(MAX_BINS - 1), settings.min_bin_rows.max(1));
        let bins = match settings.kind {
            BinKind::Numeric => ValueBins::UpperBounds(cuts::upper_bounds(&tallies, max_bins, min_bin_rows)),
            BinKind::Categorical => ValueBins::Categories(commonest(&tallies, max_bins, min_bin_rows)),
        };
        let range = [tallies.first(), tallies.last()].map(|tally| tally.map_or(0.0, |tally| tally.value));
        let mut mapper = Self { bins, range, sparse_rate: 0.0, trivial: false };
        let rows = mapper.rows_in_each_bin(&tallies, sample_rows);
        mapper.sparse_rate = rows[usize::from(mapper.default_bin())] as f64 / sample_rows.max(1) as f64;
        mapper.trivial = !can_split(rows, settings);
        mapper
    }

    fn rows_in_each_bin(&self, tallies: &[Tally], sample_rows: usize) -> Vec<usize> {
        let rows = |tallies: &[Tally]| tallies.iter().map(|tally| tally.rows).sum::<usize>();
        let mut counts = vec![0; self.bin_count()];
        match &self.bins {
            ValueBins::Categories(_) => {
                tallies.iter().for_each(|it| counts[usize::from(self.bin(it.value))] += it.rows)
            }
            ValueBins::UpperBounds(bounds) => {
                let mut rest = tallies;
                for (count, &bound) in counts.iter_mut().zip(bounds) {
                    let inside;
                    (inside, rest) = rest.split_at(rest.partition_point(|tally| tally.value <= bound));
                    *count = rows(inside);
                }
            }
        }
        counts[usize::from(self.missing_bin())] += sample_rows - rows(tallies);
        counts
    }

    /// The bin of `value`: for a number, the first whose upper bound is not below it.
    #[inline]
    pub fn bin(&self, value: f64) -> u8 {
        match &self.bins {
            _ if value.is_nan() => self.missing_bin(),
            ValueBins::UpperBounds(bounds) => bounds.partition_point(|&bound| bound < value) as u8,
            ValueBins::Categories(categories) => category_code(value)
                .and_then(|code| categories.binary_search_by_key(&code, |&(code, _)| code).ok())
                .map_or(self.missing_bin(), |at| categories[at].1),
        }
    }

    /// The upper bound or the category of `bin`; NaN for the last bin.
    pub fn value(&self, bin: usize) -> Result<f64> {
        ensure!(bin < self.bin_count(), Argument, "there is no bin {bin}: the mapper has {}", self.bin_count());
        let value = match &self.bins {
            ValueBins::UpperBounds(bounds) => bounds.get(bin).copied(),
            ValueBins::Categories(categories) => {
                categories.iter().find(|category| usize::from(category.1) == bin).map(|&(code, _)| code as f64)
            }
        };
        Ok(value.unwrap_or(f64::NAN))
    }

    /// The number of bins, the one for missing values included.
    pub fn bin_count(&self) -> usize {
        usize::from(self.missing_bin()) + 1
    }

    /// The last bin.
    #[inline]
    pub fn missing_bin(&self) -> u8 {
        (self.upper_bounds().len() + self.categories().len()) as u8
    }

    /// The bin of 0, which an absent sparse entry falls in.
    pub fn default_bin(&self) -> u8 {
        self.bin(0.0)
    }

    /// Numeric or categorical.
    pub fn kind(&self) -> BinKind {
        match self.bins {
            ValueBins::UpperBounds(_) => BinKind::Numeric,
            ValueBins::Categories(_) => BinKind::Categorical,
        }
    }

    /// A numeric feature's increasing upper bounds, the last infinite. Empty for a categorical one.
    pub fn upper_bounds(&self) -> &[f64] {
        if let ValueBins::UpperBounds(bounds) = &self.bins { bounds } else { &[] }
    }

    /// A categorical feature's codes, in increasing order, each with its bin. Empty for a numeric one.
    pub fn categories(&self) -> &[(i64, u8)] {
        if let ValueBins::Categories(categories) = &self.bins { categories } else { &[] }
    }

    /// The share of the sample in the default bin.
    pub fn sparse_rate(&self) -> f64 {
        self.sparse_rate
    }

    /// Whether no split leaves `min_split_rows` of the sample on each side. Categories are tried rarest first.
    pub fn is_trivial(&self) -> bool {
        self.trivial
    }

    /// Whether `other` has the same bounds or categories, so that their bins mean the same.
    pub fn is_aligned_with(&self, other: &Self) -> bool {
        self.bins == other.bins
    }

    /// `[min:max]` of the sample, in digits that read back exactly, or the categories in bin order, joined by `:`.
    pub fn info(&self) -> String {
        if self.kind() == BinKind::Numeric {
            return format!("[{:?}:{:?}]", self.range[0], self.range[1]);
        }
        let mut categories = self.categories().to_vec();
        categories.sort_by_key(|&(_, bin)| bin);
        categories.iter().map(|(code, _)| code.to_string()).collect::<Vec<_>>().join(":")
    }

    /// The mapper in its stored form.
    pub fn to_bytes(&self) -> Vec<u8> {
        ENVELOPE.seal(self)
    }

    /// The most bytes that [`Self::to_bytes`] gives for a mapper of `bins` bins.
    pub fn max_bytes(bins: usize) -> usize {
        // The kind, the length, three floats and a flag; then at most eight bytes of code and one of bin each.
        (FRAME_BYTES + 1 + 2 + 3 * 8 + 1).saturating_add(bins.saturating_mul(9))
    }

    /// Reads what [`Self::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mapper: Self = ENVELOPE.open(bytes)?;
        let (bounds, categories) = (mapper.upper_bounds(), mapper.categories());
        let mut bins: Vec<usize> = categories.iter().map(|&(_, bin)| bin.into()).collect();
        bins.sort_unstable();
        let valid = bounds.len() + categories.len() < MAX_BINS
            && bounds.is_sorted_by(|a, b| a < b)
            && (mapper.kind() == BinKind::Categorical || bounds.last() == Some(&f64::INFINITY))
            && categories.is_sorted_by(|a, b| a.0 < b.0)
            && categories.iter().all(|&(code, _)| category_code(code as f64) == Some(code))
            && bins.into_iter().eq(0..categories.len());
        ensure!(valid, Format, "the bin mapper is malformed: its bounds or categories are out of order or range");
        Ok(mapper)
    }

    /// Writes the mapper to a file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), &self.to_bytes())
    }

    /// Reads what [`Self::save`] wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        ENVELOPE.load(path.as_ref(), Self::from_bytes)
    }
}

/// The distinct values of the sample, zero included and NaN not, in increasing order.
fn tally(mut values: Vec<f64>, sample_rows: usize) -> Vec<Tally> {
    let zeros = sample_rows - values.iter().filter(|&&value| value != 0.0).count();
    values.retain(|&value| value != 0.0 && !value.is_nan());
    radix_sort::sort(&mut values);
    let mut tallies = Vec::with_capacity(values.len() + 1);
    tallies.extend(values.chunk_by(|a, b| a == b).map(|run| Tally { value: run[0], rows: run.len() }));
    if zeros > 0 {
        tallies.insert(tallies.partition_point(|tally| tally.value < 0.0), Tally { value: 0.0, rows: zeros });
    }
    tallies
}

/// Numbers the commonest categories by falling frequency; of two as frequent, the lower code comes first.
fn commonest(tallies: &[Tally], max_bins: usize, min_bin_rows: usize) -> Vec<(i64, u8)> {
    let mut common: Vec<&Tally> = tallies.iter().filter(|tally| tally.rows >= min_bin_rows).collect();
    common.sort_by_key(|tally| std::cmp::Reverse(tally.rows));
    let codes = common.iter().filter_map(|tally| category_code(tally.value));
    let mut categories: Vec<(i64, u8)> = codes.zip(0..max_bins as u8).collect();
    categories.sort_unstable();
    categories
}

fn can_split(mut rows: Vec<usize>, settings: BinSettings) -> bool {
    let (total, least): (usize, _) = (rows.iter().sum(), settings.min_split_rows.max(1));
    let missing = rows.pop().unwrap_or(0);
    if settings.kind == BinKind::Categorical {
        rows.reverse();
    }
    let mut left = 0;
    rows.into_iter().any(|count| {
        left += count;
        [left, left + missing].into_iter().any(|side| side.min(total - side) >= least)
    })
}
