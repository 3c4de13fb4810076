//! LightGBM's text format: a header, a block of parallel lists for each tree, and a trailer.

mod columns;
mod fields;
mod objective;
mod pandas;
mod placement;
mod read;
mod read_tree;
mod reshape;
mod trailer;
mod write;
mod write_tree;

pub use self::columns::writable;
pub use self::pandas::UNPLACED;
pub use self::read::{read, recognises};
pub use self::write::to_text;
pub use self::write_tree::{bit_set, readable, words_for};
use crate::Error;

/// The bits of a split's `decision_type`.
pub mod decision {
    /// It asks for categories.
    pub const CATEGORICAL: u8 = 1;
    /// Missing values go left.
    pub const MISSING_LEFT: u8 = 2;
    /// Zero and NaN are missing.
    pub const ZERO_IS_MISSING: u8 = 4;
    /// Only NaN is. With neither of these bits, it counts as 0.
    pub const NAN_IS_MISSING: u8 = 8;
}

/// LightGBM reads a category code as an `i32`, so a bit set can use no more 32-bit words than this.
const MAX_SET_WORDS: usize = 1 << 26;

/// What LightGBM calls a feature that was given no name.
fn default_name(feature: usize) -> String {
    format!("Column_{feature}")
}

fn out_of_memory() -> Error {
    Error::Resources("out of memory for the LightGBM model".into())
}
