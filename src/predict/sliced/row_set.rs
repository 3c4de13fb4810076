//! A set of the rows of a block, a bit each.

use std::ops::{BitAnd, BitOr, BitXor};

use bytemuck::{Pod, Zeroable};

/// The words of the largest block's sets.
pub(super) const MAX_WORDS: usize = 8;

/// The most rows in a block.
pub(in crate::predict) const BLOCK_ROWS: usize = 64 * MAX_WORDS;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct RowSet<const WORDS: usize>(pub [u64; WORDS]);

impl<const WORDS: usize> RowSet<WORDS> {
    pub const NONE: Self = Self([0; WORDS]);
    pub const ALL: Self = Self([u64::MAX; WORDS]);

    #[inline(always)]
    pub fn zip(mut self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        for word in 0..WORDS {
            self.0[word] = combine(self.0[word], other.0[word]);
        }
        self
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl<const WORDS: usize> $operator for RowSet<WORDS> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, u64::$method)
            }
        }
    )*};
}
operators!(BitAnd bitand, BitOr bitor, BitXor bitxor);
