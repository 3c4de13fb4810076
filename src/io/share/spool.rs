//! Rows in a cache file, where they wait between being parsed and being binned.

use std::sync::Arc;

use bytemuck::Pod;

use super::pieces::Rows;
use crate::Result;
use crate::base::buffer::{try_collect, try_zeroed};
use crate::base::cache::{CacheFile, Filed};
use crate::io::values::{Pattern, Values};

/// The arrays of some rows.
pub(super) struct Record {
    lines: Filed<usize>,
    entries: Entries,
    pattern: Option<[Filed<u32>; 2]>,
}

enum Entries {
    /// Where that loses nothing of them.
    Narrow(Filed<f32>),
    Wide(Filed<f64>),
}

impl Record {
    /// The rows must have fewer than 2^32 entries.
    pub fn write(file: &Arc<CacheFile>, Rows { values, lines }: &Rows) -> Result<Self> {
        let entries = match values.entries.iter().all(|&value| f64::from(value as f32) == value || value.is_nan()) {
            true => Entries::Narrow(file.put(&try_collect(values.entries.iter().map(|&value| value as f32))?)?),
            false => Entries::Wide(file.put(&values.entries)?),
        };
        let put_places = |places: &[usize]| file.put(&try_collect(places.iter().map(|&place| place as u32))?);
        let pattern = match &values.pattern {
            Some(Pattern { offsets, indices }) => Some([put_places(offsets)?, put_places(indices)?]),
            None => None,
        };
        Ok(Self { lines: file.put(lines)?, entries, pattern })
    }

    pub fn read(&self, width: usize) -> Result<Rows> {
        let entries = match &self.entries {
            Entries::Narrow(filed) => try_collect(whole(filed)?.into_iter().map(f64::from))?,
            Entries::Wide(filed) => whole(filed)?,
        };
        let places = |filed: &Filed<u32>| try_collect(whole(filed)?.into_iter().map(|place| place as usize));
        let pattern = match &self.pattern {
            Some([offsets, indices]) => Some(Pattern { offsets: places(offsets)?, indices: places(indices)? }),
            None => None,
        };
        let lines = whole(&self.lines)?;
        Ok(Rows { values: Values { rows: lines.len(), width, entries, pattern }, lines })
    }
}

fn whole<T: Pod>(filed: &Filed<T>) -> Result<Vec<T>> {
    let mut values = try_zeroed(filed.piece_len())?;
    filed.read_into(0, &mut values).map(|()| values)
}
