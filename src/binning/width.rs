//! How many bytes a column's bins take.

use crate::base::limits::MAX_BINS;

/// The number of one of a feature's bins.
pub type Bin = u16;

/// The most bins of a narrow column.
pub(crate) const NARROW_BINS: usize = 1 << u8::BITS;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Width {
    /// One byte.
    #[default]
    Narrow,
    /// Two.
    Wide,
}

impl Width {
    #[inline]
    pub fn of(bin_count: usize) -> Self {
        if bin_count <= NARROW_BINS { Self::Narrow } else { Self::Wide }
    }

    #[inline]
    pub fn bytes(self) -> usize {
        1 << self as u32
    }

    /// The stored form of `bin`.
    #[inline]
    pub fn encode(self, bin: Bin) -> impl Iterator<Item = u8> {
        bin.to_le_bytes().into_iter().take(self.bytes())
    }

    /// The bins that [`Self::encode`] made `bytes` of.
    pub fn decode(self, bytes: &[u8]) -> impl ExactSizeIterator<Item = Bin> + Clone {
        bytes
            .chunks_exact(self.bytes())
            .map(|bytes| bytes.iter().rev().fold(0, |bin, &byte| bin << 8 | Bin::from(byte)))
    }
}

/// The most bins for values under `max_bins`. At the top of a width, one is left for missing values.
pub(super) fn value_bins(max_bins: usize) -> usize {
    max_bins - usize::from([NARROW_BINS, MAX_BINS].contains(&max_bins))
}
