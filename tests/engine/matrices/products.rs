//! SpMM, SDDMM and the product of sparse matrices.

use super::*;

fn product(a: &Sample, b: &Sample) -> Cells {
    let mut cells = Cells::new();
    for (&[row, inner], left) in &a.cells {
        for (&[_, col], right) in b.cells.range([inner, 0]..[inner + 1, 0]) {
            add_to(&mut cells, [row, col], &Vec::from_iter(left.iter().zip(right).map(|(a, b)| a * b)));
        }
    }
    cells
}

fn filled_in(cells: &Cells, shape: [usize; 2], components: usize) -> Cells {
    tabulated(shape, components, |at, component| cells.get(&at).map_or(0.0, |value| value[component]))
}

#[test]
fn a_product_with_a_dense_matrix_is_dense() {
    for_each_kind(20, |kind, rng| {
        // 63 columns take a tile of every size.
        let [rows, inner, cols] = [side(rng), side(rng), if rng.random_bool(0.2) { 63 } else { side(rng) }];
        let x = Sample::new(Format::Dense, [inner, cols], kind, rng);
        for a in Sample::in_each_format([rows, inner], kind, rng) {
            let expected = filled_in(&product(&a, &x), [rows, cols], kind.components);
            assert_holds(a.matrix.matmul(&x.matrix, &params()), Format::Dense, [rows, cols], &expected);
            let turned = x.matrix.transpose().unwrap().matmul(&a.matrix.transpose().unwrap(), &params());
            assert_holds(turned.unwrap().transpose(), Format::Dense, [rows, cols], &expected);
        }
    });
}

#[test]
fn rows_without_a_slot_give_zeros() {
    let (a, x) = (coo([9_000, 2], &[(8_000, 1, 2.0), (3, 0, 5.0)]), Matrix::from(ndarray::array![[1.0], [10.0]]));
    let mut expected = vec![0.0; 9_000];
    (expected[3], expected[8_000]) = (5.0, 20.0);
    assert_eq!(values(&a.matmul(&x, &params()).unwrap()), expected);
    let back = a.convert(Format::Csr, &params()).unwrap().transpose().unwrap();
    let tall = Matrix::from_dense(scalars(&expected), [9_000, 1]).unwrap();
    assert_eq!(values(&back.matmul(&tall, &params()).unwrap()), [25.0, 40.0]);
}

#[test]
fn a_sparse_product_stores_each_position_that_two_entries_join() {
    for_each_kind(30, |kind, rng| {
        let ([rows, inner, cols], kind) = ([(); 3].map(|()| any_side(rng)), Kind { components: 1, ..kind });
        let is_sparse = |sample: &Sample| sample.matrix.format() != Format::Dense;
        let rights = Vec::from_iter(Sample::in_each_format([inner, cols], kind, rng).into_iter().filter(is_sparse));
        for a in Sample::in_each_format([rows, inner], kind, rng).into_iter().filter(is_sparse) {
            for b in &rights {
                let (mut expected, mut format) = (product(&a, b), Format::Csr);
                if [a.matrix.format(), b.matrix.format()] == [Format::Diagonal; 2] {
                    if rows.min(cols) == VAST {
                        continue;
                    }
                    (0..rows.min(cols)).for_each(|at| add_to(&mut expected, [at; 2], &[0.0]));
                    format = Format::Diagonal;
                }
                let result = a.matrix.matmul(&b.matrix, &params());
                assert!(is_coalesced(&assert_holds(result, format, [rows, cols], &expected)));
            }
        }
    });
}

#[test]
fn sddmm_scales_each_entry_by_an_inner_product() {
    for_each_kind(20, |kind, rng| {
        let ([rows, k, cols], scalar) = ([(); 3].map(|()| side(rng)), Kind { components: 1, ..kind });
        for (own, theirs) in [(kind, kind), (kind, scalar), (scalar, kind)] {
            let [u, v] = [[rows, k], [k, cols]].map(|shape| Sample::new(Format::Dense, shape, theirs, rng));
            let products = filled_in(&product(&u, &v), [rows, cols], theirs.components);
            for a in Sample::in_each_format([rows, cols], own, rng) {
                let value = |at, value: &[f64]| {
                    let pairs = value.iter().cycle().zip(products[at].iter().cycle());
                    pairs.map(|(a, b)| a * b).take(kind.components).collect()
                };
                let expected = a.cells.iter().map(|(at, old)| (*at, value(at, old))).collect();
                a.assert_recomputed(a.matrix.sddmm(&u.matrix, &v.matrix, &params()), &expected);
            }
        }
    });
}

#[test]
fn factors_that_do_not_fit_are_refused() {
    let a = coo([2, 3], &[(0, 0, 1.0)]);
    let ones = |shape: [usize; 2], components| {
        Matrix::from_dense(Values::ones(shape[0] * shape[1], ValueType::F64, components).unwrap(), shape).unwrap()
    };
    assert_refused(
        a.matmul(&ones([2, 2], 1), &params()),
        Error::Shape,
        "2 x 3 matrix can't multiply one that is 2 x 2",
    );
    assert_refused(a.matmul(&a, &params()), Error::Shape, "can't multiply");
    assert_refused(a.matmul(&ones([3, 2], 2), &params()), Error::Shape, "components");
    assert_refused(a.cast(ValueType::F32).unwrap().matmul(&ones([3, 2], 1), &params()), Error::Type, "f32");
    let vectors = Matrix::identity([2, 2], ValueType::F64, 2).unwrap();
    assert_refused(vectors.matmul(&vectors, &params()), Error::Type, "needs scalar values");
    assert_refused(a.sddmm(&ones([2, 4], 1), &ones([3, 4], 1), &params()), Error::Shape, "2 x 4 and 3 x 4");
    assert_refused(a.sddmm(&a, &ones([3, 3], 1), &params()), Error::Type, "must be dense");
    assert_refused(vectors.sddmm(&ones([2, 2], 3), &ones([2, 2], 3), &params()), Error::Shape, "components");
}
