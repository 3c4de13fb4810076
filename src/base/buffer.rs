//! Memory whose size a caller or a file decides: running out is an error, not an abort.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

use crate::{Error, Result};

const HUGE_PAGE: usize = 2 << 20;

/// A fixed-length array. A large one has its own mapping, on huge pages, because training reads it at random.
#[derive(Debug)]
pub(crate) enum Buffer<T> {
    Heap(Vec<T>),
    Mapped(MmapMut),
}

impl<T: Pod> Buffer<T> {
    pub fn zeroed(len: usize) -> Result<Self> {
        let bytes = len.checked_mul(size_of::<T>()).ok_or_else(|| out_of_memory::<T>(len))?;
        if bytes < HUGE_PAGE {
            return try_collect(std::iter::repeat_n(T::zeroed(), len)).map(Self::Heap);
        }
        let map = MmapMut::map_anon(bytes).map_err(|_| out_of_memory::<T>(len))?;
        // Only a hint: a kernel without huge pages declines it.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self::Mapped(map))
    }

    pub fn copy_of(values: &[T]) -> Result<Self> {
        let mut copy = Self::zeroed(values.len())?;
        copy.copy_from_slice(values);
        Ok(copy)
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Heap(values) => values,
            Self::Mapped(map) => bytemuck::cast_slice(map),
        }
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Heap(values) => values,
            Self::Mapped(map) => bytemuck::cast_slice_mut(map),
        }
    }
}

/// An empty vector with room for `capacity` elements.
pub(crate) fn try_with_capacity<T>(capacity: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    values.try_reserve_exact(capacity).map_err(|_| out_of_memory::<T>(capacity))?;
    Ok(values)
}

/// `collect`, for a length that is not ours to choose.
pub(crate) fn try_collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut values = try_with_capacity(items.len())?;
    values.extend(items);
    Ok(values)
}

fn out_of_memory<T>(len: usize) -> Error {
    Error::Resources(format!("out of memory: could not allocate {} bytes", len as u128 * size_of::<T>() as u128))
}
