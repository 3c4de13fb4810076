//! Adding a tree to the training scores.

use bytemuck::Zeroable;

use super::bins::Grid;
use super::common::BIN_WORDS;
use crate::Result;
use crate::gpu::{Launcher, Parcel, Ptr, device_code};
use crate::learn::GrownTree;

device_code! {
    "scores.cu";
    constants {}
    records {
        BinnedNode {
            left_bins: [u64; BIN_WORDS as usize],
            value: f64,
            column: u32,
            /// 0 for a leaf. The right child is the next node.
            left_child: u32,
        }
    }
    kernels {
        add_tree(AddTree) {
            grid: Grid,
            nodes: Ptr<BinnedNode>,
            before: Ptr<f64>,
            after: Ptr<f64>,
            rows: u32,
        }
    }
}

/// Sends every row down the tree, drawn or not. That reads memory in order, as the leaves' lists would not.
pub(super) fn add_tree(
    (launcher, parcel): (&Launcher, &mut Parcel),
    (grid, rows): (Grid, usize),
    grown: &GrownTree,
    [before, after]: [Ptr<f64>; 2],
) -> Result<()> {
    let leaves = grown.tree.nodes.iter().map(|node| BinnedNode { value: node.value, ..BinnedNode::zeroed() });
    let mut nodes = Vec::from_iter(leaves);
    for cut in &grown.cuts {
        let (column, left_child) = (cut.column as u32, cut.left_child as u32);
        nodes[cut.node] = BinnedNode { left_bins: cut.left_bins.narrow_words(), value: 0.0, column, left_child };
    }
    launcher.launch_for(rows, AddTree { grid, nodes: parcel.send_alone(&nodes)?, before, after, rows: rows as u32 })
}
