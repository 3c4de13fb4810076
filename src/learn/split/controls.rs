//! The settings that steer splits, checked against one dataset and put in terms of its stored columns.

use std::sync::Arc;

use super::forced::{self, Forced};
use super::interactions::Interactions;
use super::sampling::Sampler;
use crate::base::error::ensure;
use crate::binning::schema::Schema;
use crate::{BinKind, Dataset, MonotoneMethod, Params, Result, SplitParams};

/// Some of the stored columns.
pub(super) struct ColumnSet {
    /// In increasing order.
    pub members: Vec<usize>,
    /// For each column.
    pub is_member: Vec<bool>,
}

impl ColumnSet {
    pub fn new(members: Vec<usize>, columns: usize) -> Self {
        let mut is_member = vec![false; columns];
        members.iter().for_each(|&column| is_member[column] = true);
        Self { members, is_member }
    }
}

pub(crate) struct Controls {
    pub data: Dataset,
    pub settings: SplitParams,
    pub(super) seed: u64,
    /// Whether any setting but `max_step` makes one node's search differ from another's.
    pub(super) steers: bool,
    /// Whether a split's gain is scaled or charged for.
    pub(super) has_prices: bool,
    /// The columns that no setting rules out.
    pub(super) usable: Arc<ColumnSet>,
    pub(super) sampler: Sampler,
    pub(super) interactions: Option<Interactions>,
    /// The root's first, if there are any.
    pub(super) forced: Vec<Forced>,
    /// For each feature, 1 if it is increasing and -1 if it is decreasing. Empty if none is either.
    directions: Vec<i8>,
    /// The columns that have a cost for each row, in increasing order.
    pub(super) metered: Vec<usize>,
}

impl Controls {
    pub fn new(data: &Dataset, params: &Params) -> Result<Self> {
        let (schema, settings) = (data.schema(), &params.splits);
        check_lengths(settings, schema.mappers.len())?;
        let interactions = Interactions::new(settings, schema)?;
        let columns = || 0..schema.features.len();
        let veto = |column: usize| veto(settings, schema.features[column], interactions.as_ref());
        let usable = columns().filter(|&column| veto(column).is_none()).collect();
        let is_metered = |&column: &usize| entry(&settings.feature_row_costs, schema.features[column], 0.0) > 0.0;
        let directions = directions(settings, schema)?;
        let costs = settings.feature_costs.iter().chain(&settings.feature_row_costs).chain([&settings.split_cost]);
        let only_after_search =
            SplitParams { max_step: settings.max_step, prune_gain: settings.prune_gain, ..SplitParams::default() };
        Ok(Self {
            data: data.clone(),
            settings: settings.clone(),
            seed: params.seed,
            steers: *settings != only_after_search,
            has_prices: costs.into_iter().any(|&cost| cost > 0.0)
                || settings.feature_factors.iter().any(|&factor| factor != 1.0)
                || settings.monotone_penalty > 0.0 && !directions.is_empty(),
            usable: Arc::new(ColumnSet::new(usable, schema.features.len())),
            sampler: Sampler::new(&settings.feature_weights, schema),
            forced: forced::resolve(params, schema, interactions.as_ref(), veto)?,
            metered: columns().filter(is_metered).collect(),
            interactions,
            directions,
        })
    }

    pub(super) fn schema(&self) -> &Schema {
        self.data.schema()
    }

    pub(super) fn feature(&self, column: usize) -> usize {
        self.schema().features[column]
    }

    pub fn is_monotone(&self) -> bool {
        !self.directions.is_empty()
    }

    /// Whether a leaf's bounds depend on the rest of the tree, not only on its path.
    pub fn heeds_neighbours(&self) -> bool {
        self.is_monotone() && self.settings.monotone_method == MonotoneMethod::Neighbours
    }

    /// 1 if `column` is increasing, -1 if it is decreasing, else 0.
    pub(super) fn direction(&self, column: usize) -> f64 {
        self.directions.get(self.feature(column)).map_or(0.0, |&direction| direction.into())
    }

    /// The greatest magnitude of a leaf's value, which may be infinite.
    pub fn max_step(&self, default: f64) -> f64 {
        let max_step = self.settings.max_step.unwrap_or(default);
        if max_step > 0.0 { max_step } else { f64::INFINITY }
    }
}

/// A feature's entry in a list that is either empty or has one for each.
pub(super) fn entry(list: &[f64], feature: usize, default: f64) -> f64 {
    list.get(feature).copied().unwrap_or(default)
}

pub(super) fn check_feature(key: &str, feature: usize, schema: &Schema) -> Result<()> {
    let count = schema.mappers.len();
    ensure!(feature < count, Parameter, "`{key}` names column {feature}, but there are only {count} columns");
    Ok(())
}

fn check_lengths(settings: &SplitParams, features: usize) -> Result<()> {
    let SplitParams { feature_weights, feature_factors, feature_costs, feature_row_costs, .. } = settings;
    for (key, list, zero_forbids) in [
        ("feature_weights", feature_weights, true),
        ("feature_factors", feature_factors, true),
        ("feature_costs", feature_costs, false),
        ("feature_row_costs", feature_row_costs, false),
    ] {
        let len = list.len();
        ensure!(len == 0 || len == features, Parameter, "`{key}` has {len} numbers, but there are {features} columns");
        let forbids_all = zero_forbids && len > 0 && list.iter().all(|&number| number == 0.0);
        ensure!(!forbids_all, Parameter, "`{key}` is 0 for every column, which leaves none to split on");
    }
    Ok(())
}

/// The setting that rules `feature` out, if one does.
fn veto(settings: &SplitParams, feature: usize, interactions: Option<&Interactions>) -> Option<&'static str> {
    match () {
        () if entry(&settings.feature_weights, feature, 1.0) == 0.0 => Some("feature_weights"),
        () if entry(&settings.feature_factors, feature, 1.0) == 0.0 => Some("feature_factors"),
        () if interactions.is_some_and(|it| !it.allows(None, feature)) => Some("ungrouped_features=unused"),
        () => None,
    }
}

fn directions(settings: &SplitParams, schema: &Schema) -> Result<Vec<i8>> {
    let mut directions = Vec::new();
    for (key, features, direction) in
        [("increasing", &settings.increasing, 1), ("decreasing", &settings.decreasing, -1)]
    {
        for &feature in features {
            check_feature(key, feature, schema)?;
            let is_ordered = schema.mappers[feature].kind() == BinKind::Numeric;
            ensure!(is_ordered, Parameter, "column {feature} is in both `{key}` and `categorical`, so it has no order");
            directions.resize(schema.mappers.len(), 0);
            let agrees = directions[feature] != -direction;
            ensure!(agrees, Parameter, "column {feature} is in both `increasing` and `decreasing`");
            directions[feature] = direction;
        }
    }
    Ok(directions)
}
