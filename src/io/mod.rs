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
mod file;
mod holdout;
mod libsvm;
mod names;
mod origin;
mod queries;
mod roles;
mod source;
mod table;
mod values;

pub use self::classes::Classes;
pub use self::csv::{CsvFile, CsvOptions, DecimalMark, MAX_COLUMNS};
pub use self::file::{DataFile, FileFormat};
pub use self::libsvm::LibsvmFile;
pub use self::roles::Roles;
pub use self::source::MAX_ROW_BYTES;
pub use self::table::{Labels, Table};

/// What is wrong with a value or a name. The reader that meets it adds the place.
type Fault = String;
