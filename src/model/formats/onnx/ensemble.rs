//! The trees as the attributes of a `TreeEnsembleRegressor`.
//!
//! A split becomes a binary search among its runs, whose ends share the two children, so nothing is copied. ONNX
//! Runtime lays a tree out depth first, false branch first, and lets only a true branch lead to a node that it has seen
//! already. Nodes are written in that order, and a false branch reaches an earlier node through an always-true jump.

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use prost::bytes::Bytes;

use super::check_size;
use super::proto::{Attribute, Tensor};
use crate::base::buffer::{try_collect, try_push, try_zeroed};
use crate::base::error::ensure;
use crate::model::formats::runs::Runs;
use crate::simd::math::power_of_two_above;
use crate::{Forest, Leaves, Result, Tree};

/// The most levels of a tree that ONNX Runtime has to recurse through at a time. See [`entrance`].
const LEVELS_AT_A_TIME: usize = 128;

/// No node, with its weight if it is a leaf, takes fewer bytes.
const LEAST_NODE_BYTES: usize = 22;

pub(super) struct Ensemble {
    /// The features that linear leaves read. An output has a target for each one's coefficient, and then its constant.
    pub formula_features: Vec<usize>,
    /// With linear leaves, all those come twice: see [`Self::split_weights`].
    pub targets: usize,
    nodes: Vec<Node>,
    weights: Vec<Weight>,
    /// The tree that is being written, and the position of its root in `nodes`.
    tree: usize,
    root: usize,
}

struct Node {
    tree: usize,
    id: usize,
    /// `None` for a leaf.
    branch: Option<Branch>,
}

/// Its false branch is the next node.
#[derive(Clone, Copy, Default)]
struct Branch {
    feature: usize,
    at_most: f32,
    missing_true: bool,
    if_true: usize,
}

struct Weight {
    node: usize,
    target: usize,
    value: f64,
}

/// What is left to write.
enum Step {
    Node(usize),
    Search(Rc<Runs>, Range<usize>),
}

impl Ensemble {
    pub fn of(forest: &Forest) -> Result<Self> {
        let formulas = forest.trees.iter().flat_map(|tree| match &tree.leaves {
            Leaves::Linear(formulas) => &formulas[..],
            Leaves::Constant | Leaves::Vectors(_) => &[],
        });
        let read = BTreeSet::from_iter(formulas.flat_map(|formula| &formula.terms).map(|&(feature, _)| feature));
        let targets = forest.outputs() * (read.len() + 1);
        ensure!(
            i32::try_from(2 * targets).is_ok(),
            Unsupported,
            "ONNX can't sum {targets} coefficients of linear leaves"
        );
        let formula_features = read.into_iter().collect();
        let mut ensemble = Self { formula_features, targets, nodes: Vec::new(), weights: Vec::new(), tree: 0, root: 0 };
        for (index, tree) in forest.trees.iter().enumerate() {
            (ensemble.tree, ensemble.root) = (index, ensemble.nodes.len());
            ensemble.add_tree(tree)?;
        }
        // The operator needs a tree, and it is what gives the result its rows.
        if forest.trees.is_empty() {
            ensemble.add_leaf([(0, 0.0)])?;
        }
        if !ensemble.formula_features.is_empty() {
            ensemble.split_weights()?;
        }
        Ok(ensemble)
    }

    /// A slope and a constant may nearly cancel, so their sums need more than a float's digits. Each weight becomes a
    /// coarse part, whose sums are exact as floats, and the rest, which goes to a target of its own.
    fn split_weights(&mut self) -> Result<()> {
        let mut bounds: Vec<f64> = try_zeroed(self.targets)?;
        self.weights.iter().for_each(|weight| bounds[weight.target] += weight.value.abs());
        for Weight { node, target, value } in std::mem::take(&mut self.weights) {
            let step = power_of_two_above(bounds[target].clamp(1e-30, f32::MAX.into())) * f64::from(f32::EPSILON);
            let coarse = value - value % step;
            try_push(&mut self.weights, Weight { node, target, value: coarse })?;
            try_push(&mut self.weights, Weight { node, target: self.targets + target, value: value - coarse })?;
        }
        self.targets *= 2;
        Ok(())
    }

    fn add_tree(&mut self, tree: &Tree) -> Result<()> {
        let search = |runs: Runs| {
            let all = 0..runs.children.len();
            Step::Search(Rc::new(runs), all)
        };
        let mut ids = try_collect(tree.nodes.iter().map(|_| None))?;
        // Each step comes with the node whose true branch leads to it, if it is not a false branch.
        let mut steps = vec![(search(entrance(tree)?), None)];
        while let Some((step, true_of)) = steps.pop() {
            let id = match step {
                Step::Node(node) => ids[node].unwrap_or(self.next_id()),
                Step::Search(ref runs, ref among) if among.len() == 1 => {
                    steps.push((Step::Node(runs.children[among.start]), true_of));
                    continue;
                }
                Step::Search(..) => self.next_id(),
            };
            if let Some(branch) = true_of.and_then(|parent: usize| self.nodes[parent].branch.as_mut()) {
                branch.if_true = id;
            }
            match step {
                Step::Node(node) if ids[node].is_none() => {
                    ids[node] = Some(id);
                    match &tree.nodes[node].split {
                        Some(split) => steps.push((search(Runs::of(split)), None)),
                        None => self.add_leaf_of(tree, node)?,
                    }
                }
                Step::Node(_) if true_of.is_none() => {
                    self.add(Some(Branch { feature: 0, at_most: f32::INFINITY, missing_true: true, if_true: id }))?;
                    self.add_leaf([(0, 0.0)])?;
                }
                Step::Node(_) => {}
                Step::Search(runs, among) => {
                    let (half, feature) = (runs.halve(among), runs.feature);
                    try_push(&mut steps, (Step::Search(runs.clone(), half.low), Some(self.nodes.len())))?;
                    try_push(&mut steps, (Step::Search(runs, half.high), None))?;
                    self.add(Some(Branch {
                        feature,
                        at_most: half.at_most,
                        missing_true: half.missing_low,
                        if_true: 0,
                    }))?;
                }
            }
        }
        Ok(())
    }

    fn add_leaf_of(&mut self, tree: &Tree, node: usize) -> Result<()> {
        let width = self.formula_features.len() + 1;
        let constant_of = |output| output * width + width - 1;
        let values = || (tree.output..).map(constant_of).zip(tree.values(node).iter().copied());
        let Leaves::Linear(formulas) = &tree.leaves else { return self.add_leaf(values()) };
        let mut weights = vec![(constant_of(tree.output), formulas[node].constant)];
        for &(feature, coefficient) in &formulas[node].terms {
            // A row that misses the feature takes the false branch, to the plain value.
            let if_true = self.next_id() + 2;
            self.add(Some(Branch { feature, at_most: f32::INFINITY, missing_true: false, if_true }))?;
            self.add_leaf(values())?;
            let place = self.formula_features.partition_point(|&other| other < feature);
            weights.push((tree.output * width + place, coefficient));
        }
        self.add_leaf(weights)
    }

    fn add_leaf(&mut self, weights: impl IntoIterator<Item = (usize, f64)>) -> Result<()> {
        let node = self.nodes.len();
        weights
            .into_iter()
            .try_for_each(|(target, value)| try_push(&mut self.weights, Weight { node, target, value }))?;
        self.add(None)
    }

    fn add(&mut self, branch: Option<Branch>) -> Result<()> {
        check_size(self.nodes.len() * LEAST_NODE_BYTES)?;
        let node = Node { tree: self.tree, id: self.next_id(), branch };
        try_push(&mut self.nodes, node)
    }

    fn next_id(&self) -> usize {
        self.nodes.len() - self.root
    }

    pub fn attributes(&self) -> Result<Vec<Attribute>> {
        fn column<T>(name: &str, rows: &[T], field: impl Fn(&T) -> usize) -> Result<Attribute> {
            Ok(Attribute::of_ints(name, try_collect(rows.iter().map(|row| field(row) as i64))?))
        }
        let (nodes, weights) = (&self.nodes, &self.weights);
        let branch = |node: &Node| node.branch.unwrap_or_default();
        let mode = |node: &Node| Bytes::from(if node.branch.is_some() { "BRANCH_LEQ" } else { "LEAF" });
        let values = Tensor::doubles(&[weights.len()], try_collect(weights.iter().map(|weight| weight.value))?);
        Ok(vec![
            Attribute::of_int("n_targets", self.targets as i64),
            column("nodes_treeids", nodes, |node| node.tree)?,
            column("nodes_nodeids", nodes, |node| node.id)?,
            Attribute::of_strings("nodes_modes", try_collect(nodes.iter().map(mode))?),
            column("nodes_featureids", nodes, |node| branch(node).feature)?,
            Attribute::of_floats("nodes_values", try_collect(nodes.iter().map(|node| branch(node).at_most))?),
            column("nodes_missing_value_tracks_true", nodes, |node| branch(node).missing_true.into())?,
            column("nodes_truenodeids", nodes, |node| branch(node).if_true)?,
            column("nodes_falsenodeids", nodes, |node| node.branch.map_or(0, |_| node.id + 1))?,
            column("target_treeids", weights, |weight| nodes[weight.node].tree)?,
            column("target_nodeids", weights, |weight| nodes[weight.node].id)?,
            column("target_ids", weights, |weight| weight.target)?,
            Attribute::of_tensor("target_weights_as_tensor", values),
        ])
    }
}

/// A search that sends every row to the root. In a tree of ordinary depth, it is the root itself.
///
/// ONNX Runtime recurses as it loads a tree, and a very deep one overflows its stack. But it stops at a node that it
/// has seen. So branches that no row takes show it the tree in slices, from the bottom up.
fn entrance(tree: &Tree) -> Result<Runs> {
    let mut heights = try_collect(tree.nodes.iter().map(|_| 0))?;
    for (index, node) in tree.nodes.iter().enumerate().rev() {
        if let Some(split) = &node.split {
            let [left, right] = split.children.map(|child| heights[child] % LEVELS_AT_A_TIME);
            heights[index] = left.max(right) + 1;
        }
    }
    let children = Vec::from_iter((0..heights.len()).filter(|&node| node == 0 || heights[node] == LEVELS_AT_A_TIME));
    Ok(Runs { feature: 0, ends: vec![f32::INFINITY; children.len() - 1], children, missing: 0 })
}
