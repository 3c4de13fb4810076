//! What a round has changed, for the workers that had no rows to train it on.

use std::sync::Arc;

use ferroboost::internals::ensure;
use ferroboost::{PositionBias, Result, Tree};
use serde::{Deserialize, Serialize};

use super::Learner;
use super::scores::Caches;
use crate::data::categories::Categories;

#[derive(Serialize, Deserialize)]
pub struct News {
    trees: Vec<Tree>,
    /// Of all the trees, as dropout changes the old ones'.
    weights: Vec<f64>,
    base_scores: Vec<f32>,
    coefficients: Vec<f64>,
    biases: Vec<f64>,
    linear_rounds: usize,
    position_bias: Option<PositionBias>,
    /// Only if the round brought them.
    categories: Option<Arc<Categories>>,
}

impl Learner {
    /// What is new to a model that had so many `trees`, and perhaps its categories.
    pub(super) fn news_since(&self, trees: usize, had_categories: bool) -> News {
        let model = &self.model;
        News {
            trees: model.forest.trees[trees..].into(),
            weights: model.weights.clone(),
            base_scores: model.base_scores.clone(),
            coefficients: model.forest.coefficients.clone(),
            biases: model.biases.clone(),
            linear_rounds: model.linear_rounds,
            position_bias: model.forest.position_bias.clone(),
            categories: model.categories.clone().filter(|_| !had_categories),
        }
    }

    pub(super) fn take_in(&mut self, news: News) -> Result<()> {
        let model = &mut self.model;
        let fits = model.weights.len() + news.trees.len() == news.weights.len()
            && model.base_scores.len() == news.base_scores.len();
        ensure!(fits, State, "this worker's model is not that of the workers with rows");
        if news.linear_rounds > 0 || news.categories.is_some() {
            self.caches = Caches::default();
        }
        model.forest.trees.extend(news.trees);
        (model.weights, model.base_scores) = (news.weights, news.base_scores);
        (model.forest.coefficients, model.biases) = (news.coefficients, news.biases);
        (model.linear_rounds, model.forest.position_bias) = (news.linear_rounds, news.position_bias);
        model.categories = model.categories.take().or(news.categories);
        self.settle(true)
    }
}
