//! Feature names.

use std::collections::HashSet;

use ferroboost::internals::ensure;
use ferroboost::{Error, Result};

use crate::log::warning;

pub fn default(features: usize) -> Vec<String> {
    (0..features).map(|feature| format!("Column_{feature}")).collect()
}

/// The `given` names, as a model file can hold them.
pub fn checked(given: &[impl AsRef<str>], features: usize) -> Result<Vec<String>> {
    ensure!(
        given.len() == features,
        Argument,
        "Size of feature_names error: {} names for {features} features",
        given.len()
    );
    let names = Vec::from_iter(given.iter().map(|name| name.as_ref().replace([' ', '\t', '\r', '\n'], "_")));
    if let Some(name) = names.iter().find(|name| name.contains(['"', ',', ':', '[', ']', '{', '}'])) {
        return Err(Error::Argument(format!("Do not support special JSON characters in feature name. Found: {name}")));
    }
    let mut seen = HashSet::new();
    for (feature, name) in names.iter().enumerate() {
        ensure!(!name.is_empty(), Argument, "The name of feature {feature} is empty, which a model file can't hold");
        ensure!(seen.insert(name), Argument, "Feature ({name}) appears more than one time.");
    }
    if names.iter().zip(given).any(|(name, given)| name != given.as_ref()) {
        warning!("Found whitespace in feature_names, replace with underlines");
    }
    Ok(names)
}

/// Both lists, with a prefix on each of the `added` names that is taken.
pub fn joined(own: &[String], added: &[String]) -> Vec<String> {
    let (mut names, mut taken) = (own.to_vec(), HashSet::<String>::from_iter(own.iter().cloned()));
    for name in added {
        let mut choices = [name.clone()].into_iter().chain((2..).map(|number: usize| format!("D{number}_{name}")));
        let free = choices.find(|choice| taken.insert(choice.clone())).expect("there is no end to the choices");
        if free != *name {
            warning!("The feature name {name} is taken, so the added feature is called {free}");
        }
        names.push(free);
    }
    names
}
