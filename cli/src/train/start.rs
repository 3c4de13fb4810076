//! From files to a booster: a new one, one that continues a model, or one that resumes a checkpoint.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use ferroboost::io::{Binned, ModelNotes, Share, Table};
use ferroboost::{Booster, Checkpoint, Error, Model, Params, Result};

use super::Train;
use crate::arguments::spelled_options;
use crate::cluster::Cluster;
use crate::data::Purpose;
use crate::output::note;
use crate::settings::Settings;
use crate::{defaults, ranking, report};

/// It holds no table, as training needs only the bins.
pub struct Run {
    pub booster: Booster,
    pub notes: ModelNotes,
    /// The rows to train on, and to validate on.
    pub rows: [usize; 2],
    /// The rounds of the model that is continued.
    pub inherited: usize,
    /// Rows for the report to explain.
    pub sample: Option<Table>,
}

impl Run {
    pub fn start(arguments: &Train, settings: &Settings, cluster: &Cluster) -> Result<Self> {
        let earlier = arguments.earlier.as_ref().map(Model::load).transpose()?;
        check_ranks_agree(arguments, settings, earlier.as_ref(), cluster)?;
        let checkpoint = shared_checkpoint(arguments, cluster)?;
        let mut params = match (&checkpoint, &earlier) {
            (Some(checkpoint), _) => settings.over(checkpoint.params().clone())?,
            (None, Some(model)) => params_to_continue(model, settings)?,
            (None, None) => settings.over(Params::default())?,
        };
        ranking::check_position(&arguments.columns, &params)?;
        if params.threads == 0 {
            params.threads = cluster.threads;
        }
        let roles = arguments.columns.roles(&params);
        let purpose =
            earlier.as_ref().map_or(Purpose::Training(&roles), |it| Purpose::Continuation(it.forest(), &roles));
        let share = arguments.format.share(&arguments.data, purpose, &params, &cluster.group)?;
        defaults::note_columns(&share);
        if checkpoint.is_none() {
            if earlier.is_none() && !settings.gives("objective") {
                defaults::choose_objective(&share, &mut params);
            }
            params.boosting.training_metrics |= arguments.report.is_some() && !settings.gives("training_metrics");
            defaults::complete(&share, &mut params);
        }
        ranking::check_queries(share.has_queries(), &params)?;
        let notes = share.notes(&params);
        let (train, valid) = split(arguments, share, &params, cluster)?;
        let rows = [train.rows(), valid.as_ref().map_or(0, Share::rows)];
        let explained = arguments.report.as_ref().map(|_| valid.as_ref().unwrap_or(&train));
        let sample = explained.map(|share| share.sample(report::SAMPLE_ROWS, params.seed)).transpose()?;
        let train = train.into_training_set(&mut params)?;
        let valid = valid.map(|valid| valid.into_validation_set(train.dataset(), &params)).transpose()?;
        if valid.is_some() {
            note(format_args!("training on {} rows, validating on {}", rows[0], rows[1]));
        }
        let booster = match &checkpoint {
            Some(checkpoint) => {
                let valid = Vec::from_iter(valid.iter().map(Binned::dataset));
                Booster::resume(checkpoint, train.dataset(), &valid, &params)?
            }
            None => {
                let mut booster = train.booster(earlier.as_ref(), &params)?;
                valid.iter().try_for_each(|valid| valid.validate(&mut booster)).map(|()| booster)?
            }
        };
        Ok(Self { booster, notes, rows, inherited: earlier.map_or(0, |model| model.forest().rounds()), sample })
    }
}

/// The library compares the parameters, but only after the data has been read under these.
fn check_ranks_agree(arguments: &Train, settings: &Settings, earlier: Option<&Model>, cluster: &Cluster) -> Result<()> {
    if cluster.group.is_alone() {
        return Ok(());
    }
    let mut own = spelled_options();
    own.push(format!("rounds={}", settings.rounds(arguments.rounds)));
    own.push(format!("categorical={:?}", settings.over(Params::default())?.categorical));
    if let Some(model) = earlier {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(model.to_bytes());
        own.push(format!("a model to continue with the checksum {hash:016x}"));
    }
    cluster.group.check_same("options", own)
}

/// The leader wrote the checkpoint, perhaps where no other rank can see it.
fn shared_checkpoint(arguments: &Train, cluster: &Cluster) -> Result<Option<Checkpoint>> {
    let own = if cluster.leads() { load_checkpoint(arguments)? } else { None };
    if cluster.group.is_alone() {
        return Ok(own);
    }
    let all = cluster.group.gather(&own.map(|checkpoint| checkpoint.to_bytes()).transpose()?)?;
    all[0].as_deref().map(Checkpoint::from_bytes).transpose()
}

fn load_checkpoint(arguments: &Train) -> Result<Option<Checkpoint>> {
    let Some(path) = &arguments.checkpoint else { return Ok(None) };
    let name = path.display();
    match (path.exists(), arguments.resume) {
        (true, true) => {
            let checkpoint = Checkpoint::load(path)?;
            note(format_args!("resuming {name} after round {}", checkpoint.rounds()));
            Ok(Some(checkpoint))
        }
        (true, false) => Err(Error::Argument(format!("{name} exists; give --resume to go on from it, or delete it"))),
        (false, true) => {
            note(format_args!("there is no {name} yet, so training starts from the beginning"));
            Ok(None)
        }
        (false, false) => Ok(None),
    }
}

fn params_to_continue(model: &Model, settings: &Settings) -> Result<Params> {
    let (forest, summary) = (model.forest(), model.forest().summary());
    let mut params = defaults::for_model(forest, settings)?.ok_or_else(|| {
        let objective = forest.objective.escape_debug();
        Error::Argument(format!("the settings of the model's objective, {objective}, are not known; give objective="))
    })?;
    note(format_args!("continuing a model of {} rounds, with objective={}", summary.rounds, params.objective.name()));
    params.categorical.extend(summary.categorical_features);
    params.boosting.average_rounds |= forest.averages_rounds;
    params.storage.absent_is_missing |= forest.absent_is_missing;
    Ok(params)
}

/// The rows to train on, and any to validate on.
fn split(arguments: &Train, share: Share, params: &Params, cluster: &Cluster) -> Result<(Share, Option<Share>)> {
    if let Some(held) = arguments.holdout {
        return share.hold_out(held, params.seed).map(|(kept, held)| (kept, Some(held)));
    }
    let read = |path| arguments.format.share(path, Purpose::Validation(&share.heading()), params, &cluster.group);
    let valid = arguments.valid.as_deref().map(read).transpose()?;
    Ok((share, valid))
}
