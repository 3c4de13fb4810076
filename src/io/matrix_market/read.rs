//! Reading a Matrix Market file. Memory follows the entries that are there, never the sizes that it declares.

use std::path::Path;

use super::header::{Field, Header, Symmetry, shown};
use crate::base::buffer::{Buffer, try_push};
use crate::base::limits::MAX_MATRIX_SIDE;
use crate::io::Fault;
use crate::io::source::{BYTE_ORDER_MARK, Source, is_line_end};
use crate::matrix::Values;
use crate::{Error, Matrix, Result};

/// The most words on a line: those of the first, and one more to show that there are too many.
const MAX_WORDS: usize = 6;

/// Reads a Matrix Market file as `f64`: `coordinate` as COO, in the file's order, and `array` as dense.
///
/// The values may be real, integer or a pattern of ones. The half that a symmetric or skew-symmetric file leaves out is
/// filled in. Anything else is a format error that names the line.
pub fn read_matrix_market(path: impl AsRef<Path>) -> Result<Matrix<'static>> {
    let (path, source) = (path.as_ref(), Source::read(path.as_ref()).map_err(as_format_error)?);
    let rest = source.bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&source.bytes);
    let mut reader = Reader { path, rest, line: 0, words: Vec::with_capacity(MAX_WORDS) };
    while reader.advance() && reader.words.is_empty() {}
    let header = Header::parse(&reader.words).map_err(|fault| reader.error(fault))?;
    reader.advance_to_data();
    let (shape, count) = sizes(header, &reader.words).map_err(|fault| reader.error(fault))?;
    if header.is_array { reader.array(header, shape, count) } else { reader.coordinates(header, shape, count) }
}

fn as_format_error(error: Error) -> Error {
    if let Error::Data(message) = error { Error::Format(message) } else { error }
}

struct Reader<'a> {
    path: &'a Path,
    rest: &'a [u8],
    /// The number of the current line, from 1.
    line: usize,
    words: Vec<&'a [u8]>,
}

impl Reader<'_> {
    /// Goes to the next line, if there is one.
    fn advance(&mut self) -> bool {
        self.words.clear();
        if self.rest.is_empty() {
            return false;
        }
        let (text, end) = self.rest.split_at(self.rest.iter().position(is_line_end).unwrap_or(self.rest.len()));
        self.rest = end.strip_prefix(b"\r\n").or(end.get(1..)).unwrap_or(end);
        self.line += 1;
        self.words.extend(text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).take(MAX_WORDS));
        true
    }

    /// Goes to the next line that is neither empty nor a comment, if there is one.
    fn advance_to_data(&mut self) -> bool {
        while self.advance() {
            self.words.truncate(self.words.iter().take_while(|word| !word.starts_with(b"%")).count());
            if !self.words.is_empty() {
                return true;
            }
        }
        false
    }

    fn error(&self, fault: Fault) -> Error {
        Error::Format(format!("{}, line {}: {fault}", self.path.display(), self.line.max(1)))
    }

    /// Hands `keep` what `parse` makes of each remaining line, of which there must be `count`.
    fn for_each_entry<T>(
        &mut self,
        count: usize,
        parse: impl Fn(&[&[u8]]) -> std::result::Result<T, Fault>,
        mut keep: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let declared = format!("the {count} entries that line {} declares", self.line);
        for found in 0..count {
            if !self.advance_to_data() {
                return Err(self.error(format!("the file ends after {found} of {declared}")));
            }
            keep(parse(&self.words).map_err(|fault| self.error(fault))?)?;
        }
        if self.advance_to_data() { Err(self.error(format!("there are more than {declared}"))) } else { Ok(()) }
    }

    fn coordinates(&mut self, header: Header, shape: [usize; 2], count: usize) -> Result<Matrix<'static>> {
        let parse = |words: &[&[u8]]| {
            let value = match (header.field, words) {
                (Field::Pattern, [_, _]) => 1.0,
                (Field::Pattern, _) => return Err("an entry of a pattern must be a row and a column".into()),
                (field, [_, _, value]) => number(field, value)?,
                _ => return Err("an entry must be a row, a column and a value, with spaces between them".into()),
            };
            Ok((index(words[0], "row", shape[0])?, index(words[1], "column", shape[1])?, value))
        };
        let (mut rows, mut cols, mut values) = (Vec::new(), Vec::new(), Vec::new());
        let mut push =
            |row, col, value| try_push(&mut rows, row).and(try_push(&mut cols, col)).and(try_push(&mut values, value));
        self.for_each_entry(count, parse, |(row, col, value)| {
            push(row, col, value)?;
            header.mirrored(value).filter(|_| row != col).map_or(Ok(()), |mirrored| push(col, row, mirrored))
        })?;
        Matrix::from_coo(&rows, &cols, Some(Values::scalars(&values)?), Some(shape))
    }

    fn array(&mut self, header: Header, [rows, cols]: [usize; 2], count: usize) -> Result<Matrix<'static>> {
        let parse = |words: &[&[u8]]| match words {
            [value] => number(header.field, value),
            _ => Err("an array must have one value on each line".into()),
        };
        let mut listed = Vec::new();
        self.for_each_entry(count, parse, |value| try_push(&mut listed, value))?;
        let mut values = Buffer::zeroed(rows * cols)?;
        let positions = (0..cols).flat_map(|col| (header.first_row(col)..rows).map(move |row| (row, col)));
        for (value, (row, col)) in listed.into_iter().zip(positions) {
            values[row * cols + col] = value;
            if let Some(mirrored) = header.mirrored(value) {
                values[col * cols + row] = mirrored;
            }
        }
        Matrix::from_dense(Values::scalars(&values)?, [rows, cols])
    }
}

/// The shape, and the number of lines that follow.
fn sizes(header: Header, words: &[&[u8]]) -> std::result::Result<([usize; 2], usize), Fault> {
    let sizes: Option<Vec<usize>> = words.iter().map(|word| whole(word)).collect();
    let (rows, cols, entries) = match (header.is_array, sizes.as_deref()) {
        (true, Some(&[rows, cols])) => (rows, cols, None),
        (false, Some(&[rows, cols, entries])) => (rows, cols, Some(entries)),
        (true, _) => return Err("the numbers of rows and columns must come next".into()),
        (false, _) => return Err("the numbers of rows, columns and entries must come next".into()),
    };
    if rows.max(cols) > MAX_MATRIX_SIDE {
        return Err(format!("a matrix can't be {rows} x {cols}; a side is at most {MAX_MATRIX_SIDE}"));
    }
    if header.symmetry != Symmetry::General && rows != cols {
        return Err(format!("a symmetric or skew-symmetric matrix must be square, not {rows} x {cols}"));
    }
    Ok(([rows, cols], entries.unwrap_or_else(|| header.array_len([rows, cols]))))
}

fn whole(word: &[u8]) -> Option<usize> {
    str::from_utf8(word).ok()?.parse().ok()
}

/// Counted from 0.
fn index(word: &[u8], name: &str, count: usize) -> std::result::Result<u32, Fault> {
    let index = whole(word).filter(|index| (1..=count).contains(index)).map(|index| index as u32 - 1);
    index.ok_or_else(|| format!("the {name} is `{}`; it must be a whole number from 1 to {count}", shown(word)))
}

fn number(field: Field, word: &[u8]) -> std::result::Result<f64, Fault> {
    // Fortran writes the exponent of a double with a D.
    let respelled = || Vec::from_iter(word.iter().map(|&byte| if b"dD".contains(&byte) { b'e' } else { byte }));
    match fast_float2::parse::<f64, _>(word).or_else(|_| fast_float2::parse(respelled())) {
        Ok(value) if field == Field::Real || value.fract() == 0.0 => Ok(value),
        Ok(_) => Err(format!("the value is `{}`, but the first line declares integers", shown(word))),
        Err(_) => Err(format!("the value is `{}`, which is not a number such as -1.5e3", shown(word))),
    }
}
