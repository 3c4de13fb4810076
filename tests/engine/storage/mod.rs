//! Storage never changes the model.

use ferroboost::{Booster, Dataset, Matrix, Params};
use ndarray::Array2;
use proptest::prelude::*;

use crate::common::{Table, rng, seeded, train};

const PLAIN: &str = "storage=dense bundle=false";

/// One-hot codes of several values each, then columns of falling density, with negative and missing values.
fn mostly_zero(seed: u64, rows: usize, loose: usize) -> Table {
    const CODE_COLUMNS: usize = 6;
    let (mut rng, mut x) = (rng(seed), Array2::zeros((rows, 3 * CODE_COLUMNS + loose)));
    let mut value = |chance: f64| match () {
        () if !rng.random_bool(chance) => 0.0,
        () if rng.random_bool(0.1) => f64::NAN,
        () => f64::from(rng.random_range(-2..5)),
    };
    for (index, mut row) in x.rows_mut().into_iter().enumerate() {
        for code in 0..3 {
            row[code * CODE_COLUMNS + (index * (code + 2) / 3 + index / 7) % CODE_COLUMNS] = value(0.9);
        }
        (0..loose).for_each(|col| row[3 * CODE_COLUMNS + col] = value(0.6 / (1.0 + col as f64)));
    }
    let effects = Vec::from_iter((0..x.ncols()).map(|_| rng.random_range(-1.0..1.0)));
    let label = |row: ndarray::ArrayView1<f64>| {
        row.iter().zip(&effects).map(|(value, effect)| if value.is_nan() { 2.0 } else { *value } * effect).sum::<f64>()
    };
    let labels = x.rows().into_iter().map(|row| label(row) as f32).collect();
    Table::new(x, labels)
}

fn csr_dataset(table: &Table, reference: Option<&Dataset>, params: &str) -> Dataset {
    let (mut offsets, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in table.x.rows() {
        for (col, &value) in row.iter().enumerate().filter(|&(_, &value)| value != 0.0) {
            indices.push(col as i64);
            values.push(value);
        }
        offsets.push(values.len() as i64);
    }
    let x = Matrix::csr(table.x.ncols(), &offsets, &indices, &values).unwrap();
    table.dataset_of(&x, reference, &params.parse().unwrap())
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn every_storage_trains_the_same_bytes(
        seed in any::<u64>(),
        rows in 20..2_500usize,
        loose in prop::sample::select(vec![0, 5, 120]),
        settings in prop::sample::select(vec![
            "min_leaf_rows=1 l2=0",
            "min_leaf_rows=9 l1=0.5 subsample=0.6",
            "growth=depth min_leaf_rows=2 min_leaf_hessian=3 categorical=0,1,2,7,17",
            "max_leaves=70 min_leaf_rows=1 bin_sample_rows=15",
        ]),
        weighted in any::<bool>(),
    ) {
        let table = mostly_zero(seed, rows, loose);
        let table = if weighted { table.with_weights(3.0) } else { table };
        let expected = table.train(&format!("{settings} {PLAIN}"), 3).to_bytes();
        for storage in ["storage=dense", "storage=sparse page_rows=700", "page_rows=333"] {
            let params = format!("{settings} {storage}");
            prop_assert!(table.train(&params, 3).to_bytes() == expected, "{storage}");
            prop_assert!(train(&csr_dataset(&table, None, &params), &params, 3).to_bytes() == expected, "{storage}");
        }
    }
}

#[test]
fn threads_share_sparse_rows_and_columns_without_changing_the_model() {
    let table = mostly_zero(1, 40_000, 20);
    let expected = table.train(&format!("{PLAIN} threads=1"), 2).to_bytes();
    for params in ["storage=sparse threads=5", "storage=dense threads=3"] {
        assert!(table.train(params, 2).to_bytes() == expected, "{params}");
    }
    let table = Table::random(2, 6_000, 70, 4);
    assert!(table.train("storage=sparse threads=4", 2).to_bytes() == table.train(PLAIN, 2).to_bytes());
}

/// Flags that are stored sparse, a one-hot code, and columns of few values, one of which is missing in the last row alone.
fn few_values(rows: usize) -> Table {
    const VALUES: [usize; 10] = [2, 200, 3, 2, 11, 7, 2, 23, 40, 2];
    let (mut rng, mut x) = (rng(8), Array2::zeros((rows, VALUES.len() + 14)));
    for mut row in x.rows_mut() {
        VALUES.iter().enumerate().for_each(|(col, &values)| row[col] = rng.random_range(0..values) as f64);
        row[VALUES.len() + rng.random_range(0..40).min(9)] = 1.0;
        row.iter_mut().skip(VALUES.len() + 10).for_each(|flag| *flag = f64::from(rng.random_bool(0.03)));
        // Equal columns tie, wherever they are summed.
        (row[9], row[2]) = (row[0], if row[2] == 2.0 { f64::NAN } else { row[2] });
    }
    x[[rows - 1, 5]] = f64::NAN;
    let term = |(col, &value): (usize, &f64)| if value.is_nan() { 9.0 } else { (value * (col + 1) as f64).sin() };
    let labels = x.rows().into_iter().map(|row| row.iter().enumerate().map(term).sum::<f64>() as f32).collect();
    Table::new(x, labels)
}

#[test]
fn columns_of_few_values_share_bytes_without_changing_the_model() {
    let (large, small, folder) = (few_values(66_000), few_values(9_000), tempfile::tempdir().unwrap());
    let classes = Table::new(small.x.clone(), small.labels.iter().map(|label| label.clamp(0.0, 2.0).floor()).collect());
    for (table, settings) in [
        (&large, "max_leaves=60 categorical=4,7"),
        (&small, "max_leaves=400 min_leaf_rows=1 l2=0 bin_sample_rows=900"),
        (&small, "colsample_tree=0.4 colsample_node=0.5 extra_trees=true"),
        (&classes, "objective=softmax vector_leaves=true"),
    ] {
        let expected = table.train(&format!("{settings} {PLAIN}"), 2).to_bytes();
        for storage in ["page_rows=4000", "bundle=false", &format!("cache_dir={}", folder.path().display())] {
            assert!(table.train(&format!("{settings} {storage}"), 2).to_bytes() == expected, "{settings} {storage}");
        }
    }
}

#[test]
fn one_row_outside_the_sample_keeps_two_columns_apart() {
    let mut table = mostly_zero(3, 3_000, 0);
    table.x.row_mut(2_998).fill(4.0);
    table.labels[2_998] = 500.0;
    let settings = "min_leaf_rows=1 bin_sample_rows=200 page_rows=1000";
    assert!(table.train(settings, 4).to_bytes() == table.train(&format!("{settings} {PLAIN}"), 4).to_bytes());
}

#[test]
fn a_validation_set_may_be_denser_than_its_reference() {
    let (table, dense) = (mostly_zero(4, 900, 120), Table::random(5, 300, 138, 7));
    let loss = |storage: &str| {
        let data = csr_dataset(&table, None, storage);
        let mut booster = Booster::new(&data, &Params::default()).unwrap();
        booster.add_validation(&csr_dataset(&dense, Some(&data), storage)).unwrap();
        booster.train(5).unwrap();
        booster.evaluations()[0].value
    };
    assert_eq!([loss(""), loss("storage=sparse")], [loss(PLAIN); 2]);
}

/// Stored densely, its bins would take 80 GB.
#[test]
fn a_wide_sparse_matrix_takes_room_only_for_its_entries() {
    const SIDE: usize = 200_000;
    let offsets = Vec::from_iter((0..=SIDE as i64).map(|row| 2 * row));
    let indices = Vec::from_iter((0..SIDE as i64).flat_map(|row| [row % 50, 50 + row % (SIDE as i64 - 50)]));
    let (values, params) = (vec![1f32; indices.len()], "learning_rate=1 l2=0 max_leaves=2".parse().unwrap());
    let mut data = Dataset::new(&Matrix::csr(SIDE, &offsets, &indices, &values).unwrap(), &params).unwrap();
    data.set_labels(&Vec::from_iter((0..SIDE).map(|row| f32::from(row % 50 == 7)))).unwrap();
    let mut booster = Booster::new(&data, &params).unwrap();
    booster.train(1).unwrap();
    let model = booster.model();
    assert_eq!(Vec::from_iter(model.forest().trees[0].splits().map(|split| split.feature)), [7]);
}
