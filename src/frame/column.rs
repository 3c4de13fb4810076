//! One column, in the pieces that it came in.

use std::sync::Arc;

use super::numbers::{Bits, Masked, Numbers};
use super::reader::Lane;
use crate::base::buffer::try_collect;
use crate::{Error, Result};

/// A row's text, if it has any, or else what is wrong with it.
pub(crate) type Text = std::result::Result<Option<&'static [u8]>, &'static str>;

/// Some neighbouring rows of a column.
pub(crate) enum Chunk {
    Numbers(Arc<dyn Numbers>),
    /// 0 and 1, which as categories are `false` and `true`.
    Truths(Arc<dyn Numbers>),
    Texts {
        len: usize,
        at: Box<dyn Fn(usize) -> Text + Send + Sync>,
    },
    /// Each row has the value at its position in the dictionary.
    Coded {
        positions: Arc<dyn Numbers>,
        dictionary: Box<Self>,
    },
    /// Values that are no features, with the name of their type. They are refused only if they are needed.
    Unreadable(String),
}

impl Chunk {
    pub fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) | Self::Truths(numbers) | Self::Coded { positions: numbers, .. } => numbers.len(),
            Self::Texts { len, .. } => *len,
            Self::Unreadable(_) => 0,
        }
    }

    /// The same, but missing in the rows that are not `present`.
    pub fn masked(self, present: Option<Bits>) -> Self {
        let Some(present) = present else { return self };
        let masked = |numbers| Arc::new(Masked { numbers, present });
        match self {
            Self::Numbers(numbers) => Self::Numbers(masked(numbers)),
            Self::Truths(numbers) => Self::Truths(masked(numbers)),
            Self::Coded { positions, dictionary } => Self::Coded { positions: masked(positions), dictionary },
            Self::Texts { len, at } => {
                Self::Texts { len, at: Box::new(move |row| if present.at(row) { at(row) } else { Ok(None) }) }
            }
            Self::Unreadable(_) => self,
        }
    }
}

/// A column. Its name is "" if it has none.
pub(crate) struct Column {
    pub name: String,
    pub chunks: Vec<Chunk>,
}

impl Column {
    pub(super) fn is_categorical(&self) -> bool {
        matches!(self.chunks.first(), Some(Chunk::Texts { .. } | Chunk::Coded { .. }))
    }

    pub(super) fn has_a_number(&self) -> bool {
        self.chunks.iter().any(|chunk| match chunk {
            Chunk::Numbers(numbers) | Chunk::Truths(numbers) => (0..numbers.len()).any(|row| !numbers.at(row).is_nan()),
            _ => false,
        })
    }

    /// Its numbers where they lie, or `None` if it holds anything else.
    pub(super) fn lane(&self) -> Option<Lane> {
        let numbers = self.chunks.iter().map(|chunk| match chunk {
            Chunk::Numbers(numbers) | Chunk::Truths(numbers) => Some(numbers.clone()),
            _ => None,
        });
        numbers.collect::<Option<_>>().map(Lane::new)
    }

    /// A copy of its numbers.
    pub fn values(&self) -> Result<Vec<f64>> {
        let lane = self.as_numbers(&format!("{:?}", self.name), "numbers were asked for")?;
        let mut values = try_collect(std::iter::repeat_n(0.0, lane.len()))?;
        lane.read(0, &mut values, |numbers, first, out| numbers.read_f64(first, out));
        Ok(values)
    }

    /// Its numbers, also if they are the values of a dictionary. Messages call it `label`, and text is refused with
    /// the `reason`.
    pub(super) fn as_numbers(&self, label: &str, reason: &str) -> Result<Lane> {
        if let Some(lane) = self.lane() {
            return Ok(lane);
        }
        let categories = self.categories(label)?;
        let values = categories.names.iter().map(|name| {
            let text = || Error::Data(format!("column {label} holds text such as {name:?}, but {reason}"));
            super::categories::number_in(name).ok_or_else(text)
        });
        let values = values.collect::<Result<_>>()?;
        Ok(categories.into_lane(values))
    }
}
