//! XGBoost's binary matrix, as 3.1 and later write it: named fields, and then the rows' offsets and entries.

use std::collections::BTreeMap;
use std::path::Path;

use bytemuck::{Pod, cast_slice, pod_read_unaligned};
use ferroboost::internals::xgboost::objective::CURRENT;
use ferroboost::internals::xgboost::ubjson;
use ferroboost::internals::{ensure, try_collect, try_push, try_reserve, write_atomically};
use ferroboost::matrix::Format;
use ferroboost::{Error, Result};

use super::array::{Array, Kind};
use super::categories::Categories;
use super::features::{Compressed, Features};
use super::info::Info;
use super::matrix::DMatrix;
use super::rows::for_each_present;

const START: &[u8] = b"\x01\xab\xff\xffversion:";
const FIELDS: u64 = 13;

/// The types of a field's elements.
const F32: u8 = 1;
const U32: u8 = 3;
const U64: u8 = 4;
const TEXT: u8 = 5;

pub fn recognises(bytes: &[u8]) -> bool {
    bytes.starts_with(&START[..4])
}

struct Writer(Vec<u8>);

impl Writer {
    fn numbers<T: Pod>(&mut self, numbers: &[T]) -> Result<()> {
        try_reserve(&mut self.0, size_of_val(numbers)).map(|()| self.0.extend_from_slice(cast_slice(numbers)))
    }

    fn list<T: Pod>(&mut self, items: &[T]) -> Result<()> {
        self.numbers(&[items.len() as u64]).and_then(|()| self.numbers(items))
    }

    fn count(&mut self, name: &str, count: usize) -> Result<()> {
        self.list(name.as_bytes()).and_then(|()| self.numbers(&[U64, 1])).and_then(|()| self.numbers(&[count as u64]))
    }

    /// All but the elements of a field that has `len` of them.
    fn heading(&mut self, name: &str, kind: u8, len: usize, cols: usize) -> Result<()> {
        self.list(name.as_bytes()).and_then(|()| self.numbers(&[kind, 0]))?;
        self.numbers(&[len / cols.max(1), cols, len].map(|number| number as u64))
    }

    fn field<T: Pod>(&mut self, name: &str, kind: u8, values: &[T], cols: usize) -> Result<()> {
        self.heading(name, kind, values.len(), cols).and_then(|()| self.numbers(values))
    }
}

pub fn save(matrix: &DMatrix, path: &Path) -> Result<()> {
    matrix.check_plain("Binary saving")?;
    let (mut offsets, mut entries) = (vec![0], Vec::new());
    for_each_present(matrix.values()?, |row| {
        for (col, value) in row {
            try_push(&mut entries, [col, value.to_bits()])?;
        }
        try_push(&mut offsets, entries.len() as u64)
    })?;
    let (info, mut out) = (matrix.info(), Writer(START.to_vec()));
    out.numbers(&CURRENT.map(|part| part as i32)).and_then(|()| out.numbers(&[FIELDS]))?;
    for (name, count) in [("num_row", matrix.rows()), ("num_col", matrix.cols()), ("num_nonzero", entries.len())] {
        out.count(name, count)?;
    }
    out.field("labels", F32, &info.labels.values, info.labels.cols)?;
    out.field("group_ptr", U32, &info.group_starts, 1)?;
    out.field("weights", F32, &info.weights, 1)?;
    out.field("base_margin", F32, &info.base_margin.values, info.base_margin.cols)?;
    out.field("labels_lower_bound", F32, &info.lower_bounds, 1)?;
    out.field("labels_upper_bound", F32, &info.upper_bounds, 1)?;
    for (name, texts) in [("feature_names", &info.feature_names), ("feature_types", &info.feature_types)] {
        out.heading(name, TEXT, texts.len(), 1)?;
        texts.iter().try_for_each(|text| out.list(text.as_bytes()))?;
    }
    out.field("feature_weights", F32, &info.feature_weights, 1)?;
    out.field("cats", TEXT, &ubjson::write(&Categories::document(matrix.categories.as_deref())), 1)?;
    out.list(&offsets).and_then(|()| out.list(&entries))?;
    write_atomically(path, &out.0)
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, bytes: usize) -> Result<&'a [u8]> {
        self.0.split_off(..bytes).ok_or_else(|| Error::Format("the binary DMatrix is cut short".into()))
    }

    fn count(&mut self) -> Result<usize> {
        self.take(8).map(|bytes| pod_read_unaligned::<u64>(bytes) as usize)
    }

    /// The bytes of a list whose items have `size` each.
    fn list(&mut self, size: usize) -> Result<&'a [u8]> {
        self.count().and_then(|len| self.take(len.saturating_mul(size)))
    }

    fn text(&mut self) -> Result<String> {
        let text = str::from_utf8(self.list(1)?).map_err(|_| Error::Format("a name is not UTF-8".into()));
        text.map(String::from)
    }
}

pub fn read(bytes: &[u8], threads: usize) -> Result<DMatrix> {
    let mut reader = Reader(bytes);
    let is_versioned = reader.take(START.len())? == START;
    let [major, minor, _]: [i32; 3] = pod_read_unaligned(reader.take(12)?);
    ensure!(is_versioned && [major, minor] >= [3, 1], Format, "a binary DMatrix from before XGBoost 3.1 can't be read");
    let (mut counts, mut info, mut categories) = (BTreeMap::new(), Info::default(), None);
    for _ in 0..reader.count()? {
        let (name, flags) = (reader.text()?, reader.take(2)?);
        if flags == [U64, 1] {
            counts.insert(name, reader.count()?);
            continue;
        }
        let shape = ["num_row", "num_col"].map(|side| counts.get(side).copied().unwrap_or(0));
        let [_, cols] = [reader.count()?, reader.count()?];
        match (name.as_str(), flags[0]) {
            ("cats", TEXT) => categories = Categories::read(&ubjson::read(reader.list(1)?)?, shape[1])?,
            ("feature_names" | "feature_types", TEXT) => {
                let texts = (0..reader.count()?).map(|_| reader.text()).collect::<Result<_>>()?;
                info.set_texts(name.trim_end_matches('s'), texts, shape[1])?;
            }
            ("group_ptr", U32) => {
                info.group_starts = try_collect(reader.list(4)?.chunks(4).map(pod_read_unaligned))?;
                let rise = info.group_starts.is_sorted() && info.group_starts.first().is_none_or(|&first| first == 0);
                ensure!(rise, Format, "`group_ptr` does not rise from 0");
            }
            (_, F32) => {
                let (bytes, cols) = (reader.list(4)?, cols.max(1));
                // SAFETY: the array has at most the bytes that were just read.
                let array = unsafe { Array::packed(bytes.as_ptr(), Kind::F32, [bytes.len() / 4 / cols, cols])? };
                let field = if name == "weights" { "weight".into() } else { name.replace("labels", "label") };
                info.set(&field, array, shape)?;
            }
            _ => return Err(Error::Format(format!("the binary DMatrix has the unknown field `{name:.60}`"))),
        }
    }
    let offsets = try_collect(reader.list(8)?.chunks(8).map(|offset| pod_read_unaligned::<u64>(offset) as usize))?;
    let entries = reader.list(8)?.chunks(8);
    let indices = try_collect(entries.clone().map(|entry| pod_read_unaligned(&entry[..4])))?;
    let values = try_collect(entries.map(|entry| pod_read_unaligned(&entry[4..])))?;
    let (Some(&rows), Some(&cols)) = (counts.get("num_row"), counts.get("num_col")) else {
        return Err(Error::Format("the binary DMatrix lacks its shape".into()));
    };
    let is_whole = offsets.len().checked_sub(1) == Some(rows) && reader.0.is_empty() && (cols > 0 || values.is_empty());
    ensure!(is_whole, Format, "the binary DMatrix does not have the {rows} rows and {cols} columns that it claims");
    let features = Compressed::checked(Format::Csr, (offsets, indices, values), cols)?;
    DMatrix::plain(Features::Compressed(features), categories, info, threads)
}
