//! From Arrow's arrays to a frame's columns.
//!
//! The interface gives no lengths of buffers, so the caller vouches that they fit the arrays. All else is checked.

use std::borrow::Cow;
use std::ffi::CStr;
use std::sync::Arc;

use bytemuck::Pod;
use ndarray::{Array1, ArrayView1, CowArray, Ix1};

use super::arrow_abi::{FerroArrowArray, FerroArrowSchema};
use super::border::{borrow, numbers, slice, text};
use crate::base::error::ensure;
use crate::frame::{Bits, Chunk, Column, Computed, Numbers, Text};
use crate::io::{DAY_OF_UNIX_EPOCH, SECONDS_PER_DAY};
use crate::{Element, Error, Result};

/// The rows and columns of `arrays`, which follow each other: a struct's children, or else the one column.
///
/// The structures must follow the interface, and their buffers outlast the columns.
pub(super) unsafe fn columns_of(schema: &FerroArrowSchema, arrays: &[FerroArrowArray]) -> Result<(usize, Vec<Column>)> {
    ensure!(schema.release.is_some(), Argument, "the Arrow schema has been released");
    // SAFETY: the same demands.
    unsafe {
        let is_table = text(schema.format, "format")? == "+s";
        let fields = if is_table { children(schema.children, schema.n_children)? } else { vec![schema] };
        let name = |field: &FerroArrowSchema| match field.name.is_null() {
            true => String::new(),
            false => CStr::from_ptr(field.name).to_string_lossy().into_owned(),
        };
        let mut columns = Vec::from_iter(fields.iter().map(|field| Column { name: name(field), chunks: Vec::new() }));
        let mut rows = 0_usize;
        for array in arrays {
            ensure!(array.release.is_some(), Argument, "the Arrow array has been released");
            let whole = Window::of(array, 0, count(array.length, "length")?)?;
            let (members, skipped, present) = match is_table {
                true => (children(array.children, array.n_children)?, whole.offset, whole.present()?),
                false => (vec![array], 0, None),
            };
            let (found, expected) = (members.len(), fields.len());
            ensure!(found == expected, Argument, "the Arrow array has {found} columns, but its schema has {expected}");
            for ((column, field), member) in columns.iter_mut().zip(&fields).zip(members) {
                let chunk = Window::of(member, skipped, whole.len).and_then(|window| window.chunk(field));
                column.chunks.push(chunk.map_err(within(&column.name))?.masked(present));
            }
            rows = rows.checked_add(whole.len).ok_or_else(|| Error::Argument("there are too many rows".into()))?;
        }
        Ok((rows, columns))
    }
}

fn within(column: &str) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::Argument(cause) => Error::Argument(format!("the Arrow column {column:?} is malformed: {cause}")),
        other => other,
    }
}

fn count(number: i64, name: &str) -> Result<usize> {
    // Far from overflowing when two are added and then counted in bytes.
    let count = usize::try_from(number).ok().filter(|&count| count < usize::MAX >> 8);
    count.ok_or_else(|| Error::Argument(format!("`{name}` is {number}")))
}

pub(super) unsafe fn children<'a, T>(children: *const *const T, len: i64) -> Result<Vec<&'a T>> {
    // SAFETY: by the interface, there are so many.
    unsafe {
        slice(children, count(len, "n_children")?, "children")?.iter().map(|&it| borrow(it, "children")).collect()
    }
}

/// Some rows of an array. Holding one proves that the array follows the interface.
struct Window<'a> {
    array: &'a FerroArrowArray,
    buffers: &'a [*const u8],
    /// Where the rows start in the buffers.
    offset: usize,
    len: usize,
}

impl<'a> Window<'a> {
    unsafe fn of(array: &'a FerroArrowArray, skipped: usize, len: usize) -> Result<Self> {
        let (length, needed) = (count(array.length, "length")?, skipped + len);
        ensure!(needed <= length, Argument, "it has {length} rows, but {needed} are needed");
        // SAFETY: by the interface, there are so many.
        let buffers = unsafe { slice(array.buffers, count(array.n_buffers, "n_buffers")?, "buffers")? };
        Ok(Self { array, buffers, offset: count(array.offset, "offset")? + skipped, len })
    }

    /// The first `len` bytes of a buffer, which the array's type says that it has.
    fn bytes(&self, buffer: usize, len: usize) -> Result<&'static [u8]> {
        ensure!(buffer < self.buffers.len(), Argument, "it has too few buffers");
        // SAFETY: by the interface the buffer is so long, and it outlasts the column.
        unsafe { slice(self.buffers[buffer], len, &format!("buffers[{buffer}]")) }
    }

    /// `len` elements of a buffer from the `first` on, copied only if they are not aligned.
    fn elements<T: Pod>(&self, buffer: usize, first: usize, len: usize) -> Result<CowArray<'static, T, Ix1>> {
        let (size, first) = (size_of::<T>(), if len == 0 { 0 } else { first });
        let bytes = &self.bytes(buffer, (first + len) * size)?[first * size..];
        // SAFETY: those bytes are `len` elements.
        Ok(match unsafe { numbers(bytes.as_ptr().cast(), len, "buffers")? } {
            Cow::Borrowed(elements) => ArrayView1::from(elements).into(),
            Cow::Owned(elements) => Array1::from(elements).into(),
        })
    }

    fn bits(&self, buffer: usize) -> Result<Bits> {
        let len = if self.len == 0 { 0 } else { (self.offset + self.len).div_ceil(8) };
        Ok(Bits { bytes: self.bytes(buffer, len)?, offset: self.offset })
    }

    fn present(&self) -> Result<Option<Bits>> {
        // A count of -1 is not known.
        let is_absent = self.buffers.first().is_none_or(|bitmap| bitmap.is_null());
        (self.array.null_count > 0 || self.array.null_count < 0 && !is_absent).then(|| self.bits(0)).transpose()
    }

    unsafe fn chunk(&self, field: &FerroArrowSchema) -> Result<Chunk> {
        // SAFETY: the schema follows the interface.
        unsafe {
            let format = text(field.format, "format")?;
            if field.dictionary.is_null() {
                return self.plain(format);
            }
            let (values, kind) =
                (borrow(self.array.dictionary, "dictionary")?, borrow(field.dictionary, "dictionary")?);
            if !kind.dictionary.is_null() {
                return Ok(Chunk::Unreadable("a dictionary of a dictionary".into()));
            }
            let dictionary = Window::of(values, 0, count(values.length, "length")?)?.chunk(kind)?;
            let not_integers = || Error::Argument(format!("its indices have the format {format:?}"));
            let positions = self.integers(format)?.ok_or_else(not_integers)?;
            Ok(match dictionary {
                Chunk::Unreadable(_) => dictionary,
                _ => Chunk::Coded { positions, dictionary: Box::new(dictionary) }.masked(self.present()?),
            })
        }
    }

    fn plain(&self, format: &str) -> Result<Chunk> {
        let len = self.len;
        let chunk = match format.as_bytes() {
            b"n" => return Ok(Chunk::Numbers(Arc::new(Computed { len, fits_f32: true, value: |_| f64::NAN }))),
            b"b" => {
                let bits = self.bits(1)?;
                Chunk::Truths(Arc::new(Computed { len, fits_f32: true, value: move |row| f64::from(bits.at(row)) }))
            }
            b"u" => self.texts::<i32>()?,
            b"U" => self.texts::<i64>()?,
            b"vu" => self.text_views()?,
            _ => match self.numbers(format)? {
                Some(numbers) => Chunk::Numbers(numbers),
                None => return Ok(Chunk::Unreadable(format!("Arrow values of the format {format:?}"))),
            },
        };
        Ok(chunk.masked(self.present()?))
    }

    fn integers(&self, format: &str) -> Result<Option<Arc<dyn Numbers>>> {
        let view = match format {
            "c" => Self::view::<i8>,
            "C" => Self::view::<u8>,
            "s" => Self::view::<i16>,
            "S" => Self::view::<u16>,
            "i" => Self::view::<i32>,
            "I" => Self::view::<u32>,
            "l" => Self::view::<i64>,
            "L" => Self::view::<u64>,
            _ => return Ok(None),
        };
        view(self).map(Some)
    }

    /// Dates are the day numbers that spreadsheets give them, as they are in a CSV file.
    fn numbers(&self, format: &str) -> Result<Option<Arc<dyn Numbers>>> {
        Ok(Some(match *format.as_bytes() {
            [b'f'] => self.view::<f32>()?,
            [b'g'] => self.view::<f64>()?,
            [b'e'] => self.converted(true, from_half)?,
            [b't', b'd', b'D'] => self.converted(false, |days: i32| DAY_OF_UNIX_EPOCH + f64::from(days))?,
            [b't', b'd', b'm'] => self.days::<i64>(b'm', DAY_OF_UNIX_EPOCH)?,
            [b't', b's', unit, b':', ..] => self.days::<i64>(unit, DAY_OF_UNIX_EPOCH)?,
            [b't', b't', unit @ (b's' | b'm')] => self.days::<i32>(unit, 0.0)?,
            [b't', b't' | b'D', unit] => self.days::<i64>(unit, 0.0)?,
            [b'd', b':', ..] => return self.decimals(&format[2..]),
            _ => return self.integers(format),
        }))
    }

    fn view<T: Element + Pod>(&self) -> Result<Arc<dyn Numbers>> {
        Ok(Arc::new(self.elements::<T>(1, self.offset, self.len)?))
    }

    fn converted<T: Pod + Send + Sync>(
        &self,
        fits_f32: bool,
        convert: impl Fn(T) -> f64 + Send + Sync + 'static,
    ) -> Result<Arc<dyn Numbers>> {
        let stored = self.elements::<T>(1, self.offset, self.len)?;
        Ok(Arc::new(Computed { len: self.len, fits_f32, value: move |row: usize| convert(stored[row]) }))
    }

    /// Ticks of a second or less, as days after the day `origin`. A moment has the same value in every `unit`.
    fn days<T: Pod + Send + Sync + Into<i64>>(&self, unit: u8, origin: f64) -> Result<Arc<dyn Numbers>> {
        let unknown = || Error::Argument(format!("{:?} is no unit of time", char::from(unit)));
        let per_second = 1000_i64.pow(b"smun".iter().position(|&known| known == unit).ok_or_else(unknown)? as u32);
        self.converted(false, move |ticks: T| {
            let (seconds, rest) = (ticks.into() / per_second, ticks.into() % per_second);
            origin + (seconds as f64 + rest as f64 / per_second as f64) / SECONDS_PER_DAY
        })
    }

    /// `layout` is the precision, the scale and perhaps the number of bits.
    fn decimals(&self, layout: &str) -> Result<Option<Arc<dyn Numbers>>> {
        let mut parts = layout.split(',').skip(1);
        let Some(scale) = parts.next().and_then(|scale| scale.parse::<i8>().ok()) else { return Ok(None) };
        let scaled = move |digits: i128| decimal(digits, scale.into());
        let numbers = match parts.next() {
            Some("32") => self.converted(false, move |digits: i32| scaled(digits.into())),
            Some("64") => self.converted(false, move |digits: i64| scaled(digits.into())),
            // As bytes, because Arrow aligns them only to 8.
            Some("128") | None => self.converted(false, move |digits| scaled(i128::from_ne_bytes(digits))),
            Some(_) => return Ok(None),
        };
        numbers.map(Some)
    }

    fn texts<T: Pod + Send + Sync + Into<i64>>(&self) -> Result<Chunk> {
        let offsets = self.elements::<T>(1, self.offset, if self.len == 0 { 0 } else { self.len + 1 })?;
        let bytes = self.bytes(2, count(offsets.last().map_or(0, |&end| end.into()), "the last offset")?)?;
        let at = move |row: usize| part(bytes, offsets[row].into(), offsets[row + 1].into());
        Ok(Chunk::Texts { len: self.len, at: Box::new(at) })
    }

    /// A view is a length and then either up to 12 bytes of text, or a prefix, a buffer and an offset in it.
    fn text_views(&self) -> Result<Chunk> {
        let first = if self.len == 0 { 0 } else { self.offset };
        let views = &self.bytes(1, (first + self.len) * 16)?.as_chunks::<16>().0[first..];
        let sizes = self.elements::<i64>(self.buffers.len().max(3) - 1, 0, self.buffers.len().saturating_sub(3))?;
        let buffers = sizes.iter().zip(2..).map(|(&size, buffer)| self.bytes(buffer, count(size, "a buffer's size")?));
        let buffers = buffers.collect::<Result<Vec<_>>>()?;
        let at = move |row: usize| {
            let [len, _, buffer, start] = bytemuck::cast::<_, [i32; 4]>(views[row]).map(i64::from);
            let outside = usize::try_from(buffer).ok().and_then(|buffer| buffers.get(buffer).copied());
            if len <= 12 { part(&views[row], 4, 4 + len) } else { part(outside.unwrap_or(&[]), start, start + len) }
        };
        Ok(Chunk::Texts { len: self.len, at: Box::new(at) })
    }
}

fn part(bytes: &'static [u8], start: i64, end: i64) -> Text {
    let range = usize::try_from(start).ok().zip(usize::try_from(end).ok());
    range.and_then(|(start, end)| bytes.get(start..end)).map(Some).ok_or("lies outside its buffer")
}

fn from_half(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 31), f64::from(bits & 1023));
    let magnitude = match exponent {
        0 => libm::ldexp(fraction, -24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => libm::ldexp(1024.0 + fraction, exponent - 25),
    };
    if bits >> 15 == 1 { -magnitude } else { magnitude }
}

/// The `f64` nearest to `digits` / 10^`scale`, so that a whole number stays whole.
fn decimal(mut digits: i128, mut scale: i32) -> f64 {
    const EXACT_DIGITS: u128 = 1 << f64::MANTISSA_DIGITS;
    while digits.unsigned_abs() > EXACT_DIGITS && digits % 1000 == 0 {
        (digits, scale) = (digits / 1000, scale - 3);
    }
    // One operation on two exact numbers rounds once.
    if digits.unsigned_abs() <= EXACT_DIGITS && (0..=22).contains(&scale) {
        return digits as f64 / 10i128.pow(scale.cast_unsigned()) as f64;
    }
    format!("{digits}e{}", -scale).parse().expect("it is spelled as a number")
}

#[cfg(test)]
mod tests {
    use super::decimal;

    #[test]
    fn a_decimal_is_rounded_once() {
        for (whole, scale) in (-3_000..3_000).flat_map(|whole| [0, 2, 18, 30].map(|scale| (whole, scale))) {
            assert_eq!(decimal(whole * 10i128.pow(scale), scale as i32), whole as f64);
        }
        assert_eq!([decimal(1, 1), decimal(-25, -3), decimal(7, 30)], [0.1, -25_000.0, 7e-30]);
        assert_eq!(decimal(2_365_100_000_000_000_000_001, 18), 2365.1);
    }
}
