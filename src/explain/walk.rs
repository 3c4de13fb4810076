//! The kernel: one walk of a tree, down and up again, for a block of rows at a few points of the integral.
//!
//! Let each feature be known with chance t. A row then goes through the tree at random: at a split it follows its
//! value if the feature is known, and the cover if not. A feature's Shapley value is the derivative of the mean leaf
//! value by that feature's chance, integrated over t from 0 to 1. A pair's interaction is the mixed derivative.
//!
//! The path so far is evidence of whether a split's feature is known. If the row's value disagrees with it, the
//! feature is not. If it agrees, and the shares taken at that feature multiply to z, Bayes' rule gives
//!
//! ```text
//! known(t) = t / (t + z (1 - t))
//! left(t)  = share + pull known(t)     pull = agrees (goes_left - share)
//! ```
//!
//! for the chance of going left, and the split adds `reach left'(t) (left mean - right mean)` to the derivative. A row
//! enters only through `pull`, so the work on rows has no branch or division. Everything is a chance or a mean of
//! leaves, so no depth loses digits.

use super::lanes::Lanes;
use super::plan::{Fork, Plan, Test};
use super::quadrature::{POINTS, Points};
use crate::base::buffer::try_collect;
use crate::{Leaves, Result, Tree};

/// A number for each point and row.
type Grid<const ROWS: usize> = [Lanes<ROWS>; POINTS];

/// A split on the current path.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Frame<const ROWS: usize> {
    /// The chance of getting here, until [`Self::ascend`].
    reach: Grid<ROWS>,
    /// The chance of going left from here.
    left: Grid<ROWS>,
    /// The mean leaf value under each child.
    means: [Grid<ROWS>; 2],
    /// For each child, 1 where the row's value agrees with every split on this feature down to it, and otherwise 0.
    agrees: [Lanes<ROWS>; 2],
    pull: Lanes<ROWS>,
    /// known'(t), times the point's weight.
    slopes: Lanes<POINTS>,
    /// For interactions: the derivative by this feature of the logarithm of `reach` below here, for a row that agrees.
    growth: Lanes<POINTS>,
    /// The child that the walk is in.
    side: usize,
    /// Its place among the tree's forks.
    fork: usize,
}

/// One thread's place in a tree.
pub(super) struct Walk<const ROWS: usize> {
    /// By level. Level 0 stands for the empty path: every row agrees with it and goes left, to the root.
    frames: Vec<Frame<ROWS>>,
    /// For interactions: the level of the last split on each of the path's distinct features, and its column.
    partners: Vec<(u32, u32)>,
}

/// The place of a pair of columns in a triangle. A column paired with itself holds its SHAP value.
#[inline(always)]
pub(super) fn pair(a: usize, b: usize) -> usize {
    a.max(b) * (a.max(b) + 1) / 2 + a.min(b)
}

impl<const ROWS: usize> Walk<ROWS> {
    pub fn new(plan: &Plan) -> Result<Self> {
        let ones = [Lanes::ONE; POINTS];
        let start = Frame {
            reach: ones,
            left: ones,
            means: [ones; 2],
            agrees: [Lanes::ONE; 2],
            pull: Lanes::ZERO,
            slopes: Lanes::ZERO,
            growth: Lanes::ZERO,
            side: 0,
            fork: 0,
        };
        let frames = try_collect(std::iter::repeat_n(start, plan.levels + 1))?;
        Ok(Self { frames, partners: vec![(0, 0); 2 * plan.rules.len()] })
    }

    /// Adds the integral's terms at `points` to `sums`: one for each column, or with `PAIRS` for each [`pair`].
    /// Of vector leaves, it takes the values at `offset`.
    #[inline(always)]
    pub fn run<const PAIRS: bool>(
        &mut self,
        tree: &Tree,
        offset: usize,
        forks: &[Fork],
        points: &Points,
        columns: &[Lanes<ROWS>],
        sums: &mut [Lanes<ROWS>],
    ) {
        // A lone row leaves the vector to the points, so the weightless ones cost nothing. They change no bit.
        let count = if ROWS == 1 { POINTS } else { points.count.min(POINTS) };
        let disagreeing_growth = Lanes::splat(-1.0) / points.unknown;
        for (index, fork) in forks.iter().enumerate() {
            let level = fork.level as usize;
            let parent = &mut self.frames[level - 1];
            parent.side = usize::from(fork.is_right);
            if PAIRS {
                parent.set_growth(&forks[parent.fork], points);
                self.partners[usize::from(fork.rank)] = (fork.level, fork.column);
            }
            let earlier = &self.frames[fork.earlier_level as usize];
            let agrees = earlier.agrees[earlier.side];
            let (parent, frame) = self.parent_and_frame(level);
            frame.fork = index;
            frame.read_rows(tree, fork, agrees, &columns[fork.column as usize]);
            frame.read_leaves(tree, fork, offset);
            frame.descend(parent, fork, points, count);

            for level in (forks.get(index + 1).map_or(1, |next| next.level as usize)..level + 1).rev() {
                let (parent, frame) = self.parent_and_frame(level);
                frame.ascend(parent, count);
                let (fork, derivative) = (&forks[frame.fork], frame.derivative(Lanes::ONE, count));
                let column = fork.column as usize;
                let sum = &mut sums[if PAIRS { pair(column, column) } else { column }];
                *sum = *sum + derivative;
                if PAIRS {
                    self.add_pairs(fork, disagreeing_growth, count, sums);
                    self.partners[usize::from(fork.rank)].0 = fork.earlier_level;
                }
            }
        }
    }

    /// Adds the mixed derivatives of `fork` with the other features on its path, which act only through its reach.
    #[inline(always)]
    fn add_pairs(&self, fork: &Fork, disagreeing_growth: Lanes<POINTS>, count: usize, sums: &mut [Lanes<ROWS>]) {
        let frame = &self.frames[fork.level as usize];
        let disagreeing = frame.derivative(disagreeing_growth, count);
        for &(level, column) in &self.partners[..fork.distinct.into()] {
            if column != fork.column {
                let partner = &self.frames[level as usize];
                let agreeing = frame.derivative(partner.growth, count);
                let sum = &mut sums[pair(fork.column as usize, column as usize)];
                *sum = *sum + (disagreeing + partner.agrees[partner.side] * (agreeing - disagreeing));
            }
        }
    }

    #[inline(always)]
    fn parent_and_frame(&mut self, level: usize) -> (&mut Frame<ROWS>, &mut Frame<ROWS>) {
        let (above, below) = self.frames.split_at_mut(level);
        (&mut above[level - 1], &mut below[0])
    }
}

impl<const ROWS: usize> Frame<ROWS> {
    #[inline(always)]
    fn read_rows(&mut self, tree: &Tree, fork: &Fork, agrees: Lanes<ROWS>, column: &Lanes<ROWS>) {
        let goes_left = match fork.test {
            Test::AtMost { threshold, missing_left } => {
                column.indicate(|value| (value <= threshold) | (value.is_nan() & missing_left))
            }
            Test::Below { threshold, missing_left } => {
                column.indicate(|value| ((value as f32) < threshold) | (value.is_nan() & missing_left))
            }
            Test::Other => {
                let split = fork.split(tree);
                column.indicate(|value| split.goes_left(value))
            }
        };
        self.agrees = [agrees * goes_left, agrees - agrees * goes_left];
        self.pull = agrees * (goes_left - fork.left_share);
    }

    #[inline(always)]
    fn read_leaves(&mut self, tree: &Tree, fork: &Fork, offset: usize) {
        let values = match tree.leaves {
            Leaves::Vectors(_) => fork.split(tree).children.map(|child| tree.values(child)[offset]),
            Leaves::Constant | Leaves::Linear(_) => fork.values,
        };
        for (side, value) in values.into_iter().enumerate() {
            // A split's mean is overwritten later, and for a lone row a store is cheaper than a branch.
            if ROWS == 1 || fork.leaves[side] {
                self.means[side] = [Lanes::splat(value); POINTS];
            }
        }
    }

    #[inline(always)]
    fn descend(&mut self, parent: &Self, fork: &Fork, points: &Points, count: usize) {
        let inverse = Lanes::ONE / (points.known + points.unknown * fork.earlier_share);
        let known = points.known * inverse;
        self.slopes = points.weights * fork.earlier_share * inverse * inverse;
        let is_right = f64::from(fork.is_right);
        for point in 0..count {
            self.reach[point] = parent.reach[point] * (parent.left[point] - is_right).abs();
            self.left[point] = self.pull * known.0[point] + fork.left_share;
        }
    }

    /// Hands the mean up to `parent`, and turns `reach` into each point's term of the integral, short of `pull`.
    #[inline(always)]
    fn ascend(&mut self, parent: &mut Self, count: usize) {
        for (point, mean) in parent.means[parent.side][..count].iter_mut().enumerate() {
            let gap = self.means[0][point] - self.means[1][point];
            *mean = self.means[1][point] + self.left[point] * gap;
            self.reach[point] = self.reach[point] * gap * self.slopes.0[point];
        }
    }

    /// After [`Self::ascend`], the split's part of the derivative: summed over the points, each times its factor.
    #[inline(always)]
    fn derivative(&self, factors: Lanes<POINTS>, count: usize) -> Lanes<ROWS> {
        let mut sum = Lanes::ZERO;
        for point in 0..count {
            sum = sum + self.reach[point] * factors.0[point];
        }
        self.pull * sum
    }

    #[inline(always)]
    fn set_growth(&mut self, fork: &Fork, points: &Points) {
        let share = fork.earlier_share * [fork.left_share, 1.0 - fork.left_share][self.side];
        self.growth = Lanes::splat(1.0 - share) / (points.known + points.unknown * share);
    }
}
