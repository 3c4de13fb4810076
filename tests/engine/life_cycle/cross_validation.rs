//! Cross-validation, against training each fold by hand.

use ferroboost::{CrossValidation, Folds, Stop};

use crate::boosting::custom::absolute_error;
use crate::boosting::{clicks, parse, rmse, three_classes};
use crate::common::{Table, assert_close, assert_fails, train};

fn rows(folds: &Folds, keep: impl Fn(usize) -> bool) -> Vec<usize> {
    (0..folds.of_row().len()).filter(|&row| keep(folds.of_row()[row])).collect()
}

#[test]
fn early_stopping_follows_the_mean_of_the_folds() {
    let table = Table::random(1, 240, 12, 40);
    for text in ["learning_rate=0.4 min_leaf_rows=2 dropout=0.1", "booster=linear keep_values=true"] {
        let data = table.dataset(None, text);
        let folds = Folds::random(&data, 3, 5).unwrap();
        let mut validation =
            CrossValidation::new(&data, &parse(&format!("{text} early_stopping=3 min_improvement=1e-5")), &folds)
                .unwrap();
        validation.boosters_mut().iter_mut().for_each(|it| it.add_metric("mine", false, absolute_error).unwrap());
        validation.train(2).and_then(|()| validation.train(500)).unwrap();
        let (best, curve) = (validation.best_round().unwrap(), &validation.curves()[0]);
        assert_eq!((validation.stop_reason(), validation.rounds()), (Some(Stop::EarlyStopping), best + 3));
        assert!(curve.mean.values.iter().all(|&mean| mean >= curve.mean.values[best - 1] - 1e-5));
        assert_eq!(validation.curves()[1].mean.metric, "mine");

        let errors = [0, 1, 2].map(|fold| {
            let model = train(&data.subset(&rows(&folds, |it| it != fold)).unwrap(), text, best);
            assert!(validation.models()[fold].to_bytes() == model.to_bytes());
            rmse(&model, &table.select(&rows(&folds, |it| it == fold)))
        });
        let errors = ndarray::arr1(&errors);
        let found = [curve.mean.values[best - 1], curve.spread[best - 1]];
        assert_close(&found, &[errors.mean().unwrap(), errors.std(0.0)], 1e-12);
    }
}

#[test]
fn stratified_folds_share_each_class_evenly() {
    let table = three_classes(2, 503);
    let data = table.dataset(None, "");
    let folds = Folds::stratified(&data, 5, 0).unwrap();
    for class in [0.0, 1.0, 2.0] {
        let counts =
            (0..5).map(|fold| rows(&folds, |it| it == fold).iter().filter(|&&row| table.labels[row] == class).count());
        assert!(counts.clone().max().unwrap() - counts.min().unwrap() <= 1);
    }
    assert!(folds != Folds::stratified(&data, 5, 1).unwrap());

    let table = Table::random(3, 500, 2, 30);
    let [folds, others] = [0, 1].map(|seed| Folds::stratified(&table.dataset(None, ""), 5, seed).unwrap());
    let mean = |fold| rows(&folds, |it| it == fold).iter().map(|&row| table.labels[row]).sum::<f32>() / 100.0;
    assert!(folds != others && (1..5).all(|fold| (mean(fold) - mean(0)).abs() < 0.01));
}

#[test]
fn queries_stay_whole() {
    let data = clicks(4, 300).with_queries((0..).map(|row| row * 7 % 30)).dataset(None, "");
    for folds in [Folds::random(&data, 3, 0).unwrap(), Folds::stratified(&data, 3, 0).unwrap()] {
        assert!((30..300).all(|row| folds.of_row()[row] == folds.of_row()[row - 30]));
        assert_eq!(rows(&folds, |it| it == 1).len(), 100);
        let mut validation = CrossValidation::new(&data, &parse("objective=rank_ndcg"), &folds).unwrap();
        validation.train(3).unwrap();
        assert!(validation.curves()[0].mean.values[2] > 0.8);
    }
    assert_fails(Folds::given(&data, &Vec::from_iter((0..300).map(|row| row / 150))), &["query 0", "several folds"]);
    assert_fails(Folds::random(&data, 31, 0), &["31 folds", "queries", "30"]);
}

#[test]
fn a_fold_may_lack_a_class_but_not_rows() {
    let mut table = three_classes(5, 60);
    table.labels[41] = 3.0;
    let data = table.dataset(None, "");
    let folds = Folds::given(&data, &Vec::from_iter((0..60).map(|row| row % 2))).unwrap();
    let mut validation = CrossValidation::new(&data, &parse("objective=softmax"), &folds).unwrap();
    validation.train(1).unwrap();
    assert!(validation.models().iter().all(|model| model.forest().outputs() == 4));
    assert_fails(CrossValidation::new(&data, &parse("objective=softmax classes=3"), &folds), &["row 41"]);
    assert_fails(Folds::given(&data, &Vec::from_iter((0..60).map(|row| row % 2 * 2))), &["fold 1 has no rows"]);
    assert_fails(Folds::random(&data, 1, 0), &["1 folds"]);
    assert_fails(CrossValidation::new(&three_classes(6, 50).dataset(None, ""), &parse(""), &folds), &["60 rows"]);
}

#[test]
fn cancelling_between_folds_loses_nothing() {
    let data = Table::random(7, 200, 3, 20).dataset(None, "");
    let [mut cancelled, mut straight] = [true, false].map(|cancels| {
        let mut validation = CrossValidation::new(&data, &parse(""), &Folds::random(&data, 3, 0).unwrap()).unwrap();
        let (token, mut calls) = (validation.cancel_token(), 0);
        validation.boosters_mut()[1].set_objective(move |at, out| {
            calls += 1;
            if cancels && calls == 3 {
                token.cancel();
            }
            crate::boosting::custom::squared_error(at, out)
        });
        validation
    });
    cancelled.train(5).and_then(|()| straight.train(5)).unwrap();
    assert_eq!((cancelled.rounds(), cancelled.stop_reason()), (2, Some(Stop::Cancelled)));
    assert!(cancelled.models().iter().all(|model| model.forest().rounds() == 2));
    cancelled.cancel_token().reset();
    cancelled.train(3).unwrap();
    assert_eq!(cancelled.curves(), straight.curves());
}
