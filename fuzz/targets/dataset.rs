//! Stored datasets, bin mappers and bin columns.

#![no_main]

use ferroboost::{BinColumn, BinMapper, Dataset, Result};
use ferroboost_fuzz::{resealed, small_params, train};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(run(bytes)));

fn run(bytes: &[u8]) -> Result<()> {
    let bytes = resealed(bytes);
    if let Ok(mapper) = BinMapper::from_bytes(&bytes) {
        BinMapper::from_bytes(&mapper.to_bytes()).expect("what is written can be read");
        assert!([f64::NAN, -1e300, 0.0, 1.0, 1e300].iter().all(|&it| usize::from(mapper.bin(it)) < mapper.bin_count()));
    }
    if let Some(column) = BinColumn::from_bytes(&bytes).ok().filter(|column| column.rows() < 1 << 16) {
        assert!(column.to_bins()?.into_iter().all(|bin| usize::from(bin) < column.bin_count()));
    }
    let data = Dataset::from_bytes(&bytes, &small_params())?;
    let again = Dataset::from_bytes(&data.to_bytes()?, &small_params()).expect("what is written can be read");
    assert_eq!(again.fingerprint()?, data.fingerprint()?);
    train(&data, &small_params())
}
