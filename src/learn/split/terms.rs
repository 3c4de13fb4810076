//! A node's search as plain numbers, for a back end that runs it elsewhere, and the candidates that it sends back.

use super::shape::Shape;
use super::{Candidate, Criteria, least_score};
use crate::learn::quantize::Sums;
use crate::{Bin, BinRule, BinSet};

/// What the splits of one node are up against, if none is forced, drawn or priced.
pub(crate) struct NodeTerms {
    /// The node's own score, and what its children's must beat.
    pub parent: f64,
    pub bar: f64,
    /// `None` in the plain case.
    pub shape: Option<Shape>,
}

/// The best threshold of a column, as the rows of a node see it.
pub(crate) struct Threshold {
    /// The last bin on the left that has rows, and the next that has any, or else the `missing_bin`.
    pub bin: usize,
    pub next: usize,
    pub missing_bin: usize,
    /// `None` if the node has no missing values.
    pub missing_left: Option<bool>,
}

impl Criteria {
    pub fn node_terms(&self, node: usize, total: Sums) -> NodeTerms {
        let shape = self.rules.as_ref().map(|rules| rules.nodes[node].shape);
        let parent = shape.map_or_else(|| self.score(total), |shape| shape.own_score(total));
        NodeTerms { parent, bar: least_score(self, parent), shape }
    }

    /// Whether the bud `node` may split on `column`.
    pub fn offers(&self, node: usize, column: usize) -> bool {
        self.rules.as_ref().is_none_or(|rules| rules.offers(&rules.nodes[node], column))
    }

    /// The rule of a `threshold`, and whether missing values go left.
    #[inline(always)]
    pub fn threshold_rule(&self, threshold: Threshold, left: Sums, total: Sums) -> (BinRule, bool) {
        let Threshold { bin, next, missing_bin, missing_left } = threshold;
        let missing_left = missing_left.unwrap_or_else(|| self.unseen_missing_left(left, total));
        (BinRule::AtMost(self.threshold_between(bin, next, missing_bin, missing_left) as Bin), missing_left)
    }

    /// The split that sends each of the `seen` bins left or not, and the rest of the column's `bins` as unseen ones go.
    pub fn subset_split(
        &self,
        (score, column, bins): (f64, usize, usize),
        seen: impl Iterator<Item = (Bin, bool)>,
        [left, total]: [Sums; 2],
    ) -> Candidate {
        let missing_bin = (bins - 1) as Bin;
        let mut left_bins =
            if self.unseen_missing_left(left, total) { BinSet::up_to(missing_bin) } else { BinSet::default() };
        seen.for_each(|(bin, goes_left)| left_bins.set(bin, goes_left));
        Candidate {
            score,
            column,
            missing_left: left_bins.contains(missing_bin),
            rule: BinRule::Among(left_bins),
            left,
        }
    }
}
