//! Taking whole rows off the front of a reader.

use std::io::Read;

use super::csv::SAMPLE_ROWS;
use super::source::{MAX_ROW_BYTES, Source};
use crate::Result;

/// No caller asks for more at once.
pub(super) const MOST_CUT_BYTES: usize = 1 << 23;

/// Text that has been read but not yet converted.
pub(super) struct Feed<R> {
    pub buffer: Source,
    reader: R,
    has_more: bool,
}

impl<R: Read> Feed<R> {
    pub fn new(buffer: Source, reader: R) -> Self {
        Self { buffer, reader, has_more: true }
    }

    /// Reads enough, below the lines to be `skipped`, to tell the format and the layout.
    pub fn read_head(&mut self, skipped: usize) -> Result<()> {
        let is_enough = |buffer: &Source| {
            buffer.bytes.len() > 2 * MAX_ROW_BYTES
                || buffer.line_ends().nth(skipped.saturating_add(2 * SAMPLE_ROWS)).is_some()
        };
        while self.has_more && !is_enough(&self.buffer) {
            self.has_more = self.buffer.extend(&mut self.reader)?;
        }
        Ok(())
    }

    /// The text up to the line end that `cut` finds, or else all of it, and whether there is more.
    pub fn take(&mut self, cut: impl Fn(&[u8]) -> Option<usize>) -> Result<(Source, bool)> {
        loop {
            match cut(&self.buffer.bytes) {
                // Blank lines at the end stay with the last row, so that it is known to be the last.
                Some(end) if self.has_more || !self.buffer.bytes[end..].trim_ascii().is_empty() => {
                    return Ok((self.buffer.take(end), true));
                }
                // Only a quote that is never closed keeps rows from ending for so long. The reader will say where.
                _ if !self.has_more || self.buffer.bytes.len() > MOST_CUT_BYTES + MAX_ROW_BYTES => {
                    return Ok((self.buffer.take(self.buffer.bytes.len()), self.has_more));
                }
                _ => self.has_more = self.buffer.extend(&mut self.reader)?,
            }
        }
    }
}
