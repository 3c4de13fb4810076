//! Small numbers for the category codes that a model lists for one column.

use std::sync::Arc;

use crate::Reading;
use crate::binning::category_code;

/// The class of missing values. Class 0 is every code that no split lists.
pub(super) const MISSING: u32 = 1;
const FIRST_LISTED: u32 = 2;

/// Up to here, every [`Reading`] leaves a whole number as it is.
const UNCHANGED_BELOW: usize = 1 << 24;

/// Clones share their lists, so the engines hold them once.
#[derive(Clone)]
pub(super) struct Classes {
    reading: Reading,
    codes: Arc<[i64]>,
    /// The classes of the codes 0, 1, 2, ..., as far as a table is worth its size.
    table: Arc<[u32]>,
}

impl Classes {
    pub fn new(reading: Reading, mut codes: Vec<i64>) -> Self {
        codes.sort_unstable();
        codes.dedup();
        let classes = Self { reading, codes: codes.into(), table: Arc::default() };
        let span = classes.codes.last().map_or(0, |&last| last.max(0) as usize + 1);
        let tabled = span.min(8 * classes.codes.len() + 64).min(UNCHANGED_BELOW);
        Self { table: (0..tabled as i64).map(|code| classes.of_code(code)).collect(), ..classes }
    }

    pub fn count(&self) -> usize {
        FIRST_LISTED as usize + self.codes.len()
    }

    pub fn of_code(&self, code: i64) -> u32 {
        self.codes.binary_search(&code).map_or(0, |place| FIRST_LISTED + place as u32)
    }

    /// The class of a value as the caller gave it.
    #[inline(always)]
    pub fn of(&self, value: f64) -> u32 {
        let code = value as i32;
        match self.table.get(code as usize) {
            Some(&class) if f64::from(code) == value => class,
            _ => self.search(value),
        }
    }

    fn search(&self, value: f64) -> u32 {
        let value = self.reading.apply(value);
        if value.is_nan() { MISSING } else { category_code(value).map_or(0, |code| self.of_code(code)) }
    }
}
