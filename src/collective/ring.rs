//! A collective over TCP. Each worker sends only to the next, so it has two connections in a group of any size, and
//! an all-reduce sends less than twice its data.

use std::io::ErrorKind;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::ops::Range;
use std::time::{Duration, Instant};

use super::admission::{self, Limit, Terms};
use super::sockets::exchange;
use super::{Collective, Combine};
use crate::base::buffer::try_zeroed;
use crate::base::error::ensure;
use crate::base::workers::ranges;
use crate::{Error, Result};

/// A shorter token could be guessed by one who has overheard two workers meet.
const LEAST_TOKEN_BYTES: usize = 16;
/// A broadcast is passed on in pieces of this size, so that all the workers send at once.
const PIECE_BYTES: usize = 1 << 18;

/// One worker's place in a ring of TCP connections. What they carry is neither signed nor encrypted.
#[derive(Debug)]
pub struct Ring {
    rank: usize,
    size: usize,
    patience: Duration,
    /// To the next worker and from the one before. `None` for a lone worker, and after a failure.
    links: Option<[TcpStream; 2]>,
}

impl Ring {
    /// Connects to the `next` worker, and waits on `listener` for the one before. Both must prove that they hold the
    /// `token`, and other connections are dropped. `patience` bounds all that, and then each wait for another worker.
    pub fn join_with_token(
        place: [usize; 2],
        listener: &TcpListener,
        next: &[SocketAddr],
        token: &[u8],
        patience: Duration,
    ) -> Result<Self> {
        let len = token.len();
        ensure!(len >= LEAST_TOKEN_BYTES, Argument, "the token has {len} bytes; it needs {LEAST_TOKEN_BYTES} or more");
        Self::linked(place, listener, next, token, patience)
    }

    /// Like [`Self::join_with_token`], for protocols that have no token. It admits whoever claims the right rank.
    #[doc(hidden)]
    pub fn join(place: [usize; 2], listener: &TcpListener, next: &[SocketAddr], patience: Duration) -> Result<Self> {
        Self::linked(place, listener, next, &[], patience)
    }

    fn linked(
        [rank, size]: [usize; 2],
        listener: &TcpListener,
        next: &[SocketAddr],
        token: &[u8],
        patience: Duration,
    ) -> Result<Self> {
        ensure!(rank < size, Argument, "there is no rank {rank} among {size} workers");
        let mut ring = Self { rank, size, patience, links: None };
        if size == 1 {
            return Ok(ring);
        }
        let limit = Limit::until(Instant::now() + patience.min(Duration::from_secs(u32::MAX.into())));
        let terms = |caller| Terms { token, place: [caller, size] };
        // Each worker must answer while it calls, or all would wait for each other.
        let (to, from) = std::thread::scope(|scope| {
            let answer = || admission::admit(listener, terms(ring.before(1)), &limit);
            let answering = std::thread::Builder::new()
                .spawn_scoped(scope, answer)
                .map_err(|cause| Error::Resources(format!("no thread could be started: {cause}")))?;
            let to = admission::call(next, terms(rank), &limit).inspect_err(|_| limit.abandon());
            Ok::<_, Error>((to, answering.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))))
        })?;
        let unlinked = |other: usize, detail: String| {
            Error::Group(format!("worker {rank} of {size} could not link to worker {other}{detail}"))
        };
        let at = next.first().map(|address| format!(" at {address}")).unwrap_or_default();
        let to = to.map_err(|cause| unlinked((rank + 1) % size, format!("{at}: {cause}")))?;
        let from = from.map_err(|cause| match cause.kind() {
            ErrorKind::TimedOut => unlinked(ring.before(1), ": timed out before it called with the job's token".into()),
            _ => unlinked(ring.before(1), format!(": {cause}")),
        })?;
        ring.links = Some([to, from]);
        Ok(ring)
    }

    /// The rank that is `steps` before this one.
    fn before(&self, steps: usize) -> usize {
        (self.rank + self.size - steps % self.size) % self.size
    }

    pub(super) fn exchange(&mut self, sent: &[u8], received: &mut [u8]) -> Result<()> {
        let rank = self.rank;
        let Some([to, from]) = &self.links else {
            return Err(Error::Group(format!("worker {rank} has left its group, after an earlier failure")));
        };
        exchange((to, sent), (from, received), self.patience)
            .map_err(|cause| self.leave(format!("worker {rank} lost touch with a neighbour: {cause}")))
    }

    /// Closing the links makes the neighbours fail in their turn, so that none waits for long.
    fn leave(&mut self, cause: String) -> Error {
        self.links = None;
        Error::Group(cause)
    }

    /// Checks that the worker before is making the same call, which would otherwise mix up their bytes.
    fn announce(&mut self, name: &str, len: usize, detail: usize) -> Result<()> {
        let call = [crc32fast::hash(name.as_bytes()) as usize, len, detail]
            .map(|number| (number as u64).to_le_bytes())
            .concat();
        let mut heard = call.clone();
        self.exchange(&call, &mut heard)?;
        if heard != call {
            let (rank, other) = (self.rank, self.before(1));
            return Err(
                self.leave(format!("worker {rank} is in {name} of {len} bytes, but worker {other} is in another call"))
            );
        }
        Ok(())
    }

    /// Passes each of the `parts` round, when this worker has the one that is `ahead` of its rank.
    fn circulate(&mut self, data: &mut [u8], parts: &[Range<usize>], ahead: usize) -> Result<()> {
        for step in 0..self.size - 1 {
            let [sent, received] = [step, step + 1].map(|back| parts[(self.before(back) + ahead) % self.size].clone());
            // An empty range may lie anywhere, even within another.
            let [sent, received] = data
                .get_disjoint_mut([sent, received].map(|it| if it.is_empty() { 0..0 } else { it }))
                .expect("the parts were checked");
            self.exchange(sent, received)?;
        }
        Ok(())
    }
}

impl Collective for Ring {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.size
    }

    fn all_reduce(&mut self, data: &mut [u8], element: usize, combine: Combine) -> Result<()> {
        let len = data.len();
        ensure!(element > 0 && len.is_multiple_of(element), Argument, "{len} bytes are not elements of {element}");
        if self.size == 1 {
            return Ok(());
        }
        self.announce("an all-reduce", len, element)?;
        let part_bytes = (len / element).div_ceil(self.size) * element;
        let parts = Vec::from_iter((0..self.size).map(|at| len.min(at * part_bytes)..len.min((at + 1) * part_bytes)));
        let mut incoming = try_zeroed(part_bytes).map_err(|cause| self.leave(cause.to_string()))?;
        // Each part goes round once, gathering every worker's share, and ends at the worker before its own.
        for step in 0..self.size - 1 {
            let [sent, received] = [step, step + 1].map(|back| parts[self.before(back)].clone());
            let incoming = &mut incoming[..received.len()];
            self.exchange(&data[sent], incoming)?;
            combine(&mut data[received], incoming);
        }
        self.circulate(data, &parts, 1)
    }

    fn all_gather(&mut self, data: &mut [u8], parts: &[Range<usize>]) -> Result<()> {
        let in_order = parts.iter().flat_map(|part| [part.start, part.end]).chain([data.len()]).is_sorted();
        ensure!(
            in_order && parts.len() == self.size,
            Argument,
            "each worker needs a part, in order and within the data"
        );
        if self.size == 1 {
            return Ok(());
        }
        let layout = parts.iter().flat_map(|part| [part.start, part.end]).flat_map(|at| (at as u64).to_le_bytes());
        self.announce("a gather", data.len(), crc32fast::hash(&Vec::from_iter(layout)) as usize)?;
        self.circulate(data, parts, 0)
    }

    fn broadcast(&mut self, data: &mut [u8], root: usize) -> Result<()> {
        ensure!(root < self.size, Argument, "there is no rank {root} among {} workers", self.size);
        if self.size == 1 {
            return Ok(());
        }
        self.announce("a broadcast", data.len(), root)?;
        for piece in ranges(data.len(), PIECE_BYTES) {
            if self.rank != root {
                self.exchange(&[], &mut data[piece.clone()])?;
            }
            if (self.rank + 1) % self.size != root {
                self.exchange(&data[piece], &mut [])?;
            }
        }
        Ok(())
    }
}
