//! New values for a tree's leaves from rows whose leaves the caller names, as LightGBM refits.

use super::linear_leaves::Ridge;
use super::revise::sums_by_node;
use crate::base::buffer::try_push;
use crate::base::error::ensure;
use crate::base::workers::Workers;
use crate::learn::{bounded, evaluate_formula};
use crate::{Error, Formula, GradientPair, Leaves, Matrix, Result, Tree};

/// A tree that is to be refitted.
pub struct Refitted<'a> {
    /// Only its leaves change.
    pub tree: &'a mut Tree,
    /// The factor on the fresh values.
    pub rate: f64,
    /// For each row, the [id](crate::Node::id) of its leaf.
    pub leaves: Vec<u32>,
}

impl Refitted<'_> {
    /// `pairs` and `scores` are those of the tree's output. A leaf without rows has the fresh value 0.
    pub(super) fn apply(
        &mut self,
        (ridge, decay): (&Ridge, f64),
        pairs: &[GradientPair],
        values: Option<Matrix>,
        scores: &mut [f64],
        workers: &Workers,
    ) -> Result<()> {
        let rows = self.rows_by_node(scores.len())?;
        let (sums, blend) =
            (sums_by_node(self.tree, &rows, pairs, workers), |old, new| decay * old + (1.0 - decay) * new);
        let Tree { nodes, leaves, .. } = &mut *self.tree;
        for (at, node) in nodes.iter_mut().enumerate().filter(|(_, node)| node.split.is_none()) {
            let (rows, step) = (&rows[at], ridge.constant(sums[at][0], sums[at][1]));
            node.value = bounded(blend(node.value, step))?;
            let Leaves::Linear(formulas) = leaves else {
                rows.iter().for_each(|&row| scores[row] += node.value);
                continue;
            };
            let lacking = || Error::Data("linear leaves can be refitted only on a set that keeps its values".into());
            let (formula, values) = (&mut formulas[at], values.as_ref().ok_or_else(lacking)?);
            let features = Vec::from_iter(formula.terms.iter().map(|&(feature, _)| feature));
            let fitted = ridge.fit(&features, values, pairs, rows)?;
            let fresh = fitted.unwrap_or(Formula { constant: step, terms: Box::default() });
            formula.constant = blend(formula.constant, fresh.constant);
            for (feature, slope) in &mut formula.terms {
                *slope = blend(*slope, fresh.terms.iter().find(|term| term.0 == *feature).map_or(0.0, |term| term.1));
            }
            let results = evaluate_formula(formula, node.value, values, ridge.absent, rows)?;
            rows.iter().zip(results).for_each(|(&row, result)| scores[row] += result);
        }
        Ok(())
    }

    fn rows_by_node(&self, count: usize) -> Result<Vec<Vec<usize>>> {
        let (nodes, given) = (&self.tree.nodes, self.leaves.len());
        ensure!(given == count, Argument, "the leaves of {given} rows were given, but there are {count}");
        let leaves = nodes.iter().enumerate().filter(|(_, node)| node.split.is_none());
        let mut places = Vec::from_iter(leaves.map(|(at, node)| (node.id, at)));
        places.sort_unstable();
        let mut rows = vec![Vec::new(); nodes.len()];
        for (row, &leaf) in self.leaves.iter().enumerate() {
            let absent =
                |_| Error::Argument(format!("row {row} is given the leaf {}, which the tree lacks", leaf as i32));
            try_push(&mut rows[places[places.binary_search_by_key(&leaf, |it| it.0).map_err(absent)?].1], row)?;
        }
        Ok(rows)
    }
}
