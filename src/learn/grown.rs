//! A finished tree, both as the model stores it and in terms of bins.

use super::frontier::Bud;
use super::partition::{Block, Cut, PartitionScratch};
use super::split::{Candidate, Criteria};
use crate::base::error::ensure;
use crate::binning::schema::Schema;
use crate::simd::{Isa, prefetch};
use crate::{BinMapper, BinRule, Node, Page, Result, Rule, Split, Tree};

pub(crate) struct GrownTree {
    pub tree: Tree,
    /// The tree's splits, parents first, on the tree's node numbers.
    pub(super) cuts: Vec<Cut>,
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
        let leaf = |&bud: &usize| {
            let sums = buds[bud].sums;
            let value = learning_rate * criteria.leaf_value(sums);
            // So bounded, no number of trees can add up to infinity.
            ensure!(value.abs() < 1e150, Data, "training diverged: a leaf's value is {value:e}; lower learning_rate");
            Ok(Node { value, rows: sums.rows as u64, hessian: criteria.real_hessian(sums), split: None })
        };
        let mut nodes = partition_nodes.iter().map(leaf).collect::<Result<Vec<_>>>()?;
        let mut cuts = Vec::new();
        for (&(node, bud), left) in accepted.iter().zip((1..).step_by(2)) {
            let best = buds[bud].best.expect("an accepted bud has a split");
            nodes[node].split = Some(Split {
                feature: schema.features[best.column],
                rule: rule_on_values(&best, schema.mapper_of_column(best.column)),
                missing_left: best.missing_left,
                children: [left, left + 1],
                gain: buds[bud].gain,
            });
            cuts.push(best.cut(schema, node, left));
        }
        Ok(Self { tree: Tree { output: 0, nodes }, cuts, partition_nodes })
    }

    /// Adds the leaves to the scores of the rows that the tree was grown on, which `block` still has in place.
    pub(super) fn add_in_place(&self, block: &Block, scores: &mut [f64]) {
        self.add_leaves(scores, |leaf| block.rows(self.partition_nodes[leaf]));
    }

    /// Sends the rows in the root of `block` down the tree, and adds the leaves to their scores.
    pub(super) fn route_and_add(
        &self,
        isa: Isa,
        page: &Page,
        block: &mut Block,
        scores: &mut [f64],
        scratch: &mut PartitionScratch,
    ) {
        if !block.rows(0).is_empty() {
            block.apply(isa, page, &self.cuts, scratch);
            self.add_leaves(scores, |leaf| block.rows(leaf));
        }
    }

    fn add_leaves<'a>(&self, scores: &mut [f64], rows_of: impl Fn(usize) -> &'a [u16]) {
        // In order, memory delivers the scores several times as fast as it would leaf by leaf.
        scores.iter().step_by(8).for_each(|score| prefetch(score));
        for (leaf, node) in self.tree.nodes.iter().enumerate().filter(|(_, node)| node.split.is_none()) {
            rows_of(leaf).iter().for_each(|&row| scores[usize::from(row)] += node.value);
        }
    }
}

fn rule_on_values(candidate: &Candidate, mapper: &BinMapper) -> Rule {
    match candidate.rule {
        BinRule::AtMost(bin) => Rule::AtMost(mapper.upper_bounds()[usize::from(bin)]),
        // Every category without a bin goes with the missing values, so list those that go the other way.
        BinRule::Among(left_bins) => {
            let apart =
                mapper.categories().iter().filter(|&&(_, bin)| left_bins.contains(bin) != candidate.missing_left);
            let codes = apart.map(|&(code, _)| code).collect();
            if candidate.missing_left { Rule::NotIn(codes) } else { Rule::In(codes) }
        }
    }
}
