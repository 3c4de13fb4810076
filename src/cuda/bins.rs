//! The dataset's bins on the device: a byte each, row by row, in tiles that one load reads.

use crate::base::workers::ranges;
use crate::binning::stored::Column;
use crate::gpu::{Array, Launcher, Ptr, Room, device_code};
use crate::{Dataset, Result};

/// The rows whose columns are copied before they are turned into rows.
const STAGED_ROWS: usize = 1 << 20;

device_code! {
    "bins.cu";
    constants {
        TILE_COLUMNS: u32 = 16;
    }
    records {
        Grid {
            bins: Ptr<u8>,
            /// The bytes from one row to the next.
            stride: u64,
        }
    }
    kernels {
        pack_tile(PackTile) {
            /// From the first of the rows, at the tile's first column.
            grid: Grid,
            /// The columns, one after another.
            staged: Ptr<u8>,
            rows: u32,
            columns: u32,
        }
    }
}

pub(super) struct Bins {
    bins: Array<u8>,
    staged: Array<u8>,
    stride: usize,
}

impl Bins {
    /// It has yet to be filled.
    pub fn new(room: &mut Room, data: &Dataset) -> Self {
        let stride = data.schema().features.len().next_multiple_of(TILE_COLUMNS as usize);
        let staged = room.array(data.rows().min(STAGED_ROWS) * TILE_COLUMNS as usize);
        Self { bins: room.array(data.rows().saturating_mul(stride)), staged, stride }
    }

    pub fn grid(&self) -> Grid {
        self.grid_from(0, 0)
    }

    fn grid_from(&self, row: usize, column: usize) -> Grid {
        Grid { bins: self.bins.ptr().at(row * self.stride + column), stride: self.stride as u64 }
    }

    pub fn fill(&self, launcher: &Launcher, data: &Dataset) -> Result<()> {
        let (staged, mut expanded) = (self.staged.ptr(), Vec::new());
        for page in data.pages() {
            let bins = page.bins()?;
            for rows in ranges(page.rows().len(), STAGED_ROWS) {
                for tile in ranges(data.schema().features.len(), TILE_COLUMNS as usize) {
                    for (place, column) in tile.clone().enumerate() {
                        let bytes = as_bytes(bins.column(column), rows.clone(), &mut expanded);
                        launcher.gpu.write(staged.at(place * rows.len()), bytes)?;
                    }
                    let grid = self.grid_from(page.rows().start + rows.start, tile.start);
                    let args = PackTile { grid, staged, rows: rows.len() as u32, columns: tile.len() as u32 };
                    launcher.launch_for(rows.len(), args)?;
                }
            }
        }
        Ok(())
    }
}

fn as_bytes<'a>(column: Column<'a>, rows: std::ops::Range<usize>, expanded: &'a mut Vec<u8>) -> &'a [u8] {
    expanded.clear();
    match column {
        Column::Narrow(bins) => return &bins[rows],
        Column::Wide(bins) => expanded.extend(bins[rows].iter().map(|&bin| bin as u8)),
        Column::Sparse(sparse) => {
            expanded.resize(rows.len(), sparse.background as u8);
            let entries = sparse.within(rows.clone());
            entries
                .rows
                .iter()
                .zip(entries.bins)
                .for_each(|(&row, &bin)| expanded[row as usize - rows.start] = bin as u8);
        }
    }
    expanded
}
