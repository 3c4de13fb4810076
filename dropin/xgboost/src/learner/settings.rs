//! A booster's parameters. As in XGBoost, only those that its components own are checked and read.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use ferroboost::internals::cuda::find_device;
use ferroboost::internals::ensure;
use ferroboost::internals::xgboost::document::Value;
use ferroboost::{Error, Result};

use super::metrics::Measure;
use super::objective::Objective;
use super::parameters::*;
use crate::log::{self, warn_once};

/// A step of a round.
#[derive(Clone, Copy, PartialEq)]
pub enum Updater {
    Hist,
    Approx,
    Exact,
    Prune,
    Refresh,
}

const UPDATERS: [(Updater, &str); 5] = [
    (Updater::Hist, "grow_quantile_histmaker"),
    (Updater::Approx, "grow_histmaker"),
    (Updater::Exact, "grow_colmaker"),
    (Updater::Prune, "prune"),
    (Updater::Refresh, "refresh"),
];

impl Updater {
    pub fn name(self) -> &'static str {
        UPDATERS[self as usize].1
    }

    pub fn group(self) -> Option<&'static Group> {
        match self {
            Self::Hist | Self::Approx => Some(HISTOGRAM),
            Self::Exact => Some(EXACT),
            Self::Prune | Self::Refresh => None,
        }
    }
}

#[derive(Clone, Default)]
pub struct Settings {
    /// By their main names, as they were spelled.
    pub given: BTreeMap<String, String>,
    pub metrics: Vec<String>,
    /// Those that are owned, as a configuration spells them.
    values: BTreeMap<&'static str, String>,
    /// Empty for a linear booster.
    pub updaters: Vec<Updater>,
}

fn main_name(key: &str) -> &str {
    ALIASES.iter().find(|(alias, _)| *alias == key).map_or(key, |(_, name)| name)
}

impl Settings {
    /// These settings, with the `pending` ones, checked.
    pub fn changed(&self, pending: &[(String, String)]) -> Result<Self> {
        let mut new = Self { given: self.given.clone(), metrics: self.metrics.clone(), ..Self::default() };
        // A main name wins against its alias.
        let (aliases, others): (Vec<_>, Vec<_>) = pending.iter().partition(|(key, _)| main_name(key) != key);
        for (key, value) in aliases.into_iter().chain(others) {
            if key != "eval_metric" {
                new.given.insert(main_name(key).into(), value.clone());
            } else if !new.metrics.contains(value) {
                new.metrics.push(value.clone());
            }
        }
        new.own_all()?;
        new.heed(&pending.iter().map(|(key, _)| key.as_str()).collect())?;
        Ok(new)
    }

    fn own(&mut self, groups: &[&'static Group]) -> Result<()> {
        for parameter in groups.iter().flat_map(|group| group.parameters) {
            let given = self.given.get(parameter.name).map(|text| parameter.spell(text));
            self.values.insert(parameter.name, given.transpose()?.unwrap_or_else(|| parameter.default.into()));
        }
        Ok(())
    }

    fn own_all(&mut self) -> Result<()> {
        if self.given.get("booster").is_some_and(|name| name == "dart") {
            warn_once!(
                "`booster=dart` is deprecated. Use the tree booster with `rate_drop`, `skip_drop`, or `one_drop`."
            );
            self.given.remove("booster");
        }
        if self.given.get("objective").is_some_and(|name| name == "reg:linear") {
            log::warn("reg:linear is now deprecated in favor of reg:squarederror.");
        }
        self.own(&[GENERIC, LEARNER, MODEL])?;
        if self.get::<usize>("num_class") > 1 && !self.given.contains_key("objective") {
            self.given.insert("objective".into(), "multi:softmax".into());
            self.own(&[LEARNER])?;
        }
        if self.is_linear() {
            self.own(&[LINEAR, DESCENT])?;
            self.own(if self.text("updater") == "shotgun" { &[] } else { &[COORDINATES] })?;
        } else {
            self.own(&[FOREST, METHOD, DROPOUT, TREE])?;
            self.updaters = self.choose_updaters()?;
            self.own(&Vec::from_iter(self.updaters.iter().filter_map(|updater| updater.group())))?;
            self.values.insert("updater", Vec::from_iter(self.updaters.iter().map(|it| it.name())).join(","));
        }
        let measures = self.metrics.iter().map(|name| Measure::named(name)).collect::<Result<Vec<_>>>()?;
        let of_objective = Objective::named(self.text("objective"))?.group;
        self.own(&Vec::from_iter(measures.iter().filter_map(Measure::group).chain(of_objective)))
    }

    fn choose_updaters(&self) -> Result<Vec<Updater>> {
        let named = |name: &str| {
            let found = UPDATERS.iter().find(|(_, known)| *known == name).map(|&(updater, _)| updater);
            found.ok_or_else(|| Error::Parameter(format!("Unknown tree updater {name:.60}")))
        };
        match (self.text("updater"), self.text("tree_method")) {
            ("", "exact") => Ok(vec![Updater::Exact, Updater::Prune]),
            ("", "approx") => Ok(vec![Updater::Approx]),
            ("", _) => Ok(vec![Updater::Hist]),
            (names, _) => names.split(',').map(named).collect(),
        }
    }

    /// Acts on, refuses or warns of the `keys` that were just given.
    fn heed(&mut self, keys: &BTreeSet<&str>) -> Result<()> {
        ensure!(!keys.contains("gpu_id"), Parameter, "`gpu_id` has been removed since 3.1. Use `device` instead.");
        self.choose_device()?;
        if keys.contains("booster") && self.is_linear() {
            log::warn("`booster=gblinear` is deprecated and support will be removed in a future release.");
        }
        if keys.contains("updater") && !self.is_linear() {
            warn_once!("You have manually specified the `updater` parameter, so `tree_method` is ignored.");
        }
        if !self.is("validate_parameters") {
            return Ok(());
        }
        let spaced = keys.iter().find(|key| key.contains(char::is_whitespace));
        ensure!(spaced.is_none(), Parameter, "Invalid parameter \"{}\" contains whitespace.", spaced.unwrap_or(&""));
        let is_used =
            |key: &str| ["eval_metric", "verbosity"].contains(&key) || self.values.contains_key(main_name(key));
        let unused = Vec::from_iter(keys.iter().filter(|key| !is_used(key)).map(|key| format!("\"{key}\"")));
        if !unused.is_empty() {
            log::warn(&format!("\nParameters: {{ {} }} are not used.\n", unused.join(", ")));
        }
        Ok(())
    }

    fn choose_device(&mut self) -> Result<()> {
        let device = self.text("device");
        let (kind, ordinal) = device.split_once(':').unwrap_or((device, "0"));
        let is_known = device == "cpu" || matches!(kind, "cuda" | "gpu") && ordinal.parse::<u16>().is_ok();
        ensure!(
            is_known,
            Parameter,
            "Invalid argument for `device`: expected `cpu`, `cuda` or `cuda:<ordinal>`, not `{device:.60}`."
        );
        if device == "cpu" {
            return Ok(());
        }
        if let Err(lack) = find_device() {
            ensure!(!self.is("fail_on_invalid_gpu_id"), Unsupported, "{lack}");
            log::warn(&format!("Device is changed from GPU to CPU, as {lack}."));
            self.given.remove("device");
            self.values.insert("device", "cpu".into());
            return Ok(());
        }
        let advice = "only the first visible GPU is used, so choose it with CUDA_VISIBLE_DEVICES";
        ensure!(ordinal.parse() == Ok(0), Unsupported, "`device={device}` is not supported: {advice}");
        self.values.insert("device", "cuda:0".into());
        Ok(())
    }

    /// The value of a parameter; "" unless it is owned.
    pub fn text(&self, name: &str) -> &str {
        self.values.get(name).map_or("", String::as_str)
    }

    /// The value of a parameter; its type's default unless it is owned.
    pub fn get<T: FromStr + Default>(&self, name: &str) -> T {
        self.text(name).parse().unwrap_or_default()
    }

    /// That of a parameter that XGBoost holds as an `f32`.
    pub fn float(&self, name: &str) -> f64 {
        self.get::<f32>(name).into()
    }

    pub fn is(&self, name: &str) -> bool {
        self.text(name) == "1"
    }

    pub fn list<T: FromStr>(&self, name: &str) -> Vec<T> {
        items(self.text(name)).flat_map(str::parse).collect()
    }

    pub fn is_linear(&self) -> bool {
        self.text("booster") == "gblinear"
    }

    pub fn has_dropout(&self) -> bool {
        self.is("one_drop") || self.float("rate_drop") > 0.0 || self.float("skip_drop") > 0.0
    }

    /// Whether `scale_pos_weight` becomes the engine's class weights. Otherwise it goes into the rows' weights, which
    /// can't differ between the targets.
    pub fn weighs_classes(&self, targets: usize) -> bool {
        targets > 1 && self.text("objective").contains("logi") && self.float("scale_pos_weight") != 1.0
    }

    pub fn objective(&self) -> &'static Objective {
        Objective::named(self.text("objective")).expect("it was checked")
    }

    pub fn threads(&self) -> usize {
        log::threads(self.get("nthread"))
    }

    /// The values of a `group`, each under its name and any alias, and `more`.
    pub fn document(&self, group: &Group, more: &[(&'static str, String)]) -> (&'static str, Value<'static>) {
        let value = |it: &Parameter| self.values.get(it.name).map_or(it.default, String::as_str).to_owned();
        let mut members = BTreeMap::from_iter(group.parameters.iter().map(|it| (it.name, value(it))));
        for (alias, name) in
            ALIASES.into_iter().filter(|&(alias, _)| alias != "updater_seq" || group.name == METHOD.name)
        {
            members.extend(members.get(name).cloned().map(|value| (alias, value)));
        }
        members.extend(more.iter().cloned());
        (group.name, Value::object(members.into_iter().map(|(key, value)| (key, Value::Text(value.into())))))
    }

    /// Takes the values of a `group` from the object `holder`, if it has that.
    pub fn read(&mut self, holder: &Value, group: &Group) -> Result<()> {
        let Some(stored) = holder.find(group.name) else { return Ok(()) };
        for parameter in group.parameters {
            // Files from other releases lack some, and one that is a default is not to outlive its group.
            match stored.optional(parameter.name, Value::text)?.map(|text| parameter.spell(text)).transpose()? {
                Some(text) if text != parameter.default => self.given.insert(parameter.name.into(), text),
                _ => self.given.remove(parameter.name),
            };
        }
        Ok(())
    }
}
