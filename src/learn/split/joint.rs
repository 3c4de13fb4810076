//! The best split for several outputs at once, whose gains add up.
//!
//! A *lead* goes before the outputs. It has no gradient and the mean of their hessians, and it alone says which leaves
//! and columns are allowed.

use super::categorical::own_sums;
use super::numeric::{allowed_bins, threshold_after};
use super::rules::bounds_at_midpoint;
use super::shape::{Bounds, Shape};
use super::{Candidate, Criteria, SCORED_AT_ONCE, Search};
use crate::base::workers::ranges;
use crate::learn::histogram::Lanes;
use crate::learn::quantize::Sums;
use crate::{Bin, BinKind, BinRule, BinSet};

/// A gain below this share of the parent's score is rounding error, of which each output adds some.
const GAIN_NOISE: f64 = 1.0 / (1u64 << 40) as f64;

/// What one output's leaves are worth.
pub(crate) struct OutputTerms {
    criteria: Criteria,
    shape: Shape,
    /// From its scores to the lead's.
    weight: f64,
}

/// One output's part of a node, in the steps of its scale.
#[derive(Clone, Copy)]
pub(crate) struct OutputNode {
    pub sums: Sums,
    bounds: Bounds,
    value: f64,
}

/// A split whose score is its gain, with the left child's sums for each output.
pub(crate) type JointCandidate = (Candidate, Vec<Sums>);

impl OutputTerms {
    pub fn new(criteria: Criteria, lead: &Criteria, max_step: f64) -> Self {
        let shape = Shape::of_root(&criteria, Sums::default(), max_step / criteria.value_step(), 0.0);
        Self { weight: lead.gain_in_steps(1.0) / criteria.gain_in_steps(1.0), criteria, shape }
    }

    /// The root, which has these `sums`.
    pub fn root(&self, sums: Sums) -> OutputNode {
        OutputNode { sums, bounds: self.shape.bounds, value: self.fit(self.shape.bounds, sums).0 }
    }

    /// The children of `parent`, in the order of `direction`.
    pub fn divide(&self, parent: &OutputNode, left: Sums, direction: f64) -> [OutputNode; 2] {
        let (values, _) = self.children(parent, left, direction);
        let (sums, bounds) = ([left, parent.sums - left], bounds_at_midpoint(parent.bounds, values, direction));
        [0, 1].map(|side| OutputNode { sums: sums[side], bounds: bounds[side], value: values[side] })
    }

    /// The value of `node` as a leaf, in the units of a score.
    pub fn leaf_value(&self, node: &OutputNode) -> f64 {
        node.value * self.criteria.value_step()
    }

    #[inline(always)]
    fn fit(&self, bounds: Bounds, sums: Sums) -> (f64, f64) {
        self.fit_share(bounds, sums, 1.0)
    }

    #[inline(always)]
    fn fit_share(&self, bounds: Bounds, sums: Sums, share: f64) -> (f64, f64) {
        let floats = [share * sums.gradient as f64, share * sums.hessian as f64, 0.0];
        let (value, score) = self.shape.of_child(0.0, bounds).fit::<false>(floats);
        if sums.hessian > 0 { (value, score * self.weight) } else { (bounds.clamp(0.0), 0.0) }
    }

    /// The children's values and score. If the values would go against `direction`, both get the best common one, as
    /// the split may still suit the other outputs.
    #[inline(always)]
    fn children(&self, parent: &OutputNode, left: Sums, direction: f64) -> ([f64; 2], f64) {
        let (left, right) = (self.fit(parent.bounds, left), self.fit(parent.bounds, parent.sums - left));
        if direction == 0.0 || (right.0 - left.0) * direction >= 0.0 {
            return ([left.0, right.0], left.1 + right.1);
        }
        let (common, half) = self.fit_share(parent.bounds, parent.sums, 0.5);
        ([common; 2], 2.0 * half)
    }
}

/// The search of one node's columns, in any order.
pub(crate) struct JointSearch<'a> {
    lead: Search<'a>,
    outputs: &'a [OutputTerms],
    /// One for each output.
    nodes: &'a [OutputNode],
    parent: f64,
    pub best: Option<JointCandidate>,
}

impl<'a> JointSearch<'a> {
    pub fn new(lead: Search<'a>, outputs: &'a [OutputTerms], nodes: &'a [OutputNode]) -> Self {
        let parent = outputs.iter().zip(nodes).map(|(output, node)| output.fit(node.bounds, node.sums).1).sum();
        Self { lead, outputs, nodes, parent, best: None }
    }

    /// `running` has the lead's sums, and then each output's.
    #[inline(always)]
    pub fn offer(&mut self, column: usize, kind: BinKind, running: &[Lanes<&[i64]>]) {
        match kind {
            _ if !self.lead.could_use(column, f64::INFINITY) => {}
            BinKind::Numeric => self.offer_thresholds(column, running),
            BinKind::Categorical => self.offer_subsets(column, running),
        }
    }

    #[inline(always)]
    fn offer_thresholds(&mut self, column: usize, running: &[Lanes<&[i64]>]) {
        let (total, last_value_bin) = (self.lead.total, running[0].rows.len() - 2);
        let (has_missing, criteria) = (running[0].rows[last_value_bin] < total.rows, self.lead.criteria);
        let direction = criteria.direction(column);
        for missing_left in [false, true].into_iter().take(1 + usize::from(has_missing)) {
            let head_start = |lanes| if missing_left { own_sums(lanes, last_value_bin + 1) } else { Sums::default() };
            let lead_start = head_start(running[0]);
            let allowed = allowed_bins(self.lead.criteria, running[0], lead_start, total - lead_start);
            for bins in ranges(allowed.len(), SCORED_AT_ONCE).map(|it| allowed.start + it.start..allowed.start + it.end)
            {
                let scores = &mut [0.0; SCORED_AT_ONCE][..bins.len()];
                for ((output, node), &lanes) in self.outputs.iter().zip(self.nodes).zip(&running[1..]) {
                    let (start, sums) =
                        (head_start(lanes), lanes.gradients[bins.clone()].iter().zip(&lanes.hessians[bins.clone()]));
                    for (score, (&gradient, &hessian)) in scores.iter_mut().zip(sums) {
                        *score += output.children(node, start + Sums { gradient, hessian, rows: 0 }, direction).1;
                    }
                }
                let first_best = bins.zip(&*scores).reduce(|best, next| if next.1 > best.1 { next } else { best });
                let Some((bin, children)) = first_best else { continue };
                let left = running[0].at(bin) + lead_start;
                let missing_left = if has_missing { missing_left } else { criteria.unseen_missing_left(left, total) };
                let rule = BinRule::AtMost(threshold_after(criteria, running[0], bin, missing_left) as Bin);
                let candidate = Candidate { score: children - self.parent, column, rule, missing_left, left };
                self.consider(candidate, running[1..].iter().map(|&lanes| lanes.at(bin) + head_start(lanes)));
            }
        }
    }

    /// Categories have no one order for several outputs, so each output puts forward its own best subset.
    fn offer_subsets(&mut self, column: usize, running: &[Lanes<&[i64]>]) {
        let seen = Vec::from_iter((0..running[0].rows.len()).filter(|&bin| own_sums(running[0], bin).rows > 0));
        if seen.len() <= self.lead.criteria.max_one_hot {
            return seen.iter().for_each(|&bin| self.try_subset(column, running, &seen, |other| other == bin, 0.0));
        }
        for ((output, &OutputNode { sums: total, .. }), &lanes) in
            self.outputs.iter().zip(self.nodes).zip(&running[1..])
        {
            let (criteria, mut own) = (&output.criteria, Search::new(&output.criteria, 0, total));
            own.offer(column, BinKind::Categorical, lanes);
            if let Some(Candidate { score, rule: BinRule::Among(set), left, .. }) = own.best {
                let cost = (criteria.score(left) + criteria.score(total - left) - score) * output.weight;
                self.try_subset(column, running, &seen, |bin| set.contains(bin as Bin), cost);
            }
        }
    }

    fn try_subset(
        &mut self,
        column: usize,
        running: &[Lanes<&[i64]>],
        seen: &[usize],
        goes_left: impl Fn(usize) -> bool,
        cost: f64,
    ) {
        let left_bins = || seen.iter().filter(|&&bin| goes_left(bin));
        let left_of =
            |&lanes: &Lanes<&[i64]>| left_bins().fold(Sums::default(), |sum, &bin| sum + own_sums(lanes, bin));
        let (Search { criteria, total, .. }, left) = (&self.lead, left_of(&running[0]));
        if criteria.allows_leaf(left) && criteria.allows_leaf(*total - left) {
            let (lefts, missing_bin) =
                (Vec::from_iter(running[1..].iter().map(left_of)), (running[0].rows.len() - 1) as Bin);
            let outputs = self.outputs.iter().zip(self.nodes).zip(&lefts);
            let children: f64 = outputs.map(|((output, node), &left)| output.children(node, left, 0.0).1).sum();
            let mut set =
                if criteria.unseen_missing_left(left, *total) { BinSet::up_to(missing_bin) } else { BinSet::default() };
            seen.iter().for_each(|&bin| set.set(bin as Bin, goes_left(bin)));
            let (score, missing_left) = (children - self.parent - cost, set.contains(missing_bin));
            self.consider(Candidate { score, column, rule: BinRule::Among(set), missing_left, left }, lefts);
        }
    }

    #[inline(always)]
    fn consider(&mut self, candidate: Candidate, lefts: impl IntoIterator<Item = Sums>) {
        let gains_enough = candidate.score > self.lead.criteria.min_gain.max(self.parent * GAIN_NOISE);
        if gains_enough && self.best.as_ref().is_none_or(|(best, _)| candidate.beats(best)) {
            self.best = Some((candidate, lefts.into_iter().collect()));
        }
    }
}
