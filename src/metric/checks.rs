//! What each metric needs of the labels, the outputs and the settings.

use crate::base::error::ensure;
use crate::dataset::Targets;
use crate::objective::rank::gains::Gains;
use crate::{Metric, Params, RankMetric, Result};

pub(super) fn check(metric: Metric, targets: &Targets, params: &Params, outputs: usize, gains: &Gains) -> Result<()> {
    let (user, loss) = (&format!("the metric {metric}"), &params.loss);
    ensure!(!matches!(metric, Metric::Rank { cut: Some(0), .. }), Parameter, "{user} would look at no document");
    ensure!(metric.is_valid(), Parameter, "the number in {user} is out of range");
    check_shape(metric, targets, params, outputs, user)?;
    match metric {
        _ if is_of_classes(metric) && outputs > targets.label_columns => {
            let costs = loss.class_costs.len();
            let fits = metric != Metric::AucMu || costs == 0 || costs == outputs * outputs;
            ensure!(
                fits,
                Parameter,
                "`class_costs` has {costs} costs, but {user} needs {outputs} for each of {outputs} classes"
            );
            targets.check_classes(outputs, user)
        }
        _ if is_of_classes(metric) => targets.check_probabilities(user),
        Metric::ExposureLogLoss | Metric::Ams(_) => targets.check_probabilities(user),
        Metric::Mape => targets.check_divisors(loss.mape_floor, user),
        Metric::Rmsle => targets.check_labels(|label| label > -1.0, "above -1", user),
        Metric::Pinball | Metric::Expectile => {
            let levels = loss.levels.len();
            ensure!(levels == 1 || levels == outputs, Parameter, "{user} has {levels} `levels` for {outputs} outputs");
            Ok(())
        }
        Metric::PoissonDeviance | Metric::PoissonNll => targets.check_tweedie_labels(1.0, user),
        Metric::GammaDeviance => targets.check_tweedie_labels(2.0, user),
        Metric::TweedieDeviance(power) => targets.check_tweedie_labels(power.unwrap_or(loss.tweedie_power), user),
        Metric::TweedieNll(_) => targets.check_tweedie_labels(1.0, user),
        Metric::AftNll | Metric::IntervalAccuracy => targets.check_survival_times(user),
        Metric::Rank { kind, .. } => {
            targets.queries_for(user)?;
            if kind == RankMetric::Ndcg { gains } else { &Gains::Linear }.check(&targets.labels)
        }
        _ => Ok(()),
    }
}

fn check_shape(metric: Metric, targets: &Targets, params: &Params, outputs: usize, user: &str) -> Result<()> {
    let columns = targets.label_columns;
    let is_survival = matches!(metric, Metric::AftNll | Metric::IntervalAccuracy);
    if is_survival || matches!(metric, Metric::CoxNll | Metric::Ams(_) | Metric::Rank { .. }) {
        ensure!(outputs == 1, Unsupported, "{user} does not measure {outputs} outputs");
    }
    if matches!(metric, Metric::OneVsRestLogLoss | Metric::TopError(_) | Metric::AucMu) {
        ensure!(outputs > 1, Parameter, "{user} needs an output for each class, as objective=softmax has");
        targets.check_one_column(user)?;
    }
    let fits = is_survival || columns == 1 || columns == outputs;
    ensure!(fits, Data, "{user} can't measure {outputs} outputs against {columns} labels a row");
    if params.objective.is_multiclass() && outputs > 1 {
        ensure!(
            is_of_classes(metric),
            Parameter,
            "{user} does not measure the classes of objective={}",
            params.objective.name()
        );
        targets.check_one_column(user)?;
    }
    let has_one_for_all = columns == 1 && outputs > 1;
    let has_threshold = matches!(metric, Metric::Error(Some(_)));
    ensure!(!(has_threshold && has_one_for_all), Parameter, "{user} has a threshold, but there are {outputs} classes");
    Ok(())
}

/// Whether, given several outputs, it takes one label to name a class.
fn is_of_classes(metric: Metric) -> bool {
    use Metric::*;
    matches!(
        metric,
        LogLoss | KlDivergence | OneVsRestLogLoss | Error(_) | TopError(_) | Auc | AucMu | AveragePrecision | PrAuc
    )
}
