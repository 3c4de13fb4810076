//! What `predict` and `explain` share: a model, and a file that streams through it.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use ferroboost::io::Table;
use ferroboost::{Model, PredictParams, Result};

use crate::data::Format;
use crate::destination;
use crate::output::{print, save, wrapped};

/// Results are made about this many values at a time, however many a row has.
const SLICE_VALUES: usize = 1 << 22;

#[derive(Args)]
pub struct Scoring {
    /// A model of ferroboost, XGBoost or LightGBM.
    model: PathBuf,
    /// The file to score, or - for standard input. Its columns are matched to the model's features by name.
    data: PathBuf,
    /// Scoring parameters, listed below.
    #[arg(value_name = "KEY=VALUE")]
    params: Vec<String>,
    /// Write to this file, which is replaced only once every row is scored [default: -, standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print a line of JSON for each row.
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    format: Format,
}

impl Scoring {
    pub fn load(&self) -> Result<(Model, PredictParams)> {
        let params = self.params.join(" ").parse()?;
        if let Some(output) = self.file() {
            destination::check("results", output, [Some(&self.model), Some(&self.data)])?;
        }
        Ok((Model::load(&self.model)?, params))
    }

    fn file(&self) -> Option<&PathBuf> {
        self.output.as_ref().filter(|path| path.as_os_str() != "-")
    }

    /// Hands `write` each slice of the rows and the number of its first. There is at least one, which may be empty.
    pub fn stream(
        &self,
        (model, params): (&Model, &PredictParams),
        row_values: usize,
        mut write: impl FnMut(&mut dyn Write, usize, &Table) -> io::Result<()>,
    ) -> Result<()> {
        let parts = self.format.parts(&self.data, model.forest(), params.threads)?;
        let write_all = |out: &mut dyn Write| {
            let mut rows = 0;
            for (index, part) in parts.enumerate() {
                let part = part.map_err(wrapped)?;
                if index == 0 && part.rows() == 0 {
                    write(out, 0, &part)?;
                }
                slices(&part, row_values).try_for_each(|(first, slice)| write(out, rows + first, &slice))?;
                rows += part.rows();
                out.flush()?;
            }
            Ok(())
        };
        match self.file() {
            Some(path) => save(path, write_all),
            None => print(write_all),
        }
    }
}

/// Runs of the rows, each with the number of its first, whose results of `row_values` a row fit in memory.
pub fn slices(table: &Table, row_values: usize) -> impl Iterator<Item = (usize, Table)> {
    let step = (SLICE_VALUES / row_values.max(1)).max(1);
    (0..table.rows()).step_by(step).map(move |first| (first, table.part(first..table.rows().min(first + step))))
}
