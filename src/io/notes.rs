//! What a model remembers of its training, so that it can be measured and continued without being told again.

use serde::{Deserialize, Serialize};

use super::{Classes, Table};
use crate::{Forest, Link, Model, Objective, Params, Result};

/// The keys of the model's attributes. The first holds JSON, and the second `key=value` pairs.
const COLUMNS: &str = "columns";
const LOSS: &str = "loss";

/// With the objective's own settings, these say what the model is and how it is measured.
const LOSS_KEYS: [&str; 4] = ["objective", "rank_gain", "rank_gains", "empty_queries"];

/// The objectives of XGBoost and LightGBM that a link does not tell apart, and that need no setting.
const COUNTERPARTS: [(Objective, &str); 10] = [
    (Objective::SquaredError, "reg:squarederror reg:linear regression"),
    (Objective::AbsoluteError, "reg:absoluteerror regression_l1"),
    (Objective::SquaredLogError, "reg:squaredlogerror"),
    (Objective::Poisson, "count:poisson"),
    (Objective::Gamma, "reg:gamma"),
    (Objective::Cox, "survival:cox"),
    (Objective::OneVsRest, "multiclassova"),
    (Objective::RankNdcg, "rank:ndcg lambdarank"),
    (Objective::RankMap, "rank:map"),
    (Objective::RankPairwise, "rank:pairwise"),
];

/// The names of the columns that were not features.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct NotedColumns {
    pub labels: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weight: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
}

impl NotedColumns {
    pub fn of(forest: &Forest) -> Self {
        forest.attributes.get(COLUMNS).and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
    }
}

/// A training table's label, weight and query columns, its classes, and the settings of the loss.
#[derive(Clone, Debug)]
pub struct ModelNotes {
    columns: Option<NotedColumns>,
    classes: Option<Classes>,
    loss: String,
}

impl ModelNotes {
    /// The notes for a model that is trained on `table` under `params`.
    pub fn new(table: &Table, params: &Params) -> Self {
        let columns = table.labels().filter(|_| !table.feature_names.is_empty()).map(|labels| NotedColumns {
            labels: labels.names.clone(),
            weight: table.weights.as_ref().map(|weights| weights.name.clone()),
            query: table.queries.as_ref().map(|queries| queries.name.clone()),
        });
        let own = params.loss.spelled();
        let is_noted = |key: &str| LOSS_KEYS.contains(&key) || own.iter().any(|(own, _)| *own == key);
        let settings = (params.spelled().into_iter().zip(Params::default().spelled()))
            .filter(|(given, default)| is_noted(given.0) && (given != default || given.0 == "objective"))
            .map(|((key, value), _)| format!("{key}={value}"));
        Self { columns, classes: table.classes().cloned(), loss: Vec::from_iter(settings).join(" ") }
    }

    /// A copy of `model` that has the notes among its attributes.
    pub fn attached_to(&self, model: &Model) -> Result<Model> {
        let mut forest = model.forest().clone();
        forest.attributes.insert(LOSS.into(), self.loss.clone());
        forest.attributes.extend(self.columns.as_ref().map(|it| (COLUMNS.into(), serde_json::json!(it).to_string())));
        self.classes.iter().for_each(|classes| classes.note_in(&mut forest));
        Model::new(forest)
    }

    /// The objective of `forest` and its settings: those that are noted, or else what its name and link imply.
    pub fn loss_of(forest: &Forest) -> Option<Params> {
        let noted = forest.attributes.get(LOSS).and_then(|pairs| pairs.parse().ok());
        noted.or_else(|| implied_loss(forest))
    }
}

fn implied_loss(forest: &Forest) -> Option<Params> {
    let mut params = Params::default();
    let counterpart = COUNTERPARTS.iter().find(|(_, names)| names.split(' ').any(|name| name == forest.objective));
    if params.set("objective", &forest.objective).is_err() {
        params.objective = counterpart.map(|&(objective, _)| objective).or(match forest.link {
            Link::Sigmoid | Link::ScaledSigmoid(_) => Some(Objective::Logistic),
            Link::Softmax | Link::ArgMax => Some(Objective::Softmax),
            Link::Step => Some(Objective::Hinge),
            Link::Softplus => Some(Objective::ExposureLogistic),
            _ => None,
        })?;
    }
    if let Link::ScaledSigmoid(slope) = forest.link {
        params.loss.sigmoid_slope = slope;
    }
    params.loss.classes = params.objective.is_multiclass().then_some(forest.outputs());
    // A guess at these settings would measure the model by another loss than its own.
    use Objective::{Aft, Custom, Expectile, Fair, Huber, PseudoHuber, Quantile, Tweedie};
    let needs_settings = [Aft, Custom, Expectile, Fair, Huber, PseudoHuber, Quantile, Tweedie];
    (!needs_settings.contains(&params.objective)).then_some(params)
}
