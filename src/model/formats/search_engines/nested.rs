//! Trees as nested comparisons.
//!
//! A split of more than two runs, such as a set of categories, becomes a binary search among them. Nested JSON can't
//! share a child, so each run gets a copy, less the branches that its rows can't reach.

use std::ops::Range;

use super::json_name;
use crate::base::buffer::try_collect;
use crate::base::error::ensure;
use crate::base::limits::MAX_SEARCH_ENGINE_DEPTH;
use crate::model::formats::runs::Runs;
use crate::model::sink::Sink;
use crate::{Forest, Leaves, Link, Result, Tree};

/// Copies may make a model this many times as large, and this many nodes more.
const MOST_GROWTH: usize = 8;
const SPARE_NODES: usize = 1 << 19;

/// How an engine spells a tree.
pub(super) trait Dialect {
    const ENGINE: &str;
    const AROUND_TREE: [&str; 2];
    /// What follows a branch's low child, and its high one.
    const AFTER_CHILDREN: [&str; 2];

    fn leaf(id: usize, value: f32) -> String;

    /// A branch, up to its low child.
    fn branch(branch: &Branch) -> String;
}

pub(super) struct Branch<'a> {
    pub id: usize,
    pub depth: usize,
    /// The feature's name, as a JSON string.
    pub name: &'a str,
    pub at_most: f32,
    pub missing_low: bool,
    /// The ids of the low and the high child.
    pub children: [usize; 2],
}

/// Writes the starting score and then the trees, a line each, with commas between.
pub(super) fn write_trees<D: Dialect>(forest: &Forest, out: &mut Sink) -> Result<()> {
    let slope = if let Link::ScaledSigmoid(slope) = forest.link { slope } else { 1.0 };
    let scale = slope / if forest.averages_rounds { forest.rounds().max(1) as f64 } else { 1.0 };
    let nodes: usize = forest.trees.iter().map(|tree| tree.nodes.len()).sum();
    let reach = try_collect((0..forest.features).map(|_| Reach::ANY))?;
    let mut writer =
        Writer { out, forest, scale, reach, steps: 0, most_steps: MOST_GROWTH * nodes + SPARE_NODES, last_id: 0 };

    let [open, close] = D::AROUND_TREE;
    writer.out.push(open)?;
    writer.leaf::<D>(0, forest.starting_scores[0])?;
    for (index, tree) in forest.trees.iter().enumerate() {
        let runs = try_collect(tree.nodes.iter().map(|node| node.split.as_ref().map(Runs::of)))?;
        write!(writer.out, "{close},\n{open}")?;
        writer.last_id = 0;
        writer.node::<D>(&Source { index, tree, runs }, 0, 0, 0)?;
    }
    writer.out.push(close)
}

/// The values of a feature that can reach the place being written.
#[derive(Clone, Copy)]
struct Reach {
    /// The least and the greatest, if any that is not missing can.
    values: Option<(f32, f32)>,
    missing: bool,
}

impl Reach {
    const ANY: Self = Self { values: Some((f32::NEG_INFINITY, f32::INFINITY)), missing: true };

    /// The runs that these values are in, with one for missing values to follow.
    fn among(self, runs: &Runs) -> Range<usize> {
        let Some((least, greatest)) = self.values else {
            let run = usize::from(!runs.leads_to_missing(0..1));
            return run..run + 1;
        };
        match runs.run_of(least)..runs.run_of(greatest) + 1 {
            among if !self.missing || runs.leads_to_missing(among.clone()) => among,
            Range { start: 0, end } => 0..end + 1,
            Range { start, end } => start - 1..end,
        }
    }

    /// What goes to the low and to the high side of a comparison.
    fn divide(self, at_most: f32, missing_low: bool) -> [Self; 2] {
        let low = self.values.filter(|&(least, _)| least <= at_most).map(|(least, most)| (least, most.min(at_most)));
        let high =
            self.values.filter(|&(_, most)| most > at_most).map(|(least, most)| (least.max(at_most.next_up()), most));
        [
            Self { values: low, missing: self.missing && missing_low },
            Self { values: high, missing: self.missing && !missing_low },
        ]
    }
}

struct Source<'a> {
    index: usize,
    tree: &'a Tree,
    /// For each node that is not a leaf.
    runs: Vec<Option<Runs>>,
}

struct Writer<'a> {
    out: &'a mut Sink,
    forest: &'a Forest,
    scale: f64,
    reach: Vec<Reach>,
    /// The nodes that have been written or skipped.
    steps: usize,
    most_steps: usize,
    last_id: usize,
}

impl Writer<'_> {
    /// Writes the subtree at `node`. The recursion ends at [`MAX_SEARCH_ENGINE_DEPTH`].
    fn node<D: Dialect>(&mut self, source: &Source, mut node: usize, id: usize, depth: usize) -> Result<()> {
        while let Some(runs) = &source.runs[node] {
            let among = self.reach[runs.feature].among(runs);
            if among.len() > 1 {
                return self.search::<D>(source, runs, among, id, depth);
            }
            self.count_step::<D>()?;
            node = runs.children[among.start];
        }
        let value = match &source.tree.leaves {
            Leaves::Linear(formulas) => formulas[node].constant,
            Leaves::Constant | Leaves::Vectors(_) => source.tree.values(node)[0],
        };
        self.leaf::<D>(id, value)
    }

    fn search<D: Dialect>(
        &mut self,
        source: &Source,
        runs: &Runs,
        among: Range<usize>,
        id: usize,
        depth: usize,
    ) -> Result<()> {
        if among.len() == 1 {
            return self.node::<D>(source, runs.children[among.start], id, depth);
        }
        let (engine, tree, limit) = (D::ENGINE, source.index, MAX_SEARCH_ENGINE_DEPTH);
        ensure!(
            depth < limit,
            Unsupported,
            "{engine} parses trees by recursion, and tree {tree} passes the limit of {limit} levels"
        );
        self.count_step::<D>()?;

        let (half, children) = (runs.halve(among), [self.last_id + 1, self.last_id + 2]);
        self.last_id += 2;
        let (name, at_most, missing_low) = (&json_name(self.forest, runs.feature), half.at_most, half.missing_low);
        self.out.push(&D::branch(&Branch { id, depth, name, at_most, missing_low, children }))?;
        let reach = self.reach[runs.feature];
        for (side, among) in [half.low, half.high].into_iter().enumerate() {
            self.reach[runs.feature] = reach.divide(at_most, missing_low)[side];
            self.search::<D>(source, runs, among, children[side], depth + 1)?;
            self.out.push(D::AFTER_CHILDREN[side])?;
        }
        self.reach[runs.feature] = reach;
        Ok(())
    }

    fn leaf<D: Dialect>(&mut self, id: usize, value: f64) -> Result<()> {
        let float = (value * self.scale) as f32;
        ensure!(float.is_finite(), Unsupported, "{} scores in 32-bit floats, which can't hold {value:e}", D::ENGINE);
        self.count_step::<D>()?;
        self.out.push(&D::leaf(id, float))
    }

    fn count_step<D: Dialect>(&mut self) -> Result<()> {
        self.steps += 1;
        ensure!(
            self.steps <= self.most_steps,
            Unsupported,
            "{} has no category sets or zero-as-missing, and as thresholds they would take over {} nodes",
            D::ENGINE,
            self.most_steps
        );
        Ok(())
    }
}
