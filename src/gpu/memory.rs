//! Arrays in the device's memory.

use std::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use super::Gpu;
use crate::{Error, Result};

/// An address on the device, which only a kernel can follow.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Ptr<T>(u64, PhantomData<T>);

impl<T> Ptr<T> {
    pub const NULL: Self = Self::new(0);

    pub(super) const fn new(address: u64) -> Self {
        Self(address, PhantomData)
    }

    pub(super) fn address(&self) -> u64 {
        self.0
    }

    /// The address of a later element.
    pub fn at(self, index: usize) -> Self {
        Self::new(self.0 + (index * size_of::<T>()) as u64)
    }
}

/// An array that is freed when it is dropped. An empty one is at [`Ptr::NULL`].
pub(crate) struct Array<T> {
    gpu: &'static Gpu,
    start: Ptr<T>,
    len: usize,
}

impl<T: Pod> Array<T> {
    pub fn ptr(&self) -> Ptr<T> {
        self.start
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn gpu(&self) -> &'static Gpu {
        self.gpu
    }
}

impl<T> Drop for Array<T> {
    fn drop(&mut self) {
        if self.len > 0 {
            // It fails only once the context is lost, and the memory with it.
            let _ = self.gpu.free(self.start.address());
        }
    }
}

/// Makes all of a job's arrays. After a failure it goes on counting, so that the error can give the whole size.
pub(crate) struct Room {
    gpu: &'static Gpu,
    needed: usize,
    /// The bytes that were free before any of the arrays, once one has not fitted.
    found_free: Option<usize>,
    failure: Option<Error>,
}

impl Room {
    /// What `make` makes of a room, unless any of its arrays could not be had.
    pub fn fill<T>(gpu: &'static Gpu, make: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let mut room = Self { gpu, needed: 0, found_free: None, failure: None };
        let made = make(&mut room)?;
        match room {
            Self { failure: Some(failure), .. } => Err(failure),
            Self { found_free: Some(free), needed, .. } => Err(Error::Resources(format!(
                "out of GPU memory: {needed} bytes ({} MiB) are needed, and {} MiB are free; device=cpu can go on",
                needed.div_ceil(1 << 20),
                free >> 20
            ))),
            _ => Ok(made),
        }
    }

    /// An array with any contents.
    pub fn array<T>(&mut self, len: usize) -> Array<T> {
        let bytes = len.saturating_mul(size_of::<T>());
        let address = self.allocate(bytes).unwrap_or_else(|failure| {
            self.failure = Some(failure);
            None
        });
        self.needed = self.needed.saturating_add(bytes);
        Array { gpu: self.gpu, start: Ptr::new(address.unwrap_or(0)), len: address.map_or(0, |_| len) }
    }

    pub fn copy_of<T: Pod>(&mut self, values: &[T]) -> Array<T> {
        let array = self.array(values.len());
        if let Err(failure) = self.gpu.write(array.ptr(), &values[..array.len]) {
            self.failure = Some(failure);
        }
        array
    }

    fn allocate(&mut self, bytes: usize) -> Result<Option<u64>> {
        if bytes == 0 || self.found_free.is_some() || self.failure.is_some() {
            return Ok(None);
        }
        let address = self.gpu.allocate(bytes)?;
        if address.is_none() {
            self.found_free = Some(self.gpu.free_bytes()? + self.needed);
        }
        Ok(address)
    }
}
