//! Binned rows, as a list of pages, with their labels, weights and names.

mod batches;
mod bin_values;
mod builder;
mod by_row;
mod field_access;
mod fields;
mod fingerprint;
mod join;
mod page;
mod queries;
mod share;
mod stored;
mod subset;
mod targets;
mod values;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use once_cell::race::OnceBox;

pub use self::batches::{Batch, Batches, hash_features};
pub use self::builder::DatasetBuilder;
pub(crate) use self::by_row::{ByRow, PanelLoader, PanelPages, Shard, ShardRows, Track};
use self::fields::Fields;
pub(crate) use self::fingerprint::hash_part;
pub use self::page::Page;
pub(crate) use self::page::{Bins, MAX_PAGE_ROWS};
use self::page::{OpenPages, Paging};
pub(crate) use self::queries::Queries;
pub(crate) use self::share::{Share, check_params_agree};
pub(crate) use self::targets::{Targets, check_each};
use self::values::Values;
use crate::base::error::ensure;
use crate::base::limits::MAX_FEATURES;
use crate::base::workers::Workers;
use crate::binning::schema::Schema;
use crate::{BinKind, BinMapper, Matrix, Params, Result};

/// Binning fewer values than this is not worth another thread.
const VALUES_PER_THREAD: usize = 1 << 14;

/// Rows to train or validate on. It keeps only their bins, so the matrix may be dropped.
///
/// A clone shares the bins, and one dataset serves any number of boosters. A booster keeps the labels and weights
/// that the dataset had when the booster took it.
#[derive(Clone)]
pub struct Dataset {
    schema: Arc<Schema>,
    pages: Arc<[Page]>,
    /// Made for the first booster that trains on it. Threads that race each make one, so none waits.
    by_row: Arc<OnceBox<Arc<ByRow>>>,
    rows: usize,
    share: Share,
    /// The rows in a full page, and the `threads` parameter. Subsets inherit both.
    page_rows: usize,
    threads: usize,
    fields: Fields,
    values: Option<Arc<Values>>,
    /// Stands in for the `values`, but is neither saved nor part of a subset.
    lent_values: Option<Matrix<'static>>,
    feature_names: Arc<[String]>,
    category_names: BTreeMap<usize, Arc<[String]>>,
}

impl Dataset {
    /// Chooses bins for `x` and bins it.
    pub fn new(x: &Matrix, params: &Params) -> Result<Self> {
        Self::of_one_batch(DatasetBuilder::fitted_to(x, params)?, x)
    }

    /// Bins `x` with the bins of `reference`, as a validation set must be.
    pub fn with_reference(x: &Matrix, reference: &Self, params: &Params) -> Result<Self> {
        let (found, expected) = (x.cols(), reference.features());
        ensure!(found == expected, Argument, "the matrix has {found} columns, but the reference has {expected}");
        Self::of_one_batch(DatasetBuilder::with_reference(x.rows(), reference, params)?, x)
    }

    fn of_one_batch(mut builder: DatasetBuilder, x: &Matrix) -> Result<Self> {
        builder.push(x).and_then(|()| builder.finish())
    }

    fn of_pages(pages: OpenPages, threads: usize) -> Result<Self> {
        Ok(Self::of_closed(pages.schema.clone(), pages.paging, pages.close(None)?, threads))
    }

    /// A dataset that has only bins so far.
    fn of_closed(schema: Arc<Schema>, Paging { rows, page_rows }: Paging, pages: Arc<[Page]>, threads: usize) -> Self {
        Self {
            share: Share::whole(rows),
            by_row: Arc::default(),
            pages,
            schema,
            rows,
            page_rows,
            threads,
            fields: Fields::default(),
            values: None,
            lent_values: None,
            feature_names: Arc::default(),
            category_names: BTreeMap::new(),
        }
    }

    /// Names the features. The names, which must differ, travel in the model.
    pub fn set_feature_names(&mut self, names: &[impl AsRef<str>]) -> Result<()> {
        let features = self.features();
        ensure!(names.len() == features, Argument, "{} names were given for {features} features", names.len());
        self.feature_names = distinct(names, "feature")?;
        Ok(())
    }

    /// Names the codes 0, 1, 2, ... of a categorical feature. The names, which must differ, travel in the model.
    pub fn set_category_names(&mut self, feature: usize, names: &[impl AsRef<str>]) -> Result<()> {
        let categorical = self.bin_mapper(feature)?.kind() == BinKind::Categorical;
        ensure!(categorical, Argument, "feature {feature} is not categorical, so it has no categories to name");
        self.category_names.insert(feature, distinct(names, "category")?);
        Ok(())
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of features.
    pub fn features(&self) -> usize {
        self.schema.mappers.len()
    }

    /// The pages, in the order of their rows.
    pub fn pages(&self) -> &[Page] {
        &self.pages
    }

    /// One of the pages.
    pub fn page(&self, page: usize) -> Result<&Page> {
        ensure!(page < self.pages.len(), Argument, "there is no page {page}: the dataset has {}", self.pages.len());
        Ok(&self.pages[page])
    }

    /// Whether the pages are in a file in `cache_dir`.
    pub fn is_on_disk(&self) -> bool {
        self.pages[0].is_on_disk()
    }

    /// Every page's bins, for the few jobs that need them in memory together.
    fn all_bins(&self) -> Result<Vec<Arc<Bins>>> {
        self.pages.iter().map(Page::bins).collect()
    }

    /// The bins of `feature`.
    pub fn bin_mapper(&self, feature: usize) -> Result<&BinMapper> {
        self.schema.mapper(feature)
    }

    pub(crate) fn schema(&self) -> &Schema {
        &self.schema
    }

    pub(crate) fn by_row(&self, threads: usize) -> Result<Arc<ByRow>> {
        let make = || ByRow::new(self, &Workers::new(threads)?);
        self.by_row.get_or_try_init(|| make().map(|by_row| Box::new(Arc::new(by_row)))).cloned()
    }

    /// The features' values, if they were kept.
    pub(crate) fn values(&self) -> Option<Matrix<'_>> {
        self.values.as_deref().and_then(Values::matrix).or_else(|| self.lent_values.clone())
    }

    /// Serves as if `keep_values` had been set, without a copy.
    #[doc(hidden)]
    pub fn lend_values(&mut self, values: Matrix<'static>) -> Result<()> {
        let (given, expected) = (values.shape(), [self.rows, self.features()]);
        ensure!(given == expected, Argument, "the values have the shape {given:?}, but the dataset has {expected:?}");
        self.lent_values = Some(values);
        Ok(())
    }

    /// Rows that have no features, to hold labels that predictions are measured against.
    #[doc(hidden)]
    pub fn featureless(rows: usize) -> Result<Self> {
        let schema = Arc::new(Schema::of(Vec::new(), &Params::default()));
        Self::of_pages(OpenPages::new(&schema, Paging::new(rows, 0)?)?, 1)
    }

    /// A reference, like that of [`Self::to_reference`], for bins that were chosen elsewhere.
    #[doc(hidden)]
    pub fn of_mappers(mappers: Vec<BinMapper>, params: &Params) -> Result<Self> {
        check_columns(mappers.len())?;
        let schema = Arc::new(Schema::of(mappers, params));
        let mut pages = OpenPages::new(&schema, Paging::new(1, 0)?)?;
        (0..schema.features.len()).for_each(|column| pages.clear(column));
        Self::of_pages(pages, params.threads)
    }

    /// Whether it has its features' values, which linear leaves need.
    #[doc(hidden)]
    pub fn has_values(&self) -> bool {
        self.values().is_some()
    }

    /// The name of `feature`, or "" if the features have none.
    pub fn feature_name(&self, feature: usize) -> Result<&str> {
        self.bin_mapper(feature).map(|_| self.feature_names.get(feature).map_or("", String::as_str))
    }

    /// One name for each feature, or none at all.
    pub fn feature_names(&self) -> &Arc<[String]> {
        &self.feature_names
    }

    /// For some categorical features, the names of the codes 0, 1, 2, ...
    pub fn category_names(&self) -> &BTreeMap<usize, Arc<[String]>> {
        &self.category_names
    }
}

impl std::fmt::Debug for Dataset {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Dataset({} x {})", self.rows, self.features())
    }
}

fn check_columns(cols: usize) -> Result<()> {
    ensure!(cols > 0, Data, "the matrix has no columns");
    ensure!(cols <= MAX_FEATURES, Data, "the matrix has {cols} columns; the limit is {MAX_FEATURES}");
    Ok(())
}

fn workers_for(rows: usize, cols: usize, threads: usize) -> Result<Workers> {
    Workers::new(Workers::resolve(threads, rows.saturating_mul(cols) / VALUES_PER_THREAD))
}

fn distinct(names: &[impl AsRef<str>], noun: &str) -> Result<Arc<[String]>> {
    let mut seen = BTreeSet::new();
    for name in names.iter().map(AsRef::as_ref) {
        ensure!(seen.insert(name), Argument, "the {noun} name {name:?} is given twice");
    }
    Ok(names.iter().map(|name| name.as_ref().to_owned()).collect())
}
