//! The SHAP values that a report draws.

use ferroboost::io::{Classes, Table};
use ferroboost::ndarray::{Array2, Axis};
use ferroboost::{Forest, Model, Params, PredictParams, Result};

use super::{SHOWN_FEATURES, greatest};
use crate::scoring::slices;

/// A model with very many features or outputs is explained on fewer rows.
const MOST_VALUES: usize = 1 << 27;
const SHOWN_OUTPUTS: usize = 10;

pub struct Explanation<'a> {
    pub forest: &'a Forest,
    pub rows: usize,
    /// Each feature's mean absolute value, summed over the outputs.
    pub sizes: Vec<f64>,
    /// For each of the first outputs, the features that move it most.
    pub outputs: Vec<Vec<Effect>>,
}

/// What one feature does to one output.
pub struct Effect {
    pub feature: usize,
    pub is_categorical: bool,
    /// Each row's value of the feature, and its SHAP value.
    pub points: Vec<(f64, f64)>,
}

impl<'a> Explanation<'a> {
    /// The rows are explained twice, to choose the features and then to keep theirs, as all the values may not fit.
    pub fn new(model: &'a Model, sample: &Table, params: &Params) -> Result<Self> {
        let (forest, mut scoring) = (model.forest(), PredictParams::default());
        scoring.threads = params.threads;
        let row_values = (forest.features + 1).saturating_mul(forest.outputs());
        let sample = sample.sample((MOST_VALUES / row_values).max(1), params.seed);
        let mut totals = Array2::<f64>::zeros((forest.outputs(), forest.features + 1));
        for (_, rows) in slices(&sample, row_values) {
            let values = model.shap(&rows.matrix(), &scoring)?;
            values.outer_iter().for_each(|row| totals.zip_mut_with(&row, |total, value| *total += value.abs()));
        }
        totals.remove_index(Axis(1), forest.features);
        let categorical = forest.summary().categorical_features;
        let effect = |feature| Effect { feature, is_categorical: categorical.contains(&feature), points: Vec::new() };
        let chosen = totals.outer_iter().take(SHOWN_OUTPUTS).map(|totals| greatest(&totals.to_vec(), SHOWN_FEATURES));
        let mut outputs = Vec::from_iter(chosen.map(|features| Vec::from_iter(features.into_iter().map(effect))));
        for (_, rows) in slices(&sample, row_values) {
            for (row, shap) in model.shap(&rows.matrix(), &scoring)?.outer_iter().enumerate() {
                let values = rows.row(row);
                for (effects, shap) in outputs.iter_mut().zip(shap.outer_iter()) {
                    effects.iter_mut().for_each(|it| it.points.push((values[it.feature], shap[it.feature])));
                }
            }
        }
        let sizes = totals.sum_axis(Axis(0)).iter().map(|total| total / sample.rows() as f64).collect();
        Ok(Self { forest, rows: sample.rows(), sizes, outputs })
    }

    /// What each output stands for, if the model says.
    pub fn class_names(&self) -> Option<Vec<String>> {
        let is_multiclass = ferroboost::io::ModelNotes::loss_of(self.forest)?.objective.is_multiclass();
        Classes::of(self.forest).map(|classes| classes.names).filter(|_| is_multiclass)
    }
}
