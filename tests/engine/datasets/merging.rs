//! Slices, appended rounds and blends, against sums of the parts' own predictions.

use ferroboost::{Forest, Link, Model, PredictParams};
use ndarray::Array2;

use crate::common::{Table, assert_close, assert_fails, train};

fn scores(model: &Model, x: &Array2<f64>, params: &str) -> Vec<f64> {
    let params: PredictParams = format!("raw=true {params}").parse().unwrap();
    model.predict(&x.view().into(), &params).unwrap().into_iter().collect()
}

fn edited(model: &Model, edit: impl FnOnce(&mut Forest)) -> Model {
    let mut forest = model.forest().clone();
    edit(&mut forest);
    Model::new(forest).unwrap()
}

/// The peers' models, which between them have every kind of leaf, several outputs and averaged rounds.
fn peers_models() -> impl Iterator<Item = (Model, Array2<f64>)> {
    let files = ["xgboost", "lightgbm"].iter().flat_map(|peer| std::fs::read_dir(format!("tests/fixtures/{peer}")));
    let models = Vec::from_iter(files.flatten().filter_map(|file| Model::load(file.unwrap().path()).ok()));
    assert!(models.len() > 25);
    models.into_iter().map(|model| {
        let x = Table::random(1, 40, model.forest().features, 7).x;
        (model, x)
    })
}

#[test]
fn a_slice_scores_as_its_rounds_do() {
    for (model, x) in peers_models().filter(|(model, _)| model.forest().rounds() > 1) {
        let (rounds, start) = (model.forest().rounds(), scores(&model, &x, "rounds=0"));
        assert_eq!(scores(&model.slice(1..rounds, 1).unwrap(), &x, ""), scores(&model, &x, "first_round=1"));
        let mut expected = start.clone();
        for round in (0..rounds).step_by(2) {
            let one = scores(&model, &x, &format!("first_round={round} rounds=1"));
            (0..one.len()).for_each(|at| expected[at] += one[at] - start[at]);
        }
        let slice = model.slice(0..rounds, 2).unwrap();
        assert_eq!(slice.forest().rounds(), rounds.div_ceil(2));
        assert_close(&scores(&slice, &x, ""), &expected, 1e-9);
        let backwards = model.select_rounds(&Vec::from_iter((0..rounds).step_by(2).rev())).unwrap();
        assert_close(&scores(&Model::from_bytes(&backwards.to_bytes()).unwrap(), &x, ""), &expected, 1e-9);
    }
}

#[test]
fn two_slices_append_to_the_whole() {
    let model = Table::random(2, 300, 4, 20).train("", 7);
    for cut in [0, 3, 7] {
        let joined = model.slice(0..cut, 1).unwrap().append(&model.slice(cut..7, 1).unwrap()).unwrap();
        assert_eq!(joined.to_bytes(), model.to_bytes());
    }
}

#[test]
fn a_model_trained_on_anothers_scores_continues_it() {
    let mut table = Table::random(3, 300, 4, 20).with_classes();
    let (first, whole) = (table.train("objective=logistic", 3), table.train("objective=logistic", 5));
    table.base_scores = Some(scores(&first, &table.x, ""));
    let joined = first.append(&table.train("objective=logistic", 2)).unwrap();
    assert_close(&scores(&joined, &table.x, ""), &scores(&whole, &table.x, ""), 1e-12);
}

#[test]
fn a_blend_weighs_the_scores_before_the_link() {
    for (model, x) in peers_models() {
        let other = model.slice(0..1, 1).unwrap_or_else(|_| model.clone());
        let before_link = |model: &Model| {
            let divisor = if model.forest().averages_rounds { model.forest().rounds() } else { 1 };
            scores(model, &x, "").into_iter().map(move |score| score / divisor as f64)
        };
        let expected = Vec::from_iter(before_link(&model).zip(before_link(&other)).map(|(a, b)| 0.75 * a - 2.0 * b));
        let blend = Model::blend(&[(&model, 0.75), (&other, -2.0)]).unwrap();
        assert_close(&Vec::from_iter(before_link(&blend)), &expected, 1e-9);
        assert_eq!(blend.forest().link, model.forest().link);
    }
}

#[test]
fn notes_on_a_best_round_are_dropped_and_names_are_pooled() {
    let plain = Table::random(4, 200, 2, 5).train("categorical=0", 2);
    let named = |categories: &[&str]| {
        edited(&plain, |forest| {
            forest.attributes.extend([("best_iteration".into(), "1".into()), ("owner".into(), "me".into())]);
            forest.feature_names = ["a".into(), "b".into()].into();
            forest.category_names.insert(0, categories.iter().map(|&name| name.into()).collect());
        })
    };
    assert_eq!(Vec::from_iter(named(&[]).slice(0..1, 1).unwrap().forest().attributes.keys()), ["owner"]);
    let blend = Model::blend(&[(&plain, 1.0), (&named(&["x"]), 1.0), (&named(&["x", "y"]), 1.0)]).unwrap();
    assert_eq!((blend.forest().feature_name(1).unwrap(), blend.forest().category_code(0, "y").unwrap()), ("b", 1.0));
    assert_fails(named(&["x", "y"]).append(&named(&["x", "z"])), &["category 1 of its feature 0", "\"z\"", "\"y\""]);
    let renamed = edited(&plain, |forest| forest.feature_names = ["a".into(), "c".into()].into());
    assert_fails(named(&[]).append(&renamed), &["feature 1", "\"c\"", "\"b\""]);
}

#[test]
fn models_that_disagree_are_refused() {
    let table = Table::random(5, 300, 3, 6);
    let model = table.train("", 3);
    let cases = [
        (edited(&model, |forest| forest.features = 4), "4 features, not 3"),
        (edited(&model, |forest| forest.starting_scores.push(0.0)), "2 outputs, not 1"),
        (edited(&model, |forest| forest.link = Link::Exp), "link is Exp, not Identity"),
        (edited(&model, |forest| forest.absent_is_missing = true), "for missing, not 0"),
        (train(&table.dataset(None, "categorical=0"), "", 3), "feature 0 is categorical"),
    ];
    for (other, words) in cases {
        assert_fails(model.append(&other), &[words]);
        assert_fails(Model::blend(&[(&model, 1.0), (&model, 1.0), (&other, 1.0)]), &["model 2", words]);
    }
    assert_fails(model.append(&edited(&model, |forest| forest.starting_scores[0] = 9.0)), &["starting scores"]);
    assert_fails(model.append(&edited(&model, |forest| forest.averages_rounds = true)), &["averages"]);
    assert_fails(Model::blend(&[]), &["no models"]);
    assert_fails(Model::blend(&[(&model, f64::NAN)]), &["weight of model 0"]);
    assert_fails(Model::blend(&[(&Model::blend(&[(&model, 1e200)]).unwrap(), 1e200)]), &["too great"]);
    assert_fails(model.slice(0..4, 1), &["round 4", "3 rounds"]);
    assert_fails(model.slice(std::ops::Range { start: 2, end: 1 }, 1), &["after its end"]);
    assert_fails(model.slice(0..3, 0), &["step"]);
    assert_fails(model.select_rounds(&[0, 3]), &["no round 3"]);
    assert_fails(Model::load("tests/fixtures/xgboost/1.0.2-linear.json").unwrap().slice(0..0, 1), &["linear"]);
}
