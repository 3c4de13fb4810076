# Generated from src/base/params; do not edit.
# fmt: off
"""The engine's parameters, with their types and defaults. None stands for `auto`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, Literal, TypedDict

from ._custom import Metric, Objective

COLUMN_LISTS = ["categorical", "increasing", "decreasing"]

ObjectiveName = Literal["squared_error", "logistic", "softmax", "one_vs_rest", "exposure_logistic", "hinge", "poisson", "gamma", "tweedie", "absolute_error", "huber", "pseudo_huber", "fair", "mape", "squared_log_error", "quantile", "expectile", "cox", "aft", "rank_ndcg", "rank_map", "rank_pairwise", "rank_xendcg", "custom"]


class Params(TypedDict, total=False):
    """The keywords of a dataset and a booster."""

    objective: ObjectiveName | Objective
    "The loss to minimise."
    learning_rate: float
    "The factor on each tree's leaf values."
    growth: Literal["leaf", "depth"]
    "Split the best leaf first, or level by level."
    max_leaves: int | None
    "The most leaves in a tree; 0 is as many as a tree can have. `auto` is 31 under `growth=leaf` and 0 under `growth=depth`."
    max_depth: int | None
    "The most splits between a tree's root and a leaf; 0 is no limit. `auto` is no limit under `growth=leaf` and 6 under `growth=depth`."
    l1: float
    "The L1 penalty on leaf values."
    l2: float
    "The L2 penalty on leaf values."
    min_gain: float
    "A split must gain more than this. The gain is the rise in the sum of G² / (H + l2) over the leaves."
    min_leaf_hessian: float
    "The least sum of hessians in a leaf."
    min_leaf_rows: int
    "The fewest rows in a leaf. Rows of weight 0, or left out by sampling, don't count."
    leaf_rows: Literal["exact", "by_hessian"]
    "Count a leaf's rows exactly or, as LightGBM does, by each bin's share of the node's hessian. Then a leaf of heavy rows may have fewer than `min_leaf_rows`."
    subsample: float
    "The share of rows that each round draws; of whole queries, if the dataset has queries."
    unseen_values: Literal["balanced", "like_missing", "left"]
    "Where a split sends values and categories that its node has no rows with. `balanced` sends missing ones to the heavier side and puts the threshold midway; `like_missing` sends missing ones right, and all others with them; `left` does the same to the left."
    categorical: Sequence[int | str]
    "The columns, counted from 0, that hold category codes. Fixed by the dataset."
    max_one_hot: int
    "Where a node has at most this many categories, each is tried against the rest; with more, subsets are."
    max_split_categories: int
    "The most categories that a split sets apart from the rest."
    category_smoothing: float
    "Guards subset splits against noise: each category's sums are shrunk as if it had this many more rows with a gradient of 0."
    category_penalty: float
    "Guards subset splits against noise: choosing s of k categories costs this times ln C(k, s) times the gain that one split has by chance, taken off the split's gain. One category alone always keeps 1/64 of it."
    max_bins: int
    "The most bins for a feature's values. Missing values have one more, so 256 acts as 255, which fits a byte, and 65536 as 65535. A feature with more than a byte's worth takes two and is slower. Fixed by the dataset."
    min_bin_rows: int
    "The fewest sampled rows in a bin; a rarer category counts as missing. Fixed by the dataset."
    bin_sample_rows: int
    "The number of rows sampled to choose the bins. Fixed by the dataset."
    page_rows: int
    "The rows in each page of a dataset; 0 is as many as fit, or on disk a few megabytes' worth. Does not change the model."
    cache_dir: str | PathLike[str]
    "A folder in which a dataset keeps its pages, in a file that has no name and goes with the dataset. Empty keeps them in memory. Does not change the model."
    rank_gain: Literal["exponential", "linear"]
    "The gain of a label in NDCG: 2^label - 1, or the label."
    rank_gains: Sequence[float]
    "The gains of the labels 0, 1, 2, ..., in place of `rank_gain`."
    rank_pairs: Literal["topk", "mean"]
    "Compare the first ranks with all below them, or each document with random partners."
    rank_truncation: int
    "Under `rank_pairs=topk`, a pair needs a document among this many first ranks; 0 is no limit."
    rank_partners: int
    "Under `rank_pairs=mean`, the partners that each document draws."
    rank_score_norm: bool
    "Divide each pair's weight by the gap between its scores, plus 0.01."
    rank_query_norm: bool
    "Damp the queries with many wrong pairs: scale by log2(1 + S) / S, where S is twice the sum of the pairs' gradients; under `rank_pairs=mean`, by 1 / `rank_partners`."
    rank_hessian_factor: float
    "The factor on a pair's hessian. 1 is LightGBM's; 2 is XGBoost's, which halves each step."
    debias: Literal["none", "pairwise", "additive"]
    "Correct a ranker for the positions at which documents were shown."
    debias_positions: int
    "The most positions, from 0, whose bias is learnt. Later ones are not corrected under `debias=pairwise`, and share the last offset under `debias=additive`."
    debias_norm: float
    "Under `debias=pairwise`, the p of the Lp regulariser: the ratios are taken to the power 1 / (1 + p)."
    debias_l2: float
    "Under `debias=additive`, the L2 penalty on an offset, for each row at its position."
    empty_queries: Literal["skip", "zero", "one"]
    "What a ranking metric makes of a query with nothing relevant. If all are skipped, it is 0."
    rank_ties: Literal["mean", "rows"]
    "What a ranking metric makes of equal scores: the mean over all their orders, or the order of the rows."
    metrics: Sequence[str | Metric] | str | Metric
    "What to measure on each validation set. Empty is the objective's own loss, and for a ranker `ndcg@10`, or `map@10` under `rank_map`."
    early_stopping: int
    "Stop after this many rounds without improvement in the first metric on the first validation set, and keep the best round; 0 never stops."
    seed: int
    "Decides every random draw."
    threads: int
    "The most threads to use; 0 is the cores that the process may use. Does not change the model."
    simd: Literal["portable", "avx2", "avx512"] | None
    "Caps the instruction set, as the environment variable `FERRO_SIMD` does. Does not change the model."
    device: Literal["cpu", "cuda"]
    "Where to train: on the processor or on an NVIDIA GPU. Does not change the model."
    outputs: int
    "Under `objective=custom`, the number of raw scores that a row has."
    classes: int | None
    "The number of classes under `softmax` and `one_vs_rest`. `auto` is one more than the highest label."
    class_weights: Sequence[float] | Mapping[Any, float]
    "Factors on the weights of the classes 0, 1, 2, ... in training. Under `one_vs_rest`, each is that of a class against a rest that has 1."
    balance_classes: bool
    "Choose `class_weights` so that the classes weigh the same, and together as much as before."
    sigmoid_slope: float
    "Under `logistic`, `one_vs_rest` and the rankers that compare pairs, the factor on a score before the sigmoid."
    levels: Sequence[float]
    "The levels of `quantile` and `expectile`, rising, with an output for each."
    rising_levels: bool
    "Under `expectile`, keep several levels apart as XGBoost does, with a score for each gap, and not by sorting."
    residual_scale: float
    "The residual at which `huber`, `pseudo_huber` and `fair` turn from squared to absolute error."
    mape_floor: float
    "`mape` divides by a label's magnitude or by this, whichever is greater."
    tweedie_power: float
    "The variance of `tweedie` grows as this power of the mean: 1 is `poisson` and 2 is `gamma`."
    aft_distribution: Literal["normal", "logistic", "extreme"]
    "Under `aft`, the distribution of a time's logarithm."
    aft_scale: float
    "Under `aft`, the scale of that distribution."
    label_transform: Literal["none", "sqrt", "log1p"]
    "Learn this function of the labels, and undo it in the predictions. For regression without a link."
    starting_score: Sequence[float]
    "The raw score to start from, for all outputs or for each. Empty is the constant with the least loss."
    leaf_fit: Literal["newton", "exact", "interpolated"] | None
    "What gives a leaf its value under `absolute_error`, `mape`, `quantile`, `huber`, `pseudo_huber`, `fair` and `expectile`. `auto` is `exact` for all but the last, unless another setting shapes the leaves. `interpolated` trains the first three as LightGBM does."
    hessian: Literal["secant", "exact", "one"] | None
    "The hessian of the first six of those, and of `squared_log_error`. `auto` is `one` with exact leaves and otherwise `secant`."
    hessian_factor: float | None
    "The factor on the hessian under `softmax` and `poisson`. `auto` is K / (K - 1) for K classes, where XGBoost has 2, and 1 for `poisson`, where both XGBoost and LightGBM have 2.014."
    class_costs: Sequence[float]
    "For the metric `auc_mu`, the cost of taking each class for each, row by row. Empty is 1 for every mistake."
    max_step: float | None
    "The greatest magnitude of a leaf's value, before the learning rate; 0 is no limit. `auto` is the objective's."
    path_smoothing: float
    "Pulls each node's value toward its parent's, as if it had this many more rows with the parent's value."
    colsample_tree: float
    "The share of the features that each tree draws."
    colsample_level: float
    "The share of its tree's features that each level draws."
    colsample_node: float
    "The share of its level's features that each node draws."
    feature_weights: Sequence[float]
    "For each feature, its weight in those draws. A feature of weight 0 is never used. Empty is all alike."
    extra_trees: bool
    "Try one random split of each feature in each node, not all of them."
    increasing: Sequence[int | str]
    "The columns, counted from 0, in which a greater value never lowers a raw score."
    decreasing: Sequence[int | str]
    "The columns, counted from 0, in which a greater value never raises a raw score."
    monotone_method: Literal["midpoint", "neighbours"]
    "How `increasing` and `decreasing` are enforced. `neighbours` fits better, and `midpoint` trains faster."
    monotone_penalty: float
    "Discourages splits on those columns near the root. They are a last resort in this many first levels."
    interactions: Sequence[Sequence[int | str]]
    "Groups of columns, as in `0+1,1+2+5`. All the splits from the root to a leaf read columns of one group."
    ungrouped_features: Literal["alone", "together", "unused"]
    "What `interactions` makes of the columns that are in none of its groups."
    forced_splits: Sequence[str]
    "The splits that every tree starts with. `0:1.5,L2:7` splits the root at 1.5 in column 0, and its left child at 7 in column 2."
    feature_factors: Sequence[float]
    "For each feature, a factor on the gain of its splits. A feature with 0 is never used. Empty is all 1."
    split_cost: float
    "Taken off a split's gain, for each row in its node."
    feature_costs: Sequence[float]
    "For each feature, a cost that is taken off the gain of the model's first split on it. Empty is all 0."
    feature_row_costs: Sequence[float]
    "For each feature, a cost that is taken off a split's gain for each row in its node that no split has read that feature of yet. Empty is all 0."
    prune_gain: float
    "Once a tree is grown, splits that gain less than this are undone, from the leaves up. Unlike `min_gain`, it keeps a weak split that leads to a strong one."
    category_search: Literal["priced", "grouped"]
    "How subsets of categories are searched. `grouped` is LightGBM's way: `max_one_hot` counts all of a feature's bins, `category_smoothing` is a hessian and also the fewest rows of a category that is set apart, missing values go right, and there is no `category_penalty`."
    category_l2: float
    "Under `category_search=grouped`, what is added to `l2` for the two sides of a subset split."
    category_group_rows: int
    "Under `category_search=grouped`, the fewest rows by which a subset grows, and that it leaves."
    booster: Literal["trees", "linear"]
    "Boost trees, or fit a linear model by coordinate descent, which needs `keep_values=true`."
    parallel_trees: int
    "The trees that each round grows for each output, each on its own sample. They share the learning rate."
    average_rounds: bool
    "Grow a random forest: every round fits the starting score's gradients, and the model is their mean."
    learning_rates: Sequence[float]
    "The learning rate of each round, in place of `learning_rate`. The last holds for all later rounds."
    rate_schedule: Literal["constant", "linear", "exponential", "cosine"]
    "The curve on which the learning rate moves to `final_rate`, in `schedule_rounds` rounds."
    final_rate: float
    "The learning rate at which `rate_schedule` ends."
    schedule_rounds: int
    "The rounds before the first that has `final_rate`."
    sampling: Literal["uniform", "rows", "goss", "gradient"]
    "How a round chooses its rows. `subsample` is their share, but under `goss`."
    class_subsample: Sequence[float]
    "The share that each round draws of the rows with the label 0, 1, 2, ..., in place of `subsample`."
    sample_every: int
    "The number of rounds that share one draw of rows."
    sample_after: int | None
    "The first rounds, which use all rows. `auto` is 1 / `learning_rate` under `sampling=goss`, and otherwise 0."
    goss_top: float
    "Under `sampling=goss`, the share of rows that is kept for having the greatest |gradient × hessian|."
    goss_rest: float
    "Under `sampling=goss`, the share of all rows that is drawn from the others."
    sample_hessian_weight: float
    "Under `sampling=gradient`, the w by which a row's chance follows √(gradient² + w × hessian²)."
    dropout: float
    "The chance that an earlier round is left out of the scores that a new one corrects (DART)."
    dropout_at_least_one: bool
    "Drop one, where chance would drop none."
    dropout_max: int
    "The most that are dropped at once; 0 is no limit."
    dropout_skip: float
    "The chance that a round has no dropout."
    dropout_weighted: bool
    "Make each chance of being dropped proportional to the weight that dropout has left."
    dropout_unit: Literal["round", "tree"]
    "Drop whole rounds, or single trees."
    dropout_norm: Literal["count", "tree", "forest"]
    "With k dropped and a learning rate of r, a new tree weighs 1 / (k + 1) under `count`, 1 / (k + r) under `tree` and 1 / (1 + r) under `forest`."
    vector_leaves: bool
    "Grow one tree for all the outputs, with a value for each in every leaf, in place of a tree for each."
    f32_leaves: bool
    "Round each leaf's value to `f32` as it is grown, so that training sees the model that XGBoost's format holds. Squared error then takes its residuals from scores that are rounded too."
    zero_stumps: bool
    "Give a tree that finds no split the value 0, as LightGBM does, rather than the best constant."
    linear_leaves: bool
    "Fit a linear function in each leaf, on the numeric features of its path. Needs `keep_values=true`."
    linear_l2: float
    "The L2 penalty on the slopes of a linear leaf."
    coordinates: Literal["cyclic", "shuffle", "random", "greedy", "thrifty"]
    "Under `booster=linear`, the order in which a round visits the features."
    max_coordinates: int
    "Under `booster=linear`, the most features that a round visits for each output; 0 is as many as there are."
    training_metrics: bool
    "Measure the metrics on the training set too."
    min_improvement: float
    "A round is the new best only if its metric is better by more than this."
    time_limit: float
    "Start no more rounds once a booster has trained for this many seconds; 0 is no limit."
    storage: Literal["auto", "dense", "sparse"]
    "Hold a bin for every row, or only for the non-zeros. `auto` is sparse for the features that are non-zero in at most 1/16 of the rows, if there are more than 64, or at least 8 with few bins. Does not change the model."
    bundle: bool
    "Sum as one the features that are never non-zero together, or have few bins. Does not change the model."
    keep_values: bool
    "Keep the features' values as well as their bins, so that a model with other thresholds can be continued."
    feature_max_bins: Mapping[Any, int] | Sequence[str]
    "`max_bins` for particular columns, as in `0:16,5:64`. Fixed by the dataset."
    forced_bins: Mapping[Any, Sequence[float]] | Sequence[str]
    "Increasing values at which bins must end, as in `0:18/65,3:0.5`. The column's other bins are chosen as usual. Fixed by the dataset."
    missing: Literal["nan", "zero", "none"]
    "Which values of a numeric feature are missing: NaN; NaN and zero; or none, with NaN counted as 0. Fixed by the dataset."
    absent_is_missing: bool
    "Read an absent sparse entry as NaN rather than 0, as XGBoost does. Fixed by the dataset."
    bin_edges: Literal["midway", "f32_next", "f32_midway"]
    "Where a bin ends: midway to the next bin's least value or, with all values rounded to `f32` as in XGBoost, just below that value or midway to it. Fixed by the dataset."


@dataclass(kw_only=True, eq=False, repr=False)
class Settings:
    """The keywords of an estimator, but for its objective."""

    learning_rate: float = 0.1
    "The factor on each tree's leaf values."
    growth: Literal["leaf", "depth"] = "leaf"
    "Split the best leaf first, or level by level."
    max_leaves: int | None = None
    "The most leaves in a tree; 0 is as many as a tree can have. `auto` is 31 under `growth=leaf` and 0 under `growth=depth`."
    max_depth: int | None = None
    "The most splits between a tree's root and a leaf; 0 is no limit. `auto` is no limit under `growth=leaf` and 6 under `growth=depth`."
    l1: float = 0
    "The L1 penalty on leaf values."
    l2: float = 1
    "The L2 penalty on leaf values."
    min_gain: float = 0
    "A split must gain more than this. The gain is the rise in the sum of G² / (H + l2) over the leaves."
    min_leaf_hessian: float = 0.001
    "The least sum of hessians in a leaf."
    min_leaf_rows: int = 20
    "The fewest rows in a leaf. Rows of weight 0, or left out by sampling, don't count."
    leaf_rows: Literal["exact", "by_hessian"] = "exact"
    "Count a leaf's rows exactly or, as LightGBM does, by each bin's share of the node's hessian. Then a leaf of heavy rows may have fewer than `min_leaf_rows`."
    subsample: float = 1
    "The share of rows that each round draws; of whole queries, if the dataset has queries."
    unseen_values: Literal["balanced", "like_missing", "left"] = "balanced"
    "Where a split sends values and categories that its node has no rows with. `balanced` sends missing ones to the heavier side and puts the threshold midway; `like_missing` sends missing ones right, and all others with them; `left` does the same to the left."
    categorical: Sequence[int | str] = ()
    "The columns, counted from 0, that hold category codes. Fixed by the dataset."
    max_one_hot: int = 4
    "Where a node has at most this many categories, each is tried against the rest; with more, subsets are."
    max_split_categories: int = 64
    "The most categories that a split sets apart from the rest."
    category_smoothing: float = 10
    "Guards subset splits against noise: each category's sums are shrunk as if it had this many more rows with a gradient of 0."
    category_penalty: float = 1
    "Guards subset splits against noise: choosing s of k categories costs this times ln C(k, s) times the gain that one split has by chance, taken off the split's gain. One category alone always keeps 1/64 of it."
    max_bins: int = 255
    "The most bins for a feature's values. Missing values have one more, so 256 acts as 255, which fits a byte, and 65536 as 65535. A feature with more than a byte's worth takes two and is slower. Fixed by the dataset."
    min_bin_rows: int = 1
    "The fewest sampled rows in a bin; a rarer category counts as missing. Fixed by the dataset."
    bin_sample_rows: int = 200000
    "The number of rows sampled to choose the bins. Fixed by the dataset."
    page_rows: int = 0
    "The rows in each page of a dataset; 0 is as many as fit, or on disk a few megabytes' worth. Does not change the model."
    cache_dir: str | PathLike[str] = ""
    "A folder in which a dataset keeps its pages, in a file that has no name and goes with the dataset. Empty keeps them in memory. Does not change the model."
    rank_gain: Literal["exponential", "linear"] = "exponential"
    "The gain of a label in NDCG: 2^label - 1, or the label."
    rank_gains: Sequence[float] = ()
    "The gains of the labels 0, 1, 2, ..., in place of `rank_gain`."
    rank_pairs: Literal["topk", "mean"] = "topk"
    "Compare the first ranks with all below them, or each document with random partners."
    rank_truncation: int = 30
    "Under `rank_pairs=topk`, a pair needs a document among this many first ranks; 0 is no limit."
    rank_partners: int = 1
    "Under `rank_pairs=mean`, the partners that each document draws."
    rank_score_norm: bool = True
    "Divide each pair's weight by the gap between its scores, plus 0.01."
    rank_query_norm: bool = True
    "Damp the queries with many wrong pairs: scale by log2(1 + S) / S, where S is twice the sum of the pairs' gradients; under `rank_pairs=mean`, by 1 / `rank_partners`."
    rank_hessian_factor: float = 1
    "The factor on a pair's hessian. 1 is LightGBM's; 2 is XGBoost's, which halves each step."
    debias: Literal["none", "pairwise", "additive"] = "none"
    "Correct a ranker for the positions at which documents were shown."
    debias_positions: int = 32
    "The most positions, from 0, whose bias is learnt. Later ones are not corrected under `debias=pairwise`, and share the last offset under `debias=additive`."
    debias_norm: float = 1
    "Under `debias=pairwise`, the p of the Lp regulariser: the ratios are taken to the power 1 / (1 + p)."
    debias_l2: float = 0
    "Under `debias=additive`, the L2 penalty on an offset, for each row at its position."
    empty_queries: Literal["skip", "zero", "one"] = "skip"
    "What a ranking metric makes of a query with nothing relevant. If all are skipped, it is 0."
    rank_ties: Literal["mean", "rows"] = "mean"
    "What a ranking metric makes of equal scores: the mean over all their orders, or the order of the rows."
    metrics: Sequence[str | Metric] | str | Metric = ()
    "What to measure on each validation set. Empty is the objective's own loss, and for a ranker `ndcg@10`, or `map@10` under `rank_map`."
    early_stopping: int = 0
    "Stop after this many rounds without improvement in the first metric on the first validation set, and keep the best round; 0 never stops."
    seed: int = 0
    "Decides every random draw."
    threads: int = 0
    "The most threads to use; 0 is the cores that the process may use. Does not change the model."
    simd: Literal["portable", "avx2", "avx512"] | None = None
    "Caps the instruction set, as the environment variable `FERRO_SIMD` does. Does not change the model."
    device: Literal["cpu", "cuda"] = "cpu"
    "Where to train: on the processor or on an NVIDIA GPU. Does not change the model."
    outputs: int = 1
    "Under `objective=custom`, the number of raw scores that a row has."
    classes: int | None = None
    "The number of classes under `softmax` and `one_vs_rest`. `auto` is one more than the highest label."
    class_weights: Sequence[float] | Mapping[Any, float] = ()
    "Factors on the weights of the classes 0, 1, 2, ... in training. Under `one_vs_rest`, each is that of a class against a rest that has 1."
    balance_classes: bool = False
    "Choose `class_weights` so that the classes weigh the same, and together as much as before."
    sigmoid_slope: float = 1
    "Under `logistic`, `one_vs_rest` and the rankers that compare pairs, the factor on a score before the sigmoid."
    levels: Sequence[float] = (0.5,)
    "The levels of `quantile` and `expectile`, rising, with an output for each."
    rising_levels: bool = False
    "Under `expectile`, keep several levels apart as XGBoost does, with a score for each gap, and not by sorting."
    residual_scale: float = 1
    "The residual at which `huber`, `pseudo_huber` and `fair` turn from squared to absolute error."
    mape_floor: float = 1
    "`mape` divides by a label's magnitude or by this, whichever is greater."
    tweedie_power: float = 1.5
    "The variance of `tweedie` grows as this power of the mean: 1 is `poisson` and 2 is `gamma`."
    aft_distribution: Literal["normal", "logistic", "extreme"] = "normal"
    "Under `aft`, the distribution of a time's logarithm."
    aft_scale: float = 1
    "Under `aft`, the scale of that distribution."
    label_transform: Literal["none", "sqrt", "log1p"] = "none"
    "Learn this function of the labels, and undo it in the predictions. For regression without a link."
    starting_score: Sequence[float] = ()
    "The raw score to start from, for all outputs or for each. Empty is the constant with the least loss."
    leaf_fit: Literal["newton", "exact", "interpolated"] | None = None
    "What gives a leaf its value under `absolute_error`, `mape`, `quantile`, `huber`, `pseudo_huber`, `fair` and `expectile`. `auto` is `exact` for all but the last, unless another setting shapes the leaves. `interpolated` trains the first three as LightGBM does."
    hessian: Literal["secant", "exact", "one"] | None = None
    "The hessian of the first six of those, and of `squared_log_error`. `auto` is `one` with exact leaves and otherwise `secant`."
    hessian_factor: float | None = None
    "The factor on the hessian under `softmax` and `poisson`. `auto` is K / (K - 1) for K classes, where XGBoost has 2, and 1 for `poisson`, where both XGBoost and LightGBM have 2.014."
    class_costs: Sequence[float] = ()
    "For the metric `auc_mu`, the cost of taking each class for each, row by row. Empty is 1 for every mistake."
    max_step: float | None = None
    "The greatest magnitude of a leaf's value, before the learning rate; 0 is no limit. `auto` is the objective's."
    path_smoothing: float = 0
    "Pulls each node's value toward its parent's, as if it had this many more rows with the parent's value."
    colsample_tree: float = 1
    "The share of the features that each tree draws."
    colsample_level: float = 1
    "The share of its tree's features that each level draws."
    colsample_node: float = 1
    "The share of its level's features that each node draws."
    feature_weights: Sequence[float] = ()
    "For each feature, its weight in those draws. A feature of weight 0 is never used. Empty is all alike."
    extra_trees: bool = False
    "Try one random split of each feature in each node, not all of them."
    increasing: Sequence[int | str] = ()
    "The columns, counted from 0, in which a greater value never lowers a raw score."
    decreasing: Sequence[int | str] = ()
    "The columns, counted from 0, in which a greater value never raises a raw score."
    monotone_method: Literal["midpoint", "neighbours"] = "midpoint"
    "How `increasing` and `decreasing` are enforced. `neighbours` fits better, and `midpoint` trains faster."
    monotone_penalty: float = 0
    "Discourages splits on those columns near the root. They are a last resort in this many first levels."
    interactions: Sequence[Sequence[int | str]] = ()
    "Groups of columns, as in `0+1,1+2+5`. All the splits from the root to a leaf read columns of one group."
    ungrouped_features: Literal["alone", "together", "unused"] = "alone"
    "What `interactions` makes of the columns that are in none of its groups."
    forced_splits: Sequence[str] = ()
    "The splits that every tree starts with. `0:1.5,L2:7` splits the root at 1.5 in column 0, and its left child at 7 in column 2."
    feature_factors: Sequence[float] = ()
    "For each feature, a factor on the gain of its splits. A feature with 0 is never used. Empty is all 1."
    split_cost: float = 0
    "Taken off a split's gain, for each row in its node."
    feature_costs: Sequence[float] = ()
    "For each feature, a cost that is taken off the gain of the model's first split on it. Empty is all 0."
    feature_row_costs: Sequence[float] = ()
    "For each feature, a cost that is taken off a split's gain for each row in its node that no split has read that feature of yet. Empty is all 0."
    prune_gain: float = 0
    "Once a tree is grown, splits that gain less than this are undone, from the leaves up. Unlike `min_gain`, it keeps a weak split that leads to a strong one."
    category_search: Literal["priced", "grouped"] = "priced"
    "How subsets of categories are searched. `grouped` is LightGBM's way: `max_one_hot` counts all of a feature's bins, `category_smoothing` is a hessian and also the fewest rows of a category that is set apart, missing values go right, and there is no `category_penalty`."
    category_l2: float = 10
    "Under `category_search=grouped`, what is added to `l2` for the two sides of a subset split."
    category_group_rows: int = 100
    "Under `category_search=grouped`, the fewest rows by which a subset grows, and that it leaves."
    booster: Literal["trees", "linear"] = "trees"
    "Boost trees, or fit a linear model by coordinate descent, which needs `keep_values=true`."
    parallel_trees: int = 1
    "The trees that each round grows for each output, each on its own sample. They share the learning rate."
    average_rounds: bool = False
    "Grow a random forest: every round fits the starting score's gradients, and the model is their mean."
    learning_rates: Sequence[float] = ()
    "The learning rate of each round, in place of `learning_rate`. The last holds for all later rounds."
    rate_schedule: Literal["constant", "linear", "exponential", "cosine"] = "constant"
    "The curve on which the learning rate moves to `final_rate`, in `schedule_rounds` rounds."
    final_rate: float = 0.01
    "The learning rate at which `rate_schedule` ends."
    schedule_rounds: int = 100
    "The rounds before the first that has `final_rate`."
    sampling: Literal["uniform", "rows", "goss", "gradient"] = "uniform"
    "How a round chooses its rows. `subsample` is their share, but under `goss`."
    class_subsample: Sequence[float] = ()
    "The share that each round draws of the rows with the label 0, 1, 2, ..., in place of `subsample`."
    sample_every: int = 1
    "The number of rounds that share one draw of rows."
    sample_after: int | None = None
    "The first rounds, which use all rows. `auto` is 1 / `learning_rate` under `sampling=goss`, and otherwise 0."
    goss_top: float = 0.2
    "Under `sampling=goss`, the share of rows that is kept for having the greatest |gradient × hessian|."
    goss_rest: float = 0.1
    "Under `sampling=goss`, the share of all rows that is drawn from the others."
    sample_hessian_weight: float = 0.1
    "Under `sampling=gradient`, the w by which a row's chance follows √(gradient² + w × hessian²)."
    dropout: float = 0
    "The chance that an earlier round is left out of the scores that a new one corrects (DART)."
    dropout_at_least_one: bool = False
    "Drop one, where chance would drop none."
    dropout_max: int = 0
    "The most that are dropped at once; 0 is no limit."
    dropout_skip: float = 0
    "The chance that a round has no dropout."
    dropout_weighted: bool = False
    "Make each chance of being dropped proportional to the weight that dropout has left."
    dropout_unit: Literal["round", "tree"] = "round"
    "Drop whole rounds, or single trees."
    dropout_norm: Literal["count", "tree", "forest"] = "count"
    "With k dropped and a learning rate of r, a new tree weighs 1 / (k + 1) under `count`, 1 / (k + r) under `tree` and 1 / (1 + r) under `forest`."
    vector_leaves: bool = False
    "Grow one tree for all the outputs, with a value for each in every leaf, in place of a tree for each."
    f32_leaves: bool = False
    "Round each leaf's value to `f32` as it is grown, so that training sees the model that XGBoost's format holds. Squared error then takes its residuals from scores that are rounded too."
    zero_stumps: bool = False
    "Give a tree that finds no split the value 0, as LightGBM does, rather than the best constant."
    linear_leaves: bool = False
    "Fit a linear function in each leaf, on the numeric features of its path. Needs `keep_values=true`."
    linear_l2: float = 0
    "The L2 penalty on the slopes of a linear leaf."
    coordinates: Literal["cyclic", "shuffle", "random", "greedy", "thrifty"] = "cyclic"
    "Under `booster=linear`, the order in which a round visits the features."
    max_coordinates: int = 0
    "Under `booster=linear`, the most features that a round visits for each output; 0 is as many as there are."
    training_metrics: bool = False
    "Measure the metrics on the training set too."
    min_improvement: float = 0
    "A round is the new best only if its metric is better by more than this."
    time_limit: float = 0
    "Start no more rounds once a booster has trained for this many seconds; 0 is no limit."
    storage: Literal["auto", "dense", "sparse"] = "auto"
    "Hold a bin for every row, or only for the non-zeros. `auto` is sparse for the features that are non-zero in at most 1/16 of the rows, if there are more than 64, or at least 8 with few bins. Does not change the model."
    bundle: bool = True
    "Sum as one the features that are never non-zero together, or have few bins. Does not change the model."
    keep_values: bool = False
    "Keep the features' values as well as their bins, so that a model with other thresholds can be continued."
    feature_max_bins: Mapping[Any, int] | Sequence[str] = ()
    "`max_bins` for particular columns, as in `0:16,5:64`. Fixed by the dataset."
    forced_bins: Mapping[Any, Sequence[float]] | Sequence[str] = ()
    "Increasing values at which bins must end, as in `0:18/65,3:0.5`. The column's other bins are chosen as usual. Fixed by the dataset."
    missing: Literal["nan", "zero", "none"] = "nan"
    "Which values of a numeric feature are missing: NaN; NaN and zero; or none, with NaN counted as 0. Fixed by the dataset."
    absent_is_missing: bool = False
    "Read an absent sparse entry as NaN rather than 0, as XGBoost does. Fixed by the dataset."
    bin_edges: Literal["midway", "f32_next", "f32_midway"] = "midway"
    "Where a bin ends: midway to the next bin's least value or, with all values rounded to `f32` as in XGBoost, just below that value or midway to it. Fixed by the dataset."
