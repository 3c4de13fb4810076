//! The second pass: fields become feature values, and what else is known of each row.

use std::collections::BTreeMap;
use std::sync::Arc;

use ndarray::Array2;

use super::cell::is_missing;
use super::number::{Notation, looks_like_quantity};
use super::survey::Survey;
use super::{CsvFile, date};
use crate::Result;
use crate::base::buffer::try_with_capacity;
use crate::io::categories::Categories;
use crate::io::classes::ClassCoder;
use crate::io::names::quoted;
use crate::io::queries::{QueryCoder, position};
use crate::io::table::Weights;
use crate::io::values::Values;
use crate::io::{Fault, Labels, Table};

/// The value of a field, or what is wrong with it.
type Read<T> = std::result::Result<T, Fault>;

/// Which columns to read, and how.
#[derive(Default)]
pub(super) struct Plan {
    pub features: Vec<(usize, Coding)>,
    pub label: Option<usize>,
    /// For a label that is text.
    pub classes: Option<ClassCoder>,
    pub positive: Option<String>,
    pub weight: Option<usize>,
    pub query: Option<(usize, QueryCoder)>,
    pub position: Option<usize>,
}

/// How a feature's fields become values. What is known was settled by the training file.
pub(super) enum Coding {
    GuessedNumbers,
    KnownNumbers,
    NewCategories(Categories),
    KnownCategories(Categories),
}

impl Plan {
    pub fn number_columns(&self) -> impl Iterator<Item = usize> {
        let numeric = self.features.iter().filter(|it| matches!(it.1, Coding::GuessedNumbers | Coding::KnownNumbers));
        let label = self.label.filter(|_| self.classes.is_none());
        numeric.map(|&(column, _)| column).chain(label).chain(self.weight).chain(self.position)
    }
}

impl CsvFile {
    pub(super) fn convert(&self, mut plan: Plan, survey: &Survey) -> Result<Table> {
        let (names, shape) = (self.layout.names.all(), (survey.rows, plan.features.len()));
        if survey.rows == 0 && plan.label.is_some() {
            return Err(self.source.fault("there are no rows below the header".into()));
        }
        let fields =
            FieldReader { notation: self.notation(survey, plan.number_columns()), missing: &self.options.missing };
        let (mut values, mut labels, mut weights) = (try_with_capacity(shape.0 * shape.1)?, Vec::new(), Vec::new());
        let (mut positions, mut row_starts) = (Vec::new(), Vec::new());
        let mut holds_dates = vec![None; shape.1];
        self.for_each_row(|row| {
            let at = |column| move |fault| self.fault_in_field(row.start, column, fault);
            for ((column, coding), holds_dates) in plan.features.iter_mut().zip(&mut holds_dates) {
                values.push(fields.feature(row.field(*column), coding, holds_dates).map_err(at(*column))?);
            }
            if let Some(column) = plan.label {
                labels.push(fields.label(row.field(column), plan.classes.as_mut()).map_err(at(column))?);
            }
            if let Some(column) = plan.weight {
                weights.push(fields.weight(row.field(column)).map_err(at(column))?);
            }
            if let Some((column, coder)) = &mut plan.query {
                fields.query(row.field(*column), coder).map_err(at(*column))?;
            }
            if let Some(column) = plan.position {
                positions.push(fields.position(row.field(column)).map_err(at(column))?);
            }
            row_starts.push(row.start);
            Ok(())
        })?;
        let classes = plan.classes.map(|coder| coder.finish(plan.positive.as_deref(), &mut labels));
        let classes = classes.transpose().map_err(self.in_file())?;
        let mut values = Array2::from_shape_vec(shape, values).expect("both passes read the same rows");
        Ok(Table {
            feature_names: plan.features.iter().map(|&(column, _)| names[column].clone()).collect(),
            category_names: sort_new_categories(plan.features, &mut values),
            values: Values::Dense(values),
            labels: plan.label.map(|column| Labels { name: names[column].clone(), values: labels, classes }),
            signed_labels: false,
            weights: plan.weight.map(|column| Weights { name: names[column].clone(), values: weights }),
            queries: plan.query.map(|(column, coder)| coder.finish(&names[column])),
            positions: plan.position.map(|_| positions),
            origin: self.source.origin(row_starts),
        })
    }
}

fn sort_new_categories(features: Vec<(usize, Coding)>, values: &mut Array2<f64>) -> BTreeMap<usize, Arc<[String]>> {
    let sort = |(feature, (_, coding))| match coding {
        Coding::NewCategories(categories) => Some((feature, categories.into_sorted(values.column_mut(feature)).into())),
        _ => None,
    };
    features.into_iter().enumerate().filter_map(sort).collect()
}

struct FieldReader<'a> {
    notation: Notation,
    missing: &'a [String],
}

impl FieldReader<'_> {
    fn feature(&self, text: &str, coding: &mut Coding, holds_dates: &mut Option<bool>) -> Read<f64> {
        match coding {
            _ if is_missing(text, self.missing) => Ok(f64::NAN),
            Coding::NewCategories(categories) => Ok(categories.add(text)),
            Coding::KnownCategories(categories) => Ok(categories.code(text)),
            Coding::KnownNumbers => self.number_or_date(text, holds_dates),
            Coding::GuessedNumbers => self.number_or_date(text, holds_dates).map_err(|fault| {
                format!("{fault}. To read the column as categories, name it with --text; to drop it, with --ignore")
            }),
        }
    }

    /// `holds_dates` remembers which of the two the column began with.
    fn number_or_date(&self, text: &str, holds_dates: &mut Option<bool>) -> Read<f64> {
        let (value, is_date) = match self.notation.parse(text) {
            Some(number) => (number, false),
            None => (date::parse(text).ok_or_else(|| self.objection(text))?, true),
        };
        match (*holds_dates.get_or_insert(is_date), is_date) {
            (false, true) => Err(format!("{} is a date, but the column began with numbers", quoted(text))),
            (true, false) => Err(format!("{} is a number, but the column began with dates", quoted(text))),
            _ => Ok(value),
        }
    }

    fn objection(&self, text: &str) -> Fault {
        let shown = quoted(text);
        if date::looks_like_date(text) {
            return format!("{shown} looks like a date, but is ambiguous or invalid; write dates like 2024-01-31");
        }
        self.notation.objection(text).unwrap_or_else(|| match looks_like_quantity(text) {
            true => format!("{shown} is not a plain number; write it like -1234.5, without units or other signs"),
            false => format!("{shown} is not a number; mend it, or give --missing if it means no value"),
        })
    }

    fn label(&self, text: &str, classes: Option<&mut ClassCoder>) -> Read<f32> {
        match classes {
            _ if is_missing(text, self.missing) => Err("the label is missing".into()),
            Some(classes) => classes.code(text),
            None => self.finite(text, "label"),
        }
    }

    fn weight(&self, text: &str) -> Read<f32> {
        if is_missing(text, self.missing) {
            return Err("the weight is missing".into());
        }
        let weight = self.finite(text, "weight")?;
        if weight < 0.0 { Err(format!("the weight {} is negative", quoted(text))) } else { Ok(weight) }
    }

    fn query(&self, text: &str, coder: &mut QueryCoder) -> Read<()> {
        if is_missing(text, self.missing) {
            return Err("the query id is missing".into());
        }
        coder.add(text).map_err(|fault| format!("{fault}. To read the ids as text, name the column with --text"))
    }

    fn position(&self, text: &str) -> Read<u32> {
        if is_missing(text, self.missing) {
            return Err("the position is missing".into());
        }
        position(self.notation.parse(text).unwrap_or(f64::NAN), text)
    }

    fn finite(&self, text: &str, noun: &str) -> Read<f32> {
        match self.notation.parse(text).map(|number| number as f32) {
            Some(number) if number.is_finite() => Ok(number),
            Some(_) => Err(format!("the {noun} {} is not finite as a 32-bit float", quoted(text))),
            None => {
                Err(self.notation.objection(text).unwrap_or(format!("the {noun} {} is not a number", quoted(text))))
            }
        }
    }
}
