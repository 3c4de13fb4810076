//! Sums and the like of the stored entries.

use crate::base::buffer::Buffer;
use crate::base::workers::Workers;
use crate::matrix::store::{COLS, Number, ROWS, Slots, Stored, along, with_number};
use crate::matrix::{Real, Values};
use crate::{Matrix, MatrixParams, Result};

/// What is made of some entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reduction {
    /// Their sum.
    Sum,
    /// The least, or NaN if any is.
    Min,
    /// The greatest, or NaN if any is.
    Max,
    /// Their sum over their number.
    Mean,
    /// Their product.
    Product,
}

/// Which entries are taken together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Per {
    /// Those of each row.
    Row,
    /// Those of each column.
    Column,
    /// All of them.
    Matrix,
}

impl Per {
    pub(super) fn axis(self) -> Option<usize> {
        match self {
            Self::Row => Some(ROWS),
            Self::Column => Some(COLS),
            Self::Matrix => None,
        }
    }
}

impl Matrix<'_> {
    /// Reduces the stored entries, component by component, to 0 where there are none.
    ///
    /// The result is dense: a column with a value for each row, a row with one for each column, or a single value.
    pub fn reduce(&self, reduction: Reduction, per: Per, params: &MatrixParams) -> Result<Matrix<'static>> {
        self.derive(params, |matrix, workers| {
            let (slots, totals) = matrix.totals(reduction, per, workers)?;
            let ([rows, cols], width) =
                (per.axis().map_or([1; 2], |axis| along(axis, self.shape[axis], 1)), self.components());
            with_number!(self.value_type(), T => {
                let mut out = Buffer::<T>::zeroed(rows * cols * width)?;
                for (slot, totals) in totals.chunks_exact(width).enumerate() {
                    let out = out[slots.line(slot) * width..].iter_mut();
                    out.zip(totals).for_each(|(out, &total)| *out = T::nearest(total));
                }
                Ok(Stored::dense([rows, cols], Values::new::<T>(out, width)))
            })
        })
    }
}

impl Stored<'_> {
    /// The reduction of each component in each slot, in `f64` and by rising index.
    pub(super) fn totals(&self, reduction: Reduction, per: Per, workers: &Workers) -> Result<(Slots, Buffer<f64>)> {
        // Sorted along either axis, the entries of every row and of every column come in order.
        let (slots, slot_of_entry, values) = match per.axis() {
            Some(axis) => {
                let sorted = if self.is_sorted_by.contains(&true) { self.clone() } else { self.coalesced(workers)? };
                let (slots, slot_of_entry) = Slots::assign(sorted.lines_of_entries(axis, workers)?, self.shape[axis])?;
                (slots, Some(slot_of_entry), sorted.values)
            }
            None if self.is_sorted_by[ROWS] => (Slots::All(1), None, self.values.clone()),
            None => (Slots::All(1), None, self.grouped(ROWS, workers)?.values),
        };
        let (width, slot_of_entry) = (values.components(), slot_of_entry.as_deref());
        let mut tally = Tally { totals: Buffer::zeroed(slots.len() * width)?, counts: Buffer::zeroed(slots.len())? };
        with_number!(values.value_type(), T => {
            let entries = values.numbers::<T>().chunks_exact(width).enumerate();
            let entries = entries.map(|(entry, value)| (slot_of_entry.map_or(0, |slots| slots[entry] as usize), value));
            match reduction {
                Reduction::Sum | Reduction::Mean => tally.add(entries, |total, number| total + number),
                Reduction::Min => tally.add(entries, |least, it| if it < least || it.is_nan() { it } else { least }),
                Reduction::Max => tally.add(entries, |most, it| if it > most || it.is_nan() { it } else { most }),
                Reduction::Product => tally.add(entries, |total, number| total * number),
            }
        });
        if reduction == Reduction::Mean {
            for (totals, &count) in tally.totals.chunks_exact_mut(width).zip(&*tally.counts) {
                totals.iter_mut().for_each(|total| *total /= count.max(1) as f64);
            }
        }
        Ok((slots, tally.totals))
    }
}

struct Tally {
    totals: Buffer<f64>,
    counts: Buffer<u64>,
}

impl Tally {
    fn add<'a, T: Number>(&mut self, entries: impl Iterator<Item = (usize, &'a [T])>, fold: impl Fn(f64, f64) -> f64) {
        let (totals, counts) = (&mut *self.totals, &mut *self.counts);
        for (slot, value) in entries {
            for (total, number) in totals[slot * value.len()..].iter_mut().zip(value) {
                *total = if counts[slot] == 0 { number.to_f64() } else { fold(*total, number.to_f64()) };
            }
            counts[slot] += 1;
        }
    }
}
