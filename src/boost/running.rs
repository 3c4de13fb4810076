//! Some rows' raw scores, kept up with a list of weighted trees that its owner adds to and weighs anew.

use super::sheet::add_transposed;
use super::vectors::spread;
use crate::base::buffer::{Buffer, try_zeroed};
use crate::base::workers::{Workers, ranges};
use crate::gpu::Mirrored;
use crate::learn::Replayer;
use crate::simd::Isa;
use crate::{Dataset, Error, Forest, Link, Model, Result, Tree};

/// Fewer scores than this are not worth another thread.
const SCORES_PER_THREAD: usize = 1 << 13;

/// The scores of some rows, with the weight that each tree has in them.
pub struct RunningScores {
    rows: usize,
    /// Outputs by rows.
    pub(super) scores: Mirrored,
    /// One for each of the first trees. The others are not in the scores.
    pub weights: Vec<f64>,
    replayer: Option<Replayer>,
}

impl RunningScores {
    /// `scores` are row by row, for at least one of `rows`, and hold the first trees at these `weights`.
    pub fn new(rows: usize, scores: &[f64], weights: &[f64]) -> Result<Self> {
        let mut by_output = Buffer::zeroed(scores.len())?;
        add_transposed(scores, &mut by_output, scores.len() / rows);
        Ok(Self { rows, scores: by_output.into(), weights: weights.to_vec(), replayer: None })
    }

    /// From now on, sends the rows down a tree by their bins in `data`, where those decide as the values would.
    pub fn use_bins(&mut self, data: &Dataset, threads: usize) -> Result<()> {
        self.replayer = Some(Replayer::new(data, Isa::select(None)?, self.workers(threads)?.count()));
        Ok(())
    }

    /// The numbers of rows and of outputs.
    pub fn shape(&self) -> (usize, usize) {
        (self.rows, self.outputs())
    }

    fn outputs(&self) -> usize {
        self.scores.len() / self.rows
    }

    /// Gives the trees of `forest` these `weights`, one each. If the bins won't do, `predict` is asked for a model's
    /// predictions, row by row.
    ///
    /// If it fails, the scores are of no more use.
    pub fn catch_up(
        &mut self,
        forest: &Forest,
        weights: &[f64],
        predict: impl FnOnce(&Model) -> Result<Vec<f64>>,
        threads: usize,
    ) -> Result<()> {
        self.weights.resize(weights.len(), 0.0);
        let mut changes = Vec::new();
        for ((tree, old), &new) in forest.trees.iter().zip(&mut self.weights).zip(weights) {
            if *old != new {
                let mut change = Tree { round: 0, ..tree.clone() };
                change.scale(new - std::mem::replace(old, new));
                changes.extend(spread(change));
            }
        }
        if changes.is_empty() {
            return Ok(());
        }
        let (outputs, workers) = (self.outputs(), self.workers(threads)?);
        if let Some(replayer) = self.replayer.as_mut().filter(|it| changes.iter().all(|tree| it.can_add(tree))) {
            return replayer.add(&workers, changes.iter().map(|tree| (tree, 1.0)), self.scores.write()?);
        }
        drop(workers);
        let empty = Forest::empty("", Link::Identity, forest.features, vec![0.0; outputs]);
        let change = Model::new(Forest { trees: changes, absent_is_missing: forest.absent_is_missing, ..empty })?;
        add_transposed(&predict(&change)?, self.scores.write()?, outputs);
        Ok(())
    }

    /// Adds `trees`, each times its factor, by the bins of [`Self::use_bins`]. The weights don't record that.
    pub fn add<'a>(&mut self, trees: impl IntoIterator<Item = (&'a Tree, f64)>, threads: usize) -> Result<()> {
        let (workers, trees) = (self.workers(threads)?, Vec::from_iter(trees));
        let replayer = self.replayer.as_mut().filter(|it| trees.iter().all(|(tree, _)| it.can_add(tree)));
        let unfit = || Error::Data("a tree does not fit the bins of the dataset whose scores it should change".into());
        replayer.ok_or_else(unfit)?.add(&workers, trees, self.scores.write()?)
    }

    /// What `link` makes of the scores, row by row, each after `convert`.
    pub fn predictions<T: bytemuck::Pod + Send>(
        &self,
        link: Link,
        convert: impl Fn(f64) -> T + Sync,
        threads: usize,
    ) -> Result<Vec<T>> {
        let (outputs, workers, scores) = (self.outputs(), self.workers(threads)?, self.scores.read()?);
        let (width, run_rows) = (link.width(outputs), SCORES_PER_THREAD.div_ceil(outputs));
        let mut predictions = try_zeroed(self.rows * width)?;
        workers.map(ranges(self.rows, run_rows).zip(predictions.chunks_mut(run_rows * width)), |(rows, out)| {
            if outputs == 1 {
                return out.iter_mut().zip(&scores[rows]).for_each(|(out, &it)| *out = convert(link.apply_to_one(it)));
            }
            let mut own = vec![0.0; outputs];
            for (row, out) in rows.zip(out.chunks_mut(width)) {
                own.iter_mut().zip(scores[row..].iter().step_by(self.rows)).for_each(|(own, &score)| *own = score);
                link.apply(&mut own);
                out.iter_mut().zip(&own).for_each(|(out, &value)| *out = convert(value));
            }
        });
        Ok(predictions)
    }

    fn workers(&self, threads: usize) -> Result<Workers> {
        // One size of team for all that use any, so that it is reused.
        Workers::new(Workers::resolve(threads, if self.scores.len() > SCORES_PER_THREAD { usize::MAX } else { 1 }))
    }
}
