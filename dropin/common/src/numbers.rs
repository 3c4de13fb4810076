//! Numbers as the peers print them.

/// `value` as C's `%.{digits}g` spells it in the C locale.
pub fn general(value: f64, digits: usize) -> String {
    if !value.is_finite() {
        return value.to_string().to_lowercase();
    }
    let scientific = format!("{value:.*e}", digits - 1);
    let (mantissa, exponent) = scientific.split_once('e').expect("that format has an exponent");
    let exponent: i32 = exponent.parse().expect("an exponent is a whole number");
    // Finding the digits is the slow part, so the plain spelling is made of the same ones.
    let (sign, mantissa) = mantissa.split_at(usize::from(value.is_sign_negative()));
    let (first, rest) = (&mantissa[..1], mantissa.get(2..).unwrap_or("").trim_end_matches('0'));
    let whole = exponent.unsigned_abs() as usize;
    match exponent {
        -4..0 => [sign, &"0.000"[..whole + 1], first, rest].concat(),
        0.. if whole < digits && whole < rest.len() => [sign, first, &rest[..whole], ".", &rest[whole..]].concat(),
        0.. if whole < digits => format!("{sign}{first}{rest:0<whole$}"),
        _ => format!("{sign}{first}{}{rest}e{exponent:+03}", if rest.is_empty() { "" } else { "." }),
    }
}

#[cfg(test)]
mod tests {
    use super::general;

    #[test]
    fn numbers_are_spelled_as_printf_spells_them() {
        for (value, digits, expected) in [
            (0.3f32.into(), 9, "0.300000012"),
            (0.2, 17, "0.20000000000000001"),
            (-12.5, 6, "-12.5"),
            (7.0, 1, "7"),
            (100.0, 9, "100"),
            (-0.0, 6, "-0"),
            (999_999.5, 6, "1e+06"),
            (0.000_123_456_78, 6, "0.000123457"),
            (-6.4075e-9, 6, "-6.4075e-09"),
            (1e300, 17, "1.0000000000000001e+300"),
            (f64::NEG_INFINITY, 9, "-inf"),
            (f64::NAN, 9, "nan"),
        ] {
            assert_eq!(general(value, digits), expected);
        }
    }
}
