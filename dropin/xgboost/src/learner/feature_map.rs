//! The names and types by which dumps and scores show the features.

use std::borrow::Cow;
use std::path::Path;

use ferroboost::internals::ensure;
use ferroboost::{Error, Result};

use super::Learner;
use crate::data::info::check_feature_type;

/// Either list may be shorter than the features.
#[derive(Default)]
pub struct FeatureMap {
    pub names: Vec<String>,
    pub types: Vec<String>,
}

impl FeatureMap {
    pub fn new(names: Vec<String>, types: Vec<String>) -> Result<Self> {
        types.iter().try_for_each(|name| check_feature_type(name)).map(|()| Self { names, types })
    }

    /// From a file with a line for each feature: its number, its name and its type. An empty `path` is no file.
    pub fn load(path: &str) -> Result<Self> {
        if path.is_empty() {
            return Ok(Self::default());
        }
        let text = std::fs::read_to_string(path).map_err(Error::io(Path::new(path)))?;
        let (mut names, mut types) = (Vec::new(), Vec::new());
        for (line, number) in
            text.trim_start_matches('\u{feff}').lines().zip(1..).filter(|(line, _)| !line.trim().is_empty())
        {
            let (index, rest) = line.trim().split_once(char::is_whitespace).unwrap_or_default();
            let (name, kind) = rest.rsplit_once(char::is_whitespace).unwrap_or_default();
            let is_next = index.parse() == Ok(names.len()) && !kind.is_empty();
            ensure!(is_next, Format, "{path}: line {number} must have the number {}, a name and a type", names.len());
            names.push(name.trim().into());
            types.push(kind.into());
        }
        Self::new(names, types)
    }

    /// These, or else those that `learner` has, which it took before it knew its features.
    pub fn or_those_of(self, learner: &Learner) -> Result<Self> {
        if !self.names.is_empty() {
            return Ok(self);
        }
        let (names, types, features) = (&learner.model.feature_names, &learner.model.feature_types, learner.features());
        for (noun, given) in [("names", names.len()), ("types", types.len())] {
            ensure!(
                given == 0 || given == features,
                Data,
                "Incorrect number of feature {noun}: {given} for {features} features."
            );
        }
        Ok(Self { names: names.clone(), types: types.clone() })
    }

    pub fn name(&self, feature: usize) -> Cow<'_, str> {
        self.names.get(feature).map_or_else(|| format!("f{feature}").into(), Cow::from)
    }

    pub fn kind(&self, feature: usize) -> &str {
        self.types.get(feature).map_or("q", String::as_str)
    }
}
