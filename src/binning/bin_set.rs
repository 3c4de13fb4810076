//! Which bins a split sends left.

use crate::Result;
use crate::base::error::ensure;

/// A set of one column's bins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BinSet {
    /// Bin `b` is bit `b % 8` of byte `b / 8`, which a vector kernel looks up with one shuffle.
    pub(crate) bytes: [u8; 32],
}

impl BinSet {
    /// Whether `bin` is in the set.
    #[inline(always)]
    pub fn contains(&self, bin: u8) -> bool {
        self.bytes[usize::from(bin / 8)] >> (bin % 8) & 1 == 1
    }

    /// Puts `bin` in the set or takes it out.
    pub fn set(&mut self, bin: u8, member: bool) {
        let byte = &mut self.bytes[usize::from(bin / 8)];
        *byte = *byte & !(1 << (bin % 8)) | u8::from(member) << (bin % 8);
    }

    /// The bins from 0 to `last`.
    pub fn up_to(last: u8) -> Self {
        let members = |byte: usize| (usize::from(last) + 1).saturating_sub(8 * byte).min(8);
        Self { bytes: std::array::from_fn(|byte| ((1u16 << members(byte)) - 1) as u8) }
    }
}

impl FromIterator<u8> for BinSet {
    fn from_iter<I: IntoIterator<Item = u8>>(bins: I) -> Self {
        let mut set = Self::default();
        bins.into_iter().for_each(|bin| set.set(bin, true));
        set
    }
}

/// The test that a split applies to a bin that holds values. Rows that pass go left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinRule {
    /// The bin is at most this one.
    AtMost(u8),
    /// The bin is in this set.
    Among(BinSet),
}

impl BinRule {
    /// All the bins that go left in a column of `bins` bins, whose last is for missing values.
    pub(crate) fn left_bins(self, bins: usize, missing_left: bool) -> BinSet {
        let mut left = match self {
            Self::AtMost(threshold) => BinSet::up_to(threshold),
            Self::Among(set) => set,
        };
        left.set((bins - 1) as u8, missing_left);
        left
    }

    pub(crate) fn check(self, bins: usize) -> Result<()> {
        let highest = match self {
            Self::AtMost(threshold) => threshold,
            Self::Among(set) => (0..=u8::MAX).rfind(|&bin| set.contains(bin)).unwrap_or(0),
        };
        ensure!(usize::from(highest) < bins, Argument, "the split names bin {highest}, of {bins} bins");
        Ok(())
    }
}
