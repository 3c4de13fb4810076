//! Errors, the log, threads, samples and the network.

use std::ffi::{c_char, c_int, c_void};
use std::sync::atomic::Ordering;
use std::time::Duration;

use ferroboost::Error;
use ferroboost::internals::{ensure, slice_mut, text};

use super::border::{answer, config, count, guard, int, last_error, put, put_text};
use crate::config::{MAX_THREADS, aliases};
use crate::log::{self, Callback};
use crate::network::{self, AllGather, External};

#[unsafe(no_mangle)]
extern "C" fn LGBM_GetLastError() -> *const c_char {
    last_error()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_DumpParamAliases(buffer_len: i64, out_len: *mut i64, out_str: *mut c_char) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe { put_text(aliases().as_bytes(), buffer_len, out_len, out_str) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_RegisterLogCallback(callback: Option<Callback>) -> c_int {
    // SAFETY: the rules of the API.
    unsafe { log::set_callback(callback) };
    0
}

#[unsafe(no_mangle)]
extern "C" fn LGBM_SetMaxThreads(num_threads: c_int) -> c_int {
    MAX_THREADS.store(if num_threads > 0 { num_threads } else { -1 }, Ordering::Relaxed);
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_GetMaxThreads(out: *mut c_int) -> c_int {
    // SAFETY: the rules of the API.
    unsafe { answer(out, || Ok(MAX_THREADS.load(Ordering::Relaxed))) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_GetSampleCount(num_total_row: i32, parameters: *const c_char, out: *mut c_int) -> c_int {
    // SAFETY: the rules of the API.
    unsafe {
        answer(out, || {
            int(count(num_total_row, "num_total_row")?.min(config(parameters)?.count("bin_construct_sample_cnt")))
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_SampleIndices(
    num_total_row: i32,
    parameters: *const c_char,
    out: *mut c_void,
    out_len: *mut i32,
) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe {
        let rows = config(parameters)?.sample(count(num_total_row, "num_total_row")?)?;
        slice_mut(out.cast::<i32>(), rows.len(), "out")?
            .iter_mut()
            .zip(&rows)
            .for_each(|(out, &row)| *out = row as i32);
        put(out_len, "out_len", int(rows.len())?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_NetworkInit(
    machines: *const c_char,
    local_listen_port: c_int,
    listen_time_out: c_int,
    num_machines: c_int,
) -> c_int {
    guard(|| {
        ensure!(num_machines > 0, Argument, "`num_machines` is {num_machines}; it must be at least 1");
        if num_machines > 1 {
            let port = u16::try_from(local_listen_port).ok().filter(|&port| port > 0);
            let port =
                port.ok_or_else(|| Error::Argument(format!("Binding port {local_listen_port} failed: there is none")))?;
            let patience = Duration::from_mins(count(listen_time_out, "listen_time_out")? as u64);
            network::leave();
            // SAFETY: the rules of the API.
            let machines = unsafe { text(machines, "machines")? };
            network::enter(network::connect(machines, port, patience, num_machines as usize)?)?;
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn LGBM_NetworkInitWithFunctions(
    num_machines: c_int,
    rank: c_int,
    _reduce_scatter_ext_fun: *mut c_void,
    allgather_ext_fun: Option<AllGather>,
) -> c_int {
    // SAFETY: the rules of the API.
    guard(|| unsafe {
        ensure!(num_machines > 0, Argument, "`num_machines` is {num_machines}; it must be at least 1");
        if num_machines > 1 {
            let all_gather = allgather_ext_fun.ok_or_else(|| Error::Argument("`allgather_ext_fun` is NULL".into()))?;
            network::enter(External::new(count(rank, "rank")?, num_machines as usize, all_gather)?)?;
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn LGBM_NetworkFree() -> c_int {
    guard(|| {
        network::leave();
        Ok(())
    })
}
