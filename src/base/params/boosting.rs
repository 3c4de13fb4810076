//! How the rounds make up a model.

use std::ops::Bound::{Excluded, Included, Unbounded};

use crate::base::param_syntax::{choice, parameters};

choice! {
    /// What a round adds to the model.
    BoosterKind {
        /// Trees.
        Trees = "trees",
        /// A step on the coefficients of a linear model.
        Linear = "linear",
    }
}

choice! {
    /// How a round chooses its rows.
    Sampling {
        /// Each with the same chance; whole queries, if the dataset has queries.
        Uniform = "uniform",
        /// Each with the same chance, even within a query.
        Rows = "rows",
        /// All those with large gradients, and some of the rest, which count for more.
        Goss = "goss",
        /// Each with a chance in proportion to its gradient, by which that is then divided.
        Gradient = "gradient",
    }
}

choice! {
    /// The curve on which the learning rate moves from `learning_rate` to `final_rate`.
    RateSchedule {
        /// It stays at `learning_rate`.
        Constant = "constant",
        /// By equal steps.
        Linear = "linear",
        /// By equal factors.
        Exponential = "exponential",
        /// Along half a period of a cosine.
        Cosine = "cosine",
    }
}

choice! {
    /// What dropout leaves out as one.
    DropoutUnit {
        /// All the trees of a round, as in LightGBM.
        Round = "round",
        /// A single tree, as in XGBoost.
        Tree = "tree",
    }
}

choice! {
    /// How a new tree shares its weight with the k that were dropped for it, at a learning rate of r.
    DropoutNorm {
        /// It weighs 1 / (k + 1), and they keep k / (k + 1): LightGBM's default.
        Count = "count",
        /// It weighs 1 / (k + r), and they keep k / (k + r): XGBoost's default.
        Tree = "tree",
        /// It weighs 1 / (1 + r), and they keep as much.
        Forest = "forest",
    }
}

choice! {
    /// The order in which a linear booster's round visits the features.
    Coordinates {
        /// As they come.
        Cyclic = "cyclic",
        /// In a fresh random order.
        Shuffle = "shuffle",
        /// Drawn with replacement.
        Random = "random",
        /// Always the one with the longest step, which takes a pass over all of them to find.
        Greedy = "greedy",
        /// By the length of their steps at the start of the round.
        Thrifty = "thrifty",
    }
}

parameters! {
    /// How the rounds make up a model.
    BoostingParams {
        /// Boost trees, or fit a linear model by coordinate descent, which needs `keep_values=true`.
        booster: BoosterKind = BoosterKind::Trees, ..;
        /// The trees that each round grows for each output, each on its own sample. They share the learning rate.
        parallel_trees: usize = 1, 1.0..=65_536.0;
        /// Grow a random forest: every round fits the starting score's gradients, and the model is their mean.
        average_rounds: bool = false, ..;
        /// The learning rate of each round, in place of `learning_rate`. The last holds for all later rounds.
        learning_rates: Vec<f64> = Vec::new(), (Excluded(0.0), Unbounded);
        /// The curve on which the learning rate moves to `final_rate`, in `schedule_rounds` rounds.
        rate_schedule: RateSchedule = RateSchedule::Constant, ..;
        /// The learning rate at which `rate_schedule` ends.
        final_rate: f64 = 0.01, (Excluded(0.0), Unbounded);
        /// The rounds before the first that has `final_rate`.
        schedule_rounds: usize = 100, 1.0..;
        /// How a round chooses its rows. `subsample` is their share, but under `goss`.
        sampling: Sampling = Sampling::Uniform, ..;
        /// The share that each round draws of the rows with the label 0, 1, 2, ..., in place of `subsample`.
        class_subsample: Vec<f64> = Vec::new(), (Excluded(0.0), Included(1.0));
        /// The number of rounds that share one draw of rows.
        sample_every: usize = 1, 1.0..;
        /// The first rounds, which use all rows. `auto` is 1 / `learning_rate` under `sampling=goss`, and otherwise 0.
        sample_after: Option<usize> = None, ..;
        /// Under `sampling=goss`, the share of rows that is kept for having the greatest |gradient × hessian|.
        goss_top: f64 = 0.2, 0.0..=1.0;
        /// Under `sampling=goss`, the share of all rows that is drawn from the others.
        goss_rest: f64 = 0.1, (Excluded(0.0), Included(1.0));
        /// Under `sampling=gradient`, the w by which a row's chance follows √(gradient² + w × hessian²).
        sample_hessian_weight: f64 = 0.1, 0.0..=1e9;
        /// The chance that an earlier round is left out of the scores that a new one corrects (DART).
        dropout: f64 = 0.0, 0.0..=1.0;
        /// Drop one, where chance would drop none.
        dropout_at_least_one: bool = false, ..;
        /// The most that are dropped at once; 0 is no limit.
        dropout_max: usize = 0, ..;
        /// The chance that a round has no dropout.
        dropout_skip: f64 = 0.0, 0.0..=1.0;
        /// Make each chance of being dropped proportional to the weight that dropout has left.
        dropout_weighted: bool = false, ..;
        /// Drop whole rounds, or single trees.
        dropout_unit: DropoutUnit = DropoutUnit::Round, ..;
        /// With k dropped and a learning rate of r, a new tree weighs 1 / (k + 1) under `count`, 1 / (k + r) under
        /// `tree` and 1 / (1 + r) under `forest`.
        dropout_norm: DropoutNorm = DropoutNorm::Count, ..;
        /// Grow one tree for all the outputs, with a value for each in every leaf, in place of a tree for each.
        vector_leaves: bool = false, ..;
        /// Round each leaf's value to `f32` as it is grown, so that training sees the model that XGBoost's format holds.
        /// Squared error then takes its residuals from scores that are rounded too.
        f32_leaves: bool = false, ..;
        /// Give a tree that finds no split the value 0, as LightGBM does, rather than the best constant.
        zero_stumps: bool = false, ..;
        /// Fit a linear function in each leaf, on the numeric features of its path. Needs `keep_values=true`.
        linear_leaves: bool = false, ..;
        /// The L2 penalty on the slopes of a linear leaf.
        linear_l2: f64 = 0.0, 0.0..;
        /// Under `booster=linear`, the order in which a round visits the features.
        coordinates: Coordinates = Coordinates::Cyclic, ..;
        /// Under `booster=linear`, the most features that a round visits for each output; 0 is as many as there are.
        max_coordinates: usize = 0, ..;
        /// Measure the metrics on the training set too.
        training_metrics: bool = false, ..;
        /// A round is the new best only if its metric is better by more than this.
        min_improvement: f64 = 0.0, 0.0..;
        /// Start no more rounds once a booster has trained for this many seconds; 0 is no limit.
        time_limit: f64 = 0.0, 0.0..;
    }
}
