//! Runs of numbers, however they are stored.

use std::any::Any;
use std::sync::Arc;

use ndarray::{Axis, CowArray, Ix1, Slice, Zip};

use crate::Element;

/// A run of numbers. NaN is missing.
pub(crate) trait Numbers: Send + Sync {
    fn len(&self) -> usize;

    fn at(&self, row: usize) -> f64;

    /// The value in `row`, if it is an integer of 64 bits, which `at` may round.
    fn long_integer(&self, _row: usize) -> Option<i128> {
        None
    }

    /// Whether every value is exactly an `f32`.
    fn fits_f32(&self) -> bool;

    /// Fills `out` from the row `first` on.
    fn read_f64(&self, first: usize, out: &mut [f64]) {
        out.iter_mut().zip(first..).for_each(|(out, row)| *out = self.at(row));
    }

    /// Likewise, with the nearest values.
    fn read_f32(&self, first: usize, out: &mut [f32]) {
        out.iter_mut().zip(first..).for_each(|(out, row)| *out = self.at(row) as f32);
    }
}

impl<T: Element> Numbers for CowArray<'_, T, Ix1> {
    fn len(&self) -> usize {
        self.dim()
    }

    fn at(&self, row: usize) -> f64 {
        self[row].to_f64()
    }

    fn long_integer(&self, row: usize) -> Option<i128> {
        let value: &dyn Any = &self[row];
        value.downcast_ref::<i64>().map(|&it| it.into()).or(value.downcast_ref::<u64>().map(|&it| it.into()))
    }

    fn fits_f32(&self) -> bool {
        T::FITS_F32
    }

    fn read_f64(&self, first: usize, out: &mut [f64]) {
        let values = self.slice_axis(Axis(0), Slice::from(first..first + out.len()));
        Zip::from(out).and(values).for_each(|out, value| *out = value.to_f64());
    }

    fn read_f32(&self, first: usize, out: &mut [f32]) {
        let values = self.slice_axis(Axis(0), Slice::from(first..first + out.len()));
        Zip::from(out).and(values).for_each(|out, value| *out = value.to_f64() as f32);
    }
}

/// Numbers that a function of the row gives.
pub(crate) struct Computed<F> {
    pub len: usize,
    pub fits_f32: bool,
    pub value: F,
}

impl<F: Fn(usize) -> f64 + Send + Sync> Numbers for Computed<F> {
    fn len(&self) -> usize {
        self.len
    }

    fn at(&self, row: usize) -> f64 {
        (self.value)(row)
    }

    fn fits_f32(&self) -> bool {
        self.fits_f32
    }
}

/// A bit for each row, from the bit `offset` on. A byte's lowest bit comes first.
#[derive(Clone, Copy)]
pub(crate) struct Bits {
    pub bytes: &'static [u8],
    pub offset: usize,
}

impl Bits {
    #[inline]
    pub fn at(self, row: usize) -> bool {
        let bit = self.offset + row;
        self.bytes[bit / 8] >> (bit % 8) & 1 == 1
    }
}

/// Numbers that are missing where their bit is 0.
pub(crate) struct Masked {
    pub numbers: Arc<dyn Numbers>,
    pub present: Bits,
}

impl Masked {
    fn blank<F: Copy>(&self, first: usize, out: &mut [F], nan: F) {
        out.iter_mut().zip(first..).for_each(|(out, row)| *out = if self.present.at(row) { *out } else { nan });
    }
}

impl Numbers for Masked {
    fn len(&self) -> usize {
        self.numbers.len()
    }

    fn at(&self, row: usize) -> f64 {
        if self.present.at(row) { self.numbers.at(row) } else { f64::NAN }
    }

    fn long_integer(&self, row: usize) -> Option<i128> {
        self.numbers.long_integer(row).filter(|_| self.present.at(row))
    }

    fn fits_f32(&self) -> bool {
        self.numbers.fits_f32()
    }

    fn read_f64(&self, first: usize, out: &mut [f64]) {
        self.numbers.read_f64(first, out);
        self.blank(first, out, f64::NAN);
    }

    fn read_f32(&self, first: usize, out: &mut [f32]) {
        self.numbers.read_f32(first, out);
        self.blank(first, out, f32::NAN);
    }
}
