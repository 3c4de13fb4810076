//! The bins of a run of rows, column by column, in memory or on disk.

mod bins;
mod filed;
mod fill;
mod open;
mod writer;

use std::ops::Range;
use std::sync::Arc;

pub(crate) use self::bins::Bins;
use self::filed::FiledBins;
pub(super) use self::open::{OpenPages, Paging};
pub(super) use self::writer::PageWriter;
use crate::Result;
use crate::base::cache::CacheFile;
use crate::binning::schema::Schema;

/// Row numbers within a page are 32 bits wide.
pub(crate) const MAX_PAGE_ROWS: usize = 1 << 31;

/// The bins of some neighbouring rows of a dataset.
pub struct Page {
    rows: Range<usize>,
    schema: Arc<Schema>,
    home: Home,
}

enum Home {
    Memory(Arc<Bins>),
    Disk(Box<FiledBins>),
}

impl Page {
    /// A page that lives in `file`, if there is one.
    fn new(bins: Bins, file: Option<&Arc<CacheFile>>) -> Result<Self> {
        let (rows, schema) = (bins.rows(), bins.schema.clone());
        let home = match file {
            Some(file) => Home::Disk(Box::new(FiledBins::new(&bins, file)?)),
            None => Home::Memory(Arc::new(bins)),
        };
        Ok(Self { rows, schema, home })
    }

    /// The numbers that the page's rows have in the dataset.
    pub fn rows(&self) -> Range<usize> {
        self.rows.clone()
    }

    /// Whether it lives in a file in `cache_dir`.
    pub fn is_on_disk(&self) -> bool {
        matches!(self.home, Home::Disk(_))
    }

    pub(crate) fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Every column's bins.
    pub(crate) fn bins(&self) -> Result<Arc<Bins>> {
        self.bins_of(0..self.schema.features.len())
    }

    /// The bins of at least these `columns`, which are in increasing order.
    pub(crate) fn bins_of(&self, columns: impl Iterator<Item = usize>) -> Result<Arc<Bins>> {
        match &self.home {
            Home::Memory(bins) => Ok(bins.clone()),
            Home::Disk(filed) => filed.read(self, columns).map(Arc::new),
        }
    }

    /// Copies the bytes of a dense `column` to the start of `out`.
    pub(super) fn copy_column(&self, column: usize, out: &mut [u8]) -> Result<()> {
        match &self.home {
            Home::Disk(filed) => filed.read_column(self.schema.places[column], out),
            Home::Memory(_) => unreachable!("a page in memory lends its columns"),
        }
    }

    /// Starts fetching what [`Self::bins_of`] will soon be asked for.
    pub(crate) fn read_ahead(&self, columns: impl Iterator<Item = usize>) {
        if let Home::Disk(filed) = &self.home {
            filed.read_ahead(&self.schema, columns);
        }
    }
}
