//! Measuring a model against a table's labels.

use ndarray::ArrayView2;

use super::Table;
use crate::{Dataset, Forest, Link, Model, Params, PredictParams, Result};

impl Table {
    /// The value of each of `params.metrics` for the predictions of `model`.
    pub fn measure(&self, model: &Model, params: &Params) -> Result<Vec<f64>> {
        self.check_classes(params)?;
        // A metric of classes needs each one's probability.
        let model = match model.forest() {
            forest if forest.link == Link::ArgMax => Model::new(Forest { link: Link::Softmax, ..forest.clone() })?,
            _ => model.clone(),
        };
        let scoring = PredictParams { threads: params.threads, simd: params.simd, ..PredictParams::default() };
        let predictions = model.predict(&self.matrix(), &scoring)?;
        let predictions = predictions.as_slice().expect("predictions are row-major");
        // A metric reads no feature, so one constant stands for them all.
        let constant = ArrayView2::from(&[[0.0_f32]]);
        let column = constant.broadcast((self.rows(), 1)).expect("one value fills any shape");
        let mut targets = Dataset::new(&column.into(), &Params { threads: params.threads, ..Params::default() })?;
        let values = self.set_targets(&mut targets, params.objective).and_then(|()| {
            params.metrics.iter().map(|metric| metric.evaluate(&targets, predictions, params)).collect()
        });
        values.map_err(|error| self.locate(error))
    }
}
