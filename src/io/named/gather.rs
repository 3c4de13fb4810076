//! Joining blocks into a table, with one numbering of the words for them all.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::Records;
use super::cell::{Cell, is_among, is_missing};
use super::convert::{Block, Coding, Numbers, Scheme, Words};
use super::field::Read;
use super::plan::{Expected, ExpectedClasses};
use crate::Result;
use crate::collective::Group;
use crate::io::categories::{Categories, KnownCategories};
use crate::io::classes::ClassCoder;
use crate::io::queries::QueryCoder;
use crate::io::share::Pile;
use crate::io::table::Weights;
use crate::io::values::{Values, append};
use crate::io::{Labels, Share, Table};

pub(super) struct Gatherer<'a> {
    scheme: &'a Scheme<'a>,
    /// The targets of all the rows, and the starts of those in the latest section.
    numbers: Numbers,
    pile: Pile,
    rows: usize,
    categories: Vec<CategoryCoder<'a>>,
    classes: ClassCoder,
    queries: QueryCoder,
    has_totals: bool,
}

impl<'a> Gatherer<'a> {
    pub fn new(scheme: &'a Scheme<'a>, folder: Option<&Path>) -> Result<Self> {
        let coder = |(feature, (coding, (_, expected))): (usize, (&Coding, &'a (usize, Expected)))| {
            let (known, grows) = match expected {
                Expected::Names { known, grows } => (Some(known), *grows),
                _ => (None, true),
            };
            let new = grows.then(Categories::default);
            matches!(coding, Coding::Names { .. }).then_some(CategoryCoder { feature, known, new })
        };
        Ok(Self {
            scheme,
            numbers: Numbers::default(),
            pile: Pile::new(Values::dense(scheme.codings.len()), folder)?,
            rows: 0,
            categories: scheme.codings.iter().zip(&scheme.plan.features).enumerate().filter_map(coder).collect(),
            classes: match &scheme.plan.classes {
                ExpectedClasses::Known(classes) => ClassCoder::known(classes),
                ExpectedClasses::Words { is_literal, .. } => ClassCoder::new(*is_literal),
                _ => ClassCoder::default(),
            },
            queries: if scheme.has_text_ids { QueryCoder::Text(Categories::default()) } else { QueryCoder::integers() },
            has_totals: false,
        })
    }

    pub fn add(&mut self, records: &dyn Records, block: Block) -> Result<()> {
        let (scheme, mut numbers) = (self.scheme, block.numbers);
        let mut tables = Vec::new();
        for (coder, words) in self.categories.iter_mut().zip(&block.categories) {
            let codes = codes_of(words, scheme, records, |text| coder.code(text, &scheme.fields.options.missing))?;
            tables.push((coder.feature, codes));
        }
        let (rows, width) = (numbers.row_starts.len(), scheme.codings.len());
        let mut values = Values { rows, entries: block.values, ..Values::dense(width) };
        values.recode(&tables);
        if scheme.has_classes {
            let codes = codes_of(&block.classes, scheme, records, |text| {
                self.classes.code(text, &scheme.fields.options.missing)
            })?;
            numbers.labels.iter_mut().for_each(|label| *label = codes[*label as usize]);
        }
        let advice = |fault| format!("{fault}. To read the ids as text, name the column with --text");
        let ids = codes_of(&block.queries, scheme, records, |text| self.queries.code(text).map_err(advice))?;
        numbers.query_ids.iter_mut().for_each(|id| *id = ids[*id as usize]);
        self.has_totals |= block.has_totals;
        self.rows += rows;
        self.pile.latest.values.append(&values).and_then(|()| self.numbers.append(&numbers))
    }

    pub fn end_section(&mut self, records: &dyn Records) -> Result<()> {
        self.pile.end_section(&records.origin(std::mem::take(&mut self.numbers.row_starts)).lines)
    }

    /// Also says whether no row began like a row of totals, and all that was guessed to be text is words.
    pub fn finish(mut self, group: &Group) -> Result<(Share, bool)> {
        let (Scheme { plan, codings, .. }, header) = (self.scheme, &self.scheme.plan.header);
        let Numbers { mut labels, weights, query_ids, positions, .. } = self.numbers;
        self.categories.iter_mut().filter_map(|coder| coder.new.as_mut()).try_for_each(|new| new.pool(group))?;
        if self.scheme.has_classes {
            self.classes.pool(&labels, group)?;
        }
        self.queries.pool(&header.path, group)?;
        let are_words = |names: &[String]| names.iter().all(|name| Cell::of(name, &[]) == Cell::Word);
        let (mut category_names, mut tables, mut is_plain) = (BTreeMap::new(), Vec::new(), !group.any(self.has_totals));
        for coder in self.categories {
            let (feature, (names, codes)) = (coder.feature, coder.finish());
            is_plain &= !matches!(codings[feature], Coding::Names { is_guessed: true }) || are_words(&names);
            tables.extend(codes.map(|codes| (feature, codes)));
            category_names.insert(feature, names);
        }
        let positive =
            if let ExpectedClasses::Words { positive, .. } = &plan.classes { positive.as_deref() } else { None };
        let classes = self.scheme.has_classes.then(|| self.classes.finish(positive, &mut labels));
        let (classes, merged_labels) = classes.transpose().map_err(|fault| header.fault(fault))?.unzip();
        is_plain &= !matches!(plan.classes, ExpectedClasses::Anything) || classes.iter().all(|it| are_words(&it.names));
        let names = Vec::from_iter(plan.labels.iter().map(|&column| header.name(column)));
        let table = Table {
            feature_names: plan.feature_names.clone(),
            category_names,
            values: Values::absent(self.rows),
            labels: (!names.is_empty()).then_some(Labels { names, values: labels, classes }),
            signed_labels: false,
            merged_labels: merged_labels.flatten(),
            weights: plan.weight.map(|column| Weights { name: header.name(column), values: weights }),
            queries: plan.query.map(|(column, _)| self.queries.finish(&header.name(column), query_ids)),
            positions: plan.position.map(|_| positions),
            origin: header.origin(Vec::new()),
        };
        Ok((Share::new(table, self.pile.finish(tables.into()), group)?, is_plain))
    }
}

impl Numbers {
    fn append(&mut self, more: &Self) -> Result<()> {
        append(&mut self.row_starts, &more.row_starts)?;
        append(&mut self.labels, &more.labels)?;
        append(&mut self.weights, &more.weights)?;
        append(&mut self.query_ids, &more.query_ids)?;
        append(&mut self.positions, &more.positions)
    }
}

/// The code of each of a block's `words`. One that is refused is named where it was first met.
fn codes_of<T>(
    words: &Words,
    scheme: &Scheme,
    records: &dyn Records,
    mut code: impl FnMut(&str) -> Read<T>,
) -> Result<Vec<T>> {
    let header = &scheme.plan.header;
    (words.in_order().into_iter())
        .map(|(text, met)| code(text).map_err(|fault| header.fault_in_field(records, met.row_start, met.column, fault)))
        .collect()
}

struct CategoryCoder<'a> {
    feature: usize,
    known: Option<&'a KnownCategories>,
    /// Those that are numbered after the known ones, if any are.
    new: Option<Categories>,
}

impl CategoryCoder<'_> {
    fn known_names(&self) -> Arc<[String]> {
        self.known.map(|known| known.names.clone()).unwrap_or_default()
    }

    /// A model may have a category named NA or None, so only the user's words for `missing` come before its names.
    fn code(&mut self, text: &str, missing: &[String]) -> Read<f64> {
        let known = self.known.filter(|_| !is_among(text, missing)).map_or(Ok(f64::NAN), |known| known.code(text))?;
        let first_new = self.known.map_or(0, |known| known.names.len());
        match &mut self.new {
            Some(new) if known.is_nan() && !is_missing(text, missing) => Ok((first_new + new.add(text)) as f64),
            _ => Ok(known),
        }
    }

    /// All the names, the new ones in byte order, and what each code becomes if there are such.
    fn finish(self) -> (Arc<[String]>, Option<Vec<f64>>) {
        let known = self.known_names();
        let Some((names, places)) = self.new.map(Categories::into_sorted) else { return (known, None) };
        let codes = (0..known.len()).chain(places.into_iter().map(|place| known.len() + place));
        (known.iter().cloned().chain(names).collect(), Some(codes.map(|code| code as f64).collect()))
    }
}
