//! Parquet files, as columns for the library's reader.

mod decode;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ferroboost::io::{Batches, Column, ColumnSource};
use ferroboost::{Error, Result};
use parquet::column::reader::ColumnReader;
use parquet::errors::ParquetError;
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::reader::{ChunkReader, FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescPtr;

use self::decode::{Meaning, skip};

/// What pandas calls the row numbers that it saves.
const ROW_NUMBERS: &str = "__index_level_";

#[derive(Clone)]
pub struct Parquet {
    name: PathBuf,
    file: Arc<dyn FileReader>,
    columns: Vec<Leaf>,
    rows: usize,
}

/// A column of plain values, which may lie within a struct or a list.
#[derive(Clone)]
struct Leaf {
    name: String,
    index: usize,
    descriptor: ColumnDescPtr,
}

impl Parquet {
    pub fn open(name: &Path, bytes: impl ChunkReader + 'static) -> Result<Self> {
        let file = decoded(name, || SerializedFileReader::new(bytes))?;
        let leaf = |(index, descriptor): (usize, &ColumnDescPtr)| {
            // A list or a map goes by the name that users know, for --ignore.
            let (path, is_repeated) = (descriptor.path(), descriptor.max_rep_level() > 0);
            let name = if is_repeated { path.parts()[0].clone() } else { path.string() };
            Leaf { name, index, descriptor: descriptor.clone() }
        };
        let leaves = file.metadata().file_metadata().schema_descr().columns().iter().enumerate().map(leaf);
        let mut columns = Vec::from_iter(leaves.filter(|leaf| !leaf.name.starts_with(ROW_NUMBERS)));
        columns.dedup_by(|later, leaf| later.name == leaf.name && leaf.descriptor.max_rep_level() > 0);
        let count = |rows: usize, group: &RowGroupMetaData| rows.checked_add(usize::try_from(group.num_rows()).ok()?);
        let rows = file.metadata().row_groups().iter().try_fold(0, count);
        let rows = decoded(name, || rows.ok_or_else(|| ParquetError::General("it is damaged".into())))?;
        Ok(Self { name: name.into(), file: Arc::new(file), columns, rows })
    }

    fn with_meaning(&self, column: usize) -> Result<(Leaf, Meaning)> {
        let leaf = &self.columns[column];
        let meaning = Meaning::of(&leaf.descriptor).map_err(|kind| {
            let (file, name) = (self.name.display(), &leaf.name);
            Error::Data(format!("{file}: column {name:?} holds {kind}, which can't be read; drop it with --ignore"))
        })?;
        Ok((leaf.clone(), meaning))
    }
}

impl ColumnSource for Parquet {
    fn names(&self) -> Vec<String> {
        self.columns.iter().map(|leaf| leaf.name.clone()).collect()
    }

    fn rows(&self) -> usize {
        self.rows
    }

    fn batches(&self, columns: &[usize], rows: Range<usize>, batch_rows: usize) -> Result<Batches> {
        let wanted = columns.iter().map(|&column| self.with_meaning(column)).collect::<Result<_>>()?;
        let mut cursor =
            Cursor { file: self.file.clone(), wanted, rows, next_group: 0, group_end: 0, readers: Vec::new() };
        let name = self.name.clone();
        Ok(Box::new(std::iter::from_fn(move || decoded(&name, || cursor.next_batch(batch_rows)).transpose())))
    }
}

/// A place among the row groups. Only a page of each column is held.
struct Cursor {
    file: Arc<dyn FileReader>,
    wanted: Vec<(Leaf, Meaning)>,
    /// Those that are still to be read.
    rows: Range<usize>,
    next_group: usize,
    /// The row at which the readers run out.
    group_end: usize,
    readers: Vec<ColumnReader>,
}

impl Cursor {
    fn next_batch(&mut self, most_rows: usize) -> parquet::errors::Result<Option<Vec<Column>>> {
        if self.rows.is_empty() {
            return Ok(None);
        }
        if self.group_end <= self.rows.start {
            self.open_group()?;
        }
        let rows = most_rows.min(self.group_end.min(self.rows.end) - self.rows.start);
        self.rows.start += rows;
        let column = |(reader, (leaf, meaning)): (&mut ColumnReader, &(Leaf, Meaning))| {
            let in_column = |cause| ParquetError::General(format!("in column {:?}: {}", leaf.name, reason(cause)));
            meaning.read(reader, rows, leaf.descriptor.max_def_level()).map_err(in_column)
        };
        self.readers.iter_mut().zip(&self.wanted).map(column).collect::<parquet::errors::Result<_>>().map(Some)
    }

    /// Puts the readers at the next row to be read.
    fn open_group(&mut self) -> parquet::errors::Result<()> {
        let mut group_start = self.group_end;
        while self.group_end <= self.rows.start {
            group_start = self.group_end;
            self.group_end += usize::try_from(self.file.metadata().row_group(self.next_group).num_rows())?;
            self.next_group += 1;
        }
        self.readers.clear();
        let group = self.file.get_row_group(self.next_group - 1)?;
        for (leaf, _) in &self.wanted {
            self.readers.push(group.get_column_reader(leaf.index)?);
        }
        self.readers.iter_mut().try_for_each(|reader| skip(reader, self.rows.start - group_start))
    }
}

fn reason(error: ParquetError) -> String {
    if let ParquetError::General(message) = error { message } else { error.to_string() }
}

/// The `parquet` crate panics on some damaged files, which is then an error like the others.
fn decoded<T>(name: &Path, decode: impl FnOnce() -> parquet::errors::Result<T>) -> Result<T> {
    let hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(|_| {}));
    let outcome = catch_unwind(AssertUnwindSafe(decode));
    std::panic::set_hook(hook);
    let outcome = outcome.unwrap_or_else(|_| Err(ParquetError::General("it is damaged".into())));
    outcome.map_err(|cause| Error::Format(format!("{} can't be read as Parquet: {}", name.display(), reason(cause))))
}
