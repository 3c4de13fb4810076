//! A page's bins, while they are in memory.

use std::ops::Range;
use std::sync::Arc;

use crate::Bin;
use crate::base::buffer::Buffer;
use crate::binning::schema::{Place, Schema};
use crate::binning::stored::{Column, SparseColumns};

pub(crate) struct Bins {
    pub(super) rows: Range<usize>,
    pub(super) schema: Arc<Schema>,
    pub(super) narrow: DenseColumns<u8>,
    pub(super) wide: DenseColumns<Bin>,
    pub(super) sparse: SparseColumns,
}

/// The columns of one width, one after another.
pub(super) struct DenseColumns<B> {
    pub bins: Buffer<B>,
    /// If only some were read from disk, their places, in increasing order.
    pub only: Option<Vec<usize>>,
}

impl Bins {
    /// The numbers that the rows have in the dataset.
    pub fn rows(&self) -> Range<usize> {
        self.rows.clone()
    }

    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    pub fn column(&self, column: usize) -> Column<'_> {
        match self.schema.places[column] {
            Place::Narrow(place) => Column::Narrow(self.narrow_column(place)),
            Place::Wide(place) => Column::Wide(self.wide_column(place)),
            Place::Sparse(place) => Column::Sparse(self.sparse.column(place, self.schema.background(column))),
        }
    }

    pub(in crate::dataset) fn narrow_column(&self, place: usize) -> &[u8] {
        self.narrow.column(place, self.rows.len())
    }

    pub(in crate::dataset) fn wide_column(&self, place: usize) -> &[Bin] {
        self.wide.column(place, self.rows.len())
    }
}

impl<B: bytemuck::Pod> DenseColumns<B> {
    pub fn all(bins: Buffer<B>) -> Self {
        Self { bins, only: None }
    }

    fn column(&self, place: usize, rows: usize) -> &[B] {
        let at = self.only.as_ref().map_or(Ok(place), |only| only.binary_search(&place));
        &self.bins[at.expect("the column was asked for") * rows..][..rows]
    }
}
