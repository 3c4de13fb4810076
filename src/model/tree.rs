//! One decision tree.

use serde::{Deserialize, Serialize};

use crate::base::error::ensure;
use crate::base::lists;
use crate::{Element, Error, Result, Split};

/// A tree whose root is node 0. A node's children come after it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tree {
    /// The round that added it, from 0.
    pub round: usize,
    /// The output that it adds to; 0 if its leaves are vectors.
    pub output: usize,
    /// Its inner nodes and leaves.
    #[serde(deserialize_with = "lists::list")]
    pub nodes: Vec<Node>,
    /// What its leaves hold.
    pub leaves: Leaves,
}

/// An inner node or a leaf.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Node {
    /// The number that the library which trained it knows it by. A leaf's is its leaf index.
    pub id: u32,
    /// What it adds to the raw score, or would if it were a leaf. The learning rate is included.
    pub value: f64,
    /// The training rows that reached it; 0 if they were not counted.
    pub rows: u64,
    /// The sum of their hessians.
    pub hessian: f64,
    /// `None` for a leaf.
    pub split: Option<Split>,
}

/// What the leaves of a tree hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Leaves {
    /// Only [`Node::value`].
    Constant,
    /// In its place, a value for every output: nodes by outputs, row-major.
    Vectors(#[serde(deserialize_with = "lists::list")] Box<[f64]>),
    /// A formula for each node. A row that misses one of its features gets [`Node::value`].
    Linear(#[serde(deserialize_with = "lists::list")] Box<[Formula]>),
}

/// What a linear leaf adds: the constant, and then each term in order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Formula {
    /// The value where every feature is 0.
    pub constant: f64,
    /// Features with their coefficients.
    #[serde(deserialize_with = "lists::list")]
    pub terms: Box<[(usize, f64)]>,
}

impl Formula {
    /// Its value, or `None` if `row` misses one of its features.
    #[inline]
    pub fn evaluate<T: Element>(&self, row: &[T]) -> Option<f64> {
        self.terms.iter().try_fold(self.constant, |sum, &(feature, coefficient)| {
            let value = row[feature].to_f64();
            (!value.is_nan()).then_some(sum + coefficient * value)
        })
    }
}

impl Tree {
    /// A single leaf of 0.
    #[doc(hidden)]
    pub fn stump(round: usize, output: usize) -> Self {
        let leaf = Node { id: 0, value: 0.0, rows: 0, hessian: 0.0, split: None };
        Self { round, output, nodes: vec![leaf], leaves: Leaves::Constant }
    }

    /// The position in [`Self::nodes`] of the leaf that `row` reaches.
    #[inline]
    pub fn leaf<T: Element>(&self, row: &[T]) -> usize {
        let mut node = 0;
        while let Some(split) = &self.nodes[node].split {
            node = split.children[usize::from(!split.goes_left(row[split.feature].to_f64()))];
        }
        node
    }

    /// What `node` adds to the outputs from [`Self::output`] on, formulas aside: one value, or a vector.
    #[inline]
    pub fn values(&self, node: usize) -> &[f64] {
        match &self.leaves {
            Leaves::Vectors(vectors) => {
                let width = vectors.len() / self.nodes.len();
                &vectors[node * width..][..width]
            }
            Leaves::Constant | Leaves::Linear(_) => std::slice::from_ref(&self.nodes[node].value),
        }
    }

    /// The inner nodes' splits.
    pub fn splits(&self) -> impl Iterator<Item = &Split> {
        self.nodes.iter().filter_map(|node| node.split.as_ref())
    }

    /// For each node, the number of splits above it.
    pub fn depths(&self) -> Vec<usize> {
        let mut depths = vec![0; self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate() {
            node.split.iter().flat_map(|split| split.children).for_each(|child| depths[child] = depths[index] + 1);
        }
        depths
    }

    /// Multiplies whatever it gives a row by `factor`.
    pub fn scale(&mut self, factor: f64) {
        self.nodes.iter_mut().for_each(|node| node.value *= factor);
        match &mut self.leaves {
            Leaves::Constant => {}
            Leaves::Vectors(values) => values.iter_mut().for_each(|value| *value *= factor),
            Leaves::Linear(formulas) => formulas.iter_mut().for_each(|formula| {
                formula.constant *= factor;
                formula.terms.iter_mut().for_each(|(_, slope)| *slope *= factor);
            }),
        }
    }

    /// Adds `shift` to whatever it gives a row, for each of its outputs.
    pub fn shift(&mut self, shift: f64) {
        match &mut self.leaves {
            Leaves::Vectors(values) => return values.iter_mut().for_each(|value| *value += shift),
            Leaves::Linear(formulas) => formulas.iter_mut().for_each(|formula| formula.constant += shift),
            Leaves::Constant => {}
        }
        self.nodes.iter_mut().for_each(|node| node.value += shift);
    }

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
            if let Some(fault) = split.fault() {
                return Err(Error::Format(format!("node {index} has {fault}")));
            }
        }
        self.validate_leaves(features, outputs)
    }

    fn validate_leaves(&self, features: usize, outputs: usize) -> Result<()> {
        let count = self.nodes.len();
        match &self.leaves {
            Leaves::Constant => {}
            Leaves::Vectors(vectors) => {
                let whole = self.output == 0 && count.checked_mul(outputs) == Some(vectors.len());
                ensure!(whole, Format, "it has {} values for {count} nodes and {outputs} outputs", vectors.len());
                ensure!(vectors.iter().all(|value| value.is_finite()), Format, "a leaf's vector is not finite");
            }
            Leaves::Linear(formulas) => {
                ensure!(formulas.len() == count, Format, "it has {} formulas for {count} nodes", formulas.len());
                for (index, Formula { constant, terms }) in formulas.iter().enumerate() {
                    let usable = constant.is_finite()
                        && terms.iter().all(|&(feature, coefficient)| feature < features && coefficient.is_finite());
                    ensure!(usable, Format, "node {index} has a formula that is not finite or reads an absent feature");
                }
            }
        }
        Ok(())
    }
}
