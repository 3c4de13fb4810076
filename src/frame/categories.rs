//! The distinct values of a column, by name.

use std::collections::HashMap;
use std::sync::Arc;

use super::column::{Chunk, Column};
use super::numbers::Computed;
use super::reader::Lane;
use crate::base::buffer::{try_collect, try_push, try_with_capacity};
use crate::base::error::ensure;
use crate::{Error, Result};

/// The place of a missing value, which no list of names reaches.
const NOWHERE: u32 = u32::MAX;

/// The place of a dictionary's value that no row has had so far.
const UNMET: u32 = u32::MAX - 1;

/// A column as categories.
pub(super) struct Categories {
    /// Those that occur, as they are met.
    pub names: Vec<String>,
    /// Each row's place among them.
    places: Vec<u32>,
}

impl Categories {
    /// The column, with each name replaced by the one of `values` in its place.
    pub fn into_lane(self, values: Vec<f64>) -> Lane {
        let fits_f32 = values.iter().all(|&value| value.is_nan() || f64::from(value as f32) == value);
        let places = self.places;
        let len = places.len();
        let value = move |row: usize| values.get(places[row] as usize).copied().unwrap_or(f64::NAN);
        Lane::new(vec![Arc::new(Computed { len, fits_f32, value })])
    }
}

impl Column {
    /// Its values as categories. Messages call it `label`.
    pub(super) fn categories(&self, label: &str) -> Result<Categories> {
        let mut places = try_with_capacity(self.chunks.iter().map(Chunk::len).sum())?;
        let mut finder = Finder::default();
        for chunk in &self.chunks {
            finder.add(chunk, &mut places).map_err(|cause| match cause {
                Error::Data(fault) => Error::Data(format!("row {} of column {label} {fault}", places.len())),
                Error::Type(kind) => Error::Type(format!("column {label} holds {kind}, which can't be a feature")),
                other => other,
            })?;
        }
        Ok(Categories { names: finder.names, places })
    }
}

/// The number that a category's name spells, if it spells one.
pub(super) fn number_in(name: &str) -> Option<f64> {
    let truth = name.parse::<bool>().ok().map(f64::from);
    truth.or_else(|| name.parse().ok().filter(|number: &f64| !number.is_nan()))
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Value {
    Text(&'static [u8]),
    Number { bits: u64 },
    Integer(i128),
    Truth(bool),
}

/// Gives each distinct value a place.
#[derive(Default)]
struct Finder {
    places: HashMap<Value, u32>,
    names: Vec<String>,
}

impl Finder {
    /// `places` has room for the rows of `chunk`. A fault in the data is the end of a sentence about the next row.
    fn add(&mut self, chunk: &Chunk, places: &mut Vec<u32>) -> Result<()> {
        match chunk {
            Chunk::Unreadable(kind) => return Err(Error::Type(kind.clone())),
            // Batches may all share one dictionary, so a table of it must not cost more than the rows do.
            Chunk::Coded { positions, dictionary } if dictionary.len() / 16 <= positions.len() => {
                let mut met = try_collect(std::iter::repeat_n(UNMET, dictionary.len()))?;
                for row in 0..positions.len() {
                    let position = position_in(dictionary, positions.at(row))?;
                    if let Some(position) = position.filter(|&position| met[position] == UNMET) {
                        met[position] = self.place_of(value_in(dictionary, position)?)?;
                    }
                    places.push(position.map_or(NOWHERE, |position| met[position]));
                }
            }
            _ => (0..chunk.len()).try_for_each(|row| self.place_of(value_in(chunk, row)?).map(|it| places.push(it)))?,
        }
        Ok(())
    }

    fn place_of(&mut self, value: Option<Value>) -> Result<u32> {
        let Some(value) = value else { return Ok(NOWHERE) };
        if let Some(&place) = self.places.get(&value) {
            return Ok(place);
        }
        let place = self.names.len() as u32;
        let has_room = place < UNMET && self.places.try_reserve(1).is_ok();
        ensure!(has_room, Resources, "there is no room for more than {place} categories");
        let name = match value {
            Value::Text(bytes) => str::from_utf8(bytes).map_err(|_| Error::Data("is not UTF-8".into()))?.into(),
            Value::Number { bits } => f64::from_bits(bits).to_string(),
            Value::Integer(integer) => integer.to_string(),
            Value::Truth(truth) => truth.to_string(),
        };
        try_push(&mut self.names, name)?;
        self.places.insert(value, place);
        Ok(place)
    }
}

fn value_in(chunk: &Chunk, row: usize) -> Result<Option<Value>> {
    let present = |number: f64| Some(number).filter(|number| !number.is_nan());
    Ok(match chunk {
        Chunk::Numbers(numbers) => numbers.long_integer(row).map(Value::Integer).or_else(|| {
            // Adding 0 takes the sign off -0.
            present(numbers.at(row)).map(|number| Value::Number { bits: (number + 0.0).to_bits() })
        }),
        Chunk::Truths(truths) => present(truths.at(row)).map(|truth| Value::Truth(truth == 1.0)),
        Chunk::Texts { at, .. } => at(row).map_err(|fault| Error::Data(fault.into()))?.map(Value::Text),
        Chunk::Coded { positions, dictionary } => match position_in(dictionary, positions.at(row))? {
            Some(position) => value_in(dictionary, position)?,
            None => None,
        },
        Chunk::Unreadable(kind) => return Err(Error::Type(kind.clone())),
    })
}

fn position_in(dictionary: &Chunk, position: f64) -> Result<Option<usize>> {
    if position.is_nan() {
        return Ok(None);
    }
    let len = dictionary.len();
    ensure!((0.0..len as f64).contains(&position), Data, "has the index {position}, in a dictionary of {len}");
    Ok(Some(position as usize))
}
