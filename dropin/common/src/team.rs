//! The workers that have rows for a job.
//!
//! The engine takes no empty shard, but a scheduler may leave a worker without rows. Those with rows then form a group
//! of their own, whose sums still pass through all, and the idle ones add zeros until they are told the result.

use ferroboost::Result;
use ferroboost::collective::Group;
use ferroboost::internals::totals::sum_words;
use ferroboost::internals::{ensure, try_zeroed};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Crew;

/// Those of a crew that take part in a job.
pub struct Team {
    all: Crew,
    /// Their ranks among all.
    ranks: Vec<usize>,
}

impl Team {
    /// Every worker must ask together.
    pub fn of(all: &Crew, takes_part: bool) -> Result<Self> {
        let parts = all.gather(&takes_part)?;
        Ok(Self { all: all.clone(), ranks: (0..parts.len()).filter(|&rank| parts[rank]).collect() })
    }

    /// Whether any worker takes no part.
    pub fn has_idle(&self) -> bool {
        self.ranks.len() < self.all.size()
    }

    /// Runs `job` on the members. The idle get the first member's result, and all get `None` if there is no member.
    pub fn run<T: Serialize + DeserializeOwned>(&self, job: impl FnOnce(&Crew) -> Result<T>) -> Result<Option<T>> {
        let (all, members) = (&self.all, self.ranks.len());
        if !self.has_idle() {
            return all.agree(job(all)).map(Some);
        }
        let Ok(rank) = self.ranks.binary_search(&all.rank()) else {
            while let len @ 1.. = announce(all, 0, members)? {
                sum_words(all, &mut all.share_failure(try_zeroed(len))?)?;
            }
            return Ok(all.gather(&None::<T>)?.into_iter().flatten().next());
        };
        let through = all.group.clone();
        let sum =
            move |words: &mut [i64]| announce(&through, words.len(), members).and_then(|_| sum_words(&through, words));
        let crew = Crew { id: [&all.id[..], &[members], &self.ranks].concat(), group: Group::new(rank, members, sum)? };
        let result = Some(all.share_failure(job(&crew))?);
        announce(all, 0, members)?;
        all.gather(if rank == 0 { &result } else { &None }).map(|_| result)
    }
}

/// Tells all the length of the `members`' next sum, which is 0 once their job is done.
fn announce(all: &Group, len: usize, members: usize) -> Result<usize> {
    let mut words = [i64::from(len > 0), len as i64];
    sum_words(all, &mut words)?;
    let [askers, lens] = words.map(|word| word as usize);
    let are_in_step = askers == 0 || askers == members;
    ensure!(are_in_step, Group, "the workers are not making the same calls in the same order");
    Ok(lens / askers.max(1))
}
