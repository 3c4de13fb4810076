//! All that explaining needs of a forest and that no row changes. A range of rounds is planned anew at each call,
//! so planning takes one pass and avoids branches that the shape of a tree decides.

use std::ops::Range;

use super::quadrature::{self, Points};
use crate::base::buffer::{try_collect, try_with_capacity};
use crate::base::error::ensure;
use crate::base::limits::MAX_PATH_FEATURES;
use crate::simd::prefetch;
use crate::{Error, Forest, Leaves, Node, Reading, Result, Rule, Split, Tree};

/// How a fork tells which rows go left. The usual rules are copied here, so that a walk need not visit the forest.
#[derive(Clone, Copy)]
pub(super) enum Test {
    AtMost {
        threshold: f64,
        missing_left: bool,
    },
    Below {
        threshold: f32,
        missing_left: bool,
    },
    /// By [`Split::goes_left`].
    Other,
}

/// A split, with what the path to it says of its feature.
pub(super) struct Fork {
    /// Its place in [`Tree::nodes`].
    pub node: u32,
    pub test: Test,
    /// Each child's [`Node::value`].
    pub values: [f64; 2],
    /// Which of its children are leaves.
    pub leaves: [bool; 2],
    /// The left child's share of the cover.
    pub left_share: f64,
    /// The product of the shares that the path took at earlier splits on this feature.
    pub earlier_share: f64,
    /// Its feature's place in [`Plan::features`].
    pub column: u32,
    /// 1 for a root.
    pub level: u32,
    /// The level of the last split above it on this feature, or 0.
    pub earlier_level: u32,
    /// Its feature's place among the path's distinct features, in order of appearance.
    pub rank: u16,
    /// The number of those, its own included.
    pub distinct: u16,
    /// Whether it is its parent's right child.
    pub is_right: bool,
}

impl Fork {
    #[inline(always)]
    pub fn split<'a>(&self, tree: &'a Tree) -> &'a Split {
        tree.nodes[self.node as usize].split.as_ref().expect("a fork is a split")
    }
}

/// A tree that has splits.
pub(super) struct TreePlan {
    /// Its place in [`Forest::trees`].
    pub tree: usize,
    pub forks: Range<usize>,
    /// Its place in [`Plan::rules`].
    pub rule: usize,
}

pub(crate) struct Plan {
    pub(super) trees: Vec<TreePlan>,
    /// Each tree's splits, depth first.
    pub(super) forks: Vec<Fork>,
    /// The features that some split reads.
    pub features: Vec<usize>,
    /// At `n`, the rule of `n` points, if a tree needs it.
    pub(super) rules: Vec<Vec<Points>>,
    /// The highest level of any fork.
    pub levels: usize,
    /// Each output's raw score when no feature is known.
    pub expected: Vec<f64>,
}

/// What planning remembers as it goes down a tree.
struct Descent {
    /// For each feature, its column, if it has one yet, and the level of the path's last split on it.
    features: Vec<(Option<u32>, u32)>,
    /// By level. Level 0 stands for the empty path.
    path: Vec<Ancestor>,
    /// A stack of the splits still to visit.
    pending: Vec<Visit>,
}

#[derive(Clone, Copy, Default)]
struct Ancestor {
    feature: usize,
    earlier_level: u32,
    rank: u16,
    distinct: u16,
    /// [`Fork::earlier_share`] for the next split on its feature.
    share: f64,
}

#[derive(Clone, Copy, Default)]
struct Visit {
    node: usize,
    level: u32,
    is_right: bool,
    /// The parent's [`Ancestor::share`] on this side.
    share: f64,
    /// The product of all the shares from the root.
    reach: f64,
}

impl Plan {
    pub fn new(forest: &Forest, trees: Range<usize>) -> Result<Self> {
        let chosen = &forest.trees[trees.clone()];
        let splits = chosen.iter().map(|tree| tree.nodes.len() / 2);
        let most_splits = splits.clone().max().unwrap_or(0);
        let mut plan = Self {
            trees: try_with_capacity(chosen.len())?,
            forks: try_with_capacity(splits.sum())?,
            features: Vec::new(),
            rules: Vec::new(),
            levels: 0,
            expected: try_collect(forest.starting_scores.iter().copied())?,
        };
        let mut descent = Descent {
            features: try_collect(std::iter::repeat_n((None, 0), forest.features))?,
            path: try_collect(std::iter::repeat_n(Ancestor::default(), most_splits + 1))?,
            pending: try_collect(std::iter::repeat_n(Visit::default(), most_splits + 1))?,
        };
        for index in trees {
            let fault = |cause| Error::Unsupported(format!("tree {index} has no SHAP values: {cause}"));
            plan.add(forest, index, &mut descent).map_err(fault)?;
        }
        Ok(plan)
    }

    fn add(&mut self, forest: &Forest, index: usize, descent: &mut Descent) -> Result<()> {
        let (tree, cover) = (&forest.trees[index], forest.cover);
        let is_linear = matches!(tree.leaves, Leaves::Linear(_));
        ensure!(!is_linear, Unsupported, "it has linear leaves, and TreeSHAP needs constant ones");
        let expected = &mut self.expected[tree.output..];
        let mut expect = |node: usize, chance: f64| {
            expected.iter_mut().zip(tree.values(node)).for_each(|(sum, value)| *sum += chance * value);
        };
        if tree.nodes.len() == 1 {
            expect(0, 1.0);
            return Ok(());
        }
        let (features, path, pending) = (&mut descent.features[..], &mut descent.path[..], &mut descent.pending[..]);
        let (first, mut most_distinct, mut waiting) = (self.forks.len(), 0, 1);
        let (has_vectors, mut mean) = (matches!(tree.leaves, Leaves::Vectors(_)), 0.0);
        let mut ahead = forest.trees.get(index + 1).unwrap_or(tree).nodes.as_ptr();
        pending[0] = Visit { node: 0, level: 1, is_right: false, share: 1.0, reach: 1.0 };
        while waiting > 0 {
            waiting -= 1;
            let Visit { node, level, is_right, share, reach } = pending[waiting];
            // The walk jumps about among the nodes, so the next tree's are loaded meanwhile.
            (0..2 * size_of::<Node>()).step_by(64).for_each(|offset| prefetch(ahead.wrapping_byte_add(offset)));
            ahead = ahead.wrapping_add(2);
            let split = tree.nodes[node].split.as_ref().expect("only splits are visited");
            let (left, right) = (&tree.nodes[split.children[0]], &tree.nodes[split.children[1]]);
            let left_share = left_share(cover.of(left), cover.of(right), tree.nodes[node].id)?;

            let (column, last_level) = &mut features[split.feature];
            let column = *column.get_or_insert_with(|| {
                self.features.push(split.feature);
                self.features.len() as u32 - 1
            });
            let earlier_level = std::mem::replace(last_level, level);
            path[level as usize - 1].share = share;
            let (earlier, above) = (path[earlier_level as usize], path[level as usize - 1].distinct);
            let is_new = earlier_level == 0;
            let (rank, distinct) = (earlier.rank + above * u16::from(is_new), above + u16::from(is_new));
            ensure!(
                usize::from(distinct) <= MAX_PATH_FEATURES,
                Unsupported,
                "a path reads more than {MAX_PATH_FEATURES} distinct features, which is the limit"
            );
            path[level as usize] = Ancestor { feature: split.feature, earlier_level, rank, distinct, share: 1.0 };
            most_distinct = most_distinct.max(distinct);
            self.levels = self.levels.max(level as usize);

            let leaves = [left.split.is_none(), right.split.is_none()];
            self.forks.push(Fork {
                node: node as u32,
                test: Test::of(split),
                values: [left.value, right.value],
                leaves,
                left_share,
                earlier_share: earlier.share,
                column,
                level,
                earlier_level,
                rank,
                distinct,
                is_right,
            });
            for (side, share) in [(1, 1.0 - left_share), (0, left_share)] {
                let (node, reach, share) = (split.children[side], reach * share, earlier.share * share);
                let chance = reach * f64::from(leaves[side]);
                if has_vectors {
                    expect(node, chance)
                } else {
                    mean += chance * [left, right][side].value
                }
                pending[waiting] = Visit { node, level: level + 1, is_right: side == 1, share, reach };
                waiting += usize::from(!leaves[side]);
            }
            let next_level = waiting.checked_sub(1).map_or(1, |top| pending[top].level);
            for done in path[next_level as usize..level as usize + 1].iter().rev() {
                features[done.feature].1 = done.earlier_level;
            }
        }
        self.expected[tree.output] += mean;

        // A leaf's chance has a linear factor for each distinct feature, and a derivative takes one away.
        let rule = usize::from(most_distinct).div_ceil(2);
        self.rules.resize(self.rules.len().max(rule + 1), Vec::new());
        if self.rules[rule].is_empty() {
            self.rules[rule] = quadrature::rule(rule);
        }
        self.trees.push(TreePlan { tree: index, forks: first..self.forks.len(), rule });
        Ok(())
    }
}

impl Test {
    #[inline]
    fn of(&Split { reading, ref rule, missing_left, .. }: &Split) -> Self {
        match (reading, rule) {
            (Reading::Exact, &Rule::AtMost(threshold)) => Self::AtMost { threshold, missing_left },
            (Reading::Exact, &Rule::Below(threshold)) => Self::Below { threshold, missing_left },
            _ => Self::Other,
        }
    }
}

/// The parent's own cover plays no part, so that the shares add up to 1 whatever it is.
#[inline]
fn left_share(left: f64, right: f64, parent: u32) -> Result<f64> {
    ensure!(
        left >= 0.0 && right >= 0.0 && (left + right).is_finite(),
        Unsupported,
        "the children of node {parent} have the covers {left} and {right}; they must be finite and 0 or more"
    );
    Ok(if left + right > 0.0 { left / (left + right) } else { 0.5 })
}
