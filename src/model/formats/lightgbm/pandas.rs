//! The `pandas_categorical` trailer: the categories of each category column of a data frame, in order. It does not
//! say which columns those were.

use serde_json::Value;

use super::fields::{Block, Line, Lines};
use super::placement::{columns, places};
use crate::base::buffer::try_collect;
use crate::base::limits::{MAX_PANDAS_BYTES, MAX_PANDAS_CATEGORIES};
use crate::{Forest, Result};

/// The trailer's key, and the attribute that keeps a trailer which the category names can't reproduce.
const KEY: &str = "pandas_categorical";

/// The attribute that counts the lists whose column is not known, and whose values are not their own codes.
pub const UNPLACED: &str = "unplaced_category_lists";

/// The text of the lists, if the file has them.
pub fn lists_in<'a>(trailer: &Lines<'a>) -> Option<Line<'a>> {
    trailer.clone().filter_map(|line| line.after(KEY)?.after(":")).last()
}

/// Names the categories of each column that alone can have had a list.
pub fn read(header: &Block, trailer: Lines, forest: &mut Forest) -> Result<()> {
    let Some(line) = lists_in(&trailer) else { return Ok(()) };
    let lists = parse(line.text).map_err(|cause| line.fault(format_args!("{KEY} {cause}")))?;
    if lists.is_empty() {
        return Ok(());
    }
    let places = places(&try_collect(lists.iter().map(Vec::len))?, &columns(header, trailer, forest.features)?)?;
    let mut unplaced = 0;
    for (list, place) in lists.iter().zip(places) {
        let name = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        match place {
            Some(feature) => _ = forest.category_names.insert(feature, list.iter().map(name).collect()),
            None => unplaced += usize::from(!are_their_codes(list)),
        }
    }
    if unplaced > 0 {
        forest.attributes.insert(UNPLACED.into(), unplaced.to_string());
    }
    if forest.category_names.len() != lists.len() || lists_of(forest) != lists {
        forest.attributes.insert(KEY.into(), String::from_utf8_lossy(line.text).into_owned());
    }
    Ok(())
}

/// Such as 0, 1, 2 or false, true.
fn are_their_codes(list: &[Value]) -> bool {
    let number = |value: &Value| value.as_f64().or(value.as_bool().map(f64::from));
    list.iter().enumerate().all(|(code, value)| number(value) == Some(code as f64))
}

/// The fault is the rest of a sentence that begins with the key.
fn parse(text: &[u8]) -> std::result::Result<Vec<Vec<Value>>, String> {
    if text.len() > MAX_PANDAS_BYTES {
        return Err(format!("has {} bytes; the limit is {MAX_PANDAS_BYTES}", text.len()));
    }
    let count = count_values(text).ok_or("is malformed: it must be lists of categories")?;
    if count > MAX_PANDAS_CATEGORIES {
        return Err(format!("has {count} categories and lists; the limit is {MAX_PANDAS_CATEGORIES}"));
    }
    let lists: Option<_> = serde_json::from_slice(text).map_err(|cause| format!("is malformed: {cause}"))?;
    Ok(lists.unwrap_or_default())
}

/// Counted without building them. `None` for an object, or for lists deeper than a category that is a tuple.
fn count_values(json: &[u8]) -> Option<usize> {
    let (mut bytes, mut in_string, mut depth, mut count) = (json.iter(), false, 0_isize, 0);
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => _ = bytes.next(),
            _ if in_string => {}
            b',' => count += 1,
            b'[' if depth < 3 => (depth, count) = (depth + 1, count + 1),
            b']' => depth -= 1,
            b'[' | b'{' => return None,
            _ => {}
        }
    }
    Some(count)
}

/// The trailer for `forest`.
pub fn line(forest: &Forest) -> String {
    let kept = forest.attributes.get(KEY).and_then(|text| parse(text.as_bytes()).ok());
    let lists = kept.unwrap_or_else(|| lists_of(forest));
    format!("{KEY}:{}", if lists.is_empty() { Value::Null } else { lists.into() })
}

/// Names that are all whole numbers are written as numbers, which is how a data frame holds them.
fn lists_of(forest: &Forest) -> Vec<Vec<Value>> {
    let number = |name: &String| name.parse::<i64>().ok().filter(|number| number.to_string() == *name).map(Value::from);
    let list = |names: &[String]| {
        let numbers: Option<Vec<Value>> = names.iter().map(number).collect();
        numbers.unwrap_or_else(|| names.iter().map(|name| name.as_str().into()).collect())
    };
    forest.category_names.values().map(|names| list(names)).collect()
}
