//! The histogram kernel, on one batch of rows.
//!
//! A batch is first staged: its gradients and bins are copied out of their scattered cache lines into dense arrays.
//! Then each tile of up to eight columns, whose cells fit the first-level cache, runs over the batch. Meanwhile the
//! next batch is prefetched at an even pace, so that waiting for memory overlaps the additions.

use super::packed::{self, BATCH_ROWS, LIMB_BITS, Table};
use crate::GradientPair;
use crate::binning::panel::{PANEL_TILES, Panel};
use crate::learn::quantize::Scale;
use crate::simd::words::{in_byte_register, transpose};
use crate::simd::{Isa, prefetch, prefetch_near};

/// The rows between two turns of prefetching.
const GROUP_ROWS: usize = 8;

/// The bins of the columns that are summed.
#[derive(Clone, Copy)]
pub(crate) enum BinSource<'a> {
    Panel(&'a Panel),
    Column(&'a [u8]),
}

#[repr(C, align(64))]
pub(super) struct Staged {
    /// The padding keeps the tiles out of each other's cache sets.
    tiles: [[u64; BATCH_ROWS + 8]; PANEL_TILES],
    /// As bits, which copy in one move.
    pairs: [[u8; 8]; BATCH_ROWS],
    words: [u64; BATCH_ROWS],
    len: usize,
}

/// The batch to prefetch while another is added.
#[derive(Clone, Copy)]
pub(super) struct Upcoming<'a> {
    couples: &'a [[u32; 2]],
    couples_per_group: usize,
    pairs: *const GradientPair,
    bins: *const u8,
    row_bytes: usize,
}

impl<'a> Upcoming<'a> {
    /// Spreads `batch` over as many `passes` as the current one takes.
    pub fn new(batch: &'a [u32], source: BinSource, pairs: &[GradientPair], passes: usize) -> Self {
        let (bins, row_bytes) = match source {
            BinSource::Panel(panel) => (panel.words.as_ptr().cast(), panel.stride * size_of::<u64>()),
            BinSource::Column(bins) => (bins.as_ptr(), 1),
        };
        Self {
            couples: batch.as_chunks().0,
            couples_per_group: GROUP_ROWS.div_ceil(2 * passes),
            pairs: pairs.as_ptr(),
            bins,
            row_bytes,
        }
    }

    #[inline(always)]
    fn prefetch_some(&mut self) {
        for _ in 0..self.couples_per_group {
            let Some(couple) = self.couples.split_off_first() else { return };
            for row in couple.map(|row| row as usize) {
                prefetch(self.bins.wrapping_add(row * self.row_bytes));
                prefetch(self.pairs.wrapping_add(row));
            }
        }
    }
}

impl Staged {
    pub const EMPTY: Self =
        Self { tiles: [[0; BATCH_ROWS + 8]; PANEL_TILES], pairs: [[0; 8]; BATCH_ROWS], words: [0; BATCH_ROWS], len: 0 };

    /// Copies in the bins and gradients of `rows`.
    #[inline(never)]
    pub fn gather(&mut self, isa: Isa, source: BinSource, pairs: &[GradientPair], rows: &[u32]) {
        let pairs = bytemuck::cast_slice(pairs);
        self.len = rows.len();
        isa.run(
            #[inline(always)]
            || match source {
                BinSource::Panel(Panel { words, stride: 1 }) => self.gather_panel::<1>(isa, words, pairs, rows),
                BinSource::Panel(Panel { words, stride: 2 }) => self.gather_panel::<2>(isa, words, pairs, rows),
                BinSource::Panel(Panel { words, stride: 4 }) => self.gather_panel::<4>(isa, words, pairs, rows),
                BinSource::Panel(Panel { words, .. }) => self.gather_panel::<PANEL_TILES>(isa, words, pairs, rows),
                BinSource::Column(bins) => {
                    for (at, &row) in rows.iter().enumerate() {
                        (self.pairs[at], self.tiles[0][at]) = (pairs[row as usize], bins[row as usize].into());
                    }
                }
            },
        );
    }

    /// Four rows at a time. Prefetching again covers a first batch, and lifts the others into the first-level cache.
    #[inline(always)]
    fn gather_panel<const STRIDE: usize>(&mut self, isa: Isa, words: &[u64], pairs: &[[u8; 8]], rows: &[u32]) {
        const QUADS_AHEAD: usize = 6;
        let (words, (quads, rest)) = (&words.as_chunks::<STRIDE>().0[..pairs.len()], rows.as_chunks::<4>());
        let is_scattered = rows[rows.len() - 1].wrapping_sub(rows[0]) as usize > 3 * rows.len();
        for (at, quad) in quads.iter().enumerate().take(BATCH_ROWS / 4) {
            if let Some(later) = quads.get(at + QUADS_AHEAD).filter(|_| is_scattered) {
                for row in later.map(|row| row as usize) {
                    prefetch_near(words.as_ptr().wrapping_add(row));
                    prefetch_near(pairs.as_ptr().wrapping_add(row));
                }
            }
            let [a, b, c, d] = [quad[0] as usize, quad[1] as usize, quad[2] as usize, quad[3] as usize];
            self.pairs[4 * at..][..4].copy_from_slice(&[pairs[a], pairs[b], pairs[c], pairs[d]]);
            let [a, b, c, d] = [&words[a], &words[b], &words[c], &words[d]];
            for part in 0..STRIDE / 4 {
                let quad =
                    [&a.as_chunks().0[part], &b.as_chunks().0[part], &c.as_chunks().0[part], &d.as_chunks().0[part]];
                for (tile, words) in self.tiles[4 * part..].iter_mut().zip(transpose(isa, quad)) {
                    tile[4 * at..][..4].copy_from_slice(&words);
                }
            }
            for tile in 0..STRIDE % 4 {
                self.tiles[tile][4 * at..][..4].copy_from_slice(&[a[tile], b[tile], c[tile], d[tile]]);
            }
        }
        for (at, &row) in (4 * quads.len()..).zip(rest) {
            self.pairs[at] = pairs[row as usize];
            self.tiles.iter_mut().zip(words[row as usize]).for_each(|(tile, word)| tile[at] = word);
        }
    }

    /// Packs each row's values whole, and returns the limbs that they need. The words are of use only if that is 1.
    #[inline(never)]
    pub fn pack_whole(&mut self, isa: Isa, scale: Scale) -> usize {
        let (words, pairs) = (&mut self.words[..self.len], bytemuck::cast_slice(&self.pairs[..self.len]));
        isa.run(
            #[inline(always)]
            move || {
                let (mut gradients, mut hessians) = (0, 0);
                for (word, &pair) in words.iter_mut().zip(pairs) {
                    let (gradient, hessian) = scale.round(pair);
                    *word = packed::pack(gradient, hessian);
                    gradients += gradient.abs();
                    hessians += hessian;
                }
                packed::limbs_needed(gradients, hessians)
            },
        )
    }

    /// The last limb keeps the sign and all the remaining bits.
    #[inline(never)]
    pub fn pack_limb(&mut self, isa: Isa, scale: Scale, limb: usize, last: bool) {
        let (shift, mask) = (limb as u32 * LIMB_BITS, if last { -1 } else { (1 << LIMB_BITS) - 1 });
        let (words, pairs) = (&mut self.words[..self.len], bytemuck::cast_slice(&self.pairs[..self.len]));
        isa.run(
            #[inline(always)]
            move || {
                for (word, &pair) in words.iter_mut().zip(pairs) {
                    let (gradient, hessian) = scale.round(pair);
                    *word = packed::pack((gradient >> shift) & mask, (hessian >> shift) & mask);
                }
            },
        );
    }

    /// Adds the packed words to the `tables` of one tile's columns.
    pub fn add_tile(&self, tile: usize, tables: &mut [Table], upcoming: &mut Upcoming) {
        let kernel = match tables.len() {
            1 => add_columns::<1>,
            2 => add_columns::<2>,
            3 => add_columns::<3>,
            4 => add_columns::<4>,
            5 => add_columns::<5>,
            6 => add_columns::<6>,
            7 => add_columns::<7>,
            _ => add_columns::<8>,
        };
        kernel(tables, &self.tiles[tile][..self.len], &self.words[..self.len], upcoming);
    }
}

/// The innermost loop. It is bound by scalar loads and stores, so one build serves every instruction set.
#[inline(never)]
fn add_columns<const COLUMNS: usize>(tables: &mut [Table], bins: &[u64], words: &[u64], upcoming: &mut Upcoming) {
    let tables = &mut tables[..COLUMNS];
    let mut add_row = |mut bins: u64, word: u64| {
        for two in tables.chunks_mut(2) {
            for (table, bin) in two.iter_mut().zip([bins as u8, (bins >> 8) as u8]) {
                table.cells[usize::from(bin)] = table.cells[usize::from(bin)].wrapping_add(word);
            }
            // One shift for two bins: left to itself, the compiler spends three instructions on each.
            bins = in_byte_register(bins >> 16);
        }
    };
    let ((bin_groups, last_bins), (word_groups, last_words)) =
        (bins.as_chunks::<GROUP_ROWS>(), words.as_chunks::<GROUP_ROWS>());
    // A copy stays in registers.
    let mut ahead = *upcoming;
    for (bins, words) in bin_groups.iter().zip(word_groups) {
        ahead.prefetch_some();
        for at in 0..GROUP_ROWS {
            add_row(bins[at], words[at]);
        }
    }
    last_bins.iter().zip(last_words).for_each(|(&bins, &word)| add_row(bins, word));
    *upcoming = ahead;
}
