//! How datasets and scoring read a matrix: as dense or as CSR, whatever its format.

use std::ops::Range;
use std::sync::Arc;

use ndarray::{ArrayView2, CowArray, Ix2};

use super::store::{Grouped, Number, ROWS, Stored, with_number};
use super::{Csr, Dense, Element, Format, ValueType, Values};
use crate::Result;
use crate::base::buffer::try_collect;
use crate::base::error::ensure;
use crate::base::workers::Workers;

#[derive(Clone)]
pub(crate) enum Layout<'a> {
    Dense(Arc<dyn Dense + 'a>),
    Csr(Arc<dyn Csr + 'a>),
}

impl Layout<'static> {
    /// Shares the memory of a dense matrix or of coalesced CSR, and regroups any other.
    pub(super) fn of(matrix: &Stored<'static>) -> Result<Self> {
        let components = matrix.values.components();
        ensure!(components == 1, Type, "the matrix holds vectors of {components}, but this call needs scalar values");
        if !matrix.is_dense() {
            return Ok(Self::Csr(Arc::new(matrix.grouped(ROWS, &Workers::new(1)?)?)));
        }
        Ok(Self::Dense(Arc::new(RowMajor { shape: matrix.shape, values: matrix.values.clone() })))
    }
}

impl Csr for Grouped<'_> {
    fn read_row(&self, row: usize, entries: &mut Vec<(usize, f64)>) {
        let span = self.lines.span_of_line(row);
        entries.clear();
        with_number!(self.values.value_type(), T => {
            let stored = self.lines.indices[span.clone()].iter().zip(&self.values.numbers::<T>()[span]);
            entries.extend(stored.map(|(&col, &value)| (col as usize, value.to_f64())));
        });
    }

    fn fits_f32(&self) -> bool {
        self.values.value_type() == ValueType::F32
    }

    fn stored(&self, shape: [usize; 2]) -> Result<Stored<'_>> {
        self.clone().into_format(Format::Csr, shape, &Workers::new(1)?)
    }
}

struct RowMajor {
    shape: [usize; 2],
    values: Values<'static>,
}

impl RowMajor {
    fn view<T: Number>(&self) -> CowArray<'_, T, Ix2> {
        ArrayView2::from_shape(self.shape, self.values.numbers()).expect("there is a value for each position").into()
    }

    #[inline]
    fn read(&self, read: impl FnOnce(&dyn Dense)) {
        with_number!(self.values.value_type(), T => read(&self.view::<T>()));
    }
}

impl Dense for RowMajor {
    fn read_row(&self, row: usize, out: &mut [f64]) {
        self.read(|view| view.read_row(row, out));
    }

    fn read_column(&self, col: usize, first_row: usize, out: &mut [f64]) {
        self.read(|view| view.read_column(col, first_row, out));
    }

    fn gather_column(&self, col: usize, rows: &[usize], out: &mut [f64]) {
        self.read(|view| view.gather_column(col, rows, out));
    }

    fn fits_f32(&self) -> bool {
        self.values.value_type() == ValueType::F32
    }

    fn read_columns_f32(&self, rows: Range<usize>, cols: &[usize], out: &mut [f32], stride: usize) {
        self.read(|view| view.read_columns_f32(rows, cols, out, stride));
    }

    fn read_columns_f64(&self, rows: Range<usize>, cols: &[usize], out: &mut [f64], stride: usize) {
        self.read(|view| view.read_columns_f64(rows, cols, out, stride));
    }

    fn values(&self) -> Result<Values<'_>> {
        Ok(self.values.clone())
    }
}

/// Reads whole rows, a sparse one in time proportional to its entries.
pub(crate) struct RowReader<'a> {
    layout: &'a Layout<'a>,
    absent: f64,
    values: Vec<f64>,
    entries: Vec<(usize, f64)>,
}

impl<'a> RowReader<'a> {
    pub(super) fn new(layout: &'a Layout<'a>, cols: usize, absent: f64) -> Result<Self> {
        Ok(Self { layout, absent, values: try_collect(std::iter::repeat_n(absent, cols))?, entries: Vec::new() })
    }

    pub fn read(&mut self, row: usize) -> &[f64] {
        match self.layout {
            Layout::Dense(dense) => dense.read_row(row, &mut self.values),
            Layout::Csr(csr) => {
                self.entries.iter().for_each(|&(col, _)| self.values[col] = self.absent);
                csr.read_row(row, &mut self.entries);
                self.entries.iter().for_each(|&(col, value)| self.values[col] = value);
            }
        }
        &self.values
    }
}
