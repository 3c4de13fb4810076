//! Splits text that has no quotes, as most large files do, several times as fast as the `csv` crate's state machine.

use crate::io::source::{BYTE_ORDER_MARK, is_line_end, next_line_end};

/// Bounds the memory for one row's field starts.
const MAX_BYTES: usize = 1 << 20;

/// Reads one row at a time, and gives access to the latest.
pub(super) struct Unquoted<'a> {
    text: &'a str,
    separator: u8,
    /// Where the latest row ends.
    pub end: usize,
    pub width: usize,
    /// Where each of its fields begins, and where one more would.
    starts: Vec<u32>,
}

impl<'a> Unquoted<'a> {
    /// `None` if the bytes need the `csv` crate.
    pub fn new(bytes: &'a [u8], separator: u8) -> Option<Self> {
        let is_plain = bytes.len() <= MAX_BYTES
            && separator.is_ascii()
            && !bytes.starts_with(BYTE_ORDER_MARK)
            && memchr::memchr(b'"', bytes).is_none();
        let text = is_plain.then(|| str::from_utf8(bytes))?.ok()?;
        Some(Self { text, separator, end: 0, width: 0, starts: Vec::new() })
    }

    /// Moves to the next line that is not empty; false at the end.
    pub fn advance(&mut self) -> bool {
        let bytes = self.text.as_bytes();
        let Some(skipped) = bytes[self.end..].iter().position(|byte| !is_line_end(byte)) else { return false };
        let start = self.end + skipped;
        self.end = next_line_end(bytes, start).unwrap_or(bytes.len());
        self.starts.resize(self.starts.len().max(self.end - start + 2), 0);
        let (starts, mut width) = (&mut self.starts[..], 1);
        starts[0] = start as u32;
        // Without a branch, which the lengths of the fields would defeat: only a separator keeps what it has written.
        for (next, &byte) in (start as u32 + 1..).zip(&bytes[start..self.end]) {
            starts[width] = next;
            width += usize::from(byte == self.separator);
        }
        (starts[width], self.width) = (self.end as u32 + 1, width);
        true
    }

    #[inline(always)]
    pub fn field(&self, column: usize) -> &'a str {
        &self.text[self.starts[column] as usize..self.starts[column + 1] as usize - 1]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::io::csv::rows::reader;
    use crate::testing::Noise;

    #[test]
    fn the_rows_are_those_of_the_csv_crate() {
        let mut noise = Noise::new(5);
        for len in (0..2000).map(|turn| turn % 30) {
            let text = String::from_iter((0..len).map(|_| [';', ';', '\n', '\r', ' ', 'a', '1', 'é'][noise.below(8)]));
            let (mut rows, mut found) = (Unquoted::new(text.as_bytes(), b';').unwrap(), Vec::new());
            while rows.advance() {
                found.push(Vec::from_iter((0..rows.width).map(|column| rows.field(column))));
            }
            let expected = Vec::from_iter(reader(text.as_bytes(), b';').into_records().map(Result::unwrap));
            assert_eq!(expected, found, "{text:?}");
        }
    }

    #[test]
    fn quotes_marks_and_bad_text_are_left_to_it() {
        for bytes in [&b"a,\"b\""[..], b"\xef\xbb\xbfa", b"a,\xff"] {
            assert!(Unquoted::new(bytes, b',').is_none(), "{}", bytes.escape_ascii());
        }
    }
}
