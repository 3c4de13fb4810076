//! Ranking metrics, against the mean over every order that the scores allow.

use ferroboost::Metric;
use ndarray::Array2;
use proptest::prelude::*;

use crate::common::{Table, assert_close, assert_fails, seeded};

fn table(labels: &[f32], ids: &[u64]) -> Table {
    Table::new(Array2::zeros((labels.len(), 1)), labels.to_vec()).with_queries(ids.iter().copied())
}

fn measure(metric: &str, table: &Table, scores: &[f64], params: &str) -> ferroboost::Result<f64> {
    metric.parse::<Metric>()?.evaluate(&table.dataset(None, ""), scores, &params.parse()?)
}

/// The labels of every order of `documents` in which the scores never rise.
fn tied_orders(documents: &[(f64, f32)]) -> Vec<Vec<f32>> {
    let best = documents.iter().map(|it| it.0).fold(f64::MIN, f64::max);
    let starting_with = |first: usize| {
        let rest = [&documents[..first], &documents[first + 1..]].concat();
        tied_orders(&rest).into_iter().map(move |order| [vec![documents[first].1], order].concat())
    };
    let orders: Vec<_> = (0..documents.len()).filter(|&at| documents[at].0 == best).flat_map(starting_with).collect();
    if documents.is_empty() { vec![Vec::new()] } else { orders }
}

fn by_definition(kind: &str, cut: usize, labels: &[f32]) -> f64 {
    let relevant = labels.iter().filter(|&&label| label > 0.0).count();
    let hits: Vec<f64> = labels.iter().take(cut).zip(1..).filter(|it| *it.0 > 0.0).map(|it| f64::from(it.1)).collect();
    let dcg = |labels: &[f32]| {
        labels
            .iter()
            .take(cut)
            .zip(2..)
            .map(|(&y, rank)| (f64::from(y).exp2() - 1.0) / f64::from(rank).log2())
            .sum::<f64>()
    };
    let mut ideal = labels.to_vec();
    ideal.sort_by(|a, b| b.total_cmp(a));
    match kind {
        "ndcg" => dcg(labels) / dcg(&ideal),
        "map" => {
            hits.iter().zip(1..).map(|(rank, found)| f64::from(found) / rank).sum::<f64>() / relevant.min(cut) as f64
        }
        "mrr" => hits.first().map_or(0.0, |rank| 1.0 / rank),
        "precision" => hits.len() as f64 / cut.min(labels.len()) as f64,
        _ => hits.len() as f64 / relevant as f64,
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn each_metric_is_the_mean_over_tied_orders(
        documents in prop::collection::vec(((0..3).prop_map(f64::from), prop::sample::select(vec![0.0f32, 0.0, 0.5, 2.0])), 1..7),
        cut in prop::option::of(1..8usize),
    ) {
        let (scores, labels): (Vec<f64>, Vec<f32>) = documents.iter().copied().unzip();
        prop_assume!(labels.iter().any(|&label| label > 0.0));
        let orders = tied_orders(&documents);
        for kind in ["ndcg", "map", "mrr", "precision", "recall"] {
            let total: f64 = orders.iter().map(|order| by_definition(kind, cut.unwrap_or(usize::MAX), order)).sum();
            let name = cut.map_or(kind.into(), |cut| format!("{kind}@{cut}"));
            let found = measure(&name, &table(&labels, &[9; 7]), &scores, "").unwrap();
            assert_close(&[found], &[total / orders.len() as f64], 1e-12);
        }
    }
}

#[test]
fn equal_scores_give_one_value_whichever_row_is_relevant() {
    for labels in [[1.0, 0.0, 0.0], [0.0, 0.0, 1.0]] {
        assert_close(&[measure("ndcg@3", &table(&labels, &[0; 3]), &[0.0, -0.0, 0.0], "").unwrap()], &[0.7103], 1e-4);
    }
}

#[test]
fn neither_row_order_nor_threads_move_a_bit() {
    let mut table = Table::random(1, 40_000, 1, 4).with_weights(2.0).with_queries((0..).map(|row| row / 37));
    table.labels.iter_mut().for_each(|label| *label = label.max(0.0));
    let shuffled = table.select(&Vec::from_iter((0..40_000).map(|row| row * 7_919 % 40_000)));
    for metric in ["ndcg@10", "map", "mrr", "precision@5", "recall@5"] {
        let value = |table: &Table, params| measure(metric, table, &table.x.column(0).to_vec(), params).unwrap();
        assert_eq!(value(&table, "threads=1"), value(&shuffled, "threads=2"));
    }
}

#[test]
fn queries_count_by_weight_and_empty_ones_by_the_rule() {
    let (mut table, scores) =
        (table(&[1.0, 0.0, 0.0, 1.0, 0.0, 0.0], &[1, 1, 2, 2, 3, 3]), [1.0, 0.0, 1.0, 0.0, 1.0, 0.0]);
    let values =
        ["skip", "zero", "one"].map(|rule| measure("mrr", &table, &scores, &format!("empty_queries={rule}")).unwrap());
    assert_close(&values, &[1.5 / 2.0, 1.5 / 3.0, 2.5 / 3.0], 1e-15);
    table.weights = Some(vec![2.0, 4.0, 1.0, 1.0, 1.0, 1.0]);
    assert_close(&[measure("mrr", &table, &scores, "").unwrap()], &[3.5 / 4.0], 1e-15);
    table.weights = Some(vec![1.0, 1.0, 0.0, 1.0, 0.0, 0.0]);
    assert_eq!(measure("mrr", &table, &scores, "empty_queries=zero").unwrap(), 1.0);
}

#[test]
fn what_cannot_be_measured_is_named() {
    assert_fails(measure("ndcg@0", &table(&[1.0], &[0]), &[0.0], ""), &["ndcg@0"]);
    assert_fails(measure("map", &table(&[1.0, -1.0], &[0, 0]), &[0.0; 2], ""), &["row 1", "-1"]);
    assert_fails(measure("mrr", &Table::runs(&[(1, 0.0, 1.0)]), &[0.0], ""), &["mrr needs queries"]);
    assert_fails(measure("ndcg", &table(&[1.0], &[0]), &[f64::NAN], ""), &["row 0", "NaN"]);
}
