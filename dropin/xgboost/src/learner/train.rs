//! One round.

use std::sync::{Arc, OnceLock};

use ferroboost::internals::{Dropped, Gradients, Revision, ensure};
use ferroboost::{Growth, Leaves, Matrix, Result, Rule, Tree};
use ferroboost_dropin::{Crew, Team};

use super::ensemble::has_vectors;
use super::scores::Caches;
use super::settings::Updater;
use super::trainer::Trainer;
use super::{Learner, native};
use crate::data::bins::last_cut;
use crate::data::matrix::DMatrix;
use crate::log;

/// What a round is fitted to.
#[derive(Clone, Copy)]
pub enum Aim<'a> {
    Plain(Gradients<'a>),
    /// Gradients and hessians that choose the splits, and others that give the leaves their values.
    Guided([&'a Matrix<'a>; 2], [&'a Matrix<'a>; 2]),
}

impl Learner {
    /// Every worker of the `crew` trains on its own `matrix`, and all end with the same model.
    pub fn train(&mut self, matrix: &Arc<DMatrix>, aim: Aim, crew: &Crew) -> Result<()> {
        let has_rows = matrix.rows() > 0;
        self.check_training(matrix, aim, crew)?;
        let (team, trees, had_categories) =
            (Team::of(crew, has_rows)?, self.model.weights.len(), self.model.categories.is_some());
        let news = team.run(|crew| {
            self.train_on_rows(matrix, aim, crew)?;
            Ok(team.has_idle().then(|| self.news_since(trees, had_categories)))
        })?;
        match news.flatten() {
            _ if has_rows => Ok(()),
            Some(news) => self.take_in(news),
            None => self.train_on_nothing(crew.rank()),
        }
    }

    fn train_on_rows(&mut self, matrix: &Arc<DMatrix>, aim: Aim, crew: &Crew) -> Result<()> {
        let is_own = matches!(aim, Aim::Plain(Gradients::Own));
        let is_weightless = is_own && crew.all(matrix.info().is_weightless())?;
        ensure!(!is_weightless, Data, "weights must contain at least one non-zero value.");
        let mut trainer = self.trainer_for(matrix, is_own, crew)?;
        let outcome = self.begin(matrix, &mut trainer, is_own).and_then(|()| match self.settings.updaters.first() {
            None => self.descend(matrix, &mut trainer, aim),
            Some(Updater::Prune | Updater::Refresh) => self.revise(matrix, &mut trainer, aim),
            Some(_) => self.grow(matrix, &mut trainer, aim),
        });
        self.compiled = OnceLock::new();
        if outcome.is_err() {
            self.caches = Caches::default();
            self.settle(self.model.is_fitted())?;
        }
        self.trainer = outcome.is_ok().then_some(trainer);
        outcome
    }

    /// Before the first round, takes the intercept and the categories from its matrix.
    fn begin(&mut self, matrix: &DMatrix, trainer: &mut Trainer, is_own: bool) -> Result<()> {
        if self.model.categories.is_none() {
            self.model.categories.clone_from(&matrix.categories);
        }
        if self.model.is_fitted() {
            return Ok(());
        }
        if is_own && self.settings.is("boost_from_average") {
            self.model.base_scores =
                self.settings.objective().estimate(&self.settings, &mut trainer.stepper, self.model.forest.link)?;
        }
        self.settle(true)
    }

    /// What the next round drops, if anything, and the trees' weights without those.
    pub(super) fn dropout(&self) -> Result<(Option<Dropped>, Vec<f64>)> {
        let (model, mut weights) = (&self.model, self.model.weights.clone());
        let params = self.settings.has_dropout().then(|| native::of_dropout(&self.settings)).transpose()?;
        let dropped =
            params.and_then(|params| Dropped::draw_from(&params, model.rounds(), &model.forest.trees, &weights));
        dropped.iter().flat_map(|dropped| &dropped.trees).for_each(|&tree| weights[tree] = 0.0);
        Ok((dropped, weights))
    }

    fn grow(&mut self, matrix: &Arc<DMatrix>, trainer: &mut Trainer, aim: Aim) -> Result<()> {
        let (round, (dropped, weights)) = (self.model.rounds(), self.dropout()?);
        let (mut trees, guides) = match aim {
            Aim::Guided(guides, gradients) => {
                (trainer.stepper.grow_guided(round, guides, gradients)?, guides[0].cols())
            }
            Aim::Plain(gradients) => {
                let (slot, stepper) = (self.caches.slot(matrix), &mut trainer.stepper);
                let grow = |cache: &mut super::scores::Cache| stepper.grow(round, &mut cache.scores, gradients);
                (self.with_scores((matrix, &slot), &weights, Some(&trainer.bins.data), grow)?, self.outputs())
            }
        };
        for tree in &mut trees {
            // XGBoost adds up the outputs' hessians, where the engine has their mean.
            let factor = if has_vectors(tree) { guides as f64 } else { 1.0 };
            tree.nodes.iter_mut().for_each(|node| node.hessian *= factor);
            for split in tree.nodes.iter_mut().filter_map(|node| node.split.as_mut()) {
                if split.rule == Rule::AtMost(f64::INFINITY) {
                    split.rule = Rule::Below(last_cut(trainer.maxima[split.feature]));
                }
            }
        }
        let as_stored = |weight: f64| f64::from(weight as f32);
        self.model.push_round(trees, &[dropped.as_ref().map_or(1.0, |dropped| as_stored(dropped.share))])?;
        if trainer.stepper.params().growth == Growth::Depth {
            self.model.number_by_level(weights.len());
        }
        for (dropped, tree) in dropped.iter().flat_map(|dropped| dropped.trees.iter().map(move |&tree| (dropped, tree)))
        {
            self.model.weights[tree] = as_stored(self.model.weights[tree] * dropped.kept);
        }
        if let Some(bias) = trainer.stepper.bias() {
            self.model.forest.position_bias = Some(bias.clone());
        }
        Ok(())
    }

    fn revise(&mut self, matrix: &Arc<DMatrix>, trainer: &mut Trainer, aim: Aim) -> Result<()> {
        let (Aim::Plain(gradients), awaiting) = (aim, &self.model.awaiting) else { unreachable!("guides need `hist`") };
        ensure!(
            !awaiting.is_empty(),
            State,
            "No more tree left for updating. For updating existing trees, boosting rounds can not exceed previous training rounds"
        );
        let next = awaiting.iter().take_while(|(tree, _)| tree.round == awaiting[0].0.round);
        let (trees, weights): (Vec<Tree>, Vec<f64>) = next.cloned().unzip();
        let revision = |&updater: &Updater| match updater {
            Updater::Prune => Revision::Prune,
            _ => Revision::Refresh { leaves: self.settings.is("refresh_leaf") },
        };
        let (revisions, round) = (Vec::from_iter(self.settings.updaters.iter().map(revision)), self.model.rounds());
        let revised = self.with_scores((matrix, &self.caches.slot(matrix)), &self.model.weights, None, |cache| {
            let values = cache.reader.values(matrix)?;
            trainer.stepper.revise((round, &trees), &revisions, (&mut cache.scores, &values), gradients)
        })?;
        self.model.push_round(revised, &weights)?;
        self.model.awaiting.drain(..trees.len());
        Ok(())
    }

    fn descend(&mut self, matrix: &Arc<DMatrix>, trainer: &mut Trainer, aim: Aim) -> Result<()> {
        let Aim::Plain(gradients) = aim else { unreachable!("guides need `hist`") };
        let (model, tolerance) = (&self.model, self.settings.float("tolerance"));
        let (mut coefficients, mut biases) = (model.forest.coefficients.clone(), model.biases.clone());
        if !trainer.has_converged {
            self.with_scores((matrix, &self.caches.slot(matrix)), &[], None, |cache| {
                trainer.stepper.descend(model.rounds(), &mut cache.scores, gradients, [&mut coefficients, &mut biases])
            })?;
        }
        let mut terms = coefficients.iter_mut().chain(&mut biases);
        terms.try_for_each(|term| {
            ferroboost::internals::xgboost::export_tree::narrow(*term).map(|it| *term = it.into())
        })?;
        let moves = coefficients.iter().chain(&biases).zip(model.forest.coefficients.iter().chain(&model.biases));
        trainer.has_converged = tolerance > 0.0 && moves.into_iter().all(|(new, old)| (new - old).abs() <= tolerance);
        (self.model.forest.coefficients, self.model.biases, self.caches) = (coefficients, biases, Caches::default());
        self.model.linear_rounds += 1;
        self.settle(true)
    }

    /// A round that adds nothing, when no worker has rows.
    fn train_on_nothing(&mut self, rank: usize) -> Result<()> {
        ensure!(self.model.awaiting.is_empty(), Data, "trees can't be updated on a DMatrix that has no rows");
        log::warn(&format!("Empty dataset at worker: {rank}"));
        let (outputs, members) = (self.outputs(), self.settings.get::<usize>("num_parallel_tree"));
        if self.settings.is_linear() {
            self.model.linear_rounds += 1;
        } else if self.settings.text("multi_strategy") == "multi_output_tree" && outputs > 1 {
            let mut stump = Tree::stump(0, 0);
            stump.leaves = Leaves::Vectors(vec![0.0; outputs].into());
            self.model.push_round(vec![stump; members], &[1.0])?;
        } else {
            self.model
                .push_round((0..outputs * members).map(|place| Tree::stump(0, place / members)).collect(), &[1.0])?;
        }
        self.settle(true)
    }
}
