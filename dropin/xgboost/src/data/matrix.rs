//! The matrix behind a handle.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use ferroboost::internals::{ensure, lock};
use ferroboost::ndarray::Array2;
use ferroboost::{Dataset, Error, Matrix, Result};
use ferroboost_dropin::{Crew, handles};

use super::bins::{Bins, Recipe};
use super::categories::Categories;
use super::features::Features;
use super::info::Info;
use super::rows::{Rows, count_present};
use super::shard::Shard;
use super::source::Source;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Plain,
    /// The values from an iterator. XGBoost would keep them on disk.
    External,
    /// It has only bins, made with this `max_bin`, in memory or on disk.
    Quantile(usize),
    /// It lends another call the caller's data.
    Proxy,
}

pub struct DMatrix {
    /// Unlike an address, it is never used again.
    pub id: u64,
    pub kind: Kind,
    pub shape: [usize; 2],
    pub categories: Option<Arc<Categories>>,
    /// The greatest value of each feature.
    pub maxima: Arc<[f32]>,
    /// A quantile matrix makes them from its bins, at first use.
    values: OnceLock<Matrix<'static>>,
    /// The latest that were asked for, and who asked. Without rows, they are only those that the other workers have.
    bins: Mutex<Option<(Bins, Crew)>>,
    info: RwLock<Info>,
    /// A proxy's. The caller keeps it alive for as long as the call that reads it needs it.
    pub lent: Mutex<Option<Source<'static>>>,
}

impl handles::Kind for DMatrix {
    const TAG: [u8; 8] = *b"XGBMATRX";
    const NOUN: &str = "DMatrix";
}

impl DMatrix {
    pub fn of_values(
        kind: Kind,
        values: Matrix<'static>,
        maxima: Arc<[f32]>,
        categories: Option<Arc<Categories>>,
        info: Info,
    ) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            kind,
            shape: values.shape(),
            categories,
            maxima,
            values: values.into(),
            bins: Mutex::default(),
            info: info.into(),
            lent: Mutex::default(),
        }
    }

    pub fn plain(
        features: Features<'static>,
        categories: Option<Arc<Categories>>,
        info: Info,
        threads: usize,
    ) -> Result<Self> {
        let maxima = features.maxima(threads)?.into();
        Ok(Self::of_values(Kind::Plain, features.into_matrix()?, maxima, categories, info))
    }

    pub fn proxy() -> Self {
        Self::of_values(Kind::Proxy, Array2::<f32>::zeros((0, 0)).into(), Arc::default(), None, Info::default())
    }

    /// The same matrix with so many `rows`, of which only `bins` are kept.
    pub fn with_only(self, bins: Bins, rows: usize) -> Self {
        let cols = bins.data.features();
        let bins = Some((bins, Crew::default())).into();
        Self { shape: [rows, cols], values: if rows > 0 { OnceLock::new() } else { self.values }, bins, ..self }
    }

    pub fn rows(&self) -> usize {
        self.shape[0]
    }

    pub fn cols(&self) -> usize {
        self.shape[1]
    }

    /// The shape that its fields must fit, with 0 for a side that is not known.
    pub fn shape_for_info(&self) -> [usize; 2] {
        lock(&self.lent).as_ref().map_or(self.shape, |source| [source.rows(), 0])
    }

    pub fn info(&self) -> RwLockReadGuard<'_, Info> {
        self.info.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn info_mut(&self) -> RwLockWriteGuard<'_, Info> {
        self.info.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// All its values. Those of a matrix on disk stay in memory from then on, so prefer [`Self::for_each_block`].
    pub fn values(&self) -> Result<&Matrix<'static>> {
        ensure!(self.kind != Kind::Proxy, Argument, "a proxy only lends data to an iterator or to in-place prediction");
        if let Some(values) = self.values.get() {
            return Ok(values);
        }
        let values = self.known_bins()?.values()?;
        Ok(self.values.get_or_init(|| values))
    }

    pub fn is_on_disk(&self) -> bool {
        lock(&self.bins).as_ref().is_some_and(|(bins, _)| bins.data.is_on_disk())
    }

    /// Shows `visit` its values, with their rows: all at once, or a page at a time if it is on disk.
    pub fn for_each_block(&self, mut visit: impl FnMut(Range<usize>, Matrix<'static>) -> Result<()>) -> Result<()> {
        match self.is_on_disk() {
            true => self.known_bins()?.for_each_page(visit),
            false => visit(0..self.rows(), self.values()?.clone()),
        }
    }

    /// The number of its values that are not missing.
    pub fn count_present(&self) -> Result<usize> {
        let mut count = 0;
        self.for_each_block(|_, x| count_present(&x).map(|more| count += more)).map(|()| count)
    }

    pub fn known_bins(&self) -> Result<Bins> {
        lock(&self.bins).as_ref().map(|(bins, _)| bins.clone()).ok_or_else(no_cuts)
    }

    /// Its bins for `max_bin`, which is `None` for a bin for each value. A `crew` chooses them together.
    pub fn bins(&self, max_bin: Option<usize>, crew: &Crew, threads: usize) -> Result<Bins> {
        if let Kind::Quantile(own) = self.kind {
            let asked = max_bin.unwrap_or(own);
            ensure!(
                asked == own,
                Parameter,
                "Inconsistent `max_bin`: {asked} is asked for, but the QuantileDMatrix was made with {own}. `max_bin` should be consistent between the matrices and the Booster."
            );
            return self.known_bins();
        }
        let recipe = Recipe { max_bin, categorical: self.info().categorical() };
        let is_fit = |(bins, asker): &(Bins, Crew)| asker == crew && (bins.recipe == recipe || self.rows() == 0);
        let kept = lock(&self.bins).clone().filter(is_fit);
        if let (true, Some((bins, _))) = (crew.all(kept.is_some())?, kept) {
            return Ok(bins);
        }
        let bins = self.new_bins(recipe, crew, threads)?;
        Ok(lock(&self.bins).insert((bins, crew.clone())).0.clone())
    }

    fn new_bins(&self, recipe: Recipe, crew: &Crew, threads: usize) -> Result<Bins> {
        let (x, info) = (recipe.whole_codes(self.values()?.clone(), self.categories.as_deref())?, self.info());
        let sample = |picked: Vec<usize>| {
            let mut sample = Rows::like(&x, x.cols());
            sample.add(&x, picked.into_iter(), |_, value| value).map(|()| sample)
        };
        let like = |reference: &Dataset| Dataset::with_reference(&x, reference, &recipe.params(threads));
        if !crew.is_alone() {
            let shard = Shard { recipe: &recipe, rows: x.rows(), maxima: &self.maxima, weights: &info.weights };
            let chosen = shard.choose_bins(crew, sample, threads)?.ok_or_else(no_cuts)?;
            return Ok(if x.rows() > 0 { Bins { data: like(&chosen.data)?, ..chosen } } else { chosen });
        }
        let data = match recipe.weighted_sample(&info.weights, x.rows())? {
            Some(picked) => like(&recipe.bins_of_sample(sample(picked)?, threads)?)?,
            None => Dataset::new(&x, &recipe.params(threads))?,
        };
        Bins::new(recipe, data, self.maxima.clone())
    }

    pub fn check_plain(&self, action: &str) -> Result<()> {
        let noun = match self.kind {
            Kind::Plain => return Ok(()),
            Kind::External => "external memory",
            Kind::Quantile(_) => "Quantile DMatrix",
            Kind::Proxy => "a proxy",
        };
        Err(Error::Unsupported(format!("{action} is not supported for {noun}.")))
    }

    pub fn slice(&self, picked: &[i32], allows_groups: bool) -> Result<Self> {
        self.check_plain("Slicing DMatrix")?;
        let (info, values) = (self.info(), self.values()?);
        ensure!(allows_groups || info.group_starts.is_empty(), Unsupported, "slice does not support group structure");
        let outside = picked.iter().find(|&&row| row as usize >= self.rows());
        ensure!(
            outside.is_none(),
            Argument,
            "there is no row {}: the DMatrix has {}",
            outside.unwrap_or(&0),
            self.rows()
        );
        let (picked, mut rows) =
            (Vec::from_iter(picked.iter().map(|&row| row as usize)), Rows::like(values, self.cols()));
        rows.add(values, picked.iter().copied(), |_, value| value)?;
        let info = info.slice(&picked, self.rows())?;
        Ok(Self::of_values(Kind::Plain, rows.finish()?, self.maxima.clone(), self.categories.clone(), info))
    }
}

fn no_cuts() -> Error {
    Error::State("the DMatrix has no cuts: it is empty, or has not been trained on with `hist`".into())
}
