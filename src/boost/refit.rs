//! New leaf values for a model's trees, from new data.

use super::custom::{self, ObjectiveFunction};
use super::grower::rows_by_node;
use super::linear_leaves::Ridge;
use super::revise::sums_by_node;
use super::sheet::{self, Sheet};
use super::{Derivatives, Scored, continuation, schedule, settings, threads_for, vectors};
use crate::base::buffer::Buffer;
use crate::base::error::ensure;
use crate::base::workers::Workers;
use crate::learn::{bounded, evaluate_formula};
use crate::objective::{self, LeafFitter, Loss, Round};
use crate::simd::Isa;
use crate::{Dataset, Forest, Formula, GradientPair, Leaves, Matrix, Model, Origin, Params, Result, Tree};

/// The rows in one task.
const RUN_ROWS: usize = 1 << 14;

/// Fits a model's leaves to new data, round by round, and keeps its splits. The model may be another library's.
pub struct Refit<'a> {
    data: &'a Dataset,
    params: &'a Params,
    decay: f64,
    values: Option<&'a Matrix<'a>>,
    objective: Option<Box<ObjectiveFunction<'a>>>,
}

/// What one tree is fitted to. The arrays are its output's.
struct Aim<'a> {
    ridge: Ridge,
    fitter: Option<&'a dyn LeafFitter>,
    learning_rate: f64,
    /// What each new value includes, in a model that averages its rounds.
    shift: f64,
    pairs: &'a [GradientPair],
    scores: &'a [f64],
}

impl<'a> Refit<'a> {
    /// A refit that keeps the share `decay` of each old value. `params` give the objective, the learning rate and
    /// the penalties, which a model does not record.
    pub fn new(data: &'a Dataset, params: &'a Params, decay: f64) -> Self {
        Self { data, params, decay, values: None, objective: None }
    }

    /// Gives the values that the dataset was made from, for the cases in which [`super::Booster::continuing`] needs
    /// them.
    pub fn with_values(self, values: &'a Matrix<'a>) -> Self {
        Self { values: Some(values), ..self }
    }

    /// Takes the derivatives from `objective`, as after [`super::Booster::set_objective`].
    pub fn with_objective(
        self,
        objective: impl FnMut(&Scored, &mut Derivatives) -> Result<()> + Send + Sync + 'a,
    ) -> Self {
        Self { objective: Some(Box::new(objective)), ..self }
    }

    /// The refitted model.
    pub fn apply(&mut self, model: &Model) -> Result<Model> {
        self.data.share().check_alone("a refit")?;
        let (targets, mut forest) =
            (self.data.targets("refitting")?, vectors::with_a_tree_for_each_output(model.forest()));
        self.params.validate()?;
        let loss = objective::loss(self.params, &targets)?;
        self.check(&forest, &*loss)?;
        let (isa, workers) = (Isa::select(self.params.simd)?, Workers::new(threads_for(self.data, self.params))?);
        let fresh = match targets.base_scores {
            Some(_) => vec![0.0; forest.outputs()],
            None => loss.starting_scores(&workers),
        };
        let centre = if forest.averages_rounds { fresh } else { self.restart(&mut forest, fresh) };
        let mut sheet = Sheet::new(self.data, targets, isa, workers.count());
        sheet.scores = sheet
            .constant_scores(if forest.averages_rounds { &centre } else { &forest.starting_scores }, &workers)?
            .into();
        self.fit_rounds(&mut forest, &*loss, &mut sheet, &centre, (isa, &workers))?;
        Model::try_compile(forest, isa)
    }

    fn check(&self, forest: &Forest, loss: &dyn Loss) -> Result<()> {
        let decay = self.decay;
        ensure!((0.0..=1.0).contains(&decay), Argument, "the decay is {decay}; it must be from 0 to 1");
        self.values.map_or(Ok(()), |values| sheet::check_shape(values, self.data))?;
        continuation::check_model(forest, self.data, self.params, loss)?;
        ensure!(forest.coefficients.is_empty(), Unsupported, "a linear model has no leaves to refit; continue it");
        settings::check_refit(self.params)
    }

    /// Moves the starting scores toward the `fresh` ones, and returns a shift of 0 for each output.
    fn restart(&self, forest: &mut Forest, fresh: Vec<f64>) -> Vec<f64> {
        if forest.origin == Origin::Lightgbm {
            // Its first trees hold the starting scores, which the learning rate must not shrink.
            for tree in forest.trees.iter_mut().take_while(|tree| tree.round == 0) {
                let start = tree.nodes[0].value;
                forest.starting_scores[tree.output] += start;
                tree.shift(-start);
            }
        }
        forest.starting_scores.iter_mut().zip(fresh).for_each(|(start, fresh)| *start = self.blend(*start, fresh));
        vec![0.0; forest.outputs()]
    }

    fn blend(&self, old: f64, new: f64) -> f64 {
        self.decay * old + (1.0 - self.decay) * new
    }

    fn fit_rounds(
        &mut self,
        forest: &mut Forest,
        loss: &dyn Loss,
        sheet: &mut Sheet,
        centre: &[f64],
        (isa, workers): (Isa, &Workers),
    ) -> Result<()> {
        let (rows, mut bias) = (self.data.rows(), continuation::inherited_bias(forest, loss.starting_bias())?);
        let absent = forest.absent_value();
        let (mut pairs, mut basis) = (Buffer::zeroed(sheet.scores.len())?, Buffer::copy_of(sheet.scores.read()?)?);
        for (number, trees) in forest.trees.chunk_by_mut(|a, b| a.round == b.round).enumerate() {
            if !forest.averages_rounds {
                basis.copy_from_slice(sheet.scores.read()?);
            }
            let (mut units, own) = (loss.units(), self.objective.is_none().then_some(loss));
            if let Some(objective) = &mut self.objective {
                units = custom::call(objective, sheet, &basis, &mut pairs)?;
            } else {
                let round = Round { number, scores: &basis, bias: bias.as_ref(), draws_query: &|_| true, isa, workers };
                bias = loss.gradients(&round, &mut pairs)?;
            }
            let mut members = vec![0.0; centre.len()];
            trees.iter().for_each(|tree| members[tree.output] += 1.0);
            for tree in trees {
                let (own_rows, members) = (tree.output * rows..(tree.output + 1) * rows, members[tree.output]);
                let learning_rate = schedule::learning_rate(self.params, number) / members;
                let aim = Aim {
                    ridge: Ridge::new(self.params, units, learning_rate, own.map_or(0.0, Loss::max_step), absent),
                    fitter: own.and_then(Loss::leaf_fitter),
                    learning_rate,
                    shift: centre[tree.output] / members,
                    pairs: &pairs[own_rows.clone()],
                    scores: &basis[own_rows],
                };
                self.fit_tree(tree, &aim, sheet, workers)?;
            }
        }
        forest.position_bias = bias.or(forest.position_bias.take());
        Ok(())
    }

    /// Refits `tree` and adds it to the sheet's scores. A node that no row reaches keeps its value.
    fn fit_tree(&self, tree: &mut Tree, aim: &Aim, sheet: &mut Sheet, workers: &Workers) -> Result<()> {
        let kept = self.data.values();
        let values = || kept.as_ref().or(self.values).ok_or_else(sheet::needs_values);
        let (absent, binned_as_missing) = (aim.ridge.absent, self.data.schema().absent_is_missing());
        let leaves = match absent.is_nan() == binned_as_missing && sheet.replayer.can_route(tree) {
            true => sheet.replayer.leaves(workers, tree)?,
            false => walk(tree, values()?, absent, workers)?,
        };
        let rows = rows_by_node(&leaves, tree.nodes.len(), &sheet.targets)?;
        let steps = aim.steps(tree, &rows, workers)?;
        for (node, step) in tree.nodes.iter_mut().zip(&steps) {
            node.value = step.map_or(Ok(node.value), |step| bounded(self.blend(node.value, step + aim.shift)))?;
        }
        let scores = &mut sheet.scores.write()?[tree.output * leaves.len()..][..leaves.len()];
        let Leaves::Linear(formulas) = &mut tree.leaves else {
            scores.iter_mut().zip(leaves.iter()).for_each(|(score, &leaf)| *score += tree.nodes[leaf as usize].value);
            return Ok(());
        };
        for (((formula, node), rows), step) in formulas.iter_mut().zip(&tree.nodes).zip(&rows).zip(steps) {
            if let Some(step) = step.filter(|_| node.split.is_none()) {
                self.fit_formula(formula, step, aim, values()?, rows)?;
                let results = evaluate_formula(formula, node.value, values()?, absent, rows)?;
                rows.iter().zip(results).for_each(|(&row, result)| scores[row] += result);
            }
        }
        Ok(())
    }

    /// `step` is what a constant leaf would get.
    fn fit_formula(&self, formula: &mut Formula, step: f64, aim: &Aim, values: &Matrix, rows: &[usize]) -> Result<()> {
        let features = Vec::from_iter(formula.terms.iter().map(|&(feature, _)| feature));
        let fitted = if aim.fitter.is_none() { aim.ridge.fit(&features, values, aim.pairs, rows)? } else { None };
        let new = fitted.unwrap_or(Formula { constant: step, terms: Box::default() });
        formula.constant = self.blend(formula.constant, new.constant + aim.shift);
        for (feature, slope) in &mut formula.terms {
            *slope = self.blend(*slope, new.terms.iter().find(|term| term.0 == *feature).map_or(0.0, |term| term.1));
        }
        Ok(())
    }
}

impl std::fmt::Debug for Refit<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Refit({:?}, decay {})", self.data, self.decay)
    }
}

impl Aim<'_> {
    /// The value that training would give each node that some of the `rows`, which are by leaf, reach.
    fn steps(&self, tree: &Tree, rows: &[Vec<usize>], workers: &Workers) -> Result<Vec<Option<f64>>> {
        let sums = sums_by_node(tree, rows, self.pairs, workers);
        let steps = workers.map(rows.iter().zip(sums), |(rows, [gradient, hessian, count])| match self.fitter {
            _ if count == 0.0 => Ok(None),
            Some(fitter) if !rows.is_empty() => {
                Ok(Some(self.learning_rate * fitter.best_step(tree.output, self.scores, rows)?))
            }
            _ => bounded(gradient).map(|_| Some(self.ridge.constant(gradient, hessian))),
        });
        steps.into_iter().collect()
    }
}

/// For each row of `values`, the position in `tree` of the leaf that it reaches.
pub(super) fn walk(tree: &Tree, values: &Matrix, absent: f64, workers: &Workers) -> Result<Buffer<u32>> {
    // Any regrouping happens here, once, and not on every thread.
    values.layout()?;
    let mut leaves = Buffer::zeroed(values.rows())?;
    let outcomes = workers.map((0..).step_by(RUN_ROWS).zip(leaves.chunks_mut(RUN_ROWS)), |(first, leaves)| {
        let mut reader = values.row_reader(absent)?;
        (first..).zip(leaves).for_each(|(row, leaf)| *leaf = tree.leaf(reader.read(row)) as u32);
        Ok(())
    });
    outcomes.into_iter().collect::<Result<()>>().map(|()| leaves)
}
