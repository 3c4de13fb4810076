//! A matrix that keeps only the bins of an iterator's batches.

use std::sync::Arc;

use ferroboost::internals::{ensure, hash_features};
use ferroboost::ndarray::Array2;
use ferroboost::{Dataset, DatasetBuilder, Error, Matrix, Params, Result};
use ferroboost_dropin::{Crew, Team};

use super::bins::{Bins, Recipe};
use super::info::Info;
use super::iterator::{Batches, Survey};
use super::matrix::{DMatrix, Kind};
use super::rows::Rows;
use super::shard::Shard;

/// The passes that follow the survey.
struct Binning<'a> {
    batches: &'a Batches<'a>,
    survey: &'a Survey,
    recipe: Recipe,
    cache_dir: &'a str,
    /// Of the survey's values, if the passes are held to those.
    hash: Option<u64>,
}

/// The bins are those of `reference` if there is one. Otherwise the `crew` chooses them together. Their pages
/// are kept on disk in `cache_dir`, unless that is empty.
pub fn binned(
    batches: &Batches,
    max_bin: usize,
    cache_dir: &str,
    reference: Option<&DMatrix>,
    crew: &Crew,
) -> Result<DMatrix> {
    // Hashing costs as much as a pass over memory, so it is kept for batches that come from elsewhere.
    let (mut hash, mut seen) = ((!cache_dir.is_empty()).then_some(0), 0);
    let check = |x: Matrix, info: &Info| {
        let (given, rows) = (info.weights.len(), x.rows());
        let fit = reference.is_some() || info.has_weights_for(rows);
        ensure!(fit, Data, "Invalid size of sample weight: {given} were given for a batch of {rows} rows.");
        seen += rows;
        add_to(&mut hash, &x, seen - rows)
    };
    let mut survey = batches.survey(check)?;
    let (rows, cols) = (survey.rows, survey.maxima.len());
    let lender = reference.filter(|reference| reference.rows() > 0 || !crew.is_alone());
    let lent = lender.map(|it| it.bins(Some(max_bin), crew, batches.reading.threads)).transpose()?;
    if let Some(reference) = reference {
        let known = lent.as_ref().map_or(reference.cols(), |lent| lent.data.features());
        let fits = known == cols || rows == 0 && !crew.is_alone();
        ensure!(fits, Data, "Invalid ref DMatrix, different number of features. It has {known}, not {cols}.");
        if reference.rows() > 0 || crew.is_alone() {
            survey.info.feature_types.clone_from(&reference.info().feature_types);
        }
    }
    let own_recipe = || Recipe { max_bin: Some(max_bin), categorical: survey.info.categorical() };
    let recipe = lent.as_ref().map_or_else(own_recipe, |it| it.recipe.clone());
    let binning = Binning { batches, survey: &survey, recipe, cache_dir, hash };
    let bins = binning.bins(lent, crew)?;
    if reference.is_none() && !crew.is_alone() {
        // A worker without rows recodes its evaluation sets to the categories of the others.
        survey.categories = Team::of(crew, rows > 0)?.run(|_| Ok(survey.categories.clone()))?.flatten();
    }
    let blank = Array2::<f32>::zeros((if cols == 0 { rows } else { 0 }, cols));
    let matrix = survey.into_matrix(Kind::Quantile(max_bin), blank.into())?;
    Ok(match bins {
        Some(bins) => matrix.with_only(bins, rows),
        None => matrix,
    })
}

impl Binning<'_> {
    fn bins(&self, lent: Option<Bins>, crew: &Crew) -> Result<Option<Bins>> {
        let (Survey { rows, maxima, info, .. }, threads) = (self.survey, self.batches.reading.threads);
        let shard = Shard { recipe: &self.recipe, rows: *rows, maxima, weights: &info.weights };
        let chosen = match lent {
            None if !crew.is_alone() => shard.choose_bins(crew, |picked| self.sample(picked), threads)?,
            lent => lent,
        };
        if *rows == 0 || maxima.is_empty() {
            return Ok(chosen.filter(|_| !crew.is_alone()));
        }
        Ok(Some(match chosen {
            Some(chosen) => Bins { data: self.bin_like(&chosen.data)?, ..chosen },
            None => Bins::new(self.recipe.clone(), self.bin_alone()?, maxima[..].into())?,
        }))
    }

    fn params(&self) -> Params {
        let mut params = self.recipe.params(self.batches.reading.threads);
        params.cache_dir = self.cache_dir.into();
        params
    }

    fn bin_alone(&self) -> Result<Dataset> {
        let (Survey { batches, rows, maxima, info, .. }, params) = (self.survey, self.params());
        if let Some(picked) = self.recipe.weighted_sample(&info.weights, *rows)? {
            return self.bin_like(&self.recipe.bins_of_sample(self.sample(picked)?, params.threads)?);
        }
        if *batches == 1 {
            // With all the rows at hand, the engine samples them on all its threads, and a pass is saved.
            let mut data = None;
            self.pass(|x| Dataset::new(x, &params).map(|made| data = Some(made)))?;
            return data.filter(|data| data.rows() == *rows).ok_or_else(changed);
        }
        let mut builder = DatasetBuilder::new(*rows, maxima.len(), &params)?;
        self.pass(|x| builder.sample(x)).and_then(|()| self.fill(builder))
    }

    fn bin_like(&self, reference: &Dataset) -> Result<Dataset> {
        self.fill(DatasetBuilder::with_reference(self.survey.rows, reference, &self.params())?)
    }

    fn fill(&self, mut builder: DatasetBuilder) -> Result<Dataset> {
        self.pass(|x| builder.push(x)).and_then(|()| builder.finish())
    }

    /// The `picked` rows, which ascend.
    fn sample(&self, picked: Vec<usize>) -> Result<Rows> {
        let (mut sample, mut rest, mut first) = (None, &picked[..], 0);
        self.pass(|x| {
            let own = rest.split_off(..rest.partition_point(|&row| row < first + x.rows())).unwrap_or_default();
            let sample = sample.get_or_insert_with(|| Rows::like(x, x.cols()));
            sample.add(x, own.iter().map(|row| row - first), |_, value| value).map(|()| first += x.rows())
        })?;
        Ok(sample.expect("there are rows"))
    }

    /// Shows `visit` each batch that has rows.
    fn pass(&self, mut visit: impl FnMut(&Matrix) -> Result<()>) -> Result<()> {
        let (survey, mut rows, mut hash) = (self.survey, 0, self.hash.map(|_| 0));
        self.batches.pass(|source, _| {
            let x = source.read(self.batches.reading)?.into_matrix()?;
            add_to(&mut hash, &x, rows)?;
            rows += x.rows();
            match x.rows() {
                _ if x.cols() != survey.maxima.len() || rows > survey.rows => Err(changed()),
                0 => Ok(()),
                _ => visit(&self.recipe.whole_codes(x, source.categories().map(Arc::as_ref))?),
            }
        })?;
        if rows == survey.rows && hash == self.hash { Ok(()) } else { Err(changed()) }
    }
}

fn add_to(hash: &mut Option<u64>, x: &Matrix, first_row: usize) -> Result<()> {
    let Some(hash) = hash.as_mut().filter(|_| x.rows() > 0) else { return Ok(()) };
    hash_features(x, first_row).map(|part| *hash = hash.wrapping_add(part))
}

fn changed() -> Error {
    Error::Data("the iterator gave other batches than in its first pass".into())
}
