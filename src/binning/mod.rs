//! From feature values to bins, and the ways that bins are stored: in dense or sparse columns, and in panels.

mod bin_set;
mod column;
mod cuts;
mod entries;
pub(crate) mod lightgbm;
mod mapper;
pub(crate) mod missing;
pub(crate) mod panel;
mod radix_sort;
mod recipe;
pub(crate) mod running;
pub(crate) mod sample;
pub(crate) mod schema;
pub(crate) mod search;
pub(crate) mod stored;
mod width;

pub use self::bin_set::{BinRule, BinSet};
pub use self::column::{BinColumn, BinColumnBuilder, BinIterator, BinRange, OrderedBins, RowBin};
pub(crate) use self::cuts::greatest_below_f32;
pub(crate) use self::mapper::category_code;
pub use self::mapper::{BinKind, BinMapper, BinSettings};
pub use self::width::Bin;
pub(crate) use self::width::{NARROW_BINS, Width};
