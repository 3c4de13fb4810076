//! A model's SHAP values and interactions.

use ndarray::{Array, Array3, Array4, Dimension, IntoDimension};

use super::Model;
use crate::base::buffer::try_collect;
use crate::explain::{Plan, explain};
use crate::{Error, Matrix, PredictParams, Result};

impl Model {
    /// The SHAP values of the raw scores for `x`: rows by outputs by features, with the expected value after the last
    /// feature. A row's values for an output add up to its raw score.
    ///
    /// Where a feature is unknown, a row goes to each child in proportion to the children's [covers](crate::Forest::cover),
    /// or equally if neither has any. A linear model's feature gets its coefficient times its value. Linear leaves are
    /// refused.
    pub fn shap(&self, x: &Matrix, params: &PredictParams) -> Result<Array3<f64>> {
        let forest = self.forest();
        forest.check_columns(x.cols())?;
        filled((x.rows(), forest.outputs(), forest.features + 1), |out| self.shap_into(x, params, out))
    }

    /// Writes [`Self::shap`], row-major, to the start of `out`.
    pub fn shap_into(&self, x: &Matrix, params: &PredictParams, out: &mut [f64]) -> Result<()> {
        self.explain::<false>(x, params, out)
    }

    /// The SHAP interaction values of the raw scores for `x`: rows by outputs by (features + 1) by (features + 1).
    ///
    /// Each square is symmetric, and its lines add up to [`Self::shap`]: a pair's interaction is halved between its
    /// two places, the diagonal has the rest, and the expected value is in the last corner.
    pub fn shap_interactions(&self, x: &Matrix, params: &PredictParams) -> Result<Array4<f64>> {
        let (forest, side) = (self.forest(), self.forest().features + 1);
        forest.check_columns(x.cols())?;
        filled((x.rows(), forest.outputs(), side, side), |out| self.shap_interactions_into(x, params, out))
    }

    /// Writes [`Self::shap_interactions`], row-major, to the start of `out`.
    pub fn shap_interactions_into(&self, x: &Matrix, params: &PredictParams, out: &mut [f64]) -> Result<()> {
        self.explain::<true>(x, params, out)
    }

    fn explain<const PAIRS: bool>(&self, x: &Matrix, params: &PredictParams, out: &mut [f64]) -> Result<()> {
        params.validate()?;
        params.device.check_on_host("SHAP values")?;
        let (forest, trees) = (self.forest(), self.forest().trees_of(params)?);
        let (is_whole, new_plan) = (trees.len() == forest.trees.len(), || Plan::new(forest, trees).map(Box::new));
        let plan = if is_whole { self.0.shap_plan.get_or_try_init(new_plan)? } else { &*new_plan()? };
        explain::<PAIRS>(forest, plan, x, params.threads, self.0.isa.capped(params.simd), out)
    }
}

fn filled<D: Dimension>(
    shape: impl IntoDimension<Dim = D>,
    fill: impl FnOnce(&mut [f64]) -> Result<()>,
) -> Result<Array<f64, D>> {
    let shape = shape.into_dimension();
    let too_large = || Error::Resources(format!("out of memory: no array can have the shape {shape:?}"));
    let mut out = try_collect(std::iter::repeat_n(0.0, shape.size_checked().ok_or_else(too_large)?))?;
    fill(&mut out)?;
    Array::from_shape_vec(shape.clone(), out).map_err(|_| too_large())
}
