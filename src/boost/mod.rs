//! The booster: each round adds trees that are fitted to the gradients that the trees before it leave.
//!
//! The [`ledger`] is the state of training. Every set's scores, in its [`sheet`], follow from the ledger bit for bit,
//! which is how a booster continues a model, resumes a checkpoint and rolls back.

mod checkpoint;
mod continuation;
mod control;
mod cross_validation;
mod custom;
mod driven;
pub(crate) mod dropout;
mod folds;
mod grower;
mod importance;
mod learner;
mod ledger;
mod linear;
mod linear_leaves;
mod monitor;
mod on_device;
mod refit;
pub(crate) mod revise;
pub(crate) mod reweigh;
mod round;
pub(crate) mod running;
mod sampling;
mod schedule;
mod settings;
mod sheet;
pub(crate) mod stepper;
pub(crate) mod vectors;

use std::collections::BTreeSet;

use ndarray::ArrayView2;
use once_cell::race::OnceBox;

pub use self::checkpoint::Checkpoint;
pub(crate) use self::control::Control;
pub use self::control::{CancelToken, Stop};
pub use self::cross_validation::{CrossValidation, FoldCurve};
use self::custom::Callback;
pub use self::custom::{Derivatives, Scored};
pub(crate) use self::driven::Driven;
pub use self::folds::{Folds, MAX_FOLDS};
use self::learner::Learner;
use self::ledger::Ledger;
use self::linear::LinearSolver;
use self::monitor::Monitor;
pub use self::monitor::{Curve, Evaluation, TRAINING_SET};
pub use self::refit::Refit;
use self::sampling::RowSampler;
pub(crate) use self::settings::{check_alone, recorded};
use self::sheet::Sheet;
pub(crate) use self::vectors::{join_outputs, with_a_tree_for_each_output};
use crate::base::buffer::{Buffer, check_room};
use crate::base::error::ensure;
use crate::base::workers::Workers;
use crate::collective::Group;
use crate::dataset::Targets;
use crate::objective::{self, Loss};
use crate::simd::Isa;
use crate::{BoosterKind, Dataset, Error, Forest, Matrix, Model, Params, Result};

/// A training set with fewer values than this for each thread does not repay the waking of it.
const VALUES_PER_THREAD: usize = 1 << 14;

/// Trains a model, round by round. Several calls to [`Self::train`] give what one call for all the rounds would.
pub struct Booster {
    params: Params,
    isa: Isa,
    threads: usize,
    loss: Box<dyn Loss>,
    objective: Callback,
    sampler: RowSampler,
    learner: Learner,
    /// Under `booster=linear`.
    solver: Option<LinearSolver>,
    /// Found when the first linear leaf is fitted.
    infinite_features: OnceBox<BTreeSet<usize>>,
    /// A gradient pair in each element, outputs by rows. Once spent, an output's pairs make room for its old scores.
    pairs: Buffer<f64>,
    /// Under `average_rounds`, the starting scores, which every round's trees include. Otherwise empty.
    centre: Vec<f64>,
    /// The training set's, and then each validation set's.
    sheets: Vec<Sheet>,
    ledger: Ledger,
    monitor: Monitor,
    control: Control,
    /// Whether the sheets may hold part of a round that the ledger has no record of.
    is_torn: bool,
    /// Whether a linear model is kept from its own best round, rather than from one that cross-validation chooses.
    keeps_own_best: bool,
}

impl Booster {
    /// A booster with no trees yet. `train` must have labels.
    ///
    /// If it is a shard, every worker must make a booster and give it the same calls. Each then has the model that one
    /// machine would train on all the rows.
    pub fn new(train: &Dataset, params: &Params) -> Result<Self> {
        train.group().agree(Self::unscored(train, params).and_then(|booster| booster.scored(None)))
    }

    /// Starts the training set's sheet.
    fn scored(mut self, values: Option<&Matrix>) -> Result<Self> {
        self.sheets[0].start(&self.ledger, values, &Workers::new(self.threads)?).map(|()| self)
    }

    fn data(&self) -> &Dataset {
        self.sheets[0].data()
    }

    fn group(&self) -> &Group {
        self.data().group()
    }

    /// A new booster whose sheet has yet to be started.
    fn unscored(train: &Dataset, params: &Params) -> Result<Self> {
        train.check_shards_agree()?;
        Self::unscored_on(train, train.targets("training")?, params)
    }

    /// Likewise, with other `targets` than the dataset's.
    fn unscored_on(train: &Dataset, targets: Targets, params: &Params) -> Result<Self> {
        settings::check(params, train, &targets)?;
        check_room(BOOSTER_BYTES + FEATURE_BYTES * train.features())?;
        let (isa, threads) = (Isa::select(params.simd)?, threads_for(train, params));
        let loss = objective::loss(params, &targets)?;
        settings::check_loss(params, &*loss)?;
        Learner::check(train, &targets, params, &*loss)?;
        let (outputs, averages_rounds) = (loss.outputs(), params.boosting.average_rounds);
        let (mut start, mut centre) = (vec![0.0; outputs], Vec::new());
        if targets.base_scores.is_none() {
            *(if averages_rounds { &mut centre } else { &mut start }) = loss.starting_scores(&Workers::new(threads)?);
        }
        let forest = Forest {
            averages_rounds,
            absent_is_missing: train.schema().absent_is_missing(),
            feature_names: train.feature_names().clone(),
            category_names: train.category_names().clone(),
            position_bias: loss.starting_bias(),
            ..Forest::empty(params.objective.name(), loss.link(), train.features(), start)
        };
        let is_linear = params.boosting.booster == BoosterKind::Linear;
        Ok(Self {
            params: params.clone(),
            isa,
            threads,
            objective: Callback::None,
            sampler: RowSampler::new(params, &targets)?,
            learner: Learner::new(train, &targets, params, isa, threads)?,
            solver: is_linear.then(|| LinearSolver::new(train, &targets)).transpose()?,
            infinite_features: OnceBox::new(),
            pairs: Buffer::zeroed(train.rows().saturating_mul(outputs))?,
            centre,
            ledger: Ledger::new(forest),
            monitor: Monitor::new(params, &targets, outputs)?,
            sheets: vec![Sheet::new(train, targets, isa, threads)],
            control: Control::default(),
            is_torn: false,
            keeps_own_best: true,
            loss,
        })
    }

    /// Adds a set to be measured after every round. It must have labels and the training set's bins, and be added
    /// before the first round. Sets are numbered from 0 as they are added.
    pub fn add_validation(&mut self, data: &Dataset) -> Result<()> {
        self.add_validation_with_values(data, None)
    }

    /// Like [`Self::add_validation`], with the `values` that `data` was made from, as for [`Self::continuing`].
    pub fn add_validation_with_values(&mut self, data: &Dataset, values: Option<&Matrix>) -> Result<()> {
        let group = self.group().clone();
        let mut add = || {
            self.check_untrained("add validation sets")?;
            let mut sheet = self.validation_sheet(data)?;
            sheet.start(&self.ledger, values, &Workers::new(self.threads)?)?;
            self.push_validation(sheet)
        };
        group.agree(add())
    }

    fn validation_sheet(&self, data: &Dataset) -> Result<Sheet> {
        let (ours, theirs) = (self.group().size(), data.group().size());
        ensure!(ours == theirs, Argument, "the training set is on {ours} workers, but the validation set on {theirs}");
        data.check_shards_agree()?;
        self.data().schema().check_aligned(data.schema())?;
        let targets = data.targets("validation")?;
        let alike = targets.base_scores.is_some() == self.sheets[0].targets.base_scores.is_some();
        ensure!(alike, Data, "give base scores for both the training and the validation set, or for neither");
        settings::check_values(&self.params, data, "validation")?;
        Ok(Sheet::new(data, targets, self.isa, self.threads))
    }

    fn push_validation(&mut self, sheet: Sheet) -> Result<()> {
        self.monitor.add_set(&sheet.targets, &self.params, self.outputs())?;
        self.sheets.push(sheet);
        Ok(())
    }

    fn check_untrained(&self, action: &str) -> Result<()> {
        let rounds = self.ledger.records.len();
        ensure!(rounds == 0, Argument, "{action} before training; {rounds} rounds are already done");
        Ok(())
    }

    /// The parameters that the next round will use.
    pub fn params(&self) -> &Params {
        &self.params
    }

    /// The number of rounds trained, with those of a model that is being continued.
    pub fn rounds(&self) -> usize {
        self.ledger.rounds()
    }

    /// The number of raw scores that a row has.
    pub fn outputs(&self) -> usize {
        self.ledger.forest.outputs()
    }

    /// The raw scores after the last round, rows by outputs, of a validation set or of [`TRAINING_SET`].
    pub fn scores(&self, set: usize) -> Result<ArrayView2<'_, f64>> {
        let absent = || Error::Argument(format!("there is no validation set {set}, of {}", self.sheets.len() - 1));
        let sheet = self.sheets.get(monitor::sheet_of(set)).ok_or_else(absent)?;
        Ok(sheet.view(sheet.scores.read()?))
    }

    /// A snapshot of the model. With `early_stopping`, it is the model as it was after the best round.
    pub fn model(&self) -> Model {
        self.model_after(self.best_round().filter(|_| self.params.early_stopping > 0).unwrap_or(self.rounds()))
    }

    /// A snapshot of the model after the last round, whether or not that was the best.
    pub fn latest_model(&self) -> Model {
        self.model_after(self.rounds())
    }

    /// The booster, if there is room for a snapshot of its model.
    pub(crate) fn with_room_for_a_model(&self) -> Result<&Self> {
        Model::check_room(&self.ledger.forest, 3).map(|()| self)
    }

    fn model_after(&self, rounds: usize) -> Model {
        let mut forest = self.ledger.forest_after(rounds);
        if self.params.boosting.vector_leaves {
            vectors::join_outputs(&mut forest);
        }
        Model::compile(forest, self.isa)
    }
}

impl std::fmt::Debug for Booster {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Booster({} rounds)", self.rounds())
    }
}

/// Somewhat more than a new booster asks for in small pieces, and than it does for each feature.
const BOOSTER_BYTES: usize = 1 << 20;
const FEATURE_BYTES: usize = 64;

fn threads_for(data: &Dataset, params: &Params) -> usize {
    Workers::resolve(params.threads, data.rows().saturating_mul(data.features()) / VALUES_PER_THREAD)
}
