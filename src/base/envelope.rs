//! The frame around everything that we store: magic, version, length, payload, checksum. See docs/formats.md.

use std::io::Read;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::buffer::try_with_capacity;
use super::error::ensure;
use super::limits::MAX_STORED_BYTES;
use super::lists;
use crate::{Error, Result};

const HEADER_BYTES: usize = 20;
const CHECKSUM_BYTES: usize = 4;

/// The bytes that the frame adds to a payload.
pub(crate) const FRAME_BYTES: usize = HEADER_BYTES + CHECKSUM_BYTES;

/// One kind of stored object.
pub(crate) struct Envelope {
    pub name: &'static str,
    pub magic: &'static [u8; 8],
    pub version: u32,
}

impl Envelope {
    pub fn seal(&self, payload: &impl Serialize) -> Vec<u8> {
        self.seal_in(Vec::new(), payload)
    }

    /// Likewise, for a payload whose size is not ours to choose.
    pub fn try_seal(&self, payload: &impl Serialize) -> Result<Vec<u8>> {
        let counter = postcard::ser_flavors::Size::default();
        let size = postcard::serialize_with_flavor(payload, counter).expect("plain data can be counted");
        let (name, length) = (self.name, FRAME_BYTES + size);
        ensure!(
            length as u64 <= MAX_STORED_BYTES,
            Unsupported,
            "the {name} has {length} bytes; the limit is {MAX_STORED_BYTES}"
        );
        Ok(self.seal_in(try_with_capacity(length)?, payload))
    }

    fn seal_in(&self, mut header: Vec<u8>, payload: &impl Serialize) -> Vec<u8> {
        header.extend([self.magic.as_slice(), &self.version.to_le_bytes(), &[0; 8]].concat());
        let mut bytes = postcard::to_extend(payload, header).expect("plain data serialises into a vector");
        let length = (bytes.len() + CHECKSUM_BYTES) as u64;
        bytes[12..HEADER_BYTES].copy_from_slice(&length.to_le_bytes());
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    /// Decodes `bytes`. The checksum only catches accidents, so the caller must still validate the result.
    pub fn open<T: DeserializeOwned>(&self, bytes: &[u8]) -> Result<T> {
        let (name, found, length) = (self.name, bytes.len() as u64, self.declared_length(bytes)?);
        ensure!(found >= length, Format, "the {name} is cut short: it has {found} of its {length} bytes");
        ensure!(found == length, Format, "the {name} is followed by other data after its {length} bytes");
        let (framed, checksum) = bytes.split_at(bytes.len() - CHECKSUM_BYTES);
        let intact = crc32fast::hash(framed).to_le_bytes() == checksum;
        ensure!(intact, Format, "the {name} is damaged: its checksum does not match");
        let (payload, rest) =
            lists::decode(&framed[HEADER_BYTES..], |cause| Error::Format(format!("the {name} is malformed: {cause}")))?;
        ensure!(rest.is_empty(), Format, "the {name} is malformed: {} bytes of it are unused", rest.len());
        Ok(payload)
    }

    /// Reads the file at `path`, no further than its header promises, and hands it to `decode`.
    pub fn load<T>(&self, path: &Path, decode: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        let read = || {
            let file = std::fs::File::open(path).map_err(Error::io(path))?;
            let mut bytes = Vec::new();
            (&file).take(HEADER_BYTES as u64).read_to_end(&mut bytes).map_err(Error::io(path))?;
            let remaining = self.declared_length(&bytes)? - HEADER_BYTES as u64;
            file.take(remaining + 1).read_to_end(&mut bytes).map_err(Error::io(path))?;
            decode(&bytes)
        };
        read().map_err(|error| match error {
            Error::Format(cause) => Error::Format(format!("{}: {cause}", path.display())),
            other => other,
        })
    }

    fn declared_length(&self, bytes: &[u8]) -> Result<u64> {
        let Self { name, magic, version: newest } = *self;
        let ours = bytes.iter().zip(magic).all(|(found, expected)| found == expected);
        ensure!(ours, Format, "not a ferroboost {name}: it does not start with {}", magic.escape_ascii());
        ensure!(bytes.len() >= HEADER_BYTES, Format, "the {name} is cut short: it has only {} bytes", bytes.len());
        let version = u32::from_le(bytemuck::pod_read_unaligned(&bytes[8..12]));
        let length = u64::from_le(bytemuck::pod_read_unaligned(&bytes[12..HEADER_BYTES]));
        ensure!(version == newest, Format, "the {name} has format version {version}; this library reads {newest}");
        let plausible = (FRAME_BYTES as u64..=MAX_STORED_BYTES).contains(&length);
        ensure!(plausible, Format, "the {name} is damaged: it claims {length} bytes; the limit is {MAX_STORED_BYTES}");
        Ok(length)
    }
}
