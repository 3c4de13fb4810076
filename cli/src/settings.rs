//! Parameters, from a file and from the command line.

use std::io::Read;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use ferroboost::{Error, Params, Result};
use serde_json::{Map, Value};

const DEFAULT_ROUNDS: usize = 100;
const MAX_FILE_BYTES: usize = 1 << 26;

/// The one parameter whose value may have spaces and any sign.
const FOLDER: &str = "cache_dir";

#[derive(Args)]
pub struct Parameters {
    /// Parameters, such as learning_rate=0.05 or metrics=auc,log_loss.
    #[arg(value_name = "KEY=VALUE")]
    pairs: Vec<String>,
    /// A file of parameters: lines of `key = value`, or a JSON object. Those on the command line win.
    #[arg(long = "params", value_name = "FILE")]
    pub file: Option<PathBuf>,
}

/// Keys and values that have been checked, of which the later win.
#[derive(Default)]
pub struct Settings {
    pairs: Vec<(String, String)>,
    rounds: Option<NonZeroUsize>,
}

impl Parameters {
    pub fn read(&self) -> Result<Settings> {
        let mut settings = self.file.as_deref().map(read_file).transpose()?.unwrap_or_default();
        let mut own = Settings::default();
        for text in &self.pairs {
            match text.split_once('=') {
                // The shell has taken the quotes off.
                Some((FOLDER, path)) if !path.contains(['=', '"']) => own.add(FOLDER, path)?,
                _ => own.add_folder(text)?.split_whitespace().try_for_each(|pair| own.add_pair(pair))?,
            }
        }
        settings.pairs.extend(own.pairs);
        Ok(Settings { rounds: own.rounds.or(settings.rounds), ..settings })
    }
}

impl Settings {
    /// `base`, with these set.
    pub fn over(&self, mut base: Params) -> Result<Params> {
        self.keys_and_values().try_for_each(|(key, value)| base.set(key, value)).map(|()| base)
    }

    pub fn gives(&self, key: &str) -> bool {
        self.pairs.iter().any(|(given, _)| given == key)
    }

    /// The value of `--rounds` if there is one, or else of the key.
    pub fn rounds(&self, flag: Option<NonZeroUsize>) -> usize {
        flag.or(self.rounds).map_or(DEFAULT_ROUNDS, NonZeroUsize::get)
    }

    fn keys_and_values(&self) -> impl Iterator<Item = (&str, &str)> {
        self.pairs.iter().filter(|(key, _)| key != "rounds").map(|(key, value)| (&**key, &**value))
    }

    /// Takes a folder that is given in quotes out of `line`, and gives the rest.
    fn add_folder(&mut self, line: &str) -> Result<String> {
        let quoted = line.split_once(FOLDER).filter(|(before, _)| !before.contains('#')).and_then(|(before, rest)| {
            let value = rest.trim_start().strip_prefix('=')?.trim_start();
            let quote = value.chars().next().filter(|first| ['"', '\''].contains(first))?;
            value[1..].split_once(quote).map(|(path, after)| (path, format!("{before} {after}")))
        });
        quoted.map_or_else(|| Ok(line.into()), |(path, rest)| self.add(FOLDER, path).map(|()| rest))
    }

    fn add_pair(&mut self, pair: &str) -> Result<()> {
        let malformed = || Error::Parameter(format!("`{pair:.80}` is not of the form key=value"));
        let (key, value) = pair.split_once('=').ok_or_else(malformed)?;
        self.add(key, value)
    }

    fn add(&mut self, key: &str, value: &str) -> Result<()> {
        if key == "rounds" {
            let refusal = |_| Error::Parameter(format!("rounds={value:.80} must be a whole number of at least 1"));
            self.rounds = Some(value.parse().map_err(refusal)?);
        } else {
            Params::default().set(key, value)?;
        }
        match self.pairs.iter().find(|(given, _)| given == key) {
            Some((_, earlier)) if earlier != value => {
                Err(Error::Parameter(format!("`{key}` is given twice, as {earlier} and as {value}")))
            }
            Some(_) => Ok(()),
            None => {
                self.pairs.push((key.into(), value.into()));
                Ok(())
            }
        }
    }
}

fn read_file(path: &Path) -> Result<Settings> {
    let (mut text, mut settings) = (String::new(), Settings::default());
    let in_file = |place: &str, cause: String| Error::Parameter(format!("{}{place}: {cause}", path.display()));
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_string(&mut text))
        .map_err(|cause| Error::Io { path: path.into(), cause })?;
    if text.len() > MAX_FILE_BYTES {
        return Err(in_file("", format!("a file of parameters is limited to {} MiB", MAX_FILE_BYTES >> 20)));
    }
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    if text.trim().is_empty() {
        return Err(in_file("", "the file is empty".into()));
    }
    if text.trim_start().starts_with('{') {
        let object: Map<String, Value> = serde_json::from_str(&text).map_err(|cause| in_file("", cause.to_string()))?;
        let mut given = object.iter().filter(|(_, value)| !value.is_null());
        let added = given.try_for_each(|(key, value)| settings.add(key, &spelled(value)));
        added.map_err(|error| in_file("", error.to_string()))?;
    } else {
        for (line, number) in text.split(['\n', '\r']).zip(1_usize..) {
            let pairs = settings.add_folder(line).map(|rest| pairs_on(&rest));
            let added = pairs.and_then(|pairs| pairs.split_whitespace().try_for_each(|pair| settings.add_pair(pair)));
            added.map_err(|error| in_file(&format!(", line {number}"), error.to_string()))?;
        }
    }
    Ok(settings)
}

fn spelled(value: &Value) -> String {
    match value {
        Value::String(text) => text.trim().into(),
        Value::Array(items) => Vec::from_iter(items.iter().map(spelled)).join(","),
        // Python writes a whole number as 31.0 once it has been in an array of floats.
        Value::Number(number) => number.to_string().trim_end_matches(".0").into(),
        other => other.to_string(),
    }
}

/// `line` without its comment, and without the spaces, quotes and brackets that TOML puts around values.
fn pairs_on(line: &str) -> String {
    let bare = line.split('#').next().unwrap_or_default().replace(['"', '\'', '[', ']'], "");
    let closed_up = |text: &str, mark| Vec::from_iter(text.split(mark).map(str::trim)).join(mark);
    closed_up(&closed_up(&bare, "="), ",")
}
