//! What the parameters ask of each feature's bins.

use std::collections::{BTreeMap, BTreeSet};

use super::missing::Convention;
use super::width::value_bins;
use super::{BinKind, BinMapper, BinSettings};
use crate::base::error::ensure;
use crate::base::param_syntax::Value;
use crate::{FeatureMaxBins, ForcedBins, Params, Result};

pub(super) struct Recipe<'a> {
    params: &'a Params,
    categorical: BTreeSet<usize>,
    max_bins: BTreeMap<usize, usize>,
    forced: BTreeMap<usize, &'a [f64]>,
}

impl<'a> Recipe<'a> {
    pub fn new(cols: usize, params: &'a Params) -> Result<Self> {
        let check = |key: &str, col: usize, is_new: bool| {
            ensure!(col < cols, Parameter, "`{key}` names column {col}, but there are only {cols} columns");
            ensure!(is_new, Parameter, "`{key}` names column {col} twice");
            Ok(())
        };
        params.categorical.iter().try_for_each(|&col| check("categorical", col, true))?;
        let categorical = params.categorical.iter().copied().collect();
        let mut recipe = Self { params, categorical, max_bins: BTreeMap::new(), forced: BTreeMap::new() };
        for &FeatureMaxBins { feature, max_bins } in &params.storage.feature_max_bins {
            check("feature_max_bins", feature, recipe.max_bins.insert(feature, max_bins).is_none())?;
        }
        for ForcedBins { feature, bounds } in &params.storage.forced_bins {
            check("forced_bins", *feature, recipe.forced.insert(*feature, bounds).is_none())?;
            recipe.check_forced(*feature, bounds)?;
        }
        Ok(recipe)
    }

    fn check_forced(&self, col: usize, bounds: &[f64]) -> Result<()> {
        let is_numeric = !self.categorical.contains(&col);
        ensure!(is_numeric, Parameter, "`forced_bins` gives bounds to column {col}, which is in `categorical`");
        ensure!(bounds.is_sorted_by(|a, b| a < b), Parameter, "the `forced_bins` of column {col} do not increase");
        let (bins, most) = (bounds.len() + 1, value_bins(self.max_bins(col)));
        let key = if self.max_bins.contains_key(&col) { "feature_max_bins" } else { "max_bins" };
        ensure!(bins <= most, Parameter, "`forced_bins` makes {bins} bins of column {col}, but `{key}` allows {most}");
        Ok(())
    }

    fn max_bins(&self, col: usize) -> usize {
        self.max_bins.get(&col).copied().unwrap_or(self.params.max_bins)
    }

    /// The bins of `col` for a sample of `sample_rows` rows. Those that `values` lacks are absent entries.
    pub fn fit(&self, col: usize, values: Vec<f64>, sample_rows: usize) -> Result<BinMapper> {
        let kind = if self.categorical.contains(&col) { BinKind::Categorical } else { BinKind::Numeric };
        let (max_bins, min_bin_rows) = (self.max_bins(col), self.params.min_bin_rows);
        let settings = BinSettings { max_bins, min_bin_rows, min_split_rows: 1, kind };
        let forced = self.forced.get(&col).copied().unwrap_or_default();
        BinMapper::fit_checked(
            values,
            sample_rows,
            settings,
            (forced, self.params.storage.bin_edges),
            Convention::of(self.params),
        )
    }
}

/// The parameters that decide the bins, spelled so that equal meanings have equal text.
pub(super) fn binning(params: &Params) -> Vec<(&'static str, String)> {
    fn in_order<T: Value + Clone>(list: &[T], feature: impl Fn(&T) -> usize) -> String {
        let by_feature = BTreeMap::from_iter(list.iter().map(|item| (feature(item), item.clone())));
        Vec::from_iter(by_feature.into_values()).spell()
    }
    vec![
        ("categorical", in_order(&params.categorical, |&feature| feature)),
        ("max_bins", params.max_bins.spell()),
        ("min_bin_rows", params.min_bin_rows.spell()),
        ("bin_sample_rows", params.bin_sample_rows.spell()),
        ("feature_max_bins", in_order(&params.storage.feature_max_bins, |budget| budget.feature)),
        ("forced_bins", in_order(&params.storage.forced_bins, |forced| forced.feature)),
        ("missing", params.storage.missing.spell()),
        ("absent_is_missing", params.storage.absent_is_missing.spell()),
        ("bin_edges", params.storage.bin_edges.spell()),
    ]
}
