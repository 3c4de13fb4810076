//! The parameters that the data decides where the user has not, and the notes that say so.

use ferroboost::io::{ModelNotes, Share};
use ferroboost::limits::MAX_OUTPUTS;
use ferroboost::{BoosterKind, Forest, Metric, Objective, Params, Result};

use crate::output::note;
use crate::settings::Settings;

/// Names after these many are only counted.
const LISTED_FEATURES: usize = 12;

pub fn note_columns(share: &Share) {
    let name = |feature: usize| format!("{:?}", share.feature_names()[feature]);
    let (rows, features, text) = (share.rows(), share.features(), share.category_names().keys());
    let listed = Vec::from_iter(text.clone().take(LISTED_FEATURES).copied().map(name)).join(", ");
    let which = match text.len() {
        0 => String::new(),
        count => format!(", {count} of them text: {listed}{}", if count > LISTED_FEATURES { ", ..." } else { "" }),
    };
    note(format_args!("read {rows} rows of {features} features{which}"));
    for (feature, [one, other]) in share.look_alikes().take(LISTED_FEATURES) {
        note(format_args!("in {}, {one:?} and {other:?} look alike, but are two categories", name(feature)));
    }
    let Some(classes) = share.classes() else { return };
    if let Some([one, other]) = share.merged_labels() {
        note(format_args!("the labels {one:?} and {other:?} are one class; to part them, name the column with --text"));
    }
    match &classes.names[..] {
        [negative, positive] => {
            note(format_args!("the label {positive:?} is positive (1), and {negative:?} is negative (0)"))
        }
        names => note(format_args!("the label has {} classes, numbered from 0: {}", names.len(), classes.listing())),
    }
}

/// The `settings`, over the loss of `forest` unless they name another. `None` if neither has an objective.
pub fn for_model(forest: &Forest, settings: &Settings) -> Result<Option<Params>> {
    let given = Some(settings.over(Params::default())?).filter(|_| settings.gives("objective"));
    match ModelNotes::loss_of(forest) {
        Some(own) if given.as_ref().is_none_or(|it| it.objective == own.objective) => settings.over(own).map(Some),
        _ => Ok(given),
    }
}

pub fn choose_objective(share: &Share, params: &mut Params) {
    params.objective = share.natural_objective();
    let reason = match params.objective {
        Objective::RankNdcg => "the rows have queries",
        Objective::Logistic => "the label has two classes",
        Objective::Softmax => "the label has several classes",
        _ if !share.feature_names().is_empty() => "the label is a number (for classes, name its column with --text)",
        _ => "the label is a number (for numbered classes, give objective=softmax)",
    };
    note(format_args!("using objective={}, as {reason}", params.objective.name()));
}

/// All else that training on `share` needs.
pub fn complete(share: &Share, params: &mut Params) {
    if params.objective.is_multiclass() && params.loss.classes.is_none() {
        params.loss.classes = count_classes(share);
    }
    params.storage.keep_values |= params.boosting.linear_leaves || params.boosting.booster == BoosterKind::Linear;
    choose_metrics(params);
}

pub fn choose_metrics(params: &mut Params) {
    if params.metrics.is_empty() {
        let second = match params.objective {
            Objective::Logistic => Some(Metric::Auc),
            objective => objective.is_multiclass().then_some(Metric::Error(None)),
        };
        params.metrics = [Metric::default_for(params)].into_iter().chain(second).collect();
    }
}

/// Counted before any rows are held out, as those may be all that a class has.
fn count_classes(share: &Share) -> Option<usize> {
    let highest = share.highest_label().max(1.0) as usize;
    (highest < MAX_OUTPUTS).then(|| highest + 1)
}
