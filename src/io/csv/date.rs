//! Dates, as the day numbers that spreadsheets give them, so that either form gives the same model.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;

/// Spreadsheets count days from 30 December 1899.
const DAY_OF_UNIX_EPOCH: f64 = 25_569.0;
const SECONDS_PER_DAY: f64 = 86_400.0;

const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const FORMATS_WITH_MONTH_NAMES: [&str; 5] = ["%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"];

/// The day number of a date that can be read in one way only. A time of day is the fraction, in UTC.
pub(super) fn parse(text: &str) -> Option<f64> {
    let moment = match leading_parts(text)? {
        [year, ..] if is_number(year, 4..=4) => year_first(text)?,
        [.., year] if is_number(year, 4..=4) => {
            let date = FORMATS_WITH_MONTH_NAMES.iter().find_map(|format| Date::strptime(format, text).ok())?;
            Offset::UTC.to_timestamp(date.into()).ok()?
        }
        _ => return None,
    };
    Some(DAY_OF_UNIX_EPOCH + moment.as_duration().as_secs_f64() / SECONDS_PER_DAY)
}

fn year_first(text: &str) -> Option<Timestamp> {
    let iso = text.replacen('/', "-", 2);
    iso.parse().ok().or_else(|| Offset::UTC.to_timestamp(iso.parse::<DateTime>().ok()?).ok())
}

/// Whether `text` begins with a day, a month and a year in any order, readable or not.
pub(super) fn looks_like_date(text: &str) -> bool {
    let Some([first, second, third]) = leading_parts(text) else { return false };
    let day_or_month = |part: &str| is_number(part, 1..=2) || is_month_name(part);
    // Three short numbers between points are more often a version.
    let short_year = is_number(third, 2..=2) && !text.contains('.');
    let year_last = day_or_month(first) && (is_number(third, 4..=4) || short_year);
    day_or_month(second) && (year_last || is_number(first, 4..=4) && day_or_month(third))
}

fn leading_parts(text: &str) -> Option<[&str; 3]> {
    let mut parts = text.split(['-', '/', '.', ' ', ',']).filter(|part| !part.is_empty());
    let (first, second, third) = (parts.next()?, parts.next()?, parts.next()?);
    Some([first, second, third.split_once('T').map_or(third, |(day, _time)| day)])
}

fn is_number(part: &str, digits: std::ops::RangeInclusive<usize>) -> bool {
    digits.contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_month_name(part: &str) -> bool {
    part.get(..3).is_some_and(|start| MONTHS.iter().any(|month| month.eq_ignore_ascii_case(start)))
}
