//! Features that share a column, laid out as the trainer's bundles are.

use super::{BinColumn, Shape};
use crate::base::buffer::try_push;
use crate::base::error::ensure;
use crate::base::limits::MAX_BINS;
use crate::{Bin, Error, Result};

/// The part of a shared column that one feature owns: a raw bin, from `first` on, for each of its own but the default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BinRange {
    /// The first of its `bin_count - 1` raw bins.
    pub first: usize,
    /// The number of the feature's own bins.
    pub bin_count: usize,
    /// Its own bin wherever the raw one is outside the range.
    pub default_bin: usize,
}

impl BinRange {
    /// The feature's own bin in a row whose raw bin is `raw`.
    pub fn own_bin(self, raw: usize) -> usize {
        let inside = raw.checked_sub(self.first).filter(|&offset| offset + 1 < self.bin_count);
        inside.map_or(self.default_bin, |offset| offset + usize::from(offset >= self.default_bin))
    }

    fn raw_bin(self, own: Bin) -> Bin {
        (self.first + usize::from(own) - usize::from(usize::from(own) > self.default_bin)) as Bin
    }

    /// Refuses a range that does not lie within a column of `raw_bins` bins.
    pub(crate) fn check(self, raw_bins: usize) -> Result<()> {
        let Self { first, bin_count, default_bin } = self;
        Shape::new(0, bin_count, default_bin)?;
        let (owned, room) = (bin_count - 1, raw_bins.checked_sub(first));
        let fits = room.is_some_and(|room| owned <= room);
        ensure!(fits, Argument, "a range of {owned} bins from bin {first} is outside the column's {raw_bins}");
        Ok(())
    }
}

impl BinColumn {
    /// One column for `features` of which no row has two outside their default bins, and the range of each in it.
    ///
    /// Its default bin is 0, where all are in theirs. It is sparse if they all are.
    pub fn share(features: &[&Self]) -> Result<(Self, Vec<BinRange>)> {
        let rows = features.first().ok_or_else(|| Error::Argument("there are no columns to share".into()))?.rows();
        let (mut ranges, mut entries, mut first) = (Vec::new(), Vec::new(), 1);
        for (index, feature) in features.iter().enumerate() {
            ensure!(feature.rows() == rows, Argument, "column {index} has {} rows, not {rows}", feature.rows());
            let range = BinRange { first, bin_count: feature.bin_count(), default_bin: feature.default_bin().into() };
            first += range.bin_count - 1;
            ensure!(first <= MAX_BINS, Argument, "columns 0 to {index} need {first} bins; the most is {MAX_BINS}");
            try_push(&mut ranges, range)?;
            let own = feature.to_sparse()?;
            own.stored_entries().iter().try_for_each(|(row, bin)| try_push(&mut entries, (row, range.raw_bin(bin))))?;
        }
        entries.sort_unstable();
        if let Some([(row, one), (_, other)]) = entries.array_windows().find(|[a, b]| a.0 == b.0) {
            let [one, other] = [one, other].map(|&raw| ranges.partition_point(|it| it.first <= raw.into()) - 1);
            return Err(Error::Data(format!(
                "columns {one} and {other} are both outside their default bins in row {row}"
            )));
        }
        let sparse = Shape::new(rows, first, 0)?.sparse(entries.into_iter())?;
        if features.iter().all(|feature| feature.is_sparse()) {
            return Ok((sparse, ranges));
        }
        let bins = sparse.to_bins()?;
        Ok((sparse.shape.dense(|row| bins[row])?, ranges))
    }
}
