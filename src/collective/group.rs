//! The workers that train one model together, and how a failure on one reaches them all.

use std::sync::{Arc, Mutex};

use bytemuck::{cast_slice, cast_slice_mut};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::relay::{PassOn, Relay};
use super::{Collective, Ring};
use crate::base::buffer::try_zeroed;
use crate::base::error::ensure;
use crate::base::limits::MAX_WORKERS;
use crate::base::workers::lock;
use crate::{Error, Result};

/// Every call opens with a sum of this many words, so workers that are in different calls still meet there.
const OPENING_WORDS: usize = 16;
/// Those of them that are free to carry a short call's own data.
const CARRIED_WORDS: usize = OPENING_WORDS - 3;
/// A longer sum is made in pieces, as MPI counts elements in 32 bits and buffers what it sends.
const PIECE_WORDS: usize = 1 << 22;

type Sum = Box<dyn FnMut(&mut [i64]) -> Result<()> + Send>;

/// One worker's end of a group, which needs nothing of its transport but sums of whole numbers. Those are exact in any
/// order, so no result depends on the network.
///
/// Every worker must make the same calls in the same order. After one has failed, all give that error.
#[derive(Clone, Default)]
pub struct Group(Option<Arc<Member>>);

struct Member {
    rank: usize,
    size: usize,
    link: Mutex<Link>,
}

struct Link {
    sum: Sum,
    relay: Option<Relay>,
    failure: Option<String>,
    /// Whether the failure is this worker's own.
    failed_here: bool,
}

impl Group {
    /// A group of one.
    pub fn alone() -> Self {
        Self(None)
    }

    /// `sum` replaces each word by its sum over all the workers, as `MPI_Allreduce` does with `MPI_SUM`. It is called
    /// only on the thread that called the library.
    pub fn new(rank: usize, size: usize, sum: impl FnMut(&mut [i64]) -> Result<()> + Send + 'static) -> Result<Self> {
        Self::linked([rank, size], Box::new(sum), None)
    }

    /// Like [`Self::new`], if every worker can also `pass_on` words: send its first argument to the next rank, or from
    /// the last to the first, while it fills its second from the rank before. That halves the histograms' traffic.
    pub fn with_neighbours(
        rank: usize,
        size: usize,
        sum: impl FnMut(&mut [i64]) -> Result<()> + Send + 'static,
        pass_on: impl FnMut(&[i64], &mut [i64]) -> Result<()> + Send + 'static,
    ) -> Result<Self> {
        Self::linked([rank, size], Box::new(sum), Some(Box::new(pass_on)))
    }

    /// The workers of a ring.
    pub fn over(ring: Ring) -> Result<Self> {
        let (rank, size, ring) = (ring.rank(), ring.size(), Arc::new(Mutex::new(ring)));
        let same = ring.clone();
        let sum = move |words: &mut [i64]| sum_over(&mut *lock(&ring), words);
        let pass_on =
            move |sent: &[i64], heard: &mut [i64]| lock(&same).exchange(cast_slice(sent), cast_slice_mut(heard));
        Self::with_neighbours(rank, size, sum, pass_on)
    }

    fn linked([rank, size]: [usize; 2], sum: Sum, pass_on: Option<PassOn>) -> Result<Self> {
        ensure!(rank < size, Argument, "there is no rank {rank} among {size} workers");
        ensure!(size <= MAX_WORKERS, Argument, "there are {size} workers; the limit is {MAX_WORKERS}");
        let link = || Link { sum, relay: pass_on.map(Relay::new), failure: None, failed_here: false };
        Ok(Self((size > 1).then(|| Arc::new(Member { rank, size, link: Mutex::new(link()) }))))
    }

    /// This worker's number, from 0.
    pub fn rank(&self) -> usize {
        self.0.as_ref().map_or(0, |member| member.rank)
    }

    /// The number of workers.
    pub fn size(&self) -> usize {
        self.0.as_ref().map_or(1, |member| member.size)
    }

    /// Whether there are no other workers.
    pub fn is_alone(&self) -> bool {
        self.0.is_none()
    }

    /// Passes `outcome` on if every worker's is a success.
    ///
    /// A failure reaches the others in whatever call they make next, so one of these round a whole stage is enough.
    pub fn agree<T>(&self, outcome: Result<T>) -> Result<T> {
        let (Some(member), true) = (&self.0, outcome.is_ok()) else { return self.share_failure(outcome) };
        member.call(|link| member.open(link, Call::Agree, &mut [])).and(outcome)
    }

    /// Like [`Self::agree`], for a step that the others need not wait for unless it fails.
    pub fn share_failure<T>(&self, outcome: Result<T>) -> Result<T> {
        let (Some(member), Err(cause)) = (&self.0, &outcome) else { return outcome };
        if !lock(&member.link).failed_here {
            // What goes wrong after another worker has failed is only a consequence.
            member.check()?;
            let _ = member.call(|link| member.open(link, Call::Fail(cause), &mut []));
            lock(&member.link).failed_here = true;
        }
        outcome
    }

    /// Every worker's value, in order of rank.
    pub fn gather<T: Serialize + DeserializeOwned>(&self, own: &T) -> Result<Vec<T>> {
        let garbled = |cause: postcard::Error| Error::Group(format!("the workers' messages differ in kind: {cause}"));
        let own = postcard::to_stdvec(own).map_err(garbled)?;
        let parts = self.gather_words(&framed(&own)?)?;
        parts.iter().map(|part| postcard::from_bytes(unframed(part)).map_err(garbled)).collect()
    }

    /// Every worker's words, in order of rank.
    pub(crate) fn gather_words(&self, own: &[i64]) -> Result<Vec<Vec<i64>>> {
        gather_by([self.rank(), self.size()], own, |words| self.sum(words))
    }

    /// Replaces each word by its sum over the workers.
    pub(crate) fn sum(&self, words: &mut [i64]) -> Result<()> {
        let Some(member) = &self.0 else { return Ok(()) };
        member.call(|link| match words.len() {
            len @ ..=CARRIED_WORDS => member.open(link, Call::Sum(len), words),
            len => member.open(link, Call::Sum(len), &mut []).and_then(|()| link.sum_in_pieces(words)),
        })
    }

    /// Like [`Self::sum`], when each rank needs only its own of the stretches, which have these `lens`.
    pub(super) fn sum_own_stretch(&self, words: &mut [i64], lens: &[usize]) -> Result<()> {
        let Some(member) = &self.0 else { return Ok(()) };
        member.call(|link| {
            member.open(link, Call::Sum(words.len()), &mut [])?;
            match &mut link.relay {
                Some(relay) if Relay::pays(lens) => relay.sum(member.rank, words, lens),
                _ => link.sum_in_pieces(words),
            }
        })
    }

    /// Refuses a worker whose `own` list differs from the first worker's, naming the entry.
    pub fn check_same(&self, noun: &str, own: Vec<String>) -> Result<()> {
        if self.is_alone() {
            return Ok(());
        }
        let checksums = self.gather(&crc32fast::hash(own.join("\0").as_bytes()))?;
        let Some(odd) = checksums.iter().position(|&checksum| checksum != checksums[0]) else { return Ok(()) };
        let lists = self.gather(&if [0, odd].contains(&self.rank()) { own } else { Vec::new() })?;
        let at = lists[0].iter().zip(&lists[odd]).take_while(|(first, other)| first == other).count();
        let [first, other] = [0, odd].map(|rank| lists[rank].get(at).map_or("nothing more", String::as_str));
        Err(Error::Argument(format!("the workers' {noun} differ: worker 0 has {first}, but worker {odd} has {other}")))
    }
}

impl std::fmt::Debug for Group {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Group({} of {})", self.rank(), self.size())
    }
}

enum Call<'a> {
    Sum(usize),
    Agree,
    Fail(&'a Error),
}

impl Member {
    fn check(&self) -> Result<()> {
        lock(&self.link).failure.clone().map_or(Ok(()), |failure| Err(Error::Group(failure)))
    }

    /// Uses the link, unless it has failed. A failure closes it, so that no other worker waits on it.
    fn call(&self, using: impl FnOnce(&mut Link) -> Result<()>) -> Result<()> {
        self.check()?;
        let mut link = lock(&self.link);
        using(&mut link).inspect_err(|cause| {
            link.sum = Box::new(|_| Ok(()));
            link.relay = None;
            link.failure = Some(cause.to_string());
        })
    }

    /// Checks that all are well and in the same call, and sums the `carried` words.
    fn open(&self, link: &mut Link, call: Call, carried: &mut [i64]) -> Result<()> {
        /// Small enough that the sum of the squares can't overflow.
        const MARKS: i64 = 1_000_003;
        let (failure, mark) = match call {
            Call::Sum(len) => (None, 1 + len as i64 % MARKS),
            Call::Agree => (None, 0),
            Call::Fail(cause) => (Some(cause.to_string()), 0),
        };
        let mut words = [0; OPENING_WORDS];
        words[..3].copy_from_slice(&[failure.is_some().into(), mark, mark * mark]);
        words[3..][..carried.len()].copy_from_slice(carried);
        (link.sum)(&mut words)?;
        let [failures, marks, squares] = [0, 1, 2].map(|at| i128::from(words[at]));
        if failures > 0 {
            return Err(self.first_failure(link, failure)?);
        }
        // The marks have no variance only if all are equal, and every worker sees the same sums.
        let are_equal = marks * marks == self.size as i128 * squares;
        ensure!(are_equal, Group, "the workers are not making the same calls in the same order");
        carried.copy_from_slice(&words[3..][..carried.len()]);
        Ok(())
    }

    fn first_failure(&self, link: &mut Link, own: Option<String>) -> Result<Error> {
        let own = own.map_or(Ok(Vec::new()), |message| framed(message.as_bytes()))?;
        let messages = gather_by([self.rank, self.size], &own, |words| link.sum_in_pieces(words))?;
        let rank = messages.iter().position(|message| !message.is_empty()).unwrap_or(0);
        Ok(Error::Group(format!("worker {rank} failed: {}", String::from_utf8_lossy(unframed(&messages[rank])))))
    }
}

impl Link {
    fn sum_in_pieces(&mut self, words: &mut [i64]) -> Result<()> {
        words.chunks_mut(PIECE_WORDS).try_for_each(&mut self.sum)
    }
}

/// Replaces each word by its sum over the workers of a `collective`, as [`Group::new`] asks.
pub fn sum_over(collective: &mut dyn Collective, words: &mut [i64]) -> Result<()> {
    let add = |sums: &mut [u8], more: &[u8]| {
        for (sum, more) in sums.as_chunks_mut().0.iter_mut().zip(more.as_chunks().0) {
            *sum = i64::from_ne_bytes(*sum).wrapping_add(i64::from_ne_bytes(*more)).to_ne_bytes();
        }
    };
    collective.all_reduce(cast_slice_mut(words), size_of::<i64>(), &add)
}

/// Each worker fills its own part and leaves the others' 0, so the sum has them all.
fn gather_by(
    [rank, size]: [usize; 2],
    own: &[i64],
    mut sum: impl FnMut(&mut [i64]) -> Result<()>,
) -> Result<Vec<Vec<i64>>> {
    let mut lens = vec![0; size];
    lens[rank] = own.len() as i64;
    sum(&mut lens)?;
    let is_sane = lens[rank] == own.len() as i64 && lens.iter().all(|len| (0..1 << 40).contains(len));
    ensure!(is_sane, Group, "the workers' all-reduce does not add 64-bit whole numbers, or two have one rank");
    let mut words = try_zeroed(lens.iter().sum::<i64>() as usize)?;
    words[lens[..rank].iter().sum::<i64>() as usize..][..own.len()].copy_from_slice(own);
    sum(&mut words)?;
    let mut rest = &words[..];
    Ok(lens.iter().map(|&len| rest.split_off(..len as usize).unwrap_or_default().to_vec()).collect())
}

/// The number of bytes, and then the bytes.
fn framed(bytes: &[u8]) -> Result<Vec<i64>> {
    let mut words = try_zeroed(1 + bytes.len().div_ceil(8))?;
    words[0] = bytes.len() as i64;
    cast_slice_mut(&mut words[1..])[..bytes.len()].copy_from_slice(bytes);
    Ok(words)
}

fn unframed(words: &[i64]) -> &[u8] {
    words.split_first().and_then(|(&len, rest)| cast_slice(rest).get(..len as usize)).unwrap_or_default()
}
