//! From a column of values to the rows that say yes to each question about it.

use super::ladder::{Ladder, rounded_down};
use super::row_set::{BLOCK_ROWS, RowSet};
use crate::Reading;
use crate::predict::classes::Classes;
use crate::predict::questions::{Above, Asks};
use crate::simd::Isa;
use crate::simd::compare::Float;

/// With more thresholds than this, searching for each value is quicker than comparing it with all.
const MAX_COMPARED: usize = 32;

/// The type in which a block's values are compared.
pub(super) trait Value: Float {
    fn ladder(numbers: &Numbers) -> &Ladder<Self>;
}

impl Value for f32 {
    fn ladder(numbers: &Numbers) -> &Ladder<Self> {
        &numbers.singles
    }
}

impl Value for f64 {
    fn ladder(numbers: &Numbers) -> &Ladder<Self> {
        &numbers.doubles
    }
}

pub(super) enum Answerer {
    Numbers(Numbers),
    Categories { classes: Classes, sets: Vec<Box<[u32]>> },
}

pub(super) struct Numbers {
    reading: Reading,
    thresholds: usize,
    singles: Ladder<f32>,
    doubles: Ladder<f64>,
    /// For each question, its threshold's place from 1, and whether missing values say yes.
    questions: Vec<(u32, bool)>,
    asks_for_missing: bool,
}

impl Answerer {
    pub fn new(asks: Asks) -> Self {
        match asks {
            Asks::Above { reading, questions } => Self::Numbers(Numbers::new(reading, &questions)),
            Asks::Among { classes, sets } => Self::Categories { classes, sets },
        }
    }

    pub fn questions(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.questions.len(),
            Self::Categories { sets, .. } => sets.len(),
        }
    }

    /// The number of row sets that [`Self::answer`] works in.
    pub fn bins(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.thresholds + 1,
            Self::Categories { classes, .. } => classes.count(),
        }
    }

    /// About how many operations on row sets a block takes, and how many cycles each row.
    pub fn cost(&self) -> (usize, f64) {
        match self {
            Self::Numbers(numbers) => {
                (self.questions() + self.bins(), 1.5 + numbers.thresholds.min(MAX_COMPARED) as f64 / 6.0)
            }
            Self::Categories { sets, .. } => {
                (self.bins() + sets.iter().map(|set| 1 + set.len() / 2).sum::<usize>(), 7.0)
            }
        }
    }

    /// Fills `answers` for the first `rows` of `values`, which it may change. The bits of other rows mean nothing.
    #[inline(always)]
    pub fn answer<V: Value, const WORDS: usize>(
        &self,
        isa: Isa,
        values: &mut [V],
        rows: usize,
        bins: &mut [RowSet<WORDS>],
        answers: &mut [RowSet<WORDS>],
    ) {
        let bins = &mut bins[..self.bins()];
        match self {
            Self::Numbers(numbers) => numbers.answer(isa, &mut values[..64 * WORDS], rows, bins, answers),
            Self::Categories { classes, sets } => {
                let mut bin_of_row = [0; BLOCK_ROWS];
                for (bin, &value) in bin_of_row.iter_mut().zip(&values[..rows]) {
                    *bin = classes.of(value.into());
                }
                sort_into_bins(&bin_of_row, bins);
                for (answer, set) in answers.iter_mut().zip(sets) {
                    let mut rows = RowSet::NONE;
                    for &class in set {
                        rows = rows | bins[class as usize];
                    }
                    *answer = rows;
                }
            }
        }
    }
}

impl Numbers {
    fn new(reading: Reading, asked: &[Above]) -> Self {
        let alike = asked.chunk_by(|a, b| a.threshold == b.threshold);
        let thresholds = alike.clone().map(|alike| alike[0].threshold);
        let questions = alike.zip(1..).flat_map(|(alike, place)| alike.iter().map(move |above| (place, above.missing)));
        Self {
            reading,
            thresholds: thresholds.clone().count(),
            singles: Ladder::new(thresholds.clone().map(rounded_down)),
            doubles: Ladder::new(thresholds),
            questions: questions.collect(),
            asks_for_missing: asked.iter().any(|above| above.missing),
        }
    }

    /// Makes `bins[place]` the rows above the threshold at that place, and the answers from those.
    #[inline(always)]
    fn answer<V: Value, const WORDS: usize>(
        &self,
        isa: Isa,
        values: &mut [V],
        rows: usize,
        bins: &mut [RowSet<WORDS>],
        answers: &mut [RowSet<WORDS>],
    ) {
        if self.reading == Reading::ZeroAsMissing {
            for value in values.iter_mut() {
                *value = V::nearest(Reading::ZeroAsMissing.apply((*value).into()));
            }
        }
        let ladder = V::ladder(self);
        if self.thresholds <= MAX_COMPARED {
            for (index, bin) in bins[1..].iter_mut().enumerate() {
                let threshold = [ladder.threshold(index); 16];
                *bin = rows_where(
                    values,
                    #[inline(always)]
                    |values| V::less(isa, threshold, values),
                );
            }
        } else {
            let mut bin_of_row = [0; BLOCK_ROWS];
            ladder.count_below(isa, &values[..rows], &mut bin_of_row);
            sort_into_bins(&bin_of_row, bins);
            let mut higher = RowSet::NONE;
            for bin in bins.iter_mut().rev() {
                higher = higher | *bin;
                *bin = higher;
            }
        }
        let mut added = [RowSet::NONE; 2];
        if self.asks_for_missing {
            // Every number is below 1 or above 0.
            let (zero, one) = ([V::nearest(0.0); 16], [V::nearest(1.0); 16]);
            added[1] = rows_where(
                values,
                #[inline(always)]
                |values| !(V::less(isa, values, one) | V::less(isa, zero, values)),
            );
        }
        for (answer, &(place, missing)) in answers.iter_mut().zip(&self.questions) {
            *answer = bins[place as usize] | added[usize::from(missing)];
        }
    }
}

#[inline(always)]
fn rows_where<V: Value, const WORDS: usize>(values: &[V], test: impl Fn([V; 16]) -> u16) -> RowSet<WORDS> {
    let mut rows = RowSet::NONE;
    for (word, values) in rows.0.iter_mut().zip(values.as_chunks().0.as_chunks::<4>().0) {
        for (part, &values) in values.iter().enumerate() {
            *word |= u64::from(test(values)) << (16 * part);
        }
    }
    rows
}

#[inline(always)]
fn sort_into_bins<const WORDS: usize>(bin_of_row: &[u32; BLOCK_ROWS], bins: &mut [RowSet<WORDS>]) {
    bins.fill(RowSet::NONE);
    // Across the words first, so that neighbours of one bin don't wait for each other's stores.
    for bit in 0..64 {
        for word in 0..WORDS {
            bins[bin_of_row[64 * word + bit] as usize].0[word] |= 1 << bit;
        }
    }
}
