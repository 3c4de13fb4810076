//! Datasets and scoring take a matrix in any format.

use ferroboost::{Dataset, Params, PredictParams};
use ndarray::Array2;

use super::*;
use crate::common::{Table, train};

const SETTINGS: &str = "min_leaf_rows=1 threads=2";

/// The model trained on `x`, and that model's scores and SHAP values of it.
fn outcome(table: &Table, x: &Matrix, settings: &str) -> (Vec<u8>, Array2<f64>, ndarray::Array3<f64>) {
    let model = train(&table.dataset_of(x, None, &settings.parse().unwrap()), settings, 3);
    let params = PredictParams::default();
    (model.to_bytes(), model.predict(x, &params).unwrap(), model.shap(x, &params).unwrap())
}

#[test]
fn every_format_gives_the_same_model_and_scores() {
    let (mut table, mut rng) = (Table::random(1, 600, 5, 5), rng(1));
    // Each value is in parts whose sum is rounded, in no order.
    let mut entries = Vec::new();
    for ((row, col), &value) in table.x.indexed_iter().filter(|(_, value)| **value != 0.0) {
        entries.extend([0.1, 0.7, 0.2].map(|share| (rng.random::<u32>(), (row, col, share * value))));
    }
    entries.sort_by_key(|&(order, (row, ..))| (row, order));
    let entries = Vec::from_iter(entries.into_iter().map(|(_, entry)| entry));
    let offsets = Vec::from_iter((0..=600).map(|row| entries.partition_point(|entry| entry.0 < row)));
    let (cols, doubles): (Vec<usize>, Vec<f64>) = entries.iter().map(|entry| (entry.1, entry.2)).unzip();
    let singles = Vec::from_iter(doubles.iter().map(|&value| value as f32));

    for view in [Matrix::csr(5, &offsets, &cols, &doubles), Matrix::csr(5, &offsets, &cols, &singles)] {
        let view = view.unwrap();
        table.x = Array2::from_shape_vec((600, 5), dense(&view)).unwrap();
        let listed = coo([600, 5], &entries).cast(view.value_type()).unwrap();
        let expected = outcome(&table, &table.x.view().into(), SETTINGS);
        let converted =
            [Format::Csr, Format::Csc, Format::Dense].map(|format| listed.convert(format, &params()).unwrap());
        for matrix in converted.iter().chain([&listed, &view, &view.owned().unwrap()]) {
            assert!(outcome(&table, matrix, SETTINGS) == expected, "{matrix:?}");
        }
    }
}

#[test]
fn a_diagonal_and_a_matrix_of_mostly_empty_rows_are_read_like_their_dense_forms() {
    let diagonal = Matrix::from_diagonal(scalars(&[3.0, -1.0, 2.0]), Some([5, 3])).unwrap();
    for matrix in [diagonal, coo([9_000, 2], &[(8_999, 1, 2.0), (4, 0, -1.0), (700, 1, 5.0)])] {
        let x = Array2::from_shape_vec(matrix.shape(), dense(&matrix)).unwrap();
        let labels = x.rows().into_iter().map(|row| row.sum() as f32).collect();
        let table = Table::new(x, labels);
        let expected = outcome(&table, &table.x.view().into(), SETTINGS);
        assert!(
            outcome(&table, &matrix, SETTINGS) == expected && expected.1.iter().any(|&it| it != expected.1[(3, 0)])
        );
    }
}

#[test]
fn vector_values_are_not_features() {
    let (vectors, model) =
        (Matrix::identity([4, 2], ValueType::F64, 3).unwrap(), Table::random(1, 50, 2, 4).train("", 1));
    assert_refused(Dataset::new(&vectors, &Params::default()).map(drop), Error::Type, "vectors of 3");
    assert_refused(model.predict(&vectors, &PredictParams::default()), Error::Type, "vectors of 3");
}
