//! Ranking flags and parameters that need one another, refused in the command's own terms.

use ferroboost::io::Table;
use ferroboost::{Debias, Error, Metric, Params, Result};

use crate::arguments::Train;

/// Without `debias`, the positions would be dropped from the features and then never used.
pub fn check_position(arguments: &Train, params: &Params) -> Result<()> {
    if arguments.position.is_some() && params.debias == Debias::None {
        return Err(Error::Argument("--position has no effect alone; add debias=pairwise or debias=additive".into()));
    }
    Ok(())
}

pub fn check_queries(table: &Table, params: &Params) -> Result<()> {
    match needs_queries(params) {
        Some(user) if table.query_ids().is_none() => Err(Error::Argument(format!(
            "{user} needs queries; name their column with --query or, in a LIBSVM file, give each line a qid:"
        ))),
        _ => Ok(()),
    }
}

/// The first parameter that has no meaning without queries.
fn needs_queries(params: &Params) -> Option<String> {
    let objective = params.objective.is_ranking().then(|| format!("objective={}", params.objective.name()));
    let debias = (params.debias != Debias::None).then(|| format!("debias={}", params.debias.name()));
    let metric = params.metrics.iter().find(|metric| matches!(metric, Metric::Rank { .. }));
    objective.or(debias).or(metric.map(|metric| format!("the metric {metric}")))
}
