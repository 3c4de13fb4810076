//! A dataset whose rows are pushed, in blocks that may come in any order.

use std::collections::BTreeMap;

use ferroboost::internals::{ensure, try_zeroed};
use ferroboost::{DatasetBuilder, Error, Matrix, Result};

use super::bins::storage;
use super::fields::{clean, clean_score};
use super::{Data, Fields, Layout, Metadata};
use crate::config::Config;

pub(super) struct Filling {
    builder: DatasetBuilder,
    /// The rows that the builder has had, which takes them in order.
    done: usize,
    /// Copies of the blocks that came early, by their first row.
    early: BTreeMap<usize, Matrix<'static>>,
    /// For each row, or none.
    query_ids: Vec<i32>,
    waits: bool,
}

impl Data {
    pub fn empty(mut layout: Layout, rows: usize, config: &Config) -> Result<Self> {
        let (fields, mut params) = (Fields::new(rows)?, storage(config));
        layout.keeps_values |= config.flag("linear_tree");
        params.storage.keep_values = layout.keeps_values;
        let builder = DatasetBuilder::with_reference(rows, &layout.bins, &params)?;
        let filling = Filling { builder, done: 0, early: BTreeMap::new(), query_ids: Vec::new(), waits: false };
        Ok(Self { layout, filling: Some(filling), fields })
    }

    fn filling(&mut self) -> Result<&mut Filling> {
        self.filling.as_mut().ok_or_else(|| Error::State("the Dataset is finished, and takes no more rows".into()))
    }

    /// Makes room for the fields that pushes will bring, with initial scores for so many `classes`.
    pub fn expect_fields(&mut self, weights: bool, classes: usize, queries: bool) -> Result<()> {
        let rows = self.rows();
        if queries && self.filling()?.query_ids.is_empty() {
            self.filling()?.query_ids = try_zeroed(rows)?;
        }
        if weights && self.fields.weights.is_empty() {
            self.fields.weights = try_zeroed(rows)?;
        }
        if classes > 0 && self.fields.init_scores.len() != rows.saturating_mul(classes) {
            self.fields.init_scores = try_zeroed(rows.saturating_mul(classes))?;
        }
        Ok(())
    }

    /// Whether the last row leaves it open, until [`Self::finish`].
    pub fn set_waits(&mut self, waits: bool) {
        self.filling.iter_mut().for_each(|filling| filling.waits = waits);
    }

    pub fn push(&mut self, block: &Matrix, first: usize, metadata: Option<Metadata>) -> Result<()> {
        let (rows, features, end) = (self.rows(), self.layout.features(), first.saturating_add(block.rows()));
        let filling = self.filling()?;
        ensure!(end <= rows, Argument, "the rows from {first} to {end} were pushed, but the Dataset has {rows}");
        if block.rows() == 0 {
            return Ok(());
        }
        let taken_to = filling.early.range(..end).next_back().map_or(filling.done, |(start, it)| start + it.rows());
        ensure!(first >= taken_to, Argument, "some of the rows from {first} to {end} have been pushed already");
        let block = super::with_width(block, features)?;
        metadata.map_or(Ok(()), |metadata| self.put_metadata(first, &metadata))?;
        let filling = self.filling()?;
        if first > filling.done {
            filling.early.insert(first, block.owned()?);
            return Ok(());
        }
        let mut next = Some(block);
        while let Some(block) = next {
            filling.builder.push(&block)?;
            filling.done += block.rows();
            next = filling.early.remove(&filling.done);
        }
        if filling.done == rows && !filling.waits { self.finish() } else { Ok(()) }
    }

    fn put_metadata(&mut self, first: usize, metadata: &Metadata) -> Result<()> {
        let (rows, Metadata { labels, weights, init_scores, query_ids }) = (self.rows(), *metadata);
        self.expect_fields(!weights.is_empty(), 0, !query_ids.is_empty())?;
        for (field, values) in [(&mut self.fields.labels, labels), (&mut self.fields.weights, weights)] {
            field.iter_mut().skip(first).zip(values).for_each(|(slot, &value)| *slot = clean(value));
        }
        for (field, scores) in self.fields.init_scores.chunks_mut(rows).zip(init_scores.chunks(labels.len())) {
            field[first..].iter_mut().zip(scores).for_each(|(slot, &score)| *slot = clean_score(score));
        }
        self.filling()?.query_ids.iter_mut().skip(first).zip(query_ids).for_each(|(slot, &id)| *slot = id);
        Ok(())
    }

    pub fn finish(&mut self) -> Result<()> {
        let Some(filling) = &mut self.filling else { return Ok(()) };
        self.layout.bins = filling.builder.finish()?;
        let ids = std::mem::take(&mut filling.query_ids);
        self.filling = None;
        if ids.is_empty() { Ok(()) } else { self.fields.set_query_ids(&ids) }
    }
}
