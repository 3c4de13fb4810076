//! Checkpoints, from which resuming equals never stopping. See docs/boosting.md for the format.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::custom::Callback;
use super::ledger::{Ledger, Record};
use super::monitor::{MetricName, describe};
use super::settings;
use super::sheet::Sheet;
use super::{Booster, TRAINING_SET, continuation};
use crate::base::buffer::{Buffer, try_collect, try_reserve, try_with_capacity};
use crate::base::envelope::Envelope;
use crate::base::error::ensure;
use crate::base::files::write_atomically;
use crate::base::lists;
use crate::base::workers::Workers;
use crate::dataset::hash_part;
use crate::{Dataset, Error, Params, Result};

const ENVELOPE: Envelope = Envelope { name: "checkpoint", magic: b"FERROCKP", version: 1 };

/// All that a booster needs, besides its data, to go on as if it had never stopped.
#[derive(Clone)]
pub struct Checkpoint {
    params: Params,
    state: State,
}

#[derive(Clone, Serialize, Deserialize)]
struct State {
    /// The keys and values that are not the defaults.
    params: Vec<(String, String)>,
    ledger: Ledger,
    /// The training set, and then each validation set.
    sets: Vec<SetState>,
    has_own_objective: bool,
    own_metrics: Vec<MetricName>,
    watched: Option<(u64, String)>,
    curves: Vec<Vec<f64>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct SetState {
    fingerprint: u64,
    /// Of the scores, as linear terms read values that the fingerprint does not tell apart.
    checksum: u64,
    /// Like the `scores`, outputs by the rows of all the workers.
    #[serde(deserialize_with = "lists::optional")]
    origin: Option<Vec<f64>>,
    /// Kept only after dropout, which takes about as long to replay as it took to train, and only by a lone worker.
    #[serde(deserialize_with = "lists::optional")]
    scores: Option<Vec<f64>>,
}

impl Checkpoint {
    /// The parameters that were in force, with the defaults for those that only suit training to a machine.
    pub fn params(&self) -> &Params {
        &self.params
    }

    /// The number of rounds trained.
    pub fn rounds(&self) -> usize {
        self.state.ledger.rounds()
    }

    /// The checkpoint in its stored form.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        ENVELOPE.try_seal(&self.state)
    }

    /// Reads what [`Self::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let state: State = ENVELOPE.open(bytes)?;
        state.validate().and_then(|()| Self::new(state)).map_err(malformed)
    }

    /// Writes the checkpoint to a file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), &self.to_bytes()?)
    }

    /// Reads what [`Self::save`] wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        ENVELOPE.load(path.as_ref(), Self::from_bytes)
    }

    fn new(state: State) -> Result<Self> {
        let mut params = Params::default();
        state.params.iter().try_for_each(|(key, value)| params.set(key, value))?;
        Ok(Self { params, state })
    }
}

impl std::fmt::Debug for Checkpoint {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Checkpoint({} rounds)", self.rounds())
    }
}

fn malformed(cause: impl std::fmt::Display) -> Error {
    Error::Format(format!("the checkpoint is malformed: {cause}"))
}

impl State {
    /// Checks all that training relies on and that does not depend on the data.
    fn validate(&self) -> Result<()> {
        let Ledger { forest, inherited, records, best_terms } = &self.ledger;
        forest.validate()?;
        ensure!(*inherited <= forest.trees.len(), Format, "it inherits more trees than it has");
        for index in 0..records.len() {
            ensure!(self.is_sound(index), Format, "round {} does not fit its trees", self.ledger.first_round() + index);
        }
        ensure!(self.ledger.settled_trees() == forest.trees.len(), Format, "some of its trees are in no round");
        if let Some(terms) = best_terms {
            let mut best = forest.clone();
            terms.clone().put_in(&mut best);
            best.validate()?;
            ensure!(best.outputs() == forest.outputs(), Format, "its best round has other outputs than its last");
        }
        let whole = !self.sets.is_empty() && self.curves.iter().all(|values| values.len() == records.len());
        ensure!(whole, Format, "it lacks a set, or a round's metrics");
        Ok(())
    }

    /// Whether a record is sound, given that those before it are.
    fn is_sound(&self, index: usize) -> bool {
        let (ledger, Record { trees, dropped, bias, best }) = (&self.ledger, &self.ledger.records[index]);
        let (before, first_round) = (ledger.trees_after(index), ledger.first_round());
        let Some(own) = ledger.forest.trees.get(before..*trees) else { return false };
        let is_linear = ledger.forest.trees.is_empty() && !ledger.forest.coefficients.is_empty();
        let shape = |bias: &Option<_>| bias.as_ref().map(continuation::shape_of);
        (is_linear || !own.is_empty())
            && own.iter().all(|tree| tree.round == first_round + index)
            && best.is_none_or(|best| (first_round + 1..=first_round + index + 1).contains(&best))
            && bias.as_ref().is_none_or(|bias| bias.is_usable())
            && shape(bias) == shape(&ledger.forest.position_bias)
            && dropped.as_ref().is_none_or(|dropped| {
                (0.0..=1.0).contains(&dropped.kept)
                    && (0.0..=1.0).contains(&dropped.share)
                    && dropped.trees.iter().all(|tree| (ledger.inherited..before).contains(tree))
            })
    }
}

impl SetState {
    fn of(sheet: &Sheet, keeps_scores: bool) -> Result<Self> {
        let (data, is_alone) = (sheet.data(), sheet.data().group().is_alone());
        let all_rows = |own: &[f64]| {
            let mut all = try_with_capacity(own.len())?;
            for own in own.chunks(data.rows()) {
                let mut output = try_collect(own.iter().copied())?;
                data.group().pool(&mut output);
                try_reserve(&mut all, output.len()).map(|()| all.extend(output))?;
            }
            Ok(all)
        };
        let has_origin = data.group().count(sheet.origin.is_some().into());
        ensure!(has_origin % data.group().size() == 0, Argument, "only some workers were given their rows' values");
        Ok(Self {
            fingerprint: data.fingerprint()?,
            checksum: checksum(sheet.scores.read()?, data),
            origin: sheet.origin.as_deref().map(all_rows).transpose()?,
            scores: (keeps_scores && is_alone).then(|| all_rows(sheet.scores.read()?)).transpose()?,
        })
    }

    fn restore(&self, set: usize, sheet: &mut Sheet, ledger: &Ledger, workers: &Workers) -> Result<()> {
        let (data, outputs) = (sheet.data().clone(), ledger.forest.outputs());
        let (place, len) = (describe(set), data.all_rows() * outputs);
        let own_rows = |all: &Vec<f64>| {
            if all.len() != len {
                return Err(malformed(format_args!("it has {} scores for {place}, not {len}", all.len())));
            }
            let mut own = Buffer::zeroed(data.rows() * outputs)?;
            for (own, all) in own.chunks_mut(data.rows()).zip(all.chunks(data.all_rows())) {
                own.copy_from_slice(&all[data.first_row()..][..data.rows()]);
            }
            Ok(own)
        };
        sheet.origin = self.origin.as_ref().map(own_rows).transpose()?;
        sheet.scores = match &self.scores {
            Some(scores) => own_rows(scores)?,
            None => sheet.replayed(ledger, ledger.records.len(), workers)?,
        }
        .into();
        let is_same = checksum(sheet.scores.read()?, &data) == self.checksum;
        ensure!(is_same, Data, "the checkpoint does not belong to this data: {place} has other values");
        Ok(())
    }
}

/// Of all the workers' scores.
fn checksum(scores: &[f64], data: &Dataset) -> u64 {
    // The sign of a NaN depends on the processor.
    let bits = |score: &f64| if score.is_nan() { u64::MAX } else { score.to_bits() };
    let hash =
        |(output, own): (usize, &[f64])| hash_part(output * data.all_rows() + data.first_row(), own.iter().map(bits));
    data.group().merge(scores.chunks(data.rows()).enumerate().map(hash).fold(0, u64::wrapping_add), u64::wrapping_add)
}

impl Booster {
    /// The state after the last round. The workers of a group must ask together, and all get the same, which any
    /// number of them can resume.
    pub fn checkpoint(&self) -> Result<Checkpoint> {
        self.group().agree(self.own_checkpoint())
    }

    fn own_checkpoint(&self) -> Result<Checkpoint> {
        ensure!(!self.is_torn, Argument, "the last round was interrupted; train again before taking a checkpoint");
        let has_dropped = self.ledger.records.iter().any(|record| record.dropped.is_some());
        Checkpoint::new(State {
            params: settings::recorded(&self.params),
            ledger: self.ledger.clone(),
            sets: self.sheets.iter().map(|sheet| SetState::of(sheet, has_dropped)).collect::<Result<_>>()?,
            has_own_objective: !matches!(self.objective, Callback::None),
            own_metrics: self.monitor.custom.iter().map(|(name, _)| name.clone()).collect(),
            watched: self.monitor.choice.clone().map(|(set, metric)| (set.wrapping_add(1) as u64, metric)),
            curves: self.curves().iter().map(|curve| curve.values.clone()).collect(),
        })
    }

    /// The booster that took `checkpoint`, given the same training and validation sets.
    ///
    /// Under [`Checkpoint::params`] it goes on as that one would have. Other `params` act as in [`Self::set_params`].
    /// An objective or metrics of the caller's own must be given again before training.
    pub fn resume(checkpoint: &Checkpoint, train: &Dataset, validation: &[&Dataset], params: &Params) -> Result<Self> {
        train.group().agree(Self::restored(checkpoint, train, validation, params))
    }

    fn restored(checkpoint: &Checkpoint, train: &Dataset, validation: &[&Dataset], params: &Params) -> Result<Self> {
        let (state, given) = (&checkpoint.state, validation.len());
        continuation::check_same_start(train, "checkpoint", state)?;
        settings::check_fixed(params, &checkpoint.params)?;
        let had = state.sets.len() - 1;
        ensure!(given == had, Argument, "the checkpoint has {had} validation sets, but {given} were given");
        let sets = || [TRAINING_SET].into_iter().chain(0..).zip(&state.sets);
        for ((set, stored), data) in sets().zip([train].iter().chain(validation)) {
            let (is_same, place) = (data.fingerprint()? == stored.fingerprint, describe(set));
            ensure!(
                is_same,
                Data,
                "the checkpoint does not belong to this data: {place} has other bins, labels or the like"
            );
        }
        let mut booster = Self::unscored(train, params)?;
        validation.iter().try_for_each(|data| booster.push_validation(booster.validation_sheet(data)?))?;
        booster.take_over(state).map_err(malformed)?;
        let workers = Workers::new(booster.threads)?;
        for ((set, stored), sheet) in sets().zip(&mut booster.sheets) {
            stored.restore(set, sheet, &booster.ledger, &workers)?;
        }
        Ok(booster)
    }

    /// Takes all of `state` but the scores.
    fn take_over(&mut self, state: &State) -> Result<()> {
        let (ours, theirs) = (&self.ledger.forest, &state.ledger.forest);
        let shape = |it: &crate::Forest| {
            (it.features, it.outputs(), it.averages_rounds, it.position_bias.as_ref().map(continuation::shape_of))
        };
        let is_linear = self.solver.is_some();
        let has_trees = |record: &Record| record.trees > state.ledger.inherited;
        let is_alike = shape(ours) == shape(theirs) && state.ledger.records.iter().all(|it| has_trees(it) != is_linear);
        ensure!(is_alike, Format, "its model does not suit its parameters");
        state.own_metrics.iter().try_for_each(|metric| self.monitor.add_custom(metric.clone(), None))?;
        self.monitor.choice = state.watched.clone().map(|(sheet, metric)| ((sheet as usize).wrapping_sub(1), metric));
        ensure!(self.curves().len() == state.curves.len(), Format, "its metrics do not suit its parameters");
        self.monitor.curves.iter_mut().zip(&state.curves).for_each(|(curve, values)| curve.values = values.clone());
        self.objective = if state.has_own_objective { Callback::Awaited } else { Callback::None };
        self.ledger = state.ledger.clone();
        Ok(())
    }
}
