//! Committed files that the code generates must be current. `UPDATE_GENERATED=1 cargo test` rewrites them.

use ferroboost::{MatrixParams, ParamInfo, Params, PredictParams};

pub fn check(path: &str, current: &[u8]) {
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(path, current).unwrap();
    }
    assert!(
        std::fs::read(path).unwrap() == current,
        "{path} differs; if that is meant, run UPDATE_GENERATED=1 cargo test"
    );
}

#[test]
fn the_c_header_is_current() {
    check("include/ferroboost.h", include_bytes!(concat!(env!("OUT_DIR"), "/ferroboost.h")));
}

#[test]
fn the_parameter_reference_is_current() {
    let table = |params: Vec<ParamInfo>| {
        let row = |ParamInfo { name, accepts, default, about, .. }| {
            format!("| `{name}` | {accepts} | {default} | {about} |\n")
        };
        format!(
            "| Key | Values | Default | Meaning |\n|---|---|---|---|\n{}",
            String::from_iter(params.into_iter().map(row))
        )
    };
    let page = format!(
        "<!-- Generated from src/base/params; do not edit. -->\n# Parameters\n\n\
         Parameters are `key=value` pairs separated by spaces. An unknown key or a value out of range is an error.\n\n\
         ## Datasets and boosters\n\nBoth accept the same string.\n\n{}\n## Batch scoring\n\n{}\n\
         ## Operations on matrices\n\n{}",
        table(Params::reference()),
        table(PredictParams::reference()),
        table(MatrixParams::reference()),
    );
    check("docs/parameters.md", page.as_bytes());
}
