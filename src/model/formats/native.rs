//! Our own format: the fields of [`Forest`], in order, in the common envelope. See docs/formats.md.
//!
//! A change to those fields is a new version, which must still read tests/fixtures.

use crate::base::envelope::Envelope;
use crate::{Forest, Result};

const ENVELOPE: Envelope = Envelope { name: "model", magic: b"FERROMDL", version: 1 };

pub fn to_bytes(forest: &Forest) -> Vec<u8> {
    ENVELOPE.seal(forest)
}

/// Likewise, but a lack of memory is an error.
pub(super) fn write(forest: &Forest) -> Result<Vec<u8>> {
    ENVELOPE.try_seal(forest)
}

pub fn recognises(start: &[u8]) -> bool {
    ENVELOPE.magic.iter().zip(start).all(|(expected, found)| expected == found)
}

pub fn read(bytes: &[u8]) -> Result<Forest> {
    ENVELOPE.open(bytes)
}
