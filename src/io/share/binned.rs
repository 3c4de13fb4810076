//! From a share to a dataset and a booster.

use super::{Pieces, Share};
use crate::io::origin::Origin;
use crate::{Booster, Dataset, DatasetBuilder, Error, Model, Params, Result};

/// A share's dataset, with what making a booster may still need: the values, and the line of each row.
pub struct Binned {
    dataset: Dataset,
    pieces: Pieces,
    origin: Origin,
}

impl Share {
    /// The training set that [`Table::dataset`](crate::io::Table::dataset) makes, or this worker's shard of it.
    pub fn into_training_set(self, params: &mut Params) -> Result<Binned> {
        let group = self.group.clone();
        let made = self.table.training_params(params).and_then(|extended| Ok((self.bin(None, &extended)?, extended)));
        let (binned, extended) = group.agree(made)?;
        *params = extended;
        Ok(binned)
    }

    /// A validation set, with the bins of `train`.
    pub fn into_validation_set(self, train: &Dataset, params: &Params) -> Result<Binned> {
        self.group.clone().agree(self.bin(Some(train), params))
    }

    fn bin(self, reference: Option<&Dataset>, params: &Params) -> Result<Binned> {
        let Self { table, pieces, group, .. } = self;
        let bins = match pieces.held() {
            // Threads can share the sampling of a whole matrix.
            Some(values) if group.is_alone() && reference.is_none() => Dataset::new(&values.matrix(), params)?,
            _ => {
                let mut builder =
                    DatasetBuilder::for_shard(table.rows(), pieces.empty.width, reference, &group, params)?;
                if reference.is_none() {
                    pieces.each().try_for_each(|rows| builder.sample(&rows?.values.matrix()))?;
                }
                pieces.each().try_for_each(|rows| builder.push(&rows?.values.matrix()))?;
                builder.finish()?
            }
        };
        let locate = |error| table.origin.locate_by(error, |row| pieces.line(row));
        let dataset = table.describe(bins, params.objective).map_err(locate)?;
        Ok(Binned { dataset, pieces, origin: table.origin })
    }
}

impl Binned {
    /// The dataset.
    pub fn dataset(&self) -> &Dataset {
        &self.dataset
    }

    /// Restates an error about a row of the dataset by its file and line. Other errors pass unchanged.
    pub fn locate(&self, error: Error) -> Error {
        self.origin.locate_by(error, |row| self.pieces.line(row))
    }

    /// A booster that trains on these rows, and continues any `earlier` model.
    pub fn booster(&self, earlier: Option<&Model>, params: &Params) -> Result<Booster> {
        let booster = match earlier {
            None => Booster::new(&self.dataset, params),
            Some(model) => {
                Booster::continuing(model, &self.dataset, self.pieces.held().map(|it| it.matrix()).as_ref(), params)
            }
        };
        booster.map_err(|error| self.locate(error))
    }

    /// Makes these rows a validation set of `booster`.
    pub fn validate(&self, booster: &mut Booster) -> Result<()> {
        let values = self.pieces.held().map(|values| values.matrix());
        booster.add_validation_with_values(&self.dataset, values.as_ref()).map_err(|error| self.locate(error))
    }
}

impl std::fmt::Debug for Binned {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Binned({:?})", self.dataset)
    }
}
