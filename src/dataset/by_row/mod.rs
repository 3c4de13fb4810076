//! A dataset's bins once more, row by row, as histograms read them: dense columns in panels, and sparse ones in shards.
//!
//! Pages on disk have no second copy, which would double what is read: they are turned round each time that they come.
//! The workers of a group agree on the panels and shards, so that their histograms add up.

mod bundles;
mod loader;
mod pairs;
mod shards;
mod track;

use std::ops::Range;

pub(crate) use self::loader::PanelLoader;
pub(crate) use self::shards::{Shard, ShardRows};
use self::track::Coded;
pub(crate) use self::track::Track;
use super::Dataset;
use crate::Result;
use crate::base::workers::{Workers, ranges};
use crate::binning::panel::{self, Panel, panel_columns};
use crate::binning::{NARROW_BINS, Width};

pub(crate) struct ByRow {
    pub panels: Vec<PanelPages>,
    pub shards: Vec<Shard>,
    /// Whether any worker has its pages on disk.
    pub is_on_a_disk: bool,
}

pub(crate) struct PanelPages {
    pub width: Width,
    /// What each of the panel's columns holds. Lone columns come first, in increasing order.
    pub tracks: Vec<Track>,
    /// Empty if the pages are on disk.
    pub pages: Vec<Panel>,
}

impl ByRow {
    pub(super) fn new(data: &Dataset, workers: &Workers) -> Result<Self> {
        let (schema, is_on_a_disk) = (data.schema(), data.group().any(data.is_on_disk()));
        let pages = if data.is_on_disk() { Vec::new() } else { data.all_bins()? };
        let may_bundle = !data.group().any(is_on_a_disk || !schema.bundles());
        let (byte_columns, mut panels) = (schema.byte_columns(), Vec::new());
        let mut coded = match may_bundle {
            true => pairs::pair_up(bundles::bundle(data, &pages, &byte_columns, workers)?, &pages, data.all_rows())?,
            false => byte_columns.iter().map(|&it| Coded::lone(it, NARROW_BINS, &pages)).collect::<Result<_>>()?,
        };
        coded.sort_by_key(|coded| if let Track::Lone(column) = coded.track { column } else { usize::MAX });
        for coded in coded.chunks(panel_columns(Width::Narrow)) {
            let tracks = coded.iter().map(|coded| coded.track.clone()).collect();
            let columns = pages.iter().map(|page| coded.iter().map(|coded| coded.bytes(page)).collect());
            panels.push(PanelPages::new(Width::Narrow, tracks, columns, workers)?);
        }
        for places in ranges(schema.wide_columns.len(), panel_columns(Width::Wide)) {
            let tracks = schema.wide_columns[places.clone()].iter().copied().map(Track::Lone).collect();
            let columns = pages.iter().map(|page| places.clone().map(|place| page.wide_column(place)).collect());
            panels.push(PanelPages::new(Width::Wide, tracks, columns, workers)?);
        }
        Ok(Self { panels, shards: shards::deal(data, &pages, is_on_a_disk, workers)?, is_on_a_disk })
    }
}

impl PanelPages {
    /// `pages` has each page's bins of all the `tracks`.
    fn new<'a, B: Copy + Into<u64> + Sync + 'a>(
        width: Width,
        tracks: Vec<Track>,
        pages: impl Iterator<Item = Vec<&'a [B]>>,
        workers: &Workers,
    ) -> Result<Self> {
        const TASK_ROWS: usize = 1 << 14;
        let interleave = |columns: Vec<&[B]>| {
            let mut panel = Panel::zeroed(width, columns[0].len(), columns.len())?;
            let tasks = ranges(columns[0].len(), TASK_ROWS).zip(panel.words.chunks_mut(TASK_ROWS * panel.stride));
            workers.map(tasks, |(rows, words): (Range<usize>, _)| {
                panel::interleave(width, &Vec::from_iter(columns.iter().map(|column| &column[rows.clone()])), words)
            });
            Ok(panel)
        };
        Ok(Self { width, tracks, pages: pages.map(interleave).collect::<Result<_>>()? })
    }
}
