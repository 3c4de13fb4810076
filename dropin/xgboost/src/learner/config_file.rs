//! A learner's parameters as XGBoost's configuration, and both that and the model as a snapshot.

use ferroboost::Result;
use ferroboost::internals::xgboost::document::Value;
use ferroboost::internals::xgboost::objective::CURRENT;
use ferroboost::internals::xgboost::{parse, ubjson};

use super::Learner;
use super::metrics::Measure;
use super::model_file::{read_model, read_objective};
use super::parameters::*;
use super::settings::Settings;
use crate::log;

fn named(name: &str, groups: impl IntoIterator<Item = (&'static str, Value<'static>)>) -> Value<'static> {
    Value::object([("name", Value::text_of(name))].into_iter().chain(groups))
}

impl Learner {
    pub fn config_document(&self) -> Result<Value<'static>> {
        let settings = &self.settings;
        let group = |group| settings.document(group, &[]);
        let booster = if settings.is_linear() {
            let coordinates = (settings.text("updater") != "shotgun").then(|| group(COORDINATES));
            named(
                "gblinear",
                [group(LINEAR), ("updater", Value::object([group(DESCENT)].into_iter().chain(coordinates)))],
            )
        } else {
            let updaters = settings.updaters.iter().map(|updater| named(updater.name(), updater.group().map(group)));
            let members = [
                group(DROPOUT),
                self.counts_document(),
                // The trees that await an update are not saved, so it can't go on.
                settings.document(METHOD, &[("process_type", "default".into())]),
                ("specified_updater", Value::Truth(settings.given.contains_key("updater"))),
                group(TREE),
                ("updater", Value::List(updaters.collect())),
            ];
            named("gbtree", members)
        };
        let metric =
            |name: &String| Measure::named(name).map(|measure| named(&measure.name, measure.group().map(group)));
        // These two decide every draw that is still to come.
        let random_state = format!("{:x} {:x}", settings.get::<i64>("seed"), self.model.rounds());
        let learner = Value::object([
            settings.document(GENERIC, &[("rng_state", random_state)]),
            ("gradient_booster", booster),
            self.shape_document(),
            group(LEARNER),
            ("metrics", Value::List(settings.metrics.iter().map(metric).collect::<Result<_>>()?)),
            ("objective", self.objective_document()),
        ]);
        Ok(Value::object([("learner", learner), ("version", Value::list_of(CURRENT))]))
    }

    pub fn load_config(&mut self, config: &Value) -> Result<()> {
        let (mut settings, fitted) = (self.settings.clone(), self.model.is_fitted());
        if read_config(config, &mut settings)? {
            // A model that is trained keeps its own intercept.
            self.model.base_scores.retain(|_| fitted);
            (self.settings, self.is_configured) = (settings, false);
        }
        Ok(())
    }

    pub fn snapshot(&self) -> Result<Vec<u8>> {
        Ok(ubjson::write(&Value::object([("Config", self.config_document()?), ("Model", self.model_document()?)])))
    }

    pub fn load_snapshot(&mut self, bytes: &[u8]) -> Result<()> {
        let snapshot = parse(bytes)?;
        let (model, mut settings) = read_model(snapshot.get("Model")?, self.settings.clone())?;
        read_config(snapshot.get("Config")?, &mut settings)?;
        self.adopt(model, settings);
        Ok(())
    }
}

/// Returns whether it is of this release. Any other's is passed over.
fn read_config(config: &Value, settings: &mut Settings) -> Result<bool> {
    if config.integers("version")? != CURRENT {
        log::warn(
            "The configuration was saved by another version of XGBoost, so it is not loaded. Use `Booster.save_model` to move a model between versions.",
        );
        return Ok(false);
    }
    let learner = config.get("learner")?;
    let booster = learner.get("gradient_booster")?;
    [GENERIC, LEARNER, MODEL].into_iter().try_for_each(|group| settings.read(learner, group))?;
    [FOREST, METHOD, DROPOUT, TREE, LINEAR].into_iter().try_for_each(|group| settings.read(booster, group))?;
    let updaters = match booster.get("updater")? {
        Value::List(updaters) => updaters,
        updater => std::slice::from_ref(updater),
    };
    for updater in updaters {
        [HISTOGRAM, EXACT, DESCENT, COORDINATES].into_iter().try_for_each(|group| settings.read(updater, group))?;
    }
    if booster.optional("specified_updater", Value::integer)? == Some(0) {
        settings.given.remove("updater");
    }
    settings.metrics.clear();
    for metric in learner.list("metrics")? {
        let measure = Measure::named(metric.text("name")?)?;
        measure.group().map_or(Ok(()), |group| settings.read(metric, group))?;
        settings.metrics.push(measure.name);
    }
    read_objective(learner.get("objective")?, settings).map(|_| true)
}
