//! A dataset from a source that can show its rows again and again, a batch at a time.

use super::fingerprint::hash_part;
use super::{Dataset, DatasetBuilder};
use crate::base::buffer::try_reserve;
use crate::base::error::ensure;
use crate::collective::Group;
use crate::matrix::Layout;
use crate::{Error, Matrix, Params, Result};

/// Some rows, with what is known of each. A field that is not given is empty, in every batch.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Batch<'a> {
    /// The features.
    pub x: &'a Matrix<'a>,
    /// As for [`Dataset::set_labels`].
    pub labels: &'a [f32],
    /// As for [`Dataset::set_weights`].
    pub weights: &'a [f32],
    /// As for [`Dataset::set_base_scores`].
    pub base_scores: &'a [f64],
    /// A query's rows must follow each other, but may lie in several batches.
    pub query_ids: &'a [u64],
    /// As for [`Dataset::set_positions`].
    pub positions: &'a [u32],
}

impl<'a> Batch<'a> {
    /// Rows that have only features.
    pub fn new(x: &'a Matrix<'a>) -> Self {
        Self { x, labels: &[], weights: &[], base_scores: &[], query_ids: &[], positions: &[] }
    }

    fn field_lens(&self) -> [(&'static str, usize); 5] {
        [
            ("labels", self.labels.len()),
            ("weights", self.weights.len()),
            ("base scores", self.base_scores.len()),
            ("query ids", self.query_ids.len()),
            ("positions", self.positions.len()),
        ]
    }
}

/// A source of rows.
pub trait Batches {
    /// Shows `visit` every batch in order, from the first. Each pass must have the same rows, however they are cut.
    fn pass(&mut self, visit: &mut dyn FnMut(Batch<'_>) -> Result<()>) -> Result<()>;
}

impl Dataset {
    /// The dataset that all the batches' rows would make at once, or this worker's shard of it.
    ///
    /// One pass counts the rows, one samples them unless there is a `reference`, and one bins them. With `cache_dir`,
    /// no more than a batch and a page of features are ever in memory.
    pub fn from_batches(
        batches: &mut dyn Batches,
        reference: Option<&Self>,
        group: &Group,
        params: &Params,
    ) -> Result<Self> {
        let mut make = || {
            let (mut passes, mut fields) = (Passes { batches, first: None, count: 0 }, Gathered::default());
            let Digest { rows, widths, .. } = passes.run(|batch| fields.add(batch))?;
            let Some(Widths { features, .. }) = widths else {
                return Err(Error::Data("the batches have no rows".into()));
            };
            let mut builder = DatasetBuilder::for_shard(rows, features, reference, group, params)?;
            if reference.is_none() {
                passes.run(|batch| builder.sample(batch.x))?;
            }
            passes.run(|batch| builder.push(batch.x))?;
            fields.hand_to(builder.finish()?)
        };
        group.agree(make())
    }
}

/// Holds each pass to what the first gave.
struct Passes<'a> {
    batches: &'a mut dyn Batches,
    first: Option<Digest>,
    count: usize,
}

impl Passes<'_> {
    fn run(&mut self, mut visit: impl FnMut(&Batch) -> Result<()>) -> Result<Digest> {
        self.count += 1;
        let (first, count) = (self.first, self.count);
        let changed = |how: String| Error::Data(format!("the batches changed: pass {count} has {how} than the first"));
        let mut digest = Digest { widths: first.and_then(|first| first.widths), ..Digest::default() };
        self.batches.pass(&mut |batch| {
            if batch.x.rows() == 0 {
                return Ok(());
            }
            digest.add(&batch)?;
            match first.is_some_and(|first| digest.rows > first.rows) {
                true => Err(changed("more rows".into())),
                false => visit(&batch),
            }
        })?;
        match *self.first.get_or_insert(digest) {
            first if first.rows != digest.rows => Err(changed(format!("{} rows, fewer", digest.rows))),
            first if first.hashes != digest.hashes => Err(changed("other values".into())),
            _ => Ok(digest),
        }
    }
}

/// What a pass has shown so far.
#[derive(Clone, Copy, Default)]
struct Digest {
    rows: usize,
    widths: Option<Widths>,
    /// Of the features, and of each field.
    hashes: [u64; 6],
}

/// The values that each row has.
#[derive(Clone, Copy)]
struct Widths {
    features: usize,
    fields: [usize; 5],
}

impl Digest {
    fn add(&mut self, batch: &Batch) -> Result<()> {
        let ([rows, cols], first) = (batch.x.shape(), self.rows);
        let own = Widths { features: cols, fields: batch.field_lens().map(|(_, len)| len.div_ceil(rows)) };
        let Widths { features, fields } = *self.widths.get_or_insert(own);
        ensure!(cols == features, Data, "the batch at row {first} has {cols} columns, but the first has {features}");
        for ((noun, len), width) in batch.field_lens().into_iter().zip(fields) {
            let needed = rows * width;
            ensure!(
                len == needed,
                Data,
                "the batch at row {first} has {len} {noun}, but its {rows} rows need {needed}"
            );
        }
        let hashes = [
            hash_features(batch.x, first)?,
            hash_part(first * fields[0], batch.labels.iter().map(|label| label.to_bits().into())),
            hash_part(first * fields[1], batch.weights.iter().map(|weight| weight.to_bits().into())),
            hash_part(first * fields[2], batch.base_scores.iter().map(|score| score.to_bits())),
            hash_part(first * fields[3], batch.query_ids.iter().copied()),
            hash_part(first * fields[4], batch.positions.iter().map(|&position| position.into())),
        ];
        self.hashes.iter_mut().zip(hashes).for_each(|(sum, hash)| *sum = sum.wrapping_add(hash));
        self.rows += rows;
        Ok(())
    }
}

/// A batch's part in a hash of all the rows' features, which is the wrapping sum of the parts.
#[doc(hidden)]
pub fn hash_features(x: &Matrix, first_row: usize) -> Result<u64> {
    // Cheap enough to keep up with memory. Zero adds nothing, so a row may be dense in one pass and sparse in another.
    let add = |sum: u64, (col, value): (usize, f64)| {
        let (bits, factor) = (value.to_bits(), (col as u32).wrapping_mul(0x9e37_79b9) >> 1 | 1);
        sum.wrapping_add(u64::from((bits ^ bits >> 32) as u32) * u64::from(factor ^ factor >> 15 << 1))
    };
    let (layout, mut reader, mut entries) = (x.layout()?, x.row_reader(0.0)?, Vec::new());
    let hash_row = |row| match layout {
        Layout::Dense(_) => reader.read(row).iter().copied().enumerate().fold(0, add),
        Layout::Csr(csr) => {
            csr.read_row(row, &mut entries);
            entries.iter().copied().fold(0, add)
        }
    };
    Ok(hash_part(first_row, (0..x.rows()).map(hash_row)))
}

/// The fields of all the batches.
#[derive(Default)]
struct Gathered {
    labels: Vec<f32>,
    weights: Vec<f32>,
    base_scores: Vec<f64>,
    query_ids: Vec<u64>,
    positions: Vec<u32>,
}

impl Gathered {
    fn add(&mut self, batch: &Batch) -> Result<()> {
        fn append<T: Copy>(all: &mut Vec<T>, more: &[T]) -> Result<()> {
            try_reserve(all, more.len()).map(|()| all.extend_from_slice(more))
        }
        append(&mut self.labels, batch.labels)?;
        append(&mut self.weights, batch.weights)?;
        append(&mut self.base_scores, batch.base_scores)?;
        append(&mut self.query_ids, batch.query_ids)?;
        append(&mut self.positions, batch.positions)
    }

    fn hand_to(self, mut data: Dataset) -> Result<Dataset> {
        check_together(&self.query_ids)?;
        data.set_if_any(self.labels, Dataset::set_labels)?;
        data.set_if_any(self.weights, Dataset::set_weights)?;
        data.set_if_any(self.base_scores, Dataset::set_base_scores)?;
        data.set_if_any(self.query_ids, Dataset::set_query_ids)?;
        data.set_if_any(self.positions, Dataset::set_positions).map(|()| data)
    }
}

/// Refuses a query whose rows don't follow each other.
fn check_together(query_ids: &[u64]) -> Result<()> {
    let (mut seen, mut row) = (foldhash::HashSet::default(), 0);
    for run in query_ids.chunk_by(|a, b| a == b) {
        let id = run[0];
        ensure!(seen.insert(id), Data, "query {id} is scattered: it comes again at row {row}; sort the rows by query");
        row += run.len();
    }
    Ok(())
}
