//! Where a table's rows came from, so that a fault found later can still name its line.

use std::path::{Path, PathBuf};

use super::Fault;
use super::names::quoted;
use crate::Error;

#[derive(Clone, Debug)]
pub(super) struct Origin {
    pub path: PathBuf,
    /// "line", or "row" for a file that is not text.
    pub unit: &'static str,
    /// The line of each row, counted from 1.
    pub lines: Vec<usize>,
}

impl Origin {
    pub fn locate(&self, error: Error) -> Error {
        self.locate_by(error, |row| self.lines.get(row).copied())
    }

    /// For rows whose lines are kept elsewhere.
    pub fn locate_by(&self, error: Error, line_of: impl Fn(usize) -> Option<usize>) -> Error {
        let Error::Row { row, noun, problem } = &error else { return error };
        let Some(line) = line_of(*row) else { return error };
        Self { lines: vec![line], ..self.without_lines() }.fault_in_row(0, format!("the {noun} {problem}"))
    }

    pub fn without_lines(&self) -> Self {
        Self { path: self.path.clone(), unit: self.unit, lines: Vec::new() }
    }

    pub fn fault_in_row(&self, row: usize, fault: Fault) -> Error {
        Error::Data(format!("{}: {fault}", self.place(row)))
    }

    /// `name` is the column's, if it has one.
    pub fn fault_in_field(&self, row: usize, column: usize, name: Option<&String>, fault: Fault) -> Error {
        let name = name.map_or(String::new(), |name| format!(" ({})", quoted(name)));
        Error::Data(format!("{}, column {}{name}: {fault}", self.place(row), column + 1))
    }

    fn place(&self, row: usize) -> String {
        format!("{}, {} {}", self.path.display(), self.unit, self.lines[row])
    }
}

pub(super) fn fault_in_file(path: &Path, fault: Fault) -> Error {
    Error::Data(format!("{}: {fault}", path.display()))
}
