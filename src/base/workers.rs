//! Threads for the length of one call.
//!
//! No handle owns a team. A call borrows one from this process's idle list, so a forked child, which has the
//! parent's memory but none of its threads, simply starts a list of its own.

use std::ops::Range;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::limits::MAX_THREADS;
pub(crate) use super::team::PANICS_ARE_REPORTED;
use super::team::Team;
use crate::{Error, Result};

/// Teams beyond this many are shut down, oldest first.
const MAX_IDLE_TEAMS: usize = 4;

/// The calling thread alone, or with a borrowed team.
pub struct Workers {
    team: Option<SizedTeam>,
}

/// A team, and the number of threads that it stands for, the caller's among them. It may have fewer.
type SizedTeam = (Team, usize);

impl Workers {
    /// The number of threads that `threads` stands for, given that the job can keep `useful` of them busy.
    pub fn resolve(threads: usize, useful: usize) -> usize {
        match threads {
            _ if useful <= 1 => 1,
            0 => cores().min(useful).min(MAX_THREADS),
            _ => threads.min(useful),
        }
    }

    /// So many threads, the caller's among them. Work is divided for that many, but fewer do it if cores are lacking.
    pub fn new(count: usize) -> Result<Self> {
        if count <= 1 {
            return Ok(Self { team: None });
        }
        let mut idle = idle_teams();
        if let Some(index) = idle.iter().rposition(|&(_, size)| size == count) {
            return Ok(Self { team: Some(idle.remove(index)) });
        }
        drop(idle);
        // A step would wait for each helper that lost its core in mid-task. A quota of 1.5 cores counts as one.
        let threads = count.min(cores().max(2));
        let refused = |cause| Error::Resources(format!("could not start {threads} threads: {cause}"));
        Ok(Self { team: Some((Team::new(threads - 1).map_err(refused)?, count)) })
    }

    /// The number of threads.
    pub fn count(&self) -> usize {
        self.team.as_ref().map_or(1, |&(_, size)| size)
    }

    /// How many of `rows` rows to give each task of a pass that takes a few cycles a row.
    pub fn run_rows(&self, rows: usize) -> usize {
        rows.div_ceil(self.count()).next_multiple_of(64).clamp(1 << 12, 1 << 15)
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
        let Some((team, _)) = self.team.as_ref().filter(|_| threads > 1) else {
            return tasks.into_iter().map(|task| job(&mut scratches[0], task)).collect();
        };
        let mut results = Vec::from_iter(tasks.iter().map(|_| None));
        let (scratches, queue) = (Mutex::new(scratches.iter_mut()), Mutex::new(tasks.into_iter().zip(&mut results)));
        team.run(threads - 1, &|| {
            let scratch = lock(&scratches).next().expect("there is a scratch for each thread");
            for (task, result) in std::iter::from_fn(|| lock(&queue).next()) {
                *result = Some(job(scratch, task));
            }
        });
        drop(queue);
        results.into_iter().flatten().collect()
    }

    /// Sorts `values`, of which equal ones may swap places.
    pub fn sort<T: Ord + Send>(&self, values: &mut [T]) {
        const LEAST_TO_HALVE: usize = 1 << 13;
        let mut parts = vec![values];
        while parts.len() < self.count() && parts[0].len() >= LEAST_TO_HALVE {
            let halves = self.map(parts, |part| {
                let (low, _, high) = part.select_nth_unstable(part.len() / 2);
                [low, high]
            });
            parts = halves.into_iter().flatten().collect();
        }
        self.map(parts, <[T]>::sort_unstable);
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        if let Some(team) = self.team.take() {
            let mut idle = idle_teams();
            if idle.len() == MAX_IDLE_TEAMS {
                idle.remove(0);
            }
            idle.push(team);
        }
    }
}

/// `0..len` in pieces of `size`, the last perhaps shorter.
pub fn ranges(len: usize, size: usize) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
    (0..len).step_by(size).map(move |start| start..len.min(start.saturating_add(size)))
}

/// Locks `mutex`. A panic under it already fails the call that it happened in, so poison adds nothing.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Those that the process may use.
fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

fn idle_teams() -> MutexGuard<'static, Vec<SizedTeam>> {
    struct Idle {
        process: u32,
        teams: Mutex<Vec<SizedTeam>>,
    }
    // Not a lock: a fork could copy one while it is held.
    static IDLE: AtomicPtr<Idle> = AtomicPtr::new(std::ptr::null_mut());

    // A child in a new namespace can have its parent's id. The id is still checked, as a raw `clone` runs no handler.
    #[cfg(unix)]
    {
        extern "C" fn forget_the_parents_teams() {
            IDLE.store(std::ptr::null_mut(), Ordering::Release);
        }
        static REGISTERED: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
        if !REGISTERED.swap(true, Ordering::Relaxed) {
            // SAFETY: the handler only stores to an atomic, which a forked child may do.
            unsafe { libc::pthread_atfork(None, None, Some(forget_the_parents_teams)) };
        }
    }

    let process = std::process::id();
    // SAFETY: the pointer is null or was leaked below, and is never freed.
    let current = unsafe { IDLE.load(Ordering::Acquire).as_ref() };
    let idle = current.filter(|idle| idle.process == process).unwrap_or_else(|| {
        // If two threads race here, the loser's list serves this one call and is then forgotten.
        let fresh: &Idle = Box::leak(Box::new(Idle { process, teams: Mutex::default() }));
        IDLE.store(std::ptr::from_ref(fresh).cast_mut(), Ordering::Release);
        fresh
    });
    lock(&idle.teams)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Noise;

    #[test]
    fn no_more_threads_work_than_there_are_cores() {
        let workers = Workers::new(4 * cores()).unwrap();
        let ids = workers.map(0..workers.count(), |_| {
            std::thread::sleep(std::time::Duration::from_millis(5));
            std::thread::current().id()
        });
        assert_eq!(ids.len(), 4 * cores());
        assert!(std::collections::HashSet::<_>::from_iter(ids).len() <= cores().max(2));
    }

    #[test]
    fn any_number_of_threads_sorts_and_keeps_results_in_order() {
        let mut noise = Noise::new(1);
        for (threads, len) in [(1, 100), (2, 0), (2, 9_000), (5, 40_001)] {
            let (workers, mut values) =
                (Workers::new(threads).unwrap(), Vec::from_iter((0..len).map(|_| noise.below(999))));
            assert_eq!(workers.map(&values, |&value| value), values);
            let mut expected = values.clone();
            expected.sort();
            workers.sort(&mut values);
            assert_eq!(values, expected);
        }
    }
}
