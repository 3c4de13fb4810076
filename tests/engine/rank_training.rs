//! Rankers from queries as users have them.

use std::ops::ControlFlow;

use ferroboost::{Booster, Metric, Model, RankedQuery};
use ndarray::Array2;
use proptest::prelude::RngExt;

use crate::common::{MEANS, Table, assert_close, assert_fails, column, predict, rng, train};

const RANKERS: [&str; 5] =
    ["rank_ndcg", "rank_map", "rank_pairwise", "rank_xendcg", "rank_ndcg rank_pairs=mean rank_partners=2"];

/// Pages of ten, with clicks, and with their true relevance. Column 0 decides that; column 1 decided the position.
fn click_log(seed: u64, queries: usize) -> (Table, Table) {
    let (mut rng, rows) = (rng(seed), 10 * queries);
    let x = Array2::from_shape_fn(
        (rows, 4),
        |(row, col)| if col == 1 { (row % 10) as f64 } else { 0.0 } + rng.random_range(0.0..4.0),
    );
    let mut judged = Table::new(x.clone(), x.column(0).iter().map(|&value| value.floor() as f32).collect());
    judged = judged.with_queries((0..).map(|row| u64::MAX - row / 10 * 977));
    let click = |(row, &grade): (usize, &f32)| {
        f32::from(rng.random_bool(f64::from(0.1 + 0.25 * grade) / (1 + row % 10) as f64))
    };
    let labels = judged.labels.iter().enumerate().map(click).collect();
    (Table { labels, positions: Some((0..rows as u32).map(|row| row % 10).collect()), ..judged.clone() }, judged)
}

fn ndcg(model: &Model, table: &Table) -> f64 {
    let metric: Metric = "ndcg@10".parse().unwrap();
    metric.evaluate(&table.dataset(None, ""), &predict(model, &table.x), &Default::default()).unwrap()
}

#[test]
fn every_objective_learns_to_rank() {
    let (train, test) = (click_log(1, 300).1, click_log(2, 100).1);
    for ranker in RANKERS {
        let binary = |table: &Table| Table {
            labels: table.labels.iter().map(|&label| f32::from(label > 1.0)).collect(),
            ..table.clone()
        };
        let (train, test) =
            if ranker == "rank_map" { (binary(&train), binary(&test)) } else { (train.clone(), test.clone()) };
        assert!(ndcg(&train.train(&format!("objective={ranker}"), 20), &test) > 0.99, "{ranker}");
    }
}

#[test]
fn a_tree_is_fitted_to_the_public_gradients_times_the_weights() {
    let mut table = click_log(3, 40).1.with_weights(1.0);
    table.base_scores = Some(table.x.column(2).to_vec());
    let text = format!("{MEANS} objective=rank_ndcg rank_truncation=4 max_leaves=2");
    let (model, mut sums) = (table.train(&text, 1), [[0.0; 2]; 2]);
    let nodes = &model.forest().trees[0].nodes;
    let split = nodes[0].split.as_ref().unwrap();
    // Every tenth row has weight 0, so a query is its first nine.
    for start in (0..400).step_by(10) {
        let (labels, scores) =
            (&table.labels[start..start + 9], &table.base_scores.as_ref().unwrap()[start..start + 9]);
        let query = RankedQuery::new(0, labels, scores, None, &text.parse().unwrap()).unwrap();
        for (row, pair) in (start..).zip(query.gradients(0, None).unwrap().pairs) {
            let side = &mut sums[usize::from(!split.goes_left(table.x[(row, split.feature)]))];
            *side = [
                side[0] + table.weight(row) * f64::from(pair.gradient),
                side[1] + table.weight(row) * f64::from(pair.hessian),
            ];
        }
    }
    assert_close(&[nodes[1].value, nodes[2].value], &sums.map(|[gradient, hessian]| -gradient / hessian), 1e-5);
}

#[test]
fn debiasing_recovers_relevance_from_clicks_and_is_saved() {
    let (clicks, judged) = (click_log(4, 6_000).0, click_log(5, 500).1);
    let model = |debias| {
        Model::from_bytes(&clicks.train(&format!("objective=rank_ndcg max_leaves=7 debias={debias}"), 60).to_bytes())
            .unwrap()
    };
    let [naive, pairwise, additive] = ["none", "pairwise", "additive"].map(model);
    assert!(ndcg(&pairwise, &judged).min(ndcg(&additive, &judged)) > ndcg(&naive, &judged) + 0.02);

    assert_eq!(naive.forest().position_bias, None);
    let ratios = pairwise.forest().position_bias.as_ref().unwrap().ratios().unwrap();
    assert_eq!((ratios.clicked.len(), ratios.clicked[0], ratios.unclicked[0]), (10, 1.0, 1.0));
    assert!(ratios.clicked[1] < 0.9 && ratios.clicked[9] < 0.7 * ratios.clicked[1], "{ratios:?}");
    let offsets = additive.forest().position_bias.as_ref().unwrap().offsets().unwrap();
    assert!(offsets[0] > offsets[2] && offsets[2] > offsets[9], "{offsets:?}");
}

#[test]
fn positions_default_to_the_place_and_may_start_at_one() {
    let clicks = click_log(6, 200).0;
    let from_one = clicks.positions.as_ref().map(|positions| positions.iter().map(|position| position + 1).collect());
    for debias in ["pairwise", "additive"] {
        let trees = |positions| {
            Table { positions, ..clicks.clone() }
                .train(&format!("objective=rank_ndcg debias={debias}"), 5)
                .forest()
                .trees
                .clone()
        };
        assert!(trees(None) == trees(clicks.positions.clone()) && trees(None) == trees(from_one.clone()));
    }
}

#[test]
fn a_position_without_clicks_in_a_round_keeps_its_correction() {
    let model = click_log(13, 40).0.train("objective=rank_ndcg debias=pairwise subsample=0.2", 10);
    let ratios = model.forest().position_bias.as_ref().unwrap().ratios().unwrap();
    assert!(ratios.clicked.iter().chain(ratios.unclicked).all(|&ratio| ratio > 0.0), "{ratios:?}");
}

#[test]
fn a_stray_row_before_the_first_position_does_not_stop_the_correction() {
    let mut clicks = click_log(14, 500).0;
    clicks.positions.iter_mut().flatten().skip(1).for_each(|position| *position += 1);
    clicks.labels[0] = 0.0;
    let model = clicks.train("objective=rank_ndcg debias=pairwise", 5);
    let clicked = model.forest().position_bias.as_ref().unwrap().ratios().unwrap().clicked;
    assert!(clicked[1] == 1.0 && clicked[10] < 0.7, "{clicked:?}");
}

#[test]
fn a_diverging_bias_is_an_error_and_never_reaches_the_model() {
    let params = "objective=rank_ndcg debias=additive debias_l2=1e9 learning_rate=100";
    let mut booster = Booster::new(&click_log(15, 10).0.dataset(None, ""), &params.parse().unwrap()).unwrap();
    assert_fails(booster.train(500), &["diverged"]);
    assert!(Model::from_bytes(&booster.model().to_bytes()).is_ok());
}

#[test]
fn the_model_is_the_same_for_any_threads_pages_level_or_order_of_queries() {
    let clicks = click_log(7, 2_500).0.with_weights(1.0);
    // Deals the rows out position by position, and the queries backwards.
    let scattered = clicks.select(&Vec::from_iter((0..25_000).map(|at| (2_499 - at % 2_500) * 10 + at / 2_500)));
    for (ranker, debias) in RANKERS.into_iter().zip(["pairwise", "additive", "none", "additive", "pairwise"]) {
        let bytes = |table: &Table, how| {
            table.train(&format!("objective={ranker} debias={debias} subsample=0.7 {how}"), 4).to_bytes()
        };
        let expected = bytes(&clicks, "threads=1 simd=portable");
        assert!(bytes(&clicks, "threads=5 simd=avx2 page_rows=3333") == expected, "{ranker}");
        assert!(bytes(&scattered, "threads=2") == expected, "{ranker}");
    }
}

#[test]
fn ids_are_64_bits_and_in_any_order() {
    let table = Table::new(column(&[0.0, 1.0, 2.0, 3.0]), vec![1.0, 0.0, 0.0, 1.0]);
    let params = format!("{MEANS} objective=rank_ndcg");
    let bytes = |table: &Table, ids: [u64; 4]| table.clone().with_queries(ids).train(&params, 1).to_bytes();
    assert!(bytes(&table, [7, 3, 7, 3]) == bytes(&table.select(&[1, 3, 0, 2]), [3, 3, 7, 7]));
    assert!(bytes(&table, [1, 1, (1 << 32) + 1, (1 << 32) + 1]) == bytes(&table, [0, 0, 1, 1]));
    assert!(bytes(&table, [0, 0, 1, 1]) != bytes(&table, [1; 4]));
}

#[test]
fn query_sizes_and_query_weights_equal_their_per_row_forms() {
    let mut table = click_log(8, 3).1;
    let params = format!("{MEANS} objective=rank_ndcg");
    let mut by_query = table.dataset(None, "");
    by_query.set_query_weights(&[1.0, 0.0, 5.0]).unwrap();
    // The ids fall, so the last query has the first weight.
    table.weights = Some([[5.0; 10], [0.0; 10], [1.0; 10]].concat());
    let expected = table.train(&params, 2).to_bytes();
    assert!(train(&by_query, &params, 2).to_bytes() == expected);
    by_query.set_query_sizes(&[10; 3]).unwrap();
    assert!(train(&by_query, &params, 2).to_bytes() == expected);
}

#[test]
fn any_label_and_any_size_of_query_trains() {
    for (rows, label) in [(50, 40.0), (50, 0.5), (50, 900.0), (10_002, 1.0), (60_000, 1.0)] {
        let x = Vec::from_iter((0..rows).map(|row| f64::from(row % 2)));
        let table =
            Table::new(column(&x), x.iter().map(|&x| x as f32 * label).collect()).with_queries(std::iter::repeat(0));
        for ranker in ["rank_ndcg", "rank_xendcg", "rank_ndcg rank_pairs=mean"] {
            let scores = predict(&table.train(&format!("{MEANS} objective={ranker}"), 3), &column(&[0.0, 1.0]));
            assert!(scores[0].is_finite() && scores[1].is_finite() && scores[1] > scores[0], "{ranker} {rows} {label}");
        }
    }
}

#[test]
fn queries_without_pairs_train_a_flat_model() {
    let judged = click_log(9, 20).1;
    for table in [judged.clone().with_queries(0..), Table { labels: vec![1.0; 200], ..judged }] {
        for params in ["rank_ndcg debias=pairwise", "rank_map debias=additive", "rank_pairwise rank_pairs=mean"] {
            let table = Table { labels: table.labels.iter().map(|label| label.min(1.0)).collect(), ..table.clone() };
            assert_eq!(predict(&table.train(&format!("{MEANS} objective={params}"), 3), &table.x), vec![0.0; 200]);
        }
    }
}

#[test]
fn sampling_draws_whole_queries() {
    let model = click_log(10, 1_000).1.train("objective=rank_ndcg subsample=0.4", 8);
    let rows = Vec::from_iter(model.forest().trees.iter().map(|tree| tree.nodes[0].rows));
    assert!(rows.iter().all(|rows| rows % 10 == 0 && (3_400..4_600).contains(rows)), "{rows:?}");
}

#[test]
fn early_stopping_on_a_ranking_metric_keeps_that_rounds_bias() {
    let ((clicks, _), (_, judged), params) =
        (click_log(11, 100), click_log(12, 100), "objective=rank_ndcg debias=additive");
    let data = clicks.dataset(None, params);
    let mut booster = Booster::new(&data, &format!("{params} early_stopping=5").parse().unwrap()).unwrap();
    booster.add_validation(&judged.dataset(Some(&data), "")).unwrap();
    let mut best = 0.0;
    let watch = |booster: &Booster| {
        best = booster.evaluation(0, "ndcg@10").unwrap().max(best);
        ControlFlow::Continue(())
    };
    booster.train_with(300, watch).unwrap();
    assert!(booster.stop_reason() == Some(ferroboost::Stop::EarlyStopping) && ndcg(&booster.model(), &judged) == best);
    assert!(booster.model().to_bytes() == clicks.train(params, booster.best_round().unwrap()).to_bytes());
}

#[test]
fn bad_input_names_the_row_or_the_settings() {
    let table = |label: f32| Table::new(column(&[0.0; 3]), vec![0.0, 1.0, label]).with_queries([4; 3]);
    let cases: [(f32, &str, &[&str]); 9] = [
        (-1.0, "objective=rank_ndcg", &["row 2", "-1"]),
        (-1.0, "objective=rank_pairwise", &["row 2", "-1"]),
        (2.0, "objective=rank_map", &["row 2", "0 or 1"]),
        (1100.0, "objective=rank_ndcg", &["row 2", "overflows", "rank_gain=linear"]),
        (2.0, "objective=rank_ndcg rank_gains=0,1", &["row 2", "rank_gains"]),
        (0.5, "objective=rank_ndcg rank_gains=0,1", &["row 2", "whole number"]),
        (1.0, "objective=rank_ndcg rank_gains=1,0", &["rank_gains", "never fall"]),
        (1.0, "objective=rank_xendcg debias=pairwise", &["debias=pairwise", "rank_xendcg"]),
        (1.0, "debias=additive", &["debias=additive", "squared_error"]),
    ];
    for (label, params, words) in cases {
        assert_fails(Booster::new(&table(label).dataset(None, ""), &params.parse().unwrap()), words);
    }
    let mut data = Table { query_ids: None, ..table(1.0) }.dataset(None, "");
    assert_fails(Booster::new(&data, &"objective=rank_ndcg".parse().unwrap()), &["needs queries"]);
    assert_fails(data.set_query_weights(&[1.0]), &["need queries"]);
    assert_fails(data.set_query_sizes(&[1, 1]), &["sum to 2", "3 rows"]);
    assert_fails(data.set_query_sizes(&[usize::MAX, 4]), &["3 rows"]);
    assert_fails(data.set_query_ids(&[1, 1]), &["2 query ids", "3 rows"]);
    data.set_query_sizes(&[2, 1]).unwrap();
    assert_fails(data.set_query_weights(&[1.0, -1.0]), &["query 1 is -1"]);
}
