//! Sorting a sample of floats, several times as fast as by comparison.

use crate::Result;
use crate::base::buffer::try_zeroed;

const DIGIT_BITS: u32 = 12;
/// Below this many values, clearing the counters costs more than comparing.
const FEWEST_FOR_RADIX: usize = 2048;

/// Sorts `values`, which hold no NaN, in increasing order.
pub(super) fn sort(values: &mut Vec<f64>) -> Result<()> {
    if values.len() < FEWEST_FOR_RADIX {
        values.sort_unstable_by(f64::total_cmp);
        return Ok(());
    }
    // Sorting the raw bits leaves the low bits of widened `f32`s and of whole numbers constant, so they are skipped.
    let mut unsorted_bits = values.iter().fold(0, |bits, value| bits | (value.to_bits() ^ values[0].to_bits()));
    let mut spare = try_zeroed(values.len())?;
    while unsorted_bits != 0 {
        let shift = unsorted_bits.trailing_zeros();
        let digit = |value: f64| (value.to_bits() >> shift) as usize % (1 << DIGIT_BITS);
        let mut starts = [0; 1 << DIGIT_BITS];
        values.iter().for_each(|&value| starts[digit(value)] += 1);
        starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for &value in values.iter() {
            spare[starts[digit(value)]] = value;
            starts[digit(value)] += 1;
        }
        std::mem::swap(values, &mut spare);
        unsorted_bits &= !(((1 << DIGIT_BITS) - 1) << shift);
    }
    // By their bits, the negative values come last, and backwards.
    let positives = values.partition_point(|value| value.is_sign_positive());
    values[positives..].reverse();
    values.rotate_left(positives);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Noise;

    #[test]
    fn agrees_with_a_comparison_sort() {
        let mut noise = Noise::new(1);
        let shapes: [fn(f64) -> f64; 5] = [
            |x| x - 0.5,
            |x| f64::from((x - 0.7) as f32),
            |x| (x * 9.0).floor(),
            |_| -3.0,
            |x| 1.0 / (x - 0.5).trunc(),
        ];
        for shape in shapes {
            let mut values: Vec<f64> = (0..5_000).map(|_| shape(noise.unit())).collect();
            let mut expected = values.clone();
            expected.sort_by(f64::total_cmp);
            sort(&mut values).unwrap();
            assert_eq!(values, expected);
        }
    }
}
