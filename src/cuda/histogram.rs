//! The nodes' histograms: a pool of them, and summing rows into them.

use std::collections::BTreeMap;

use super::bins::{Grid, TILE_COLUMNS};
use super::common::{Cell, Pair, Steps};
use super::search::Found;
use crate::binning::schema::Schema;
use crate::gpu::{Array, Launcher, Ptr, Room, device_code};
use crate::learn::split::Criteria;
use crate::{BinKind, Dataset, Params, Result};

/// What the histograms, and the splits that are found in them, may take.
const POOL_BYTES: usize = 768 << 20;
const MOST_CACHE_SLOTS: usize = 1 << 10;
/// With fewer rows, a block would spend more on clearing and emptying its shared memory than on them.
const LEAST_BLOCK_ROWS: usize = 1 << 11;
/// Twice the blocks that a multiprocessor runs at once, so that they all end together.
const BLOCKS_PER_MULTIPROCESSOR: usize = 8;

device_code! {
    "histogram.cu";
    constants {
        SUM_THREADS: u32 = 512;
    }
    records {
        Column {
            /// Within a histogram.
            first_cell: u32,
            bins: u32,
            is_categorical: u32,
        }
        /// One node's histogram to make.
        Build {
            cells: Ptr<Cell>,
            list: Ptr<u32>,
            rows: u32,
            /// For each tile.
            first_block: u32,
        }
    }
    kernels {
        clear_cells(ClearCells) {
            builds: Ptr<Build>,
            count: u32,
            cells: u32,
        }
        sum_rows(SumRows) {
            grid: Grid,
            pairs: Ptr<Pair>,
            steps: Steps,
            columns: Ptr<Column>,
            /// For each tile, the bits of its columns that the tree may split on.
            used: Ptr<u32>,
            tiles: u32,
            builds: Ptr<Build>,
            count: u32,
            block_rows: u32,
        }
    }
}

pub(super) struct Histograms {
    pub columns: Array<Column>,
    pool: Array<Cell>,
    /// In one histogram.
    cells: usize,
    free: Vec<usize>,
    /// Each node's slot in the pool.
    held: BTreeMap<usize, usize>,
}

/// Some histograms to make, and how their rows are shared among blocks.
pub(super) struct Builds {
    pub each: Vec<Build>,
    pub used: Vec<u32>,
    block_rows: usize,
    /// For each tile.
    blocks: usize,
}

/// The most histograms that are kept between steps, and the most that one launch makes.
pub(super) fn cache_slots(data: &Dataset, params: &Params) -> usize {
    let bytes = 3 * size_of::<Cell>() * cells_of(data.schema()) + 2 * size_of::<Found>() * data.schema().features.len();
    let leaves = params.leaf_limit().min(data.rows()).min(1 << params.depth_limit().min(30));
    (POOL_BYTES / bytes.max(1)).min(leaves).clamp(2, MOST_CACHE_SLOTS)
}

pub(super) fn cells_of(schema: &Schema) -> usize {
    (0..schema.features.len()).map(|column| schema.mapper_of_column(column).bin_count()).sum()
}

impl Histograms {
    pub fn new(room: &mut Room, schema: &Schema, cache_slots: usize) -> Self {
        let mut cells = 0;
        let columns = Vec::from_iter((0..schema.features.len()).map(|column| {
            let (mapper, first_cell) = (schema.mapper_of_column(column), cells as u32);
            cells += mapper.bin_count();
            let is_categorical = (mapper.kind() == BinKind::Categorical).into();
            Column { first_cell, bins: mapper.bin_count() as u32, is_categorical }
        }));
        // Those that will be kept, the parents' that are yet to be used up, and those of one launch.
        let (slots, held) = (3 * cache_slots, BTreeMap::new());
        Self {
            columns: room.copy_of(&columns),
            pool: room.array(slots * cells),
            cells,
            free: (0..slots).collect(),
            held,
        }
    }

    /// Also after a tree that failed.
    pub fn release_all(&mut self) {
        self.free.extend(std::mem::take(&mut self.held).into_values());
    }

    pub fn holds(&self, node: usize) -> bool {
        self.held.contains_key(&node)
    }

    pub fn release(&mut self, node: usize) {
        self.free.extend(self.held.remove(&node));
    }

    /// Gives `node` a slot with any contents, or that of its `parent`.
    pub fn assign(&mut self, node: usize, parent: Option<usize>) -> Ptr<Cell> {
        let slot = match parent {
            Some(parent) => self.held.remove(&parent).expect("only a kept histogram is subtracted from"),
            None => self.free.pop().expect("the pool has room for the cache, its parents and a launch"),
        };
        self.held.insert(node, slot);
        self.pool.ptr().at(slot * self.cells)
    }

    /// Shares out the rows of `each`.
    pub fn plan(&self, mut each: Vec<Build>, criteria: &Criteria) -> Builds {
        let mut used = vec![0; self.columns.len().div_ceil(TILE_COLUMNS as usize)];
        for column in (0..self.columns.len()).filter(|&column| criteria.tree_uses(column)) {
            used[column / TILE_COLUMNS as usize] |= 1 << (column % TILE_COLUMNS as usize);
        }
        let rows: usize = each.iter().map(|build| build.rows as usize).sum();
        let wanted_blocks = BLOCKS_PER_MULTIPROCESSOR * self.pool.gpu().multiprocessors;
        let (block_rows, mut blocks) = ((rows * used.len() / wanted_blocks).min(rows).max(LEAST_BLOCK_ROWS), 0);
        for build in &mut each {
            build.first_block = blocks as u32;
            blocks += (build.rows as usize).div_ceil(block_rows);
        }
        Builds { each, used, block_rows, blocks }
    }

    /// Makes the histograms of `plan`, whose lists have been sent to `builds` and `used`.
    pub fn sum(
        &self,
        launcher: &Launcher,
        (grid, pairs, steps): (Grid, Ptr<Pair>, Steps),
        plan: &Builds,
        (builds, used): (Ptr<Build>, Ptr<u32>),
    ) -> Result<()> {
        let (count, tiles, block_rows) = (plan.each.len() as u32, plan.used.len() as u32, plan.block_rows as u32);
        launcher.launch_for(plan.each.len() * self.cells, ClearCells { builds, count, cells: self.cells as u32 })?;
        let args = SumRows { grid, pairs, steps, columns: self.columns.ptr(), used, tiles, builds, count, block_rows };
        launcher.launch(plan.blocks * plan.used.len(), SUM_THREADS, args)
    }
}
