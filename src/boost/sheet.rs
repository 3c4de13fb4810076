//! One dataset's raw scores, and how they follow from the ledger.

use std::iter::repeat;

use ndarray::ArrayView2;

use super::dropout::Dropped;
use super::ledger::Ledger;
use crate::base::buffer::{Buffer, HUGE_PAGE};
use crate::base::error::ensure;
use crate::base::workers::Workers;
use crate::dataset::Targets;
use crate::gpu::Mirrored;
use crate::learn::Replayer;
use crate::matrix::Layout;
use crate::simd::Isa;
use crate::{Dataset, Error, Forest, Matrix, Model, PredictParams, Result, Tree};

/// Every array here is outputs by rows.
pub(super) struct Sheet {
    pub targets: Targets,
    pub replayer: Replayer,
    isa: Isa,
    pub scores: Mirrored,
    /// The scores that a round corrects, when those are not [`Self::scores`]. Empty until it is needed.
    pub basis: Buffer<f64>,
    /// The scores before the first record, if they took values that the dataset does not keep.
    pub origin: Option<Buffer<f64>>,
}

impl Sheet {
    /// A sheet with no scores yet.
    pub fn new(data: &Dataset, targets: Targets, isa: Isa, threads: usize) -> Self {
        let (scores, basis) = (Mirrored::default(), Buffer::Heap(Vec::new()));
        Self { targets, replayer: Replayer::new(data, isa, threads), isa, scores, basis, origin: None }
    }

    pub fn data(&self) -> &Dataset {
        self.replayer.data()
    }

    /// The scores that a round corrects.
    pub fn to_correct(&self, has_basis: bool) -> Result<&[f64]> {
        if has_basis { Ok(&self.basis) } else { self.scores.read() }
    }

    /// One of its arrays, as rows by outputs.
    pub fn view<'a>(&self, scores: &'a [f64]) -> ArrayView2<'a, f64> {
        let rows = self.data().rows();
        ArrayView2::from_shape((scores.len() / rows, rows), scores).expect("each output has every row").reversed_axes()
    }

    /// Scores a ledger that has no records. `values` serve if the dataset can't do that alone.
    pub fn start(&mut self, ledger: &Ledger, values: Option<&Matrix>, workers: &Workers) -> Result<()> {
        if let Some(values) = values {
            check_shape(values, self.data())?;
            if self.data().values().is_none() && !self.fits_bins(ledger) {
                self.origin = Some(self.by_values(&ledger.forest, values, workers)?);
            }
        }
        self.scores = self.replayed(ledger, 0, workers)?.into();
        Ok(())
    }

    /// The scores after the first `records`, bit for bit as they were then.
    pub fn replayed(&mut self, ledger: &Ledger, records: usize, workers: &Workers) -> Result<Buffer<f64>> {
        let (trees, mut scores) = (&ledger.forest.trees, self.before_records(ledger, workers)?);
        let (mut added, mut decay) = (ledger.inherited, vec![1.0; trees.len()]);
        for (index, record) in ledger.records[..records].iter().enumerate() {
            if let Some(dropped) = &record.dropped {
                let due = ledger.trees_after(index);
                self.replayer.add(workers, unweighted(&trees[added..due]), &mut scores)?;
                dropped.thin(trees, &decay, &mut self.replayer, &scores, &mut self.basis, workers)?;
                dropped.blend(&self.basis, &mut scores);
                dropped.shrink(&mut decay);
                added = due;
            }
        }
        self.replayer.add(workers, unweighted(&trees[added..ledger.trees_after(records)]), &mut scores)?;
        Ok(scores)
    }

    /// Catches up with the round that has been grown but has no record yet.
    pub fn add_round(&mut self, ledger: &Ledger, dropped: Option<&Dropped>, workers: &Workers) -> Result<()> {
        if let Some(dropped) = dropped {
            self.thin(ledger, dropped, workers)?;
            dropped.blend(&self.basis, self.scores.write()?);
        }
        self.replayer.add(workers, unweighted(&ledger.forest.trees[ledger.settled_trees()..]), self.scores.write()?)
    }

    /// Sets the basis to the scores without the `dropped` trees.
    pub fn thin(&mut self, ledger: &Ledger, dropped: &Dropped, workers: &Workers) -> Result<()> {
        let decay = ledger.decay_after(ledger.records.len());
        dropped.thin(&ledger.forest.trees, &decay, &mut self.replayer, self.scores.read()?, &mut self.basis, workers)
    }

    /// The base scores, if there are any, plus one constant for each output.
    pub fn constant_scores(&self, constants: &[f64], workers: &Workers) -> Result<Buffer<f64>> {
        let (rows, outputs) = (self.data().rows(), constants.len());
        let given = self.targets.base_scores.as_ref().map_or(outputs, |base_scores| base_scores.len() / rows);
        ensure!(given == outputs, Data, "each row has {given} base scores, but the model has {outputs} outputs");
        let mut scores = Buffer::zeroed(rows.saturating_mul(outputs))?;
        // Most of the cost is the system's, of finding fresh pages.
        let of_outputs = scores.chunks_mut(rows).zip(constants);
        let runs = of_outputs
            .flat_map(|(scores, &constant)| scores.chunks_mut(HUGE_PAGE / size_of::<f64>()).zip(repeat(constant)));
        workers.map(runs, |(scores, constant)| scores.fill(constant));
        if let Some(base_scores) = &self.targets.base_scores {
            add_transposed(base_scores, &mut scores, outputs);
        }
        Ok(scores)
    }

    fn reads_absent_like(&self, forest: &Forest) -> bool {
        forest.absent_is_missing == self.data().schema().absent_is_missing()
    }

    fn fits_bins(&self, Ledger { forest, inherited, .. }: &Ledger) -> bool {
        self.reads_absent_like(forest)
            && forest.coefficients.is_empty()
            && forest.trees[..*inherited].iter().all(|tree| self.replayer.can_add(tree))
    }

    fn before_records(&mut self, ledger: &Ledger, workers: &Workers) -> Result<Buffer<f64>> {
        if let Some(origin) = &self.origin {
            return Buffer::copy_of(origin);
        }
        if !self.fits_bins(ledger) {
            let mut forest = ledger.forest.clone();
            forest.trees.truncate(ledger.inherited);
            return self.by_values(&forest, &self.data().values().ok_or_else(needs_values)?, workers);
        }
        let mut scores = self.constant_scores(&ledger.forest.starting_scores, workers)?;
        self.replayer.add(workers, unweighted(&ledger.forest.trees[..ledger.inherited]), &mut scores)?;
        Ok(scores)
    }

    fn by_values(&self, forest: &Forest, values: &Matrix, workers: &Workers) -> Result<Buffer<f64>> {
        // New trees would be grown on other values than the model that they join reads.
        let (is_dense, needed) = (matches!(values.layout()?, Layout::Dense(_)), forest.absent_is_missing);
        ensure!(
            is_dense || self.reads_absent_like(forest),
            Parameter,
            "the model needs sparse data to be binned with absent_is_missing={needed}"
        );
        let params = PredictParams { raw: true, threads: workers.count(), ..PredictParams::default() };
        let predicted = Model::try_compile(forest.clone(), self.isa)?.predict(values, &params)?;
        let mut scores = self.constant_scores(&vec![0.0; forest.outputs()], workers)?;
        add_transposed(predicted.as_slice().expect("predictions are row-major"), &mut scores, forest.outputs());
        Ok(scores)
    }
}

/// Refuses `values` that `data` can't have been made from.
pub(super) fn check_shape(values: &Matrix, data: &Dataset) -> Result<()> {
    let (given, expected) = ([values.rows(), values.cols()], [data.rows(), data.features()]);
    ensure!(given == expected, Argument, "the values have the shape {given:?}, but the dataset has {expected:?}");
    Ok(())
}

pub(super) fn needs_values() -> Error {
    let cause = "the model can't be scored from the dataset's bins alone";
    Error::Data(format!("{cause}; make the dataset with keep_values=true, or give the values that it was made from"))
}

fn unweighted(trees: &[Tree]) -> impl Iterator<Item = (&Tree, f64)> {
    trees.iter().map(|tree| (tree, 1.0))
}

pub(super) fn add_transposed(by_row: &[f64], scores: &mut [f64], outputs: usize) {
    for (output, scores) in scores.chunks_mut(by_row.len() / outputs).enumerate() {
        scores.iter_mut().zip(by_row[output..].iter().step_by(outputs)).for_each(|(score, more)| *score += more);
    }
}
