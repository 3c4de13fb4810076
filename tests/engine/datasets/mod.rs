//! Datasets saved, subset and built from batches, and models sliced and merged.

mod batches;
mod bins;
mod columns;
mod files;
mod merging;
mod subsets;

use ferroboost::{Dataset, Matrix};
use ndarray::ArrayView2;
use proptest::prelude::*;

use crate::common::{Table, rng};

/// The ways to hold a dataset, none of which may show in it.
const STORAGES: [&str; 4] = ["", "storage=sparse", "storage=dense page_rows=70", "storage=sparse page_rows=33"];

fn storage() -> impl Strategy<Value = &'static str> {
    prop::sample::select(STORAGES.as_slice())
}

/// Every field, scattered queries, a constant column, and columns that are ever more often 0.
fn full_table(seed: u64, rows: usize) -> Table {
    let (mut table, mut rng) = (Table::random(seed, rows, 8, 30).with_weights(1.0), rng(seed));
    for ((_, col), value) in table.x.indexed_iter_mut() {
        if col == 2 || !rng.random_bool(0.5f64.powi(col as i32 - 2).min(1.0)) {
            *value = 0.0;
        }
    }
    table.base_scores = Some((0..rows).map(|_| rng.random_range(-1.0..1.0)).collect());
    table.positions = Some((0..rows).map(|_| rng.random_range(0..9)).collect());
    table.with_queries(std::iter::repeat_with(|| rng.random_range(0..20u64) << 40))
}

struct Csr {
    cols: usize,
    offsets: Vec<i64>,
    indices: Vec<i64>,
    values: Vec<f64>,
}

impl Csr {
    /// The entries of `x` that are not `absent`.
    fn of(x: ArrayView2<f64>, absent: f64) -> Self {
        let mut csr = Self { cols: x.ncols(), offsets: vec![0], indices: Vec::new(), values: Vec::new() };
        for row in x.rows() {
            for (col, &value) in (0..).zip(row).filter(|(_, value)| value.to_bits() != absent.to_bits()) {
                csr.indices.push(col);
                csr.values.push(value);
            }
            csr.offsets.push(csr.values.len() as i64);
        }
        csr
    }

    fn matrix(&self) -> Matrix<'_> {
        Matrix::csr(self.cols, &self.offsets, &self.indices, &self.values).unwrap()
    }
}

fn bytes(data: &Dataset) -> Vec<u8> {
    data.to_bytes().unwrap()
}
