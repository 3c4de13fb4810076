//! Which rows or columns get a place in an array, so that a vast shape costs nothing.

use super::Array;
use crate::Result;
use crate::base::buffer::{Buffer, try_collect};

/// A numbering of lines: rows, or columns.
#[derive(Clone)]
pub(crate) enum Slots {
    /// Each of so many lines has the slot of its own number.
    All(usize),
    /// Only these lines, which rise, have a slot. The others are empty.
    Listed(Array<'static, u32>),
}

impl Slots {
    /// Whether a slot for each line would cost much more than the entries do.
    pub fn would_be_vast(lines: usize, entries: usize) -> bool {
        lines / 8 > entries + 512
    }

    /// Slots for `lines` lines, of which `used` names those with entries, and the slot of each of `used`.
    pub fn assign(used: Array<'_, u32>, lines: usize) -> Result<(Self, Array<'_, u32>)> {
        if !Self::would_be_vast(lines, used.len()) {
            return Ok((Self::All(lines), used));
        }
        let slots = Self::listing(try_collect(used.iter().copied())?);
        let assigned = Array::collect(used.iter().map(|&line| slots.first_from(line as usize) as u32))?;
        Ok((slots, assigned))
    }

    fn listing(mut lines: Vec<u32>) -> Self {
        lines.sort_unstable();
        lines.dedup();
        Self::Listed(Buffer::Heap(lines).into())
    }

    /// Slots for every line that has one in either.
    pub fn union(&self, other: &Self) -> Result<Self> {
        match (self, other) {
            (Self::All(lines), _) | (_, Self::All(lines)) => Ok(Self::All(*lines)),
            (Self::Listed(own), Self::Listed(others)) => {
                let line = |at: usize| if at < own.len() { own[at] } else { others[at - own.len()] };
                try_collect((0..own.len() + others.len()).map(line)).map(Self::listing)
            }
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::All(lines) => *lines,
            Self::Listed(lines) => lines.len(),
        }
    }

    #[inline(always)]
    pub fn line(&self, slot: usize) -> usize {
        match self {
            Self::All(_) => slot,
            Self::Listed(lines) => lines[slot] as usize,
        }
    }

    /// The slot of `line` or, if it has none, of the next line that has.
    #[inline]
    pub fn first_from(&self, line: usize) -> usize {
        match self {
            Self::All(_) => line,
            Self::Listed(lines) => lines.partition_point(|&listed| (listed as usize) < line),
        }
    }

    #[inline]
    pub fn find(&self, line: usize) -> Option<usize> {
        match self {
            Self::All(_) => Some(line),
            Self::Listed(lines) => lines.binary_search(&(line as u32)).ok(),
        }
    }
}
