//! A file of any format that is read a section at a time, by one worker or several.

use std::path::{Path, PathBuf};

use super::stretch::{Stretch, Text};
use super::{Readers, Share};
use crate::collective::Group;
use crate::io::csv::{Body, Layout};
use crate::io::feed::Feed;
use crate::io::file::Purpose;
use crate::io::named::{History, Records, Sections};
use crate::io::source::Source;
use crate::io::{ColumnFile, CsvOptions, FileFormat, Roles, Table, libsvm};
use crate::{Error, Forest, Result};

/// A file to train or validate on that is never held whole. Its [shares](Share), one after another, have the very rows
/// of the [`DataFile`](crate::io::DataFile)'s table. A query's rows must be together.
///
/// Every worker of the group makes the same calls, on the same file.
pub struct LongFile {
    kind: Kind,
    group: Group,
    folder: Option<PathBuf>,
}

enum Kind {
    Csv(Stretch, Box<Layout>),
    Libsvm(Stretch),
    Columns(Box<ColumnFile>),
}

impl LongFile {
    /// Messages call it `name`. Without a `format`, its content decides.
    pub fn of_text(
        name: impl AsRef<Path>,
        text: impl Text + 'static,
        format: Option<FileFormat>,
        options: &CsvOptions,
        group: &Group,
    ) -> Result<Self> {
        let kind = group.agree(Kind::of_text(name.as_ref(), Box::new(text), format, options, group))?;
        Ok(Self { kind, group: group.clone(), folder: None })
    }

    /// A file whose columns have types.
    pub fn of_columns(file: ColumnFile, group: &Group) -> Self {
        Self { kind: Kind::Columns(Box::new(file)), group: group.clone(), folder: None }
    }

    /// Keeps the shares' values out of memory, in a file that has no name, in `folder`.
    pub fn spool_in(&mut self, folder: impl Into<PathBuf>) {
        self.folder = Some(folder.into());
    }

    /// For CSV, [the header's line](crate::io::CsvFile::header_line).
    pub fn header_line(&self) -> Option<usize> {
        if let Kind::Csv(_, layout) = &self.kind { Some(layout.header_line) } else { None }
    }

    /// The rows to train on.
    pub fn training_share(&self, roles: &Roles) -> Result<Share> {
        self.share(Purpose::Training(roles))
    }

    /// The rows to validate on, read as those were that gave the [`heading`](Share::heading).
    pub fn validation_share(&self, heading: &Table) -> Result<Share> {
        self.share(Purpose::Validation(heading))
    }

    /// The rows on which to train a model further.
    pub fn continuation_share(&self, forest: &Forest, roles: &Roles) -> Result<Share> {
        self.share(Purpose::Continuation(forest, roles))
    }

    fn share(&self, purpose: Purpose) -> Result<Share> {
        let readers = Readers { group: self.group.clone(), folder: self.folder.as_deref() };
        let share = match &self.kind {
            Kind::Csv(stretch, layout) => read_csv(stretch, layout, purpose, &readers),
            Kind::Libsvm(stretch) => {
                stretch.sections().and_then(|it| libsvm::read(&stretch.path, it, purpose, &readers))
            }
            Kind::Columns(file) => file.share(purpose, &readers),
        };
        let checked = |share: Share| match self.group.is_alone() {
            true => share.query_starts().map(|_| share),
            false => share.dealt(),
        };
        self.group.agree(share.and_then(checked))
    }
}

impl Kind {
    fn of_text(
        path: &Path,
        text: Box<dyn Text>,
        format: Option<FileFormat>,
        options: &CsvOptions,
        group: &Group,
    ) -> Result<Self> {
        let mut feed = Feed::new(Source::empty(path), text.read_from(0).map_err(Error::io(path))?);
        feed.read_head(options.header_line.unwrap_or(0))?;
        let mut head = feed.buffer;
        let is_csv = FileFormat::of(&head, format, options)? == FileFormat::Csv;
        let layout = is_csv.then(|| Layout::find(&head, options)).transpose()?;
        group.check_same("columns", layout.iter().flat_map(|it| it.header.listed_columns()).collect())?;
        let checksum = crc32fast::hash(&head.bytes);
        group.check_same("data files", vec![format!("one whose start has the checksum {checksum:08x}")])?;
        let (path, threads) = (path.to_owned(), options.threads);
        let whole = Stretch { path, text, separator: None, threads, start: 0, len: None, first_line: 1 };
        let Some(layout) = layout else { return whole.share_among(group).map(Self::Libsvm) };
        head.take(layout.body_start);
        let (separator, start, first_line) = (Some(layout.separator), layout.body_start as u64, head.first_line);
        Ok(Self::Csv(Stretch { separator, start, first_line, ..whole }.share_among(group)?, Box::new(layout)))
    }
}

fn read_csv(stretch: &Stretch, layout: &Layout, purpose: Purpose, readers: &Readers) -> Result<Share> {
    let mut layout = layout.clone();
    if matches!(purpose, Purpose::Training(_)) && layout.header.options.no_header {
        let (mut sections, mut filled) = (stretch.sections()?, 0);
        while filled < layout.header.names.all().len()
            && let Some(section) = sections.next()
        {
            filled = layout.filled_columns(&section?, 0, filled)?;
        }
        layout = layout.cut_to(readers.group.merge(filled, usize::max));
    }
    let layout = &layout;
    let body = move |source| Box::new(Body { source, layout, start: 0, ends_file: true }) as Box<dyn Records>;
    let sections = || Ok(Box::new(stretch.sections()?.map(move |source| source.map(body))) as Sections);
    layout.header.plan(purpose)?.read_sections(&sections, &mut History::default(), readers)
}

impl std::fmt::Debug for LongFile {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("LongFile")
    }
}
