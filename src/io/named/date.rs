//! Dates, as the day numbers that spreadsheets give them, so that either form gives the same model.

use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

/// Spreadsheets count days from 30 December 1899.
pub(crate) const DAY_OF_UNIX_EPOCH: f64 = 25_569.0;
pub(crate) const SECONDS_PER_DAY: f64 = 86_400.0;

const MONTHS: &str = "january february march april may june july august september october november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
const BETWEEN_PARTS: [char; 5] = ['-', '/', '.', ' ', ','];

/// A year of two digits is the first from this one on that ends in them.
const FIRST_SHORT_YEAR: i16 = 1950;

/// Which comes first in a date such as 01/02/2024.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DateOrder {
    /// It is 1 February.
    DayFirst,
    /// It is 2 January.
    MonthFirst,
}

/// The day number of `moment`. The time of day is the fraction, in UTC.
pub(super) fn day_number(moment: Timestamp) -> f64 {
    DAY_OF_UNIX_EPOCH + moment.as_duration().as_secs_f64() / SECONDS_PER_DAY
}

/// Why a date can't be read.
pub(super) enum Doubt {
    Order,
    ShortYear,
    Invalid,
}

#[derive(Clone, Copy)]
enum Part {
    /// One or two digits.
    Short(i8),
    Year(i16),
    Month(i8),
}

/// A text that begins with a day, a month and a year in any order, readable or not.
pub(super) struct Spelling<'a> {
    parts: [Part; 3],
    time: &'a str,
}

impl<'a> Spelling<'a> {
    pub fn of(text: &'a str) -> Option<Self> {
        use Part::{Month, Short, Year};
        let (opening, after) = next_word(text);
        let (first, rest) = if place_among(WEEKDAYS, opening).is_some() { next_word(after) } else { (opening, after) };
        let first = Part::of(first)?;
        let (second, rest) = next_word(rest);
        let (third, time) = next_word(rest);
        let is_date = match [first, Part::of(second)?, Part::of(third)?] {
            parts @ ([Year(_), Short(_) | Month(_), Short(_)] | [Short(_), Short(_) | Month(_), Year(_)]) => {
                Some(parts)
            }
            parts @ [Month(_), Short(_), Year(_)] => Some(parts),
            // Three short numbers between points are more often a version, unless each has two digits.
            parts @ ([Short(_), Short(_) | Month(_), Short(_)] | [Month(_), Short(_), Short(_)]) => {
                let is_padded = opening.len() == 2 && second.len() == 2;
                (third.len() == 2 && (is_padded || !rest.starts_with('.'))).then_some(parts)
            }
            _ => None,
        };
        is_date.map(|parts| Self { parts, time })
    }

    /// The order that it must be in, as one of its numbers is too great for a month.
    pub fn proven_order(&self) -> Option<DateOrder> {
        match self.parts {
            [Part::Short(13..), Part::Short(..=12), Part::Year(_)] => Some(DateOrder::DayFirst),
            [Part::Short(..=12), Part::Short(13..), Part::Year(_)] => Some(DateOrder::MonthFirst),
            _ => None,
        }
    }

    /// Only an order that the user has given allows a short year, as 24/01/31 could also begin with it.
    pub fn day_number(&self, order: Option<DateOrder>, is_given: bool) -> Result<f64, Doubt> {
        use Part::{Month, Short, Year};
        let parts = match self.parts {
            [Short(_) | Month(_), _, Short(_)] if !is_given => return Err(Doubt::ShortYear),
            [first @ (Short(_) | Month(_)), second, Short(year)] => {
                [first, second, Year(FIRST_SHORT_YEAR + (i16::from(year) - FIRST_SHORT_YEAR).rem_euclid(100))]
            }
            parts => parts,
        };
        let date = match (parts, order) {
            ([Year(year), Short(month) | Month(month), Short(day)], _)
            | ([Short(day), Month(month), Year(year)] | [Month(month), Short(day), Year(year)], _)
            | ([Short(day), Short(month), Year(year)], Some(DateOrder::DayFirst))
            | ([Short(month), Short(day), Year(year)], Some(DateOrder::MonthFirst)) => Date::new(year, month, day),
            _ => return Err(Doubt::Order),
        };
        date.ok().and_then(|date| at_time(date, self.time)).map(day_number).ok_or(Doubt::Invalid)
    }
}

impl Part {
    fn of(word: &str) -> Option<Self> {
        let is_ordinal = |at: &usize| ["st", "nd", "rd", "th"].iter().any(|it| word[*at..].eq_ignore_ascii_case(it));
        let digits = word.bytes().take_while(u8::is_ascii_digit).count();
        match digits {
            0 => place_among(MONTHS, word).map(|place| Self::Month(place as i8 + 1)),
            1 | 2 if digits == word.len() || is_ordinal(&digits) => word[..digits].parse().ok().map(Self::Short),
            4 => word.parse().ok().map(Self::Year),
            _ => None,
        }
    }
}

/// The word after any separators, and what follows it. The T before a time ends a word too.
fn next_word(text: &str) -> (&str, &str) {
    let text = text.trim_start_matches(BETWEEN_PARTS);
    let starts_time = |at: usize| at > 0 && text.as_bytes()[at - 1].is_ascii_digit() && !text[at..].starts_with("TH");
    let end = text.char_indices().find(|&(at, it)| BETWEEN_PARTS.contains(&it) || it == 'T' && starts_time(at));
    text.split_at(end.map_or(text.len(), |(at, _)| at))
}

/// The place of the name that `word` is, or shortens to three letters or more.
fn place_among(names: &str, word: &str) -> Option<usize> {
    let is_name = word.len() >= 3 && word.starts_with(char::is_alphabetic);
    let begins = |name: &str| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    is_name.then(|| names.split(' ').position(begins))?
}

/// `time` is empty, or like `T14:30:05.5+02:00`, `2:30 PM` or `14:30 UTC`. Without an offset it is in UTC.
fn at_time(date: Date, time: &str) -> Option<Timestamp> {
    let time = time.trim_start_matches([' ', ',', 'T']);
    if time.is_empty() {
        return Offset::UTC.to_timestamp(date.into()).ok();
    }
    let mut time = String::from_iter(time.split_whitespace()).to_ascii_uppercase();
    if time.find(':') == Some(1) {
        time.insert(0, '0');
    }
    let mut hours_later = 0;
    if let Some(at) = time.find("AM").or_else(|| time.find("PM")) {
        let hour = time.get(..2)?.parse().ok().filter(|hour: &i64| (1..=12).contains(hour))?;
        hours_later = 12 * (i64::from(time[at..].starts_with('P')) - i64::from(hour == 12));
        time.replace_range(at..at + 2, "");
    }
    let iso = format!("{date}T{}", time.trim_end_matches("UTC").trim_end_matches("GMT"));
    let moment = iso.parse().ok().or_else(|| Offset::UTC.to_timestamp(iso.parse::<DateTime>().ok()?).ok())?;
    moment.checked_add(SignedDuration::from_hours(hours_later)).ok()
}
