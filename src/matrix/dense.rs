//! Reading a strided dense array.

use ndarray::{ArrayView1, Axis, CowArray, Ix2, Slice};

use super::Element;

/// A dense matrix of any number type.
pub(crate) trait Dense: Send + Sync {
    /// Fills `out` from `row`.
    fn read_row(&self, row: usize, out: &mut [f64]);
    /// Fills `out` from `col`, starting at `first_row`.
    fn read_column(&self, col: usize, first_row: usize, out: &mut [f64]);
    /// Fills `out` from `col`, at each of `rows`.
    fn gather_column(&self, col: usize, rows: &[usize], out: &mut [f64]);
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
}

fn read_lane<T: Element>(mut lane: ArrayView1<T>, first: usize, out: &mut [f64]) {
    lane.slice_axis_inplace(Axis(0), Slice::from(first..first + out.len()));
    ndarray::Zip::from(out).and(lane).for_each(|out, value| *out = value.to_f64());
}
