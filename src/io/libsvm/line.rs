//! The syntax of one line.

use std::collections::HashSet;
use std::num::IntErrorKind;

use crate::io::Fault;
use crate::io::names::quoted;
use crate::io::source::{BYTE_ORDER_MARK, Source, is_line_end};
use crate::limits::MAX_FEATURES;

/// Where each line starts, and its bytes before any comment, which may therefore be in any encoding.
pub(super) fn lines(source: &Source) -> impl Iterator<Item = (usize, &[u8])> {
    source.bytes.split(is_line_end).scan(0, |next, line| {
        let start = std::mem::replace(next, *next + line.len() + 1);
        // Files that were joined end to end have a mark at each seam.
        let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
        Some((start, &line[..line.iter().position(|&byte| byte == b'#').unwrap_or(line.len())]))
    })
}

pub(super) fn number(text: &str) -> Option<f64> {
    fast_float2::parse(text).ok()
}

pub(super) fn is_query_key(key: &str) -> bool {
    key.eq_ignore_ascii_case("qid")
}

pub(super) struct Line<'a> {
    pub label: f32,
    pub label_token: &'a str,
    /// What follows `qid:`.
    pub query: Option<&'a str>,
    pub entries: Vec<Entry<'a>>,
    /// The indices so far, kept only once they stop rising.
    seen: Option<HashSet<usize>>,
}

pub(super) struct Entry<'a> {
    pub index: usize,
    pub value: f64,
    pub token: &'a str,
}

impl<'a> Line<'a> {
    /// `None` if the line is blank.
    pub fn parse(bytes: &'a [u8]) -> Result<Option<Self>, Fault> {
        let text = str::from_utf8(bytes).map_err(|_| "the text is not UTF-8; save the file in UTF-8")?;
        let mut tokens = text.split_whitespace();
        let Some(label_token) = tokens.next() else { return Ok(None) };
        let unlabelled = || format!("the line must begin with one number, its label, but has {}", quoted(label_token));
        let label = number(label_token).ok_or_else(unlabelled)? as f32;
        let mut line = Self { label, label_token, query: None, entries: Vec::new(), seen: None };
        tokens.try_for_each(|token| line.add(token).map_err(|problem| format!("{} {problem}", quoted(token))))?;
        Ok(Some(line))
    }

    /// The fault is the rest of a sentence that begins with the token.
    fn add(&mut self, token: &'a str) -> Result<(), Fault> {
        let (key, value) = token.split_once(':').ok_or("is not index:value; a comment begins with #")?;
        if is_query_key(key) {
            return self.query.replace(value).map_or(Ok(()), |_| Err("is the line's second qid:".into()));
        }
        let (index, value) = (index(key)?, number(value).ok_or("needs a number, such as -1.5, after its colon")?);
        if self.repeats(index) {
            return Err(format!("repeats the index {index}"));
        }
        self.entries.push(Entry { index, value, token });
        Ok(())
    }

    fn repeats(&mut self, index: usize) -> bool {
        let rising = self.seen.is_none() && self.entries.last().is_none_or(|last| last.index < index);
        !rising && !self.seen.get_or_insert_with(|| self.entries.iter().map(|it| it.index).collect()).insert(index)
    }
}

fn index(key: &str) -> Result<usize, Fault> {
    match key.parse::<usize>() {
        Ok(index) if index < MAX_FEATURES => Ok(index),
        Err(error) if *error.kind() != IntErrorKind::PosOverflow => {
            Err("needs qid, or a whole number of 0 or more, before its colon".into())
        }
        _ => Err(format!("has an index past {}, as the limit is {MAX_FEATURES} features", MAX_FEATURES - 1)),
    }
}
