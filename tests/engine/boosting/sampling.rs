//! Which rows a round uses.

use ferroboost::{Booster, Model};

use super::{clicks, parse, rmse, three_classes};
use crate::common::{MEANS, Table, assert_fails};

fn root_rows(model: &Model) -> Vec<u64> {
    model.forest().trees.iter().map(|tree| tree.nodes[0].rows).collect()
}

#[test]
fn each_class_has_its_own_share() {
    let table = Table::runs(&[(4_000, 0.0, 0.0), (1_000, 1.0, 1.0)]);
    let model = table.train(&format!("{MEANS} objective=logistic class_subsample=0.25,1"), 1);
    let nodes = &model.forest().trees[0].nodes;
    assert!((900..1_100).contains(&nodes[1].rows) && nodes[2].rows == 1_000);
    let refused = Booster::new(&three_classes(1, 50).dataset(None, ""), &parse("class_subsample=0.5,0.5"));
    assert_fails(refused, &["label of row", "class_subsample"]);
}

#[test]
fn a_draw_lasts_as_long_as_it_is_asked_to() {
    let rows = root_rows(&Table::random(2, 5_000, 3, 9).train("subsample=0.5 sample_every=3 sample_after=1", 7));
    assert!(rows[0] == 5_000 && rows[1] == rows[2] && rows[2] != rows[3] && rows[3] == rows[5] && rows[5] != rows[6]);
}

#[test]
fn queries_stay_whole_unless_rows_are_asked_for() {
    let is_whole = |params: &str| {
        let model = clicks(3, 2_000).train(&format!("objective=rank_ndcg subsample=0.5 parallel_trees=3 {params}"), 3);
        assert!(model.forest().trees.iter().all(|tree| tree.nodes.len() > 1));
        root_rows(&model).iter().all(|rows| rows % 10 == 0)
    };
    assert!(is_whole("") && !is_whole("sampling=rows"));
}

#[test]
fn sampling_by_gradients_keeps_the_share_the_sums_and_the_accuracy() {
    let (train, test) = (Table::random(4, 20_000, 4, 30), Table::random(5, 5_000, 4, 30));
    let full = rmse(&train.train("learning_rate=0.25", 20), &test);
    for (params, first) in [("sampling=goss", 4), ("sampling=gradient subsample=0.3", 0)] {
        let model = train.train(&format!("learning_rate=0.25 {params}"), 20);
        for (round, root) in model.forest().trees.iter().map(|tree| &tree.nodes[0]).enumerate() {
            assert!(if round < first { root.rows == 20_000 } else { (5_700..6_300).contains(&root.rows) }, "{params}");
            assert!((root.hessian / 20_000.0 - 1.0).abs() < 0.07, "{params}");
        }
        assert!(rmse(&model, &test) < full * 1.04, "{params}");
    }
}

#[test]
fn rows_of_no_weight_take_no_place_in_a_sample() {
    let mut table = Table::random(6, 10_000, 3, 20);
    table.weights = Some((0..10_000).map(|row| (row % 2) as f32).collect());
    for params in ["sampling=goss sample_after=0", "sampling=gradient subsample=0.3"] {
        assert!(root_rows(&table.train(params, 2)).iter().all(|rows| (1_350..1_650).contains(rows)), "{params}");
    }
}

#[test]
fn threads_pages_and_instruction_sets_change_no_mode() {
    let table = three_classes(7, 70_000).with_weights(1.0);
    let modes = [
        "objective=softmax sampling=goss sample_after=1",
        "sampling=gradient subsample=0.2 dropout=0.6",
        "class_subsample=0.2,0.5,0.3 parallel_trees=2 linear_leaves=true keep_values=true",
        "booster=linear coordinates=thrifty l1=5 keep_values=true",
    ];
    for mode in modes {
        let bytes = |how: &str| table.train(&format!("{mode} {how}"), 3).to_bytes();
        assert!(bytes("threads=1 simd=portable") == bytes("threads=7 page_rows=9000"), "{mode}");
    }
}

#[test]
fn contradictions_name_both_settings() {
    let data = Table::random(8, 50, 2, 9).dataset(None, "");
    let cases: [&[&str]; 15] = [
        &["sampling=goss", "subsample=0.5"],
        &["sampling=gradient", "sample_every=2"],
        &["class_subsample=0.5,1", "subsample=0.5"],
        &["goss_top=0.95"],
        &["sample_hessian_weight=1"],
        &["dropout_skip=0.5"],
        &["average_rounds=true", "dropout=0.1"],
        &["average_rounds=true", "learning_rate=0.3"],
        &["learning_rates=0.1,0.2", "rate_schedule=linear"],
        &["final_rate=0.5"],
        &["linear_l2=1"],
        &["linear_leaves=true"],
        &["coordinates=greedy"],
        &["booster=linear", "max_depth=3"],
        &["booster=linear", "subsample=0.5"],
    ];
    cases.into_iter().for_each(|words| assert_fails(Booster::new(&data, &parse(&words.join(" "))), words));
    assert_fails(Booster::new(&data, &parse("sampling=goss goss_top=0.95")), &["goss_top=0.95", "goss_rest=0.1"]);
}
