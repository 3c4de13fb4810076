//! A model from its text. The engine reads and checks the forest; what it leaves out is picked up here.

use std::str::FromStr;
use std::sync::OnceLock;

use ferroboost::internals::ensure;
use ferroboost::internals::lightgbm::{read, recognises};
use ferroboost::{Error, Result};

use super::json::number;
use super::{Ensemble, Header, Notes};
use crate::config::{Config, Given, Key, Value};
use crate::log::warning;

const END: &str = "\nend of parameters";

impl Ensemble {
    pub fn from_text(text: &[u8]) -> Result<Self> {
        ensure!(recognises(text), Format, "Unknown model format or submodel type: the first line is not \"tree\"");
        // What Python appends is its own to read.
        let end = memchr::memmem::find(text, END.as_bytes()).map_or(text.len(), |at| at + END.len());
        let (mut forest, text) = (read(&text[..end])?, String::from_utf8_lossy(text[..end].trim_ascii_end()));
        let mut lines = text.lines().map(str::trim_ascii_end).peekable();
        let mut header = Header::default();
        while let Some(line) = lines.next_if(|line| !line.starts_with("Tree=") && *line != "end of trees") {
            match line.split_once('=') {
                Some((key @ "label_index", value)) => header.label_index = list(key, value)?.pop().unwrap_or(0),
                Some(("objective", value)) => header.objective = value.into(),
                Some((key @ "feature_names", value)) => header.names = list(key, value)?.into(),
                Some((key @ "monotone_constraints", value)) => header.monotone = list(key, value)?,
                Some((key @ "feature_infos", value)) => header.infos = list(key, value)?,
                _ => {}
            }
        }
        let fits = header.infos.len() == forest.features && header.names.len() == forest.features;
        ensure!(
            fits,
            Format,
            "Wrong size of feature_infos or feature_names: the model has {} features",
            forest.features
        );
        let mut notes = Vec::new();
        while let Some(line) = lines.next_if(|line| *line != "end of trees" && *line != "feature importances:") {
            match (line.split_once('='), notes.last_mut()) {
                (Some(("Tree", _)), _) => notes.push(Notes { shrinkage: 1.0, decisions: Vec::new() }),
                (Some((key @ "shrinkage", value)), Some(own)) => own.shrinkage = list(key, value)?.pop().unwrap_or(1.0),
                (Some((key @ "decision_type", value)), Some(own)) => own.decisions = list(key, value)?,
                _ => {}
            }
        }
        let splits = forest.trees.iter().map(|tree| tree.nodes.len() / 2);
        ensure!(splits.eq(notes.iter().map(|it| it.decisions.len())), Format, "a tree's decision_type is malformed");
        let block = lines.skip_while(|line| *line != "parameters:").skip(1).take_while(|line| *line != &END[1..]);
        header.loaded_parameters = block.filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect();
        let splits = forest.trees.iter_mut().flat_map(|tree| &mut tree.nodes).flat_map(|node| &mut node.split);
        splits.for_each(|split| split.gain = f64::from(split.gain as f32));
        Ok(Self { forest, notes, header, compiled: OnceLock::new() })
    }

    /// The parameters that it was loaded with, as JSON of their types.
    pub fn loaded_parameters(&self) -> String {
        let lines = self.header.loaded_parameters.lines();
        let pairs = lines.filter_map(|line| line.strip_prefix('[')?.strip_suffix(']')?.split_once(": "));
        let entry = |(name, text): (&str, &str)| {
            let Some(key) = Key::find(name).filter(|key| key.name == name) else {
                warning!("Ignoring unrecognized parameter '{name}' found in model string.");
                return None;
            };
            (!text.is_empty()).then(|| format!("\"{name}\": {}", typed(key, text).unwrap_or_else(|| quoted(text))))
        };
        format!("{{{}}}", Vec::from_iter(pairs.filter_map(entry)).join(","))
    }
}

fn list<T: FromStr>(key: &str, text: &str) -> Result<Vec<T>> {
    let unfit = |word: &str| Error::Format(format!("{key} in the model can't hold {word:.40}"));
    text.split(' ').filter(|word| !word.is_empty()).map(|word| word.parse().map_err(|_| unfit(word))).collect()
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// `None` if it is best left as text.
fn typed(key: &Key, text: &str) -> Option<String> {
    let array = |items: Option<Vec<String>>| items.map(|items| format!("[{}]", items.join(",")));
    let real = |text: &str| {
        let value = text.parse::<f64>().ok()?;
        Some(if value.abs() < 1e15 { value.to_string() } else { number(value) })
    };
    match (key.name, &key.default) {
        ("interaction_constraints", _) => {
            let config = Config::default().with(&Given::parse(&format!("{}={text}", key.name)).ok()?).ok()?;
            Some(serde_json::Value::from(config.interactions().ok()?).to_string())
        }
        ("categorical_feature" | "ignore_column", _) | (_, Value::Ints(_) | Value::Reals(_)) => {
            array(text.split(',').map(real).collect())
        }
        (_, Value::Texts(_)) => array(Some(text.split(',').map(quoted).collect())),
        (_, Value::Flag(_)) => Some((text == "1").to_string()),
        (_, Value::Int(_) | Value::Real(_)) => real(text),
        (_, Value::Text(_)) => None,
    }
}
