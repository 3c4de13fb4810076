//! What a dataset keeps, and in which form.

use crate::base::limits::MAX_BINS;
use crate::base::param_syntax::{Value, choice, parameters};

choice! {
    /// How a dataset holds its features' bins.
    Storage {
        /// Sparsely for the features that are seldom non-zero, if there are many of them.
        Auto = "auto",
        /// A byte for each row of each feature.
        Dense = "dense",
        /// Only the rows that are not zero.
        Sparse = "sparse",
    }
}

choice! {
    /// Which values of a numeric feature are missing.
    MissingValues {
        /// NaN.
        Nan = "nan",
        /// NaN and zero, which is any magnitude up to 1e-35, as under LightGBM's `zero_as_missing`.
        Zero = "zero",
        /// None: NaN counts as 0, as without LightGBM's `use_missing`.
        None = "none",
    }
}

choice! {
    /// Where a bin ends, between its greatest value and the least of the next bin.
    BinEdges {
        /// Midway, but zero's bin takes in no other value.
        Midway = "midway",
        /// Just below the next bin's value, with all values rounded to `f32`, as in XGBoost's `hist`.
        F32Next = "f32_next",
        /// Midway, with all values rounded to `f32`, as in XGBoost's `exact`.
        F32Midway = "f32_midway",
    }
}

/// The most bins for one feature's values, spelled `feature:bins`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FeatureMaxBins {
    /// The column, counted from 0.
    pub feature: usize,
    /// What `max_bins` is for it.
    pub max_bins: usize,
}

impl Value for FeatureMaxBins {
    fn describe(range: &str) -> String {
        format!("column:bins, with bins{range}")
    }
    fn parse(text: &str) -> Option<Self> {
        let (feature, max_bins) = text.split_once(':')?;
        Some(Self { feature: feature.parse().ok()?, max_bins: max_bins.parse().ok()? })
    }
    fn spell(&self) -> String {
        format!("{}:{}", self.feature, self.max_bins)
    }
    fn is_within(&self, allows: &dyn Fn(f64) -> bool) -> bool {
        self.max_bins.is_within(allows)
    }
}

/// Values at which one feature's bins must end, spelled `feature:bound/bound`.
#[derive(Clone, Debug, PartialEq)]
pub struct ForcedBins {
    /// The column, counted from 0.
    pub feature: usize,
    /// Finite and increasing. Each is the greatest value of its bin.
    pub bounds: Vec<f64>,
}

impl Value for ForcedBins {
    fn describe(_: &str) -> String {
        "column:bound/bound/..., with finite bounds".into()
    }
    fn parse(text: &str) -> Option<Self> {
        let (feature, bounds) = text.split_once(':')?;
        Some(Self { feature: feature.parse().ok()?, bounds: bounds.split('/').map(f64::parse).collect::<Option<_>>()? })
    }
    fn spell(&self) -> String {
        format!("{}:{}", self.feature, self.bounds.spell().replace(',', "/"))
    }
    fn is_within(&self, allows: &dyn Fn(f64) -> bool) -> bool {
        !self.bounds.is_empty() && self.bounds.is_within(allows)
    }
}

parameters! {
    /// What a dataset keeps, and in which form.
    StorageParams {
        /// Hold a bin for every row, or only for the non-zeros. `auto` is sparse for the features that are non-zero in
        /// at most 1/16 of the rows, if there are more than 64, or at least 8 with few bins. Does not change the model.
        storage: Storage = Storage::Auto, ..;
        /// Sum as one the features that are never non-zero together, or have few bins. Does not change the model.
        bundle: bool = true, ..;
        /// Keep the features' values as well as their bins, so that a model with other thresholds can be continued.
        keep_values: bool = false, ..;
        /// `max_bins` for particular columns, as in `0:16,5:64`. Fixed by the dataset.
        feature_max_bins: Vec<FeatureMaxBins> = Vec::new(), 2.0..=MAX_BINS as f64;
        /// Increasing values at which bins must end, as in `0:18/65,3:0.5`. The column's other bins are chosen as
        /// usual. Fixed by the dataset.
        forced_bins: Vec<ForcedBins> = Vec::new(), ..;
        /// Which values of a numeric feature are missing: NaN; NaN and zero; or none, with NaN counted as 0. Fixed by
        /// the dataset.
        missing: MissingValues = MissingValues::Nan, ..;
        /// Read an absent sparse entry as NaN rather than 0, as XGBoost does. Fixed by the dataset.
        absent_is_missing: bool = false, ..;
        /// Where a bin ends: midway to the next bin's least value or, with all values rounded to `f32` as in XGBoost,
        /// just below that value or midway to it. Fixed by the dataset.
        bin_edges: BinEdges = BinEdges::Midway, ..;
    }
}
