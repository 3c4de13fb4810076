//! Parameters as text, and training under those that parse.

#![no_main]

use ferroboost::ndarray::Array2;
use ferroboost::{Dataset, Params, PredictParams, Result};
use ferroboost_fuzz::{tamed, train};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(run(bytes)));

fn run(bytes: &[u8]) -> Result<()> {
    let text = String::from_utf8_lossy(bytes);
    let _ = text.parse::<PredictParams>();
    let (params, mut again) = (text.parse::<Params>()?, Params::default());
    params.spelled().iter().for_each(|(key, value)| again.set(key, value).expect("what is spelled can be read"));
    assert_eq!(again.spelled(), params.spelled());

    let Some(params) = tamed(&params) else { return Ok(()) };
    let value = |(row, col)| if row % 7 == col { f64::NAN } else { (row * (3 + 2 * col) % 11) as f64 };
    let mut data = Dataset::new(&Array2::from_shape_fn((64, 3), value).view().into(), &params)?;
    data.set_labels(&Vec::from_iter((0..64).map(|row| f32::from(row * 3 % 11 + row % 3 > 5))))?;
    data.set_query_ids(&Vec::from_iter((0..64).map(|row| row / 8)))?;
    train(&data, &params)
}
