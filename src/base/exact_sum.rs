//! A sum of floats without rounding, so that no order or grouping of its terms can change it.

use serde::{Deserialize, Serialize};

const DIGIT_BITS: usize = 32;
/// Every exponent of an `f64`, and the carries out of the largest.
const DIGITS: usize = 2048 / DIGIT_BITS + 4;

/// A fixed-point number wide enough for any `f64`. Exact for up to 2^42 terms.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "UsedDigits", into = "UsedDigits")]
pub(crate) struct ExactSum {
    /// Digit `i` counts multiples of 2^(32 i - 1075). Carries wait until the value is read.
    digits: [i128; DIGITS],
    /// Infinities and NaN, whose sum is the same in any order.
    non_finite: f64,
}

/// The form in which a sum is sent to another worker.
#[derive(Serialize, Deserialize)]
struct UsedDigits(Vec<(u8, i128)>, f64);

impl From<ExactSum> for UsedDigits {
    fn from(sum: ExactSum) -> Self {
        Self((0..).zip(sum.digits).filter(|&(_, digit)| digit != 0).collect(), sum.non_finite)
    }
}

impl From<UsedDigits> for ExactSum {
    fn from(UsedDigits(used, non_finite): UsedDigits) -> Self {
        let mut digits = [0; DIGITS];
        used.into_iter().for_each(|(at, digit)| digits[usize::from(at) % DIGITS] = digit);
        Self { digits, non_finite }
    }
}

impl Default for ExactSum {
    fn default() -> Self {
        Self { digits: [0; DIGITS], non_finite: 0.0 }
    }
}

impl ExactSum {
    #[inline]
    pub fn add(&mut self, term: f64) {
        if !term.is_finite() {
            self.non_finite += term;
            return;
        }
        let bits = term.to_bits();
        let exponent = (bits >> 52) as usize & 0x7ff;
        let magnitude = (bits & ((1 << 52) - 1)) as i64 | i64::from(exponent != 0) << 52;
        let mantissa = if term < 0.0 { -magnitude } else { magnitude };
        let position = exponent.max(1);
        self.digits[position / DIGIT_BITS] += i128::from(mantissa) << (position % DIGIT_BITS);
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.digits.iter_mut().zip(other.digits).for_each(|(digit, more)| *digit += more);
        self.non_finite += other.non_finite;
        self
    }

    /// The totals of several sums that were made in parts.
    pub fn of_parts<const N: usize>(parts: impl IntoIterator<Item = [Self; N]>) -> [Self; N] {
        parts.into_iter().reduce(Self::merge_each).unwrap_or_else(|| std::array::from_fn(|_| Self::default()))
    }

    pub fn merge_each<const N: usize>(sums: [Self; N], others: [Self; N]) -> [Self; N] {
        let mut others = others.into_iter();
        sums.map(|sum| others.next().into_iter().fold(sum, Self::merge))
    }

    /// The sum, within an ulp.
    pub fn value(&self) -> f64 {
        let (mut carry, mut value) = (0, 0.0);
        for (index, digit) in self.digits.iter().enumerate() {
            // Digits balanced around zero keep a negative sum from borrowing all the way up.
            let balanced = (digit + carry) as i32;
            carry = (digit + carry - i128::from(balanced)) >> DIGIT_BITS;
            if balanced != 0 {
                value += libm::scalbn(f64::from(balanced), (index * DIGIT_BITS) as i32 - 1075);
            }
        }
        value + self.non_finite
    }
}

impl FromIterator<f64> for ExactSum {
    fn from_iter<I: IntoIterator<Item = f64>>(terms: I) -> Self {
        let mut sum = Self::default();
        terms.into_iter().for_each(|term| sum.add(term));
        sum
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn cancellation_loses_nothing() {
        assert_eq!(ExactSum::from_iter([1e300, -0.1, -1e300]).value(), -0.1);
        assert_eq!(ExactSum::from_iter([5e-324, 1.0, 5e-324, -1.0]).value(), 1e-323);
        assert_eq!(ExactSum::from_iter([1.0, f64::INFINITY]).value(), f64::INFINITY);
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn equals_the_integer_sum_in_any_grouping(terms in prop::collection::vec(any::<i32>(), 0..50), cut in 0..50usize) {
            let sum = |terms: &[i32]| terms.iter().map(|&term| f64::from(term) / 1024.0).collect::<ExactSum>();
            let (head, tail) = terms.split_at(cut.min(terms.len()));
            let expected = terms.iter().copied().map(i64::from).sum::<i64>() as f64 / 1024.0;
            prop_assert_eq!(sum(tail).merge(sum(head)).value(), expected);
        }
    }
}
