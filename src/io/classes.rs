//! Labels that are words.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::Fault;
use super::categories::canonical;
use super::named::{is_among, is_missing};
use super::names::{ColumnNames, quoted};
use super::share::of_others;
use crate::Forest;
use crate::base::error::{ensure, first_few};
use crate::collective::Group;

/// The most values of a text label. A column with more holds names or notes, and would take a tree for each.
pub const MAX_TEXT_CLASSES: usize = 1 << 12;

/// The key of a model's attribute that lists its classes' names in JSON.
const ATTRIBUTE: &str = "class_names";

/// The values of a text label.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Classes {
    /// What the labels 0, 1, 2, ... stand for. Of two, a logistic model predicts the second's chance.
    pub names: Vec<String>,
}

impl Classes {
    /// Those that [`Self::note_in`] left in `forest`, if they are two or it has an output for each.
    pub fn of(forest: &Forest) -> Option<Self> {
        let names: Vec<String> = serde_json::from_str(forest.attributes.get(ATTRIBUTE)?).ok()?;
        (names.len() == forest.outputs() || names.len() == 2).then_some(Self { names })
    }

    /// Leaves the names among the attributes of `forest`.
    pub fn note_in(&self, forest: &mut Forest) {
        forest.attributes.insert(ATTRIBUTE.into(), serde_json::json!(self.names).to_string());
    }

    /// Refuses a `positive` class that the model these came with does not count as 1.
    pub(super) fn check_positive(&self, positive: Option<&str>) -> crate::Result<()> {
        let agrees = positive.is_none_or(|it| self.names.len() == 2 && self.find(it) == Some(1));
        ensure!(agrees, Argument, "--positive can't change the model's classes, which are {}", self.listing());
        Ok(())
    }

    /// The class of that name, or else the only one that differs from it in letter case alone.
    fn find(&self, name: &str) -> Option<usize> {
        self.index().find(&canonical(name))
    }

    fn index(&self) -> ColumnNames {
        ColumnNames::new(self.names.clone()).unwrap_or_default()
    }

    /// The first few names, quoted.
    pub fn listing(&self) -> String {
        const SHOWN: usize = 20;
        first_few(self.names.iter().map(|name| quoted(name)), SHOWN)
    }
}

/// Numbers the values of a text label as they are met.
#[derive(Default)]
pub(super) struct ClassCoder {
    /// By spelling.
    codes: HashMap<String, usize>,
    /// How many rows have each code.
    rows: Vec<usize>,
    /// Those of the training file, which admit no other.
    known: Option<(Classes, ColumnNames)>,
    /// Whether letter case tells classes apart, and words such as `None` are classes too.
    is_literal: bool,
}

impl ClassCoder {
    pub fn new(is_literal: bool) -> Self {
        Self { is_literal, ..Self::default() }
    }

    pub fn known(classes: &Classes) -> Self {
        Self { known: Some((classes.clone(), classes.index())), ..Self::default() }
    }

    /// `missing` holds the user's words for a missing value.
    pub fn code(&mut self, text: &str, missing: &[String]) -> Result<f32, Fault> {
        if text.is_empty() || is_among(text, missing) {
            return Err("the label is missing".into());
        }
        let (name, next, shown) = (canonical(text), self.codes.len(), || quoted(text));
        if let Some((classes, index)) = &self.known {
            let unknown = || format!("{} is not one of the training file's labels, {}", shown(), classes.listing());
            return index.find(&name).map(|code| code as f32).ok_or_else(unknown);
        }
        match self.codes.get(&*name) {
            Some(&code) => Ok(code as f32),
            None if !self.is_literal && is_missing(text, &[]) => {
                Err(format!("the label is missing; if {} is a class, name the column with --text", shown()))
            }
            None if next == MAX_TEXT_CLASSES => {
                Err(format!("{} is one more than the {MAX_TEXT_CLASSES} values that a text label may have", shown()))
            }
            None => Ok(*self.codes.entry(name.into_owned()).or_insert(next) as f32),
        }
    }

    /// Adds the spellings that the other workers have met, and counts the rows of each among all their `labels`.
    pub fn pool(&mut self, labels: &[f32], group: &Group) -> crate::Result<()> {
        if self.known.is_some() {
            return Ok(());
        }
        self.rows = vec![0; self.codes.len()];
        labels.iter().for_each(|&label| self.rows[label as usize] += 1);
        let own = || Vec::from_iter(self.codes.iter().map(|(name, &code)| (name.clone(), self.rows[code])));
        for (name, rows) in of_others(group, own)?.into_iter().flatten() {
            let code = *self.codes.entry(name).or_insert(self.rows.len());
            self.rows.resize(self.codes.len(), 0);
            self.rows[code] += rows;
        }
        Ok(())
    }

    /// Once they are [pooled](Self::pool), puts the classes in lower-case byte order, and changes `labels` to match.
    /// Also gives two spellings that became one class, if any did; the commonest names it.
    ///
    /// Of two, 1 is then the later, as y, yes, true, on and positive all are, unless `positive` names the other.
    pub fn finish(self, positive: Option<&str>, labels: &mut [f32]) -> Result<(Classes, Option<[String; 2]>), Fault> {
        if let Some((known, _)) = self.known {
            return Ok((known, None));
        }
        let rows = self.rows;
        if rows.len() > MAX_TEXT_CLASSES {
            return Err(format!("the label has more than the {MAX_TEXT_CLASSES} values that a text label may have"));
        }
        let mut spellings = Vec::from_iter(self.codes.iter().map(|(name, &code)| (name.to_lowercase(), name, code)));
        spellings.sort_unstable();
        let mut groups = Vec::from_iter(spellings.chunk_by_mut(|a, b| !self.is_literal && a.0 == b.0));
        groups.iter_mut().for_each(|group| group.sort_by_key(|&(_, _, code)| Reverse(rows[code])));
        let mut classes = Classes { names: groups.iter().map(|group| group[0].1.clone()).collect() };
        match (positive.map(|name| (name, classes.find(name))), &classes.names[..]) {
            (_, [only]) => return Err(format!("every label is {}; a text label has two values or more", quoted(only))),
            (None, _) | (Some((_, Some(1))), [_, _]) => {}
            (Some((_, Some(0))), [_, _]) => {
                classes.names.reverse();
                groups.reverse();
            }
            (Some((positive, _)), _) => {
                let (positive, labels) = (quoted(positive), classes.listing());
                return Err(format!("--positive is {positive}, but the labels are {labels}; it names one of two"));
            }
        }
        let mut renumbered = vec![0.0; rows.len()];
        for (class, group) in groups.iter().enumerate() {
            group.iter().for_each(|&(_, _, code)| renumbered[code] = class as f32);
        }
        labels.iter_mut().for_each(|label| *label = renumbered[*label as usize]);
        Ok((classes, groups.iter().find_map(|group| Some([group[0].1.clone(), group.get(1)?.1.clone()]))))
    }
}
