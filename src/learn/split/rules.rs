//! What each node of one tree may do.
//!
//! Buds are numbered in an order that depends on timing, so nothing here depends on their numbers: a node's random
//! draws follow from its path.

use std::sync::Arc;

use super::controls::{ColumnSet, entry};
use super::interactions::OpenGroups;
use super::sampling::Lottery;
use super::shape::{Bounds, Shape};
use super::{Candidate, Controls, Criteria, Ledger, Outline};
use crate::Result;
use crate::base::random::{Draws, Purpose};
use crate::base::workers::Workers;
use crate::learn::TreeTask;
use crate::learn::partition::Cut;
use crate::learn::quantize::Sums;
use crate::{BinKind, BinRule, CategorySearch};

/// Drawing or counting fewer things than this is not worth another thread.
const WORK_TO_SHARE: usize = 1 << 14;

/// The substreams of a tree's or a node's draws. Those of a node's children are 0 and 1.
const OWN: u64 = 2;
const LEVELS: u64 = 3;
const ROOT: u64 = 4;

pub(super) struct NodeRules {
    pub shape: Shape,
    pub depth: usize,
    /// Its place in the list of forced splits.
    pub forced: Option<usize>,
    /// For each metered column, the node's rows that no split has read it of.
    pub unread: Vec<i64>,
    rows: i64,
    groups: OpenGroups,
    lottery: Option<Lottery>,
    column_draws: Draws,
    split_draws: Draws,
}

impl NodeRules {
    /// The draws that choose the one split of `feature` to try.
    pub fn split_draws(&self, feature: usize) -> Draws {
        self.split_draws.substream(OWN).substream(feature as u64)
    }
}

pub(crate) struct TreeRules {
    pub(super) controls: Arc<Controls>,
    max_step: f64,
    /// Under `category_search=grouped`, the most bins that are tried one by one, and `category_l2` in steps.
    subset_penalty: Option<(usize, f64)>,
    /// Those that the tree drew.
    columns: Arc<ColumnSet>,
    level_draws: Draws,
    levels: Vec<Option<Lottery>>,
    /// For each column, what the next split on it must pay once. Empty if there are no such costs.
    pub(super) unpaid: Vec<f64>,
    /// Kept only if leaves are bounded by their neighbours.
    outline: Option<Outline>,
    /// By bud.
    pub(super) nodes: Vec<NodeRules>,
}

impl TreeRules {
    /// `None` in the plain case. `total` is the sums of the root.
    pub fn new(
        controls: &Arc<Controls>,
        ledger: &Ledger,
        criteria: &Criteria,
        task: &TreeTask,
        total: Sums,
    ) -> Option<Self> {
        let (settings, max_step) = (&controls.settings, controls.max_step(0.0));
        if !controls.steers && max_step.is_infinite() {
            return None;
        }
        let draws = |purpose| Draws::new(controls.seed, task.round, purpose).substream(task.place as u64);
        let column_draws = draws(Purpose::FeatureSample);
        let root = NodeRules {
            shape: Shape::of_root(criteria, total, max_step / criteria.value_step(), settings.path_smoothing),
            depth: 0,
            forced: (!controls.forced.is_empty()).then_some(0),
            unread: vec![total.rows; controls.metered.len()],
            rows: total.rows,
            groups: None,
            lottery: None,
            column_draws: column_draws.substream(ROOT),
            split_draws: draws(Purpose::RandomSplit),
        };
        let costs = &settings.feature_costs;
        let unpaid = |&feature: &usize| if ledger.is_bought(feature) { 0.0 } else { costs[feature] };
        Some(Self {
            controls: Arc::clone(controls),
            max_step,
            subset_penalty: (settings.category_search == CategorySearch::Grouped)
                .then(|| (criteria.max_one_hot, criteria.hessian_in_steps(settings.category_l2))),
            columns: draw_for_tree(controls, column_draws.substream(OWN)),
            level_draws: column_draws.substream(LEVELS),
            levels: Vec::new(),
            unpaid: if costs.is_empty() { Vec::new() } else { controls.schema().features.iter().map(unpaid).collect() },
            outline: controls.heeds_neighbours().then(Outline::new),
            nodes: vec![root],
        })
    }

    pub(super) fn limit_step(&self, step: f64) -> f64 {
        Bounds::within(self.max_step).clamp(step)
    }

    /// What fits the two sides when a node of this `shape` is split on `column`.
    pub(super) fn shape_of_sides(&self, shape: &Shape, column: usize) -> Shape {
        let penalty = self.subset_penalty.filter(|&(most_bins, _)| {
            let mapper = self.controls.schema().mapper_of_column(column);
            mapper.kind() == BinKind::Categorical && mapper.bin_count() > most_bins
        });
        penalty.map_or(*shape, |(_, l2)| shape.with_more_l2(l2))
    }

    /// Whether one leaf's split can change what is best for another, so that none can be expanded ahead of its turn.
    pub fn leaves_interact(&self) -> bool {
        self.outline.is_some() || self.unpaid.iter().enumerate().any(|(column, &cost)| cost > 0.0 && self.uses(column))
    }

    /// Whether any node may split on `column`.
    pub(super) fn uses(&self, column: usize) -> bool {
        self.columns.is_member[column] || self.controls.forced.iter().any(|forced| forced.column == column)
    }

    /// Whether `node` may choose `column`.
    pub(super) fn offers(&self, node: &NodeRules, column: usize) -> bool {
        self.columns.is_member[column]
            && self.could_draw(node, column)
            && self.controls.sampler.has_drawn(node.lottery, column)
    }

    /// Whether `node` draws from among columns that include this one of the tree's.
    fn could_draw(&self, node: &NodeRules, column: usize) -> bool {
        let Controls { sampler, interactions, .. } = &*self.controls;
        sampler.has_drawn(self.levels.get(node.depth).copied().flatten(), column)
            && interactions.as_ref().is_none_or(|it| it.allows(node.groups.as_deref(), self.controls.feature(column)))
    }

    /// Gives the next two buds the rules of the children of `cut.node`, which has the sums `total`.
    pub fn add_children(&mut self, total: Sums, split: &Candidate, cut: &Cut) {
        let (controls, parent) = (&*self.controls, &self.nodes[cut.node]);
        let (unpenalised, _) = parent.shape.children(total, split.left);
        let values = match self.subset_penalty {
            Some(_) if !split.is_forced() => {
                self.shape_of_sides(&parent.shape, split.column).children(total, split.left).0
            }
            _ => unpenalised,
        };
        let bounds = bounds_at_midpoint(parent.shape.bounds, values, direction_of(controls, split));
        let feature = controls.feature(split.column);
        let mut unread = parent.unread.clone();
        controls.metered.binary_search(&split.column).into_iter().for_each(|slot| unread[slot] = 0);
        let child = |side: usize| NodeRules {
            shape: parent.shape.of_child(unpenalised[side], bounds[side]).with_value(values[side]),
            depth: parent.depth + 1,
            forced: parent.forced.filter(|_| split.is_forced()).and_then(|at| controls.forced[at].children[side]),
            unread: unread.clone(),
            rows: [split.left, total - split.left][side].rows,
            groups: controls.interactions.as_ref().map(|it| it.narrow(parent.groups.as_deref(), feature)),
            lottery: None,
            column_draws: parent.column_draws.substream(side as u64),
            split_draws: parent.split_draws.substream(side as u64),
        };
        let children = [child(0), child(1)];
        self.nodes.extend(children);
        if let Some(outline) = &mut self.outline {
            outline.add(&self.controls, cut);
        }
    }

    /// Readies `buds` for a search. `rows_read` counts, for each metered column, the rows of one that are paid for.
    pub fn prepare(
        &mut self,
        buds: &[usize],
        rows_read: &(dyn Fn(usize) -> Vec<i64> + Sync),
        workers: &Workers,
    ) -> Result<()> {
        let (sampler, settings) = (&self.controls.sampler, &self.controls.settings);
        let columns = || self.columns.members.iter().copied();
        let deepest = buds.iter().map(|&bud| self.nodes[bud].depth).max().unwrap_or(0);
        for depth in self.levels.len()..=deepest {
            self.levels.push(sampler.draw(
                self.level_draws.substream(depth as u64),
                settings.colsample_level,
                columns(),
            ));
        }
        let (draws, counts) = (settings.colsample_node < 1.0, !self.controls.metered.is_empty());
        if draws || counts {
            let survey = |&bud: &usize| {
                let node = &self.nodes[bud];
                let open = columns().filter(|&column| self.could_draw(node, column));
                let lottery = sampler.draw(node.column_draws.substream(OWN), settings.colsample_node, open);
                (lottery, rows_read(bud))
            };
            let work = |&bud: &usize| {
                columns().len() * usize::from(draws) + self.nodes[bud].rows as usize * usize::from(counts)
            };
            let is_small = buds.iter().map(work).sum::<usize>() < WORK_TO_SHARE;
            let surveys = if is_small { buds.iter().map(survey).collect() } else { workers.map(buds, survey) };
            for (&bud, (lottery, mut read)) in buds.iter().zip(surveys) {
                if counts {
                    self.controls.data.group().sum(&mut read)?;
                }
                let node = &mut self.nodes[bud];
                node.lottery = lottery;
                // What is 0 already was read of all the rows, perhaps by a split above.
                let open = node.unread.iter_mut().zip(read).filter(|(unread, _)| **unread > 0);
                open.for_each(|(unread, read)| *unread = node.rows - read);
            }
        }
        for &bud in buds {
            self.update_bounds(bud);
        }
        Ok(())
    }

    /// Gives `bud` the bounds that its neighbours now set, if those count, and returns the old ones.
    fn update_bounds(&mut self, bud: usize) -> Bounds {
        let Shape { bounds: old, max_step, .. } = self.nodes[bud].shape;
        if let Some(outline) = &self.outline {
            let Bounds { low, high } = outline.bounds(bud, |other| self.nodes[other].shape.value);
            self.nodes[bud].shape.bounds = Bounds { low: low.max(-max_step), high: high.min(max_step) };
        }
        old
    }

    /// Whether `split` is still the best for `bud`, whose neighbours may have split since it was searched.
    pub fn still_stands(&mut self, bud: usize, total: Sums, split: &Candidate) -> bool {
        let (values, _) = self.shape_of_sides(&self.nodes[bud].shape, split.column).children(total, split.left);
        let (old, new) = (self.update_bounds(bud), self.nodes[bud].shape.bounds);
        // Tighter bounds make no split better, so one that they don't touch keeps its lead.
        new.low >= old.low && new.high <= old.high && values.iter().all(|&value| new.clamp(value) == value)
    }

    /// Notes that the model now reads `column`, and says whether that makes it cheaper.
    pub fn buy(&mut self, column: usize) -> bool {
        self.unpaid.get_mut(column).is_some_and(|cost| std::mem::take(cost) > 0.0)
    }

    /// What a split of `node` on `column` must pay, in the units of a gain.
    pub(super) fn cost(&self, node: &NodeRules, column: usize) -> f64 {
        let Controls { settings, metered, .. } = &*self.controls;
        let row_cost = entry(&settings.feature_row_costs, self.controls.feature(column), 0.0);
        let unread =
            if row_cost > 0.0 { metered.binary_search(&column).map_or(0, |slot| node.unread[slot]) } else { 0 };
        settings.split_cost * node.rows as f64 + entry(&self.unpaid, column, 0.0) + row_cost * unread as f64
    }
}

fn draw_for_tree(controls: &Controls, draws: Draws) -> Arc<ColumnSet> {
    let Controls { usable, sampler, settings, .. } = controls;
    let columns = || usable.members.iter().copied();
    let lottery = sampler.draw(draws, settings.colsample_tree, columns());
    if lottery.is_none() {
        return Arc::clone(usable);
    }
    let drawn = columns().filter(|&column| sampler.has_drawn(lottery, column));
    Arc::new(ColumnSet::new(drawn.collect(), usable.is_member.len()))
}

/// The order that `split` puts on its children. There is none between numbers and missing values.
fn direction_of(controls: &Controls, split: &Candidate) -> f64 {
    let last_value_bin = controls.schema().mapper_of_column(split.column).missing_bin().saturating_sub(1);
    if split.rule == BinRule::AtMost(last_value_bin) { 0.0 } else { controls.direction(split.column) }
}

/// The bounds of two children with these `values`, which keep all that grows from them in the order of `direction`.
pub(super) fn bounds_at_midpoint(bounds: Bounds, values: [f64; 2], direction: f64) -> [Bounds; 2] {
    let middle = values[0].midpoint(values[1]);
    let (below, above) = (Bounds { high: middle, ..bounds }, Bounds { low: middle, ..bounds });
    match direction {
        0.0 => [bounds; 2],
        1.0 => [below, above],
        _ => [above, below],
    }
}
