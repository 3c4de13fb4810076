//! Codes for the values of a text column.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use unicode_normalization::UnicodeNormalization;

use super::Fault;
use super::names::{composed, quoted};
use super::share::of_others;
use crate::collective::Group;

/// The categories of one column, each with its code.
#[derive(Default)]
pub(super) struct Categories {
    codes: HashMap<String, usize>,
}

impl Categories {
    /// The code of `text`, which gets the next one if it is new.
    pub fn add(&mut self, text: &str) -> usize {
        let (name, next) = (canonical(text), self.codes.len());
        let known = self.codes.get(&*name).copied();
        known.unwrap_or_else(|| *self.codes.entry(name.into_owned()).or_insert(next))
    }

    /// Adds those that the other workers have met.
    pub fn pool(&mut self, group: &Group) -> crate::Result<()> {
        for name in of_others(group, || Vec::from_iter(self.codes.keys().cloned()))?.into_iter().flatten() {
            let next = self.codes.len();
            self.codes.entry(name).or_insert(next);
        }
        Ok(())
    }

    /// The names in byte order, so that the order of the rows does not decide them, and each code's place among them.
    pub fn into_sorted(self) -> (Vec<String>, Vec<usize>) {
        let mut sorted = Vec::from_iter(self.codes);
        sorted.sort_unstable();
        let mut places = vec![0; sorted.len()];
        sorted.iter().enumerate().for_each(|(place, &(_, code))| places[code] = place);
        (sorted.into_iter().map(|(name, _)| name).collect(), places)
    }
}

/// The categories that a model or a training table has numbered.
#[derive(Default)]
pub(super) struct KnownCategories {
    pub names: Arc<[String]>,
    /// By name without its padding, which a field never has. The second code is that of another such name.
    exact: HashMap<String, (usize, Option<usize>)>,
    /// The same, by [`canonical`] name.
    loose: HashMap<String, (usize, Option<usize>)>,
}

impl KnownCategories {
    pub fn new(names: &Arc<[String]>) -> Self {
        let (mut exact, mut loose) = (HashMap::new(), HashMap::new());
        for (code, name) in names.iter().map(|name| name.trim()).enumerate() {
            for (codes, key) in [(&mut exact, name.to_owned()), (&mut loose, canonical(name).into_owned())] {
                codes.entry(key).and_modify(|(_, other)| *other = Some(code)).or_insert((code, None));
            }
        }
        Self { names: names.clone(), exact, loose }
    }

    /// The code of `text`, or NaN if it has none.
    pub fn code(&self, text: &str) -> Result<f64, Fault> {
        match self.exact.get(text).or_else(|| self.loose.get(&*canonical(text))) {
            None => Ok(f64::NAN),
            Some(&(code, None)) => Ok(code as f64),
            Some(&(code, Some(other))) => Err(format!(
                "{} could be the model's category {} or {}, as a field's padding and spelling are not kept",
                quoted(text),
                quoted(&self.names[code]),
                quoted(&self.names[other])
            )),
        }
    }
}

/// Two of `names` that may be one category, typed in two ways: in another letter case or width, or with a full stop.
pub(super) fn look_alikes(names: &[String]) -> Option<[&str; 2]> {
    let mut seen = HashMap::new();
    names.iter().find_map(|name| {
        let key = String::from_iter(name.nfkc()).trim_end_matches('.').to_lowercase();
        seen.insert(key, name).map(|earlier| [earlier.as_str(), name])
    })
}

/// Undoes what programs change when they save a value again: `true` to `TRUE`, `12` to `12.0`, and accents.
pub(super) fn canonical(text: &str) -> Cow<'_, str> {
    let truth = ["true", "false"].into_iter().find(|word| text.eq_ignore_ascii_case(word));
    let whole = || text.strip_suffix(".0").filter(|digits| digits.parse::<i64>().is_ok());
    composed(truth.or_else(whole).unwrap_or(text))
}
