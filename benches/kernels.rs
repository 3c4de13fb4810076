//! Each kernel on one thread, through the narrowest public call that runs it. `FERRO_SIMD` picks the level.

#![allow(missing_docs, reason = "criterion's macros declare undocumented functions")]

use std::hint::black_box;

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use ferroboost::{
    BinKind, BinMapper, BinRule, BinSettings, Booster, Dataset, NodeSplit, Params, RankedQuery, RowPartitioner,
};
use ndarray::Array2;
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

const ROWS: usize = 200_000;

fn features(rows: usize, cols: usize) -> Array2<f32> {
    let mut rng = TestRng::deterministic_rng(RngAlgorithm::XorShift);
    Array2::from_shape_simple_fn((rows, cols), || rng.random_range(-1.0..1.0))
}

fn params(text: &str) -> Params {
    format!("threads=1 {text}").parse().unwrap()
}

fn dataset(rows: usize, cols: usize) -> Dataset {
    let x = features(rows, cols);
    let mut data = Dataset::new(&x.view().into(), &params("")).unwrap();
    data.set_labels(&Vec::from_iter(x.rows().into_iter().map(|row| f32::from(row.sum() > 0.0)))).unwrap();
    data
}

fn measure<R>(criterion: &mut Criterion, name: &str, (elements, unit): (usize, &str), mut kernel: impl FnMut() -> R) {
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(elements as u64)).bench_function(unit, |bencher| bencher.iter(&mut kernel));
}

fn binning(criterion: &mut Criterion) {
    let (x, reference) = (features(ROWS, 28), dataset(ROWS, 28));
    let sample = x.column(0).mapv(f64::from).to_vec();
    let settings = BinSettings::new(BinKind::Numeric, 255);
    measure(criterion, "cuts", (ROWS, "values"), || BinMapper::fit(&sample, ROWS, settings).unwrap());
    measure(criterion, "binning", (x.len(), "values"), || {
        Dataset::with_reference(&x.view().into(), &reference, &params("")).unwrap()
    });
}

/// Rounds whose settings leave one kernel to dominate.
fn rounds(criterion: &mut Criterion) {
    let jobs = [
        ("gradients", (ROWS, 1), "max_leaves=1", (ROWS, "rows")),
        ("histogram", (ROWS, 64), "max_leaves=2", (ROWS * 64, "updates")),
        ("gathered histogram", (ROWS, 64), "max_leaves=2 subsample=0.25", (ROWS * 16, "updates")),
        ("split scan", (2_000, 64), "growth=depth max_depth=6 min_leaf_rows=1", (63 * 64 * 255, "bins")),
    ];
    for (name, (rows, cols), settings, throughput) in jobs {
        let params = params(&format!("objective=logistic learning_rate=1e-6 {settings}"));
        let mut booster = Booster::new(&dataset(rows, cols), &params).unwrap();
        measure(criterion, name, throughput, || booster.train(1).unwrap());
    }
}

fn partition(criterion: &mut Criterion) {
    let data = dataset(ROWS, 2);
    let halve = |partitioner: &mut RowPartitioner, node| {
        let split = NodeSplit { node, feature: node, rule: BinRule::AtMost(127), missing_left: false };
        partitioner.apply(&data.pages()[0], &[split]).unwrap();
    };
    let halved_root = || {
        let mut partitioner = RowPartitioner::new(ROWS, 0).unwrap();
        halve(&mut partitioner, 0);
        partitioner
    };
    criterion.benchmark_group("partition").throughput(Throughput::Elements(ROWS as u64 / 2)).bench_function(
        "rows",
        |bencher| {
            bencher.iter_batched_ref(halved_root, |partitioner| halve(partitioner, 1), BatchSize::LargeInput);
        },
    );
}

/// The throughput should fall only with the logarithm of a query's size.
fn ranking(criterion: &mut Criterion) {
    for documents in [100, 1_000, 10_000, 100_000] {
        let x = features(documents, 2);
        let (labels, scores) =
            (x.column(0).mapv(|value| (value * 4.0).abs().floor()).to_vec(), x.column(1).mapv(f64::from).to_vec());
        let query = RankedQuery::new(0, &labels, &scores, None, &params("objective=rank_ndcg")).unwrap();
        let name = format!("query of {documents}");
        measure(criterion, &name, (documents, "documents"), || black_box(&query).gradients(0, None).unwrap());
    }
}

criterion_group!(kernels, binning, rounds, partition, ranking);
criterion_main!(kernels);
