//! How many thresholds lie below a value, by a search that compares sixteen at a time.

use crate::simd::Isa;
use crate::simd::compare::Float;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Rung<F>([F; 16]);

/// The thresholds in rungs of sixteen; above them the last of each rung, and so on up to a single rung.
pub(super) struct Ladder<F> {
    /// From the top. Each ends in infinity, which nothing is above.
    levels: Vec<Box<[Rung<F>]>>,
}

impl<F: Float> Ladder<F> {
    pub fn new(thresholds: impl Iterator<Item = F>) -> Self {
        let infinity = F::nearest(f64::INFINITY);
        let (mut levels, mut values) = (Vec::new(), Vec::from_iter(thresholds.chain([infinity])));
        while levels.is_empty() || values.len() > 1 {
            values.resize(values.len().next_multiple_of(16), infinity);
            let level = Box::from_iter(values.as_chunks().0.iter().copied().map(Rung));
            values = level.iter().map(|rung| rung.0[15]).collect();
            levels.insert(0, level);
        }
        Self { levels }
    }

    #[inline(always)]
    pub fn threshold(&self, index: usize) -> F {
        self.levels[self.levels.len() - 1][index / 16].0[index % 16]
    }

    /// Writes the number of thresholds below each of `values`, which is 0 for NaN.
    #[inline(always)]
    pub fn count_below(&self, isa: Isa, values: &[F], counts: &mut [u32]) {
        let top = self.levels[0][0];
        for (count, &value) in counts.iter_mut().zip(values) {
            *count = F::less(isa, top.0, [value; 16]).count_ones();
        }
        for level in &self.levels[1..] {
            for (count, &value) in counts.iter_mut().zip(values) {
                *count = 16 * *count + F::less(isa, level[*count as usize].0, [value; 16]).count_ones();
            }
        }
    }
}

/// The greatest `f32` at or below `threshold`: an `f32` is above both or neither.
pub(super) fn rounded_down(threshold: f64) -> f32 {
    let nearest = threshold as f32;
    if f64::from(nearest) > threshold { nearest.next_down() } else { nearest }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_those_of_a_linear_search() {
        for isa in Isa::supported() {
            for len in [0, 1, 15, 16, 17, 255, 256, 257, 4095, 4096] {
                let values =
                    Vec::from_iter((-2..2 * len + 2).map(|half| half as f32 / 2.0).chain([f32::INFINITY, f32::NAN]));
                let mut counts = vec![0; values.len()];
                Ladder::new((0..len).map(|threshold| threshold as f32)).count_below(isa, &values, &mut counts);
                let expected = values.iter().map(|value| (value.ceil() as u32).min(len as u32));
                assert_eq!(counts, Vec::from_iter(expected), "{len} thresholds");
            }
        }
    }
}
