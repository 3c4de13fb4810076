//! `FerroBinMapper`.

use std::ffi::{c_char, c_int};

use super::border::{answer, borrow, create, fill, fill_text, free, slice, text};
use super::handles::FerroBinMapper;
use super::status::guard;
use crate::{BinKind, BinSettings, Error, Result};

/// A feature of ordered numbers; the infinities are ordinary values.
pub const FERRO_NUMERIC: c_int = 0;
/// A feature of whole numbers that name categories.
pub const FERRO_CATEGORICAL: c_int = 1;

pub(super) fn bin_kind(kind: c_int) -> Result<BinKind> {
    match kind {
        FERRO_NUMERIC => Ok(BinKind::Numeric),
        FERRO_CATEGORICAL => Ok(BinKind::Categorical),
        _ => Err(Error::Argument(format!("`kind` is {kind}, neither numeric nor categorical"))),
    }
}

/// Fits bins to a sample of `sample_rows` rows of one feature, of which `values` holds at least those that are not 0.
///
/// There are at most `max_bins` bins for values, from 2 to 65,536, and a last one for NaN and for categories that are
/// unseen or too rare. 256 and 65,536 count that one too.
/// Zero always keeps its own bin, and other bins have at least `min_bin_rows` rows
/// unless zero cuts them off. The feature is trivial unless a split can leave `min_split_rows` on each side.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_mapper_fit(
    values: *const f64,
    len: usize,
    sample_rows: usize,
    kind: c_int,
    max_bins: usize,
    min_bin_rows: usize,
    min_split_rows: usize,
    out: *mut *mut FerroBinMapper,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            let kind = bin_kind(kind)?;
            let settings = BinSettings { max_bins, min_bin_rows, min_split_rows, kind };
            FerroBinMapper::fit(slice(values, len, "values")?, sample_rows, settings)
        })
    }
}

/// A copy of the mapper.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_mapper_copy(mapper: *const FerroBinMapper, out: *mut *mut FerroBinMapper) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(mapper, "mapper").cloned()) }
}

/// The bin of `value`: for a number, the first whose upper bound is not below it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_mapper_bin(mapper: *const FerroBinMapper, value: f64, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(mapper, "mapper")?.bin(value).into())) }
}

/// The upper bound or the category of `bin`; NaN for the last bin.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_mapper_value(mapper: *const FerroBinMapper, bin: usize, out: *mut f64) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || borrow(mapper, "mapper")?.value(bin)) }
}

/// The number of bins, the last one included.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_mapper_bin_count(mapper: *const FerroBinMapper, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(mapper, "mapper")?.bin_count())) }
}

/// FERRO_NUMERIC or FERRO_CATEGORICAL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_mapper_kind(mapper: *const FerroBinMapper, out: *mut c_int) -> c_int {
    // SAFETY: the rules.
    unsafe {
        answer(out, || {
            Ok(if borrow(mapper, "mapper")?.kind() == BinKind::Numeric { FERRO_NUMERIC } else { FERRO_CATEGORICAL })
        })
    }
}

/// The bin of 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_mapper_default_bin(mapper: *const FerroBinMapper, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(mapper, "mapper")?.default_bin().into())) }
}

/// The share of the sample in the default bin.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_mapper_sparse_rate(mapper: *const FerroBinMapper, out: *mut f64) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(mapper, "mapper")?.sparse_rate())) }
}

/// 1 if no split leaves `min_split_rows` of the sample on each side; else 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_mapper_is_trivial(mapper: *const FerroBinMapper, out: *mut c_int) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(mapper, "mapper")?.is_trivial().into())) }
}

/// 1 if both mappers have the same bounds or categories; else 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_mapper_is_aligned(
    mapper: *const FerroBinMapper,
    other: *const FerroBinMapper,
    out: *mut c_int,
) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(mapper, "mapper")?.is_aligned_with(borrow(other, "other")?).into())) }
}

/// "[min:max]" of the sample, in digits that read back exactly, or the categories in bin order, joined by ":".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_mapper_info(
    mapper: *const FerroBinMapper,
    out: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill_text(&borrow(mapper, "mapper")?.info(), out, capacity, needed) })
}

/// Writes the bin mapper to a file, atomically.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_mapper_save(mapper: *const FerroBinMapper, path: *const c_char) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow(mapper, "mapper")?.save(text(path, "path")?) })
}

/// Reads a bin mapper from a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_mapper_load(path: *const c_char, out: *mut *mut FerroBinMapper) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || FerroBinMapper::load(text(path, "path")?)) }
}

/// The bytes that `ferro_bin_mapper_save` would write.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_mapper_to_buffer(
    mapper: *const FerroBinMapper,
    out: *mut u8,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill(&borrow(mapper, "mapper")?.to_bytes(), out, capacity, needed) })
}

/// Reads a bin mapper from `len` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_mapper_from_buffer(
    bytes: *const u8,
    len: usize,
    out: *mut *mut FerroBinMapper,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || FerroBinMapper::from_bytes(slice(bytes, len, "bytes")?)) }
}

/// The most bytes that `ferro_bin_mapper_to_buffer` gives for a mapper of `bins` bins.
#[unsafe(no_mangle)]
pub extern "C" fn ferro_bin_mapper_max_bytes(bins: usize) -> usize {
    FerroBinMapper::max_bytes(bins)
}

/// Frees the bin mapper.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_bin_mapper_free(mapper: *mut FerroBinMapper) {
    // SAFETY: the rules.
    unsafe { free(mapper) }
}
