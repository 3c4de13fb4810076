//! The bins of a run of rows.

use std::ops::Range;
use std::sync::Arc;

use crate::base::buffer::Buffer;
use crate::base::workers::{Workers, ranges};
use crate::binning::category_code;
use crate::binning::panel::{self, PANEL_COLUMNS, Panel};
use crate::binning::schema::Schema;
use crate::binning::search::BoundTree;
use crate::matrix::{Csr, Dense, Layout};
use crate::simd::Isa;
use crate::{BinKind, BinMapper, Matrix, Result};

/// Row numbers within a page are 32 bits wide.
pub(crate) const MAX_PAGE_ROWS: usize = 1 << 31;

/// Some neighbouring rows of a dataset. Their bins are held twice: by column to split rows, and by row to sum them.
pub struct Page {
    rows: Range<usize>,
    columns: Buffer<u8>,
    panels: Vec<Panel>,
    schema: Arc<Schema>,
}

/// One thread's share of a page that is being filled.
struct Slab<'a> {
    rows: Range<usize>,
    columns: Vec<&'a mut [u8]>,
    panels: Vec<&'a mut [u64]>,
}

impl Page {
    pub(super) fn bin(
        x: &Matrix,
        rows: Range<usize>,
        schema: &Arc<Schema>,
        isa: Isa,
        workers: &Workers,
    ) -> Result<Self> {
        let mut columns = Buffer::zeroed(rows.len().saturating_mul(schema.features.len()))?;
        let mut panels =
            schema.panels().map(|range| Panel::zeroed(rows.len(), range.len())).collect::<Result<Vec<_>>>()?;

        let slab_rows = rows.len().div_ceil(4 * workers.count()).clamp(1 << 10, 1 << 16);
        let empty_slab = |part: Range<usize>| Slab {
            rows: rows.start + part.start..rows.start + part.end,
            columns: Vec::new(),
            panels: Vec::new(),
        };
        let mut slabs: Vec<Slab> = ranges(rows.len(), slab_rows).map(empty_slab).collect();
        for column in columns.chunks_mut(rows.len()) {
            slabs.iter_mut().zip(column.chunks_mut(slab_rows)).for_each(|(slab, part)| slab.columns.push(part));
        }
        for panel in &mut panels {
            let parts = panel.words.chunks_mut(slab_rows * panel.stride);
            slabs.iter_mut().zip(parts).for_each(|(slab, part)| slab.panels.push(part));
        }
        workers.map(slabs, |slab| slab.fill(x, schema, isa)).into_iter().collect::<Result<()>>()?;
        Ok(Self { rows, columns, panels, schema: schema.clone() })
    }

    /// The global numbers of the page's rows.
    pub fn rows(&self) -> Range<usize> {
        self.rows.clone()
    }

    pub(crate) fn schema(&self) -> &Schema {
        &self.schema
    }

    pub(crate) fn column(&self, column: usize) -> &[u8] {
        &self.columns[column * self.rows.len()..][..self.rows.len()]
    }

    pub(crate) fn panel(&self, panel: usize) -> &Panel {
        &self.panels[panel]
    }
}

impl Slab<'_> {
    fn fill(mut self, x: &Matrix, schema: &Schema, isa: Isa) -> Result<()> {
        match x.layout() {
            Layout::Dense(dense) => self.fill_from_dense(&**dense, schema, isa)?,
            Layout::Csr(csr) => self.fill_from_csr(&**csr, schema)?,
        }
        for (columns, words) in self.columns.chunks(PANEL_COLUMNS).zip(self.panels) {
            panel::interleave(columns, words);
        }
        Ok(())
    }

    fn fill_from_dense(&mut self, dense: &dyn Dense, schema: &Schema, isa: Isa) -> Result<()> {
        // A patch of the input, and the bounds of its columns, stay in cache whether it is row- or column-major.
        const PATCH_ROWS: usize = 256;
        const PATCH_COLUMNS: usize = 32;
        let mut values = [0.0; PATCH_ROWS];
        for (features, columns) in schema.features.chunks(PATCH_COLUMNS).zip(self.columns.chunks_mut(PATCH_COLUMNS)) {
            let trees = Vec::from_iter(features.iter().map(|&feature| BoundTree::new(&schema.mappers[feature])));
            for patch in ranges(self.rows.len(), PATCH_ROWS) {
                let (first_row, values) = (self.rows.start + patch.start, &mut values[..patch.len()]);
                for ((&feature, column), tree) in features.iter().zip(columns.iter_mut()).zip(&trees) {
                    let (mapper, bins) = (&schema.mappers[feature], &mut column[patch.clone()]);
                    dense.read_column(feature, first_row, values);
                    if mapper.kind() == BinKind::Numeric {
                        tree.bin_all(isa, values, bins);
                        continue;
                    }
                    for (row, (bin, &value)) in (first_row..).zip(bins.iter_mut().zip(values.iter())) {
                        *bin = checked_bin(mapper, value, row, feature)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn fill_from_csr(&mut self, csr: &dyn Csr, schema: &Schema) -> Result<()> {
        for (column, bins) in self.columns.iter_mut().enumerate() {
            bins.fill(schema.mapper_of_column(column).default_bin());
        }
        let mut entries = Vec::new();
        for (offset, row) in self.rows.clone().enumerate() {
            csr.read_row(row, &mut entries);
            for &(feature, value) in &entries {
                if let Some(column) = schema.column_of_feature(feature) {
                    self.columns[column][offset] = checked_bin(&schema.mappers[feature], value, row, feature)?;
                }
            }
        }
        Ok(())
    }
}

#[inline]
fn checked_bin(mapper: &BinMapper, value: f64, row: usize, feature: usize) -> Result<u8> {
    let bin = mapper.bin(value);
    if bin == mapper.missing_bin() && !value.is_nan() && category_code(value).is_none() {
        return Err(BinMapper::not_a_category(value, &format!("row {row} of column {feature}")));
    }
    Ok(bin)
}
