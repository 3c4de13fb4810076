//! Dense and sparse matrices: what datasets and scoring read, and their algebra.
//!
//! ```
//! use ferroboost::matrix::{Format, Normalisation};
//! use ferroboost::{Matrix, MatrixParams};
//! use ndarray::array;
//!
//! let params = MatrixParams::default();
//! let edges = Matrix::from_coo(&[0, 1], &[1, 2], None, Some([3, 3]))?;
//! let path = (&edges + &edges.transpose()?)?.convert(Format::Csr, &params)?;
//! let neighbours = path.normalise(Normalisation::Rows, false, &params)?;
//! let means = neighbours.matmul(&array![[1.0], [2.0], [7.0]].into(), &params)?;
//! assert_eq!(means.values::<f64>()?, [2.0, 4.0, 2.0]);
//! # Ok::<(), ferroboost::Error>(())
//! ```

mod algebra;
pub(crate) mod construct;
mod csr;
mod dense;
mod element;
mod entries;
mod reading;
mod store;

use std::sync::Arc;

use ndarray::{Array2, ArrayView2, CowArray, Ix2};
use once_cell::race::OnceBox;

pub use self::algebra::{Normalisation, Operand, Operation, Per, Reduction};
pub(crate) use self::csr::Csr;
use self::csr::CsrOf;
pub(crate) use self::dense::Dense;
pub use self::element::{Element, Index, Real, ValueType};
pub(crate) use self::reading::{Layout, RowReader};
pub use self::store::Values;
use self::store::{COLS, ROWS, Stored, check_shape};
use crate::Result;

/// A matrix that never changes, and is free to clone. Entries of one position add up, and a stored zero is an entry.
///
/// To a dataset or a model, a row is an example, NaN is missing and an absent entry is 0. They read every value as
/// `f64`, so the same values give the same result however they are stored.
///
/// `From` an [`ndarray`] view or array, and [`Matrix::csr`], take the caller's memory as it is. The `from_` functions
/// copy it, and the result of an operation never borrows.
#[derive(Clone)]
pub struct Matrix<'a> {
    shape: [usize; 2],
    body: Body<'a>,
}

#[derive(Clone)]
enum Body<'a> {
    View { layout: Layout<'a>, value_type: ValueType, entries: usize },
    Owned(Arc<Owned>),
}

struct Owned {
    stored: Stored<'static>,
    /// Made when a dataset or a model first reads the matrix. Not a lock: a fork could copy one while it is held.
    layout: OnceBox<Layout<'static>>,
}

/// How a matrix stores its entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A row and a column for each entry.
    Coo,
    /// Row after row, with a column for each entry.
    Csr,
    /// Column after column, with a row for each entry.
    Csc,
    /// Every position of the main diagonal, and no other.
    Diagonal,
    /// Every position, row after row.
    Dense,
}

impl Format {
    fn compressed(axis: usize) -> Self {
        if axis == ROWS { Self::Csr } else { Self::Csc }
    }

    /// The axis by which coalesced entries are sorted first.
    fn axis(self) -> usize {
        if self == Self::Csc { COLS } else { ROWS }
    }
}

impl<'a> Matrix<'a> {
    /// Borrows compressed sparse rows: row `r` has the entries `offsets[r]..offsets[r + 1]` of `indices` and `values`.
    ///
    /// A row's entries may come in any order, and those of one column add up.
    pub fn csr<I: Index, T: Element>(cols: usize, offsets: &'a [I], indices: &'a [I], values: &'a [T]) -> Result<Self> {
        let layout = Layout::Csr(Arc::new(CsrOf::new(cols, offsets, indices, values)?));
        let body = Body::View { layout, value_type: ValueType::of::<T>(), entries: values.len() };
        Ok(Self { shape: [offsets.len() - 1, cols], body })
    }

    /// A dense matrix whose values `reader` gives, as `f64`.
    pub(crate) fn from_reader(shape: [usize; 2], reader: impl Dense + 'a) -> Self {
        let (layout, entries) = (Layout::Dense(Arc::new(reader)), shape[ROWS].saturating_mul(shape[COLS]));
        Self { shape, body: Body::View { layout, value_type: ValueType::F64, entries } }
    }

    /// The same matrix, which no longer borrows. Only the memory of a view is copied.
    pub fn owned(&self) -> Result<Matrix<'static>> {
        match &self.body {
            Body::Owned(owned) => Ok(Matrix { shape: self.shape, body: Body::Owned(owned.clone()) }),
            Body::View { .. } => self.stored()?.into_matrix(),
        }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.shape[ROWS]
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.shape[COLS]
    }

    /// The numbers of rows and of columns.
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// How the entries are stored.
    pub fn format(&self) -> Format {
        match &self.body {
            Body::View { layout: Layout::Dense(_), .. } => Format::Dense,
            Body::View { layout: Layout::Csr(_), .. } => Format::Csr,
            Body::Owned(owned) => owned.stored.format(),
        }
    }

    /// The type that operations compute in.
    pub fn value_type(&self) -> ValueType {
        match &self.body {
            Body::View { value_type, .. } => *value_type,
            Body::Owned(owned) => owned.stored.values.value_type(),
        }
    }

    /// How many numbers each entry holds: 1 for scalars.
    pub fn components(&self) -> usize {
        match &self.body {
            Body::View { .. } => 1,
            Body::Owned(owned) => owned.stored.values.components(),
        }
    }

    /// The number of entries, with stored zeros and each duplicate.
    pub fn nnz(&self) -> usize {
        match &self.body {
            Body::View { entries, .. } => *entries,
            Body::Owned(owned) => owned.stored.entries(),
        }
    }

    /// Shows `visit` each of `rows`, with the columns that are stored of it, in order, and their values.
    #[doc(hidden)]
    pub fn for_each_row(
        &self,
        mut rows: impl Iterator<Item = usize>,
        mut visit: impl FnMut(usize, &[(usize, f64)]) -> Result<()>,
    ) -> Result<()> {
        let (mut reader, mut entries) = (self.row_reader(0.0)?, Vec::new());
        rows.try_for_each(|row| {
            if let Layout::Csr(csr) = self.layout()? {
                csr.read_row(row, &mut entries);
            } else {
                entries.clear();
                entries.extend(reader.read(row).iter().copied().enumerate());
            }
            visit(row, &entries)
        })
    }

    /// The first call may regroup the entries by row, so make it before threads share the work.
    pub(crate) fn layout(&self) -> Result<&Layout<'a>> {
        match &self.body {
            Body::View { layout, .. } => Ok(layout),
            Body::Owned(owned) => owned.layout.get_or_try_init(|| Layout::of(&owned.stored).map(Box::new)),
        }
    }

    /// A reader that gives `absent` for the entries that a sparse matrix lacks.
    pub(crate) fn row_reader(&self, absent: f64) -> Result<RowReader<'_>> {
        RowReader::new(self.layout()?, self.cols(), absent)
    }

    fn stored(&self) -> Result<Stored<'_>> {
        match &self.body {
            Body::Owned(owned) => Ok(owned.stored.clone()),
            Body::View { layout: Layout::Csr(csr), .. } => csr.stored(check_shape(self.shape)?),
            Body::View { layout: Layout::Dense(dense), .. } => {
                Ok(Stored::dense(check_shape(self.shape)?, dense.values()?))
            }
        }
    }
}

impl Stored<'_> {
    fn into_matrix(self) -> Result<Matrix<'static>> {
        let owned = Owned { stored: self.owned()?, layout: OnceBox::new() };
        Ok(Matrix { shape: self.shape, body: Body::Owned(Arc::new(owned)) })
    }
}

impl<'a, T: Element> From<CowArray<'a, T, Ix2>> for Matrix<'a> {
    fn from(array: CowArray<'a, T, Ix2>) -> Self {
        let (shape, entries) = (array.dim().into(), array.len());
        let layout = Layout::Dense(Arc::new(array));
        Self { shape, body: Body::View { layout, value_type: ValueType::of::<T>(), entries } }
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
        write!(formatter, "Matrix({} x {}, {:?}, {} entries)", self.rows(), self.cols(), self.format(), self.nnz())
    }
}
