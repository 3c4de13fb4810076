//! A file or standard input, told by its first bytes and unpacked.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use ferroboost::{Error, Result};
use flate2::read::MultiGzDecoder;

use super::parquet::Parquet;

const GZIP: &[u8] = b"\x1f\x8b";
const PARQUET: &[u8] = b"PAR1";
const LONGEST_SIGNATURE: u64 = 6;

/// Files that would otherwise be refused as bad text, each with what to do.
const UNREAD: [(&[u8], &str); 7] = [
    (b"\xfd7zXZ", "is compressed by xz; pipe it through `xz -dc`, and give - for its name"),
    (b"\x28\xb5\x2f\xfd", "is compressed by zstd; pipe it through `zstd -dc`, and give - for its name"),
    (b"BZh91A", "is compressed by bzip2; pipe it through `bzip2 -dc`, and give - for its name"),
    (b"PK\x03\x04", "is a zip archive or a workbook; unpack it, or save the sheet as CSV"),
    (b"ARROW1", "is in Arrow's own format; save it as Parquet"),
    (b"{\"", JSON),
    (b"[{", JSON),
];
const JSON: &str = "is JSON; save its rows as CSV or Parquet";

pub enum Input {
    Text(Box<dyn Read>),
    Parquet(Parquet),
}

pub fn is_standard_input(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What messages call the input at `path`.
pub fn name_of(path: &Path) -> &Path {
    if is_standard_input(path) { "standard input".as_ref() } else { path }
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        let name = name_of(path);
        let unreadable = |cause| Error::Io { path: name.into(), cause };
        let file = (!is_standard_input(path)).then(|| File::open(path)).transpose().map_err(unreadable)?;
        let seekable = file.as_ref().filter(|file| file.metadata().is_ok_and(|it| it.is_file()));
        let seekable = seekable.map(File::try_clone).transpose().map_err(unreadable)?;
        let reader = file.map_or_else(|| Box::new(io::stdin()) as Box<dyn Read>, |file| Box::new(file));
        let content = Content::of(name, reader)?;
        if content.is_parquet {
            content.parquet(name, seekable).map(Self::Parquet)
        } else {
            Ok(Self::Text(content.reader))
        }
    }
}

/// What the first bytes show, and all the bytes, unpacked.
pub struct Content {
    pub is_zipped: bool,
    pub is_parquet: bool,
    pub reader: Box<dyn Read>,
}

impl Content {
    pub fn of(name: &Path, reader: Box<dyn Read>) -> Result<Self> {
        let (mut start, mut reader) = peek(reader).map_err(Error::io(name))?;
        let is_zipped = start.starts_with(GZIP);
        if is_zipped {
            (start, reader) = peek(unzipped(reader)).map_err(Error::io(name))?;
        }
        let is_binary = start.iter().any(|byte| !byte.is_ascii_graphic() && !byte.is_ascii_whitespace());
        match UNREAD.iter().find(|(signature, _)| start.starts_with(signature)) {
            Some((_, problem)) => Err(Error::Format(format!("{} {problem}", name.display()))),
            None => Ok(Self { is_zipped, is_parquet: start.starts_with(PARQUET) && is_binary, reader }),
        }
    }

    /// `seekable` is the file that the bytes come from, if it is a regular one.
    pub fn parquet(mut self, name: &Path, seekable: Option<File>) -> Result<Parquet> {
        if let Some(file) = seekable.filter(|_| !self.is_zipped) {
            return Parquet::open(name, file);
        }
        // Its index is at its end, so all of it must be read first.
        let mut bytes = Vec::new();
        self.reader.read_to_end(&mut bytes).map_err(Error::io(name))?;
        Parquet::open(name, bytes::Bytes::from(bytes))
    }
}

pub fn unzipped(reader: Box<dyn Read>) -> Box<dyn Read> {
    Box::new(Unzipped(MultiGzDecoder::new(reader)))
}

/// The first bytes, and a reader that still gives them.
fn peek(mut reader: Box<dyn Read>) -> io::Result<(Vec<u8>, Box<dyn Read>)> {
    let mut start = Vec::new();
    (&mut reader).take(LONGEST_SIGNATURE).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(reader))))
}

/// Says that an error is one of unpacking, which the decoder's own words don't.
struct Unzipped<R>(MultiGzDecoder<R>);

impl<R: Read> Read for Unzipped<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let explained = |cause: io::Error| io::Error::new(cause.kind(), format!("its gzip is cut or damaged: {cause}"));
        self.0.read(buffer).map_err(explained)
    }
}
