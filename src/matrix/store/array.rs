//! The arrays that matrices are made of, which results share with their operands.

use std::ops::Deref;
use std::sync::Arc;

use bytemuck::Pod;

use crate::Result;
use crate::base::buffer::{Buffer, HUGE_PAGE};

/// An array that never changes and is free to clone.
#[derive(Clone, Debug)]
pub(crate) enum Array<'a, T> {
    Borrowed(&'a [T]),
    /// The first so many elements of a buffer.
    Shared(Arc<Buffer<T>>, usize),
}

impl<T: Pod> Array<'_, T> {
    pub fn collect(items: impl ExactSizeIterator<Item = T>) -> Result<Self> {
        let mut buffer = Buffer::zeroed(items.len())?;
        buffer.iter_mut().zip(items).for_each(|(out, item)| *out = item);
        Ok(buffer.into())
    }

    /// At least `len` zeros, to be [truncated](Self::truncated). Many fill whole huge pages, which spares the hundreds
    /// of faults that small pages at either end would take.
    pub fn room(len: usize) -> Result<Buffer<T>> {
        let page = HUGE_PAGE / size_of::<T>();
        Buffer::zeroed(if len < page { len } else { len.checked_next_multiple_of(page).unwrap_or(len) })
    }

    /// The first `len` elements of `buffer`, whose rest was never written to.
    pub fn truncated(mut buffer: Buffer<T>, len: usize) -> Result<Self> {
        // The untouched pages of a mapping cost nothing, but a touched huge page costs all of itself.
        if len < buffer.len() / 2 && size_of_val(&buffer[..len]) < 2 * HUGE_PAGE {
            buffer = Buffer::copy_of(&buffer[..len])?;
        }
        Ok(Self::Shared(Arc::new(buffer), len))
    }

    pub fn owned(&self) -> Result<Array<'static, T>> {
        match self {
            Self::Borrowed(items) => Buffer::copy_of(items).map(Array::from),
            Self::Shared(buffer, len) => Ok(Array::Shared(buffer.clone(), *len)),
        }
    }
}

impl<T: Pod> From<Buffer<T>> for Array<'_, T> {
    fn from(buffer: Buffer<T>) -> Self {
        let len = buffer.len();
        Self::Shared(Arc::new(buffer), len)
    }
}

impl<T: Pod> Deref for Array<'_, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Borrowed(items) => items,
            Self::Shared(buffer, len) => &buffer[..*len],
        }
    }
}

/// Takes the first `len` elements off `rest`, for one task to write.
pub(crate) fn take<'a, T>(rest: &mut &'a mut [T], len: usize) -> &'a mut [T] {
    rest.split_off_mut(..len).expect("the pieces add up to the whole")
}
