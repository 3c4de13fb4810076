//! Matrices from files that a URI names. Text is read by XGBoost's rules, not by those of our own command.

use std::path::Path;

use ferroboost::internals::{ensure, try_push};
use ferroboost::matrix::Format;
use ferroboost::{Error, Result};

use super::binary;
use super::features::{Compressed, Features};
use super::info::{Info, Table};
use super::matrix::DMatrix;
use crate::log::warn_once;

/// What the lines have given so far.
#[derive(Default)]
struct Lines {
    offsets: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<f32>,
    cols: usize,
    labels: Vec<f32>,
    weights: Vec<f32>,
    query_ids: Vec<i64>,
}

/// What follows the `?`.
struct Options<'a>(Vec<(&'a str, &'a str)>);

pub fn load(uri: &str, threads: usize) -> Result<DMatrix> {
    ensure!(!uri.contains('#'), Unsupported, "External memory from a text file has been removed: `{uri}` has a `#`.");
    let (path, query) = uri.split_once('?').unwrap_or((uri, ""));
    let path = Path::new(path.strip_prefix("file://").unwrap_or(path));
    let bytes = std::fs::read(path).map_err(Error::io(path))?;
    let options = Options(query.split('&').filter_map(|pair| pair.split_once('=')).collect());
    let matrix =
        if binary::recognises(&bytes) { binary::read(&bytes, threads) } else { read(&bytes, &options, threads) };
    matrix.map_err(|cause| Error::Data(format!("{}: {cause}", path.display())))
}

impl Options<'_> {
    fn text(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|pair| pair.0 == key).map(|pair| pair.1)
    }

    fn integer(&self, key: &str, default: i64) -> Result<i64> {
        let invalid = |_| Error::Argument(format!("`{key}` in the URI is not a whole number"));
        self.text(key).map_or(Ok(default), |text| text.parse().map_err(invalid))
    }
}

fn read(bytes: &[u8], options: &Options, threads: usize) -> Result<DMatrix> {
    let format = options.text("format");
    let is_known = matches!(format, Some("libsvm" | "csv"));
    ensure!(
        is_known,
        Argument,
        "URI parameter `format` is required for loading text data: filename?format=csv or ?format=libsvm"
    );
    warn_once!("Text file input has been deprecated since 3.1");
    let text = str::from_utf8(bytes).map_err(|cause| Error::Data(format!("it is not UTF-8 text: {cause}")))?;
    let columns = [options.integer("label_column", -1)?, options.integer("weight_column", -1)?];
    let (mut lines, delimiter) =
        (Lines { offsets: vec![0], ..Lines::default() }, options.text("delimiter").unwrap_or(","));
    for (line, number) in text
        .trim_start_matches('\u{feff}')
        .lines()
        .zip(1..)
        .flat_map(|(line, number)| line.split('\r').map(move |line| (line, number)))
    {
        let outcome = match format {
            _ if line.trim().is_empty() => Ok(()),
            Some("csv") => lines.add_csv(line.split(delimiter), columns),
            _ => lines.add_libsvm(line.split('#').next().unwrap_or_default()),
        };
        outcome.map_err(|cause| Error::Data(format!("line {number}: {cause}")))?;
    }
    let mode = options.integer("indexing_mode", 0)?;
    if format == Some("libsvm") && (mode > 0 || mode < 0 && !lines.indices.contains(&0)) {
        ensure!(!lines.indices.contains(&0), Data, "it has the index 0, but indexing_mode={mode}");
        lines.indices.iter_mut().for_each(|index| *index -= 1);
    }
    let Lines { offsets, indices, values, cols, labels, weights, query_ids } = lines;
    let rows = offsets.len() - 1;
    let are_whole = [labels.len(), weights.len(), query_ids.len()].iter().all(|&count| count == 0 || count == rows);
    ensure!(are_whole, Data, "only some of its lines have a label, a weight or a `qid`");
    let mut info = Info { labels: Table { cols: labels.len().min(1), values: labels }, weights, ..Info::default() };
    info.set_query_ids(&query_ids)?;
    let features = Compressed::checked(Format::Csr, (offsets, indices, values), cols)?;
    DMatrix::plain(Features::Compressed(features), None, info, threads)
}

fn number(text: &str) -> Result<f32> {
    fast_float2::parse(text.trim()).map_err(|_| Error::Data(format!("`{text:.60}` is not a number")))
}

fn whole<T: std::str::FromStr>(text: &str) -> Result<T> {
    text.parse().map_err(|_| Error::Data(format!("`{text:.60}` is not an index")))
}

impl Lines {
    fn add_label(&mut self, text: &str) -> Result<()> {
        let label = number(text)?;
        ensure!(label.is_finite(), Data, "Label contains NaN, infinity or a value too large.");
        try_push(&mut self.labels, label)
    }

    fn add_entry(&mut self, index: u32, text: &str) -> Result<()> {
        try_push(&mut self.indices, index).and_then(|()| try_push(&mut self.values, number(text)?))
    }

    fn add_csv<'a>(&mut self, cells: impl Iterator<Item = &'a str>, [label, weight]: [i64; 2]) -> Result<()> {
        let mut feature = 0;
        for (cell, column) in cells.zip(0..) {
            if column == label {
                self.add_label(cell)?;
            } else if column == weight {
                try_push(&mut self.weights, number(cell)?)?;
            } else {
                if !cell.trim().is_empty() {
                    self.add_entry(feature, cell)?;
                }
                feature += 1;
            }
        }
        self.cols = self.cols.max(feature as usize);
        try_push(&mut self.offsets, self.values.len())
    }

    fn add_libsvm(&mut self, line: &str) -> Result<()> {
        let mut words = line.split_ascii_whitespace();
        let Some(first) = words.next() else { return Ok(()) };
        let (label, weight) = first.split_once(':').map_or((first, None), |(label, weight)| (label, Some(weight)));
        self.add_label(label)?;
        weight.map_or(Ok(()), |weight| try_push(&mut self.weights, number(weight)?))?;
        for word in words {
            match word.split_once(':').unwrap_or((word, "1")) {
                ("qid", id) => try_push(&mut self.query_ids, whole(id)?)?,
                (index, value) => self.add_entry(whole(index)?, value)?,
            }
        }
        try_push(&mut self.offsets, self.values.len())
    }
}
