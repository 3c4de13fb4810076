//! Looking into a `FerroModel`.

use std::ffi::{c_char, c_int};

use super::border::{borrow, fill, fill_text, text};
use super::handles::FerroModel;
use super::status::guard;

/// The importance of each feature. `kind` is `gain`, `cover` or `count`, summed over the feature's splits, or
/// `mean_gain` or `mean_cover`. Cover is in rows, or in hessians for a model from XGBoost. A linear model has no
/// splits, and is FERRO_ERROR_UNSUPPORTED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_importance(
    model: *const FerroModel,
    kind: *const c_char,
    out: *mut f64,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        fill(&borrow(model, "model")?.forest().importance(text(kind, "kind")?.parse()?)?, out, capacity, needed)
    })
}

/// One tree, counted from 0, as a string. `style` is `text`, `json` or `dot`, which is for Graphviz.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_dump_tree(
    model: *const FerroModel,
    tree: usize,
    style: *const c_char,
    out: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let dump = borrow(model, "model")?.forest().dump_tree(tree, text(style, "style")?.parse()?)?;
        fill_text(&dump, out, capacity, needed)
    })
}

/// The model's kind and size, as a JSON object: `origin`, `objective`, `link`, `averages_rounds`, `features`,
/// `categorical_features`, `outputs`, `rounds`, `trees`, `leaves`, `greatest_depth`, `leaf_kind`, `coefficients` and
/// `attributes`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_model_summary(
    model: *const FerroModel,
    out: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill_text(&borrow(model, "model")?.forest().summary().to_json(), out, capacity, needed) })
}
