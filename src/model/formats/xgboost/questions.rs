//! Any split, as the questions that XGBoost can ask of an `f32`.

use super::import_tree::CODE_BOUND;
use crate::base::error::ensure;
use crate::model::split::ZERO_BAND;
use crate::{Reading, Result, Rule, Split};

/// One of XGBoost's splits.
pub struct Question<'a> {
    pub test: Test<'a>,
    pub missing_left: bool,
    /// Where its left and its right answer lead.
    pub answers: [Answer; 2],
}

pub enum Test<'a> {
    /// Values below this go left.
    Below(f32),
    /// These codes go right.
    Codes(&'a [i64]),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Answer {
    /// To this node of our tree.
    Node(usize),
    /// To the next question.
    Next,
}

/// A chain of questions that does what `split` does. It has one, unless zeros are missing and go their own way.
pub fn questions(split: &Split) -> Result<Vec<Question<'_>>> {
    let [left, right] = split.children.map(Answer::Node);
    let missing = if split.missing_left { left } else { right };
    let one = |test, answers: [Answer; 2]| Ok(vec![Question { test, missing_left: answers[0] == missing, answers }]);
    // XGBoost's way to tell only missing values from the others.
    let never = Test::Below(f32::NEG_INFINITY);
    let threshold = match &split.rule {
        Rule::Below(threshold) => *threshold,
        Rule::AtMost(threshold) => least_above(*threshold),
        Rule::In(codes) | Rule::NotIn(codes) => {
            let usable = codes.iter().all(|code| (0..CODE_BOUND).contains(code));
            let (feature, greatest) = (split.feature, CODE_BOUND - 1);
            ensure!(
                usable,
                Unsupported,
                "XGBoost can't express feature {feature}: its category codes go from 0 to {greatest}"
            );
            let [unlisted, listed] = if let Rule::In(_) = split.rule { [right, left] } else { [left, right] };
            return if codes.is_empty() {
                one(never, [listed, unlisted])
            } else {
                one(Test::Codes(codes), [unlisted, listed])
            };
        }
    };

    // The answer can change only at these values, so each stands for all up to the next.
    let mut edges = vec![threshold];
    if split.reading == Reading::ZeroAsMissing {
        edges.extend([-ZERO_BAND as f32, least_above(ZERO_BAND)]);
        edges.sort_by(f32::total_cmp);
    }
    let answer_to = |value: f32| if split.goes_left(value.into()) { left } else { right };
    let (mut chain, mut below) = (Vec::new(), answer_to(f32::NEG_INFINITY));
    for edge in edges {
        if answer_to(edge) != below {
            let answers = [below, Answer::Next];
            chain.push(Question { test: Test::Below(edge), missing_left: below == missing, answers });
            below = answer_to(edge);
        }
    }
    match chain.last_mut() {
        Some(last) => last.answers[1] = below,
        None => return one(never, [if below == left { right } else { left }, below]),
    }
    Ok(chain)
}

/// The least `f32` above `value`, or infinity.
pub fn least_above(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) > value { nearest } else { nearest.next_up() }
}

/// How many answers of `chain` lead to `node`. Each needs its own copy of all that is below.
pub fn ways_to(node: usize, chain: &[Question]) -> usize {
    chain.iter().flat_map(|question| question.answers).filter(|&answer| answer == Answer::Node(node)).count()
}
