//! Weighted quantiles, in linear time. Neither the order of the values moves one, nor how the workers share them.

use crate::collective::Group;

/// A value and its weight, which is above 0.
pub(super) type Weighted = (f64, f64);

/// The workers narrow their values down by this many bits at a time...
const DIGIT_BITS: u32 = 8;
/// ...until so few are left that each can have them all.
const FEW_VALUES: usize = 1 << 10;

/// The point with the least pinball loss at `level`; the middle, where a whole interval has it. It reorders `values`,
/// of which some worker has at least one.
pub(super) fn quantile(values: &mut [Weighted], level: f64, group: &Group) -> f64 {
    let heaviest = group.greatest(values.iter().fold(0.0, |heaviest, value| value.1.max(heaviest)));
    let scale = Scale((1u64 << 52) as f64 / heaviest);
    let wanted = ((level * group.merge(scale.weigh(values), |a, b| a + b) as f64) as u128).max(1);
    let search = Search { scale, wanted, next_above: None };
    if group.is_alone() { search.among(values) } else { search.together(values, group) }
}

/// Makes weights whole numbers, so that their sums are exact.
#[derive(Clone, Copy)]
struct Scale(f64);

impl Scale {
    fn weigh(self, values: &[Weighted]) -> u128 {
        values.iter().map(|value| (value.1 * self.0) as i64 as u128).sum()
    }
}

/// For the value by which the weights of some values, from the least, reach what is `wanted`.
struct Search {
    scale: Scale,
    wanted: u128,
    /// The least that is known to be above them all.
    next_above: Option<f64>,
}

impl Search {
    fn among(self, mut values: &mut [Weighted]) -> f64 {
        let Self { scale, mut wanted, mut next_above } = self;
        loop {
            let (below, middle, above) = values.select_nth_unstable_by(values.len() / 2, |a, b| a.0.total_cmp(&b.0));
            let (lower, own) = (scale.weigh(below), scale.weigh(&[*middle]));
            if wanted <= lower {
                (values, next_above) = (below, Some(middle.0));
            } else if wanted > lower + own && !above.is_empty() {
                (values, wanted) = (above, wanted - lower - own);
            } else if wanted == lower + own {
                let next = above.iter().map(|value| value.0).chain(next_above).min_by(f64::total_cmp);
                return next.map_or(middle.0, |next| middle.0.midpoint(next));
            } else {
                return middle.0;
            }
        }
    }

    fn together(mut self, mut values: &mut [Weighted], group: &Group) -> f64 {
        for shift in (0..u64::BITS / DIGIT_BITS).rev().map(|digit| digit * DIGIT_BITS) {
            if group.count(values.len()) <= FEW_VALUES {
                let mut all = values.to_vec();
                group.pool(&mut all);
                return if all.is_empty() { 0.0 } else { self.among(&mut all) };
            }
            let digit_of = |value: f64| (ordered_bits(value) >> shift) as usize % (1 << DIGIT_BITS);
            let chosen = self.choose_digit(values, digit_of, group);
            let mut kept = 0;
            for at in 0..values.len() {
                match digit_of(values[at].0).cmp(&chosen) {
                    std::cmp::Ordering::Less => {}
                    std::cmp::Ordering::Equal => {
                        values.swap(at, kept);
                        kept += 1;
                    }
                    std::cmp::Ordering::Greater => self.lower_next(Some(values[at].0)),
                }
            }
            values = &mut values[..kept];
            self.lower_next(group.range(self.next_above.into_iter()).map(|[least, _]| least));
        }
        // All that are left are one value.
        let value = group.range(values.iter().map(|value| value.0)).map_or(0.0, |[least, _]| least);
        let ends_here = self.wanted == group.merge(self.scale.weigh(values), |a, b| a + b);
        self.next_above.filter(|_| ends_here).map_or(value, |next| value.midpoint(next))
    }

    /// The digit of the value that is sought. What weighs on the lower digits is no longer wanted.
    fn choose_digit(&mut self, values: &[Weighted], digit_of: impl Fn(f64) -> usize, group: &Group) -> usize {
        let mut weights = vec![0; 1 << DIGIT_BITS];
        values.iter().for_each(|&value| weights[digit_of(value.0)] += self.scale.weigh(&[value]));
        let weights = group.merge(weights, |a: Vec<u128>, b| a.iter().zip(b).map(|(a, b)| a + b).collect());
        let last = weights.iter().rposition(|&weight| weight > 0).unwrap_or(0);
        for (digit, &weight) in weights[..last].iter().enumerate() {
            if self.wanted <= weight {
                return digit;
            }
            self.wanted -= weight;
        }
        last
    }

    fn lower_next(&mut self, other: Option<f64>) {
        self.next_above = self.next_above.into_iter().chain(other).min_by(f64::total_cmp);
    }
}

/// Bits that order as [`f64::total_cmp`] orders their values.
fn ordered_bits(value: f64) -> u64 {
    if value.is_sign_negative() { !value.to_bits() } else { value.to_bits() | 1 << 63 }
}
