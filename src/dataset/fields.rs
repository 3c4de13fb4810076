//! Setting what a dataset knows about each row besides its features.

use std::sync::Arc;

use super::targets::{PerRow, check_bounds, per_row, several_per_row};
use super::{Dataset, Queries, Targets};
use crate::base::buffer::Buffer;
use crate::base::error::ensure;
use crate::{Error, Result};

/// Those that hold several values for each row hold them row by row.
#[derive(Clone, Default)]
pub(super) struct Fields {
    pub labels: Option<PerRow<f32>>,
    pub weights: Option<PerRow<f32>>,
    pub base_scores: Option<PerRow<f64>>,
    pub queries: Option<Arc<Queries>>,
    pub positions: Option<PerRow<u32>>,
}

impl Dataset {
    /// Sets each row's label, which must be finite. For several outputs, give as many labels a row, row by row.
    pub fn set_labels(&mut self, labels: &[f32]) -> Result<()> {
        self.fields.labels = Some(several_per_row(labels, self.rows, "label", (f32::is_finite, "finite"))?);
        Ok(())
    }

    /// Sets the bounds of each row's survival time, for `objective=aft`, in place of any labels.
    ///
    /// Equal bounds are an exact time. A lower bound may be 0, and an upper one infinite. They become two labels a
    /// row, in which the greatest `f32` stands for infinity.
    pub fn set_label_bounds(&mut self, lower: &[f32], upper: &[f32]) -> Result<()> {
        let (given, rows) = ((lower.len(), upper.len()), self.rows);
        ensure!(
            given == (rows, rows),
            Argument,
            "{} lower and {} upper bounds were given for {rows} rows",
            given.0,
            given.1
        );
        let mut labels = Buffer::zeroed(2 * rows)?;
        for (row, (bounds, (&lower, &upper))) in labels.chunks_mut(2).zip(lower.iter().zip(upper)).enumerate() {
            check_bounds(row, lower, upper)?;
            bounds.copy_from_slice(&[lower, upper.min(f32::MAX)]);
        }
        self.fields.labels = Some(Arc::new(labels));
        Ok(())
    }

    /// Sets each row's weight, which must be finite and not negative. A row of weight 0 takes no part in training.
    pub fn set_weights(&mut self, weights: &[f32]) -> Result<()> {
        let weights = per_row(weights, self.rows, "weight", (is_weight, WEIGHT_RULE))?;
        // One shard may weigh nothing; whether all do is checked when they are used together.
        let has_weight = !self.group().is_alone() || weights.iter().any(|&weight| weight > 0.0);
        ensure!(has_weight, Data, "every weight is 0");
        self.fields.weights = Some(weights);
        Ok(())
    }

    /// Sets the raw score that each row starts from, in place of the objective's own starting score.
    ///
    /// The model then holds only what was learnt on top: add a row's base score to its raw prediction. A model
    /// with several outputs needs a score for each, row by row.
    pub fn set_base_scores(&mut self, scores: &[f64]) -> Result<()> {
        let valid = |score: f64| (score as f32).is_finite();
        self.fields.base_scores =
            Some(several_per_row(scores, self.rows, "base score", (valid, "finite as a 32-bit float"))?);
        Ok(())
    }

    /// Sets each row's query id. A query's rows may lie anywhere.
    pub fn set_query_ids(&mut self, ids: &[u64]) -> Result<()> {
        ensure!(ids.len() == self.rows, Argument, "{} query ids were given for {} rows", ids.len(), self.rows);
        self.fields.queries = Some(Arc::new(Queries::from_ids(ids)?));
        Ok(())
    }

    /// Groups the rows, in order, into queries of these sizes, with the ids 0, 1, 2, ...
    ///
    /// On shards the ids run on from worker to worker, so all must call this together.
    pub fn set_query_sizes(&mut self, sizes: &[usize]) -> Result<()> {
        let own = || {
            let first_id = self.group().gather(&(sizes.len() as u64))?[..self.group().rank()].iter().sum();
            Queries::from_sizes(sizes, self.rows, first_id)
        };
        self.fields.queries = Some(Arc::new(self.group().agree(own())?));
        Ok(())
    }

    /// Gives every row its query's weight, in place of any weights before. Queries are in increasing order of id.
    pub fn set_query_weights(&mut self, weights: &[f32]) -> Result<()> {
        let unset = || Error::Argument("query weights need queries; set query ids or query sizes first".into());
        let (queries, given) = (self.fields.queries.as_ref().ok_or_else(unset)?, weights.len());
        ensure!(given == queries.len(), Argument, "{given} weights were given for {} queries", queries.len());
        if let Some(query) = weights.iter().position(|&weight| !is_weight(weight)) {
            return Err(Error::Data(format!(
                "the weight of query {query} is {}; it must be {WEIGHT_RULE}",
                weights[query]
            )));
        }
        self.set_weights(&queries.spread(weights)?)
    }

    /// Sets where each row was shown, from 0, for `debias`. Without them, a row's position is its place in its query.
    pub fn set_positions(&mut self, positions: &[u32]) -> Result<()> {
        self.fields.positions = Some(per_row(positions, self.rows, "position", (|_| true, ""))?);
        Ok(())
    }

    /// `role` names this dataset in the error.
    pub(crate) fn targets(&self, role: &str) -> Result<Targets> {
        let labels = self.fields.labels.clone().ok_or_else(|| Error::Data(format!("the {role} set has no labels")))?;
        Ok(Targets {
            label_columns: labels.len() / self.rows,
            labels,
            weights: self.fields.weights.clone(),
            base_scores: self.fields.base_scores.clone(),
            queries: self.fields.queries.clone(),
            positions: self.fields.positions.clone(),
            share: self.share.clone(),
        })
    }
}

const WEIGHT_RULE: &str = "finite and not negative";

fn is_weight(weight: f32) -> bool {
    (0.0..=f32::MAX).contains(&weight)
}
