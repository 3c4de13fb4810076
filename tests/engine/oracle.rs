//! The plain trainer: floating-point sums over raw values, every split tried, one leaf at a time.
//!
//! It replays a model and checks each decision, rather than grow trees of its own, as two right trainers may part
//! ways at a tie. The data must have so few distinct values that each has a bin.

use ferroboost::{Growth, Model, Objective, Params, Tree};

use crate::common::Table;

struct Round<'a> {
    table: &'a Table,
    params: &'a Params,
    /// Each row's weighted gradient and hessian.
    pairs: Vec<(f64, f64)>,
    /// The relative error to allow.
    tolerance: f64,
}

struct Leaf {
    node: usize,
    depth: usize,
    rows: Vec<usize>,
    best_gain: f64,
}

/// Panics unless `model` is what greedy training on `table` gives.
pub fn audit(model: &Model, table: &Table, params: &str, tolerance: f64) {
    let (params, forest) = (&params.parse::<Params>().unwrap(), model.forest());
    let mut scores = table.base_scores.clone().unwrap_or(vec![forest.starting_scores[0]; table.labels.len()]);
    for tree in &forest.trees {
        let pair = |row: usize| {
            let (score, label) = (scores[row], f64::from(table.labels[row]));
            let [yes, no] = [-score, score].map(|against| 1.0 / (1.0 + against.exp()));
            let (gradient, hessian) = match params.objective {
                Objective::Logistic => (yes * (1.0 - label) - no * label, (yes * no).max(1e-15)),
                _ => (score - label, 1.0),
            };
            (table.weight(row) * gradient, table.weight(row) * hessian)
        };
        let round = Round { table, params, pairs: (0..scores.len()).map(pair).collect(), tolerance };
        for leaf in round.replay(tree) {
            leaf.rows.iter().for_each(|&row| scores[row] += tree.nodes[leaf.node].value);
        }
    }
}

impl Round<'_> {
    fn replay(&self, tree: &Tree) -> Vec<Leaf> {
        let rows = (0..self.pairs.len()).filter(|&row| self.table.weight(row) > 0.0).collect();
        let mut leaves = vec![self.leaf(tree, 0, 0, rows)];
        let slack = self.tolerance * (leaves[0].rows.iter().map(|&row| self.pairs[row].0.abs()).sum::<f64>() + 1.0);
        let worth_splitting = |leaf: &Leaf| leaf.best_gain > self.params.min_gain + slack;

        // Children are numbered in the order of the splits.
        for left in (1..tree.nodes.len()).step_by(2) {
            let is_parent = |leaf: &Leaf| tree.nodes[leaf.node].split.as_ref().is_some_and(|it| it.children[0] == left);
            let parent = leaves.swap_remove(leaves.iter().position(is_parent).unwrap());
            for other in leaves.iter().filter(|leaf| worth_splitting(leaf)) {
                let by_level = self.params.growth == Growth::Depth && other.depth != parent.depth;
                let in_turn =
                    if by_level { other.depth > parent.depth } else { other.best_gain <= parent.best_gain + slack };
                assert!(in_turn, "node {} was split before node {}", parent.node, other.node);
            }
            let split = tree.nodes[parent.node].split.as_ref().unwrap();
            let sides: (Vec<_>, Vec<_>) =
                parent.rows.iter().partition(|&&row| split.goes_left(self.table.x[(row, split.feature)]));
            let gain = self.gain(self.sums(&sides.0), self.sums(&parent.rows));
            assert!(gain > self.params.min_gain - slack, "node {} breaks a limit", parent.node);
            assert!((gain - split.gain).abs() <= slack, "node {} gains {gain}, not {}", parent.node, split.gain);
            assert!(
                (gain - parent.best_gain).abs() <= slack,
                "node {} could gain {}, not {gain}",
                parent.node,
                parent.best_gain
            );
            leaves.push(self.leaf(tree, left, parent.depth + 1, sides.0));
            leaves.push(self.leaf(tree, left + 1, parent.depth + 1, sides.1));
        }
        let max_leaves = self.params.max_leaves.unwrap();
        assert!(max_leaves == 0 || leaves.len() <= max_leaves);
        assert!(leaves.len() == max_leaves || !leaves.iter().any(worth_splitting), "the tree stops short");
        leaves
    }

    fn leaf(&self, tree: &Tree, node: usize, depth: usize, rows: Vec<usize>) -> Leaf {
        let [gradient, hessian, _] = self.sums(&rows);
        let value = -self.params.learning_rate * self.shrink(gradient) / (hessian + self.params.l2);
        let found = &tree.nodes[node];
        assert_eq!(found.rows, rows.len() as u64, "node {node}");
        assert!((found.hessian - hessian).abs() <= 10.0 * self.tolerance * hessian, "node {node}");
        assert!(
            (found.value - value).abs() <= 10.0 * self.tolerance * (1.0 + value.abs()),
            "node {node} should be {value}, not {}",
            found.value
        );
        let may_split = self.params.max_depth.is_some_and(|limit| limit == 0 || depth < limit);
        let gains = (0..self.table.x.ncols()).filter(|_| may_split).map(|col| self.best_gain(&rows, col));
        Leaf { node, depth, best_gain: gains.fold(f64::NEG_INFINITY, f64::max), rows }
    }

    fn best_gain(&self, rows: &[usize], col: usize) -> f64 {
        let value = |row: usize| self.table.x[(row, col)];
        let (missing, mut present): (Vec<usize>, Vec<usize>) = rows.iter().partition(|&&row| value(row).is_nan());
        present.sort_by(|&a, &b| value(a).total_cmp(&value(b)));
        let groups: Vec<[f64; 3]> =
            present.chunk_by(|&a, &b| value(a) == value(b)).map(|rows| self.sums(rows)).collect();
        let lefts: Vec<[f64; 3]> = if self.params.categorical.contains(&col) {
            let members =
                |set: usize| groups.iter().enumerate().filter(move |(at, _)| set >> at & 1 == 1).map(|it| *it.1);
            (0..1 << groups.len()).map(|set| members(set).fold([0.0; 3], add)).collect()
        } else {
            (0..=groups.len()).map(|count| groups[..count].iter().copied().fold([0.0; 3], add)).collect()
        };
        let (missing, total) = (self.sums(&missing), self.sums(rows));
        let gains = lefts.into_iter().flat_map(|left| [left, add(left, missing)]).map(|left| self.gain(left, total));
        gains.fold(f64::NEG_INFINITY, f64::max)
    }

    /// Gradient, hessian and rows.
    fn sums(&self, rows: &[usize]) -> [f64; 3] {
        rows.iter().map(|&row| [self.pairs[row].0, self.pairs[row].1, 1.0]).fold([0.0; 3], add)
    }

    fn gain(&self, left: [f64; 3], total: [f64; 3]) -> f64 {
        let right = add(total, left.map(|sum| -sum));
        let allowed = |[_, hessian, rows]: [f64; 3]| {
            rows >= self.params.min_leaf_rows.max(1) as f64 && hessian >= self.params.min_leaf_hessian
        };
        let score = |[gradient, hessian, _]: [f64; 3]| self.shrink(gradient).powi(2) / (hessian + self.params.l2);
        if allowed(left) && allowed(right) { score(left) + score(right) - score(total) } else { f64::NEG_INFINITY }
    }

    fn shrink(&self, gradient: f64) -> f64 {
        gradient.signum() * (gradient.abs() - self.params.l1).max(0.0)
    }
}

fn add(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    std::array::from_fn(|at| a[at] + b[at])
}
