//! Writing a Matrix Market file.

use std::io::{BufWriter, Write};
use std::path::Path;

use crate::base::error::ensure;
use crate::base::files::stream_atomically;
use crate::matrix::Format;
use crate::{Matrix, Result};

/// Replaces `path`, in one step, with a `real general` Matrix Market file of a matrix of scalars.
///
/// A dense matrix is written as an `array`. Any other lists its entries as it stores them, zeros and duplicates too.
/// Every value reads back exactly.
pub fn write_matrix_market(matrix: &Matrix, path: impl AsRef<Path>) -> Result<()> {
    let ([rows, cols], components) = (matrix.shape(), matrix.components());
    ensure!(components == 1, Type, "a Matrix Market file holds scalars, but the matrix holds vectors of {components}");
    let coordinates = (matrix.format() != Format::Dense).then(|| matrix.coordinates()).transpose()?;
    let values = matrix.values::<f64>()?;
    stream_atomically(path.as_ref(), |file| {
        let mut file = BufWriter::with_capacity(1 << 16, file);
        if let Some([entry_rows, entry_cols]) = coordinates {
            writeln!(file, "%%MatrixMarket matrix coordinate real general\n{rows} {cols} {}", values.len())?;
            for ((row, col), value) in entry_rows.into_iter().zip(entry_cols).zip(values) {
                write!(file, "{} {} ", row + 1, col + 1)?;
                end_line_with(value, &mut file)?;
            }
        } else {
            writeln!(file, "%%MatrixMarket matrix array real general\n{rows} {cols}")?;
            (0..values.len()).try_for_each(|at| end_line_with(values[at % rows * cols + at / rows], &mut file))?;
        }
        file.flush()
    })
}

fn end_line_with(value: f64, file: &mut impl Write) -> std::io::Result<()> {
    match value.is_nan() && value.is_sign_negative() {
        true => writeln!(file, "-NaN"),
        // The fewest digits that read back as it, with an exponent where that is shorter.
        false => writeln!(file, "{value:?}"),
    }
}
