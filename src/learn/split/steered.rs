//! The search of a node that has rules of its own.
//!
//! If splits have prices, a candidate's score is what is left of its gain above `min_gain` once they are paid. A
//! column's price is the same for all its splits, so the best is found first and priced afterwards.

use super::categorical::{self, Contest};
use super::controls::entry;
use super::forced::Forced;
use super::rules::{NodeRules, TreeRules};
use super::shaped::{self, Terms, is_sound};
use super::{Candidate, Criteria, Search, grouped, least_score, numeric};
use crate::learn::histogram::Lanes;
use crate::learn::quantize::Sums;
use crate::{BinKind, CategorySearch};

/// The share of its gain that a split keeps under the full `monotone_penalty`.
const LAST_RESORT: f64 = 1e-15;
/// The score of values that are not free is computed another way, which may round to above a ceiling.
const CEILING_SLACK: f64 = 1.0 + 1e-9;

#[derive(Clone, Copy)]
pub(super) struct Steering<'a> {
    criteria: &'a Criteria,
    tree: &'a TreeRules,
    node: &'a NodeRules,
    /// The node's own score, and what its children's must beat.
    parent: f64,
    floor: f64,
    /// The factor on the gains of monotone columns.
    monotone_factor: f64,
}

impl<'a> Steering<'a> {
    pub fn new(criteria: &'a Criteria, tree: &'a TreeRules, node: usize, total: Sums) -> Self {
        let node = &tree.nodes[node];
        let parent = node.shape.own_score(total);
        let monotone_factor = monotone_factor(tree.controls.settings.monotone_penalty, node.depth);
        Self { criteria, tree, node, parent, floor: least_score(criteria, parent), monotone_factor }
    }

    pub fn first_bar(&self) -> f64 {
        if self.tree.controls.has_prices { 0.0 } else { self.floor }
    }

    #[inline(never)]
    pub fn could_use(&self, column: usize, ceiling: f64, bar: f64) -> bool {
        self.forced(column).is_some()
            || self.priced(column, ceiling * CEILING_SLACK) > bar && self.tree.offers(self.node, column)
    }

    fn forced(&self, column: usize) -> Option<&'a Forced> {
        self.node.forced.map(|at| &self.tree.controls.forced[at]).filter(|forced| forced.column == column)
    }

    /// The score of a candidate whose children score `children`.
    fn priced(&self, column: usize, children: f64) -> f64 {
        let controls = &self.tree.controls;
        if !controls.has_prices {
            return children;
        }
        let factor = entry(&controls.settings.feature_factors, controls.feature(column), 1.0);
        let cost = self.criteria.gain_in_steps(self.tree.cost(self.node, column));
        let surplus = (children - self.parent - self.criteria.min_gain) * factor - cost;
        if controls.direction(column) == 0.0 { surplus } else { surplus * self.monotone_factor }
    }
}

/// The best split of `column`, if it beats the best so far. Not inlined, so that the plain loop stays small.
#[inline(never)]
pub(super) fn best_split(
    search: &mut Search,
    column: usize,
    kind: BinKind,
    running: Lanes<&[i64]>,
) -> Option<Candidate> {
    let steering = search.steering?;
    let Steering { tree, node, parent, floor, .. } = steering;
    let (controls, shape) = (&tree.controls, node.shape);
    let direction = controls.direction(column);
    let forced = steering.forced(column).and_then(|forced| forced.candidate(search, &shape, direction, kind, running));
    if forced.is_some() || !tree.offers(node, column) {
        return forced;
    }
    let bar = if controls.has_prices { floor } else { search.bar };
    let draws = controls.settings.extra_trees.then(|| node.split_draws(controls.feature(column)));
    let found = match kind {
        BinKind::Numeric => search.criteria.isa.run(
            #[inline(always)]
            || match shape.is_free() && direction == 0.0 && draws.is_none() {
                true => numeric::best_threshold(search, bar, column, running),
                false => shaped::best_threshold(search, Terms { shape, bar, direction, draws }, column, running),
            },
        ),
        BinKind::Categorical if controls.settings.category_search == CategorySearch::Grouped => {
            let shape = tree.shape_of_sides(&shape, column);
            grouped::best_subset(search, &controls.settings, &shape, Contest { parent, bar, draws }, column, running)
        }
        BinKind::Categorical => {
            let children = |left| match shape.children(search.total, left) {
                (values, score) if is_sound(values, 0.0) => score,
                _ => f64::NEG_INFINITY,
            };
            categorical::best_subset(search, Contest { parent, bar, draws }, column, running, children)
        }
    }?;
    Some(Candidate { score: steering.priced(column, found.score), ..found }).filter(|found| found.score > search.bar)
}

fn monotone_factor(penalty: f64, depth: usize) -> f64 {
    let lost = match penalty {
        0.0 => 0.0,
        ..=1.0 => penalty * libm::exp2(-(depth as f64)),
        _ => libm::exp2(penalty - 1.0 - depth as f64),
    };
    (1.0 - lost).max(LAST_RESORT)
}
