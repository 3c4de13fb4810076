//! A page's bins in a cache file. Each dense column can be read alone, and the sparse ones together.

use std::sync::Arc;

use bytemuck::Pod;

use super::bins::DenseColumns;
use super::{Bins, Page};
use crate::base::buffer::Buffer;
use crate::base::cache::{CacheFile, Filed};
use crate::binning::schema::{Place, Schema};
use crate::binning::stored::SparseColumns;
use crate::{Bin, Result};

pub(super) struct FiledBins {
    narrow: Filed<u8>,
    wide: Filed<Bin>,
    sparse: (Filed<usize>, Filed<u32>, Filed<Bin>),
}

/// What some columns need of a page.
#[derive(Default)]
struct Needs {
    narrow: Vec<usize>,
    wide: Vec<usize>,
    sparse: bool,
}

impl FiledBins {
    pub fn new(bins: &Bins, file: &Arc<CacheFile>) -> Result<Self> {
        let SparseColumns { starts, rows, bins: sparse_bins } = &bins.sparse;
        Ok(Self {
            narrow: file.put_pieces(&bins.narrow.bins, bins.rows.len())?,
            wide: file.put_pieces(&bins.wide.bins, bins.rows.len())?,
            sparse: (file.put(starts)?, file.put(rows)?, file.put(sparse_bins)?),
        })
    }

    pub fn read(&self, page: &Page, columns: impl Iterator<Item = usize>) -> Result<Bins> {
        let (needs, (starts, rows, bins)) = (Needs::of(&page.schema, columns), &self.sparse);
        Ok(Bins {
            rows: page.rows(),
            schema: page.schema.clone(),
            narrow: read_dense(&self.narrow, needs.narrow)?,
            wide: read_dense(&self.wide, needs.wide)?,
            sparse: match needs.sparse {
                true => SparseColumns { starts: starts.read()?, rows: rows.read()?, bins: bins.read()? },
                false => SparseColumns::new(0, std::iter::empty())?,
            },
        })
    }

    pub fn read_column(&self, place: Place, out: &mut [u8]) -> Result<()> {
        match place {
            Place::Narrow(place) => self.narrow.read_into(place, out),
            Place::Wide(place) => self.wide.read_into(place, bytemuck::cast_slice_mut(out)),
            Place::Sparse(_) => unreachable!("sparse columns are read together"),
        }
    }

    pub fn read_ahead(&self, schema: &Schema, columns: impl Iterator<Item = usize>) {
        let (needs, (starts, rows, bins)) = (Needs::of(schema, columns), &self.sparse);
        needs.narrow.iter().for_each(|&place| self.narrow.read_ahead(place));
        needs.wide.iter().for_each(|&place| self.wide.read_ahead(place));
        if needs.sparse {
            starts.read_ahead(0);
            rows.read_ahead(0);
            bins.read_ahead(0);
        }
    }
}

impl Needs {
    fn of(schema: &Schema, columns: impl Iterator<Item = usize>) -> Self {
        let mut needs = Self::default();
        columns.for_each(|column| match schema.places[column] {
            Place::Narrow(place) => needs.narrow.push(place),
            Place::Wide(place) => needs.wide.push(place),
            Place::Sparse(_) => needs.sparse = true,
        });
        needs
    }
}

fn read_dense<B: Pod>(filed: &Filed<B>, places: Vec<usize>) -> Result<DenseColumns<B>> {
    let mut bins = Buffer::zeroed(places.len() * filed.piece_len())?;
    places.iter().zip(bins.chunks_mut(filed.piece_len())).try_for_each(|(&place, out)| filed.read_into(place, out))?;
    Ok(DenseColumns { bins, only: Some(places) })
}
