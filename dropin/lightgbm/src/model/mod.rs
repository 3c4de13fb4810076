//! A model: the engine's forest, with what else LightGBM's files say of it.

mod json;
mod loaded;
pub mod predict;
mod sparse;
mod text;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use ferroboost::internals::lightgbm::{ZERO_BAND, decision, missing_values};
use ferroboost::internals::{ensure, try_zeroed};
use ferroboost::{BinKind, BinMapper, Error, Forest, Leaves, Link, MissingValues, Model, Node, Origin, Reading};
use ferroboost::{Result, Split, Tree};
use ferroboost_dropin::general;

use crate::data::Layout;
use crate::random::Random;

/// The trees' nodes have LightGBM's numbers as their ids.
pub struct Ensemble {
    forest: Forest,
    /// One for each tree.
    notes: Vec<Notes>,
    pub header: Header,
    /// Made by the first prediction after a change.
    compiled: OnceLock<Model>,
}

/// What a file says of a tree that plays no part in scoring.
#[derive(Clone)]
pub struct Notes {
    /// The product of the factors that the leaves have had.
    pub shrinkage: f64,
    /// Each split's `decision_type`, by its number.
    decisions: Vec<u8>,
}

#[derive(Default)]
pub struct Header {
    pub label_index: usize,
    /// With its options. Empty for a custom one.
    pub objective: String,
    pub names: Arc<[String]>,
    pub monotone: Vec<i32>,
    /// Each feature's range or categories.
    infos: Vec<String>,
    /// The block of parameters that it was loaded with.
    pub loaded_parameters: String,
}

/// What feature importance adds up.
#[derive(Clone, Copy)]
pub enum Measure {
    Splits,
    Gain,
}

impl Ensemble {
    pub fn new(layout: &Layout, outputs: usize, averages_rounds: bool) -> Result<Self> {
        let mut forest = Forest::empty("", Link::Identity, layout.features(), try_zeroed(outputs)?);
        (forest.origin, forest.averages_rounds) = (Origin::Lightgbm, averages_rounds);
        let mut ensemble = Self { forest, notes: Vec::new(), header: Header::default(), compiled: OnceLock::new() };
        ensemble.describe(layout);
        Ok(ensemble)
    }

    /// Takes the features' names and ranges from the training set.
    pub fn describe(&mut self, layout: &Layout) {
        let info = |mapper: &BinMapper| match mapper.kind() {
            BinKind::Categorical => format!("-1:{}", mapper.info()),
            BinKind::Numeric if mapper.is_trivial() => "none".into(),
            BinKind::Numeric => format!("[{}:{}]", general(mapper.range()[0], 17), general(mapper.range()[1], 17)),
        };
        self.header.infos = layout.mappers().map(info).collect();
        (self.header.names, self.header.label_index) = (layout.names.clone(), layout.label_index);
    }

    pub fn set_objective(&mut self, line: String, link: Link) {
        if (&line, link) != (&self.header.objective, self.forest.link) {
            (self.header.objective, self.forest.link, self.compiled) = (line, link, OnceLock::new());
        }
    }

    pub fn forest(&self) -> &Forest {
        &self.forest
    }

    pub fn model(&self) -> Result<&Model> {
        match self.compiled.get() {
            Some(model) => Ok(model),
            None => Model::new(self.forest.clone()).map(|model| self.compiled.get_or_init(|| model)),
        }
    }

    /// The trees and their notes, to be changed in place.
    pub fn edit(&mut self) -> (&mut [Tree], &mut [Notes]) {
        self.compiled.take();
        (&mut self.forest.trees, &mut self.notes)
    }

    /// Adds a tree that was grown on the bins of `layout`, whose nodes are in the order of their splits.
    pub fn push(&mut self, mut tree: Tree, shrinkage: f64, layout: &Layout) -> Result<()> {
        let (mut leaves, mut decisions) = (vec![0; tree.nodes.len()], vec![0; tree.nodes.len() / 2]);
        for (at, node) in tree.nodes.iter_mut().enumerate() {
            node.id = leaves[at];
            let Some(split) = &mut node.split else { continue };
            let number = split.children[0] / 2;
            (leaves[split.children[0]], leaves[split.children[1]]) = (leaves[at], number as u32 + 1);
            (node.id, split.gain) = (number as u32, f64::from(split.gain as f32));
            decisions[number] = decision_of(split, layout.bins.bin_mapper(split.feature)?);
            if split.rule.codes().is_some() {
                split.reading = Reading::Truncated;
            }
        }
        tree.round = self.forest.trees.len() / self.forest.outputs();
        self.compiled.take();
        self.forest.trees.push(tree);
        self.notes.push(Notes { shrinkage, decisions });
        Ok(())
    }

    pub fn truncate(&mut self, trees: usize) {
        self.compiled.take();
        self.forest.trees.truncate(trees);
        self.notes.truncate(trees);
    }

    /// A copy without the header.
    pub fn trees(&self) -> (Forest, Vec<Notes>) {
        (self.forest.clone(), self.notes.clone())
    }

    /// Puts the trees of another model in front.
    pub fn merge(&mut self, (other, notes): (Forest, Vec<Notes>)) -> Result<()> {
        let (theirs, ours) = (other.outputs(), self.forest.outputs());
        ensure!(theirs == ours, Argument, "a model of {theirs} trees an iteration can't be merged into one of {ours}");
        let read = other.trees.iter().flat_map(Tree::splits).map(|split| split.feature + 1).max().unwrap_or(0);
        let features = self.forest.features;
        ensure!(
            read <= features,
            Argument,
            "a model that reads {read} features can't be merged into one of {features}"
        );
        self.forest.trees.splice(..0, other.trees);
        self.notes.splice(..0, notes);
        self.renumber();
        Ok(())
    }

    /// Permutes the rounds from `start` up to `end`, or to the last if that is not above 0.
    pub fn shuffle(&mut self, start: i32, end: i32) {
        let (rounds, outputs, mut random) = (self.forest.rounds(), self.forest.outputs(), Random::new(17));
        let end = if end > 0 { rounds.min(end as usize) } else { rounds };
        for round in start.max(0) as usize..end.saturating_sub(1) {
            let other = round + 1 + random.short() % (end - round - 1);
            for output in 0..outputs {
                self.forest.trees.swap(round * outputs + output, other * outputs + output);
                self.notes.swap(round * outputs + output, other * outputs + output);
            }
        }
        self.renumber();
    }

    fn renumber(&mut self) {
        let outputs = self.forest.outputs();
        self.edit().0.iter_mut().enumerate().for_each(|(index, tree)| tree.round = index / outputs);
    }

    /// The rounds that a call's `start_iteration` and `num_iteration` stand for.
    pub fn rounds(&self, start: i32, count: i32) -> Range<usize> {
        let all = self.forest.rounds();
        let start = all.min(start.max(0) as usize);
        start..if count > 0 { all.min(start + count as usize) } else { all }
    }

    fn trees_of(&self, rounds: Range<usize>) -> Range<usize> {
        rounds.start * self.forest.outputs()..rounds.end * self.forest.outputs()
    }

    /// The position of a tree, and that of its leaf among its nodes.
    pub fn find_leaf(&self, tree: i32, leaf: i32) -> Result<(usize, usize)> {
        let absent = || Error::Argument(format!("Check failed: the model has no tree {tree} with a leaf {leaf}"));
        let nodes = &self.forest.trees.get(tree as usize).ok_or_else(absent)?.nodes;
        Ok((
            tree as usize,
            nodes.iter().position(|node| node.split.is_none() && node.id == leaf as u32).ok_or_else(absent)?,
        ))
    }

    /// The sum of the leaf that `choose` prefers in each tree.
    pub fn bound(&self, choose: fn(f64, f64) -> f64) -> f64 {
        let leaves = |tree: &Tree| tree.nodes.iter().filter(|it| it.split.is_none()).map(|it| it.value).reduce(choose);
        self.forest.trees.iter().filter_map(leaves).fold(0.0, |sum, leaf| sum + leaf)
    }

    /// Over the first `rounds`, or all if that is not above 0.
    pub fn importance(&self, rounds: i32, measure: Measure) -> Result<Vec<f64>> {
        let mut totals = try_zeroed(self.forest.features)?;
        for split in self.forest.trees[self.trees_of(self.rounds(0, rounds))].iter().flat_map(Tree::splits) {
            totals[split.feature] += match measure {
                Measure::Splits => f64::from(split.gain > 0.0),
                Measure::Gain => split.gain.max(0.0),
            };
        }
        Ok(totals)
    }

    /// The name and the whole part of each importance that has one.
    fn important(&self, rounds: i32, measure: Measure) -> Result<Vec<(&str, u64)>> {
        let pairs = self.header.names.iter().zip(self.importance(rounds, measure)?);
        Ok(pairs.map(|(name, total)| (&name[..], total as u64)).filter(|&(_, total)| total > 0).collect())
    }

    pub fn has_linear_leaves(&self) -> bool {
        self.forest.trees.iter().any(|tree| tree.leaves != Leaves::Constant)
    }
}

fn decision_of(split: &Split, mapper: &BinMapper) -> u8 {
    let missing = match missing_values(mapper) {
        MissingValues::Nan => decision::NAN_IS_MISSING,
        MissingValues::Zero => decision::ZERO_IS_MISSING,
        _ => 0,
    };
    match mapper.kind() {
        BinKind::Categorical => missing | decision::CATEGORICAL,
        BinKind::Numeric if missing == 0 || split.missing_left => missing | decision::MISSING_LEFT,
        BinKind::Numeric => missing,
    }
}

/// A numeric split's threshold as LightGBM has it. The engine's lies just below the band around zero.
fn threshold(split: &Split) -> Option<f64> {
    split.rule.greatest_left().map(|it| if it == (-ZERO_BAND).next_down() { -ZERO_BAND } else { it })
}

/// How a parent refers to `node`: a split by its number, and a leaf by the complement of its own.
fn reference(node: &Node) -> i32 {
    if node.split.is_some() { node.id as i32 } else { !(node.id as i32) }
}
