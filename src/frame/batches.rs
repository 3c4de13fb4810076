//! A dataset from frames that come in batches or lie on several workers, with one set of codes for them all.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::matching::{Features, Unseen, label_of};
use super::{CategoryNames, Frame, named, with_categorical};
use crate::base::error::ensure;
use crate::collective::Group;
use crate::{Batch, Batches, Dataset, Error, Matrix, Params, Result};

/// What else is known of a frame's rows.
pub(crate) trait Fields {
    fn with<'a>(&'a self, x: &'a Matrix<'a>) -> Batch<'a>;
}

/// Like [`Batches`], for frames.
pub(crate) trait Frames {
    fn pass(&mut self, visit: &mut dyn FnMut(&Frame, &dyn Fields) -> Result<()>) -> Result<()>;
}

/// The dataset that all the rows would make as one frame, or this worker's shard of it.
///
/// Without a `reference`, it takes one pass more than [`Dataset::from_batches`], to find the categories.
pub(crate) fn dataset_from(
    frames: &mut dyn Frames,
    reference: Option<&Dataset>,
    group: &Group,
    params: &Params,
) -> Result<Dataset> {
    let bin = |frames: &mut dyn Frames, features: &Features, unconfirmed, params: &Params| {
        let mut coded = Coded { frames, features, unconfirmed, threads: params.threads };
        named(Dataset::from_batches(&mut coded, reference, group, params)?, features.names, features.categories)
    };
    let mut make = || {
        if let Some(reference) = reference {
            return bin(frames, &Features::of_dataset(reference), None, params);
        }
        let mut own = Survey::default();
        frames.pass(&mut |frame, _| own.add(frame))?;
        let categories = own.agreed_categories(group)?;
        let names = if own.columns.iter().all(String::is_empty) { Vec::new() } else { own.columns.clone() };
        let features = Features { of: "first batch", count: own.columns.len(), names: &names, categories: &categories };
        bin(frames, &features, Some(own), &with_categorical(params, categories.keys().copied()))
    };
    group.agree(make())
}

/// What a pass over some frames has found.
#[derive(Default, PartialEq)]
struct Survey {
    rows: usize,
    columns: Vec<String>,
    kinds: Kinds,
}

/// A column that is missing throughout a batch may be of any type there, so one batch does not tell.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Kinds {
    categories: BTreeMap<usize, BTreeSet<String>>,
    numeric: BTreeSet<usize>,
}

impl Survey {
    fn add(&mut self, frame: &Frame) -> Result<()> {
        if frame.rows == 0 {
            return Ok(());
        }
        if self.rows == 0 {
            self.columns = frame.columns.iter().map(|column| column.name.clone()).collect();
        }
        let (row, found, first) = (self.rows, frame.cols(), self.columns.len());
        ensure!(found == first, Data, "the batch at row {row} has {found} columns, but the first has {first}");
        for (col, (column, first)) in frame.columns.iter().zip(&self.columns).enumerate() {
            let name = &column.name;
            ensure!(
                name == first,
                Data,
                "the batch at row {row} has the column {name:?} where the first has {first:?}"
            );
            if column.is_categorical() {
                self.kinds.categories.entry(col).or_default().extend(column.categories(&label_of(name, col))?.names);
            } else if !self.kinds.numeric.contains(&col) && column.has_a_number() {
                self.kinds.numeric.insert(col);
            }
        }
        self.rows += frame.rows;
        Ok(())
    }

    /// The names that occur on any worker, in byte order.
    fn agreed_categories(&self, group: &Group) -> Result<CategoryNames> {
        ensure!(self.rows > 0, Data, "the batches have no rows");
        let columns = self.columns.iter().enumerate().map(|(col, name)| format!("{name:?} as column {col}"));
        group.check_same("columns", columns.collect())?;
        let mut all = Kinds::default();
        for kinds in group.gather(&self.kinds)? {
            all.numeric.extend(kinds.numeric);
            kinds.categories.into_iter().for_each(|(col, names)| all.categories.entry(col).or_default().extend(names));
        }
        if let Some(&col) = all.categories.keys().find(|col| all.numeric.contains(col)) {
            let label = label_of(&self.columns[col], col);
            return Err(Error::Data(format!("column {label} holds categories in some batches and numbers in others")));
        }
        Ok(all.categories.into_iter().map(|(col, names)| (col, names.into_iter().collect())).collect())
    }
}

/// Frames as matrices of codes.
struct Coded<'a> {
    frames: &'a mut dyn Frames,
    features: &'a Features<'a>,
    /// What the codes came from, until a pass has found the same. A new category would otherwise pass for missing.
    unconfirmed: Option<Survey>,
    threads: usize,
}

impl Batches for Coded<'_> {
    fn pass(&mut self, visit: &mut dyn FnMut(Batch<'_>) -> Result<()>) -> Result<()> {
        let (first, mut again) = (self.unconfirmed.take(), Survey::default());
        self.frames.pass(&mut |frame, fields| {
            if frame.rows == 0 {
                return Ok(());
            }
            if first.is_some() {
                again.add(frame)?;
            }
            visit(fields.with(&frame.matrix_of(self.features, Unseen::Missing, self.threads)?.0))
        })?;
        let is_same = first.is_none_or(|first| first == again);
        ensure!(is_same, Data, "the batches changed: pass 2 has other rows, columns or categories than the first");
        Ok(())
    }
}
