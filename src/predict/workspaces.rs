//! Working memory that a model lends to the threads which score with it, so that they neither allocate nor wait.
//!
//! It is mapped when the model is made, and takes up room only once it is used. Threads take the first that is free,
//! so no more are ever used than threads have scored at one time.

use crossbeam_utils::atomic::AtomicCell;
use memmap2::MmapMut;

use crate::{Error, Result};

const MAX_WORKSPACES: usize = 64;

/// The most address space that one model sets aside.
const MAX_TOTAL_BYTES: usize = 256 << 20;

type Shelf = AtomicCell<Option<Box<MmapMut>>>;

pub(super) struct Workspaces {
    bytes: usize,
    shelves: Box<[Shelf]>,
}

/// A workspace, which goes back to its shelf, if it has one, when this is dropped.
pub(super) struct Lease<'a> {
    memory: Option<Box<MmapMut>>,
    shelf: Option<&'a Shelf>,
}

impl Workspaces {
    pub fn new(bytes: usize) -> Self {
        let count = (processors() + 1).min(MAX_WORKSPACES).min(MAX_TOTAL_BYTES / bytes);
        let maps = (0..count).map_while(|_| MmapMut::map_anon(bytes).ok());
        Self { bytes, shelves: maps.map(|map| AtomicCell::new(Some(Box::new(map)))).collect() }
    }

    /// A free workspace, if there is one.
    pub fn borrow(&self) -> Option<Lease<'_>> {
        self.shelves
            .iter()
            .find_map(|shelf| shelf.take().map(|memory| Lease { memory: Some(memory), shelf: Some(shelf) }))
    }

    /// A free workspace, or else a new one.
    pub fn borrow_or_map(&self) -> Result<Lease<'_>> {
        if let Some(lease) = self.borrow() {
            return Ok(lease);
        }
        let refused = |_| Error::Resources(format!("out of memory: could not allocate {} bytes", self.bytes));
        Ok(Lease { memory: Some(Box::new(MmapMut::map_anon(self.bytes).map_err(refused)?)), shelf: None })
    }
}

impl Lease<'_> {
    pub fn memory(&mut self) -> &mut [u8] {
        self.memory.as_mut().expect("a lease has its memory until it is dropped")
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        if let Some(shelf) = self.shelf {
            shelf.store(self.memory.take());
        }
    }
}

/// Those of the machine: the thread that loads a model may be pinned to fewer than will serve it.
fn processors() -> usize {
    // SAFETY: the call only reads a setting.
    #[cfg(unix)]
    return usize::try_from(unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }).unwrap_or(1);
    #[cfg(not(unix))]
    std::thread::available_parallelism().map_or(1, usize::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_workspace_has_one_holder_and_comes_back() {
        assert!(Shelf::is_lock_free());
        let workspaces = Workspaces::new(4096);
        let mut held = Vec::from_iter(std::iter::from_fn(|| workspaces.borrow()));
        assert_eq!(held.len(), workspaces.shelves.len());
        held.push(workspaces.borrow_or_map().unwrap());
        held.iter_mut().zip(1..).for_each(|(lease, mark)| lease.memory()[0] = mark);
        drop(held);
        assert_eq!(workspaces.borrow().unwrap().memory()[0], 1);
    }
}
