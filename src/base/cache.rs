//! A file for what does not fit in memory.
//!
//! It has no name, so nobody can delete it, and the system frees it however the process ends. It is read by system
//! calls and not mapped, as a failing disk would then end the process, and every read is checked.

use std::fs::File;
use std::io::ErrorKind;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytemuck::Pod;

use super::buffer::Buffer;
use crate::{Error, Result};

pub(crate) struct CacheFile {
    file: File,
    folder: PathBuf,
    end: AtomicU64,
}

/// Numbers in a cache file, in equal pieces that can be read apart.
pub(crate) struct Filed<T> {
    file: Arc<CacheFile>,
    offset: u64,
    piece_len: usize,
    checksums: Box<[u32]>,
    kind: std::marker::PhantomData<T>,
}

impl CacheFile {
    /// One in `folder`, or none if that is empty, which is how `cache_dir` asks for memory.
    pub fn in_folder(folder: &str) -> Result<Option<Arc<Self>>> {
        (!folder.is_empty()).then(|| Self::new(folder.as_ref())).transpose()
    }

    pub fn new(folder: &Path) -> Result<Arc<Self>> {
        let file = tempfile::tempfile_in(folder).map_err(|cause| failure(folder.into(), "made", cause))?;
        Ok(Arc::new(Self { file, folder: folder.into(), end: AtomicU64::new(0) }))
    }

    /// Appends `values` as one piece.
    pub fn put<T: Pod>(self: &Arc<Self>, values: &[T]) -> Result<Filed<T>> {
        self.put_pieces(values, values.len())
    }

    pub fn put_pieces<T: Pod>(self: &Arc<Self>, values: &[T], piece_len: usize) -> Result<Filed<T>> {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        let offset = self.end.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        self.file.write_all_at(bytes, offset).map_err(|cause| failure(self.folder.clone(), "written", cause))?;
        let checksums = bytes.chunks(size_of::<T>() * piece_len.max(1)).map(crc32fast::hash).collect();
        Ok(Filed { file: self.clone(), offset, piece_len, checksums, kind: std::marker::PhantomData })
    }
}

impl<T: Pod> Filed<T> {
    pub fn piece_len(&self) -> usize {
        self.piece_len
    }

    /// The first piece.
    pub fn read(&self) -> Result<Buffer<T>> {
        let mut values = Buffer::zeroed(self.piece_len)?;
        self.read_into(0, &mut values).map(|()| values)
    }

    /// Fills the start of `out` with one `piece`.
    pub fn read_into(&self, piece: usize, out: &mut [T]) -> Result<()> {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut out[..self.piece_len]);
        let checked = self.file.file.read_exact_at(bytes, self.offset_of(piece)).and_then(|()| {
            let is_whole = self.checksums.get(piece).is_none_or(|&checksum| checksum == crc32fast::hash(bytes));
            is_whole.then_some(()).ok_or_else(|| ErrorKind::InvalidData.into())
        });
        checked.map_err(|cause| {
            let is_damage = matches!(cause.kind(), ErrorKind::InvalidData | ErrorKind::UnexpectedEof);
            let damage = || std::io::Error::new(ErrorKind::InvalidData, "a page is damaged; make the dataset again");
            failure(self.file.folder.clone(), "read", if is_damage { damage() } else { cause })
        })
    }

    /// Asks the system to start fetching `piece`. It is only a hint.
    #[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
    pub fn read_ahead(&self, piece: usize) {
        #[cfg(target_os = "linux")]
        {
            /// The kernel cuts a longer request short, at what it would read ahead by itself.
            const REQUEST_BYTES: u64 = 128 << 10;
            let end = self.offset_of(piece + 1);
            for start in (self.offset_of(piece)..end).step_by(REQUEST_BYTES as usize) {
                let len = std::num::NonZero::new(REQUEST_BYTES.min(end - start));
                let _ = rustix::fs::fadvise(&self.file.file, start, len, rustix::fs::Advice::WillNeed);
            }
        }
    }

    fn offset_of(&self, piece: usize) -> u64 {
        self.offset + (piece * self.piece_len * size_of::<T>()) as u64
    }
}

fn failure(folder: PathBuf, verb: &str, cause: std::io::Error) -> Error {
    let message = format!("the cache file in this cache_dir could not be {verb}: {cause}");
    Error::Io { path: folder, cause: std::io::Error::new(cause.kind(), message) }
}
