//! NumPy's array interface, as the stand-in for XGBoost reads it. Each `@` is the address of some real memory.

#![no_main]

#[allow(dead_code, reason = "the stand-in is only a C library, and this is the part of it that is fuzzed")]
#[path = "../../dropin/xgboost/src/data/array.rs"]
mod array;

use ferroboost::Result;
use ferroboost::internals::xgboost::document::Value;
use ferroboost::internals::xgboost::json;

/// The bytes on either side of the address.
const ROOM: usize = 1 << 12;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(run(bytes)));

fn run(bytes: &[u8]) -> Result<()> {
    let memory = Vec::from_iter((0..2 * ROOM).map(|at| (at % 61) as u8));
    let address = memory[ROOM..].as_ptr().expose_provenance() as i64;
    let text = String::from_utf8_lossy(bytes).replace('@', &address.to_string());
    let interface = json::read(text.as_bytes())?;
    // SAFETY: parsing reads no element, and below they are read only if they all lie within `memory`.
    let array = unsafe { array::Array::parse(&interface)? };
    let is_ours = |it: &Value| it.integers("data").is_ok_and(|data| data.first() == Some(&address));
    let is_readable = is_ours(&interface) && interface.find("mask").is_none_or(|it| *it == Value::Null || is_ours(it));
    let strides = interface.integers("strides").unwrap_or_default().iter().zip(array.shape);
    let reach: u128 = strides.map(|(stride, side)| u128::from(stride.unsigned_abs()) * side as u128).sum();
    if is_readable && reach + (array.len() * array.kind.bytes()) as u128 <= ROOM as u128 {
        let (values, across) = (array.floats()?, array.transposed().integers(|it| it)?);
        assert_eq!(values.len(), across.len());
        assert!(array.view::<f32>().is_none_or(|view| view.iter().eq(&values)));
    }
    Ok(())
}
