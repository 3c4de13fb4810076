//! Masks, validation and early stopping.

use ferroboost::Stop;

use super::*;
use crate::common::assert_close;

#[test]
fn a_masked_label_is_never_read() {
    let labels = Vec::from_iter((0..60).map(|row| f64::from(row % 7 < 3)));
    let mask = not(&every(3, 0, 60));
    for (objective, cols) in
        [("squared_error", 1), ("logistic", 1), ("softmax", 2), ("absolute_error", 1), ("rank_ndcg", 1), ("", 2)]
    {
        let trained = |hidden: f64| {
            let (trees, y) = (booster(&format!("outputs={cols} min_leaf_rows=2")), Module::input());
            let loss =
                if objective.is_empty() { Module::gaussian_nll() } else { loss(&format!("objective={objective}")) };
            loss.set_query_ids(&Vec::from_iter((0..60).map(|row| 9 - row % 6))).unwrap();
            loss.set_mask(if objective == "rank_ndcg" { &[true, true, false, true, true, false] } else { &mask })
                .unwrap();
            let graph = graph_of(&[(&trees, &loss), (&y, &loss)], &[&trees, &y], &loss);
            let shown =
                Vec::from_iter(labels.iter().zip(&mask).map(|(&label, &flag)| if flag { label } else { hidden }));
            let data = [random(1, 60, 2), column(&shown)];
            let mut trainer = trainer(&graph, &data, "");
            trainer.train(3).unwrap();
            for derivatives in trainer.derivatives(&trees).unwrap().map(|it| array(&it)) {
                assert!(
                    derivatives
                        .rows()
                        .into_iter()
                        .zip(&mask)
                        .all(|(row, &flag)| flag || row.iter().all(|&it| it == 0.0))
                );
                assert!(derivatives.iter().any(|&it| it != 0.0));
            }
            (graph.to_bytes().unwrap(), only(graph.forward(Nested::list(&data))))
        };
        [f64::NAN, -1e300, 17.5].into_iter().for_each(|hidden| assert!(trained(hidden) == trained(0.0), "{objective}"));
    }
}

#[test]
fn a_mask_must_fit_and_select_something() {
    let Mixed { graph, loss, data } = Mixed::new(10);
    assert_refused!(loss.set_mask(&[false; 10]), Value, "selects nothing");
    assert_refused!(loss.set_weights(&[1.0, -1.0]), Value, "row 1");
    let mut unmasked = trainer(&graph, &data, "");
    assert_refused!(unmasked.add_validation(&loss, &[true; 9]), Shape, "`loss`", "9 flags for 10 rows");
    assert_refused!(unmasked.add_validation(&loss, &[false; 10]), Value, "no row");
    assert_refused!(unmasked.add_validation(&graph.node(0).unwrap(), &[true; 10]), Type, "not a loss");
    assert!(unmasked.curves().is_empty());
    loss.set_mask(&[true; 11]).unwrap();
    assert_refused!(graph.forward(Nested::list(&data)), Shape, "11 flags for 10 rows");
    assert_refused!(try_trainer(&graph, &data, ""), Shape, "11 flags for 10 rows");

    let ranker = super::loss("objective=rank_ndcg");
    ranker.set_query_ids(&[1, 1, 2]).and_then(|()| ranker.set_mask(&[true; 3])).unwrap();
    assert_refused!(
        around(&ranker, 2).forward(Nested::list(&vec![column(&[1.0; 3]); 2])),
        Shape,
        "3 flags for 2 queries"
    );
}

#[test]
fn curves_measure_further_masks_after_each_round() {
    let (Mixed { graph, loss, data }, masks) = (Mixed::new(80), [every(4, 0, 80), every(4, 1, 80)]);
    let mut trainer = trainer(&graph, &data, "");
    masks.iter().for_each(|mask| trainer.add_validation(&loss, mask).unwrap());
    assert_refused!(trainer.watch(1, "auc"), Argument, "`auc`");
    assert_refused!(trainer.keep_best(), State, "no best round");
    trainer.watch(1, "mae").unwrap();
    for round in 0..3 {
        trainer.train(1).unwrap();
        let errors =
            Vec::from_iter(only(graph.predict(Nested::list(&data))).iter().zip(values(&data[2])).map(|(a, b)| a - b));
        let mean =
            |set: usize, power| errors[set..].iter().step_by(4).map(|it| it.abs().powi(power)).sum::<f64>() / 20.0;
        let found = Vec::from_iter(trainer.curves().iter().map(|curve| curve.values[round]));
        assert_close(&found, &[mean(0, 2).sqrt(), mean(0, 1), mean(1, 2).sqrt(), mean(1, 1)], 1e-6);
    }
    let watched = &trainer.curves()[3];
    assert_eq!((watched.set, &watched.metric[..]), (1, "mae"));
    assert!(watched.values.iter().all(|&value| value >= watched.values[trainer.best_round().unwrap() - 1]));
    assert_refused!(trainer.add_validation(&loss, &masks[0]), State, "before training");
}

fn held_out(params: &str) -> (Mixed, Trainer) {
    let mixed = Mixed::new(90);
    mixed.loss.set_mask(&not(&every(3, 0, 90))).unwrap();
    let mut trainer = trainer(&mixed.graph, &mixed.data, params);
    trainer.add_validation(&mixed.loss, &every(3, 0, 90)).unwrap();
    (mixed, trainer)
}

#[test]
fn stopping_early_rolls_every_booster_and_parameter_back_to_one_round() {
    let (stopped, mut trainer) = held_out("early_stopping=4");
    trainer.train(500).unwrap();
    let best = trainer.best_round().unwrap();
    assert_eq!(
        (trainer.stop_reason(), trainer.rounds(), trainer.curves()[0].values.len()),
        (Some(Stop::EarlyStopping), best, best + 4)
    );
    trainer.train(5).unwrap();
    let (plain, mut straight) = held_out("");
    straight.train(best).unwrap();
    assert!(stopped.bytes() == plain.bytes());

    // After going past the best round and back, it goes on as it did the first time.
    straight.train(3).unwrap();
    let (later, curves) = (plain.bytes(), straight.curves().to_vec());
    straight.keep_best().unwrap();
    assert!(stopped.bytes() == plain.bytes());
    straight.train(3).unwrap();
    assert!(plain.bytes() == later && straight.curves() == curves);
    assert_refused!(
        super::trainer(&plain.graph, &plain.data, "early_stopping=2").train(1),
        Parameter,
        "validation mask"
    );
}
