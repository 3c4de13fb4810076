//! The rows of a file, as numbers with their names.

use std::collections::BTreeMap;
use std::sync::Arc;

use ndarray::{Array2, ArrayView2, Axis};

use super::Classes;
use crate::{Dataset, Matrix, Objective, Params, Result};

/// Feature values with their names and, unless they are only to be scored, their labels and weights.
#[derive(Clone, Debug)]
pub struct Table {
    pub(super) values: Array2<f64>,
    pub(super) feature_names: Arc<[String]>,
    pub(super) category_names: BTreeMap<usize, Arc<[String]>>,
    pub(super) labels: Option<Labels>,
    pub(super) weights: Option<Weights>,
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
        self.values.nrows()
    }

    /// Rows by features. A category is its code, and a missing value is NaN.
    pub fn values(&self) -> ArrayView2<'_, f64> {
        self.values.view()
    }

    /// The values, borrowed.
    pub fn matrix(&self) -> Matrix<'_> {
        self.values().into()
    }

    /// The values, owned.
    pub fn into_matrix(self) -> Matrix<'static> {
        self.values.into()
    }

    /// One name for each feature.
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

    /// Logistic if the labels take exactly the two values 0 and 1, as text labels do; otherwise squared error.
    pub fn natural_objective(&self) -> Objective {
        let labels = self.labels().map_or(&[][..], |labels| &labels.values);
        let binary = labels.iter().all(|&label| label == 0.0 || label == 1.0);
        if binary && labels.contains(&0.0) && labels.contains(&1.0) {
            Objective::Logistic
        } else {
            Objective::SquaredError
        }
    }

    /// A training set that carries the table's names. The text features are added to `params.categorical`.
    pub fn dataset(&self, params: &mut Params) -> Result<Dataset> {
        let mut extended = params.clone();
        extended.categorical.extend(self.category_names.keys());
        extended.categorical.sort_unstable();
        extended.categorical.dedup();
        let dataset = self.describe(Dataset::new(&self.matrix(), &extended)?)?;
        *params = extended;
        Ok(dataset)
    }

    /// A validation set, with the bins of `train`.
    pub fn validation_dataset(&self, train: &Dataset, params: &Params) -> Result<Dataset> {
        self.describe(Dataset::with_reference(&self.matrix(), train, params)?)
    }

    fn describe(&self, mut dataset: Dataset) -> Result<Dataset> {
        dataset.set_feature_names(&self.feature_names)?;
        for (&feature, names) in &self.category_names {
            dataset.set_category_names(feature, names)?;
        }
        if let Some(labels) = self.labels() {
            dataset.set_labels(&labels.values)?;
        }
        if let Some(weights) = self.weights() {
            dataset.set_weights(weights)?;
        }
        Ok(dataset)
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        let pick = |values: &[f32]| rows.iter().map(|&row| values[row]).collect();
        let labels =
            |it: &Labels| Labels { name: it.name.clone(), values: pick(&it.values), classes: it.classes.clone() };
        Self {
            values: self.values.select(Axis(0), rows),
            feature_names: self.feature_names.clone(),
            category_names: self.category_names.clone(),
            labels: self.labels.as_ref().map(labels),
            weights: self.weights.as_ref().map(|it| Weights { name: it.name.clone(), values: pick(&it.values) }),
        }
    }
}
