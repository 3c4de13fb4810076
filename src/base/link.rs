//! From raw scores to predictions.

use serde::{Deserialize, Serialize};

/// The function from a row's raw scores to its prediction.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Link {
    /// The score itself.
    Identity,
    /// The probability 1 / (1 + e^-score).
    Sigmoid,
    /// The sigmoid of the score times this slope.
    ScaledSigmoid(f64),
    /// e^score.
    Exp,
    /// ln(1 + e^score).
    Softplus,
    /// The score squared, with its sign.
    SignedSquare,
    /// 1 for a score above 0, and otherwise 0.
    Step,
    /// Probabilities in proportion to each e^score.
    Softmax,
    /// One value for the row: the number of the first output with the highest score.
    ArgMax,
    /// The scores in rising order, so that quantiles never cross.
    Sorted,
    /// The first score, and then each prediction above the last by the softplus of its score, plus this gap.
    Rising(f64),
    /// e^score - 1.
    ExpM1,
}

impl Link {
    /// Its name, in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Identity => "identity",
            Self::Sigmoid => "sigmoid",
            Self::ScaledSigmoid(_) => "scaled sigmoid",
            Self::Exp => "exp",
            Self::Softplus => "softplus",
            Self::SignedSquare => "signed square",
            Self::Step => "step",
            Self::Softmax => "softmax",
            Self::ArgMax => "argmax",
            Self::Sorted => "sorted",
            Self::Rising(_) => "rising",
            Self::ExpM1 => "expm1",
        }
    }

    /// The number of values that it makes of `outputs` raw scores.
    #[doc(hidden)]
    pub fn width(self, outputs: usize) -> usize {
        if self == Self::ArgMax { 1 } else { outputs }
    }

    pub(crate) fn is_usable(self) -> bool {
        !matches!(self, Self::ScaledSigmoid(number) | Self::Rising(number) if !number.is_finite())
    }

    /// The prediction of a model that has one output.
    #[inline]
    pub(crate) fn apply_to_one(self, score: f64) -> f64 {
        let mut scores = [score];
        self.apply(&mut scores);
        scores[0]
    }

    /// Turns one row's scores, of which there is at least one, into its prediction. [`Self::ArgMax`] fills the first.
    #[inline]
    #[doc(hidden)]
    pub fn apply(self, scores: &mut [f64]) {
        fn each(scores: &mut [f64], function: impl Fn(f64) -> f64) {
            scores.iter_mut().for_each(|score| *score = function(*score));
        }
        match self {
            Self::Identity => {}
            Self::Sigmoid => each(scores, sigmoid),
            Self::ScaledSigmoid(slope) => each(scores, |score| sigmoid(slope * score)),
            Self::Exp => each(scores, libm::exp),
            Self::ExpM1 => each(scores, libm::expm1),
            Self::Softplus => each(scores, softplus),
            Self::SignedSquare => each(scores, |score| score * score.abs()),
            Self::Step => each(scores, |score| f64::from(score > 0.0)),
            Self::Softmax => {
                let highest = scores[first_highest(scores)];
                each(scores, |score| libm::exp(score - highest));
                let total: f64 = scores.iter().sum();
                each(scores, |share| share / total);
            }
            Self::ArgMax => scores[0] = first_highest(scores) as f64,
            Self::Sorted => scores.sort_unstable_by(f64::total_cmp),
            Self::Rising(gap) => {
                (1..scores.len()).for_each(|at| scores[at] = scores[at - 1] + gap + softplus(scores[at]))
            }
        }
    }
}

fn sigmoid(score: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-score))
}

fn softplus(score: f64) -> f64 {
    score.max(0.0) + libm::log1p(libm::exp(-score.abs()))
}

fn first_highest(scores: &[f64]) -> usize {
    (1..scores.len()).fold(0, |best, at| if scores[at] > scores[best] { at } else { best })
}
