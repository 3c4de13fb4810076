//! Results as CSV, in which the names from a user's files stay text.

use std::borrow::Cow;
use std::io::{self, Write};

use ferroboost::Forest;

pub struct Sheet<'a>(csv::Writer<&'a mut dyn Write>);

impl Sheet<'_> {
    /// Writes the lines that `write` gives to `out`.
    pub fn write(out: &mut dyn Write, write: impl FnOnce(&mut Sheet) -> io::Result<()>) -> io::Result<()> {
        let mut sheet = Sheet(csv::Writer::from_writer(out));
        write(&mut sheet).and_then(|()| sheet.0.flush())
    }

    pub fn line(
        &mut self,
        labels: impl IntoIterator<Item = impl AsRef<str>>,
        numbers: impl IntoIterator<Item = f64>,
    ) -> io::Result<()> {
        let labels = labels.into_iter().map(|label| {
            // A spreadsheet would run these as formulas.
            let guard = if label.as_ref().starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
            format!("{guard}{}", label.as_ref())
        });
        let numbers = numbers.into_iter().map(|number| format!("{number:?}"));
        self.0.write_record(labels.chain(numbers)).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(cause) => cause,
            other => io::Error::other(format!("{other:?}")),
        })
    }
}

/// The feature's name or, if it has none, `f` and its number.
pub fn feature_label(forest: &Forest, feature: usize) -> Cow<'_, str> {
    forest.feature_names.get(feature).map_or_else(|| format!("f{feature}").into(), Cow::from)
}
