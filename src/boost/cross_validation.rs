//! Cross-validation: a booster for each fold, trained in step.

use std::ops::ControlFlow;
use std::time::Instant;

use super::control::Control;
use super::{Booster, CancelToken, Curve, Folds, Stop};
use crate::base::error::ensure;
use crate::{Dataset, Error, Model, Params, Result, objective};

/// One metric over all the folds, round by round.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FoldCurve {
    /// Its mean. Set 0 is the rows that each fold holds out.
    pub mean: Curve,
    /// Its standard deviation among the folds, dividing by their number.
    pub spread: Vec<f64>,
}

/// Trains a booster for each fold, which is validated on the rows that the fold holds out.
///
/// `early_stopping` watches the mean over the folds, and `time_limit` is for all of them together.
pub struct CrossValidation {
    params: Params,
    boosters: Vec<Booster>,
    curves: Vec<FoldCurve>,
    rounds: usize,
    best_round: Option<usize>,
    control: Control,
}

impl CrossValidation {
    /// No fold has been trained yet. All use the bins of `data`.
    pub fn new(data: &Dataset, params: &Params, folds: &Folds) -> Result<Self> {
        data.share().check_alone("cross-validation")?;
        folds.check(data)?;
        let (mut own, control) = (params.clone(), Control::default());
        (own.early_stopping, own.boosting.time_limit) = (0, 0.0);
        // All the rows are checked at once, so that an error has their own numbers, and a fold may lack the last class.
        params.validate()?;
        let outputs = objective::loss(params, &data.targets("cross-validated")?)?.outputs();
        if params.objective.is_multiclass() {
            own.loss.classes = Some(outputs);
        }
        let booster = |fold| {
            let [train, held_out] = folds.rows(fold)?;
            let mut booster = Booster::new(&data.subset(&train)?, &own).map_err(|error| renumber(error, &train))?;
            booster.add_validation(&data.subset(&held_out)?).map_err(|error| renumber(error, &held_out))?;
            booster.set_cancel_token(control.token.clone());
            booster.keeps_own_best = false;
            Ok(booster)
        };
        let boosters = (0..folds.count()).map(booster).collect::<Result<_>>()?;
        Ok(Self { params: params.clone(), boosters, curves: Vec::new(), rounds: 0, best_round: None, control })
    }

    /// Each fold's booster.
    pub fn boosters(&self) -> &[Booster] {
        &self.boosters
    }

    /// Each fold's booster, to give all of them an objective, a metric or other parameters.
    pub fn boosters_mut(&mut self) -> &mut [Booster] {
        &mut self.boosters
    }

    /// Trains every fold `rounds` more rounds, or fewer if there comes to be a [`Self::stop_reason`].
    pub fn train(&mut self, rounds: usize) -> Result<()> {
        self.train_with(rounds, |_| ControlFlow::Continue(()))
    }

    /// Like [`Self::train`], calling `progress` on this thread after each round. It may end the call early.
    pub fn train_with(&mut self, rounds: usize, mut progress: impl FnMut(&Self) -> ControlFlow<()>) -> Result<()> {
        self.check_ready()?;
        for _ in 0..rounds {
            if self.stop_reason().is_some() || !self.train_round()? || progress(self).is_break() {
                break;
            }
        }
        Ok(())
    }

    fn check_ready(&self) -> Result<()> {
        self.boosters[0].monitor.check_ready(&self.params)?;
        let names = |booster: &Booster| Vec::from_iter(booster.curves().iter().map(|it| (it.set, it.metric.clone())));
        for (fold, booster) in self.boosters.iter().enumerate() {
            ensure!(names(booster) == names(&self.boosters[0]), Argument, "fold {fold} has other metrics than fold 0");
            let (its, ours) = (booster.rounds(), self.rounds);
            ensure!(
                (ours..=ours + 1).contains(&its) && booster.ledger.inherited == 0,
                Argument,
                "fold {fold} has {its} rounds, of {ours}"
            );
        }
        Ok(())
    }

    /// Returns whether every fold has the round. If not, those that do will wait for the others next time.
    fn train_round(&mut self) -> Result<bool> {
        let (started, done) = (Instant::now(), self.rounds);
        let outcome = self.boosters.iter_mut().filter(|it| it.rounds() == done).try_for_each(|it| it.train(1));
        self.control.spent += started.elapsed();
        outcome?;
        let is_complete = self.boosters.iter().all(|booster| booster.rounds() > done);
        if is_complete {
            self.record();
        }
        Ok(is_complete)
    }

    fn record(&mut self) {
        if self.rounds == 0 {
            let empty =
                |curve: &Curve| FoldCurve { mean: Curve { values: Vec::new(), ..curve.clone() }, spread: Vec::new() };
            self.curves = self.boosters[0].curves().iter().map(empty).collect();
        }
        let (round, folds) = (self.rounds, self.boosters.len() as f64);
        for (index, curve) in self.curves.iter_mut().enumerate() {
            let values = self.boosters.iter().map(|booster| booster.curves()[index].values[round]);
            let mean = values.clone().sum::<f64>() / folds;
            curve.spread.push((values.map(|value| (value - mean) * (value - mean)).sum::<f64>() / folds).sqrt());
            curve.mean.values.push(mean);
        }
        self.rounds += 1;
        let (best, least) = (self.best_round.map(|best| best - 1), self.params.boosting.min_improvement);
        let watched = self.boosters[0].monitor.watched().map(|index| &self.curves[index].mean);
        if watched.is_some_and(|curve| curve.is_improved_by(curve.values[round], best, least)) {
            self.best_round = Some(self.rounds);
            self.boosters.iter_mut().for_each(|booster| booster.ledger.keep_terms());
        }
    }

    /// The number of rounds that every fold has.
    pub fn rounds(&self) -> usize {
        self.rounds
    }

    /// Every metric, in the order of [`Booster::curves`]. There are none before the first round.
    pub fn curves(&self) -> &[FoldCurve] {
        &self.curves
    }

    /// The number of rounds after which the mean of the metric that fold 0 watches was best, if there is one.
    pub fn best_round(&self) -> Option<usize> {
        self.best_round
    }

    /// Why more calls to [`Self::train`] would do nothing, if they would.
    pub fn stop_reason(&self) -> Option<Stop> {
        self.control.stop(&self.params, self.rounds, self.best_round)
    }

    /// The token that cancels training.
    pub fn cancel_token(&self) -> CancelToken {
        self.control.token.clone()
    }

    /// Each fold's model. With `early_stopping`, they are as they were after the best round.
    pub fn models(&self) -> Vec<Model> {
        let best = self.best_round.filter(|_| self.params.early_stopping > 0);
        // A linear model that is a round ahead of the others has no way back.
        let last = |booster: &Booster| if booster.solver.is_some() { booster.rounds() } else { self.rounds };
        let model = |booster: &Booster| booster.model_after(best.unwrap_or(last(booster)).min(booster.rounds()));
        self.boosters.iter().map(model).collect()
    }
}

impl std::fmt::Debug for CrossValidation {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "CrossValidation({} folds, {} rounds)", self.boosters.len(), self.rounds)
    }
}

/// Gives an error about one of the `rows` the number that the whole dataset has for it.
fn renumber(error: Error, rows: &[usize]) -> Error {
    match error {
        Error::Row { row, noun, problem } => Error::Row { row: rows[row], noun, problem },
        other => other,
    }
}
