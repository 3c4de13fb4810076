//! The plain trainer for constrained trees: it replays a model of squared error over raw values, and checks each
//! decision against every split that was open to it.

use std::collections::BTreeSet;

use ferroboost::{Growth, Model, MonotoneMethod, Params, Rule, Split, Tree, UngroupedFeatures};
use ndarray::Array2;

use super::{grid, rises};
use crate::common::Table;

/// The values that a table's columns may hold.
const VALUES: [f64; 6] = [-2.0, -1.0, 0.0, 1.0, 2.0, f64::NAN];
const SLACK: f64 = 1e-4;

struct Audit<'a> {
    table: &'a Table,
    params: &'a Params,
    grid: Array2<f64>,
    scores: Vec<f64>,
    /// For each row, the features that were read of it.
    read: Vec<BTreeSet<usize>>,
    bought: BTreeSet<usize>,
}

#[derive(Clone)]
struct Leaf {
    node: usize,
    rows: Vec<usize>,
    /// The rows of the grid that reach it.
    points: Vec<usize>,
    path: Vec<usize>,
    value: f64,
    bounds: [f64; 2],
}

/// Panics unless `model` is what greedy training gives. Categories must be tried one against the rest.
pub fn audit(model: &Model, table: &Table, params: &str) {
    let (params, rows) = (&params.parse::<Params>().unwrap(), table.labels.len());
    let mut audit = Audit {
        table,
        params,
        grid: grid(&VALUES, table.x.ncols()),
        scores: vec![model.forest().starting_scores[0]; rows],
        read: vec![BTreeSet::new(); rows],
        bought: BTreeSet::new(),
    };
    for tree in &model.forest().trees {
        audit.replay(tree);
        for (row, values) in table.x.rows().into_iter().enumerate() {
            audit.scores[row] += tree.nodes[tree.leaf(&values.to_vec())].value;
        }
    }
}

impl Audit<'_> {
    fn replay(&mut self, tree: &Tree) {
        let rows = Vec::from_iter((0..self.scores.len()).filter(|&row| self.table.weight(row) > 0.0));
        let (value, points) = (self.best_step(&rows), (0..self.grid.nrows()).collect());
        let bounds = [f64::NEG_INFINITY, f64::INFINITY];
        let mut leaves = vec![Leaf { node: 0, rows, points, path: Vec::new(), value, bounds }];
        // Bounds that other leaves set are looked at only in a leaf's turn, so they don't decide whose turn it is.
        let has_turns = self.params.splits.monotone_method == MonotoneMethod::Midpoint;
        let is_open = |gain: f64| gain > self.params.min_gain + SLACK;
        for left in (1..tree.nodes.len()).step_by(2) {
            let is_parent = |leaf: &Leaf| tree.nodes[leaf.node].split.as_ref().is_some_and(|it| it.children[0] == left);
            let mut parent = leaves.swap_remove(leaves.iter().position(is_parent).unwrap());
            if !has_turns {
                parent.bounds = self.bounds_from_neighbours(&parent, &leaves);
            }
            let (split, best) = (tree.nodes[parent.node].split.as_ref().unwrap(), self.best_gain(&parent));
            for other in leaves.iter().filter(|_| has_turns) {
                let (gain, depths) = (self.best_gain(other), [other.path.len(), parent.path.len()]);
                let by_level = self.params.growth == Growth::Depth && depths[0] != depths[1];
                let in_turn = if by_level { depths[0] > depths[1] } else { gain <= best + SLACK };
                assert!(in_turn || !is_open(gain), "node {} was split before node {}", parent.node, other.node);
            }
            let (children, gain) = self.children(&parent, split);
            assert!(gain > self.params.min_gain - SLACK, "node {} breaks a limit", parent.node);
            assert!((gain - split.gain).abs() <= SLACK, "node {} gains {gain}, not {}", parent.node, split.gain);
            assert!((gain - best).abs() <= SLACK, "node {} could gain {best}, not {gain}", parent.node);
            for leaf in children.iter().chain([&parent]) {
                let (found, expected) = (tree.nodes[leaf.node].value, leaf.value * self.params.learning_rate);
                assert!((found - expected).abs() <= 1e-5, "node {} should be {expected}, not {found}", leaf.node);
            }
            self.bought.insert(split.feature);
            parent.rows.iter().for_each(|&row| _ = self.read[row].insert(split.feature));
            leaves.extend(children);
        }
        let is_full = Some(leaves.len()) == self.params.max_leaves;
        assert!(is_full || !has_turns || !leaves.iter().any(|leaf| is_open(self.best_gain(leaf))), "it stops short");
    }

    fn children(&self, parent: &Leaf, split: &Split) -> ([Leaf; 2], f64) {
        let sides = |x: &Array2<f64>, rows: &[usize]| -> [Vec<usize>; 2] {
            rows.iter().partition(|&&row| split.goes_left(x[(row, split.feature)])).into()
        };
        let (rows, points) = (sides(&self.table.x, &parent.rows), sides(&self.grid, &parent.points));
        let direction = if split.rule == Rule::AtMost(f64::INFINITY) { 0.0 } else { self.direction(split.feature) };
        let values = [0, 1].map(|side| self.value(parent, &rows[side]));
        let child = |side: usize| {
            let mut bounds = parent.bounds;
            if direction != 0.0 {
                bounds[usize::from((side == 0) == (direction > 0.0))] = (values[0] + values[1]) / 2.0;
            }
            let (rows, points, path) = (rows[side].clone(), points[side].clone(), [&parent.path[..], &[split.feature]]);
            Leaf { node: split.children[side], rows, points, path: path.concat(), value: values[side], bounds }
        };
        ([child(0), child(1)], self.gain(parent, split.feature, &rows, direction))
    }

    fn bounds_from_neighbours(&self, leaf: &Leaf, others: &[Leaf]) -> [f64; 2] {
        // The leaf's own points have no value.
        let mut values = vec![None; self.grid.nrows()];
        others.iter().for_each(|other| other.points.iter().for_each(|&point| values[point] = Some(other.value)));
        let [mut low, mut high] = [f64::NEG_INFINITY, f64::INFINITY];
        for col in (0..self.grid.ncols()).filter(|&col| self.direction(col) != 0.0) {
            for (a, b) in rises(&VALUES, self.grid.ncols(), col) {
                match if self.direction(col) > 0.0 { (values[a], values[b]) } else { (values[b], values[a]) } {
                    (Some(below), None) => low = low.max(below),
                    (None, Some(above)) => high = high.min(above),
                    _ => {}
                }
            }
        }
        assert!(low - 1e-9 <= leaf.value && leaf.value <= high + 1e-9);
        [low, high]
    }

    fn best_gain(&self, leaf: &Leaf) -> f64 {
        let mut best = f64::NEG_INFINITY;
        if self.params.max_depth.is_some_and(|limit| limit > 0 && leaf.path.len() >= limit) {
            return best;
        }
        for col in 0..self.table.x.ncols() {
            let mut try_split = |goes_left: &dyn Fn(f64) -> bool, direction: f64| {
                let sides: (Vec<_>, _) = leaf.rows.iter().partition(|&&row| goes_left(self.table.x[(row, col)]));
                best = best.max(self.gain(leaf, col, &sides.into(), direction));
            };
            try_split(&|x| !x.is_nan(), 0.0);
            for &value in &VALUES[..5] {
                if self.params.categorical.contains(&col) {
                    try_split(&|x| x == value, 0.0);
                } else {
                    try_split(&|x| x <= value, self.direction(col));
                    try_split(&|x| x <= value || x.is_nan(), self.direction(col));
                }
            }
        }
        best
    }

    fn gain(&self, leaf: &Leaf, col: usize, sides: &[Vec<usize>; 2], direction: f64) -> f64 {
        let (params, settings) = (self.params, &self.params.splits);
        let is_large = |rows: &Vec<usize>| {
            rows.len() >= params.min_leaf_rows.max(1) && self.sums(rows)[1] >= params.min_leaf_hessian
        };
        if !sides.iter().all(is_large) || !self.may_interact(&leaf.path, col) {
            return f64::NEG_INFINITY;
        }
        let [left, right] = [0, 1].map(|side| self.value(leaf, &sides[side]));
        let gain = self.loss(&leaf.rows, leaf.value) - self.loss(&sides[0], left) - self.loss(&sides[1], right);
        if left == right || (right - left) * direction < 0.0 {
            return f64::NEG_INFINITY;
        }
        let entry = |list: &[f64], default| list.get(col).copied().unwrap_or(default);
        let unread = leaf.rows.iter().filter(|&&row| !self.read[row].contains(&col)).count();
        let cost = settings.split_cost * leaf.rows.len() as f64
            + entry(&settings.feature_row_costs, 0.0) * unread as f64
            + if self.bought.contains(&col) { 0.0 } else { entry(&settings.feature_costs, 0.0) };
        let (penalty, depth) = (settings.monotone_penalty, leaf.path.len() as f64);
        let kept = match () {
            () if self.direction(col) == 0.0 => 1.0,
            () if penalty >= depth + 1.0 => 1e-15,
            () if penalty <= 1.0 => 1.0 - penalty / depth.exp2(),
            () => 1.0 - (penalty - 1.0 - depth).exp2(),
        };
        let surplus = (gain - params.min_gain) * entry(&settings.feature_factors, 1.0) - cost;
        params.min_gain + if surplus > 0.0 { surplus * kept } else { surplus }
    }

    fn may_interact(&self, path: &[usize], col: usize) -> bool {
        let (groups, features) = (&self.params.splits.interactions, [path, &[col]].concat());
        let all_ungrouped = features.iter().all(|feature| !groups.iter().any(|group| group.0.contains(feature)));
        groups.is_empty()
            || groups.iter().any(|group| features.iter().all(|feature| group.0.contains(feature)))
            || match self.params.splits.ungrouped_features {
                UngroupedFeatures::Alone => all_ungrouped && path.iter().all(|&feature| feature == col),
                UngroupedFeatures::Together => all_ungrouped,
                _ => false,
            }
    }

    fn direction(&self, col: usize) -> f64 {
        f64::from(self.params.splits.increasing.contains(&col))
            - f64::from(self.params.splits.decreasing.contains(&col))
    }

    /// The value of a child of `parent` with these `rows`.
    fn value(&self, parent: &Leaf, rows: &[usize]) -> f64 {
        let (count, smoothing) = (rows.len() as f64, self.params.splits.path_smoothing);
        let step = self.best_step(rows);
        let step = if smoothing > 0.0 { (count * step + smoothing * parent.value) / (count + smoothing) } else { step };
        // A mean of two values at the limit must not round to either side of it.
        let step = if (step - parent.value).abs() < 1e-12 { parent.value } else { step };
        step.max(parent.bounds[0]).min(parent.bounds[1])
    }

    fn best_step(&self, rows: &[usize]) -> f64 {
        let [gradient, hessian] = self.sums(rows);
        let step = -gradient.signum() * (gradient.abs() - self.params.l1).max(0.0) / (hessian + self.params.l2);
        self.params.splits.max_step.map_or(step, |limit| step.clamp(-limit, limit))
    }

    /// The squared errors of `rows` once `value` is added to their scores, with its penalties.
    fn loss(&self, rows: &[usize], value: f64) -> f64 {
        let errors = rows.iter().map(|&row| self.table.weight(row) * (self.error(row) + value).powi(2));
        errors.sum::<f64>() + self.params.l2 * value * value + 2.0 * self.params.l1 * value.abs()
    }

    fn sums(&self, rows: &[usize]) -> [f64; 2] {
        let weights = rows.iter().map(|&row| (self.table.weight(row), self.error(row)));
        weights.fold([0.0; 2], |[gradient, hessian], (weight, error)| [gradient + weight * error, hessian + weight])
    }

    fn error(&self, row: usize) -> f64 {
        self.scores[row] - f64::from(self.table.labels[row])
    }
}
