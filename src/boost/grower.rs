//! A round's trees: growing each, giving its leaves their values, and adding it to the training scores.

use std::collections::BTreeSet;
use std::ops::Range;

use once_cell::race::OnceBox;

use super::round::Plan;
use super::sampling::Sample;
use super::{Booster, CancelToken, Learner, linear_leaves};
use crate::base::buffer::{Buffer, try_push};
use crate::base::workers::{Workers, ranges};
use crate::dataset::Targets;
use crate::learn::{GrownTree, Replayer, RowFilter, TreeLearner, TreeTask, bounded};
use crate::objective::{LeafFitter, Loss, Units};
use crate::{GradientPair, Leaves, Node, Params, Result, Tree};

struct Grower<'a> {
    params: &'a Params,
    plan: &'a Plan,
    workers: &'a Workers,
    token: &'a CancelToken,
    /// `None` if the derivatives are the caller's.
    loss: Option<&'a dyn Loss>,
    units: Units,
    sample: Sample<'a>,
    targets: &'a Targets,
    centre: &'a [f64],
    /// What an absent sparse entry stands for.
    absent: f64,
    infinite_features: &'a OnceBox<BTreeSet<usize>>,
    learner: &'a mut TreeLearner,
    replayer: &'a mut Replayer,
    trees: &'a mut Vec<Tree>,
    /// The first outputs, whose scores may have changed, and whose old scores are where their pairs were.
    saved: usize,
}

/// Where a round's derivatives come from.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    /// The booster's own loss.
    Own,
    /// The caller.
    Caller,
    /// A graph, with the loss that takes the scores as they are, if there is just that one.
    Graph(Option<&'a dyn Loss>),
}

/// The part of the round's arrays that one tree is for: one output's, or with vector leaves all.
struct Lane<'a> {
    outputs: Range<usize>,
    pairs: &'a mut [f64],
    scores: &'a mut [f64],
    basis: Option<&'a [f64]>,
}

impl Booster {
    /// Adds a round's trees to the forest and the training scores. Unless that gives `true`, both are as they were.
    pub(super) fn grow_trees(&mut self, workers: &Workers, plan: &Plan, units: Units, source: Source) -> Result<bool> {
        let (outputs, settled, sheet) = (self.outputs(), self.ledger.settled_trees(), &mut self.sheets[0]);
        let Learner::Host(learner) = &mut self.learner else {
            return self.grow_on_device(workers, plan, units, source);
        };
        self.sampler.weigh(plan.number, bytemuck::cast_slice_mut(&mut self.pairs), units, self.isa, workers)?;
        let (rows, basis, scores) =
            (sheet.data().rows(), plan.has_basis.then_some(&sheet.basis), sheet.scores.write()?);
        let mut grower = Grower {
            params: &self.params,
            plan,
            workers,
            token: &self.control.token,
            loss: match source {
                Source::Own => Some(&*self.loss),
                Source::Caller => None,
                Source::Graph(loss) => loss,
            },
            units,
            sample: self.sampler.draw(plan.number, self.isa),
            targets: &sheet.targets,
            centre: &self.centre,
            absent: self.ledger.forest.absent_value(),
            infinite_features: &self.infinite_features,
            learner,
            replayer: &mut sheet.replayer,
            trees: &mut self.ledger.forest.trees,
            saved: 0,
        };
        let mut outcome = Ok(true);
        let width = if self.params.boosting.vector_leaves { outputs } else { 1 };
        let lanes = self.pairs.chunks_mut(width * rows).zip(scores.chunks_mut(width * rows));
        for (own, (pairs, scores)) in ranges(outputs, width).zip(lanes) {
            let (is_last, basis) = (own.end == outputs, basis.map(|basis| &basis[own.start * rows..own.end * rows]));
            let lane = Lane { outputs: own, pairs, scores, basis };
            outcome = match self.params.boosting.parallel_trees {
                _ if matches!(source, Source::Graph(None)) && lane.is_flat() => Ok(grower.stand_still(lane)),
                1 => grower.grow_one(lane, is_last),
                _ => grower.grow_several(lane),
            };
            if !matches!(outcome, Ok(true)) {
                grower.trees.truncate(settled);
                break;
            }
        }
        if !matches!(outcome, Ok(true)) {
            scores[..grower.saved * rows].copy_from_slice(&self.pairs[..grower.saved * rows]);
        }
        outcome
    }
}

impl Lane<'_> {
    fn is_flat(&self) -> bool {
        bytemuck::cast_slice::<_, GradientPair>(self.pairs).iter().all(|pair| pair.hessian == 0.0)
    }
}

impl Grower<'_> {
    /// Adds trees that are a single leaf of 0.
    fn stand_still(&mut self, mut lane: Lane) -> bool {
        self.save(&mut lane);
        let leaf = Node { id: 0, value: 0.0, rows: self.targets.rows() as u64, hessian: 0.0, split: None };
        let tree =
            |output| Tree { round: self.plan.number, output, nodes: vec![leaf.clone()], leaves: Leaves::Constant };
        self.trees.extend((0..self.params.boosting.parallel_trees).flat_map(|_| lane.outputs.clone()).map(tree));
        !self.is_cancelled()
    }

    fn is_cancelled(&self) -> bool {
        self.targets.group().any(self.token.is_cancelled())
    }

    fn grow_one(&mut self, mut lane: Lane, is_last: bool) -> Result<bool> {
        if self.is_cancelled() {
            return Ok(false);
        }
        let grown = self.grow(lane.outputs.clone(), 0, lane.pairs, lane.basis.unwrap_or(lane.scores))?;
        // Only a disk can fail once a last tree with constant leaves has been grown.
        if !is_last || self.params.boosting.linear_leaves || self.learner.data().is_on_disk() {
            self.save(&mut lane);
        }
        self.shrink_dropped(&mut lane);
        self.add(grown, lane.scores).map(|()| true)
    }

    fn grow_several(&mut self, mut lane: Lane) -> Result<bool> {
        let (source, mut pairs) = (Buffer::copy_of(lane.pairs)?, Buffer::zeroed(lane.pairs.len())?);
        self.save(&mut lane);
        self.shrink_dropped(&mut lane);
        for member in 0..self.params.boosting.parallel_trees {
            if self.is_cancelled() {
                return Ok(false);
            }
            pairs.copy_from_slice(&source);
            let grown = self.grow(lane.outputs.clone(), member, &mut pairs, lane.basis.unwrap_or(lane.pairs))?;
            self.add(grown, lane.scores)?;
        }
        Ok(true)
    }

    fn save(&mut self, lane: &mut Lane) {
        let run = self.workers.run_rows(lane.pairs.len());
        self.workers
            .map(lane.pairs.chunks_mut(run).zip(lane.scores.chunks(run)), |(old, scores)| old.copy_from_slice(scores));
        self.saved = lane.outputs.end;
    }

    fn shrink_dropped(&self, lane: &mut Lane) {
        if let (Some(dropped), Some(basis)) = (&self.plan.dropped, lane.basis) {
            dropped.blend(basis, lane.scores);
        }
    }

    /// Grows one `member` of the parallel trees, on the `pairs` that were derived at `scores`: a tree for each output.
    fn grow(
        &mut self,
        outputs: Range<usize>,
        member: usize,
        pairs: &mut [f64],
        scores: &[f64],
    ) -> Result<Vec<GrownTree>> {
        let (members, pairs) = (self.params.boosting.parallel_trees, bytemuck::cast_slice_mut(pairs));
        let (sample, flag_rows) = (&self.sample, |rows, flags: &mut [u8]| self.sample.flag_rows(member, rows, flags));
        let filter: RowFilter = if sample.leaves_rows_out() { Some(&flag_rows) } else { None };
        let task = task(self.params, self.plan, (self.loss, self.units), outputs.clone(), member);
        let task @ TreeTask { learning_rate, default_max_step, .. } = TreeTask { earlier: self.trees, ..task };
        let mut trees = match outputs.len() {
            1 => vec![self.learner.grow(self.workers, pairs, filter, &task)?],
            _ => self.learner.grow_vectors(self.workers, pairs, filter, &task)?,
        };
        let fitter = self.loss.and_then(Loss::leaf_fitter);
        // A sample that was drawn by its gradients is not fair to a line search, which therefore sees every row.
        let (shape, sees_all) = (&trees[0].tree, fitter.is_some() && sample.follows_gradients());
        let leaves = sees_all.then(|| self.replayer.leaves(self.workers, shape)).transpose()?;
        let all_rows = leaves.map(|leaves| rows_by_node(&leaves, shape.nodes.len(), self.targets)).transpose()?;
        for ((output, grown), scores) in outputs.zip(&mut trees).zip(scores.chunks(self.targets.rows())) {
            (grown.tree.round, grown.tree.output) = (self.plan.number, output);
            let is_zero = zero_if_stump(&mut grown.tree, self.params);
            if let Some(fitter) = fitter.filter(|_| !is_zero) {
                self.fit_leaves(fitter, grown, scores, all_rows.as_deref(), learning_rate)?;
                self.learner.restrain(grown, &task);
            } else if self.params.boosting.linear_leaves && !is_zero {
                let values = self.learner.data().values().expect("linear leaves were checked to have values");
                let ridge =
                    linear_leaves::Ridge::new(self.params, self.units, learning_rate, default_max_step, self.absent);
                let rows_of = |leaf| self.learner.rows_of(grown, leaf);
                let infinite = self
                    .infinite_features
                    .get_or_try_init(|| linear_leaves::infinite_features(&values).map(Box::new))?;
                grown.tree.leaves = ridge.fit_tree(&grown.tree, (&values, infinite), pairs, rows_of, self.workers)?;
            }
            if let Some(centre) = self.centre.get(output) {
                grown.tree.shift(centre / members as f64);
            }
            if self.params.boosting.f32_leaves {
                round_to_f32(&mut grown.tree)?;
            }
        }
        Ok(trees)
    }

    fn fit_leaves(
        &self,
        fitter: &dyn LeafFitter,
        grown: &mut GrownTree,
        scores: &[f64],
        all_rows: Option<&[Vec<usize>]>,
        rate: f64,
    ) -> Result<()> {
        let Tree { output, nodes, .. } = &grown.tree;
        let leaves = Vec::from_iter((0..nodes.len()).filter(|&node| nodes[node].split.is_none()));
        let step = |&leaf: &usize| match all_rows {
            Some(rows) => fitter.best_step(*output, scores, &rows[leaf]),
            None => fitter.best_step(*output, scores, &self.learner.rows_of(grown, leaf)?),
        };
        // The workers of a group must meet leaf by leaf, on their calling threads.
        let steps = match self.targets.group().is_alone() {
            true => self.workers.map(&leaves, step).into_iter().collect::<Result<Vec<_>>>(),
            false => leaves.iter().map(step).collect(),
        }?;
        for (leaf, step) in leaves.into_iter().zip(steps) {
            grown.tree.nodes[leaf].value = bounded(rate * step)?;
        }
        Ok(())
    }

    fn add(&mut self, grown: Vec<GrownTree>, scores: &mut [f64]) -> Result<()> {
        match grown[0].tree.leaves {
            Leaves::Linear(_) => self.replayer.add_to_output(self.workers, &[(&grown[0].tree, 1.0)], scores)?,
            _ => self.learner.add_to_scores(self.workers, &grown, scores)?,
        }
        self.trees.extend(grown.into_iter().map(|grown| grown.tree));
        Ok(())
    }
}

/// What is asked of one `member` of the parallel trees for some `outputs`, which follows no earlier trees. There is no
/// `loss` if the derivatives are the caller's.
pub(super) fn task(
    params: &Params,
    plan: &Plan,
    (loss, units): (Option<&dyn Loss>, Units),
    outputs: Range<usize>,
    member: usize,
) -> TreeTask<'static> {
    let members = params.boosting.parallel_trees;
    TreeTask {
        round: plan.number,
        place: outputs.start * members + member,
        earlier: &[],
        learning_rate: plan.learning_rate / members as f64,
        default_max_step: loss.map_or(0.0, Loss::max_step),
        hessian_spread: loss.and_then(|loss| outputs.map(|it| loss.hessian_spread(it)).max()).unwrap_or(0),
        units,
    }
}

/// Applies `zero_stumps`, and says whether that has settled the tree's value.
pub(super) fn zero_if_stump(tree: &mut Tree, params: &Params) -> bool {
    let applies = params.boosting.zero_stumps && tree.nodes.len() == 1;
    if applies {
        tree.nodes[0].value = 0.0;
    }
    applies
}

/// For each of a tree's `nodes`, the rows of some weight whose leaf it is.
pub(super) fn rows_by_node(leaves: &[u32], nodes: usize, targets: &Targets) -> Result<Vec<Vec<usize>>> {
    let mut rows = vec![Vec::new(); nodes];
    for (row, &leaf) in leaves.iter().enumerate().filter(|&(row, _)| targets.weight(row) > 0.0) {
        try_push(&mut rows[leaf as usize], row)?;
    }
    Ok(rows)
}

pub(super) fn round_to_f32(tree: &mut Tree) -> Result<()> {
    tree.nodes.iter_mut().try_for_each(|node| bounded(f64::from(node.value as f32)).map(|value| node.value = value))
}
