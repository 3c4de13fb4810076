//! Raw scores on an NVIDIA GPU. Only the columns that the trees read are sent to it, a chunk of rows at a time.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::Model;
use super::plan::Plan;
use crate::base::buffer::{Buffer, try_push};
use crate::base::error::ensure;
use crate::base::workers::{Workers, ranges};
use crate::gpu::{Array, Launcher, Program, Ptr, Room, device_code};
use crate::matrix::Layout;
use crate::model::split::ZERO_BAND as MODEL_ZERO_BAND;
use crate::{Engine, Error, Forest, Leaves, Matrix, PredictParams, Reading, Result, Rule};

/// What a chunk's values and scores may take together, unless one block's take more.
const CHUNK_BYTES: usize = 64 << 20;

pub(crate) static SCORING: Program = Program::of(&[PART]);

device_code! {
    "cuda.cu";
    constants {
        /// A block's rows have their values together, column by column.
        BLOCK_ROWS: u32 = 256;
        ZERO_BAND: f64 = MODEL_ZERO_BAND;
        /// A step's flags.
        IS_LEAF: u32 = 1;
        MISSING_LEFT: u32 = 2;
        LISTS_LEFT: u32 = 4;
        LISTS_RIGHT: u32 = 8;
        ZERO_IS_MISSING: u32 = 16;
        TRUNCATES: u32 = 32;
        FLOORS_F32: u32 = 64;
    }
    records {
        /// A node, as one output sees it.
        Step {
            /// The greatest value to go left, or a leaf's value.
            number: f64,
            /// Among the columns that are sent.
            column: u32,
            flags: u32,
            children: [u32; 2],
            /// The start and the end of its codes.
            codes: [u32; 2],
        }
        Root {
            step: u32,
            tree: u32,
        }
        Output {
            start: f64,
            /// The start and the end of its roots.
            roots: [u32; 2],
        }
    }
    kernels {
        score_rows(ScoreRows) {
            steps: Ptr<Step>,
            codes: Ptr<f64>,
            roots: Ptr<Root>,
            outputs: Ptr<Output>,
            output_count: u32,
            /// The start and the end of those to use.
            trees: [u32; 2],
            /// Of `f32`, or else of `f64`.
            values: Ptr<u8>,
            are_f32: bool,
            columns: u32,
            rows: u32,
            /// Rows by outputs.
            scores: Ptr<f64>,
        }
    }
}

/// A forest on the device.
pub(super) struct DeviceForest {
    /// The features that it reads, in increasing order.
    features: Vec<usize>,
    steps: Array<Step>,
    codes: Array<f64>,
    roots: Array<Root>,
    outputs: Array<Output>,
}

impl DeviceForest {
    fn new(launcher: &Launcher, forest: &Forest) -> Result<Self> {
        let mut features =
            Vec::from_iter(forest.trees.iter().flat_map(|tree| tree.splits()).map(|split| split.feature));
        features.sort_unstable();
        features.dedup();
        let (mut steps, mut codes, mut by_output) = (Vec::new(), Vec::new(), vec![Vec::new(); forest.outputs()]);
        for (index, tree) in forest.trees.iter().enumerate() {
            for lane in 0..tree.values(0).len() {
                let first = steps.len();
                try_push(&mut by_output[tree.output + lane], Root { step: first as u32, tree: index as u32 })?;
                for (at, node) in tree.nodes.iter().enumerate() {
                    let step = match &node.split {
                        None => Step { number: tree.values(at)[lane], flags: IS_LEAF, ..Step::zeroed() },
                        Some(split) => Step::of_split(split, first, &features, &mut codes)?,
                    };
                    try_push(&mut steps, step)?;
                }
            }
        }
        let most = steps.len().max(codes.len());
        ensure!(u32::try_from(most).is_ok(), Unsupported, "device=cuda takes at most {} nodes or codes", u32::MAX);
        let mut end = 0;
        let outputs = Vec::from_iter(forest.starting_scores.iter().zip(&by_output).map(|(&start, roots)| {
            end += roots.len() as u32;
            Output { start, roots: [end - roots.len() as u32, end] }
        }));
        Room::fill(launcher.gpu, |room| {
            let (steps, codes, roots) = (room.copy_of(&steps), room.copy_of(&codes), room.copy_of(&by_output.concat()));
            Ok(Self { features, steps, codes, roots, outputs: room.copy_of(&outputs) })
        })
    }
}

impl Step {
    /// For a tree whose root is the step `first`.
    fn of_split(split: &crate::Split, first: usize, features: &[usize], codes: &mut Vec<f64>) -> Result<Self> {
        let start = codes.len() as u32;
        split.rule.codes().unwrap_or_default().iter().try_for_each(|&code| try_push(codes, code as f64))?;
        let rule = match split.rule {
            Rule::In(_) => LISTS_LEFT,
            Rule::NotIn(_) => LISTS_RIGHT,
            Rule::AtMost(_) | Rule::Below(_) => 0,
        };
        let reading = match split.reading {
            Reading::Exact => 0,
            Reading::ZeroAsMissing => ZERO_IS_MISSING,
            Reading::Truncated => TRUNCATES,
            Reading::FlooredF32 => FLOORS_F32,
        };
        Ok(Self {
            number: split.rule.greatest_left().unwrap_or(0.0),
            column: features.partition_point(|&feature| feature < split.feature) as u32,
            flags: rule | reading | if split.missing_left { MISSING_LEFT } else { 0 },
            children: split.children.map(|child| (first + child) as u32),
            codes: [start, codes.len() as u32],
        })
    }
}

/// One call's work.
struct Job<'a> {
    launcher: &'a Launcher,
    forest: &'a DeviceForest,
    plan: &'a Plan<'a>,
    workers: Workers,
}

impl Model {
    /// As [`Self::predict_into`], where `out` has just the room that is needed.
    pub(super) fn predict_on_device(
        &self,
        x: &Matrix,
        params: &PredictParams,
        plan: &Plan,
        out: &mut [f64],
    ) -> Result<()> {
        let (forest, engine) = (self.forest(), params.engine);
        let is_linear =
            !forest.coefficients.is_empty() || forest.trees.iter().any(|it| matches!(it.leaves, Leaves::Linear(_)));
        if is_linear {
            return Err(Error::not_on_device("linear models or linear leaves"));
        }
        ensure!(engine == Engine::Auto, Unsupported, "device=cuda does not support engine={}", engine.name());
        let launcher = SCORING.launcher()?;
        let on_device = self.0.on_device.get_or_try_init(|| DeviceForest::new(launcher, forest).map(Box::new))?;
        let workers = Workers::new(Workers::resolve(
            params.threads,
            if x.rows() > 4 * BLOCK_ROWS as usize { usize::MAX } else { 1 },
        ))?;
        let (job, features, stride) =
            (Job { launcher, forest: on_device, plan, workers }, &on_device.features, BLOCK_ROWS as usize);
        match x.layout()? {
            Layout::Dense(dense) if dense.fits_f32() => job.run(out, |rows, block| {
                dense.read_columns_f32(rows, features, block, stride);
                Ok(())
            }),
            Layout::Dense(dense) => job.run(out, |rows, block| {
                dense.read_columns_f64(rows, features, block, stride);
                Ok(())
            }),
            Layout::Csr(_) => job.run(out, |rows, block: &mut [f64]| {
                let mut reader = x.row_reader(forest.absent_value())?;
                for (place, row) in rows.enumerate() {
                    let values = reader.read(row);
                    block[place..]
                        .iter_mut()
                        .step_by(stride)
                        .zip(features)
                        .for_each(|(to, &feature)| *to = values[feature]);
                }
                Ok(())
            }),
        }
    }
}

impl Job<'_> {
    /// `stage` writes the values of a block's rows.
    fn run<T: Pod + Send>(
        &self,
        out: &mut [f64],
        stage: impl Fn(Range<usize>, &mut [T]) -> Result<()> + Sync,
    ) -> Result<()> {
        let (Self { launcher, forest, plan, workers }, block_rows) = (self, BLOCK_ROWS as usize);
        let (columns, outputs, width) = (forest.features.len(), forest.outputs.len(), plan.width());
        let fitting = CHUNK_BYTES / (columns * size_of::<T>() + outputs * size_of::<f64>());
        let chunk_rows = fitting.min(out.len() / width).max(1).next_multiple_of(block_rows);
        let (mut staged, mut raw) = (Buffer::<T>::zeroed(chunk_rows * columns)?, Buffer::zeroed(chunk_rows * outputs)?);
        let (values, scores) =
            Room::fill(launcher.gpu, |room| Ok((room.array(size_of_val(&*staged)), room.array(raw.len()))))?;
        for (first, out) in (0..).step_by(chunk_rows).zip(out.chunks_mut(chunk_rows * width)) {
            let rows = out.len() / width;
            let staged = &mut staged[..rows.next_multiple_of(block_rows) * columns];
            let blocks = ranges(rows, block_rows).zip(staged.chunks_mut((block_rows * columns).max(1)));
            workers
                .map(blocks, |(rows, block)| stage(first + rows.start..first + rows.end, block))
                .into_iter()
                .collect::<Result<()>>()?;
            launcher.gpu.write(values.ptr(), bytemuck::cast_slice(staged))?;
            let args = ScoreRows {
                steps: forest.steps.ptr(),
                codes: forest.codes.ptr(),
                roots: forest.roots.ptr(),
                outputs: forest.outputs.ptr(),
                output_count: outputs as u32,
                trees: [plan.trees.start as u32, plan.trees.end as u32],
                values: values.ptr(),
                are_f32: size_of::<T>() == size_of::<f32>(),
                columns: columns as u32,
                rows: rows as u32,
                scores: scores.ptr(),
            };
            launcher.launch(rows.div_ceil(block_rows) * outputs, BLOCK_ROWS, args)?;
            let raw = &mut raw[..rows * outputs];
            launcher.gpu.read(scores.ptr(), raw)?;
            workers.map(raw.chunks_mut(block_rows * outputs).zip(out.chunks_mut(block_rows * width)), |(raw, out)| {
                plan.finish(raw);
                plan.narrow(raw, out);
            });
        }
        Ok(())
    }
}
