//! Revisiting a tree that was grown before: new statistics and values from other gradients, and pruning.

use super::linear_leaves::Ridge;
use crate::base::exact_sum::ExactSum;
use crate::base::workers::Workers;
use crate::learn::bounded;
use crate::objective::Units;
use crate::{GradientPair, Params, Result, Tree};

/// One thing to do to a tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Revision {
    /// Works out its gains and covers again, and with `leaves` its leaves' values.
    Refresh {
        /// Whether the leaves change too.
        leaves: bool,
    },
    /// From the leaves up, undoes the splits that gain less than `prune_gain` or lie below `max_depth`.
    Prune,
}

/// What one output's gradients come to in each node of a tree.
pub(super) struct Statistics {
    ridge: Ridge,
    penalties: [f64; 2],
    units: Units,
    /// The gradient and the hessian in their units, and the rows.
    sums: Vec<[f64; 3]>,
}

impl Statistics {
    /// `rows` are by leaf.
    pub fn new(
        tree: &Tree,
        rows: &[Vec<usize>],
        pairs: &[GradientPair],
        units: Units,
        params: &Params,
        workers: &Workers,
    ) -> Self {
        let ridge = Ridge::new(params, units, 1.0, 0.0, 0.0);
        Self { ridge, penalties: [params.l1, params.l2], units, sums: sums_by_node(tree, rows, pairs, workers) }
    }

    fn value(&self, node: usize) -> f64 {
        self.ridge.constant(self.sums[node][0], self.sums[node][1])
    }

    /// Twice the fall in the penalised loss that its value brings.
    fn score(&self, node: usize) -> f64 {
        let ([gradient, hessian, _], [l1, l2], value) = (self.sums[node], self.penalties, self.value(node));
        let (gradient, hessian) = (gradient * self.units.gradient, hessian * self.units.hessian);
        -(value * (2.0 * gradient + (hessian + l2) * value) + 2.0 * l1 * value.abs())
    }

    pub fn set_values(&self, tree: &mut Tree, learning_rate: f64) -> Result<()> {
        let mut nodes = tree.nodes.iter_mut().enumerate();
        nodes.try_for_each(|(at, node)| bounded(learning_rate * self.value(at)).map(|value| node.value = value))
    }
}

/// For each node, the sums of the gradients and hessians of the `rows`, which are by leaf, and their number.
pub(super) fn sums_by_node(
    tree: &Tree,
    rows: &[Vec<usize>],
    pairs: &[GradientPair],
    workers: &Workers,
) -> Vec<[f64; 3]> {
    let total = |rows: &[usize], part: fn(GradientPair) -> f32| {
        rows.iter().map(|&row| f64::from(part(pairs[row]))).collect::<ExactSum>().value()
    };
    let mut sums =
        workers.map(rows, |rows| [total(rows, |it| it.gradient), total(rows, |it| it.hessian), rows.len() as f64]);
    for (node, split) in tree.nodes.iter().enumerate().rev().filter_map(|(at, it)| Some((at, it.split.as_ref()?))) {
        sums[node] = std::array::from_fn(|part| sums[split.children[0]][part] + sums[split.children[1]][part]);
    }
    sums
}

impl Revision {
    /// `parts` are one tree, for each of its outputs. Pruned nodes stay in place, for [`drop_unreached`].
    pub(super) fn apply(
        self,
        parts: &mut [Tree],
        statistics: &[Statistics],
        params: &Params,
        learning_rate: f64,
    ) -> Result<()> {
        match self {
            Self::Refresh { leaves } => parts.iter_mut().zip(statistics).try_for_each(|(tree, own)| {
                let old = Vec::from_iter(tree.nodes.iter().map(|node| node.value));
                own.set_values(tree, learning_rate)?;
                for (at, node) in tree.nodes.iter_mut().enumerate() {
                    node.rows = own.sums[at][2] as u64;
                    node.hessian = statistics.iter().map(|it| it.sums[at][1] * it.units.hessian).sum();
                    let gain =
                        |[left, right]: [usize; 2], it: &Statistics| it.score(left) + it.score(right) - it.score(at);
                    match &mut node.split {
                        Some(split) => split.gain = statistics.iter().map(|it| gain(split.children, it)).sum(),
                        None if !leaves => node.value = old[at],
                        None => {}
                    }
                }
                Ok(())
            }),
            Self::Prune => {
                parts.iter_mut().for_each(|tree| prune(tree, params.splits.prune_gain, params.depth_limit()));
                Ok(())
            }
        }
    }
}

fn prune(tree: &mut Tree, least_gain: f64, depth_limit: usize) {
    let depths = tree.depths();
    for at in (0..tree.nodes.len()).rev() {
        let Some(split) = &tree.nodes[at].split else { continue };
        let is_last = split.children.iter().all(|&child| tree.nodes[child].split.is_none());
        if is_last && (split.gain < least_gain || depths[at] >= depth_limit) {
            tree.nodes[at].split = None;
        }
    }
}

/// Removes the nodes that the root no longer leads to.
pub(super) fn drop_unreached(tree: &mut Tree) {
    let (mut is_reached, mut places, mut kept) = (vec![false; tree.nodes.len()], Vec::new(), 0);
    is_reached[0] = true;
    for (at, node) in tree.nodes.iter().enumerate() {
        places.push(kept);
        if is_reached[at] {
            kept += 1;
            node.split.iter().flat_map(|split| split.children).for_each(|child| is_reached[child] = true);
        }
    }
    let mut is_reached = is_reached.into_iter();
    tree.nodes.retain(|_| is_reached.next() == Some(true));
    for split in tree.nodes.iter_mut().filter_map(|node| node.split.as_mut()) {
        split.children = split.children.map(|child| places[child]);
    }
}
