//! Query ids and positions, as every format writes them.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use super::Fault;
use super::categories::Categories;
use super::names::quoted;
use super::origin::fault_in_file;
use crate::collective::Group;

#[derive(Clone, Debug)]
pub(super) struct QueryIds {
    /// The column's name.
    pub name: String,
    pub ids: Vec<u64>,
    pub are_text: bool,
}

/// Turns query ids into numbers.
pub(super) enum QueryCoder {
    /// A negative id keeps its bits, as it does when a caller of the library casts it.
    Integers {
        /// How each id from 2^63 on was written, as a negative id has the bits of one of those.
        was_negative: HashMap<u64, bool>,
    },
    Text(Categories),
}

impl QueryCoder {
    pub fn integers() -> Self {
        Self::Integers { was_negative: HashMap::new() }
    }

    pub fn code(&mut self, text: &str) -> Result<u64, Fault> {
        match self {
            Self::Text(names) => Ok(names.add(text) as u64),
            Self::Integers { was_negative } => {
                let refusal = |problem| format!("the query id {} {problem}", quoted(text));
                let id = integer(text).ok_or_else(|| refusal("is not a 64-bit integer"))?;
                let (bits, negative) = (id as u64, id < 0);
                if bits >= 1 << 63 && *was_negative.entry(bits).or_insert(negative) != negative {
                    return Err(refusal("has the same 64 bits as an earlier id of the other sign"));
                }
                Ok(bits)
            }
        }
    }

    /// Takes in the ids that the other workers have met in the file at `path`.
    pub fn pool(&mut self, path: &Path, group: &Group) -> crate::Result<()> {
        let was_negative = match self {
            Self::Text(names) => return names.pool(group),
            Self::Integers { was_negative } => was_negative,
        };
        // Every worker looks at every id, so that all refuse the file or none.
        let mut ids = group.gather(&BTreeMap::from_iter(was_negative.drain()))?.into_iter().flatten();
        match ids.find(|&(bits, negative)| *was_negative.entry(bits).or_insert(negative) != negative) {
            Some((bits, _)) => {
                Err(fault_in_file(path, format!("the query ids {bits} and {} have the same 64 bits", bits as i64)))
            }
            None => Ok(()),
        }
    }

    /// Takes each row's code. Text is numbered again, in byte order.
    pub fn finish(self, column_name: &str, mut ids: Vec<u64>) -> QueryIds {
        let are_text = matches!(self, Self::Text(_));
        if let Self::Text(names) = self {
            let (_, places) = names.into_sorted();
            ids.iter_mut().for_each(|id| *id = places[*id as usize] as u64);
        }
        QueryIds { name: column_name.into(), ids, are_text }
    }
}

/// Signed or unsigned, with any fraction of zeros. It never passes through a float, which would merge large ids.
fn integer(text: &str) -> Option<i128> {
    let digits = text.split_once('.').filter(|(_, fraction)| fraction.bytes().all(|digit| digit == b'0'));
    let id = digits.map_or(text, |(whole, _)| whole).parse().ok()?;
    (i64::MIN.into()..=u64::MAX.into()).contains(&id).then_some(id)
}

/// `number`, which the file writes as `text`, as a position.
pub(super) fn position(number: f64, text: &str) -> Result<u32, Fault> {
    let position = number as u32;
    if f64::from(position) != number {
        return Err(format!("the position {} is not a whole number from 0 to {}", quoted(text), u32::MAX));
    }
    Ok(position)
}
