//! The options that make training follow LightGBM's rules, against those rules applied by hand.

use ferroboost::internals::lightgbm::{BinRules, ZERO_BAND, bin_numbers, fit};
use ferroboost::ndarray::{Array2, ArrayView2, concatenate, s};
use ferroboost::{BinKind, BinMapper, Dataset, Matrix, MissingValues, Model, Params, PredictParams, Rule};

use crate::common::train;

const ONE_SPLIT: &str = "learning_rate=1 l2=0 max_leaves=2 starting_score=0";

fn column(values: &[f64]) -> Matrix<'_> {
    ArrayView2::from_shape((values.len(), 1), values).unwrap().into()
}

fn dataset(values: &[f64], labels: &[f32], params: &str) -> Dataset {
    let mut data = Dataset::new(&column(values), &params.parse().unwrap()).unwrap();
    data.set_labels(labels).unwrap();
    data
}

fn predict(model: &Model, values: &[f64]) -> Vec<f64> {
    model.predict(&column(values), &"raw=true".parse().unwrap()).unwrap().into_iter().collect()
}

fn assert_close(found: &[f64], expected: &[f64]) {
    let is_close = |(a, b): (&f64, &f64)| (a - b).abs() < 1e-5;
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(is_close), "{found:?} != {expected:?}");
}

#[test]
fn unseen_values_can_go_left() {
    // The rows at 2 have no weight, so they make a bin that the node has no rows in.
    let mut data = dataset(&[1.0, 2.0, 3.0, 3.0], &[1.0, 0.0, 5.0, 5.0], "");
    data.set_weights(&[1.0, 0.0, 1.0, 1.0]).unwrap();
    for shaping in ["", "max_step=9"] {
        let model = train(&data, &format!("{ONE_SPLIT} min_leaf_rows=1 unseen_values=left {shaping}"), 1);
        assert_close(&predict(&model, &[f64::NAN, 2.0, 3.0]), &[1.0, 1.0, 5.0]);
    }
}

#[test]
fn rows_can_be_counted_by_their_hessians() {
    let values = Vec::from_iter((1..=12).map(f64::from));
    for seed in 0..40u32 {
        let noise =
            |row: u32, salt: u32| ((row + 13 * seed).wrapping_mul(2_654_435_761).rotate_left(salt) % 997) as f32;
        let labels = Vec::from_iter((0..12).map(|row| noise(row, 7) / 100.0));
        let weights = Vec::from_iter((0..12).map(|row| (noise(row, 19) / 400.0).powi(3) + 0.1));
        let mut data = dataset(&values, &labels, "");
        data.set_weights(&weights).unwrap();
        let per_weight = 12.0 / weights.iter().sum::<f32>();
        let right_rows = |cut: usize| weights[cut..].iter().map(|it| (it * per_weight).round()).sum::<f32>();
        let score = |rows: std::ops::Range<usize>| {
            rows.clone().map(|row| weights[row] * labels[row]).sum::<f32>().powi(2) / weights[rows].iter().sum::<f32>()
        };
        let allowed = (1..12).filter(|&cut| (4.0..=8.0).contains(&right_rows(cut)));
        let best = allowed.max_by(|&a, &b| (score(0..a) + score(a..12)).total_cmp(&(score(0..b) + score(b..12))));
        for shaping in ["", "max_step=99"] {
            let model = train(&data, &format!("{ONE_SPLIT} min_leaf_rows=4 leaf_rows=by_hessian {shaping}"), 1);
            assert_eq!(model.forest().trees[0].nodes.get(1).map(|left| left.rows as usize), best, "seed {seed}");
        }
    }
}

#[test]
fn grouped_categories_grow_by_groups_and_pay_their_l2() {
    // Ten rows of each of six categories, and of missing values, which have the highest labels.
    let values = Vec::from_iter((0..70).map(|row| if row < 60 { f64::from(row / 10) } else { f64::NAN }));
    let labels = Vec::from_iter((0..70).map(|row| [-9.0, -1.0, 0.0, 1.0, 2.0, 3.0, 4.0][row / 10]));
    let data = dataset(&values, &labels, "categorical=0");
    let grow = |more: &str| train(&data, &format!("{ONE_SPLIT} min_leaf_rows=1 category_search=grouped {more}"), 1);
    let set = |model: &Model| model.forest().trees[0].splits().next().map(|split| split.rule.clone());

    let model = grow("category_group_rows=10 category_l2=5");
    assert_eq!(set(&model), Some(Rule::In([0].into())));
    assert_close(&predict(&model, &[0.0, f64::NAN]), &[-90.0 / 15.0, 90.0 / 65.0]);
    assert_eq!(set(&grow("category_group_rows=11")), Some(Rule::In([0, 1].into())));
    assert_eq!(set(&grow("category_group_rows=31")), None);
    assert_eq!(set(&grow("category_group_rows=1 category_smoothing=11")), None);
    // One against the rest has neither groups nor a penalty.
    assert_close(&predict(&grow("max_one_hot=7"), &[0.0, 1.0]), &[-9.0, 1.5]);
}

#[test]
fn a_tree_without_a_split_can_be_zero() {
    let data = dataset(&[1.0, 2.0], &[3.0, 5.0], "");
    assert_close(&predict(&train(&data, ONE_SPLIT, 1), &[1.0]), &[4.0]);
    assert_eq!(predict(&train(&data, &format!("{ONE_SPLIT} zero_stumps=true"), 1), &[1.0]), [0.0]);
}

#[test]
fn leaves_can_be_interpolated_quantiles() {
    let mut data = dataset(&[1.0, 1.0, 1.0, 1.0, 2.0, 2.0], &[2.0, 3.0, 4.0, 5.0, -1.0, -3.0], "");
    let settings = format!("{ONE_SPLIT} min_leaf_rows=1 leaf_fit=interpolated");
    let model = train(&data, &format!("{settings} objective=quantile levels=0.9"), 1);
    assert_close(&predict(&model, &[1.0, 2.0]), &[4.7, -1.2]);
    data.set_weights(&[4.0, 3.0, 2.0, 1.0, 2.0, 1.0]).unwrap();
    let model = train(&data, &format!("{settings} objective=absolute_error"), 1);
    assert_close(&predict(&model, &[1.0, 2.0]), &[2.0 + 1.0 / 3.0, -1.0]);
}

#[test]
fn a_rankers_slope_only_rescales_its_scores() {
    let values = Vec::from_iter((0..60).map(|row| f64::from(row * 7 % 13)));
    let mut data = dataset(&values, &Vec::from_iter((0..60).map(|row| (row * 7 % 13 / 4 + row % 2) as f32)), "");
    data.set_query_sizes(&[10; 6]).unwrap();
    let settings = "objective=rank_ndcg l2=0 min_leaf_rows=1 max_leaves=3 rank_score_norm=false rank_query_norm=false";
    let [plain, steep] =
        [1, 4].map(|slope| predict(&train(&data, &format!("{settings} sigmoid_slope={slope}"), 5), &values));
    assert!(plain.iter().any(|score| score.abs() > 0.1));
    assert_close(&Vec::from_iter(steep.iter().map(|score| 4.0 * score)), &plain);
}

const RULES: BinRules = BinRules {
    kind: BinKind::Numeric,
    max_bins: 255,
    min_bin_rows: 2,
    min_split_rows: None,
    missing: MissingValues::Nan,
    forced: &[],
};

#[test]
fn bins_follow_lightgbms_rules() {
    let values = vec![-2.0, -2.0, -1.0, 1.0, 2.0, 3.0, 4.0, f64::NAN];
    let mapper = fit(values.clone(), 10, RULES).unwrap();
    let expected = [(-1.5f64).next_up(), (-ZERO_BAND).next_down(), ZERO_BAND, 2.5f64.next_up(), f64::INFINITY];
    assert_eq!((mapper.upper_bounds(), bin_numbers(&mapper).1), (&expected[..], 6));
    assert_eq!(bin_numbers(&fit(values, 10, BinRules { min_split_rows: Some(6), ..RULES }).unwrap()).1, 0);

    let codes =
        fit(vec![7.0, 7.5, 7.0, 2.0, 2.0, 5.0, -3.0], 7, BinRules { kind: BinKind::Categorical, ..RULES }).unwrap();
    let codes = BinMapper::from_bytes(&codes.to_bytes()).unwrap();
    assert_eq!(
        [7.9, 2.0, 5.0, -3.0, 1e30].map(|value| bin_numbers(&codes).0[usize::from(codes.bin(value))]),
        [1, 2, 0, 0, 0]
    );
}

#[test]
fn joined_datasets_are_the_whole_one() {
    let x = Array2::from_shape_fn((300, 5), |(row, col)| (row * (col + 3) % [1, 7, 300, 11, 2][col]) as f64);
    let x = concatenate![ferroboost::ndarray::Axis(1), x, x.slice(s![.., 1..2]).mapv(|it| -it)];
    for storage in ["storage=dense max_bins=400", "storage=sparse page_rows=64"] {
        let params: Params = storage.parse().unwrap();
        let [whole, left, right] =
            [0..6, 0..3, 3..6].map(|cols| Dataset::new(&x.slice(s![.., cols]).into(), &params).unwrap());
        assert_eq!(left.beside(&right).unwrap().fingerprint().unwrap(), whole.fingerprint().unwrap());
    }
}

#[test]
fn scoring_can_stop_when_a_row_is_sure() {
    let values = Vec::from_iter((0..80).map(f64::from));
    let labels = Vec::from_iter((0..80).map(|row| f32::from(row > 50 || row > 25 && row % 2 == 0)));
    let model = train(&dataset(&values, &labels, ""), "objective=logistic learning_rate=0.3", 9);
    let after = |rounds: usize| {
        let params: PredictParams = format!("raw=true rounds={rounds}").parse().unwrap();
        model.predict(&column(&values), &params).unwrap()
    };
    let (stages, mut found) = ([4, 8, 9].map(after), vec![0.0; 80]);
    model.predict_until_sure(&column(&values), &"raw=true".parse().unwrap(), (4, 2.0), &mut found).unwrap();
    let stage_of = |row: usize| (0..2).find(|&stage| stages[stage][(row, 0)].abs() > 1.0).unwrap_or(2);
    assert!((0..80).any(|row| stage_of(row) == 0) && (0..80).any(|row| stage_of(row) == 2));
    assert_eq!(found, Vec::from_iter((0..80).map(|row| stages[stage_of(row)][(row, 0)])));
}
