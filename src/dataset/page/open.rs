//! Pages that are being filled, from matrices or column by column.

use std::ops::Range;
use std::sync::Arc;

use super::bins::DenseColumns;
use super::{Bins, MAX_PAGE_ROWS, Page};
use crate::base::buffer::{Buffer, try_push};
use crate::base::cache::CacheFile;
use crate::base::error::ensure;
use crate::base::limits::{MAX_PAGES, MAX_ROWS};
use crate::base::workers::{Workers, ranges};
use crate::binning::schema::{Place, Schema};
use crate::binning::stored::{Entry, SparseColumns};
use crate::simd::Isa;
use crate::{Bin, Matrix, Params, Result};

/// How a dataset's rows are cut into pages.
#[derive(Clone, Copy)]
pub(in crate::dataset) struct Paging {
    pub rows: usize,
    pub page_rows: usize,
}

impl Paging {
    pub fn new(rows: usize, page_rows: usize) -> Result<Self> {
        ensure!(rows > 0, Data, "the matrix has no rows");
        ensure!(rows as u64 <= MAX_ROWS, Data, "the matrix has {rows} rows; the limit is {MAX_ROWS}");
        let page_rows = if page_rows == 0 { MAX_PAGE_ROWS } else { page_rows.min(MAX_PAGE_ROWS) };
        let pages = rows.div_ceil(page_rows);
        ensure!(pages <= MAX_PAGES, Parameter, "page_rows={page_rows} makes {pages} pages; the limit is {MAX_PAGES}");
        Ok(Self { rows, page_rows })
    }

    /// The pages that `params` ask for.
    pub fn asked(rows: usize, schema: &Schema, params: &Params) -> Result<Self> {
        /// A column of so many rows is worth a read of its own, and a block of the partition.
        const DISK_PAGE_ROWS: usize = 1 << 16;
        const DISK_PAGE_BYTES: usize = 16 << 20;
        if params.page_rows > 0 || params.cache_dir.is_empty() {
            return Self::new(rows, params.page_rows);
        }
        let density = |&column: &usize| 1.0 - schema.mapper_of_column(column).sparse_rate();
        let entries: f64 = schema.sparse_columns.iter().map(density).sum();
        let row_bytes = schema.dense_row_bytes() + entries.ceil() as usize * size_of::<Entry>();
        let page_rows = (DISK_PAGE_BYTES / row_bytes.max(1)).clamp(1 << 12, DISK_PAGE_ROWS);
        Self::new(rows, page_rows.max(rows.div_ceil(MAX_PAGES)))
    }

    /// The page of `row`, and its number there.
    #[inline]
    pub fn locate(self, row: usize) -> (usize, usize) {
        if row < self.page_rows { (0, row) } else { (row / self.page_rows, row % self.page_rows) }
    }
}

/// All the pages of a dataset. Each column must be filled in order of row.
pub(in crate::dataset) struct OpenPages {
    pub schema: Arc<Schema>,
    pub paging: Paging,
    pub pages: Vec<OpenPage>,
}

pub(in crate::dataset) struct OpenPage {
    pub rows: Range<usize>,
    /// The dense columns of each width, one after another.
    pub narrow: Buffer<u8>,
    pub wide: Buffer<Bin>,
    /// The sparse columns' entries, in the lots in which they came.
    sparse: Vec<Vec<Entry>>,
}

/// The sparse columns' entries for some rows, page by page.
pub(in crate::dataset) struct Binned {
    first_page: usize,
    lots: Vec<Vec<Vec<Entry>>>,
}

impl OpenPages {
    pub fn new(schema: &Arc<Schema>, paging: Paging) -> Result<Self> {
        let pages = ranges(paging.rows, paging.page_rows).map(|rows| OpenPage::new(schema, rows));
        let pages = pages.collect::<Result<_>>()?;
        Ok(Self { schema: schema.clone(), paging, pages })
    }

    /// Bins `x` into the rows from `first_row` on. Until the result is kept, those rows may be filled again.
    pub fn bin(&mut self, x: &Matrix, first_row: usize, isa: Isa, workers: &Workers) -> Result<Binned> {
        let (first_page, end) = (first_row / self.paging.page_rows, first_row + x.rows());
        let bin = |page: &mut OpenPage| {
            let rows = first_row.max(page.rows.start)..end.min(page.rows.end);
            page.bin(x, first_row, rows, &self.schema, isa, workers)
        };
        let pages = &mut self.pages[first_page..end.div_ceil(self.paging.page_rows)];
        Ok(Binned { first_page, lots: pages.iter_mut().map(bin).collect::<Result<_>>()? })
    }

    pub fn keep(&mut self, binned: Binned) {
        for (page, lots) in self.pages[binned.first_page..].iter_mut().zip(binned.lots) {
            page.keep(lots);
        }
    }

    /// Puts every row of `column` in its background bin.
    pub fn clear(&mut self, column: usize) {
        let background = self.schema.background(column);
        for page in &mut self.pages {
            match self.schema.places[column] {
                Place::Narrow(place) => page.narrow_column(place).fill(background as u8),
                Place::Wide(place) => page.wide_column(place).fill(background),
                Place::Sparse(_) => {}
            }
        }
    }

    /// Sets one row of `column`.
    #[inline]
    pub fn put(&mut self, column: usize, row: usize, bin: Bin) -> Result<()> {
        let (page, row) = self.paging.locate(row);
        match self.schema.places[column] {
            Place::Narrow(place) => self.pages[page].narrow_column(place)[row] = bin as u8,
            Place::Wide(place) => self.pages[page].wide_column(place)[row] = bin,
            Place::Sparse(_) if bin == self.schema.background(column) => {}
            Place::Sparse(place) => {
                let lot = self.pages[page].sparse.last_mut().expect("a page starts with a lot");
                try_push(lot, Entry { column: place as u32, row: row as u32, bin })?
            }
        }
        Ok(())
    }

    /// Sets the rows of `column` from `first_row` on, to `bins` in their stored form.
    pub fn put_run(&mut self, column: usize, mut first_row: usize, mut bins: &[u8]) -> Result<()> {
        let Place::Narrow(place) = self.schema.places[column] else {
            let bins = self.schema.mapper_of_column(column).width().decode(bins);
            return (first_row..).zip(bins).try_for_each(|(row, bin)| self.put(column, row, bin));
        };
        while !bins.is_empty() {
            let (page, row) = self.paging.locate(first_row);
            let room = &mut self.pages[page].narrow_column(place)[row..];
            let len = room.len().min(bins.len());
            room[..len].copy_from_slice(&bins[..len]);
            (first_row, bins) = (first_row + len, &bins[len..]);
        }
        Ok(())
    }

    /// The pages, which go to `file` if there is one.
    pub fn close(self, file: Option<&Arc<CacheFile>>) -> Result<Arc<[Page]>> {
        self.pages.into_iter().map(|page| page.close(&self.schema, file)).collect()
    }
}

impl OpenPage {
    pub(super) fn new(schema: &Schema, rows: Range<usize>) -> Result<Self> {
        let narrow = Buffer::zeroed(rows.len().saturating_mul(schema.narrow_columns.len()))?;
        let wide = Buffer::zeroed(rows.len().saturating_mul(schema.wide_columns.len()))?;
        Ok(Self { rows, narrow, wide, sparse: vec![Vec::new()] })
    }

    pub(super) fn keep(&mut self, lots: Vec<Vec<Entry>>) {
        self.sparse.extend(lots.into_iter().filter(|lot| !lot.is_empty()));
    }

    pub(super) fn close(self, schema: &Arc<Schema>, file: Option<&Arc<CacheFile>>) -> Result<Page> {
        let sparse = SparseColumns::new(schema.sparse_columns.len(), self.sparse.iter().flatten().copied())?;
        let (narrow, wide) = (DenseColumns::all(self.narrow), DenseColumns::all(self.wide));
        Page::new(Bins { rows: self.rows, schema: schema.clone(), narrow, wide, sparse }, file)
    }

    #[inline]
    fn narrow_column(&mut self, place: usize) -> &mut [u8] {
        &mut self.narrow[place * self.rows.len()..][..self.rows.len()]
    }

    #[inline]
    fn wide_column(&mut self, place: usize) -> &mut [Bin] {
        &mut self.wide[place * self.rows.len()..][..self.rows.len()]
    }
}
