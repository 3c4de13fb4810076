//! The matrices that datasets and scoring read: borrowed or owned, in any layout and number type.
//!
//! Everything is read as `f64`, so the same values give the same result however they are stored.

mod csr;
mod dense;
mod element;

use ndarray::{Array2, ArrayView2, CowArray, Ix2};

pub(crate) use self::csr::Csr;
use self::csr::CsrOf;
pub(crate) use self::dense::Dense;
pub use self::element::{Element, Index};
use crate::Result;
use crate::base::buffer::try_collect;

/// A table of feature values, one row an example. NaN is missing; an absent sparse entry is 0.
///
/// Make a dense one from any [`ndarray`] view or array with `From`, and a sparse one with [`Matrix::csr`].
pub struct Matrix<'a> {
    rows: usize,
    cols: usize,
    layout: Layout<'a>,
}

pub(crate) enum Layout<'a> {
    Dense(Box<dyn Dense + 'a>),
    Csr(Box<dyn Csr + 'a>),
}

impl<'a> Matrix<'a> {
    /// Borrows compressed sparse rows: row `r` has the entries `offsets[r]..offsets[r + 1]` of `indices` and `values`.
    ///
    /// A row's entries may come in any order, and those of one column add up.
    pub fn csr<I: Index, T: Element>(cols: usize, offsets: &'a [I], indices: &'a [I], values: &'a [T]) -> Result<Self> {
        let csr = CsrOf::new(cols, offsets, indices, values)?;
        Ok(Self { rows: offsets.len() - 1, cols, layout: Layout::Csr(Box::new(csr)) })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.cols
    }

    pub(crate) fn layout(&self) -> &Layout<'a> {
        &self.layout
    }

    pub(crate) fn row_reader(&self) -> Result<RowReader<'_>> {
        let values = try_collect(std::iter::repeat_n(0.0, self.cols))?;
        Ok(RowReader { layout: &self.layout, values, entries: Vec::new() })
    }
}

impl<'a, T: Element> From<CowArray<'a, T, Ix2>> for Matrix<'a> {
    fn from(array: CowArray<'a, T, Ix2>) -> Self {
        Self { rows: array.nrows(), cols: array.ncols(), layout: Layout::Dense(Box::new(array)) }
    }
}

impl<'a, T: Element> From<ArrayView2<'a, T>> for Matrix<'a> {
    fn from(view: ArrayView2<'a, T>) -> Self {
        CowArray::from(view).into()
    }
}

impl<T: Element> From<Array2<T>> for Matrix<'_> {
    fn from(array: Array2<T>) -> Self {
        CowArray::from(array).into()
    }
}

impl std::fmt::Debug for Matrix<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Matrix({} x {})", self.rows, self.cols)
    }
}

/// Reads whole rows, a sparse one in time proportional to its entries.
pub(crate) struct RowReader<'a> {
    layout: &'a Layout<'a>,
    values: Vec<f64>,
    entries: Vec<(usize, f64)>,
}

impl RowReader<'_> {
    pub fn read(&mut self, row: usize) -> &[f64] {
        match self.layout {
            Layout::Dense(dense) => dense.read_row(row, &mut self.values),
            Layout::Csr(csr) => {
                self.entries.iter().for_each(|&(col, _)| self.values[col] = 0.0);
                csr.read_row(row, &mut self.entries);
                self.entries.iter().for_each(|&(col, value)| self.values[col] = value);
            }
        }
        &self.values
    }
}
