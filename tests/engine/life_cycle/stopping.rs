//! The time limit, and cancelling.

use std::ops::ControlFlow;

use ferroboost::{Booster, Stop, TRAINING_SET};

use crate::boosting::custom::squared_error;
use crate::boosting::{booster, parse, raw, scores, three_classes, validated};
use crate::common::Table;

#[test]
fn a_spent_time_limit_starts_no_more_rounds() {
    let mut booster = booster(&Table::random(1, 200, 3, 9), "time_limit=1e-9");
    booster.train(50).and_then(|()| booster.train(50)).unwrap();
    assert_eq!((booster.rounds(), booster.stop_reason()), (1, Some(Stop::TimeLimit)));
    booster.set_params(&parse("time_limit=1e9")).and_then(|()| booster.train(2)).unwrap();
    assert_eq!((booster.rounds(), booster.stop_reason()), (3, None));
}

#[test]
fn cancelling_from_another_thread_keeps_whole_rounds() {
    let (table, params) = (three_classes(2, 400), "objective=softmax parallel_trees=8 subsample=0.5");
    let mut booster = validated(&table, &table, params);
    let (token, (started, wait)) = (booster.cancel_token(), std::sync::mpsc::channel());
    let signal = |_: &Booster| {
        _ = started.send(());
        ControlFlow::Continue(())
    };
    std::thread::scope(|scope| {
        scope.spawn(move || wait.recv().map(|()| token.cancel()));
        booster.train_with(usize::MAX, signal).unwrap();
    });
    assert_eq!(booster.stop_reason(), Some(Stop::Cancelled));
    assert_eq!(scores(&booster, TRAINING_SET), raw(&booster.model(), &table.x));
    booster.cancel_token().reset();
    booster.train(1).unwrap();
    assert!(booster.model().to_bytes() == table.train(params, booster.rounds()).to_bytes());
}

#[test]
fn a_round_that_is_cancelled_after_its_gradients_is_not_added() {
    for params in ["", "parallel_trees=2", "booster=linear keep_values=true"] {
        let mut booster = booster(&Table::random(3, 200, 3, 9), params);
        let (token, before) = (booster.cancel_token(), scores(&booster, TRAINING_SET));
        booster.set_objective(move |at, out| squared_error(at, out).map(|()| token.cancel()));
        booster.train(3).unwrap();
        assert_eq!((booster.rounds(), scores(&booster, TRAINING_SET)), (0, before));
        let ones = || ndarray::Array2::<f32>::ones((200, 1)).into();
        assert_eq!(booster.train_on(&ones(), &ones()).unwrap(), Some(Stop::Cancelled));
    }
}
