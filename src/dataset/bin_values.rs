//! A dataset read as a matrix, with a value standing for each bin.

use std::ops::Range;
use std::sync::Arc;

use super::page::Paging;
use super::{Bins, Dataset};
use crate::base::buffer::{Buffer, try_collect, try_push};
use crate::base::error::ensure;
use crate::binning::stored::Column;
use crate::matrix::construct::adopt_compressed;
use crate::matrix::{Dense, Format, Values};
use crate::{Matrix, Result};

/// Every column is dense.
struct BinValues {
    paging: Paging,
    pages: Vec<Arc<Bins>>,
    /// For each feature, the value of each bin.
    tables: Arc<[Vec<f32>]>,
    /// For each feature, its column, or else the bin of all its rows.
    columns: Vec<std::result::Result<usize, usize>>,
}

impl Dataset {
    /// The matrix in which each row of some `pages` has `tables[feature][its bin]`. If any column is sparse, so is the
    /// matrix, and it lacks the values that are NaN.
    #[doc(hidden)]
    pub fn bin_values(&self, pages: Range<usize>, tables: Arc<[Vec<f32>]>) -> Result<Matrix<'static>> {
        let mappers = &self.schema.mappers;
        let fit = tables.iter().map(Vec::len).eq(mappers.iter().map(|mapper| mapper.bin_count()));
        ensure!(fit, Argument, "each bin of each feature needs a value");
        // A feature that is not stored is the same in all the rows of the sample.
        let only_bin = |feature: usize| {
            let mapper = &mappers[feature];
            usize::from(if mapper.sparse_rate() > 0.5 { mapper.default_bin() } else { mapper.bin(mapper.range()[0]) })
        };
        let column = |feature| self.schema.column_of_feature(feature).ok_or_else(|| only_bin(feature));
        let pages = pages.map(|page| self.page(page)?.bins()).collect::<Result<Vec<_>>>()?;
        let rows = pages.iter().map(|page| page.rows().len()).sum();
        let (paging, columns) = (Paging::new(rows, self.page_rows)?, try_collect((0..self.features()).map(column))?);
        let values = BinValues { paging, pages, tables, columns };
        match self.schema.sparse_columns.is_empty() {
            true => Ok(Matrix::from_reader([rows, self.features()], values)),
            false => values.compressed(),
        }
    }
}

impl BinValues {
    fn compressed(&self) -> Result<Matrix<'static>> {
        let (mut offsets, mut rows, mut values) = (vec![0], Vec::new(), Vec::new());
        let first_row = self.pages[0].rows().start;
        for (feature, table) in self.tables.iter().enumerate() {
            let mut add = |row: usize, value: f32| match value.is_nan() {
                true => Ok(()),
                false => try_push(&mut rows, (row - first_row) as u32).and_then(|()| try_push(&mut values, value)),
            };
            for page in &self.pages {
                match self.columns[feature].map(|column| page.column(column)) {
                    Err(bin) if table[bin].is_nan() => {}
                    Ok(Column::Sparse(stored)) if table[usize::from(stored.background)].is_nan() => {
                        for (&row, &bin) in stored.rows.iter().zip(stored.bins) {
                            add(page.rows().start + row as usize, table[usize::from(bin)])?;
                        }
                    }
                    _ => page.rows().try_for_each(|row| add(row, self.at(page, row - page.rows().start, feature)))?,
                }
            }
            try_push(&mut offsets, rows.len())?;
        }
        adopt_compressed(Format::Csc, [self.paging.rows, self.tables.len()], (offsets, rows, values))
    }

    #[inline]
    fn at(&self, page: &Bins, row: usize, feature: usize) -> f32 {
        self.tables[feature][match self.columns[feature].map(|column| page.column(column)) {
            Err(bin) => bin,
            Ok(Column::Narrow(bins)) => bins[row].into(),
            Ok(Column::Wide(bins)) => bins[row].into(),
            Ok(Column::Sparse(stored)) => {
                stored.rows.binary_search(&(row as u32)).map_or(stored.background, |at| stored.bins[at]).into()
            }
        }]
    }

    #[inline]
    fn locate(&self, row: usize) -> (&Bins, usize) {
        let (page, row) = self.paging.locate(row);
        (&self.pages[page], row)
    }

    fn read<T: From<f32>>(&self, feature: usize, mut first_row: usize, mut out: &mut [T]) {
        while !out.is_empty() {
            let (page, first) = self.locate(first_row);
            let part = out.split_off_mut(..out.len().min(page.rows().len() - first)).expect("it is within the slice");
            if let Ok(Column::Narrow(bins)) = self.columns[feature].map(|column| page.column(column)) {
                let table = &self.tables[feature];
                part.iter_mut().zip(&bins[first..]).for_each(|(out, &bin)| *out = table[usize::from(bin)].into());
            } else {
                part.iter_mut().zip(first..).for_each(|(out, row)| *out = self.at(page, row, feature).into());
            }
            first_row += part.len();
        }
    }

    fn read_columns<T: From<f32>>(&self, rows: Range<usize>, cols: &[usize], out: &mut [T], stride: usize) {
        for (index, &col) in cols.iter().enumerate() {
            self.read(col, rows.start, &mut out[index * stride..][..rows.len()]);
        }
    }
}

impl Dense for BinValues {
    fn read_row(&self, row: usize, out: &mut [f64]) {
        let (page, row) = self.locate(row);
        out.iter_mut().enumerate().for_each(|(feature, out)| *out = self.at(page, row, feature).into());
    }

    fn read_column(&self, col: usize, first_row: usize, out: &mut [f64]) {
        self.read(col, first_row, out);
    }

    fn gather_column(&self, col: usize, rows: &[usize], out: &mut [f64]) {
        for (out, (page, row)) in out.iter_mut().zip(rows.iter().map(|&row| self.locate(row))) {
            *out = self.at(page, row, col).into();
        }
    }

    fn fits_f32(&self) -> bool {
        true
    }

    fn read_columns_f32(&self, rows: Range<usize>, cols: &[usize], out: &mut [f32], stride: usize) {
        self.read_columns(rows, cols, out, stride);
    }

    fn read_columns_f64(&self, rows: Range<usize>, cols: &[usize], out: &mut [f64], stride: usize) {
        self.read_columns(rows, cols, out, stride);
    }

    fn values(&self) -> Result<Values<'_>> {
        let mut values = Buffer::<f64>::zeroed(self.paging.rows.saturating_mul(self.tables.len()))?;
        values.chunks_mut(self.tables.len()).enumerate().for_each(|(row, out)| self.read_row(row, out));
        Ok(Values::new(values, 1))
    }
}
