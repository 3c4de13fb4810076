//! Which rows take part in a round.

use std::ops::Range;

use crate::Params;
use crate::base::random::{Draws, Purpose};
use crate::dataset::Targets;
use crate::simd::Isa;

/// Leaves out the rows of weight 0, and draws each other row, or each whole query, with the same chance.
pub(super) struct RowSampler {
    seed: u64,
    /// A row or query is drawn if its 64 random bits are below this; `None` draws all.
    threshold: Option<u64>,
    has_weightless_rows: bool,
    targets: Targets,
}

/// One round's draw.
pub(super) struct Sample<'a> {
    sampler: &'a RowSampler,
    draws: Draws,
    isa: Isa,
}

impl RowSampler {
    pub fn new(params: &Params, targets: &Targets) -> Self {
        Self {
            seed: params.seed,
            threshold: (params.subsample < 1.0).then_some((params.subsample * u64::MAX as f64) as u64),
            has_weightless_rows: targets.weights.as_ref().is_some_and(|weights| weights.contains(&0.0)),
            targets: targets.clone(),
        }
    }

    pub fn leaves_rows_out(&self) -> bool {
        self.threshold.is_some() || self.has_weightless_rows
    }

    pub fn draw(&self, round: usize, isa: Isa) -> Sample<'_> {
        let purpose = if self.targets.queries.is_some() { Purpose::QuerySample } else { Purpose::RowSample };
        Sample { sampler: self, draws: Draws::new(self.seed, round, purpose), isa }
    }
}

impl Sample<'_> {
    pub fn has_query(&self, id: u64) -> bool {
        self.sampler.threshold.is_none_or(|threshold| self.draws.at(id) < threshold)
    }

    /// Writes 1 for each of `rows` that takes part, and 0 for the others.
    pub fn flag_rows(&self, rows: Range<usize>, flags: &mut [u8]) {
        let (RowSampler { threshold, targets, .. }, draws) = (self.sampler, self.draws);
        self.isa.run(
            #[inline(always)]
            || {
                let flagged = flags.iter_mut().zip(rows.clone());
                match (*threshold, &targets.queries) {
                    (None, _) => flagged.for_each(|(flag, _)| *flag = 1),
                    (Some(threshold), None) => {
                        flagged.for_each(|(flag, row)| *flag = (draws.at(row as u64) < threshold).into())
                    }
                    (Some(_), Some(queries)) => {
                        flagged.for_each(|(flag, row)| *flag = self.has_query(queries.id_of_row(row)).into())
                    }
                }
                if let Some(weights) = &targets.weights {
                    flags.iter_mut().zip(&weights[rows]).for_each(|(flag, &weight)| *flag &= u8::from(weight > 0.0));
                }
            },
        );
    }
}
