//! Making matrices, and changing their format.

use ndarray::{array, s};

use super::*;

#[test]
fn a_shape_is_inferred_or_given_and_omitted_values_are_ones() {
    let build = |shape| {
        [
            Matrix::from_coo(&[1, 0, 2], &[0, 3, 2], None, shape).unwrap(),
            Matrix::from_csr(&[0, 1, 2, 3], &[3, 0, 2], None, shape).unwrap(),
            Matrix::from_csc(&[0, 1, 1, 2, 3], &[1, 2, 0], None, shape).unwrap(),
        ]
    };
    let ones = Cells::from([[0, 3], [1, 0], [2, 2]].map(|at| (at, vec![1.0])));
    for shape in [None, Some([3, 4]), Some([5, 9]), Some([VAST, VAST])] {
        for (matrix, format) in build(shape).into_iter().zip(SPARSE) {
            assert_holds(Ok(matrix), format, shape.unwrap_or([3, 4]), &ones);
        }
    }
    assert_eq!(build(Some([5, 4]))[1].offsets().unwrap(), [0, 1, 2, 3, 3, 3]);
    assert_eq!(build(Some([3, 9_000]))[2].offsets().unwrap(), [vec![0, 1, 1, 2], vec![3; 8_997]].concat());
    assert_refused(build(None)[0].offsets(), Error::Type, "only CSR and CSC");
}

#[test]
fn a_diagonal_is_square_unless_given_a_shape() {
    assert_eq!(dense(&Matrix::from_diagonal(scalars(&[1.0, 2.0]), None).unwrap()), [1.0, 0.0, 0.0, 2.0]);
    assert_eq!(dense(&Matrix::from_diagonal(scalars(&[7.0]), Some([3, 1])).unwrap()), [7.0, 0.0, 0.0]);
    let identity = Matrix::identity([1, 2], ValueType::F32, 2).unwrap();
    assert_eq!((identity.value_type(), dense(&identity)), (ValueType::F32, vec![1.0, 1.0, 0.0, 0.0]));
}

#[test]
fn integers_become_f64_so_division_never_truncates() {
    let copied = Matrix::from_dense(Values::scalars(&[1u8, 3]).unwrap(), [1, 2]).unwrap();
    for matrix in [copied, array![[1i64, 3]].into(), Matrix::csr(2, &[0, 2], &[0, 1], &[1i16, 3]).unwrap()] {
        let halves = (&matrix / 2.0).unwrap();
        assert_eq!((matrix.value_type(), values(&halves)), (ValueType::F64, vec![0.5, 1.5]));
    }
}

#[test]
fn bad_arrays_are_refused_by_kind_and_place() {
    let (two, shape) = (|| Some(scalars(&[1.0, 2.0])), Some([2, 3]));
    let none: &[i32] = &[];
    for (result, words) in [
        (Matrix::from_coo(&[0, 2], &[0, 0], None, shape), "row index at position 1 is 2, but there are 2 rows"),
        (Matrix::from_csr(&[0, 1], &[3], None, shape), "column index at position 0 is 3"),
        (Matrix::from_csc(&[0, 1], &[2], None, shape), "row index at position 0 is 2"),
        (Matrix::from_csr(&[0, 0, 0, 1], &[0], None, shape), "offsets are of 3 rows"),
        (Matrix::from_coo(&[1i64 << 32], &[0], None, shape), "is 4294967296"),
        (Matrix::from_coo(&[u64::MAX], &[0], None, None), "at most 4294967295 rows"),
        (Matrix::from_coo(&[0], &[0], None, Some([1, VAST + 1])), "can't be 1 x 4294967296"),
        (Matrix::from_coo(&[0, 1], &[0], None, shape), "2 row indices, but 1 column"),
        (Matrix::from_coo(&[0], &[0], two(), shape), "2 values for 1 entries"),
        (Matrix::from_csr(&[0, 1], &[0], two(), shape), "2 values for 1 entries"),
        (Matrix::from_diagonal(scalars(&[1.0]), shape), "has 2 values, not 1"),
        (Matrix::from_dense(scalars(&[1.0]), [2, 3]), "has 6 values, not 1"),
        (Matrix::from_coo(none, none, None, None), "needs to be given a shape"),
        (Matrix::from_csc(&[0, 0], none, None, None), "needs to be given a shape"),
        (Matrix::from_diagonal(scalars(&[]), None), "needs to be given a shape"),
        (coo([2, 2], &[(0, 0, 1.0)]).with_values(scalars(&[])), "0 values for 1 entries"),
    ] {
        assert_refused(result, Error::Shape, words);
    }
    assert_refused(Values::vectors(&[1.0; 3], 2), Error::Shape, "whole vectors of 2");
    assert_refused(Values::vectors(&[1.0; 3], 0), Error::Shape, "0 components");
    for (result, words) in [
        (Matrix::from_coo(&[0, 0], &[0, -1], None, None), "column index at position 1 is -1"),
        (Matrix::from_csc(&[0, 1], &[-5], None, shape), "row index at position 0 is -5"),
        (Matrix::from_csr(&[1, 1], &[0], None, None), "first offset is 1"),
        (Matrix::from_csr(&[0, 2, 1], &[0], None, None), "row 1 fall, from 2 to 1"),
        (Matrix::from_csc(&[0, -1, 1], &[0], None, None), "column 0 fall, from 0 to -1"),
        (Matrix::from_csr(&[0, 1], &[0, 1], None, None), "last offset is 1, but there are 2"),
        (Matrix::from_csr(none, none, None, shape), "no offsets"),
    ] {
        assert_refused(result, Error::Value, words);
    }
}

#[test]
fn every_format_converts_to_every_other() {
    for_each_kind(40, |kind, rng| {
        let shape = [any_side(rng), any_side(rng)];
        for sample in Sample::in_each_format(shape, kind, rng) {
            let (own, mut kept) = (sample.matrix.format(), sample.cells.clone());
            sample.assert_same(sample.matrix.convert(own, &params()));
            kept.retain(|_, value| own != Format::Dense || value.iter().any(|&number| number != 0.0));
            let is_diagonal = kept.keys().all(|[row, col]| row == col);
            let mut full = tabulated(shape.map(|side| side % VAST), kind.components, |at, c| sample.at_or_zero(at, c));
            for format in FORMATS.into_iter().rev().filter(|&format| format != own) {
                let converted = || sample.matrix.convert(format, &params());
                match format {
                    Format::Diagonal if !is_diagonal => assert_refused(converted(), Error::Pattern, "off the diagonal"),
                    Format::Diagonal | Format::Dense if shape.contains(&VAST) => {}
                    Format::Dense => _ = assert_holds(converted(), format, shape, &full),
                    Format::Diagonal => {
                        full.retain(|[row, col], _| row == col);
                        assert_holds(converted(), format, shape, &full);
                    }
                    _ => assert!(is_coalesced(&assert_holds(converted(), format, shape, &kept))),
                }
            }
        }
    });
}

impl Sample {
    #[track_caller]
    fn assert_same(&self, result: Result<Matrix>) {
        let same = assert_holds(result, self.matrix.format(), self.matrix.shape(), &self.cells);
        assert_eq!((positions(&same), values(&same)), (positions(&self.matrix), values(&self.matrix)));
    }
}

#[test]
fn transposing_coalescing_and_pruning_follow_the_cells() {
    for_each_kind(40, |kind, rng| {
        let shape @ [rows, cols] = [any_side(rng), any_side(rng)];
        for sample @ Sample { matrix, cells } in &Sample::in_each_format(shape, kind, rng) {
            let format = matrix.format();
            let swapped = match format {
                Format::Csr => Format::Csc,
                Format::Csc => Format::Csr,
                same => same,
            };
            let turned = cells.iter().map(|(&[row, col], value)| ([col, row], value.clone())).collect();
            let transpose = assert_holds(matrix.transpose(), swapped, [cols, rows], &turned);
            sample.assert_same(transpose.transpose());
            assert!(is_coalesced(&assert_holds(transpose.coalesce(&params()), swapped, [cols, rows], &turned)));

            assert_eq!(matrix.has_duplicates(&params()).unwrap(), matrix.nnz() > cells.len());
            let coalesced = assert_holds(matrix.coalesce(&params()), format, shape, cells);
            assert!(is_coalesced(&coalesced) && !coalesced.has_duplicates(&params()).unwrap());

            let mut kept = cells.clone();
            kept.retain(|_, value| value.iter().any(|&number| number != 0.0));
            let sparse = if SPARSE[..3].contains(&format) { format } else { Format::Csr };
            assert_eq!(assert_holds(matrix.prune(&params()), sparse, shape, &kept).nnz(), kept.len());

            let numbers = Vec::from_iter((0..3 * matrix.nnz()).map(|at| at as f64));
            let refilled = matrix.with_values(Values::vectors(&numbers, 3).unwrap()).unwrap();
            assert_eq!((positions(&refilled), values(&refilled)), (positions(matrix), numbers));
        }
    });
}

#[test]
fn duplicates_are_added_in_stored_order() {
    let sum = |numbers: [f64; 3]| values(&coo([1, 1], &numbers.map(|it| (0, 0, it))).coalesce(&params()).unwrap());
    assert_eq!([sum([1e20, -1e20, 1.0]), sum([1.0, 1e20, -1e20])], [[1.0], [0.0]]);
}

#[test]
fn views_are_operands_and_no_result_borrows() {
    let (sum, owned) = {
        let (table, columns, numbers) =
            (array![[1.0f32, 2.0], [3.0, 4.0]], vec![1i64, 0, 1], vec![10.0f32, 20.0, 30.0]);
        let sparse = Matrix::csr(2, &[0, 3, 3], &columns, &numbers).unwrap();
        ((&Matrix::from(table.slice(s![..;-1, ..])) + &sparse).unwrap(), sparse.owned().unwrap())
    };
    assert_eq!((sum.value_type(), values(&sum)), (ValueType::F32, vec![23.0, 44.0, 1.0, 2.0]));
    assert_eq!((positions(&owned), dense(&owned)), (vec![[0, 1], [0, 0], [0, 1]], vec![20.0, 40.0, 0.0, 0.0]));
}

#[test]
fn a_result_that_no_memory_could_hold_is_refused() {
    let vast = coo([VAST, VAST], &[(5, 5, 1.0)]);
    assert_refused(vast.to_dense(&params()), Error::Resources, "out of memory");
    assert_refused(Matrix::identity([VAST; 2], ValueType::F64, 1 << 20), Error::Resources, "out of memory");
    assert_refused(Matrix::vstack(&[&vast, &vast], &params()), Error::Shape, "a side is at most");
    assert_refused(Matrix::csr(VAST + 2, &[0u64, 1], &[1 << 32], &[1.0]).unwrap().transpose(), Error::Shape, "at most");
}
