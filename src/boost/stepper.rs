//! Rounds for a caller that keeps the model and the scores itself, and may change either between rounds.

use super::grower::{Source, round_to_f32};
use super::ledger::Terms;
use super::linear_leaves::Ridge;
use super::revise::{Revision, Statistics};
use super::reweigh::Refitted;
use super::round::Plan;
use super::running::RunningScores;
use super::vectors::{joined, spread};
use super::{Booster, continuation, custom, refit};
use crate::base::buffer::Buffer;
use crate::base::error::ensure;
use crate::base::exact_sum::ExactSum;
use crate::base::workers::Workers;
use crate::gpu::Mirrored;
use crate::learn::{RowFilter, TreeTask};
use crate::objective::Units;
use crate::{Dataset, GradientPair, Matrix, Params, PositionBias, Result, Tree};

/// What a round is fitted to.
#[derive(Clone, Copy)]
pub enum Gradients<'a> {
    /// Those of the objective.
    Own,
    /// The caller's gradients and hessians, rows by outputs.
    Given([&'a Matrix<'a>; 2]),
}

/// What fills the pairs from the objective: those of the learner, or those in the host's memory.
type Derive = fn(&mut Booster, &Workers, &Plan) -> Result<Option<PositionBias>>;

/// A booster without a memory. Dropout and averaging are the caller's to apply, so its `params` have neither.
pub struct Stepper(Booster);

impl Stepper {
    /// `train` must have labels.
    pub fn new(train: &Dataset, params: &Params) -> Result<Self> {
        train.group().agree(Booster::unscored(train, params).map(Self))
    }

    /// As [`Booster::params`].
    pub fn params(&self) -> &Params {
        self.0.params()
    }

    /// As [`Booster::set_params`].
    pub fn set_params(&mut self, params: &Params) -> Result<()> {
        self.0.set_params(params)
    }

    /// Changes only the factor on the leaves, at no cost.
    pub fn set_learning_rate(&mut self, rate: f64) {
        self.0.params.learning_rate = rate;
    }

    /// For each output, the constant score with the least loss.
    pub fn best_scores(&self) -> &[f64] {
        &self.0.ledger.forest.starting_scores
    }

    /// The weighted mean of each column of labels.
    pub fn mean_labels(&self) -> Result<Vec<f64>> {
        let (targets, workers) = (&self.0.sheets[0].targets, Workers::new(self.0.threads)?);
        let mean = |column| targets.weighted_mean(&workers, |row, _| targets.label(row, column));
        targets.group().agree(Ok((0..targets.label_columns).map(mean).collect()))
    }

    /// For each output, where one step of Newton's method leads from a constant score.
    pub fn newton_step(&mut self, from: &[f64]) -> Result<Vec<f64>> {
        let (workers, booster) = (Workers::new(self.threads())?, &mut self.0);
        booster.sheets[0].scores = booster.sheets[0].constant_scores(from, &workers)?.into();
        booster.derive_on_host(&workers, &Plan { number: 0, learning_rate: 1.0, dropped: None, has_basis: false })?;
        booster.sheets[0].scores = Mirrored::default();
        let (units, pairs): (_, &[GradientPair]) = (booster.loss.units(), bytemuck::cast_slice(&booster.pairs));
        let step = |(pairs, from): (&[GradientPair], &f64)| {
            let sum = |part: fn(&GradientPair) -> f32| ExactSum::from_iter(pairs.iter().map(|it| part(it).into()));
            let [gradient, hessian] = booster.group().exact([[sum(|it| it.gradient), sum(|it| it.hessian)]]);
            from - if hessian > 0.0 { gradient / hessian * (units.gradient / units.hessian) } else { 0.0 }
        };
        booster.group().agree(Ok(pairs.chunks(pairs.len() / from.len()).zip(from).map(step).collect()))
    }

    /// What has been learnt of positions.
    pub fn bias(&self) -> Option<&PositionBias> {
        self.0.ledger.bias()
    }

    /// Goes on from what a model has learnt of positions, unless that is of another kind or length.
    pub fn set_bias(&mut self, learnt: &PositionBias) {
        if self.bias().is_some_and(|own| continuation::shape_of(own) == continuation::shape_of(learnt)) {
            self.0.ledger.forest.position_bias = Some(learnt.clone());
        }
    }

    /// Grows the trees of `round`, from 0, and adds them to the training `scores` with a weight of 1.
    pub fn grow(&mut self, round: usize, scores: &mut RunningScores, gradients: Gradients) -> Result<Vec<Tree>> {
        let trees = self.with_pairs(round, scores, (gradients, Booster::derive), |booster, workers, plan, units| {
            let source = if matches!(gradients, Gradients::Own) { Source::Own } else { Source::Caller };
            booster.grow_trees(workers, plan, units, source)?;
            let (ledger, splits) = (&mut booster.ledger, &booster.params.splits);
            let trees = ledger.forest.trees.split_off(ledger.inherited);
            // Only these settings look back at earlier trees.
            if !splits.feature_costs.is_empty() || !splits.feature_row_costs.is_empty() {
                ledger.forest.trees.extend_from_slice(&trees);
                ledger.inherited += trees.len();
            }
            Ok(trees)
        })?;
        let vectors = self.params().boosting.vector_leaves.then(|| joined(&trees, self.0.outputs()));
        let trees = vectors.flatten().unwrap_or(trees);
        scores.weights.resize(scores.weights.len() + trees.len(), 1.0);
        Ok(trees)
    }

    /// Grows trees with vector leaves whose splits follow the `guides`, and whose values follow the `gradients`. The
    /// guides are gradients and hessians too, of any number of columns. No scores change.
    pub fn grow_guided(&mut self, round: usize, guides: [&Matrix; 2], gradients: [&Matrix; 2]) -> Result<Vec<Tree>> {
        self.0.data().share().check_alone("a tree on other gradients than its leaves'")?;
        let (workers, outputs) = (Workers::new(self.threads())?, self.0.outputs());
        let Booster { params, sheets, sampler, learner, pairs, isa, .. } = &mut self.0;
        let learner = learner.on_host("a tree on other gradients than its leaves'")?;
        let (targets, members, pairs) =
            (&sheets[0].targets, params.boosting.parallel_trees, bytemuck::cast_slice_mut(pairs));
        ensure!(guides[0].cols() > 0, Argument, "the gradients that choose the splits have no columns");
        let mut guiding = Buffer::<GradientPair>::zeroed(targets.rows().saturating_mul(guides[0].cols()))?;
        let (guiding_units, units) =
            (custom::import(guides, targets, &mut guiding)?, custom::import(gradients, targets, pairs)?);
        sampler.weigh(round, &mut guiding, guiding_units, *isa, &workers)?;
        let (sample, learning_rate, mut trees) =
            (sampler.draw(round, *isa), params.learning_rate / members as f64, Vec::new());
        for place in 0..members {
            let flag_rows = |rows, flags: &mut [u8]| sample.flag_rows(place, rows, flags);
            let filter: RowFilter = if sample.leaves_rows_out() { Some(&flag_rows) } else { None };
            let task = TreeTask {
                round,
                place,
                earlier: &[],
                learning_rate,
                default_max_step: 0.0,
                hessian_spread: 0,
                units: guiding_units,
            };
            let mut grown =
                learner.grow_vectors(&workers, &mut Buffer::copy_of(&guiding)?, filter, &task)?.swap_remove(0);
            let is_leaf = |node: usize| grown.tree.nodes[node].split.is_none();
            let rows = (0..grown.tree.nodes.len())
                .map(|node| if is_leaf(node) { learner.rows_of(&grown, node) } else { Ok(Vec::new()) });
            let rows = rows.collect::<Result<Vec<_>>>()?;
            for (output, pairs) in pairs.chunks(targets.rows()).enumerate() {
                (grown.tree.round, grown.tree.output) = (round, output);
                // So guides that are the gradients themselves give the very trees of an ordinary round.
                let mut pairs = Buffer::copy_of(pairs)?;
                learner.round(&workers, &mut pairs, filter, &TreeTask { units, ..task })?;
                let statistics = Statistics::new(&grown.tree, &rows, &pairs, units, params, &workers);
                let mut tree = grown.tree.clone();
                statistics.set_values(&mut tree, learning_rate)?;
                params.boosting.f32_leaves.then(|| round_to_f32(&mut tree)).transpose()?;
                trees.push(tree);
            }
        }
        Ok(joined(&trees, outputs).unwrap_or(trees))
    }

    /// Revisits `trees`, which were grown for `round` of some model, on the training set with these `values`. No
    /// scores change.
    pub fn revise(
        &mut self,
        (round, trees): (usize, &[Tree]),
        revisions: &[Revision],
        (scores, values): (&mut RunningScores, &Matrix),
        gradients: Gradients,
    ) -> Result<Vec<Tree>> {
        self.0.data().share().check_alone("refreshing or pruning a tree")?;
        self.with_pairs(round, scores, (gradients, Booster::derive_on_host), |booster, workers, _, units| {
            let (params, targets, absent) =
                (&booster.params, &booster.sheets[0].targets, booster.ledger.forest.absent_value());
            let pairs: &[GradientPair] = bytemuck::cast_slice(&booster.pairs);
            let revise = |tree: &Tree| {
                let leaves = refit::walk(tree, values, absent, workers)?;
                let rows = super::grower::rows_by_node(&leaves, tree.nodes.len(), targets)?;
                let members = trees.iter().filter(|other| other.output == tree.output).count();
                let mut parts = spread(tree.clone());
                let of_part = |part: &Tree| {
                    Statistics::new(part, &rows, &pairs[part.output * leaves.len()..], units, params, workers)
                };
                let statistics = Vec::from_iter(parts.iter().map(of_part));
                for revision in revisions {
                    revision.apply(&mut parts, &statistics, params, params.learning_rate / members as f64)?;
                }
                parts.iter_mut().for_each(super::revise::drop_unreached);
                params.boosting.f32_leaves.then(|| parts.iter_mut().try_for_each(round_to_f32)).transpose()?;
                Ok(joined(&parts, parts.len()).unwrap_or(parts).swap_remove(0))
            };
            trees.iter().map(revise).collect()
        })
    }

    /// Moves the leaves of `trees`, which are those of `round`, toward the values that the training set gives them,
    /// and adds the trees to the `scores`. They keep the share `decay` of their old values.
    pub fn refit(
        &mut self,
        round: usize,
        trees: &mut [Refitted],
        scores: &mut RunningScores,
        decay: f64,
    ) -> Result<()> {
        self.0.data().share().check_alone("a refit")?;
        self.with_pairs(round, scores, (Gradients::Own, Booster::derive_on_host), |booster, workers, _, units| {
            let (data, absent) = (booster.data().clone(), booster.ledger.forest.absent_value());
            let (pairs, sheet): (&[GradientPair], _) = (bytemuck::cast_slice(&booster.pairs), &mut booster.sheets[0]);
            trees.iter_mut().try_for_each(|refitted| {
                let own = refitted.tree.output * data.rows()..(refitted.tree.output + 1) * data.rows();
                let ridge = Ridge::new(&booster.params, units, refitted.rate, 0.0, absent);
                refitted.apply(
                    (&ridge, decay),
                    &pairs[own.clone()],
                    data.values(),
                    &mut sheet.scores.write()?[own],
                    workers,
                )
            })
        })
    }

    /// One round of a linear booster, which changes its `coefficients`, features by outputs, and its `intercepts`, but
    /// no scores.
    pub fn descend(
        &mut self,
        round: usize,
        scores: &mut RunningScores,
        gradients: Gradients,
        [coefficients, intercepts]: [&mut Vec<f64>; 2],
    ) -> Result<()> {
        Terms { starting_scores: intercepts.clone(), coefficients: coefficients.clone() }
            .put_in(&mut self.0.ledger.forest);
        let terms =
            self.with_pairs(round, scores, (gradients, Booster::derive_on_host), |booster, workers, plan, units| {
                booster.descend(workers, plan, units, matches!(gradients, Gradients::Own))
            })?;
        let terms = terms.expect("nothing cancels a stepper");
        (*coefficients, *intercepts) = (terms.coefficients, terms.starting_scores);
        Ok(())
    }

    /// Runs `job` with the booster's pairs filled in, and `scores` as its own.
    fn with_pairs<T>(
        &mut self,
        round: usize,
        scores: &mut RunningScores,
        (gradients, derive): (Gradients, Derive),
        job: impl FnOnce(&mut Booster, &Workers, &Plan, Units) -> Result<T>,
    ) -> Result<T> {
        let (workers, booster) = (Workers::new(self.threads())?, &mut self.0);
        let (given, needed) = (scores.shape(), (booster.sheets[0].targets.rows(), booster.outputs()));
        ensure!(
            given == needed,
            Data,
            "the model gives scores of the shape {given:?}, but the objective needs {needed:?}"
        );
        let plan = Plan { number: round, learning_rate: booster.params.learning_rate, dropped: None, has_basis: false };
        std::mem::swap(&mut booster.sheets[0].scores, &mut scores.scores);
        let outcome = (|| {
            let Gradients::Given(given) = gradients else {
                let (bias, units) = (derive(booster, &workers, &plan)?, booster.loss.units());
                return job(booster, &workers, &plan, units).inspect(|_| booster.ledger.forest.position_bias = bias);
            };
            let units =
                custom::import(given, &booster.sheets[0].targets, bytemuck::cast_slice_mut(&mut booster.pairs))?;
            job(booster, &workers, &plan, units)
        })();
        std::mem::swap(&mut booster.sheets[0].scores, &mut scores.scores);
        booster.group().agree(outcome)
    }

    fn threads(&self) -> usize {
        self.0.threads
    }
}
