//! Which bins a split sends left.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Bin, NARROW_BINS};
use crate::Result;
use crate::base::error::ensure;

const WORD_BINS: usize = u64::BITS as usize;
const NARROW_WORDS: usize = NARROW_BINS / WORD_BINS;

/// A set of one column's bins.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BinSet {
    /// Bin `b` is bit `b % 64` of word `b / 64`. Any words beyond these are 0.
    words: SmallVec<[u64; NARROW_WORDS]>,
}

impl BinSet {
    /// Whether `bin` is in the set.
    #[inline(always)]
    pub fn contains(&self, bin: Bin) -> bool {
        self.word(usize::from(bin) / WORD_BINS) >> (usize::from(bin) % WORD_BINS) & 1 == 1
    }

    /// Puts `bin` in the set or takes it out.
    pub fn set(&mut self, bin: Bin, member: bool) {
        let (at, bit) = (usize::from(bin) / WORD_BINS, usize::from(bin) % WORD_BINS);
        if at >= self.words.len() {
            self.words.resize(at + 1, 0);
        }
        self.words[at] = self.words[at] & !(1 << bit) | u64::from(member) << bit;
    }

    /// The bins from 0 to `last`.
    pub fn up_to(last: Bin) -> Self {
        let (full, bit) = (usize::from(last) / WORD_BINS, usize::from(last) % WORD_BINS);
        let mut words = SmallVec::from_elem(u64::MAX, full + 1);
        words[full] >>= WORD_BINS - 1 - bit;
        Self { words }
    }

    #[inline(always)]
    fn word(&self, at: usize) -> u64 {
        self.words.get(at).copied().unwrap_or(0)
    }

    /// Its part that a narrow column can have.
    #[inline]
    pub(crate) fn narrow_words(&self) -> [u64; NARROW_WORDS] {
        std::array::from_fn(|at| self.word(at))
    }

    pub(crate) fn and(&self, other: &Self) -> Self {
        Self { words: self.words.iter().zip(&other.words).map(|(ours, theirs)| ours & theirs).collect() }
    }

    pub(crate) fn without(&self, other: &Self) -> Self {
        Self { words: self.words.iter().enumerate().map(|(at, word)| word & !other.word(at)).collect() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.highest().is_none()
    }

    fn highest(&self) -> Option<usize> {
        let at = self.words.iter().rposition(|&word| word != 0)?;
        Some(at * WORD_BINS + self.words[at].ilog2() as usize)
    }
}

impl PartialEq for BinSet {
    fn eq(&self, other: &Self) -> bool {
        (0..self.words.len().max(other.words.len())).all(|at| self.word(at) == other.word(at))
    }
}

impl Eq for BinSet {}

impl FromIterator<Bin> for BinSet {
    fn from_iter<I: IntoIterator<Item = Bin>>(bins: I) -> Self {
        let mut set = Self::default();
        bins.into_iter().for_each(|bin| set.set(bin, true));
        set
    }
}

/// The test that a split applies to a bin that holds values. Rows that pass go left.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum BinRule {
    /// The bin is at most this one.
    AtMost(Bin),
    /// The bin is in this set.
    Among(BinSet),
}

impl BinRule {
    /// All the bins that go left in a column of `bins` bins, whose last is for missing values.
    pub(crate) fn left_bins(&self, bins: usize, missing_left: bool) -> BinSet {
        let mut left = match self {
            Self::AtMost(threshold) => BinSet::up_to(*threshold),
            Self::Among(set) => set.clone(),
        };
        left.set((bins - 1) as Bin, missing_left);
        left
    }

    pub(crate) fn check(&self, bins: usize) -> Result<()> {
        let highest = match self {
            Self::AtMost(threshold) => usize::from(*threshold),
            Self::Among(set) => set.highest().unwrap_or(0),
        };
        ensure!(highest < bins, Argument, "the split names bin {highest}, of {bins} bins");
        Ok(())
    }
}
