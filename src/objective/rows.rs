//! The passes over the rows that all pointwise losses share.

use super::{GradientPair, Round};
use crate::Params;
use crate::collective::Group;
use crate::dataset::Targets;
use crate::simd::math::power_of_two_above;

/// The targets, with the unit that brings their weights near 1.
pub(crate) struct WeightedRows {
    pub targets: Targets,
    pub weight_unit: f64,
}

impl WeightedRows {
    pub fn new(targets: &Targets) -> Self {
        let heaviest = targets.weights.as_ref().map_or(1.0, |weights| weights.iter().copied().fold(0.0, f32::max));
        Self { targets: targets.clone(), weight_unit: unit_of(targets.group().greatest(heaviest.into())) }
    }

    /// The [`spread`] of the weights, each times the `factor` of its label.
    pub fn spread_with(&self, factor: impl Fn(f64) -> f64) -> u32 {
        let weight = |row| self.targets.weight(row) * factor(self.targets.label(row, 0));
        spread(self.targets.counted_rows().map(weight), self.targets.group())
    }

    /// A unit for the differences between scores and labels.
    pub fn residual_unit(&self, params: &Params) -> f64 {
        let labels = self.targets.labels.iter().map(|&label| f64::from(label));
        let base_scores = self.targets.base_scores.iter().flat_map(|scores| scores.iter().copied());
        let values = labels.chain(base_scores).chain(params.loss.starting_score.iter().copied());
        // The square root leaves as much of the range of an `f32` above the residuals as below.
        power_of_two_above(self.targets.group().greatest(values.map(f64::abs).fold(0.0, f64::max)).sqrt())
    }

    /// Writes `derive(narrow(score, label), label)`, times the weight, for each row. Both must be `#[inline(always)]`.
    pub fn derive_all(
        &self,
        round: &Round,
        out: &mut [GradientPair],
        narrow: impl Fn(f64, f32) -> f32 + Sync,
        derive: impl Fn(f32, f32) -> GradientPair + Sync,
    ) {
        const PART_ROWS: usize = 512;
        round.for_each_run(out, |run, out| {
            round.isa.run(
                #[inline(always)]
                || {
                    let mut narrowed = [0.0; PART_ROWS];
                    for (start, out) in run.step_by(PART_ROWS).zip(out.chunks_mut(PART_ROWS)) {
                        let labels = &self.targets.labels[start..][..out.len()];
                        // In a loop of its own, as any `f64` in the next would halve the width of its vectors.
                        for ((value, &score), &label) in narrowed.iter_mut().zip(&round.scores[start..]).zip(labels) {
                            *value = narrow(score, label);
                        }
                        for ((pair, &value), &label) in out.iter_mut().zip(&narrowed).zip(labels) {
                            *pair = derive(value, label);
                        }
                        self.weigh(start, out);
                    }
                },
            );
        });
    }

    /// Writes `derive(row, score)`, times the weight, for losses whose tails need an `f64`.
    pub fn derive_precisely(
        &self,
        round: &Round,
        out: &mut [GradientPair],
        derive: impl Fn(usize, f64) -> [f64; 2] + Sync,
    ) {
        round.for_each_run(out, |run, out| {
            out.iter_mut().zip(run.clone()).for_each(|(pair, row)| *pair = narrowed(derive(row, round.scores[row])));
            self.weigh(run.start, out);
        });
    }

    #[inline(always)]
    pub fn weigh(&self, first_row: usize, pairs: &mut [GradientPair]) {
        let (Some(weights), per_unit) = (&self.targets.weights, self.weight_unit.recip() as f32) else { return };
        for (pair, &weight) in pairs.iter_mut().zip(&weights[first_row..]) {
            let weight = weight * per_unit;
            *pair = GradientPair { gradient: pair.gradient * weight, hessian: pair.hessian * weight };
        }
    }
}

/// A power of two near `value`, kept within what the reciprocal, as a normal `f32`, can undo.
pub(super) fn unit_of(value: f64) -> f64 {
    power_of_two_above(value.clamp(1e-37, 1e37))
}

/// A gradient and a hessian as finite `f32`s, with room to be weighed.
pub(super) fn narrowed([gradient, hessian]: [f64; 2]) -> GradientPair {
    GradientPair { gradient: gradient.clamp(-1e36, 1e36) as f32, hessian: hessian.clamp(1e-36, 1e36) as f32 }
}

/// The base-2 logarithm of the ratio of the heaviest of `weights` to the lightest, but for 0 and for 1/128 of them.
pub(crate) fn spread(weights: impl Iterator<Item = f64>, group: &Group) -> u32 {
    let mut by_exponent = [0; 1 << 11];
    weights.filter(|&weight| weight > 0.0).for_each(|weight| by_exponent[(weight.to_bits() >> 52) as usize] += 1);
    group.add_up(&mut by_exponent);
    let (ignored, mut seen) = (by_exponent.iter().sum::<i64>() / 128, 0);
    let light = by_exponent.iter().position(|count| {
        seen += count;
        seen > ignored
    });
    let heaviest = by_exponent.iter().rposition(|&count| count > 0);
    heaviest.zip(light).map_or(0, |(heaviest, light)| (heaviest - light) as u32)
}
