//! What one column of a panel holds: the bins of one column of the dataset, or those of several in one byte.

use std::sync::Arc;

use crate::Result;
use crate::base::buffer::Buffer;
use crate::binning::schema::{Place, Schema};
use crate::dataset::Bins;

#[derive(Clone)]
pub(crate) enum Track {
    /// This column's bin.
    Lone(usize),
    /// 0 if all these columns are in their background bins. Each has a range of the other codes, in order, for all its
    /// bins but that one, up to the last that a row is in. They are given with the lengths of their ranges.
    Bundle(Vec<(usize, usize)>),
    /// Two tracks as the digits of one code, the higher first. They are given with the numbers of their own codes.
    Pair(Box<[(Self, usize); 2]>),
}

impl Track {
    pub fn has_any(&self, is_wanted: &impl Fn(usize) -> bool) -> bool {
        match self {
            &Self::Lone(column) => is_wanted(column),
            Self::Bundle(members) => members.iter().any(|&(column, _)| is_wanted(column)),
            Self::Pair(digits) => digits.iter().any(|(track, _)| track.has_any(is_wanted)),
        }
    }

    pub fn bin_count(&self, schema: &Schema) -> usize {
        match self {
            &Self::Lone(column) => schema.mapper_of_column(column).bin_count(),
            Self::Bundle(members) => 1 + members.iter().map(|(_, len)| len).sum::<usize>(),
            Self::Pair(digits) => digits[0].1 * digits[1].1,
        }
    }
}

/// A track of a byte a row, with its rows' codes.
pub(super) struct Coded {
    pub track: Track,
    /// No row has this code or a higher one, on any worker.
    pub codes: usize,
    /// For every row of the dataset, unless the pages have them so.
    pub bytes: Option<Buffer<u8>>,
}

impl Coded {
    pub fn lone(column: usize, codes: usize, pages: &[Arc<Bins>]) -> Result<Self> {
        let is_sparse = pages.iter().any(|page| matches!(page.schema().places[column], Place::Sparse(_)));
        let spread = || fill(pages, |page, bytes| page.column(column).copy_bytes(bytes));
        Ok(Self { track: Track::Lone(column), codes, bytes: is_sparse.then(spread).transpose()? })
    }

    pub fn bytes<'a>(&'a self, page: &'a Bins) -> &'a [u8] {
        if let Some(bytes) = &self.bytes {
            return &bytes[page.rows()];
        }
        if let Track::Lone(column) = self.track
            && let Place::Narrow(place) = page.schema().places[column]
        {
            return page.narrow_column(place);
        }
        unreachable!("only a narrow column has its bytes in the pages")
    }
}

/// A byte for every row of the `pages`, which `write` gives page by page.
pub(super) fn fill(pages: &[Arc<Bins>], write: impl Fn(&Bins, &mut [u8])) -> Result<Buffer<u8>> {
    let mut bytes = Buffer::zeroed(pages.last().map_or(0, |page| page.rows().end))?;
    pages.iter().for_each(|page| write(page, &mut bytes[page.rows()]));
    Ok(bytes)
}
