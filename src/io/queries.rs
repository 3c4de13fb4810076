//! Query ids and positions, as every format writes them.

use std::collections::HashMap;

use super::Fault;
use super::categories::Categories;
use super::names::quoted;

#[derive(Clone, Debug)]
pub(super) struct QueryIds {
    /// The column's name.
    pub name: String,
    pub ids: Vec<u64>,
    pub are_text: bool,
}

/// Collects one query id a row.
pub(super) enum QueryCoder {
    /// A negative id keeps its bits, as it does when a caller of the library casts it.
    Integers {
        ids: Vec<u64>,
        /// How each id from 2^63 on was written, as a negative id has the bits of one of those.
        was_negative: HashMap<u64, bool>,
    },
    Text {
        names: Categories,
        codes: Vec<f64>,
    },
}

impl QueryCoder {
    pub fn integers() -> Self {
        Self::Integers { ids: Vec::new(), was_negative: HashMap::new() }
    }

    pub fn text() -> Self {
        Self::Text { names: Categories::default(), codes: Vec::new() }
    }

    pub fn add(&mut self, text: &str) -> Result<(), Fault> {
        match self {
            Self::Text { names, codes } => codes.push(names.add(text)),
            Self::Integers { ids, was_negative } => {
                let refusal = |problem| format!("the query id {} {problem}", quoted(text));
                let id = integer(text).ok_or_else(|| refusal("is not a 64-bit integer"))?;
                let (bits, negative) = (id as u64, id < 0);
                if bits >= 1 << 63 && *was_negative.entry(bits).or_insert(negative) != negative {
                    return Err(refusal("has the same 64 bits as an earlier id of the other sign"));
                }
                ids.push(bits);
            }
        }
        Ok(())
    }

    /// Text is numbered in byte order.
    pub fn finish(self, column_name: &str) -> QueryIds {
        let name = column_name.into();
        match self {
            Self::Integers { ids, .. } => QueryIds { name, ids, are_text: false },
            Self::Text { names, mut codes } => {
                names.into_sorted(&mut codes);
                QueryIds { name, ids: codes.into_iter().map(|code| code as u64).collect(), are_text: true }
            }
        }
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
