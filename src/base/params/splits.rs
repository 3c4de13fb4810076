//! What limits and steers a tree's splits.

use std::ops::Bound::{Excluded, Included};

use crate::base::param_syntax::{Value, choice, parameters};

choice! {
    /// How a tree is kept monotone. Either way it is so for every input.
    MonotoneMethod {
        /// The midpoint of a split's two values bounds all that grows below them.
        Midpoint = "midpoint",
        /// A leaf is bounded only by the leaves that it must stay above or below. It fits better, but splits one
        /// leaf at a time.
        Neighbours = "neighbours",
    }
}

choice! {
    /// What `interactions` makes of the features that are in none of its groups.
    UngroupedFeatures {
        /// Each is a group of its own, as in XGBoost.
        Alone = "alone",
        /// They form one more group.
        Together = "together",
        /// They are never used, as in LightGBM.
        Unused = "unused",
    }
}

choice! {
    /// How the subsets of a feature's categories are searched.
    CategorySearch {
        /// Every size of subset is tried, at the price of `category_penalty`.
        Priced = "priced",
        /// Subsets grow by groups of `category_group_rows`, and pay `category_l2`, as in LightGBM.
        Grouped = "grouped",
    }
}

parameters! {
    /// What limits and steers a tree's splits.
    SplitParams {
        /// The greatest magnitude of a leaf's value, before the learning rate; 0 is no limit. `auto` is the objective's.
        max_step: Option<f64> = None, 0.0..;
        /// Pulls each node's value toward its parent's, as if it had this many more rows with the parent's value.
        path_smoothing: f64 = 0.0, 0.0..;
        /// The share of the features that each tree draws.
        colsample_tree: f64 = 1.0, (Excluded(0.0), Included(1.0));
        /// The share of its tree's features that each level draws.
        colsample_level: f64 = 1.0, (Excluded(0.0), Included(1.0));
        /// The share of its level's features that each node draws.
        colsample_node: f64 = 1.0, (Excluded(0.0), Included(1.0));
        /// For each feature, its weight in those draws. A feature of weight 0 is never used. Empty is all alike.
        feature_weights: Vec<f64> = Vec::new(), 0.0..;
        /// Try one random split of each feature in each node, not all of them.
        extra_trees: bool = false, ..;
        /// The columns, counted from 0, in which a greater value never lowers a raw score.
        increasing: Vec<usize> = Vec::new(), ..;
        /// The columns, counted from 0, in which a greater value never raises a raw score.
        decreasing: Vec<usize> = Vec::new(), ..;
        /// How `increasing` and `decreasing` are enforced. `neighbours` fits better, and `midpoint` trains faster.
        monotone_method: MonotoneMethod = MonotoneMethod::Midpoint, ..;
        /// Discourages splits on those columns near the root. They are a last resort in this many first levels.
        monotone_penalty: f64 = 0.0, 0.0..;
        /// Groups of columns, as in `0+1,1+2+5`. All the splits from the root to a leaf read columns of one group.
        interactions: Vec<FeatureGroup> = Vec::new(), ..;
        /// What `interactions` makes of the columns that are in none of its groups.
        ungrouped_features: UngroupedFeatures = UngroupedFeatures::Alone, ..;
        /// The splits that every tree starts with. `0:1.5,L2:7` splits the root at 1.5 in column 0, and its left
        /// child at 7 in column 2.
        forced_splits: Vec<ForcedSplit> = Vec::new(), ..;
        /// For each feature, a factor on the gain of its splits. A feature with 0 is never used. Empty is all 1.
        feature_factors: Vec<f64> = Vec::new(), 0.0..=1e9;
        /// Taken off a split's gain, for each row in its node.
        split_cost: f64 = 0.0, 0.0..;
        /// For each feature, a cost that is taken off the gain of the model's first split on it. Empty is all 0.
        feature_costs: Vec<f64> = Vec::new(), 0.0..;
        /// For each feature, a cost that is taken off a split's gain for each row in its node that no split has read
        /// that feature of yet. Empty is all 0.
        feature_row_costs: Vec<f64> = Vec::new(), 0.0..;
        /// Once a tree is grown, splits that gain less than this are undone, from the leaves up. Unlike `min_gain`,
        /// it keeps a weak split that leads to a strong one.
        prune_gain: f64 = 0.0, 0.0..;
        /// How subsets of categories are searched. `grouped` is LightGBM's way: `max_one_hot` counts all of a feature's
        /// bins, `category_smoothing` is a hessian and also the fewest rows of a category that is set apart, missing
        /// values go right, and there is no `category_penalty`.
        category_search: CategorySearch = CategorySearch::Priced, ..;
        /// Under `category_search=grouped`, what is added to `l2` for the two sides of a subset split.
        category_l2: f64 = 10.0, 0.0..;
        /// Under `category_search=grouped`, the fewest rows by which a subset grows, and that it leaves.
        category_group_rows: usize = 100, 1.0..;
    }
}

/// Columns that may be read on one path of a tree. It is spelled as in `0+3+4`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FeatureGroup(pub Vec<usize>);

impl Value for FeatureGroup {
    fn describe(_: &str) -> String {
        "columns joined by +".into()
    }
    fn parse(text: &str) -> Option<Self> {
        text.split('+').map(usize::parse).collect::<Option<_>>().map(Self)
    }
    fn spell(&self) -> String {
        Vec::from_iter(self.0.iter().map(usize::spell)).join("+")
    }
    fn is_within(&self, _: &dyn Fn(f64) -> bool) -> bool {
        !self.0.is_empty()
    }
}

/// A split that every tree makes. It is spelled as in `LR3:0.5`: the path, the column, a colon and the value.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ForcedSplit {
    /// The way from the root to its node: `false` is left, and `true` right.
    pub path: Vec<bool>,
    /// The column that it reads.
    pub feature: usize,
    /// The greatest number, or the one category, that goes left.
    pub value: f64,
}

impl ForcedSplit {
    /// The split of the node at `path`.
    pub fn new(path: Vec<bool>, feature: usize, value: f64) -> Self {
        Self { path, feature, value }
    }
}

impl Value for ForcedSplit {
    fn describe(_: &str) -> String {
        "a path of L and R, a column, a colon and a value, as in LR3:0.5".into()
    }
    fn parse(text: &str) -> Option<Self> {
        let (place, value) = text.split_once(':')?;
        let feature = place.trim_start_matches(['L', 'R']);
        let path = place.bytes().take(place.len() - feature.len()).map(|side| side == b'R').collect();
        Some(Self { path, feature: feature.parse().ok()?, value: value.parse().ok()? })
    }
    fn spell(&self) -> String {
        let path = String::from_iter(self.path.iter().map(|&right| if right { 'R' } else { 'L' }));
        format!("{path}{}:{}", self.feature, self.value)
    }
    fn is_within(&self, allows: &dyn Fn(f64) -> bool) -> bool {
        allows(self.value)
    }
}
