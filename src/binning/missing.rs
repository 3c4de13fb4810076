//! Which of a feature's values count as missing.

use crate::{MissingValues, Params};

/// LightGBM takes any magnitude up to this for zero.
pub(crate) const ZERO_BAND: f64 = 1e-35f32 as f64;

/// What a mapper makes of a value before it looks for its bin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Convention {
    pub missing: MissingValues,
    pub absent_is_missing: bool,
    /// Whether a category code loses its fraction, and one that is out of range is missing, as in LightGBM.
    pub truncates: bool,
}

impl Convention {
    pub const PLAIN: Self = Self { missing: MissingValues::Nan, absent_is_missing: false, truncates: false };

    /// That of the numeric features.
    pub fn of(params: &Params) -> Self {
        Self { missing: params.storage.missing, absent_is_missing: params.storage.absent_is_missing, truncates: false }
    }

    /// What an absent sparse entry stands for.
    #[inline]
    pub fn absent(self) -> f64 {
        if self.absent_is_missing { f64::NAN } else { 0.0 }
    }

    /// The value as it is binned; NaN if it is missing.
    #[inline]
    pub fn read(self, value: f64) -> f64 {
        match self.missing {
            MissingValues::Zero if value.abs() <= ZERO_BAND => f64::NAN,
            MissingValues::None if value.is_nan() => 0.0,
            _ => value,
        }
    }

    #[inline]
    pub fn read_all(self, values: &mut [f64]) {
        if self.missing != MissingValues::Nan {
            values.iter_mut().for_each(|value| *value = self.read(*value));
        }
    }

    /// Moves a bound that would itself be read as missing to just below those values. It divides the others as before.
    pub fn adjust_bounds(self, mut bounds: Vec<f64>) -> Vec<f64> {
        bounds.iter_mut().filter(|bound| self.read(**bound).is_nan()).for_each(|it| *it = (-ZERO_BAND).next_down());
        bounds.dedup();
        bounds
    }

    /// Its stored form, in four bits.
    pub fn to_bits(self) -> u8 {
        u8::from(self.truncates) << 3 | (self.missing as u8) << 1 | u8::from(self.absent_is_missing)
    }

    pub fn from_bits(bits: u8) -> Option<Self> {
        let missing =
            *[MissingValues::Nan, MissingValues::Zero, MissingValues::None].get(usize::from(bits >> 1 & 3))?;
        (bits < 16).then_some(Self { missing, absent_is_missing: bits & 1 == 1, truncates: bits & 8 != 0 })
    }
}
