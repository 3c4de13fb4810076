//! Drawing a tree's rows, and the sums over them that choose its scale.

use bytemuck::Zeroable;

use super::common::{Pair, Steps};
use super::partition::{BLOCK_ROWS, MOVE_THREADS};
use crate::Result;
use crate::base::buffer::try_collect;
use crate::dataset::Targets;
use crate::gpu::{Array, Launcher, Parcel, Ptr, Room, device_code};
use crate::learn::quantize::{self, Root, Scale, Survey, Surveyor};

const SURVEY_THREADS: u32 = 256;
/// Enough to fill a multiprocessor.
const SURVEY_BLOCKS: usize = 8;

device_code! {
    "root.cu";
    constants {
        COARSE_GRADIENT: i64 = quantize::COARSE_GRADIENT;
        EVERY_ROW: u32 = 0;
        BY_ROW: u32 = 1;
        BY_QUERY: u32 = 2;
        BY_CLASS: u32 = 3;
        BY_CHANCE: u32 = 4;
    }
    records {
        Drawn {
            rows: u32,
            /// The bits of the greatest magnitudes of a gradient and a hessian.
            largest: [u32; 2],
        }
        Surveyed {
            gradient: i64,
            magnitude: i64,
            hessian: i64,
            coarse_hessian: i64,
            squares: i64,
        }
    }
    kernels {
        draw_rows(DrawRows) {
            pairs: Ptr<Pair>,
            rows: u32,
            method: u32,
            key: u64,
            /// One for each class, or just one.
            thresholds: Ptr<u64>,
            /// Each is null unless it is needed.
            weights: Ptr<f32>,
            labels: Ptr<f32>,
            query_ids: Ptr<u64>,
            chances: Ptr<f32>,
            list: Ptr<u32>,
            drawn: Ptr<Drawn>,
        }
        survey_rows(SurveyRows) {
            pairs: Ptr<Pair>,
            list: Ptr<u32>,
            rows: u32,
            steps: Steps,
            square_factor: f64,
            surveyed: Ptr<Surveyed>,
        }
    }
}

/// What a row's 64 random bits are held against. It is drawn if they are below a threshold.
#[derive(Clone, Copy)]
pub(crate) enum DrawRule<'a> {
    All,
    Rows(u64),
    Queries(u64),
    Classes(&'a [u64]),
    /// Its own chance, from its gradients.
    Chances,
}

/// One round's sample.
pub(crate) struct RowDraw<'a> {
    pub rule: DrawRule<'a>,
    /// That of the draws of each of an output's parallel trees.
    pub keys: Vec<u64>,
}

/// What a rule reads of each row.
pub(super) struct Lots {
    /// Empty if none is 0.
    weights: Array<f32>,
    labels: Array<f32>,
    query_ids: Array<u64>,
    pub chances: Array<f32>,
}

impl Lots {
    pub fn new(room: &mut Room, targets: &Targets, rule: DrawRule) -> Result<Self> {
        let weights = targets.weights.as_ref().filter(|weights| weights.contains(&0.0));
        let queries = targets.queries.as_ref().filter(|_| matches!(rule, DrawRule::Queries(_)));
        let query_ids = queries.map(|queries| try_collect((0..targets.rows()).map(|row| queries.id_of_row(row))));
        Ok(Self {
            weights: room.copy_of(weights.map_or(&[], |weights| &weights[..])),
            labels: room.copy_of(if matches!(rule, DrawRule::Classes(_)) { &targets.labels } else { &[] }),
            query_ids: room.copy_of(&query_ids.transpose()?.unwrap_or_default()),
            chances: room.array(if matches!(rule, DrawRule::Chances) { targets.rows() } else { 0 }),
        })
    }
}

/// One tree's `pairs`, and the `list` of those of the `rows` that take part.
pub(super) struct RootRows<'a> {
    pub launcher: &'a Launcher,
    pub parcel: &'a mut Parcel,
    pub pairs: Ptr<Pair>,
    pub list: Ptr<u32>,
    pub rows: usize,
}

impl RootRows<'_> {
    /// Fills the list, and keeps to its rows from then on.
    pub fn draw(&mut self, lots: &Lots, rule: DrawRule, key: u64) -> Result<Root> {
        let (method, thresholds) = match &rule {
            DrawRule::All => (EVERY_ROW, &[][..]),
            DrawRule::Rows(threshold) => (BY_ROW, std::slice::from_ref(threshold)),
            DrawRule::Queries(threshold) => (BY_QUERY, std::slice::from_ref(threshold)),
            DrawRule::Classes(thresholds) => (BY_CLASS, *thresholds),
            DrawRule::Chances => (BY_CHANCE, &[][..]),
        };
        let places = (self.parcel.add(thresholds), self.parcel.add(&[Drawn::zeroed()]));
        self.parcel.send()?;
        let args = DrawRows {
            pairs: self.pairs,
            rows: self.rows as u32,
            method,
            key,
            thresholds: self.parcel.find(places.0),
            weights: lots.weights.ptr(),
            labels: lots.labels.ptr(),
            query_ids: lots.query_ids.ptr(),
            chances: lots.chances.ptr(),
            list: self.list,
            drawn: self.parcel.find(places.1),
        };
        self.launcher.launch(self.rows.div_ceil(BLOCK_ROWS as usize), MOVE_THREADS, args)?;
        let Drawn { rows, largest } = self.launcher.gpu.read_one(args.drawn)?;
        self.rows = rows as usize;
        Ok(Root { rows: self.rows, largest: bytemuck::cast(largest) })
    }

    fn sum(&mut self, steps: Steps, square_factor: f64) -> Result<Surveyed> {
        let (surveyed, Self { pairs, list, rows, .. }) = (self.parcel.send_alone(&[Surveyed::zeroed()])?, &*self);
        let blocks = rows.div_ceil(BLOCK_ROWS as usize).min(SURVEY_BLOCKS * self.launcher.gpu.multiprocessors);
        let args = SurveyRows { pairs: *pairs, list: *list, rows: *rows as u32, steps, square_factor, surveyed };
        self.launcher.launch(blocks, SURVEY_THREADS, args)?;
        self.launcher.gpu.read_one(surveyed)
    }
}

impl Surveyor for RootRows<'_> {
    fn survey(&mut self, scale: Scale) -> Result<Survey> {
        let Surveyed { gradient, magnitude, hessian, coarse_hessian, .. } = self.sum(scale.into(), 0.0)?;
        Ok(Survey { gradient, magnitude, hessian, coarse_hessian })
    }

    fn squares(&mut self, factor: f64) -> Result<i64> {
        Ok(self.sum(Steps::zeroed(), factor)?.squares)
    }
}
