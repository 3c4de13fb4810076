//! `FerroGroup` and `FerroListener`.

use std::ffi::{c_char, c_int, c_void};
use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;

use super::border::{answer, borrow, borrow_optional, create, fill, fill_text, free, slice, text, texts};
use super::custom::{FerroRelease, UserData, required};
use super::handles::{FerroDataset, FerroGroup, FerroListener};
use super::status::guard;
use crate::base::error::ensure;
use crate::collective::Ring;
use crate::{Error, Result};

/// Replaces each of `values` by its sum over all the workers, as `MPI_Allreduce` does in place with `MPI_INT64_T` and
/// `MPI_SUM`. Sums wrap round. `len` is the same on every worker, and fits an int.
///
/// It runs on the thread that called the library, and must not call the library, throw or jump out. It returns 0, or
/// anything else to fail the group. The time limit on its waits is yours to set.
pub type FerroAllReduce = Option<unsafe extern "C" fn(values: *mut i64, len: usize, user_data: *mut c_void) -> c_int>;

/// This worker's end of a group of `size`, over your own transport. Ranks count from 0.
///
/// Every worker must make the same calls in the same order on the group, on its shards and on their boosters, one call
/// at a time. A failure to make a shard or a booster, or to train, reaches the others as FERRO_ERROR_GROUP, and is the
/// end of the group. A worker that gives up for any other reason calls `ferro_group_fail`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_group_new(
    rank: usize,
    size: usize,
    all_reduce: FerroAllReduce,
    user_data: *mut c_void,
    release: FerroRelease,
    out: *mut *mut FerroGroup,
) -> c_int {
    // SAFETY: the rules, and the caller vouches for the callbacks.
    unsafe {
        let user_data = UserData::new(user_data, release);
        create(out, || {
            let all_reduce = required(all_reduce, "all_reduce")?;
            FerroGroup::new(rank, size, move |values| {
                let status = all_reduce(values.as_mut_ptr(), values.len(), user_data.pointer());
                ensure!(status == 0, Group, "worker {rank}'s all-reduce failed: its callback returned {status}");
                Ok(())
            })
        })
    }
}

/// Listens at `address`, such as "10.0.0.5:7000" or "[::1]:0", and nowhere else. Port 0 is any that is free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_listener_new(address: *const c_char, out: *mut *mut FerroListener) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            let address = text(address, "address")?;
            let refused = |cause| Error::Group(format!("can't listen at {address}: {cause}"));
            FerroListener::bind(&resolve(address)?[..]).map_err(refused)
        })
    }
}

/// Where it listens, with the port that it got.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_listener_address(
    listener: *const FerroListener,
    out: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let unknown = |cause| Error::Group(format!("the listener's address can't be read: {cause}"));
        fill_text(&borrow(listener, "listener")?.local_addr().map_err(unknown)?.to_string(), out, capacity, needed)
    })
}

/// Stops listening. A group that has been joined needs the listener no more.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_listener_free(listener: *mut FerroListener) {
    // SAFETY: the rules.
    unsafe { free(listener) }
}

/// Like `ferro_group_new`, over TCP. `addresses` are those of all the `size` workers' listeners, in order of rank.
///
/// Only workers that hold `token`, a secret of 16 bytes or more, are admitted. It is never sent; what follows
/// is neither signed nor encrypted. `timeout`, in seconds, bounds the joining, and then each wait for another worker.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_group_join(
    listener: *const FerroListener,
    rank: usize,
    addresses: *const *const c_char,
    size: usize,
    token: *const c_char,
    timeout: f64,
    out: *mut *mut FerroGroup,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            let (listener, token) = (borrow(listener, "listener")?, text(token, "token")?.as_bytes());
            ensure!(rank < size, Argument, "there is no rank {rank} among {size} workers");
            let next = resolve(texts(addresses, size, "addresses")?[(rank + 1) % size])?;
            let endless = || Error::Argument(format!("`timeout` is {timeout}; it must be finite and above 0"));
            let patience = Duration::try_from_secs_f64(timeout).ok().filter(|it| !it.is_zero()).ok_or_else(endless)?;
            Ring::join_with_token([rank, size], listener, &next, token, patience).and_then(FerroGroup::over)
        })
    }
}

fn resolve(address: &str) -> Result<Vec<SocketAddr>> {
    let unusable = |cause| Error::Argument(format!("{address:?} is not a known host and a port: {cause}"));
    Ok(address.to_socket_addrs().map_err(unusable)?.collect())
}

/// A group of one for NULL.
pub(super) unsafe fn group_or_alone(group: *const FerroGroup) -> Result<FerroGroup> {
    // SAFETY: the same demands.
    Ok(unsafe { borrow_optional(group, "group")? }.cloned().unwrap_or_else(FerroGroup::alone))
}

/// This worker's number, from 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_group_rank(group: *const FerroGroup, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(group, "group")?.rank())) }
}

/// The number of workers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_group_size(group: *const FerroGroup, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(group, "group")?.size())) }
}

/// Every worker's `bytes`, joined in order of rank. Asking for the length is a call too, which all must make.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_group_gather(
    group: *const FerroGroup,
    bytes: *const u8,
    len: usize,
    out: *mut u8,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        fill(&borrow(group, "group")?.gather(&slice(bytes, len, "bytes")?.to_vec())?.concat(), out, capacity, needed)
    })
}

/// Ends the group for a failure of your own, so that the others get `message` from their next call instead of waiting.
/// It returns when they have, and does nothing if the group has already failed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_group_fail(group: *const FerroGroup, message: *const c_char) -> c_int {
    guard(|| {
        // SAFETY: the rules.
        let (group, message) = unsafe { (borrow(group, "group")?, text(message, "message")?) };
        let _ = group.share_failure::<()>(Err(Error::Callback(message.into())));
        Ok(())
    })
}

/// The group that `dataset` is a shard of. A whole dataset has a group of one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_group(dataset: *const FerroDataset, out: *mut *mut FerroGroup) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Ok(borrow(dataset, "dataset")?.group().clone())) }
}

/// The number that the first row of `dataset` has among all the workers' rows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_first_row(dataset: *const FerroDataset, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(dataset, "dataset")?.first_row())) }
}

/// The number of rows that all the workers have.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_dataset_all_rows(dataset: *const FerroDataset, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(dataset, "dataset")?.all_rows())) }
}

/// Frees the handle. The worker stays in the group for as long as it has a shard or a booster of it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_group_free(group: *mut FerroGroup) {
    // SAFETY: the rules.
    unsafe { free(group) }
}
