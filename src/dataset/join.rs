//! A dataset of the features of two others.

use std::sync::Arc;

use super::page::{OpenPages, Paging};
use super::values::Values;
use super::{Dataset, check_columns};
use crate::Result;
use crate::base::buffer::try_with_capacity;
use crate::base::error::ensure;

impl Dataset {
    /// These features and then those of `other`, which has the same rows, each with its bins. It has no names, labels
    /// or other fields.
    #[doc(hidden)]
    pub fn beside(&self, other: &Self) -> Result<Self> {
        ensure!(self.rows == other.rows, Argument, "{} rows can't be joined to {}", other.rows, self.rows);
        let features = self.features() + other.features();
        check_columns(features)?;
        let schema = Arc::new(self.schema.joined(&other.schema));
        let mut pages = OpenPages::new(&schema, Paging::new(self.rows, self.page_rows)?)?;
        let both = [self.all_bins()?, other.all_bins()?];
        let sources = both.iter().flat_map(|bins| (0..bins[0].schema().features.len()).map(move |it| (bins, it)));
        for (column, (bins, source)) in sources.enumerate() {
            pages.clear(column);
            let mut outcome = Ok(());
            for page in bins {
                page.column(source).for_each_entry(schema.background(column), |row, bin| {
                    if outcome.is_ok() {
                        outcome = pages.put(column, page.rows().start + row, bin);
                    }
                });
            }
            outcome?;
        }
        let mut joined = Self { share: self.share.clone(), ..Self::of_pages(pages, self.threads)? };
        if let (Some(left), Some(right)) = (self.values(), other.values()) {
            let absent = if schema.absent_is_missing() { f64::NAN } else { 0.0 };
            let (mut readers, mut values) =
                ([left.row_reader(absent)?, right.row_reader(absent)?], Values::for_rows(self.rows, features));
            values.values = try_with_capacity(self.rows.saturating_mul(features))?;
            for row in 0..self.rows {
                readers.iter_mut().for_each(|reader| values.values.extend_from_slice(reader.read(row)));
            }
            joined.values = Some(Arc::new(values));
        }
        Ok(joined)
    }
}
