//! The tree learner: from a round's gradients to a tree, and from the tree to the training scores.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use super::blocks::PagedRows;
use super::evaluate::Evaluator;
use super::frontier::{Bud, Forecast};
use super::grow::Growing;
use super::grown::GrownTree;
use super::outputs::Outputs;
use super::partition::columns_read;
use super::prune::prune;
use super::quantize::{self, Quantized, Summer};
use super::split::{Controls, Criteria, Ledger, OutputTerms, TreeRules};
use crate::base::buffer::{Buffer, try_with_capacity};
use crate::base::error::ensure;
use crate::base::workers::Workers;
use crate::objective::Units;
use crate::simd::Isa;
use crate::{BinKind, CategorySearch, Dataset, GradientPair, Params, Result, Tree};

/// The kept histograms may take this much memory, or a quarter of what the bins take if that is more.
const LEAST_CACHE_BYTES: usize = 12 << 20;

/// Writes 1 for each of some rows that takes part in a round, and 0 for the others.
pub(crate) type RowFilter<'a> = &'a (dyn Fn(Range<usize>, &mut [u8]) + Sync);

/// What is asked of one tree.
pub(crate) struct TreeTask<'a> {
    pub round: usize,
    /// Its place among its round's trees.
    pub place: usize,
    /// The model's trees so far.
    pub earlier: &'a [Tree],
    pub learning_rate: f64,
    /// What `max_step=auto` stands for.
    pub default_max_step: f64,
    /// That of the loss.
    pub hessian_spread: u32,
    /// Of the gradients.
    pub units: Units,
    pub filter: Option<RowFilter<'a>>,
}

/// Grows trees on one dataset, reusing its memory from tree to tree.
pub(crate) struct TreeLearner {
    params: Params,
    controls: Arc<Controls>,
    ledger: Ledger,
    isa: Isa,
    rows: PagedRows,
    evaluator: Evaluator,
    weight_spread: u32,
    /// Whether splits on subsets of categories pay for their choice.
    prices_subsets: bool,
    cache_slots: usize,
    forecast: Forecast,
}

impl TreeLearner {
    pub fn new(data: &Dataset, weight_spread: u32, params: &Params, isa: Isa, threads: usize) -> Result<Self> {
        let evaluator = Evaluator::new(data, isa, threads)?;
        // Like all else that decides which histograms are made, it is the same on every worker.
        let rows_in_memory = if evaluator.reads_a_disk() { 0 } else { data.all_rows() / data.group().size() };
        let least_bytes = LEAST_CACHE_BYTES * if evaluator.reads_a_disk() { 2 } else { 1 };
        let cache_bytes = (rows_in_memory * data.schema().dense_row_bytes() / 2).max(least_bytes);
        Ok(Self {
            params: params.clone(),
            controls: Arc::new(Controls::new(data, params)?),
            ledger: Ledger::default(),
            isa,
            rows: PagedRows::new(data, isa, threads)?,
            weight_spread,
            prices_subsets: params.category_penalty > 0.0
                && params.splits.category_search == CategorySearch::Priced
                && data.schema().mappers.iter().any(|mapper| mapper.kind() == BinKind::Categorical),
            cache_slots: (cache_bytes / evaluator.histogram_bytes().max(1)).max(2),
            forecast: Forecast::new(params.leaf_limit() < data.all_rows(), evaluator.reads_a_disk()),
            evaluator,
        })
    }

    pub fn data(&self) -> &Dataset {
        &self.rows.data
    }

    /// Grows a tree on `pairs`, for the rows that pass the task's filter. Zeroes the other rows' pairs.
    pub fn grow(&mut self, workers: &Workers, pairs: &mut [GradientPair], task: &TreeTask) -> Result<GrownTree> {
        self.ledger.catch_up(&self.controls, task.earlier, &mut self.rows, self.isa, workers)?;
        let (gradients, criteria) = self.quantize(workers, pairs, task)?;
        self.grow_on(workers, gradients, criteria, None, task)
    }

    /// Grows one tree for all the outputs in `pairs`, and returns it with each one's values in turn.
    pub fn grow_vectors(
        &mut self,
        workers: &Workers,
        pairs: &mut [GradientPair],
        task: &TreeTask,
    ) -> Result<Vec<GrownTree>> {
        let mut mean_hessians = Buffer::<GradientPair>::zeroed(self.data().rows())?;
        let share = mean_hessians.len() as f32 / pairs.len() as f32;
        for pairs in pairs.chunks(mean_hessians.len()) {
            mean_hessians.iter_mut().zip(pairs).for_each(|(mean, pair)| mean.hessian += share * pair.hessian);
        }
        let each_output = pairs.chunks_mut(mean_hessians.len()).map(|pairs| self.quantize(workers, pairs, task));
        let (gradients, criteria): (Vec<_>, Vec<_>) = each_output.collect::<Result<_>>()?;
        let (lead_gradients, lead) = self.quantize(workers, &mut mean_hessians, task)?;
        let max_step = self.controls.max_step(0.0);
        let terms = criteria.into_iter().map(|criteria| OutputTerms::new(criteria, &lead, max_step));
        let mut outputs = Outputs::new(gradients, terms.collect());
        let grown = self.grow_on(workers, lead_gradients, lead, Some(&mut outputs), task)?;
        let values = |output| grown.with_values(|bud| task.learning_rate * outputs.leaf_value(bud, output));
        let mut trees = (0..outputs.count()).map(values).collect::<Result<Vec<_>>>()?;
        trees.iter_mut().for_each(|tree| self.clip(tree, task));
        Ok(trees)
    }

    /// Rounds `pairs` as growing a tree on them would. The tree that was grown last loses its rows.
    pub fn round(&mut self, workers: &Workers, pairs: &mut [GradientPair], task: &TreeTask) -> Result<()> {
        let scale = self.quantize(workers, pairs, task)?.0.scale;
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
        task: &TreeTask,
    ) -> Result<(Quantized<'a>, Criteria)> {
        let (rows, largest) = self.start_round(workers, pairs, task.filter);
        let finite = largest.gradient.is_finite() && largest.hessian.is_finite();
        ensure!(finite, Data, "training diverged: a gradient is no longer finite; lower learning_rate");
        let spread = self.weight_spread.max(task.hessian_spread);
        let summer = Summer { isa: self.isa, workers, group: self.rows.data.group() };
        let gradients = Quantized::new(pairs, rows as i64, largest, spread, summer);
        let chance_gain = if self.prices_subsets { gradients.chance_gain(largest, summer) } else { 0.0 };
        let steps = gradients.scale.steps(task.units);
        let criteria = Criteria::new(&self.params, steps, gradients.sums_are_small, chance_gain, self.isa);
        Ok((gradients, criteria))
    }

    fn grow_on(
        &mut self,
        workers: &Workers,
        gradients: Quantized,
        mut criteria: Criteria,
        outputs: Option<&mut Outputs>,
        task: &TreeTask,
    ) -> Result<GrownTree> {
        criteria.rules = TreeRules::new(&self.controls, &self.ledger, &criteria, task, gradients.total);
        let mut growing = Growing {
            params: &self.params,
            workers,
            ledger: &self.ledger,
            rows: &mut self.rows,
            evaluator: &mut self.evaluator,
            criteria,
            buds: vec![Bud::new(gradients.total, 0)],
            gradients,
            cache_slots: (self.cache_slots / outputs.as_ref().map_or(1, |outputs| 1 + outputs.count())).max(2),
            cached: BTreeSet::new(),
            outputs,
        };
        let frontier = growing.run(self.forecast)?;
        self.forecast.learn(&growing.buds, &frontier);
        let Growing { rows, criteria, buds, .. } = growing;
        let prune_gain = self.params.splits.prune_gain;
        let splits = if prune_gain > 0.0 { prune(&buds, &frontier.accepted, prune_gain) } else { frontier.accepted };
        let mut tree = GrownTree::new(&buds, &splits, &criteria, rows.data.schema(), task.learning_rate)?;
        self.clip(&mut tree, task);
        if prune_gain > 0.0 && self.controls.heeds_neighbours() {
            // A node that is a leaf again has a value from before its neighbours last moved.
            self.restrain(&mut tree, task);
        }
        Ok(tree)
    }

    /// Makes a tree obey `max_step` and the monotone constraints again, after its leaves were given other values.
    pub fn restrain(&self, tree: &mut GrownTree, task: &TreeTask) {
        self.clip(tree, task);
        if self.controls.is_monotone() {
            tree.put_in_order(&self.controls);
        }
    }

    /// The objective's own limit acts only here, so that the search stays plain. Clipping keeps any order.
    fn clip(&self, tree: &mut GrownTree, task: &TreeTask) {
        let limit = task.learning_rate * self.controls.max_step(task.default_max_step);
        tree.tree.nodes.iter_mut().for_each(|node| node.value = node.value.clamp(-limit, limit));
    }

    /// Fills the root, a block at a time. Returns its rows on all the workers, and their largest values.
    fn start_round(
        &mut self,
        workers: &Workers,
        pairs: &mut [GradientPair],
        filter: Option<RowFilter>,
    ) -> (usize, GradientPair) {
        let isa = self.isa;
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
        (rows, bytemuck::cast(bits))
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
        let (isa, rows) = (self.isa, self.data().rows());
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
