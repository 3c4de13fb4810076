//! Our own format: the fields of [`Forest`], in order, in the common envelope. See docs/formats.md.
//!
//! A change to those fields is a new version, which must still read tests/fixtures.

use std::path::Path;

use crate::base::envelope::Envelope;
use crate::{Forest, Result};

const ENVELOPE: Envelope = Envelope { name: "model", magic: b"FERROMDL", version: 1 };

pub fn to_bytes(forest: &Forest) -> Vec<u8> {
    ENVELOPE.seal(forest)
}

pub fn from_bytes(bytes: &[u8]) -> Result<Forest> {
    let forest: Forest = ENVELOPE.open(bytes)?;
    forest.validate().map(|()| forest)
}

pub fn load(path: &Path) -> Result<Forest> {
    ENVELOPE.load(path, from_bytes)
}
