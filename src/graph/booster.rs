//! A booster as a node: its settings and its trees.

use std::sync::Mutex;

use ndarray::{Array2, ArrayView1};

use super::Module;
use super::keys::Owner;
use super::module::Kind;
use super::value::{Value, zeros};
use crate::base::error::ensure;
use crate::base::workers::lock;
use crate::boost::{check_alone, join_outputs, with_a_tree_for_each_output};
use crate::simd::Isa;
use crate::{BoosterKind, Curvature, Error, Forest, Link, Model, Objective, Params, PredictParams, Result};

pub(super) struct BoosterNode {
    /// As they were given.
    pub params: Params,
    trees: Mutex<Trees>,
}

struct Trees {
    /// With a tree for each output. `None` until a round has fixed the number of features.
    forest: Option<Forest>,
    /// Compiled at first use.
    model: Option<Model>,
}

impl Module {
    /// Trees on its one input: for each row, `starting_score` plus the sum of the trees, in `outputs` columns.
    ///
    /// It takes the parameters of binning and of trees. With `hessian=one`, every row has a hessian of 1.
    pub fn booster(params: &Params) -> Result<Self> {
        Ok(Self::new(Kind::Booster(Box::new(BoosterNode::new(params, None)?))))
    }

    /// A booster that gives the raw scores of `model`, which may be another library's. Unless it is frozen, training
    /// adds to its trees.
    pub fn booster_from_model(model: &Model, params: &Params) -> Result<Self> {
        let (mut params, mut forest) = (params.clone(), with_a_tree_for_each_output(model.forest()));
        ensure!(params.loss.starting_score.is_empty(), Parameter, "the model has its own `starting_score`");
        if params.loss.outputs == 1 {
            params.loss.outputs = forest.outputs();
        }
        (forest.objective, forest.link) = (Objective::Custom.name().into(), Link::Identity);
        forest.drop_notes_on_rounds();
        Ok(Self::new(Kind::Booster(Box::new(BoosterNode::new(&params, Some(forest))?))))
    }

    /// A snapshot of a booster's trees, as a model that predicts the node's output.
    pub fn model(&self) -> Result<Model> {
        let untrained = || Error::State(format!("the {} has not been trained", self.label()));
        self.booster_node()?.model()?.ok_or_else(untrained)
    }

    pub(super) fn booster_node(&self) -> Result<&BoosterNode> {
        let Kind::Booster(node) = self.role() else {
            return Err(Error::Type(format!("the {} module is not a booster", self.label())));
        };
        Ok(node)
    }
}

impl BoosterNode {
    pub fn new(params: &Params, forest: Option<Forest>) -> Result<Self> {
        let mut params = params.clone();
        if params.objective == Objective::Custom {
            params.objective = Params::default().objective;
        }
        Owner::Booster.check(&params)?;
        check_alone(&params)?;
        let Params { boosting, loss, .. } = &params;
        // Under these, a round does not add to the scores that the graph has seen.
        let unfit = [
            ("booster=linear", boosting.booster == BoosterKind::Linear),
            ("average_rounds", boosting.average_rounds || forest.as_ref().is_some_and(|it| it.averages_rounds)),
            ("dropout", boosting.dropout > 0.0 || boosting.dropout_at_least_one),
        ];
        if let Some((setting, _)) = unfit.into_iter().find(|&(_, is_on)| is_on) {
            return Err(Error::Unsupported(format!("a booster in a graph can't have `{setting}`")));
        }
        let hessian = loss.hessian.unwrap_or(Curvature::One);
        ensure!(hessian == Curvature::One, Parameter, "in a graph, hessian={} is for a loss", hessian.name());
        let (starts, outputs) = (loss.starting_score.len(), loss.outputs);
        ensure!(
            starts <= 1 || starts == outputs,
            Parameter,
            "`starting_score` has {starts} scores for {outputs} outputs"
        );
        let has = forest.as_ref().map_or(outputs, Forest::outputs);
        ensure!(has == outputs, Parameter, "outputs={outputs}, but the model has {has}");
        Ok(Self { params, trees: Mutex::new(Trees { forest, model: None }) })
    }

    pub fn has_unit_hessian(&self) -> bool {
        self.params.loss.hessian.is_some()
    }

    /// What the ordinary booster that trains it is given.
    pub fn training_params(&self, threads: usize) -> Params {
        let mut params = self.params.clone();
        (params.objective, params.loss.hessian) = (Objective::Custom, None);
        params.storage.keep_values |= params.boosting.linear_leaves;
        params.threads = self.threads(threads);
        params
    }

    fn threads(&self, of_graph: usize) -> usize {
        if self.params.threads == 0 { of_graph } else { self.params.threads }
    }

    pub fn forest(&self) -> Option<Forest> {
        lock(&self.trees).forest.clone()
    }

    /// Takes the first `count` trees of `forest`, which agrees with its own as far as both go.
    pub fn adopt(&self, forest: &Forest, count: usize) {
        let mut trees = lock(&self.trees);
        let own = &mut trees.forest.get_or_insert_with(|| forest.clone()).trees;
        own.truncate(count);
        own.extend_from_slice(&forest.trees[own.len()..count]);
        trees.model = None;
    }

    fn model(&self) -> Result<Option<Model>> {
        let mut trees = lock(&self.trees);
        if let (None, Some(forest)) = (&trees.model, &trees.forest) {
            let mut forest = forest.clone();
            if self.params.boosting.vector_leaves {
                join_outputs(&mut forest);
            }
            trees.model = Some(Model::try_compile(forest, Isa::select(self.params.simd)?)?);
        }
        Ok(trees.model.clone())
    }

    /// Its output.
    pub fn scores(&self, features: &Value, threads: usize) -> Result<Array2<f64>> {
        let [rows, cols] = features.shape();
        let Some(model) = self.model()? else {
            let (mut scores, start) = (zeros([rows, self.params.loss.outputs])?, &self.params.loss.starting_score);
            if !start.is_empty() {
                scores.assign(&ArrayView1::from(start));
            }
            return Ok(scores);
        };
        let trained = model.forest().features;
        ensure!(cols == trained, Shape, "its features have {cols} columns, but it was trained on {trained}");
        let params = PredictParams { raw: true, threads: self.threads(threads), ..PredictParams::default() };
        model.predict(&features.matrix(), &params)
    }
}
