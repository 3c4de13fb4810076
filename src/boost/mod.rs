//! The booster: one tree a round, each fitted to the gradients that the trees before it leave.

mod sampling;
mod validation;

use std::ops::ControlFlow;

use self::sampling::RowSampler;
pub use self::validation::Evaluation;
use self::validation::Validation;
use crate::base::buffer::Buffer;
use crate::base::error::ensure;
use crate::base::workers::Workers;
use crate::dataset::Targets;
use crate::learn::{RowFilter, TreeLearner};
use crate::objective::{self, Loss};
use crate::simd::Isa;
use crate::{Dataset, Error, Forest, Link, Model, Params, Result};

/// A training set with fewer values than this for each thread does not repay the waking of it.
const VALUES_PER_THREAD: usize = 1 << 14;

/// Trains a model, round by round. Several calls to [`Self::train`] give what one call for all the rounds would.
pub struct Booster {
    params: Params,
    isa: Isa,
    threads: usize,
    loss: Box<dyn Loss>,
    sampler: Option<RowSampler>,
    learner: TreeLearner,
    has_base_scores: bool,
    scores: Buffer<f64>,
    validation: Validation,
    forest: Forest,
}

impl Booster {
    /// A booster with no trees yet. `train` must have labels.
    pub fn new(train: &Dataset, params: &Params) -> Result<Self> {
        params.validate()?;
        train.schema().check_params(params)?;
        let (isa, targets) = (Isa::select(params.simd)?, train.targets("training")?);
        let threads =
            Workers::resolve(params.threads, train.rows().saturating_mul(train.features()) / VALUES_PER_THREAD);
        let loss = objective::loss(params.objective, &targets)?;
        let has_base_scores = targets.base_scores.is_some();
        let start = if has_base_scores { 0.0 } else { loss.starting_score(&Workers::new(threads)?) };
        let weights = targets.weights.as_ref().map(|weights| &weights[..]);
        Ok(Self {
            params: params.clone(),
            isa,
            threads,
            loss,
            sampler: RowSampler::new(params, &targets),
            learner: TreeLearner::new(train, weights, params, isa, threads)?,
            has_base_scores,
            scores: starting_scores(&targets, start)?,
            validation: Validation::new(params),
            forest: Forest {
                objective: params.objective.name().into(),
                link: Link::of(params.objective),
                features: train.features(),
                feature_names: train.feature_names().clone(),
                category_names: train.category_names().clone(),
                starting_scores: vec![start],
                trees: Vec::new(),
            },
        })
    }

    /// Adds a set to be measured after every round. It must have labels and the training set's bins, and be added
    /// before the first round. Sets are numbered from 0 as they are added.
    pub fn add_validation(&mut self, data: &Dataset) -> Result<()> {
        let rounds = self.rounds();
        ensure!(rounds == 0, Argument, "add validation sets before training; {rounds} rounds are already done");
        self.learner.data().schema().check_aligned(data.schema())?;
        let targets = data.targets("validation")?;
        let alike = targets.base_scores.is_some() == self.has_base_scores;
        ensure!(alike, Data, "give base scores for both the training and the validation set, or for neither");
        let scores = starting_scores(&targets, self.forest.starting_scores[0])?;
        self.validation.add(data, targets, scores, self.isa, self.threads)
    }

    /// Trains `rounds` more rounds, or fewer if early stopping ends training.
    pub fn train(&mut self, rounds: usize) -> Result<()> {
        self.train_with(rounds, |_| ControlFlow::Continue(()))
    }

    /// Like [`Self::train`], calling `progress` on this thread after each round. It may end the call early.
    pub fn train_with(&mut self, rounds: usize, mut progress: impl FnMut(&Self) -> ControlFlow<()>) -> Result<()> {
        self.validation.check_ready()?;
        let workers = Workers::new(self.threads)?;
        for _ in 0..rounds {
            if self.has_stopped_early() {
                break;
            }
            workers.enter(|| self.train_round(&workers))?;
            if progress(self).is_break() {
                break;
            }
        }
        Ok(())
    }

    fn train_round(&mut self, workers: &Workers) -> Result<()> {
        let Self { isa, loss, scores, sampler, learner, forest, .. } = self;
        let filter = sampler.as_ref().map(|sampler| sampler.filter(*isa, forest.trees.len()));
        let derive = |rows: std::ops::Range<usize>, out: &mut _| loss.gradients(*isa, rows.clone(), &scores[rows], out);
        let grown = learner.grow(workers, derive, loss.units(), filter.as_ref().map(|filter| filter as RowFilter))?;
        learner.add_to_scores(workers, &grown, scores);
        self.validation.add_tree(workers, &grown);
        forest.trees.push(grown.tree);
        self.validation.measure(workers, forest.link, forest.trees.len())
    }

    /// The number of rounds trained.
    pub fn rounds(&self) -> usize {
        self.forest.trees.len()
    }

    /// The metrics after the last round, by validation set and then in the order of the `metrics` parameter.
    pub fn evaluations(&self) -> &[Evaluation] {
        self.validation.latest()
    }

    /// One of [`Self::evaluations`], by its set and the metric's name.
    pub fn evaluation(&self, set: usize, metric: &str) -> Result<f64> {
        let found = self.evaluations().iter().find(|it| it.set == set && it.metric.name() == metric);
        let absent = || {
            format!(
                "`{metric}` has not been measured on validation set {set}; it needs to be in `metrics`, and a round to be trained"
            )
        };
        found.map(|evaluation| evaluation.value).ok_or_else(|| Error::Argument(absent()))
    }

    /// The number of rounds after which the first metric on the first validation set was best, if there is one.
    pub fn best_round(&self) -> Option<usize> {
        self.validation.best_round()
    }

    /// Whether early stopping has ended training, so that more calls to [`Self::train`] do nothing.
    pub fn has_stopped_early(&self) -> bool {
        self.validation.is_out_of_patience(self.rounds())
    }

    /// A snapshot of the model. With `early_stopping`, it ends at the best round.
    pub fn model(&self) -> Model {
        let mut forest = self.forest.clone();
        if let Some(best) = self.best_round().filter(|_| self.params.early_stopping > 0) {
            forest.trees.truncate(best);
        }
        Model::compile(forest)
    }
}

impl std::fmt::Debug for Booster {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Booster({} rounds)", self.rounds())
    }
}

fn starting_scores(targets: &Targets, start: f64) -> Result<Buffer<f64>> {
    let mut scores = Buffer::zeroed(targets.rows())?;
    match &targets.base_scores {
        Some(base_scores) => scores.copy_from_slice(base_scores),
        None => scores.fill(start),
    }
    Ok(scores)
}
