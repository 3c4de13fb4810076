//! Counter-based random draws: a draw depends on what it is for, never on the draws before it.

/// What a stream of draws decides. The numbers reach the model, so they never change.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    BinSample = 1,
    RowSample = 2,
    QuerySample = 3,
    WithinQuery = 4,
    Holdout = 5,
    FeatureSample = 6,
    RandomSplit = 7,
    Dropout = 8,
    Folds = 9,
    Coordinates = 10,
    Fingerprint = 11,
}

/// The draws for one purpose in one round.
#[derive(Clone, Copy)]
pub(crate) struct Draws {
    key: u64,
}

impl Draws {
    pub fn new(seed: u64, round: usize, purpose: Purpose) -> Self {
        Self { key: seed }.substream(purpose as u64).substream(round as u64)
    }

    /// All that a kernel needs to make the same draws.
    pub fn key(self) -> u64 {
        self.key
    }

    /// An independent stream for each `index`.
    pub fn substream(self, index: u64) -> Self {
        Self { key: self.at(index) }
    }

    /// 64 uniform bits: the SplitMix64 sequence, entered at `index`.
    #[inline(always)]
    pub fn at(self, index: u64) -> u64 {
        let bits = self.key.wrapping_add(index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ (bits >> 31)
    }

    /// Uniform in [0, 1).
    #[inline(always)]
    pub fn unit(self, index: u64) -> f64 {
        (self.at(index) >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Uniform in `0..bound`.
    #[inline(always)]
    pub fn below(self, index: u64, bound: usize) -> usize {
        ((u128::from(self.at(index)) * bound as u128) >> 64) as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn draws_follow_the_published_splitmix64_sequence() {
        let draws = Draws { key: 1_234_567 };
        assert_eq!([draws.at(0), draws.at(1)], [6_457_827_717_110_365_317, 3_203_168_211_198_807_973]);
    }

    #[test]
    fn rounds_and_seeds_draw_independently() {
        let coin = |seed, round, row| Draws::new(seed, round, Purpose::RowSample).below(row, 2);
        for (seed, round) in [(0, 1), (1, 0), (1, 1)] {
            let agreements = (0..10_000).filter(|&row| coin(0, 0, row) == coin(seed, round, row)).count();
            assert!((4_800..5_200).contains(&agreements), "{agreements}");
        }
    }
}
