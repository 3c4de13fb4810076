//! Where a dataset's bytes go: into a stream or a count.

use std::io::Write;

use bytemuck::Pod;

use super::BUFFER_BYTES;

pub(in crate::dataset) trait Sink {
    fn put(&mut self, bytes: &[u8]);

    /// A count, and then as many numbers.
    fn numbers<T: Pod>(&mut self, numbers: &[T]) {
        if cfg!(target_endian = "big") {
            return self.each(numbers.iter().copied());
        }
        self.put(&(numbers.len() as u64).to_le_bytes());
        self.put(bytemuck::cast_slice(numbers));
    }

    /// Like [`Self::numbers`], for those that are not side by side.
    fn each<T: Pod>(&mut self, numbers: impl ExactSizeIterator<Item = T>) {
        self.put(&(numbers.len() as u64).to_le_bytes());
        numbers.for_each(|number| self.put(bytemuck::bytes_of(&little_endian(number))));
    }
}

/// Converts to the stored byte order, or from it.
pub(super) fn little_endian<T: Pod>(mut number: T) -> T {
    if cfg!(target_endian = "big") {
        bytemuck::bytes_of_mut(&mut number).reverse();
    }
    number
}

/// Writes in large pieces, and ends with their checksum. After a failure it writes no more.
pub(super) struct Stream<'a> {
    target: &'a mut dyn Write,
    pending: Vec<u8>,
    checksum: crc32fast::Hasher,
    outcome: std::io::Result<()>,
}

impl<'a> Stream<'a> {
    pub fn new(target: &'a mut dyn Write) -> Self {
        Self { target, pending: Vec::with_capacity(BUFFER_BYTES), checksum: crc32fast::Hasher::new(), outcome: Ok(()) }
    }

    pub fn finish(mut self) -> std::io::Result<()> {
        self.flush_with(&[]);
        self.outcome.and_then(|()| self.target.write_all(&self.checksum.finalize().to_le_bytes()))
    }

    fn flush_with(&mut self, bytes: &[u8]) {
        for piece in [&self.pending[..], bytes] {
            if self.outcome.is_ok() {
                self.checksum.update(piece);
                self.outcome = self.target.write_all(piece);
            }
        }
        self.pending.clear();
    }
}

impl Sink for Stream<'_> {
    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        if self.pending.len() + bytes.len() <= BUFFER_BYTES {
            self.pending.extend_from_slice(bytes);
        } else {
            self.flush_with(bytes);
        }
    }
}

pub(super) struct Counter(pub usize);

impl Sink for Counter {
    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        self.0 += bytes.len();
    }
}
