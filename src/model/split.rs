//! The question that an inner node asks.

use serde::{Deserialize, Serialize};

use crate::base::lists;
pub(crate) use crate::binning::missing::ZERO_BAND;
use crate::binning::{category_code, greatest_below_f32};
use crate::{BinMapper, MissingValues};

/// The question that an inner node asks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Split {
    /// The column that it reads.
    pub feature: usize,
    /// What it makes of the value there.
    pub reading: Reading,
    /// Which values go left.
    pub rule: Rule,
    /// Whether missing values go left.
    pub missing_left: bool,
    /// The left and the right child.
    pub children: [usize; 2],
    /// What the split gained in training.
    pub gain: f64,
}

/// What a split does to a value before it applies its rule. All but the first are other libraries' conventions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Reading {
    /// Nothing.
    Exact,
    /// A magnitude of at most 1e-35 is missing, as under LightGBM's `zero_as_missing`.
    ZeroAsMissing,
    /// The fraction is dropped, as from LightGBM's category codes.
    Truncated,
    /// It is rounded to `f32` and then down to a whole number, as XGBoost's category codes are.
    FlooredF32,
}

/// Which values, other than missing ones, go left.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Rule {
    /// Those at or below a threshold.
    AtMost(f64),
    /// These category codes, in increasing order.
    In(#[serde(deserialize_with = "lists::list")] Box<[i64]>),
    /// All but these category codes, in increasing order.
    NotIn(#[serde(deserialize_with = "lists::list")] Box<[i64]>),
    /// Those below a threshold once they are rounded to `f32`, as in XGBoost.
    Below(f32),
}

impl Reading {
    /// The value as the rule sees it; NaN if it is missing.
    #[inline(always)]
    pub fn apply(self, value: f64) -> f64 {
        match self {
            Self::ZeroAsMissing if value.abs() <= ZERO_BAND => f64::NAN,
            Self::Exact | Self::ZeroAsMissing => value,
            Self::Truncated => value.trunc(),
            Self::FlooredF32 => f64::from((value as f32).floor()),
        }
    }
}

impl Rule {
    /// The greatest `f64` that a numeric rule sends left. `None` for categories.
    pub fn greatest_left(&self) -> Option<f64> {
        match *self {
            Self::AtMost(threshold) => Some(threshold),
            Self::Below(threshold) => Some(greatest_below_f32(threshold)),
            Self::In(_) | Self::NotIn(_) => None,
        }
    }

    /// The codes that a categorical rule lists. `None` for a numeric one.
    pub fn codes(&self) -> Option<&[i64]> {
        match self {
            Self::In(codes) | Self::NotIn(codes) => Some(codes),
            Self::AtMost(_) | Self::Below(_) => None,
        }
    }
}

impl Split {
    /// Whether a row with `value` in the split's column goes to the left child.
    #[inline]
    pub fn goes_left(&self, value: f64) -> bool {
        let value = self.reading.apply(value);
        let listed = |codes: &[i64]| category_code(value).is_some_and(|code| codes.binary_search(&code).is_ok());
        match &self.rule {
            _ if value.is_nan() => self.missing_left,
            Rule::AtMost(threshold) => value <= *threshold,
            Rule::Below(threshold) => (value as f32) < *threshold,
            Rule::In(codes) => listed(codes),
            Rule::NotIn(codes) => !listed(codes),
        }
    }

    /// The split that treats a value as `mapper` did when it was binned, for one that was found on those bins.
    pub(crate) fn reading_like(self, mapper: &BinMapper) -> Self {
        match mapper.convention().missing {
            MissingValues::Nan => self,
            MissingValues::Zero => Self { reading: Reading::ZeroAsMissing, ..self },
            MissingValues::None => Self { missing_left: self.goes_left(0.0), ..self },
        }
    }

    /// What is wrong with the rule, if anything.
    pub(super) fn fault(&self) -> Option<&'static str> {
        let for_codes = matches!(self.reading, Reading::Truncated | Reading::FlooredF32);
        match &self.rule {
            Rule::AtMost(threshold) if threshold.is_nan() => Some("a NaN threshold"),
            Rule::Below(threshold) if threshold.is_nan() || *threshold == f32::NEG_INFINITY => {
                Some("a threshold that nothing is below")
            }
            Rule::AtMost(_) | Rule::Below(_) => for_codes.then_some("a threshold on category codes"),
            Rule::In(codes) | Rule::NotIn(codes) => {
                let usable = codes.is_sorted_by(|a, b| a < b)
                    && codes.iter().all(|&code| category_code(code as f64) == Some(code))
                    && self.reading != Reading::ZeroAsMissing;
                (!usable).then_some("categories that are unsorted or out of range")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Noise;

    #[test]
    fn the_greatest_left_value_is_the_last_to_round_below() {
        let mut noise = Noise::new(1);
        let random = (0..20_000).map(|_| f32::from_bits(noise.below(1 << 32) as u32)).filter(|value| !value.is_nan());
        for threshold in random.chain([0.0, -0.0, 0.671, 1e-45, f32::MAX, f32::MIN, f32::INFINITY]) {
            let greatest = Rule::Below(threshold).greatest_left().unwrap();
            assert!((greatest as f32) < threshold && greatest.next_up() as f32 >= threshold, "{threshold:e}");
        }
    }
}
