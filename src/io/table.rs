//! The rows of a file, as numbers with their names.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Classes;
use super::categories::look_alikes;
use super::origin::Origin;
use super::queries::QueryIds;
use super::values::Values;
use crate::base::error::ensure;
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
    pub(super) merged_labels: Option<[String; 2]>,
    pub(super) weights: Option<Weights>,
    pub(super) queries: Option<QueryIds>,
    pub(super) positions: Option<Vec<u32>>,
    pub(super) origin: Origin,
}

/// The columns to predict.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Labels {
    /// Each column's name.
    pub names: Vec<String>,
    /// A label for each column, row by row.
    pub values: Vec<f32>,
    /// What 0, 1, 2, ... stand for, if the file had words.
    pub classes: Option<Classes>,
}

#[derive(Clone, Debug)]
pub(super) struct Weights {
    pub name: String,
    pub values: Vec<f32>,
}

/// What some labels show of the objective that suits them.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct LabelKinds {
    /// Whether any is the negative class, the positive one, and neither.
    met: [bool; 3],
    pub highest: f32,
}

impl LabelKinds {
    pub fn with(self, other: Self) -> Self {
        Self { met: [0, 1, 2].map(|it| self.met[it] || other.met[it]), highest: self.highest.max(other.highest) }
    }
}

impl Table {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.values.rows
    }

    /// The number of features.
    pub fn features(&self) -> usize {
        self.values.width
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

    /// For each text feature that has any, two categories that may be one typed in two ways, such as Oslo and OSLO.
    pub fn look_alikes(&self) -> impl Iterator<Item = (usize, [&str; 2])> {
        self.category_names.iter().filter_map(|(&feature, names)| Some((feature, look_alikes(names)?)))
    }

    /// Two values of a text label, such as Yes and YES, that were read as one class, if any were.
    pub fn merged_labels(&self) -> Option<&[String; 2]> {
        self.merged_labels.as_ref()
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

    /// NDCG ranking if there are queries, logistic if the labels are two classes, softmax if they are more words, and
    /// otherwise squared error.
    ///
    /// Two classes are 0 and 1, as text labels become, or -1 and +1 in a LIBSVM file.
    pub fn natural_objective(&self) -> Objective {
        self.objective_for(self.label_kinds())
    }

    pub(super) fn label_kinds(&self) -> LabelKinds {
        let (negative, mut kinds) = (if self.signed_labels { -1.0 } else { 0.0 }, LabelKinds::default());
        for &label in self.labels().map_or(&[][..], |labels| &labels.values) {
            let met = [label == negative, label == 1.0, label != negative && label != 1.0];
            kinds = kinds.with(LabelKinds { met, highest: label });
        }
        kinds
    }

    pub(super) fn objective_for(&self, labels: LabelKinds) -> Objective {
        match self.queries {
            Some(_) => Objective::RankNdcg,
            None if labels.met == [true, true, false] => Objective::Logistic,
            None if self.classes().is_some() => Objective::Softmax,
            None => Objective::SquaredError,
        }
    }

    /// What the labels stand for, if the file had words.
    pub fn classes(&self) -> Option<&Classes> {
        self.labels()?.classes.as_ref()
    }

    /// Restates an error about a row of this table's dataset by its file and line. Other errors pass unchanged.
    pub fn locate(&self, error: Error) -> Error {
        self.origin.locate(error)
    }

    /// A training set that carries the table's names. The text features are added to `params.categorical`.
    pub fn dataset(&self, params: &mut Params) -> Result<Dataset> {
        let extended = self.training_params(params)?;
        let dataset = self.describe(Dataset::new(&self.matrix(), &extended)?, params.objective)?;
        *params = extended;
        Ok(dataset)
    }

    /// `params`, with the text features among the categorical ones.
    pub(super) fn training_params(&self, params: &Params) -> Result<Params> {
        self.check_classes(params)?;
        let mut extended = params.clone();
        extended.categorical.extend(self.category_names.keys());
        extended.categorical.sort_unstable();
        extended.categorical.dedup();
        Ok(extended)
    }

    /// The numbers of three words or more have no order or size that another objective could learn.
    pub(super) fn check_classes(&self, params: &Params) -> Result<()> {
        let Some(classes) = self.classes() else { return Ok(()) };
        let (count, objective) = (classes.names.len(), params.objective);
        ensure!(
            count == 2 || objective.is_multiclass(),
            Data,
            "objective={} can't learn a label of {count} words, {}; softmax and one_vs_rest can",
            objective.name(),
            classes.listing()
        );
        let given = params.loss.classes.unwrap_or(count);
        ensure!(given == count, Data, "classes={given}, but the label has {count} words: {}", classes.listing());
        Ok(())
    }

    pub(super) fn describe(&self, mut dataset: Dataset, objective: Objective) -> Result<Dataset> {
        if !self.feature_names.is_empty() {
            dataset.set_feature_names(&self.feature_names)?;
        }
        for (&feature, names) in &self.category_names {
            dataset.set_category_names(feature, names)?;
        }
        self.set_targets(&mut dataset, objective).map_err(|error| self.locate(error))?;
        Ok(dataset)
    }

    pub(super) fn set_targets(&self, dataset: &mut Dataset, objective: Objective) -> Result<()> {
        match self.labels() {
            Some(labels) if labels.names.len() == 2 && objective == Objective::Aft => {
                let (lower, upper): (Vec<_>, Vec<_>) = labels.values.chunks(2).map(|it| (it[0], it[1])).unzip();
                dataset.set_label_bounds(&lower, &upper)?;
            }
            Some(labels) if self.signed_labels && matches!(objective, Objective::Logistic | Objective::Hinge) => {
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
        Ok(())
    }

    /// A copy of `rows`, which must be in the table.
    pub fn part(&self, rows: std::ops::Range<usize>) -> Self {
        self.select(&Vec::from_iter(rows))
    }

    /// A copy of `rows`, which must be in the table, in that order.
    pub fn select(&self, rows: &[usize]) -> Self {
        let rows = rows.iter().copied();
        let origin = Origin { lines: pick(&self.origin.lines, rows.clone()), ..self.origin.without_lines() };
        Self { values: self.values.select(rows.clone()), origin, ..self.targets_of(rows) }
    }

    /// Like [`Self::select`], without the values and the lines.
    pub(super) fn targets_of(&self, rows: impl Iterator<Item = usize> + Clone) -> Self {
        let labels = |Labels { names, values, classes }: &Labels| Labels {
            names: names.clone(),
            values: rows.clone().flat_map(|row| &values[row * names.len()..][..names.len()]).copied().collect(),
            classes: classes.clone(),
        };
        let weights = |it: &Weights| Weights { name: it.name.clone(), values: pick(&it.values, rows.clone()) };
        let queries = |it: &QueryIds| QueryIds { name: it.name.clone(), ids: pick(&it.ids, rows.clone()), ..*it };
        Self {
            values: Values::absent(rows.clone().count()),
            feature_names: self.feature_names.clone(),
            category_names: self.category_names.clone(),
            labels: self.labels.as_ref().map(labels),
            signed_labels: self.signed_labels,
            merged_labels: self.merged_labels.clone(),
            weights: self.weights.as_ref().map(weights),
            queries: self.queries.as_ref().map(queries),
            positions: self.positions().map(|positions| pick(positions, rows.clone())),
            origin: self.origin.without_lines(),
        }
    }
}

fn pick<T: Copy>(values: &[T], rows: impl Iterator<Item = usize>) -> Vec<T> {
    rows.map(|row| values[row]).collect()
}
