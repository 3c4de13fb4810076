//! The losses whose leaves come from a line search, under each way to boost.

use ferroboost::{Booster, Refit};

use super::{parse, raw};
use crate::common::{Table, assert_close, assert_fails, predict};

#[test]
fn a_quantile_covers_its_share_under_every_mode() {
    let table = Table::random(1, 4_000, 4, 20);
    let modes = [
        "learning_rate=0.5 sampling=goss sample_after=0",
        "learning_rate=0.5 sampling=gradient subsample=0.3",
        "learning_rate=0.5 parallel_trees=3 subsample=0.5",
        "learning_rate=0.5 dropout=0.1",
        "average_rounds=true subsample=0.5",
    ];
    for mode in modes {
        let model = table.train(&format!("objective=quantile levels=0.8 leaf_fit=exact max_leaves=8 {mode}"), 12);
        let predicted = predict(&model, &table.x).into_iter().zip(&table.labels);
        let covered = predicted.filter(|&(quantile, &label)| f64::from(label) <= quantile).count();
        assert!((3_080..3_320).contains(&covered), "{mode}: {covered}");
    }
}

#[test]
fn a_refit_searches_as_training_did() {
    let (table, text) = (Table::random(3, 600, 4, 20).with_weights(1.0), "objective=quantile levels=0.2,0.7");
    let (model, data) = (table.train(text, 4), table.dataset(None, text));
    let refitted = Refit::new(&data, &parse(text), 0.0).apply(&model).unwrap();
    assert_close(&raw(&refitted, &table.x), &raw(&model, &table.x), 1e-12);
}

#[test]
fn linear_terms_need_a_hessian() {
    let data = Table::random(4, 50, 2, 9).dataset(None, "keep_values=true");
    for setting in ["linear_leaves=true", "booster=linear"] {
        let params = parse(&format!("objective=absolute_error leaf_fit=exact {setting}"));
        assert_fails(Booster::new(&data, &params), &[setting.trim_end_matches("=true"), "leaf_fit=exact"]);
    }
}
