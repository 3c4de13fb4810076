//! Reading a matrix's arrays, in the order in which it stores its entries.

use super::store::{COLS, Pattern, ROWS};
use super::{Format, Matrix, Real};
use crate::base::buffer::try_collect;
use crate::base::error::room_for;
use crate::{Error, Result};

impl Matrix<'_> {
    /// The [components](Self::components) of each entry, converted to `T`. A dense matrix gives them row by row.
    pub fn values<T: Real>(&self) -> Result<Vec<T>> {
        let mut values = try_collect(std::iter::repeat_n(T::nearest(0.0), self.nnz() * self.components()))?;
        self.values_into(&mut values).map(|()| values)
    }

    /// Writes [`Self::values`] to the start of `out`.
    pub fn values_into<T: Real>(&self, out: &mut [T]) -> Result<()> {
        let out = room_for(self.nnz() * self.components(), out)?;
        self.stored().map(|stored| stored.values.convert_into(out))
    }

    /// The row of each entry, and the column of each.
    pub fn coordinates(&self) -> Result<[Vec<usize>; 2]> {
        let lines = |axis| {
            let mut lines = try_collect(std::iter::repeat_n(0, self.nnz()))?;
            self.lines_into(axis, &mut lines).map(|()| lines)
        };
        Ok([lines(ROWS)?, lines(COLS)?])
    }

    /// For CSR, the number of entries before each row, and then of all. For CSC, likewise by column.
    pub fn offsets(&self) -> Result<Vec<usize>> {
        let mut offsets = try_collect(std::iter::repeat_n(0, self.offsets_len()?))?;
        self.offsets_into(&mut offsets).map(|()| offsets)
    }

    /// Writes each entry's row, if `axis` is 0, or column.
    pub(crate) fn lines_into<I: Position>(&self, axis: usize, out: &mut [I]) -> Result<()> {
        self.stored()?.positions().enumerate().for_each(|(entry, position)| out[entry] = I::of(position[axis]));
        Ok(())
    }

    pub(crate) fn offsets_len(&self) -> Result<usize> {
        match self.format() {
            format @ (Format::Csr | Format::Csc) => Ok(self.shape[format.axis()] + 1),
            format => Err(Error::Type(format!("only CSR and CSC have offsets, but the format is {format:?}"))),
        }
    }

    /// `out` has [`Self::offsets_len`] elements.
    pub(crate) fn offsets_into<I: Position>(&self, out: &mut [I]) -> Result<()> {
        if let Pattern::Compressed(_, lines) = self.stored()?.pattern {
            (0..).zip(out).for_each(|(line, out)| *out = I::of(lines.offsets[lines.slots.first_from(line)]));
        }
        Ok(())
    }
}

/// A type in which positions are handed out.
pub(crate) trait Position {
    fn of(position: usize) -> Self;
}

impl Position for usize {
    fn of(position: usize) -> Self {
        position
    }
}

impl Position for i64 {
    fn of(position: usize) -> Self {
        position as i64
    }
}
