//! Workers that compute together: what they can do, and the transports that do it.

mod admission;
pub(crate) mod group;
mod parcel;
mod relay;
mod ring;
mod sockets;
mod totals;

use std::ops::Range;

pub use self::group::Group;
pub(crate) use self::parcel::{Parcel, Piece};
pub use self::ring::Ring;
#[doc(hidden)]
pub use self::sockets::{accept_until, connect_until};
use crate::Result;

/// Adds the elements of its second argument into those of its first.
pub type Combine<'a> = &'a dyn Fn(&mut [u8], &[u8]);

/// One worker's end of a group. Every worker must make the same calls in the same order.
pub trait Collective: Send {
    /// This worker's number, from 0.
    fn rank(&self) -> usize;

    /// The number of workers.
    fn size(&self) -> usize;

    /// Gives every worker the same result of combining all their `data`, whose elements have `element` bytes.
    fn all_reduce(&mut self, data: &mut [u8], element: usize, combine: Combine) -> Result<()>;

    /// Fills in each of the `parts` of `data` from the worker of that rank.
    fn all_gather(&mut self, data: &mut [u8], parts: &[Range<usize>]) -> Result<()>;

    /// Gives every worker the `data` of the worker `root`.
    fn broadcast(&mut self, data: &mut [u8], root: usize) -> Result<()>;
}
