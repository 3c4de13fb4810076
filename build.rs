//! Generates the C header into `OUT_DIR`. A test compares it with the committed `include/ferroboost.h`.

use std::env::var;
use std::error::Error;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn Error>> {
    write_header()?;
    if var("CARGO_CFG_TARGET_OS")? == "linux" {
        // Idle worker threads outlive the calls that started them, so `dlclose` must not unmap their code.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    }
    Ok(())
}

fn write_header() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/capi");
    let mut preamble = std::fs::read_to_string("src/capi/preamble.h")?;
    for part in ["MAJOR", "MINOR", "PATCH"] {
        preamble = preamble.replace(&format!("@{part}@"), &var(format!("CARGO_PKG_VERSION_{part}"))?);
    }
    let mut config = cbindgen::Config::from_file("src/capi/cbindgen.toml")?;
    config.after_includes = Some(preamble);
    let bindings = cbindgen::Builder::new().with_config(config).with_src("src/capi/mod.rs").generate()?;
    bindings.write_to_file(PathBuf::from(var("OUT_DIR")?).join("ferroboost.h"));
    Ok(())
}
