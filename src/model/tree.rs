//! One decision tree.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::base::error::ensure;
use crate::binning::category_code;

/// A tree whose root is node 0. A node's children come after it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tree {
    /// The output that it adds to.
    pub output: usize,
    /// Its inner nodes and leaves.
    pub nodes: Vec<Node>,
}

/// An inner node or a leaf.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Node {
    /// What it adds to the raw score, or would if it were a leaf. The learning rate is included.
    pub value: f64,
    /// The training rows that reached it.
    pub rows: u64,
    /// The sum of their hessians.
    pub hessian: f64,
    /// `None` for a leaf.
    pub split: Option<Split>,
}

/// The question that an inner node asks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Split {
    /// The column that it reads.
    pub feature: usize,
    /// Which values go left.
    pub rule: Rule,
    /// Whether NaN goes left.
    pub missing_left: bool,
    /// The left and the right child.
    pub children: [usize; 2],
    /// What the split gained in training.
    pub gain: f64,
}

/// Which values, other than NaN, go left.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Rule {
    /// Those at or below a threshold.
    AtMost(f64),
    /// These category codes, in increasing order.
    In(Box<[i64]>),
    /// All but these category codes, in increasing order.
    NotIn(Box<[i64]>),
}

impl Split {
    /// Whether a row with `value` in the split's column goes to the left child.
    #[inline]
    pub fn goes_left(&self, value: f64) -> bool {
        let listed = |codes: &[i64]| category_code(value).is_some_and(|code| codes.binary_search(&code).is_ok());
        match &self.rule {
            _ if value.is_nan() => self.missing_left,
            Rule::AtMost(threshold) => value <= *threshold,
            Rule::In(codes) => listed(codes),
            Rule::NotIn(codes) => !listed(codes),
        }
    }
}

impl Tree {
    pub(super) fn validate(&self, features: usize, outputs: usize) -> Result<()> {
        let count = self.nodes.len();
        ensure!(count > 0, Format, "it has no nodes");
        ensure!(self.output < outputs, Format, "it adds to output {}, of {outputs}", self.output);
        let mut has_parent = vec![false; count];
        for (index, node) in self.nodes.iter().enumerate() {
            ensure!(index == 0 || has_parent[index], Format, "node {index} has no parent");
            ensure!(node.value.is_finite(), Format, "node {index} has the value {}", node.value);
            let Some(split) = &node.split else { continue };
            ensure!(split.feature < features, Format, "node {index} reads feature {}, of {features}", split.feature);
            for child in split.children {
                let free = child > index && child < count && !std::mem::replace(&mut has_parent[child], true);
                ensure!(free, Format, "node {index} can't have node {child} as a child");
            }
            let usable = match &split.rule {
                Rule::AtMost(threshold) => !threshold.is_nan(),
                Rule::In(codes) | Rule::NotIn(codes) => codes.is_sorted_by(|a, b| a < b),
            };
            ensure!(usable, Format, "node {index} has a NaN threshold or unsorted categories");
        }
        Ok(())
    }
}
