//! Reading back, copying and storing what a dataset knows about each row besides its features.
//!
//! Fields come in only through their setters, so a subset and a file are checked as a caller's arrays are.

use bytemuck::Pod;

use super::Dataset;
use super::fields::Fields;
use super::stored::{Reader, Sink};
use super::targets::PerRow;
use crate::Result;
use crate::base::buffer::{try_collect, try_with_capacity};

impl Dataset {
    /// The labels, row by row. Like the other fields, they are empty unless they were set.
    pub fn labels(&self) -> &[f32] {
        or_empty(&self.fields.labels)
    }

    /// Each row's weight.
    pub fn weights(&self) -> &[f32] {
        or_empty(&self.fields.weights)
    }

    /// The base scores, row by row.
    pub fn base_scores(&self) -> &[f64] {
        or_empty(&self.fields.base_scores)
    }

    /// Where each row was shown.
    pub fn positions(&self) -> &[u32] {
        or_empty(&self.fields.positions)
    }

    /// Each row's query id.
    pub fn query_ids(&self) -> Result<Vec<u64>> {
        try_collect(self.each_query_id())
    }

    fn each_query_id(&self) -> impl ExactSizeIterator<Item = u64> {
        let queries = self.fields.queries.as_deref();
        (0..queries.map_or(0, |_| self.rows)).map(move |row| queries.map_or(0, |queries| queries.id_of_row(row)))
    }

    /// Gives each row the fields that `source` has for its place in `rows`.
    pub(super) fn pick_fields(&mut self, source: &Self, rows: &[usize]) -> Result<()> {
        let Fields { labels, weights, base_scores, queries: _, positions } = &source.fields;
        let picker = Picker { rows, of: source.rows };
        self.set_if_any(picker.pick(or_empty(labels))?, Self::set_labels)?;
        self.set_if_any(picker.pick(or_empty(weights))?, Self::set_weights)?;
        self.set_if_any(picker.pick(or_empty(base_scores))?, Self::set_base_scores)?;
        self.set_if_any(picker.pick(&source.query_ids()?)?, Self::set_query_ids)?;
        self.set_if_any(picker.pick(or_empty(positions))?, Self::set_positions)
    }

    pub(super) fn write_fields(&self, sink: &mut impl Sink) {
        let Fields { labels, weights, base_scores, queries: _, positions } = &self.fields;
        sink.numbers(or_empty(labels));
        sink.numbers(or_empty(weights));
        sink.numbers(or_empty(base_scores));
        sink.each(self.each_query_id());
        sink.numbers(or_empty(positions));
    }

    pub(super) fn read_fields(&mut self, reader: &mut Reader) -> Result<()> {
        self.set_if_any(reader.numbers()?, Self::set_labels)?;
        self.set_if_any(reader.numbers()?, Self::set_weights)?;
        self.set_if_any(reader.numbers()?, Self::set_base_scores)?;
        self.set_if_any(reader.numbers()?, Self::set_query_ids)?;
        self.set_if_any(reader.numbers()?, Self::set_positions)
    }

    pub(super) fn set_if_any<T>(&mut self, values: Vec<T>, set: fn(&mut Self, &[T]) -> Result<()>) -> Result<()> {
        if values.is_empty() { Ok(()) } else { set(self, &values) }
    }
}

/// Some `rows`, `of` so many.
struct Picker<'a> {
    rows: &'a [usize],
    of: usize,
}

impl Picker<'_> {
    /// The rows' part of a field that has any number of values a row, or none.
    fn pick<T: Copy>(&self, field: &[T]) -> Result<Vec<T>> {
        let width = field.len() / self.of;
        let mut picked = try_with_capacity(self.rows.len().saturating_mul(width))?;
        self.rows.iter().for_each(|&row| picked.extend_from_slice(&field[row * width..][..width]));
        Ok(picked)
    }
}

fn or_empty<T: Pod>(field: &Option<PerRow<T>>) -> &[T] {
    field.as_ref().map_or(&[], |values| values)
}
