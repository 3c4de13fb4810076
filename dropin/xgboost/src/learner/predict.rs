//! Every kind of prediction, in XGBoost's shapes.

use std::sync::Arc;

use ferroboost::internals::{ensure, path_attributions, try_collect, try_zeroed};
use ferroboost::{Error, Link, Matrix, PredictParams, Result};

use super::Learner;
use super::ensemble::has_vectors;
use crate::config::Config;
use crate::data::info::Table;
use crate::data::matrix::DMatrix;
use crate::data::source::{Reading, Source};

#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    Value,
    Margin,
    Contributions { is_exact: bool },
    Interactions { is_exact: bool },
    Leaves,
}

#[derive(Clone, Copy)]
pub struct Request {
    pub output: Output,
    /// In rounds. An end of 0 is the model's.
    pub range: [usize; 2],
    pub has_strict_shape: bool,
    /// Whether dropout applies.
    pub is_training: bool,
}

pub struct Prediction {
    pub shape: Vec<usize>,
    pub values: Vec<f32>,
}

impl Request {
    pub fn parse(config: &Config) -> Result<Self> {
        let output = match config.required("type", Config::integer)? {
            0 => Output::Value,
            1 => Output::Margin,
            kind @ (2 | 3) => Output::Contributions { is_exact: kind == 2 },
            kind @ (4 | 5) => Output::Interactions { is_exact: kind == 4 },
            6 => Output::Leaves,
            kind => return Err(Error::Argument(format!("Unknown prediction type: {kind}"))),
        };
        let round = |key| {
            let round = config.required(key, Config::integer)?;
            usize::try_from(round).map_err(|_| Error::Argument(format!("`{key}` is {round}; it must be >= 0")))
        };
        Ok(Self {
            output,
            range: [round("iteration_begin")?, round("iteration_end")?],
            has_strict_shape: config.required("strict_shape", Config::integer)? != 0,
            is_training: config.integer("training")?.is_some_and(|flag| flag != 0),
        })
    }
}

fn narrowed(values: &[f64]) -> Result<Vec<f32>> {
    try_collect(values.iter().map(|&value| value as f32))
}

impl Learner {
    /// The rounds in a limit that counts the trees of one output.
    pub fn rounds_in(&self, trees: usize) -> usize {
        trees / self.settings.get::<usize>("num_parallel_tree").max(1)
    }

    fn params_for(&self, Request { range: [begin, end], output, .. }: Request) -> Result<PredictParams> {
        let (mut params, rounds) = (self.predict_params(), self.model.rounds());
        if self.settings.is_linear() {
            ensure!(begin == 0, Unsupported, "Linear booster does not support prediction range.");
            ensure!(output != Output::Leaves, Unsupported, "gblinear does not support prediction of leaf index");
            return Ok(params);
        }
        let end = if end == 0 { rounds } else { end };
        ensure!(
            begin <= end && end <= rounds,
            Argument,
            "Out of range for tree layers: rounds {begin} to {end} are asked for, of {rounds}."
        );
        let takes_any = matches!(output, Output::Value | Output::Margin);
        ensure!(
            takes_any || begin == 0,
            Unsupported,
            "Leaves and contributions support only iteration end: [0, n_iteration), use model slicing instead."
        );
        (params.first_round, params.rounds) = (begin, Some(end - begin));
        Ok(params)
    }

    fn link_for(&self, request: Request) -> Link {
        if request.output == Output::Margin { Link::Identity } else { self.model.forest.link }
    }

    pub fn predict(&self, matrix: &Arc<DMatrix>, request: Request) -> Result<Prediction> {
        let (params, rows) = (self.params_for(request)?, matrix.rows());
        let mut thinned = None;
        if matches!(request.output, Output::Value | Output::Margin) {
            let weights = if request.is_training { self.dropout()?.1 } else { self.model.weights.clone() };
            if rows > 0 && params.rounds.is_none_or(|count| count == self.model.rounds()) {
                let link = self.link_for(request);
                let values = self.with_scores((matrix, &self.caches.slot(matrix)), &weights, None, |cache| {
                    cache.scores.predictions(link, |value| value as f32, params.threads)
                })?;
                return Ok(self.shaped(values, rows, request));
            }
            thinned = (weights != self.model.weights).then(|| self.model.compile(&weights)).transpose()?;
        }
        let (reader, info, mut shape) = (self.reader_of(matrix)?, matrix.info(), Vec::new());
        if request.output != Output::Leaves {
            self.check_margin(&info.base_margin, rows)?;
        }
        let values = reader.collect(matrix, |block, x| {
            let margin = info.base_margin.part(block, self.outputs());
            let prediction = match request.output {
                Output::Value | Output::Margin => self.score(
                    thinned.as_ref().map_or_else(|| self.compiled(), Ok)?,
                    x,
                    margin,
                    request,
                    params.clone(),
                ),
                Output::Leaves => self.leaves(x, request, &params),
                _ => self.explain(x, margin, request, &params),
            }?;
            shape = [&[rows], &prediction.shape[1..]].concat();
            Ok(prediction.values)
        })?;
        Ok(Prediction { shape, values })
    }

    pub fn predict_in_place(
        &self,
        mut source: Source,
        missing: f32,
        margin: &Table,
        request: Request,
    ) -> Result<Prediction> {
        ensure!(!self.settings.is_linear(), Unsupported, "Inplace predict is not supported by the current booster.");
        let is_offered = matches!(request.output, Output::Value | Output::Margin);
        ensure!(
            is_offered,
            Unsupported,
            "Unsupported prediction type: in-place prediction gives only values and margins."
        );
        let params = self.params_for(request)?;
        self.model.categories.iter().try_for_each(|known| source.recode_to(known))?;
        let x = source.read(Reading { missing, threads: params.threads })?.into_matrix()?;
        let (cols, features) = (x.cols(), self.features());
        ensure!(
            cols == features,
            Data,
            "Number of columns in data must equal to the trained model: {cols} for {features}."
        );
        self.check_margin(margin, x.rows())?;
        self.score(self.compiled()?, &x, &margin.values, request, params)
    }

    fn score(
        &self,
        model: &ferroboost::Model,
        x: &Matrix,
        margin: &[f32],
        request: Request,
        mut params: PredictParams,
    ) -> Result<Prediction> {
        params.raw = request.output == Output::Margin;
        let values = if margin.is_empty() {
            narrowed(model.predict(x, &params)?.as_slice().expect("predictions are row-major"))?
        } else {
            let (mut margins, link, outputs) =
                (self.margins(model, x, margin, params)?, self.link_for(request), self.outputs());
            margins.chunks_mut(outputs).for_each(|row| link.apply(row));
            narrowed(&Vec::from_iter(margins.chunks(outputs).flat_map(|row| &row[..link.width(outputs)]).copied()))?
        };
        Ok(self.shaped(values, x.rows(), request))
    }

    fn shaped(&self, values: Vec<f32>, rows: usize, request: Request) -> Prediction {
        let width = values.len().checked_div(rows).unwrap_or(0);
        Prediction {
            shape: if width == 1 && !request.has_strict_shape { vec![rows] } else { vec![rows, width] },
            values,
        }
    }

    fn leaves(&self, x: &Matrix, request: Request, params: &PredictParams) -> Result<Prediction> {
        let shapes = self.model.is_mixed().then(|| self.model.compile_shapes()).transpose()?;
        let leaves = shapes.as_ref().map_or_else(|| self.compiled(), Ok)?.predict_leaves(x, params)?;
        let (trees, values) = (leaves.ncols(), try_collect(leaves.iter().map(|&leaf| leaf as f32))?);
        if !request.has_strict_shape {
            return Ok(self.shaped(values, x.rows(), request));
        }
        let are_scalar = !self.model.forest.trees.iter().any(has_vectors);
        ensure!(are_scalar, Unsupported, "`strict_shape` with leaf prediction is not supported for vector leaf trees.");
        let rounds = params.rounds.unwrap_or(0);
        let members = trees.checked_div(rounds * self.outputs()).unwrap_or(1);
        ensure!(
            trees == rounds * self.outputs() * members,
            Unsupported,
            "`strict_shape` needs as many trees in each round"
        );
        Ok(Prediction { shape: vec![x.rows(), rounds, self.outputs(), members], values })
    }

    fn explain(&self, x: &Matrix, margin: &[f32], request: Request, params: &PredictParams) -> Result<Prediction> {
        let (model, side, outputs) = (self.compiled()?, self.features() + 1, self.outputs());
        let by_paths = || {
            let trees = model.forest().trees.partition_point(|tree| params.rounds.is_none_or(|end| tree.round < end));
            let are_scalar = !self.model.forest.trees.iter().any(has_vectors);
            ensure!(
                are_scalar,
                Unsupported,
                "Approximate predict contribution is not yet implemented for vector leaf trees."
            );
            path_attributions(model.forest(), trees, x, params.threads)
        };
        let (mut values, sides) = match (request.output, self.settings.is_linear()) {
            (Output::Contributions { is_exact: false }, false) => (by_paths()?, 1),
            (Output::Contributions { .. }, _) => (model.shap(x, params)?.into_raw_vec_and_offset().0, 1),
            // As in XGBoost, a path's attributions have no interactions.
            (Output::Interactions { is_exact: false }, false) => (on_diagonals(&by_paths()?, side)?, 2),
            _ => (model.shap_interactions(x, params)?.into_raw_vec_and_offset().0, 2),
        };
        let (block, intercepts) = (side.pow(sides), self.intercepts());
        for ((own, &base), intercept) in values.chunks_mut(block).zip(margin).zip(intercepts.iter().cycle()) {
            own[block - 1] += f64::from(base) - intercept;
        }
        let groups = (outputs > 1 || request.has_strict_shape).then_some(outputs);
        let shape = [x.rows()].into_iter().chain(groups).chain(std::iter::repeat_n(side, sides as usize)).collect();
        Ok(Prediction { shape, values: narrowed(&values)? })
    }
}

/// A square for each run of `side` values, with those on its diagonal.
fn on_diagonals(values: &[f64], side: usize) -> Result<Vec<f64>> {
    let mut squares = try_zeroed(values.len().saturating_mul(side))?;
    squares.chunks_mut(side).zip(values).zip((0..side).cycle()).for_each(|((line, &value), at)| line[at] = value);
    Ok(squares)
}
