//! CSV files.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(ferroboost_fuzz::read_and_train(
    bytes,
    ferroboost::io::FileFormat::Csv
)));
