//! Proxies, and matrices from the caller's iterators.

use std::ffi::{c_int, c_void};

use ferroboost::internals::{ensure, lock, slice, try_collect};
use ferroboost::matrix::Format;
use ferroboost::{Error, Result};
use ferroboost_dropin::handles::{self, Handle};

use super::border::{self, Text, array, columnar, compressed, create, guard, matrix, reading};
use crate::cluster::communicator::together;
use crate::config::Config;
use crate::data::array::{Array, Kind};
use crate::data::info::Info;
use crate::data::iterator::{Batches, Survey};
use crate::data::matrix::{self, DMatrix};
use crate::data::quantile::binned;
use crate::data::rows::Rows;
use crate::data::source::{Reading, Source};
use crate::log;

type Reset = unsafe extern "C" fn(*mut c_void);
type Next = unsafe extern "C" fn(*mut c_void) -> c_int;
type TakeBatch = unsafe extern "C" fn(*mut c_void, CsrBatch) -> c_int;
type NextCsr = unsafe extern "C" fn(*mut c_void, TakeBatch, *mut c_void) -> c_int;

const DEFAULT_MAX_BIN: i64 = 256;

/// `XGBoostBatchCSR`.
#[repr(C)]
pub struct CsrBatch {
    rows: usize,
    cols: usize,
    offsets: *const i64,
    labels: *const f32,
    weights: *const f32,
    indices: *const c_int,
    values: *const f32,
}

/// What `XGDMatrixCreateFromDataIter` has been given so far.
struct Gathering {
    reading: Reading,
    survey: Survey,
    rows: Option<Rows>,
    failure: Option<Error>,
}

unsafe fn lend(handle: Handle, source: Source<'static>) -> Result<()> {
    // SAFETY: the rules.
    let proxy = unsafe { matrix(handle)? };
    ensure!(proxy.kind == matrix::Kind::Proxy, Argument, "Current DMatrix type does not support set data.");
    *lock(&proxy.lent) = Some(source);
    Ok(())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGProxyDMatrixCreate(out: *mut Handle) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Ok(DMatrix::proxy())) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGProxyDMatrixSetDataDense(handle: Handle, data: Text) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { lend(handle, Source::Dense(array(data, "data")?)) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGProxyDMatrixSetDataColumnar(handle: Handle, data: Text) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { lend(handle, columnar(data)?) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGProxyDMatrixSetDataCSR(
    handle: Handle,
    indptr: Text,
    indices: Text,
    data: Text,
    cols: u64,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { lend(handle, compressed(Format::Csr, [indptr, indices, data], cols)?) })
}

unsafe fn with_batches(
    (iterator, proxy, reset, next): (*mut c_void, Handle, Option<Reset>, Option<Next>),
    config: Text,
    make: impl FnOnce(&Batches, &Config) -> Result<DMatrix>,
) -> Result<DMatrix> {
    let (reset, next) = reset.zip(next).ok_or_else(|| Error::Argument("`reset` or `next` is NULL".into()))?;
    // SAFETY: the rules, by which the callbacks take the iterator.
    unsafe {
        let (config, reset, next) = (border::config(config)?, &|| reset(iterator), &|| next(iterator) != 0);
        make(&Batches { proxy: matrix(proxy)?, reset, next, reading: reading(&config)? }, &config)
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixCreateFromCallback(
    iterator: *mut c_void,
    proxy: Handle,
    reset: Option<Reset>,
    next: Option<Next>,
    config: Text,
    out: *mut Handle,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || with_batches((iterator, proxy, reset, next), config, |batches, _| batches.gathered())) }
}

unsafe fn quantile_matrix(batches: &Batches, config: &Config, reference: Handle, cache_dir: &str) -> Result<DMatrix> {
    let max_bin = config.integer("max_bin")?.unwrap_or(DEFAULT_MAX_BIN);
    ensure!(max_bin >= 2, Parameter, "`max_bin` is {max_bin}; it must be equal to or greater than 2.");
    if config.find("max_quantile_blocks").is_some() {
        log::warn("`max_quantile_blocks` is deprecated and has no effect.");
    }
    // SAFETY: the rules.
    let reference = unsafe { handles::optional::<DMatrix>(reference, "ref")? }.map(|it| &**it);
    together(|crew| binned(batches, max_bin as usize, cache_dir, reference, crew))
}

/// Where XGBoost would put the files that are named after `cache_prefix`.
fn cache_dir<'a>(config: &'a Config) -> Result<&'a str> {
    let prefix = config.text("cache_prefix")?.unwrap_or_default();
    Ok(prefix.rfind('/').map_or(".", |last| &prefix[..=last]))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGQuantileDMatrixCreateFromCallback(
    iterator: *mut c_void,
    proxy: Handle,
    reference: Handle,
    reset: Option<Reset>,
    next: Option<Next>,
    config: Text,
    out: *mut Handle,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        let make = |batches: &Batches, config: &Config| quantile_matrix(batches, config, reference, "");
        create(out, || with_batches((iterator, proxy, reset, next), config, make))
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGExtMemQuantileDMatrixCreateFromCallback(
    iterator: *mut c_void,
    proxy: Handle,
    reference: Handle,
    reset: Option<Reset>,
    next: Option<Next>,
    config: Text,
    out: *mut Handle,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        let make = |batches: &Batches, config: &Config| quantile_matrix(batches, config, reference, cache_dir(config)?);
        create(out, || with_batches((iterator, proxy, reset, next), config, make))
    }
}

unsafe fn gather(gathering: &mut Gathering, batch: CsrBatch) -> Result<()> {
    let (mut info, Gathering { reading, survey, rows, .. }) = (Info::default(), gathering);
    let ones;
    // SAFETY: the rules, by which the offsets say how many entries there are.
    let source = unsafe {
        let offsets = slice(batch.offsets, batch.rows.saturating_add(1), "offset")?;
        let column = |data: *const u8, kind, len| Array::packed(data, kind, [len, 1]);
        for (field, values) in
            [("label", batch.labels), ("weight", batch.weights)].into_iter().filter(|it| !it.1.is_null())
        {
            info.set(field, column(values.cast(), Kind::F32, batch.rows)?, [batch.rows, 0])?;
        }
        let entries = offsets[batch.rows] as usize;
        ones = try_collect(std::iter::repeat_n(1_f32, if batch.values.is_null() { entries } else { 0 }))?;
        let values = if batch.values.is_null() { ones.as_ptr() } else { batch.values };
        let (indices, values) =
            (column(batch.indices.cast(), Kind::I32, entries)?, column(values.cast(), Kind::F32, entries)?);
        Source::Compressed(
            Format::Csr,
            [column(batch.offsets.cast(), Kind::I64, offsets.len())?, indices, values],
            batch.cols,
        )
    };
    let features = source.read(*reading)?;
    survey.add(&features, batch.rows, None, &info, reading.threads)?;
    let x = features.into_matrix()?;
    rows.get_or_insert_with(|| Rows::sparse(x.cols())).add_all(&x)
}
unsafe extern "C" fn take_batch(holder: *mut c_void, batch: CsrBatch) -> c_int {
    // SAFETY: the rules, by which the caller passes on the holder that it was given.
    guard(|| unsafe {
        let gathering =
            holder.cast::<Gathering>().as_mut().ok_or_else(|| Error::Argument("the holder is NULL".into()))?;
        // The caller need not heed the status, so the failure is kept for the end too.
        gather(gathering, batch).inspect_err(|cause| gathering.failure = Some(Error::Data(cause.to_string())))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixCreateFromDataIter(
    iterator: *mut c_void,
    next: Option<NextCsr>,
    _cache: Text,
    missing: f32,
    out: *mut Handle,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            let next = next.ok_or_else(|| Error::Argument("`callback` is NULL".into()))?;
            let reading = Reading { missing, threads: log::threads(0) };
            let mut gathering = Gathering { reading, survey: Survey::default(), rows: None, failure: None };
            while next(iterator, take_batch, (&raw mut gathering).cast()) != 0 && gathering.failure.is_none() {}
            gathering.failure.map_or(Ok(()), Err)?;
            gathering
                .survey
                .into_matrix(matrix::Kind::Plain, gathering.rows.unwrap_or_else(|| Rows::sparse(0)).finish()?)
        })
    }
}
