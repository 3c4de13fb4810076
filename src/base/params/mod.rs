//! Every parameter, declared once. Parsing, messages, `--help` and docs/parameters.md come from here.

mod boosting;
mod loss;
mod matrix;
mod ranking;
mod scoring;
mod splits;
mod storage;

use std::ops::Bound::{Excluded, Included, Unbounded};

pub use self::boosting::*;
pub use self::loss::*;
pub use self::matrix::*;
pub use self::ranking::*;
pub use self::scoring::*;
pub use self::splits::*;
pub use self::storage::*;
use super::limits::{MAX_BINS, MAX_LEAVES, MAX_THREADS};
use super::metric_name::Metric;
use super::param_syntax::{choice, parameters};

choice! {
    /// Where a numeric split sends the values that its node has no rows with.
    UnseenValues {
        /// Missing ones go to the heavier side, and the threshold is midway between the two sides' values.
        Balanced = "balanced",
        /// Missing ones go right, and those between the two sides go where missing ones do, as in XGBoost.
        LikeMissing = "like_missing",
        /// Missing ones go left, and those between the two sides go where missing ones do, as in LightGBM.
        Left = "left",
    }
}

choice! {
    /// How the rows of a leaf are counted against `min_leaf_rows`.
    LeafRows {
        /// One by one.
        Exact = "exact",
        /// Each bin by its share of the node's hessian, rounded, as in LightGBM.
        ByHessian = "by_hessian",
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
    /// Where training or scoring runs.
    Device {
        /// The processor.
        Cpu = "cpu",
        /// The first NVIDIA GPU that the process can see.
        Cuda = "cuda",
    }
}

impl Device {
    /// Refuses a GPU for `work` that only the processor does.
    pub(crate) fn check_on_host(self, work: &str) -> crate::Result<()> {
        if self == Self::Cpu { Ok(()) } else { Err(crate::Error::not_on_device(work)) }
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
        /// The most leaves in a tree; 0 is as many as a tree can have. `auto` is 31 under `growth=leaf` and 0 under
        /// `growth=depth`.
        max_leaves: Option<usize> = None, 0.0..=MAX_LEAVES as f64;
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
        /// The fewest rows in a leaf. Rows of weight 0, or left out by sampling, don't count.
        min_leaf_rows: usize = 20, ..;
        /// Count a leaf's rows exactly or, as LightGBM does, by each bin's share of the node's hessian. Then a leaf of
        /// heavy rows may have fewer than `min_leaf_rows`.
        leaf_rows: LeafRows = LeafRows::Exact, ..;
        /// The share of rows that each round draws; of whole queries, if the dataset has queries.
        subsample: f64 = 1.0, (Excluded(0.0), Included(1.0));
        /// Where a split sends values and categories that its node has no rows with. `balanced` sends missing ones to the
        /// heavier side and puts the threshold midway; `like_missing` sends missing ones right, and all others with them;
        /// `left` does the same to the left.
        unseen_values: UnseenValues = UnseenValues::Balanced, ..;
        /// The columns, counted from 0, that hold category codes. Fixed by the dataset.
        categorical: Vec<usize> = Vec::new(), ..;
        /// Where a node has at most this many categories, each is tried against the rest; with more, subsets are.
        max_one_hot: usize = 4, ..;
        /// The most categories that a split sets apart from the rest.
        max_split_categories: usize = 64, 1.0..;
        /// Guards subset splits against noise: each category's sums are shrunk as if it had this many more rows with
        /// a gradient of 0.
        category_smoothing: f64 = 10.0, 0.0..;
        /// Guards subset splits against noise: choosing s of k categories costs this times ln C(k, s) times the gain
        /// that one split has by chance, taken off the split's gain. One category alone always keeps 1/64 of it.
        category_penalty: f64 = 1.0, 0.0..=1e9;
        /// The most bins for a feature's values. Missing values have one more, so 256 acts as 255, which
        /// fits a byte, and 65536 as 65535. A feature with more than a byte's worth takes two and is slower.
        /// Fixed by the dataset.
        max_bins: usize = 255, 2.0..=MAX_BINS as f64;
        /// The fewest sampled rows in a bin; a rarer category counts as missing. Fixed by the dataset.
        min_bin_rows: usize = 1, 1.0..;
        /// The number of rows sampled to choose the bins. Fixed by the dataset.
        bin_sample_rows: usize = 200_000, 1.0..;
        /// The rows in each page of a dataset; 0 is as many as fit, or on disk a few megabytes' worth. Does not change
        /// the model.
        page_rows: usize = 0, ..;
        /// A folder in which a dataset keeps its pages, in a file that has no name and goes with the dataset. Empty
        /// keeps them in memory. Does not change the model.
        cache_dir: String = String::new(), ..;
        /// The gain of a label in NDCG: 2^label - 1, or the label.
        rank_gain: Gain = Gain::Exponential, ..;
        /// The gains of the labels 0, 1, 2, ..., in place of `rank_gain`.
        rank_gains: Vec<f64> = Vec::new(), ..;
        /// Compare the first ranks with all below them, or each document with random partners.
        rank_pairs: PairMethod = PairMethod::TopK, ..;
        /// Under `rank_pairs=topk`, a pair needs a document among this many first ranks; 0 is no limit.
        rank_truncation: usize = 30, ..;
        /// Under `rank_pairs=mean`, the partners that each document draws.
        rank_partners: usize = 1, 1.0..=10_000.0;
        /// Divide each pair's weight by the gap between its scores, plus 0.01.
        rank_score_norm: bool = true, ..;
        /// Damp the queries with many wrong pairs: scale by log2(1 + S) / S, where S is twice the sum of the pairs'
        /// gradients; under `rank_pairs=mean`, by 1 / `rank_partners`.
        rank_query_norm: bool = true, ..;
        /// The factor on a pair's hessian. 1 is LightGBM's; 2 is XGBoost's, which halves each step.
        rank_hessian_factor: f64 = 1.0, 0.001..=1000.0;
        /// Correct a ranker for the positions at which documents were shown.
        debias: Debias = Debias::None, ..;
        /// The most positions, from 0, whose bias is learnt. Later ones are not corrected under `debias=pairwise`,
        /// and share the last offset under `debias=additive`.
        debias_positions: usize = 32, 1.0..=4096.0;
        /// Under `debias=pairwise`, the p of the Lp regulariser: the ratios are taken to the power 1 / (1 + p).
        debias_norm: f64 = 1.0, 0.0..;
        /// Under `debias=additive`, the L2 penalty on an offset, for each row at its position.
        debias_l2: f64 = 0.0, 0.0..=1e9;
        /// What a ranking metric makes of a query with nothing relevant. If all are skipped, it is 0.
        empty_queries: EmptyQueries = EmptyQueries::Skip, ..;
        /// What a ranking metric makes of equal scores: the mean over all their orders, or the order of the rows.
        rank_ties: RankTies = RankTies::Mean, ..;
        /// What to measure on each validation set. Empty is the objective's own loss, and for a ranker `ndcg@10`,
        /// or `map@10` under `rank_map`.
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
        /// Where to train: on the processor or on an NVIDIA GPU. Does not change the model.
        device: Device = Device::Cpu, ..;
    }
    with {
        /// The settings of particular objectives.
        loss: LossParams;
        /// What limits and steers a tree's splits.
        splits: SplitParams;
        /// How the rounds make up a model.
        boosting: BoostingParams;
        /// What a dataset keeps, and in which form.
        storage: StorageParams;
    }
}

impl Params {
    pub(crate) fn leaf_limit(&self) -> usize {
        or_unlimited(self.max_leaves.unwrap_or(if self.growth == Growth::Leaf { 31 } else { 0 })).min(MAX_LEAVES)
    }

    pub(crate) fn depth_limit(&self) -> usize {
        or_unlimited(self.max_depth.unwrap_or(if self.growth == Growth::Depth { 6 } else { 0 }))
    }
}

fn or_unlimited(limit: usize) -> usize {
    if limit == 0 { usize::MAX } else { limit }
}
