//! Refitting a model's leaves.

use ferroboost::{Format, Model, Refit};

use crate::boosting::custom::squared_error;
use crate::boosting::{clicks, parse, raw, rmse, three_classes};
use crate::common::{MEANS, Table, assert_close, assert_fails, column, predict};

#[test]
fn a_leaf_moves_toward_its_new_mean_by_what_the_decay_leaves() {
    let model = Table::runs(&[(10, 0.0, 0.0), (10, 1.0, 4.0), (10, 2.0, 8.0)]).train(MEANS, 1);
    let (new, params) = (Table::runs(&[(10, 0.0, 3.0), (10, 1.0, 5.0)]), parse(MEANS));
    let data = new.dataset(None, "keep_values=true");
    for (decay, expected) in [(1.0, [0.0, 4.0, 8.0]), (0.75, [0.75, 4.25, 8.0]), (0.0, [3.0, 5.0, 8.0])] {
        let refitted = Refit::new(&data, &params, decay).apply(&model).unwrap();
        assert_close(&predict(&refitted, &column(&[0.0, 1.0, 2.0])), &expected, 1e-6);
    }
    assert_fails(Refit::new(&data, &params, 1.5).apply(&model), &["decay is 1.5"]);
    assert_fails(Refit::new(&data, &parse("increasing=0"), 0.5).apply(&model), &["increasing=0"]);
    assert_fails(Refit::new(&new.dataset(None, ""), &params, 0.5).apply(&model), &["keep_values=true"]);
}

#[test]
fn refitting_to_the_training_set_gives_the_model_back() {
    let plain = Table::random(1, 600, 4, 20);
    let counts = Table::new(plain.x.clone(), plain.labels.iter().map(|label| (3.0 * label).exp().round()).collect());
    let cases = [
        (plain.clone().with_weights(1.0), "l1=2 l2=5 rate_schedule=linear schedule_rounds=4"),
        (plain.clone(), "parallel_trees=2"),
        (plain.clone(), "average_rounds=true"),
        (plain.clone(), "linear_leaves=true keep_values=true"),
        (counts, "objective=poisson"),
        (three_classes(2, 600), "objective=softmax categorical=0"),
        (clicks(3, 600), "objective=rank_ndcg debias=none rank_score_norm=false"),
    ];
    for (table, text) in cases {
        let (model, data, params) = (table.train(text, 4), table.dataset(None, text), parse(text));
        let refitted = Refit::new(&data, &params, 0.0).apply(&model).unwrap();
        assert_close(&raw(&refitted, &table.x), &raw(&model, &table.x), 1e-4);
    }
}

#[test]
fn a_peers_model_follows_a_shift_as_ours_does() {
    let (old, mut new) = (Table::random(4, 800, 4, 300), Table::random(5, 800, 4, 300));
    new.labels.iter_mut().for_each(|label| *label = 7.0 + 2.0 * *label);
    let old = Table::new(old.x, old.labels.iter().map(|label| label + 3.0).collect());
    let (model, data, params, values) = (old.train("", 12), new.dataset(None, ""), parse(""), new.x.view().into());
    let refit = |model: &Model| Refit::new(&data, &params, 0.1).with_values(&values).apply(model).unwrap();
    let ours = refit(&model);
    assert!(rmse(&ours, &new) < 0.4 * rmse(&model, &new));
    for format in [Format::Lightgbm, Format::XgboostJson] {
        let theirs = refit(&Model::from_bytes(&model.export_bytes(format).unwrap()).unwrap());
        assert_close(&raw(&theirs, &new.x), &raw(&ours, &new.x), 1e-4);
    }
    let own = Refit::new(&data, &params, 0.1).with_values(&values).with_objective(squared_error).apply(&model).unwrap();
    assert_close(&raw(&own, &new.x), &raw(&ours, &new.x), 1e-5);
}
