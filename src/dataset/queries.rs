//! Which rows belong to which query.

use std::ops::Range;

use crate::Result;
use crate::base::buffer::{try_collect, try_push, try_with_capacity};
use crate::base::error::ensure;

/// Rows grouped by query. A row's *place* is its index once the queries are put one after another, each with its
/// rows in their given order.
pub(crate) struct Queries {
    ids: Vec<u64>,
    /// The first place of each query, and then the number of rows.
    starts: Vec<usize>,
    query_of_row: Vec<u32>,
    /// `None` if each query's rows are already together, so that every row is in its place.
    scatter: Option<Scatter>,
}

struct Scatter {
    row_at_place: Vec<usize>,
    place_of_row: Vec<usize>,
}

impl Queries {
    pub fn from_ids(row_ids: &[u64]) -> Result<Self> {
        let together = Self::from_runs(row_ids.len(), row_ids.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())))?;
        let mut distinct = try_collect(together.ids.iter().copied())?;
        distinct.sort_unstable();
        if distinct.is_sorted_by(|a, b| a < b) {
            return Ok(together);
        }
        drop((together, distinct));
        let mut row_at_place = try_collect(0..row_ids.len())?;
        row_at_place.sort_unstable_by_key(|&row| (row_ids[row], row));
        let runs = row_at_place.chunk_by(|&a, &b| row_ids[a] == row_ids[b]);
        let sorted = Self::from_runs(row_ids.len(), runs.map(|run| (row_ids[run[0]], run.len())))?;
        let mut place_of_row = try_collect(0..row_ids.len())?;
        row_at_place.iter().enumerate().for_each(|(place, &row)| place_of_row[row] = place);
        let query_of_row = try_collect(place_of_row.iter().map(|&place| sorted.query_of_row[place]))?;
        Ok(Self { query_of_row, scatter: Some(Scatter { row_at_place, place_of_row }), ..sorted })
    }

    /// The queries are numbered from `first_id` on.
    pub fn from_sizes(sizes: &[usize], rows: usize, first_id: u64) -> Result<Self> {
        let total: u128 = sizes.iter().map(|&size| size as u128).sum();
        ensure!(total == rows as u128, Argument, "the query sizes sum to {total}, but there are {rows} rows");
        let empty = sizes.iter().position(|&size| size == 0);
        ensure!(empty.is_none(), Argument, "query {} has no rows", empty.unwrap_or(0));
        Self::from_runs(rows, (first_id..).zip(sizes.iter().copied()))
    }

    fn from_runs(rows: usize, runs: impl Iterator<Item = (u64, usize)>) -> Result<Self> {
        let (mut ids, mut starts, mut query_of_row) = (Vec::new(), vec![0], try_with_capacity(rows)?);
        for (id, rows) in runs {
            ensure!(ids.len() < u32::MAX as usize, Data, "there are more than {} queries", u32::MAX);
            query_of_row.resize(query_of_row.len() + rows, ids.len() as u32);
            try_push(&mut starts, query_of_row.len())?;
            try_push(&mut ids, id)?;
        }
        Ok(Self { ids, starts, query_of_row, scatter: None })
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    pub fn id(&self, query: usize) -> u64 {
        self.ids[query]
    }

    pub fn id_of_row(&self, row: usize) -> u64 {
        self.ids[self.query_of_row[row] as usize]
    }

    /// The places of some neighbouring queries.
    pub fn places(&self, queries: Range<usize>) -> Range<usize> {
        self.starts[queries.start]..self.starts[queries.end]
    }

    /// The rows of `query`, in their given order.
    pub fn rows(&self, query: usize) -> impl ExactSizeIterator<Item = usize> + Clone {
        self.places(query..query + 1).map(|place| self.scatter.as_ref().map_or(place, |it| it.row_at_place[place]))
    }

    /// Each row's place, or `None` if that is its own number.
    pub fn place_of_each_row(&self) -> Option<&[usize]> {
        self.scatter.as_ref().map(|scatter| scatter.place_of_row.as_slice())
    }

    /// The number of rows in the largest query.
    pub fn largest(&self) -> usize {
        self.starts.array_windows().map(|[start, end]| end - start).max().unwrap_or(0)
    }

    /// The queries in runs of a few thousand rows, each a task for one thread.
    pub fn batches(&self) -> impl Iterator<Item = Range<usize>> {
        const BATCH_ROWS: usize = 1 << 11;
        let mut next = 0;
        std::iter::from_fn(move || {
            let first = next;
            next = self.starts.partition_point(|&start| start < self.starts[first] + BATCH_ROWS).min(self.len());
            (first < next).then_some(first..next)
        })
    }

    /// One value a row, from one for each query in increasing order of id.
    pub fn spread<T: Copy>(&self, by_id: &[T]) -> Result<Vec<T>> {
        let mut ids = try_collect(self.ids.iter().copied())?;
        ids.sort_unstable();
        let by_query = try_collect(self.ids.iter().map(|id| by_id[ids.partition_point(|other| other < id)]))?;
        try_collect(self.query_of_row.iter().map(|&query| by_query[query as usize]))
    }
}
