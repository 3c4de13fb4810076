//! Reading a stored dataset, a piece at a time. The checksum only catches accidents, so everything is checked.

use std::io::{BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Take};
use std::path::Path;
use std::sync::Arc;

use bytemuck::Pod;

use super::sink::little_endian;
use super::{BUFFER_BYTES, CHECKSUM_BYTES, HEADER_BYTES, MAGIC, MOST_ROWS_PER_BYTE, Outline, VERSION, columns};
use crate::base::buffer::try_collect;
use crate::base::cache::CacheFile;
use crate::base::error::ensure;
use crate::base::lists::{self, List};
use crate::binning::schema::Schema;
use crate::dataset::check_columns;
use crate::dataset::page::{OpenPages, Paging};
use crate::dataset::values::{Pattern, Values};
use crate::{BinMapper, Dataset, Error, Params, Result};

pub(in crate::dataset) struct Reader<'a> {
    source: Take<BufReader<&'a mut dyn Read>>,
    path: &'a Path,
}

impl<'a> Reader<'a> {
    fn new(source: &'a mut (impl Read + Seek), path: &'a Path, start: u64, end: u64) -> Result<Self> {
        source.seek(SeekFrom::Start(start)).map_err(Error::io(path))?;
        Ok(Self { source: BufReader::with_capacity(BUFFER_BYTES, source as &mut dyn Read).take(end - start), path })
    }

    #[inline]
    pub(super) fn fill(&mut self, bytes: &mut [u8]) -> Result<()> {
        self.source.read_exact(bytes).map_err(|cause| match cause.kind() {
            ErrorKind::UnexpectedEof => Error::Format("it ends too soon".into()),
            _ => Error::io(self.path)(cause),
        })
    }

    #[inline]
    pub(super) fn byte(&mut self) -> Result<u8> {
        self.number()
    }

    #[inline]
    fn number<T: Pod>(&mut self) -> Result<T> {
        let mut number = T::zeroed();
        self.fill(bytemuck::bytes_of_mut(&mut number)).map(|()| little_endian(number))
    }

    /// A count, and then as many numbers.
    pub fn numbers<T: Pod>(&mut self) -> Result<Vec<T>> {
        let count: u64 = self.number()?;
        ensure!(count <= self.source.limit() / size_of::<T>() as u64, Format, "it is too short for {count} numbers");
        let mut numbers = try_collect(std::iter::repeat_n(T::zeroed(), count as usize))?;
        self.fill(bytemuck::cast_slice_mut(&mut numbers))?;
        numbers.iter_mut().for_each(|number| *number = little_endian(*number));
        Ok(numbers)
    }

    fn for_each_piece(&mut self, mut take: impl FnMut(&[u8])) -> Result<()> {
        loop {
            let piece = self.source.fill_buf().map_err(Error::io(self.path))?;
            let len @ 1.. = piece.len() else { return Ok(()) };
            take(piece);
            self.source.consume(len);
        }
    }
}

pub(super) fn dataset(source: &mut (impl Read + Seek), path: &Path, params: &Params) -> Result<Dataset> {
    params.validate()?;
    let length = check_frame(source, path)?;
    let mut reader = Reader::new(source, path, HEADER_BYTES as u64, length - CHECKSUM_BYTES as u64)?;
    // The file is checked by the calls that check a caller's data, but here a fault is the file's.
    let data = payload(&mut reader, length, params).map_err(|error| match error {
        Error::Io { .. } | Error::Resources(_) | Error::Parameter(_) => error,
        _ => Error::Format(format!("the dataset is malformed: {error}")),
    })?;
    let lacks_values = params.storage.keep_values && data.values.is_none();
    ensure!(!lacks_values, Parameter, "keep_values=true comes too late: the dataset was saved without its values");
    Ok(data)
}

/// The length of a source that is whole and intact.
fn check_frame(source: &mut (impl Read + Seek), path: &Path) -> Result<u64> {
    let mut header = Vec::new();
    source.take(HEADER_BYTES as u64).read_to_end(&mut header).map_err(Error::io(path))?;
    let ours = header.iter().zip(MAGIC).all(|(found, expected)| found == expected);
    ensure!(ours, Format, "not a ferroboost dataset: it does not start with {}", MAGIC.escape_ascii());
    let found = source.seek(SeekFrom::End(0)).map_err(Error::io(path))?;
    let has_frame = header.len() == HEADER_BYTES && found >= (HEADER_BYTES + CHECKSUM_BYTES) as u64;
    ensure!(has_frame, Format, "the dataset is cut short: it has only {found} bytes");
    let version = u32::from_le(bytemuck::pod_read_unaligned(&header[8..12]));
    let length = u64::from_le(bytemuck::pod_read_unaligned(&header[12..]));
    ensure!(version == VERSION, Format, "the dataset has format version {version}; this library reads {VERSION}");
    ensure!(found >= length, Format, "the dataset is cut short: it has {found} of its {length} bytes");
    ensure!(found == length, Format, "the dataset is followed by other data after its {length} bytes");
    let (mut checksum, end) = (crc32fast::Hasher::new(), length - CHECKSUM_BYTES as u64);
    Reader::new(source, path, 0, end)?.for_each_piece(|piece| checksum.update(piece))?;
    let intact = checksum.finalize() == Reader::new(source, path, end, length)?.number::<u32>()?;
    ensure!(intact, Format, "the dataset is damaged: its checksum does not match");
    Ok(length)
}

fn payload(reader: &mut Reader, length: u64, params: &Params) -> Result<Dataset> {
    let Outline { rows, binning, mappers, feature_names, category_names, entries } = outline(reader, length)?;
    let schema = Arc::new(Schema::restore(mappers, &binning, params, &entries, rows)?);
    let mut pages = OpenPages::new(&schema, Paging::asked(rows, &schema, params)?)?;
    entries.iter().enumerate().try_for_each(|(column, &entries)| columns::read(reader, column, entries, &mut pages))?;
    let file = CacheFile::in_folder(&params.cache_dir)?;
    let mut data = Dataset::of_closed(schema, pages.paging, pages.close(file.as_ref())?, params.threads);
    if !feature_names.is_empty() {
        data.set_feature_names(&feature_names)?;
    }
    category_names.iter().try_for_each(|(&feature, names)| data.set_category_names(feature, names))?;
    data.read_fields(reader)?;
    data.values = values(reader, rows, data.features())?.map(Arc::new);
    let mut is_padding = true;
    reader.for_each_piece(|piece| is_padding &= piece.iter().all(|&byte| byte == 0))?;
    ensure!(is_padding, Format, "some of its bytes are unused");
    Ok(data)
}

/// An outline that claims no more than a source of `length` bytes can hold.
fn outline(reader: &mut Reader, length: u64) -> Result<Outline<Vec<BinMapper>>> {
    let Outline { rows, binning, mappers: List(mappers), feature_names, category_names, entries } =
        lists::decode(&reader.numbers::<u8>()?, |cause| Error::Format(cause.to_string()))?.0;
    let outline = Outline { rows, binning, mappers, feature_names, category_names, entries };
    check_columns(outline.mappers.len())?;
    outline.mappers.iter().try_for_each(BinMapper::validate)?;
    let (rows, entries) = (outline.rows, outline.entries.iter().map(|&entries| entries as u128).sum::<u128>());
    let fits = rows.div_ceil(MOST_ROWS_PER_BYTE) as u64 <= length && entries <= length.into();
    ensure!(fits, Format, "it is too short for {rows} rows and {entries} entries");
    Ok(outline)
}

fn values(reader: &mut Reader, rows: usize, cols: usize) -> Result<Option<Values>> {
    let mut kept = Values::for_rows(rows, cols);
    kept.values = reader.numbers()?;
    let pattern = Pattern { offsets: reader.numbers()?, indices: reader.numbers()? };
    kept.pattern = Some(pattern).filter(|pattern| !(pattern.offsets.is_empty() && pattern.indices.is_empty()));
    if kept.values.is_empty() && kept.pattern.is_none() {
        return Ok(None);
    }
    ensure!(kept.matrix().is_some(), Format, "its values are not a matrix of {rows} rows and {cols} columns");
    Ok(Some(kept))
}
