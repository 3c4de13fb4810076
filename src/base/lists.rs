//! Decoding the lists of a stored object. They may take many times the file's size, and serde's own would abort if that
//! were refused.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::Arc;

use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::buffer::{check_room, try_push, try_with_capacity};
use crate::{Error, Result};

/// After so many elements it checks that there is room for as many more to have strings and the like...
const ELEMENTS_PER_CHECK: usize = 1 << 10;
/// ...of this size together. No more is reserved on a file's word either.
const BYTES_PER_CHECK: usize = 1 << 20;

thread_local! {
    /// The decoder's own errors carry no cause.
    static REFUSAL: Cell<Option<Error>> = const { Cell::new(None) };
}

/// Decodes the start of `bytes`, and returns the rest too. `malformed` words any failure but a lack of memory.
pub(crate) fn decode<'a, T: Deserialize<'a>>(
    bytes: &'a [u8],
    malformed: impl FnOnce(postcard::Error) -> Error,
) -> Result<(T, &'a [u8])> {
    postcard::take_from_bytes(bytes).map_err(|cause| REFUSAL.take().unwrap_or_else(|| malformed(cause)))
}

/// For `#[serde(deserialize_with)]`, as are the next three.
pub(crate) fn list<'de, D: Deserializer<'de>, T: Deserialize<'de>, L: From<Vec<T>>>(
    from: D,
) -> std::result::Result<L, D::Error> {
    List::deserialize(from).map(|list| list.0.into())
}

pub(crate) fn optional<'de, D: Deserializer<'de>>(from: D) -> std::result::Result<Option<Vec<f64>>, D::Error> {
    Option::<List<f64>>::deserialize(from).map(|list| list.map(|list| list.0))
}

pub(crate) fn names_by_feature<'de, D: Deserializer<'de>>(
    from: D,
) -> std::result::Result<BTreeMap<usize, Arc<[String]>>, D::Error> {
    #[derive(Deserialize)]
    struct Entry(usize, #[serde(deserialize_with = "names")] Arc<[String]>);

    let entries = List::<Entry>::deserialize(from)?.0;
    check_room(4 * size_of_val(&entries[..])).map_err(refuse::<D::Error>)?;
    Ok(entries.into_iter().map(|Entry(feature, names)| (feature, names)).collect())
}

/// Sharing them takes a copy.
pub(crate) fn names<'de, D: Deserializer<'de>>(from: D) -> std::result::Result<Arc<[String]>, D::Error> {
    let names = List::<String>::deserialize(from)?.0;
    check_room(size_of_val(&names[..])).map_err(refuse).map(|()| names.into())
}

fn refuse<E: serde::de::Error>(cause: Error) -> E {
    let error = E::custom(&cause);
    REFUSAL.set(Some(cause));
    error
}

/// Stored as a `Vec` is.
pub(crate) struct List<T>(pub Vec<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
        from.deserialize_seq(Elements(PhantomData))
    }
}

struct Elements<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for Elements<T> {
    type Value = List<T>;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut from: A) -> std::result::Result<List<T>, A::Error> {
        let claimed = from.size_hint().unwrap_or(0).min(BYTES_PER_CHECK / size_of::<T>());
        let mut all = try_with_capacity(claimed).map_err(refuse::<A::Error>)?;
        while let Some(element) = from.next_element()? {
            try_push(&mut all, element).map_err(refuse::<A::Error>)?;
            if std::mem::needs_drop::<T>() && all.len() % ELEMENTS_PER_CHECK == 1 {
                check_room(BYTES_PER_CHECK).map_err(refuse::<A::Error>)?;
            }
        }
        Ok(List(all))
    }
}
