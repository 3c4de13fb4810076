//! The processor's tree learner: from a round's gradients to a tree, and from the tree to the training scores.

use std::ops::Range;

use super::blocks::PagedRows;
use super::builder::{Costs, TreeBuilder, TreeTask};
use super::evaluate::Evaluator;
use super::grown::GrownTree;
use super::host::Host;
use super::outputs::Outputs;
use super::partition::columns_read;
use super::quantize::{self, HostSurveyor, Quantized, Root, Rounding};
use super::split::{Criteria, Ledger, OutputTerms};
use crate::base::buffer::{Buffer, try_with_capacity};
use crate::base::workers::Workers;
use crate::simd::Isa;
use crate::{Dataset, GradientPair, Params, Result};

/// The kept histograms may take this much memory, or a third of what the bins take if that is more.
const LEAST_CACHE_BYTES: usize = 8 << 20;

/// Writes 1 for each of some rows that takes part in a round, and 0 for the others. `None` if all do.
pub(crate) type RowFilter<'a> = Option<&'a (dyn Fn(Range<usize>, &mut [u8]) + Sync)>;

/// Grows trees on one dataset, reusing its memory from tree to tree.
pub(crate) struct TreeLearner {
    builder: TreeBuilder,
    ledger: Ledger,
    rows: PagedRows,
    evaluator: Evaluator,
}

impl TreeLearner {
    pub fn new(data: &Dataset, weight_spread: u32, params: &Params, isa: Isa, threads: usize) -> Result<Self> {
        let evaluator = Evaluator::new(data, isa, threads)?;
        // Like all else that decides which histograms are made, it is the same on every worker.
        let rows_in_memory = if evaluator.reads_a_disk() { 0 } else { data.all_rows() / data.group().size() };
        let least_bytes = LEAST_CACHE_BYTES * if evaluator.reads_a_disk() { 3 } else { 1 };
        let cache_bytes = (rows_in_memory * data.schema().dense_row_bytes() / 3).max(least_bytes);
        let cache_slots = cache_bytes / evaluator.histogram_bytes().max(1);
        let costs = Costs { cache_slots, has_dear_steps: evaluator.reads_a_disk() };
        let builder = TreeBuilder::new(data, weight_spread, params, isa, costs)?;
        Ok(Self { builder, ledger: Ledger::default(), rows: PagedRows::new(data, isa, threads)?, evaluator })
    }

    pub fn data(&self) -> &Dataset {
        &self.rows.data
    }

    /// Grows a tree on `pairs`, for the rows that pass the `filter`. Zeroes the other rows' pairs.
    pub fn grow(
        &mut self,
        workers: &Workers,
        pairs: &mut [GradientPair],
        filter: RowFilter,
        task: &TreeTask,
    ) -> Result<GrownTree> {
        self.ledger.catch_up(&self.builder.controls, task.earlier, &mut self.rows, self.builder.isa, workers)?;
        let (gradients, criteria) = self.quantize(workers, pairs, filter, task)?;
        self.grow_on(workers, gradients, criteria, None, task)
    }

    /// Grows one tree for all the outputs in `pairs`, and returns it with each one's values in turn.
    pub fn grow_vectors(
        &mut self,
        workers: &Workers,
        pairs: &mut [GradientPair],
        filter: RowFilter,
        task: &TreeTask,
    ) -> Result<Vec<GrownTree>> {
        let mut mean_hessians = Buffer::<GradientPair>::zeroed(self.data().rows())?;
        let share = mean_hessians.len() as f32 / pairs.len() as f32;
        for pairs in pairs.chunks(mean_hessians.len()) {
            mean_hessians.iter_mut().zip(pairs).for_each(|(mean, pair)| mean.hessian += share * pair.hessian);
        }
        let each_output =
            pairs.chunks_mut(mean_hessians.len()).map(|pairs| self.quantize(workers, pairs, filter, task));
        let (gradients, criteria): (Vec<_>, Vec<_>) = each_output.collect::<Result<_>>()?;
        let (lead_gradients, lead) = self.quantize(workers, &mut mean_hessians, filter, task)?;
        let max_step = self.builder.controls.max_step(0.0);
        let terms = criteria.into_iter().map(|criteria| OutputTerms::new(criteria, &lead, max_step));
        let mut outputs = Outputs::new(gradients, terms.collect());
        let grown = self.grow_on(workers, lead_gradients, lead, Some(&mut outputs), task)?;
        let values = |output| grown.with_values(|bud| task.learning_rate * outputs.leaf_value(bud, output));
        let mut trees = (0..outputs.count()).map(values).collect::<Result<Vec<_>>>()?;
        trees.iter_mut().for_each(|tree| self.builder.clip(tree, task));
        Ok(trees)
    }

    /// Rounds `pairs` as growing a tree on them would. The tree that was grown last loses its rows.
    pub fn round(
        &mut self,
        workers: &Workers,
        pairs: &mut [GradientPair],
        filter: RowFilter,
        task: &TreeTask,
    ) -> Result<()> {
        let scale = self.quantize(workers, pairs, filter, task)?.0.scale;
        for pair in pairs {
            let (gradient, hessian) = scale.round(*pair);
            (pair.gradient, pair.hessian) =
                ((gradient as f64 / scale.gradient) as f32, (hessian as f64 / scale.hessian) as f32);
        }
        Ok(())
    }

    /// Fills the root, and puts `pairs` on a scale of their own.
    fn quantize<'a>(
        &mut self,
        workers: &Workers,
        pairs: &'a mut [GradientPair],
        filter: RowFilter,
        task: &TreeTask,
    ) -> Result<(Quantized<'a>, Criteria)> {
        let root = self.start_round(workers, pairs, filter);
        let mut surveyor = HostSurveyor { pairs, isa: self.builder.isa, workers, group: self.data().group() };
        let (Rounding { scale, total, .. }, criteria) = self.builder.quantize(&mut surveyor, root, task)?;
        Ok((Quantized { pairs, scale, total }, criteria))
    }

    fn grow_on(
        &mut self,
        workers: &Workers,
        gradients: Quantized,
        criteria: Criteria,
        outputs: Option<&mut Outputs>,
        task: &TreeTask,
    ) -> Result<GrownTree> {
        let Self { builder, ledger, rows, evaluator } = self;
        let (total, histograms) = (gradients.total, outputs.as_ref().map_or(1, |outputs| 1 + outputs.count()));
        let mut host =
            Host { workers, ledger, rows, evaluator, gradients, outputs, histograms: vec![Default::default()] };
        builder.grow((&mut host, histograms), (total, criteria), ledger, task, workers)
    }

    /// As [`TreeBuilder::restrain`].
    pub fn restrain(&self, tree: &mut GrownTree, task: &TreeTask) {
        self.builder.restrain(tree, task);
    }

    /// Fills the root, a block at a time, and describes it over all the workers.
    fn start_round(&mut self, workers: &Workers, pairs: &mut [GradientPair], filter: RowFilter) -> Root {
        let isa = self.builder.isa;
        let blocks = self.rows.map_blocks(workers, pairs.len(), pairs, |task, pairs, scratch| {
            if let Some(filter) = filter {
                let mut flags = vec![0; pairs.len()];
                filter(task.rows, &mut flags);
                let words: &mut [[u32; 2]] = bytemuck::cast_slice_mut(pairs);
                words
                    .iter_mut()
                    .zip(&flags)
                    .for_each(|(words, &flag)| *words = words.map(|word| word & u32::from(flag).wrapping_neg()));
                task.block.reset_to(isa, &flags, scratch);
            } else {
                task.block.reset();
            }
            (task.block.rows(0).len(), quantize::largest(isa, pairs))
        });
        let (rows, largest): (Vec<usize>, Vec<GradientPair>) = blocks.into_iter().unzip();
        // Magnitudes order as their bits do.
        let own = (rows.into_iter().sum(), bytemuck::cast::<_, [u32; 2]>(quantize::largest(isa, &largest)));
        let (rows, bits) = self.data().group().merge(own, |a, b| (a.0 + b.0, [0, 1].map(|at| a.1[at].max(b.1[at]))));
        Root { rows, largest: bytemuck::cast(bits) }
    }

    /// The rows that the tree which was grown last has in its `node`, but for those that its filter left out.
    pub fn rows_of(&self, tree: &GrownTree, node: usize) -> Result<Vec<usize>> {
        let mut rows = try_with_capacity(self.rows.count(tree.partition_nodes[node]))?;
        for (page, blocks) in self.rows.pages() {
            for block in blocks {
                let first = page.rows().start + block.span.start;
                rows.extend(block.rows(tree.partition_nodes[node]).iter().map(|&row| first + usize::from(row)));
            }
        }
        Ok(rows)
    }

    /// Adds the tree that was grown last to the training scores, outputs by rows. `trees` has it for each output.
    pub fn add_to_scores(&mut self, workers: &Workers, trees: &[GrownTree], scores: &mut [f64]) -> Result<()> {
        let (isa, rows) = (self.builder.isa, self.data().rows());
        for (tree, scores) in trees.iter().zip(scores.chunks_mut(rows)) {
            self.rows.map_blocks(workers, rows, scores, |task, scores, _| tree.add_in_place(task.block, scores));
        }
        let left_out = rows - self.rows.count(0);
        if left_out == 0 {
            return Ok(());
        }
        let (first, others) = scores.split_at_mut(rows);
        self.rows.read_blocks(
            workers,
            (left_out, &columns_read(&trees[0].cuts)),
            first,
            |task, bins, scores, scratch| {
                task.block.switch_to_left_out();
                task.block.apply(isa, bins, &trees[0].cuts, scratch);
                trees[0].add_routed(task.block, scores);
                Ok(())
            },
        )?;
        for (tree, scores) in trees[1..].iter().zip(others.chunks_mut(rows)) {
            self.rows.map_blocks(workers, left_out, scores, |task, scores, _| tree.add_routed(task.block, scores));
        }
        Ok(())
    }
}
