//! Which rows take part in a round.

use std::ops::Range;

use super::importance::{self, Chances};
use crate::base::buffer::Buffer;
use crate::base::random::{Draws, Purpose};
use crate::base::workers::Workers;
use crate::cuda::{DrawRule, RowDraw};
use crate::dataset::Targets;
use crate::learn::importance::Importance;
use crate::objective::Units;
use crate::simd::Isa;
use crate::{GradientPair, Params, Result, Sampling};

/// A threshold draws a row or a query if its 64 random bits are below it.
enum Method {
    All,
    Rows(u64),
    Queries(u64),
    /// A threshold for each label.
    Classes(Vec<u64>),
    Gradients(Chances),
}

/// Leaves out the rows of weight 0, and draws among the others.
pub(super) struct RowSampler {
    seed: u64,
    method: Method,
    every: usize,
    first_round: usize,
    trees: usize,
    has_weightless_rows: bool,
    targets: Targets,
    /// 1 for each row that may take part, if only some may.
    eligible: Option<Vec<u8>>,
}

/// One round's draws, one for each of an output's parallel trees.
pub(super) struct Sample<'a> {
    sampler: &'a RowSampler,
    method: &'a Method,
    draws: Draws,
    isa: Isa,
}

impl RowSampler {
    pub fn new(params: &Params, targets: &Targets) -> Result<Self> {
        let settings = &params.boosting;
        // The first rounds' large gradients say more about the labels than about which rows are hard.
        let warms_up = settings.sampling == Sampling::Goss && !settings.average_rounds;
        let first_rate = settings.learning_rates.first().unwrap_or(&params.learning_rate);
        Ok(Self {
            seed: params.seed,
            method: Method::new(params, targets)?,
            every: settings.sample_every,
            first_round: settings.sample_after.unwrap_or(if warms_up { first_rate.recip() as usize } else { 0 }),
            trees: settings.parallel_trees,
            has_weightless_rows: targets.weights.as_ref().is_some_and(|weights| weights.contains(&0.0)),
            targets: targets.clone(),
            eligible: None,
        })
    }

    /// From now on, leaves out the rows whose flag is 0. For a set without weights.
    pub fn restrict(&mut self, eligible: Vec<u8>) {
        let count = eligible.iter().filter(|&&flag| flag != 0).count();
        if let Method::Gradients(chances) = &mut self.method {
            chances.drawable = count.max(1);
        }
        self.eligible = (count < eligible.len()).then_some(eligible);
    }

    /// If the round's chances follow its gradients, works them out and divides each row's `pairs` by its chance.
    pub fn weigh(
        &mut self,
        round: usize,
        pairs: &mut [GradientPair],
        units: Units,
        isa: Isa,
        workers: &Workers,
    ) -> Result<()> {
        self.chances(round).map_or(Ok(()), |chances| chances.weigh(pairs, units, isa, workers))
    }

    /// The round's chances, if they follow its gradients.
    pub fn chances(&mut self, round: usize) -> Option<&mut Chances> {
        match &mut self.method {
            Method::Gradients(chances) if round >= self.first_round => Some(chances),
            _ => None,
        }
    }

    /// How rows are drawn, once any rounds of warming up are over.
    pub fn rule(&self) -> DrawRule<'_> {
        self.method.rule()
    }

    pub fn samples_like(&self, other: &Self) -> bool {
        std::mem::discriminant(&self.method) == std::mem::discriminant(&other.method)
    }

    pub fn draw(&self, round: usize, isa: Isa) -> Sample<'_> {
        let method = if round < self.first_round { &Method::All } else { &self.method };
        let purpose = if matches!(method, Method::Queries(_)) { Purpose::QuerySample } else { Purpose::RowSample };
        Sample { sampler: self, method, draws: Draws::new(self.seed, round / self.every, purpose), isa }
    }
}

impl Method {
    fn rule(&self) -> DrawRule<'_> {
        match self {
            Self::All => DrawRule::All,
            &Self::Rows(threshold) => DrawRule::Rows(threshold),
            &Self::Queries(threshold) => DrawRule::Queries(threshold),
            Self::Classes(thresholds) => DrawRule::Classes(thresholds),
            Self::Gradients(_) => DrawRule::Chances,
        }
    }

    fn new(params: &Params, targets: &Targets) -> Result<Self> {
        let (settings, share) = (&params.boosting, params.subsample);
        let threshold = |share: f64| (share * u64::MAX as f64) as u64;
        let by_gradients = |importance: Importance| {
            let (drawable, group) = (targets.group().count(targets.counted_rows().count()), targets.group().clone());
            let per_row = Buffer::zeroed(targets.rows())?;
            Ok(Self::Gradients(Chances { importance, group, drawable, per_row }))
        };
        match settings.sampling {
            Sampling::Goss => by_gradients(Importance::Goss { top: settings.goss_top, rest: settings.goss_rest }),
            _ if !settings.class_subsample.is_empty() => {
                targets.check_one_column("class_subsample")?;
                targets.check_classes(settings.class_subsample.len(), "class_subsample")?;
                Ok(Self::Classes(settings.class_subsample.iter().copied().map(threshold).collect()))
            }
            _ if share == 1.0 => Ok(Self::All),
            Sampling::Gradient => {
                by_gradients(Importance::Proportional { share, hessian_weight: settings.sample_hessian_weight })
            }
            Sampling::Uniform if targets.queries.is_some() => Ok(Self::Queries(threshold(share))),
            Sampling::Uniform | Sampling::Rows => Ok(Self::Rows(threshold(share))),
        }
    }
}

impl<'a> Sample<'a> {
    pub fn for_device(&self) -> RowDraw<'a> {
        let keys = (0..self.sampler.trees).map(|tree| self.draws_of(tree).key()).collect();
        RowDraw { rule: self.method.rule(), keys }
    }

    pub fn leaves_rows_out(&self) -> bool {
        !matches!(self.method, Method::All) || self.sampler.has_weightless_rows || self.sampler.eligible.is_some()
    }

    pub fn follows_gradients(&self) -> bool {
        matches!(self.method, Method::Gradients(_))
    }

    fn draws_of(&self, tree: usize) -> Draws {
        // From the far end, where no row's own draw is.
        if tree == 0 { self.draws } else { self.draws.substream(u64::MAX - tree as u64) }
    }

    pub fn any_tree_has_query(&self, id: u64) -> bool {
        let Method::Queries(threshold) = *self.method else { return true };
        (0..self.sampler.trees).any(|tree| self.draws_of(tree).at(id) < threshold)
    }

    /// Writes 1 for each of `rows` that takes part in `tree`, and 0 for the others.
    pub fn flag_rows(&self, tree: usize, rows: Range<usize>, flags: &mut [u8]) {
        let (targets, draws) = (&self.sampler.targets, self.draws_of(tree));
        let first_row = targets.share.first_row;
        self.isa.run(
            #[inline(always)]
            || {
                let flagged = flags.iter_mut().zip(rows.clone());
                match self.method {
                    Method::All => flagged.for_each(|(flag, _)| *flag = 1),
                    &Method::Rows(limit) => {
                        flagged.for_each(|(flag, row)| *flag = (draws.at((first_row + row) as u64) < limit).into())
                    }
                    &Method::Queries(limit) => {
                        let queries = targets.queries.as_ref().expect("only a set with queries has them drawn");
                        flagged.for_each(|(flag, row)| *flag = (draws.at(queries.id_of_row(row)) < limit).into())
                    }
                    Method::Classes(limits) => {
                        for ((flag, row), &label) in flagged.zip(&targets.labels[rows.clone()]) {
                            *flag = (draws.at((first_row + row) as u64) < limits[label as usize]).into();
                        }
                    }
                    Method::Gradients(chances) => {
                        for ((flag, row), &chance) in flagged.zip(&chances.per_row[rows.clone()]) {
                            *flag = importance::is_drawn(draws.at((first_row + row) as u64), chance).into();
                        }
                    }
                }
                if let Some(eligible) = &self.sampler.eligible {
                    flags.iter_mut().zip(&eligible[rows.clone()]).for_each(|(flag, eligible)| *flag &= eligible);
                }
                if let Some(weights) = &targets.weights {
                    flags.iter_mut().zip(&weights[rows]).for_each(|(flag, &weight)| *flag &= u8::from(weight > 0.0));
                }
            },
        );
    }
}
