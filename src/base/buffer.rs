//! Memory whose size a caller or a file decides: running out is an error, not an abort.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

use crate::{Error, Result};

pub(crate) const HUGE_PAGE: usize = 2 << 20;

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
pub fn try_with_capacity<T>(capacity: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    values.try_reserve_exact(capacity).map_err(|_| out_of_memory::<T>(capacity))?;
    Ok(values)
}

/// Fails unless so many `bytes` are to be had just now. It guards work whose allocations are too many to ask for singly.
pub(crate) fn check_room(bytes: usize) -> Result<()> {
    try_with_capacity::<u8>(bytes).map(|room| drop(std::hint::black_box(room)))
}

/// Zeros whose pages are not touched until they are written, which threads can share.
pub fn try_zeroed<T: Pod>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| out_of_memory::<T>(len))
}

/// `collect`, for a length that is not ours to choose.
pub fn try_collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut values = try_with_capacity(items.len())?;
    values.extend(items);
    Ok(values)
}

/// Replaces the contents of `values` by `items`, of which there are at most `most`.
#[inline]
pub(crate) fn try_refill<T>(values: &mut Vec<T>, most: usize, items: impl Iterator<Item = T>) -> Result<()> {
    values.clear();
    try_reserve(values, most).map(|()| values.extend(items))
}

/// `push`, for a length that is not ours to choose.
#[inline]
pub fn try_push<T>(values: &mut Vec<T>, value: T) -> Result<()> {
    values.try_reserve(1).map_err(|_| out_of_memory::<T>(2 * values.len()))?;
    values.push(value);
    Ok(())
}

/// `reserve`, for a length that is not ours to choose.
#[inline]
pub fn try_reserve<T>(values: &mut Vec<T>, more: usize) -> Result<()> {
    values.try_reserve(more).map_err(|_| out_of_memory::<T>(values.len().saturating_add(more)))
}

/// Like [`try_reserve`], for a vector that may grow to a whole file's size: small pages would cost a fault each.
pub(crate) fn try_reserve_huge<T>(values: &mut Vec<T>, more: usize) -> Result<()> {
    let capacity = values.capacity();
    try_reserve(values, more)?;
    if values.capacity() != capacity {
        prefer_huge_pages(values.as_ptr().cast(), values.capacity() * size_of::<T>());
    }
    Ok(())
}

/// Covers every page that the bytes touch, as a mapping that the advice cut in two could no longer be moved to grow.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn prefer_huge_pages(start: *const u8, len: usize) {
    // From this size on, the C allocator gives each block a mapping of its own.
    #[cfg(target_os = "linux")]
    if len >= 16 * HUGE_PAGE {
        // Where pages are larger, the kernel declines the hint.
        let before = start.addr() % 4096;
        // SAFETY: the advice is a hint that changes neither the memory nor the right to use it.
        unsafe { libc::madvise(start.wrapping_sub(before).cast_mut().cast(), before + len, libc::MADV_HUGEPAGE) };
    }
}

fn out_of_memory<T>(len: usize) -> Error {
    Error::Resources(format!("out of memory: could not allocate {} bytes", len as u128 * size_of::<T>() as u128))
}
