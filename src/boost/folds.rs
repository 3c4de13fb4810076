//! Sharing a dataset's rows among the folds of a cross-validation.

use crate::base::buffer::{try_collect, try_push};
use crate::base::error::ensure;
use crate::base::exact_sum::ExactSum;
use crate::base::random::{Draws, Purpose};
use crate::dataset::Targets;
use crate::{Dataset, Error, Result};

/// The most folds in a cross-validation, each of which holds a booster and a copy of the data.
pub const MAX_FOLDS: usize = 1024;

/// Which fold holds out each row. A query is never split.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Folds {
    count: usize,
    of_row: Vec<usize>,
}

impl Folds {
    /// Deals the rows of `data`, or its queries if it has any, into `count` folds at random.
    pub fn random(data: &Dataset, count: usize, seed: u64) -> Result<Self> {
        Self::deal(data, count, seed, false)
    }

    /// Like [`Self::random`], dealing in the order of the labels, or of the queries' mean labels. So the folds'
    /// numbers of each class differ by at most one, and other labels are spread alike.
    pub fn stratified(data: &Dataset, count: usize, seed: u64) -> Result<Self> {
        Self::deal(data, count, seed, true)
    }

    /// The caller's own folds: for each row of `data`, the one that holds it out, from 0.
    pub fn given(data: &Dataset, of_row: &[usize]) -> Result<Self> {
        let count = of_row.iter().max().map_or(0, |last| last.saturating_add(1));
        check_count(count)?;
        let folds = Self { count, of_row: try_collect(of_row.iter().copied())? };
        folds.check(data).map(|()| folds)
    }

    /// The number of folds.
    pub fn count(&self) -> usize {
        self.count
    }

    /// For each row, the fold that holds it out.
    pub fn of_row(&self) -> &[usize] {
        &self.of_row
    }

    fn deal(data: &Dataset, count: usize, seed: u64, stratifies: bool) -> Result<Self> {
        check_count(count)?;
        let (targets, draws) = (data.targets("cross-validated")?, Draws::new(seed, 0, Purpose::Folds));
        if stratifies {
            targets.check_one_column("stratifying")?;
        }
        let queries = targets.queries.as_deref();
        let (units, noun) = queries.map_or((data.rows(), "rows"), |queries| (queries.len(), "queries"));
        ensure!(count <= units, Argument, "{count} folds need as many {noun}, but there are {units}");
        let mut order = try_collect((0..units).map(|unit| {
            let id = queries.map_or(unit as u64, |queries| queries.id(unit));
            (if stratifies { stratum(&targets, unit) } else { 0.0 }, draws.at(id), unit)
        }))?;
        order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let mut of_row = try_collect(std::iter::repeat_n(0, data.rows()))?;
        let is_class = |stratum: f64| stratum.fract() == 0.0;
        let is_continuous = !order.iter().all(|it| is_class(it.0)) || order.is_sorted_by(|a, b| a.0 < b.0);
        for (hand, dealt) in order.chunks_mut(count).enumerate() {
            // In strict order, the seed would have no say, and the last fold would get the highest label of each hand.
            if is_continuous {
                dealt.sort_unstable_by_key(|&(_, draw, _)| draws.substream(hand as u64).at(draw));
            }
            for (fold, &(_, _, unit)) in dealt.iter().enumerate() {
                match queries {
                    Some(queries) => queries.rows(unit).for_each(|row| of_row[row] = fold),
                    None => of_row[unit] = fold,
                }
            }
        }
        Ok(Self { count, of_row })
    }

    /// Refuses folds that are not those of `data`, are empty or split a query.
    pub(super) fn check(&self, data: &Dataset) -> Result<()> {
        let (given, rows) = (self.of_row.len(), data.rows());
        ensure!(given == rows, Argument, "the folds are for {given} rows, but there are {rows}");
        if let Some(fold) = (0..self.count).find(|fold| !self.of_row.contains(fold)) {
            return Err(Error::Argument(format!("fold {fold} has no rows")));
        }
        let Some(queries) = data.targets("cross-validated")?.queries else { return Ok(()) };
        for query in 0..queries.len() {
            let mut folds = queries.rows(query).map(|row| self.of_row[row]);
            let first = folds.next();
            ensure!(folds.all(|fold| Some(fold) == first), Argument, "query {} is in several folds", queries.id(query));
        }
        Ok(())
    }

    /// The rows that `fold` trains on, and those that it holds out.
    pub(super) fn rows(&self, fold: usize) -> Result<[Vec<usize>; 2]> {
        let mut sides = [Vec::new(), Vec::new()];
        self.of_row.iter().enumerate().try_for_each(|(row, &it)| try_push(&mut sides[usize::from(it == fold)], row))?;
        Ok(sides)
    }
}

fn check_count(count: usize) -> Result<()> {
    ensure!((2..=MAX_FOLDS).contains(&count), Argument, "there are {count} folds; there must be 2 to {MAX_FOLDS}");
    Ok(())
}

/// The label of a row, or the mean label of a query.
fn stratum(targets: &Targets, unit: usize) -> f64 {
    let label = |row: usize| f64::from(targets.labels[row]) + 0.0;
    let Some(rows) = targets.queries.as_ref().map(|queries| queries.rows(unit)) else { return label(unit) };
    rows.clone().map(label).collect::<ExactSum>().value() / rows.len() as f64
}
