//! Delimited text. One pass surveys what each column holds, and a second converts the values.

mod cell;
mod convert;
mod date;
mod layout;
mod number;
mod rows;
mod source;
mod survey;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use self::convert::{Coding, Plan};
use self::layout::Layout;
pub use self::number::DecimalMark;
use self::source::Source;
use super::categories::Categories;
use super::classes::ClassCoder;
use super::{Fault, Roles, Table};
use crate::{Error, Forest, Result};

/// The most columns in a CSV file.
pub const MAX_COLUMNS: usize = 1 << 20;

/// The most bytes in one line or row of a CSV file, and so in one field.
pub const MAX_ROW_BYTES: usize = 1 << 26;

/// How a file is written. What is not given is worked out from the file, and is an error where that is in doubt.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CsvOptions {
    /// The byte between fields.
    pub separator: Option<u8>,
    /// The decimal mark. Once it is given, the other mark or a space may group thousands.
    pub decimal: Option<DecimalMark>,
    /// The line, counted from 1, that names the columns.
    pub header_line: Option<usize>,
    /// More words for a missing value, in any letter case.
    pub missing: Vec<String>,
}

/// The text of a CSV file, with its separator and header found.
pub struct CsvFile {
    source: Source,
    layout: Layout,
    options: CsvOptions,
}

impl CsvFile {
    /// Reads the file, which may be a pipe, into memory.
    pub fn open(path: impl AsRef<Path>, options: &CsvOptions) -> Result<Self> {
        let source = Source::read(path.as_ref())?;
        Ok(Self { layout: Layout::find(&source, options)?, source, options: options.clone() })
    }

    /// The line, counted from 1, that names the columns. What is above it is skipped.
    pub fn header_line(&self) -> usize {
        self.source.line_at(self.layout.header_start)
    }

    /// The rows to train on. Text columns become categories, numbered in byte order.
    pub fn training_table(&self, roles: &Roles) -> Result<Table> {
        let columns = roles.locate(&self.layout.names).map_err(self.in_file())?;
        let survey = self.survey(columns.features.iter().copied().chain([columns.label]).chain(columns.weight))?;
        let coding = |column: usize| {
            let coded = columns.categorical.contains(&column) && survey.column(column).has_words();
            let text = coded || columns.text.contains(&column) || survey.column(column).is_text();
            (column, if text { Coding::NewCategories(Categories::default()) } else { Coding::GuessedNumbers })
        };
        let text_label =
            roles.positive.is_some() || columns.text.contains(&columns.label) || survey.column(columns.label).is_text();
        let plan = Plan {
            features: columns.features.iter().copied().map(coding).collect(),
            label: Some(columns.label),
            classes: text_label.then(ClassCoder::default),
            positive: roles.positive.clone(),
            weight: columns.weight,
        };
        self.convert(plan, &survey)
    }

    /// The rows to validate on, with the features, categories and label of `train`, and its weight column if this
    /// file has that too.
    pub fn validation_table(&self, train: &Table) -> Result<Table> {
        let names = &self.layout.names;
        let labels = train.labels().ok_or_else(|| Error::Argument("the training table has no labels".into()))?;
        let plan = Plan {
            features: with_codings(self.find_features(&train.feature_names)?, &train.category_names),
            label: Some(names.require(&labels.name, "for the label").map_err(self.in_file())?),
            classes: labels.classes.as_ref().map(ClassCoder::known),
            positive: labels.classes.as_ref().map(|classes| classes.positive.clone()),
            weight: train.weights.as_ref().and_then(|weights| names.find(&weights.name)),
        };
        self.convert_known(plan, &train.category_names)
    }

    /// The rows for a model to score. Its features are found by name or, if it has no names, taken in order.
    pub fn scoring_table(&self, forest: &Forest) -> Result<Table> {
        let columns = match &*forest.feature_names {
            [] => self.every_column(forest.features)?,
            names => self.find_features(names)?,
        };
        let plan = Plan { features: with_codings(columns, &forest.category_names), ..Plan::default() };
        self.convert_known(plan, &forest.category_names)
    }

    fn convert_known(&self, plan: Plan, category_names: &BTreeMap<usize, Arc<[String]>>) -> Result<Table> {
        let survey = self.survey(plan.number_columns())?;
        Ok(Table { category_names: category_names.clone(), ..self.convert(plan, &survey)? })
    }

    fn find_features(&self, features: &[String]) -> Result<Vec<usize>> {
        let find = |name: &String| self.layout.names.require(name, "for the model's feature of that name");
        features.iter().map(find).collect::<std::result::Result<_, _>>().map_err(self.in_file())
    }

    fn every_column(&self, features: usize) -> Result<Vec<usize>> {
        let columns = self.layout.names.named();
        if columns.len() != features {
            let found = columns.len();
            return Err(self
                .source
                .fault(format!("{found} columns don't match the model's {features} unnamed features")));
        }
        Ok(columns.collect())
    }

    /// For `map_err`: attaches the file's name.
    fn in_file(&self) -> impl Fn(Fault) -> Error {
        |fault| self.source.fault(fault)
    }
}

impl std::fmt::Debug for CsvFile {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "CsvFile({} columns)", self.layout.names.all().len())
    }
}

fn with_codings(columns: Vec<usize>, category_names: &BTreeMap<usize, Arc<[String]>>) -> Vec<(usize, Coding)> {
    let coding = |feature| match category_names.get(&feature) {
        Some(names) => Coding::KnownCategories(Categories::known(names)),
        None => Coding::KnownNumbers,
    };
    columns.into_iter().enumerate().map(|(feature, column)| (column, coding(feature))).collect()
}
