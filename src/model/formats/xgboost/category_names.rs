//! `cats`: the values that a data frame's categories had, by which XGBoost recodes other frames.
//!
//! They are strings or integers. A forest holds only text, so a note in its attributes keeps an integer's type, which
//! XGBoost requires a frame to match.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::document::{Value, check_length};
use super::within;
use crate::base::error::ensure;
use crate::{Error, Forest, Result};

/// i8, u8, i16, u16, i32, u32, i64 and u64.
const INTEGER_TYPES: RangeInclusive<i64> = 9..=16;

pub fn read(cats: &Value, forest: &mut Forest) -> Result<()> {
    let columns = cats.list("enc")?;
    if !columns.is_empty() {
        check_length("enc", columns.len(), forest.features, "features")?;
    }
    for (feature, column) in columns.iter().enumerate() {
        let integer_type = column.optional("type", Value::integer)?;
        let names = integer_type.map_or_else(|| strings(column), |integer_type| integers(column, integer_type));
        let names = names.map_err(within(format_args!("the categories of feature {feature}")))?;
        if !names.is_empty() {
            forest.category_names.insert(feature, names.into());
            forest.attributes.extend(integer_type.map(|integer_type| (note_of(feature), integer_type.to_string())));
        }
    }
    Ok(())
}

fn strings(column: &Value) -> Result<Vec<String>> {
    let bytes: Vec<u8> = column.integers("values")?.iter().map(|&signed| signed as u8).collect();
    let name = |ends: &[i64]| bytes.get(ends[0] as usize..ends[1] as usize).map(String::from_utf8_lossy);
    let names = column.integers("offsets")?.windows(2).map(|ends| name(ends).map(String::from));
    names.collect::<Option<_>>().ok_or_else(|| Error::Format("`offsets` are out of order or past the end".into()))
}

fn integers(column: &Value, integer_type: i64) -> Result<Vec<String>> {
    ensure!(INTEGER_TYPES.contains(&integer_type), Format, "`type` is {integer_type}, which is no type of integer");
    // UBJSON has only signed types of these sizes.
    let name = |&value: &i64| match integer_type {
        12 => (value as u16).to_string(),
        14 => (value as u32).to_string(),
        _ => value.to_string(),
    };
    Ok(column.integers("values")?.iter().map(name).collect())
}

/// The `cats` of `forest`. It takes the notes of [`read`] back out of `attributes`.
pub fn document(forest: &Forest, attributes: &mut BTreeMap<String, String>) -> Value<'static> {
    let (mut columns, mut segments, mut sorted) = (Vec::new(), Vec::new(), Vec::new());
    if !forest.category_names.is_empty() {
        segments.push(0);
        for feature in 0..forest.features {
            let names = forest.category_names.get(&feature).map_or(&[][..], |names| names);
            let integer_type = attributes.remove(&note_of(feature)).and_then(|noted| noted.parse().ok());
            let integers: Option<Vec<i64>> = names.iter().map(|name| name.parse().ok()).collect();
            let mut order = Vec::from_iter(0..names.len());
            columns.push(match (integer_type, integers) {
                (Some(integer_type), Some(integers)) if INTEGER_TYPES.contains(&integer_type) => {
                    order.sort_by_key(|&code| integers[code]);
                    Value::object([("type", Value::Integer(integer_type)), ("values", Value::list_of(integers))])
                }
                _ => {
                    order.sort_by(|&a, &b| signed_bytes(&names[a]).cmp(signed_bytes(&names[b])));
                    string_column(names)
                }
            });
            sorted.extend(order.into_iter().map(|code| code as i64));
            segments.push(sorted.len() as i64);
        }
    }
    Value::object([
        ("enc", Value::List(columns)),
        ("feature_segments", Value::list_of(segments)),
        ("sorted_idx", Value::list_of(sorted)),
    ])
}

fn string_column(names: &[String]) -> Value<'static> {
    let (mut offsets, mut bytes) = (Vec::from_iter(names.first().map(|_| 0)), Vec::new());
    for name in names {
        bytes.extend(signed_bytes(name));
        offsets.push(bytes.len() as i64);
    }
    Value::object([("offsets", Value::list_of(offsets)), ("values", Value::list_of(bytes))])
}

fn signed_bytes(name: &str) -> impl Iterator<Item = i64> {
    name.bytes().map(|byte| byte.cast_signed().into())
}

/// The key of the note that has the type of a feature's integers.
pub fn note_of(feature: usize) -> String {
    format!("xgboost.category_type.{feature}")
}
