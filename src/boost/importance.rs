//! Each row's chance of being drawn by its gradients, and the processor's passes that work it out.

use crate::base::buffer::Buffer;
use crate::base::workers::{Workers, ranges};
use crate::collective::Group;
use crate::learn::importance::{Importance, OUTCOMES, Odds, Rater, Rating, Tally};
use crate::objective::Units;
use crate::simd::Isa;
use crate::{GradientPair, Result};

/// The rows in one task.
const RUN_ROWS: usize = 1 << 16;

pub(super) struct Chances {
    pub importance: Importance,
    pub group: Group,
    /// The number of rows, on all the workers, whose weight is not 0.
    pub drawable: usize,
    pub per_row: Buffer<f32>,
}

#[inline(always)]
pub(super) fn is_drawn(bits: u64, chance: f32) -> bool {
    ((bits >> (64 - f32::MANTISSA_DIGITS)) as i32 as f32) < chance * OUTCOMES
}

impl Chances {
    /// Sets each row's chance, and divides its `pairs` by that, so that the sums over a sample are unbiased.
    pub fn weigh(&mut self, pairs: &mut [GradientPair], units: Units, isa: Isa, workers: &Workers) -> Result<()> {
        let mut rater = HostRater { per_row: &mut self.per_row, pairs, isa, workers, group: &self.group };
        self.importance.weigh(&mut rater, self.drawable, units)
    }
}

struct HostRater<'a> {
    per_row: &'a mut [f32],
    pairs: &'a mut [GradientPair],
    isa: Isa,
    workers: &'a Workers,
    group: &'a Group,
}

impl Rater for HostRater<'_> {
    fn rate(&mut self, rating: Rating) -> Result<()> {
        match rating {
            Rating::Product => self.rate_by(|gradient, hessian| (gradient * hessian).abs(), |sum| sum),
            Rating::Norm([first, second]) => {
                self.rate_by(move |g, h| (first * g) * (first * g) + (second * h) * (second * h), f64::sqrt)
            }
        }
        Ok(())
    }

    fn tally(&mut self, prefix: u32, (shift, width): (u32, u32)) -> Result<Vec<Tally>> {
        let (values, workers, group) = (&*self.per_row, self.workers, self.group);
        let threads = workers.count().min(values.len().div_ceil(RUN_ROWS));
        let mut parts = vec![vec![Tally::default(); 1 << width]; threads];
        workers.map_with(&mut parts, values.chunks(RUN_ROWS), |tallies, values| {
            for rest in values.iter().map(|value| value.to_bits() ^ prefix) {
                if let Some(tally) = tallies.get_mut((rest >> shift) as usize) {
                    tally.count += 1;
                    tally.low_bits += u64::from(rest & ((1 << shift) - 1));
                }
            }
        });
        let total = |digit: usize| Tally {
            count: parts.iter().map(|part| part[digit].count).sum(),
            low_bits: parts.iter().map(|part| part[digit].low_bits).sum(),
        };
        let mut totals = Vec::from_iter((0..1 << width).map(total));
        group.add_up(bytemuck::cast_slice_mut(&mut totals));
        Ok(totals)
    }

    fn apply(&mut self, odds: Odds) -> Result<()> {
        match odds {
            Odds::Tiers { edge, tied, low } => {
                let others = move |it: f32| if it == edge { tied } else { low };
                self.apply_by(move |it| if it > edge { 1.0 } else { others(it) });
            }
            Odds::Proportional { edge } => self.apply_by(move |it| (it / edge).min(1.0)),
        }
        Ok(())
    }
}

impl HostRater<'_> {
    /// Sets each row's element to `finish` of the sum of `term` over its outputs.
    fn rate_by(&mut self, term: impl Fn(f64, f64) -> f64 + Sync, finish: impl Fn(f64) -> f64 + Sync) {
        const PART_ROWS: usize = 512;
        let (rows, pairs, isa, workers) = (self.per_row.len(), &*self.pairs, self.isa, self.workers);
        workers.map(ranges(rows, RUN_ROWS).zip(self.per_row.chunks_mut(RUN_ROWS)), |(run, out)| {
            isa.run(
                #[inline(always)]
                || {
                    for (start, out) in run.step_by(PART_ROWS).zip(out.chunks_mut(PART_ROWS)) {
                        let mut sums = [0.0; PART_ROWS];
                        for pairs in pairs.chunks(rows) {
                            for (sum, pair) in sums.iter_mut().zip(&pairs[start..]) {
                                *sum += term(pair.gradient.into(), pair.hessian.into());
                            }
                        }
                        // A NaN becomes the greatest, so that it is drawn, and then reported.
                        out.iter_mut().zip(sums).for_each(|(out, sum)| *out = (finish(sum) as f32).min(f32::MAX));
                    }
                },
            );
        });
    }

    /// Replaces each row's importance by its `chance`.
    fn apply_by(&mut self, chance: impl Fn(f32) -> f32 + Sync) {
        let (rows, pairs, isa, workers) = (self.per_row.len(), &mut *self.pairs, self.isa, self.workers);
        let mut runs = Vec::from_iter(self.per_row.chunks_mut(RUN_ROWS).map(|chances| (chances, Vec::new())));
        for pairs in pairs.chunks_mut(rows) {
            runs.iter_mut().zip(pairs.chunks_mut(RUN_ROWS)).for_each(|((_, outputs), pairs)| outputs.push(pairs));
        }
        workers.map(runs, |(chances, outputs)| {
            isa.run(
                #[inline(always)]
                || {
                    chances.iter_mut().for_each(|it| *it = chance(*it));
                    for pairs in outputs {
                        for (pair, chance) in pairs.iter_mut().zip(chances.iter()) {
                            let factor = chance.max(OUTCOMES.recip()).recip();
                            *pair = GradientPair { gradient: pair.gradient * factor, hessian: pair.hessian * factor };
                        }
                    }
                },
            );
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Noise;

    const UNITS: Units = Units { gradient: 1.0, hessian: 1.0 };

    /// Gradients over many orders of magnitude, of at most `levels` values.
    fn gradients(rows: usize, levels: usize) -> Vec<GradientPair> {
        let mut noise = Noise::new(5);
        let mut gradient = || (20.0 * noise.below(levels as _) as f32 / levels as f32).exp() - 1.0;
        (0..rows).map(|_| GradientPair { gradient: -gradient(), hessian: 1.0 }).collect()
    }

    fn chances(importance: Importance, pairs: &[GradientPair], threads: usize) -> Vec<f32> {
        let mut chances = Chances {
            importance,
            group: Group::alone(),
            drawable: pairs.len(),
            per_row: Buffer::zeroed(pairs.len()).unwrap(),
        };
        let (mut weighed, workers) = (pairs.to_vec(), Workers::new(threads).unwrap());
        chances.weigh(&mut weighed, UNITS, Isa::select(None).unwrap(), &workers).unwrap();
        for ((before, after), &chance) in pairs.iter().zip(weighed).zip(chances.per_row.iter()) {
            assert!(chance < 1e-6 || (after.hessian * chance - before.hessian).abs() < 1e-6);
        }
        chances.per_row.to_vec()
    }

    fn mean(chances: &[f32]) -> f64 {
        chances.iter().copied().map(f64::from).sum::<f64>() / chances.len() as f64
    }

    #[test]
    fn goss_is_certain_of_the_rows_that_sorting_puts_on_top() {
        for (rows, levels) in [(140_000, 1 << 30), (1_000, 7), (50, 1)] {
            let pairs = gradients(rows, levels);
            let found = chances(Importance::Goss { top: 0.2, rest: 0.1 }, &pairs, 3);
            let mut sorted = Vec::from_iter(pairs.iter().map(|pair| -pair.gradient));
            sorted.sort_by(|a, b| b.total_cmp(a));
            for (pair, &chance) in pairs.iter().zip(&found) {
                let (size, edge) = (-pair.gradient, sorted[rows / 5 - 1]);
                assert!(size == edge || chance == if size > edge { 1.0 } else { 0.125 });
            }
            assert!((mean(&found) - 0.3).abs() < 1e-6);
        }
    }

    #[test]
    fn proportional_chances_add_up_to_the_share() {
        for (rows, levels) in [(140_000, 1 << 30), (1_000, 7), (50, 1)] {
            let (pairs, method) =
                (gradients(rows, levels), Importance::Proportional { share: 0.4, hessian_weight: 4.0 });
            let found = chances(method, &pairs, 3);
            assert!((mean(&found) - 0.4).abs() < 1e-6 && found == chances(method, &pairs, 1));
            let uncertain = pairs.iter().zip(&found).filter(|(_, chance)| **chance < 1.0);
            let ratios = Vec::from_iter(uncertain.map(|(pair, chance)| pair.gradient.hypot(2.0) / chance));
            assert!(ratios.iter().all(|ratio| (ratio / ratios[0] - 1.0).abs() < 1e-5));
        }
    }
}
