//! What the model has already paid for: which features its trees read, and of which rows.
//!
//! It is a function of the trees alone, so training that resumes from them goes on as if it had never stopped.

use super::Controls;
use crate::base::buffer::Buffer;
use crate::base::workers::Workers;
use crate::binning::schema::Schema;
use crate::learn::blocks::PagedRows;
use crate::learn::partition::{Cut, columns_read};
use crate::simd::Isa;
use crate::{Bin, BinSet, Result, Split, Tree};

const WORD: usize = u64::BITS as usize;

#[derive(Default)]
pub(crate) struct Ledger {
    /// The number of trees that are entered, and the splits of the last.
    trees: usize,
    last: Vec<Split>,
    /// For each feature, whether one of them reads it.
    is_bought: Vec<bool>,
    /// For each 64 of the metered columns and each row, the bits of those that were read of it.
    read: Vec<Buffer<u64>>,
}

impl Ledger {
    /// Enters those of the `earlier` trees that are new. This overwrites the partition of `rows`.
    pub fn catch_up(
        &mut self,
        controls: &Controls,
        earlier: &[Tree],
        rows: &mut PagedRows,
        isa: Isa,
        workers: &Workers,
    ) -> Result<()> {
        if controls.settings.feature_costs.is_empty() && controls.metered.is_empty() {
            return Ok(());
        }
        // The model may have been rolled back since.
        if self.trees == 0 || earlier.get(self.trees - 1).is_none_or(|tree| !tree.splits().eq(&self.last)) {
            let read =
                controls.metered.chunks(WORD).map(|_| Buffer::zeroed(rows.data.rows())).collect::<Result<_>>()?;
            *self = Self { is_bought: vec![false; controls.schema().mappers.len()], read, ..Self::default() };
        }
        for tree in &earlier[self.trees..] {
            tree.splits().for_each(|split| self.is_bought[split.feature] = true);
            self.enter_rows(controls, tree, rows, isa, workers)?;
        }
        (self.trees, self.last) = (earlier.len(), earlier.last().iter().flat_map(|it| it.splits()).cloned().collect());
        Ok(())
    }

    fn enter_rows(
        &mut self,
        controls: &Controls,
        tree: &Tree,
        rows: &mut PagedRows,
        isa: Isa,
        workers: &Workers,
    ) -> Result<()> {
        let slot =
            |split: &Split| controls.metered.binary_search_by_key(&split.feature, |&it| controls.feature(it)).ok();
        if !tree.splits().any(|split| slot(split).is_some()) {
            return Ok(());
        }
        let (cuts, splits) = cuts_of(tree, controls.schema());
        let work = rows.data.rows();
        rows.read_blocks::<()>(workers, (work, &columns_read(&cuts)), &mut [], |task, bins, _, scratch| {
            task.block.reset();
            task.block.apply(isa, bins, &cuts, scratch);
            Ok(())
        })?;
        for (word, read) in self.read.iter_mut().enumerate() {
            let reads = cuts.iter().zip(&splits).filter_map(|(cut, split)| Some((cut.node, slot(split)?)));
            let reads = Vec::from_iter(reads.filter(|(_, slot)| slot / WORD == word));
            rows.map_blocks(workers, work, read, |task, read, _| {
                for &(node, slot) in &reads {
                    task.block.rows(node).iter().for_each(|&row| read[usize::from(row)] |= 1 << (slot % WORD));
                }
            });
        }
        Ok(())
    }

    pub(super) fn is_bought(&self, feature: usize) -> bool {
        self.is_bought[feature]
    }

    /// For each metered column, the number of rows in `node` that it was read of.
    pub fn count_read(&self, rows: &PagedRows, node: usize) -> Vec<i64> {
        let mut counts = vec![0; self.read.len() * WORD];
        for (read, counts) in self.read.iter().zip(counts.chunks_mut(WORD)) {
            for (page, block) in rows.pages().flat_map(|(page, blocks)| blocks.iter().map(move |block| (page, block))) {
                let read = &read[page.rows().start + block.span.start..];
                for &row in block.rows(node) {
                    let mut bits = read[usize::from(row)];
                    while bits != 0 {
                        counts[bits.trailing_zeros() as usize] += 1;
                        bits &= bits - 1;
                    }
                }
            }
        }
        counts
    }
}

/// The splits of `tree` in terms of bins, with the nodes numbered as a partition numbers them, and the splits
/// themselves. A threshold that another library put inside a bin is taken to lie at the bin's start.
fn cuts_of<'a>(tree: &'a Tree, schema: &Schema) -> (Vec<Cut>, Vec<&'a Split>) {
    let (mut cuts, mut splits, mut waiting) = (Vec::new(), Vec::new(), vec![(0, 0)]);
    while let Some((tree_node, node)) = waiting.pop() {
        let Some(split) = &tree.nodes[tree_node].split else { continue };
        let mapper = &schema.mappers[split.feature];
        let bound_goes_left = |bound: f64| match split.rule.greatest_left() {
            // A bound near zero stands for the numbers below it, even where zero itself is read as missing.
            Some(threshold) => bound <= threshold,
            None => split.goes_left(bound),
        };
        let numbers = mapper.upper_bounds().iter().zip(0..=Bin::MAX).filter(|&(&bound, _)| bound_goes_left(bound));
        let categories = mapper.categories().iter().filter(|&&(code, _)| bound_goes_left(code as f64));
        let mut left_bins = BinSet::from_iter(numbers.map(|(_, bin)| bin).chain(categories.map(|&(_, bin)| bin)));
        left_bins.set(mapper.missing_bin(), split.goes_left(f64::NAN));
        let Some(column) = schema.column_of_feature(split.feature) else {
            waiting.push((split.children[usize::from(!left_bins.contains(0))], node));
            continue;
        };
        let left_child = 2 * cuts.len() + 1;
        cuts.push(Cut { node, left_child, column, left_bins });
        splits.push(split);
        waiting.extend(split.children.into_iter().zip(left_child..));
    }
    (cuts, splits)
}
