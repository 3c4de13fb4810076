//! The syntax: lines, blocks of `key=value` fields, and lists of numbers.

use std::fmt::Display;
use std::io::BufRead;

use crate::base::buffer::{try_collect, try_with_capacity};
use crate::{Error, Result};

/// A line without its ending or trailing spaces, or the part of one after a key.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    /// Counted from 1.
    pub number: usize,
    pub text: &'a [u8],
}

impl<'a> Line<'a> {
    pub fn fault(self, cause: impl Display) -> Error {
        Error::Format(format!("line {} of the LightGBM model: {cause}", self.number))
    }

    pub fn unsupported(self, cause: impl Display) -> Error {
        Error::Unsupported(self.fault(cause).to_string())
    }

    /// The rest of the line, if it starts with `prefix`.
    pub fn after(self, prefix: &str) -> Option<Self> {
        self.text.strip_prefix(prefix.as_bytes()).map(|text| Self { text, ..self })
    }

    pub fn words(self) -> impl Iterator<Item = &'a [u8]> + Clone {
        self.text.split(|&byte| byte == b' ').filter(|word| !word.is_empty())
    }
}

/// The start of `text`, fit for a message.
pub fn quoted(text: &[u8]) -> String {
    format!("\"{}\"", text[..text.len().min(40)].escape_ascii())
}

/// The lines that are not blank.
#[derive(Clone)]
pub struct Lines<'a> {
    rest: &'a [u8],
    number: usize,
}

impl<'a> Lines<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes), number: 0 }
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    fn next(&mut self) -> Option<Line<'a>> {
        while !self.rest.is_empty() {
            let start = self.rest;
            let text = start[..self.rest.skip_until(b'\n').ok()?].trim_ascii_end();
            self.number += 1;
            if !text.is_empty() {
                return Some(Line { number: self.number, text });
            }
        }
        None
    }
}

/// The header or a tree.
pub struct Block<'a> {
    pub title: Line<'a>,
    /// The title of the next tree, or the line that follows the last.
    pub next: Line<'a>,
    /// Its length as `tree_sizes` counts it: with LF endings and two blank lines, but without trailing spaces.
    pub size: usize,
    fields: Vec<Field<'a>>,
}

impl<'a> Block<'a> {
    /// Reads the fields after `title`. A key outside `keys` is refused, as it may change what the model predicts.
    pub fn read(title: Line<'a>, lines: &mut Lines<'a>, keys: &[&'static str]) -> Result<Self> {
        let mut block = Self { title, next: title, size: title.text.len() + 3, fields: Vec::with_capacity(keys.len()) };
        while let Some(line) = lines.next() {
            block.next = line;
            // Versions before 2.2 go from the last tree straight to the importances.
            if ["Tree=", "end of trees", "feature importances:"].iter().any(|start| line.after(start).is_some()) {
                return Ok(block);
            }
            if lines.rest.is_empty() {
                break;
            }
            let mut parts = line.text.splitn(2, |&byte| byte == b'=');
            let name = parts.next().unwrap_or_default().trim_ascii();
            let Some(&key) = keys.iter().find(|key| key.as_bytes() == name) else {
                return Err(line.fault(format_args!("the key {} is unknown", quoted(name))));
            };
            if block.get(key).is_some() {
                return Err(line.fault(format_args!("{key} is given twice")));
            }
            block.fields.push(Field { key, value: Line { text: parts.next().unwrap_or_default(), ..line } });
            block.size += line.text.len() + 1;
        }
        Err(block.next.fault("the file is cut short: it ends before \"end of trees\""))
    }

    pub fn get(&self, key: &str) -> Option<Field<'a>> {
        self.fields.iter().find(|field| field.key == key).copied()
    }

    pub fn field(&self, key: &str) -> Result<Field<'a>> {
        self.get(key).ok_or_else(|| self.title.fault(format_args!("{} lacks {key}", quoted(self.title.text))))
    }

    /// A list that scoring does not need. Writers leave some out, or empty; those are zeros.
    pub fn statistics<T: Number>(&self, key: &str, len: usize) -> Result<Vec<T>> {
        match self.get(key) {
            Some(field) if field.value.words().next().is_some() => field.list(len),
            _ => try_collect(std::iter::repeat_n(T::default(), len)),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Field<'a> {
    key: &'static str,
    pub value: Line<'a>,
}

impl Field<'_> {
    /// An error whose `cause` follows the key.
    pub fn fault(self, cause: impl Display) -> Error {
        self.value.fault(format_args!("{} {cause}", self.key))
    }

    pub fn number<T: Number>(self) -> Result<T> {
        Ok(self.list(1)?[0])
    }

    /// Exactly `len` numbers. The memory taken is bounded by the line, whatever `len` is.
    pub fn list<T: Number>(self, len: usize) -> Result<Vec<T>> {
        let mut rest = self.value.text.trim_ascii_start();
        let mut numbers = try_with_capacity(len.min(rest.len().div_ceil(2)))?;
        while !rest.is_empty() && numbers.len() < len {
            let Some((number, used)) =
                T::leading(rest).filter(|&(_, used)| matches!(rest.get(used), None | Some(b' ')))
            else {
                let word = Line { text: rest, ..self.value }.words().next().unwrap_or_default();
                return Err(self.fault(format_args!("can't hold {}", quoted(word))));
            };
            numbers.push(number);
            rest = rest[used..].trim_ascii_start();
        }
        self.check_len(numbers.len() + Line { text: rest, ..self.value }.words().count(), len).map(|()| numbers)
    }

    pub fn check_len(self, found: usize, needed: usize) -> Result<()> {
        if found == needed { Ok(()) } else { Err(self.fault(format_args!("has {found} values, not {needed}"))) }
    }
}

pub trait Number: Copy + Default {
    /// The number at the start of `text`, and the bytes that it takes.
    fn leading(text: &[u8]) -> Option<(Self, usize)>;

    fn whole_of(text: &[u8]) -> Option<Self> {
        Self::leading(text).and_then(|(number, used)| (used == text.len()).then_some(number))
    }
}

impl Number for f64 {
    fn leading(text: &[u8]) -> Option<(Self, usize)> {
        fast_float2::parse_partial(text).ok()
    }
}

macro_rules! integers {
    ($($type:ty),+) => {$(
        impl Number for $type {
            fn leading(text: &[u8]) -> Option<(Self, usize)> {
                let (number, used) = leading_integer(text)?;
                Some((number.try_into().ok()?, used))
            }
        }
    )+};
}
integers!(u8, u32, i32, usize);

#[inline]
fn leading_integer(text: &[u8]) -> Option<(i64, usize)> {
    let sign = usize::from(text.starts_with(b"-"));
    // Eighteen digits can't overflow, and a nineteenth is left over to fail the caller's check for a separator.
    let digits = text[sign..].iter().take(18).take_while(|byte| byte.is_ascii_digit());
    let (size, used) = digits.fold((0, sign), |(size, used), digit| (size * 10 + i64::from(digit - b'0'), used + 1));
    (used > sign).then_some((if sign == 1 { -size } else { size }, used))
}
