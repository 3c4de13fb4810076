//! Named columns of numbers or text, as data frames and Arrow hold them, made into datasets and into matrices to score.
//!
//! Numbers are read where they lie. Only categories are copied, as codes.

pub(crate) mod batches;
mod categories;
mod column;
mod matching;
mod numbers;
mod reader;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use self::column::{Chunk, Column, Text};
use self::matching::{Features, Unseen};
pub(crate) use self::numbers::{Bits, Computed, Numbers};
use self::reader::{ColumnReader, Lane};
use crate::base::error::ensure;
use crate::base::limits::MAX_FEATURES;
use crate::base::workers::Workers;
use crate::{Dataset, Error, Forest, Matrix, Params, Result};

/// Coding fewer values than this is not worth another thread.
const VALUES_PER_THREAD: usize = 1 << 14;

/// Keeps alive the memory that some columns read.
pub(crate) type Keeper = Arc<dyn Send + Sync>;

/// For some features, the names of the codes 0, 1, 2, ...
type CategoryNames = BTreeMap<usize, Arc<[String]>>;

/// Columns of equal length.
#[derive(Default)]
pub struct Frame {
    rows: usize,
    columns: Vec<Column>,
    keepers: Vec<Keeper>,
}

impl Frame {
    /// Adds `columns` of `rows` rows each, after those that it has.
    pub(crate) fn add(&mut self, rows: usize, columns: Vec<Column>, keeper: Option<Keeper>) -> Result<()> {
        let (known, count) = (self.rows, self.columns.len() + columns.len());
        ensure!(self.columns.is_empty() || rows == known, Argument, "{rows} rows can't join a frame of {known}");
        ensure!(count <= MAX_FEATURES, Data, "the frame would have {count} columns; the limit is {MAX_FEATURES}");
        self.rows = rows;
        self.columns.extend(columns);
        self.keepers.extend(keeper);
        Ok(())
    }

    pub(crate) fn remove(&mut self, col: usize) -> Result<()> {
        self.column(col)?;
        self.columns.remove(col);
        Ok(())
    }

    pub(crate) fn rows(&self) -> usize {
        self.rows
    }

    pub(crate) fn cols(&self) -> usize {
        self.columns.len()
    }

    pub(crate) fn column(&self, col: usize) -> Result<&Column> {
        let absent = || Error::Argument(format!("there is no column {col}: the frame has {}", self.cols()));
        self.columns.get(col).ok_or_else(absent)
    }

    /// Bins every column. Those of text are categorical, with codes in the byte order of the names that occur.
    pub(crate) fn dataset(&self, params: &Params) -> Result<Dataset> {
        let names = Vec::from_iter(self.columns.iter().filter(|_| self.has_names()).map(|it| it.name.clone()));
        let texts = self.columns.iter().enumerate().filter(|(_, column)| column.is_categorical());
        let categories = texts.map(|(col, _)| (col, Arc::default())).collect();
        let features = Features { of: "frame", count: self.cols(), names: &names, categories: &categories };
        self.dataset_of(&features, [], params)
    }

    /// Bins the columns that `reference` has, by its codes and its bins.
    pub(crate) fn dataset_like(&self, reference: &Dataset, params: &Params) -> Result<Dataset> {
        let features = Features::of_dataset(reference);
        let (x, _) = self.matrix_of(&features, Unseen::Missing, params.threads)?;
        named(Dataset::with_reference(&x, reference, params)?, features.names, features.categories)
    }

    /// Bins the columns that `forest` reads, to train it further. New categories get the codes after its own.
    pub(crate) fn dataset_for(&self, forest: &Forest, params: &Params) -> Result<Dataset> {
        self.dataset_of(&Features::of_forest(forest)?, forest.summary().categorical_features, params)
    }

    /// The columns that `forest` reads, with its codes. A category that it does not know is missing.
    pub(crate) fn matrix_for(&self, forest: &Forest, threads: usize) -> Result<Matrix<'static>> {
        Ok(self.matrix_of(&Features::of_forest(forest)?, Unseen::Missing, threads)?.0)
    }

    /// The columns as they come, which must all hold numbers.
    pub(crate) fn numbers(&self) -> Result<Matrix<'static>> {
        let lane = |column: &Column| column.as_numbers(&format!("{:?}", column.name), "numbers were asked for");
        let lanes = self.columns.iter().map(lane).collect::<Result<_>>()?;
        Ok(Matrix::from_reader([self.rows, self.cols()], ColumnReader::new(lanes, self.keepers.clone())))
    }

    fn dataset_of(
        &self,
        features: &Features,
        coded: impl IntoIterator<Item = usize>,
        params: &Params,
    ) -> Result<Dataset> {
        let (x, categories) = self.matrix_of(features, Unseen::Appended, params.threads)?;
        let params = with_categorical(params, categories.keys().copied().chain(coded));
        named(Dataset::new(&x, &params)?, features.names, &categories)
    }

    /// With the categories that `unseen` has changed.
    fn matrix_of(
        &self,
        features: &Features,
        unseen: Unseen,
        threads: usize,
    ) -> Result<(Matrix<'static>, CategoryNames)> {
        let columns = features.find_in(self)?;
        let coded = features.categories.len();
        let workers =
            Workers::new(Workers::resolve(threads, coded.min(self.rows.saturating_mul(coded) / VALUES_PER_THREAD)))?;
        let read =
            workers.map(columns.into_iter().enumerate(), |(feature, column)| features.read(feature, column, unseen));
        let (mut lanes, mut categories) = (Vec::<Lane>::new(), BTreeMap::new());
        for (feature, read) in read.into_iter().enumerate() {
            let (lane, names) = read?;
            lanes.push(lane);
            categories.extend(names.map(|names| (feature, names)));
        }
        let reader = ColumnReader::new(lanes, self.keepers.clone());
        Ok((Matrix::from_reader([self.rows, features.count], reader), categories))
    }

    fn has_names(&self) -> bool {
        self.columns.iter().any(|column| !column.name.is_empty())
    }
}

fn with_categorical(params: &Params, features: impl Iterator<Item = usize>) -> Params {
    let mut params = params.clone();
    params.categorical.extend(features);
    params.categorical.sort_unstable();
    params.categorical.dedup();
    params
}

fn named(mut data: Dataset, names: &[String], categories: &CategoryNames) -> Result<Dataset> {
    if !names.is_empty() {
        data.set_feature_names(names)?;
    }
    for (&feature, names) in categories {
        data.set_category_names(feature, names)?;
    }
    Ok(data)
}
