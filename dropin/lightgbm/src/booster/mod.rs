//! A booster: a model and, unless it was loaded, all that trains it.

mod metrics;
mod objective;
mod rounds;
mod sets;
mod settings;

use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use ferroboost::internals::{Stepper, ensure};
use ferroboost::{Error, Result};
use ferroboost_dropin::Crew;
use ferroboost_dropin::handles::Kind;

use self::metrics::Gauge;
use self::objective::Aim;
use self::sets::Set;
use crate::config::{Config, Given};
use crate::data::DataHandle;
use crate::log::info;
use crate::model::Ensemble;

/// What the machines must agree on, besides all that the engine is told.
const SHARED: [&str; 10] = [
    "objective",
    "metric",
    "boosting",
    "boost_from_average",
    "drop_rate",
    "drop_seed",
    "max_drop",
    "skip_drop",
    "uniform_drop",
    "xgboost_dart_mode",
];

pub struct BoosterHandle(pub RwLock<Booster>);

impl Kind for BoosterHandle {
    const TAG: [u8; 8] = *b"LGBMbstr";
    const NOUN: &'static str = "Booster";
}

/// A panic has been reported by the call that met it, and is no reason to fail the next.
pub fn read<T>(lock: &RwLock<T>) -> RwLockReadGuard<'_, T> {
    lock.read().unwrap_or_else(PoisonError::into_inner)
}

pub fn write<T>(lock: &RwLock<T>) -> RwLockWriteGuard<'_, T> {
    lock.write().unwrap_or_else(PoisonError::into_inner)
}

pub struct Booster {
    pub ensemble: Ensemble,
    /// The machines that it is trained on.
    pub crew: Crew,
    config: Config,
    training: Option<Training>,
    /// So that it warns only once.
    has_raised_hessians: bool,
}

struct Training {
    learner: Learner,
    /// The training set, and then the validation sets.
    sets: Vec<Set>,
    gauges: Vec<Gauge>,
    /// For each tree that was trained here, the weight that dropout has left it. They are the model's last, and the
    /// only ones in the sets' scores.
    weights: Vec<f64>,
    /// Whether the machines have unequally many validation sets, so that each measures only its own.
    validates_apart: bool,
}

/// What follows from the parameters and the training set's fields.
struct Learner {
    stepper: Stepper,
    aim: Aim,
    /// That of the fields.
    version: u64,
}

impl Learner {
    fn new(config: &Config, train: &DataHandle, crew: &Crew) -> Result<Self> {
        let data = read(&train.0);
        let starts = if data.fields.init_scores.is_empty() { "no init_score" } else { "an init_score" };
        crew.check_same("rows", vec![starts.into()])?;
        let aim = Aim::new(config, &data.fields, crew)?;
        let stepper = Stepper::new(&aim.dataset(&data, crew)?, &settings::params(config, &aim, &data)?)?;
        Ok(Self { stepper, aim, version: data.fields.version })
    }

    /// Takes the place of this one, and goes on from what it has learnt of positions.
    fn replace(&mut self, mut new: Self) {
        self.stepper.bias().into_iter().for_each(|bias| new.stepper.set_bias(bias));
        *self = new;
    }
}

impl Booster {
    pub fn new(train: &Arc<DataHandle>, config: Config) -> Result<Self> {
        let crew = settings::crew(&config);
        settings::check(&config, &crew)?;
        crew.check_same("parameters", SHARED.map(|name| format!("{name}={}", config.get(name).spelled())).into())?;
        let learner = Learner::new(&config, train, &crew)?;
        let (outputs, averages) = (config.count("num_class"), config.text("boosting") == "rf");
        let (gauges, sets) = (metrics::gauges(&config)?, vec![Set::new(train, outputs, &config)?]);
        sets[0].check(&gauges)?;
        let data = read(&train.0);
        let is_based = averages && !data.fields.init_scores.is_empty();
        ensure!(!is_based, Unsupported, "Check failed: boosting=rf takes no init_score, and can't continue a model");
        learner.aim.announce(&data.fields, &crew)?;
        settings::announce_stand_ins(&config);
        let used = Vec::from_iter(data.layout.bin_counts().filter(|&bins| bins > 0));
        info!("Total Bins {}", used.iter().sum::<usize>());
        info!("Number of data points in the train set: {}, number of used features: {}", data.rows(), used.len());
        let ensemble = Ensemble::new(&data.layout, outputs, averages)?;
        let mut booster = Self {
            ensemble,
            crew,
            config,
            training: Some(Training { learner, sets, gauges, weights: Vec::new(), validates_apart: false }),
            has_raised_hessians: false,
        };
        booster.record_settings();
        Ok(booster)
    }

    pub fn from_text(text: &[u8]) -> Result<Self> {
        Ok(Self {
            ensemble: Ensemble::from_text(text)?,
            crew: Crew::default(),
            config: Config::default(),
            training: None,
            has_raised_hessians: false,
        })
    }

    fn record_settings(&mut self) {
        if let Some(Training { learner: Learner { aim, .. }, .. }) = &self.training {
            self.ensemble.set_objective(aim.line.clone(), aim.link);
            self.ensemble.header.monotone = self.config.ints("monotone_constraints").into();
        }
    }

    /// The block of parameters for its file.
    pub fn parameters(&self) -> String {
        self.training.as_ref().map_or_else(|| self.ensemble.header.loaded_parameters.clone(), |_| self.config.block())
    }

    pub fn is_linear(&self) -> bool {
        self.config.flag("linear_tree") || self.ensemble.header.loaded_parameters.contains("[linear_tree: 1]")
    }

    pub fn reset_parameters(&mut self, text: &str) -> Result<()> {
        let given = Given::parse(text)?;
        let Some(Training { learner, sets, gauges, .. }) = &mut self.training else {
            // Nothing that a loaded model does depends on them.
            return Ok(());
        };
        self.config.check_booster_change(&given)?;
        let config = self.config.with(&given)?;
        settings::check(&config, &self.crew)?;
        let new_gauges = metrics::gauges(&config)?;
        // A schedule comes here every round, so the stepper is kept if it can take the change.
        let data = read(&sets[0].data.0);
        let aim = Aim::new(&config, &data.fields, &self.crew)?;
        let is_taken =
            aim == learner.aim && learner.stepper.set_params(&settings::params(&config, &aim, &data)?).is_ok();
        drop(data);
        if !is_taken {
            learner.replace(Learner::new(&config, &sets[0].data, &self.crew)?);
        }
        if given.has("use_quantized_grad") || given.has("monotone_constraints_method") {
            settings::announce_stand_ins(&config);
        }
        (self.config, *gauges) = (config, new_gauges);
        self.record_settings();
        Ok(())
    }

    pub fn add_validation(&mut self, data: &Arc<DataHandle>) -> Result<()> {
        let set = self.scored_set(data, "add validation data")?;
        self.training.iter_mut().zip([set]).for_each(|(training, set)| training.sets.push(set));
        Ok(())
    }

    pub fn reset_training_data(&mut self, data: &Arc<DataHandle>) -> Result<()> {
        if Arc::ptr_eq(data, &self.training()?.sets[0].data) {
            return Ok(());
        }
        let (set, learner) =
            (self.scored_set(data, "reset training data")?, Learner::new(&self.config, data, &self.crew)?);
        let training = self.training.as_mut().ok_or_else(untrainable)?;
        training.sets[0] = set;
        training.learner.replace(learner);
        self.ensemble.describe(&read(&data.0).layout);
        Ok(())
    }

    /// A set with the scores that the trees which were trained here give it.
    fn scored_set(&self, data: &Arc<DataHandle>, action: &str) -> Result<Set> {
        let (training, forest) = (self.training()?, self.ensemble.forest());
        let layout = read(&training.sets[0].data.0).layout.clone();
        let (is_aligned, keeps_values) = {
            let own = &read(&data.0).layout;
            (own.is_aligned_with(&layout) && own.features() == forest.features, own.keeps_values)
        };
        ensure!(is_aligned, Data, "Cannot {action}, since it has different bin mappers with training data");
        ensure!(
            keeps_values || !self.is_linear(),
            Data,
            "Cannot {action}, since it was not built with linear_tree=true"
        );
        let mut set = Set::new(data, forest.outputs(), &self.config)?;
        set.check(&training.gauges)?;
        let own = &forest.trees[forest.trees.len() - training.weights.len()..];
        set.scores.add(own.iter().map(|tree| (tree, 1.0)), self.config.threads()).map(|()| set)
    }

    fn training(&self) -> Result<&Training> {
        self.training.as_ref().ok_or_else(untrainable)
    }

    pub fn metric_names(&self) -> Vec<&str> {
        self.training.iter().flat_map(|training| &training.gauges).map(|gauge| &gauge.name[..]).collect()
    }
}

fn untrainable() -> Error {
    Error::State("this Booster was loaded from a model, and has no training or validation data".into())
}
