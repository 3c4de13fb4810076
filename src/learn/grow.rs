//! Growing one tree: expand a batch of leaves, accept what is due, repeat.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

use super::blocks::PagedRows;
use super::evaluate::{Evaluator, Request, Wanted};
use super::frontier::{Bud, Frontier, Plan};
use super::grown::GrownTree;
use super::quantize::{self, Quantized};
use super::split::Criteria;
use crate::base::error::ensure;
use crate::base::workers::Workers;
use crate::objective::Units;
use crate::simd::Isa;
use crate::{BinKind, Dataset, GradientPair, Params, Result};

/// Below this many rows, building both children's histograms is cheaper than keeping the parent's.
const LEAST_ROWS_TO_KEEP: i64 = 1024;
/// The kept histograms may take this much memory, or a quarter of what the bins take if that is more.
const LEAST_CACHE_BYTES: usize = 12 << 20;

/// Writes 1 for each of some rows that takes part in a round, and 0 for the others.
pub(crate) type RowFilter<'a> = &'a (dyn Fn(Range<usize>, &mut [u8]) + Sync);

/// Grows trees on one dataset, reusing its memory from tree to tree.
pub(crate) struct TreeLearner {
    params: Params,
    isa: Isa,
    rows: PagedRows,
    evaluator: Evaluator,
    weight_spread: u32,
    has_categories: bool,
    cache_slots: usize,
    /// The least gain in the last tree, or 0 if that ran out of splits before it ran out of leaves.
    last_cutoff: f64,
}

/// One tree in the making.
struct Growing<'a> {
    params: &'a Params,
    workers: &'a Workers,
    rows: &'a mut PagedRows,
    evaluator: &'a mut Evaluator,
    gradients: Quantized<'a>,
    criteria: Criteria,
    cache_slots: usize,
    buds: Vec<Bud>,
    /// The buds that may hold a histogram.
    cached: BTreeSet<usize>,
}

impl TreeLearner {
    pub fn new(data: &Dataset, weights: Option<&[f32]>, params: &Params, isa: Isa, threads: usize) -> Result<Self> {
        let evaluator = Evaluator::new(data.schema(), isa, threads);
        let cache_bytes = (data.rows() * data.schema().features.len() / 2).max(LEAST_CACHE_BYTES);
        Ok(Self {
            params: params.clone(),
            isa,
            rows: PagedRows::new(data, isa, threads)?,
            weight_spread: weights.map_or(0, quantize::weight_spread),
            has_categories: data.schema().mappers.iter().any(|mapper| mapper.kind() == BinKind::Categorical),
            cache_slots: (cache_bytes / evaluator.histogram_bytes().max(1)).max(2),
            evaluator,
            last_cutoff: if params.leaf_limit() >= data.rows() { 0.0 } else { f64::INFINITY },
        })
    }

    pub fn data(&self) -> &Dataset {
        &self.rows.data
    }

    /// Grows a tree on `pairs`, which are in `units`, for the rows that pass `filter`. Zeroes the other rows' pairs.
    pub fn grow(
        &mut self,
        workers: &Workers,
        pairs: &mut [GradientPair],
        units: Units,
        filter: Option<RowFilter>,
    ) -> Result<GrownTree> {
        let (rows, largest) = self.start_round(workers, pairs, filter);
        let finite = largest.gradient.is_finite() && largest.hessian.is_finite();
        ensure!(finite, Data, "training diverged: a gradient is no longer finite; lower learning_rate");
        let gradients = Quantized::new(pairs, rows as i64, largest, self.weight_spread, self.isa, workers);
        let chance_gain = if self.has_categories { gradients.chance_gain(largest, self.isa, workers) } else { 0.0 };
        let mut growing = Growing {
            params: &self.params,
            workers,
            rows: &mut self.rows,
            evaluator: &mut self.evaluator,
            criteria: Criteria::new(&self.params, gradients.scale.steps(units), gradients.sums_are_small, chance_gain),
            buds: vec![Bud::new(gradients.total, 0)],
            gradients,
            cache_slots: self.cache_slots,
            cached: BTreeSet::new(),
        };
        let frontier = growing.run(self.last_cutoff);
        let gains = frontier.accepted.iter().map(|&(_, bud)| growing.buds[bud].gain);
        self.last_cutoff = if frontier.is_full() { gains.fold(f64::INFINITY, f64::min) } else { 0.0 };
        let Growing { rows, criteria, buds, .. } = growing;
        GrownTree::new(&buds, &frontier.accepted, &criteria, rows.data.schema(), self.params.learning_rate)
    }

    /// Fills the root, a block at a time. Returns the root's rows and their largest values.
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
        (rows.into_iter().sum(), quantize::largest(isa, &largest))
    }

    /// Adds the tree that was grown last to the training scores.
    pub fn add_to_scores(&mut self, workers: &Workers, tree: &GrownTree, scores: &mut [f64]) {
        let isa = self.isa;
        self.rows.map_blocks(workers, scores.len(), scores, |task, scores, scratch| {
            tree.add_in_place(task.block, scores);
            task.block.switch_to_left_out();
            tree.route_and_add(isa, task.page, task.block, scores, scratch);
        });
    }
}

impl Growing<'_> {
    fn run(&mut self, last_cutoff: f64) -> Frontier {
        if self.may_split(0) {
            self.cached.insert(0);
            self.evaluate(vec![Request { built: self.wanted(0), derived: None }]);
        }
        let mut frontier = Frontier::new(self.params.growth, self.params.leaf_limit(), &self.buds);
        while let Some(plan) = frontier.plan(&self.buds, last_cutoff) {
            self.expand(&plan.expand);
            if !plan.is_last {
                let requests = self.request_children(&plan);
                self.evaluate(requests);
            }
            frontier.accept_expanded(&self.buds);
        }
        self.buds.iter_mut().for_each(|bud| self.evaluator.give_back(std::mem::take(&mut bud.histogram)));
        frontier
    }

    /// Makes the children of `parents` and moves the rows into them.
    fn expand(&mut self, parents: &[usize]) {
        let (mut cuts, mut rows) = (Vec::new(), 0);
        for &node in parents {
            let (left_child, Bud { sums, depth, best, .. }) = (self.buds.len(), &self.buds[node]);
            let best = best.expect("only a bud with a split gets a turn");
            let children = [best.left, *sums - best.left].map(|sums| Bud::new(sums, depth + 1));
            cuts.push(best.cut(self.rows.data.schema(), node, left_child));
            rows += sums.rows as usize;
            self.buds[node].left_child = Some(left_child);
            self.buds.extend(children);
        }
        self.rows.split(self.workers, cuts, rows);
    }

    /// Asks for the splits of the new children: the smaller from its rows, the larger by subtraction if possible.
    fn request_children(&mut self, plan: &Plan) -> Vec<Request> {
        let take_histogram = |&parent: &usize| std::mem::take(&mut self.buds[parent].histogram);
        let parent_histograms = Vec::from_iter(plan.expand.iter().map(take_histogram));
        let first_child = self.buds.len() - 2 * plan.expand.len();
        self.choose_cached(&plan.waiting, first_child..self.buds.len());

        let mut requests = Vec::new();
        for (left, histogram) in (first_child..).step_by(2).zip(parent_histograms) {
            let mut children = [self.wanted(left), self.wanted(left + 1)];
            children.sort_by_key(|child| child.sums.rows);
            let [smaller, larger] = children;
            if larger.search && !histogram.is_empty() {
                requests.push(Request { built: smaller, derived: Some((larger, histogram)) });
            } else {
                self.evaluator.give_back(histogram);
                requests.extend(
                    children.into_iter().filter(|child| child.search).map(|built| Request { built, derived: None }),
                );
            }
        }
        requests
    }

    /// Gives the cache's slots to the largest buds that could use a histogram, as those are dearest to do without.
    fn choose_cached(&mut self, waiting: &[usize], children: Range<usize>) {
        let could_use = |&bud: &usize| {
            let Bud { sums, depth, .. } = self.buds[bud];
            self.may_split(bud) && depth + 1 < self.params.depth_limit() && sums.rows >= LEAST_ROWS_TO_KEEP
        };
        let holders = waiting.iter().copied().filter(|bud| self.cached.contains(bud));
        let mut claims = Vec::from_iter(holders.chain(children.filter(could_use)));
        claims.sort_unstable_by_key(|&bud| Reverse(self.buds[bud].sums.rows));
        let before = std::mem::replace(&mut self.cached, claims.into_iter().take(self.cache_slots).collect());
        for &bud in before.difference(&self.cached) {
            self.evaluator.give_back(std::mem::take(&mut self.buds[bud].histogram));
        }
    }

    fn evaluate(&mut self, requests: Vec<Request>) {
        for finding in self.evaluator.evaluate(requests, self.rows, &self.gradients, &self.criteria, self.workers) {
            let bud = &mut self.buds[finding.node];
            bud.histogram.extend(finding.cells);
            if let Some(found) = finding.best.filter(|found| bud.best.is_none_or(|best| found.score > best.score)) {
                (bud.best, bud.gain) = (Some(found), self.criteria.real_gain(bud.sums, &found));
            }
        }
    }

    fn may_split(&self, bud: usize) -> bool {
        self.buds[bud].depth < self.params.depth_limit() && self.criteria.allows_split(self.buds[bud].sums)
    }

    fn wanted(&self, node: usize) -> Wanted {
        Wanted {
            node,
            sums: self.buds[node].sums,
            search: self.may_split(node),
            keep_histogram: self.cached.contains(&node),
        }
    }
}
