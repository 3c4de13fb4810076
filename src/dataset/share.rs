//! A dataset as one worker's shard of a larger one.

use super::{Dataset, Queries};
use crate::base::error::ensure;
use crate::base::limits::MAX_ROWS;
use crate::collective::Group;
use crate::{Error, Params, Result};

/// Where a dataset's rows lie among those of all the workers, which follow each other in order of rank.
#[derive(Clone)]
pub(crate) struct Share {
    pub group: Group,
    pub first_row: usize,
    pub all_rows: usize,
}

impl Share {
    pub fn whole(rows: usize) -> Self {
        Self { group: Group::alone(), first_row: 0, all_rows: rows }
    }

    /// The share of a worker that has so many `rows`.
    pub fn of(group: &Group, rows: usize) -> Result<Self> {
        let counts = group.gather(&rows)?;
        if let Some(idle) = counts.iter().position(|&count| count == 0).filter(|_| !group.is_alone()) {
            return Err(Error::Data(format!("worker {idle} of {} has no rows; use fewer workers", counts.len())));
        }
        let all_rows = counts.iter().fold(0, |sum: usize, &count| sum.saturating_add(count));
        ensure!(all_rows as u64 <= MAX_ROWS, Data, "the data has {all_rows} rows; the limit is {MAX_ROWS}");
        Ok(Self { group: group.clone(), first_row: counts[..group.rank()].iter().sum(), all_rows })
    }

    /// Refuses a `setting` whose result would depend on how the rows are sharded.
    pub fn check_alone(&self, setting: &str) -> Result<()> {
        let workers = self.group.size();
        ensure!(workers == 1, Unsupported, "{setting} needs all the rows on one worker, but there are {workers}");
        Ok(())
    }

    /// Refuses a query that has rows on several workers.
    pub fn check_whole(&self, queries: &Queries) -> Result<()> {
        if self.group.is_alone() {
            return Ok(());
        }
        let ids = || (0..queries.len()).map(|query| queries.id(query));
        let mut spans = self.group.gather(&(ids().min(), ids().max()))?;
        spans.sort_unstable();
        if spans.is_sorted_by(|before, after| before.1 < after.0) {
            return Ok(());
        }
        let lists = self.group.gather(&Vec::from_iter(ids()))?.into_iter().enumerate();
        let mut homes = Vec::from_iter(lists.flat_map(|(rank, ids)| ids.into_iter().map(move |id| (id, rank))));
        homes.sort_unstable();
        let Some([(id, first), (_, second)]) = homes.array_windows().find(|[a, b]| a.0 == b.0) else { return Ok(()) };
        Err(Error::Data(format!(
            "query {id} has rows on workers {first} and {second}; each query must be whole on one"
        )))
    }
}

impl Dataset {
    /// The workers that hold the other rows, if this is a shard.
    pub fn group(&self) -> &Group {
        &self.share.group
    }

    /// The number that its first row has among all the workers' rows.
    pub fn first_row(&self) -> usize {
        self.share.first_row
    }

    /// The number of rows that all the workers have.
    pub fn all_rows(&self) -> usize {
        self.share.all_rows
    }

    /// The same rows, as this worker's shard among `group`, whose workers must ask together and have the same bins.
    #[doc(hidden)]
    pub fn shard_among(&self, group: &Group) -> Result<Self> {
        // The copy by row is laid out by all the workers together.
        let by_row = if group.is_alone() && self.group().is_alone() { self.by_row.clone() } else { Default::default() };
        Ok(Self { share: Share::of(group, self.rows)?, by_row, ..self.clone() })
    }

    pub(crate) fn share(&self) -> &Share {
        &self.share
    }

    /// Refuses shards that differ in their bins, their names or the kinds of their fields.
    pub(crate) fn check_shards_agree(&self) -> Result<()> {
        let group = self.group();
        if group.is_alone() {
            return Ok(());
        }
        let names =
            self.feature_names.iter().enumerate().map(|(feature, name)| format!("{name:?} as column {feature}"));
        group.check_same("columns", names.collect())?;
        let categories = self.category_names.iter().flat_map(|(feature, names)| {
            names.iter().enumerate().map(move |(code, name)| format!("{name:?} as code {code} of column {feature}"))
        });
        group.check_same("categories", categories.collect())?;
        let mappers = postcard::to_stdvec(&self.schema.mappers).unwrap_or_default();
        let bins = format!("bins with the checksum {:08x}", crc32fast::hash(&mappers));
        group.check_same("bins", vec![bins, format!("{} sparse columns", self.schema.sparse_columns.len())])?;
        let fields = [
            ("labels", self.labels().len() / self.rows),
            ("weights", self.weights().len() / self.rows),
            ("base scores", self.base_scores().len() / self.rows),
            ("query ids", self.fields.queries.iter().len()),
            ("positions", self.positions().len() / self.rows),
            ("sets of kept values", self.has_values().into()),
        ];
        group.check_same("rows", fields.map(|(noun, count)| format!("{count} {noun} a row")).into())?;
        let has_weight = self.weights().is_empty() || self.weights().iter().any(|&weight| weight > 0.0);
        ensure!(group.any(has_weight), Data, "every weight is 0");
        self.fields.queries.iter().try_for_each(|queries| self.share.check_whole(queries))
    }
}

/// Refuses workers whose parameters differ, but for those that each may choose for itself.
pub(crate) fn check_params_agree(group: &Group, params: &Params) -> Result<()> {
    const OWN: [&str; 6] = ["threads", "simd", "page_rows", "cache_dir", "bundle", "time_limit"];
    if group.is_alone() {
        return Ok(());
    }
    let shared = params.spelled().into_iter().filter(|(key, _)| !OWN.contains(key));
    group.check_same("parameters", shared.map(|(key, value)| format!("{key}={value}")).collect())
}
