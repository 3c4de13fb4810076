//! Where a table's rows came from, so that a fault found later can still name its line.

use std::path::{Path, PathBuf};

use super::Fault;
use crate::Error;

#[derive(Clone, Debug)]
pub(super) struct Origin {
    pub path: PathBuf,
    /// The line of each row, counted from 1.
    pub lines: Vec<usize>,
}

impl Origin {
    pub fn locate(&self, error: Error) -> Error {
        match error {
            Error::Row { row, noun, problem } if row < self.lines.len() => {
                fault_on_line(&self.path, self.lines[row], format!("the {noun} {problem}"))
            }
            other => other,
        }
    }
}

pub(super) fn fault_on_line(path: &Path, line: usize, fault: Fault) -> Error {
    Error::Data(format!("{}, line {line}: {fault}", path.display()))
}
