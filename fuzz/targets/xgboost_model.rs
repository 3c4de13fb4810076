//! XGBoost's JSON and UBJSON models, from the fixtures as seeds.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ferroboost_fuzz::load_and_use(bytes));
