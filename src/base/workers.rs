//! Threads for the length of one call.
//!
//! No handle owns a pool. A call borrows one from this process's idle list, so a forked child, which has the
//! parent's memory but none of its threads, simply starts a list of its own.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::limits::MAX_THREADS;
use crate::{Error, Result};

/// Pools beyond this many are shut down, oldest first.
const MAX_IDLE_POOLS: usize = 4;

thread_local! {
    /// Whether a panic on this thread will come back to the caller as an error, and so needs no printing.
    pub(crate) static PANICS_ARE_REPORTED: Cell<bool> = const { Cell::new(false) };
}

/// The calling thread alone, or a borrowed pool.
pub(crate) struct Workers {
    pool: Option<ThreadPool>,
}

impl Workers {
    /// The number of threads that `threads` stands for, given that the job can keep `useful` of them busy.
    pub fn resolve(threads: usize, useful: usize) -> usize {
        match threads {
            _ if useful <= 1 => 1,
            0 => std::thread::available_parallelism().map_or(1, usize::from).min(useful).min(MAX_THREADS),
            _ => threads.min(useful),
        }
    }

    pub fn new(count: usize) -> Result<Self> {
        if count <= 1 {
            return Ok(Self { pool: None });
        }
        let mut idle = idle_pools();
        if let Some(index) = idle.iter().rposition(|pool| pool.current_num_threads() == count) {
            return Ok(Self { pool: Some(idle.remove(index)) });
        }
        drop(idle);
        let pool = ThreadPoolBuilder::new()
            .num_threads(count)
            .thread_name(|index| format!("ferroboost-{index}"))
            .start_handler(|_| PANICS_ARE_REPORTED.set(true))
            .build()
            .map_err(|cause| Error::Resources(format!("could not start {count} threads: {cause}")))?;
        Ok(Self { pool: Some(pool) })
    }

    pub fn count(&self) -> usize {
        self.pool.as_ref().map_or(1, ThreadPool::current_num_threads)
    }

    /// Runs `job` on one of the workers, from where many short parallel steps start more cheaply.
    pub fn enter<R: Send>(&self, job: impl FnOnce() -> R + Send) -> R {
        match &self.pool {
            Some(pool) => pool.install(job),
            None => job(),
        }
    }

    /// Runs `job` on every task, starting them in order, and returns the results in that order.
    pub fn map<T: Send, R: Send>(&self, tasks: impl IntoIterator<Item = T>, job: impl Fn(T) -> R + Sync) -> Vec<R> {
        self.map_with(&mut vec![(); self.count()], tasks, |(), task| job(task))
    }

    /// Like [`Self::map`], on at most as many threads as there are `scratches`, each with one to itself.
    pub fn map_with<S: Send, T: Send, R: Send>(
        &self,
        scratches: &mut [S],
        tasks: impl IntoIterator<Item = T>,
        job: impl Fn(&mut S, T) -> R + Sync,
    ) -> Vec<R> {
        let tasks = Vec::from_iter(tasks);
        let threads = self.count().min(scratches.len()).min(tasks.len());
        if threads <= 1 {
            return tasks.into_iter().map(|task| job(&mut scratches[0], task)).collect();
        }
        let queue = Mutex::new(tasks.into_iter().enumerate());
        let drain = |scratch: &mut S| -> Vec<(usize, R)> {
            std::iter::from_fn(|| lock(&queue).next()).map(|(index, task)| (index, job(scratch, task))).collect()
        };
        let drained: Vec<_> = self.enter(|| scratches[..threads].par_iter_mut().with_max_len(1).map(drain).collect());
        let mut results = Vec::from_iter(drained.into_iter().flatten());
        results.sort_by_key(|&(index, _)| index);
        results.into_iter().map(|(_, result)| result).collect()
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        if let Some(pool) = self.pool.take() {
            let mut idle = idle_pools();
            if idle.len() == MAX_IDLE_POOLS {
                idle.remove(0);
            }
            idle.push(pool);
        }
    }
}

/// `0..len` in pieces of `size`, the last perhaps shorter.
pub(crate) fn ranges(len: usize, size: usize) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
    (0..len).step_by(size).map(move |start| start..len.min(start.saturating_add(size)))
}

/// Locks `mutex`. A panic under it already fails the call that it happened in, so poison adds nothing.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn idle_pools() -> MutexGuard<'static, Vec<ThreadPool>> {
    struct Idle {
        process: u32,
        pools: Mutex<Vec<ThreadPool>>,
    }
    // Not a lock: a fork could copy one while it is held.
    static IDLE: AtomicPtr<Idle> = AtomicPtr::new(std::ptr::null_mut());

    // A child in a new namespace can have its parent's id. The id is still checked, as a raw `clone` runs no handler.
    #[cfg(unix)]
    {
        extern "C" fn forget_the_parents_pools() {
            IDLE.store(std::ptr::null_mut(), Ordering::Release);
        }
        static REGISTERED: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
        if !REGISTERED.swap(true, Ordering::Relaxed) {
            // SAFETY: the handler only stores to an atomic, which a forked child may do.
            unsafe { libc::pthread_atfork(None, None, Some(forget_the_parents_pools)) };
        }
    }

    let process = std::process::id();
    // SAFETY: the pointer is null or was leaked below, and is never freed.
    let current = unsafe { IDLE.load(Ordering::Acquire).as_ref() };
    let idle = current.filter(|idle| idle.process == process).unwrap_or_else(|| {
        // If two threads race here, the loser's list serves this one call and is then forgotten.
        let fresh: &Idle = Box::leak(Box::new(Idle { process, pools: Mutex::default() }));
        IDLE.store(std::ptr::from_ref(fresh).cast_mut(), Ordering::Release);
        fresh
    });
    lock(&idle.pools)
}
