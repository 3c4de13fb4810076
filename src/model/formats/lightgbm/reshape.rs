//! A tree restated in the questions that LightGBM can ask.
//!
//! Its category split sends the listed codes left and all else right. Where missing values must go with the listed
//! codes, an extra split takes them first, to a copy of the listed side:
//!
//! ```text
//!  listed or missing?          present?
//!      /     \                 /      \
//!     A       B      ->    listed?     A
//!                          /     \
//!                         A       B
//! ```
//!
//! The two copies share the cover of `A` equally, which keeps every expected value and so every SHAP value. Below
//! the extra split it is known whether the feature is missing, so a path needs at most one for each feature.

use std::collections::BTreeMap;

use super::decision::{MISSING_LEFT, NAN_IS_MISSING, ZERO_IS_MISSING};
use super::out_of_memory;
use crate::base::error::ensure;
use crate::base::limits::MAX_LIGHTGBM_GROWTH;
use crate::model::split::ZERO_BAND;
use crate::{Cover, Reading, Result, Rule, Split, Tree};

/// A node as it is written. The root comes first.
#[derive(Clone, Copy, Default)]
pub struct Entry<'a> {
    /// The node that it stands for.
    pub node: usize,
    pub cover: f64,
    pub hessian: f64,
    pub question: Option<Question<'a>>,
}

#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub feature: usize,
    pub test: Test<'a>,
    pub gain: f64,
    pub children: [usize; 2],
}

#[derive(Clone, Copy)]
pub enum Test<'a> {
    AtMost { threshold: f64, decision: u8 },
    In(&'a [i64]),
}

/// Sends all but NaN left.
const IS_PRESENT: Test = Test::AtMost { threshold: f64::INFINITY, decision: NAN_IS_MISSING };

/// What the splits above a node have settled about a feature.
#[derive(Clone, Copy, PartialEq)]
enum Known {
    Nothing,
    Present,
    Missing,
}

enum Step {
    /// Fill an entry with a node, or with this share of it.
    Fill {
        entry: usize,
        node: usize,
        share: f64,
    },
    Know(usize, Known),
}

pub fn reshape(tree: &Tree, cover: Cover) -> Result<Vec<Entry<'_>>> {
    let mut known: BTreeMap<usize, Known> = BTreeMap::new();
    let mut entries = vec![Entry::default()];
    let mut steps = vec![Step::Fill { entry: 0, node: 0, share: 1.0 }];
    while let Some(step) = steps.pop() {
        let (at, node, share) = match step {
            Step::Fill { entry, node, share } => (entry, node, share),
            Step::Know(feature, state) => {
                known.insert(feature, state);
                continue;
            }
        };
        let whole = &tree.nodes[node];
        entries[at] = Entry { node, cover: share * cover.of(whole), hessian: share * whole.hessian, question: None };
        let Some(split) = &whole.split else { continue };
        ensure!(
            entries.len() <= MAX_LIGHTGBM_GROWTH * tree.nodes.len(),
            Unsupported,
            "LightGBM can't send missing values with a split's listed categories, and working around that would make \
             a tree of round {} over {MAX_LIGHTGBM_GROWTH} times as large",
            tree.round
        );
        entries.try_reserve(4).map_err(|_| out_of_memory())?;

        let (feature, gain) = (split.feature, share * split.gain);
        let state = known.get(&feature).copied().unwrap_or(Known::Nothing);
        let (test, [left, right], missing_left) = nearest_test(split);
        steps.push(Step::Know(feature, state));
        let mut ask = |entries: &mut Vec<_>, at: usize, test, gain, sides: [Option<(usize, f64, Known)>; 2]| {
            let children = [entries.len(), entries.len() + 1];
            entries.extend([Entry::default(); 2]);
            entries[at].question = Some(Question { feature, test, gain, children });
            for (entry, side) in children.into_iter().zip(sides).rev() {
                if let Some((node, share, state)) = side {
                    steps.extend([Step::Fill { entry, node, share }, Step::Know(feature, state)]);
                }
            }
        };
        let side = |node, takes_missing| Some((node, share, if takes_missing { state } else { Known::Present }));
        match (test, missing_left, state) {
            (Test::In(_), true, Known::Nothing) => {
                let (listed, half) = (entries.len(), share / 2.0);
                let (Entry { cover: both, hessian, .. }, copied) = (entries[at], &tree.nodes[left]);
                ask(&mut entries, at, IS_PRESENT, 0.0, [None, Some((left, half, Known::Missing))]);
                let (cover, hessian) = (both - half * cover.of(copied), hessian - half * copied.hessian);
                entries[listed] = Entry { node, cover, hessian, question: None };
                ask(&mut entries, listed, test, gain, [Some((left, half, Known::Present)), side(right, false)]);
            }
            // No row goes the other way, but its cover counts in SHAP values.
            (Test::In(_), true, Known::Missing) => {
                ask(&mut entries, at, IS_PRESENT, gain, [side(right, false), side(left, true)])
            }
            _ => ask(&mut entries, at, test, gain, [side(left, missing_left), side(right, !missing_left)]),
        }
    }
    Ok(entries)
}

/// A test that agrees with `split` on present values, its children, and whether missing values belong on its left.
fn nearest_test(split: &Split) -> (Test<'_>, [usize; 2], bool) {
    let [left, right] = split.children;
    match (&split.rule, split.rule.greatest_left()) {
        (Rule::NotIn(codes), _) => (Test::In(codes), [right, left], !split.missing_left),
        (rule, None) => (Test::In(rule.codes().unwrap_or_default()), split.children, split.missing_left),
        (_, Some(threshold)) => {
            // This is how LightGBM itself spells the split between negative values and zero.
            let threshold = if threshold == (-ZERO_BAND).next_down() { -ZERO_BAND } else { threshold };
            let missing = if split.reading == Reading::ZeroAsMissing { ZERO_IS_MISSING } else { NAN_IS_MISSING };
            let decision = missing | if split.missing_left { MISSING_LEFT } else { 0 };
            (Test::AtMost { threshold, decision }, split.children, split.missing_left)
        }
    }
}
