//! From feature values to bins, and the two ways that bins are stored: by column and by panel.

mod bin_set;
mod column;
mod cuts;
mod mapper;
pub(crate) mod panel;
mod radix_sort;
mod sample;
pub(crate) mod schema;
pub(crate) mod search;

pub use self::bin_set::{BinRule, BinSet};
pub use self::column::{BinColumn, BinColumnBuilder};
pub(crate) use self::mapper::category_code;
pub use self::mapper::{BinKind, BinMapper, BinSettings};
