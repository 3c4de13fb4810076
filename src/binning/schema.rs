//! The bins of all features, and which features are stored where. Datasets that share a schema share their bins.

use std::ops::Range;

use super::panel::PANEL_COLUMNS;
use super::{BinKind, BinMapper, BinSettings, sample};
use crate::base::error::ensure;
use crate::base::param_syntax::Value;
use crate::base::workers::{Workers, ranges};
use crate::matrix::Layout;
use crate::{Matrix, Params, Result};

pub(crate) struct Schema {
    /// One for each feature.
    pub mappers: Vec<BinMapper>,
    /// The feature in each stored column, in increasing order. A constant numeric feature has no column.
    pub features: Vec<usize>,
    fitted_with: Params,
}

impl Schema {
    pub fn fit(x: &Matrix, params: &Params, workers: &Workers) -> Result<Self> {
        let cols = x.cols();
        let mut kinds = vec![BinKind::Numeric; cols];
        for &col in &params.categorical {
            ensure!(col < cols, Parameter, "`categorical` names column {col}, but there are only {cols} columns");
            kinds[col] = BinKind::Categorical;
        }
        let rows = sample::draw_rows(x.rows(), params.bin_sample_rows, params.seed)?;
        let fit = |(col, values): (usize, Vec<f64>)| {
            let Params { max_bins, min_bin_rows, .. } = *params;
            let settings = BinSettings { max_bins, min_bin_rows, min_split_rows: 1, kind: kinds[col] };
            BinMapper::fit_checked(values, rows.len(), settings)
        };
        let mappers: Vec<BinMapper> = match x.layout() {
            Layout::Csr(csr) => workers.map(sample::sparse_columns(&**csr, cols, &rows)?.into_iter().enumerate(), fit),
            Layout::Dense(dense) => {
                let width = cols.div_ceil(2 * workers.count()).clamp(1, 4);
                let fitted = workers.map(ranges(cols, width), |group| {
                    let columns = sample::dense_columns(&**dense, group.clone(), &rows)?;
                    Ok(Vec::from_iter(group.zip(columns).map(fit)))
                });
                fitted.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect()
            }
        };
        // Every categorical column is binned, as that is where its codes are checked.
        let stored = |&col: &usize| !mappers[col].is_trivial() || kinds[col] == BinKind::Categorical;
        Ok(Self { features: (0..cols).filter(stored).collect(), mappers, fitted_with: params.clone() })
    }

    pub fn mapper(&self, feature: usize) -> Result<&BinMapper> {
        let features = self.mappers.len();
        ensure!(feature < features, Argument, "there is no feature {feature}: the dataset has {features}");
        Ok(&self.mappers[feature])
    }

    pub fn mapper_of_column(&self, column: usize) -> &BinMapper {
        &self.mappers[self.features[column]]
    }

    pub fn column_of_feature(&self, feature: usize) -> Option<usize> {
        self.features.binary_search(&feature).ok()
    }

    /// The columns of each panel.
    pub fn panels(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        ranges(self.features.len(), PANEL_COLUMNS)
    }

    /// Refuses `params` that ask for other bins than these, which would otherwise be ignored.
    pub fn check_params(&self, params: &Params) -> Result<()> {
        let binning = |params: &Params| {
            let categorical = Vec::from_iter(std::collections::BTreeSet::from_iter(params.categorical.iter().copied()));
            [
                ("categorical", categorical.spell()),
                ("max_bins", params.max_bins.spell()),
                ("min_bin_rows", params.min_bin_rows.spell()),
                ("bin_sample_rows", params.bin_sample_rows.spell()),
            ]
        };
        let (fitted, default) = (binning(&self.fitted_with), binning(&Params::default()));
        for (((key, asked), (_, fitted)), (_, default)) in binning(params).into_iter().zip(fitted).zip(default) {
            let agrees = asked == fitted || asked == default;
            ensure!(agrees, Parameter, "{key}={asked} comes too late: the data was binned with {key}={fitted}");
        }
        Ok(())
    }

    /// Refuses data that was binned by other mappers than these.
    pub fn check_aligned(&self, other: &Self) -> Result<()> {
        let (ours, theirs) = (self.mappers.len(), other.mappers.len());
        ensure!(ours == theirs, Data, "the data has {theirs} columns, but the training set has {ours}");
        for (feature, (mapper, other_mapper)) in self.mappers.iter().zip(&other.mappers).enumerate() {
            let stored_alike = self.column_of_feature(feature) == other.column_of_feature(feature);
            ensure!(
                mapper.is_aligned_with(other_mapper) && stored_alike,
                Data,
                "the bins of column {feature} are not aligned with the training set's; give that set as the reference"
            );
        }
        Ok(())
    }
}
