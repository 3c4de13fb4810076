//! A dataset from batches of rows, which need never be in memory together.

use std::sync::Arc;

use super::page::{OpenPages, PageWriter, Paging};
use super::values::Values;
use super::{Dataset, Share, check_columns, check_params_agree, workers_for};
use crate::base::cache::CacheFile;
use crate::base::error::ensure;
use crate::binning::running::RunningSample;
use crate::binning::schema::Schema;
use crate::collective::Group;
use crate::simd::Isa;
use crate::{Error, Matrix, Params, Result};

/// Makes from batches the very dataset that [`Dataset::new`] makes from all the rows at once.
///
/// Show it every row in order with [`Self::sample`], then again with [`Self::push`], and [`Self::finish`]. With a
/// reference there is nothing to sample. Batches may be dense or sparse, of any size, and cut differently each time.
///
/// A call that fails changes nothing, unless the pages are on disk or the rows are a shard: then it is the last.
pub struct DatasetBuilder {
    params: Params,
    share: Share,
    rows: usize,
    features: usize,
    /// The rows that this pass has seen.
    seen: usize,
    stage: Stage,
}

enum Stage {
    Sampling(RunningSample),
    Binning { pages: Filling, values: Option<Values> },
    Over(&'static str),
}

enum Filling {
    Memory(OpenPages),
    Disk(Box<PageWriter>),
}

const FINISHED: &str = "the builder has already given its dataset";
const FAILED: &str = "the builder can't go on after its earlier failure";

impl DatasetBuilder {
    /// A builder for `rows` rows in all, of `features` features.
    pub fn new(rows: usize, features: usize, params: &Params) -> Result<Self> {
        Self::for_shard(rows, features, None, &Group::alone(), params)
    }

    /// A builder for `rows` rows in all, with the bins of `reference`.
    pub fn with_reference(rows: usize, reference: &Dataset, params: &Params) -> Result<Self> {
        Self::for_shard(rows, reference.features(), Some(reference), &Group::alone(), params)
    }

    /// A builder for this worker's `rows`, which follow those of the lower ranks in `group`. The bins are those of
    /// `reference`, or else those that one machine would choose from all the rows.
    ///
    /// Every worker must make one and take it to its end, as the workers wait for each other.
    pub fn for_shard(
        rows: usize,
        features: usize,
        reference: Option<&Dataset>,
        group: &Group,
        params: &Params,
    ) -> Result<Self> {
        let make = || {
            let source = if reference.is_some() { "a reference" } else { "no reference" };
            group.check_same("columns", vec![format!("{features} columns"), source.into()])?;
            check_params_agree(group, params)?;
            let mut builder = Self::of_shape(Share::of(group, rows)?, rows, features, params)?;
            let Some(reference) = reference else {
                let own = builder.share.first_row..builder.share.first_row + rows;
                builder.stage = Stage::Sampling(RunningSample::new(own, builder.share.all_rows, features, params)?);
                return Ok(builder);
            };
            let expected = reference.features();
            ensure!(
                features == expected,
                Argument,
                "the data has {features} columns, but the reference has {expected}"
            );
            reference.schema.check_params(params)?;
            builder.start_binning(&reference.schema).map(|()| builder)
        };
        group.agree(make())
    }

    pub(super) fn fitted_to(x: &Matrix, params: &Params) -> Result<Self> {
        let mut builder = Self::of_shape(Share::whole(x.rows()), x.rows(), x.cols(), params)?;
        let schema = Schema::fit(x, params, &workers_for(x.rows(), x.cols(), params.threads)?)?;
        builder.start_binning(&Arc::new(schema)).map(|()| builder)
    }

    fn of_shape(share: Share, rows: usize, features: usize, params: &Params) -> Result<Self> {
        params.validate()?;
        Paging::new(rows, params.page_rows)?;
        check_columns(features)?;
        Ok(Self { params: params.clone(), share, rows, features, seen: 0, stage: Stage::Over(FAILED) })
    }

    fn start_binning(&mut self, schema: &Arc<Schema>) -> Result<()> {
        let values = self.params.storage.keep_values.then(|| Values::for_rows(self.rows, self.features));
        let paging = Paging::asked(self.rows, schema, &self.params)?;
        let pages = match CacheFile::in_folder(&self.params.cache_dir)? {
            Some(file) => Filling::Disk(Box::new(PageWriter::new(schema, paging, file))),
            None => Filling::Memory(OpenPages::new(schema, paging)?),
        };
        (self.stage, self.seen) = (Stage::Binning { pages, values }, 0);
        Ok(())
    }

    /// The first pass: keeps those of the next rows that decide the bins, at most `bin_sample_rows` in all.
    pub fn sample(&mut self, batch: &Matrix) -> Result<()> {
        self.step(|builder| {
            let seen = builder.seen;
            builder.check_room(batch)?;
            builder.sample_for(batch)?.add(batch, seen)?;
            builder.seen += batch.rows();
            Ok(())
        })
    }

    /// The rows that decide the bins, in increasing order. There are none once the bins are chosen.
    pub fn sampled_rows(&self) -> &[usize] {
        if let Stage::Sampling(sample) = &self.stage { sample.rows() } else { &[] }
    }

    /// In place of [`Self::sample`], for a reader that can skip rows: takes the next of the [`Self::sampled_rows`].
    pub fn sample_chosen(&mut self, batch: &Matrix) -> Result<()> {
        self.step(|builder| {
            let (seen, rows) = (builder.seen, builder.rows);
            builder.seen = builder.sample_for(batch)?.add_chosen(batch, seen)?.unwrap_or(rows);
            Ok(())
        })
    }

    /// The second pass: bins the next rows. The batch may be dropped afterwards.
    pub fn push(&mut self, batch: &Matrix) -> Result<()> {
        self.step(|builder| builder.choose_bins(batch).and_then(|()| builder.bin(batch)))
    }

    /// The dataset, once every row has been pushed. That is the end of the builder, unless rows are lacking.
    pub fn finish(&mut self) -> Result<Dataset> {
        let dataset = self.step(|builder| {
            let (pushed, rows) = (if let Stage::Sampling(_) = builder.stage { 0 } else { builder.seen }, builder.rows);
            ensure!(pushed == rows, Argument, "only {pushed} of the {rows} rows have been pushed");
            let Stage::Binning { pages, values } = std::mem::replace(&mut builder.stage, Stage::Over(FINISHED)) else {
                unreachable!("rows have been pushed")
            };
            let threads = builder.params.threads;
            let bare = match pages {
                Filling::Memory(pages) => Dataset::of_pages(pages, threads)?,
                Filling::Disk(it) => Dataset::of_closed(it.schema, it.paging, it.written.into(), threads),
            };
            Ok(Dataset { values: values.map(Arc::new), share: builder.share.clone(), ..bare })
        })?;
        self.share.group.agree(Ok(dataset))
    }

    /// Runs one of the caller's calls, and tells the other workers if it fails.
    fn step<T>(&mut self, call: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if let Stage::Over(reason) = self.stage {
            return Err(Error::Argument(reason.into()));
        }
        call(self).or_else(|cause| {
            if !self.share.group.is_alone() || !self.params.cache_dir.is_empty() {
                self.stage = Stage::Over(FAILED);
            }
            self.share.group.share_failure(Err(cause))
        })
    }

    fn sample_for(&mut self, batch: &Matrix) -> Result<&mut RunningSample> {
        self.check_width(batch)?;
        let fixed = || Error::Argument("the bins are already chosen, so batches can only be pushed".into());
        if let Stage::Sampling(sample) = &mut self.stage { Ok(sample) } else { Err(fixed()) }
    }

    /// Ends the first pass, if this is the `first` batch of the second.
    fn choose_bins(&mut self, first: &Matrix) -> Result<()> {
        self.check_width(first)?;
        let Stage::Sampling(sample) = &self.stage else { return Ok(()) };
        // A shard may hold none of the sampled rows, and then a reader that skips has shown it nothing.
        let (seen, rows) = (if sample.rows().is_empty() { self.rows } else { self.seen }, self.rows);
        ensure!(seen == rows, Argument, "only {seen} of the {rows} rows have been sampled; sample all, then push");
        let workers = workers_for(rows, self.features, self.params.threads)?;
        let schema = sample.fit(&self.params, &self.share.group, &workers)?;
        self.start_binning(&Arc::new(schema))
    }

    fn bin(&mut self, batch: &Matrix) -> Result<()> {
        self.check_room(batch)?;
        let Stage::Binning { pages, values } = &mut self.stage else { unreachable!("the other stages are over") };
        let (isa, workers) =
            (Isa::select(self.params.simd)?, workers_for(batch.rows(), self.features, self.params.threads)?);
        let mut keep_values = || values.iter_mut().try_for_each(|values| values.append(batch, 0..batch.rows()));
        match pages {
            Filling::Memory(pages) => {
                let entries = pages.bin(batch, self.seen, isa, &workers)?;
                keep_values().map(|()| pages.keep(entries))?;
            }
            Filling::Disk(writer) => writer.bin(batch, self.seen, isa, &workers).and_then(|()| keep_values())?,
        }
        self.seen += batch.rows();
        Ok(())
    }

    fn check_width(&self, batch: &Matrix) -> Result<()> {
        let (found, expected) = (batch.cols(), self.features);
        ensure!(found == expected, Argument, "the batch has {found} columns, but the dataset has {expected}");
        Ok(())
    }

    fn check_room(&self, batch: &Matrix) -> Result<()> {
        let (more, seen, rows) = (batch.rows(), self.seen, self.rows);
        ensure!(more <= rows - seen, Argument, "a batch of {more} rows after {seen} exceeds the dataset's {rows}");
        Ok(())
    }
}

impl std::fmt::Debug for DatasetBuilder {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "DatasetBuilder({} x {})", self.rows, self.features)
    }
}
