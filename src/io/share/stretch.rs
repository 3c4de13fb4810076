//! Cutting text into a stretch of whole rows for each worker, and reading one a section at a time.

use std::io::{self, Read};
use std::path::PathBuf;

use crate::base::workers::Workers;
use crate::collective::Group;
use crate::io::csv::row_end;
use crate::io::feed::{Feed, MOST_CUT_BYTES};
use crate::io::source::{Source, next_line_end};
use crate::{Error, Result};

/// A section has so much for each thread, which is a few blocks.
const THREAD_BYTES: usize = 1 << 20;

/// Text that can be read again, from any place.
pub trait Text {
    /// The number of bytes. Only the workers of a group ask for it.
    fn size(&self) -> io::Result<u64>;

    /// The bytes from `start` to the end. The reader before this one is no longer used.
    fn read_from(&self, start: u64) -> io::Result<Box<dyn Read>>;
}

/// The rows that one worker reads.
pub(super) struct Stretch {
    pub path: PathBuf,
    pub text: Box<dyn Text>,
    /// That of CSV, where a row may have several lines.
    pub separator: Option<u8>,
    pub threads: usize,
    pub start: u64,
    /// The last worker reads to the end, wherever that is.
    pub len: Option<u64>,
    pub first_line: usize,
}

impl Stretch {
    /// Narrows all the rows down to this worker's, which have about as many bytes as each other's.
    pub fn share_among(mut self, group: &Group) -> Result<Self> {
        if group.is_alone() {
            return Ok(self);
        }
        let (rank, size) = (group.rank(), self.text.size().map_err(Error::io(&self.path))?);
        group.check_same("data files", vec![format!("one of {size} bytes")])?;
        let bytes = u128::from(size.saturating_sub(self.start));
        let [even_start, even_end] =
            [rank, rank + 1].map(|rank| self.start + (bytes * rank as u128 / group.size() as u128) as u64);
        // A row is taken to end at the first line end. The worker above knows better if that lies within quotes.
        if rank > 0 {
            self.start = self.skip(even_start, even_start, None)?.0;
        }
        let mut own = None;
        loop {
            let (end, lines) = match own {
                Some(known) => known,
                None if rank + 1 == group.size() => (size, 0),
                None => self.skip(self.start, even_end, self.separator)?,
            };
            let all = group.gather(&(self.start, end, lines))?;
            if all.array_windows().all(|[above, below]| above.1 == below.0) {
                self.first_line += all[..rank].iter().map(|it| it.2).sum::<usize>();
                self.len = (rank + 1 < group.size()).then(|| end - self.start);
                return Ok(self);
            }
            let start = rank.checked_sub(1).map_or(self.start, |above| all[above].1);
            (own, self.start) = ((start == self.start).then_some((end, lines)), start);
        }
    }

    /// From a row's `start`, the first end of a row at or after `goal`, and the lines up to there.
    fn skip(&self, start: u64, goal: u64, separator: Option<u8>) -> Result<(u64, usize)> {
        let reader = self.text.read_from(start).map_err(Error::io(&self.path))?;
        let (mut feed, mut at) = (Feed::new(Source::empty(&self.path), reader), start);
        loop {
            let least = goal.saturating_sub(at).min(THREAD_BYTES as u64) as usize;
            let (skipped, has_more) = match feed.take(|bytes| cut(bytes, least, separator)) {
                // A line is too long. The worker that is left with the rest will meet it, and know its number.
                Err(Error::Data(_)) => return Ok((self.text.size().map_err(Error::io(&self.path))?, 0)),
                outcome => outcome?,
            };
            at += skipped.bytes.len() as u64;
            if at >= goal || !has_more {
                return Ok((at, feed.buffer.first_line - 1));
            }
        }
    }

    /// There is at least one, which may be empty, and none after an error.
    pub fn sections(&self) -> Result<impl Iterator<Item = Result<Source>>> {
        let reader = self.text.read_from(self.start).map_err(Error::io(&self.path))?;
        let mut buffer = Source::empty(&self.path);
        buffer.first_line = self.first_line;
        let mut feed = Some(Feed::new(buffer, reader.take(self.len.unwrap_or(u64::MAX))));
        let least = THREAD_BYTES * Workers::resolve(self.threads, MOST_CUT_BYTES / THREAD_BYTES);
        Ok(std::iter::from_fn(move || {
            let outcome = feed.as_mut()?.take(|bytes| cut(bytes, least, self.separator));
            feed.take_if(|_| !matches!(outcome, Ok((_, true))));
            Some(outcome.map(|(section, _)| section))
        }))
    }
}

fn cut(bytes: &[u8], least: usize, separator: Option<u8>) -> Option<usize> {
    separator.map_or_else(|| next_line_end(bytes, least), |separator| row_end(bytes, least, separator))
}
