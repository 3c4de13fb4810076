//! Scoring a matrix, on as many threads as it is worth.

use ndarray::Array2;

use super::Model;
use super::plan::{Plan, Rows, Slicer};
use super::sliced::{BLOCK_ROWS, Source};
use super::walk::add_trees;
use crate::base::buffer::try_collect;
use crate::base::error::{ensure, room_for};
use crate::base::workers::Workers;
use crate::matrix::{Layout, RowReader};
use crate::{Device, Engine, Matrix, PredictParams, Result, Tree};

/// Less work than this does not repay the waking of a thread.
const CYCLES_PER_THREAD: f64 = 250_000.0;

/// The most raw scores that a thread holds apart from the result, unless one row has more.
const MAX_SPARE_SCORES: usize = 1 << 20;

impl Rows for RowReader<'_> {
    type Value = f64;

    fn row(&mut self, row: usize) -> &[f64] {
        self.read(row)
    }
}

impl Model {
    /// The predictions for `x`: rows by [`Self::width`].
    pub fn predict(&self, x: &Matrix, params: &PredictParams) -> Result<Array2<f64>> {
        self.filled(x, self.width(params), |out| self.predict_into(x, params, out))
    }

    /// Writes the predictions for `x`, row by row, to the start of `out`.
    pub fn predict_into(&self, x: &Matrix, params: &PredictParams, out: &mut [f64]) -> Result<()> {
        let (plan, forest) = (self.plan(x, params)?, self.forest());
        let out = room_for(x.rows().saturating_mul(plan.width()), out)?;
        if params.device == Device::Cuda {
            return self.predict_on_device(x, params, &plan, out);
        }
        let workspaces = plan.sliced_for(x.rows()).map(|(_, workspaces)| workspaces);
        let sharing = Sharing::new(params, x.rows(), plan.cycles(x.rows()), workspaces.map_or(1, |_| BLOCK_ROWS))?;
        let spare_rows = (MAX_SPARE_SCORES / forest.outputs()).clamp(1, BLOCK_ROWS).min(x.rows());
        let spare_scores = if plan.width() == forest.outputs() { 0 } else { spare_rows * forest.outputs() };
        let scratch = || {
            let source = match x.layout()? {
                Layout::Dense(matrix) => Source::Dense(&**matrix),
                Layout::Csr(matrix) => Source::sparse(&**matrix, forest.absent_value()),
            };
            let workspace = workspaces.map(|workspaces| workspaces.borrow_or_map()).transpose()?;
            let spare = try_collect(std::iter::repeat_n(0.0, spare_scores))?;
            Ok((x.row_reader(forest.absent_value())?, workspace.map(|workspace| Slicer { source, workspace }), spare))
        };
        sharing.run(out, scratch, |(reader, slicer, spare), first, out| {
            plan.score(reader, first, slicer.as_mut(), spare, out)
        })
    }

    /// Like [`Self::predict_into`], but after `every` so many rounds, a row gets no more trees if its lead is above
    /// `margin`. That is the gap between its two highest raw scores, or twice the magnitude of its only one.
    #[doc(hidden)]
    pub fn predict_until_sure(
        &self,
        x: &Matrix,
        params: &PredictParams,
        (every, margin): (usize, f64),
        out: &mut [f64],
    ) -> Result<()> {
        let (plan, forest) = (self.plan(x, params)?, self.forest());
        params.device.check_on_host("stopping early")?;
        let is_plain = plan.width() == forest.outputs() && forest.coefficients.is_empty();
        ensure!(is_plain && every > 0, Unsupported, "scoring can't stop early for this model, or every {every} rounds");
        let (trees, out) = (&forest.trees[plan.trees.clone()], room_for(x.rows().saturating_mul(plan.width()), out)?);
        let stage = |tree: &Tree| (tree.round - params.first_round) / every;
        let stages = Vec::from_iter(trees.chunk_by(|a, b| stage(a) == stage(b)));
        let sharing = Sharing::new(params, x.rows(), x.rows() as f64 * plan.walking_cycles(), 1)?;
        let score = |row: &[f64], scores: &mut [f64]| {
            scores.copy_from_slice(&forest.starting_scores);
            stages.iter().any(|trees| {
                add_trees(trees, row, scores);
                lead(scores) > margin
            });
            scores.iter_mut().for_each(|score| *score /= plan.divisor);
            plan.link.apply(scores);
        };
        sharing.run(
            out,
            || x.row_reader(forest.absent_value()),
            |reader, first, out| {
                (first..).zip(out.chunks_exact_mut(plan.width())).for_each(|(row, out)| score(reader.read(row), out))
            },
        )
    }

    /// The [id](crate::Node::id) of the leaf that each row of `x` reaches in each tree: rows by trees.
    pub fn predict_leaves(&self, x: &Matrix, params: &PredictParams) -> Result<Array2<u32>> {
        self.filled(x, self.forest().trees_of(params)?.len(), |out| self.predict_leaves_into(x, params, out))
    }

    /// Writes [`Self::predict_leaves`], row by row, to the start of `out`.
    pub fn predict_leaves_into(&self, x: &Matrix, params: &PredictParams, out: &mut [u32]) -> Result<()> {
        params.device.check_on_host("leaf indices")?;
        ensure!(params.engine != Engine::Sliced, Unsupported, "engine=sliced does not give leaf indices");
        let plan = self.plan(x, params)?;
        let out = room_for(x.rows().saturating_mul(plan.trees.len()), out)?;
        let sharing = Sharing::new(params, x.rows(), x.rows() as f64 * plan.walking_cycles(), 1)?;
        sharing.run(
            out,
            || x.row_reader(self.forest().absent_value()),
            |reader, first, out| {
                (first..)
                    .zip(out.chunks_exact_mut(plan.trees.len()))
                    .for_each(|(row, out)| plan.leaves(reader.read(row), out));
            },
        )
    }

    fn plan(&self, x: &Matrix, params: &PredictParams) -> Result<Plan<'_>> {
        params.validate()?;
        self.forest().check_columns(x.cols())?;
        Plan::new(&self.0, params)
    }

    fn filled<T: Clone + Default>(
        &self,
        x: &Matrix,
        width: usize,
        fill: impl FnOnce(&mut [T]) -> Result<()>,
    ) -> Result<Array2<T>> {
        self.forest().check_columns(x.cols())?;
        let mut out = try_collect(std::iter::repeat_n(T::default(), x.rows().saturating_mul(width)))?;
        fill(&mut out)?;
        Ok(Array2::from_shape_vec((x.rows(), width), out).expect("the length is rows by width"))
    }
}

fn lead(scores: &[f64]) -> f64 {
    let top_two = |[best, next]: [f64; 2], &score: &f64| [best.max(score), next.max(best.min(score))];
    let [best, next] = scores.iter().fold([f64::MIN; 2], top_two);
    if scores.len() == 1 { 2.0 * best.abs() } else { best - next }
}

/// How a batch is shared among threads.
struct Sharing {
    workers: Workers,
    threads: usize,
    rows: usize,
    task_rows: usize,
}

impl Sharing {
    /// For `rows` that take `cycles` in all, and are best cut at multiples of `grain`.
    fn new(params: &PredictParams, rows: usize, cycles: f64, grain: usize) -> Result<Self> {
        let useful = ((cycles / CYCLES_PER_THREAD) as usize).min(rows.div_ceil(grain));
        // One size of pool for all batches that use any, so that it is reused.
        let workers = Workers::new(Workers::resolve(params.threads, if useful > 1 { usize::MAX } else { 1 }))?;
        let threads = useful.clamp(1, workers.count());
        let tasks = if threads == 1 { 1 } else { 16 * threads };
        Ok(Self { workers, threads, rows, task_rows: rows.div_ceil(tasks).next_multiple_of(grain) })
    }

    /// Calls `job` with its thread's scratch, a first row, and the part of `out` from that row on that it is to fill.
    fn run<S: Send, T: Send>(
        &self,
        out: &mut [T],
        scratch: impl Fn() -> Result<S>,
        job: impl Fn(&mut S, usize, &mut [T]) + Sync,
    ) -> Result<()> {
        if !out.is_empty() {
            let mut scratches = (0..self.threads).map(|_| scratch()).collect::<Result<Vec<_>>>()?;
            let tasks = out.chunks_mut(self.task_rows * (out.len() / self.rows)).enumerate();
            self.workers
                .map_with(&mut scratches, tasks, |scratch, (task, out)| job(scratch, task * self.task_rows, out));
        }
        Ok(())
    }
}
