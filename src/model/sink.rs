//! Output whose size a model decides. A name is repeated at every split that uses it, so it has a limit.

use std::fmt;

use crate::base::error::ensure;
use crate::base::limits::MAX_WRITTEN_TEXT;
use crate::{Error, Result};

/// Text for `write!`, where running out of memory is an error, not an abort.
#[derive(Default)]
pub(crate) struct Sink(String);

impl Sink {
    pub fn push(&mut self, text: &str) -> Result<()> {
        let len = self.0.len() + text.len();
        ensure!(len <= MAX_WRITTEN_TEXT, Unsupported, "the text would pass the limit of {MAX_WRITTEN_TEXT} bytes");
        self.0.try_reserve(text.len()).map_err(|_| Error::Resources("out of memory while writing the model".into()))?;
        self.0.push_str(text);
        Ok(())
    }

    pub fn write_fmt(&mut self, arguments: fmt::Arguments) -> Result<()> {
        self.push(&fmt::format(arguments))
    }

    pub fn finish(self) -> String {
        self.0
    }
}

/// The shortest digits that read back as `number`. Java, JavaScript, Python and Rust all parse the three words.
pub(super) fn digits<T: Copy + fmt::Debug + Into<f64>>(number: T) -> String {
    match number.into() {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ => format!("{number:?}"),
    }
}

/// [`digits`] as a JSON value: a string if it is not finite, as JSON has no such numbers.
pub(super) fn json_number<T: Copy + fmt::Debug + Into<f64>>(number: T) -> String {
    if number.into().is_finite() { digits(number) } else { format!("\"{}\"", digits(number)) }
}

pub(super) fn json_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
