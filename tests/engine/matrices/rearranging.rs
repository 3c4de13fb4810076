//! Stacking and selection.

use super::*;

fn with(mut pair: [usize; 2], axis: usize, value: usize) -> [usize; 2] {
    pair[axis] = value;
    pair
}

#[test]
fn any_formats_stack() {
    for_each_kind(60, |kind, rng| {
        let (axis, other, are_dense) = (rng.random_range(0..2), any_side(rng), rng.random_bool(0.3));
        let (mut parts, mut expected, mut shape) = (Vec::new(), Cells::new(), with([other; 2], axis, 0));
        for _ in 0..rng.random_range(1..4) {
            let mut choices = Sample::in_each_format(with(shape, axis, side(rng)), kind, rng);
            let part =
                choices.remove(rng.random_range(0..choices.len()).max(usize::from(are_dense) * (choices.len() - 1)));
            expected.extend(part.cells.into_iter().map(|(at, value)| (with(at, axis, at[axis] + shape[axis]), value)));
            shape[axis] += part.matrix.shape()[axis];
            parts.push(part.matrix);
        }
        let format = if parts.iter().all(|part| part.format() == Format::Dense) { Format::Dense } else { Format::Csr };
        let stacked = [Matrix::vstack, Matrix::hstack][axis](&Vec::from_iter(&parts), &params());
        assert!(is_coalesced(&assert_holds(stacked, format, shape, &expected)));
    });
}

#[test]
fn what_is_stacked_must_be_alike() {
    let a = coo([2, 3], &[(0, 0, 1.0)]);
    let stack = |other: Result<Matrix>| Matrix::hstack(&[&a, &a, &other.unwrap()], &params());
    assert_refused(stack(a.transpose()), Error::Shape, "matrix 2 has 3 rows, but matrix 0 has 2");
    assert_refused(stack(a.cast(ValueType::F32)), Error::Type, "f32");
    assert_refused(stack(Matrix::identity([2, 2], ValueType::F64, 2)), Error::Shape, "components");
    assert_refused(Matrix::vstack(&[], &params()), Error::Shape, "no matrices");
}

#[test]
fn a_selection_follows_its_list_or_range() {
    for_each_kind(60, |kind, rng| {
        let (shape, axis) = ([any_side(rng), any_side(rng)], rng.random_range(0..2));
        for Sample { matrix, cells } in Sample::in_each_format(shape, kind, rng) {
            let format = if matrix.format() == Format::Diagonal { Format::Csr } else { matrix.format() };
            let check = |result, count, expected: Cells| {
                assert!(is_coalesced(&assert_holds(result, format, with(shape, axis, count), &expected)));
            };
            let list = Vec::from_iter((0..side(rng).min(2 * shape[axis])).map(|_| line(shape[axis], rng)));
            let listed = list.iter().enumerate().flat_map(|(to, &line)| {
                let entries = cells.iter().filter(move |(at, _)| at[axis] == line);
                entries.map(move |(&at, value)| (with(at, axis, to), value.clone()))
            });
            check(
                [Matrix::select_rows, Matrix::select_cols][axis](&matrix, &list, &params()),
                list.len(),
                listed.collect(),
            );

            let [a, b] = [(); 2].map(|()| line(shape[axis] + 1, rng));
            let range = a.min(b)..a.max(b);
            let within = cells.iter().filter(|(at, _)| range.contains(&at[axis]));
            let expected = within.map(|(&at, value)| (with(at, axis, at[axis] - range.start), value.clone())).collect();
            check(
                [Matrix::slice_rows, Matrix::slice_cols][axis](&matrix, range.clone(), &params()),
                range.len(),
                expected,
            );
        }
    });
}

#[test]
fn a_selection_must_be_within_the_shape() {
    let a = coo([2, 3], &[(0, 0, 1.0)]);
    assert_refused(a.select_rows(&[0, 2], &params()), Error::Shape, "position 1 is 2, but there are 2 rows");
    assert_refused(a.select_cols(&[-1], &params()), Error::Value, "is -1");
    assert_refused(a.slice_cols(1..4, &params()), Error::Shape, "1..4 is not a range of 3 columns");
    assert_refused(a.slice_rows(std::ops::Range { start: 2, end: 1 }, &params()), Error::Shape, "2..1");
}
