//! Matrices large enough for buckets, blocks and threads.

use ferroboost::matrix::{Normalisation, Operation, Per, Reduction};

use super::*;

type Entries = Vec<(usize, usize, f64)>;

/// With a few crowded rows, a run of empty ones, and values whose sums depend on their order.
fn entries(seed: u64, count: usize, [rows, cols]: [usize; 2]) -> Entries {
    // The property tests' generator is too slow unoptimised.
    let mut state = seed;
    let mut unit = move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 11) as f64 / (1u64 << 53) as f64
    };
    let entry = |_| ((unit().powi(3) * 0.9 * rows as f64) as usize, (unit() * cols as f64) as usize, unit());
    (0..count).map(entry).collect()
}

fn summed(mut entries: Entries) -> Entries {
    entries.sort_by_key(|&(row, col, _)| (row, col));
    let runs = entries.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1));
    runs.map(|run| (run[0].0, run[0].1, run.iter().map(|entry| entry.2).sum())).collect()
}

fn listed(matrix: Result<Matrix>) -> Entries {
    let matrix = matrix.unwrap();
    positions(&matrix).into_iter().zip(values(&matrix)).map(|([row, col], value)| (row, col, value)).collect()
}

fn settings() -> [MatrixParams; 3] {
    ["threads=1", "threads=2 simd=portable", "threads=3"].map(|text| text.parse().unwrap())
}

#[test]
fn sorting_adds_duplicates_in_stored_order_for_any_shape() {
    for (seed, shape) in (0..).zip([[3_000, 200], [2, 30_000], [40_000, 1], [VAST, VAST], [500, VAST]]) {
        let entries = entries(seed, 100_000, shape);
        let (matrix, expected) = (coo(shape, &entries), summed(entries));
        for params in settings() {
            assert!(listed(matrix.convert(Format::Csr, &params)) == expected);
            assert!(listed(matrix.convert(Format::Csc, &params).unwrap().convert(Format::Coo, &params)) == expected);
        }
    }
}

#[test]
fn merging_gives_the_same_entries_on_any_number_of_threads() {
    let shape = [20_000, 300];
    check_merges(shape, [1, 2].map(|seed| summed(entries(seed, 400_000, shape))));
    let band = |steps: [usize; 4]| {
        (0..20_000).flat_map(move |row| steps.map(|step| (row, row + step, (row % 7 + step) as f64)))
    };
    check_merges([20_000, 20_009], [[0, 2, 3, 9], [1, 2, 3, 5]].map(|steps| band(steps).collect()));
}

fn check_merges(shape: [usize; 2], [left, right]: [Entries; 2]) {
    let sum = summed([&left[..], &right].concat());
    let partner = |&(row, col, value): &(usize, usize, f64)| {
        right
            .binary_search_by_key(&(row, col), |entry| (entry.0, entry.1))
            .ok()
            .map(|at| (row, col, value * right[at].2))
    };
    let product = Vec::from_iter(left.iter().filter_map(partner));
    let [a, b] = [&left, &right].map(|entries| coo(shape, entries));
    for params in settings() {
        assert!(listed(Operation::Add.apply(&a, &b, &params)) == sum);
        assert!(listed(Operation::Mul.apply(&a, &b, &params)) == product);
    }
}

#[test]
fn spmm_has_the_bits_of_the_plain_loop_in_every_format() {
    let (shape, k) = ([4_000, 3_000], 11);
    let entries = entries(3, 100_000, shape);
    let x = Vec::from_iter(entries.iter().take(shape[1] * k).map(|entry| entry.2 - 0.5));
    let (matrix, mut expected) = (coo(shape, &entries), vec![0.0; shape[0] * k]);
    for (row, col, value) in summed(entries) {
        (0..k).for_each(|at| expected[row * k + at] += value * x[col * k + at]);
    }
    let x = Matrix::from_dense(scalars(&x), [shape[1], k]).unwrap();
    for (params, format) in settings().iter().flat_map(|params| SPARSE[..3].iter().map(move |&format| (params, format)))
    {
        let matrix = matrix.convert(format, params).unwrap();
        assert!(values(&matrix.matmul(&x, params).unwrap()) == expected);
        let column = matrix.matmul(&x.slice_cols(2..3, params).unwrap(), params).unwrap();
        assert!(values(&column).iter().eq(expected.iter().skip(2).step_by(k)));
    }
}

#[test]
fn threads_and_coalescing_first_change_no_result() {
    let shape = [20_000, 20_000];
    let (a, b) = (entries(4, 120_000, shape), entries(5, 120_000, shape));
    let numbers = Vec::from_iter(b.iter().map(|entry| entry.2));
    let (a, u) = (coo(shape, &a), Matrix::from_dense(scalars(&numbers), [shape[0], 6]).unwrap());
    let (b, vectors) =
        (coo(shape, &b[..20_000]), a.with_values(Values::vectors(&numbers.repeat(2), 2).unwrap()).unwrap());
    let results = |a: &Matrix, vectors: &Matrix, params: &MatrixParams| {
        [
            a.matmul(&b, params),
            a.sddmm(&u, &u.transpose().unwrap(), params),
            a.reduce(Reduction::Mean, Per::Matrix, params),
            a.normalise(Normalisation::Symmetric, true, params),
            vectors.softmax(Per::Column, params),
            Operation::Sub.apply(vectors, &vectors.transpose().unwrap(), params),
        ]
        .map(|result| result.unwrap().coalesce(params).map(|result| (positions(&result), values(&result))).unwrap())
    };
    let [one, _, three] = settings();
    assert!(
        results(&a, &vectors, &three) == results(&a.coalesce(&one).unwrap(), &vectors.coalesce(&one).unwrap(), &one)
    );
}
