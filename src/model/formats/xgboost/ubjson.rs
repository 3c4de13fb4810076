//! Universal Binary JSON (ubjson.org). All numbers are big-endian.

use std::borrow::Cow;
use std::fmt::Display;

use super::document::{Value, Width};
use crate::base::buffer::{try_collect, try_push};
use crate::base::limits::MAX_NESTING;
use crate::{Error, Result};

pub fn read(bytes: &[u8]) -> Result<Value<'_>> {
    let mut reader = Reader { length: bytes.len(), rest: bytes };
    let document = reader.value(None, 0)?;
    if super::json::is_padding(reader.rest) { Ok(document) } else { Err(reader.fault("more follows its end")) }
}

struct Reader<'a> {
    length: usize,
    rest: &'a [u8],
}

/// What a list or an object says of its items beforehand.
struct Header {
    marker: Option<u8>,
    count: Option<usize>,
}

impl<'a> Reader<'a> {
    /// A value, which starts with its marker unless its container gave that.
    fn value(&mut self, marker: Option<u8>, depth: usize) -> Result<Value<'a>> {
        Ok(match marker.map_or_else(|| self.byte(), Ok)? {
            b'{' | b'[' if depth == MAX_NESTING => return Err(self.fault(format!("it nests over {MAX_NESTING} deep"))),
            b'{' => self.object(depth + 1)?,
            b'[' => self.list(depth + 1)?,
            b'S' => Value::Text(self.text()?),
            b'C' => Value::text_of(char::from(self.byte()?)),
            b'd' => Value::Float(f32::from_be_bytes(self.bytes()?)),
            b'D' => Value::Float(f64::from_be_bytes(self.bytes()?) as f32),
            b'T' => Value::Integer(1),
            b'F' => Value::Integer(0),
            b'Z' => Value::Null,
            marker => Value::Integer(self.integer(marker)?),
        })
    }

    fn object(&mut self, depth: usize) -> Result<Value<'a>> {
        let (Header { marker, mut count }, mut members) = (self.header()?, Vec::new());
        while self.has_more(&mut count, b'}') {
            try_push(&mut members, (self.text()?, self.value(marker, depth)?))?;
        }
        Value::checked_object(members).map_err(|cause| self.fault(cause))
    }

    fn list(&mut self, depth: usize) -> Result<Value<'a>> {
        let Header { marker, mut count } = self.header()?;
        let integers = |integers| Value::Integers(Width::I64, integers);
        match (marker, count) {
            (Some(b'd'), Some(count)) => self.numbers(count, f32::from_be_bytes).map(Value::Floats),
            (Some(b'U'), Some(count)) => self.numbers(count, |[byte]| byte.into()).map(integers),
            (Some(b'l'), Some(count)) => self.numbers(count, |bytes| i32::from_be_bytes(bytes).into()).map(integers),
            _ => {
                let mut list = Value::List(Vec::new());
                while self.has_more(&mut count, b']') {
                    list.push(self.value(marker, depth)?)?;
                }
                Ok(list)
            }
        }
    }

    fn header(&mut self) -> Result<Header> {
        let marker = self.skip(b'$').then(|| self.byte()).transpose()?;
        let count = self.skip(b'#').then(|| self.count()).transpose()?;
        match (marker, count) {
            // Their items take no bytes, so a few bytes could stand for any number of them.
            (Some(b'T' | b'F' | b'Z'), _) => Err(self.fault("a container's type is a constant")),
            (Some(_), None) => Err(self.fault("a container has a type but no count")),
            _ => Ok(Header { marker, count }),
        }
    }

    /// Whether another item follows. A container has either a count or a closing bracket.
    fn has_more(&mut self, count: &mut Option<usize>, close: u8) -> bool {
        match count {
            Some(count) => count.checked_sub(1).map(|fewer| *count = fewer).is_some(),
            None => !self.skip(close),
        }
    }

    fn numbers<const N: usize, T>(&mut self, count: usize, decode: impl Fn([u8; N]) -> T) -> Result<Vec<T>> {
        try_collect(self.take(count.saturating_mul(N))?.as_chunks().0.iter().copied().map(decode))
    }

    fn text(&mut self) -> Result<Cow<'a, str>> {
        let length = self.count()?;
        str::from_utf8(self.take(length)?).map(Cow::Borrowed).map_err(|_| self.fault("a string is not UTF-8"))
    }

    fn count(&mut self) -> Result<usize> {
        let count = self.byte().and_then(|marker| self.integer(marker))?;
        let fitting = usize::try_from(count).ok().filter(|&count| count <= self.rest.len());
        fitting.ok_or_else(|| self.fault(format!("it is cut short, or the count {count} is wrong")))
    }

    fn integer(&mut self, marker: u8) -> Result<i64> {
        Ok(match marker {
            b'i' => i8::from_be_bytes(self.bytes()?).into(),
            b'U' => self.byte()?.into(),
            b'I' => i16::from_be_bytes(self.bytes()?).into(),
            b'l' => i32::from_be_bytes(self.bytes()?).into(),
            b'L' => i64::from_be_bytes(self.bytes()?),
            _ => return Err(self.fault(format!("`{}` marks no type that can stand here", marker.escape_ascii()))),
        })
    }

    fn skip(&mut self, byte: u8) -> bool {
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    fn byte(&mut self) -> Result<u8> {
        self.bytes().map(|[byte]| byte)
    }

    fn bytes<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.take(N).map(|bytes| bytes.as_chunks().0[0])
    }

    fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..count).ok_or_else(|| self.fault("it is cut short"))
    }

    #[cold]
    fn fault(&self, cause: impl Display) -> Error {
        Error::Format(format!("the model's UBJSON is malformed at byte {}: {cause}", self.length - self.rest.len()))
    }
}

pub fn write(document: &Value) -> Vec<u8> {
    let mut out = Vec::new();
    write_value(document, &mut out);
    out
}

fn write_value(value: &Value, out: &mut Vec<u8>) {
    match value {
        Value::Null => out.push(b'Z'),
        Value::Truth(truth) => out.push(if *truth { b'T' } else { b'F' }),
        Value::Integer(integer) => write_integer(b"", *integer, out),
        Value::Float(float) => out.extend([b'd'].into_iter().chain(float.to_be_bytes())),
        Value::Text(text) => write_text(b"S", text, out),
        Value::Integers(width, integers) => {
            let (marker, bytes) = match width {
                Width::U8 => (b'U', 1),
                Width::I32 => (b'l', 4),
                Width::I64 => (b'L', 8),
            };
            write_integer(&[b'[', b'$', marker, b'#'], integers.len() as i64, out);
            integers.iter().for_each(|integer| out.extend(&integer.to_be_bytes()[8 - bytes..]));
        }
        Value::Floats(floats) => {
            write_integer(b"[$d#", floats.len() as i64, out);
            out.extend(floats.iter().flat_map(|float| float.to_be_bytes()));
        }
        Value::List(items) => {
            write_integer(b"[#", items.len() as i64, out);
            items.iter().for_each(|item| write_value(item, out));
        }
        Value::Object(members) => {
            out.push(b'{');
            for (key, value) in members {
                write_text(b"", key, out);
                write_value(value, out);
            }
            out.push(b'}');
        }
    }
}

/// Always in 64 bits, as XGBoost reads no other kind of count.
fn write_integer(prefix: &[u8], integer: i64, out: &mut Vec<u8>) {
    out.extend(prefix.iter().chain(b"L").chain(&integer.to_be_bytes()));
}

fn write_text(prefix: &[u8], text: &str, out: &mut Vec<u8>) {
    write_integer(prefix, text.len() as i64, out);
    out.extend(text.as_bytes());
}
