//! What JSON and UBJSON both spell. A list of numbers is one vector, as nearly all of a model is such lists.

use std::borrow::Cow;

use crate::base::buffer::{try_collect, try_push};
use crate::base::error::ensure;
use crate::{Error, Result};

/// Booleans are the integers 0 and 1, and every other number is an `f32`, as in XGBoost.
#[derive(Debug, PartialEq)]
pub enum Value<'a> {
    Null,
    /// Only written.
    Truth(bool),
    Integer(i64),
    Float(f32),
    Text(Cow<'a, str>),
    Integers(Width, Vec<i64>),
    Floats(Vec<f32>),
    List(Vec<Value<'a>>),
    /// In order of key.
    Object(Vec<Member<'a>>),
}

pub type Member<'a> = (Cow<'a, str>, Value<'a>);

/// The type of a UBJSON array's integers. XGBoost insists on one for each field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Width {
    U8,
    I32,
    I64,
}

impl<'a> Value<'a> {
    pub fn text_of(text: impl ToString) -> Self {
        Self::Text(text.to_string().into())
    }

    /// A list that UBJSON spells item by item.
    pub fn list_of(integers: impl IntoIterator<Item = i64>) -> Self {
        Self::List(integers.into_iter().map(Self::Integer).collect())
    }

    pub fn object<K: Into<Cow<'a, str>>>(members: impl IntoIterator<Item = (K, Self)>) -> Self {
        let mut members: Vec<_> = members.into_iter().map(|(key, value)| (key.into(), value)).collect();
        members.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Self::Object(members)
    }

    /// An object from a file, where a repeated key would leave its meaning open.
    pub fn checked_object(mut members: Vec<Member<'a>>) -> std::result::Result<Self, String> {
        members.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        match members.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some(pair) => Err(format!("an object ends that has the key `{:.60}` twice", pair[0].0)),
            None => Ok(Self::Object(members)),
        }
    }

    /// Adds `item` to a list, which stays a plain vector for as long as it holds only numbers.
    #[inline(always)]
    pub fn push(&mut self, item: Self) -> Result<()> {
        match (self, item) {
            (Self::Integers(_, integers), Self::Integer(integer)) => try_push(integers, integer),
            (Self::Floats(floats), Self::Float(float)) => try_push(floats, float),
            // Other tools rewrite 0E0 as 0.
            (Self::Floats(floats), Self::Integer(integer)) => try_push(floats, integer as f32),
            (list, item) => list.widen_and_push(item),
        }
    }

    fn widen_and_push(&mut self, item: Self) -> Result<()> {
        *self = match (&mut *self, &item) {
            (Self::List(items), Self::Integer(_) | Self::Float(_)) if items.is_empty() => {
                Self::Integers(Width::I64, Vec::new())
            }
            (Self::List(items), _) => return try_push(items, item),
            (Self::Integers(_, integers), Self::Float(_)) => Self::Floats(to_floats(integers)?),
            (Self::Integers(_, integers), _) => Self::List(try_collect(integers.iter().copied().map(Self::Integer))?),
            (Self::Floats(floats), _) => Self::List(try_collect(floats.iter().copied().map(Self::Float))?),
            _ => unreachable!("only lists are pushed to"),
        };
        self.push(item)
    }

    /// An object's members; nothing else has any.
    pub fn members(&self) -> &[Member<'a>] {
        if let Self::Object(members) = self { members } else { &[] }
    }

    pub fn find(&self, key: &str) -> Option<&Self> {
        let members = self.members();
        members.binary_search_by(|member| (*member.0).cmp(key)).ok().map(|at| &members[at].1)
    }

    pub fn get(&self, key: &str) -> Result<&Self> {
        self.find(key).ok_or_else(|| Error::Format(format!("`{key}` is missing")))
    }

    /// The member `key` as `read` gives it, if there is one.
    pub fn optional<'s, T>(&'s self, key: &str, read: impl Fn(&'s Self, &str) -> Result<T>) -> Result<Option<T>> {
        self.find(key).map(|_| read(self, key)).transpose()
    }

    pub fn text(&self, key: &str) -> Result<&str> {
        if let Self::Text(text) = self.get(key)? { Ok(text) } else { Err(is_not(key, "a string")) }
    }

    /// A parameter that counts something. Parameters are strings.
    pub fn count(&self, key: &str) -> Result<usize> {
        let text = self.text(key)?;
        text.parse().map_err(|_| Error::Format(format!("`{key}` is \"{text:.60}\", which is not a count")))
    }

    pub fn integer(&self, key: &str) -> Result<i64> {
        if let Self::Integer(integer) = self.get(key)? { Ok(*integer) } else { Err(is_not(key, "an integer")) }
    }

    pub fn integers(&self, key: &str) -> Result<&[i64]> {
        match self.get(key)? {
            Self::Integers(_, integers) => Ok(integers),
            Self::List(items) if items.is_empty() => Ok(&[]),
            _ => Err(is_not(key, "a list of integers")),
        }
    }

    pub fn floats(&self, key: &str) -> Result<Cow<'_, [f32]>> {
        match self.get(key)? {
            Self::Floats(floats) => Ok(floats.into()),
            _ => to_floats(self.integers(key).map_err(|_| is_not(key, "a list of numbers"))?).map(Cow::Owned),
        }
    }

    pub fn list(&self, key: &str) -> Result<&[Self]> {
        if let Self::List(items) = self.get(key)? { Ok(items) } else { Err(is_not(key, "a list of the right kind")) }
    }

    pub fn texts(&self, key: &str) -> Result<Vec<String>> {
        let text = |item: &Self| if let Self::Text(text) = item { Some(text.to_string()) } else { None };
        self.list(key)?.iter().map(text).collect::<Option<_>>().ok_or_else(|| is_not(key, "a list of strings"))
    }
}

/// Checks that the list `key` has an entry for each of `expected` things.
pub fn check_length(key: &str, length: usize, expected: usize, things: &str) -> Result<()> {
    ensure!(length == expected, Format, "`{key}` has {length} entries for {expected} {things}");
    Ok(())
}

fn to_floats(integers: &[i64]) -> Result<Vec<f32>> {
    try_collect(integers.iter().map(|&integer| integer as f32))
}

fn is_not(key: &str, kind: &str) -> Error {
    Error::Format(format!("`{key}` is not {kind}"))
}
