//! A column's histogram as it travels between workers: in as few words a bin as its sums allow.
//!
//! Packing is linear, so the sum of the workers' words is the packing of the sum of their bins.

use super::Lanes;

/// The greatest magnitude in each lane. The sum of the workers' bounds is a bound on the sum of their bins.
#[inline(always)]
pub(crate) fn bounds(column: &[i64]) -> [i64; 3] {
    let Lanes { gradients, hessians, rows } = Lanes::of(column);
    // A bitwise or is within a factor of two of the maximum, and is a vector instruction on every processor.
    let bound = |lane: &[i64]| lane.iter().fold(0, |bits, &sum| bits | sum.abs());
    [bound(gradients), bound(hessians), bound(rows)]
}

/// Where the lanes lie in a bin's words. The gradient, which has the sign, is uppermost.
#[derive(Clone, Copy)]
pub(crate) enum Packing {
    /// Every sum is 0.
    Nothing,
    One {
        rows_bits: u32,
        low_bits: u32,
    },
    /// The gradient has a word to itself.
    Two {
        rows_bits: u32,
    },
    Three,
}

impl Packing {
    pub fn within(bounds: [i64; 3]) -> Self {
        let [gradient_bits, hessian_bits, rows_bits] = bounds.map(|bound| i64::BITS - bound.leading_zeros());
        match hessian_bits + rows_bits {
            _ if bounds == [0; 3] => Self::Nothing,
            low_bits if low_bits + gradient_bits < i64::BITS => Self::One { rows_bits, low_bits },
            low_bits if low_bits < i64::BITS => Self::Two { rows_bits },
            _ => Self::Three,
        }
    }

    pub fn words_per_bin(self) -> usize {
        match self {
            Self::Nothing => 0,
            Self::One { .. } => 1,
            Self::Two { .. } => 2,
            Self::Three => 3,
        }
    }

    #[inline(always)]
    pub fn pack(self, column: &[i64], words: &mut [i64]) {
        let Lanes { gradients, hessians, rows } = Lanes::of(column);
        let lows = hessians.iter().zip(rows);
        match self {
            Self::Nothing => {}
            Self::One { rows_bits, low_bits } => {
                for ((word, gradient), (hessian, rows)) in words.iter_mut().zip(gradients).zip(lows) {
                    *word = gradient << low_bits | hessian << rows_bits | rows;
                }
            }
            Self::Two { rows_bits } => {
                let (own, shared) = words.split_at_mut(gradients.len());
                own.copy_from_slice(gradients);
                shared.iter_mut().zip(lows).for_each(|(word, (hessian, rows))| *word = hessian << rows_bits | rows);
            }
            Self::Three => words.copy_from_slice(column),
        }
    }

    #[inline(always)]
    pub fn unpack(self, words: &[i64], column: &mut [i64]) {
        let below = |word: i64, bits: u32| word & !(-1 << bits);
        match self {
            Self::Nothing => column.fill(0),
            Self::One { rows_bits, low_bits } => {
                for (((gradient, hessian), rows), &word) in Lanes::of_mut(column).cells().zip(words) {
                    (*gradient, *hessian) = (word >> low_bits, below(word, low_bits) >> rows_bits);
                    *rows = below(word, rows_bits);
                }
            }
            Self::Two { rows_bits } => {
                let (own, shared) = words.split_at(words.len() / 2);
                let bins = own.iter().zip(shared);
                for (((gradient, hessian), rows), (&own, &word)) in Lanes::of_mut(column).cells().zip(bins) {
                    (*gradient, *hessian, *rows) = (own, word >> rows_bits, below(word, rows_bits));
                }
            }
            Self::Three => column.copy_from_slice(words),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::{Draws, Purpose};

    #[test]
    fn the_sum_of_packed_columns_unpacks_to_their_sum() {
        let mut widths = [0; 4];
        for case in 0..3000 {
            let draws = Draws::new(case, 0, Purpose::Holdout);
            let bits = [0, 1, 2].map(|lane| draws.below(lane, [61, 50, 34][lane as usize]));
            let column = |worker: u64| {
                Vec::from_iter((0..15).map(|at| {
                    let drawn = draws.substream(worker).at(at as u64);
                    // Every other case is at the very edge of its bits.
                    let magnitude = (if case % 2 == 0 { u64::MAX } else { drawn >> 1 } % (1 << bits[at / 5])) as i64;
                    if at < 5 && (drawn & 1 == 1 || case % 4 == 0) { -magnitude } else { magnitude }
                }))
            };
            let columns = [column(10), column(11), column(12)];
            let total = |lane| columns.iter().map(|column| bounds(column)[lane]).sum();
            let packing = Packing::within([0, 1, 2].map(total));
            let (mut sum, mut words) = (vec![0; 5 * packing.words_per_bin()], vec![0; 5 * packing.words_per_bin()]);
            for column in &columns {
                packing.pack(column, &mut words);
                sum.iter_mut().zip(&words).for_each(|(sum, word)| *sum += word);
            }
            let mut unpacked = [0; 15];
            packing.unpack(&sum, &mut unpacked);
            assert_eq!(unpacked, std::array::from_fn(|at| columns.iter().map(|column| column[at]).sum::<i64>()));
            widths[packing.words_per_bin()] += 1;
        }
        assert!(widths[1..].iter().all(|&cases| cases > 100), "{widths:?}");
    }
}
