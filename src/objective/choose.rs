//! From the parameters and the labels to a loss.

use super::adjusted::{Adjusted, transformed};
use super::aft::Aft;
use super::cox::Cox;
use super::custom::Custom;
use super::each_output::EachOutput;
use super::exposure::ExposureLogistic;
use super::hinge::Hinge;
use super::log_link::LogLink;
use super::logistic::Logistic;
use super::percentile::Percentile;
use super::rank::RankLoss;
use super::residual::Residual;
use super::rising::Rising;
use super::softmax::{Softmax, count_classes};
use super::squared_error::SquaredError;
use super::squared_log_error::SquaredLogError;
use super::{Loss, WeightedRows, settings};
use crate::dataset::Targets;
use crate::{LeafFit, Link, Objective, Params, Result};

pub(crate) fn loss(params: &Params, targets: &Targets) -> Result<Box<dyn Loss>> {
    settings::check(params, targets)?;
    let targets = transformed(targets, params.loss.label_transform)?;
    check_labels(params, &targets)?;
    Adjusted::wrap(all_outputs(params, &targets)?, params)
}

fn check_labels(params: &Params, targets: &Targets) -> Result<()> {
    use Objective::*;
    let (objective, user) = (params.objective, &format!("objective={}", params.objective.name()));
    if objective.is_multiclass() || objective.is_ranking() || objective == Cox {
        targets.check_one_column(user)?;
    }
    match objective {
        Logistic | ExposureLogistic => targets.check_probabilities(user),
        Hinge => targets.check_classes(2, user),
        Poisson => targets.check_tweedie_labels(1.0, user),
        Tweedie => targets.check_tweedie_labels(params.loss.tweedie_power, user),
        Gamma => targets.check_tweedie_labels(2.0, user),
        SquaredLogError => targets.check_labels(|label| label > -1.0, "above -1", user),
        Mape => targets.check_divisors(params.loss.mape_floor, user),
        Quantile | Expectile if params.loss.levels.len() > 1 => {
            targets.check_one_column(&format!("{user} with several `levels`"))
        }
        Aft => targets.check_survival_times(user),
        _ => Ok(()),
    }
}

fn all_outputs(params: &Params, targets: &Targets) -> Result<Box<dyn Loss>> {
    let levels = &params.loss.levels;
    Ok(match params.objective {
        Objective::Custom => Box::new(Custom { outputs: params.loss.outputs }),
        Objective::Softmax => Box::new(Softmax::new(targets, params)?),
        Objective::Aft => Box::new(Aft::new(WeightedRows::new(targets), params)?),
        Objective::OneVsRest => {
            let classes = count_classes(targets, params)?;
            EachOutput::boxed(classes, None, &|class| {
                Ok(Box::new(Logistic::of_class(targets, class, classes, params)?))
            })?
        }
        // Sorting a row's predictions never raises the sum of their losses.
        Objective::Quantile | Objective::Expectile if levels.len() > 1 => {
            let one_level = |level: usize| one_output(params, targets, levels[level]);
            let levels = EachOutput::boxed(levels.len(), Some(Link::Sorted), &one_level)?;
            if params.loss.rising_levels { Box::new(Rising { levels }) } else { levels }
        }
        _ if targets.label_columns > 1 => EachOutput::boxed(targets.label_columns, None, &|column| {
            one_output(params, &targets.relabelled(|row| targets.label(row, column) as f32)?, levels[0])
        })?,
        _ => one_output(params, targets, levels[0])?,
    })
}

/// The loss of one score against one label.
fn one_output(params: &Params, targets: &Targets, level: f64) -> Result<Box<dyn Loss>> {
    let rows = || WeightedRows::new(targets);
    Ok(match params.objective {
        Objective::SquaredError => Box::new(SquaredError::new(rows(), params)),
        Objective::Logistic => Box::new(Logistic::new(rows(), params)?),
        Objective::ExposureLogistic => Box::new(ExposureLogistic::new(targets, params)?),
        Objective::Hinge => Box::new(Hinge::new(targets, params)?),
        Objective::Poisson => Box::new(LogLink::new(rows(), 1.0, params)),
        Objective::Tweedie => Box::new(LogLink::new(rows(), params.loss.tweedie_power, params)),
        Objective::Gamma => Box::new(LogLink::new(rows(), 2.0, params)),
        Objective::SquaredLogError => Box::new(SquaredLogError::new(rows(), params)?),
        Objective::Cox => Box::new(Cox::new(rows(), params)?),
        objective if objective.is_ranking() => Box::new(RankLoss::new(rows(), params)?),
        _ if params.loss.leaf_fit == Some(LeafFit::Interpolated) => Box::new(Percentile::new(targets, level, params)?),
        _ => Box::new(Residual::new(targets, level, params)?),
    })
}
