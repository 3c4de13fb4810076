//! Which leaves of a tree must stay above or below which, for it to be monotone.
//!
//! Two leaves are *neighbours* if an input can pass from one to the other by a change of one monotone feature from a
//! number to another. That feature is the one on which their paths part. A tree is monotone exactly when all
//! neighbours are in order.

use std::collections::BTreeMap;

use super::Controls;
use super::shape::Bounds;
use crate::BinSet;
use crate::learn::partition::Cut;

struct Fork {
    column: usize,
    direction: f64,
    /// The column's bins but for that of missing values.
    numbers: BinSet,
    sides: [BinSet; 2],
    left_child: usize,
}

/// The inputs that reach a node: for each column on its path, their bins.
#[derive(Default)]
struct Region(BTreeMap<usize, BinSet>);

impl Region {
    /// Those of `bins` that it has of `column`.
    fn within(&self, column: usize, bins: &BinSet) -> BinSet {
        self.0.get(&column).map_or_else(|| bins.clone(), |own| own.and(bins))
    }

    /// Returns what the column had before. `None` is all its bins.
    fn set(&mut self, column: usize, bins: Option<BinSet>) -> Option<BinSet> {
        match bins {
            Some(bins) => self.0.insert(column, bins),
            None => self.0.remove(&column),
        }
    }
}

/// The splits of a tree.
pub(crate) struct Outline {
    /// For each node; the root's is 0.
    parents: Vec<usize>,
    forks: Vec<Option<Fork>>,
}

impl Outline {
    pub fn new() -> Self {
        Self { parents: vec![0], forks: vec![None] }
    }

    /// Splits a leaf. Its children must be the next two nodes.
    pub fn add(&mut self, controls: &Controls, cut: &Cut) {
        let Cut { node, left_child, column, .. } = *cut;
        let missing_bin = controls.schema().mapper_of_column(column).missing_bin();
        let (all, left) = (BinSet::up_to(missing_bin), &cut.left_bins);
        let numbers = all.without(&BinSet::from_iter([missing_bin]));
        let (direction, sides) = (controls.direction(column), [left.clone(), all.without(left)]);
        self.forks[node] = Some(Fork { column, direction, numbers, sides, left_child });
        self.parents.extend([node; 2]);
        self.forks.extend([None, None]);
    }

    /// The values that `leaf` may take, while every other leaf keeps its `value`.
    pub(super) fn bounds(&self, leaf: usize, value: impl Fn(usize) -> f64) -> Bounds {
        let path = Vec::from_iter(
            std::iter::successors(Some(leaf), |&node| Some(self.parents[node])).take_while(|&node| node > 0),
        );
        let (mut region, mut partings) = (Region::default(), Vec::new());
        for &node in path.iter().rev() {
            let fork = self.forks[self.parents[node]].as_ref().expect("a parent has a split");
            let side = node - fork.left_child;
            if fork.direction != 0.0 {
                partings.push((fork, 1 - side, region.within(fork.column, &fork.sides[1 - side]).and(&fork.numbers)));
            }
            region.set(fork.column, Some(region.within(fork.column, &fork.sides[side])));
        }
        let mut bounds = Bounds::within(f64::INFINITY);
        for (fork, other_side, beyond) in partings {
            if !region.within(fork.column, &fork.numbers).is_empty() && !beyond.is_empty() {
                let own = region.set(fork.column, Some(beyond));
                let others_are_above = (other_side == 1) == (fork.direction > 0.0);
                self.for_leaves_in(&mut region, fork.left_child + other_side, |other| match others_are_above {
                    true => bounds.high = bounds.high.min(value(other)),
                    false => bounds.low = bounds.low.max(value(other)),
                });
                region.set(fork.column, own);
            }
        }
        bounds
    }

    /// Visits the leaves below `top` that some input in `region` reaches, and leaves `region` as it was.
    fn for_leaves_in(&self, region: &mut Region, top: usize, mut visit: impl FnMut(usize)) {
        enum Step {
            Enter(usize),
            Set(usize, Option<BinSet>),
        }
        let mut steps = vec![Step::Enter(top)];
        while let Some(step) = steps.pop() {
            let node = match step {
                Step::Enter(node) => node,
                Step::Set(column, bins) => {
                    region.set(column, bins);
                    continue;
                }
            };
            let Some(Fork { column, ref sides, left_child, .. }) = self.forks[node] else {
                visit(node);
                continue;
            };
            steps.push(Step::Set(column, region.0.get(&column).cloned()));
            for (child, bins) in (left_child..).zip(sides.iter().map(|side| region.within(column, side))) {
                if !bins.is_empty() {
                    steps.extend([Step::Enter(child), Step::Set(column, Some(bins))]);
                }
            }
        }
    }

    /// Moves the leaves' `values` into order. A leaf that is out of order with none stays as it is.
    ///
    /// Each becomes the midpoint of the greatest value at or below it and the least at or above it, which moves no
    /// leaf further than some leaf must move.
    pub fn put_in_order(&self, values: &mut [f64]) {
        let (leaves, mut raised, mut lowered) = (self.leaves_from_the_bottom(), values.to_vec(), values.to_vec());
        for &leaf in &leaves {
            raised[leaf] = raised[leaf].max(self.bounds(leaf, |other| raised[other]).low);
        }
        for &leaf in leaves.iter().rev() {
            lowered[leaf] = lowered[leaf].min(self.bounds(leaf, |other| lowered[other]).high);
            values[leaf] = raised[leaf].midpoint(lowered[leaf]);
        }
    }

    /// The leaves, each after all those that it must stay above.
    fn leaves_from_the_bottom(&self) -> Vec<usize> {
        let (mut leaves, mut waiting) = (Vec::new(), vec![0]);
        while let Some(node) = waiting.pop() {
            match self.forks[node] {
                Some(Fork { left_child: left, direction, .. }) => {
                    waiting.extend(if direction < 0.0 { [left, left + 1] } else { [left + 1, left] });
                }
                None => leaves.push(node),
            }
        }
        leaves
    }
}
