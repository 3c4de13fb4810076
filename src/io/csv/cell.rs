//! What one field looks like, before its column is considered.

use super::date;
use super::number::{DecimalMark, looks_like_quantity};

const MISSING_WORDS: [&str; 10] = ["", "na", "n/a", "nan", "null", "none", "#n/a", "<na>", "\\n", "?"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cell {
    Missing,
    /// A plain number, with the decimal mark that it proves the file to use.
    Number(Option<DecimalMark>),
    /// A date, or a number with a unit or grouped digits. Either would be misread as a category.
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
            None if date::looks_like_date(text) || looks_like_quantity(text) => Self::Quantity,
            None => Self::Word,
        }
    }
}

pub(super) fn is_missing(text: &str, more_words: &[String]) -> bool {
    let mut words = MISSING_WORDS.into_iter().chain(more_words.iter().map(String::as_str));
    words.any(|word| word.eq_ignore_ascii_case(text))
}
