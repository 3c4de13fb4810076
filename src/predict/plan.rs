//! What one call scores, and with which engine.

use std::ops::Range;

use super::sliced::{BLOCK_ROWS, Block, Sliced, Source};
use super::workspaces::{Lease, Workspaces};
use super::{Compiled, walk};
use crate::base::workers::ranges;
use crate::simd::Isa;
use crate::{Element, Engine, Error, Link, PredictParams, Result};

pub(super) struct Plan<'a> {
    model: &'a Compiled,
    pub trees: Range<usize>,
    pub link: Link,
    /// What raw scores are divided by before the link.
    pub divisor: f64,
    engine: Engine,
    isa: Isa,
}

/// Rows that can be read one at a time, as well as in blocks.
pub(super) trait Rows {
    type Value: Element;

    fn row(&mut self, row: usize) -> &[Self::Value];
}

/// What the sliced engine needs for a call.
pub(super) struct Slicer<'a> {
    pub source: Source<'a>,
    pub workspace: Lease<'a>,
}

impl<'a> Plan<'a> {
    pub fn new(model: &'a Compiled, params: &PredictParams) -> Result<Self> {
        if let (Engine::Sliced, Err(reason)) = (params.engine, &model.sliced) {
            return Err(Error::Unsupported(format!("engine=sliced can't score this model: {reason}")));
        }
        let (forest, trees) = (&model.forest, model.forest.trees_of(params)?);
        let rounds = params.rounds.unwrap_or(forest.rounds() - params.first_round);
        Ok(Self {
            model,
            trees,
            link: if params.raw { Link::Identity } else { forest.link },
            divisor: if forest.averages_rounds && !params.raw { rounds.max(1) as f64 } else { 1.0 },
            engine: params.engine,
            isa: model.isa.capped(params.simd),
        })
    }

    /// The number of values in a row's result.
    pub fn width(&self) -> usize {
        self.link.width(self.model.forest.outputs())
    }

    /// About how many processor cycles walking a row takes.
    pub fn walking_cycles(&self) -> f64 {
        self.model.lockstep.cycles(self.trees.len()) + self.model.forest.coefficients.len() as f64 + 50.0
    }

    /// About how many processor cycles `rows` take.
    pub fn cycles(&self, rows: usize) -> f64 {
        let block = rows.clamp(1, BLOCK_ROWS);
        let per_row = |(sliced, _): &(Sliced, _)| sliced.cycles(block, self.trees.len()) / block as f64;
        rows as f64 * self.sliced_for(block).map_or_else(|| self.walking_cycles(), per_row)
    }

    /// The sliced engine, if it is to score the first block of `rows`.
    pub fn sliced_for(&self, rows: usize) -> Option<&'a (Sliced, Workspaces)> {
        let rows = rows.min(BLOCK_ROWS);
        self.model.sliced.as_ref().ok().filter(|(sliced, _)| match self.engine {
            Engine::Auto => rows > 1 && sliced.cycles(rows, self.trees.len()) < rows as f64 * self.walking_cycles(),
            chosen => chosen == Engine::Sliced,
        })
    }

    /// Writes the results of the rows from `first` on that `out` has room for. If they are narrower than the raw
    /// scores, `spare` holds those of at least one row. Without a `slicer`, all rows are walked.
    pub fn score(
        &self,
        rows: &mut impl Rows,
        first: usize,
        mut slicer: Option<&mut Slicer>,
        spare: &mut [f64],
        out: &mut [f64],
    ) {
        let (outputs, width) = (self.model.forest.outputs(), self.width());
        let block_rows = if width == outputs { BLOCK_ROWS } else { BLOCK_ROWS.min(spare.len() / outputs) };
        for block in ranges(out.len() / width, block_rows) {
            let out = &mut out[block.start * width..block.end * width];
            let scores = if width == outputs { &mut *out } else { &mut spare[..block.len() * outputs] };
            self.raw_scores(rows, first + block.start..first + block.end, slicer.as_deref_mut(), scores);
            self.finish(scores);
            if width != outputs {
                self.narrow(spare, out);
            }
        }
    }

    /// Applies the link to some rows' raw scores.
    #[inline]
    pub fn finish(&self, scores: &mut [f64]) {
        if self.divisor != 1.0 {
            scores.iter_mut().for_each(|score| *score /= self.divisor);
        }
        scores.chunks_exact_mut(self.model.forest.outputs()).for_each(|scores| self.link.apply(scores));
    }

    /// Copies each row's result from the start of its `finished` scores.
    pub fn narrow(&self, finished: &[f64], out: &mut [f64]) {
        let rows = out.chunks_exact_mut(self.width()).zip(finished.chunks(self.model.forest.outputs()));
        rows.for_each(|(out, scores)| out.copy_from_slice(&scores[..out.len()]));
    }

    fn raw_scores(&self, rows: &mut impl Rows, block: Range<usize>, slicer: Option<&mut Slicer>, out: &mut [f64]) {
        let (forest, trees) = (&self.model.forest, self.trees.clone());
        let starting_scores = &forest.starting_scores[..];
        if let Some(Slicer { source, workspace }) = slicer
            && let Some((sliced, _)) = self.sliced_for(block.len())
        {
            return sliced.score(
                self.isa,
                Block { source, rows: block, trees, starting_scores },
                workspace.memory(),
                out,
            );
        }
        let is_plain = self.engine == Engine::Plain;
        for (row, scores) in block.clone().zip(out.chunks_exact_mut(forest.outputs())) {
            scores.copy_from_slice(starting_scores);
            if !forest.coefficients.is_empty() {
                walk::add_linear_terms(forest, rows.row(row), scores);
            }
            if is_plain {
                walk::add_trees(&forest.trees[trees.clone()], rows.row(row), scores);
            }
        }
        if !is_plain {
            self.model.lockstep.add_trees(forest, trees, rows, block.start, out);
        }
    }

    /// Writes the index of the leaf that `row` reaches in each tree.
    pub fn leaves(&self, row: &[f64], out: &mut [u32]) {
        let trees = &self.model.forest.trees;
        let mut reach = |tree: usize, leaf: usize| out[tree - self.trees.start] = trees[tree].nodes[leaf].id;
        match self.engine {
            Engine::Plain => self.trees.clone().for_each(|tree| reach(tree, trees[tree].leaf(row))),
            _ => self.model.lockstep.for_each_leaf(self.trees.clone(), row, reach),
        }
    }
}
