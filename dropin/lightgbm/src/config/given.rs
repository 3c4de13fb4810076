//! A string of parameters, taken apart.

use std::collections::BTreeMap;

use ferroboost::{Error, Result};

use super::keys::{Key, integer};
use crate::log::{self, warning};

/// The text that each main name is given. It is never empty.
pub struct Given<'a>(pub(super) BTreeMap<&'static str, &'a str>);

impl<'a> Given<'a> {
    /// Also sets the log's level, if `text` names one, and then warns of what is ignored.
    pub fn parse(text: &'a str) -> Result<Self> {
        let unquoted = |text: &'a str| text.trim_matches(['"', '\'']);
        let pairs = text.split_ascii_whitespace().map(|token| token.split_once('=').unwrap_or((token, "")));
        let pairs = Vec::from_iter(pairs.map(|(name, value)| (unquoted(name), unquoted(value))));
        let named = |name| pairs.iter().find(|pair| pair.0 == name && !pair.1.is_empty());
        if let Some((name, value)) = named("verbosity").or_else(|| named("verbose")) {
            let unfit = || Error::Parameter(format!("Parameter {name} should be of type int, got \"{value}\""));
            log::set_verbosity(integer(value).ok_or_else(unfit)?);
        }
        let mut known = Vec::new();
        for (name, value) in pairs.into_iter().filter(|(name, _)| !name.is_empty()) {
            match Key::find(name) {
                Some(key) => known.push((key.name, name, value)),
                None => warning!("Unknown parameter: {name}"),
            }
        }
        known.sort_by_key(|&(main, name, _)| (main, name != main, name.len(), name));
        let mut given = BTreeMap::new();
        for rivals in known.chunk_by(|a, b| a.0 == b.0) {
            let (main, winner, value) = rivals[0];
            let how = if winner == main { String::new() } else { format!(" with {winner}") };
            for (_, name, other) in &rivals[1..] {
                warning!("{main} is set{how}={value}, {name}={other} will be ignored. Current value: {main}={value}");
            }
            given.extend((!value.is_empty()).then_some((main, value)));
        }
        Ok(Self(given))
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }
}
