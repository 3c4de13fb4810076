//! Finding the columns that hold a model's features.

use std::collections::HashMap;

use super::Header;
use super::cell::{Cell, truth};
use crate::io::categories::KnownCategories;
use crate::io::names::{composed, quoted};
use crate::io::origin::Origin;
use crate::model::formats::lightgbm::{UNPLACED, writable};
use crate::{Forest, Result};

impl Header {
    /// The column of each feature of `forest`. If it has no names, they are the `candidates`, in order.
    pub(super) fn columns_for(&self, forest: &Forest, candidates: Vec<usize>) -> Result<Vec<usize>> {
        if forest.attributes.contains_key(UNPLACED) {
            let fault = "the model was trained by LightGBM on a data frame's categories, and its file does not show \
                         which column had each list of them, so values can't be turned into codes; score a LIBSVM \
                         file or a matrix that holds each category's code (pandas' cat.codes) instead";
            return Err(self.fault(fault.into()));
        }
        match &*forest.feature_names {
            [] => {
                self.check_is_not_a_row(forest, &candidates).and_then(|()| self.in_order(candidates, forest.features))
            }
            // A model that was trained without a header has its columns' numbers for names.
            names if self.options.no_header => {
                self.find_features(names).or_else(|_| self.in_order(candidates, names.len()))
            }
            names => self.find_features(names),
        }
    }

    /// The column of each name, or else the only one that LightGBM would give that name, in any letter case.
    pub(super) fn find_features(&self, features: &[String]) -> Result<Vec<usize>> {
        let names = &self.names;
        let mut renamed = HashMap::new();
        for (column, name) in names.all().iter().enumerate() {
            renamed.entry(writable(name).to_lowercase()).and_modify(|found| *found = None).or_insert(Some(column));
        }
        let mut takers = HashMap::new();
        let mut columns = Vec::new();
        for name in features {
            let column = match names.find(name).or_else(|| *renamed.get(&composed(name).to_lowercase())?) {
                Some(column) => column,
                None => self.require(name, "for the model's feature of that name")?,
            };
            if let Some(other) = takers.insert(column, name).filter(|&other| other != name) {
                let [column, other, name] = [&names.all()[column], other, name].map(|name| quoted(name));
                return Err(self.fault(format!("column {column} fits both the features {other} and {name}")));
            }
            columns.push(column);
        }
        Ok(columns)
    }

    fn in_order(&self, columns: Vec<usize>, features: usize) -> Result<Vec<usize>> {
        let found = columns.len();
        if found != features {
            let kind = if self.options.no_header { "features" } else { "unnamed features" };
            let advice = "they are taken in order, so remove any others, and separators that end the lines";
            let advice = if found > features { format!("; {advice}") } else { String::new() };
            return Err(self.fault(format!("{found} columns don't match the model's {features} {kind}{advice}")));
        }
        Ok(columns)
    }

    /// Where no name is looked up, a first row that is taken for the header would be lost without a word.
    fn check_is_not_a_row(&self, forest: &Forest, columns: &[usize]) -> Result<()> {
        let Some(line) = self.line.filter(|_| self.options.header_line.is_none()) else { return Ok(()) };
        let names = &self.names.all()[self.names.named()];
        // This is what pandas calls columns without names, and what we do under `no_header`.
        let are_counted = names.iter().enumerate().all(|(column, name)| *name == column.to_string());
        let is_value = |&(feature, name): &(usize, &String)| {
            let is_category = |known| !KnownCategories::new(known).code(name).is_ok_and(f64::is_nan);
            Cell::of(name, &self.options.missing) != Cell::Word
                || truth(name).is_some()
                || forest.category_names.get(&feature).is_some_and(is_category)
        };
        match columns.iter().map(|&column| &self.names.all()[column]).enumerate().find(is_value) {
            Some((_, name)) if !are_counted => {
                let fault = format!(
                    "{} looks like a value, not a column's name; give --no-header if this is a row to score, or \
                     --header-line {line} if it is the header",
                    quoted(name)
                );
                Err(Origin { path: self.path.clone(), unit: "line", lines: vec![line] }.fault_in_row(0, fault))
            }
            _ => Ok(()),
        }
    }
}
