//! Limits of size. Input past one of them is refused before any work is done.

/// The most rows in a dataset.
pub const MAX_ROWS: u64 = 1 << 40;

/// The most pages in a dataset.
pub const MAX_PAGES: usize = 1 << 16;

/// The most leaves in a tree that is trained.
pub const MAX_LEAVES: usize = 1 << 20;

/// The most features in a dataset or a model.
pub const MAX_FEATURES: usize = 1 << 22;

/// The most outputs of a model.
pub const MAX_OUTPUTS: usize = 1 << 20;

/// The most nodes, leaves included, in all the trees of a model that is loaded.
pub const MAX_MODEL_NODES: usize = 1 << 28;

/// The most category codes that all the splits of a model that is loaded may list.
pub const MAX_MODEL_CODES: usize = 1 << 28;

/// The bit sets of a LightGBM model may hold this many category codes, and one more for each byte of its file.
pub const LIGHTGBM_SPARE_CODES: usize = 1 << 23;

/// The most categories, and lists of them, in a LightGBM model's `pandas_categorical`.
pub const MAX_PANDAS_CATEGORIES: usize = 1 << 22;

/// The most bytes in a LightGBM model's `pandas_categorical`.
pub const MAX_PANDAS_BYTES: usize = 1 << 28;

/// The most levels of lists and objects in an XGBoost model's JSON or UBJSON. Real ones have up to 10.
pub const MAX_NESTING: usize = 64;

/// The most nodes that an export to XGBoost adds by repeating subtrees, where a model takes zero as missing.
pub const MAX_COPIED_NODES: usize = 1 << 22;

/// The most category codes and node values in those repeated subtrees.
pub const MAX_COPIED_VALUES: usize = 1 << 24;

/// The most distinct features on one path of a tree whose SHAP values are asked for.
pub const MAX_PATH_FEATURES: usize = 1024;

/// The most bins of one feature, its bin for missing values included.
pub const MAX_BINS: usize = 1 << 16;

/// The most rows in a query that is trained on.
pub const MAX_QUERY_ROWS: usize = 1 << 24;

/// The most rows, and the most columns, of a matrix that is not a view, or that is an operand.
pub const MAX_MATRIX_SIDE: usize = u32::MAX as usize;

/// Normalising may add an identity of this many numbers, and one more for each that the matrix stores.
pub const SPARE_IDENTITY_NUMBERS: usize = 1 << 26;

/// The most components in the value of a matrix's entry.
pub const MAX_COMPONENTS: usize = 1 << 20;

/// The most nodes in a graph, with those of the graphs within it.
pub const MAX_GRAPH_NODES: usize = 1 << 20;

/// The most values that a graph's edges deliver and its outputs list, with those of the graphs within it.
pub const MAX_GRAPH_EDGES: usize = 1 << 22;

/// The most levels of graphs within graphs, and of lists and fields in a graph's inputs or outputs.
pub const MAX_GRAPH_NESTING: usize = 64;

/// The most bytes in the name of a module, a module type or a field.
pub const MAX_GRAPH_NAME_BYTES: usize = 256;

/// The most steps of a propagate node.
pub const MAX_PROPAGATION_STEPS: usize = 1 << 12;

/// The most threads that one call may ask for.
pub const MAX_THREADS: usize = 1024;

/// The most workers in a group.
pub const MAX_WORKERS: usize = 1 << 20;

/// Category codes lie strictly within plus or minus this, where an `f64` still tells whole numbers apart.
pub const CATEGORY_CODE_BOUND: i64 = 1 << 53;

/// The most bytes in a stored model, bin mapper or bin column.
pub const MAX_STORED_BYTES: u64 = 1 << 34;

/// The most times that a tree's nodes, or a model's trees, are multiplied to express them in LightGBM's format.
pub const MAX_LIGHTGBM_GROWTH: usize = 64;

/// The most 32-bit words in all the category sets of a model that is written in LightGBM's format.
pub const MAX_LIGHTGBM_SET_WORDS: usize = 1 << 27;

/// The most bytes in a tree's dump, or in a model for a search engine.
pub const MAX_WRITTEN_TEXT: usize = 1 << 30;

/// The most levels in a tree for a search engine. Their parsers recurse, and stop at 1,000 levels of JSON, two a split.
pub const MAX_SEARCH_ENGINE_DEPTH: usize = 256;
