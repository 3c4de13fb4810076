//! Our own model files.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ferroboost_fuzz::load_and_use(&ferroboost_fuzz::resealed(bytes)));
