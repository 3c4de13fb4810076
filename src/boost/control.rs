//! Ending training from outside: a time limit, and cancelling from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Booster;
use crate::Params;
use crate::collective::Group;

/// Why training starts no more rounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Stop {
    /// The watched metric has not improved for `early_stopping` rounds.
    EarlyStopping,
    /// `time_limit` is spent.
    TimeLimit,
    /// The [`CancelToken`] is cancelled.
    Cancelled,
}

/// Stops training from any thread. Clones are the same token, and may outlive the booster.
#[derive(Clone, Debug, Default)]
pub struct CancelToken(Arc<AtomicBool>);

impl CancelToken {
    /// Makes training return before its next tree. A round that is not complete leaves no trace.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Lets training go on again.
    pub fn reset(&self) {
        self.0.store(false, Ordering::Relaxed);
    }

    /// Whether it has been cancelled since it was last reset.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

#[derive(Default)]
pub(crate) struct Control {
    pub token: CancelToken,
    /// The time that all rounds so far have taken.
    pub spent: Duration,
    /// Whether the token and the clock count only once the workers have compared theirs.
    is_shared: bool,
    /// What they found when they last did.
    agreed: Option<Stop>,
}

impl Control {
    /// Why no round may follow the first `rounds`, if there is a reason.
    pub fn stop(&self, params: &Params, rounds: usize, best_round: Option<usize>) -> Option<Stop> {
        let patience = params.early_stopping;
        match () {
            () if patience > 0 && best_round.is_some_and(|best| rounds - best >= patience) => Some(Stop::EarlyStopping),
            () if self.is_shared => self.agreed,
            () => self.own_stop(params),
        }
    }

    fn own_stop(&self, params: &Params) -> Option<Stop> {
        let time_limit = params.boosting.time_limit;
        match () {
            () if self.token.is_cancelled() => Some(Stop::Cancelled),
            () if time_limit > 0.0 && self.spent.as_secs_f64() >= time_limit => Some(Stop::TimeLimit),
            () => None,
        }
    }

    /// Makes any worker's reason to stop that of them all.
    pub fn compare(&mut self, params: &Params, group: &Group) {
        self.is_shared = !group.is_alone();
        self.agreed = group.merge(self.own_stop(params), Option::or);
    }
}

impl Booster {
    /// Why more calls to [`Self::train`] would do nothing, if they would.
    pub fn stop_reason(&self) -> Option<Stop> {
        self.control.stop(&self.params, self.rounds(), self.best_round())
    }

    /// The token that cancels this booster's training.
    pub fn cancel_token(&self) -> CancelToken {
        self.control.token.clone()
    }

    /// Obeys `token` from now on, which several boosters may share.
    pub fn set_cancel_token(&mut self, token: CancelToken) {
        self.control.token = token;
    }
}
