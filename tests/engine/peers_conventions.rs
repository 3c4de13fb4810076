//! The options that follow other libraries' conventions.

use ferroboost::{Dataset, Format, Metric, Model, Params, Rule};
use ndarray::Array2;

use crate::common::{MEANS, Table, assert_close, column, predict};

fn root_threshold(model: &Model) -> f64 {
    model.forest().trees[0].splits().next().unwrap().rule.greatest_left().unwrap()
}

#[test]
fn bins_end_where_xgboost_would_put_its_thresholds() {
    let table = Table::runs(&[(5, 0.0, 0.0), (5, 0.1, 1.0)]);
    for (edges, threshold) in [("f32_next", 0.1), ("f32_midway", 0.05)] {
        let model = table.train(&format!("{MEANS} bin_edges={edges}"), 1);
        assert_eq!(Some(root_threshold(&model)), Rule::Below(threshold).greatest_left());
    }
    let one_f32 = Table::runs(&[(5, 1.0, 0.0), (5, 1.0 + 1e-12, 1.0)]);
    assert_eq!(one_f32.dataset(None, "bin_edges=f32_next").bin_mapper(0).unwrap().upper_bounds(), [f64::INFINITY]);
}

#[test]
fn a_stored_dataset_remembers_its_edges() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("bins");
    let load = |params: &str| Dataset::load(&path, &params.parse().unwrap());
    Table::random(1, 50, 2, 9).dataset(None, "bin_edges=f32_next").save(&path).unwrap();
    assert!(load("").is_ok() && load("bin_edges=f32_next").is_ok() && load("bin_edges=f32_midway").is_err());
    Table::random(1, 50, 2, 9).dataset(None, "").save(&path).unwrap();
    assert!(load("bin_edges=f32_next").is_err());
}

#[test]
fn values_that_a_node_has_not_seen_can_follow_the_missing_ones() {
    // The rows of weight 0 make the bins between 1 and 9.
    for rows in [3, 3_000] {
        for missing_label in [None, Some(0.0), Some(1.0)] {
            let mut runs = vec![(2 * rows, 1.0, 0.0), (rows, 9.0, 1.0)];
            runs.extend(missing_label.map(|label| (rows, f64::NAN, label)));
            let weighty = runs.iter().map(|run| run.0).sum();
            runs.extend((2..9).map(|value| (1, value.into(), 0.0)));
            let table = Table::runs(&runs);
            let mut data = table.dataset(None, "");
            data.set_weights(&Vec::from_iter((0..data.rows()).map(|row| f32::from(row < weighty)))).unwrap();
            let model = crate::common::train(&data, &format!("{MEANS} unseen_values=like_missing"), 1);
            let expected = f64::from(missing_label.unwrap_or(1.0));
            assert_close(&predict(&model, &column(&[2.0, 8.0, f64::NAN])), &[expected; 3], 1e-4);
        }
    }
}

#[test]
fn with_f32_leaves_and_edges_an_export_to_xgboost_loses_nothing() {
    let table = Table::random(3, 500, 4, 1_000);
    let model = table.train("f32_leaves=true bin_edges=f32_next starting_score=0.5", 5);
    let exported = Model::from_bytes(&model.export_bytes(Format::XgboostUbjson).unwrap()).unwrap();
    let x = &table.x + 0.001;
    assert_eq!(predict(&exported, &x), predict(&model, &x));
}

#[test]
fn tied_documents_can_keep_the_order_of_their_rows() {
    let mut data = Dataset::new(&Array2::<f32>::zeros((3, 1)).into(), &Params::default()).unwrap();
    data.set_labels(&[0.0, 0.0, 1.0]).and_then(|()| data.set_query_sizes(&[3])).unwrap();
    let mrr = |params: &str| "mrr".parse::<Metric>().unwrap().evaluate(&data, &[0.5; 3], &params.parse().unwrap());
    assert_close(&[mrr("rank_ties=rows").unwrap(), mrr("").unwrap()], &[1.0 / 3.0, 11.0 / 18.0], 1e-12);
}
