//! Hashes of rows that are sums over them, so that it does not matter how the rows are paged, stored or sharded.

use super::{Bins, Dataset};
use crate::Result;
use crate::base::random::{Draws, Purpose};
use crate::binning::stored::Column;

/// A hash of `values`, the first of which is number `first` of a longer list. Those of the list's parts add up to that
/// of the whole.
pub(crate) fn hash_part(first: usize, values: impl Iterator<Item = u64>) -> u64 {
    let draws = draws();
    (first as u64..).zip(values).fold(0, |sum, (at, value)| sum.wrapping_add(draws.substream(at).at(value)))
}

fn draws() -> Draws {
    Draws::new(0, 0, Purpose::Fingerprint)
}

impl Dataset {
    /// A hash of what each bin means, of every row's bins, and of its label, weight and the like. Names, kept values,
    /// pages and storage play no part. It tells datasets apart that differ by accident, not by design.
    ///
    /// That of a shard is of all the workers' rows, so each must ask for it.
    pub fn fingerprint(&self) -> Result<u64> {
        let mut sums = self.group().agree(self.hash_own_rows())?;
        self.group().sum(bytemuck::cast_slice_mut(&mut sums))?;
        let meanings =
            self.schema.features.iter().map(|&feature| {
                hash_part(0, [feature as u64].into_iter().chain(self.schema.mappers[feature].meaning()))
            });
        let shape = [self.all_rows() as u64, self.features() as u64];
        Ok(hash_part(
            0,
            shape.into_iter().chain(meanings).chain(sums.chunks(2).map(|it| (it[0] << 32).wrapping_add(it[1]))),
        ))
    }

    /// The high and low halves of a hash for each column and field, whose sums over the workers can't overflow.
    fn hash_own_rows(&self) -> Result<Vec<u64>> {
        let mut hashes = vec![0; self.schema.features.len()];
        for page in self.pages() {
            add_columns(&*page.bins()?, self.first_row(), &mut hashes);
        }
        let field = |len: usize, value: &dyn Fn(usize) -> u64| {
            hash_part(self.first_row() * (len / self.rows), (0..len).map(value))
        };
        let (labels, weights, scores, positions) =
            (self.labels(), self.weights(), self.base_scores(), self.positions());
        hashes.extend([
            field(labels.len(), &|at| labels[at].to_bits().into()),
            field(weights.len(), &|at| weights[at].to_bits().into()),
            field(scores.len(), &|at| scores[at].to_bits()),
            self.fields.queries.as_ref().map_or(0, |queries| field(self.rows, &|row| queries.id_of_row(row))),
            field(positions.len(), &|at| positions[at].into()),
        ]);
        Ok(hashes.into_iter().flat_map(|hash| [hash >> 32, hash & 0xffff_ffff]).collect())
    }
}

/// Each row adds its own random number times its bin's distance from the background, so sparse columns cost only their
/// entries.
fn add_columns(bins: &Bins, first_row: usize, hashes: &mut [u64]) {
    fn weigh<B: Into<u64>>(entries: impl Iterator<Item = (u32, B)>) -> u64 {
        entries.fold(0, |sum, (factor, bin)| sum.wrapping_add(u64::from(factor) * bin.into()))
    }
    const RUN_ROWS: usize = 1 << 14;
    let (draws, first_row) = (draws(), first_row + bins.rows().start);
    let factor = |row: usize| draws.at((first_row + row) as u64) as u32 | 1;
    let schema = bins.schema();
    for run in crate::base::workers::ranges(bins.rows().len(), RUN_ROWS) {
        let factors = Vec::from_iter(run.clone().map(factor));
        let total: u64 = factors.iter().copied().map(u64::from).sum();
        for &column in schema.narrow_columns.iter().chain(&schema.wide_columns) {
            let sum = match bins.column(column) {
                Column::Narrow(bins) => weigh(factors.iter().copied().zip(bins[run.clone()].iter().copied())),
                Column::Wide(bins) => weigh(factors.iter().copied().zip(bins[run.clone()].iter().copied())),
                Column::Sparse(_) => unreachable!("the schema lists the column as dense"),
            };
            hashes[column] =
                hashes[column].wrapping_add(sum).wrapping_sub(total * u64::from(schema.background(column)));
        }
    }
    for &column in &schema.sparse_columns {
        let background = schema.background(column);
        bins.column(column).for_each_entry(background, |row, bin| {
            let distance = u64::from(bin).wrapping_sub(background.into());
            hashes[column] = hashes[column].wrapping_add(u64::from(factor(row)).wrapping_mul(distance));
        });
    }
}
