//! Threads that help the calling thread with one step at a time.
//!
//! A round of training is dozens of steps, some only microseconds long. So the caller starts on each at once and never
//! waits for a helper that has not begun it, and helpers watch for the next step for a moment before they sleep.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;

use super::workers::lock;

/// About twice what sleeping and waking cost.
const WATCHING_TIME: Duration = Duration::from_micros(100);

/// The unit of the free seats in [`Shared::seats`]. Below it are counted the helpers that are at work.
const FREE_SEAT: u64 = 1 << 32;

thread_local! {
    /// Whether a panic on this thread will come back to the caller as an error, and so needs no printing.
    pub(crate) static PANICS_ARE_REPORTED: Cell<bool> = const { Cell::new(false) };
}

type Step<'a> = &'a (dyn Fn() + Sync);

pub(super) struct Team {
    shared: Arc<Shared>,
    helpers: usize,
    is_busy: AtomicBool,
}

#[derive(Default)]
struct Shared {
    seats: CachePadded<AtomicU64>,
    /// Points to the [`Step`], for as long as any seat is free or taken.
    step: AtomicPtr<()>,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
    is_dismissed: AtomicBool,
    seat_offered: Signal,
    seat_left: Signal,
}

impl Team {
    pub fn new(helpers: usize) -> std::io::Result<Self> {
        let team = Self { shared: Arc::default(), helpers, is_busy: AtomicBool::new(false) };
        for index in 0..helpers {
            let shared = team.shared.clone();
            std::thread::Builder::new().name(format!("ferroboost-{index}")).spawn(move || shared.help())?;
        }
        Ok(team)
    }

    /// Calls `step` here, and up to `helpers` times elsewhere meanwhile. A step within a step gets no help.
    pub fn run(&self, helpers: usize, step: Step) {
        if self.is_busy.swap(true, SeqCst) {
            return step();
        }
        let shared = &*self.shared;
        shared.step.store((&raw const step).cast_mut().cast(), SeqCst);
        shared.seats.store(helpers as u64 * FREE_SEAT, SeqCst);
        shared.seat_offered.wake(helpers);
        let outcome = catch_unwind(AssertUnwindSafe(step));
        shared.seats.fetch_and(FREE_SEAT - 1, SeqCst);
        shared.seat_left.wait_until(|| shared.seats.load(SeqCst) == 0);
        let panic = lock(&shared.panic).take();
        self.is_busy.store(false, SeqCst);
        if let Some(panic) = outcome.err().or(panic) {
            resume_unwind(panic);
        }
    }
}

impl Drop for Team {
    fn drop(&mut self) {
        self.shared.is_dismissed.store(true, SeqCst);
        self.shared.seat_offered.wake(self.helpers);
    }
}

impl Shared {
    fn help(&self) {
        PANICS_ARE_REPORTED.set(true);
        while !self.is_dismissed.load(SeqCst) {
            self.seat_offered.wait_until(|| self.seats.load(SeqCst) >= FREE_SEAT || self.is_dismissed.load(SeqCst));
            if self
                .seats
                .fetch_update(SeqCst, SeqCst, |seats| seats.checked_sub(FREE_SEAT).map(|rest| rest + 1))
                .is_ok()
            {
                // SAFETY: `Team::run` stores the step before it offers a seat, and does not end while one is taken.
                let step = unsafe { *self.step.load(SeqCst).cast::<Step>() };
                if let Err(panic) = catch_unwind(AssertUnwindSafe(step)) {
                    *lock(&self.panic) = Some(panic);
                }
                self.seats.fetch_sub(1, SeqCst);
                self.seat_left.wake(1);
            }
        }
    }
}

/// Lets threads wait for a change to an atomic.
#[derive(Default)]
struct Signal {
    sleepers: AtomicUsize,
    mutex: Mutex<()>,
    changed: Condvar,
}

impl Signal {
    fn wait_until(&self, holds: impl Fn() -> bool) {
        let mut start = None;
        while !(0..64).inspect(|_| std::hint::spin_loop()).any(|_| holds()) {
            let waited = start.get_or_insert_with(Instant::now).elapsed();
            if waited > WATCHING_TIME {
                self.sleepers.fetch_add(1, SeqCst);
                // Once woken, it watches again: the change may be over already, but others tend to follow.
                let guard = lock(&self.mutex);
                if !holds() {
                    drop(self.changed.wait(guard).unwrap_or_else(PoisonError::into_inner));
                }
                self.sleepers.fetch_sub(1, SeqCst);
                start = None;
            } else if waited > WATCHING_TIME / 8 {
                // The thread that it waits for may need this processor.
                std::thread::yield_now();
            }
        }
    }

    /// Wakes `count` sleepers, after the change.
    fn wake(&self, count: usize) {
        let sleepers = self.sleepers.load(SeqCst);
        if sleepers > 0 {
            drop(lock(&self.mutex));
            if count >= sleepers {
                self.changed.notify_all()
            } else {
                (0..count).for_each(|_| self.changed.notify_one())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn every_helper_can_join_awake_or_asleep() {
        let (team, all) = (Team::new(3).unwrap(), Barrier::new(4));
        for pause in [0, 0, 5, 0, 5] {
            std::thread::sleep(Duration::from_millis(pause));
            let calls = AtomicUsize::new(0);
            team.run(3, &|| {
                all.wait();
                calls.fetch_add(1, SeqCst);
            });
            assert_eq!(calls.into_inner(), 4);
        }
    }

    #[test]
    fn no_call_outlives_its_step_or_exceeds_its_seats() {
        let team = Team::new(4).unwrap();
        for helpers in (0..4).cycle().take(4_000) {
            let (started, ended) = (AtomicUsize::new(0), AtomicUsize::new(0));
            team.run(helpers, &|| {
                started.fetch_add(1, SeqCst);
                team.run(4, &std::thread::yield_now);
                ended.fetch_add(1, SeqCst);
            });
            let started = started.into_inner();
            assert!(started == ended.into_inner() && (1..=helpers + 1).contains(&started));
        }
    }

    #[test]
    fn a_helpers_panic_reaches_the_caller_and_the_team_goes_on() {
        let (team, both, caller) = (Team::new(1).unwrap(), Barrier::new(2), std::thread::current().id());
        let step = || {
            both.wait();
            assert_eq!(std::thread::current().id(), caller);
        };
        assert!(catch_unwind(AssertUnwindSafe(|| team.run(1, &step))).is_err());
        team.run(1, &|| _ = both.wait());
    }
}
