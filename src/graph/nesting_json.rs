//! Nesting as JSON whose leaves are numbers, which is how C and stored graphs spell it.

use serde::de::{self, MapAccess, SeqAccess};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Nested;
use crate::{Error, Result};

impl Nested<usize> {
    pub(crate) fn from_json(text: &str) -> Result<Self> {
        let unreadable = |cause| Error::Argument(format!("the nesting can't be read: {cause}"));
        serde_json::from_str::<Read>(text).map_err(unreadable)?.0.checked()
    }

    pub(crate) fn to_json(&self) -> String {
        serde_json::to_string(&Written(self)).expect("every key is a string")
    }
}

struct Written<'a>(&'a Nested<usize>);

impl Serialize for Written<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        match self.0 {
            Nested::Absent => serializer.serialize_unit(),
            Nested::Leaf(leaf) => leaf.serialize(serializer),
            Nested::List(items) => serializer.collect_seq(items.iter().map(Written)),
            Nested::Fields(fields) => serializer.collect_map(fields.iter().map(|(name, it)| (name, Written(it)))),
        }
    }
}

/// Unlike `serde_json::Value`, it keeps fields in their order, and keeps one that is given twice.
struct Read(Nested<usize>);

impl<'de> Deserialize<'de> for Read {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_any(Reader).map(Self)
    }
}

struct Reader;

impl<'de> de::Visitor<'de> for Reader {
    type Value = Nested<usize>;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an index, a list, an object or null")
    }

    fn visit_unit<E>(self) -> std::result::Result<Self::Value, E> {
        Ok(Nested::Absent)
    }

    fn visit_u64<E: de::Error>(self, index: u64) -> std::result::Result<Self::Value, E> {
        usize::try_from(index).map(Nested::Leaf).map_err(E::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> std::result::Result<Self::Value, A::Error> {
        let items = std::iter::from_fn(|| list.next_element().transpose());
        items.map(|item| item.map(|Read(it)| it)).collect::<std::result::Result<_, _>>().map(Nested::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> std::result::Result<Self::Value, A::Error> {
        let fields = std::iter::from_fn(|| map.next_entry().transpose());
        let fields = fields.map(|field| field.map(|(name, Read(it))| (name, it)));
        fields.collect::<std::result::Result<_, _>>().map(Nested::Fields)
    }
}
