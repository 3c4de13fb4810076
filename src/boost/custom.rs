//! The caller's own objective and metrics.

use ndarray::{ArrayView2, ArrayViewMut2};

use super::monitor::MetricName;
use super::round::Plan;
use super::sheet::Sheet;
use super::{Booster, Stop, TRAINING_SET};
use crate::base::buffer::Buffer;
use crate::base::error::ensure;
use crate::base::workers::{Workers, ranges};
use crate::dataset::Targets;
use crate::matrix::{Dense, Layout};
use crate::objective::Units;
use crate::simd::math::power_of_two_above;
use crate::{Dataset, Error, GradientPair, Matrix, Result};

/// A set's raw scores, as the caller's own objective or metric is given them.
#[derive(Debug)]
#[non_exhaustive]
pub struct Scored<'a> {
    /// The number of a validation set, or [`TRAINING_SET`].
    pub set: usize,
    /// The set.
    pub data: &'a Dataset,
    /// What the link function would be applied to, rows by outputs.
    pub scores: ArrayView2<'a, f64>,
    /// The set's labels, row by row.
    pub labels: &'a [f32],
    /// Its weights, if it has any.
    pub weights: Option<&'a [f32]>,
}

impl<'a> Scored<'a> {
    pub(super) fn new(set: usize, sheet: &'a Sheet, scores: &'a [f64]) -> Self {
        let Targets { labels, weights, .. } = &sheet.targets;
        let weights = weights.as_ref().map(|weights| &weights[..]);
        Self { set, data: sheet.data(), scores: sheet.view(scores), labels, weights }
    }
}

/// Where the caller's own objective writes the derivatives of each row's loss, rows by outputs. Both start as 0.
#[derive(Debug)]
#[non_exhaustive]
pub struct Derivatives<'a> {
    /// The first derivatives, which must be finite.
    pub gradients: ArrayViewMut2<'a, f64>,
    /// The second derivatives, which must be finite and not negative.
    pub hessians: ArrayViewMut2<'a, f64>,
}

pub(super) type ObjectiveFunction<'a> = dyn FnMut(&Scored, &mut Derivatives) -> Result<()> + Send + Sync + 'a;

/// The caller's own objective.
pub(super) enum Callback {
    None,
    /// The booster that wrote the checkpoint had one.
    Awaited,
    Set(Box<ObjectiveFunction<'static>>),
}

/// A round's gradients and hessians, rows by outputs.
pub(super) type Given<'a> = [&'a Matrix<'a>; 2];

impl Booster {
    /// Trains on the derivatives that `objective` writes, once a round and on the thread that trains.
    ///
    /// They are used as they are, so it must apply any weights itself. The `objective` parameter still gives the
    /// starting scores and the link function; `custom` gives 0 and none.
    pub fn set_objective(
        &mut self,
        objective: impl FnMut(&Scored, &mut Derivatives) -> Result<()> + Send + Sync + 'static,
    ) {
        self.objective = Callback::Set(Box::new(objective));
    }

    /// Measures the caller's own metric wherever those of `metrics` are, on the thread that trains.
    ///
    /// Add it before the first round, and again after resuming a checkpoint. On shards, it must give every worker the
    /// same value, so it has to combine their rows itself.
    pub fn add_metric(
        &mut self,
        name: &str,
        higher_is_better: bool,
        metric: impl FnMut(&Scored) -> Result<f64> + Send + Sync + 'static,
    ) -> Result<()> {
        let mut awaited = self.monitor.custom.iter_mut().filter(|(_, function)| function.is_none());
        if let Some((known, function)) = awaited.find(|(known, _)| known.name == name) {
            let before = known.higher_is_better;
            ensure!(before == higher_is_better, Argument, "the checkpoint's `{name}` has higher_is_better={before}");
            *function = Some(Box::new(metric));
            return Ok(());
        }
        self.check_untrained("add metrics")?;
        self.monitor.add_custom(MetricName { name: name.into(), higher_is_better }, Some(Box::new(metric)))
    }

    /// The raw training scores that the next round corrects, rows by outputs: where to take its derivatives.
    ///
    /// They differ from [`Self::scores`] under dropout and `average_rounds`.
    pub fn scores_to_correct(&mut self) -> Result<ArrayView2<'_, f64>> {
        let workers = Workers::new(self.threads)?;
        self.mend(&workers)?;
        let (has_basis, sheet) = (self.plan(&workers)?.has_basis, &self.sheets[0]);
        Ok(sheet.view(sheet.to_correct(has_basis)?))
    }

    /// Trains one round on the caller's derivatives, which are dense, rows by outputs, and on any scale.
    ///
    /// Returns `None` if the round was trained, and otherwise the [`Self::stop_reason`].
    pub fn train_on(&mut self, gradients: &Matrix, hessians: &Matrix) -> Result<Option<Stop>> {
        let is_trained = self.train_round(&self.get_ready()?, Some([gradients, hessians]))?;
        Ok((!is_trained).then(|| self.stop_reason().unwrap_or(Stop::Cancelled)))
    }

    /// Fills the pairs from the caller's derivatives, if there are any, and returns their units.
    pub(super) fn take_derivatives(&mut self, plan: &Plan, given: Option<Given>) -> Result<Option<Units>> {
        let (sheet, pairs) = (&self.sheets[0], bytemuck::cast_slice_mut(&mut self.pairs));
        match (given, &mut self.objective) {
            (Some(given), _) => import(given, &sheet.targets, pairs).map(Some),
            (None, Callback::None) => Ok(None),
            (None, Callback::Awaited) => {
                Err(Error::Argument("the checkpoint was trained with the caller's own objective; set it again".into()))
            }
            (None, Callback::Set(objective)) => {
                call(objective, sheet, sheet.to_correct(plan.has_basis)?, pairs).map(Some)
            }
        }
    }
}

/// Fills `pairs` with what `objective` makes of `scores`, and returns their units.
pub(super) fn call(
    objective: &mut ObjectiveFunction,
    sheet: &Sheet,
    scores: &[f64],
    pairs: &mut [GradientPair],
) -> Result<Units> {
    let scored = Scored::new(TRAINING_SET, sheet, scores);
    let (mut gradients, mut hessians) = (Buffer::zeroed(scores.len())?, Buffer::zeroed(scores.len())?);
    let shape = scored.scores.raw_dim();
    let view = |values| ArrayViewMut2::from_shape(shape, values).expect("there is a value for each score");
    let mut derivatives = Derivatives { gradients: view(&mut gradients[..]), hessians: view(&mut hessians[..]) };
    objective(&scored, &mut derivatives)?;
    import([&derivatives.gradients.view().into(), &derivatives.hessians.view().into()], &sheet.targets, pairs)
}

pub(super) fn import([gradients, hessians]: Given, targets: &Targets, pairs: &mut [GradientPair]) -> Result<Units> {
    let shape = [targets.rows(), pairs.len() / targets.rows()];
    let (gradients, hessians) = (dense(gradients, "gradients", shape)?, dense(hessians, "hessians", shape)?);
    let gradient = unit_of(gradients, shape, targets, "gradient", (f64::MIN, "finite"))?;
    let hessian = unit_of(hessians, shape, targets, "hessian", (0.0, "finite and not negative"))?;
    let narrow = |row: usize, value: f64| if targets.weight(row) > 0.0 { value as f32 } else { 0.0 };
    for_each(gradients, shape, |output, row, value| {
        pairs[output * shape[0] + row].gradient = narrow(row, value / gradient);
        Ok(())
    })?;
    for_each(hessians, shape, |output, row, value| {
        pairs[output * shape[0] + row].hessian = narrow(row, value.abs() / hessian);
        Ok(())
    })?;
    Ok(Units { gradient, hessian })
}

fn dense<'a>(matrix: &'a Matrix, noun: &str, [rows, outputs]: [usize; 2]) -> Result<&'a dyn Dense> {
    let (given_rows, given_outputs) = (matrix.rows(), matrix.cols());
    ensure!(
        [given_rows, given_outputs] == [rows, outputs],
        Argument,
        "the {noun} are {given_rows} by {given_outputs}, but there are {rows} rows and {outputs} outputs"
    );
    match matrix.layout()? {
        Layout::Dense(dense) => Ok(&**dense),
        _ => Err(Error::Argument(format!("the {noun} must be a dense matrix"))),
    }
}

/// Checks the `values`, and returns the power of two that brings them within 1.
fn unit_of(values: &dyn Dense, shape: [usize; 2], targets: &Targets, noun: &str, rule: (f64, &str)) -> Result<f64> {
    let ((least, rule), mut largest) = (rule, 0.0f64);
    for_each(values, shape, |output, row, value| {
        if !(least..=f64::MAX).contains(&value) {
            let which = if shape[1] > 1 { format!(" for output {output}") } else { String::new() };
            return Err(Error::Row {
                row,
                noun: noun.into(),
                problem: format!("is {value}{which}; it must be {rule}"),
            });
        }
        if targets.weight(row) > 0.0 {
            largest = largest.max(value.abs());
        }
        Ok(())
    })?;
    let largest = targets.group().greatest(largest);
    // Within these bounds, the steps that a unit is cut into are still normal numbers.
    Ok(if largest == 0.0 { 1.0 } else { power_of_two_above(largest.clamp(1e-280, 1e300)) })
}

/// Visits each output, row and value, in an order that suits any layout.
fn for_each(
    values: &dyn Dense,
    [rows, outputs]: [usize; 2],
    mut visit: impl FnMut(usize, usize, f64) -> Result<()>,
) -> Result<()> {
    let mut part = [0.0; 512];
    for run in ranges(rows, part.len()) {
        for output in 0..outputs {
            values.read_column(output, run.start, &mut part[..run.len()]);
            run.clone().zip(&part).try_for_each(|(row, &value)| visit(output, row, value))?;
        }
    }
    Ok(())
}
