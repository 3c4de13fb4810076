//! XGBoost's cuts, as the engine's bins.

use std::ops::Range;
use std::sync::Arc;

use ferroboost::collective::Group;
use ferroboost::internals::xgboost::{CODE_BOUND, least_above};
use ferroboost::internals::{ensure, rows_by_weight};
use ferroboost::limits::MAX_BINS;
use ferroboost::{BinEdges, BinKind, BinMapper, Dataset, FeatureMaxBins, Matrix, Params, Result};
use serde::{Deserialize, Serialize};

use super::categories::Categories;
use super::rows::{self, Rows};

/// All that decides a matrix's bins.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    /// `None` for a bin for each value, as `tree_method=exact` asks.
    pub max_bin: Option<usize>,
    pub categorical: Vec<usize>,
}

#[derive(Clone)]
pub struct Bins {
    pub recipe: Recipe,
    pub data: Dataset,
    /// For each feature, the greatest value of the data that chose them.
    pub maxima: Arc<[f32]>,
}

impl Recipe {
    pub fn params(&self, threads: usize) -> Params {
        let mut params = Params::default();
        (params.threads, params.categorical) = (threads, self.categorical.clone());
        params.max_bins = self.max_bin.unwrap_or(MAX_BINS).min(MAX_BINS);
        let every_category = |&feature: &usize| FeatureMaxBins { feature, max_bins: MAX_BINS };
        params.storage.feature_max_bins = self.categorical.iter().map(every_category).collect();
        params.storage.absent_is_missing = true;
        params.storage.bin_edges = if self.max_bin.is_some() { BinEdges::F32Next } else { BinEdges::F32Midway };
        if self.max_bin.is_none() {
            params.bin_sample_rows = usize::MAX;
        }
        params
    }

    /// The rows that are to choose a lone worker's bins, if so many `rows` have `weights` that matter.
    pub fn weighted_sample(&self, weights: &[f32], rows: usize) -> Result<Option<Vec<usize>>> {
        let matter =
            self.max_bin.is_some() && weights.len() == rows && weights.iter().any(|&weight| weight != weights[0]);
        matter.then(|| rows_by_weight(weights, Params::default().bin_sample_rows, &Group::alone())).transpose()
    }

    /// A dataset whose bins are chosen from all the rows of `sample`.
    pub fn bins_of_sample(&self, sample: Rows, threads: usize) -> Result<Dataset> {
        let mut params = self.params(threads);
        params.bin_sample_rows = usize::MAX;
        Dataset::new(&sample.finish()?, &params)
    }

    /// `x`, without the fractions of any codes that did not come with names.
    pub fn whole_codes<'a>(&self, x: Matrix<'a>, named: Option<&Categories>) -> Result<Matrix<'a>> {
        if self.categorical.iter().all(|feature| named.is_some_and(|named| named.columns.contains_key(feature))) {
            return Ok(x);
        }
        let mut is_code = vec![false; x.cols()];
        self.categorical.iter().for_each(|&feature| is_code[feature] = true);
        rows::changed(&x, x.cols(), |col, value| if is_code[col] { value.floor() } else { value })
    }
}

impl Bins {
    pub fn new(recipe: Recipe, data: Dataset, maxima: Arc<[f32]>) -> Result<Self> {
        for &feature in &recipe.categorical {
            let least = data.bin_mapper(feature)?.categories().first().map_or(0, |&(code, _)| code);
            ensure!(
                least >= 0 && maxima[feature] < CODE_BOUND as f32,
                Data,
                "Invalid categorical value detected in column {feature}. Categorical value should be non-negative, \
                 less than total number of categories in training data and less than {CODE_BOUND}."
            );
        }
        Ok(Self { recipe, data, maxima })
    }

    /// For a numeric feature, minus infinity and then where each bin ends; for a categorical one, every code.
    pub fn cuts(&self, feature: usize) -> Result<Vec<f32>> {
        let (mapper, most) = (self.data.bin_mapper(feature)?, self.maxima[feature]);
        if mapper.kind() == BinKind::Categorical {
            return Ok((0..=most.max(0.0) as u32).map(|code| code as f32).collect());
        }
        Ok([f32::NEG_INFINITY].into_iter().chain(inner_cuts(mapper)).chain([last_cut(most)]).collect())
    }

    /// What XGBoost reads of a matrix that has only bins: the least value that each can hold.
    pub fn values(&self) -> Result<Matrix<'static>> {
        self.data.bin_values(0..self.data.pages().len(), self.tables()?)
    }

    /// Shows `visit` those values a page at a time, each with its rows.
    pub fn for_each_page(&self, mut visit: impl FnMut(Range<usize>, Matrix<'static>) -> Result<()>) -> Result<()> {
        let (tables, mut pages) = (self.tables()?, self.data.pages().iter().enumerate());
        pages.try_for_each(|(at, page)| visit(page.rows(), self.data.bin_values(at..at + 1, tables.clone())?))
    }

    /// For each feature, the value of each bin.
    fn tables(&self) -> Result<Arc<[Vec<f32>]>> {
        let table = |feature: usize| {
            let mapper = self.data.bin_mapper(feature)?;
            let mut values = vec![f32::NAN; mapper.bin_count()];
            mapper.categories().iter().for_each(|&(code, bin)| values[usize::from(bin)] = code as f32);
            if mapper.kind() == BinKind::Numeric {
                let cuts = self.cuts(feature)?;
                values[..cuts.len() - 1].copy_from_slice(&cuts[..cuts.len() - 1]);
                values[0] = cuts[1].next_down();
            }
            Ok(values)
        };
        (0..self.data.features()).map(table).collect()
    }
}

fn inner_cuts(mapper: &BinMapper) -> impl Iterator<Item = f32> {
    mapper.upper_bounds().iter().filter(|bound| bound.is_finite()).map(|&bound| least_above(bound))
}

/// The cut above a feature's greatest value.
pub fn last_cut(most: f32) -> f32 {
    let most = if most.is_finite() { most } else { 0.0 };
    (most + (most.abs() + 1e-5)).min(f32::MAX).max(most.next_up())
}
