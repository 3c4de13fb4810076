//! A loss node bound to its labels. The ordinary objectives do all the work but the Gaussian's.

use std::sync::Arc;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Zip};

use super::keys::overlaid;
use super::loss::{LossNode, LossState, Progress};
use super::operation::workers_for;
use super::value::{Value, check_finite, copy_of, spell, zeros};
use crate::base::buffer::Buffer;
use crate::base::error::ensure;
use crate::base::workers::Workers;
use crate::boost::recorded;
use crate::dataset::{Share, Targets};
use crate::objective::{self, Loss, Round};
use crate::simd::Isa;
use crate::{Error, GradientPair, LeafFit, LossParams, Objective, Params, PositionBias, Result};

/// A score's loss takes about as long as this many multiplications.
const WORK_PER_SCORE: usize = 8;

/// What a loss's derivatives are for, which settles the parameters that are `auto`.
#[derive(Clone, Copy)]
pub(super) enum Purpose<'a> {
    Backward,
    /// To train the booster with these parameters, whose scores it takes as they are.
    OneBooster(&'a Params),
    /// To train through other nodes.
    Graph,
}

pub(super) struct BoundLoss {
    /// With the mask in the weights.
    pub targets: Targets,
    /// `None` for the Gaussian.
    pub ordinary: Option<Ordinary>,
    /// Of the scores.
    shape: [usize; 2],
}

pub(super) struct Ordinary {
    pub params: Params,
    pub loss: Box<dyn Loss>,
}

/// Each is rows by columns.
pub(super) struct Derived {
    pub gradients: Array2<f64>,
    pub hessians: Array2<f64>,
    /// That of the next round.
    pub progress: Progress,
}

/// Whether a round draws the query with this id.
pub(super) type DrawsQuery<'a> = &'a (dyn Fn(u64) -> bool + Sync);

impl BoundLoss {
    /// For scores of this `shape`.
    pub fn new(
        node: &LossNode,
        state: &LossState,
        labels: &Value,
        shape: [usize; 2],
        purpose: Purpose,
    ) -> Result<Self> {
        let (targets, cols) = (targets(node, state, state.mask.get(), labels, shape[0])?, shape[1]);
        let ordinary = node.params.as_ref().map(|params| Ordinary::new(params, &targets, cols, purpose)).transpose()?;
        let (name, takes) = (node.name(), ordinary.as_ref().map_or(2, |it| it.loss.outputs()));
        let given = targets.label_columns;
        ensure!(
            cols == takes,
            Shape,
            "its scores have {cols} columns, but with {given} of labels {name} takes {takes}"
        );
        ensure!(ordinary.is_some() || given == 1, Shape, "its labels have {given} columns, but {name} takes one");
        Ok(Self { targets, ordinary, shape })
    }

    /// The `scores` as the objectives and metrics take them, columns by rows, with 0 where `targets` have no weight.
    pub fn by_column(&self, scores: &Value, targets: &Targets) -> Result<Array2<f64>> {
        let (found, bound) = (scores.shape(), self.shape);
        ensure!(found == bound, Shape, "its scores are {}, but they were {}", spell(found), spell(bound));
        let mut by_column = copy_of(scores.dense()?.t())?;
        clear_weightless(by_column.view_mut().reversed_axes(), targets);
        check_finite(by_column.t(), "score").map(|()| by_column)
    }

    pub fn workers(&self, threads: usize) -> Result<Workers> {
        workers_for(threads, self.shape[0].saturating_mul(self.shape[1] * WORK_PER_SCORE))
    }

    /// The node's output.
    pub fn total(&self, scores: &Value, progress: &Progress, threads: usize) -> Result<f64> {
        let (scores, workers) = (self.by_column(scores, &self.targets)?, self.workers(threads)?);
        match &self.ordinary {
            Some(ordinary) => {
                ordinary.in_round(&scores, progress, &|_| true, &workers, |round| ordinary.loss.total(round))
            }
            None => Ok(mean_gaussian_nll(scores.view(), &self.targets, &workers) * self.targets.total_weight()),
        }
    }

    pub fn derive(
        &self,
        scores: &Value,
        progress: &Progress,
        draws_query: DrawsQuery,
        threads: usize,
    ) -> Result<Derived> {
        let scores = self.by_column(scores, &self.targets)?;
        let (mut gradients, mut hessians, mut bias) = (zeros(self.shape)?, zeros(self.shape)?, None);
        if let Some(ordinary) = &self.ordinary {
            let (mut pairs, units) = (Buffer::<GradientPair>::zeroed(scores.len())?, ordinary.loss.units());
            let derive = |round: &Round| ordinary.loss.gradients(round, &mut pairs);
            bias = ordinary.in_round(&scores, progress, draws_query, &self.workers(threads)?, derive)?;
            let pairs = ArrayView2::from_shape(scores.raw_dim(), &pairs).expect("there is a pair for each score");
            Zip::from(&mut gradients).and(&mut hessians).and(pairs.t()).for_each(|gradient, hessian, pair| {
                *gradient = f64::from(pair.gradient) * units.gradient;
                *hessian = f64::from(pair.hessian) * units.hessian;
            });
            clear_weightless(gradients.view_mut(), &self.targets);
            clear_weightless(hessians.view_mut(), &self.targets);
        } else {
            for row in self.targets.counted_rows() {
                let (weight, error) = (self.targets.weight(row), scores[(0, row)] - self.targets.label(row, 0));
                let precision = weight * libm::exp(-scores[(1, row)]);
                (gradients[(row, 0)], gradients[(row, 1)]) =
                    (error * precision, (weight - error * error * precision) / 2.0);
                (hessians[(row, 0)], hessians[(row, 1)]) = (precision, weight / 2.0);
            }
        }
        Ok(Derived { gradients, hessians, progress: Progress { rounds: progress.rounds.saturating_add(1), bias } })
    }
}

impl Ordinary {
    fn new(own: &Params, targets: &Targets, cols: usize, purpose: Purpose) -> Result<Self> {
        let mut params = match purpose {
            // Some of an objective's choices follow the learning rate and the constraints.
            Purpose::OneBooster(booster) => {
                overlaid(Params { loss: LossParams::default(), ..booster.clone() }, &recorded(own))?
            }
            Purpose::Backward | Purpose::Graph => own.clone(),
        };
        if params.objective.is_multiclass() {
            ensure!(cols > 1, Shape, "its scores have {cols} columns, but need one for each of two or more classes");
            params.loss.classes.get_or_insert(cols);
        }
        let mut loss = objective::loss(&params, targets)?;
        if matches!(purpose, Purpose::Graph) && loss.leaf_fitter().is_some() {
            ensure!(
                params.loss.leaf_fit.is_none(),
                Unsupported,
                "leaf_fit=exact needs the scores straight from one booster"
            );
            params.loss.leaf_fit = Some(LeafFit::Newton);
            loss = objective::loss(&params, targets)?;
        }
        Ok(Self { params, loss })
    }

    fn in_round<R>(
        &self,
        scores: &Array2<f64>,
        progress: &Progress,
        draws_query: DrawsQuery,
        workers: &Workers,
        job: impl FnOnce(&Round) -> Result<R>,
    ) -> Result<R> {
        let (scores, neutral) = (scores.as_slice().expect("a copy is row-major"), self.loss.starting_bias());
        let shape = |bias: &PositionBias| (bias.offsets().map(<[f64]>::len), bias.ratios().map(|it| it.clicked.len()));
        let (learnt, has) = (progress.bias.as_ref().map(shape), neutral.as_ref().map(shape));
        ensure!(
            learnt.is_none() || learnt == has,
            Shape,
            "it has learnt the bias of other positions than these rows have"
        );
        let (bias, isa) = (progress.bias.as_ref().or(neutral.as_ref()), Isa::select(self.params.simd)?);
        job(&Round { number: progress.rounds, scores, bias, draws_query, isa, workers })
    }
}

/// Of `scores` that are columns by rows.
pub(super) fn mean_gaussian_nll(scores: ArrayView2<f64>, targets: &Targets, workers: &Workers) -> f64 {
    let constant = libm::log(std::f64::consts::TAU);
    targets.weighted_mean(workers, |row, label| {
        let (error, log_variance) = (scores[(0, row)] - label, scores[(1, row)]);
        (constant + log_variance + error * error * libm::exp(-log_variance)) / 2.0
    })
}

fn clear_weightless(mut values: ArrayViewMut2<f64>, targets: &Targets) {
    let Some(weights) = &targets.weights else { return };
    for column in values.columns_mut() {
        Zip::from(column).and(&weights[..]).for_each(|value, &weight| *value = if weight > 0.0 { *value } else { 0.0 });
    }
}

/// What a loss knows of its `rows` under `mask`. A row without weight gets the labels of the first that has some, which
/// suit any objective that the others do.
pub(super) fn targets(
    node: &LossNode,
    state: &LossState,
    mask: Option<&[bool]>,
    labels: &Value,
    rows: usize,
) -> Result<Targets> {
    let found @ [labelled, label_columns] = labels.shape();
    ensure!(rows > 0, Shape, "its scores have no rows");
    ensure!(
        labelled == rows && label_columns > 0,
        Shape,
        "its labels are {}, but its scores have {rows} rows",
        spell(found)
    );
    let ids = state.queries.as_ref().map_or(rows, |&(_, ids)| ids);
    ensure!(ids == rows, Shape, "it has {ids} query ids for {rows} rows");
    let weights = masked_weights(node, state, mask, rows)?;
    let counts = |row: usize| weights.as_ref().is_none_or(|weights| weights[row] > 0.0);
    let first = (0..rows).find(|&row| counts(row));
    ensure!(first.is_some(), Value, "the mask and the weights leave no row");

    let has_bounds = label_columns == 2 && node.params.as_ref().is_some_and(|it| it.objective == Objective::Aft);
    let (labels, mut narrowed) = (labels.dense()?, Buffer::zeroed(rows * label_columns)?);
    for (row, out) in narrowed.chunks_mut(label_columns).enumerate() {
        let source = first.filter(|_| !counts(row)).unwrap_or(row);
        out.iter_mut().zip(labels.row(source)).for_each(|(out, &label)| *out = label as f32);
        if has_bounds && out[1] == f32::INFINITY {
            out[1] = f32::MAX;
        }
        if let Some(col) = out.iter().position(|label| !label.is_finite()) {
            let problem = format!("is {:?}; it must be finite as a 32-bit float", labels[(source, col)]);
            return Err(Error::Row { row: source, noun: "label".into(), problem });
        }
    }
    Ok(Targets {
        share: Share::whole(rows),
        labels: Arc::new(narrowed),
        label_columns,
        weights: weights.map(Arc::new),
        base_scores: None,
        queries: state.queries.as_ref().map(|(queries, _)| queries.clone()),
        positions: state.positions.for_rows(rows, "positions")?.map(Arc::new),
    })
}

fn masked_weights(
    node: &LossNode,
    state: &LossState,
    mask: Option<&[bool]>,
    rows: usize,
) -> Result<Option<Buffer<f32>>> {
    ensure!(!node.is_ranking() || state.queries.is_some(), State, "{} needs query ids; set them first", node.name());
    let weights = state.weights.for_rows(rows, "weights")?;
    let Some(mask) = mask else { return Ok(weights) };
    let queries = state.queries.as_ref().filter(|_| node.is_ranking()).map(|(queries, _)| queries);
    let (flags, (count, noun)) = (mask.len(), queries.map_or((rows, "rows"), |queries| (queries.len(), "queries")));
    ensure!(flags == count, Shape, "the mask has {flags} flags for {count} {noun}");
    let (by_row, mut masked) = (queries.map(|queries| queries.spread(mask)).transpose()?, Buffer::zeroed(rows)?);
    for (row, _) in by_row.as_deref().unwrap_or(mask).iter().enumerate().filter(|&(_, &flag)| flag) {
        masked[row] = weights.as_ref().map_or(1.0, |weights| weights[row]);
    }
    Ok(Some(masked))
}
