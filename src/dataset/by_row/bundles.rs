//! Columns that share a byte, because no row is outside its background bin in more than one of them.
//!
//! Every row is checked, so nothing is lost: each member's histogram can be read off the bundle's.

use std::sync::Arc;

use super::track::{Coded, Track, fill};
use crate::base::workers::Workers;
use crate::binning::NARROW_BINS;
use crate::binning::schema::Schema;
use crate::binning::stored::Column;
use crate::dataset::Bins;
use crate::{Dataset, Result};

/// A column is tried in this many of the latest tracks, as the columns of a one-hot code are usually neighbours.
const TRACKS_TRIED: usize = 16;

/// A column with fewer of its rows than this in its background bin is unlikely to have a partner.
const LEAST_SPARSE_RATE: f64 = 0.05;

/// A column with more codes shares its byte with none.
const MOST_CODES: usize = NARROW_BINS / 2;

/// The tracks of these `columns`: each alone, or in a bundle.
pub(super) fn bundle(data: &Dataset, pages: &[Arc<Bins>], columns: &[usize], workers: &Workers) -> Result<Vec<Coded>> {
    let (schema, own) = (data.schema(), workers.map(columns, |&column| count_codes(data.schema(), pages, column)));
    let counts = data.group().merge(own, |a, b| a.into_iter().zip(b).map(|(a, b)| a.max(b)).collect());
    let (mut tracks, mut open) = (Vec::<Coded>::new(), Vec::<usize>::new());
    for (&column, codes) in columns.iter().zip(counts) {
        let lone = Coded::lone(column, codes, pages)?;
        if schema.mapper_of_column(column).sparse_rate() >= LEAST_SPARSE_RATE && codes <= MOST_CODES {
            let admits = |&&at: &&usize| are_exclusive([&tracks[at], &lone], data, pages);
            if let Some(&host) = open.iter().rev().take(TRACKS_TRIED).find(admits) {
                take_in(&mut tracks[host], (column, &lone), schema, pages)?;
                continue;
            }
            open.push(tracks.len());
        }
        tracks.push(lone);
    }
    Ok(tracks)
}

/// The bins of `column` up to its background and the last that a row is in. Most columns lack missing values.
fn count_codes(schema: &Schema, pages: &[Arc<Bins>], column: usize) -> usize {
    let bins = schema.mapper_of_column(column).bin_count();
    let last = |page: &Arc<Bins>| match page.column(column) {
        Column::Narrow(bins) => bins.iter().fold(0, |last, &bin| bin.max(last)).into(),
        Column::Wide(bins) => bins.iter().fold(0, |last, &bin| bin.max(last)),
        Column::Sparse(column) => column.bins.iter().fold(0, |last, &bin| bin.max(last)),
    };
    if bins > MOST_CODES + 1 {
        bins
    } else {
        1 + usize::from(pages.iter().map(last).fold(schema.background(column), Ord::max))
    }
}

fn background(coded: &Coded, schema: &Schema) -> u8 {
    if let Track::Lone(column) = coded.track { schema.background(column) as u8 } else { 0 }
}

/// Whether their codes fit a byte too.
fn are_exclusive([first, second]: [&Coded; 2], data: &Dataset, pages: &[Arc<Bins>]) -> bool {
    // Long enough for vectors, and short enough to stop soon after the first clash.
    const RUN_ROWS: usize = 1024;
    let (ours, theirs) = (background(first, data.schema()), background(second, data.schema()));
    let clash =
        |(a, b): (&[u8], &[u8])| a.iter().zip(b).fold(false, |clash, (&a, &b)| clash | ((a != ours) & (b != theirs)));
    let clashes =
        |page: &Arc<Bins>| first.bytes(page).chunks(RUN_ROWS).zip(second.bytes(page).chunks(RUN_ROWS)).any(clash);
    first.codes + second.codes - 1 <= NARROW_BINS && !data.group().any(pages.iter().any(clashes))
}

fn take_in(host: &mut Coded, (column, guest): (usize, &Coded), schema: &Schema, pages: &[Arc<Bins>]) -> Result<()> {
    if let Track::Lone(first) = host.track {
        host.bytes = Some(fill(pages, |page, bytes| write(host.bytes(page), background(host, schema), 1, bytes))?);
        host.track = Track::Bundle(vec![(first, host.codes - 1)]);
    }
    let (Track::Bundle(members), Some(bytes)) = (&mut host.track, &mut host.bytes) else {
        unreachable!("pairs are made after bundles")
    };
    for page in pages {
        write(guest.bytes(page), background(guest, schema), host.codes as u8, &mut bytes[page.rows()]);
    }
    members.push((column, guest.codes - 1));
    host.codes += guest.codes - 1;
    Ok(())
}

/// Writes a column's `bins` into a bundle, in which its range starts at `first`.
fn write(bins: &[u8], background: u8, first: u8, bundle: &mut [u8]) {
    for (byte, &bin) in bundle.iter_mut().zip(bins) {
        let own = first.wrapping_add(bin).wrapping_sub(u8::from(bin > background));
        *byte = if bin == background { *byte } else { own };
    }
}
