//! Columns that share a byte, because no row is outside its background bin in more than one of them.
//!
//! Every row is checked, so nothing is lost: each member's histogram can be read off the bundle's.

use std::sync::Arc;

use crate::base::buffer::Buffer;
use crate::binning::NARROW_BINS;
use crate::binning::schema::Schema;
use crate::dataset::Bins;
use crate::{Dataset, Result};

/// A column is tried in this many of the latest groups, as the columns of a one-hot code are usually neighbours.
const GROUPS_TRIED: usize = 16;

/// A column with fewer of its rows than this in its background bin is unlikely to have a partner.
const LEAST_SPARSE_RATE: f64 = 0.05;

/// What one column of a panel holds.
#[derive(Clone)]
pub(crate) enum Track {
    /// This column's bin.
    Lone(usize),
    /// 0 if all these columns are in their background bins. Each has a range of the other values, in order, for all its
    /// bins but that one.
    Bundle(Vec<usize>),
}

impl Track {
    pub fn columns(&self) -> &[usize] {
        match self {
            Self::Lone(column) => std::slice::from_ref(column),
            Self::Bundle(columns) => columns,
        }
    }

    pub fn bin_count(&self, schema: &Schema) -> usize {
        1 + self.columns().iter().map(|&column| schema.mapper_of_column(column).bin_count() - 1).sum::<usize>()
    }
}

pub(super) struct Group {
    pub track: Track,
    /// Its first column's place among the narrow ones.
    place: usize,
    /// A bundle's byte for every row of the dataset.
    merged: Option<Buffer<u8>>,
}

/// The narrow columns, alone and then in bundles.
pub(super) fn group(data: &Dataset, pages: &[Arc<Bins>], may_bundle: bool) -> Result<Vec<Group>> {
    let schema = data.schema();
    let (mut groups, mut open) = (Vec::<Group>::new(), Vec::<usize>::new());
    for (place, &column) in schema.narrow_columns.iter().enumerate() {
        let (mapper, lone) =
            (schema.mapper_of_column(column), Group { track: Track::Lone(column), place, merged: None });
        if may_bundle && mapper.sparse_rate() >= LEAST_SPARSE_RATE && mapper.bin_count() <= NARROW_BINS / 2 {
            if let Some(&host) = open.iter().rev().take(GROUPS_TRIED).find(|&&at| groups[at].admits(&lone, data, pages))
            {
                groups[host].take_in(&lone, schema, pages)?;
                continue;
            }
            open.push(groups.len());
        }
        groups.push(lone);
    }
    groups.sort_by_key(|group| group.merged.is_some());
    Ok(groups)
}

impl Group {
    pub fn bins<'a>(&'a self, page: &'a Bins) -> &'a [u8] {
        self.merged.as_ref().map_or_else(|| page.narrow_column(self.place), |merged| &merged[page.rows()])
    }

    fn background(&self, schema: &Schema) -> u8 {
        if let Track::Lone(column) = self.track { schema.background(column) as u8 } else { 0 }
    }

    fn admits(&self, other: &Self, data: &Dataset, pages: &[Arc<Bins>]) -> bool {
        // Long enough for vectors, and short enough to stop soon after the first clash.
        const RUN_ROWS: usize = 1024;
        let schema = data.schema();
        let (ours, theirs) = (self.background(schema), other.background(schema));
        let clash = |(a, b): (&[u8], &[u8])| {
            a.iter().zip(b).fold(false, |clash, (&a, &b)| clash | ((a != ours) & (b != theirs)))
        };
        let clashes =
            |page: &Arc<Bins>| self.bins(page).chunks(RUN_ROWS).zip(other.bins(page).chunks(RUN_ROWS)).any(clash);
        self.track.bin_count(schema) + other.track.bin_count(schema) - 1 <= NARROW_BINS
            && !data.group().any(pages.iter().any(clashes))
    }

    fn take_in(&mut self, other: &Self, schema: &Schema, pages: &[Arc<Bins>]) -> Result<()> {
        let mut merged = match self.merged.take() {
            Some(merged) => merged,
            None => {
                let mut merged = Buffer::zeroed(pages.last().map_or(0, |page| page.rows().end))?;
                self.write(1, schema, pages, &mut merged);
                merged
            }
        };
        other.write(self.track.bin_count(schema) as u8, schema, pages, &mut merged);
        self.track = Track::Bundle([self.track.columns(), other.track.columns()].concat());
        self.merged = Some(merged);
        Ok(())
    }

    /// Writes a lone column into a bundle, in which its range starts at `first`.
    fn write(&self, first: u8, schema: &Schema, pages: &[Arc<Bins>], merged: &mut [u8]) {
        let background = self.background(schema);
        for page in pages {
            for (byte, &bin) in merged[page.rows()].iter_mut().zip(self.bins(page)) {
                let own = first.wrapping_add(bin).wrapping_sub(u8::from(bin > background));
                *byte = if bin == background { *byte } else { own };
            }
        }
    }
}
