//! Reading a strided dense array.

use std::ops::Range;

use ndarray::{ArrayView1, ArrayView2, Axis, CowArray, Ix2, Slice};

use super::store::{Array, with_number};
use super::{Element, ValueType, Values};
use crate::Result;
use crate::simd::compare::Float;

/// A dense matrix of any number type.
pub(crate) trait Dense: Send + Sync {
    /// Fills `out` from `row`.
    fn read_row(&self, row: usize, out: &mut [f64]);
    /// Fills `out` from `col`, starting at `first_row`.
    fn read_column(&self, col: usize, first_row: usize, out: &mut [f64]);
    /// Fills `out` from `col`, at each of `rows`.
    fn gather_column(&self, col: usize, rows: &[usize], out: &mut [f64]);
    /// Whether every value is exactly an `f32`.
    fn fits_f32(&self) -> bool;
    /// Writes `rows` of each of `cols` to `out`, the columns `stride` apart.
    fn read_columns_f32(&self, rows: Range<usize>, cols: &[usize], out: &mut [f32], stride: usize);
    /// Likewise.
    fn read_columns_f64(&self, rows: Range<usize>, cols: &[usize], out: &mut [f64], stride: usize);
    /// Every value, row by row, borrowed where the type and the strides allow.
    fn values(&self) -> Result<Values<'_>>;
}

impl<T: Element> Dense for CowArray<'_, T, Ix2> {
    fn read_row(&self, row: usize, out: &mut [f64]) {
        read_lane(self.row(row), 0, out);
    }

    fn read_column(&self, col: usize, first_row: usize, out: &mut [f64]) {
        read_lane(self.column(col), first_row, out);
    }

    fn gather_column(&self, col: usize, rows: &[usize], out: &mut [f64]) {
        let column = self.column(col);
        out.iter_mut().zip(rows).for_each(|(out, &row)| *out = column[row].to_f64());
    }

    fn fits_f32(&self) -> bool {
        T::FITS_F32
    }

    fn read_columns_f32(&self, rows: Range<usize>, cols: &[usize], out: &mut [f32], stride: usize) {
        read_columns(self.slice_axis(Axis(0), rows.into()), cols, out, stride);
    }

    fn read_columns_f64(&self, rows: Range<usize>, cols: &[usize], out: &mut [f64], stride: usize) {
        read_columns(self.slice_axis(Axis(0), rows.into()), cols, out, stride);
    }

    fn values(&self) -> Result<Values<'_>> {
        match self.as_slice() {
            Some(values) => Values::scalars(values),
            None => with_number!(ValueType::of::<T>(), U => {
                Ok(Values::new::<U>(Array::collect(self.iter().map(|value| U::nearest(value.to_f64())))?, 1))
            }),
        }
    }
}

fn read_columns<T: Element, F: Float>(block: ArrayView2<T>, cols: &[usize], out: &mut [F], stride: usize) {
    // So few rows stay in cache while their columns are read, however far apart they are.
    const TILE_ROWS: usize = 8;
    let tiled = block.nrows() / TILE_ROWS * TILE_ROWS;
    assert!(cols.iter().all(|&col| col < block.ncols()));
    // SAFETY: the columns were checked above, and the loops below stay within the rows.
    let value = |row: usize, col: usize| F::nearest(unsafe { block.uget((row, col)) }.to_f64());
    for first in (0..tiled).step_by(TILE_ROWS) {
        for (index, &col) in cols.iter().enumerate() {
            let tile: [F; TILE_ROWS] = std::array::from_fn(|row| value(first + row, col));
            out[index * stride + first..][..TILE_ROWS].copy_from_slice(&tile);
        }
    }
    for row in tiled..block.nrows() {
        cols.iter().enumerate().for_each(|(index, &col)| out[index * stride + row] = value(row, col));
    }
}

fn read_lane<T: Element>(mut lane: ArrayView1<T>, first: usize, out: &mut [f64]) {
    lane.slice_axis_inplace(Axis(0), Slice::from(first..first + out.len()));
    ndarray::Zip::from(out).and(lane).for_each(|out, value| *out = value.to_f64());
}
