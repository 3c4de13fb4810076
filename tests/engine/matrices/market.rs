//! Matrix Market files.

use ferroboost::io::{read_matrix_market, write_matrix_market};
use tempfile::NamedTempFile;

use super::*;

fn read_text(text: &str) -> Result<Matrix<'static>> {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    read_matrix_market(&file)
}

/// `lines` has a semicolon between lines.
fn read(kind: &str, lines: &str) -> Result<Matrix<'static>> {
    read_text(&format!("%%MatrixMarket matrix {kind}\n{}\n", lines.replace(';', "\n")))
}

#[test]
fn every_layout_field_and_symmetry_is_read() {
    for (kind, lines, nnz, expected) in [
        ("coordinate real general", "2 3 3;2 3 1.5;1 1 -2e1;1 2 0", 3, vec![-20.0, 0.0, 0.0, 0.0, 0.0, 1.5]),
        ("coordinate integer general", "1 2 2;1 2 3;1 2 +4", 2, vec![0.0, 7.0]),
        ("coordinate pattern general", "2 2 1;2 1", 1, vec![0.0, 0.0, 1.0, 0.0]),
        ("coordinate pattern symmetric", "2 2 2;2 1;2 2", 3, vec![0.0, 1.0, 1.0, 1.0]),
        ("coordinate real symmetric", "2 2 2;1 1 5;1 2 2.5D-1", 3, vec![5.0, 0.25, 0.25, 0.0]),
        ("coordinate real skew-symmetric", "2 2 1;2 1 3", 2, vec![0.0, -3.0, 3.0, 0.0]),
        ("coordinate real general", "0 4 0", 0, vec![]),
        ("array real general", "2 3;1;2;3;4;5;6", 6, vec![1.0, 3.0, 5.0, 2.0, 4.0, 6.0]),
        ("array integer symmetric", "2 2;1;2;3", 4, vec![1.0, 2.0, 2.0, 3.0]),
        ("array real skew-symmetric", "3 3;1;2;3", 9, vec![0.0, -1.0, -2.0, 1.0, 0.0, -3.0, 2.0, 3.0, 0.0]),
    ] {
        let (matrix, format) =
            (read(kind, lines).unwrap(), if kind.starts_with("array") { Format::Dense } else { Format::Coo });
        assert_eq!((matrix.format(), matrix.nnz(), dense(&matrix)), (format, nnz, expected), "{kind}");
    }
}

#[test]
fn line_ends_case_spacing_and_comments_change_nothing() {
    let clean = "%%MatrixMarket matrix coordinate real general\n% A title\n2 2 2\n1 2 1.5\n2 1 -3\n";
    for text in [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace('\n', "\r"),
        clean.to_uppercase(),
        format!("\n{}", clean.replace(' ', " \t").replace('\n', " \n\n  ")),
        clean.replace("1.5\n", "1.5 % why\n% and more\n"),
        clean.trim_end().into(),
    ] {
        assert_eq!(dense(&read_text(&text).unwrap()), [0.0, 1.5, -3.0, 0.0], "{text:?}");
    }
}

#[test]
fn a_fault_is_a_format_error_that_names_its_line() {
    let real = "coordinate real general";
    for (kind, lines, words) in [
        ("coordinate complex general", "1 1 1;1 1 1 0", "line 1: the values are `complex`"),
        ("coordinate real hermitian", "1 1 0", "line 1: the symmetry is `hermitian`"),
        ("array pattern general", "1 1", "line 1: an array can't be a pattern"),
        ("coordinate real", "1 1 0", "line 1: a Matrix Market file begins like"),
        ("coordinate real symmetric", "%;2 3 0", "line 3: a symmetric or skew-symmetric matrix must be square"),
        (real, "2 2", "line 2: the numbers of rows, columns and entries"),
        (real, "2 -2 0", "line 2: the numbers of rows, columns and entries"),
        (real, "1 4294967296 0", "line 2: a matrix can't be 1 x 4294967296"),
        (real, "2 2 2;1 1 1", "line 3: the file ends after 1 of the 2 entries that line 2 declares"),
        (real, "2 2 1;1 1 1;;2 2 1", "line 5: there are more than the 1 entries"),
        (real, "2 2 1;0 1 1", "line 3: the row is `0`; it must be a whole number from 1 to 2"),
        (real, "2 2 1;1 3 1", "line 3: the column is `3`"),
        (real, "2 2 1;1.5 1 1", "line 3: the row is `1.5`"),
        (real, "2 2 1;1 1", "line 3: an entry must be a row, a column and a value"),
        (real, "2 2 1;1 1 1 0", "line 3: an entry must be a row, a column and a value"),
        (real, "2 2 1;1 1 1,5", "line 3: the value is `1,5`"),
        (real, "9 9 18446744073709551615", "line 2: the file ends after 0 of"),
        ("coordinate integer general", "2 2 1;1 1 1.5", "line 3: the value is `1.5`, but the first line declares"),
        ("coordinate pattern general", "2 2 1;1 1 1", "line 3: an entry of a pattern"),
        ("array real general", "1 2;1 2", "line 3: an array must have one value on each line"),
        ("array real symmetric", "4294967295 4294967295;1", "line 3: the file ends after 1 of"),
    ] {
        assert_refused(read(kind, lines), Error::Format, words);
    }
    assert_refused(read_text(""), Error::Format, "line 1: a Matrix Market file begins like");
}

#[test]
fn a_vast_declared_shape_costs_nothing() {
    let matrix = read("coordinate real symmetric", "4294967295 4294967295 1;4294967295 1 2").unwrap();
    assert_eq!(positions(&matrix.convert(Format::Csr, &params()).unwrap()), [[0, VAST - 1], [VAST - 1, 0]]);
    assert_eq!(read("array real general", "0 4294967295").unwrap().shape(), [0, VAST]);
}

#[test]
fn what_is_written_reads_back_bit_for_bit() {
    let file = NamedTempFile::new().unwrap();
    let odd = [0.0, -0.0, 0.1, f64::MAX, 5e-324, f64::NEG_INFINITY, f64::NAN, -f64::NAN, 1e21, 1.0 / 3.0];
    for_each_kind(3, |kind, rng| {
        for Sample { matrix, .. } in Sample::in_each_format([any_side(rng), side(rng)], kind, rng) {
            if kind.components > 1 {
                assert_refused(write_matrix_market(&matrix, &file), Error::Type, "vectors of 2");
                continue;
            }
            let numbers = Vec::from_iter(odd.into_iter().cycle().take(matrix.nnz()));
            let matrix = matrix.with_values(scalars(&numbers)).unwrap().cast(kind.value_type).unwrap();
            write_matrix_market(&matrix, &file).unwrap();
            let parts =
                |it: &Matrix| (it.shape(), positions(it), Vec::from_iter(values(it).into_iter().map(f64::to_bits)));
            assert_eq!(parts(&read_matrix_market(&file).unwrap()), parts(&matrix));
        }
    });
}

#[test]
fn a_refused_write_leaves_the_file_as_it_was() {
    let file = NamedTempFile::new().unwrap();
    write_matrix_market(&coo([2, 3], &[(1, 2, 0.5)]), &file).unwrap();
    write_matrix_market(&Matrix::identity([2, 2], ValueType::F64, 2).unwrap(), &file).unwrap_err();
    let text = std::fs::read_to_string(&file).unwrap();
    assert_eq!(text, "%%MatrixMarket matrix coordinate real general\n2 3 1\n2 3 0.5\n");
}
