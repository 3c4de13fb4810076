//! The bins that one worker would choose from all the workers' rows.

use ferroboost::internals::{draw_rows, ensure, rows_by_weight};
use ferroboost::{Dataset, DatasetBuilder, Params, Result};
use ferroboost_dropin::{Crew, Team};
use serde::{Deserialize, Serialize};

use super::bins::{Bins, Recipe};
use super::rows::Rows;

/// What a worker tells the others of its part of a matrix.
#[derive(Serialize, Deserialize)]
struct Outline {
    recipe: Recipe,
    rows: usize,
    maxima: Vec<f32>,
    /// The least and the greatest, if each row has one.
    weights: Option<[f32; 2]>,
}

/// One worker's part of a matrix. It may have no rows, and then no columns.
pub struct Shard<'a> {
    pub recipe: &'a Recipe,
    pub rows: usize,
    pub maxima: &'a [f32],
    pub weights: &'a [f32],
}

impl Shard<'_> {
    /// Bins without rows, to be a reference, unless no worker has any values. `sample` gathers some of its own rows.
    pub fn choose_bins(
        &self,
        crew: &Crew,
        sample: impl FnOnce(Vec<usize>) -> Result<Rows>,
        threads: usize,
    ) -> Result<Option<Bins>> {
        let outlines = crew.gather(&self.outline())?;
        let Some((recipe, maxima)) = merged(&outlines)? else { return Ok(None) };
        let (picked, mut params) = (self.pick(&outlines, crew)?, recipe.params(threads));
        params.bin_sample_rows = usize::MAX;
        let reference = Team::of(crew, !picked.is_empty())?.run(|crew| {
            let x = sample(picked)?.finish()?;
            let mut builder = DatasetBuilder::for_shard(x.rows(), x.cols(), None, crew, &params)?;
            builder.sample(&x).and_then(|()| builder.push(&x))?;
            builder.finish()?.to_reference()?.to_bytes()
        })?;
        let bins = |bytes: Vec<u8>| Bins::new(recipe, Dataset::from_bytes(&bytes, &params)?, maxima.into());
        reference.map(bins).transpose()
    }

    fn outline(&self) -> Outline {
        let each = self.weights.iter().filter(|_| self.weights.len() == self.rows);
        let weights = each.map(|&weight| [weight; 2]).reduce(widest);
        Outline { recipe: self.recipe.clone(), rows: self.rows, maxima: self.maxima.into(), weights }
    }

    /// Its own part of the rows that choose the bins.
    fn pick(&self, outlines: &[Outline], crew: &Crew) -> Result<Vec<usize>> {
        let Params { bin_sample_rows, seed, .. } = Params::default();
        let ranges: Option<Vec<_>> = outlines.iter().filter(|it| it.rows > 0).map(|it| it.weights).collect();
        if ranges.and_then(|ranges| ranges.into_iter().reduce(widest)).is_some_and(|[least, most]| least < most) {
            return rows_by_weight(if self.rows > 0 { self.weights } else { &[] }, bin_sample_rows, crew);
        }
        let rows_in = |outlines: &[Outline]| outlines.iter().map(|it| it.rows).sum::<usize>();
        let (first, drawn) = (rows_in(&outlines[..crew.rank()]), draw_rows(rows_in(outlines), bin_sample_rows, seed)?);
        Ok(drawn.into_iter().filter_map(|row| row.checked_sub(first)).filter(|&row| row < self.rows).collect())
    }
}

fn widest([low, high]: [f32; 2], [lower, higher]: [f32; 2]) -> [f32; 2] {
    [low.min(lower), high.max(higher)]
}

/// The recipe of the workers that have rows, and each feature's greatest value.
fn merged(outlines: &[Outline]) -> Result<Option<(Recipe, Vec<f32>)>> {
    let mut filled = outlines.iter().enumerate().filter(|(_, it)| it.rows > 0);
    let Some((first, Outline { recipe, maxima, .. })) = filled.next() else { return Ok(None) };
    let mut maxima = maxima.clone();
    for (rank, other) in filled {
        let (cols, others) = (maxima.len(), other.maxima.len());
        ensure!(cols == others, Data, "worker {first} has {cols} columns, but worker {rank} has {others}");
        let is_alike = other.recipe == *recipe;
        ensure!(is_alike, Data, "workers {first} and {rank} differ in `max_bin`, or in which columns are categorical");
        maxima.iter_mut().zip(&other.maxima).for_each(|(most, &own)| *most = most.max(own));
    }
    Ok((!maxima.is_empty()).then(|| (recipe.clone(), maxima)))
}
