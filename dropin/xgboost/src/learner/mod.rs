//! XGBoost's `Booster`: a model that can be trained further at any time, on any matrix and under any parameters.

mod config_file;
pub mod dump;
mod ensemble;
pub mod feature_map;
pub mod importance;
mod metrics;
pub mod model_file;
mod native;
mod news;
mod objective;
mod parameters;
mod preconditions;
pub mod predict;
mod reader;
mod scores;
mod settings;
mod targets;
pub mod train;
mod trainer;

use std::sync::{Arc, OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard, Weak};

use ferroboost::internals::ensure;
use ferroboost::internals::xgboost::objective::{self as stored, CURRENT};
use ferroboost::limits::{MAX_FEATURES, MAX_OUTPUTS};
use ferroboost::{Model, Result};
use ferroboost_dropin::{Crew, handles};

use self::ensemble::Ensemble;
use self::scores::Caches;
use self::settings::Settings;
use self::trainer::Trainer;
use crate::cluster::communicator;
use crate::data::matrix::DMatrix;

/// Threads may predict at once; any other call has the learner to itself.
pub struct Booster(RwLock<Learner>);

impl handles::Kind for Booster {
    const TAG: [u8; 8] = *b"XGBBOOST";
    const NOUN: &str = "Booster";
}

#[derive(Default)]
pub struct Learner {
    pub model: Ensemble,
    settings: Settings,
    /// As in XGBoost, a parameter is only noted until a call needs it.
    pending: Vec<(String, String)>,
    is_configured: bool,
    /// Those that it was made with, whose shapes give its own, and the most columns that any had.
    matrices: Vec<Weak<DMatrix>>,
    widest: usize,
    /// The most columns of labels that any worker had, as this one may have none.
    label_cols: usize,
    trainer: Option<Trainer>,
    caches: Caches,
    compiled: OnceLock<Model>,
}

impl Booster {
    pub fn new(learner: Learner) -> Self {
        Self(learner.into())
    }

    pub fn read(&self) -> RwLockReadGuard<'_, Learner> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn write(&self) -> RwLockWriteGuard<'_, Learner> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn configured(&self) -> Result<RwLockReadGuard<'_, Learner>> {
        let learner = self.read();
        if learner.is_configured {
            return Ok(learner);
        }
        drop(learner);
        self.configured_mut().map(RwLockWriteGuard::downgrade)
    }

    pub fn configured_mut(&self) -> Result<RwLockWriteGuard<'_, Learner>> {
        let mut learner = self.write();
        learner.configure().map(|()| learner)
    }
}

impl Learner {
    /// With any `matrices`, every worker must make one, as some may have no rows to tell the shapes by.
    pub fn new(matrices: &[&Arc<DMatrix>]) -> Result<Self> {
        let crew = if matrices.is_empty() { Crew::default() } else { communicator::crew() };
        let most = |count: fn(&DMatrix) -> usize| crew.most(matrices.iter().map(|it| count(it)).max().unwrap_or(0));
        Ok(Self {
            matrices: matrices.iter().map(|matrix| Arc::downgrade(matrix)).collect(),
            widest: most(DMatrix::cols)?,
            label_cols: if crew.is_alone() { 0 } else { most(|matrix| matrix.info().labels.cols)? },
            ..Self::default()
        })
    }

    pub fn set_param(&mut self, key: &str, value: &str) {
        self.pending.retain(|(other, _)| other != key || key == "eval_metric");
        self.pending.push((key.into(), value.into()));
        self.is_configured = false;
    }

    pub fn features(&self) -> usize {
        self.model.forest.features
    }

    fn outputs(&self) -> usize {
        self.model.forest.outputs()
    }

    /// Frees all that only makes training quicker.
    pub fn reset(&mut self) {
        (self.trainer, self.caches) = Default::default();
    }

    /// Applies the pending parameters or, if they are wrong, none of them.
    fn configure(&mut self) -> Result<()> {
        if self.is_configured {
            return Ok(());
        }
        if let Some((_, level)) = self.pending.iter().find(|(key, _)| key == "verbosity") {
            crate::log::set_verbosity(level)?;
        }
        let mut pending = self.pending.clone();
        let gives_base = pending.iter().any(|(key, _)| key == "base_score");
        pending.extend(gives_base.then(|| ("boost_from_average".into(), "0".into())));
        let settings = self.settings.changed(&pending)?;
        let (features, outputs) = self.shape_under(&settings)?;
        let own_base = Some(self.model.base_scores.clone()).filter(|own| own.len() == outputs && !gives_base);
        let base_scores = own_base.unwrap_or_else(|| settings.list("base_score"));
        let count = base_scores.len();
        ensure!(
            count == 1 || count == outputs,
            Parameter,
            "Invalid `base_score`: it has {count} values for {outputs} outputs."
        );
        let base_scores = Vec::from_iter(base_scores.into_iter().cycle().take(outputs));
        let objective = settings.objective().name;
        let are_usable =
            stored::Objective::named(objective)?.starting_scores(&base_scores, CURRENT).iter().all(|it| it.is_finite());
        ensure!(
            are_usable,
            Parameter,
            "base_score must be in the range that `{objective}` predicts, such as (0,1) for the logistic loss."
        );

        let starts_update = settings.text("process_type") == "update" && self.settings.text("process_type") != "update";
        (self.settings, self.is_configured) = (settings, true);
        self.pending.clear();
        let model = &mut self.model;
        (model.forest.features, model.base_scores) = (features, base_scores);
        if self.settings.is_linear() && model.linear_rounds == 0 {
            (model.forest.coefficients, model.biases) = (vec![0.0; features * outputs], vec![0.0; outputs]);
        } else if !self.settings.is_linear() {
            (model.forest.coefficients, model.biases) = Default::default();
        }
        if starts_update && model.awaiting.is_empty() {
            model.awaiting = model.forest.trees.drain(..).zip(model.weights.drain(..)).collect();
            self.caches = Caches::default();
        }
        self.settle(self.model.is_fitted())
    }

    /// The features and the outputs.
    fn shape_under(&self, settings: &Settings) -> Result<(usize, usize)> {
        let (own, objective) = (&self.model, settings.objective());
        let features = [own.forest.features, settings.get("num_feature"), self.widest].into_iter().find(|&it| it > 0);
        let features = features.unwrap_or(0);
        ensure!(features > 0, State, "0 feature is supplied. Are you using raw Booster interface?");
        ensure!(features <= MAX_FEATURES, Parameter, "`num_feature` is {features}; the limit is {MAX_FEATURES}");
        let (classes, mut targets) = (settings.get::<usize>("num_class"), settings.get::<usize>("num_target"));
        ensure!(
            classes > 0 || !objective.has_classes(),
            Parameter,
            "`num_class` must be at least 1 for `{}`.",
            objective.name
        );
        if let Some(levels) = objective.levels() {
            objective::set_levels(&mut Default::default(), settings, levels)?;
            targets = settings.list::<f32>(levels).len();
        } else if targets == 1 && classes <= 1 {
            let of_labels =
                self.matrices.iter().filter_map(Weak::upgrade).map(|matrix| matrix.info().labels.cols).max();
            let known = Some(own.base_scores.len()).filter(|_| own.is_fitted());
            targets = known.unwrap_or(of_labels.unwrap_or(1).max(self.label_cols)).max(1);
        }
        ensure!(classes <= 1 || targets == 1, Unsupported, "multi-target-multi-class is not yet supported.");
        let outputs = classes.max(targets);
        let linear_terms = if settings.is_linear() { features.saturating_mul(outputs) } else { 0 };
        ensure!(outputs <= MAX_OUTPUTS && linear_terms <= 1 << 30, Parameter, "a model can't have {outputs} outputs");
        if own.is_fitted() {
            let known = own.base_scores.len();
            ensure!(outputs == known, Parameter, "the model has {known} outputs, but the parameters ask for {outputs}");
            ensure!(
                settings.is_linear() == (own.linear_rounds > 0),
                Parameter,
                "`booster` can't change once it is trained"
            );
        }
        Ok((features, outputs))
    }

    /// Works out the link and the starting scores again. Until a model `is_begun`, XGBoost takes a base score that it
    /// has yet to estimate for a margin.
    fn settle(&mut self, is_begun: bool) -> Result<()> {
        let (model, objective) = (&mut self.model, stored::Objective::named(self.settings.objective().name)?);
        let mut starts = match is_begun || !self.settings.is("boost_from_average") {
            true => objective.starting_scores(&model.base_scores, CURRENT),
            false => model.base_scores.iter().map(|&score| score.into()).collect(),
        };
        if self.settings.is_linear() {
            // XGBoost starts every output of a linear model from the first base score.
            starts = model.biases.iter().map(|bias| starts[0] + bias).collect();
        }
        if starts != model.forest.starting_scores {
            self.caches = Caches::default();
        }
        (model.forest.link, model.forest.starting_scores) = (objective.link(starts.len(), CURRENT), starts);
        self.compiled = OnceLock::new();
        Ok(())
    }

    /// Notes that the first round is about to be trained on the caller's gradients.
    pub fn expect_training(&mut self) -> Result<()> {
        if self.model.is_fitted() { Ok(()) } else { self.settle(true) }
    }

    fn compiled(&self) -> Result<&Model> {
        if let Some(model) = self.compiled.get() {
            return Ok(model);
        }
        self.model.compile(&self.model.weights).map(|model| self.compiled.get_or_init(|| model))
    }

    /// The rounds from `begin` to `end`, which is 0 for all. `None` if those go past the last, or backwards.
    pub fn slice(&self, [begin, end, step]: [i32; 3]) -> Result<Option<Self>> {
        let rounds = self.model.rounds();
        ensure!(begin >= 0, Argument, "the slice begins at {begin}; that must be >= 0");
        ensure!(step >= 1, Argument, "the slice's step is {step}; it must be >= 1");
        let is_negative = end < 0;
        let [begin, end, step] = [begin as usize, if end == 0 { rounds } else { end.max(0) as usize }, step as usize];
        ensure!(begin != end || is_negative, Argument, "Empty slice is not allowed.");
        let slice = |model| Self { model, settings: self.settings.clone(), is_configured: true, ..Self::default() };
        (end <= rounds && begin + step <= end).then(|| self.model.slice([begin, end, step]).map(slice)).transpose()
    }
}
