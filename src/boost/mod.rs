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
use crate::learn::{PagedRows, RowFilter, TreeLearner};
use crate::objective::{self, Loss, Round};
use crate::simd::Isa;
use crate::{Dataset, Error, Forest, GradientPair, Link, Model, Params, PositionBias, Result};

/// A training set with fewer values than this for each thread does not repay the waking of it.
const VALUES_PER_THREAD: usize = 1 << 14;

/// On fewer values, most steps of a round run on one thread, which may as well be the caller's.
const VALUES_TO_ENTER_POOL: usize = 1 << 19;

/// Trains a model, round by round. Several calls to [`Self::train`] give what one call for all the rounds would.
pub struct Booster {
    params: Params,
    isa: Isa,
    threads: usize,
    loss: Box<dyn Loss>,
    sampler: RowSampler,
    learner: TreeLearner,
    has_base_scores: bool,
    scores: Buffer<f64>,
    pairs: Buffer<GradientPair>,
    validation: Validation,
    forest: Forest,
    /// The position bias as it was after the best round.
    best_bias: Option<PositionBias>,
}

impl Booster {
    /// A booster with no trees yet. `train` must have labels.
    pub fn new(train: &Dataset, params: &Params) -> Result<Self> {
        params.validate()?;
        train.schema().check_params(params)?;
        let (isa, targets) = (Isa::select(params.simd)?, train.targets("training")?);
        let threads =
            Workers::resolve(params.threads, train.rows().saturating_mul(train.features()) / VALUES_PER_THREAD);
        let loss = objective::loss(params, &targets)?;
        let has_base_scores = targets.base_scores.is_some();
        let start = if has_base_scores { 0.0 } else { loss.starting_score(&Workers::new(threads)?) };
        let weights = targets.weights.as_ref().map(|weights| &weights[..]);
        Ok(Self {
            params: params.clone(),
            isa,
            threads,
            sampler: RowSampler::new(params, &targets),
            learner: TreeLearner::new(train, weights, params, isa, threads)?,
            has_base_scores,
            scores: starting_scores(&targets, start)?,
            pairs: Buffer::zeroed(train.rows())?,
            validation: Validation::new(params),
            forest: Forest {
                objective: params.objective.name().into(),
                link: Link::of(params.objective),
                features: train.features(),
                feature_names: train.feature_names().clone(),
                category_names: train.category_names().clone(),
                starting_scores: vec![start],
                position_bias: loss.starting_bias(),
                trees: Vec::new(),
            },
            best_bias: None,
            loss,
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
        self.validation.add(PagedRows::new(data, self.isa, self.threads)?, &targets, scores, &self.params)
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
            if self.scores.len() * self.forest.features < VALUES_TO_ENTER_POOL {
                self.train_round(&workers)?;
            } else {
                workers.enter(|| self.train_round(&workers))?;
            }
            if progress(self).is_break() {
                break;
            }
        }
        Ok(())
    }

    fn train_round(&mut self, workers: &Workers) -> Result<()> {
        let Self { isa, loss, scores, pairs, sampler, learner, forest, .. } = self;
        let (number, bias) = (forest.trees.len(), forest.position_bias.as_ref());
        let sample = sampler.draw(number, *isa);
        let draws_query = &|id| sample.has_query(id);
        let next_bias = loss.gradients(&Round { number, scores, bias, draws_query, isa: *isa, workers }, pairs)?;
        let filter: RowFilter = &|rows, flags| sample.flag_rows(rows, flags);
        let grown = learner.grow(workers, pairs, loss.units(), sampler.leaves_rows_out().then_some(filter))?;

        learner.add_to_scores(workers, &grown, scores);
        self.validation.add_tree(workers, &grown);
        forest.trees.push(grown.tree);
        forest.position_bias = next_bias;
        self.validation.measure(workers, forest.link, number + 1);
        if self.validation.best_round() == Some(number + 1) {
            self.best_bias = forest.position_bias.clone();
        }
        Ok(())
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
        let found = self.evaluations().iter().find(|it| it.set == set && it.metric.to_string() == metric);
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
            forest.position_bias = self.best_bias.clone();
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
