//! Which columns of a data frame had the lists of categories. The file has the lists in order, but not their columns.
//!
//! By default the unordered category columns, and only they, become categorical features; ordered ones become numbers.
//! A user may also declare a column of plain codes, which has no list. So a placement is believed if it gives every
//! categorical feature a list, or if every ordered column in it shows all its levels. A list is placed only where all
//! that are believed agree.

use super::fields::{Block, Lines, Number};
use crate::Result;
use crate::base::buffer::{try_collect, try_with_capacity};

/// The most cells in the table of [`place_by_default`]. Past it, any placement that fits is believed.
const MAX_TABLE_CELLS: usize = 1 << 26;

/// What the file says of a column's values.
#[derive(Clone, Copy, PartialEq)]
pub enum Column {
    /// Category codes below this. An unused column shows none.
    CodesBelow(usize),
    /// Whole numbers in this range, as ordered categories give.
    Levels(usize, usize),
    /// Nothing, and it may or may not be categorical.
    Unknown,
    /// Nothing, and it is not categorical.
    UnusedNumbers,
    Other,
}

impl Column {
    /// Whether its values may be codes that decide a prediction.
    pub fn may_read_codes(self) -> bool {
        matches!(self, Self::CodesBelow(1..) | Self::Levels(..))
    }

    fn fits(self, categories: usize) -> bool {
        match self {
            Self::CodesBelow(bound) => bound <= categories,
            Self::Levels(_, top) => top < categories,
            Self::Unknown | Self::UnusedNumbers => true,
            Self::Other => false,
        }
    }

    fn fits_with_every_level(self, categories: usize) -> bool {
        match self {
            Self::Levels(bottom, top) => bottom == 0 && top + 1 == categories,
            Self::UnusedNumbers => false,
            _ => self.fits(categories),
        }
    }
}

pub fn columns(header: &Block, mut trailer: Lines, features: usize) -> Result<Vec<Column>> {
    let infos = header.field("feature_infos")?;
    infos.check_len(infos.value.words().count(), features)?;
    let declared = trailer.find_map(|line| line.after("[categorical_feature: ")?.text.strip_suffix(b"]"));
    let declared: Option<Vec<usize>> = declared.and_then(|list| numbers(list, b',').collect());
    let mut columns = try_with_capacity(features)?;
    columns.extend(infos.value.words().map(|info| match info {
        b"none" if declared.is_some() => Column::UnusedNumbers,
        b"none" => Column::Unknown,
        [b'[', range @ .., b']'] => match Vec::from_iter(numbers(range, b':').take(3))[..] {
            [Some(bottom), Some(top)] => Column::Levels(bottom, top),
            _ => Column::Other,
        },
        _ => Column::CodesBelow(numbers(info, b':').flatten().max().map_or(0, |top| top + 1)),
    }));
    for feature in declared.into_iter().flatten() {
        if let Some(column @ (Column::UnusedNumbers | Column::Other)) = columns.get_mut(feature) {
            *column = Column::CodesBelow(0);
        }
    }
    Ok(columns)
}

fn numbers(text: &[u8], separator: u8) -> impl Iterator<Item = Option<usize>> {
    text.split(move |&byte| byte == separator).map(usize::whole_of)
}

/// For lists of these lengths, the column of each, where that is certain.
pub fn places(lists: &[usize], columns: &[Column]) -> Result<Vec<Option<usize>>> {
    let mut believed = extremes(lists, columns, place_by_default)?;
    let fits = if believed.is_empty() { Column::fits } else { Column::fits_with_every_level };
    believed.extend(extremes(lists, columns, |lists, columns| Ok(place(lists, columns, fits)))?);
    let agreed = |list: usize| {
        let column = believed.first()?[list];
        believed.iter().all(|placement| placement[list] == column).then_some(column)
    };
    try_collect((0..lists.len()).map(agreed))
}

/// The earliest and the latest placement of a kind, between which all others lie; none if there is no such placement.
fn extremes(
    lists: &[usize],
    columns: &[Column],
    earliest: impl Fn(&[usize], &[Column]) -> Result<Option<Vec<usize>>>,
) -> Result<Vec<Vec<usize>>> {
    let mirrored = earliest(&try_collect(lists.iter().rev().copied())?, &try_collect(columns.iter().rev().copied())?)?;
    let latest = mirrored.map(|places| places.iter().rev().map(|place| columns.len() - 1 - place).collect());
    Ok(earliest(lists, columns)?.into_iter().chain(latest).collect())
}

/// For each list, the next column that fits it.
fn place(lists: &[usize], columns: &[Column], fits: fn(Column, usize) -> bool) -> Option<Vec<usize>> {
    let mut rest = 0..columns.len();
    lists.iter().map(|&list| rest.find(|&column| fits(columns[column], list))).collect()
}

/// The earliest placement that passes over no categorical feature.
fn place_by_default(lists: &[usize], columns: &[Column]) -> Result<Option<Vec<usize>>> {
    let width = lists.len() + 1;
    let cells = (columns.len() + 1).saturating_mul(width);
    if cells > MAX_TABLE_CELLS {
        return Ok(None);
    }
    // Whether the columns from a row's number on can take the lists from a cell's number on.
    let mut can = try_collect((0..cells).map(|cell| cell == cells - 1))?;
    let takes = |can: &[bool], column: usize, list: usize| {
        list < lists.len() && columns[column].fits(lists[list]) && can[(column + 1) * width + list + 1]
    };
    for column in (0..columns.len()).rev() {
        let may_pass = !matches!(columns[column], Column::CodesBelow(_));
        for list in 0..width {
            can[column * width + list] = takes(&can, column, list) || may_pass && can[(column + 1) * width + list];
        }
    }
    let mut rest = 0..columns.len();
    let next = |list| rest.find(|&column| takes(&can, column, list));
    Ok((0..lists.len()).map(next).collect::<Option<_>>().filter(|_| can[0]))
}
