//! Every engine, on every instruction set, against a sum over the trees that is written out here.

use ndarray::{Array2, ShapeBuilder};

use super::*;
use crate::testing::Noise;
use crate::{Element, Engine, Formula, Leaves, Link, Matrix, Node, Reading, Rule, Split, Tree};

/// Thresholds and values come from these, or lie next to them.
const EDGES: [f64; 14] = [
    0.0,
    -0.0,
    1e-35,
    -1e-36,
    1e-320,
    0.671,
    -0.5,
    16_777_217.0,
    3.4e38,
    -1e39,
    1e300,
    2.999_999_999,
    f64::INFINITY,
    f64::NEG_INFINITY,
];

/// The kind of forest to make up.
#[derive(Clone, Copy, Debug)]
struct Shape {
    features: usize,
    outputs: usize,
    rounds: usize,
    leaves: usize,
    /// The number of thresholds, and of codes, that a feature draws from.
    levels: usize,
    /// The chance that the newest leaf is split next, which makes a tree deep.
    chains: f64,
    vectors: bool,
    linear: bool,
}

const SMALL: Shape =
    Shape { features: 7, outputs: 1, rounds: 19, leaves: 12, levels: 9, chains: 0.2, vectors: false, linear: false };

fn number(noise: &mut Noise, levels: usize) -> f64 {
    let value = if noise.below(8) == 0 { EDGES[noise.below(EDGES.len())] } else { noise.below(levels) as f64 - 2.0 };
    [value, value, value, value + 0.3, value.next_up(), value.next_down(), f64::from(value as f32)][noise.below(7)]
}

fn split(noise: &mut Noise, shape: Shape, left: usize) -> Split {
    let (feature, threshold) = (noise.below(shape.features), number(noise, shape.levels));
    let mut codes = Vec::from_iter(
        (0..noise.below(9)).map(|_| [noise.below(shape.levels) as i64 - 2, 16_777_216][noise.below(20) / 19]),
    );
    codes.sort_unstable();
    codes.dedup();
    let (rule, readings): (_, &[_]) = match noise.below(if feature % 3 == 2 { 5 } else { 2 }) {
        0 => (Rule::AtMost(threshold), &[Reading::Exact, Reading::Exact, Reading::ZeroAsMissing]),
        1 => (Rule::Below((threshold as f32).max(f32::MIN)), &[Reading::Exact]),
        2 => (Rule::NotIn(codes.into()), &[Reading::Exact, Reading::FlooredF32]),
        _ => (Rule::In(codes.into()), &[Reading::Exact, Reading::Truncated]),
    };
    let reading = readings[noise.below(readings.len())];
    Split { feature, reading, rule, missing_left: noise.below(2) == 0, children: [left, left + 1], gain: 1.0 }
}

fn tree(noise: &mut Noise, shape: Shape, round: usize, output: usize) -> Tree {
    let count = if round % 3 == 1 { 1 + noise.below(shape.leaves) } else { shape.leaves };
    let node = |id| Node { id: 3 * id, value: noise.unit() - 0.5, rows: 1, hessian: 1.0, split: None };
    let (mut nodes, mut open) = (Vec::from_iter((0..2 * count as u32 - 1).map(node)), vec![0]);
    for left in (1..nodes.len()).step_by(2) {
        let next = if noise.unit() < shape.chains { open.len() - 1 } else { noise.below(open.len()) };
        nodes[open.swap_remove(next)].split = Some(split(noise, shape, left));
        open.extend(if noise.below(2) == 0 { [left, left + 1] } else { [left + 1, left] });
    }
    let leaves = if shape.vectors {
        Leaves::Vectors((0..nodes.len() * shape.outputs).map(|_| noise.unit()).collect())
    } else if shape.linear {
        let formula =
            |_| Formula { constant: noise.unit(), terms: [(noise.below(shape.features), noise.unit())].into() };
        Leaves::Linear((0..nodes.len()).map(formula).collect())
    } else {
        Leaves::Constant
    };
    Tree { round, output, nodes, leaves }
}

fn forest(noise: &mut Noise, shape: Shape) -> Forest {
    let starts = (0..shape.outputs).map(|_| noise.unit()).collect();
    let mut forest = Forest::empty("made up", Link::Identity, shape.features, starts);
    forest.absent_is_missing = noise.below(2) == 0;
    for round in 0..shape.rounds {
        let outputs = if shape.vectors { 1 } else { shape.outputs };
        forest.trees.extend((0..outputs).map(|output| tree(noise, shape, round, output)));
    }
    forest
}

fn rows(noise: &mut Noise, shape: Shape, count: usize) -> Array2<f64> {
    Array2::from_shape_simple_fn((count, shape.features), || {
        if noise.below(10) == 0 { f64::NAN } else { number(noise, shape.levels) }
    })
}

fn expected(forest: &Forest, x: &Array2<f64>, rounds: std::ops::Range<usize>) -> Vec<u64> {
    let scores = x.rows().into_iter().flat_map(|row| {
        let (row, mut scores) = (row.to_vec(), forest.starting_scores.clone());
        for tree in forest.trees.iter().filter(|tree| rounds.contains(&tree.round)) {
            let leaf = tree.leaf(&row);
            let formula =
                if let Leaves::Linear(formulas) = &tree.leaves { formulas[leaf].evaluate(&row) } else { None };
            scores[tree.output..]
                .iter_mut()
                .zip(tree.values(leaf))
                .for_each(|(score, value)| *score += formula.unwrap_or(*value));
        }
        scores
    });
    bits(scores)
}

/// Linear leaves can make NaN of infinite values, and its sign is not defined.
fn bits(scores: impl IntoIterator<Item = f64>) -> Vec<u64> {
    scores.into_iter().map(|score| if score.is_nan() { f64::NAN } else { score }.to_bits()).collect()
}

fn check_layouts<T: Element>(model: &Model, x: &Array2<T>, params: &PredictParams) {
    let rounds = params.first_round..params.rounds.map_or(usize::MAX, |rounds| params.first_round + rounds);
    let expected = expected(model.forest(), &x.mapv(T::to_f64), rounds);
    let mut by_column = Array2::from_elem(x.dim().f(), x[(0, 0)]);
    by_column.assign(x);
    let absent = model.forest().absent_value().to_bits();
    let (mut offsets, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in x.rows() {
        for (col, &value) in row.iter().enumerate().filter(|(_, value)| value.to_f64().to_bits() != absent) {
            indices.push(col);
            values.push(value);
        }
        offsets.push(values.len());
    }
    for matrix in [x.view().into(), by_column.into(), Matrix::csr(x.ncols(), &offsets, &indices, &values).unwrap()] {
        assert!(bits(model.predict(&matrix, params).unwrap()) == expected, "{params:?}, {} rows", x.nrows());
    }
}

fn check(seed: u64, shape: Shape, sizes: &[usize]) {
    let noise = &mut Noise::new(seed);
    let model = Model::new(forest(noise, shape)).unwrap();
    let mut ways = Vec::from([Engine::Auto, Engine::Plain, Engine::Lockstep].map(|engine| (engine, None)));
    ways.extend(Isa::supported().into_iter().filter(|_| !shape.linear).map(|isa| (Engine::Sliced, Some(isa.level()))));
    for &size in sizes {
        let (x, first_round) = (rows(noise, shape, size), noise.below(shape.rounds + 1));
        let rounds = Some(noise.below(shape.rounds - first_round + 1));
        for &(engine, simd) in &ways {
            let params = PredictParams { engine, simd, threads: 3, ..PredictParams::default() };
            check_layouts(&model, &x, &params);
            check_layouts(&model, &x.mapv(|value| value as f32), &params);
            check_layouts(&model, &x.mapv(|value| value as i16), &PredictParams { first_round, rounds, ..params });
        }
        let mut out = vec![0.0; size * shape.outputs];
        model.predict_rows(x.as_slice().unwrap(), shape.features, &mut out).unwrap();
        assert!(bits(out) == expected(model.forest(), &x, 0..shape.rounds), "{shape:?}");

        let leaves =
            model.predict_leaves(&x.view().into(), &PredictParams { first_round, ..PredictParams::default() }).unwrap();
        let trees = Vec::from_iter(model.forest().trees.iter().filter(|tree| tree.round >= first_round));
        let id = |(row, tree): (usize, usize)| trees[tree].nodes[trees[tree].leaf(&x.row(row).to_vec())].id;
        assert_eq!(leaves, Array2::from_shape_fn((size, trees.len()), id));
    }
}

#[test]
fn batches_of_every_size_agree() {
    check(1, SMALL, &[1, 2, 7, 63, 64, 65, 128, 129, 256, 257, 511, 512, 513, 1100]);
    check(2, Shape { rounds: 150, ..SMALL }, &[1600]);
}

#[test]
fn every_kind_of_leaf_agrees() {
    for seed in 0..6 {
        check(seed, Shape { outputs: 3, ..SMALL }, &[3, 150]);
        check(seed, Shape { outputs: 5, vectors: true, ..SMALL }, &[3, 150]);
        check(seed, Shape { outputs: 2, linear: true, ..SMALL }, &[3, 150]);
    }
    check(0, Shape { rounds: 0, ..SMALL }, &[1, 150]);
    check(0, Shape { leaves: 1, ..SMALL }, &[1, 150]);
}

#[test]
fn many_thresholds_codes_and_features_agree() {
    for levels in [40, 300, 6000] {
        check(levels as u64, Shape { features: 3, leaves: 200, rounds: levels.min(90), levels, ..SMALL }, &[200]);
    }
    check(0, Shape { features: 2000, leaves: 100, rounds: 30, ..SMALL }, &[1, 70]);
}

#[test]
fn large_and_deep_trees_agree() {
    for leaves in [2, 9, 255, 256, 257, 510, 511, 765, 8191] {
        check(leaves as u64, Shape { features: 12, leaves, rounds: 3, levels: 30, ..SMALL }, &[400]);
    }
    check(0, Shape { outputs: 2, vectors: true, leaves: 600, rounds: 3, ..SMALL }, &[200]);
    check(0, Shape { leaves: 700, rounds: 3, chains: 1.0, ..SMALL }, &[200]);
}

/// Random rows seldom reach the leaves at the seams between a large tree's pieces. These reach every leaf.
#[test]
fn every_leaf_of_a_staircase_is_found() {
    for steps in [254, 255, 256, 509, 510, 8190, 8191, 100_000] {
        let mut forest = Forest::empty("stairs", Link::Identity, 1, vec![0.0]);
        let node = |id: usize| {
            let (rule, children) = (Rule::AtMost((id / 2) as f64), [id + 1, id + 2]);
            let split = Split { feature: 0, reading: Reading::Exact, rule, missing_left: true, children, gain: 0.0 };
            let split = (id.is_multiple_of(2) && id < 2 * steps).then_some(split);
            Node { id: id as u32, value: (id / 2) as f64, rows: 0, hessian: 0.0, split }
        };
        forest.trees.push(Tree {
            round: 0,
            output: 0,
            nodes: (0..=2 * steps).map(node).collect(),
            leaves: Leaves::Constant,
        });
        let model = Model::new(forest).unwrap();
        let x = Array2::from_shape_fn((steps.min(8190) + 1, 1), |(row, _)| (steps - row) as f64);
        let sliced = model.predict(&x.view().into(), &"engine=sliced".parse().unwrap());
        if steps <= 8190 {
            assert_eq!(sliced.unwrap(), x);
        } else {
            assert!(sliced.unwrap_err().to_string().contains("too many leaves"));
            let x = x.slice(ndarray::s![..3, ..]);
            assert_eq!(model.predict(&x.into(), &PredictParams::default()).unwrap(), x);
        }
    }
}

#[test]
fn the_best_class_is_found_among_few_or_many() {
    for outputs in [1, 3, 700, 1500] {
        let (noise, shape) = (&mut Noise::new(5), Shape { outputs, rounds: 2, leaves: 3, ..SMALL });
        let model = Model::new(Forest { link: Link::ArgMax, ..forest(noise, shape) }).unwrap();
        let x = rows(noise, shape, 600);
        let raw = model.predict(&x.view().into(), &"raw=true".parse().unwrap()).unwrap();
        let best = raw
            .rows()
            .into_iter()
            .map(|row| row.iter().position(|&it| row.iter().all(|&other| it >= other)).unwrap() as f64);
        let (best, mut out) = (Vec::from_iter(best), vec![0.0; 600]);
        model.predict_rows(x.as_slice().unwrap(), shape.features, &mut out).unwrap();
        assert_eq!(out, best);
        assert_eq!(model.predict(&x.view().into(), &PredictParams::default()).unwrap().as_slice().unwrap(), best);
    }
}

#[test]
fn a_narrowed_model_predicts_what_the_parameters_did() {
    let (noise, shape) = (&mut Noise::new(6), Shape { outputs: 3, ..SMALL });
    let model = Model::new(Forest { link: Link::Softmax, averages_rounds: true, ..forest(noise, shape) }).unwrap();
    let x = Matrix::from(rows(noise, shape, 40));
    for params in ["", "raw=true", "first_round=4", "first_round=2 rounds=5", "rounds=0", "first_round=19 raw=true"] {
        let params = params.parse().unwrap();
        let narrowed = Model::from_bytes(&model.narrowed(&params).unwrap().to_bytes()).unwrap();
        assert_eq!(narrowed.predict(&x, &PredictParams::default()).unwrap(), model.predict(&x, &params).unwrap());
    }
    for params in ["first_round=20", "first_round=10 rounds=10"] {
        assert!(model.predict(&x, &params.parse().unwrap()).unwrap_err().to_string().contains("the model has 19"));
    }
}

#[test]
fn more_threads_than_workspaces_share_a_model() {
    let noise = &mut Noise::new(7);
    let (model, x) = (Model::new(forest(noise, SMALL)).unwrap(), rows(noise, SMALL, 300));
    let (_, workspaces) = model.0.sliced.as_ref().unwrap();
    let _all_taken = Vec::from_iter(std::iter::from_fn(|| workspaces.borrow()));
    let (expected, mut out) = (expected(model.forest(), &x, 0..SMALL.rounds), vec![0.0; 300]);
    model.predict_rows(x.as_slice().unwrap(), SMALL.features, &mut out).unwrap();
    assert!(bits(out) == expected);
    assert!(bits(model.predict(&x.into(), &"engine=sliced".parse().unwrap()).unwrap()) == expected);
}
