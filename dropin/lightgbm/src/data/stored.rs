//! Binary files, serialised references and the text dump.
//!
//! The first two have one layout: a mark, a checksum of the rest, and sections that each start with their length.

use std::fmt::Write;

use bytemuck::{Pod, cast_slice};
use ferroboost::internals::lightgbm::bin_numbers;
use ferroboost::internals::{ensure, try_collect, try_reserve, try_with_capacity};
use ferroboost::{BinMapper, Dataset, Error, Result};
use serde_json::json;

use super::bins::storage;
use super::{Data, Fields, Layout};
use crate::config::Config;

const MARK: &[u8] = b"______ferroboost_LightGBM_Dataset_1______\n";
const STOCK_MARKS: [&[u8]; 2] =
    [b"______LightGBM_Binary_File_Token______", b"______LightGBM_Binary_Serialized_Token______"];

/// Whether `bytes` are binary data, ours or stock LightGBM's.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.starts_with(MARK) || STOCK_MARKS.iter().any(|mark| bytes.starts_with(mark))
}

fn seal(layout: &Layout, bins: &Dataset, fields: &Fields) -> Result<Vec<u8>> {
    let header = json!([&layout.names[..], layout.label_index, layout.keeps_values, layout.recorded]).to_string();
    let sizes = Vec::from_iter(fields.boundaries.array_windows().map(|[start, end]| end - start));
    let (labels, weights) = (cast_slice(&fields.labels), cast_slice(&fields.weights));
    let sections = [header.as_bytes(), &bins.to_bytes()?, labels, weights, cast_slice(&sizes)];
    let mut bytes = try_with_capacity(MARK.len() + 4 + sections.iter().map(|it| 8 + it.len()).sum::<usize>())?;
    bytes.extend(MARK.iter().chain(&[0; 4]));
    for section in sections {
        bytes.extend((section.len() as u64).to_le_bytes());
        bytes.extend_from_slice(section);
    }
    let (checksum, rest) = bytes[MARK.len()..].split_at_mut(4);
    checksum.copy_from_slice(&crc32fast::hash(rest).to_le_bytes());
    Ok(bytes)
}

/// The layout, and the sections of the fields.
fn open<'a>(bytes: &'a [u8], config: &Config) -> Result<(Layout, [&'a [u8]; 3])> {
    ensure!(
        !is_binary(bytes) || bytes.starts_with(MARK),
        Unsupported,
        "this binary Dataset was written by stock LightGBM, whose private layout is not read; build it again from its data"
    );
    let damaged = || Error::Format("the binary Dataset is cut short, altered or of another kind".into());
    let (checksum, mut rest) = bytes.strip_prefix(MARK).and_then(<[u8]>::split_first_chunk).ok_or_else(damaged)?;
    if crc32fast::hash(rest) != u32::from_le_bytes(*checksum) {
        return Err(damaged());
    }
    let mut section = || {
        let len = u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?);
        rest.split_off(..usize::try_from(len).ok()?)
    };
    let mut next = || section().ok_or_else(damaged);
    let (names, label_index, keeps_values, recorded): (Vec<String>, _, _, _) =
        serde_json::from_slice(next()?).map_err(|_| damaged())?;
    let bins = Dataset::from_bytes(next()?, &storage(config))?;
    let names = super::names::checked(&names, bins.features())?.into();
    Ok((Layout { bins, names, label_index, keeps_values, recorded }, [next()?, next()?, next()?]))
}

fn numbers<T: Pod>(bytes: &[u8]) -> Result<Vec<T>> {
    try_collect(bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned))
}

impl Layout {
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        seal(self, &self.bins.to_reference()?, &Fields::default())
    }

    pub fn from_bytes(bytes: &[u8], config: &Config) -> Result<Self> {
        Ok(open(bytes, config)?.0)
    }
}

impl Data {
    /// Without initial scores or positions.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        seal(&self.layout, self.bins()?, &self.fields)
    }

    pub(super) fn from_bytes(bytes: &[u8], config: &Config) -> Result<Self> {
        let (layout, [labels, weights, sizes]) = open(bytes, config)?;
        let mut fields = Fields::new(layout.bins.rows())?;
        fields.set_labels(&numbers(labels)?)?;
        fields.set_weights(&numbers(weights)?)?;
        fields.set_groups(&numbers(sizes)?)?;
        Ok(Self { layout, filling: None, fields })
    }

    /// A header, and then each row's bins.
    pub fn dump(&self) -> Result<String> {
        let (layout, names) =
            (&self.layout, String::from_iter(self.layout.names.iter().map(|name| format!("{name}, "))));
        let (used, features, rows) =
            (layout.bin_counts().filter(|&bins| bins > 0).count(), layout.features(), self.rows());
        let mut text =
            format!("num_features: {used}\nnum_total_features: {features}\nnum_data: {rows}\nfeature_names: {names}");
        let table = |mapper: &BinMapper| {
            bin_numbers(mapper).0.into_iter().map(|bin| if mapper.is_trivial() { -1.0 } else { bin as f32 }).collect()
        };
        let mut lines = Vec::new();
        self.bins()?.bin_values(0..layout.bins.pages().len(), layout.mappers().map(table).collect())?.for_each_row(
            0..rows,
            |_, bins| {
                text.push('\n');
                for &(_, bin) in bins {
                    _ = if bin < 0.0 { write!(text, "NA, ") } else { write!(text, "{bin}, ") };
                }
                try_reserve(&mut lines, text.len()).map(|()| lines.extend(text.drain(..).as_str().bytes()))
            },
        )?;
        Ok(String::from_utf8(lines).expect("whole strings were joined"))
    }
}
