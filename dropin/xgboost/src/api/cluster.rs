//! The tracker and the communicator.

use std::ffi::{c_int, c_void};

use ferroboost::internals::{ensure, slice_mut, text};
use ferroboost_dropin::handles::{self, Handle};

use super::border::{self, LAST_ERROR, Text, answer, create, guard};
use super::returned::OF_THE_CLUSTER;
use crate::cluster::communicator::{self, collectively, place, seconds};
use crate::cluster::reduction::reduction;
use crate::cluster::tracker::Tracker;
use crate::config::spell;

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGTrackerCreate(config: Text, out: *mut Handle) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Tracker::new(&border::config(config)?)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGTrackerWorkerArgs(handle: Handle, out: *mut Text) -> c_int {
    // SAFETY: the rules.
    unsafe {
        answer(out, || {
            let tracker = handles::get::<Tracker>(handle, "handle")?;
            tracker.worker_arguments().map(|it| OF_THE_CLUSTER.with_borrow_mut(|returned| returned.bytes(spell(&it))))
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGTrackerRun(handle: Handle, _config: Text) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { handles::get::<Tracker>(handle, "handle")? }.run())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGTrackerWaitFor(handle: Handle, config: Text) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        // Another thread may free the handle meanwhile.
        let tracker = handles::get::<Tracker>(handle, "handle")?.clone();
        tracker.wait(border::config(config)?.integer("timeout")?.and_then(seconds))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGTrackerFree(handle: Handle) -> c_int {
    // SAFETY: the rules.
    let (stopped, freed) =
        unsafe { (guard(|| handles::get::<Tracker>(handle, "handle")?.stop()), border::free::<Tracker>(handle)) };
    stopped.min(freed)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGCommunicatorInit(config: Text) -> c_int {
    // SAFETY: the rules.
    guard(|| communicator::join(&unsafe { border::config(config)? }))
}

#[unsafe(no_mangle)]
pub extern "C" fn XGCommunicatorFinalize() -> c_int {
    guard(|| {
        communicator::finish();
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn XGCommunicatorGetRank() -> c_int {
    place().map_or(0, |[rank, _]| rank as c_int)
}

#[unsafe(no_mangle)]
pub extern "C" fn XGCommunicatorGetWorldSize() -> c_int {
    place().map_or(1, |[_, size]| size as c_int)
}

#[unsafe(no_mangle)]
pub extern "C" fn XGCommunicatorIsDistributed() -> c_int {
    place().is_some().into()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGCommunicatorPrint(message: Text) -> c_int {
    // SAFETY: the rules.
    guard(|| communicator::print(unsafe { text(message, "message")? }))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGCommunicatorGetProcessorName(out: *mut Text) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(OF_THE_CLUSTER.with_borrow_mut(|returned| returned.bytes(communicator::host_name())))) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGCommunicatorBroadcast(buffer: *mut c_void, size: usize, root: c_int) -> c_int {
    guard(|| {
        // SAFETY: the rules.
        let data = unsafe { slice_mut(buffer.cast(), size, "buffer") }?;
        collectively(|it| it.broadcast(data, root as usize))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGCommunicatorAllreduce(
    buffer: *mut c_void,
    count: usize,
    data_type: c_int,
    operation: c_int,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let (size, combine) = reduction(data_type, operation)?;
        let data = slice_mut(buffer.cast(), count.saturating_mul(size), "buffer")?;
        collectively(|group| group.all_reduce(data, size, &combine))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGCommunicatorAllgather(buffer: *mut c_void, size: usize) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let data = slice_mut(buffer.cast(), size, "buffer")?;
        collectively(|group| {
            let (workers, part) = (group.size(), size / group.size());
            ensure!(part * workers == size, Argument, "{size} bytes can't be shared equally among {workers} workers");
            group.all_gather(data, &Vec::from_iter((0..workers).map(|rank| rank * part..(rank + 1) * part)))
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn XGCommunicatorSignalError() -> c_int {
    guard(|| communicator::signal_error(&LAST_ERROR.with_borrow(|last| last.to_string_lossy().into_owned())))
}
