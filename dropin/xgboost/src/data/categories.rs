//! The names of each feature's categories, and recoding by name.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

use ferroboost::internals::xgboost::category_names;
use ferroboost::internals::xgboost::document::Value;
use ferroboost::internals::{ensure, try_collect, try_push};
use ferroboost::{Error, Forest, Link, Result};
use ferroboost_dropin::{Crew, handles};
use serde::{Deserialize, Serialize};

use super::array::{Array, Kind, interface_of};

/// In the order of the numbers that a file has for them.
const INTEGER_KINDS: [Kind; 8] = [Kind::I8, Kind::U8, Kind::I16, Kind::U16, Kind::I32, Kind::U32, Kind::I64, Kind::U64];
const FIRST_INTEGER_KIND: usize = 9;

/// One feature's categories, in the order of their codes.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Names {
    /// The type of the integers that they spell; `None` for text.
    kind: Option<Kind>,
    pub names: Arc<[String]>,
}

/// For each code of one feature, another.
pub type Recoding = BTreeMap<usize, Vec<f32>>;

#[derive(Serialize, Deserialize)]
pub struct Categories {
    features: usize,
    pub columns: BTreeMap<usize, Names>,
    /// For each column, the offsets and the bytes that an export points into.
    #[serde(skip)]
    exported: OnceLock<Vec<(Vec<i32>, Vec<u8>)>>,
}

impl handles::Kind for Categories {
    const TAG: [u8; 8] = *b"XGBCATEG";
    const NOUN: &str = "container of categories";
}

impl Names {
    /// # Safety
    /// As for [`Array::parse`], during the call.
    pub unsafe fn parse(interface: &Value) -> Result<Self> {
        // SAFETY: the same demands.
        let array = |interface| unsafe { Array::parse(interface)?.column() };
        let names = match interface.find("offsets") {
            Some(offsets) => {
                let offsets = array(offsets)?.integers(|offset| offset as usize)?;
                let bytes = array(interface.get("values")?)?.integers(|byte| byte as u8)?;
                let name = |&[start, end]: &[usize; 2]| {
                    let name = bytes.get(start..end).and_then(|name| str::from_utf8(name).ok()).map(String::from);
                    name.ok_or_else(|| Error::Data("a category's name is not UTF-8, or its offsets are wrong".into()))
                };
                Self { kind: None, names: offsets.array_windows().map(name).collect::<Result<_>>()? }
            }
            None => {
                let names = array(interface)?;
                ensure!(
                    !names.kind.is_float(),
                    Data,
                    "Category index from DataFrame has floating point dtype; use strings or integers instead."
                );
                Self { kind: Some(names.kind), names: names.integers(|name| name.to_string())?.into() }
            }
        };
        ensure!(!names.names.is_empty(), Data, "Categorical feature must have at least one category.");
        Ok(names)
    }

    fn to_arrow(&self) -> (Vec<i32>, Vec<u8>) {
        let (mut offsets, mut bytes) = (vec![0], Vec::new());
        for name in self.names.iter() {
            match self.kind {
                Some(kind) => bytes.extend(&name.parse::<i64>().unwrap_or(0).to_le_bytes()[..kind.bytes()]),
                None => bytes.extend(name.bytes()),
            }
            offsets.push(bytes.len() as i32);
        }
        (offsets, bytes)
    }
}

impl Categories {
    /// `None` without any columns.
    pub fn new(features: usize, columns: BTreeMap<usize, Names>) -> Option<Arc<Self>> {
        (!columns.is_empty()).then(|| Arc::new(Self { features, columns, exported: OnceLock::new() }))
    }

    /// The number of names in all.
    pub fn total(categories: Option<&Self>) -> usize {
        categories.iter().flat_map(|it| it.columns.values()).map(|column| column.names.len()).sum()
    }

    /// Refuses workers whose codes stand for different categories.
    pub fn check_same(categories: Option<&Self>, crew: &Crew) -> Result<()> {
        let columns = categories.into_iter().filter(|_| !crew.is_alone()).flat_map(|it| &it.columns);
        let names = columns.flat_map(|(feature, Names { names, .. })| {
            names.iter().enumerate().map(move |(code, name)| format!("{name:?} as code {code} of column {feature}"))
        });
        crew.check_same("categories", names.collect())
    }

    /// What turns these codes into those of `training`, for the features in which they differ.
    pub fn recoding_to(&self, training: &Self) -> Result<Recoding> {
        let (ours, theirs) = (self.features, training.features);
        ensure!(ours == theirs, Data, "the data has {ours} features, but its categories are recoded to {theirs}.");
        let mut recoding = Recoding::new();
        for &feature in self.columns.keys().chain(training.columns.keys()) {
            let (own, known) = match (self.columns.get(&feature), training.columns.get(&feature)) {
                (Some(own), Some(known)) if own.kind == known.kind => (own, known),
                _ => {
                    return Err(Error::Data(format!(
                        "Invalid new DataFrame input for the: {feature}th feature (0-based). The data type doesn't match the \
                     one used in the training dataset. Both must be either numeric or categorical. For a categorical \
                     feature, the index type must match between the training and test set."
                    )));
                }
            };
            if own != known && !recoding.contains_key(&feature) {
                let codes: HashMap<&String, usize> = known.names.iter().zip(0..).collect();
                let mut table = Vec::new();
                for name in own.names.iter() {
                    let unseen = || {
                        Error::Data(format!(
                            "Found a category not in the training set for the {feature}th (0-based) column: `{name}`"
                        ))
                    };
                    try_push(&mut table, *codes.get(name).ok_or_else(unseen)? as f32)?;
                }
                recoding.insert(feature, table);
            }
        }
        Ok(recoding)
    }

    /// For each feature, `null` or the interfaces of its names, which point into this container.
    pub fn export(&self) -> Value<'static> {
        let buffers = self.exported.get_or_init(|| self.columns.values().map(Names::to_arrow).collect());
        let mut features = Vec::from_iter((0..self.features).map(|_| Value::Null));
        for ((&feature, column), (offsets, bytes)) in self.columns.iter().zip(buffers) {
            features[feature] = match column.kind {
                Some(kind) => interface_of(bytes, kind, &[column.names.len()]),
                None => Value::object([
                    ("offsets", interface_of(offsets, Kind::I32, &[offsets.len()])),
                    ("values", interface_of(bytes, Kind::I8, &[bytes.len()])),
                ]),
            };
        }
        Value::List(features)
    }

    /// From the `cats` of a file.
    pub fn read(cats: &Value, features: usize) -> Result<Option<Arc<Self>>> {
        let mut holder = Forest::empty("", Link::Identity, features, Vec::new());
        category_names::read(cats, &mut holder)?;
        let kind_of = |feature| {
            let number: usize = holder.attributes.get(&category_names::note_of(feature))?.parse().ok()?;
            Some(INTEGER_KINDS[number - FIRST_INTEGER_KIND])
        };
        let column = |(&feature, names): (&usize, &Arc<[String]>)| {
            (feature, Names { kind: kind_of(feature), names: names.clone() })
        };
        Ok(Self::new(features, try_collect(holder.category_names.iter().map(column))?.into_iter().collect()))
    }

    /// The `cats` of a file.
    pub fn document(categories: Option<&Self>) -> Value<'static> {
        let mut holder = Forest::empty("", Link::Identity, categories.map_or(0, |it| it.features), Vec::new());
        let mut notes = BTreeMap::new();
        for (&feature, Names { kind, names }) in categories.iter().flat_map(|it| &it.columns) {
            holder.category_names.insert(feature, names.clone());
            let place = INTEGER_KINDS.iter().position(|known| Some(*known) == *kind);
            notes.extend(place.map(|at| (category_names::note_of(feature), (FIRST_INTEGER_KIND + at).to_string())));
        }
        category_names::document(&holder, &mut notes)
    }
}

/// The code that `table` has for `code`. One that names no category is missing.
#[inline]
pub fn recode(table: &[f32], code: f32) -> f32 {
    table.get(code as usize).filter(|_| code >= 0.0).map_or(f32::NAN, |&recoded| recoded)
}
