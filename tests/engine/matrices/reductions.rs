//! Reductions, softmax and normalisation.

use ferroboost::matrix::{Normalisation, Per, Reduction};

use super::*;

/// Where the entry at a position goes in a reduction.
fn target(per: Per, [row, col]: Position) -> Position {
    [if per == Per::Row { row } else { 0 }, if per == Per::Column { col } else { 0 }]
}

/// One component of the entries that are taken together with the one at `position`.
fn group(cells: &Cells, per: Per, position: Position, component: usize) -> Vec<f64> {
    let together = cells.iter().filter(|(at, _)| target(per, **at) == target(per, position));
    together.map(|(_, value)| value[component]).collect()
}

#[test]
fn reductions_take_stored_entries_and_give_zero_for_none() {
    type Rule = fn(Vec<f64>) -> f64;
    let rules: [(Reduction, Rule); 5] = [
        (Reduction::Sum, |all| all.iter().sum()),
        (Reduction::Min, |all| all.into_iter().fold(f64::INFINITY, f64::min)),
        (Reduction::Max, |all| all.into_iter().fold(f64::NEG_INFINITY, f64::max)),
        (Reduction::Mean, |all| all.iter().sum::<f64>() / all.len() as f64),
        (Reduction::Product, |all| all.iter().product()),
    ];
    for_each_kind(15, |kind, rng| {
        let shape @ [rows, cols] = [any_side(rng), any_side(rng)];
        for Sample { matrix, cells } in Sample::in_each_format(shape, kind, rng) {
            let cases = [(Per::Row, [rows, 1]), (Per::Column, [1, cols]), (Per::Matrix, [1, 1])];
            for (per, shape) in cases.into_iter().filter(|(_, shape)| !shape.contains(&VAST)) {
                for (reduction, rule) in rules {
                    let number =
                        |at, c| Some(group(&cells, per, at, c)).filter(|all| !all.is_empty()).map_or(0.0, rule);
                    let expected = tabulated(shape, kind.components, number);
                    assert_holds(matrix.reduce(reduction, per, &params()), Format::Dense, shape, &expected);
                }
            }
        }
    });
}

#[test]
fn a_nan_is_the_least_and_the_greatest_wherever_it_is() {
    let matrix = coo([9_000, 2], &[(0, 0, f64::NAN), (0, 1, 1.0), (8_999, 0, 1.0), (8_999, 1, f64::NAN), (7, 0, -2.0)]);
    for reduction in [Reduction::Min, Reduction::Max] {
        let found = values(&matrix.reduce(reduction, Per::Row, &params()).unwrap());
        assert!(found[0].is_nan() && found[8_999].is_nan() && found[7] == -2.0 && found[8] == 0.0);
    }
}

#[test]
fn softmax_is_over_stored_entries() {
    for_each_kind(20, |kind, rng| {
        for sample in Sample::in_each_format([any_side(rng), any_side(rng)], kind, rng) {
            for per in [Per::Row, Per::Column, Per::Matrix] {
                let total = |at, c| group(&sample.cells, per, at, c).into_iter().map(f64::exp).sum::<f64>();
                let expected = sample.changed(|at, component, number| number.exp() / total(at, component));
                sample.assert_recomputed(sample.matrix.softmax(per, &params()), &expected);
            }
        }
    });
    let extreme = coo([3, 2], &[(0, 0, 1e4), (0, 1, 1e4), (2, 0, -1e4), (2, 1, f64::NEG_INFINITY)]);
    assert_eq!(values(&extreme.softmax(Per::Row, &params()).unwrap()), [0.5, 0.5, 1.0, 0.0]);
}

#[test]
fn normalising_equals_the_explicit_products() {
    for_each_kind(20, |kind, rng| {
        let side = any_side(rng);
        for signed in Sample::in_each_format([side; 2], kind, rng) {
            let mut a =
                Sample { matrix: signed.matrix.abs(&params()).unwrap(), cells: signed.changed(|_, _, it| it.abs()) };
            for add_identity in [false, true].into_iter().take(if side == VAST { 1 } else { 2 }) {
                if add_identity {
                    (0..side).for_each(|at| add_to(&mut a.cells, [at; 2], &vec![1.0; kind.components]));
                }
                let scale = |row, component, power| match group(&a.cells, Per::Row, [row, 0], component).iter().sum() {
                    0.0 => 0.0,
                    sum => f64::powf(sum, power),
                };
                for (how, [left, right]) in [(Normalisation::Rows, [-1.0, 0.0]), (Normalisation::Symmetric, [-0.5; 2])]
                {
                    let by_col = |col, c| if right == 0.0 { 1.0 } else { scale(col, c, right) };
                    let expected = a.changed(|[row, col], c, number| scale(row, c, left) * number * by_col(col, c));
                    let result = a.matrix.normalise(how, add_identity, &params());
                    assert_holds(result, a.matrix.format(), [side; 2], &expected);
                }
            }
        }
    });
}

#[test]
fn a_zero_sum_scales_by_zero_and_a_negative_one_is_refused() {
    let matrix = coo([2, 3], &[(0, 0, 1.0), (0, 1, -1.0), (1, 0, 3.0), (1, 2, -1.0)]);
    assert_eq!(values(&matrix.normalise(Normalisation::Rows, false, &params()).unwrap()), [0.0, 0.0, 1.5, -0.5]);
    let negative = (-&matrix).unwrap().normalise(Normalisation::Rows, false, &params());
    assert_refused(negative, Error::Value, "row 1 adds up to -2");
    assert_refused(matrix.normalise(Normalisation::Symmetric, false, &params()), Error::Shape, "not 2 x 3");
}

#[test]
fn a_vast_shape_does_not_buy_a_vast_identity() {
    let result = coo([1 << 30; 2], &[(0, 1, 1.0)]).normalise(Normalisation::Rows, true, &params());
    assert_refused(result, Error::Resources, "identity of 1073741824 entries");
}
