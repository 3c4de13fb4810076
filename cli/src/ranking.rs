//! Ranking flags and parameters that need one another, refused in the command's own terms.

use ferroboost::{Debias, Error, Metric, Params, Result};

use crate::data::Columns;

/// Without `debias`, the positions would be dropped from the features and then never used.
pub fn check_position(columns: &Columns, params: &Params) -> Result<()> {
    if columns.position.is_some() && params.debias == Debias::None {
        return Err(Error::Argument("--position has no effect alone; add debias=pairwise or debias=additive".into()));
    }
    Ok(())
}

/// Refuses the first parameter that has no meaning without queries, if the rows have none.
pub fn check_queries(has_queries: bool, params: &Params) -> Result<()> {
    let objective = params.objective.is_ranking().then(|| format!("objective={}", params.objective.name()));
    let debias = (params.debias != Debias::None).then(|| format!("debias={}", params.debias.name()));
    require_queries(has_queries, objective.or(debias)).and_then(|()| check_metrics(has_queries, params))
}

/// Likewise for the metrics alone.
pub fn check_metrics(has_queries: bool, params: &Params) -> Result<()> {
    let metric = params.metrics.iter().find(|metric| matches!(metric, Metric::Rank { .. }));
    require_queries(has_queries, metric.map(|metric| format!("the metric {metric}")))
}

fn require_queries(has_queries: bool, user: Option<String>) -> Result<()> {
    match user {
        Some(user) if !has_queries => Err(Error::Argument(format!(
            "{user} needs queries; name their column with --query or, in a LIBSVM file, give each line a qid:"
        ))),
        _ => Ok(()),
    }
}
