//! Features that share a `FerroBinColumn`, and `FerroBinIterator`.

use std::ffi::c_int;

use super::bin_column::FerroBinRule;
use super::border::{answer, borrow, borrow_each, borrow_mut, borrow_optional, create, free, slice_mut, slot};
use super::handles::{FerroBinColumn, FerroBinIterator};
use super::status::guard;
use crate::{BinRange, Error, RowBin};

/// The part of a shared column that one feature owns: a raw bin, from `first` on, for each of its own but the default.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FerroBinRange {
    /// The first of its `bin_count - 1` raw bins.
    pub first: usize,
    /// The number of the feature's own bins.
    pub bin_count: usize,
    /// Its own bin wherever the raw one is outside the range.
    pub default_bin: usize,
}

impl FerroBinRange {
    pub(super) fn to_range(self) -> BinRange {
        BinRange { first: self.first, bin_count: self.bin_count, default_bin: self.default_bin }
    }
}

/// One row's bin.
#[repr(C)]
pub struct FerroRowBin {
    /// As the column holds it.
    pub raw: usize,
    /// As the iterator's feature numbers it.
    pub own: usize,
}

/// One column for `len` features of which no row has two outside their default bins. `ranges` receives the range of
/// each. The column's default bin is 0, where all are in theirs. It is sparse if they all are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_column_share(
    features: *const *const FerroBinColumn,
    len: usize,
    ranges: *mut FerroBinRange,
    out: *mut *mut FerroBinColumn,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            let (features, slots) = (borrow_each(features, len, "features")?, slice_mut(ranges, len, "ranges")?);
            let (column, ranges) = FerroBinColumn::share(&features)?;
            for (slot, BinRange { first, bin_count, default_bin }) in slots.iter_mut().zip(ranges) {
                *slot = FerroBinRange { first, bin_count, default_bin };
            }
            Ok(column)
        })
    }
}

/// Like `ferro_bin_column_split`, by the own bins of the feature that has `range` of a shared column.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_column_split_feature(
    column: *const FerroBinColumn,
    range: *const FerroBinRange,
    rule: *const FerroBinRule,
    rows: *mut u32,
    n_rows: usize,
    n_left: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let (column, range, rule) =
            (borrow(column, "column")?, borrow(range, "range")?.to_range(), borrow(rule, "rule")?);
        let (rows, n_left) = (slice_mut(rows, n_rows, "rows")?, slot(n_left, "n_left")?);
        n_left.write(column.split_feature(range, rows, &rule.to_rule()?, rule.missing_left != 0)?);
        Ok(())
    })
}

/// An iterator at row 0, for the feature that has `range` of a shared column, or for the whole column if that is NULL.
/// It goes on reading the column as that is now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_iterator_new(
    column: *const FerroBinColumn,
    range: *const FerroBinRange,
    out: *mut *mut FerroBinIterator,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            FerroBinIterator::new(
                borrow(column, "column")?,
                borrow_optional(range, "range")?.map(|range| range.to_range()),
            )
        })
    }
}

/// The bin of the next row, in constant time. After the last row it fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_iterator_next(iterator: *mut FerroBinIterator, out: *mut FerroRowBin) -> c_int {
    // SAFETY: the rules.
    unsafe {
        answer(out, || {
            let at_end = || Error::Argument("the iterator is past the last row".into());
            borrow_mut(iterator, "iterator")?
                .next()
                .map(|RowBin { raw, own }| FerroRowBin { raw, own })
                .ok_or_else(at_end)
        })
    }
}

/// Makes `row` the next.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_iterator_reset(iterator: *mut FerroBinIterator, row: usize) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow_mut(iterator, "iterator")?.reset(row) })
}

/// Frees the iterator.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_iterator_free(iterator: *mut FerroBinIterator) {
    // SAFETY: the rules.
    unsafe { free(iterator) }
}
