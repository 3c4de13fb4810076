//! Pages that go to disk as they fill, so that only one is ever in memory.

use std::sync::Arc;

use super::open::OpenPage;
use super::{Page, Paging};
use crate::base::cache::CacheFile;
use crate::base::workers::Workers;
use crate::binning::schema::Schema;
use crate::simd::Isa;
use crate::{Matrix, Result};

pub(in crate::dataset) struct PageWriter {
    pub schema: Arc<Schema>,
    pub paging: Paging,
    pub written: Vec<Page>,
    file: Arc<CacheFile>,
    open: Option<OpenPage>,
}

impl PageWriter {
    pub fn new(schema: &Arc<Schema>, paging: Paging, file: Arc<CacheFile>) -> Self {
        Self { schema: schema.clone(), paging, written: Vec::new(), file, open: None }
    }

    /// Bins `x` into the rows from `first_row` on, which are the next. It can't go on after a failure.
    pub fn bin(&mut self, x: &Matrix, first_row: usize, isa: Isa, workers: &Workers) -> Result<()> {
        let (mut next, end) = (first_row, first_row + x.rows());
        while next < end {
            let empty = || OpenPage::new(&self.schema, next..self.paging.rows.min(next + self.paging.page_rows));
            let mut page = self.open.take().map_or_else(empty, Ok)?;
            let rows = next..end.min(page.rows.end);
            next = rows.end;
            let lots = page.bin(x, first_row, rows, &self.schema, isa, workers)?;
            page.keep(lots);
            match next == page.rows.end {
                true => self.written.push(page.close(&self.schema, Some(&self.file))?),
                false => self.open = Some(page),
            }
        }
        Ok(())
    }
}
