//! A file to be read in sections, by one rank or several.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ferroboost::io::Text;
use ferroboost::{Error, Result};

use super::input::{Content, is_standard_input, name_of, unzipped};
use super::parquet::Parquet;

pub enum LongInput {
    Text(TextFile),
    Parquet(Parquet),
}

impl LongInput {
    /// What can't be read twice is first copied to a file without a name in `folder`. Ranks can't share such input.
    pub fn open(path: &Path, folder: Option<&Path>, is_shared: bool) -> Result<(Self, Stamp)> {
        let (name, unreadable) = (name_of(path), Error::io(name_of(path)));
        let is_pipe = is_standard_input(path) || path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir());
        let file = match folder.filter(|_| !is_shared) {
            _ if !is_pipe => File::open(path).map_err(&unreadable)?,
            Some(folder) if is_standard_input(path) => copy(name, &mut io::stdin(), folder)?,
            Some(folder) => copy(name, &mut File::open(path).map_err(&unreadable)?, folder)?,
            None => {
                let problem = "is not a regular file, which it must be for each rank to read its own part";
                return Err(Error::Argument(format!("{} {problem}", name.display())));
            }
        };
        let stamp = Stamp::of(name, &file).map_err(&unreadable)?;
        let mut content = Content::of(name, Box::new(file.try_clone().map_err(&unreadable)?))?;
        let input = match (content.is_parquet, content.is_zipped, folder) {
            (false, is_zipped, _) => Self::Text(TextFile { file, is_zipped }),
            (true, true, Some(folder)) => Self::Parquet(Parquet::open(name, copy(name, &mut content.reader, folder)?)?),
            (true, ..) => Self::Parquet(content.parquet(name, Some(file))?),
        };
        Ok((input, stamp))
    }
}

fn copy(name: &Path, reader: &mut dyn Read, folder: &Path) -> Result<File> {
    let copied = tempfile::tempfile_in(folder)
        .and_then(|mut file| io::copy(reader, &mut file).and_then(|_| file.rewind()).map(|()| file));
    let (name, folder) = (name.display(), folder.display());
    copied.map_err(|cause| Error::Resources(format!("can't copy {name} to cache_dir={folder}: {cause}")))
}

pub struct TextFile {
    file: File,
    /// Gzip has no index, so all that lies before a place must be unpacked to get there.
    is_zipped: bool,
}

impl Text for TextFile {
    fn size(&self) -> io::Result<u64> {
        if self.is_zipped {
            io::copy(&mut self.read_from(0)?, &mut io::sink())
        } else {
            Ok(self.file.metadata()?.len())
        }
    }

    fn read_from(&self, start: u64) -> io::Result<Box<dyn Read>> {
        let mut file = self.file.try_clone()?;
        file.seek(SeekFrom::Start(if self.is_zipped { 0 } else { start }))?;
        if !self.is_zipped {
            return Ok(Box::new(file));
        }
        let mut reader = unzipped(Box::new(file));
        io::copy(&mut (&mut reader).take(start), &mut io::sink())?;
        Ok(reader)
    }
}

/// What an open file was like at first.
pub struct Stamp {
    name: PathBuf,
    file: File,
    marks: (u64, Option<SystemTime>),
}

impl Stamp {
    fn of(name: &Path, file: &File) -> io::Result<Self> {
        Ok(Self { name: name.into(), file: file.try_clone()?, marks: marks(file)? })
    }

    /// Rows that were read at different times, or by different ranks, may not be those of any one file.
    pub fn check_unchanged(&self) -> Result<()> {
        match marks(&self.file).map_err(Error::io(&self.name))? == self.marks {
            true => Ok(()),
            false => Err(Error::Data(format!("{} changed while it was being read", self.name.display()))),
        }
    }
}

fn marks(file: &File) -> io::Result<(u64, Option<SystemTime>)> {
    file.metadata().map(|it| (it.len(), it.modified().ok()))
}
