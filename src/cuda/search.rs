//! The best split of each of some nodes, with the subtraction that makes the larger children's histograms.

use bytemuck::Zeroable;

use super::common::{BIN_WORDS, Cell, WARP};
use super::histogram::Column;
use crate::binning::schema::Schema;
use crate::gpu::{Array, Launcher, Ptr, Room, device_code};
use crate::learn::backend::Wanted;
use crate::learn::split::{self, Candidate, Criteria, NodeTerms, Threshold};
use crate::{Bin, BinKind, BinRule, CategorySearch, Result, SplitParams};

device_code! {
    "search.cu";
    constants {
        MOST_COST: f64 = split::MOST_COST;
        MOST_SUBSETS: f64 = split::MOST_SUBSETS;
        NO_COLUMN: u32 = u32::MAX;
        /// Where a threshold sends the node's missing values.
        NONE_MISSING: u32 = 0;
        MISSING_RIGHT: u32 = 1;
        MISSING_LEFT: u32 = 2;
    }
    records {
        /// [`Criteria`], in the steps of one tree's scale.
        Limits {
            l1: f64,
            l2: f64,
            min_hessian: i64,
            min_rows: i64,
            /// Negative if rows are counted exactly.
            min_estimated_rows: i64,
            max_one_hot: u64,
            max_split_categories: u64,
            category_smoothing: f64,
            cost_per_nat: f64,
            /// Negative unless `category_search=grouped`.
            group_rows: i64,
            group_prior: f64,
            group_l2: f64,
        }
        Search {
            cells: Ptr<Cell>,
            /// Unless this is null, `cells` are the parent's, and the sibling's are to be taken from them.
            sibling: Ptr<Cell>,
            total: Cell,
            parent_score: f64,
            bar: f64,
            /// The node's shape, if the tree has rules.
            value: f64,
            bounds: [f64; 2],
            max_step: f64,
            smoothing: f64,
        }
        Found {
            score: f64,
            left: Cell,
            /// Of a categorical column, the bins that go left, and those that have rows.
            chosen: [u64; BIN_WORDS as usize],
            seen: [u64; BIN_WORDS as usize],
            column: u32,
            /// As in [`Threshold`].
            bin: u32,
            next: u32,
            missing: u32,
        }
    }
    kernels {
        search_columns(SearchColumns) {
            limits: Limits,
            searches: Ptr<Search>,
            columns: Ptr<Column>,
            count: u32,
            /// Both are null unless the tree has rules: a bit for each search and column, and each column's order.
            offered: Ptr<u64>,
            directions: Ptr<f32>,
            /// Searches by columns.
            found: Ptr<Found>,
        }
        pick_best(PickBest) {
            found: Ptr<Found>,
            count: u32,
            best: Ptr<Found>,
        }
    }
}

pub(super) struct Searcher {
    found: Array<Found>,
    best: Array<Found>,
}

/// One launch's searches.
#[derive(Default)]
pub(super) struct Searches {
    nodes: Vec<Wanted>,
    pub each: Vec<Search>,
    pub offered: Vec<u64>,
}

/// Where the lists of some [`Searches`] are on the device.
pub(super) struct Sent {
    pub searches: Ptr<Search>,
    pub offered: Ptr<u64>,
    pub directions: Ptr<f32>,
}

impl Searches {
    pub fn add(&mut self, node: Wanted, [cells, sibling]: [Ptr<Cell>; 2], criteria: &Criteria, columns: usize) {
        let NodeTerms { parent, bar, shape } = criteria.node_terms(node.node, node.sums);
        let mut search =
            Search { cells, sibling, total: node.sums.into(), parent_score: parent, bar, ..Search::zeroed() };
        if let Some(shape) = shape {
            (search.value, search.bounds) = (shape.value, [shape.bounds.low, shape.bounds.high]);
            (search.max_step, search.smoothing) = (shape.max_step, shape.smoothing);
            let first = self.offered.len();
            self.offered.resize(first + columns.div_ceil(64), 0);
            for column in (0..columns).filter(|&column| criteria.offers(node.node, column)) {
                self.offered[first + column / 64] |= 1 << (column % 64);
            }
        }
        self.nodes.push(node);
        self.each.push(search);
    }
}

impl Limits {
    pub fn new(criteria: &Criteria, settings: &SplitParams) -> Self {
        let is_grouped = settings.category_search == CategorySearch::Grouped;
        Self {
            l1: criteria.l1,
            l2: criteria.l2,
            min_hessian: criteria.min_hessian,
            min_rows: criteria.min_rows,
            min_estimated_rows: criteria.min_estimated_rows.unwrap_or(-1),
            max_one_hot: criteria.max_one_hot as u64,
            max_split_categories: criteria.max_split_categories as u64,
            category_smoothing: criteria.category_smoothing,
            cost_per_nat: criteria.cost_per_nat,
            group_rows: if is_grouped { i64::try_from(settings.category_group_rows).unwrap_or(i64::MAX) } else { -1 },
            group_prior: criteria.hessian_in_steps(criteria.category_smoothing),
            group_l2: criteria.hessian_in_steps(settings.category_l2),
        }
    }
}

impl Searcher {
    pub fn new(room: &mut Room, most_searches: usize, columns: usize) -> Self {
        Self { found: room.array(most_searches * columns), best: room.array(most_searches) }
    }

    /// Waits for the best split of each node that has one.
    pub fn run(
        &self,
        launcher: &Launcher,
        (schema, columns): (&Schema, Ptr<Column>),
        (criteria, limits): (&Criteria, Limits),
        (searches, sent): (&Searches, Sent),
    ) -> Result<Vec<(usize, Candidate)>> {
        let (nodes, count, found) = (&searches.nodes, schema.features.len() as u32, self.found.ptr());
        let is_plain = criteria.rules.is_none();
        let args = SearchColumns {
            limits,
            searches: sent.searches,
            columns,
            count,
            offered: if is_plain { Ptr::NULL } else { sent.offered },
            directions: if is_plain { Ptr::NULL } else { sent.directions },
            found,
        };
        launcher.launch(nodes.len() * count as usize, WARP, args)?;
        launcher.launch(nodes.len(), WARP, PickBest { found, count, best: self.best.ptr() })?;
        let mut best = vec![Found::zeroed(); nodes.len()];
        launcher.gpu.read(self.best.ptr(), &mut best)?;
        let splits = nodes.iter().zip(best).filter(|(_, found)| found.column != NO_COLUMN);
        Ok(splits.map(|(node, found)| (node.node, found.candidate(node, schema, criteria, &limits))).collect())
    }
}

impl Found {
    fn candidate(&self, node: &Wanted, schema: &Schema, criteria: &Criteria, limits: &Limits) -> Candidate {
        let (score, column, left) = (self.score, self.column as usize, self.left.into());
        let (mapper, has) =
            (schema.mapper_of_column(column), |set: &[u64], bin: usize| set[bin / 64] >> (bin % 64) & 1 == 1);
        let bins = mapper.bin_count();
        let (rule, missing_left) = match mapper.kind() {
            BinKind::Numeric => {
                let missing_left = (self.missing != NONE_MISSING).then_some(self.missing == MISSING_LEFT);
                let (bin, next) = (self.bin as usize, self.next as usize);
                criteria.threshold_rule(Threshold { bin, next, missing_bin: bins - 1, missing_left }, left, node.sums)
            }
            BinKind::Categorical if limits.group_rows >= 0 => {
                (BinRule::Among((0..bins).filter(|&bin| has(&self.chosen, bin)).map(|bin| bin as Bin).collect()), false)
            }
            BinKind::Categorical => {
                let seen =
                    (0..bins).filter(|&bin| has(&self.seen, bin)).map(|bin| (bin as Bin, has(&self.chosen, bin)));
                return criteria.subset_split((score, column, bins), seen, [left, node.sums]);
            }
        };
        Candidate { score, column, rule, missing_left, left }
    }
}
