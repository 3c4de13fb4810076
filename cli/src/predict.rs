//! `ferroboost predict`.

use ferroboost::{Model, PredictParams, Result};

use crate::arguments::Predict;
use crate::output::print;

pub fn run(arguments: &Predict) -> Result<()> {
    let params: PredictParams = arguments.params.join(" ").parse()?;
    let model = Model::load(&arguments.model)?;
    let table = arguments.format.open(&arguments.data)?.scoring_table(model.forest())?;
    let scores = model.predict(&table.matrix(), &params)?;
    print(|out| {
        for ((_, output), score) in scores.indexed_iter() {
            // `Debug` gives the shortest digits that read back exactly, with an exponent for extreme values.
            write!(out, "{score:?}{}", if output + 1 < scores.ncols() { ',' } else { '\n' })?;
        }
        Ok(())
    })
}
