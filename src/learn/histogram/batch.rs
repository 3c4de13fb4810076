//! One batch of rows, made ready for the kernel.
//!
//! Its gradients and bins are *staged*: copied out of their scattered cache lines into dense arrays, unless they lie so
//! already. Then the kernel makes a pass over it for each tile of up to eight columns.

use std::ops::Range;

use bytemuck::Zeroable;

use super::Layout;
use super::kernel::{self, CACHED_BYTES, MOST_TWIN_COLUMNS, Upcoming};
use super::packed::{self, BATCH_ROWS, LIMB_BITS};
use crate::binning::Width;
use crate::binning::panel::{PANEL_TILES, Panel, deal, tiles};
use crate::learn::quantize::Scale;
use crate::learn::short;
use crate::simd::words::transpose;
use crate::simd::{Isa, prefetch_near};
use crate::{Bin, GradientPair};

/// The bins of the columns that are summed.
#[derive(Clone, Copy)]
pub(crate) enum BinSource<'a> {
    Panel(&'a Panel),
    /// One column, whichever width its layout has.
    Bytes(&'a [u8]),
    Bins(&'a [Bin]),
}

/// The padding keeps the tiles out of each other's cache sets.
type Tiles = [[u64; BATCH_ROWS + 8]; PANEL_TILES];

/// Room for a batch.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(super) struct Staging {
    tiles: Tiles,
    /// The tiles anew, if only some columns are summed.
    picked: Tiles,
    /// As bits, which copy in one move.
    pairs: [PairBits; BATCH_ROWS],
    words: [u64; BATCH_ROWS],
}

type PairBits = [u32; 2];

pub(super) struct Batch<'a> {
    bins: BatchBins<'a>,
    pairs: &'a [GradientPair],
    /// What each row adds to its cells, once that is packed.
    words: &'a mut [u64],
}

enum BatchBins<'a> {
    Tiles(&'a Tiles),
    /// A panel's only tile.
    Tile(&'a [u64]),
    /// Its two tiles, row by row, for one pass.
    Twins(&'a [[u64; 2]]),
}

impl Staging {
    /// The batch of `rows`, of which there is at least one.
    #[inline(never)]
    pub fn stage<'a>(
        &'a mut self,
        isa: Isa,
        layout: &Layout,
        source: BinSource<'a>,
        pairs: &'a [GradientPair],
        rows: &[u32],
    ) -> Batch<'a> {
        let Self { tiles, picked, pairs: staged, words } = self;
        let (len, is_whole) = (rows.len(), layout.picks.is_empty());
        let has_twins = is_whole && layout.width == Width::Narrow && layout.columns() <= MOST_TWIN_COLUMNS;
        isa.run_with_level(
            #[inline(always)]
            move |isa| {
                let run = as_run(rows);
                let mut from =
                    Gather { rows, pairs: bytemuck::cast_slice(pairs), staged: run.is_none().then_some(staged) };
                let bins = match (source, run.clone()) {
                    (BinSource::Panel(Panel { words, stride: 1 }), Some(run)) if is_whole => {
                        BatchBins::Tile(&words[run])
                    }
                    (BinSource::Panel(Panel { words, stride: 2 }), Some(run)) if has_twins => {
                        BatchBins::Twins(&words.as_chunks().0[run])
                    }
                    (BinSource::Panel(Panel { words, stride: 2 }), None) if has_twins => {
                        let out = &mut tiles.as_flattened_mut().as_chunks_mut().0[..len];
                        from.whole_rows(words.as_chunks().0, out, |row| row);
                        BatchBins::Twins(out)
                    }
                    _ => {
                        from.tiles(isa, source, tiles);
                        BatchBins::Tiles(if is_whole { tiles } else { pick(layout, len, tiles, picked) })
                    }
                };
                let pairs = from
                    .staged
                    .map_or_else(|| &pairs[rows[0] as usize..][..len], |it| bytemuck::cast_slice(&it[..len]));
                Batch { bins, pairs, words: &mut words[..len] }
            },
        )
    }
}

#[inline(always)]
fn as_run(rows: &[u32]) -> Option<Range<usize>> {
    let run = rows[0] as usize..rows[rows.len() - 1] as usize + 1;
    let follow = || rows.iter().zip(&rows[1..]).fold(0, |gaps, (&row, &next)| gaps | next ^ row.wrapping_add(1)) == 0;
    (run.len() == rows.len() && follow()).then_some(run)
}

/// Copies some rows' bins, four rows at a time, and their pairs too if there is a place for them.
struct Gather<'a, 's> {
    rows: &'a [u32],
    pairs: &'a [PairBits],
    staged: Option<&'s mut [PairBits; BATCH_ROWS]>,
}

impl Gather<'_, '_> {
    #[inline(always)]
    fn tiles(&mut self, isa: Isa, source: BinSource, tiles: &mut Tiles) {
        match source {
            BinSource::Panel(Panel { words, stride: 1 }) => self.whole_rows(words, &mut tiles[0], |word| word),
            BinSource::Panel(Panel { words, stride: 2 }) => self.transposed::<2>(isa, words, tiles),
            BinSource::Panel(Panel { words, stride: 4 }) => self.transposed::<4>(isa, words, tiles),
            BinSource::Panel(Panel { words, .. }) => self.transposed::<PANEL_TILES>(isa, words, tiles),
            BinSource::Bytes(bins) => self.whole_rows(bins, &mut tiles[0], u64::from),
            BinSource::Bins(bins) => self.whole_rows(bins, &mut tiles[0], u64::from),
        }
    }

    #[inline(always)]
    fn whole_rows<B: Copy, W>(&mut self, bins: &[B], out: &mut [W], widen: impl Fn(B) -> W) {
        let (quads, rest) = out[..self.rows.len()].as_chunks_mut::<4>();
        let last = self.for_each_quad(
            bins,
            #[inline(always)]
            |at, [a, b, c, d]| quads[at] = [widen(*a), widen(*b), widen(*c), widen(*d)],
        );
        rest.iter_mut().zip(last).for_each(|(out, &row)| *out = widen(bins[row as usize]));
    }

    #[inline(always)]
    fn transposed<const STRIDE: usize>(&mut self, isa: Isa, words: &[u64], tiles: &mut Tiles) {
        let (words, whole) = (words.as_chunks::<STRIDE>().0, self.rows.len() / 4 * 4);
        let last = self.for_each_quad(
            words,
            #[inline(always)]
            |at, [a, b, c, d]| {
                for part in 0..STRIDE / 4 {
                    let quad = [
                        &a.as_chunks().0[part],
                        &b.as_chunks().0[part],
                        &c.as_chunks().0[part],
                        &d.as_chunks().0[part],
                    ];
                    for (tile, words) in tiles[4 * part..].iter_mut().zip(transpose(isa, quad)) {
                        tile[4 * at..][..4].copy_from_slice(&words);
                    }
                }
                for tile in 0..STRIDE % 4 {
                    tiles[tile][4 * at..][..4].copy_from_slice(&[a[tile], b[tile], c[tile], d[tile]]);
                }
            },
        );
        for (at, &row) in (whole..).zip(last) {
            tiles.iter_mut().zip(words[row as usize]).for_each(|(tile, word)| tile[at] = word);
        }
    }

    /// Copies all the pairs, and returns the last rows, whose bins fill no quad.
    #[inline(always)]
    fn for_each_quad<B>(&mut self, bins: &[B], mut copy: impl FnMut(usize, [&B; 4])) -> &[u32] {
        const QUADS_AHEAD: usize = 6;
        let (rows, pairs) = (self.rows, self.pairs);
        let (bins, (quads, rest)) = (&bins[..pairs.len()], rows.as_chunks::<4>());
        let Some(staged) = &mut self.staged else {
            let run = bins[rows[0] as usize..][..rows.len()].as_chunks().0;
            for (at, [a, b, c, d]) in (0..BATCH_ROWS / 4).zip(run) {
                copy(at, [a, b, c, d]);
            }
            return rest;
        };
        // Prefetching again covers a first batch, and lifts the others into the first-level cache.
        let is_scattered = rows[rows.len() - 1].wrapping_sub(rows[0]) as usize > 3 * rows.len()
            && size_of_val(pairs) + size_of_val(bins) > CACHED_BYTES;
        for (at, quad) in quads.iter().enumerate().take(BATCH_ROWS / 4) {
            if let Some(later) = quads.get(at + QUADS_AHEAD).filter(|_| is_scattered) {
                for row in later.map(|row| row as usize) {
                    prefetch_near(bins.as_ptr().wrapping_add(row));
                    prefetch_near(pairs.as_ptr().wrapping_add(row));
                }
            }
            let [a, b, c, d] = [quad[0] as usize, quad[1] as usize, quad[2] as usize, quad[3] as usize];
            staged[4 * at..][..4].copy_from_slice(&[pairs[a], pairs[b], pairs[c], pairs[d]]);
            copy(at, [&bins[a], &bins[b], &bins[c], &bins[d]]);
        }
        staged[4 * quads.len()..].iter_mut().zip(rest).for_each(|(staged, &row)| *staged = pairs[row as usize]);
        rest
    }
}

/// Keeps only the layout's columns of `len` rows, and deals them into tiles anew.
#[inline(always)]
fn pick<'a>(layout: &Layout, len: usize, all: &Tiles, picked: &'a mut Tiles) -> &'a Tiles {
    let bits = 8 * layout.width.bytes();
    for (picked, columns) in picked.iter_mut().zip(tiles(layout.width, layout.columns())) {
        let picked = &mut picked[..len];
        picked.fill(0);
        for (place, &byte) in layout.picks[columns].iter().enumerate() {
            let (tile, from) = (&all[usize::from(byte / 8)], 8 * (byte % 8));
            for (picked, bins) in picked.iter_mut().zip(tile) {
                *picked |= (bins >> from & ((1 << bits) - 1)) << (bits * place);
            }
        }
    }
    picked
}

impl Batch<'_> {
    /// Packs each row's values whole, and returns the limbs that they need. The words are of use only if that is 1.
    #[inline(never)]
    pub fn pack_whole(&mut self, isa: Isa, scale: Scale) -> usize {
        let (words, pairs) = (&mut *self.words, self.pairs);
        let (done, [mut gradients, mut hessians]) = short::pack(isa, scale, pairs, words);
        isa.run(
            #[inline(always)]
            move || {
                for (word, &pair) in words[done..].iter_mut().zip(&pairs[done..]) {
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
        let (words, pairs) = (&mut *self.words, self.pairs);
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

    /// The columns of each pass.
    #[inline(always)]
    pub fn passes(&self, layout: &Layout) -> impl ExactSizeIterator<Item = Range<usize>> + use<> {
        let is_one = matches!(self.bins, BatchBins::Twins(_));
        deal(layout.columns(), if is_one { 1 } else { tiles(layout.width, layout.columns()).len() })
    }

    /// Adds the packed words to the `tables` of one pass, which has so many `columns`.
    #[inline(always)]
    pub fn add(&self, pass: usize, width: Width, columns: usize, tables: &mut [u64], upcoming: &mut Upcoming) {
        let words = &*self.words;
        match self.bins {
            BatchBins::Tiles(tiles) => {
                kernel::add_tile(width, columns, tables, (&tiles[pass][..words.len()], words), upcoming)
            }
            BatchBins::Tile(tile) => kernel::add_tile(width, columns, tables, (tile, words), upcoming),
            BatchBins::Twins(rows) => kernel::add_twins(columns, tables, (rows, words), upcoming),
        }
    }
}
