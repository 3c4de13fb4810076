//! Which parameters go together, and which may change between rounds.

use super::sampling::RowSampler;
use super::{Booster, Learner, dropout, threads_for};
use crate::base::error::ensure;
use crate::base::workers::Workers;
use crate::dataset::{Targets, check_params_agree};
use crate::learn::Replayer;
use crate::objective::{self, Loss};
use crate::simd::Isa;
use crate::{BoosterKind, Dataset, Debias, Error, Objective, Params, RateSchedule, Result, Sampling};

const SAMPLING: [&str; 5] = ["subsample", "class_subsample", "sampling", "sample_every", "sample_after"];
const DROPOUT: [&str; 2] = ["dropout", "dropout_at_least_one"];
const DROPOUT_OPTIONS: [&str; 5] = ["dropout_max", "dropout_skip", "dropout_weighted", "dropout_unit", "dropout_norm"];
const MONOTONE: [&str; 2] = ["increasing", "decreasing"];
const SCHEDULE: [&str; 2] = ["learning_rates", "rate_schedule"];
const PAIRS: [&str; 6] =
    ["rank_pairs", "rank_truncation", "rank_partners", "rank_score_norm", "rank_query_norm", "rank_hessian_factor"];
const TREES: [&str; 18] = [
    "leaf_rows",
    "zero_stumps",
    "growth",
    "unseen_values",
    "f32_leaves",
    "max_leaves",
    "max_depth",
    "min_gain",
    "min_leaf_hessian",
    "min_leaf_rows",
    "max_one_hot",
    "max_split_categories",
    "category_smoothing",
    "category_penalty",
    "parallel_trees",
    "average_rounds",
    "linear_leaves",
    "vector_leaves",
];
/// These are defined for one output's tree alone.
const FOR_ONE_OUTPUT: [&str; 13] = [
    "leaf_rows",
    "category_search",
    "monotone_method",
    "monotone_penalty",
    "linear_leaves",
    "dropout_unit",
    "path_smoothing",
    "extra_trees",
    "forced_splits",
    "feature_factors",
    "split_cost",
    "feature_costs",
    "feature_row_costs",
];
/// With the objective's own settings, these say what the model is and what the curves mean.
const FIXED: [&str; 11] = [
    "objective",
    "booster",
    "average_rounds",
    "debias",
    "debias_positions",
    "metrics",
    "training_metrics",
    "rank_gain",
    "rank_gains",
    "empty_queries",
    "rank_ties",
];

/// The parameters that say how to train but not what, and so are not recorded.
const OF_THE_MACHINE: [&str; 8] =
    ["threads", "simd", "device", "page_rows", "cache_dir", "storage", "bundle", "time_limit"];

/// Some keys, with their values.
pub(super) struct Settings(pub Vec<(&'static str, String)>);

impl Settings {
    /// Those in which `params` differ from `others`.
    pub fn changed(params: &Params, others: &Params) -> Self {
        let pairs = params.spelled().into_iter().zip(others.spelled());
        Self(pairs.filter(|(ours, theirs)| ours != theirs).map(|(ours, _)| ours).collect())
    }

    /// The first of `keys` that is among them, as `key=value`.
    fn find(&self, keys: &[&str]) -> Option<String> {
        self.0.iter().find(|(key, _)| keys.contains(key)).map(|(key, value)| format!("{key}={value}"))
    }

    fn require(&self, keys: &[&str], is_met: bool, need: &str) -> Result<()> {
        let unmet = self.find(keys).filter(|_| !is_met);
        unmet.map_or(Ok(()), |setting| Err(Error::Parameter(format!("{setting} has no effect without {need}"))))
    }

    fn exclude(&self, keys: &[&str], others: &[&str]) -> Result<()> {
        let both = self.find(keys).zip(self.find(others));
        both.map_or(Ok(()), |(one, other)| Err(Error::Parameter(format!("{one} can't be combined with {other}"))))
    }
}

pub(super) fn keys_of(spelled: Vec<(&'static str, String)>) -> Vec<&'static str> {
    spelled.into_iter().map(|(key, _)| key).collect()
}

/// The keys and values that a file records: those that are neither defaults nor of the machine.
pub(crate) fn recorded(params: &Params) -> Vec<(String, String)> {
    let given = Settings::changed(params, &Params::default()).0.into_iter();
    given.filter(|(key, _)| !OF_THE_MACHINE.contains(key)).map(|(key, it)| (key.into(), it)).collect()
}

/// Refuses `params` that contradict each other.
pub(crate) fn check_alone(params: &Params) -> Result<()> {
    params.validate()?;
    let given = Settings::changed(params, &Params::default());
    check_sampling(params, &given)?;
    check_rounds(params, &given)
}

/// Refuses `params` that contradict each other or the training set.
pub(super) fn check(params: &Params, train: &Dataset, targets: &Targets) -> Result<()> {
    check_alone(params)?;
    check_params_agree(train.group(), params)?;
    if params.boosting.linear_leaves {
        train.share().check_alone("linear_leaves=true")?;
    }
    train.schema().check_params(params)?;
    let is_based = params.boosting.average_rounds && targets.base_scores.is_some();
    ensure!(!is_based, Unsupported, "average_rounds=true can't be combined with base scores");
    check_values(params, train, "training")
}

fn check_sampling(params: &Params, given: &Settings) -> Result<()> {
    let settings = &params.boosting;
    let (is_goss, is_proportional) = (settings.sampling == Sampling::Goss, settings.sampling == Sampling::Gradient);
    given.require(&["goss_top", "goss_rest"], is_goss, "sampling=goss")?;
    given.require(&["sample_hessian_weight"], is_proportional, "sampling=gradient")?;
    given.exclude(&["class_subsample"], &["subsample"])?;
    if is_goss || is_proportional {
        given.exclude(&["sampling"], &["class_subsample", "sample_every"])?;
    }
    if is_goss {
        given.exclude(&["sampling"], &["subsample"])?;
    }
    let draws = is_goss || params.subsample < 1.0 || !settings.class_subsample.is_empty();
    given.require(&["sampling", "sample_every", "sample_after"], draws, "a subsample below 1")?;
    let (top, rest) = (settings.goss_top, settings.goss_rest);
    ensure!(top + rest <= 1.0, Parameter, "goss_top={top} and goss_rest={rest} add up to more than 1");
    Ok(())
}

fn check_rounds(params: &Params, given: &Settings) -> Result<()> {
    let (settings, mut splits) = (&params.boosting, keys_of(params.splits.spelled()));
    splits.retain(|&key| key != "max_step");
    let has_schedule = settings.rate_schedule != RateSchedule::Constant;
    given.require(&["final_rate", "schedule_rounds"], has_schedule, "a rate_schedule")?;
    given.exclude(&["learning_rates"], &["learning_rate", "rate_schedule"])?;
    given.require(&DROPOUT_OPTIONS, dropout::is_on(settings), "dropout")?;
    given.exclude(&["average_rounds"], &[&DROPOUT[..], &SCHEDULE, &["debias"]].concat())?;
    if params.learning_rate != 1.0 {
        given.exclude(&["average_rounds"], &["learning_rate"])?;
    }
    given.require(
        &["monotone_method", "monotone_penalty"],
        given.find(&MONOTONE).is_some(),
        "increasing or decreasing",
    )?;
    given.require(&["ungrouped_features"], !params.splits.interactions.is_empty(), "interactions")?;
    given.require(
        &PAIRS,
        params.objective.is_ranking() || params.objective == Objective::Custom,
        "a ranking objective",
    )?;
    given.require(&["debias_positions", "debias_norm", "debias_l2"], params.debias != Debias::None, "debias")?;
    given.require(
        &["category_l2", "category_group_rows"],
        given.find(&["category_search"]).is_some(),
        "category_search=grouped",
    )?;
    given.exclude(&["category_search"], &["category_penalty"])?;
    given.require(&["linear_l2"], settings.linear_leaves, "linear_leaves=true")?;
    // A slope within a leaf could undo the order that the splits keep.
    given.exclude(&["linear_leaves"], &MONOTONE)?;
    given.exclude(&["vector_leaves"], &FOR_ONE_OUTPUT)?;
    given.require(&["coordinates", "max_coordinates"], settings.booster == BoosterKind::Linear, "booster=linear")?;
    given.exclude(&["booster"], &[&TREES[..], &SAMPLING, &DROPOUT, &splits].concat())
}

/// Refuses the settings that would shape leaf values in training, but that a refit does not apply.
pub(super) fn check_refit(params: &Params) -> Result<()> {
    let keys = [&MONOTONE[..], &SAMPLING, &DROPOUT, &["path_smoothing", "booster", "device"]].concat();
    let unheeded = Settings::changed(params, &Params::default()).find(&keys);
    unheeded.map_or(Ok(()), |setting| Err(Error::Unsupported(format!("a refit can't honour {setting}"))))
}

/// The setting that fits linear functions, if there is one.
fn linear_setting(params: &Params) -> Option<&'static str> {
    match params.boosting.booster {
        BoosterKind::Linear => Some("booster=linear"),
        BoosterKind::Trees => params.boosting.linear_leaves.then_some("linear_leaves=true"),
    }
}

/// Refuses a set that lacks values which `params` need. `role` names it.
pub(super) fn check_values(params: &Params, data: &Dataset, role: &str) -> Result<()> {
    let Some(setting) = linear_setting(params) else { return Ok(()) };
    ensure!(data.values().is_some(), Parameter, "{setting} needs a {role} set that was made with keep_values=true");
    Ok(())
}

pub(super) fn check_loss(params: &Params, loss: &dyn Loss) -> Result<()> {
    let (Some(setting), objective) = (linear_setting(params), params.objective.name()) else { return Ok(()) };
    ensure!(
        loss.leaf_fitter().is_none(),
        Unsupported,
        "{setting} can't be combined with objective={objective}, whose hessians say nothing of how far to step"
    );
    Ok(())
}

impl Booster {
    /// Changes the parameters for the rounds to come. Those that say what the model is, or what is measured, can't
    /// change.
    pub fn set_params(&mut self, params: &Params) -> Result<()> {
        self.group().clone().agree(self.change_params(params))
    }

    fn change_params(&mut self, params: &Params) -> Result<()> {
        let (changed, train, targets) = (self.check_change(params)?, self.sheets[0].data(), &self.sheets[0].targets);
        let (isa, threads) = (Isa::select(params.simd)?, threads_for(train, params));
        // A schedule of the caller's own comes here every round, so the learner keeps its memory if it can.
        let light = [keys_of(params.boosting.spelled()), vec!["learning_rate", "subsample", "early_stopping"]].concat();
        let is_light = changed.0.iter().all(|(key, _)| light.contains(key));
        let loss = objective::loss(params, targets)?;
        check_loss(params, &*loss)?;
        Learner::check(train, targets, params, &*loss)?;
        let sampler = RowSampler::new(params, targets)?;
        // A device holds only what its own way of sampling reads.
        let is_kept = is_light && (!self.learner.is_on_device() || sampler.samples_like(&self.sampler));
        let learner = (!is_kept).then(|| Learner::new(train, targets, params, isa, threads)).transpose()?;
        if !is_kept && self.sheets[0].scores.write().is_err() {
            // They went down with their device, or stayed with the parent of a fork.
            self.rewind(self.ledger.records.len(), &Workers::new(self.threads)?)?;
        }
        self.sampler = sampler;
        self.loss = loss;
        learner.into_iter().for_each(|learner| self.learner = learner);
        if (isa, threads) != (self.isa, self.threads) {
            self.sheets.iter_mut().for_each(|sheet| sheet.replayer = Replayer::new(sheet.data(), isa, threads));
        }
        (self.params, self.isa, self.threads) = (params.clone(), isa, threads);
        Ok(())
    }

    fn check_change(&self, params: &Params) -> Result<Settings> {
        let changed = Settings::changed(params, &self.params);
        check_fixed(params, &self.params)?;
        let of_dataset = [keys_of(params.storage.spelled()), vec!["page_rows", "cache_dir"]].concat();
        // As when a booster is made, a default says nothing about the dataset.
        let mut given = Settings::changed(params, &Params::default());
        given.0.retain(|setting| changed.0.contains(setting));
        if let Some(setting) = given.find(&of_dataset) {
            return Err(Error::Parameter(format!("{setting} comes too late: it is fixed by the dataset")));
        }
        check(params, self.sheets[0].data(), &self.sheets[0].targets)?;
        self.sheets[1..].iter().try_for_each(|sheet| check_values(params, sheet.data(), "validation"))?;
        Ok(changed)
    }
}

/// Refuses `params` that can't follow the `earlier` ones.
pub(super) fn check_fixed(params: &Params, earlier: &Params) -> Result<()> {
    let fixed = [&FIXED[..], &keys_of(params.loss.spelled())].concat();
    let changed = Settings::changed(params, earlier).find(&fixed).zip(Settings::changed(earlier, params).find(&fixed));
    changed.map_or(Ok(()), |(new, old)| {
        Err(Error::Parameter(format!("{new} comes too late: training began with {old}, which can't change")))
    })
}
