//! The group of machines that the calling thread belongs to.

use std::cell::{Cell, RefCell};
use std::ffi::{c_char, c_int};
use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::ops::Range;
use std::time::Duration;

use ferroboost::collective::{Collective, Combine, Ring};
use ferroboost::internals::{ensure, try_collect, try_zeroed};
use ferroboost::{Error, Result};
use ferroboost_dropin::{Crew, Membership};

use crate::log::info;

thread_local! {
    static MEMBERSHIP: RefCell<Option<Membership>> = const { RefCell::new(None) };
    static HAS_FAILED: Cell<bool> = const { Cell::new(false) };
}

/// The machines that this thread has joined, or it alone.
pub fn crew() -> Crew {
    MEMBERSHIP.with_borrow(|membership| membership.as_ref().map(|it| it.crew().clone())).unwrap_or_default()
}

/// Those that choose a new dataset's bins together. After a failure Dask leaves its thread in the group, which must
/// not stand in the way of that thread's later work on its own.
pub fn crew_for_bins() -> Crew {
    if HAS_FAILED.get() { Crew::default() } else { crew() }
}

/// Passes on the `outcome` of a call that all of `machines` make, and tells them if it is a failure.
pub fn shared<T>(machines: &Crew, outcome: Result<T>) -> Result<T> {
    if outcome.is_err() && !machines.is_alone() && *machines == crew() {
        HAS_FAILED.set(true);
    }
    machines.share_failure(outcome)
}

pub fn enter(group: impl Collective + 'static) -> Result<()> {
    info!("Local rank: {}, total number of machines: {}", group.rank(), group.size());
    leave();
    Membership::new(group).map(|membership| MEMBERSHIP.set(Some(membership)))
}

pub fn leave() {
    MEMBERSHIP.set(None);
    HAS_FAILED.set(false);
}

/// Joins the first `size` of `machines`, as the one with `port` whose address is this machine's. It listens only there.
pub fn connect(machines: &str, port: u16, patience: Duration, size: usize) -> Result<Ring> {
    let entries = machines.split([',', '\n']).map(str::trim).filter(|entry| !entry.is_empty());
    let (ranks, entries): (Vec<_>, Vec<_>) = entries.partition(|entry| entry.starts_with("rank="));
    ensure!(entries.len() >= size, Argument, "num_machines is {size}, but `machines` lists {}", entries.len());
    let addresses = entries[..size].iter().map(|entry| resolve(entry)).collect::<Result<Vec<_>>>()?;
    let mut failure = None;
    for (rank, own) in addresses.iter().enumerate() {
        if ranks.first().is_some_and(|given| given["rank=".len()..].parse() != Ok(rank)) {
            continue;
        }
        for address in own.iter().filter(|address| address.port() == port) {
            match TcpListener::bind(address) {
                Ok(listener) => return Ring::join([rank, size], &listener, &addresses[(rank + 1) % size], patience),
                Err(cause) if cause.kind() == std::io::ErrorKind::AddrNotAvailable => {}
                Err(cause) => failure = Some(format!("Binding port {port} failed: {cause}")),
            }
        }
    }
    let absent =
        || format!("Machine list file doesn't contain the local machine: no local address has the port {port}");
    Err(Error::Group(failure.unwrap_or_else(absent)))
}

fn resolve(entry: &str) -> Result<Vec<SocketAddr>> {
    let unfit = |cause| Error::Argument(format!("{entry:?} in `machines` is no address with a port: {cause}"));
    let addresses = Vec::from_iter(entry.replace(' ', ":").to_socket_addrs().map_err(unfit)?);
    let is_one = addresses.iter().all(|address| !address.ip().is_unspecified());
    ensure!(is_one, Argument, "{entry:?} in `machines` stands for every address, but must name one");
    Ok(addresses)
}

/// Takes the input and its bytes, each block's start and length, their number, and the output and its bytes.
pub type AllGather = unsafe extern "C" fn(*mut c_char, c_int, *const c_int, *const c_int, c_int, *mut c_char, c_int);

/// A collective on the caller's own transport. All its operations are gathers, so sums come in the order of the ranks.
pub struct External {
    rank: usize,
    size: usize,
    all_gather: AllGather,
}

impl External {
    /// # Safety
    /// `all_gather` does as LightGBM's header says, for as long as this lives.
    pub unsafe fn new(rank: usize, size: usize, all_gather: AllGather) -> Result<Self> {
        ensure!(rank < size, Argument, "there is no rank {rank} among {size} machines");
        Ok(Self { rank, size, all_gather })
    }
}

impl Collective for External {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.size
    }

    fn all_reduce(&mut self, data: &mut [u8], _: usize, combine: Combine) -> Result<()> {
        let parts = Vec::from_iter((0..self.size).map(|rank| rank * data.len()..(rank + 1) * data.len()));
        let mut all = try_zeroed(data.len().saturating_mul(self.size))?;
        all[parts[self.rank].clone()].copy_from_slice(data);
        self.all_gather(&mut all, &parts)?;
        data.copy_from_slice(&all[parts[0].clone()]);
        parts[1..].iter().for_each(|part| combine(data, &all[part.clone()]));
        Ok(())
    }

    fn all_gather(&mut self, data: &mut [u8], parts: &[Range<usize>]) -> Result<()> {
        let in_order = parts.iter().flat_map(|part| [part.start, part.end]).chain([data.len()]).is_sorted();
        ensure!(
            in_order && parts.len() == self.size,
            Argument,
            "each machine needs a part, in order and within the data"
        );
        let too_long = |_| Error::Group(format!("{} bytes are too many for LightGBM's callbacks", data.len()));
        let len = c_int::try_from(data.len()).map_err(too_long)?;
        let starts = Vec::from_iter(parts.iter().map(|part| part.start as c_int));
        let lens = Vec::from_iter(parts.iter().map(|part| part.len() as c_int));
        let mut own = try_collect(data[parts[self.rank].clone()].iter().copied())?;
        let (input, output) = (own.as_mut_ptr().cast(), data.as_mut_ptr().cast());
        // SAFETY: `new` demands this of the callback, and every length is that of its array.
        unsafe {
            (self.all_gather)(input, lens[self.rank], starts.as_ptr(), lens.as_ptr(), self.size as c_int, output, len)
        };
        Ok(())
    }

    fn broadcast(&mut self, data: &mut [u8], root: usize) -> Result<()> {
        ensure!(root < self.size, Argument, "there is no rank {root} among {} machines", self.size);
        let end = |ranks: usize| if ranks > root { data.len() } else { 0 };
        let parts = Vec::from_iter((0..self.size).map(|rank| end(rank)..end(rank + 1)));
        self.all_gather(data, &parts)
    }
}

#[cfg(test)]
mod tests {
    use std::slice::{from_raw_parts, from_raw_parts_mut};

    use super::*;

    /// As rank 1 of 3 sees it, when every byte of the others is 10 more than their rank.
    unsafe extern "C" fn gather(
        input: *mut c_char,
        len: c_int,
        starts: *const c_int,
        lens: *const c_int,
        blocks: c_int,
        output: *mut c_char,
        _: c_int,
    ) {
        for rank in 0..blocks as usize {
            // SAFETY: the arrays have the lengths that come with them.
            unsafe {
                let block = from_raw_parts_mut(output.add(*starts.add(rank) as usize), *lens.add(rank) as usize);
                if rank == 1 {
                    block.copy_from_slice(from_raw_parts(input, len as usize))
                } else {
                    block.fill(10 + rank as c_char)
                }
            }
        }
    }

    #[test]
    fn callbacks_reduce_gather_and_broadcast() {
        // SAFETY: it gathers.
        let (mut group, mut data) = (unsafe { External::new(1, 3, gather) }.unwrap(), [1, 2, 3]);
        group.all_reduce(&mut data, 1, &|sum, more| sum.iter_mut().zip(more).for_each(|(a, b)| *a += b)).unwrap();
        assert_eq!(data, [23, 24, 25]);
        group.all_gather(&mut data, &[0..1, 1..2, 2..3]).unwrap();
        assert_eq!(data, [10, 24, 12]);
        group.broadcast(&mut data, 1).unwrap();
        assert_eq!(data, [10, 24, 12]);
        group.broadcast(&mut data, 2).unwrap();
        assert_eq!(data, [12; 3]);
        assert!(group.all_gather(&mut data, &[0..1, 1..2, 2..4]).is_err());
    }
}
