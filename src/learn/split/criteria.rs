//! What a leaf is worth, and which leaves are allowed.

use super::estimate::RowsByHessian;
use super::rules::TreeRules;
use super::{Candidate, left_is_heavier};
use crate::learn::quantize::Sums;
use crate::objective::Units;
use crate::simd::Isa;
use crate::simd::math::greater;
use crate::{LeafRows, Params, UnseenValues};

/// The penalties and limits on leaves, in the steps of one round's scale.
pub(crate) struct Criteria {
    pub l1: f64,
    pub l2: f64,
    pub(super) min_gain: f64,
    pub min_hessian: i64,
    pub min_rows: i64,
    /// Under `leaf_rows=by_hessian`, the limit that takes the place of `min_rows`.
    pub min_estimated_rows: Option<i64>,
    pub max_one_hot: usize,
    pub max_split_categories: usize,
    pub category_smoothing: f64,
    /// What a subset split pays for each nat of information in its choice of categories.
    pub cost_per_nat: f64,
    pub(super) sums_are_small: bool,
    unseen_values: UnseenValues,
    steps: Units,
    pub(super) isa: Isa,
    /// `None` in the plain case, where every node is searched alike.
    pub rules: Option<TreeRules>,
}

impl Criteria {
    pub fn new(params: &Params, steps: Units, sums_are_small: bool, chance_gain: f64, isa: Isa) -> Self {
        let min_rows = i64::try_from(params.min_leaf_rows).unwrap_or(i64::MAX);
        let estimates = params.leaf_rows == LeafRows::ByHessian;
        Self {
            // Any more of either would change nothing, but could overflow a product.
            l1: (params.l1 / steps.gradient).min(1e100),
            l2: (params.l2 / steps.hessian).min(1e100),
            min_gain: params.min_gain / steps.gradient * (steps.hessian / steps.gradient),
            min_hessian: ((params.min_leaf_hessian / steps.hessian).ceil() as i64).max(1),
            min_rows: if estimates { 1 } else { min_rows.max(1) },
            min_estimated_rows: estimates.then_some(min_rows),
            max_one_hot: params.max_one_hot,
            max_split_categories: params.max_split_categories,
            category_smoothing: params.category_smoothing,
            cost_per_nat: params.category_penalty * chance_gain,
            sums_are_small,
            unseen_values: params.unseen_values,
            steps,
            isa,
            rules: None,
        }
    }

    /// Whether any node of the tree may split on `column`.
    #[inline(always)]
    pub fn tree_uses(&self, column: usize) -> bool {
        self.rules.as_ref().is_none_or(|rules| rules.uses(column))
    }

    /// 1 if `column` is increasing, -1 if it is decreasing, else 0.
    pub fn direction(&self, column: usize) -> f64 {
        self.rules.as_ref().map_or(0.0, |rules| rules.controls.direction(column))
    }

    /// Whether a split may depend on the bins that its node has no rows in, other than for its threshold's place.
    pub fn heeds_empty_bins(&self) -> bool {
        self.rules
            .as_ref()
            .is_some_and(|rules| rules.controls.settings.extra_trees || !rules.controls.forced.is_empty())
    }

    /// Whether a split sends left the missing values and the categories that its node has none of.
    #[inline(always)]
    pub(super) fn unseen_missing_left(&self, left: Sums, total: Sums) -> bool {
        match self.unseen_values {
            UnseenValues::Balanced => left_is_heavier(left, total),
            chosen => chosen == UnseenValues::Left,
        }
    }

    /// The last bin to go left, if the node's values end at `bin` on the left and go on at `next`, which is the
    /// `missing_bin` if they don't.
    #[inline(always)]
    pub fn threshold_between(&self, bin: usize, next: usize, missing_bin: usize, missing_left: bool) -> usize {
        match self.unseen_values {
            UnseenValues::LikeMissing | UnseenValues::Left if !missing_left => bin,
            UnseenValues::Balanced if next < missing_bin => bin + (next - bin - 1) / 2,
            _ => next - 1,
        }
    }

    #[inline(always)]
    pub fn allows_leaf(&self, sums: Sums) -> bool {
        (sums.rows >= self.min_rows) & (sums.hessian >= self.min_hessian)
    }

    /// Whether a node is large enough for two leaves.
    pub fn allows_split(&self, sums: Sums) -> bool {
        self.allows_leaf(Sums { gradient: 0, hessian: sums.hessian / 2, rows: sums.rows / 2 })
            && self.min_estimated_rows.is_none_or(|least| sums.rows / 2 >= least)
    }

    /// The rows that `part` of a node with the sums `total` counts for.
    #[inline(always)]
    pub(super) fn counted_rows(&self, part: Sums, total: Sums) -> i64 {
        if self.min_estimated_rows.is_some() { RowsByHessian::of(total).rows(part.hessian) } else { part.rows }
    }

    /// Whether both sides make leaves, if the `left` one counts for so many `rows`.
    pub(super) fn allows_sides(&self, left: Sums, rows: i64, total: Sums) -> bool {
        self.allows_leaf(left)
            && self.allows_leaf(total - left)
            && self.min_estimated_rows.is_none_or(|least| rows.min(total.rows - rows) >= least)
    }

    pub fn hessian_in_steps(&self, hessian: f64) -> f64 {
        (hessian / self.steps.hessian).min(1e100)
    }

    #[inline(always)]
    pub(super) fn shrink(&self, gradient: f64) -> f64 {
        greater(gradient.abs() - self.l1, 0.0)
    }

    /// Twice the fall in the penalised loss, if a leaf with these sums takes its best value.
    #[inline(always)]
    pub(super) fn score(&self, sums: Sums) -> f64 {
        let gradient = self.shrink(sums.gradient as f64);
        gradient * gradient / (sums.hessian as f64 + self.l2)
    }

    /// The value of the bud `node` as a leaf, in the units of a score.
    pub fn leaf_value(&self, node: usize, sums: Sums) -> f64 {
        if let Some(rules) = &self.rules {
            return rules.limit_step(rules.nodes[node].shape.value * self.value_step());
        }
        if sums.hessian == 0 {
            return 0.0;
        }
        let step = self.shrink(sums.gradient as f64) / (sums.hessian as f64 + self.l2);
        step * self.value_step() * -sums.gradient.signum() as f64
    }

    pub fn real_hessian(&self, sums: Sums) -> f64 {
        sums.hessian as f64 * self.steps.hessian
    }

    /// What a value of 1 on this scale stands for.
    pub(super) fn value_step(&self) -> f64 {
        self.steps.gradient / self.steps.hessian
    }

    pub(super) fn gain_in_steps(&self, gain: f64) -> f64 {
        gain / self.steps.gradient * (self.steps.hessian / self.steps.gradient)
    }

    /// What `candidate` gains for the bud `node`, after any prices.
    pub fn real_gain(&self, node: usize, sums: Sums, candidate: &Candidate) -> f64 {
        let gain = match &self.rules {
            None => candidate.score - self.score(sums),
            Some(rules) => {
                let shape = &rules.nodes[node].shape;
                match () {
                    () if candidate.is_forced() => {
                        (shape.children(sums, candidate.left).1 - shape.own_score(sums)).max(0.0)
                    }
                    () if rules.controls.has_prices => candidate.score + self.min_gain,
                    () => candidate.score - shape.own_score(sums),
                }
            }
        };
        gain * self.steps.gradient * self.value_step()
    }
}
