//! Sampling by gradients: how each row's importance becomes its chance of being drawn.
//!
//! Both methods need a threshold on the rows' importance. It is found exactly, a digit of its bits at a time, from
//! integer tallies, so it depends neither on threads nor on the order of the rows, and nothing is sorted.

use bytemuck::{Pod, Zeroable};

use crate::Result;
use crate::objective::Units;

/// The shift and the width of each digit of a positive `f32`. The first holds the whole exponent.
const DIGITS: [(u32, u32); 3] = [(20, 11), (10, 10), (0, 10)];
/// A draw has this many equally likely outcomes.
pub(crate) const OUTCOMES: f32 = (1 << f32::MANTISSA_DIGITS) as f32;

#[derive(Clone, Copy)]
pub(crate) enum Importance {
    /// |g h|. The `top` share is certain, and the others share a chance.
    Goss { top: f64, rest: f64 },
    /// √(g² + w h²). Chances are in proportion to it, up to 1, and their mean is `share`.
    Proportional { share: f64, hessian_weight: f64 },
}

/// A row's importance, from the gradients and hessians of its outputs.
#[derive(Clone, Copy)]
pub(crate) enum Rating {
    /// The sum of |g h|.
    Product,
    /// The root of the sum of the squares, each taken after its factor.
    Norm([f64; 2]),
}

/// A row's chance, from its importance.
#[derive(Clone, Copy)]
pub(crate) enum Odds {
    /// Certain above the `edge`, `tied` at it and `low` below.
    Tiers { edge: f32, tied: f32, low: f32 },
    /// In proportion, and certain from the `edge` on.
    Proportional { edge: f32 },
}

/// The passes over the rows, wherever their gradients are.
pub(crate) trait Rater {
    fn rate(&mut self, rating: Rating) -> Result<()>;
    /// Tallies, by the digit of this shift and width, the importances whose earlier digits are those of `prefix`.
    fn tally(&mut self, prefix: u32, digit: (u32, u32)) -> Result<Vec<Tally>>;
    /// Replaces each importance by its chance, and divides the row's pairs by that, so that a sample's sums are fair.
    fn apply(&mut self, odds: Odds) -> Result<()>;
}

impl Importance {
    /// Gives each row of `rater` its chance. `drawable` rows, on all the workers, have a weight other than 0.
    pub fn weigh(self, rater: &mut dyn Rater, drawable: usize, units: Units) -> Result<()> {
        let rows = drawable as f64;
        match self {
            Self::Goss { top, rest } => {
                rater.rate(Rating::Product)?;
                let wanted = (top * rows).round();
                let edge = find_edge(rater, |_, at_least, _| at_least >= wanted)?;
                let low = (rest * rows / (rows - wanted)).min(1.0);
                // Rows that tie at the edge share the places that are left in the top.
                let ties = edge.equal.min(rows - edge.above).max(1.0);
                let tied = low + (1.0 - low) * ((wanted - edge.above) / ties).clamp(0.0, 1.0);
                rater.apply(Odds::Tiers { edge: edge.value, tied: tied as f32, low: low as f32 })
            }
            Self::Proportional { share, hessian_weight } => {
                // Only the ratio of the two terms matters, so the greater gets the factor 1.
                let ratio = (hessian_weight.sqrt() * units.hessian / units.gradient).min(f64::MAX);
                rater.rate(Rating::Norm(if ratio > 1.0 { [ratio.recip(), 1.0] } else { [1.0, ratio] }))?;
                let edge = find_edge(rater, |edge, at_least, below| at_least + below / edge >= share * rows)?;
                rater.apply(Odds::Proportional { edge: edge.value.max(f32::MIN_POSITIVE) })
            }
        }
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
pub(crate) struct Tally {
    pub count: u64,
    /// The sum of their other bits.
    pub low_bits: u64,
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
fn find_edge(rater: &mut dyn Rater, is_low_enough: impl Fn(f64, f64, f64) -> bool) -> Result<Edge> {
    let (mut bits, mut above, mut equal, mut below) = (0, 0, 0, 0.0);
    for (shift, width) in DIGITS {
        let tallies = rater.tally(bits, (shift, width))?;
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
    Ok(Edge { value: f32::from_bits(bits), above: above as f64, equal: equal as f64 })
}
