//! What one field looks like, before its column is considered.

use super::date::{DateOrder, Spelling};
use super::number::{DecimalMark, looks_like_quantity};

const MISSING_WORDS: [&str; 10] = ["", "na", "n/a", "nan", "null", "none", "#n/a", "<na>", "\\n", "?"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::io) enum Cell {
    Missing,
    /// A plain number, with the decimal mark that it proves the file to use.
    Number(Option<DecimalMark>),
    /// A date, readable or not, with the order of day and month that it proves the file to use.
    Date(Option<DateOrder>),
    /// A number with a unit or grouped digits, which would be misread as a category.
    Quantity,
    Word,
}

impl Cell {
    /// `missing` holds the user's words for a missing value.
    pub fn of(text: &str, missing: &[String]) -> Self {
        let written_with = [DecimalMark::Point, DecimalMark::Comma].into_iter().find(|mark| mark.parse(text).is_some());
        match written_with {
            _ if is_missing(text, missing) => Self::Missing,
            Some(mark) => Self::Number(mark.is_proved_by(text).then_some(mark)),
            None => match Spelling::of(text) {
                Some(date) => Self::Date(date.proven_order()),
                None if looks_like_quantity(text) => Self::Quantity,
                None => Self::Word,
            },
        }
    }
}

#[inline]
pub(in crate::io) fn is_missing(text: &str, more_words: &[String]) -> bool {
    let starts_a_number = matches!(text.as_bytes(), [b'0'..=b'9' | b'-', ..]);
    !starts_a_number && is_among(text, &MISSING_WORDS) || is_among(text, more_words)
}

pub(in crate::io) fn is_among(text: &str, words: &[impl AsRef<str>]) -> bool {
    words.iter().any(|word| word.as_ref().eq_ignore_ascii_case(text))
}

/// 0 for `false` and 1 for `true`, in any letter case.
pub(super) fn truth(text: &str) -> Option<f64> {
    ["false", "true"].iter().position(|word| word.eq_ignore_ascii_case(text)).map(|value| value as f64)
}
