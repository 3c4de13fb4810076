//! The best split of a node, from its histogram of running sums.
//!
//! Of equally good splits the winner has the lowest feature, then missing values on the right, then the lowest bin.

mod categorical;
mod numeric;

use super::histogram::Lanes;
use super::partition::Cut;
use super::quantize::Sums;
use crate::base::limits::MAX_BINS;
use crate::binning::schema::Schema;
use crate::objective::Units;
use crate::simd::math::greater;
use crate::{BinKind, BinRule, Params};

/// A gain below this share of the parent's score is rounding error.
const GAIN_NOISE: f64 = 1.0 / (1u64 << 48) as f64;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate {
    /// The sum of the children's scores, less any cost of the choice.
    pub score: f64,
    pub column: usize,
    pub rule: BinRule,
    pub missing_left: bool,
    pub left: Sums,
}

impl Candidate {
    pub fn cut(&self, schema: &Schema, node: usize, left_child: usize) -> Cut {
        let left_bins = self.rule.left_bins(schema.mapper_of_column(self.column).bin_count(), self.missing_left);
        Cut { node, left_child, column: self.column, left_bins }
    }
}

/// The penalties and limits on leaves, in the steps of one round's scale.
pub(crate) struct Criteria {
    l1: f64,
    l2: f64,
    min_gain: f64,
    min_hessian: i64,
    min_rows: i64,
    max_one_hot: usize,
    max_split_categories: usize,
    category_smoothing: f64,
    /// What a subset split pays for each nat of information in its choice of categories.
    cost_per_nat: f64,
    sums_are_small: bool,
    steps: Units,
}

impl Criteria {
    pub fn new(params: &Params, steps: Units, sums_are_small: bool, chance_gain: f64) -> Self {
        Self {
            l1: params.l1 / steps.gradient,
            // Any more would change nothing, but could overflow a product.
            l2: (params.l2 / steps.hessian).min(1e100),
            min_gain: params.min_gain / steps.gradient * (steps.hessian / steps.gradient),
            min_hessian: ((params.min_leaf_hessian / steps.hessian).ceil() as i64).max(1),
            min_rows: i64::try_from(params.min_leaf_rows).unwrap_or(i64::MAX).max(1),
            max_one_hot: params.max_one_hot,
            max_split_categories: params.max_split_categories,
            category_smoothing: params.category_smoothing,
            cost_per_nat: params.category_penalty * chance_gain,
            sums_are_small,
            steps,
        }
    }

    #[inline(always)]
    fn allows_leaf(&self, sums: Sums) -> bool {
        (sums.rows >= self.min_rows) & (sums.hessian >= self.min_hessian)
    }

    /// Whether a node is large enough for two leaves.
    pub fn allows_split(&self, sums: Sums) -> bool {
        self.allows_leaf(Sums { gradient: 0, hessian: sums.hessian / 2, rows: sums.rows / 2 })
    }

    #[inline(always)]
    fn shrink(&self, gradient: f64) -> f64 {
        greater(gradient.abs() - self.l1, 0.0)
    }

    /// Twice the fall in the penalised loss, if a leaf with these sums takes its best value.
    #[inline(always)]
    fn score(&self, sums: Sums) -> f64 {
        let gradient = self.shrink(sums.gradient as f64);
        gradient * gradient / (sums.hessian as f64 + self.l2)
    }

    /// That best value, in the units of a score.
    pub fn leaf_value(&self, sums: Sums) -> f64 {
        if sums.hessian == 0 {
            return 0.0;
        }
        let step = self.shrink(sums.gradient as f64) / (sums.hessian as f64 + self.l2);
        step * (self.steps.gradient / self.steps.hessian) * -sums.gradient.signum() as f64
    }

    pub fn real_hessian(&self, sums: Sums) -> f64 {
        sums.hessian as f64 * self.steps.hessian
    }

    pub fn real_gain(&self, parent: Sums, candidate: &Candidate) -> f64 {
        (candidate.score - self.score(parent)) * self.steps.gradient * (self.steps.gradient / self.steps.hessian)
    }
}

/// The search of one node's columns, which must be offered in increasing order.
pub(crate) struct Search<'a> {
    criteria: &'a Criteria,
    total: Sums,
    /// The score to beat.
    bar: f64,
    pub best: Option<Candidate>,
    /// Room for the score of each threshold of a column.
    scores: [f64; MAX_BINS],
}

impl<'a> Search<'a> {
    pub fn new(criteria: &'a Criteria, total: Sums) -> Self {
        let parent = criteria.score(total);
        Self {
            criteria,
            total,
            bar: parent + greater(criteria.min_gain, parent * GAIN_NOISE),
            best: None,
            scores: [0.0; MAX_BINS],
        }
    }

    #[inline(always)]
    pub fn offer(&mut self, column: usize, kind: BinKind, running: Lanes<&[i64]>) {
        let found = match kind {
            BinKind::Numeric => numeric::best_threshold(self, column, running),
            BinKind::Categorical => categorical::best_subset(self, column, running),
        };
        if let Some(candidate) = found {
            (self.bar, self.best) = (candidate.score, found);
        }
    }
}

/// The side for values that a node has not seen: the one with more weight, or the left.
#[inline(always)]
fn left_is_heavier(left: Sums, total: Sums) -> bool {
    left.hessian >= total.hessian - left.hessian
}
