//! Codes for the values of a text column.

use std::borrow::Cow;
use std::collections::HashMap;

use super::names::composed;

/// The categories of one column, each with its code.
#[derive(Default)]
pub(super) struct Categories {
    codes: HashMap<String, usize>,
}

impl Categories {
    /// The categories that a model or a training table has numbered.
    pub fn known(names: &[String]) -> Self {
        Self { codes: names.iter().map(|name| canonical(name).into_owned()).zip(0..).collect() }
    }

    /// The code of `text`, or NaN if it has none.
    pub fn code(&self, text: &str) -> f64 {
        self.codes.get(&*canonical(text)).map_or(f64::NAN, |&code| code as f64)
    }

    /// The code of `text`, which gets the next one if it is new.
    pub fn add(&mut self, text: &str) -> f64 {
        let (name, next) = (canonical(text), self.codes.len());
        let known = self.codes.get(&*name).copied();
        known.unwrap_or_else(|| *self.codes.entry(name.into_owned()).or_insert(next)) as f64
    }

    /// The names in byte order, with `codes` renumbered to match, so that the order of the rows does not decide them.
    pub fn into_sorted<'a>(self, codes: impl IntoIterator<Item = &'a mut f64>) -> Vec<String> {
        let mut sorted = Vec::from_iter(self.codes);
        sorted.sort_unstable();
        let mut renumbered = vec![0.0; sorted.len()];
        sorted.iter().enumerate().for_each(|(new, &(_, old))| renumbered[old] = new as f64);
        codes.into_iter().filter(|code| !code.is_nan()).for_each(|code| *code = renumbered[*code as usize]);
        sorted.into_iter().map(|(name, _)| name).collect()
    }
}

/// Undoes what programs change when they save a value again: `true` to `TRUE`, `12` to `12.0`, and accents.
pub(super) fn canonical(text: &str) -> Cow<'_, str> {
    let truth = ["true", "false"].into_iter().find(|word| text.eq_ignore_ascii_case(word));
    let whole = || text.strip_suffix(".0").filter(|digits| digits.parse::<i64>().is_ok());
    composed(truth.or_else(whole).unwrap_or(text))
}
