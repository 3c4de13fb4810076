//! The device's tree learner: what stays on it from round to round, and the steps of one round.

use super::bins::Bins;
use super::common::{Pair, as_pairs};
use super::histogram::cache_slots;
use super::importance::DeviceRater;
use super::pointwise::Labelled;
use super::ranking::{RankRound, Ranking};
use super::root::{DrawRule, Lots, RootRows, RowDraw};
use super::search::Limits;
use super::tree::{DeviceTree, Nodes};
use super::{TRAINING, scores, support};
use crate::base::workers::Workers;
use crate::dataset::Targets;
use crate::gpu::{Array, Gpu, Launcher, Mirrored, Parcel, Ptr, Room};
use crate::learn::importance::Rater;
use crate::learn::split::Ledger;
use crate::learn::{Costs, GrownTree, TreeBuilder, TreeTask};
use crate::objective::{Loss, Recipe, lacks_derivatives};
use crate::simd::Isa;
use crate::{Dataset, GradientPair, Params, PositionBias, Result};

/// With fewer bins than this in the dataset, a pass over them all should be quicker than a step's launches and wait.
const FEW_BINS: usize = 1 << 24;

pub(crate) struct DeviceLearner {
    builder: TreeBuilder,
    cache_slots: usize,
    /// Made in the first round, so that a lack of memory leaves a booster that can go on elsewhere.
    resident: Option<Resident>,
}

/// All that is on the device, but for the scores.
struct Resident {
    bins: Bins,
    /// Outputs by rows.
    pairs: Array<Pair>,
    /// Takes a round's trees, so that the scores change only once the round is whole.
    next_scores: Array<f64>,
    labels: Labels,
    lots: Lots,
    nodes: Nodes,
    parcel: Parcel,
}

/// What the loss reads.
enum Labels {
    Rows(Labelled),
    Queries(Ranking),
    /// The derivatives are the caller's.
    None,
}

/// The learner with everything in place.
pub(crate) struct DeviceRound<'a> {
    launcher: &'static Launcher,
    builder: &'a mut TreeBuilder,
    resident: &'a mut Resident,
    scores: &'a mut Mirrored,
    old_scores: Ptr<f64>,
}

impl DeviceLearner {
    /// Refuses what the device lacks, and then a machine that lacks a device.
    pub fn check(data: &Dataset, targets: &Targets, params: &Params, loss: &dyn Loss) -> Result<()> {
        support::check(data, targets.label_columns, params, loss)?;
        Gpu::get().map(|_| ())
    }

    /// The `params` must have passed [`Self::check`].
    pub fn new(data: &Dataset, weight_spread: u32, params: &Params, isa: Isa) -> Result<Self> {
        let has_dear_steps = data.rows().saturating_mul(data.schema().features.len()) < FEW_BINS;
        let cache_slots = cache_slots(data, params);
        let builder = TreeBuilder::new(data, weight_spread, params, isa, Costs { cache_slots, has_dear_steps })?;
        Ok(Self { builder, cache_slots, resident: None })
    }

    /// Uploads whatever is not on the device yet. The `loss` and the kind of `rule` must be the same every time.
    pub fn open<'a>(
        &'a mut self,
        scores: &'a mut Mirrored,
        (targets, loss): (&Targets, &dyn Loss),
        rule: DrawRule,
    ) -> Result<DeviceRound<'a>> {
        let (launcher, data) = (TRAINING.launcher()?, self.builder.data());
        let (uploaded, fresh) = Room::fill(launcher.gpu, |room| {
            let make = || -> Result<Resident> {
                Ok(Resident {
                    bins: Bins::new(room, data),
                    pairs: room.array(scores.len()),
                    next_scores: room.array(scores.len()),
                    labels: match loss.recipe() {
                        Some(Recipe::Rows(rows, _)) => Labels::Rows(Labelled::new(room, rows)),
                        Some(Recipe::Queries(loss)) => Labels::Queries(Ranking::new(room, loss)?),
                        None => Labels::None,
                    },
                    lots: Lots::new(room, targets, rule)?,
                    nodes: Nodes::new(room, data, self.cache_slots),
                    parcel: Parcel::new(room),
                })
            };
            let fresh = self.resident.is_none().then(make).transpose()?;
            Ok((scores.upload(room)?, fresh))
        })?;
        if let Some(fresh) = fresh {
            fresh.bins.fill(launcher, data)?;
            self.resident = Some(fresh);
        }
        let (old_scores, resident) = (scores.keep(uploaded).ptr(), self.resident.as_mut().expect("it was just made"));
        Ok(DeviceRound { launcher, builder: &mut self.builder, resident, scores, old_scores })
    }
}

impl DeviceRound<'_> {
    /// Derives the loss for the round of this `number`, and returns the position bias for the next.
    pub fn derive(
        &mut self,
        loss: &dyn Loss,
        number: usize,
        bias: Option<&PositionBias>,
        draw: &RowDraw,
    ) -> Result<Option<PositionBias>> {
        let (Resident { labels, pairs, parcel, .. }, scores) = (&mut *self.resident, self.old_scores);
        match (&*labels, loss.recipe()) {
            (Labels::Rows(rows), Some(Recipe::Rows(_, formula))) => {
                rows.derive(self.launcher, formula, scores, pairs).map(|()| None)
            }
            (Labels::Queries(ranking), Some(Recipe::Queries(loss))) => {
                ranking.derive((self.launcher, parcel), loss, RankRound { number, scores, bias, draw }, pairs)
            }
            _ => Err(lacks_derivatives()),
        }
    }

    /// Takes the caller's derivatives instead.
    pub fn take_pairs(&mut self, pairs: &[GradientPair]) -> Result<()> {
        self.launcher.gpu.write(self.resident.pairs.ptr(), as_pairs(pairs))
    }

    pub fn rater(&mut self) -> impl Rater {
        let Resident { parcel, pairs, lots, .. } = &mut *self.resident;
        DeviceRater::new(self.launcher, parcel, pairs, &lots.chances)
    }

    /// Grows one `member` of an output's parallel trees.
    pub fn grow(
        &mut self,
        [output, member]: [usize; 2],
        draw: &RowDraw,
        task: &TreeTask,
        workers: &Workers,
    ) -> Result<GrownTree> {
        let (Resident { bins, pairs, lots, nodes, parcel, .. }, launcher) = (&mut *self.resident, self.launcher);
        let data = self.builder.data().clone();
        let pairs = pairs.ptr().at(output * data.rows());
        let mut root_rows = RootRows { launcher, parcel, pairs, list: nodes.partition.root(), rows: data.rows() };
        let root = root_rows.draw(lots, draw.rule, draw.keys[member])?;
        let (rounding, criteria) = self.builder.quantize(&mut root_rows, root, task)?;
        nodes.reset(root.rows);
        let (limits, rows) =
            (Limits::new(&criteria, self.builder.settings()), (bins.grid(), pairs, rounding.scale.into()));
        let mut tree = DeviceTree { launcher, parcel, nodes, schema: data.schema(), limits, rows };
        self.builder.grow((&mut tree, 1), (rounding.total, criteria), &Ledger::default(), task, workers)
    }

    /// Adds that tree to the scores that [`Self::commit`] will bring in.
    pub fn add(&mut self, [output, member]: [usize; 2], grown: &GrownTree) -> Result<()> {
        let (Resident { bins, next_scores, parcel, .. }, rows) = (&mut *self.resident, self.builder.data().rows());
        let lanes = [if member == 0 { self.old_scores } else { next_scores.ptr() }, next_scores.ptr()];
        scores::add_tree((self.launcher, parcel), (bins.grid(), rows), grown, lanes.map(|it| it.at(output * rows)))
    }

    /// Every output must have been given a tree.
    pub fn commit(self) {
        self.scores.swap(&mut self.resident.next_scores);
    }
}
