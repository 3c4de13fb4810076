//! Binned rows, as a list of pages, with their labels, weights and names.

mod page;
mod queries;
mod targets;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub(crate) use self::page::MAX_PAGE_ROWS;
pub use self::page::Page;
pub(crate) use self::queries::Queries;
use self::targets::{PerRow, per_row};
pub(crate) use self::targets::{Targets, check_each};
use crate::base::error::ensure;
use crate::base::limits::{MAX_FEATURES, MAX_PAGES, MAX_ROWS};
use crate::base::workers::{Workers, ranges};
use crate::binning::schema::Schema;
use crate::simd::Isa;
use crate::{BinKind, BinMapper, Error, Matrix, Params, Result};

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
    rows: usize,
    labels: Option<PerRow<f32>>,
    weights: Option<PerRow<f32>>,
    base_scores: Option<PerRow<f64>>,
    queries: Option<Arc<Queries>>,
    positions: Option<PerRow<u32>>,
    feature_names: Arc<[String]>,
    category_names: BTreeMap<usize, Arc<[String]>>,
}

impl Dataset {
    /// Chooses bins for `x` and bins it.
    pub fn new(x: &Matrix, params: &Params) -> Result<Self> {
        Self::bin(x, None, params)
    }

    /// Bins `x` with the bins of `reference`, as a validation set must be.
    pub fn with_reference(x: &Matrix, reference: &Self, params: &Params) -> Result<Self> {
        let (found, expected) = (x.cols(), reference.features());
        ensure!(found == expected, Argument, "the matrix has {found} columns, but the reference has {expected}");
        reference.schema.check_params(params)?;
        Self::bin(x, Some(&reference.schema), params)
    }

    fn bin(x: &Matrix, schema: Option<&Arc<Schema>>, params: &Params) -> Result<Self> {
        params.validate()?;
        let (rows, cols) = (x.rows(), x.cols());
        ensure!(rows > 0, Data, "the matrix has no rows");
        ensure!(cols > 0, Data, "the matrix has no columns");
        ensure!(rows as u64 <= MAX_ROWS, Data, "the matrix has {rows} rows; the limit is {MAX_ROWS}");
        ensure!(cols <= MAX_FEATURES, Data, "the matrix has {cols} columns; the limit is {MAX_FEATURES}");
        let page_rows = if params.page_rows == 0 { MAX_PAGE_ROWS } else { params.page_rows.min(MAX_PAGE_ROWS) };
        let pages = rows.div_ceil(page_rows);
        ensure!(pages <= MAX_PAGES, Parameter, "page_rows={page_rows} makes {pages} pages; the limit is {MAX_PAGES}");
        let isa = Isa::select(params.simd)?;
        let workers = Workers::new(Workers::resolve(params.threads, rows.saturating_mul(cols) / VALUES_PER_THREAD))?;
        let schema = match schema {
            Some(schema) => schema.clone(),
            None => Arc::new(Schema::fit(x, params, &workers)?),
        };
        let pages = ranges(rows, page_rows).map(|rows| Page::bin(x, rows, &schema, isa, &workers));
        Ok(Self {
            pages: pages.collect::<Result<_>>()?,
            schema,
            rows,
            labels: None,
            weights: None,
            base_scores: None,
            queries: None,
            positions: None,
            feature_names: Arc::default(),
            category_names: BTreeMap::new(),
        })
    }

    /// Sets each row's label, which must be finite.
    pub fn set_labels(&mut self, labels: &[f32]) -> Result<()> {
        self.labels = Some(per_row(labels, self.rows, "label", (f32::is_finite, "finite"))?);
        Ok(())
    }

    /// Sets each row's weight, which must be finite and not negative. A row of weight 0 takes no part in training.
    pub fn set_weights(&mut self, weights: &[f32]) -> Result<()> {
        let weights = per_row(weights, self.rows, "weight", (is_weight, WEIGHT_RULE))?;
        ensure!(weights.iter().any(|&weight| weight > 0.0), Data, "every weight is 0");
        self.weights = Some(weights);
        Ok(())
    }

    /// Sets the raw score that each row starts from, in place of the objective's own starting score.
    ///
    /// The model then holds only what was learnt on top: add a row's base score to its raw prediction.
    pub fn set_base_scores(&mut self, scores: &[f64]) -> Result<()> {
        let valid = |score: f64| (score as f32).is_finite();
        self.base_scores = Some(per_row(scores, self.rows, "base score", (valid, "finite as a 32-bit float"))?);
        Ok(())
    }

    /// Sets each row's query id. A query's rows may lie anywhere.
    pub fn set_query_ids(&mut self, ids: &[u64]) -> Result<()> {
        ensure!(ids.len() == self.rows, Argument, "{} query ids were given for {} rows", ids.len(), self.rows);
        self.queries = Some(Arc::new(Queries::from_ids(ids)?));
        Ok(())
    }

    /// Groups the rows, in order, into queries of these sizes, with the ids 0, 1, 2, ...
    pub fn set_group_sizes(&mut self, sizes: &[usize]) -> Result<()> {
        self.queries = Some(Arc::new(Queries::from_sizes(sizes, self.rows)?));
        Ok(())
    }

    /// Gives every row its query's weight, in place of any weights before. Queries are in increasing order of id.
    pub fn set_query_weights(&mut self, weights: &[f32]) -> Result<()> {
        let unset = || Error::Argument("query weights need queries; set query ids or group sizes first".into());
        let (queries, given) = (self.queries.as_ref().ok_or_else(unset)?, weights.len());
        ensure!(given == queries.len(), Argument, "{given} weights were given for {} queries", queries.len());
        if let Some(query) = weights.iter().position(|&weight| !is_weight(weight)) {
            return Err(Error::Data(format!(
                "the weight of query {query} is {}; it must be {WEIGHT_RULE}",
                weights[query]
            )));
        }
        self.set_weights(&queries.spread(weights)?)
    }

    /// Sets where each row was shown, from 0, for `debias`. Without them, a row's position is its place in its query.
    pub fn set_positions(&mut self, positions: &[u32]) -> Result<()> {
        self.positions = Some(per_row(positions, self.rows, "position", (|_| true, ""))?);
        Ok(())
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

    /// The bins of `feature`.
    pub fn bin_mapper(&self, feature: usize) -> Result<&BinMapper> {
        self.schema.mapper(feature)
    }

    pub(crate) fn schema(&self) -> &Schema {
        &self.schema
    }

    pub(crate) fn feature_names(&self) -> &Arc<[String]> {
        &self.feature_names
    }

    pub(crate) fn category_names(&self) -> &BTreeMap<usize, Arc<[String]>> {
        &self.category_names
    }

    /// `role` names this dataset in the error.
    pub(crate) fn targets(&self, role: &str) -> Result<Targets> {
        let labels = self.labels.clone().ok_or_else(|| Error::Data(format!("the {role} set has no labels")))?;
        Ok(Targets {
            labels,
            weights: self.weights.clone(),
            base_scores: self.base_scores.clone(),
            queries: self.queries.clone(),
            positions: self.positions.clone(),
        })
    }
}

impl std::fmt::Debug for Dataset {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Dataset({} x {})", self.rows, self.features())
    }
}

const WEIGHT_RULE: &str = "finite and not negative";

fn is_weight(weight: f32) -> bool {
    (0.0..=f32::MAX).contains(&weight)
}

fn distinct(names: &[impl AsRef<str>], noun: &str) -> Result<Arc<[String]>> {
    let mut seen = BTreeSet::new();
    for name in names.iter().map(AsRef::as_ref) {
        ensure!(seen.insert(name), Argument, "the {noun} name {name:?} is given twice");
    }
    Ok(names.iter().map(|name| name.as_ref().to_owned()).collect())
}
