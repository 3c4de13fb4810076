//! The objectives and their settings.

use crate::base::limits::MAX_OUTPUTS;
use crate::base::param_syntax::{choice, parameters};

choice! {
    /// The loss that training minimises.
    Objective {
        /// Regression on any finite label.
        SquaredError = "squared_error",
        /// Binary classification, on labels from 0 to 1.
        Logistic = "logistic",
        /// One of several classes, on labels 0, 1, 2, ... It predicts each class's probability.
        Softmax = "softmax",
        /// The same labels, with a logistic loss for each class against all the others.
        OneVsRest = "one_vs_rest",
        /// Whether an event happened during an exposure, which is the row's weight. It predicts the rate.
        ExposureLogistic = "exposure_logistic",
        /// The hinge loss, on labels of 0 and 1. It predicts 0 or 1.
        Hinge = "hinge",
        /// Counts and rates, on labels of 0 or more.
        Poisson = "poisson",
        /// Amounts, on labels above 0.
        Gamma = "gamma",
        /// Amounts that are often 0, on labels of 0 or more.
        Tweedie = "tweedie",
        /// The median.
        AbsoluteError = "absolute_error",
        /// Squared error up to `residual_scale`, and absolute error beyond.
        Huber = "huber",
        /// A hyperbola that turns from squared to absolute error at about `residual_scale`.
        PseudoHuber = "pseudo_huber",
        /// The Fair loss, which turns more slowly.
        Fair = "fair",
        /// The absolute error as a share of the label.
        Mape = "mape",
        /// The squared difference between ln(1 + prediction) and ln(1 + label), on labels above -1.
        SquaredLogError = "squared_log_error",
        /// The quantiles at `levels`.
        Quantile = "quantile",
        /// The expectiles at `levels`.
        Expectile = "expectile",
        /// Proportional hazards, on times that are negated where censored. It predicts the hazard ratio.
        Cox = "cox",
        /// Accelerated failure time, on such times or on bounds of them. It predicts a time.
        Aft = "aft",
        /// LambdaMART for NDCG, on labels of 0 or more.
        RankNdcg = "rank_ndcg",
        /// LambdaMART for mean average precision, on labels of 0 and 1.
        RankMap = "rank_map",
        /// The logistic loss of each pair's order, all pairs alike.
        RankPairwise = "rank_pairwise",
        /// XE-NDCG: a cross-entropy over each whole query.
        RankXendcg = "rank_xendcg",
        /// The caller's own, who gives each round's gradients.
        Custom = "custom",
    }
}

choice! {
    /// What gives a leaf its value.
    LeafFit {
        /// The sum of its gradients over the sum of its hessians.
        Newton = "newton",
        /// The value that leaves its rows the least loss.
        Exact = "exact",
        /// A quantile that lies between its rows' residuals, as in LightGBM.
        Interpolated = "interpolated",
    }
}

choice! {
    /// What stands for the hessian of a loss that flattens far from the label.
    Curvature {
        /// The gradient over the residual, with which a row's own step ends at its label.
        Secant = "secant",
        /// The second derivative, with which a step from far away overshoots.
        Exact = "exact",
        /// 1, as in plain gradient descent.
        One = "one",
    }
}

choice! {
    /// A function of the labels that is learnt in their place. Predictions undo it.
    LabelTransform {
        /// The labels themselves.
        None = "none",
        /// The square root, with the label's sign.
        Sqrt = "sqrt",
        /// ln(1 + label).
        Log1p = "log1p",
    }
}

choice! {
    /// The distribution of the logarithm of a survival time about its prediction.
    AftDistribution {
        /// Log-normal times.
        Normal = "normal",
        /// Log-logistic times.
        Logistic = "logistic",
        /// The smallest extreme value: Weibull times.
        Extreme = "extreme",
    }
}

parameters! {
    /// The settings of particular objectives.
    LossParams {
        /// Under `objective=custom`, the number of raw scores that a row has.
        outputs: usize = 1, 1.0..=MAX_OUTPUTS as f64;
        /// The number of classes under `softmax` and `one_vs_rest`. `auto` is one more than the highest label.
        classes: Option<usize> = None, 1.0..=MAX_OUTPUTS as f64;
        /// Factors on the weights of the classes 0, 1, 2, ... in training. Under `one_vs_rest`, each is that of a class
        /// against a rest that has 1.
        class_weights: Vec<f64> = Vec::new(), 1e-9..=1e9;
        /// Choose `class_weights` so that the classes weigh the same, and together as much as before.
        balance_classes: bool = false, ..;
        /// Under `logistic`, `one_vs_rest` and the rankers that compare pairs, the factor on a score before the
        /// sigmoid.
        sigmoid_slope: f64 = 1.0, 0.001..=1000.0;
        /// The levels of `quantile` and `expectile`, rising, with an output for each.
        levels: Vec<f64> = vec![0.5], 1e-6..=0.999_999;
        /// Under `expectile`, keep several levels apart as XGBoost does, with a score for each gap, and not by sorting.
        rising_levels: bool = false, ..;
        /// The residual at which `huber`, `pseudo_huber` and `fair` turn from squared to absolute error.
        residual_scale: f64 = 1.0, 1e-12..=1e15;
        /// `mape` divides by a label's magnitude or by this, whichever is greater.
        mape_floor: f64 = 1.0, 0.0..;
        /// The variance of `tweedie` grows as this power of the mean: 1 is `poisson` and 2 is `gamma`.
        tweedie_power: f64 = 1.5, 1.0..=2.0;
        /// Under `aft`, the distribution of a time's logarithm.
        aft_distribution: AftDistribution = AftDistribution::Normal, ..;
        /// Under `aft`, the scale of that distribution.
        aft_scale: f64 = 1.0, 0.001..=1000.0;
        /// Learn this function of the labels, and undo it in the predictions. For regression without a link.
        label_transform: LabelTransform = LabelTransform::None, ..;
        /// The raw score to start from, for all outputs or for each. Empty is the constant with the least loss.
        starting_score: Vec<f64> = Vec::new(), ..;
        /// What gives a leaf its value under `absolute_error`, `mape`, `quantile`, `huber`, `pseudo_huber`, `fair` and
        /// `expectile`. `auto` is `exact` for all but the last, unless another setting shapes the leaves.
        /// `interpolated` trains the first three as LightGBM does.
        leaf_fit: Option<LeafFit> = None, ..;
        /// The hessian of the first six of those, and of `squared_log_error`. `auto` is `one` with exact leaves and
        /// otherwise `secant`.
        hessian: Option<Curvature> = None, ..;
        /// The factor on the hessian under `softmax` and `poisson`. `auto` is K / (K - 1) for K classes, where
        /// XGBoost has 2, and 1 for `poisson`, where both XGBoost and LightGBM have 2.014.
        hessian_factor: Option<f64> = None, 0.001..=1000.0;
        /// For the metric `auc_mu`, the cost of taking each class for each, row by row. Empty is 1 for every mistake.
        class_costs: Vec<f64> = Vec::new(), 0.0..=1e9;
    }
}

impl Objective {
    /// Whether it orders the documents within queries.
    pub fn is_ranking(self) -> bool {
        matches!(self, Self::RankNdcg | Self::RankMap | Self::RankPairwise | Self::RankXendcg)
    }

    /// Whether a label names one of several classes, each with an output.
    pub fn is_multiclass(self) -> bool {
        matches!(self, Self::Softmax | Self::OneVsRest)
    }
}
