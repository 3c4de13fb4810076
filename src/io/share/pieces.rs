//! The feature values of many rows, in memory or in a spool.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::spool::Record;
use crate::Result;
use crate::base::cache::CacheFile;
use crate::io::values::{Recoding, Values, append};

/// Values, with the line that each row came from.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::io) struct Rows {
    pub values: Values,
    pub lines: Vec<usize>,
}

impl Rows {
    fn none_like(values: &Values) -> Self {
        Self { values: values.emptied(), lines: Vec::new() }
    }

    fn select(&self, rows: &[usize]) -> Self {
        Self {
            values: self.values.select(rows.iter().copied()),
            lines: rows.iter().map(|&it| self.lines[it]).collect(),
        }
    }

    fn append(&mut self, later: &Self) -> Result<()> {
        self.values.append(&later.values).and_then(|()| append(&mut self.lines, &later.lines))
    }
}

/// Takes rows as a reader makes them.
pub(in crate::io) struct Pile {
    /// Those that are not in the spool. The reader adds their values.
    pub latest: Rows,
    spool: Option<Arc<CacheFile>>,
    records: Vec<(Record, usize)>,
}

impl Pile {
    /// `empty` has no rows yet. Without a `folder`, the rows stay in memory.
    pub fn new(empty: Values, folder: Option<&Path>) -> Result<Self> {
        let spool = folder.map(CacheFile::new).transpose()?;
        Ok(Self { latest: Rows { values: empty, lines: Vec::new() }, spool, records: Vec::new() })
    }

    /// `lines` are those of the rows since the last call.
    pub fn end_section(&mut self, lines: &[usize]) -> Result<()> {
        append(&mut self.latest.lines, lines)?;
        if let Some(spool) = &self.spool {
            self.records.push((Record::write(spool, &self.latest)?, lines.len()));
            self.latest.values.clear();
            self.latest.lines.clear();
        }
        Ok(())
    }

    pub fn finish(mut self, recoding: Arc<Recoding>) -> Pieces {
        let empty = self.latest.values.emptied();
        if self.spool.is_none() {
            self.latest.values.recode(&recoding);
            return Pieces { empty, list: vec![Piece::Held(self.latest)] };
        }
        let stored = |(record, rows)| {
            Piece::Stored(Stored { record: Arc::new(record), recoding: recoding.clone(), rows, kept: None })
        };
        Pieces { empty, list: self.records.into_iter().map(stored).collect() }
    }
}

/// Runs of rows, in order. Two that are in memory are never neighbours.
pub(in crate::io) struct Pieces {
    /// Has their kind and width.
    pub empty: Values,
    list: Vec<Piece>,
}

enum Piece {
    Held(Rows),
    Stored(Stored),
}

#[derive(Clone)]
struct Stored {
    record: Arc<Record>,
    /// Categories get their final codes only when every row has been seen.
    recoding: Arc<Recoding>,
    rows: usize,
    /// A bit for each row of the record, unless they all count.
    kept: Option<Vec<u8>>,
}

impl From<Rows> for Pieces {
    fn from(rows: Rows) -> Self {
        Self { empty: rows.values.emptied(), list: vec![Piece::Held(rows)] }
    }
}

impl Pieces {
    pub fn emptied(&self) -> Self {
        Self { empty: self.empty.clone(), list: Vec::new() }
    }

    pub fn each(&self) -> impl Iterator<Item = Result<Cow<'_, Rows>>> {
        self.list.iter().map(|piece| piece.rows(self.empty.width))
    }

    /// All the values, if they are in memory.
    pub fn held(&self) -> Option<&Values> {
        if let [Piece::Held(rows)] = &self.list[..] { Some(&rows.values) } else { None }
    }

    pub fn into_rows(mut self) -> Result<Rows> {
        if let [Piece::Held(rows)] = &mut self.list[..] {
            return Ok(std::mem::replace(rows, Rows::none_like(&self.empty)));
        }
        let mut all = Rows::none_like(&self.empty);
        self.each().try_for_each(|rows| all.append(&*rows?)).map(|()| all)
    }

    pub fn line(&self, mut row: usize) -> Option<usize> {
        for piece in &self.list {
            let Some(later) = row.checked_sub(piece.len()) else {
                return Some(piece.rows(self.empty.width).ok()?.lines[row]);
            };
            row = later;
        }
        None
    }

    /// Takes a flag for each row. What is in a spool stays there.
    pub fn select(&self, mut is_chosen: &[bool]) -> Self {
        let chosen = |piece: &Piece| {
            let flags = is_chosen.split_off(..piece.len()).expect("there is a flag for each row");
            let rows = Vec::from_iter((0..flags.len()).filter(|&row| flags[row]));
            (!rows.is_empty()).then(|| match piece {
                Piece::Held(held) => Piece::Held(held.select(&rows)),
                Piece::Stored(stored) => Piece::Stored(stored.select(&rows)),
            })
        };
        Self { empty: self.empty.clone(), list: self.list.iter().filter_map(chosen).collect() }
    }

    pub fn append(&mut self, later: Self) -> Result<()> {
        for piece in later.list {
            match (self.list.last_mut(), piece) {
                (Some(Piece::Held(last)), Piece::Held(more)) => last.append(&more)?,
                (_, piece) => self.list.push(piece),
            }
        }
        Ok(())
    }
}

impl Piece {
    fn len(&self) -> usize {
        match self {
            Self::Held(rows) => rows.values.rows,
            Self::Stored(stored) => stored.rows,
        }
    }

    fn rows(&self, width: usize) -> Result<Cow<'_, Rows>> {
        let stored = match self {
            Self::Held(rows) => return Ok(Cow::Borrowed(rows)),
            Self::Stored(stored) => stored,
        };
        let all = stored.record.read(width)?;
        let mut rows = if stored.kept.is_some() { all.select(&stored.places()) } else { all };
        rows.values.recode(&stored.recoding);
        Ok(Cow::Owned(rows))
    }
}

impl Stored {
    /// The place in the record of each row.
    fn places(&self) -> Vec<usize> {
        let is_kept = |place: &usize| self.kept.as_ref().is_none_or(|bits| bits[place / 8] >> (place % 8) & 1 == 1);
        (0..).filter(is_kept).take(self.rows).collect()
    }

    /// `rows` rise.
    fn select(&self, rows: &[usize]) -> Self {
        if rows.len() == self.rows {
            return self.clone();
        }
        let places = self.places();
        let mut kept = vec![0; places[self.rows - 1] / 8 + 1];
        rows.iter().for_each(|&row| kept[places[row] / 8] |= 1 << (places[row] % 8));
        Self { rows: rows.len(), kept: Some(kept), ..self.clone() }
    }
}
