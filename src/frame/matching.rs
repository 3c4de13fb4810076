//! Finding in a frame the features of a model or a dataset, and giving categories the codes that they have there.

use std::collections::HashMap;
use std::sync::Arc;

use super::categories::number_in;
use super::column::Column;
use super::reader::Lane;
use super::{CategoryNames, Frame};
use crate::base::error::{ensure, first_few};
use crate::model::formats::lightgbm::{UNPLACED, writable};
use crate::{Dataset, Error, Forest, Result};

/// What becomes of a category that has no code yet.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unseen {
    Missing,
    /// It gets a code after the known ones, in byte order, so that the order of the rows does not decide it.
    Appended,
}

/// The columns that something reads.
pub(super) struct Features<'a> {
    /// What that is, for messages.
    pub of: &'static str,
    pub count: usize,
    /// One for each, or none at all.
    pub names: &'a [String],
    pub categories: &'a CategoryNames,
}

impl<'a> Features<'a> {
    pub fn of_dataset(data: &'a Dataset) -> Self {
        Self { of: "reference", count: data.features(), names: data.feature_names(), categories: data.category_names() }
    }

    pub fn of_forest(forest: &'a Forest) -> Result<Self> {
        ensure!(
            !forest.attributes.contains_key(UNPLACED),
            Unsupported,
            "the model was trained by LightGBM on a data frame's categories, and its file does not show which column \
             had each list of them; score a matrix that holds each category's code instead"
        );
        Ok(Self {
            of: "model",
            count: forest.features,
            names: &forest.feature_names,
            categories: &forest.category_names,
        })
    }

    /// The column of each feature: by name if both sides have names, and otherwise by position.
    pub fn find_in<'f>(&self, frame: &'f Frame) -> Result<Vec<&'f Column>> {
        let Self { of, count, .. } = *self;
        if self.names.is_empty() || !frame.has_names() {
            let cols = frame.cols();
            ensure!(cols == count, Argument, "the frame has {cols} columns, but the {of} has {count} features");
            return Ok(frame.columns.iter().collect());
        }
        // `None` where several columns share a name.
        let index = |key: &dyn Fn(&str) -> String| {
            let mut columns = HashMap::new();
            for column in &frame.columns {
                columns.entry(key(&column.name)).and_modify(|found| *found = None).or_insert(Some(column));
            }
            columns
        };
        // LightGBM's models have underscores where the columns had spaces.
        let (exact, renamed) = (index(&str::to_owned), std::cell::LazyCell::new(|| index(&writable)));
        let find = |name: &String| match exact.get(name).or_else(|| renamed.get(name)) {
            Some(found) => found.ok_or_else(|| Error::Data(format!("several columns are named {name:?}"))),
            None => Err(Error::Data(format!("the frame lacks the {of}'s feature {name:?}; {}", listing(frame)))),
        };
        self.names.iter().map(find).collect()
    }

    /// What `column` holds for `feature`, and under [`Unseen::Appended`] the names that its codes then have.
    pub fn read(&self, feature: usize, column: &Column, unseen: Unseen) -> Result<(Lane, Option<Arc<[String]>>)> {
        let label = label_of(&column.name, feature);
        let Some(known) = self.categories.get(&feature) else {
            return Ok((column.as_numbers(&label, &format!("the {} has numbers there", self.of))?, None));
        };
        let found = column.categories(&label)?;
        // Most likely they are codes, which would all pass for unseen categories.
        if let (false, [number, ..], [name, ..]) = (column.is_categorical(), &found.names[..], &known[..]) {
            ensure!(
                known.iter().any(|name| number_in(name).is_some()),
                Data,
                "column {label} holds numbers such as {number}, but the {} has categories such as {name:?} there",
                self.of
            );
        }
        let mut codes = codes_of(&found.names, known);
        let names = (unseen == Unseen::Appended).then(|| {
            let mut new = Vec::from_iter((0..codes.len()).filter(|&place| codes[place].is_nan()));
            new.sort_unstable_by_key(|&place| &found.names[place]);
            new.iter().zip(known.len()..).for_each(|(&place, code)| codes[place] = code as f64);
            known.iter().chain(new.iter().map(|&place| &found.names[place])).cloned().collect()
        });
        Ok((found.into_lane(codes), names))
    }
}

/// What messages call a column.
pub(super) fn label_of(name: &str, col: usize) -> String {
    if name.is_empty() { col.to_string() } else { format!("{name:?}") }
}

/// The code of each of `names`, or NaN.
fn codes_of(names: &[String], known: &[String]) -> Vec<f64> {
    let places: HashMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();
    let mut codes = vec![f64::NAN; names.len()];
    for (code, name) in known.iter().enumerate() {
        // Other libraries write the number 12 as `12.0`.
        let whole = || places.get(name.strip_suffix(".0").filter(|digits| digits.parse::<i64>().is_ok())?);
        match (places.get(name.as_str()), whole()) {
            (Some(&place), _) => codes[place] = code as f64,
            (None, Some(&place)) if codes[place].is_nan() => codes[place] = code as f64,
            _ => {}
        }
    }
    codes
}

fn listing(frame: &Frame) -> String {
    const SHOWN: usize = 40;
    format!("its columns are {}", first_few(frame.columns.iter().map(|column| format!("{:?}", column.name)), SHOWN))
}
