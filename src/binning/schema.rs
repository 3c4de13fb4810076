//! The bins of all features, and which features are stored where. Datasets that share a schema share their bins.

use super::recipe::{Recipe, binning};
use super::{Bin, BinKind, BinMapper, Width, sample};
use crate::base::buffer::{check_room, try_with_capacity};
use crate::base::error::ensure;
use crate::base::workers::{Workers, ranges};
use crate::matrix::Layout;
use crate::{BinEdges, Error, Matrix, Params, Result, Storage};

/// From this share of rows in the background bin on, summing only the others is quicker than summing all.
const SPARSE_RATE: f64 = 15.0 / 16.0;

/// So few rare features are summed faster in panels, where they may share a byte, than in shards.
const MOST_RARE_IN_PANELS: usize = 64;

/// Of those, the ones with so few bins, as in a one-hot code, are still stored sparse...
const MOST_FLAG_BINS: usize = 16;
/// ...if there are enough of them for the memory to matter.
const LEAST_SPARSE_FLAGS: usize = 8;

/// A thread gathers about so many values of the sample before it fits their bins.
const SAMPLED_AT_ONCE: usize = 1 << 20;

/// So many features are fitted after each check that there is room for them, at so many bytes each.
const MOST_TASKS: usize = 1 << 11;
const MAPPER_BYTES: usize = 1 << 12;
/// What a schema's lists take for a feature.
const FEATURE_BYTES: usize = 96;

/// How a column is stored, and its place among those that are stored alike.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    Narrow(usize),
    Wide(usize),
    Sparse(usize),
}

pub(crate) struct Schema {
    /// One for each feature.
    pub mappers: Vec<BinMapper>,
    /// The feature in each stored column, in increasing order. A constant numeric feature has no column.
    pub features: Vec<usize>,
    /// One for each column.
    pub places: Vec<Place>,
    /// The column at each place.
    pub narrow_columns: Vec<usize>,
    pub wide_columns: Vec<usize>,
    pub sparse_columns: Vec<usize>,
    /// One for each column.
    backgrounds: Vec<Bin>,
    fitted_with: Params,
}

impl Schema {
    pub fn fit(x: &Matrix, params: &Params, workers: &Workers) -> Result<Self> {
        let (cols, recipe) = (x.cols(), Recipe::new(x.cols(), params)?);
        let rows = sample::draw_rows(x.rows(), params.bin_sample_rows, params.seed)?;
        let fit = |(col, values): (usize, Vec<f64>)| recipe.fit(col, values, rows.len());
        let mut mappers: Vec<BinMapper> = try_with_capacity(cols)?;
        match x.layout()? {
            Layout::Csr(csr) => {
                let mut columns = sample::sparse_columns(&**csr, cols, &rows)?.into_iter().enumerate();
                while mappers.len() < cols {
                    check_room(MAPPER_BYTES * cols.min(MOST_TASKS))?;
                    for mapper in workers.map(columns.by_ref().take(MOST_TASKS), fit) {
                        mappers.push(mapper?);
                    }
                }
            }
            Layout::Dense(dense) => {
                // A cache line of each row at a time, unless that takes too much memory.
                let most = (SAMPLED_AT_ONCE / rows.len().max(1)).clamp(4, 16);
                let mut groups = ranges(cols, cols.div_ceil(2 * workers.count()).clamp(1, most));
                while mappers.len() < cols {
                    check_room(MAPPER_BYTES * cols.min(MOST_TASKS))?;
                    let fitted =
                        workers.map(groups.by_ref().take(MOST_TASKS / most), |group| -> Result<Vec<BinMapper>> {
                            let columns = sample::dense_columns(&**dense, group.clone(), &rows)?;
                            group.zip(columns).map(fit).collect()
                        });
                    for group in fitted {
                        mappers.extend(group?);
                    }
                }
            }
        }
        check_room(FEATURE_BYTES * cols).map(|()| Self::of(mappers, params))
    }

    pub fn of(mappers: Vec<BinMapper>, params: &Params) -> Self {
        let features = stored_features(&mappers);
        let sparse_rates = Vec::from_iter(features.iter().map(|&feature| mappers[feature].sparse_rate()));
        Self::arrange(mappers, features, &sparse_rates, params)
    }

    /// These features and then those of `other`.
    pub fn joined(&self, other: &Self) -> Self {
        Self::of([&self.mappers[..], &other.mappers].concat(), &self.fitted_with)
    }

    /// The schema of a stored dataset, whose columns have so many `entries` in `rows` rows. The keys of `stored`
    /// chose its bins, and `params` says how to hold them.
    pub fn restore(
        mappers: Vec<BinMapper>,
        stored: &[(String, String)],
        params: &Params,
        entries: &[usize],
        rows: usize,
    ) -> Result<Self> {
        let mut fitted_with = params.clone();
        fitted_with.storage.bin_edges = BinEdges::Midway;
        let unreadable = |cause: Error| Error::Format(cause.to_string());
        stored.iter().try_for_each(|(key, value)| fitted_with.set(key, value)).map_err(unreadable)?;
        let keys = stored_binning(&fitted_with).into_iter().map(|(key, _)| key);
        ensure!(keys.eq(stored.iter().map(|(key, _)| key)), Format, "it lacks the parameters of its bins");
        check_room(FEATURE_BYTES * mappers.len())?;
        let (features, given) = (stored_features(&mappers), entries.len());
        ensure!(features.len() == given, Format, "it has {given} columns for {} features that vary", features.len());
        // Not the rates that the mappers claim: these are paid for in bytes, so memory follows the file's size.
        let sparse_rates = Vec::from_iter(entries.iter().map(|&entries| 1.0 - entries as f64 / rows as f64));
        let schema = Self::arrange(mappers, features, &sparse_rates, &fitted_with);
        schema.check_params(params).map(|()| schema)
    }

    fn arrange(mappers: Vec<BinMapper>, features: Vec<usize>, sparse_rates: &[f64], params: &Params) -> Self {
        let is_rare = |&column: &usize| sparse_rates[column] >= SPARSE_RATE;
        let many_are_rare = (0..features.len()).filter(is_rare).count() > MOST_RARE_IN_PANELS;
        let is_flag = |column: &usize| is_rare(column) && mappers[features[*column]].bin_count() <= MOST_FLAG_BINS;
        let many_are_flags = (0..features.len()).filter(is_flag).count() >= LEAST_SPARSE_FLAGS;
        let (sparse_columns, dense_columns): (Vec<_>, Vec<_>) =
            (0..features.len()).partition(|column| match params.storage.storage {
                Storage::Auto => many_are_rare && is_rare(column) || many_are_flags && is_flag(column),
                chosen => chosen == Storage::Sparse,
            });
        let (narrow_columns, wide_columns): (Vec<_>, Vec<_>) =
            dense_columns.into_iter().partition(|&column| mappers[features[column]].width() == Width::Narrow);
        let mut places = vec![Place::Narrow(0); features.len()];
        narrow_columns.iter().enumerate().for_each(|(place, &column)| places[column] = Place::Narrow(place));
        wide_columns.iter().enumerate().for_each(|(place, &column)| places[column] = Place::Wide(place));
        sparse_columns.iter().enumerate().for_each(|(place, &column)| places[column] = Place::Sparse(place));
        let backgrounds = features.iter().map(|&feature| mappers[feature].default_bin()).collect();
        let fitted_with = params.clone();
        Self { mappers, features, places, narrow_columns, wide_columns, sparse_columns, backgrounds, fitted_with }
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

    /// The bin of an absent sparse entry, which sparse columns and bundles leave out.
    #[inline]
    pub fn background(&self, column: usize) -> Bin {
        self.backgrounds[column]
    }

    /// The sparse columns that are summed entry by entry.
    pub fn shard_columns(&self) -> &[usize] {
        let is_chosen = self.fitted_with.storage.storage == Storage::Sparse;
        if is_chosen || self.sparse_columns.len() > MOST_RARE_IN_PANELS { &self.sparse_columns } else { &[] }
    }

    /// The other columns whose bins fit a byte, in increasing order.
    pub fn byte_columns(&self) -> Vec<usize> {
        let mut columns = [&self.narrow_columns, &self.sparse_columns[self.shard_columns().len()..]].concat();
        columns.sort_unstable();
        columns
    }

    /// The bytes that each row has in the dense columns.
    pub fn dense_row_bytes(&self) -> usize {
        self.narrow_columns.len() + size_of::<Bin>() * self.wide_columns.len()
    }

    /// Whether columns may share a byte.
    pub fn bundles(&self) -> bool {
        self.fitted_with.storage.bundle
    }

    /// Whether an absent sparse entry was read as NaN. A model of these bins must read it so too.
    pub fn absent_is_missing(&self) -> bool {
        self.fitted_with.storage.absent_is_missing
    }

    /// The parameters that chose the bins, as a file has them.
    pub fn binning(&self) -> Vec<(&'static str, String)> {
        stored_binning(&self.fitted_with)
    }

    /// Refuses `params` that ask for other bins than these, which would otherwise be ignored.
    pub fn check_params(&self, params: &Params) -> Result<()> {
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

/// A file names `bin_edges` only if that is not the default.
fn stored_binning(params: &Params) -> Vec<(&'static str, String)> {
    let is_implied = |key: &str| key == "bin_edges" && params.storage.bin_edges == BinEdges::Midway;
    binning(params).into_iter().filter(|(key, _)| !is_implied(key)).collect()
}

fn stored_features(mappers: &[BinMapper]) -> Vec<usize> {
    // Every categorical column is binned, as that is where its codes are checked.
    (0..mappers.len())
        .filter(|&col| !mappers[col].is_trivial() || mappers[col].kind() == BinKind::Categorical)
        .collect()
}
