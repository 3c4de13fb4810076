//! Sampling by gradients: each row's chance of being drawn.
//!
//! Both methods need a threshold on the rows' importance. It is found exactly, a digit of its bits at a time, from
//! integer tallies, so it depends neither on threads nor on the order of the rows, and nothing is sorted.

use bytemuck::{Pod, Zeroable};

use crate::GradientPair;
use crate::base::buffer::Buffer;
use crate::base::workers::{Workers, ranges};
use crate::collective::Group;
use crate::objective::Units;
use crate::simd::Isa;

/// The rows in one task.
const RUN_ROWS: usize = 1 << 16;
/// The shift and the width of each digit of a positive `f32`. The first holds the whole exponent.
const DIGITS: [(u32, u32); 3] = [(20, 11), (10, 10), (0, 10)];
/// A draw has this many equally likely outcomes.
const OUTCOMES: f32 = (1 << f32::MANTISSA_DIGITS) as f32;

#[derive(Clone, Copy)]
pub(super) enum Importance {
    /// |g h|. The `top` share is certain, and the others share a chance.
    Goss { top: f64, rest: f64 },
    /// √(g² + w h²). Chances are in proportion to it, up to 1, and their mean is `share`.
    Proportional { share: f64, hessian_weight: f64 },
}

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
    pub fn weigh(&mut self, pairs: &mut [GradientPair], units: Units, isa: Isa, workers: &Workers) {
        let rows = self.drawable as f64;
        match self.importance {
            Importance::Goss { top, rest } => {
                self.rate(pairs, isa, workers, |gradient, hessian| (gradient * hessian).abs(), |sum| sum);
                let wanted = (top * rows).round();
                let edge = find_edge(&self.per_row, (workers, &self.group), |_, at_least, _| at_least >= wanted);
                let low = (rest * rows / (rows - wanted)).min(1.0);
                // Rows that tie at the edge share the places that are left in the top.
                let ties = edge.equal.min(rows - edge.above).max(1.0);
                let tied = low + (1.0 - low) * ((wanted - edge.above) / ties).clamp(0.0, 1.0);
                let (edge, tied, low) = (edge.value, tied as f32, low as f32);
                let others = move |it: f32| if it == edge { tied } else { low };
                self.apply(pairs, isa, workers, move |it| if it > edge { 1.0 } else { others(it) });
            }
            Importance::Proportional { share, hessian_weight } => {
                // Only the ratio of the two terms matters, so the greater gets the factor 1.
                let ratio = (hessian_weight.sqrt() * units.hessian / units.gradient).min(f64::MAX);
                let (first, second) = if ratio > 1.0 { (ratio.recip(), 1.0) } else { (1.0, ratio) };
                let squares = move |g: f64, h: f64| (first * g) * (first * g) + (second * h) * (second * h);
                self.rate(pairs, isa, workers, squares, f64::sqrt);
                let enough = |edge: f64, at_least: f64, below: f64| at_least + below / edge >= share * rows;
                let edge = find_edge(&self.per_row, (workers, &self.group), enough).value.max(f32::MIN_POSITIVE);
                self.apply(pairs, isa, workers, move |it| (it / edge).min(1.0));
            }
        }
    }

    /// Sets each row's element to `finish` of the sum of `term` over its outputs.
    fn rate(
        &mut self,
        pairs: &[GradientPair],
        isa: Isa,
        workers: &Workers,
        term: impl Fn(f64, f64) -> f64 + Sync,
        finish: impl Fn(f64) -> f64 + Sync,
    ) {
        const PART_ROWS: usize = 512;
        let rows = self.per_row.len();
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
    fn apply(&mut self, pairs: &mut [GradientPair], isa: Isa, workers: &Workers, chance: impl Fn(f32) -> f32 + Sync) {
        let rows = self.per_row.len();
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

/// A threshold, with the numbers of values above it and equal to it.
struct Edge {
    value: f32,
    above: f64,
    equal: f64,
}

/// The values that share their leading digits.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Tally {
    count: u64,
    /// The sum of their other bits.
    low_bits: u64,
}

impl Tally {
    /// The sum of the values, the least possible of which has the bits `first`. They share an exponent.
    fn sum(self, first: u32) -> f64 {
        if self.count == 0 {
            return 0.0;
        }
        let least = f64::from(f32::from_bits(first));
        self.count as f64 * least + self.low_bits as f64 * libm::scalbn(1.0, (first >> 23).max(1) as i32 - 150)
    }
}

/// The greatest `f32` for which `is_low_enough(it, the number of values at least as great, the sum of the others)`,
/// or else 0. The values are finite and not negative.
fn find_edge(values: &[f32], workers: (&Workers, &Group), is_low_enough: impl Fn(f64, f64, f64) -> bool) -> Edge {
    let (mut bits, mut above, mut equal, mut below) = (0, 0, 0, 0.0);
    for (shift, width) in DIGITS {
        let tallies = tally(values, bits, (shift, width), workers);
        let first = |digit: usize| bits | (digit as u32) << shift;
        let (mut at_least, mut sum) = (above + tallies.iter().map(|tally| tally.count).sum::<u64>(), below);
        let mut chosen = (0, at_least, sum);
        for digit in (1..tallies.len()).take_while(|&digit| first(digit) <= f32::MAX.to_bits()) {
            at_least -= tallies[digit - 1].count;
            sum += tallies[digit - 1].sum(first(digit - 1));
            if !is_low_enough(f32::from_bits(first(digit)).into(), at_least as f64, sum) {
                break;
            }
            chosen = (digit, at_least, sum);
        }
        equal = tallies[chosen.0].count;
        (bits, above, below) = (first(chosen.0), chosen.1 - equal, chosen.2);
    }
    Edge { value: f32::from_bits(bits), above: above as f64, equal: equal as f64 }
}

/// Tallies, by one digit, the values whose earlier digits are those of `prefix`.
fn tally(values: &[f32], prefix: u32, (shift, width): (u32, u32), (workers, group): (&Workers, &Group)) -> Vec<Tally> {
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
    totals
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
        chances.weigh(&mut weighed, UNITS, Isa::select(None).unwrap(), &workers);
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
