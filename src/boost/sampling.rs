//! Which rows take part in a round.

use std::ops::Range;

use crate::Params;
use crate::base::random::{Draws, Purpose};
use crate::dataset::Targets;
use crate::simd::Isa;

/// Leaves out the rows of weight 0, and draws each of the others with the same chance.
pub(super) struct RowSampler {
    seed: u64,
    /// A row is drawn if its 64 random bits are below this.
    threshold: Option<u64>,
    targets: Targets,
}

impl RowSampler {
    /// `None` if every row always takes part.
    pub fn new(params: &Params, targets: &Targets) -> Option<Self> {
        let threshold = (params.subsample < 1.0).then_some((params.subsample * u64::MAX as f64) as u64);
        let has_weightless_rows = targets.weights.as_ref().is_some_and(|weights| weights.contains(&0.0));
        (threshold.is_some() || has_weightless_rows).then(|| Self {
            seed: params.seed,
            threshold,
            targets: targets.clone(),
        })
    }

    pub fn filter(&self, isa: Isa, round: usize) -> impl Fn(Range<usize>, &mut [u8]) + Sync + use<'_> {
        let draws = Draws::new(self.seed, round, Purpose::RowSample);
        move |rows, flags| {
            isa.run(
                #[inline(always)]
                || {
                    match self.threshold {
                        Some(threshold) => flags
                            .iter_mut()
                            .zip(rows.clone())
                            .for_each(|(flag, row)| *flag = u8::from(draws.at(row as u64) < threshold)),
                        None => flags.fill(1),
                    }
                    if let Some(weights) = &self.targets.weights {
                        flags
                            .iter_mut()
                            .zip(&weights[rows])
                            .for_each(|(flag, &weight)| *flag &= u8::from(weight > 0.0));
                    }
                },
            );
        }
    }
}
