//! The rows of a file, as numbers with their names.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Classes;
use super::origin::Origin;
use super::queries::QueryIds;
use super::values::Values;
use crate::{Dataset, Error, Matrix, Objective, Params, Result};

/// Feature values with their names and, unless they are only to be scored, their labels, weights and queries.
#[derive(Clone, Debug)]
pub struct Table {
    pub(super) values: Values,
    pub(super) feature_names: Arc<[String]>,
    pub(super) category_names: BTreeMap<usize, Arc<[String]>>,
    pub(super) labels: Option<Labels>,
    /// Whether the labels are LIBSVM's two classes, -1 and +1.
    pub(super) signed_labels: bool,
    pub(super) weights: Option<Weights>,
    pub(super) queries: Option<QueryIds>,
    pub(super) positions: Option<Vec<u32>>,
    pub(super) origin: Origin,
}

/// The column to predict.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Labels {
    /// The column's name.
    pub name: String,
    /// One label a row.
    pub values: Vec<f32>,
    /// What 0 and 1 stand for, if the file had words.
    pub classes: Option<Classes>,
}

#[derive(Clone, Debug)]
pub(super) struct Weights {
    pub name: String,
    pub values: Vec<f32>,
}

impl Table {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.origin.lines.len()
    }

    /// The number of features.
    pub fn features(&self) -> usize {
        self.values.features()
    }

    /// Each feature's value in `row`, which must be in the table. A category is its code, and a missing value is NaN.
    pub fn row(&self, row: usize) -> Vec<f64> {
        self.values.row(row)
    }

    /// The values, borrowed. Those of a LIBSVM file are sparse.
    pub fn matrix(&self) -> Matrix<'_> {
        self.values.matrix()
    }

    /// One name for each feature, or none at all for a LIBSVM file.
    pub fn feature_names(&self) -> &[String] {
        &self.feature_names
    }

    /// For each text feature, the names of the codes 0, 1, 2, ...
    pub fn category_names(&self) -> &BTreeMap<usize, Arc<[String]>> {
        &self.category_names
    }

    /// The labels, unless the table is only to be scored.
    pub fn labels(&self) -> Option<&Labels> {
        self.labels.as_ref()
    }

    /// One weight a row, if a column gave them.
    pub fn weights(&self) -> Option<&[f32]> {
        self.weights.as_ref().map(|weights| &weights.values[..])
    }

    /// One query id a row, if the file gave them.
    pub fn query_ids(&self) -> Option<&[u64]> {
        self.queries.as_ref().map(|queries| &queries.ids[..])
    }

    /// Where each row was shown, if the file said so.
    pub fn positions(&self) -> Option<&[u32]> {
        self.positions.as_deref()
    }

    /// NDCG ranking if there are queries, logistic if the labels are two classes, and otherwise squared error.
    ///
    /// The classes are 0 and 1, as text labels become, or -1 and +1 in a LIBSVM file.
    pub fn natural_objective(&self) -> Objective {
        let labels = self.labels().map_or(&[][..], |labels| &labels.values);
        let classes = [if self.signed_labels { -1.0 } else { 0.0 }, 1.0];
        let binary = labels.iter().all(|label| classes.contains(label)) && classes.iter().all(|it| labels.contains(it));
        match self.queries {
            Some(_) => Objective::RankNdcg,
            None if binary => Objective::Logistic,
            None => Objective::SquaredError,
        }
    }

    /// Restates an error about a row of this table's dataset by its file and line. Other errors pass unchanged.
    pub fn locate(&self, error: Error) -> Error {
        self.origin.locate(error)
    }

    /// A training set that carries the table's names. The text features are added to `params.categorical`.
    pub fn dataset(&self, params: &mut Params) -> Result<Dataset> {
        let mut extended = params.clone();
        extended.categorical.extend(self.category_names.keys());
        extended.categorical.sort_unstable();
        extended.categorical.dedup();
        let dataset = self.describe(Dataset::new(&self.matrix(), &extended)?, params.objective)?;
        *params = extended;
        Ok(dataset)
    }

    /// A validation set, with the bins of `train`.
    pub fn validation_dataset(&self, train: &Dataset, params: &Params) -> Result<Dataset> {
        self.describe(Dataset::with_reference(&self.matrix(), train, params)?, params.objective)
    }

    fn describe(&self, mut dataset: Dataset, objective: Objective) -> Result<Dataset> {
        if !self.feature_names.is_empty() {
            dataset.set_feature_names(&self.feature_names)?;
        }
        for (&feature, names) in &self.category_names {
            dataset.set_category_names(feature, names)?;
        }
        match self.labels() {
            Some(labels) if self.signed_labels && objective == Objective::Logistic => {
                dataset.set_labels(&Vec::from_iter(labels.values.iter().map(|label| label.max(0.0))))?;
            }
            Some(labels) => dataset.set_labels(&labels.values)?,
            None => {}
        }
        if let Some(weights) = self.weights() {
            dataset.set_weights(weights)?;
        }
        if let Some(ids) = self.query_ids() {
            dataset.set_query_ids(ids)?;
        }
        if let Some(positions) = self.positions() {
            dataset.set_positions(positions)?;
        }
        Ok(dataset)
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        let labels =
            |it: &Labels| Labels { name: it.name.clone(), values: pick(&it.values, rows), classes: it.classes.clone() };
        let queries = |it: &QueryIds| QueryIds { name: it.name.clone(), ids: pick(&it.ids, rows), ..*it };
        Self {
            values: self.values.select(rows),
            feature_names: self.feature_names.clone(),
            category_names: self.category_names.clone(),
            labels: self.labels.as_ref().map(labels),
            signed_labels: self.signed_labels,
            weights: self.weights.as_ref().map(|it| Weights { name: it.name.clone(), values: pick(&it.values, rows) }),
            queries: self.queries.as_ref().map(queries),
            positions: self.positions().map(|positions| pick(positions, rows)),
            origin: Origin { path: self.origin.path.clone(), lines: pick(&self.origin.lines, rows) },
        }
    }
}

fn pick<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row]).collect()
}
