//! The distinct yes-or-no questions that a forest asks, in one form for every library's rules.

use super::classes::{self, Classes};
use crate::{Forest, Reading, Rule, Split};

/// The questions, numbered column by column.
pub(super) struct Questions {
    /// In order of feature.
    pub columns: Vec<Column>,
    /// For each tree, the question of each node. A leaf's means nothing.
    pub of_nodes: Vec<Vec<u32>>,
}

/// One feature under one reading, with all that is asked of it.
pub(super) struct Column {
    pub feature: usize,
    pub asks: Asks,
}

pub(super) enum Asks {
    /// By rising threshold.
    Above { reading: Reading, questions: Vec<Above> },
    /// Whether the value is of one of these classes, which rise. The shortest sets come first.
    Among { classes: Classes, sets: Vec<Box<[u32]>> },
}

/// Whether the value is above a threshold.
#[derive(Clone, Copy)]
pub(super) struct Above {
    pub threshold: f64,
    /// The answer for a missing value.
    pub missing: bool,
}

impl Asks {
    pub fn count(&self) -> usize {
        match self {
            Self::Above { questions, .. } => questions.len(),
            Self::Among { sets, .. } => sets.len(),
        }
    }
}

/// The children of `split` for the answers no and yes.
pub(super) fn children_by_answer(split: &Split) -> [usize; 2] {
    let [left, right] = split.children;
    if yes_is_left(split) { [right, left] } else { [left, right] }
}

fn yes_is_left(split: &Split) -> bool {
    matches!(split.rule, Rule::In(_))
}

fn missing_says_yes(split: &Split) -> bool {
    split.missing_left == yes_is_left(split)
}

/// A whole number that orders as `value` does, with both zeros equal. NaN aside, it is never 0 or the maximum.
#[inline(always)]
pub(super) fn ordinal(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)
}

/// A split, with what it is sorted by.
struct Asker<'a> {
    column: u64,
    threshold: u64,
    missing: bool,
    split: &'a Split,
    question: &'a mut u32,
}

impl Questions {
    pub fn new(forest: &Forest) -> Self {
        let mut of_nodes = Vec::from_iter(forest.trees.iter().map(|tree| vec![0; tree.nodes.len()]));
        let nodes = forest.trees.iter().flat_map(|tree| &tree.nodes).zip(of_nodes.iter_mut().flatten());
        let mut askers = Vec::from_iter(nodes.filter_map(|(node, question)| {
            let split = node.split.as_ref()?;
            let threshold = split.rule.greatest_left();
            let column = (split.feature as u64) << 16 | (split.reading as u64) << 1 | u64::from(threshold.is_some());
            Some(Asker {
                column,
                threshold: threshold.map_or(0, ordinal),
                missing: missing_says_yes(split),
                split,
                question,
            })
        }));
        askers.sort_unstable_by_key(|it| {
            u128::from(it.column) << 65 | u128::from(it.threshold) << 1 | u128::from(it.missing)
        });

        let mut first = 0;
        let columns = Vec::from_iter(askers.chunk_by_mut(|a, b| a.column == b.column).map(|askers| {
            let split = askers[0].split;
            let asks = if split.rule.codes().is_some() { ask_among(askers, first) } else { ask_above(askers, first) };
            first += asks.count() as u32;
            Column { feature: split.feature, asks }
        }));
        Self { columns, of_nodes }
    }
}

fn ask_above(askers: &mut [Asker], first: u32) -> Asks {
    let reading = askers[0].split.reading;
    let alike = askers.chunk_by_mut(|a, b| (a.threshold, a.missing) == (b.threshold, b.missing));
    let questions = alike.zip(first..).map(|(alike, question)| {
        alike.iter_mut().for_each(|asker| *asker.question = question);
        Above {
            threshold: alike[0].split.rule.greatest_left().expect("the column is numeric"),
            missing: alike[0].missing,
        }
    });
    Asks::Above { reading, questions: questions.collect() }
}

fn ask_among<'a>(askers: &mut [Asker<'a>], first: u32) -> Asks {
    let codes = |asker: &Asker<'a>| asker.split.rule.codes().expect("the column is categorical").iter().copied();
    let classes = Classes::new(askers[0].split.reading, askers.iter().flat_map(codes).collect());
    let mut asked = Vec::from_iter(askers.iter_mut().map(|asker| {
        let listed = codes(asker).map(|code| classes.of_code(code));
        (Box::from_iter(asker.missing.then_some(classes::MISSING).into_iter().chain(listed)), &mut *asker.question)
    }));
    asked.sort_unstable_by(|(a, _), (b, _)| (a.len(), a).cmp(&(b.len(), b)));
    let sets = asked.chunk_by_mut(|(a, _), (b, _)| a == b).zip(first..).map(|(alike, question)| {
        alike.iter_mut().for_each(|(_, asked)| **asked = question);
        std::mem::take(&mut alike[0].0)
    });
    let sets = sets.collect();
    Asks::Among { classes, sets }
}
