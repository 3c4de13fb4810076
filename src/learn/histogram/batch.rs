//! The histogram kernel, on one batch of rows.
//!
//! A batch is first staged: its gradients and bins are copied out of their scattered cache lines into dense arrays.
//! Then each tile of up to eight columns, whose cells fit the first-level cache, runs over the batch. Meanwhile the
//! next batch is prefetched at an even pace, so that waiting for memory overlaps the additions.

use super::packed::{self, BATCH_ROWS, LIMB_BITS, table_len};
use crate::binning::panel::{PANEL_TILES, Panel, tiles};
use crate::binning::{NARROW_BINS, Width};
use crate::learn::quantize::Scale;
use crate::simd::words::{in_byte_register, transpose};
use crate::simd::{Isa, prefetch, prefetch_near};
use crate::{Bin, GradientPair};

/// The rows between two turns of prefetching.
const GROUP_ROWS: usize = 8;

/// Bins and gradients of this size stay in the second-level cache, so prefetching them only takes time.
const CACHED_BYTES: usize = 1 << 19;

/// The bins of the columns that are summed.
#[derive(Clone, Copy)]
pub(crate) enum BinSource<'a> {
    Panel(&'a Panel),
    /// One column, whichever width its layout has.
    Bytes(&'a [u8]),
    Bins(&'a [Bin]),
}

#[repr(C, align(64))]
pub(super) struct Staged {
    /// The padding keeps the tiles out of each other's cache sets.
    tiles: [[u64; BATCH_ROWS + 8]; PANEL_TILES],
    /// Where [`Self::pick`] makes the new tiles.
    picked: [[u64; BATCH_ROWS + 8]; PANEL_TILES],
    /// As bits, which copy in one move.
    pairs: [[u8; 8]; BATCH_ROWS],
    words: [u64; BATCH_ROWS],
    len: usize,
    /// Whether `picked` has the tiles to add.
    is_picked: bool,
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
            BinSource::Bytes(bins) => (bins.as_ptr(), 1),
            BinSource::Bins(bins) => (bins.as_ptr().cast(), size_of::<Bin>()),
        };
        Self {
            couples: if pairs.len() * (row_bytes + size_of::<GradientPair>()) > CACHED_BYTES {
                batch.as_chunks().0
            } else {
                &[]
            },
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
    pub const EMPTY: Self = Self {
        tiles: [[0; BATCH_ROWS + 8]; PANEL_TILES],
        picked: [[0; BATCH_ROWS + 8]; PANEL_TILES],
        is_picked: false,
        pairs: [[0; 8]; BATCH_ROWS],
        words: [0; BATCH_ROWS],
        len: 0,
    };

    /// Copies in the bins and gradients of `rows`.
    #[inline(never)]
    pub fn gather(&mut self, isa: Isa, source: BinSource, pairs: &[GradientPair], rows: &[u32]) {
        let pairs = bytemuck::cast_slice(pairs);
        (self.len, self.is_picked) = (rows.len(), false);
        isa.run(
            #[inline(always)]
            || match source {
                BinSource::Panel(Panel { words, stride: 1 }) => self.gather_panel::<1>(isa, words, pairs, rows),
                BinSource::Panel(Panel { words, stride: 2 }) => self.gather_panel::<2>(isa, words, pairs, rows),
                BinSource::Panel(Panel { words, stride: 4 }) => self.gather_panel::<4>(isa, words, pairs, rows),
                BinSource::Panel(Panel { words, .. }) => self.gather_panel::<PANEL_TILES>(isa, words, pairs, rows),
                BinSource::Bytes(bins) => self.gather_column(bins, pairs, rows),
                BinSource::Bins(bins) => self.gather_column(bins, pairs, rows),
            },
        );
    }

    fn gather_column<B: Copy + Into<u64>>(&mut self, bins: &[B], pairs: &[[u8; 8]], rows: &[u32]) {
        for (at, &row) in rows.iter().enumerate() {
            (self.pairs[at], self.tiles[0][at]) = (pairs[row as usize], bins[row as usize].into());
        }
    }

    /// Four rows at a time. Prefetching again covers a first batch, and lifts the others into the first-level cache.
    #[inline(always)]
    fn gather_panel<const STRIDE: usize>(&mut self, isa: Isa, words: &[u64], pairs: &[[u8; 8]], rows: &[u32]) {
        const QUADS_AHEAD: usize = 6;
        let (words, (quads, rest)) = (&words.as_chunks::<STRIDE>().0[..pairs.len()], rows.as_chunks::<4>());
        let first = rows[0] as usize;
        if STRIDE <= 2 && rows[rows.len() - 1] as usize == first + rows.len() - 1 && is_run(rows) {
            self.pairs[..rows.len()].copy_from_slice(&pairs[first..][..rows.len()]);
            for (at, tile) in self.tiles.iter_mut().enumerate().take(STRIDE) {
                tile.iter_mut().zip(&words[first..][..rows.len()]).for_each(|(word, row)| *word = row[at]);
            }
            return;
        }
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

    /// Keeps only the columns at these `bytes` of a row, and deals them into tiles anew.
    #[inline(never)]
    pub fn pick(&mut self, isa: Isa, width: Width, bytes: &[u8]) {
        let bits = 8 * width.bytes();
        self.is_picked = true;
        isa.run(
            #[inline(always)]
            || {
                for (picked, columns) in self.picked.iter_mut().zip(tiles(width, bytes.len())) {
                    let picked = &mut picked[..self.len];
                    picked.fill(0);
                    for (place, &byte) in bytes[columns].iter().enumerate() {
                        let (tile, from) = (&self.tiles[usize::from(byte / 8)], 8 * (byte % 8));
                        picked
                            .iter_mut()
                            .zip(tile)
                            .for_each(|(picked, bins)| *picked |= (bins >> from & ((1 << bits) - 1)) << (bits * place));
                    }
                }
            },
        );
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

    /// Adds the packed words to the `tables` of one tile, which has so many `columns`.
    pub fn add_tile(&self, tile: usize, width: Width, columns: usize, tables: &mut [u64], upcoming: &mut Upcoming) {
        let kernel = match (width, columns) {
            (Width::Narrow, 1) => add_narrow::<1>,
            (Width::Narrow, 2) => add_narrow::<2>,
            (Width::Narrow, 3) => add_narrow::<3>,
            (Width::Narrow, 4) => add_narrow::<4>,
            (Width::Narrow, 5) => add_narrow::<5>,
            (Width::Narrow, 6) => add_narrow::<6>,
            (Width::Narrow, 7) => add_narrow::<7>,
            (Width::Narrow, _) => add_narrow::<8>,
            (Width::Wide, 1) => add_wide::<1>,
            (Width::Wide, 2) => add_wide::<2>,
            (Width::Wide, 3) => add_wide::<3>,
            (Width::Wide, _) => add_wide::<4>,
        };
        let tiles = if self.is_picked { &self.picked } else { &self.tiles };
        kernel(tables, &tiles[tile][..self.len], &self.words[..self.len], upcoming);
    }
}

#[inline(always)]
fn is_run(rows: &[u32]) -> bool {
    rows.iter().zip(&rows[1..]).fold(true, |all, (&row, &next)| all & (next == row.wrapping_add(1)))
}

/// The innermost loop. It is bound by scalar loads and stores, so one build serves every instruction set.
#[inline(never)]
fn add_narrow<const COLUMNS: usize>(tables: &mut [u64], bins: &[u64], words: &[u64], upcoming: &mut Upcoming) {
    let tables = &mut tables.as_chunks_mut::<{ table_len(NARROW_BINS) }>().0[..COLUMNS];
    for_each_row(
        bins,
        words,
        upcoming,
        #[inline(always)]
        |mut bins, word| {
            for two in tables.chunks_mut(2) {
                for (table, bin) in two.iter_mut().zip([bins as u8, (bins >> 8) as u8]) {
                    table[usize::from(bin)] = table[usize::from(bin)].wrapping_add(word);
                }
                // One shift for two bins: left to itself, the compiler spends three instructions on each.
                bins = in_byte_register(bins >> 16);
            }
        },
    );
}

#[inline(never)]
fn add_wide<const COLUMNS: usize>(tables: &mut [u64], bins: &[u64], words: &[u64], upcoming: &mut Upcoming) {
    let mut tables = tables.chunks_exact_mut(tables.len() / COLUMNS);
    let mut tables: [_; COLUMNS] = std::array::from_fn(|_| tables.next().expect("each column has a table"));
    for_each_row(
        bins,
        words,
        upcoming,
        #[inline(always)]
        |bins, word| {
            for (place, table) in (0..).zip(&mut tables) {
                let cell = &mut table[usize::from((bins >> (Bin::BITS * place)) as Bin)];
                *cell = cell.wrapping_add(word);
            }
        },
    );
}

#[inline(always)]
fn for_each_row(bins: &[u64], words: &[u64], upcoming: &mut Upcoming, mut add_row: impl FnMut(u64, u64)) {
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
