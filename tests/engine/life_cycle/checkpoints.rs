//! Resuming equals never stopping.

use ferroboost::{Booster, Checkpoint, Dataset, TRAINING_SET};

use super::modes;
use crate::boosting::custom::{absolute_error, squared_error};
use crate::boosting::{booster, clicks, parse, scores, validated};
use crate::common::{Table, assert_fails};

fn bytes(booster: &Booster) -> Vec<u8> {
    booster.checkpoint().unwrap().to_bytes().unwrap()
}

fn datasets(train: &Table, valid: &Table, params: &str) -> [Dataset; 2] {
    let train = train.dataset(None, params);
    [train.clone(), valid.dataset(Some(&train), params)]
}

fn resume(bytes: &[u8], [train, valid]: &[Dataset; 2]) -> ferroboost::Result<Booster> {
    let checkpoint = Checkpoint::from_bytes(bytes)?;
    Booster::resume(&checkpoint, train, &[valid], checkpoint.params())
}

#[test]
fn resuming_at_any_round_equals_never_stopping() {
    for (train, valid, params, _) in modes() {
        let mut straight = validated(&train, &valid, params);
        straight.train(10).unwrap();
        let elsewhere = datasets(&train, &valid, &format!("{params} page_rows=70"));
        let mut stopping = validated(&train, &valid, &format!("{params} threads=3 simd=portable"));
        for rounds in [0, 1, 4, 5] {
            stopping.train(rounds).unwrap();
            stopping = resume(&bytes(&stopping), &elsewhere).unwrap();
        }
        assert!(stopping.model().to_bytes() == straight.model().to_bytes(), "{params}");
        assert!(bytes(&stopping) == bytes(&straight) && stopping.stop_reason() == straight.stop_reason(), "{params}");
    }
}

#[test]
fn one_seed_gives_one_sampled_model_on_any_number_of_threads() {
    let table = Table::random(1, 5_000, 10, 500);
    let [one, two, seven] =
        [1, 2, 7].map(|threads| table.train(&format!("subsample=0.5 threads={threads}"), 20).to_bytes());
    assert!(one == two && one == seven);
}

#[test]
fn changed_parameters_and_earlier_rounds_survive_a_file() {
    let (train, valid) = (Table::random(2, 300, 4, 20), Table::random(3, 300, 4, 20));
    let (sets, folder) = (datasets(&train, &valid, ""), tempfile::tempdir().unwrap());
    let mut straight = validated(&train, &valid, "dropout=0.5");
    straight.train(4).and_then(|()| straight.set_params(&parse("max_leaves=4 subsample=0.7"))).unwrap();
    straight.train(2).and_then(|()| straight.checkpoint()?.save(folder.path().join("state"))).unwrap();
    let checkpoint = Checkpoint::load(folder.path().join("state")).unwrap();
    assert_eq!((checkpoint.rounds(), checkpoint.params()), (6, straight.params()));
    let mut resumed = Booster::resume(&checkpoint, &sets[0], &[&sets[1]], checkpoint.params()).unwrap();
    for booster in [&mut straight, &mut resumed] {
        booster.roll_back(3).and_then(|()| booster.train(4)).unwrap();
    }
    assert!(bytes(&resumed) == bytes(&straight));
}

#[test]
fn a_new_learning_rate_reaches_the_loss_as_it_does_on_resuming() {
    // The limit on a step, which so rare a class meets, follows the learning rate.
    let table = Table::runs(&[(980, 0.0, 0.0), (20, 1.0, 1.0)]);
    let mut straight = validated(&table, &table, "objective=logistic learning_rate=0.01");
    straight.train(1).and_then(|()| straight.set_params(&parse("objective=logistic learning_rate=1"))).unwrap();
    let mut resumed = resume(&bytes(&straight), &datasets(&table, &table, "")).unwrap();
    straight.train(1).and_then(|()| resumed.train(1)).unwrap();
    assert!(bytes(&resumed) == bytes(&straight));
}

#[test]
fn a_continued_model_resumes_without_the_values_that_it_was_given() {
    let (model, new) = (Table::random(4, 300, 4, 900).train("", 3), Table::random(5, 300, 4, 900));
    let (data, params) = (new.dataset(None, ""), parse("subsample=0.5"));
    let mut straight = Booster::continuing(&model, &data, Some(&new.x.view().into()), &params).unwrap();
    straight.train(2).unwrap();
    let mut resumed =
        Booster::resume(&Checkpoint::from_bytes(&bytes(&straight)).unwrap(), &data, &[], &params).unwrap();
    straight.train(2).and_then(|()| resumed.train(2)).unwrap();
    assert!(resumed.model().to_bytes() == straight.model().to_bytes());
}

#[test]
fn the_callers_own_functions_must_be_given_again() {
    let table = Table::random(6, 300, 4, 20);
    let mut straight = validated(&table, &table, "early_stopping=9");
    straight.set_objective(squared_error);
    straight.add_metric("mine", false, absolute_error).and_then(|()| straight.watch(0, "mine")).unwrap();
    straight.train(2).unwrap();
    let mut resumed = resume(&bytes(&straight), &datasets(&table, &table, "")).unwrap();
    assert_fails(resumed.train(1), &["`mine`", "again"]);
    assert_fails(resumed.add_metric("mine", true, absolute_error), &["higher_is_better=false"]);
    resumed.add_metric("mine", false, absolute_error).and_then(|()| resumed.watch(0, "mine")).unwrap();
    assert_fails(resumed.train(1), &["objective", "again"]);
    resumed.set_objective(squared_error);
    straight.train(2).and_then(|()| resumed.train(2)).unwrap();
    assert!(bytes(&resumed) == bytes(&straight));
}

#[test]
fn a_checkpoint_that_does_not_belong_to_the_data_is_refused() {
    let (train, valid, params) =
        (Table::random(7, 300, 4, 20), Table::random(8, 100, 4, 20), "linear_leaves=true keep_values=true");
    let mut booster = validated(&train, &valid, params);
    booster.train(2).unwrap();
    let (stored, checkpoint) = (bytes(&booster), booster.checkpoint().unwrap());
    let (mut relabelled, mut nudged) = (train.clone(), valid.clone());
    relabelled.labels[299] += 1.0;
    nudged.x.mapv_inplace(|value| value * 1.001);
    assert_fails(resume(&stored, &datasets(&relabelled, &valid, params)), &["does not belong", "training set"]);
    assert_fails(resume(&stored, &datasets(&train.clone().with_weights(1.0), &valid, params)), &["training set"]);
    assert_fails(resume(&stored, &datasets(&train, &train, params)), &["does not belong", "validation set 0"]);
    assert_fails(resume(&stored, &datasets(&train, &nudged, params)), &["validation set 0", "other values"]);
    let [train, valid] = datasets(&train, &valid, params);
    assert_fails(Booster::resume(&checkpoint, &train, &[], checkpoint.params()), &["1 validation sets"]);
    assert_fails(
        Booster::resume(&checkpoint, &train, &[&valid], &parse("objective=logistic")),
        &["objective=logistic"],
    );
    assert_fails(Checkpoint::from_bytes(&booster.model().to_bytes()), &["not a ferroboost checkpoint"]);
}

#[test]
fn no_damage_to_a_checkpoint_crashes_training() {
    let (table, params) =
        (clicks(9, 40), "objective=rank_ndcg debias=additive debias_positions=2 dropout=0.9 max_leaves=2");
    let mut booster = validated(&table, &table, &format!("{params} min_leaf_rows=3 early_stopping=5"));
    booster.train(3).unwrap();
    let (stored, sets) = (bytes(&booster), datasets(&table, &table, ""));
    assert!((0..stored.len()).all(|len| Checkpoint::from_bytes(&stored[..len]).is_err()));
    let (end, mut accepted) = (stored.len() - 4, 0);
    for (at, change) in (20..end).flat_map(|at| [1, 2, 0x7f, 0xff].map(|change| (at, change))) {
        // With a checksum to match, so that only the checks of its content stand in the way.
        let mut damaged = stored[..end].to_vec();
        damaged[at] = damaged[at].wrapping_add(change);
        damaged.extend(crc32fast::hash(&damaged).to_le_bytes());
        if let Ok(mut booster) = resume(&damaged, &sets) {
            accepted += usize::from(booster.train(1).and_then(|()| booster.roll_back(2)).is_ok());
            booster.model();
        }
    }
    assert!((1..2 * end).contains(&accepted));
}

#[test]
fn a_version_1_file_resumes() {
    let rows = 0..120u32;
    let x = ndarray::Array2::from_shape_fn((120, 2), |(row, col)| ((row * (7 + 4 * col)) % 23) as f64);
    let labels = rows.clone().map(|row| f32::from((row * 7 % 23 + row % 5) > 14)).collect();
    let table = Table::new(x, labels).with_queries(rows.map(|row| u64::from(row / 10)));
    let params = "objective=rank_ndcg debias=pairwise subsample=0.7 dropout=0.5 max_leaves=3 min_leaf_rows=5 training_metrics=true";
    let mut straight = booster(&table, params);
    straight.train(4).unwrap();
    let checkpoint = Checkpoint::load("tests/fixtures/checkpoint-v1.ferro").unwrap();
    let mut resumed = Booster::resume(&checkpoint, &table.dataset(None, ""), &[], checkpoint.params()).unwrap();
    straight.train(3).and_then(|()| resumed.train(3)).unwrap();
    assert!(resumed.model().to_bytes() == straight.model().to_bytes() && resumed.curves() == straight.curves());
    assert_eq!(scores(&resumed, TRAINING_SET), scores(&straight, TRAINING_SET));
}
