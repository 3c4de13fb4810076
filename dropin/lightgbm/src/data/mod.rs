//! A dataset: the engine's bins, with the fields and names as LightGBM's API shows them.

mod bins;
mod fields;
mod filling;
mod loading;
mod names;
mod pooled;
mod stored;
pub mod text;

use std::collections::BTreeMap;
use std::sync::RwLock;

use ferroboost::internals::{ensure, try_push, try_with_capacity};
use ferroboost::ndarray::Array2;
use ferroboost::{Dataset, Error, Matrix, Result};
use ferroboost_dropin::handles::Kind;

pub use self::bins::Layout;
pub use self::fields::{Field, Fields, Metadata};
use self::filling::Filling;
use crate::config::Config;

pub struct DataHandle(pub RwLock<Data>);

impl Kind for DataHandle {
    const TAG: [u8; 8] = *b"LGBMdata";
    const NOUN: &'static str = "Dataset";
}

pub struct Data {
    /// Until it is filled, the bins are only those of a reference.
    pub layout: Layout,
    filling: Option<Filling>,
    pub fields: Fields,
}

impl Data {
    /// The rows of `blocks`, which follow each other, with the bins of `reference` or else their own.
    pub fn of_blocks(blocks: &[Matrix], config: &Config, reference: Option<Layout>) -> Result<Self> {
        let rows = blocks.iter().map(Matrix::rows).sum();
        ensure!(rows > 0, Data, "Check failed: (num_data) > (0): the data has no rows");
        let layout = reference.map_or_else(|| Layout::fitted(blocks, config, &Default::default()), Ok)?;
        Self::empty(layout, rows, config)?.filled_with(blocks)
    }

    fn filled_with(mut self, blocks: &[Matrix]) -> Result<Self> {
        let mut first = 0;
        for block in blocks.iter().filter(|block| block.rows() > 0) {
            self.push(block, first, None)?;
            first += block.rows();
        }
        Ok(self)
    }

    pub fn rows(&self) -> usize {
        self.fields.labels.len()
    }

    /// The rows' bins.
    pub fn bins(&self) -> Result<&Dataset> {
        ensure!(
            self.filling.is_none(),
            State,
            "the Dataset is not finished: push all its rows and mark it as finished"
        );
        Ok(&self.layout.bins)
    }

    pub fn subset(&self, rows: &[i32]) -> Result<Self> {
        ensure!(!rows.is_empty(), Argument, "Check failed: (num_used_row_indices) > (0)");
        ensure!(rows.is_sorted(), Argument, "used_row_indices should be sorted in Subset");
        let within = rows[0] >= 0 && (rows[rows.len() - 1] as usize) < self.rows();
        ensure!(within, Argument, "Used indices of subset must lie in [0, {}]", self.rows() - 1);
        let rows = Vec::from_iter(rows.iter().map(|&row| row as usize));
        let layout = Layout { bins: self.bins()?.subset(&rows)?, ..self.layout.clone() };
        Ok(Self { layout, filling: None, fields: self.fields.subset(&rows)? })
    }

    /// Adds the features of `other`, which is that of a finished dataset.
    pub fn add_features(&mut self, other: &Layout) -> Result<()> {
        let alike = self.rows() == other.bins.rows();
        ensure!(alike, Data, "Cannot add features from other Dataset with a different number of rows");
        let alike = self.layout.keeps_values == other.keeps_values;
        ensure!(alike, Data, "Can only add features from other Dataset if both or neither have linear_tree set");
        self.layout.bins = self.bins()?.beside(&other.bins)?;
        self.layout.names = names::joined(&self.layout.names, &other.names).into();
        Ok(())
    }

    pub fn set_names(&mut self, given: &[&str]) -> Result<()> {
        self.layout.names = names::checked(given, self.layout.features())?.into();
        Ok(())
    }
}

/// A copy of `x` with `width` columns. Each column goes to its place, if it has one, and the rest are 0.
pub fn rearranged(x: &Matrix, width: usize, places: &BTreeMap<usize, usize>) -> Result<Matrix<'static>> {
    if x.format() == ferroboost::matrix::Format::Dense {
        let mut values = ferroboost::internals::try_zeroed(x.rows().saturating_mul(width))?;
        x.for_each_row(0..x.rows(), |row, entries| {
            places.range(..entries.len()).for_each(|(&col, &place)| values[row * width + place] = entries[col].1);
            Ok(())
        })?;
        return dense([x.rows(), width], values);
    }
    let (mut offsets, mut indices, mut values) = (try_with_capacity(x.rows() + 1)?, Vec::new(), Vec::new());
    offsets.push(0);
    x.for_each_row(0..x.rows(), |_, entries| {
        for (place, value) in entries.iter().filter_map(|&(col, value)| Some((*places.get(&col)?, value))) {
            try_push(&mut indices, place as u64).and_then(|()| try_push(&mut values, value))?;
        }
        try_push(&mut offsets, values.len() as u64)
    })?;
    Matrix::csr(width, &offsets, &indices, &values)?.owned()
}

/// `x`, cut or padded with zeros to `width` columns.
pub fn with_width<'a>(x: &Matrix<'a>, width: usize) -> Result<Matrix<'a>> {
    if x.cols() == width {
        Ok(x.clone())
    } else {
        rearranged(x, width, &(0..width.min(x.cols())).map(|it| (it, it)).collect())
    }
}

/// The matrix of `values`, which are row by row.
pub fn dense(shape: [usize; 2], values: Vec<f64>) -> Result<Matrix<'static>> {
    Array2::from_shape_vec(shape, values).map(Matrix::from).map_err(|cause| Error::Shape(cause.to_string()))
}
