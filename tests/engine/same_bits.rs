//! Data, parameters and seed decide the model file. Nothing else does.

use ferroboost::{Booster, Matrix, Params, Simd};
use ndarray::{Array2, ShapeBuilder, s};

use crate::common::{Table, train};

#[test]
fn threads_pages_and_instruction_sets_change_nothing() {
    eprintln!("checking the levels up to {}", Simd::active().unwrap().name());
    let plain = Table::random(1, 70_000, 11, 400);
    let jobs = [
        (plain.clone().with_classes(), "objective=logistic max_leaves=60 categorical=2 bin_sample_rows=9000"),
        (plain.clone().with_weights(0.5), "growth=depth max_depth=7 subsample=0.6 seed=5 l1=0.5"),
        (plain.with_weights(6.0), "l2=0 min_leaf_hessian=0"),
        (Table::random(2, 3_000, 150, 20), "max_leaves=0 min_leaf_rows=30"),
    ];
    for (table, params) in jobs {
        let bytes = |how: &str| table.train(&format!("{params} {how}"), 4).to_bytes();
        let expected = bytes("threads=1 simd=portable");
        for how in ["threads=2 simd=avx2", "threads=7 simd=avx512", "threads=1", "threads=3 page_rows=1777"] {
            assert!(bytes(how) == expected, "{params} {how}");
        }
    }
}

#[test]
fn layout_and_number_type_change_nothing() {
    let mut table = Table::random(3, 2_000, 5, 9);
    table.x.mapv_inplace(|value| if value.is_nan() { 0.0 } else { value });
    let text = "categorical=2 bin_sample_rows=500";
    let bytes = |x: Matrix| train(&table.dataset_of(&x, None, &text.parse().unwrap()), text, 5).to_bytes();
    let (x, expected) = (&table.x, bytes(table.x.view().into()));

    let mut column_major = Array2::zeros(x.raw_dim().f());
    column_major.assign(x);
    let mut spaced = Array2::from_elem((4_000, 15), f32::NAN);
    spaced.slice_mut(s![..;-2, ..;-3]).assign(&x.mapv(|value| value as f32));
    assert!(bytes(column_major.into()) == expected);
    assert!(bytes(spaced.slice(s![..;-2, ..;-3]).into()) == expected);
    assert!(bytes(x.mapv(|value| value as i8).into()) == expected);
    assert!(bytes(x.mapv(|value| if value == 0.0 { -0.0 } else { value }).into()) == expected);

    // Without zeros; then backwards, with each value stored as two halves.
    for halves in [false, true] {
        let (mut offsets, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in x.rows() {
            let entries = row.iter().copied().enumerate();
            let entries: Vec<_> = match halves {
                false => entries.filter(|entry| entry.1 != 0.0).collect(),
                true => entries.clone().rev().chain(entries).map(|(col, value)| (col, value / 2.0)).collect(),
            };
            indices.extend(entries.iter().map(|entry| entry.0));
            values.extend(entries.iter().map(|entry| entry.1));
            offsets.push(indices.len());
        }
        assert!(bytes(Matrix::csr(5, &offsets, &indices, &values).unwrap()) == expected);
    }
}

#[test]
fn the_order_of_the_rows_changes_nothing() {
    let table = Table::random(4, 9_000, 4, 300).with_weights(2.0);
    let reversed = table.select(&Vec::from_iter((0..9_000).rev()));
    assert!(table.train("", 5).to_bytes() == reversed.train("", 5).to_bytes());
}

#[test]
fn the_label_of_a_weightless_row_changes_nothing() {
    let table = Table::random(5, 6_000, 3, 20).with_weights(1.0);
    let mut spoiled = table.clone();
    spoiled.labels.iter_mut().skip(9).step_by(10).for_each(|label| *label = f32::MAX);
    assert!(table.train("", 5).to_bytes() == spoiled.train("", 5).to_bytes());
}

#[test]
fn pausing_changes_nothing_but_the_seed_does() {
    let (table, text) = (Table::random(6, 1_000, 4, 50), "subsample=0.5");
    let mut booster = Booster::new(&table.dataset(None, text), &text.parse::<Params>().unwrap()).unwrap();
    [3, 0, 7].into_iter().for_each(|rounds| booster.train(rounds).unwrap());
    assert!(booster.model().to_bytes() == table.train(text, 10).to_bytes());
    assert!(booster.model().to_bytes() != table.train("subsample=0.5 seed=1", 10).to_bytes());
}
