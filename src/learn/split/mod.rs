//! The best split of a node, from its histogram of running sums.
//!
//! Of equally good splits the winner has the lowest feature, then missing values on the right, then the lowest bin.

mod categorical;
mod controls;
mod criteria;
mod estimate;
mod forced;
mod grouped;
mod hurdle;
mod interactions;
mod joint;
mod ledger;
mod numeric;
mod outline;
mod rules;
mod sampling;
mod shape;
mod shaped;
mod steered;
mod terms;

use serde::{Deserialize, Serialize};

pub(crate) use self::categorical::{MOST_COST, MOST_SUBSETS};
pub(crate) use self::controls::Controls;
pub(crate) use self::criteria::Criteria;
use self::hurdle::Hurdle;
pub(crate) use self::joint::{JointCandidate, JointSearch, OutputNode, OutputTerms};
pub(crate) use self::ledger::Ledger;
pub(crate) use self::outline::Outline;
pub(crate) use self::rules::TreeRules;
use self::steered::Steering;
pub(crate) use self::terms::{NodeTerms, Threshold};
use super::histogram::Lanes;
use super::partition::Cut;
use super::quantize::Sums;
use crate::binning::schema::Schema;
use crate::simd::math::greater;
use crate::{BinKind, BinRule};

/// A gain below this share of the parent's score is rounding error.
const GAIN_NOISE: f64 = 1.0 / (1u64 << 48) as f64;

/// A column with more thresholds is searched in several stints.
const SCORED_AT_ONCE: usize = 32;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Candidate {
    /// The sum of the children's scores, less any cost of the choice; but see `steered` if splits have prices.
    pub score: f64,
    pub column: usize,
    pub rule: BinRule,
    pub missing_left: bool,
    pub left: Sums,
}

impl Candidate {
    /// Whether it wins against `other`, which is for the same node and another column.
    pub fn beats(&self, other: &Self) -> bool {
        self.score > other.score || self.score == other.score && self.column < other.column
    }

    pub fn is_forced(&self) -> bool {
        self.score == f64::INFINITY
    }

    pub fn cut(&self, schema: &Schema, node: usize, left_child: usize) -> Cut {
        let left_bins = self.rule.left_bins(schema.mapper_of_column(self.column).bin_count(), self.missing_left);
        Cut { node, left_child, column: self.column, left_bins }
    }
}

/// The search of one node's columns, which must be offered in increasing order.
pub(crate) struct Search<'a> {
    pub criteria: &'a Criteria,
    total: Sums,
    /// The score to beat.
    bar: f64,
    /// That of the last bar that a numeric column was held to.
    hurdle: Hurdle,
    pub best: Option<Candidate>,
    /// `None` in the plain case.
    steering: Option<Steering<'a>>,
    /// Room for the score of each threshold of a stint.
    scores: [f64; SCORED_AT_ONCE],
}

impl<'a> Search<'a> {
    /// `node` is the number of a bud, and `total` its sums.
    pub fn new(criteria: &'a Criteria, node: usize, total: Sums) -> Self {
        let steering = criteria.rules.as_ref().map(|rules| Steering::new(criteria, rules, node, total));
        let bar = steering.map_or_else(|| least_score(criteria, criteria.score(total)), |it| it.first_bar());
        let hurdle = Hurdle::new(criteria, total, bar);
        Self { criteria, total, bar, hurdle, best: None, steering, scores: [0.0; SCORED_AT_ONCE] }
    }

    /// Passes over the splits that would lose to `rival`, whichever their column.
    pub fn heed(&mut self, rival: &Candidate) {
        self.bar = greater(self.bar, rival.score.next_down());
    }

    #[inline(always)]
    fn hurdle(&mut self, bar: f64) -> &Hurdle {
        if self.hurdle.bar != bar {
            self.hurdle = Hurdle::new(self.criteria, self.total, bar);
        }
        &self.hurdle
    }

    /// Whether `column` has a chance, if the sum of G² / H over its children is at most `ceiling`.
    #[inline(always)]
    pub fn could_use(&self, column: usize, ceiling: f64) -> bool {
        match &self.steering {
            None => ceiling > self.bar,
            Some(steering) => steering.could_use(column, ceiling, self.bar),
        }
    }

    #[inline(always)]
    pub fn offer(&mut self, column: usize, kind: BinKind, running: Lanes<&[i64]>) {
        let (criteria, total) = (self.criteria, self.total);
        let found = match kind {
            _ if self.steering.is_some() => steered::best_split(self, column, kind, running),
            BinKind::Numeric => numeric::best_threshold(self, self.bar, column, running),
            BinKind::Categorical => {
                let children = |left| criteria.score(left) + criteria.score(total - left);
                let contest = categorical::Contest { parent: criteria.score(total), bar: self.bar, draws: None };
                categorical::best_subset(self, contest, column, running, children)
            }
        };
        if let Some(candidate) = found {
            (self.bar, self.best) = (candidate.score, Some(candidate));
        }
    }
}

/// What the children of a node with the score `parent` must beat.
fn least_score(criteria: &Criteria, parent: f64) -> f64 {
    parent + greater(criteria.min_gain, parent.abs() * GAIN_NOISE)
}

/// The side for values that a node has not seen: the one with more weight, or the left.
#[inline(always)]
fn left_is_heavier(left: Sums, total: Sums) -> bool {
    left.hessian >= total.hessian - left.hessian
}
