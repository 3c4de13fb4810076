//! The bins of one feature.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::cuts::{self, Tally};
use super::missing::Convention;
use super::radix_sort;
use super::width::{Bin, Width, value_bins};
use crate::base::buffer::{try_collect, try_with_capacity};
use crate::base::envelope::{Envelope, FRAME_BYTES};
use crate::base::error::ensure;
use crate::base::files::write_atomically;
use crate::base::limits::{CATEGORY_CODE_BOUND, MAX_BINS, MAX_ROWS};
use crate::base::lists;
use crate::{BinEdges, Error, MissingValues, Result};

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
#[non_exhaustive]
pub struct BinSettings {
    /// The most bins for values, from 2 to 65,536. The bin for missing values comes on top, so 256 acts as 255 and
    /// 65,536 as 65,535. Zero keeps its own bin even at 2, which makes three for a feature with values on both sides.
    pub max_bins: usize,
    /// The fewest sampled rows in a bin, but for zero's and those that it cuts off.
    pub min_bin_rows: usize,
    /// A feature is trivial unless some split leaves this many sampled rows on each side.
    pub min_split_rows: usize,
    /// Numeric or categorical.
    pub kind: BinKind,
}

impl BinSettings {
    /// Settings under which one sampled row is enough for a bin and for a split.
    pub fn new(kind: BinKind, max_bins: usize) -> Self {
        Self { max_bins, min_bin_rows: 1, min_split_rows: 1, kind }
    }
}

/// Maps one feature's values to bins. The last bin holds NaN, and categories that are unseen or too rare.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BinMapper {
    bins: ValueBins,
    /// The least and the greatest value of the sample.
    range: [f64; 2],
    sparse_rate: f64,
    flags: Flags,
}

/// They are stored in one byte.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "u8", try_from = "u8")]
struct Flags {
    trivial: bool,
    convention: Convention,
}

impl From<Flags> for u8 {
    fn from(flags: Flags) -> Self {
        flags.convention.to_bits() << 1 | Self::from(flags.trivial)
    }
}

impl TryFrom<u8> for Flags {
    type Error = &'static str;

    fn try_from(byte: u8) -> std::result::Result<Self, Self::Error> {
        Ok(Self { trivial: byte & 1 == 1, convention: Convention::from_bits(byte >> 1).ok_or("unknown flags")? })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum ValueBins {
    UpperBounds(#[serde(deserialize_with = "lists::list")] Vec<f64>),
    /// (code, bin), in order of code.
    Categories(#[serde(deserialize_with = "lists::list")] Vec<(i64, Bin)>),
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
        Self::fit_checked(
            try_collect(values.iter().copied())?,
            sample_rows,
            settings,
            (&[], BinEdges::Midway),
            Convention::PLAIN,
        )
    }

    pub(crate) fn not_a_category(value: f64, place: &str) -> Error {
        Error::Data(format!("{place} is {value:?}, but a category code must be a whole number within ±2^53"))
    }

    /// Like [`Self::fit`], for valid settings and fewer `forced` bounds than bins. The rows that `values` lacks are
    /// absent entries. A value that names no category counts as missing.
    pub(super) fn fit_checked(
        mut values: Vec<f64>,
        sample_rows: usize,
        settings: BinSettings,
        (forced, edges): (&[f64], BinEdges),
        mut convention: Convention,
    ) -> Result<Self> {
        if settings.kind == BinKind::Categorical {
            convention.missing = MissingValues::Nan;
        } else if edges != BinEdges::Midway {
            values.iter_mut().for_each(|value| *value = f64::from(*value as f32));
        }
        let tallies = tally(values, sample_rows, convention)?;
        let (max_bins, min_bin_rows) = (value_bins(settings.max_bins), settings.min_bin_rows.max(1));
        let bins = match settings.kind {
            BinKind::Numeric => ValueBins::UpperBounds(convention.adjust_bounds(cuts::upper_bounds(
                &tallies,
                (forced, edges),
                max_bins,
                min_bin_rows,
            ))),
            BinKind::Categorical => ValueBins::Categories(commonest(&tallies, max_bins, min_bin_rows)?),
        };
        let range = [tallies.first(), tallies.last()].map(|tally| tally.map_or(0.0, |tally| tally.value));
        let mut mapper = Self { bins, range, sparse_rate: 0.0, flags: Flags { trivial: false, convention } };
        let rows = mapper.rows_in_each_bin(&tallies, sample_rows);
        mapper.sparse_rate = rows[usize::from(mapper.default_bin())] as f64 / sample_rows.max(1) as f64;
        mapper.flags.trivial = !can_split(rows, settings);
        Ok(mapper)
    }

    /// A mapper whose bins were chosen elsewhere. The default bin has the share `sparse_rate` of the sample.
    pub(super) fn of_bins(bins: ValueBins, range: [f64; 2], sparse_rate: f64, convention: Convention) -> Self {
        Self { bins, range, sparse_rate, flags: Flags { trivial: false, convention } }
    }

    /// The mapper of a feature that is not stored.
    pub(super) fn unused() -> Self {
        let flags = Flags { trivial: true, convention: Convention::PLAIN };
        Self { bins: ValueBins::UpperBounds(vec![f64::INFINITY]), range: [0.0; 2], sparse_rate: 1.0, flags }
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
    pub fn bin(&self, value: f64) -> Bin {
        let value = self.convention().read(value);
        match &self.bins {
            _ if value.is_nan() => self.missing_bin(),
            ValueBins::UpperBounds(bounds) => bounds.partition_point(|&bound| bound < value) as Bin,
            ValueBins::Categories(categories) => {
                category_code(if self.convention().truncates { value.trunc() } else { value })
                    .and_then(|code| categories.binary_search_by_key(&code, |&(code, _)| code).ok())
                    .map_or(self.missing_bin(), |at| categories[at].1)
            }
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

    #[inline]
    pub(crate) fn width(&self) -> Width {
        Width::of(self.bin_count())
    }

    /// The last bin.
    #[inline]
    pub fn missing_bin(&self) -> Bin {
        (self.upper_bounds().len() + self.categories().len()) as Bin
    }

    /// The bin of an absent sparse entry: that of 0, or under `absent_is_missing` that of NaN.
    pub fn default_bin(&self) -> Bin {
        self.bin(self.convention().absent())
    }

    #[inline]
    pub(crate) fn convention(&self) -> Convention {
        self.flags.convention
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
    pub fn categories(&self) -> &[(i64, Bin)] {
        if let ValueBins::Categories(categories) = &self.bins { categories } else { &[] }
    }

    /// The least and the greatest value of the sample, or zeros if it had none.
    pub fn range(&self) -> [f64; 2] {
        self.range
    }

    /// The share of the sample in the default bin.
    pub fn sparse_rate(&self) -> f64 {
        self.sparse_rate
    }

    /// Whether no split leaves `min_split_rows` of the sample on each side. Categories are tried rarest first.
    pub fn is_trivial(&self) -> bool {
        self.flags.trivial
    }

    /// Whether `other` has the same bounds or categories and missing values, so that their bins mean the same.
    pub fn is_aligned_with(&self, other: &Self) -> bool {
        self.bins == other.bins && self.convention() == other.convention()
    }

    /// Numbers that are equal for aligned mappers, and only for those.
    pub(crate) fn meaning(&self) -> Vec<u64> {
        // Adding 0 makes one of the two zeros.
        let bounds = self.upper_bounds().iter().map(|bound| (bound + 0.0).to_bits());
        let categories = self.categories().iter().flat_map(|&(code, bin)| [code as u64, bin.into()]);
        [self.kind() as u64, self.convention().to_bits().into()].into_iter().chain(bounds).chain(categories).collect()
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
        // The kind, the length, three floats and a flag; then at most eight bytes of code and three of bin each.
        (FRAME_BYTES + 1 + 3 + 3 * 8 + 1).saturating_add(bins.saturating_mul(11))
    }

    /// Reads what [`Self::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mapper: Self = ENVELOPE.open(bytes)?;
        mapper.validate().map(|()| mapper)
    }

    /// Checks a mapper that was stored.
    pub(crate) fn validate(&self) -> Result<()> {
        let (bounds, categories) = (self.upper_bounds(), self.categories());
        let mut bins: Vec<usize> = categories.iter().map(|&(_, bin)| bin.into()).collect();
        bins.sort_unstable();
        let valid = bounds.len() + categories.len() < MAX_BINS
            && bounds.is_sorted_by(|a, b| a < b)
            && (self.kind() == BinKind::Categorical || bounds.last() == Some(&f64::INFINITY))
            && (self.kind() == BinKind::Numeric || self.convention().missing == MissingValues::Nan)
            && categories.is_sorted_by(|a, b| a.0 < b.0)
            && categories.iter().all(|&(code, _)| category_code(code as f64) == Some(code))
            && bins.into_iter().eq(0..categories.len());
        ensure!(valid, Format, "the bin mapper is malformed: its bounds or categories are out of order or range");
        Ok(())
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
fn tally(mut values: Vec<f64>, sample_rows: usize, convention: Convention) -> Result<Vec<Tally>> {
    convention.read_all(&mut values);
    let absent_zeros = if convention.read(convention.absent()) == 0.0 { sample_rows - values.len() } else { 0 };
    let zeros = absent_zeros + values.iter().filter(|&&value| value == 0.0).count();
    // Without a branch, as zeros come at random.
    let mut kept = 0;
    for at in 0..values.len() {
        values[kept] = values[at];
        kept += usize::from(values[at].abs() > 0.0);
    }
    values.truncate(kept);
    radix_sort::sort(&mut values)?;
    let mut tallies = try_with_capacity(values.len() + 1)?;
    tallies.extend(values.chunk_by(|a, b| a == b).map(|run| Tally { value: run[0], rows: run.len() }));
    if zeros > 0 {
        tallies.insert(tallies.partition_point(|tally| tally.value < 0.0), Tally { value: 0.0, rows: zeros });
    }
    Ok(tallies)
}

/// Numbers the commonest categories by falling frequency; of two as frequent, the lower code comes first.
fn commonest(tallies: &[Tally], max_bins: usize, min_bin_rows: usize) -> Result<Vec<(i64, Bin)>> {
    let mut common = try_collect(tallies.iter())?;
    common.retain(|tally| tally.rows >= min_bin_rows);
    common.sort_unstable_by(|a, b| b.rows.cmp(&a.rows).then(a.value.total_cmp(&b.value)));
    let codes = common.iter().filter_map(|tally| category_code(tally.value));
    let mut categories: Vec<(i64, Bin)> = codes.zip(0..max_bins as Bin).collect();
    categories.sort_unstable();
    Ok(categories)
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
