//! SHAP values and interactions against their definitions.

use ferroboost::limits::MAX_PATH_FEATURES;
use ferroboost::{Cover, Error, Forest, Formula, Leaves, Matrix, Model, PredictParams, Reading, Rule, Tree};
use ndarray::{Array2, Array3, Axis, s};
use proptest::prelude::RngExt;
use proptest::test_runner::TestRng;

use crate::common::{MEANS, Table, assert_close, assert_fails, rng};

fn params(text: &str) -> PredictParams {
    text.parse().unwrap()
}

fn flat<'a>(values: impl IntoIterator<Item = &'a f64>) -> Vec<f64> {
    values.into_iter().copied().collect()
}

/// A forest of one split, to be altered.
fn stump(features: usize) -> Forest {
    let mut forest = Table::runs(&[(2, 0.0, 0.0), (2, 1.0, 1.0)]).train(MEANS, 1).forest().clone();
    (forest.features, forest.feature_names) = (features, Default::default());
    forest
}

/// Turns `leaf` into a split of `feature` at 0.5, with two children of random value and cover.
fn split_leaf(tree: &mut Tree, leaf: usize, feature: usize, rng: &mut TestRng) {
    let mut split = tree.nodes[0].split.clone().unwrap();
    (split.feature, split.children) = (feature, [tree.nodes.len(), tree.nodes.len() + 1]);
    for _ in 0..2 {
        let mut child = tree.nodes[leaf].clone();
        (child.value, child.rows) = (rng.random_range(-1.0..1.0), rng.random_range(1..100));
        tree.nodes.push(child);
    }
    tree.nodes[leaf].split = Some(split);
}

/// One tree that goes on splitting its right child, on each feature in turn.
fn chain(depth: usize, features: usize) -> Forest {
    let (mut forest, mut rng) = (stump(features), rng(1));
    (1..depth).for_each(|level| split_leaf(&mut forest.trees[0], 2 * level, level % features, &mut rng));
    forest
}

/// Every kind of split, leaf and forest, with covers that are often 0 and never add up.
fn random_forest(rng: &mut TestRng, features: usize) -> Forest {
    let mut forest = stump(features);
    let (template, outputs, has_vectors) = (forest.trees.remove(0), rng.random_range(1..4), rng.random_bool(0.3));
    let numbers = |rng: &mut TestRng, count| Vec::from_iter((0..count).map(|_| rng.random_range(-1.0..1.0)));
    forest.starting_scores = numbers(rng, outputs);
    forest.cover = if rng.random() { Cover::Rows } else { Cover::Hessian };
    forest.absent_is_missing = rng.random();
    if rng.random_bool(0.2) {
        forest.coefficients = numbers(rng, features * outputs);
    }
    for index in 0..rng.random_range(0..5) {
        let mut tree = template.clone();
        tree.round = index / 2;
        for step in 0..rng.random_range(0..14) {
            let leaves = Vec::from_iter((0..tree.nodes.len()).filter(|&node| tree.nodes[node].split.is_none()));
            // The first tree starts with one long path through every feature.
            let (leaf, feature) = match step + 1 {
                feature if index == 0 && feature < features => (tree.nodes.len() - 1, feature),
                _ => (leaves[rng.random_range(0..leaves.len())], rng.random_range(0..features)),
            };
            split_leaf(&mut tree, leaf, feature, rng);
        }
        for node in &mut tree.nodes {
            node.rows *= u64::from(rng.random_bool(0.8));
            node.hessian = if rng.random_bool(0.8) { 10f64.powf(rng.random_range(-3.0..3.0)) } else { 0.0 };
            let Some(split) = &mut node.split else { continue };
            let code = rng.random_range(-1..3);
            split.missing_left = rng.random();
            (split.reading, split.rule) = match rng.random_range(0..5) {
                0 => (Reading::Exact, Rule::AtMost(code as f64)),
                1 => (Reading::Exact, Rule::Below(code as f32)),
                2 => (Reading::ZeroAsMissing, Rule::AtMost(code as f64)),
                3 => (Reading::Truncated, Rule::In([code, 3].into())),
                _ => (Reading::FlooredF32, Rule::NotIn([-2, code].into())),
            };
        }
        if rng.random_bool(0.1) {
            tree.nodes = vec![tree.nodes.pop().unwrap()];
        }
        match has_vectors {
            true => tree.leaves = Leaves::Vectors(numbers(rng, tree.nodes.len() * outputs).into()),
            false => tree.output = rng.random_range(0..outputs),
        }
        forest.trees.push(tree);
    }
    forest
}

fn random_rows(rng: &mut TestRng, rows: usize, cols: usize) -> Array2<f64> {
    let values = [f64::NAN, -2.0, -1.0, -0.5, 0.0, 0.0, 1.0 - 1e-12, 1.0, 2.0, 2.5, 3.0];
    Array2::from_shape_fn((rows, cols), |_| values[rng.random_range(0..values.len())])
}

/// The raw score to expect of `row` if only the features in the bit set `known` are.
fn expectation(forest: &Forest, output: usize, row: &[f64], known: usize) -> f64 {
    let is_known = |feature: usize| known >> feature & 1 == 1;
    let mut score = forest.starting_scores[output];
    for (feature, coefficients) in forest.coefficients.chunks(forest.outputs()).enumerate() {
        score += if is_known(feature) && !row[feature].is_nan() { coefficients[output] * row[feature] } else { 0.0 };
    }
    for tree in &forest.trees {
        let mut chances = vec![1.0; tree.nodes.len()];
        for (index, node) in tree.nodes.iter().enumerate() {
            let Some(split) = &node.split else {
                let value = output.checked_sub(tree.output).and_then(|at| tree.values(index).get(at));
                score += chances[index] * value.unwrap_or(&0.0);
                continue;
            };
            let left = match split.children.map(|child| forest.cover.of(&tree.nodes[child])) {
                _ if is_known(split.feature) => f64::from(split.goes_left(row[split.feature])),
                [0.0, 0.0] => 0.5,
                [left, right] => left / (left + right),
            };
            chances[split.children[0]] = chances[index] * left;
            chances[split.children[1]] = chances[index] * (1.0 - left);
        }
    }
    score
}

/// The SHAP values and the square of interactions, summed over every subset of the features.
fn brute_force(forest: &Forest, output: usize, row: &[f64]) -> (Vec<f64>, Array2<f64>) {
    let n = forest.features;
    let scores = Vec::from_iter((0..1 << n).map(|known| expectation(forest, output, row, known)));
    let factorial = |k: usize| (1..=k).product::<usize>() as f64;
    let weight = |set: usize, others: usize| {
        let size = set.count_ones() as usize;
        factorial(size) * factorial(others - size) / factorial(others + 1)
    };
    let without = |players: usize| (0..1usize << n).filter(move |set| set & players == 0);
    let value = |a: usize| without(a).map(|set| weight(set, n - 1) * (scores[set | a] - scores[set])).sum();
    let values = Vec::from_iter((0..n).map(|feature| value(1 << feature)).chain([scores[0]]));
    let mut square = Array2::from_shape_fn((n + 1, n + 1), |(i, j)| {
        let (a, b) = (1 << i, 1 << j);
        let joint = |set: usize| scores[set | a | b] - scores[set | a] - scores[set | b] + scores[set];
        if i == j || i.max(j) == n {
            0.0
        } else {
            without(a | b).map(|set| weight(set, n - 2) * joint(set) / 2.0).sum()
        }
    });
    (0..=n).for_each(|i| square[(i, i)] = values[i] - square.row(i).sum());
    (values, square)
}

#[track_caller]
fn assert_adds_up(model: &Model, x: &Matrix, rounds: &str) -> Array3<f64> {
    let values = model.shap(x, &params(rounds)).unwrap();
    let scores = model.predict(x, &params(&format!("raw=true {rounds}"))).unwrap();
    assert_close(&flat(&values.sum_axis(Axis(2))), &flat(&scores), 1e-12);
    values
}

#[test]
fn values_and_interactions_are_those_of_brute_force() {
    for seed in 0..66 {
        let (mut rng, features) = (rng(seed), 1 + seed as usize % 11);
        let forest = random_forest(&mut rng, features);
        let x = random_rows(&mut rng, if features < 8 { 5 } else { 1 }, features);
        let model = Model::new(forest.clone()).unwrap();
        let values = assert_adds_up(&model, &x.view().into(), "");
        let squares = model.shap_interactions(&x.view().into(), &params("")).unwrap();
        for (row, output) in ndarray::indices((x.nrows(), forest.outputs())) {
            let expected = brute_force(&forest, output, &flat(x.row(row)));
            assert_close(&flat(values.slice(s![row, output, ..])), &expected.0, 1e-12);
            assert_close(&flat(squares.slice(s![row, output, .., ..])), &flat(&expected.1), 1e-12);
        }
    }
}

#[test]
fn a_range_of_rounds_is_explained_as_it_is_scored() {
    let table = Table::random(1, 200, 4, 10);
    let model = table.train("max_leaves=6", 5);
    for rounds in ["rounds=2", "first_round=1 rounds=3", "first_round=3", "first_round=5"] {
        assert_adds_up(&model, &table.x.slice(s![..6, ..]).into(), rounds);
    }
}

#[test]
fn neither_threads_nor_the_batch_change_a_bit() {
    let table = Table::random(2, 500, 14, 30);
    let model = table.train("max_leaves=120 min_leaf_rows=1", 5);
    let bits = |rows: std::ops::Range<usize>, threads| {
        let (x, params) = (table.x.slice(s![rows, ..]).into(), params(threads));
        let (values, squares) = (model.shap(&x, &params).unwrap(), model.shap_interactions(&x, &params).unwrap());
        let of_row = |row| flat(values.slice(s![row, .., ..]).into_iter().chain(squares.slice(s![row, .., .., ..])));
        Vec::from_iter((0..x.rows()).map(|row| Vec::from_iter(of_row(row).into_iter().map(f64::to_bits))))
    };
    let whole = bits(0..330, "threads=3");
    for rows in [0..0, 7..8, 100..103, 200..207, 31..48, 280..330] {
        assert!(bits(rows.clone(), "threads=1") == whole[rows.clone()], "rows {rows:?}");
    }
}

#[test]
fn sparse_rows_are_explained_as_the_dense_ones() {
    for seed in 0..12 {
        let mut rng = rng(seed);
        let (model, x) = (Model::new(random_forest(&mut rng, 6)).unwrap(), random_rows(&mut rng, 18, 6));
        let is_absent = |value: f64| if model.forest().absent_is_missing { value.is_nan() } else { value == 0.0 };
        let (mut offsets, mut indices, mut values) = (vec![0i64], Vec::new(), Vec::new());
        for row in x.rows() {
            let entries = (0i64..).zip(flat(row)).filter(|&(_, value)| !is_absent(value));
            entries.for_each(|(index, value)| (indices.push(index), values.push(value)).0);
            offsets.push(values.len() as i64);
        }
        let sparse = Matrix::csr(6, &offsets, &indices, &values).unwrap();
        assert_eq!(model.shap(&sparse, &params("")).unwrap(), model.shap(&x.into(), &params("")).unwrap());
    }
}

/// With one leaf worth 1 at the end of a path of equal shares, a row that follows it has a closed form by symmetry.
#[test]
fn a_path_of_many_features_loses_no_digits() {
    for (depth, rows) in [(61, [1, 1]), (200, [1, 999]), (200, [999, 1]), (MAX_PATH_FEATURES, [1, 99])] {
        let mut forest = chain(depth, depth);
        forest.starting_scores = vec![0.0];
        for (index, node) in forest.trees[0].nodes.iter_mut().enumerate() {
            (node.value, node.rows) = (f64::from(index == 2 * depth), rows[1 - index % 2]);
        }
        let values = Model::new(forest).unwrap().shap(&Array2::<f64>::ones((1, depth)).into(), &params("")).unwrap();
        let expected = (rows[1] as f64 / (rows[0] + rows[1]) as f64).powi(depth as i32);
        let each = vec![(1.0 - expected) / depth as f64; depth];
        assert_close(&flat(&values), &[each, vec![expected]].concat(), 1e-14);
    }
}

#[test]
fn deep_trees_add_up() {
    for (depth, features) in [(90, 90), (300, 40), (40_000, 3)] {
        let model = Model::new(chain(depth, features)).unwrap();
        // Rows that leave the path at its start, its end and in between.
        let x = Array2::from_shape_fn((4, features), |(row, col)| f64::from(col != row * features / 3)).into();
        let values = assert_adds_up(&model, &x, "");
        let squares = model.shap_interactions(&x, &params("")).unwrap();
        assert_close(&flat(&squares.sum_axis(Axis(2))), &flat(&values), 1e-12);
    }
}

#[test]
fn a_wide_model_gives_nothing_to_the_features_that_it_ignores() {
    let (narrow, places) = (chain(5, 3), [99_999, 0, 512]);
    let mut wide = narrow.clone();
    wide.features = 100_000;
    wide.trees[0]
        .nodes
        .iter_mut()
        .flat_map(|node| &mut node.split)
        .for_each(|split| split.feature = places[split.feature]);
    let values = Model::new(narrow).unwrap().shap(&ndarray::array![[1.0, 0.0, 1.0]].into(), &params("")).unwrap();
    let mut expected = vec![0.0; 100_001];
    places.into_iter().chain([100_000]).zip(values).for_each(|(place, value)| expected[place] = value);
    let (x, mut out) = (Matrix::csr(100_000, &[0, 2], &[512, 99_999], &[1.0, 1.0]).unwrap(), vec![7.0; 100_002]);
    Model::new(wide).unwrap().shap_into(&x, &params(""), &mut out).unwrap();
    assert!(out == [expected, vec![7.0]].concat());
}

#[test]
fn what_has_no_shap_values_is_refused_by_name() {
    let refusal = |forest: Forest, words: &[&str]| {
        let x = Array2::<f64>::zeros((1, forest.features)).into();
        let result = Model::new(forest).unwrap().shap(&x, &params(""));
        assert!(matches!(result, Err(Error::Unsupported(_))));
        assert_fails(result, words);
    };
    let mut linear = stump(1);
    linear.trees[0].leaves = Leaves::Linear(vec![Formula::default(); 3].into());
    refusal(linear, &["tree 0", "linear leaves"]);
    for cover in [-1.0, f64::NAN, f64::INFINITY] {
        let mut forest = stump(1);
        (forest.cover, forest.trees[0].nodes[2].hessian) = (Cover::Hessian, cover);
        refusal(forest, &["tree 0", "node 0", "covers", &cover.to_string()]);
    }
    refusal(chain(MAX_PATH_FEATURES + 1, MAX_PATH_FEATURES + 1), &["tree 0", "1024 distinct features"]);
}

#[test]
fn bad_arguments_are_named() {
    let (model, x) = (Model::new(stump(2)).unwrap(), Array2::<f64>::zeros((3, 2)).into());
    assert_fails(model.shap(&Array2::<f64>::zeros((3, 1)).into(), &params("")), &["1 columns"]);
    assert_fails(model.shap(&x, &params("rounds=2")), &["rounds is 2"]);
    assert_fails(model.shap_into(&x, &params(""), &mut [0.0; 8]), &["9 are needed"]);
    assert_fails(model.shap_interactions_into(&x, &params(""), &mut [0.0; 26]), &["27 are needed"]);
    let (model, offsets) = (Model::new(stump(1 << 22)).unwrap(), vec![0; 1 << 21]);
    let x = Matrix::csr::<i32, f64>(1 << 22, &offsets, &[], &[]).unwrap();
    assert_fails(model.shap_interactions(&x, &params("")), &["out of memory"]);
}
