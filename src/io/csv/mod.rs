//! Delimited text. One pass surveys what each column holds, and a second converts the values.

mod cell;
mod convert;
mod date;
mod layout;
mod number;
mod rows;
mod survey;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use self::convert::{Coding, Plan};
use self::layout::Layout;
pub use self::number::DecimalMark;
use self::survey::Survey;
use super::categories::Categories;
use super::classes::ClassCoder;
use super::queries::QueryCoder;
use super::source::Source;
use super::{Fault, Roles, Table};
use crate::{Error, Forest, Result};

/// The most columns in a CSV file.
pub const MAX_COLUMNS: usize = 1 << 20;

/// How a file is written. What is not given is worked out from the file, and is an error where that is in doubt.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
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
        Self::new(Source::read(path.as_ref())?, options)
    }

    pub(super) fn new(source: Source, options: &CsvOptions) -> Result<Self> {
        Ok(Self { layout: Layout::find(&source, options)?, source, options: options.clone() })
    }

    /// The line, counted from 1, that names the columns. What is above it is skipped.
    pub fn header_line(&self) -> usize {
        self.source.line_at(self.layout.header_start)
    }

    /// The rows to train on. Text columns become categories, numbered in byte order.
    pub fn training_table(&self, roles: &Roles) -> Result<Table> {
        let columns = roles.locate(&self.layout.names).map_err(self.in_file())?;
        let survey = self.survey(columns.used())?;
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
            query: columns.query.map(|column| (column, query_coder(&survey, column, columns.text.contains(&column)))),
            position: columns.position,
        };
        self.convert(plan, &survey)
    }

    /// The rows to validate on, with the features, categories, label and query column of `train`, and its weight
    /// column if this file has that too.
    pub fn validation_table(&self, train: &Table) -> Result<Table> {
        if train.feature_names.is_empty() {
            return Err(self
                .source
                .fault("this file is CSV, but the training file is LIBSVM; they must be alike".into()));
        }
        let names = &self.layout.names;
        let require = |name, purpose| names.require(name, purpose).map_err(self.in_file());
        let labels = train.labels().ok_or_else(|| Error::Argument("the training table has no labels".into()))?;
        let mut plan = Plan {
            features: with_codings(self.find_features(&train.feature_names)?, &train.category_names),
            label: Some(require(&labels.name, "for the label")?),
            classes: labels.classes.as_ref().map(ClassCoder::known),
            positive: labels.classes.as_ref().map(|classes| classes.positive.clone()),
            weight: train.weights.as_ref().and_then(|weights| names.find(&weights.name)),
            ..Plan::default()
        };
        let query = train.queries.as_ref().map(|queries| require(&queries.name, "for --query")).transpose()?;
        let survey = self.survey(plan.number_columns().chain(query))?;
        let text_ids = train.queries.as_ref().is_some_and(|queries| queries.are_text);
        plan.query = query.map(|column| (column, query_coder(&survey, column, text_ids)));
        Ok(Table { category_names: train.category_names.clone(), ..self.convert(plan, &survey)? })
    }

    /// The rows for a model to score. Its features are found by name or, if it has no names, taken in order.
    pub fn scoring_table(&self, forest: &Forest) -> Result<Table> {
        let columns = match &*forest.feature_names {
            [] => self.every_column(forest.features)?,
            names => self.find_features(names)?,
        };
        let plan = Plan { features: with_codings(columns, &forest.category_names), ..Plan::default() };
        let survey = self.survey(plan.number_columns())?;
        Ok(Table { category_names: forest.category_names.clone(), ..self.convert(plan, &survey)? })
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

/// A column of numbers must hold integers: as text, ids that a spreadsheet has rounded to 1.2E+18 would merge unseen.
fn query_coder(survey: &Survey, column: usize, known_text: bool) -> QueryCoder {
    if known_text || !survey.column(column).has_only_plain_numbers() {
        QueryCoder::text()
    } else {
        QueryCoder::integers()
    }
}

fn with_codings(columns: Vec<usize>, category_names: &BTreeMap<usize, Arc<[String]>>) -> Vec<(usize, Coding)> {
    let coding = |feature| match category_names.get(&feature) {
        Some(names) => Coding::KnownCategories(Categories::known(names)),
        None => Coding::KnownNumbers,
    };
    columns.into_iter().enumerate().map(|(feature, column)| (column, coding(feature))).collect()
}
