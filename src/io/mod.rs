//! Data files, read into tables that become datasets or are scored.
//!
//! ```no_run
//! use ferroboost::io::{CsvOptions, DataFile, Roles};
//! use ferroboost::{Booster, Params, PredictParams};
//!
//! let options = CsvOptions::default();
//! let table = DataFile::open("train.csv", None, &options)?.training_table(&Roles::default())?;
//! let mut params = Params::default();
//! params.objective = table.natural_objective();
//! let train = table.dataset(&mut params)?;
//! let mut booster = Booster::new(&train, &params)?;
//! booster.train(100)?;
//!
//! let model = booster.model();
//! let new_rows = DataFile::open("new.csv", None, &options)?.scoring_table(model.forest())?;
//! let scores = model.predict(&new_rows.matrix(), &PredictParams::default())?;
//! # Ok::<(), ferroboost::Error>(())
//! ```
//!
//! A message that suggests a flag of the command, such as `--header-line`, means the field of the same name in
//! [`CsvOptions`] or [`Roles`].

mod categories;
mod classes;
mod csv;
mod feed;
mod file;
mod holdout;
mod libsvm;
mod matrix_market;
mod measure;
mod named;
mod names;
mod notes;
mod origin;
mod parts;
mod queries;
mod roles;
mod share;
mod source;
mod table;
mod typed;
mod values;

pub use self::classes::{Classes, MAX_TEXT_CLASSES};
pub use self::csv::{CsvFile, CsvOptions, MAX_COLUMNS};
pub use self::file::{DataFile, FileFormat};
pub use self::libsvm::LibsvmFile;
pub use self::matrix_market::{read_matrix_market, write_matrix_market};
pub(crate) use self::named::{DAY_OF_UNIX_EPOCH, SECONDS_PER_DAY};
pub use self::named::{DateOrder, DecimalMark};
#[doc(hidden)]
pub use self::notes::ModelNotes;
pub use self::parts::Parts;
pub use self::roles::Roles;
pub use self::share::{Binned, LongFile, Share, Text};
pub use self::source::MAX_ROW_BYTES;
pub use self::table::{Labels, Table};
pub use self::typed::{Batches, Column, ColumnFile, ColumnSource};
#[doc(hidden)]
pub use crate::base::files::stream_atomically;

/// What is wrong with a value or a name. The reader that meets it adds the place.
type Fault = String;
