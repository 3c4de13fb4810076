//! One tree of one output, as lists by split and by leaf.

use std::fmt::{self, Debug, Write};

use super::decision::{CATEGORICAL, NAN_IS_MISSING};
use super::reshape::{Entry, Question, Test, reshape};
use crate::base::buffer::try_collect;
use crate::{Forest, Leaves, Origin, Result, Tree};

/// A tree that is ready to be written.
pub struct Part<'a> {
    tree: &'a Tree,
    /// Which of a node's values is written.
    lane: usize,
    entries: Vec<Entry<'a>>,
    /// The entries in order of their numbers: the splits, and then the leaves.
    order: Vec<usize>,
    /// How a parent refers to each entry: a split by its number, and a leaf by the complement of its own.
    references: Vec<i32>,
}

impl<'a> Part<'a> {
    pub fn new(forest: &Forest, tree: &'a Tree, lane: usize) -> Result<Self> {
        let entries = reshape(tree, forest.cover)?;
        let mut order = try_collect(0..entries.len())?;
        let keeps_numbers = forest.origin == Origin::Lightgbm;
        order.sort_unstable_by_key(|&at| {
            let id = if keeps_numbers { tree.nodes[entries[at].node].id } else { 0 };
            (entries[at].question.is_none(), at != 0, id, at)
        });
        let inner = entries.len() / 2;
        let mut references = try_collect(entries.iter().map(|_| 0))?;
        for (number, &at) in order.iter().enumerate() {
            references[at] = if number < inner { number as i32 } else { !((number - inner) as i32) };
        }
        Ok(Self { tree, lane, entries, order, references })
    }

    pub fn is_linear(&self) -> bool {
        matches!(self.tree.leaves, Leaves::Linear(_))
    }

    /// The words in all its bit sets.
    pub fn set_words(&self) -> usize {
        self.sets().map(words_for).sum()
    }

    fn numbered(&self) -> impl Iterator<Item = &Entry<'a>> + Clone {
        self.order.iter().map(|&at| &self.entries[at])
    }

    fn questions(&self) -> impl Iterator<Item = Question<'a>> {
        self.numbered().map_while(|entry| entry.question)
    }

    fn sets(&self) -> impl Iterator<Item = &'a [i64]> {
        self.questions().filter_map(|question| if let Test::In(codes) = question.test { Some(codes) } else { None })
    }

    /// Writes it as tree `index`, with `start` added to every value.
    pub fn write(&self, out: &mut impl Write, index: usize, start: f64) -> fmt::Result {
        let (inner, sets) = (self.entries.len() / 2, self.sets().count());
        writeln!(out, "Tree={index}\nnum_leaves={}\nnum_cat={sets}", inner + 1)?;
        self.write_splits(out)?;
        let count = self.counter();
        for (kind, skipped, len) in [("leaf", inner, inner + 1), ("internal", 0, inner)] {
            let entries = self.numbered().skip(skipped).take(len);
            let values = entries.clone().map(|entry| start + self.tree.values(entry.node)[self.lane]);
            list(out, format_args!("{kind}_value"), values)?;
            list(out, format_args!("{kind}_weight"), entries.clone().map(|entry| entry.hessian))?;
            list(out, format_args!("{kind}_count"), entries.map(|entry| count(entry.cover)))?;
        }
        if sets > 0 {
            let ends = self.sets().scan(0, |end, codes| {
                *end += words_for(codes);
                Some(*end)
            });
            list(out, "cat_boundaries", [0].into_iter().chain(ends))?;
            list(out, "cat_threshold", self.sets().flat_map(bit_set))?;
        }
        writeln!(out, "is_linear={}", u8::from(self.is_linear()))?;
        if let Leaves::Linear(formulas) = &self.tree.leaves {
            let formulas = self.numbered().skip(inner).map(|entry| &formulas[entry.node]);
            list(out, "leaf_const", formulas.clone().map(|formula| readable(start + formula.constant)))?;
            list(out, "num_features", formulas.clone().map(|formula| formula.terms.len()))?;
            let terms = formulas.flat_map(|formula| &formula.terms);
            list(out, "leaf_features", terms.clone().map(|term| term.0))?;
            list(out, "leaf_coeff", terms.map(|term| readable(term.1)))?;
        }
        out.write_str("shrinkage=1\n\n\n")
    }

    fn write_splits(&self, out: &mut impl Write) -> fmt::Result {
        let mut set = -1.0;
        let thresholds = self.questions().map(|question| match question.test {
            Test::AtMost { threshold, .. } => threshold,
            Test::In(_) => {
                set += 1.0;
                set
            }
        });
        let decisions = self.questions().map(|question| match question.test {
            Test::AtMost { decision, .. } => decision,
            Test::In(_) => CATEGORICAL | NAN_IS_MISSING,
        });
        // The trees that are made of one with vector leaves share its gains.
        let lanes = self.tree.values(0).len() as f64;
        list(out, "split_feature", self.questions().map(|question| question.feature))?;
        list(out, "split_gain", self.questions().map(|question| (question.gain / lanes) as f32))?;
        list(out, "threshold", thresholds)?;
        list(out, "decision_type", decisions)?;
        list(out, "left_child", self.questions().map(|question| self.references[question.children[0]]))?;
        list(out, "right_child", self.questions().map(|question| self.references[question.children[1]]))
    }

    /// LightGBM's SHAP values weigh nodes by their counts, which are `i32`. Covers that are not are scaled to fill one.
    fn counter(&self) -> impl Fn(f64) -> i32 {
        let covers = self.entries.iter().map(|entry| entry.cover);
        let whole = covers.clone().all(|cover| f64::from(cover as i32) == cover);
        let scale = 1e9 / covers.fold(0.0, f64::max);
        move |cover| if whole { cover as i32 } else { ((cover * scale).round() as i32).max(1) }
    }
}

/// `Debug` gives the shortest digits that read back exactly, and an exponent where one is shorter.
pub fn list(out: &mut impl Write, key: impl fmt::Display, mut values: impl Iterator<Item: Debug>) -> fmt::Result {
    write!(out, "{key}=")?;
    values.next().map_or(Ok(()), |first| write!(out, "{first:?}"))?;
    values.try_for_each(|value| write!(out, " {value:?}"))?;
    out.write_char('\n')
}

/// LightGBM aborts on a subnormal number in a formula.
pub fn readable(number: f64) -> f64 {
    if number.is_subnormal() { 0.0 } else { number }
}

/// The length of the [`bit_set`] of `codes`.
pub fn words_for(codes: &[i64]) -> usize {
    codes.last().map_or(0, |&last| last as usize / 32) + 1
}

/// The words with a bit for each of the `codes`, which rise and are not negative.
pub fn bit_set(codes: &[i64]) -> impl Iterator<Item = u32> {
    let mut rest = codes.iter().peekable();
    (0..words_for(codes) as i64).map(move |word| {
        std::iter::from_fn(|| rest.next_if(|&code| code / 32 == word)).fold(0, |bits, code| bits | 1 << (code % 32))
    })
}
