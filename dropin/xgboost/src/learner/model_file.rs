//! A learner's model, as XGBoost's document.

use std::path::Path;

use ferroboost::internals::xgboost::document::Value;
use ferroboost::internals::xgboost::objective::CURRENT;
use ferroboost::internals::xgboost::{export_tree, import, json, parse, ubjson};
use ferroboost::internals::{ensure, write_atomically};
use ferroboost::limits::MAX_STORED_BYTES;
use ferroboost::{Error, PositionBias, Result};

use super::Learner;
use super::ensemble::Ensemble;
use super::objective::Objective;
use super::parameters::{FOREST, MODEL, spell_floats};
use super::settings::Settings;
use crate::config::texts;
use crate::data::categories::Categories;
use crate::log;

/// The extension of `path`, in lower case.
fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn floats(values: impl IntoIterator<Item = f64>) -> Value<'static> {
    Value::Floats(values.into_iter().map(|value| value as f32).collect())
}

impl Learner {
    pub fn save(&self, path: &Path) -> Result<()> {
        let format = extension(path);
        if format != "json" && format != "ubj" {
            log::warn(
                "Saving model in the UBJSON format as default. You can use a file extension: `json` or `ubj` to choose between formats.",
            );
        }
        write_atomically(path, &self.to_bytes(if format == "json" { "json" } else { "ubj" })?)
    }

    pub fn to_bytes(&self, format: &str) -> Result<Vec<u8>> {
        match format {
            "json" => Ok(json::write(&self.model_document()?)),
            "ubj" => Ok(ubjson::write(&self.model_document()?)),
            _ => Err(Error::Argument(format!(
                "Unknown model format: `{format:.60}`. Expecting UBJSON (`ubj`) or JSON (`json`)."
            ))),
        }
    }

    pub fn load(&mut self, path: &Path) -> Result<()> {
        let size = path.metadata().map_err(Error::io(path))?.len();
        ensure!(
            size <= MAX_STORED_BYTES,
            Format,
            "{} has {size} bytes; the limit is {MAX_STORED_BYTES}",
            path.display()
        );
        let bytes = std::fs::read(path).map_err(Error::io(path))?;
        let (is_binary, format) = (matches!(bytes[..], [b'{', b'A'..=b'Z' | b'a'..=b'z', ..]), extension(path));
        let found = if is_binary { "UBJSON" } else { "JSON" };
        let outcome = match format.as_str() {
            "json" | "ubj" if is_binary != (format == "ubj") => {
                Err(Error::Format(format!("it does not go on after its `{{` as a `.{format}` file does")))
            }
            _ => self.load_bytes(&bytes),
        };
        outcome.map_err(|cause| Error::Format(format!("{}: {cause}", path.display())))?;
        if format != "json" && format != "ubj" {
            log::warn(&format!(
                "Unknown file format: `{format}`. Using {found} (`{}`) as a guess.",
                if is_binary { "ubj" } else { "json" }
            ));
        }
        Ok(())
    }

    pub fn load_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        let (model, settings) = read_model(&parse(bytes)?, self.settings.clone())?;
        self.adopt(model, settings);
        Ok(())
    }

    pub(super) fn adopt(&mut self, model: Ensemble, settings: Settings) {
        let (pending, matrices) = (std::mem::take(&mut self.pending), std::mem::take(&mut self.matrices));
        *self = Self { model, settings, pending, matrices, ..Self::default() };
    }

    /// The `learner_model_param` of a model or a configuration.
    pub(super) fn shape_document(&self) -> (&'static str, Value<'static>) {
        let targets = if self.settings.get::<usize>("num_class") > 1 { 1 } else { self.outputs() };
        let (base_score, features) = (spell_floats(&self.model.base_scores), self.features().to_string());
        self.settings.document(
            MODEL,
            &[("base_score", base_score), ("num_feature", features), ("num_target", targets.to_string())],
        )
    }

    pub(super) fn counts_document(&self) -> (&'static str, Value<'static>) {
        self.settings.document(FOREST, &[("num_trees", self.model.forest.trees.len().to_string())])
    }

    pub(super) fn objective_document(&self) -> Value<'static> {
        let objective = self.settings.objective();
        let mut members = vec![("name", Value::text_of(objective.name))];
        members.extend(objective.group.map(|group| self.settings.document(group, &[])));
        if self.settings.is("lambdarank_unbiased") && objective.is_ranking() {
            let ratios = match &self.model.forest.position_bias {
                Some(PositionBias::Ratios { clicked, unclicked }) => [clicked.clone(), unclicked.clone()],
                _ => Default::default(),
            };
            members.extend(["ti+", "tj-"].into_iter().zip(ratios.map(floats)));
        }
        Value::object(members)
    }

    pub(super) fn model_document(&self) -> Result<Value<'static>> {
        let (model, is_linear) = (&self.model, self.settings.is_linear());
        let booster = match is_linear {
            true => Value::object([
                ("boosted_rounds", Value::Integer(model.linear_rounds as i64)),
                ("weights", floats(model.forest.coefficients.iter().chain(&model.biases).copied())),
            ]),
            false => self.trees_document()?,
        };
        let name = Value::text_of(self.settings.text("booster"));
        let learner = Value::object([
            (
                "attributes",
                Value::object(model.attributes.iter().map(|(key, text)| (key.clone(), Value::text_of(text)))),
            ),
            ("feature_names", texts(&model.feature_names)),
            ("feature_types", texts(&model.feature_types)),
            ("gradient_booster", Value::object([("model", booster), ("name", name)])),
            self.shape_document(),
            ("objective", self.objective_document()),
        ]);
        Ok(Value::object([("learner", learner), ("version", Value::list_of(CURRENT))]))
    }

    fn trees_document(&self) -> Result<Value<'static>> {
        let (forest, weights) = (&self.model.forest, &self.model.weights);
        let trees = (0..forest.trees.len()).map(|index| export_tree::plain_document(forest, index));
        let start_of = |round| forest.trees.partition_point(|tree| tree.round < round) as i64;
        let mut members = vec![
            ("cats", Categories::document(self.model.categories.as_deref())),
            self.counts_document(),
            ("iteration_indptr", Value::list_of((0..=forest.rounds()).map(start_of))),
            ("tree_info", Value::list_of(forest.trees.iter().map(|tree| tree.output as i64))),
            ("trees", Value::List(trees.collect::<Result<_>>()?)),
        ];
        if self.settings.has_dropout() || weights.iter().any(|&weight| weight != 1.0) {
            members.push((
                "weight_drop",
                Value::List(weights.iter().map(|&weight| Value::Float(weight as f32)).collect()),
            ));
        }
        Ok(Value::object(members))
    }
}

/// Takes the objective, and returns what it has learnt of positions.
pub(super) fn read_objective(stored: &Value, settings: &mut Settings) -> Result<Option<PositionBias>> {
    let objective = Objective::named(stored.text("name")?)?;
    settings.given.insert("objective".into(), objective.name.into());
    objective.group.map_or(Ok(()), |group| settings.read(stored, group))?;
    let ratios = |key| {
        Ok::<_, Error>(Vec::from_iter(
            stored.optional(key, Value::floats)?.unwrap_or_default().iter().map(|&it| f64::from(it)),
        ))
    };
    let (clicked, unclicked) = (ratios("ti+")?, ratios("tj-")?);
    Ok((!clicked.is_empty()).then_some(PositionBias::Ratios { clicked, unclicked }))
}

/// The model in `document`, and `settings` with what it says of them.
pub(super) fn read_model(document: &Value, mut settings: Settings) -> Result<(Ensemble, Settings)> {
    let ((forest, weights), mut model) = (import::forest_and_weights(document)?, Ensemble::default());
    let learner = document.find("Model").unwrap_or(document).get("learner")?;
    let (booster, shape) = (learner.get("gradient_booster")?, learner.get(MODEL.name)?);
    let (stored, outputs) = (booster.find("gbtree").unwrap_or(booster).get("model")?, forest.outputs());

    model.forest.position_bias = read_objective(learner.get("objective")?, &mut settings)?;
    settings.read(learner, MODEL)?;
    settings.given.retain(|key, _| !matches!(key.as_str(), "booster" | "process_type"));
    model.base_scores = import::base_scores(shape.text("base_score")?, outputs)?;
    model.weights =
        (0..forest.trees.len()).map(|tree| weights.get(tree).map_or(1.0, |&weight| weight.into())).collect();
    if booster.text("name")? == "gblinear" {
        settings.given.insert("booster".into(), "gblinear".into());
        model.biases = stored.floats("weights")?[forest.coefficients.len()..].iter().map(|&bias| bias.into()).collect();
        // Older files don't count them.
        model.linear_rounds = stored
            .optional("boosted_rounds", Value::integer)?
            .map_or(1, |rounds| rounds.clamp(0, i32::MAX.into()) as usize);
    } else {
        settings.read(stored, FOREST)?;
        model.categories =
            stored.find("cats").map(|cats| Categories::read(cats, forest.features)).transpose()?.flatten();
    }
    for (key, _) in learner.find("attributes").map_or(&[][..], Value::members) {
        model.attributes.insert(key.to_string(), learner.get("attributes")?.text(key)?.into());
    }
    for (key, own) in [("feature_names", &mut model.feature_names), ("feature_types", &mut model.feature_types)] {
        *own = learner.optional(key, Value::texts)?.unwrap_or_default();
    }
    let own = &mut model.forest;
    (own.features, own.starting_scores, own.coefficients, own.trees) =
        (forest.features, forest.starting_scores, forest.coefficients, forest.trees);
    model.validate()?;
    Ok((model, settings))
}
