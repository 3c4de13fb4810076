//! Arithmetic between every pair of formats, and with scalars.

use ferroboost::matrix::Operation::{self, Add, Div, Mul, Power, Sub};

use super::*;

fn compute(operation: Operation, a: f64, b: f64) -> f64 {
    match operation {
        Add => a + b,
        Sub => a - b,
        Mul => a * b,
        Div => a / b,
        _ => a.powf(b),
    }
}

fn check_pair(operation: Operation, a: &Sample, b: &Sample) {
    let (formats, shape) = ([a.matrix.format(), b.matrix.format()], a.matrix.shape());
    let result = operation.apply(&a.matrix, &b.matrix, &params());
    let is_covered = a.cells.keys().all(|at| b.cells.contains_key(at));
    if operation == Div && !(is_covered && (formats[1] == Format::Dense || a.cells.len() == b.cells.len())) {
        return assert_refused(result, Error::Pattern, "");
    }
    let format = match (operation, formats) {
        (Mul | Div, [sparse, Format::Dense]) | (Mul, [Format::Dense, sparse]) => sparse,
        (_, [Format::Diagonal, right]) | (_, [_, right @ Format::Dense]) => right,
        (_, [left, _]) => left,
    };
    let is_kept =
        |at: &&Position| matches!(operation, Add | Sub) || a.cells.contains_key(*at) && b.cells.contains_key(*at);
    let number = |at, component| compute(operation, a.at_or_zero(at, component), b.at_or_zero(at, component));
    let value = |&at| (at, (0..a.matrix.components()).map(|component| number(at, component)).collect());
    let expected = a.cells.keys().chain(b.cells.keys()).filter(is_kept).map(value).collect();
    if operation == Div && format == formats[0] {
        return a.assert_recomputed(result, &expected);
    }
    let result = assert_holds(result, format, shape, &expected);
    assert!(result.nnz() == expected.len() && (formats.contains(&Format::Dense) || is_coalesced(&result)));
}

#[test]
fn every_pair_of_formats_follows_the_cells() {
    for_each_kind(25, |kind, rng| {
        let shape = [any_side(rng), any_side(rng)];
        let (lefts, rights) = (Sample::in_each_format(shape, kind, rng), Sample::in_each_format(shape, kind, rng));
        for (a, b) in lefts.iter().flat_map(|a| rights.iter().map(move |b| (a, b))) {
            [Add, Sub, Mul, Div].into_iter().for_each(|operation| check_pair(operation, a, b));
            assert_refused(Power.apply(&a.matrix, &b.matrix, &params()), Error::Type, "matrix ** matrix");
        }
    });
}

#[test]
fn equal_patterns_divide_whatever_their_order_and_format() {
    for_each_kind(25, |kind, rng| {
        let shape = [any_side(rng), any_side(rng)];
        for a in Sample::in_each_format(shape, kind, rng) {
            for format in SPARSE.into_iter().take(3) {
                let b = Sample::at(a.cells.keys().rev().copied().collect(), format, shape, kind, rng);
                for operation in [Add, Sub, Mul, Div] {
                    check_pair(operation, &a, &b);
                    check_pair(operation, &b, &a);
                }
            }
        }
    });
}

#[test]
fn a_scalar_changes_stored_values_only_or_is_a_type_error() {
    for_each_kind(10, |kind, rng| {
        for sample in Sample::in_each_format([any_side(rng), any_side(rng)], kind, rng) {
            let matrix = &sample.matrix;
            for scalar in [2.0, 2.5, 0.0] {
                let expected = |operation| sample.changed(|_, _, number| compute(operation, number, scalar));
                sample.assert_recomputed(matrix * scalar, &expected(Mul));
                sample.assert_recomputed(scalar * matrix, &expected(Mul));
                sample.assert_recomputed(matrix / scalar, &expected(Div));
                sample.assert_recomputed(Power.apply(matrix, scalar, &params()), &expected(Power));
                for operation in [Add, Sub] {
                    assert_refused(operation.apply(matrix, scalar, &params()), Error::Type, "scalar is not defined");
                }
                for operation in [Add, Sub, Div, Power] {
                    assert_refused(operation.apply(scalar, matrix, &params()), Error::Type, "matrix is not defined");
                }
            }
            sample.assert_recomputed(-matrix, &sample.changed(|_, _, number| -number));
            sample.assert_recomputed(matrix.abs(&params()), &sample.changed(|_, _, number| number.abs()));
        }
    });
    assert_refused(Mul.apply(2.0, 3.0, &params()), Error::Type, "scalar * scalar");
}

#[test]
fn patterns_follow_from_patterns_and_never_from_values() {
    let a = coo([3, 4], &[(1, 0, f64::INFINITY), (0, 3, f64::INFINITY), (2, 2, 3.0)]);
    let b = coo([3, 4], &[(1, 0, 2.0), (0, 2, f64::NAN)]);
    assert_eq!((&a + &b).unwrap().nnz(), 4);
    assert_holds(&a * &b, Format::Coo, [3, 4], &Cells::from([([1, 0], vec![f64::INFINITY])]));
    let finite = a.with_values(scalars(&[1.0, 2.0, 3.0])).unwrap();
    assert_eq!(values(&(&finite - &finite).unwrap()), [0.0; 3]);
    assert_refused(&a / &b, Error::Pattern, "only one operand stores (0, 2)");
}

#[test]
fn operands_must_be_alike() {
    let a = coo([2, 3], &[(0, 0, 1.0)]);
    let vectors = a.with_values(Values::vectors(&[1.0, 2.0], 2).unwrap()).unwrap();
    for operation in [Add, Sub, Mul, Div] {
        let with = |other: Matrix| operation.apply(&a, &other, &params());
        assert_refused(with(coo([1, 3], &[(0, 0, 1.0)])), Error::Shape, "2 x 3, and the other 1 x 3");
        assert_refused(with(vectors.clone()), Error::Shape, "1 components, and those of another 2");
        assert_refused(with(a.cast(ValueType::F32).unwrap()), Error::Type, "f64 and another f32");
    }
}
