//! Branch-free arithmetic that vectorises on every level. It uses only operations that IEEE 754 defines exactly,
//! and no fused multiply-add.

/// Adding this to an `f64` within ±2^51 leaves the nearest whole number in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// The bound on the argument of [`round_small`] and [`float_of_small`].
pub(crate) const SMALL: i64 = 1 << 51;

/// The nearest whole number, ties to even. AVX2 has no instruction for this conversion.
#[inline(always)]
pub(crate) fn round_small(value: f64) -> i64 {
    (value + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()) as i64
}

/// `value as f64`, for which AVX2 has no instruction either.
#[inline(always)]
pub(crate) fn float_of_small(value: i64) -> f64 {
    f64::from_bits(ROUNDER.to_bits().wrapping_add(value as u64)) - ROUNDER
}

/// The greater of two numbers, in the one instruction that `f64::max`, with its care for NaN, is not.
#[inline(always)]
pub(crate) fn greater<T: PartialOrd>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

/// The lesser of two numbers, likewise.
#[inline(always)]
pub(crate) fn lesser<T: PartialOrd>(a: T, b: T) -> T {
    if a < b { a } else { b }
}

/// e^x within two ulps, for x from -80 to 80. Anything lower counts as -80, so the result is never subnormal.
#[inline(always)]
pub(crate) fn exp(x: f32) -> f32 {
    const ROUNDER: f32 = (3u32 << 22) as f32;
    // ln 2 in two parts, the first short enough that its multiples are exact.
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - 355.0 / 512.0) as f32;

    let x = greater(x, -80.0);
    let shifted = x * std::f32::consts::LOG2_E + ROUNDER;
    let twos = shifted - ROUNDER;
    let r = x - twos * LN_2_HIGH - twos * LN_2_LOW;
    let tail = (1.0 / 24.0 + r * (1.0 / 120.0)) + (r * r) * (1.0 / 720.0 + r * (1.0 / 5040.0));
    let series = 1.0 + (r + (r * r) * ((0.5 + r * (1.0 / 6.0)) + (r * r) * tail));
    f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23))
}

/// ln(1 + x) within four ulps, for x from 0 to 1.
#[inline(always)]
pub(crate) fn ln_1p(x: f32) -> f32 {
    // Twice the inverse hyperbolic tangent of a number that is at most 1/3.
    let z = x / (2.0 + x);
    let s = z * z;
    let tail = 1.0 / 7.0 + s * (1.0 / 9.0 + s * (1.0 / 11.0 + s * (1.0 / 13.0)));
    2.0 * z * (1.0 + s * (1.0 / 3.0 + s * (1.0 / 5.0 + s * tail)))
}

/// ln x within four ulps, for a normal x above 0.
pub(crate) fn precise_ln(x: f64) -> f64 {
    // x is 2^twos times a number from √½ to √2.
    let twos = (x.to_bits() as i64 - std::f64::consts::FRAC_1_SQRT_2.to_bits() as i64) >> 52;
    let near_one = f64::from_bits((x.to_bits() as i64 - (twos << 52)) as u64);
    let z = (near_one - 1.0) / (near_one + 1.0);
    let series = (0..11).rev().fold(0.0, |tail, term| 1.0 / f64::from(2 * term + 1) + z * z * tail);
    twos as f64 * std::f64::consts::LN_2 + 2.0 * z * series
}

/// log2(1 + x) / x, for x above 0.
pub(crate) fn log2_1p_over(x: f64) -> f64 {
    // Dividing by what 1 + x has kept of x cancels the rounding of that sum.
    let sum = 1.0 + x;
    std::f64::consts::LOG2_E * if sum == 1.0 { 1.0 } else { precise_ln(sum) / (sum - 1.0) }
}

/// The least power of two that is at least `value`, or 1 for 0.
pub(crate) fn power_of_two_above(value: f64) -> f64 {
    let (fraction, exponent) = libm::frexp(value);
    libm::scalbn(1.0, exponent - i32::from(fraction == 0.5))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_is_within_two_ulps() {
        for step in -800_000..=800_000 {
            let x = step as f32 / 10_000.0;
            let expected = f64::from(x).exp() as f32;
            assert!(exp(x).to_bits().abs_diff(expected.to_bits()) <= 2, "{x}");
        }
        assert_eq!(exp(f32::NEG_INFINITY), exp(-80.0));
    }

    #[test]
    fn ln_1p_is_within_four_ulps() {
        for x in (0..=100_000).map(|step| step as f32 / 100_000.0).chain([1e-9, 1e-30]) {
            assert!(ln_1p(x).to_bits().abs_diff((f64::from(x).ln_1p() as f32).to_bits()) <= 4, "{x}");
        }
    }

    #[test]
    fn the_precise_logarithms_are_within_a_few_ulps() {
        for x in (-200_000..200_000).flat_map(|step| [1.0034f64.powi(step), 1.000_01f64.powi(step)]) {
            assert!(precise_ln(x).to_bits().abs_diff(x.ln().to_bits()) <= 4, "{x}");
            assert!((log2_1p_over(x) * x * std::f64::consts::LN_2 / x.ln_1p() - 1.0).abs() < 2e-15, "{x}");
        }
    }

    #[test]
    fn conversions_agree_with_the_casts() {
        for value in [0.0, 0.5, 1.5, -2.5, -0.4, 123_456_789.5, SMALL as f64 - 1.0, 1.0 - SMALL as f64] {
            assert_eq!(round_small(value), f64::round_ties_even(value) as i64);
            assert_eq!(float_of_small(value as i64), value.trunc());
        }
        assert_eq!([0.0, 0.25, 0.3, 5.0].map(power_of_two_above), [1.0, 0.25, 0.5, 8.0]);
    }
}
