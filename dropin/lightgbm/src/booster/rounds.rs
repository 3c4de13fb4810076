//! Adding a round, taking one back, and refitting them all.

use std::ops::Range;

use ferroboost::internals::{Dropped, Gradients, Refitted, RunningScores, ensure, try_collect};
use ferroboost::ndarray::ArrayView2;
use ferroboost::{Formula, Leaves, Matrix, Objective, Result, Tree};

use super::sets::Set;
use super::{Booster, Learner, Training, read, settings, untrainable};
use crate::log::{info, warning};

impl Booster {
    /// Adds a round, on the caller's gradients and hessians if they are `given`, classes by rows. Returns whether it
    /// found no split.
    pub fn update(&mut self, given: Option<[&[f32]; 2]>) -> Result<bool> {
        self.catch_up()?;
        let is_custom = self.training()?.learner.aim.objective == Objective::Custom;
        ensure!(given.is_some() || !is_custom, State, "No objective function provided");
        ensure!(given.is_none() || is_custom, State, "Check failed: gradients can be given only with objective=none");
        let raised = given.map_or(Ok(None), |[_, hessians]| self.without_negatives(hessians))?;
        let given = given.map(|[gradients, hessians]| [gradients, raised.as_deref().unwrap_or(hessians)]);
        let (forest, threads) = (self.ensemble.forest(), self.config.threads());
        let (is_first, averages) = (forest.trees.is_empty(), forest.averages_rounds);
        let starts = self.starting_scores()?;
        let is_started = self.config.flag("boost_from_average");
        let early = if is_started { starts.clone() } else { vec![0.0; starts.len()] };
        if is_started && is_first {
            self.announce(&starts)?;
        }
        let dropped = self.draw_dropped()?;
        let rate = if averages {
            1.0
        } else {
            self.config.real("learning_rate") * dropped.as_ref().map_or(1.0, |it| it.share)
        };

        let mut basis = averages.then(|| self.constant_scores(&early)).transpose()?;
        let shift = if averages { &[][..] } else { &early };
        self.add_constants(shift, 1.0)?;
        self.add_dropped(dropped.as_ref(), 0..1, -1.0)?;
        let grown = self.grow(rate, basis.as_mut(), given);
        let is_barren = grown.as_ref().is_ok_and(|trees| trees.iter().all(|tree| tree.nodes.len() == 1)) && !averages;
        if is_barren {
            warning!("Stopped training because there are no more leaves that meet the split requirements");
        }
        if grown.is_err() || is_barren && !is_first {
            self.add_dropped(dropped.as_ref(), 0..1, 1.0)?;
            self.add_constants(shift, -1.0)?;
            return grown.map(|_| true);
        }
        dropped.as_ref().map_or(Ok(()), |dropped| self.shrink(dropped))?;

        let mut trees = grown?;
        // Without `boost_from_average`, a first tree that has no split still holds the starting score.
        let late = Vec::from_iter(
            (0..starts.len()).map(|at| if trees[at].nodes.len() == 1 { starts[at] - early[at] } else { 0.0 }),
        );
        self.add_constants(if averages { &[] } else { &late }, 1.0)?;
        let Training { sets, weights, .. } = self.training.as_mut().ok_or_else(untrainable)?;
        let start_of = |tree: &Tree| early[tree.output] + late[tree.output];
        // The stepper has added the trees to the training scores, and all sets have the starting scores apart from them.
        if !averages {
            add(&mut sets[1..], &trees, 1.0, threads)?;
        }
        trees.iter_mut().for_each(|tree| tree.shift(start_of(tree)));
        if averages {
            add(sets, &trees, 1.0, threads)?;
        }
        let (data, rows) = (read(&sets[0].data.0), self.crew.count(sets[0].scores.shape().0)?);
        for mut tree in trees {
            if tree.nodes.len() == 1 {
                tree.nodes[0].rows = rows as u64;
            }
            if self.config.flag("linear_tree") && tree.leaves == Leaves::Constant {
                tree.leaves = Leaves::Linear(tree.nodes.iter().map(|node| constant(node.value)).collect());
            }
            let shrinkage = if tree.nodes.len() == 1 || start_of(&tree) != 0.0 { 1.0 } else { rate };
            self.ensemble.push(tree, shrinkage, &data.layout)?;
            weights.push(rate);
        }
        Ok(is_barren)
    }

    /// The engine sums no negative hessians, which losses such as the focal loss have in some rows.
    fn without_negatives(&mut self, hessians: &[f32]) -> Result<Option<Vec<f32>>> {
        if !hessians.iter().fold(false, |any, &hessian| any | (hessian < 0.0)) {
            return Ok(None);
        }
        if !std::mem::replace(&mut self.has_raised_hessians, true) {
            warning!("Some hessians are negative, and count as 0 in this library");
        }
        try_collect(hessians.iter().map(|&hessian| if hessian < 0.0 { 0.0 } else { hessian })).map(Some)
    }

    /// Takes in any change to the training set's fields, and to the number of validation sets, on any machine.
    fn catch_up(&mut self) -> Result<()> {
        let Training { learner, sets, validates_apart, .. } = self.training.as_mut().ok_or_else(untrainable)?;
        let (version, features) = {
            let data = read(&sets[0].data.0);
            (data.fields.version, data.layout.features())
        };
        ensure!(features == self.ensemble.forest().features, State, "features were added after the Booster was made");
        let states = self.crew.gather(&(version != learner.version, sets.len()))?;
        if states.iter().any(|&(is_stale, _)| is_stale) {
            learner.replace(Learner::new(&self.config, &sets[0].data, &self.crew)?);
        }
        let are_unequal = states.iter().any(|&(_, count)| count != sets.len());
        if are_unequal && !*validates_apart {
            warning!("The machines have unequally many validation sets, so each measures only its own rows");
        }
        *validates_apart = are_unequal;
        Ok(())
    }

    /// What the next round's trees are to include: all 0, but at the start or in a random forest.
    fn starting_scores(&self) -> Result<Vec<f64>> {
        let (Training { learner, sets, .. }, forest) = (self.training()?, self.ensemble.forest());
        let fields = &read(&sets[0].data.0).fields;
        if !forest.averages_rounds && !forest.trees.is_empty() || !fields.init_scores.is_empty() {
            return Ok(vec![0.0; forest.outputs()]);
        }
        let scores = learner.aim.starting_scores(&learner.stepper, fields, &self.crew)?.into_iter();
        Ok(scores.map(|score| if score.abs() > 1e-15 { score } else { 0.0 }).collect())
    }

    fn announce(&self, starts: &[f64]) -> Result<()> {
        let Training { learner: Learner { aim, .. }, sets, .. } = self.training()?;
        if aim.is_binary && read(&sets[0].data.0).fields.init_scores.is_empty() {
            let mut mean = [starts[0]];
            aim.link.apply(&mut mean);
            info!("[binary:BoostFromScore]: pavg={:.6} -> initscore={:.6}", mean[0], starts[0]);
        }
        starts.iter().filter(|&&start| start != 0.0).for_each(|start| info!("Start training from score {start:.6}"));
        Ok(())
    }

    fn constant_scores(&self, values: &[f64]) -> Result<RunningScores> {
        let rows = self.training()?.sets[0].scores.shape().0;
        RunningScores::new(rows, &try_collect((0..rows * values.len()).map(|at| values[at % values.len()]))?, &[])
    }

    /// Grows a round's trees to correct the `basis`, or else the training scores, and adds them to that.
    fn grow(&mut self, rate: f64, basis: Option<&mut RunningScores>, given: Option<[&[f32]; 2]>) -> Result<Vec<Tree>> {
        let Training { learner: Learner { stepper, .. }, sets, weights, .. } =
            self.training.as_mut().ok_or_else(untrainable)?;
        let scores = basis.unwrap_or(&mut sets[0].scores);
        let (rows, outputs) = scores.shape();
        let by_row = |values| {
            ArrayView2::from_shape((outputs, rows), values).expect("the caller's length is ours").reversed_axes()
        };
        let given = given.map(|pair| pair.map(|values| Matrix::from(by_row(values))));
        let gradients = given.as_ref().map_or(Gradients::Own, |pair| Gradients::Given(pair.each_ref()));
        stepper.set_learning_rate(rate);
        // The first trees' leaves stay constant.
        let usual = (self.ensemble.forest().trees.is_empty() && self.config.flag("linear_tree"))
            .then(|| stepper.params().clone());
        if let Some(mut first) = usual.clone() {
            (first.boosting.linear_leaves, first.boosting.linear_l2) = (false, 0.0);
            stepper.set_params(&first)?;
        }
        let trees = stepper.grow(weights.len() / outputs, scores, gradients);
        scores.weights.clear();
        usual.map_or(Ok(()), |usual| stepper.set_params(&usual)).and(trees)
    }

    /// Adds to every set's scores the `values`, one for each output or none, times `factor`.
    fn add_constants(&mut self, values: &[f64], factor: f64) -> Result<()> {
        let stump = |(output, &value): (usize, &f64)| {
            let mut tree = Tree::stump(0, output);
            tree.shift(value);
            (value != 0.0).then_some(tree)
        };
        let stumps = Vec::from_iter(values.iter().enumerate().filter_map(stump));
        add(&mut self.training.as_mut().ok_or_else(untrainable)?.sets, &stumps, factor, self.config.threads())
    }

    /// What the next round drops, with the trees numbered as in the model.
    pub(super) fn draw_dropped(&self) -> Result<Option<Dropped>> {
        let (weights, forest) = (&self.training()?.weights, self.ensemble.forest());
        let (merged, round) = (forest.trees.len() - weights.len(), weights.len() / forest.outputs());
        let draw = |params| Dropped::draw_from(&params, round, &forest.trees[merged..], weights);
        let mut dropped = settings::dropout(&self.config).and_then(draw);
        dropped.iter_mut().flat_map(|dropped| &mut dropped.trees).for_each(|tree| *tree += merged);
        Ok(dropped)
    }

    pub(super) fn add_dropped(&mut self, dropped: Option<&Dropped>, sets: Range<usize>, factor: f64) -> Result<()> {
        let Some(dropped) = dropped else { return Ok(()) };
        let trees = dropped.trees.iter().map(|&at| &self.ensemble.forest().trees[at]);
        add(&mut self.training.as_mut().ok_or_else(untrainable)?.sets[sets], trees, factor, self.config.threads())
    }

    /// Leaves the `dropped` trees, which the training scores lack, the share that they keep.
    fn shrink(&mut self, dropped: &Dropped) -> Result<()> {
        self.add_dropped(Some(dropped), 0..1, dropped.kept)?;
        self.add_dropped(Some(dropped), 1..self.training()?.sets.len(), dropped.kept - 1.0)?;
        let ((trees, notes), weights) =
            (self.ensemble.edit(), &mut self.training.as_mut().ok_or_else(untrainable)?.weights);
        let merged = trees.len() - weights.len();
        for &at in &dropped.trees {
            trees[at].scale(dropped.kept);
            notes[at].shrinkage *= dropped.kept;
            weights[at - merged] *= dropped.kept;
        }
        Ok(())
    }

    pub fn roll_back(&mut self) -> Result<()> {
        let Some(Training { sets, weights, .. }) = self.training.as_mut().filter(|it| !it.weights.is_empty()) else {
            return Ok(());
        };
        let forest = self.ensemble.forest();
        let kept = forest.trees.len() - forest.outputs();
        add(sets, &forest.trees[kept..], -1.0, self.config.threads())?;
        weights.truncate(weights.len() - forest.outputs());
        self.ensemble.truncate(kept);
        Ok(())
    }

    /// `leaves` are those that each training row reaches in each tree.
    pub fn refit(&mut self, leaves: ArrayView2<i32>) -> Result<()> {
        ensure!(self.crew.is_alone(), Unsupported, "A refit is not supported on several machines");
        self.catch_up()?;
        let (forest, training) = (self.ensemble.forest(), self.training()?);
        ensure!(training.learner.aim.objective != Objective::Custom, State, "No objective function provided");
        let (shape, outputs) = ((training.sets[0].scores.shape().0, forest.trees.len()), forest.outputs());
        ensure!(
            leaves.dim() == shape && shape.1 > 0,
            Argument,
            "Check failed: leaf_preds must be {} by {}",
            shape.0,
            shape.1
        );
        let centre = forest.averages_rounds.then(|| self.starting_scores()).transpose()?;
        let (mut trees, notes) = (forest.trees.clone(), self.ensemble.edit().1.to_vec());
        let mut own = Set::new(&self.training()?.sets[0].data, outputs, &self.config)?;
        for (round, trees) in trees.chunks_mut(outputs).enumerate() {
            let mut basis = centre.as_ref().map(|centre| self.constant_scores(centre)).transpose()?;
            let refitted = (round * outputs..).zip(trees).map(|(at, tree)| {
                let leaves = try_collect(leaves.column(at).iter().map(|&leaf| leaf as u32))?;
                Ok(Refitted { tree, rate: notes[at].shrinkage, leaves })
            });
            let (mut refitted, decay) = (refitted.collect::<Result<Vec<_>>>()?, self.config.real("refit_decay_rate"));
            let stepper = &mut self.training.as_mut().ok_or_else(untrainable)?.learner.stepper;
            stepper.refit(round, &mut refitted, basis.as_mut().unwrap_or(&mut own.scores), decay)?;
        }
        self.ensemble.edit().0.swap_with_slice(&mut trees);
        self.training.as_mut().ok_or_else(untrainable)?.sets[0] = own;
        Ok(())
    }
}

fn add<'a>(sets: &mut [Set], trees: impl IntoIterator<Item = &'a Tree>, factor: f64, threads: usize) -> Result<()> {
    let trees = Vec::from_iter(trees.into_iter().map(|tree| (tree, factor)));
    sets.iter_mut().filter(|_| !trees.is_empty()).try_for_each(|set| set.scores.add(trees.iter().copied(), threads))
}

fn constant(value: f64) -> Formula {
    let mut formula = Formula::default();
    formula.constant = value;
    formula
}
