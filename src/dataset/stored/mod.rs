//! A dataset as bytes, which do not depend on its pages or on how it holds its columns. See docs/datasets.md.

mod columns;
mod read;
mod sink;

use std::collections::BTreeMap;
use std::io::{Cursor, Write};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(super) use self::read::Reader;
pub(super) use self::sink::Sink;
use self::sink::{Counter, Stream};
use super::{Bins, Dataset};
use crate::base::buffer::try_with_capacity;
use crate::base::files::stream_atomically;
use crate::base::lists;
use crate::{BinMapper, Error, Params, Result};

const MAGIC: &[u8; 8] = b"FERRODAT";
const VERSION: u32 = 1;
const HEADER_BYTES: usize = 20;
const CHECKSUM_BYTES: usize = 4;
const BUFFER_BYTES: usize = 1 << 16;

/// A file has at least a byte for so many rows, so that a small one can't claim much memory.
const MOST_ROWS_PER_BYTE: usize = 8;

/// All that is stored but the rows.
#[derive(Serialize, Deserialize)]
struct Outline<Mappers> {
    rows: usize,
    /// The values of the parameters that the bins were chosen by, with their keys.
    binning: Vec<(String, String)>,
    mappers: Mappers,
    #[serde(deserialize_with = "lists::names")]
    feature_names: Arc<[String]>,
    #[serde(deserialize_with = "lists::names_by_feature")]
    category_names: BTreeMap<usize, Arc<[String]>>,
    /// For each stored column, the rows that are outside its background bin.
    #[serde(deserialize_with = "lists::list")]
    entries: Vec<usize>,
}

/// What must be known before the first byte is written.
struct Plan {
    pages: Vec<Arc<Bins>>,
    /// The outline, encoded.
    outline: Vec<u8>,
    entries: Vec<usize>,
    padding: usize,
    length: usize,
}

impl Dataset {
    /// Writes the dataset to a file, atomically: its bins, names, labels and all else that it knows of each row.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let plan = self.plan()?;
        stream_atomically(path.as_ref(), |file| self.write(&plan, file))
    }

    /// Reads what [`Self::save`] wrote. `params` says how to hold it, and may not ask for other bins.
    pub fn load(path: impl AsRef<Path>, params: &Params) -> Result<Self> {
        let path = path.as_ref();
        let mut file = std::fs::File::open(path).map_err(Error::io(path))?;
        read::dataset(&mut file, path, params).map_err(|error| match error {
            Error::Format(cause) => Error::Format(format!("{}: {cause}", path.display())),
            other => other,
        })
    }

    /// Reads what [`Self::to_bytes`] wrote, as [`Self::load`] does.
    pub fn from_bytes(bytes: &[u8], params: &Params) -> Result<Self> {
        read::dataset(&mut Cursor::new(bytes), Path::new("the buffer"), params)
    }

    /// The bytes that [`Self::save`] writes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let plan = self.plan()?;
        let mut bytes = try_with_capacity(plan.length)?;
        self.write(&plan, &mut bytes).expect("a vector takes any bytes");
        Ok(bytes)
    }

    fn plan(&self) -> Result<Plan> {
        let pages = self.all_bins()?;
        let outline = self.outline(&pages);
        let encoded = postcard::to_stdvec(&outline).expect("plain data serialises into a vector");
        let mut plan = Plan { pages, outline: encoded, entries: outline.entries, padding: 0, length: 0 };
        let mut counter = Counter(HEADER_BYTES + CHECKSUM_BYTES);
        self.write_payload(&plan, &mut counter);
        plan.length = counter.0.max(self.rows.div_ceil(MOST_ROWS_PER_BYTE));
        Ok(Plan { padding: plan.length - counter.0, ..plan })
    }

    fn write(&self, plan: &Plan, target: &mut dyn Write) -> std::io::Result<()> {
        let mut stream = Stream::new(target);
        stream.put(&[MAGIC.as_slice(), &VERSION.to_le_bytes(), &(plan.length as u64).to_le_bytes()].concat());
        self.write_payload(plan, &mut stream);
        (0..plan.padding).for_each(|_| stream.put(&[0]));
        stream.finish()
    }

    fn outline(&self, pages: &[Arc<Bins>]) -> Outline<&[BinMapper]> {
        Outline {
            rows: self.rows,
            binning: self.schema.binning().into_iter().map(|(key, value)| (key.into(), value)).collect(),
            mappers: &self.schema.mappers,
            feature_names: self.feature_names.clone(),
            category_names: self.category_names.clone(),
            entries: (0..self.schema.features.len()).map(|column| columns::count_entries(pages, column)).collect(),
        }
    }

    fn write_payload(&self, Plan { pages, outline, entries, .. }: &Plan, sink: &mut impl Sink) {
        sink.numbers(outline);
        entries.iter().enumerate().for_each(|(column, &entries)| columns::write(pages, column, entries, sink));
        self.write_fields(sink);
        let values = self.values.as_deref();
        let pattern = values.and_then(|values| values.pattern.as_ref());
        sink.numbers(values.map_or(&[][..], |values| &values.values));
        sink.numbers(pattern.map_or(&[][..], |pattern| &pattern.offsets));
        sink.numbers(pattern.map_or(&[][..], |pattern| &pattern.indices));
    }
}
