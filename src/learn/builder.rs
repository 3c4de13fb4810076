//! From a back end's gradients to a finished tree: all of learning that does not depend on where the rows are.

use std::sync::Arc;

use super::backend::Backend;
use super::frontier::{Bud, Forecast};
use super::grow::Growing;
use super::grown::GrownTree;
use super::prune::prune;
use super::quantize::{Root, Rounding, Sums, Surveyor};
use super::split::{Controls, Criteria, Ledger, TreeRules};
use crate::base::error::ensure;
use crate::base::workers::Workers;
use crate::objective::Units;
use crate::simd::Isa;
use crate::{BinKind, CategorySearch, Dataset, Params, Result, SplitParams, Tree};

/// What is asked of one tree.
#[derive(Clone, Copy)]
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
}

/// What a back end says of its own costs. It affects only time.
#[derive(Clone, Copy)]
pub(crate) struct Costs {
    /// The most histograms to keep for subtraction.
    pub cache_slots: usize,
    /// Whether a step costs more than any split that is searched in vain.
    pub has_dear_steps: bool,
}

pub(crate) struct TreeBuilder {
    params: Params,
    pub(super) controls: Arc<Controls>,
    pub(super) isa: Isa,
    weight_spread: u32,
    /// Whether splits on subsets of categories pay for their choice.
    prices_subsets: bool,
    cache_slots: usize,
    forecast: Forecast,
}

impl TreeBuilder {
    pub fn new(data: &Dataset, weight_spread: u32, params: &Params, isa: Isa, costs: Costs) -> Result<Self> {
        Ok(Self {
            params: params.clone(),
            controls: Arc::new(Controls::new(data, params)?),
            isa,
            weight_spread,
            prices_subsets: params.category_penalty > 0.0
                && params.splits.category_search == CategorySearch::Priced
                && data.schema().mappers.iter().any(|mapper| mapper.kind() == BinKind::Categorical),
            cache_slots: costs.cache_slots,
            forecast: Forecast::new(params.leaf_limit() < data.all_rows(), costs.has_dear_steps),
        })
    }

    pub fn data(&self) -> &Dataset {
        &self.controls.data
    }

    pub fn settings(&self) -> &SplitParams {
        &self.controls.settings
    }

    /// Puts the gradients of the `root` on a scale of their own.
    pub fn quantize(&self, surveyor: &mut dyn Surveyor, root: Root, task: &TreeTask) -> Result<(Rounding, Criteria)> {
        let finite = root.largest.gradient.is_finite() && root.largest.hessian.is_finite();
        ensure!(finite, Data, "training diverged: a gradient is no longer finite; lower learning_rate");
        let rounding = Rounding::choose(surveyor, root, self.weight_spread.max(task.hessian_spread))?;
        let chance_gain = if self.prices_subsets { rounding.chance_gain(surveyor, root.largest)? } else { 0.0 };
        let steps = rounding.scale.steps(task.units);
        Ok((rounding, Criteria::new(&self.params, steps, rounding.sums_are_small, chance_gain, self.isa)))
    }

    /// Grows a tree on the rows of `backend`, which sum to `total`, and of which a node has so many `histograms`.
    pub fn grow(
        &mut self,
        (backend, histograms): (&mut dyn Backend, usize),
        (total, mut criteria): (Sums, Criteria),
        ledger: &Ledger,
        task: &TreeTask,
        workers: &Workers,
    ) -> Result<GrownTree> {
        criteria.rules = TreeRules::new(&self.controls, ledger, &criteria, task, total);
        let schema = self.controls.data.schema();
        let mut growing = Growing {
            params: &self.params,
            schema,
            workers,
            backend,
            criteria,
            buds: vec![Bud::new(total, 0)],
            cache_slots: (self.cache_slots / histograms).max(2),
            cached: Vec::new(),
        };
        let frontier = growing.run(self.forecast)?;
        self.forecast.learn(&growing.buds, &frontier);
        let Growing { criteria, buds, .. } = growing;
        let prune_gain = self.params.splits.prune_gain;
        let splits = if prune_gain > 0.0 { prune(&buds, &frontier.accepted, prune_gain) } else { frontier.accepted };
        let mut tree = GrownTree::new(&buds, &splits, &criteria, schema, task.learning_rate)?;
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
    pub(super) fn clip(&self, tree: &mut GrownTree, task: &TreeTask) {
        let limit = task.learning_rate * self.controls.max_step(task.default_max_step);
        tree.tree.nodes.iter_mut().for_each(|node| node.value = node.value.clamp(-limit, limit));
    }
}
