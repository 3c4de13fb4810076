//! Matrix Market files.

#![no_main]

use std::sync::LazyLock;

use ferroboost::Result;
use ferroboost::io::read_matrix_market;
use tempfile::NamedTempFile;

static FILE: LazyLock<NamedTempFile> = LazyLock::new(|| NamedTempFile::new().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(run(bytes)));

fn run(bytes: &[u8]) -> Result<()> {
    std::fs::write(FILE.path(), bytes).unwrap();
    let matrix = read_matrix_market(FILE.path())?;
    if matrix.rows().max(matrix.cols()) < 1 << 8 {
        let dense = matrix.to_dense(&Default::default())?;
        assert_eq!(dense.transpose()?.shape(), [matrix.cols(), matrix.rows()]);
    }
    Ok(())
}
