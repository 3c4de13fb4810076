//! A dataset of some rows of another.

use std::sync::Arc;

use super::page::{Bins, OpenPages, Paging};
use super::values::Values;
use super::{Dataset, Share, workers_for};
use crate::base::buffer::{Buffer, try_collect, try_push};
use crate::base::error::ensure;
use crate::base::workers::Workers;
use crate::binning::stored::Column;
use crate::{Error, Result};

impl Dataset {
    /// The given rows, in that order and with any repeats, under the same bins. Each keeps its label, weight, query id
    /// and all else, so a query that is cut goes on with the rows that remain.
    ///
    /// It is held in memory. The workers' subsets of their shards, which they must ask for together, are shards too.
    pub fn subset(&self, rows: &[usize]) -> Result<Self> {
        self.group().agree(self.pick(rows))
    }

    fn pick(&self, rows: &[usize]) -> Result<Self> {
        ensure!(!rows.is_empty(), Argument, "a subset needs at least one row");
        if let Some(row) = rows.iter().find(|&&row| row >= self.rows) {
            return Err(Error::Argument(format!("there is no row {row}: the dataset has {}", self.rows)));
        }
        let mut pages = OpenPages::new(&self.schema, Paging::new(rows.len(), self.page_rows)?)?;
        let workers = workers_for(rows.len(), self.schema.features.len(), self.threads)?;
        let source = Source { data: self, pages: self.all_bins()? };
        source.copy_dense_columns(rows, &mut pages, &workers);
        source.copy_sparse_columns(rows, &mut pages)?;
        let mut subset = Self { share: Share::of(self.group(), rows.len())?, ..self.with_pages(pages)? };
        if let Some(x) = self.values.as_deref().and_then(Values::matrix) {
            let mut values = Values::for_rows(rows.len(), x.cols());
            values.append(&x, rows.iter().copied())?;
            subset.values = Some(Arc::new(values));
        }
        subset.pick_fields(self, rows).map(|()| subset)
    }

    /// All that [`Self::with_reference`] needs of this dataset, to be saved without its data: the bins and the names,
    /// with one row of absent entries.
    pub fn to_reference(&self) -> Result<Self> {
        let mut pages = OpenPages::new(&self.schema, Paging::new(1, 0)?)?;
        (0..self.schema.features.len()).for_each(|column| pages.clear(column));
        self.with_pages(pages)
    }

    fn with_pages(&self, pages: OpenPages) -> Result<Self> {
        let (feature_names, category_names) = (self.feature_names.clone(), self.category_names.clone());
        Ok(Self { feature_names, category_names, ..Self::of_pages(pages, self.threads)? })
    }
}

struct Source<'a> {
    data: &'a Dataset,
    pages: Vec<Arc<Bins>>,
}

impl Source<'_> {
    fn copy_dense_columns(&self, rows: &[usize], into: &mut OpenPages, workers: &Workers) {
        for page in &mut into.pages {
            let rows = &rows[page.rows.clone()];
            self.copy_rows(rows, Bins::narrow_column, &mut page.narrow, workers);
            self.copy_rows(rows, Bins::wide_column, &mut page.wide, workers);
        }
    }

    /// Fills `columns` with some `rows` of those that `column_at` finds in this dataset's pages.
    fn copy_rows<B: Copy + Send>(
        &self,
        rows: &[usize],
        column_at: fn(&Bins, usize) -> &[B],
        columns: &mut [B],
        workers: &Workers,
    ) {
        let paging = Paging { rows: self.data.rows, page_rows: self.data.page_rows };
        workers.map(columns.chunks_mut(rows.len()).enumerate(), |(place, bins)| {
            let sources = Vec::from_iter(self.pages.iter().map(|page| column_at(page, place)));
            for (bin, (page, row)) in bins.iter_mut().zip(rows.iter().map(|&row| paging.locate(row))) {
                *bin = sources[page][row];
            }
        });
    }

    fn copy_sparse_columns(&self, rows: &[usize], into: &mut OpenPages) -> Result<()> {
        if self.data.schema.sparse_columns.is_empty() {
            return Ok(());
        }
        let (copies, mut entries) = (Copies::new(rows, self.data.rows)?, Vec::new());
        for &column in &self.data.schema.sparse_columns {
            for page in self.pages.iter() {
                let Column::Sparse(stored) = page.column(column) else { unreachable!("the schema says it is sparse") };
                for (&row, &bin) in stored.rows.iter().zip(stored.bins) {
                    let mut new_rows = copies.of(page.rows().start + row as usize).iter();
                    new_rows.try_for_each(|&new_row| try_push(&mut entries, (new_row, bin)))?;
                }
            }
            entries.sort_unstable();
            entries.drain(..).try_for_each(|(row, bin)| into.put(column, row, bin))?;
        }
        Ok(())
    }
}

/// For each row of a dataset, the rows of a subset that copy it.
struct Copies {
    starts: Buffer<usize>,
    new_rows: Vec<usize>,
}

impl Copies {
    fn new(rows: &[usize], old_rows: usize) -> Result<Self> {
        let (mut starts, mut new_rows) = (Buffer::zeroed(old_rows + 1)?, try_collect(0..rows.len())?);
        new_rows.sort_unstable_by_key(|&new_row| rows[new_row]);
        rows.iter().for_each(|&row| starts[row + 1] += 1);
        (0..old_rows).for_each(|row| starts[row + 1] += starts[row]);
        Ok(Self { starts, new_rows })
    }

    fn of(&self, row: usize) -> &[usize] {
        &self.new_rows[self.starts[row]..self.starts[row + 1]]
    }
}
