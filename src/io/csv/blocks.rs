//! Cutting text between rows without splitting them into fields, so that threads can share it.

use std::ops::Range;

use memchr::memchr;

use crate::io::source::{is_line_end, next_line_end};

/// A block and its values stay in a core's cache.
const BLOCK_BYTES: usize = 1 << 18;

/// Runs of whole rows that cover `bytes` from `start`, where a row begins. They don't depend on the number of threads.
pub(super) fn blocks(bytes: &[u8], mut start: usize, separator: u8) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let end = row_end(&bytes[start..], BLOCK_BYTES, separator).map_or(bytes.len(), |len| start + len);
        (start < end).then(|| std::mem::replace(&mut start, end)..end)
    })
}

/// The first line end from `least` on that is outside quotes. A row begins where `bytes` do.
///
/// As in the `csv` crate, a quote opens only at the start of a field, and within quotes two of them stand for one.
pub(in crate::io) fn row_end(bytes: &[u8], least: usize, separator: u8) -> Option<usize> {
    let (mut at, mut end, mut just_closed) = (0, next_line_end(bytes, least)?, false);
    while let Some(gap) = memchr(b'"', &bytes[at..end]) {
        let quote = at + gap;
        let starts_field = bytes[..quote].last().is_none_or(|before| *before == separator || is_line_end(before));
        just_closed = starts_field || just_closed && gap == 0;
        at = quote + 1 + if just_closed { memchr(b'"', &bytes[quote + 1..])? + 1 } else { 0 };
        if at > end {
            end = next_line_end(bytes, at)?;
        }
    }
    Some(end)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::io::csv::rows::reader;
    use crate::testing::Noise;

    #[test]
    fn a_cut_never_changes_the_rows() {
        let rows = |bytes: &[u8]| Vec::from_iter(reader(bytes, b';').into_byte_records().map(Result::unwrap));
        let (mut noise, mut cuts) = (Noise::new(3), 0);
        for _ in 0..1500 {
            let text = Vec::from_iter((0..24).map(|_| b"\"\"\";;\n\r a"[noise.below(9)]));
            let Some(end) = row_end(&text, noise.below(12), b';') else { continue };
            assert_eq!([rows(&text[..end]), rows(&text[end..])].concat(), rows(&text), "{}", text.escape_ascii());
            cuts += 1;
        }
        assert!(cuts > 1000, "{cuts}");
    }
}
