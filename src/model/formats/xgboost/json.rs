//! JSON as XGBoost spells it, with bare `NaN` and `Infinity`, which general parsers refuse.

use std::borrow::Cow;
use std::fmt::{Display, Write};

use super::document::Value;
use crate::base::buffer::try_push;
use crate::base::limits::MAX_NESTING;
use crate::{Error, Result};

pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

pub fn read(bytes: &[u8]) -> Result<Value<'_>> {
    let mut reader = Reader { length: bytes.len(), rest: without_bom(bytes) };
    let document = reader.value(0)?;
    reader.peek().filter(|_| !is_padding(reader.rest)).map_or(Ok(document), |_| Err(reader.unexpected("the end")))
}

/// Whether `rest` may follow a document. A C caller's length often counts the NUL.
pub(super) fn is_padding(rest: &[u8]) -> bool {
    rest.iter().all(|&byte| byte == 0 || byte.is_ascii_whitespace())
}

struct Reader<'a> {
    length: usize,
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    #[inline(always)]
    fn value(&mut self, depth: usize) -> Result<Value<'a>> {
        match self.peek() {
            Some(b'0'..=b'9' | b'-' | b'N' | b'I') => self.number(),
            _ => self.other_value(depth),
        }
    }

    fn other_value(&mut self, depth: usize) -> Result<Value<'a>> {
        match self.peek() {
            Some(b'{' | b'[') if depth == MAX_NESTING => Err(self.fault(format!("it nests over {MAX_NESTING} deep"))),
            Some(b'{') => self.object(depth + 1),
            Some(b'[') => self.list(depth + 1),
            Some(b'"') => self.text().map(Value::Text),
            _ if self.skip("true") => Ok(Value::Integer(1)),
            _ if self.skip("false") => Ok(Value::Integer(0)),
            _ if self.skip("null") => Ok(Value::Null),
            _ => Err(self.unexpected("a value")),
        }
    }

    fn object(&mut self, depth: usize) -> Result<Value<'a>> {
        let mut members = Vec::new();
        self.items(b'}', |reader| {
            let key = reader.text()?;
            reader.expect(b':')?;
            try_push(&mut members, (key, reader.value(depth)?))
        })?;
        Value::checked_object(members).map_err(|cause| self.fault(cause))
    }

    fn list(&mut self, depth: usize) -> Result<Value<'a>> {
        let mut list = Value::List(Vec::new());
        self.items(b']', |reader| list.push(reader.value(depth)?))?;
        Ok(list)
    }

    /// Reads from an opening bracket to `close`.
    #[inline(always)]
    fn items(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.advance(1);
        let mut more = self.peek() != Some(close);
        while more {
            item(self)?;
            more = self.peek() == Some(b',');
            self.advance(usize::from(more));
        }
        self.expect(close)
    }

    /// A float goes straight to `f32`: by way of `f64` it would be rounded twice.
    #[inline(always)]
    fn number(&mut self) -> Result<Value<'a>> {
        const SAFE_DIGITS: usize = 18;
        let sign = usize::from(self.rest[0] == b'-');
        let (mut magnitude, mut end) = (0i64, sign);
        while let Some(digit @ b'0'..=b'9') = self.rest.get(end) {
            magnitude = magnitude.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
            end += 1;
        }
        if end > sign && !matches!(self.rest.get(end), Some(b'.' | b'e' | b'E')) {
            let integer = match end - sign {
                ..=SAFE_DIGITS => Some(if sign == 1 { -magnitude } else { magnitude }),
                _ => str::from_utf8(&self.rest[..end]).ok().and_then(|digits| digits.parse().ok()),
            };
            if let Some(integer) = integer {
                self.advance(end);
                return Ok(Value::Integer(integer));
            }
        }
        let (float, end) = fast_float2::parse_partial(self.rest).map_err(|_| self.unexpected("a number"))?;
        self.advance(end);
        Ok(Value::Float(float))
    }

    fn text(&mut self) -> Result<Cow<'a, str>> {
        self.expect(b'"')?;
        let mut text = Cow::Borrowed(self.plain_text()?);
        while !self.skip("\"") {
            let escaped = self.escape()?;
            text.to_mut().push(escaped);
            text.to_mut().push_str(self.plain_text()?);
        }
        Ok(text)
    }

    fn plain_text(&mut self) -> Result<&'a str> {
        let end = self.rest.iter().position(|byte| matches!(byte, b'"' | b'\\'));
        let end = end.ok_or_else(|| self.fault("it is cut short in a string"))?;
        let text = str::from_utf8(&self.rest[..end]).map_err(|_| self.fault("a string is not UTF-8"))?;
        self.advance(end);
        Ok(text)
    }

    fn escape(&mut self) -> Result<char> {
        if let Some(first) = self.code_unit() {
            let second = if (0xd800..0xdc00).contains(&first) { self.code_unit() } else { None };
            let decoded = char::decode_utf16([first].into_iter().chain(second)).next().and_then(|result| result.ok());
            return decoded.ok_or_else(|| self.fault("a string has half of a surrogate pair"));
        }
        self.advance(1);
        let escaped = match self.rest.first() {
            // XGBoost does not escape a backslash before a `u`, as in `C:\users`.
            Some(b'u') => return Ok('\\'),
            Some(&byte @ (b'"' | b'\\' | b'/')) => char::from(byte),
            Some(b'b') => '\x08',
            Some(b'f') => '\x0c',
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            _ => return Err(self.unexpected("an escape")),
        };
        self.advance(1);
        Ok(escaped)
    }

    fn code_unit(&mut self) -> Option<u16> {
        let digits = self.rest.strip_prefix(b"\\u")?.get(..4)?;
        let unit =
            digits.iter().try_fold(0, |unit, &digit| Some(unit * 16 + char::from(digit).to_digit(16)? as u16))?;
        self.advance(6);
        Some(unit)
    }

    /// The next byte that is not white space.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        self.rest = self.rest.trim_ascii_start();
        self.rest.first().copied()
    }

    #[inline(always)]
    fn advance(&mut self, bytes: usize) {
        self.rest = &self.rest[bytes..];
    }

    fn skip(&mut self, word: &str) -> bool {
        self.rest.strip_prefix(word.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, byte: u8) -> Result<()> {
        if self.peek() != Some(byte) {
            return Err(self.unexpected(&format!("`{}`", char::from(byte))));
        }
        self.advance(1);
        Ok(())
    }

    #[cold]
    fn unexpected(&self, expected: &str) -> Error {
        match self.rest.first() {
            Some(found) => self.fault(format!("`{}` stands where {expected} should", found.escape_ascii())),
            None => self.fault("it is cut short"),
        }
    }

    #[cold]
    fn fault(&self, cause: impl Display) -> Error {
        Error::Format(format!("the model's JSON is malformed at byte {}: {cause}", self.length - self.rest.len()))
    }
}

pub fn write(document: &Value) -> Vec<u8> {
    let mut out = String::new();
    write_value(document, &mut out).expect("a string takes any text");
    out.into_bytes()
}

fn write_value(value: &Value, out: &mut String) -> std::fmt::Result {
    match value {
        Value::Null => out.write_str("null"),
        Value::Truth(truth) => write!(out, "{truth}"),
        Value::Integer(integer) => write!(out, "{integer}"),
        Value::Float(float) if float.is_infinite() => {
            out.write_str(if *float > 0.0 { "Infinity" } else { "-Infinity" })
        }
        // Always with an exponent, as XGBoost does not take an integer for a float.
        Value::Float(float) => write!(out, "{float:E}"),
        Value::Text(text) => write_text(text, out),
        Value::Integers(_, all) => write_items("[]", all, out, |&one, out| write_value(&Value::Integer(one), out)),
        Value::Floats(all) => write_items("[]", all, out, |&one, out| write_value(&Value::Float(one), out)),
        Value::List(items) => write_items("[]", items, out, write_value),
        Value::Object(members) => write_items("{}", members, out, |(key, value), out| {
            write_text(key, out)?;
            out.push(':');
            write_value(value, out)
        }),
    }
}

fn write_items<T>(
    brackets: &str,
    items: &[T],
    out: &mut String,
    write_item: impl Fn(&T, &mut String) -> std::fmt::Result,
) -> std::fmt::Result {
    out.push_str(&brackets[..1]);
    for (at, item) in items.iter().enumerate() {
        out.push_str(if at == 0 { "" } else { "," });
        write_item(item, out)?;
    }
    out.write_str(&brackets[1..])
}

/// XGBoost refuses the `\b` and `\f` that other writers use.
fn write_text(text: &str, out: &mut String) -> std::fmt::Result {
    out.push('"');
    for character in text.chars() {
        match character {
            '"' | '\\' | '\n' | '\r' | '\t' => out.extend(character.escape_default()),
            ..' ' => write!(out, "\\u{:04x}", u32::from(character))?,
            _ => out.push(character),
        }
    }
    out.write_char('"')
}
