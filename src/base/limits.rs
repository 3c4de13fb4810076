//! Limits of size. Input past one of them is refused before any work is done.

/// The most rows in a dataset.
pub const MAX_ROWS: u64 = 1 << 40;

/// The most pages in a dataset.
pub const MAX_PAGES: usize = 1 << 16;

/// The most leaves in a tree that is trained.
pub const MAX_LEAVES: usize = 1 << 20;

/// The most features in a dataset or a model.
pub const MAX_FEATURES: usize = 1 << 22;

/// The most bins of one feature, its bin for missing values included.
pub const MAX_BINS: usize = 256;

/// The most rows in a query that is trained on.
pub const MAX_QUERY_ROWS: usize = 1 << 24;

/// The most threads that one call may ask for.
pub const MAX_THREADS: usize = 1024;

/// Category codes lie strictly within plus or minus this, where an `f64` still tells whole numbers apart.
pub const CATEGORY_CODE_BOUND: i64 = 1 << 53;

/// The most bytes in a stored model, bin mapper or bin column.
pub const MAX_STORED_BYTES: u64 = 1 << 34;
