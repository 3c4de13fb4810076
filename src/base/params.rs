//! Every parameter, declared once. Parsing, messages, `--help` and docs/parameters.md come from here.

use std::ops::Bound::{Excluded, Included, Unbounded};

use super::limits::{MAX_BINS, MAX_THREADS};
use super::param_syntax::{choice, parameters};

choice! {
    /// The loss that training minimises.
    Objective {
        /// Regression on any finite label.
        SquaredError = "squared_error",
        /// Binary classification, on labels from 0 to 1.
        Logistic = "logistic",
    }
}

choice! {
    /// A measure of a model on a validation set.
    Metric {
        /// The root of the mean squared error.
        Rmse = "rmse",
        /// The mean cross-entropy, in nats.
        LogLoss = "log_loss",
        /// The area under the ROC curve. A tie counts half, and data with only one class scores 0.5.
        Auc = "auc",
    }
}

choice! {
    /// The order in which a tree's leaves are split.
    Growth {
        /// Best first: always the leaf with the greatest gain.
        Leaf = "leaf",
        /// Level by level, and within a level by gain.
        Depth = "depth",
    }
}

choice! {
    /// Where training runs.
    Device {
        /// The processor.
        Cpu = "cpu",
    }
}

choice! {
    /// An instruction set that the kernels are compiled for.
    Simd {
        /// What every processor of the target has.
        Portable = "portable",
        /// AVX2 with BMI2: Haswell, Zen and later.
        Avx2 = "avx2",
        /// AVX-512 with VBMI2: Ice Lake, Zen 4 and later.
        Avx512 = "avx512",
    }
}

parameters! {
    /// The parameters of a dataset and a booster. Parse them from text, or change the fields of the default.
    Params {
        /// The loss to minimise.
        objective: Objective = Objective::SquaredError, ..;
        /// The factor on each tree's leaf values.
        learning_rate: f64 = 0.1, (Excluded(0.0), Unbounded);
        /// Split the best leaf first, or level by level.
        growth: Growth = Growth::Leaf, ..;
        /// The most leaves in a tree; 0 is no limit. `auto` is 31 under `growth=leaf` and no limit under
        /// `growth=depth`.
        max_leaves: Option<usize> = None, ..;
        /// The most splits between a tree's root and a leaf; 0 is no limit. `auto` is no limit under `growth=leaf`
        /// and 6 under `growth=depth`.
        max_depth: Option<usize> = None, ..;
        /// The L1 penalty on leaf values.
        l1: f64 = 0.0, 0.0..;
        /// The L2 penalty on leaf values.
        l2: f64 = 1.0, 0.0..;
        /// A split must gain more than this. The gain is the rise in the sum of G² / (H + l2) over the leaves.
        min_gain: f64 = 0.0, 0.0..;
        /// The least sum of hessians in a leaf.
        min_leaf_hessian: f64 = 0.001, 0.0..;
        /// The fewest rows in a leaf, counted exactly. Rows of weight 0, or left out by sampling, don't count.
        min_leaf_rows: usize = 20, ..;
        /// The share of rows that each round draws.
        subsample: f64 = 1.0, (Excluded(0.0), Included(1.0));
        /// The columns, counted from 0, that hold category codes. Fixed by the dataset.
        categorical: Vec<usize> = Vec::new(), ..;
        /// Where a node has at most this many categories, each is tried against the rest; with more, subsets are.
        max_one_hot: usize = 4, ..;
        /// The most categories that a split sets apart from the rest.
        max_split_categories: usize = 64, 1.0..;
        /// Guards subset splits against noise: each category's sums are shrunk as if it had this many more rows with
        /// a gradient of 0.
        category_smoothing: f64 = 10.0, 0.0..;
        /// The most bins for a feature's values. Missing values have one more, of 256 in all, so 256 acts as 255.
        /// Fixed by the dataset.
        max_bins: usize = 255, 2.0..=MAX_BINS as f64;
        /// The fewest sampled rows in a bin; a rarer category counts as missing. Fixed by the dataset.
        min_bin_rows: usize = 1, 1.0..;
        /// The number of rows sampled to choose the bins. Fixed by the dataset.
        bin_sample_rows: usize = 200_000, 1.0..;
        /// The rows in each page of a dataset; 0 is as many as fit. Does not change the model.
        page_rows: usize = 0, ..;
        /// What to measure on each validation set. Empty is the objective's own loss.
        metrics: Vec<Metric> = Vec::new(), ..;
        /// Stop after this many rounds without improvement in the first metric on the first validation set, and keep
        /// the best round; 0 never stops.
        early_stopping: usize = 0, ..;
        /// Decides every random draw.
        seed: u64 = 0, ..;
        /// The most threads to use; 0 is the cores that the process may use. Does not change the model.
        threads: usize = 0, 0.0..=MAX_THREADS as f64;
        /// Caps the instruction set, as the environment variable `FERRO_SIMD` does. Does not change the model.
        simd: Option<Simd> = None, ..;
        /// Where to train.
        device: Device = Device::Cpu, ..;
    }
}

parameters! {
    /// The parameters of batch scoring.
    PredictParams {
        /// Give the sum of the trees, before the link function.
        raw: bool = false, ..;
        /// The most threads to use; 0 is the cores that the process may use.
        threads: usize = 0, 0.0..=MAX_THREADS as f64;
    }
}

impl Params {
    pub(crate) fn leaf_limit(&self) -> usize {
        or_unlimited(self.max_leaves.unwrap_or(if self.growth == Growth::Leaf { 31 } else { 0 }))
    }

    pub(crate) fn depth_limit(&self) -> usize {
        or_unlimited(self.max_depth.unwrap_or(if self.growth == Growth::Depth { 6 } else { 0 }))
    }
}

fn or_unlimited(limit: usize) -> usize {
    if limit == 0 { usize::MAX } else { limit }
}
