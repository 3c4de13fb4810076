//! A finished tree, both as the model stores it and in terms of bins.

use super::frontier::Bud;
use super::partition::{Block, Cut};
use super::split::{Candidate, Controls, Criteria, Outline};
use crate::base::error::ensure;
use crate::binning::schema::Schema;
use crate::simd::prefetch;
use crate::{BinMapper, BinRule, Leaves, Node, Reading, Result, Rule, Split, Tree};

/// So bounded, no number of leaves can add up to infinity.
const LEAF_BOUND: f64 = 1e150;

#[derive(Clone)]
pub(crate) struct GrownTree {
    pub tree: Tree,
    /// The tree's splits, parents first, on the tree's node numbers.
    pub cuts: Vec<Cut>,
    /// For each of the tree's nodes, its number in the training set's partition.
    pub(super) partition_nodes: Vec<usize>,
}

impl GrownTree {
    /// The tree of the `accepted` splits, as `Frontier` lists them.
    pub(super) fn new(
        buds: &[Bud],
        accepted: &[(usize, usize)],
        criteria: &Criteria,
        schema: &Schema,
        learning_rate: f64,
    ) -> Result<Self> {
        let children = accepted.iter().filter_map(|&(_, bud)| buds[bud].left_child).flat_map(|left| [left, left + 1]);
        let partition_nodes = Vec::from_iter([0].into_iter().chain(children));
        let leaf = |(&bud, id): (&usize, u32)| {
            let sums = buds[bud].sums;
            let value = bounded(learning_rate * criteria.leaf_value(bud, sums))?;
            Ok(Node { id, value, rows: sums.rows as u64, hessian: criteria.real_hessian(sums), split: None })
        };
        let mut nodes = partition_nodes.iter().zip(0..).map(leaf).collect::<Result<Vec<_>>>()?;
        let mut cuts = Vec::new();
        for (&(node, bud), left) in accepted.iter().zip((1..).step_by(2)) {
            let best = buds[bud].best.as_ref().expect("an accepted bud has a split");
            let split = Split {
                feature: schema.features[best.column],
                reading: Reading::Exact,
                rule: rule_on_values(best, schema.mapper_of_column(best.column)),
                missing_left: best.missing_left,
                children: [left, left + 1],
                gain: criteria.real_gain(bud, buds[bud].sums, best),
            };
            nodes[node].split = Some(split.reading_like(schema.mapper_of_column(best.column)));
            cuts.push(best.cut(schema, node, left));
        }
        Ok(Self { tree: Tree { round: 0, output: 0, nodes, leaves: Leaves::Constant }, cuts, partition_nodes })
    }

    /// The same tree, with the value that `of_bud` gives each node.
    pub(super) fn with_values(&self, of_bud: impl Fn(usize) -> f64) -> Result<Self> {
        let mut copy = self.clone();
        for (node, &bud) in copy.tree.nodes.iter_mut().zip(&self.partition_nodes) {
            node.value = bounded(of_bud(bud))?;
        }
        Ok(copy)
    }

    /// Moves the leaves' values into the order that the monotone constraints ask for, if they are not in it.
    pub(super) fn put_in_order(&mut self, controls: &Controls) {
        let mut outline = Outline::new();
        self.cuts.iter().for_each(|cut| outline.add(controls, cut));
        let mut values = Vec::from_iter(self.tree.nodes.iter().map(|node| node.value));
        outline.put_in_order(&mut values);
        self.tree.nodes.iter_mut().zip(values).for_each(|(node, value)| node.value = value);
    }

    /// Adds the leaves to the scores of the rows that the tree was grown on, which `block` still has in place.
    pub(super) fn add_in_place(&self, block: &Block, scores: &mut [f64]) {
        self.add_leaves(scores, |leaf| block.rows(self.partition_nodes[leaf]));
    }

    /// Likewise for rows that were sent down the tree's own cuts.
    pub(super) fn add_routed(&self, block: &Block, scores: &mut [f64]) {
        self.add_leaves(scores, |leaf| block.rows(leaf));
    }

    fn add_leaves<'a>(&self, scores: &mut [f64], rows_of: impl Fn(usize) -> &'a [u16]) {
        // In order, memory delivers the scores several times as fast as it would leaf by leaf.
        scores.iter().step_by(8).for_each(|score| prefetch(score));
        for (leaf, node) in self.tree.nodes.iter().enumerate().filter(|(_, node)| node.split.is_none()) {
            rows_of(leaf).iter().for_each(|&row| scores[usize::from(row)] += node.value);
        }
    }
}

/// Passes a leaf's value, unless it shows that training has diverged.
pub(crate) fn bounded(value: f64) -> Result<f64> {
    ensure!(value.abs() < LEAF_BOUND, Data, "training diverged: a leaf's value is {value:e}; lower learning_rate");
    Ok(value)
}

fn rule_on_values(candidate: &Candidate, mapper: &BinMapper) -> Rule {
    match candidate.rule {
        BinRule::AtMost(bin) => Rule::AtMost(mapper.upper_bounds()[usize::from(bin)]),
        // Every category without a bin goes with the missing values, so list those that go the other way.
        BinRule::Among(ref left_bins) => {
            let apart =
                mapper.categories().iter().filter(|&&(_, bin)| left_bins.contains(bin) != candidate.missing_left);
            let codes = apart.map(|&(code, _)| code).collect();
            if candidate.missing_left { Rule::NotIn(codes) } else { Rule::In(codes) }
        }
    }
}
