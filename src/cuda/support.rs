//! What the device lacks. Each is refused by name, and never done on the processor instead.

use super::common::MOST_BINS;
use super::histogram::cells_of;
use crate::base::error::ensure;
use crate::objective::Loss;
use crate::{Dataset, Error, Objective, Params, Result};

/// Rows and a histogram's cells are numbered in 32 bits, with room for a block to overshoot.
const MOST_ITEMS: usize = i32::MAX as usize;

/// Each may have only its default.
const LACKING: [&str; 13] = [
    "booster",
    "average_rounds",
    "dropout",
    "dropout_at_least_one",
    "vector_leaves",
    "linear_leaves",
    "extra_trees",
    "forced_splits",
    "monotone_penalty",
    "feature_factors",
    "split_cost",
    "feature_costs",
    "feature_row_costs",
];

pub(super) fn check(data: &Dataset, label_columns: usize, params: &Params, loss: &dyn Loss) -> Result<()> {
    let lacks = |what: String| Err(Error::not_on_device(&what));
    let mut settings = params.spelled().into_iter().zip(Params::default().spelled());
    if let Some(((key, value), _)) = settings.find(|(given, default)| given != default && LACKING.contains(&given.0)) {
        return lacks(format!("{key}={value}"));
    }
    if loss.recipe().is_none() && params.objective != Objective::Custom {
        let labels = if label_columns > 1 { " with several columns of labels" } else { "" };
        return lacks(format!("objective={}{labels}", params.objective.name()));
    }
    if !data.group().is_alone() {
        return lacks("training on several workers".into());
    }
    let schema = data.schema();
    if let Some(feature) = schema.features.iter().find(|&&it| schema.mappers[it].bin_count() > MOST_BINS as usize) {
        return lacks(format!("max_bins above {MOST_BINS}, as column {feature} has"));
    }
    let (rows, cells) = (data.rows(), cells_of(schema));
    ensure!(rows <= MOST_ITEMS, Unsupported, "device=cuda takes at most {MOST_ITEMS} rows, not {rows}");
    ensure!(cells <= MOST_ITEMS, Unsupported, "device=cuda takes at most {MOST_ITEMS} bins in all, not {cells}");
    Ok(())
}
