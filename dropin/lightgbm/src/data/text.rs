//! LightGBM's text files: CSV, TSV or LibSVM, without quoting or comments.

use std::path::Path;

use ferroboost::internals::{Workers, try_push, try_zeroed};
use ferroboost::limits::MAX_FEATURES;
use ferroboost::{Error, Matrix, Result};

use crate::config::Config;
use crate::log::warning;

/// The lines in one thread's task.
const RUN_LINES: usize = 1 << 10;

/// A line that is not blank, and its number from 1.
pub type Line<'a> = (usize, &'a str);

pub struct TextFile<'a> {
    path: &'a str,
    /// Empty without a header.
    pub header: Vec<String>,
    lines: Vec<Line<'a>>,
    /// `None` for LibSVM.
    separator: Option<char>,
}

pub fn read(path: &str) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|cause| Error::Data(format!("Could not open {path}: {cause}")))
}

/// The document at `path`. As in LightGBM, a file that can't be read only draws a warning, for a model's parameters
/// name files that are long gone when it is refitted.
pub fn read_json(path: &str) -> Result<Option<serde_json::Value>> {
    let read = || read(path).inspect_err(|cause| warning!("{cause}. Will ignore.")).ok();
    let Some(bytes) = (!path.is_empty()).then(read).flatten() else { return Ok(None) };
    serde_json::from_str(decode(path, &bytes)?).map_err(|cause| Error::Format(format!("{path} is not JSON: {cause}")))
}

fn decode<'a>(path: &str, bytes: &'a [u8]) -> Result<&'a str> {
    let unfit = |cause| Error::Format(format!("Unknown format of training data. {path} is not UTF-8 text: {cause}"));
    Ok(str::from_utf8(bytes).map_err(unfit)?.trim_start_matches('\u{feff}'))
}

pub fn lines<'a>(path: &str, bytes: &'a [u8]) -> Result<Vec<Line<'a>>> {
    let mut lines = Vec::new();
    for (number, line) in (1..).zip(decode(path, bytes)?.lines()) {
        line.split('\r')
            .filter(|line| !line.trim().is_empty())
            .try_for_each(|line| try_push(&mut lines, (number, line)))?;
    }
    Ok(lines)
}

/// The number in `token`, which is on the line `line` of `path`.
pub fn number(token: &str, path: &str, line: usize) -> Result<f64> {
    let token = token.trim_ascii();
    match fast_float2::parse::<f64, _>(token) {
        Ok(number) => Ok(number.clamp(-1e308, 1e308)),
        Err(_) if ["", "na", "null"].iter().any(|missing| token.eq_ignore_ascii_case(missing)) => Ok(f64::NAN),
        Err(_) => Err(Error::Format(format!("Unknown token {token:.40} in data file {path}, line {line}"))),
    }
}

impl<'a> TextFile<'a> {
    pub fn new(path: &'a str, bytes: &'a [u8], has_header: bool, config: &Config) -> Result<Self> {
        if let Some(parser) = read_json(config.text("parser_config_file"))? {
            return Err(Error::Unsupported(format!(
                "Cannot find parser class '{}', please register first or check config format. Parser classes are C++, \
                 which this library does not take",
                parser["className"].as_str().unwrap_or_default()
            )));
        }
        let mut lines = lines(path, bytes)?;
        let header = (has_header && !lines.is_empty()).then(|| lines.remove(0).1.split(['\t', ',']).map(String::from));
        let first = lines.first().ok_or_else(|| Error::Data(format!("Data file {path} is empty")))?.1;
        let separator = ['\t', ','].into_iter().find(|&separator| first.contains(separator));
        let is_sparse = lines.iter().take(2).any(|(_, line)| line.contains(':'))
            || separator.is_none() && lines.iter().any(|(_, line)| line.contains(':'));
        if !is_sparse && separator.is_none() {
            return Err(Error::Format(format!(
                "Unknown format of training data. Only CSV, TSV and zero-based LibSVM are read, and {path} is none"
            )));
        }
        if let Some((line, _)) = lines.iter().find(|(_, text)| text.chars().all(|it| it == ',' || it == ' ')) {
            warning!("Line {line} of {path} has only separators. Each such line is a row of missing values");
        }
        Ok(Self {
            path,
            header: header.into_iter().flatten().collect(),
            lines,
            separator: separator.filter(|_| !is_sparse),
        })
    }

    /// The fields in a line of CSV or TSV.
    pub fn width(&self) -> Option<usize> {
        self.separator.map(|separator| self.lines[0].1.split(separator).count())
    }

    /// The labels, which are in the column `label` or else 0, and the other columns.
    pub fn table(&self, label: Option<usize>, threads: usize) -> Result<(Vec<f32>, Matrix<'static>)> {
        let workers = Workers::new(Workers::resolve(threads, self.lines.len() / RUN_LINES))?;
        let (mut labels, path) = (try_zeroed(self.lines.len())?, self.path);
        let runs = self.lines.chunks(RUN_LINES).zip(labels.chunks_mut(RUN_LINES));
        let Some((separator, width)) = self.separator.zip(self.width()) else {
            if label.is_some_and(|label| label > 0) {
                return Err(Error::Parameter(format!(
                    "Label should be the first column in a LibSVM file, as {path} is"
                )));
            }
            let parts = workers.map(runs, |(lines, labels)| self.sparse_run(lines, labels));
            return Ok((labels, joined(parts.into_iter().collect::<Result<_>>()?)?));
        };
        if let Some(label) = label.filter(|&label| label >= width) {
            return Err(Error::Parameter(format!("The label's column is {label}, but {path} has {width} columns")));
        }
        let cols = width - usize::from(label.is_some());
        let mut values = try_zeroed(self.lines.len().saturating_mul(cols))?;
        let outcomes = workers.map(runs.zip(values.chunks_mut(RUN_LINES * cols)), |((lines, labels), values)| {
            for ((&(line, text), own_label), row) in lines.iter().zip(labels).zip(values.chunks_mut(cols)) {
                let (mut slots, mut found) = (row.iter_mut(), 0);
                for token in text.split(separator) {
                    let value = number(token, path, line)?;
                    if Some(found) == label {
                        *own_label = value as f32;
                    } else if let Some(slot) = slots.next() {
                        *slot = value;
                    }
                    found += 1;
                }
                if found != width {
                    return Err(Error::Format(format!(
                        "Line {line} of {path} has {found} fields, but the first has {width}"
                    )));
                }
            }
            Ok(())
        });
        outcomes.into_iter().collect::<Result<()>>()?;
        Ok((labels, super::dense([self.lines.len(), cols], values)?))
    }

    fn sparse_run(&self, lines: &[Line], labels: &mut [f32]) -> Result<SparseRun> {
        let (mut run, path) = (SparseRun::default(), self.path);
        for (&(line, text), label) in lines.iter().zip(labels) {
            let mut tokens = text.split_ascii_whitespace().peekable();
            if let Some(token) = tokens.next_if(|token| !token.contains(':')) {
                *label = number(token, path, line)? as f32;
            }
            for token in tokens {
                let unfit = || {
                    Error::Format(format!(
                        "Input format error when parsing as LibSVM: {token:.40} on line {line} of {path} is not \
                         index:value with an index below {MAX_FEATURES}"
                    ))
                };
                let (index, value) = token.split_once(':').ok_or_else(unfit)?;
                let index = index.parse().ok().filter(|&index| index < MAX_FEATURES as u64).ok_or_else(unfit)?;
                try_push(&mut run.indices, index)?;
                try_push(&mut run.values, number(value, path, line)?)?;
            }
            run.ends.push(run.values.len() as u64);
        }
        Ok(run)
    }
}

#[derive(Default)]
struct SparseRun {
    ends: Vec<u64>,
    indices: Vec<u64>,
    values: Vec<f64>,
}

fn joined(runs: Vec<SparseRun>) -> Result<Matrix<'static>> {
    let mut whole = SparseRun { ends: vec![0], ..SparseRun::default() };
    for run in runs {
        run.ends.iter().try_for_each(|end| try_push(&mut whole.ends, whole.values.len() as u64 + end))?;
        run.indices.into_iter().try_for_each(|index| try_push(&mut whole.indices, index))?;
        run.values.into_iter().try_for_each(|value| try_push(&mut whole.values, value))?;
    }
    let cols = whole.indices.iter().max().map_or(1, |&last| last as usize + 1);
    Matrix::csr(cols, &whole.ends, &whole.indices, &whole.values)?.owned()
}

/// The bytes of the file that lies beside `path`, with its name, if there is one.
pub fn side_file(path: &str, suffix: &str) -> Result<Option<(String, Vec<u8>)>> {
    let side = format!("{path}.{suffix}");
    Path::new(&side).is_file().then(|| read(&side).map(|bytes| (side.clone(), bytes))).transpose()
}
