//! All that a model file holds, but for the parameters.

use std::collections::BTreeMap;
use std::sync::Arc;

use ferroboost::internals::xgboost::as_stored;
use ferroboost::internals::{ensure, with_a_tree_for_each_output};
use ferroboost::{Cover, Forest, Leaves, Link, Model, Origin, Result, Tree};

use crate::data::categories::Categories;

#[derive(Clone)]
pub struct Ensemble {
    /// Its trees lack their `weights`, and may be of both kinds. Its link and starting scores follow from the rest.
    pub forest: Forest,
    /// What dropout has left each tree; 1 without it.
    pub weights: Vec<f64>,
    /// Under `process_type=update`, the trees that are still to be revisited, with their weights.
    pub awaiting: Vec<(Tree, f64)>,
    /// One for each output.
    pub base_scores: Vec<f32>,
    /// A linear model's, one for each output.
    pub biases: Vec<f64>,
    pub linear_rounds: usize,
    pub categories: Option<Arc<Categories>>,
    pub attributes: BTreeMap<String, String>,
    pub feature_names: Vec<String>,
    pub feature_types: Vec<String>,
}

pub fn has_vectors(tree: &Tree) -> bool {
    matches!(tree.leaves, Leaves::Vectors(_))
}

impl Default for Ensemble {
    fn default() -> Self {
        let mut forest = Forest::empty("", Link::Identity, 0, Vec::new());
        (forest.origin, forest.cover, forest.absent_is_missing) = (Origin::Xgboost, Cover::Hessian, true);
        Self {
            forest,
            weights: Vec::new(),
            awaiting: Vec::new(),
            base_scores: Vec::new(),
            biases: Vec::new(),
            linear_rounds: 0,
            categories: None,
            attributes: BTreeMap::new(),
            feature_names: Vec::new(),
            feature_types: Vec::new(),
        }
    }
}

impl Ensemble {
    pub fn rounds(&self) -> usize {
        self.forest.rounds() + self.linear_rounds
    }

    pub fn is_fitted(&self) -> bool {
        self.rounds() > 0 || !self.awaiting.is_empty()
    }

    /// Adds a round, all or none of it, as a file would hold it: saving and loading then change nothing.
    pub fn push_round(&mut self, trees: Vec<Tree>, weights: &[f64]) -> Result<()> {
        let (first, round) = (self.weights.len(), self.forest.rounds());
        let outcome = trees.into_iter().enumerate().try_for_each(|(place, mut tree)| {
            tree.round = round;
            self.forest.trees.push(tree);
            as_stored(&self.forest, first + place).map(|stored| self.forest.trees[first + place] = stored)
        });
        match outcome {
            Ok(()) => self.weights.extend(weights.iter().cycle().take(self.forest.trees.len() - first)),
            Err(_) => self.forest.trees.truncate(first),
        }
        outcome
    }

    /// Numbers the nodes of the trees from `first` on level by level, which is the order that they are stored in.
    pub fn number_by_level(&mut self, first: usize) {
        for tree in &mut self.forest.trees[first..] {
            tree.nodes.iter_mut().zip(0..).for_each(|(node, id)| node.id = id);
        }
    }

    /// The model that scores as this does, with its trees at these `weights`.
    pub fn compile(&self, weights: &[f64]) -> Result<Model> {
        let mut forest = self.forest.clone();
        forest.trees.iter_mut().zip(weights).for_each(|(tree, &weight)| tree.scale(weight));
        Model::new(if self.is_mixed() { with_a_tree_for_each_output(&forest) } else { forest })
    }

    /// Checks one that was read from a file.
    pub fn validate(&self) -> Result<()> {
        ensure!(self.weights.iter().all(|weight| weight.is_finite()), Format, "`weight_drop` is not finite");
        if self.is_mixed() { with_a_tree_for_each_output(&self.forest).validate() } else { self.forest.validate() }
    }

    /// Whether only some trees have vector leaves.
    pub fn is_mixed(&self) -> bool {
        self.forest.trees.array_windows().any(|[a, b]| has_vectors(a) != has_vectors(b))
    }

    /// A model with a tree of the same shape for each of these.
    pub fn compile_shapes(&self) -> Result<Model> {
        let mut forest = self.forest.clone();
        forest.trees.iter_mut().for_each(|tree| tree.leaves = Leaves::Constant);
        Model::new(forest)
    }

    /// Every `step`th of the rounds from `begin` to `end`.
    pub fn slice(&self, [begin, end, step]: [usize; 3]) -> Result<Self> {
        ensure!(
            self.linear_rounds == 0 && self.forest.coefficients.is_empty(),
            Unsupported,
            "Slice is not supported by the current booster."
        );
        ensure!(self.awaiting.is_empty(), Unsupported, "Can't slice a model that is being updated.");
        let mut slice = self.clone();
        let all = std::mem::take(&mut slice.forest.trees).into_iter().zip(std::mem::take(&mut slice.weights));
        for (mut tree, weight) in
            all.filter(|(tree, _)| (begin..end).contains(&tree.round) && (tree.round - begin) % step == 0)
        {
            tree.round = (tree.round - begin) / step;
            slice.forest.trees.push(tree);
            slice.weights.push(weight);
        }
        slice.attributes.retain(|key, _| !matches!(key.as_str(), "best_iteration" | "best_score"));
        Ok(slice)
    }
}
