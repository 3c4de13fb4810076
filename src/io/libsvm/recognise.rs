//! Telling LIBSVM from CSV.

use super::line::{is_query_key, lines, number};
use crate::io::source::Source;

/// The first tokens of a line are enough to tell.
const SAMPLE_TOKENS: usize = 8;

/// Goes by the first line that holds more than a label. In a CSV file, that is a header or a title.
pub(in crate::io) fn recognises(source: &Source) -> bool {
    lines(source).find_map(|(_, bytes)| verdict(&String::from_utf8_lossy(bytes))).unwrap_or(false)
}

/// A line with a bad label or a bad entry still counts, so that its error is in LIBSVM's terms.
fn verdict(line: &str) -> Option<bool> {
    let tokens = Vec::from_iter(line.split_whitespace().take(SAMPLE_TOKENS));
    let (label, rest) = tokens.split_first()?;
    let entries = rest.iter().filter(|token| looks_like_entry(token)).count();
    match number(label) {
        Some(_) => (!rest.is_empty()).then_some(entries > 0),
        None => Some(entries > 1 && entries == rest.len()),
    }
}

fn looks_like_entry(token: &str) -> bool {
    token.split_once(':').is_some_and(|(key, _)| is_query_key(key) || key.parse::<i128>().is_ok())
}
