//! Binning a matrix into a page.

use std::ops::Range;

use super::open::OpenPage;
use crate::base::buffer::{try_collect, try_push};
use crate::base::workers::{Workers, ranges};
use crate::binning::category_code;
use crate::binning::schema::{Place, Schema};
use crate::binning::search::BoundTree;
use crate::binning::stored::Entry;
use crate::matrix::{Csr, Dense, Layout};
use crate::simd::Isa;
use crate::{Bin, BinKind, BinMapper, Matrix, Result};

/// One thread's share of a page that is being filled.
struct Slab<'a> {
    schema: &'a Schema,
    /// Numbered as in the dataset.
    rows: Range<usize>,
    first_row_of_matrix: usize,
    first_row_of_page: usize,
    narrow: Vec<&'a mut [u8]>,
    wide: Vec<&'a mut [Bin]>,
    sparse: Vec<Entry>,
}

impl OpenPage {
    /// Fills some `rows` of the dense columns, and returns the entries that the sparse ones have there.
    pub(super) fn bin(
        &mut self,
        x: &Matrix,
        first_row_of_matrix: usize,
        rows: Range<usize>,
        schema: &Schema,
        isa: Isa,
        workers: &Workers,
    ) -> Result<Vec<Vec<Entry>>> {
        let slab_rows = rows.len().div_ceil(4 * workers.count()).clamp(1 << 10, 1 << 16);
        let first_row_of_page = self.rows.start;
        let empty_slab = |part: Range<usize>| Slab {
            schema,
            rows: rows.start + part.start..rows.start + part.end,
            first_row_of_matrix,
            first_row_of_page,
            narrow: Vec::new(),
            wide: Vec::new(),
            sparse: Vec::new(),
        };
        let mut slabs: Vec<Slab> = try_collect(ranges(rows.len(), slab_rows).map(empty_slab))?;
        let within = rows.start - first_row_of_page..rows.end - first_row_of_page;
        for column in self.narrow.chunks_mut(self.rows.len()) {
            let parts = column[within.clone()].chunks_mut(slab_rows);
            slabs.iter_mut().zip(parts).for_each(|(slab, part)| slab.narrow.push(part));
        }
        for column in self.wide.chunks_mut(self.rows.len()) {
            let parts = column[within.clone()].chunks_mut(slab_rows);
            slabs.iter_mut().zip(parts).for_each(|(slab, part)| slab.wide.push(part));
        }
        // Any regrouping happens here, once, and not on every thread.
        x.layout()?;
        workers.map(slabs, |slab| slab.fill(x, isa)).into_iter().collect()
    }
}

impl Slab<'_> {
    /// Fills the dense columns, and returns the entries of the sparse ones.
    fn fill(mut self, x: &Matrix, isa: Isa) -> Result<Vec<Entry>> {
        match x.layout()? {
            Layout::Dense(dense) => self.fill_from_dense(&**dense, isa)?,
            Layout::Csr(csr) => self.fill_from_csr(&**csr)?,
        }
        Ok(self.sparse)
    }

    fn fill_from_dense(&mut self, dense: &dyn Dense, isa: Isa) -> Result<()> {
        // A patch of the input, and the bounds of its columns, stay in cache whether it is row- or column-major.
        const PATCH_ROWS: usize = 256;
        const PATCH_COLUMNS: usize = 32;
        // One comparison shows that a sparse column has no entry in so many rows.
        const RUN_ROWS: usize = 16;
        let (schema, mut values, mut spare) = (self.schema, [0.0; PATCH_ROWS], [0; PATCH_ROWS]);
        for columns in ranges(schema.features.len(), PATCH_COLUMNS) {
            let trees = Vec::from_iter(columns.clone().map(|column| BoundTree::new(schema.mapper_of_column(column))));
            for patch in ranges(self.rows.len(), PATCH_ROWS) {
                let (first_row, values) = (self.rows.start + patch.start, &mut values[..patch.len()]);
                for (column, tree) in columns.clone().zip(&trees) {
                    let (feature, mapper) = (schema.features[column], schema.mapper_of_column(column));
                    dense.read_column(feature, first_row - self.first_row_of_matrix, values);
                    let Some(tree) = tree else {
                        for (row, &value) in (first_row..).zip(values.iter()) {
                            self.put(column, row, checked_bin(mapper, value, row, feature)?)?;
                        }
                        continue;
                    };
                    mapper.convention().read_all(values);
                    if let Place::Narrow(place) = schema.places[column] {
                        tree.bin_all(isa, values, &mut self.narrow[place][patch.clone()]);
                    } else {
                        tree.bin_all(isa, values, &mut spare[..patch.len()]);
                        let background = schema.background(column) as u8;
                        for (first_row, bins) in
                            (first_row..).step_by(RUN_ROWS).zip(spare[..patch.len()].chunks(RUN_ROWS))
                        {
                            if bins != [background; RUN_ROWS] {
                                let mut apart = (first_row..).zip(bins).filter(|&(_, &bin)| bin != background);
                                apart.try_for_each(|(row, &bin)| self.put(column, row, bin.into()))?;
                            }
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn fill_from_csr(&mut self, csr: &dyn Csr) -> Result<()> {
        let schema = self.schema;
        for (bins, &column) in self.narrow.iter_mut().zip(&schema.narrow_columns) {
            bins.fill(schema.background(column) as u8);
        }
        self.wide.iter_mut().zip(&schema.wide_columns).for_each(|(bins, &column)| bins.fill(schema.background(column)));
        let mut entries = Vec::new();
        for row in self.rows.clone() {
            csr.read_row(row - self.first_row_of_matrix, &mut entries);
            for &(feature, value) in &entries {
                let Some(column) = schema.column_of_feature(feature) else { continue };
                self.put(column, row, checked_bin(schema.mapper_of_column(column), value, row, feature)?)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn put(&mut self, column: usize, row: usize, bin: Bin) -> Result<()> {
        match self.schema.places[column] {
            Place::Narrow(place) => self.narrow[place][row - self.rows.start] = bin as u8,
            Place::Wide(place) => self.wide[place][row - self.rows.start] = bin,
            Place::Sparse(_) if bin == self.schema.background(column) => {}
            Place::Sparse(place) => {
                let row = (row - self.first_row_of_page) as u32;
                try_push(&mut self.sparse, Entry { column: place as u32, row, bin })?
            }
        }
        Ok(())
    }
}

#[inline]
fn checked_bin(mapper: &BinMapper, value: f64, row: usize, feature: usize) -> Result<Bin> {
    let bin = mapper.bin(value);
    let has_no_bin = bin == mapper.missing_bin() && mapper.kind() == BinKind::Categorical;
    if has_no_bin && !mapper.convention().truncates && !value.is_nan() && category_code(value).is_none() {
        return Err(BinMapper::not_a_category(value, &format!("row {row} of column {feature}")));
    }
    Ok(bin)
}
