//! The ways that a forest is stored. A reader's forest is validated here, so a reader checks only its own syntax.

pub(crate) mod lightgbm;
pub(crate) mod native;
mod onnx;
mod runs;
mod search_engines;
#[expect(missing_docs, reason = "it is public only to the drop-ins")]
pub(crate) mod xgboost;

use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use crate::base::error::ensure;
use crate::base::limits::MAX_STORED_BYTES;
use crate::base::param_syntax::{self, choice};
use crate::{Error, Forest, Result};

/// A file's format is told from this many bytes, so that a large file of another kind is refused at once.
const TELLING_BYTES: usize = 4096;

choice! {
    /// A way to store a model. The first four are read as well as written.
    Format {
        /// Our own.
        Native = "native",
        /// XGBoost's JSON.
        XgboostJson = "xgboost-json",
        /// XGBoost's UBJSON.
        XgboostUbjson = "xgboost-ubjson",
        /// LightGBM's text.
        Lightgbm = "lightgbm",
        /// An ONNX graph.
        Onnx = "onnx",
        /// A model for the learning-to-rank plug-ins of Elasticsearch and OpenSearch.
        Elasticsearch = "elasticsearch",
        /// A model for Solr's learning-to-rank module.
        Solr = "solr",
    }
}

impl Format {
    pub(crate) fn write(self, forest: &Forest) -> Result<Vec<u8>> {
        match self {
            Self::Native => native::write(forest),
            Self::XgboostJson => xgboost::to_json(forest),
            Self::XgboostUbjson => xgboost::to_ubjson(forest),
            Self::Lightgbm => lightgbm::to_text(forest),
            Self::Onnx => onnx::to_bytes(forest),
            Self::Elasticsearch => search_engines::to_elasticsearch(forest),
            Self::Solr => search_engines::to_solr(forest),
        }
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        param_syntax::parse("format", name, &..)
    }
}

/// The forest in `bytes`, whichever library stored it.
pub(crate) fn read(bytes: &[u8]) -> Result<Forest> {
    let read = reader(&bytes[..bytes.len().min(TELLING_BYTES)])?;
    check_size(bytes.len() as u64)?;
    let forest = read(bytes)?;
    forest.validate().map(|()| forest)
}

pub(crate) fn load(path: &Path) -> Result<Forest> {
    let load = || {
        let mut file = std::fs::File::open(path).map_err(Error::io(path))?.take(MAX_STORED_BYTES + 1);
        let mut bytes = Vec::new();
        (&mut file).take(TELLING_BYTES as u64).read_to_end(&mut bytes).map_err(Error::io(path))?;
        reader(&bytes)?;
        check_size(file.get_ref().metadata().map_err(Error::io(path))?.len())?;
        file.read_to_end(&mut bytes).map_err(Error::io(path))?;
        read(&bytes)
    };
    load().map_err(|error| match error {
        Error::Format(cause) => Error::Format(format!("{}: {cause}", path.display())),
        Error::Unsupported(cause) => Error::Unsupported(format!("{}: {cause}", path.display())),
        other => other,
    })
}

type Reader = fn(&[u8]) -> Result<Forest>;

fn reader(start: &[u8]) -> Result<Reader> {
    ensure!(!start.is_empty(), Format, "the model is empty: it was cut short, or never written");
    if native::recognises(start) {
        Ok(native::read)
    } else if xgboost::recognises(start) {
        Ok(xgboost::read)
    } else if lightgbm::recognises(start) {
        Ok(lightgbm::read)
    } else {
        let start = start[..start.len().min(16)].escape_ascii();
        Err(Error::Format(format!("not a ferroboost, XGBoost or LightGBM model: it starts with \"{start}\"")))
    }
}

fn check_size(bytes: u64) -> Result<()> {
    ensure!(bytes <= MAX_STORED_BYTES, Format, "the model has {bytes} bytes; the limit is {MAX_STORED_BYTES}");
    Ok(())
}
