//! `FerroBinColumnBuilder` and `FerroBinColumn`.

use std::ffi::{c_char, c_int};

use super::bin_mapper::bin_kind;
use super::border::{answer, borrow, borrow_mut, create, fill, free, slice, slice_mut, slot, text};
use super::handles::{FerroBinColumn, FerroBinColumnBuilder};
use super::status::guard;
use crate::{Bin, BinKind, BinRule, Error, Result};

/// Which bins of a column a split sends left.
#[repr(C)]
pub struct FerroBinRule {
    /// FERRO_NUMERIC or FERRO_CATEGORICAL.
    pub kind: c_int,
    /// For FERRO_NUMERIC, the bins from 0 to this one go left.
    pub threshold: usize,
    /// For FERRO_CATEGORICAL, the `n_categories` bins listed here do.
    pub categories: *const usize,
    /// The length of `categories`.
    pub n_categories: usize,
    /// The last bin, that of missing values, goes left if this is not 0 and right if it is, whatever the above say.
    pub missing_left: c_int,
}

impl FerroBinRule {
    pub(super) unsafe fn to_rule(&self) -> Result<BinRule> {
        let narrow =
            |&bin: &usize| Bin::try_from(bin).map_err(|_| Error::Argument(format!("no column has a bin {bin}")));
        if bin_kind(self.kind)? == BinKind::Numeric {
            return narrow(&self.threshold).map(BinRule::AtMost);
        }
        // SAFETY: the rules.
        let bins = unsafe { slice(self.categories, self.n_categories, "categories")? };
        bins.iter().map(narrow).collect::<Result<_>>().map(BinRule::Among)
    }
}

/// Starts a dense column of `rows` rows and at most 65,536 bins, with every row in `default_bin`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_column_builder_new(
    rows: usize,
    bin_count: usize,
    default_bin: usize,
    out: *mut *mut FerroBinColumnBuilder,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || FerroBinColumnBuilder::new(rows, bin_count, default_bin)) }
}

/// Like `ferro_bin_column_builder_new`, for a sparse column: one that holds only the rows outside `default_bin`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_column_builder_sparse(
    rows: usize,
    bin_count: usize,
    default_bin: usize,
    out: *mut *mut FerroBinColumnBuilder,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || FerroBinColumnBuilder::sparse(rows, bin_count, default_bin)) }
}

/// Starts a sparse column if `sparse_rate`, the expected share of rows in `default_bin`, reaches `threshold`, and
/// otherwise a dense one. Above a rate of 0.8 the sparse one is smaller.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_column_builder_by_rate(
    rows: usize,
    bin_count: usize,
    default_bin: usize,
    sparse_rate: f64,
    threshold: f64,
    out: *mut *mut FerroBinColumnBuilder,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || FerroBinColumnBuilder::by_rate(rows, bin_count, default_bin, sparse_rate, threshold)) }
}

/// 1 if the column will be sparse, and 0 if dense.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_column_builder_is_sparse(
    builder: *const FerroBinColumnBuilder,
    out: *mut c_int,
) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(builder, "builder")?.is_sparse().into())) }
}

/// Puts `row` in `bin`. Several threads may push at once. Of two pushes to one row, the later counts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_column_builder_push(
    builder: *const FerroBinColumnBuilder,
    row: usize,
    bin: usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow(builder, "builder")?.push(row, bin) })
}

/// The column as it has been filled. The builder must still be freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_column_builder_finish(
    builder: *const FerroBinColumnBuilder,
    out: *mut *mut FerroBinColumn,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(builder, "builder")?.finish()) }
}

/// Frees the builder.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_column_builder_free(builder: *mut FerroBinColumnBuilder) {
    // SAFETY: the rules.
    unsafe { free(builder) }
}

/// The number of rows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_column_rows(column: *const FerroBinColumn, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(column, "column")?.rows())) }
}

/// The number of bins.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_column_bin_count(column: *const FerroBinColumn, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(column, "column")?.bin_count())) }
}

/// The bin of the rows that were not pushed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_column_default_bin(column: *const FerroBinColumn, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(column, "column")?.default_bin().into())) }
}

/// 1 if the column is sparse, and 0 if dense.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_column_is_sparse(column: *const FerroBinColumn, out: *mut c_int) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(column, "column")?.is_sparse().into())) }
}

/// The bytes of memory that the rows take.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_column_memory_bytes(column: *const FerroBinColumn, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(column, "column")?.memory_bytes())) }
}

/// The bin of `row`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_column_bin(column: *const FerroBinColumn, row: usize, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || borrow(column, "column")?.bin(row)) }
}

/// Drops rows from the end, or adds rows in the default bin.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_column_resize(column: *mut FerroBinColumn, rows: usize) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow_mut(column, "column")?.resize(rows) })
}

/// A column of the listed rows, in their order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_column_subset(
    column: *const FerroBinColumn,
    rows: *const u32,
    n_rows: usize,
    out: *mut *mut FerroBinColumn,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(column, "column")?.subset(slice(rows, n_rows, "rows")?)) }
}

/// Moves the listed rows that go left before the others, keeping their order, and says how many they are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_column_split(
    column: *const FerroBinColumn,
    rule: *const FerroBinRule,
    rows: *mut u32,
    n_rows: usize,
    n_left: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let (column, rule, n_left) = (borrow(column, "column")?, borrow(rule, "rule")?, slot(n_left, "n_left")?);
        n_left.write(column.split(slice_mut(rows, n_rows, "rows")?, &rule.to_rule()?, rule.missing_left != 0)?);
        Ok(())
    })
}

/// Writes the bin column to a file, atomically.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_column_save(column: *const FerroBinColumn, path: *const c_char) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow(column, "column")?.save(text(path, "path")?) })
}

/// Reads a bin column from a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_column_load(path: *const c_char, out: *mut *mut FerroBinColumn) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || FerroBinColumn::load(text(path, "path")?)) }
}

/// The bytes that `ferro_bin_column_save` would write.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_column_to_buffer(
    column: *const FerroBinColumn,
    out: *mut u8,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill(&borrow(column, "column")?.to_bytes(), out, capacity, needed) })
}

/// Reads a bin column from `len` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_column_from_buffer(
    bytes: *const u8,
    len: usize,
    out: *mut *mut FerroBinColumn,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || FerroBinColumn::from_bytes(slice(bytes, len, "bytes")?)) }
}

/// Reads the listed rows of a bin column from a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_column_load_subset(
    path: *const c_char,
    rows: *const u32,
    n_rows: usize,
    out: *mut *mut FerroBinColumn,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || FerroBinColumn::load(text(path, "path")?)?.subset(slice(rows, n_rows, "rows")?)) }
}

/// Frees the bin column.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_column_free(column: *mut FerroBinColumn) {
    // SAFETY: the rules.
    unsafe { free(column) }
}
