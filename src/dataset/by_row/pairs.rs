//! Tracks that share a byte, because all combinations of their codes fit one. One addition then serves them all.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::track::{Coded, Track, fill};
use crate::Result;
use crate::binning::NARROW_BINS;
use crate::dataset::Bins;

/// Every node pays for each code of a pair, and only its rows gain. So a dataset needs this many for each code.
const ROWS_PER_CODE: usize = 256;

/// Gives the track with the most codes, again and again, the partner with the most that fits.
pub(super) fn pair_up(tracks: Vec<Coded>, pages: &[Arc<Bins>], all_rows: usize) -> Result<Vec<Coded>> {
    let (most, mut paired) = (NARROW_BINS.min(all_rows / ROWS_PER_CODE), Vec::new());
    let mut waiting = BTreeMap::from_iter(tracks.into_iter().enumerate().map(|(at, it)| ((it.codes, at), it)));
    while let Some((_, mut low)) = waiting.pop_last() {
        while let Some((&key, _)) = waiting.range(..(most / low.codes + 1, 0)).next_back().filter(|(key, _)| key.0 > 1)
        {
            let high = waiting.remove(&key).expect("it was just found");
            let bytes = fill(pages, |page, bytes| {
                let (digits, base) = (high.bytes(page).iter().zip(low.bytes(page)), low.codes as u8);
                bytes.iter_mut().zip(digits).for_each(|(byte, (high, low))| *byte = high * base + low);
            })?;
            let codes = high.codes * low.codes;
            let track = Track::Pair(Box::new([(high.track, high.codes), (low.track, low.codes)]));
            low = Coded { track, codes, bytes: Some(bytes) };
        }
        paired.push(low);
    }
    Ok(paired)
}
