//! Lists and named fields of nodes or of data.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::{Module, check_name};
use crate::base::error::ensure;
use crate::base::limits::MAX_GRAPH_NESTING;
use crate::{Error, Matrix, Result};

/// One thing, or lists and named fields of things.
#[derive(Clone, Debug, PartialEq)]
pub enum Nested<T> {
    /// Data that is not given, or the gradient of an input that gets none.
    Absent,
    /// One thing.
    Leaf(T),
    /// Several, told apart by their order.
    List(Vec<Self>),
    /// Several, told apart by their names.
    Fields(Vec<(String, Self)>),
}

impl<'a> From<&'a Module> for Nested<&'a Module> {
    fn from(node: &'a Module) -> Self {
        Self::Leaf(node)
    }
}

impl<'a, 'b> From<&'a Matrix<'b>> for Nested<&'a Matrix<'b>> {
    fn from(data: &'a Matrix<'b>) -> Self {
        Self::Leaf(data)
    }
}

impl<T> Nested<T> {
    /// A list of leaves, or of nested things.
    pub fn list(items: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }

    /// Named leaves, or named nested things.
    pub fn fields<'a>(fields: impl IntoIterator<Item = (&'a str, impl Into<Self>)>) -> Self {
        Self::Fields(fields.into_iter().map(|(name, it)| (name.into(), it.into())).collect())
    }

    /// The one thing that it is.
    pub fn into_leaf(self) -> Result<T> {
        match self {
            Self::Leaf(leaf) => Ok(leaf),
            other => Err(Error::Shape(format!("there is {}, not one value", other.describe()))),
        }
    }

    /// Its leaves in order, with `None` for each that is absent.
    pub fn into_leaves(self) -> Vec<Option<T>> {
        let (mut leaves, mut waiting) = (Vec::new(), vec![self]);
        while let Some(next) = waiting.pop() {
            match next {
                Self::Absent => leaves.push(None),
                Self::Leaf(leaf) => leaves.push(Some(leaf)),
                Self::List(items) => waiting.extend(items.into_iter().rev()),
                Self::Fields(fields) => waiting.extend(fields.into_iter().rev().map(|(_, it)| it)),
            }
        }
        leaves
    }

    /// Each of its parts, itself included, in order and with the number of levels above it.
    pub(super) fn parts(&self) -> impl Iterator<Item = (&Self, usize)> {
        let mut waiting = vec![(self, 0)];
        std::iter::from_fn(move || {
            let (part, depth) = waiting.pop()?;
            match part {
                Self::Absent | Self::Leaf(_) => {}
                Self::List(items) => waiting.extend(items.iter().rev().map(|it| (it, depth + 1))),
                Self::Fields(fields) => waiting.extend(fields.iter().rev().map(|(_, it)| (it, depth + 1))),
            }
            Some((part, depth))
        })
    }

    pub(crate) fn leaves(&self) -> impl Iterator<Item = &T> {
        self.parts().filter_map(|(part, _)| if let Self::Leaf(leaf) = part { Some(leaf) } else { None })
    }

    /// Passes it, if it is shallow enough for the functions that recurse, and its names are usable.
    pub(super) fn checked(self) -> Result<Self> {
        let outcome = self.parts().try_for_each(|(part, depth)| {
            let limit = MAX_GRAPH_NESTING;
            ensure!(depth <= limit, Shape, "lists and fields are nested deeper than the limit of {limit} levels");
            let (Self::Fields(fields), mut seen) = (part, BTreeSet::new()) else { return Ok(()) };
            fields.iter().try_for_each(|(name, _)| {
                check_name(name, "field")?;
                ensure!(seen.insert(name), Shape, "the field `{name}` is given twice");
                Ok(())
            })
        });
        if outcome.is_err() {
            // Dropping it would recurse.
            self.into_leaves();
            return outcome.map(|()| Self::Absent);
        }
        Ok(self)
    }

    /// The same nesting, with what `replace` makes of each leaf in its place.
    pub(crate) fn replace<U>(&self, replace: &mut impl FnMut(&T) -> Result<Nested<U>>) -> Result<Nested<U>> {
        Ok(match self {
            Self::Absent => Nested::Absent,
            Self::Leaf(leaf) => replace(leaf)?,
            Self::List(items) => Nested::List(items.iter().map(|it| it.replace(replace)).collect::<Result<_>>()?),
            Self::Fields(fields) => {
                let field = |(name, it): &(String, Self)| Ok((name.clone(), it.replace(replace)?));
                Nested::Fields(fields.iter().map(field).collect::<Result<_>>()?)
            }
        })
    }

    /// Visits each leaf with the part of `given` that is in its place, and with the path there, which starts as `path`.
    /// All within a part that is absent, or a field that is left out, is absent.
    pub(super) fn align<U>(
        &self,
        given: Nested<U>,
        path: &mut String,
        visit: &mut impl FnMut(&T, Nested<U>, &str) -> Result<()>,
    ) -> Result<()> {
        let start = path.len();
        let mut descend = |step: std::fmt::Arguments, ours: &Self, theirs, path: &mut String| {
            path.write_fmt(step).expect("a string takes any text");
            ours.align(theirs, path, visit).map(|()| path.truncate(start))
        };
        match (self, given) {
            (Self::Leaf(leaf), given) => visit(leaf, given, path),
            (Self::List(ours), Nested::Absent) => ours
                .iter()
                .enumerate()
                .try_for_each(|(at, it)| descend(format_args!("[{at}]"), it, Nested::Absent, path)),
            (Self::List(ours), Nested::List(theirs)) if ours.len() == theirs.len() => {
                let mut pairs = ours.iter().zip(theirs).enumerate();
                pairs.try_for_each(|(at, (ours, theirs))| descend(format_args!("[{at}]"), ours, theirs, path))
            }
            (Self::Fields(ours), given @ (Nested::Absent | Nested::Fields(_))) => {
                let mut theirs = if let Nested::Fields(it) = given { BTreeMap::from_iter(it) } else { BTreeMap::new() };
                let parts = Vec::from_iter(ours.iter().map(|(name, _)| theirs.remove(name).unwrap_or(Nested::Absent)));
                if let Some(name) = theirs.keys().next() {
                    return Err(Error::Shape(format!(
                        "{path} has the field `{name}`, but must be {}",
                        self.describe()
                    )));
                }
                ours.iter()
                    .zip(parts)
                    .try_for_each(|((name, it), part)| descend(format_args!(".{name}"), it, part, path))
            }
            (_, given) => Err(Error::Shape(format!("{path} is {}, but must be {}", given.describe(), self.describe()))),
        }
    }

    /// Its outermost level, in words.
    pub(super) fn describe(&self) -> String {
        match self {
            Self::Absent => "nothing".into(),
            Self::Leaf(_) => "one value".into(),
            Self::List(items) => format!("a list of {}", items.len()),
            Self::Fields(fields) => {
                format!("the fields {}", listing(fields.iter().map(|(name, _)| format!("`{name}`")), ", "))
            }
        }
    }
}

/// The first few of `items`, and how many more there are.
pub(super) fn listing(items: impl ExactSizeIterator<Item = String>, separator: &str) -> String {
    const SHOWN: usize = 8;
    let more = items.len().checked_sub(SHOWN).filter(|&more| more > 0).map(|more| format!("and {more} more"));
    Vec::from_iter(items.take(SHOWN).chain(more)).join(separator)
}
