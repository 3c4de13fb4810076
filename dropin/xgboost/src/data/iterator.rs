//! Matrices from the batches that a caller's iterator loads into a proxy.

use std::sync::Arc;

use ferroboost::internals::{ensure, lock};
use ferroboost::{Error, Matrix, Result};

use super::categories::Categories;
use super::features::Features;
use super::info::Info;
use super::matrix::{DMatrix, Kind};
use super::rows::Rows;
use super::source::{Reading, Source};

pub struct Batches<'a> {
    pub proxy: &'a DMatrix,
    pub reset: &'a dyn Fn(),
    /// Loads a batch, or gives `false` at the end. The library is called from within, so no lock is held.
    pub next: &'a dyn Fn() -> bool,
    pub reading: Reading,
}

/// All that the first pass learns.
#[derive(Default)]
pub struct Survey {
    pub batches: usize,
    pub rows: usize,
    pub maxima: Vec<f32>,
    pub categories: Option<Arc<Categories>>,
    pub info: Info,
}

impl Survey {
    pub fn add(
        &mut self,
        features: &Features,
        rows: usize,
        categories: Option<&Arc<Categories>>,
        info: &Info,
        threads: usize,
    ) -> Result<()> {
        let maxima = features.maxima(threads)?;
        if self.batches == 0 {
            (self.maxima, self.categories) = (maxima.clone(), categories.cloned());
        }
        let (cols, known) = (maxima.len(), self.maxima.len());
        ensure!(cols == known, Data, "Inconsistent number of columns between batches: {known} and {cols}.");
        let described = [info.feature_names.len(), info.feature_types.len(), info.feature_weights.len()];
        // A worker that has no rows is not told how many columns there are.
        let fit = [rows, cols] == [0; 2] || described.iter().all(|&count| count == 0 || count == cols);
        ensure!(fit, Data, "the names, types or weights of the features are not of {cols} columns");
        let [known, given] = [self.categories.as_ref(), categories].map(|it| Categories::total(it.map(Arc::as_ref)));
        let also = if self.batches > 0 && self.info.categorical() != info.categorical() {
            " Inconsistent feature types."
        } else {
            ""
        };
        ensure!(known == given, Data, "Inconsistent number of categories between batches: {known} and {given}.{also}");
        self.info.append(info)?;
        self.maxima.iter_mut().zip(maxima).for_each(|(most, own)| *most = most.max(own));
        (self.batches, self.rows) = (self.batches + 1, self.rows + rows);
        Ok(())
    }

    pub fn into_matrix(self, kind: Kind, values: Matrix<'static>) -> Result<DMatrix> {
        let (rows, info) = (self.rows, &self.info);
        for (field, table) in [("label", &info.labels), ("base_margin", &info.base_margin)] {
            let given = table.rows();
            ensure!(
                given == 0 || given == rows,
                Data,
                "the batches have {given} rows of `{field}`, but {rows} of data"
            );
        }
        Ok(DMatrix::of_values(kind, values, self.maxima.into(), self.categories, self.info))
    }
}

impl Batches<'_> {
    /// Shows `visit` each batch, which it may not keep, and leaves the iterator reset.
    pub fn pass(&self, mut visit: impl FnMut(&Source, Info) -> Result<()>) -> Result<()> {
        while (self.next)() {
            let none = || Error::State("the iterator's `next` gave the proxy no data".into());
            let (source, info) =
                (lock(&self.proxy.lent).take().ok_or_else(none)?, std::mem::take(&mut *self.proxy.info_mut()));
            visit(&source, info)?;
        }
        lock(&self.proxy.lent).take();
        (self.reset)();
        Ok(())
    }

    /// The first pass, which shows `visit` each batch's values.
    pub fn survey(&self, mut visit: impl FnMut(Matrix, &Info) -> Result<()>) -> Result<Survey> {
        ensure!(self.proxy.kind == Kind::Proxy, Argument, "`proxy` is not a proxy");
        let mut survey = Survey::default();
        (self.reset)();
        self.pass(|source, info| {
            let features = source.read(self.reading)?;
            survey.add(&features, source.rows(), source.categories(), &info, self.reading.threads)?;
            visit(features.into_matrix()?, &info)
        })?;
        ensure!(survey.batches > 0, Data, "The iterator must have at least 1 batch.");
        Ok(survey)
    }

    /// A matrix of all their values.
    pub fn gathered(&self) -> Result<DMatrix> {
        let mut rows = None;
        let survey = self.survey(|x, _| rows.get_or_insert_with(|| Rows::like(&x, x.cols())).add_all(&x))?;
        survey.into_matrix(Kind::External, rows.expect("there was a batch").finish()?)
    }
}
