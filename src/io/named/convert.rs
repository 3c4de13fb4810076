//! One block's fields as numbers. Words get numbers of the block's own, so that threads share nothing.

use std::ops::Range;

use foldhash::HashMap;

use super::field::FieldReader;
use super::{Field, Plan, Records, Row};
use crate::Result;
use crate::base::buffer::try_reserve;
use crate::io::Fault;

/// A plan, with all that it left open settled.
pub(super) struct Scheme<'a> {
    pub plan: &'a Plan,
    /// One for each feature.
    pub codings: Vec<Coding>,
    pub has_classes: bool,
    pub has_text_ids: bool,
    pub fields: FieldReader<'a>,
}

/// How a feature's fields become values. What is known was settled by the training file.
#[derive(Clone, Copy)]
pub(super) enum Coding {
    Numbers { holds_dates: bool, is_known: bool },
    Names { is_guessed: bool },
}

/// The distinct texts of a column in one block, numbered as they are met.
#[derive(Clone, Default)]
pub(super) struct Words(HashMap<Box<str>, Sighting>);

/// A word's number, and where it was first met.
#[derive(Clone, Copy)]
pub(super) struct Sighting {
    number: usize,
    pub row_start: usize,
    pub column: usize,
}

impl Words {
    fn number(&mut self, field: Field, row_start: usize, column: usize) -> usize {
        let (text, number) = (field.text(), self.0.len());
        let known = self.0.get(&*text).map(|sighting| sighting.number);
        known.unwrap_or_else(|| self.0.entry(text.into()).or_insert(Sighting { number, row_start, column }).number)
    }

    /// In the order of their numbers.
    pub fn in_order(&self) -> Vec<(&str, Sighting)> {
        let mut words = Vec::from_iter(self.0.iter().map(|(text, sighting)| (&**text, *sighting)));
        words.sort_unstable_by_key(|(_, sighting)| sighting.number);
        words
    }
}

/// What is read of each row besides its features, row by row.
#[derive(Default)]
pub(super) struct Numbers {
    pub row_starts: Vec<usize>,
    pub labels: Vec<f32>,
    pub weights: Vec<f32>,
    pub query_ids: Vec<u64>,
    pub positions: Vec<u32>,
}

#[derive(Default)]
pub(super) struct Block {
    /// The features, row by row.
    pub values: Vec<f64>,
    pub numbers: Numbers,
    /// One for each feature that has names.
    pub categories: Vec<Words>,
    pub classes: Words,
    pub queries: Words,
    pub has_totals: bool,
}

impl Block {
    pub fn convert(rows: Range<usize>, records: &dyn Records, scheme: &Scheme) -> Result<Self> {
        let named = scheme.codings.iter().filter(|coding| matches!(coding, Coding::Names { .. })).count();
        let mut block = Self { categories: vec![Words::default(); named], ..Self::default() };
        records.for_each_row(rows, &mut |row| {
            try_reserve(&mut block.values, scheme.codings.len())?;
            let added = block.add_features(&row, scheme).and_then(|()| block.add_targets(&row, scheme));
            added.map_err(|(column, fault)| scheme.plan.header.fault_in_field(records, row.start, column, fault))
        })?;
        Ok(block)
    }

    fn add_features(&mut self, row: &Row, scheme: &Scheme) -> std::result::Result<(), (usize, Fault)> {
        let mut categories = self.categories.iter_mut();
        for (&(column, _), coding) in scheme.plan.features.iter().zip(&scheme.codings) {
            self.values.push(match *coding {
                Coding::Numbers { holds_dates, is_known } => {
                    scheme.fields.feature(row.field(column), holds_dates, is_known).map_err(|fault| (column, fault))?
                }
                Coding::Names { .. } => {
                    let words = categories.next().expect("each feature with names has its words");
                    words.number(row.field(column), row.start, column) as f64
                }
            });
        }
        Ok(())
    }

    fn add_targets(&mut self, row: &Row, scheme: &Scheme) -> std::result::Result<(), (usize, Fault)> {
        let (Scheme { plan, fields, .. }, numbers) = (scheme, &mut self.numbers);
        let at = |column| move |fault| (column, fault);
        for (place, &column) in plan.labels.iter().enumerate() {
            let field = row.field(column);
            let label = match scheme.has_classes {
                true => Ok(self.classes.number(field, row.start, column) as f32),
                false => fields.label(field, (place, plan.labels.len()) == (1, 2)),
            };
            numbers.labels.push(label.map_err(at(column))?);
        }
        if let Some(column) = plan.weight {
            numbers.weights.push(fields.weight(row.field(column)).map_err(at(column))?);
        }
        if let Some((column, _)) = plan.query {
            let id = fields.present(row.field(column), "query id").map_err(at(column))?;
            numbers.query_ids.push(self.queries.number(id, row.start, column) as u64);
        }
        if let Some(column) = plan.position {
            numbers.positions.push(fields.position(row.field(column)).map_err(at(column))?);
        }
        numbers.row_starts.push(row.start);
        self.has_totals |= row.total_word().is_some();
        Ok(())
    }
}
