//! One field, as a number.

use std::borrow::Cow;

use jiff::Timestamp;
use jiff::civil::Time;
use jiff::tz::Offset;

use super::cell::{is_missing, truth};
use super::date::{DateOrder, Doubt, Spelling, day_number};
use super::number::{Notation, looks_like_quantity};
use crate::io::names::quoted;
use crate::io::queries::position;
use crate::io::{CsvOptions, Fault};

/// The value of a field, or what is wrong with it.
pub(super) type Read<T> = Result<T, Fault>;

/// A field as its file has it. A null is empty text.
#[derive(Clone, Copy)]
pub(in crate::io) enum Field<'a> {
    Text(&'a str),
    Number(f64),
    Integer(i128),
    Time(Timestamp),
}

impl<'a> Field<'a> {
    /// What a CSV file would have in its place.
    #[inline]
    pub(super) fn text(self) -> Cow<'a, str> {
        match self {
            Self::Text(text) => text.into(),
            Self::Number(number) => number.to_string().into(),
            Self::Integer(integer) => integer.to_string().into(),
            Self::Time(moment) => match Offset::UTC.to_datetime(moment) {
                civil if civil.time() == Time::midnight() => civil.date().to_string().into(),
                civil => civil.to_string().into(),
            },
        }
    }

    fn quoted(self) -> String {
        quoted(&self.text())
    }
}

/// Reads the fields of one file.
pub(super) struct FieldReader<'a> {
    pub notation: Notation,
    pub date_order: Option<DateOrder>,
    pub options: &'a CsvOptions,
}

impl FieldReader<'_> {
    #[inline]
    pub fn is_missing(&self, field: Field) -> bool {
        match field {
            Field::Text(text) => is_missing(text, &self.options.missing),
            _ => !self.options.missing.is_empty() && is_missing(&field.text(), &self.options.missing),
        }
    }

    #[inline(always)]
    fn number(&self, field: Field) -> Option<f64> {
        match field {
            Field::Text(text) => self.notation.parse(text),
            Field::Number(number) => Some(number),
            Field::Integer(integer) => Some(integer as f64),
            Field::Time(_) => None,
        }
    }

    /// A value of a column that `holds_dates` or else numbers. If it `is_known` to, truths count as numbers too.
    #[inline(always)]
    pub fn feature(&self, field: Field, holds_dates: bool, is_known: bool) -> Read<f64> {
        if self.is_missing(field) {
            return Ok(f64::NAN);
        }
        match self.number(field) {
            Some(number) if !holds_dates => Ok(number),
            _ => self.other_feature(field, holds_dates, is_known),
        }
    }

    fn other_feature(&self, field: Field, holds_dates: bool, is_known: bool) -> Read<f64> {
        if is_known {
            return truth(&field.text()).map_or_else(|| self.date(field, holds_dates), Ok);
        }
        self.date(field, holds_dates).map_err(|fault| {
            format!("{fault}. To read the column as categories, name it with --text; to drop it, with --ignore")
        })
    }

    fn date(&self, field: Field, holds_dates: bool) -> Read<f64> {
        let refusal = |problem: &str| format!("{} {problem}", field.quoted());
        let day = match field {
            Field::Time(moment) => day_number(moment),
            Field::Text(text) if self.number(field).is_none() => {
                let spelling = Spelling::of(text).ok_or_else(|| self.objection(text))?;
                let day = spelling.day_number(self.date_order, self.options.dates.is_some());
                day.map_err(|doubt| refusal(self.date_problem(&spelling, doubt)))?
            }
            _ => return Err(refusal("is a number, but the column began with dates")),
        };
        if holds_dates { Ok(day) } else { Err(refusal("is a date, but the column began with numbers")) }
    }

    fn date_problem(&self, spelling: &Spelling, doubt: Doubt) -> &'static str {
        let is_turned = spelling.proven_order().is_some_and(|order| Some(order) != self.date_order);
        match doubt {
            Doubt::Order => "may begin with the day or the month; give --dates day-first or --dates month-first",
            Doubt::ShortYear => {
                "has a short year; give --dates day-first or --dates month-first to read its end as one of 1950 to 2049"
            }
            Doubt::Invalid if is_turned && self.options.dates.is_some() => "is not in the order that --dates gives",
            Doubt::Invalid if is_turned => "has its day and month in another order than the file's other dates",
            Doubt::Invalid => "looks like a date, but is not a valid one; write it like 2024-01-31 or 2024-01-31 14:30",
        }
    }

    fn objection(&self, text: &str) -> Fault {
        let shown = quoted(text);
        self.notation.objection(text).unwrap_or_else(|| match looks_like_quantity(text) {
            true => format!("{shown} is not a plain number; write it like -1234.5, without units or other signs"),
            false => format!("{shown} is not a number; mend it, or give --missing if it means no value"),
        })
    }

    /// `noun` is what the field is to its row, such as "label".
    #[inline]
    pub fn present<'a>(&self, field: Field<'a>, noun: &str) -> Read<Field<'a>> {
        if self.is_missing(field) { Err(format!("the {noun} is missing")) } else { Ok(field) }
    }

    /// The second of two labels may bound a survival time, and so be infinite.
    pub fn label(&self, field: Field, may_be_a_bound: bool) -> Read<f32> {
        let is_unbounded = may_be_a_bound && self.number(field) == Some(f64::INFINITY);
        if is_unbounded { Ok(f32::INFINITY) } else { self.finite(field, "label") }
    }

    pub fn weight(&self, field: Field) -> Read<f32> {
        let weight = self.finite(field, "weight")?;
        if weight < 0.0 { Err(format!("the weight {} is negative", field.quoted())) } else { Ok(weight) }
    }

    pub fn position(&self, field: Field) -> Read<u32> {
        position(self.number(self.present(field, "position")?).unwrap_or(f64::NAN), &field.text())
    }

    fn finite(&self, field: Field, noun: &str) -> Read<f32> {
        match self.number(self.present(field, noun)?).map(|number| number as f32) {
            Some(number) if number.is_finite() => Ok(number),
            Some(_) => Err(format!("the {noun} {} is not finite as a 32-bit float", field.quoted())),
            None => Err((self.notation.objection(&field.text()))
                .unwrap_or_else(|| format!("the {noun} {} is not a number", field.quoted()))),
        }
    }
}
