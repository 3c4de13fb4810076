//! Panels of pages on disk, made in memory that serves again and again.

use super::{PanelPages, Track};
use crate::base::buffer::Buffer;
use crate::binning::Width;
use crate::binning::panel::{self, Panel};
use crate::binning::schema::Place;
use crate::{Bin, Page, Result};

/// One thread's working memory.
#[derive(Default)]
pub(crate) struct PanelLoader {
    columns: Option<Buffer<u64>>,
    panels: Vec<Panel>,
}

impl PanelLoader {
    /// The `panel` of each of `pages`. Only the tracks at the places `used` are read; the others hold anything.
    pub fn load(&mut self, panel: &PanelPages, used: &[usize], pages: &[Page]) -> Result<&[Panel]> {
        /// Keeps the same row of different columns out of the same cache set.
        const GAP_WORDS: usize = 40;
        let (width, tracks) = (panel.width, panel.tracks.len());
        for (at, page) in pages.iter().enumerate() {
            let rows = page.rows().len();
            let column_words = (rows * width.bytes()).div_ceil(size_of::<u64>()) + GAP_WORDS;
            if self.columns.as_ref().is_none_or(|words| words.len() < tracks * column_words) {
                self.columns = Some(Buffer::zeroed(tracks * column_words)?);
            }
            let words = &mut self.columns.as_mut().expect("it was just made")[..tracks * column_words];
            let mut sparse = None;
            for (&track, column) in used.iter().zip(panel.columns_of(used)) {
                let out = bytemuck::cast_slice_mut(&mut words[track * column_words..][..column_words]);
                if let Place::Sparse(_) = page.schema().places[column] {
                    // A page's sparse columns come together.
                    let bins = sparse.take().map_or_else(|| page.bins_of([column].into_iter()), Ok)?;
                    sparse.insert(bins).column(column).copy_bytes(&mut out[..rows]);
                } else {
                    page.copy_column(column, out)?;
                }
            }
            if at == self.panels.len() {
                self.panels.push(Panel::zeroed(width, rows, tracks)?);
            }
            let (out, columns) = (self.panels[at].reshape(width, rows, tracks)?, words.chunks(column_words));
            match width {
                Width::Narrow => interleave::<u8>(width, columns, rows, out),
                Width::Wide => interleave::<Bin>(width, columns, rows, out),
            }
        }
        Ok(&self.panels[..pages.len()])
    }
}

fn interleave<'a, B: bytemuck::Pod + Into<u64>>(
    width: Width,
    columns: impl Iterator<Item = &'a [u64]>,
    rows: usize,
    out: &mut [u64],
) {
    panel::interleave::<B>(width, &Vec::from_iter(columns.map(|words| &bytemuck::cast_slice(words)[..rows])), out);
}

impl PanelPages {
    /// The columns of the tracks at the places `used`.
    pub fn columns_of<'a>(&'a self, used: &'a [usize]) -> impl Iterator<Item = usize> + 'a {
        used.iter().map(|&track| match self.tracks[track] {
            Track::Lone(column) => column,
            _ => unreachable!("columns on a disk share no byte"),
        })
    }
}
