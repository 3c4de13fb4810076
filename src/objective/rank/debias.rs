//! Learning how much of a click is owed to where the document was shown.

use serde::{Deserialize, Serialize};

use crate::base::error::ensure;
use crate::base::exact_sum::ExactSum;
use crate::{Debias, Params, Result};

/// A ratio or a cost below this is taken to say nothing.
const NEGLIGIBLE: f64 = 1e-16;

/// What a ranker has learnt of each position, from 0. It shapes training only: predictions leave it out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum PositionBias {
    /// From `debias=pairwise`: propensities, relative to the first position.
    Ratios {
        /// t+, for clicked documents.
        clicked: Vec<f64>,
        /// t-, for unclicked documents.
        unclicked: Vec<f64>,
    },
    /// From `debias=additive`: what showing a document there adds to its score.
    Offsets(Vec<f64>),
}

impl PositionBias {
    /// No bias yet, for `positions` positions.
    pub(super) fn neutral(debias: Debias, positions: usize) -> Option<Self> {
        match debias {
            Debias::None => None,
            Debias::Pairwise => Some(Self::Ratios { clicked: vec![1.0; positions], unclicked: vec![1.0; positions] }),
            Debias::Additive => Some(Self::Offsets(vec![0.0; positions])),
        }
    }

    /// The ratios, if this is from `debias=pairwise`.
    pub fn ratios(&self) -> Option<Ratios<'_>> {
        if let Self::Ratios { clicked, unclicked } = self { Some(Ratios { clicked, unclicked }) } else { None }
    }

    /// The offsets, if this is from `debias=additive`.
    pub fn offsets(&self) -> Option<&[f64]> {
        if let Self::Offsets(offsets) = self { Some(offsets) } else { None }
    }

    /// Whether every value is finite, and t+ and t- are as long as each other.
    pub(crate) fn is_usable(&self) -> bool {
        let finite = |values: &[f64]| values.iter().all(|value| value.is_finite());
        match self {
            Self::Ratios { clicked, unclicked } => {
                clicked.len() == unclicked.len() && finite(clicked) && finite(unclicked)
            }
            Self::Offsets(offsets) => finite(offsets),
        }
    }

    /// The bias after a round that gave `sums`.
    pub(super) fn updated(&self, sums: &[PositionSums], weight_unit: f64, params: &Params) -> Self {
        let column = |which: usize| Vec::from_iter(sums.iter().map(|position| position.values[which].value()));
        let mut next = self.clone();
        match &mut next {
            Self::Ratios { clicked, unclicked } => {
                for (which, ratios) in [clicked, unclicked].into_iter().enumerate() {
                    reestimate_where_seen(ratios, column(which), params.debias_norm);
                }
            }
            Self::Offsets(offsets) => {
                for (((offset, gradient), hessian), position) in
                    offsets.iter_mut().zip(column(0)).zip(column(1)).zip(sums)
                {
                    let penalty = params.debias_l2 * position.rows as f64;
                    let step = (gradient * weight_unit + *offset * penalty) / (hessian * weight_unit + penalty + 0.001);
                    *offset -= params.learning_rate * step;
                }
            }
        }
        next
    }
}

/// The ratios t+ and t- of each tracked position.
#[derive(Clone, Copy, Debug)]
pub struct Ratios<'a> {
    /// t+, for the document of a pair with the better label.
    pub clicked: &'a [f64],
    /// t-, for the one with the worse.
    pub unclicked: &'a [f64],
}

impl Ratios<'_> {
    /// 0 stands for a position that is not corrected.
    #[inline(always)]
    pub(crate) fn reciprocals(self, position: usize) -> [f32; 2] {
        let reciprocal =
            |ratios: &[f64]| ratios.get(position).filter(|&&it| it >= NEGLIGIBLE).map_or(0.0, |it| it.recip() as f32);
        [reciprocal(self.clicked), reciprocal(self.unclicked)]
    }
}

/// Re-estimates `ratios` from a round's costs by position: each becomes (its cost / the first position's) to the power
/// 1 / (1 + `norm`), which is the Lp regulariser. If the first position has no cost, nothing changes.
pub fn update_ratios(ratios: &mut [f64], costs: &[f64], norm: f64) -> Result<()> {
    ensure!(ratios.len() == costs.len(), Argument, "{} costs were given for {} ratios", costs.len(), ratios.len());
    let valid = costs.iter().chain([&norm]).all(|value| (0.0..=f64::MAX).contains(value));
    ensure!(valid, Argument, "the costs and the norm must be finite and not negative");
    reestimate(ratios, costs, norm);
    Ok(())
}

/// A ratio of 0 would never be corrected again, so a position without cost keeps its last. The first position with
/// cost keeps its own too, and anchors the others.
fn reestimate_where_seen(ratios: &mut [f64], costs: Vec<f64>, norm: f64) {
    let (seen, costs): (Vec<&mut f64>, Vec<f64>) =
        ratios.iter_mut().zip(costs).filter(|&(_, cost)| cost >= NEGLIGIBLE).unzip();
    let (anchor, mut relative) = (seen.first().map_or(1.0, |ratio| **ratio), vec![1.0; costs.len()]);
    reestimate(&mut relative, &costs, norm);
    seen.into_iter().zip(relative).for_each(|(ratio, relative)| *ratio = anchor * relative);
}

fn reestimate(ratios: &mut [f64], costs: &[f64], norm: f64) {
    if let Some(first) = costs.first().filter(|&&cost| cost >= NEGLIGIBLE) {
        ratios
            .iter_mut()
            .zip(costs)
            .for_each(|(ratio, cost)| *ratio = libm::pow((cost / first).min(f64::MAX), 1.0 / (1.0 + norm)));
    }
}

/// One position's totals over a round: the two costs, or the gradient and the hessian.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct PositionSums {
    pub values: [ExactSum; 2],
    pub rows: u64,
}

impl PositionSums {
    pub fn add(&mut self, values: [f32; 2]) {
        self.values.iter_mut().zip(values).for_each(|(sum, value)| sum.add(value.into()));
        self.rows += 1;
    }

    pub fn merge(self, other: Self) -> Self {
        Self { values: ExactSum::merge_each(self.values, other.values), rows: self.rows + other.rows }
    }
}
