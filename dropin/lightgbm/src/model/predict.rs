//! What a call asks to have predicted.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use ferroboost::internals::{ensure, try_reserve, try_zeroed, write_atomically};
use ferroboost::ndarray::ArrayView2;
use ferroboost::{Element, Error, Matrix, Model, PredictParams, Result};
use ferroboost_dropin::general;

use super::Ensemble;
use crate::config::Config;
use crate::data::text::{self, TextFile};
use crate::data::{rearranged, with_width};
use crate::log::warning;

/// The objectives for which `pred_early_stop` acts.
const NEED_NO_ACCURACY: [&str; 5] = ["binary", "multiclass", "multiclassova", "lambdarank", "rank_xendcg"];

thread_local! {
    /// A row for sparse entries to be put in, and taken out of again.
    static ZEROS: Cell<Vec<f64>> = const { Cell::new(Vec::new()) };
}

#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    Normal,
    Raw,
    Leaves,
    Contributions,
}

/// A request that is bound to the model as it was.
pub struct Predictor {
    pub(super) model: Model,
    pub(super) params: PredictParams,
    pub(super) output: Output,
    /// The values for each row.
    pub width: usize,
    checks_shape: bool,
    /// After every so many rounds, the margin at which a row stops.
    early_stop: Option<(usize, f64)>,
}

impl Ensemble {
    /// The values that a row gets.
    pub fn width(&self, output: Output, rounds: &Range<usize>) -> usize {
        self.forest.outputs()
            * match output {
                Output::Normal | Output::Raw => 1,
                Output::Leaves => rounds.len(),
                Output::Contributions => self.forest.features + 1,
            }
    }

    /// It runs on the calling thread, unless it is given others. Without a `config`, all is by default.
    pub fn predictor(&self, output: Output, [start, count]: [i32; 2], config: Option<&Config>) -> Result<Predictor> {
        let is_defined = output != Output::Contributions || !self.has_linear_leaves();
        ensure!(is_defined, Unsupported, "Predicting SHAP feature contributions is not implemented for linear trees.");
        let (rounds, mut params) = (self.rounds(start, count), PredictParams::default());
        (params.raw, params.first_round, params.threads) = (output == Output::Raw, rounds.start, 1);
        params.rounds = (rounds.len() < self.forest.rounds()).then_some(rounds.len());
        let may_stop = || NEED_NO_ACCURACY.iter().any(|&name| self.header.objective.split(' ').next() == Some(name));
        let early_stop = config
            .filter(|config| config.flag("pred_early_stop") && may_stop())
            .map(|config| (config.count("pred_early_stop_freq"), config.real("pred_early_stop_margin")));
        let is_valid = early_stop.is_none_or(|(every, margin)| every > 0 && margin >= 0.0);
        ensure!(is_valid, Parameter, "Check failed: (pred_early_stop_freq) > (0) and (pred_early_stop_margin) >= (0)");
        let checks_shape = !config.is_some_and(|config| config.flag("predict_disable_shape_check"));
        let width = self.width(output, &rounds);
        Ok(Predictor { model: self.model()?.clone(), params, output, width, checks_shape, early_stop })
    }

    /// The features in a text file, in the model's order.
    pub fn features_in(&self, path: &str, has_header: bool, config: &Config) -> Result<Matrix<'static>> {
        let (bytes, names) = (text::read(path)?, &self.header.names);
        let file = TextFile::new(path, &bytes, has_header, config)?;
        let label = file.width().is_none_or(|width| width != names.len()).then_some(self.header.label_index);
        let (_, x) = file.table(label.filter(|_| file.width().is_some()), config.threads())?;
        if !has_header {
            return Ok(x);
        }
        let mut columns = BTreeMap::new();
        let header = file.header.iter().enumerate().filter(|&(col, _)| Some(col) != label);
        for (col, (_, name)) in header.enumerate() {
            let is_new = columns.insert(name.replace(' ', "_"), col).is_none();
            ensure!(is_new, Data, "Feature ({name}) appears more than one time.");
        }
        if !config.flag("predict_disable_shape_check") {
            check_shape(x.cols(), names.len())?;
        }
        let mut places = BTreeMap::new();
        for (feature, name) in names.iter().enumerate() {
            match columns.get(name) {
                Some(&col) => _ = places.insert(col, feature),
                None => warning!("Feature ({name}) is missed in data file, and is taken to be 0."),
            }
        }
        rearranged(&x, names.len(), &places)
    }
}

fn check_shape(cols: usize, features: usize) -> Result<()> {
    ensure!(
        cols == features,
        Argument,
        "The number of features in data ({cols}) is not the same as it was in training data ({features}).\nSet \
         ``predict_disable_shape_check=true`` to ignore extra columns and take lacking ones to be 0."
    );
    Ok(())
}

impl Predictor {
    pub fn with_threads(mut self, threads: usize) -> Self {
        self.params.threads = threads;
        self
    }

    /// Compiles what is asked for, so that [`Self::predict_row`] can take its quick way.
    pub fn prepared(mut self) -> Result<Self> {
        if self.gives_scores() && !self.is_plain() {
            self.model = self.model.narrowed(&self.params)?;
            (self.params.raw, self.params.first_round, self.params.rounds) = (false, 0, None);
        }
        Ok(self)
    }

    fn gives_scores(&self) -> bool {
        matches!(self.output, Output::Normal | Output::Raw) && self.early_stop.is_none()
    }

    fn is_plain(&self) -> bool {
        !self.params.raw && self.params.rounds.is_none()
    }

    pub fn check_columns(&self, cols: usize) -> Result<()> {
        if self.checks_shape { check_shape(cols, self.model.forest().features) } else { Ok(()) }
    }

    /// `out` has [`Self::width`] values for each row.
    pub fn predict(&self, x: &Matrix, out: &mut [f64]) -> Result<()> {
        self.check_columns(x.cols())?;
        if out.is_empty() {
            return Ok(());
        }
        let (model, params, x) = (&self.model, &self.params, &with_width(x, self.model.forest().features)?);
        match (self.output, self.early_stop) {
            (Output::Contributions, _) => model.shap_into(x, params, out),
            (Output::Leaves, _) => {
                // The numbers are written to the first half of the memory, and widened from the end.
                let len = out.len();
                model.predict_leaves_into(x, params, bytemuck::cast_slice_mut(out))?;
                (0..len).rev().for_each(|at| out[at] = bytemuck::cast_slice::<_, u32>(out)[at].into());
                Ok(())
            }
            (_, Some(rule)) => model.predict_until_sure(x, params, rule, out),
            (_, None) => model.predict_into(x, params, out),
        }
    }

    pub fn predict_row<T: Element>(&self, row: &[T], out: &mut [f64]) -> Result<()> {
        if self.gives_scores() && self.is_plain() && row.len() == self.model.forest().features {
            return self.model.predict_rows(row, row.len(), out);
        }
        self.predict(&ArrayView2::from_shape((1, row.len()), row).expect("one row has all the values").into(), out)
    }

    /// Like [`Self::predict_row`], for a row of `cols` columns that is 0 but at its `indices`.
    pub fn predict_entries<T: Element>(
        &self,
        cols: usize,
        indices: &[i32],
        values: &[T],
        out: &mut [f64],
    ) -> Result<()> {
        self.check_columns(cols)?;
        if let Some(index) = indices.iter().find(|&&index| index as usize >= cols) {
            return Err(Error::Argument(format!("the row has the column index {index}, of {cols} columns")));
        }
        let (mut row, features) = (ZEROS.take(), self.model.forest().features);
        if row.len() < features {
            row = try_zeroed(features)?;
        }
        let entries = indices.iter().map(|&index| index as usize).zip(values).filter(|&(col, _)| col < features);
        entries.clone().for_each(|(col, value)| row[col] += value.to_f64());
        let outcome = self.predict_row(&row[..features], out);
        entries.for_each(|(col, _)| row[col] = 0.0);
        ZEROS.set(row);
        outcome
    }

    /// Writes a line for each row of `x`.
    pub fn predict_to_file(&self, x: &Matrix, path: &str) -> Result<()> {
        let (mut values, mut text) = (try_zeroed(x.rows().saturating_mul(self.width))?, Vec::new());
        self.predict(x, &mut values)?;
        for row in 0..x.rows() {
            let line =
                Vec::from_iter(values[row * self.width..][..self.width].iter().map(|&it| general(it, 17))).join("\t");
            try_reserve(&mut text, line.len() + 1).map(|()| text.extend(line.bytes().chain([b'\n'])))?;
        }
        // The Python package reads the results through a descriptor that it opened before the call, so a file that is
        // there must be filled, not replaced.
        let path = Path::new(path);
        if path.exists() { std::fs::write(path, text).map_err(Error::io(path)) } else { write_atomically(path, &text) }
    }
}
