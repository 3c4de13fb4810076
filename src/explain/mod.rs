//! Exact path-dependent TreeSHAP values and interactions. [`walk`] has the method.

mod block;
mod lanes;
pub(crate) mod paths;
mod plan;
mod quadrature;
mod walk;

use std::ops::Range;

use self::block::{Block, values_per_output};
pub(crate) use self::plan::Plan;
use crate::base::error::room_for;
use crate::base::workers::Workers;
use crate::simd::Isa;
use crate::{Forest, Matrix, Result};

/// The rows that go through a tree together.
const BLOCK_ROWS: usize = 16;

/// Fewer rows than this are faster one at a time than in a block.
const FEWEST_BLOCK_ROWS: usize = 4;

/// If a block would take more memory than this, rows go one at a time.
const MAX_BLOCK_BYTES: usize = 64 << 20;

/// A thread is worth waking for this many splits walked or values written, over all rows.
const WORK_PER_THREAD: usize = 1 << 16;

/// Writes the SHAP values of `x`, or with `PAIRS` the interactions, to the start of `out`. `plan` is of `forest`.
pub(crate) fn explain<const PAIRS: bool>(
    forest: &Forest,
    plan: &Plan,
    x: &Matrix,
    threads: usize,
    isa: Isa,
    out: &mut [f64],
) -> Result<()> {
    forest.check_columns(x.cols())?;
    let (rows, width) = (x.rows(), forest.outputs().saturating_mul(values_per_output::<PAIRS>(forest)));
    let out = room_for(rows.saturating_mul(width), out)?;
    if rows == 0 {
        return Ok(());
    }
    let in_blocks = match rows % BLOCK_ROWS {
        _ if Block::<BLOCK_ROWS, PAIRS>::bytes(forest, plan) > MAX_BLOCK_BYTES => 0,
        rest if rest < FEWEST_BLOCK_ROWS => rows - rest,
        _ => rows,
    };
    let job = Job { forest, plan, x, isa, width, threads };
    let (head, tail) = out.split_at_mut(in_blocks * width);
    job.run::<BLOCK_ROWS, PAIRS>(0..in_blocks, head)?;
    job.run::<1, PAIRS>(in_blocks..rows, tail)
}

struct Job<'a> {
    forest: &'a Forest,
    plan: &'a Plan,
    x: &'a Matrix<'a>,
    isa: Isa,
    /// The number of values that a row has.
    width: usize,
    threads: usize,
}

impl Job<'_> {
    /// Shares `rows` among the threads, `ROWS` at a time.
    fn run<const ROWS: usize, const PAIRS: bool>(&self, rows: Range<usize>, out: &mut [f64]) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let work = rows.len().saturating_mul(self.plan.forks.len() + self.width);
        let useful = rows.len().div_ceil(ROWS).min(work / WORK_PER_THREAD);
        let workers = Workers::new(Workers::resolve(self.threads, useful))?;
        let blocks = (0..workers.count()).map(|_| Block::<ROWS, PAIRS>::new(self.forest, self.plan, self.x));
        let tasks = rows.step_by(ROWS).zip(out.chunks_mut(ROWS * self.width));
        workers.map_with(&mut blocks.collect::<Result<Vec<_>>>()?, tasks, |block, (first, out)| {
            block.explain(self.isa, first..first + out.len() / self.width, out);
        });
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::testing::Noise;
    use crate::{Booster, Dataset, Params};

    fn bits<const PAIRS: bool>(forest: &Forest, x: &Matrix, isa: Isa) -> Vec<u64> {
        let mut out = vec![f64::NAN; x.rows() * values_per_output::<PAIRS>(forest)];
        let plan = Plan::new(forest, 0..forest.trees.len()).unwrap();
        explain::<PAIRS>(forest, &plan, x, 0, isa, &mut out).unwrap();
        assert!(out.iter().all(|value| value.is_finite()));
        out.into_iter().map(f64::to_bits).collect()
    }

    #[test]
    fn every_isa_gives_the_same_bits() {
        let mut noise = Noise::new(1);
        let x = Array2::from_shape_fn((400, 14), |_| if noise.below(9) == 0 { f64::NAN } else { noise.unit() });
        let params: Params = "max_leaves=100 min_leaf_rows=1".parse().unwrap();
        let mut data = Dataset::new(&x.view().into(), &params).unwrap();
        data.set_labels(&Vec::from_iter((0..x.nrows()).map(|_| noise.unit() as f32))).unwrap();
        let mut booster = Booster::new(&data, &params).unwrap();
        booster.train(3).unwrap();
        let model = booster.model();
        // A block, and a row on its own.
        let x = x.slice(ndarray::s![..BLOCK_ROWS + 1, ..]).into();
        let both = |isa| (bits::<false>(model.forest(), &x, isa), bits::<true>(model.forest(), &x, isa));
        let results = Vec::from_iter(Isa::supported().into_iter().map(both));
        assert!(results.iter().all(|result| *result == results[0]));
    }
}
