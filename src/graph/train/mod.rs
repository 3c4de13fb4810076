//! Training a graph's boosters and parameters together.

mod derive;
mod monitor;
mod optimizer;
mod roles;
mod round;

use std::ops::ControlFlow;
use std::time::Instant;

use self::monitor::Monitor;
pub use self::optimizer::{Optimizer, TrainerParams};
use self::roles::Roles;
use super::bound_loss::{BoundLoss, Purpose};
use super::loss::Progress;
use super::pass::Pass;
use super::value::Value;
use super::{Graph, Module, Nested};
use crate::base::buffer::{Buffer, try_collect};
use crate::base::error::ensure;
use crate::boost::{Control, Driven};
use crate::dataset::{Share, Targets};
use crate::{CancelToken, Dataset, Error, Matrix, Params, Result, Stop};

/// Trains a graph on some data, round by round, to lower the sum of all its losses.
///
/// The graph's modules are up to date after each round. Any other change to them, or an edit of the graph, leaves the
/// trainer unable to go on; a new one goes on from where they are.
pub struct Trainer {
    graph: Graph,
    params: TrainerParams,
    roles: Roles,
    /// In the order of [`Roles::boosters`]. They may be ahead of `now`, until the next round rewinds them.
    boosters: Vec<Driven>,
    /// In the order of [`Roles::losses`].
    losses: Vec<BoundLoss>,
    /// Of the rows of them all.
    total_weight: f64,
    now: Moment,
    best: Option<Moment>,
    /// Of the steps' modules, as this trainer left them.
    versions: Vec<u64>,
    monitor: Monitor,
    control: Control,
    has_stopped_early: bool,
}

/// The state after some rounds.
#[derive(Clone)]
struct Moment {
    rounds: usize,
    pass: Pass,
    /// How many each booster has.
    trees: Vec<usize>,
    /// Each loss's.
    progress: Vec<Progress>,
}

impl Trainer {
    /// Bins each booster's features. `data` is nested like the graph's inputs, and is not borrowed past this call.
    pub fn new<'a, 'b: 'a>(
        graph: &Graph,
        data: impl Into<Nested<&'a Matrix<'b>>>,
        params: &TrainerParams,
    ) -> Result<Self> {
        let (data, plan) = (data.into().checked()?, graph.plan()?);
        params.validate()?;
        let (versions, roles) = (plan.versions(), Roles::new(&plan)?);
        let mut pass = Pass::new(plan.clone(), data, &roles.is_needed, graph.threads())?;
        plan.each_step().filter(|&(slot, _)| roles.is_needed[slot]).try_for_each(|(slot, _)| pass.run(slot))?;
        let bind = |at: usize| bind_loss(&pass, &roles, at).map_err(plan.at(roles.losses[at]));
        let (losses, progress): (Vec<_>, _) = (0..roles.losses.len()).map(bind).collect::<Result<_>>()?;
        let start = |at: usize| start_booster(&pass, &roles, at, &losses).map_err(plan.at(roles.boosters[at].slot));
        let boosters: Vec<_> = (0..roles.boosters.len()).map(start).collect::<Result<_>>()?;
        let trees = boosters.iter().map(|booster| booster.forest().trees.len()).collect();
        Ok(Self {
            graph: graph.clone(),
            params: params.clone(),
            roles,
            boosters,
            total_weight: losses.iter().map(|loss| loss.targets.total_weight()).sum(),
            losses,
            now: Moment { rounds: 0, pass, trees, progress },
            best: None,
            versions,
            monitor: Monitor::default(),
            control: Control::default(),
            has_stopped_early: false,
        })
    }

    /// Trains `rounds` more rounds, or fewer if there comes to be a [`Self::stop_reason`]. Stopping early rolls all the
    /// boosters and parameters back to the best round.
    ///
    /// If a round fails, all is as it was after the round before.
    pub fn train(&mut self, rounds: usize) -> Result<()> {
        self.train_with(rounds, |_| ControlFlow::Continue(()))
    }

    /// Like [`Self::train`], calling `progress` on this thread after each round. It may end the call early.
    pub fn train_with(&mut self, rounds: usize, mut progress: impl FnMut(&Self) -> ControlFlow<()>) -> Result<()> {
        let (patience, is_watching) = (self.params.early_stopping, !self.curves().is_empty());
        ensure!(patience == 0 || is_watching, Parameter, "early_stopping={patience} needs a validation mask");
        for _ in 0..rounds {
            let started = Instant::now();
            if self.stop_reason().is_some() || !self.train_round()? {
                break;
            }
            self.control.spent += started.elapsed();
            let is_interrupted = progress(self).is_break();
            if self.stop_reason() == Some(Stop::EarlyStopping) {
                self.keep_best()?;
                self.has_stopped_early = true;
            }
            if is_interrupted {
                break;
            }
        }
        Ok(())
    }

    /// Rolls all the boosters and parameters back to the [`Self::best_round`]. Training may go on from there.
    pub fn keep_best(&mut self) -> Result<()> {
        self.check_current()?;
        let none = || Error::State("there is no best round before a round with a validation mask".into());
        let best = self.best.clone().ok_or_else(none)?;
        self.commit(best);
        Ok(())
    }

    /// The number of this trainer's rounds that the graph has.
    pub fn rounds(&self) -> usize {
        self.now.rounds
    }

    /// The number of rounds after which the watched metric was best, if there is one. Of equal rounds, the first.
    pub fn best_round(&self) -> Option<usize> {
        self.best.as_ref().map(|best| best.rounds)
    }

    /// Why more calls to [`Self::train`] would do nothing, if they would.
    pub fn stop_reason(&self) -> Option<Stop> {
        let mut limits = Params { early_stopping: self.params.early_stopping, ..Params::default() };
        limits.boosting.time_limit = self.params.time_limit;
        let now = self.control.stop(&limits, self.rounds(), self.best_round());
        self.has_stopped_early.then_some(Stop::EarlyStopping).or(now)
    }

    /// Obeys `token` from now on.
    pub fn set_cancel_token(&mut self, token: CancelToken) {
        self.control.token = token;
    }

    /// G and H: the gradients and hessians, rows by outputs, that the next round would grow the trees of `booster` on.
    pub fn derivatives(&mut self, booster: &Module) -> Result<[Matrix<'static>; 2]> {
        let slot = self.now.pass.plan.slot_of(booster)?;
        let at = self.roles.boosters.iter().position(|it| it.slot == slot);
        let at =
            at.ok_or_else(|| Error::Argument(format!("the {} module is not a booster in training", booster.label())))?;
        self.catch_up()?;
        Ok(self.derive()?.boosters.swap_remove(at).map(Matrix::from))
    }

    fn check_current(&self) -> Result<()> {
        let plan = &self.now.pass.plan;
        let is_current = plan.is_current(&self.graph) && plan.versions() == self.versions;
        ensure!(is_current, State, "the graph or one of its modules has changed since this trainer was made");
        Ok(())
    }
}

impl std::fmt::Debug for Trainer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Trainer({} rounds)", self.rounds())
    }
}

fn bind_loss(pass: &Pass, roles: &Roles, at: usize) -> Result<(BoundLoss, Progress)> {
    let (slot, module) = (roles.losses[at], |slot| &pass.plan.step(slot).place.module);
    let node = module(slot).loss_node()?;
    let state = node.state().clone();
    state.check_complete()?;
    let purpose = match roles.sole_boosters[at] {
        Some(booster) => Purpose::OneBooster(&module(roles.boosters[booster].slot).booster_node()?.params),
        None => Purpose::Graph,
    };
    Ok((pass.bind(slot, node, purpose)?, state.progress))
}

fn start_booster(pass: &Pass, roles: &Roles, at: usize, losses: &[BoundLoss]) -> Result<Driven> {
    let (step, sole_loss) = (pass.plan.step(roles.boosters[at].slot), roles.boosters[at].sole_loss);
    let (node, features): (_, &Value) = (step.place.module.booster_node()?, pass.value(step.inputs[0]));
    let (mut params, values, earlier) = (node.training_params(pass.threads), features.matrix(), node.forest());
    params.storage.absent_is_missing |= earlier.as_ref().is_some_and(|forest| forest.absent_is_missing);
    let train = Dataset::new(&values, &params)?;
    if let Some(loss) = sole_loss {
        return Driven::new(&train, &values, losses[loss].targets.clone(), &params, earlier);
    }
    let has_classes = !params.boosting.class_subsample.is_empty();
    ensure!(!has_classes, Unsupported, "`class_subsample` needs one loss that takes the scores as they are");
    let labels = Buffer::zeroed(train.rows())?.into();
    let targets = Targets {
        labels,
        label_columns: 1,
        weights: None,
        base_scores: None,
        queries: None,
        positions: None,
        share: Share::whole(train.rows()),
    };
    let mut booster = Driven::new(&train, &values, targets, &params, earlier)?;
    let weights = |loss: &BoundLoss| try_collect((0..loss.targets.rows()).map(|row| loss.targets.weight(row) as f32));
    if losses.iter().any(|loss| loss.targets.weights.is_some()) {
        booster.expect_weights(&losses.iter().map(weights).collect::<Result<Vec<_>>>()?.concat())?;
    }
    Ok(booster)
}
