//! Finding columns by name, and quoting a file's text in messages.

use std::borrow::Cow;
use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::Fault;
use crate::base::error::first_few;

/// The names of a file's columns.
#[derive(Clone, Default)]
pub(super) struct ColumnNames {
    names: Vec<String>,
    exact: HashMap<String, usize>,
    /// By lower-case name; `None` where several columns share it.
    caseless: HashMap<String, Option<usize>>,
}

impl ColumnNames {
    /// Fails with the first two columns that have the same name.
    pub fn new(names: Vec<String>) -> Result<Self, [usize; 2]> {
        let (mut exact, mut caseless) = (HashMap::new(), HashMap::new());
        for (column, name) in names.iter().enumerate() {
            if let Some(earlier) = exact.insert(name.clone(), column) {
                return Err([earlier, column]);
            }
            caseless.entry(name.to_lowercase()).and_modify(|found| *found = None).or_insert(Some(column));
        }
        Ok(Self { names, exact, caseless })
    }

    pub fn all(&self) -> &[String] {
        &self.names
    }

    /// Every column but an unnamed first one, which is how pandas and R save their row numbers.
    pub fn named(&self) -> std::ops::Range<usize> {
        usize::from(self.names.first().is_some_and(String::is_empty))..self.names.len()
    }

    /// The column called `name`, or else the only one that differs from it in letter case alone.
    pub fn find(&self, name: &str) -> Option<usize> {
        let name = composed(name.trim());
        self.exact.get(&*name).copied().or_else(|| *self.caseless.get(&name.to_lowercase())?)
    }

    /// Like [`Self::find`]; `purpose` says in the message what the column is wanted for.
    pub fn require(&self, name: &str, purpose: &str) -> Result<usize, Fault> {
        self.find(name).ok_or_else(|| format!("there is no column {} {purpose}; {}", quoted(name), self.listing()))
    }

    pub fn listing(&self) -> String {
        const SHOWN: usize = 40;
        format!("the columns are {}", first_few(self.names.iter().map(|name| quoted(name)), SHOWN))
    }
}

/// One spelling for accented letters, which some systems store as a letter and a separate mark.
pub(super) fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfc().collect::<String>().into() }
}

/// `text` as a message shows it: in quotes, with control characters escaped, and cut if it is long.
pub(super) fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
