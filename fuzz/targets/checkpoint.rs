//! Checkpoints, resumed on the data of the one among the fixtures.

#![no_main]

use ferroboost::ndarray::Array2;
use ferroboost::{Booster, Checkpoint, Dataset, Result};
use ferroboost_fuzz::{resealed, tamed, use_model};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(run(bytes)));

fn run(bytes: &[u8]) -> Result<()> {
    let checkpoint = Checkpoint::from_bytes(&resealed(bytes))?;
    Checkpoint::from_bytes(&checkpoint.to_bytes()?).expect("what is written can be read");
    let Some(params) = tamed(checkpoint.params()) else { return Ok(()) };
    let x = Array2::from_shape_fn((120, 2), |(row, col)| ((row * (7 + 4 * col)) % 23) as f64);
    let mut data = Dataset::new(&x.view().into(), &Default::default())?;
    data.set_labels(&Vec::from_iter((0..120).map(|row| f32::from((row * 7 % 23 + row % 5) > 14))))?;
    data.set_query_ids(&Vec::from_iter((0..120).map(|row| row / 10)))?;
    let mut booster = Booster::resume(&checkpoint, &data, &[], &params)?;
    use_model(&booster.model());
    booster.train(1)?;
    booster.roll_back(2)
}
