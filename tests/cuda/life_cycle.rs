//! All that reads or changes a booster whose scores are on the device.

use ferroboost::{Booster, Matrix, TRAINING_SET};

use crate::common::Table;
use crate::device::{assert_same, bits, boosters, on};

const PARAMS: &str = "objective=logistic max_leaves=5";

fn table() -> Table {
    Table::random(1, 800, 3, 40).with_classes()
}

#[test]
fn metrics_and_early_stopping_agree() {
    let params = format!("{PARAMS} learning_rate=1.5 early_stopping=2 training_metrics=true");
    let train = table().dataset(None, &params);
    let valid = Table::random(2, 300, 3, 40).with_classes().dataset(Some(&train), &params);
    let mut both = boosters(&train, &params);
    for booster in &mut both {
        booster.add_validation(&valid).unwrap();
        booster.train(100).unwrap();
        assert!(booster.stop_reason() == Some(ferroboost::Stop::EarlyStopping));
    }
    assert_same(&both, &params);
    let [cpu, cuda] = both.map(|booster| bits(booster.curves().iter().flat_map(|curve| &curve.values)));
    assert_eq!(cpu, cuda);
}

#[test]
fn a_booster_moves_between_devices_and_settings() {
    let mut both = boosters(&table().dataset(None, PARAMS), PARAMS);
    for (device, change) in [("cuda", ""), ("cuda", "sampling=gradient subsample=0.5"), ("cpu", ""), ("cuda", "l2=9")] {
        for (booster, device) in both.iter_mut().zip(["cpu", device]) {
            booster.set_params(&on(device, &format!("{PARAMS} {change}"))).unwrap();
            booster.train(2).unwrap();
        }
    }
    assert_same(&both, "moved");
    for booster in &mut both {
        booster.roll_back(3).unwrap();
        booster.train(1).unwrap();
    }
    assert_same(&both, "rolled back");
}

#[test]
fn a_checkpoint_of_one_device_resumes_on_the_other() {
    let data = table().dataset(None, PARAMS);
    let mut both = boosters(&data, PARAMS);
    both.iter_mut().for_each(|booster| booster.train(2).unwrap());
    let resume = |from: &Booster, device| Booster::resume(&from.checkpoint().unwrap(), &data, &[], &on(device, PARAMS));
    let mut crossed = [resume(&both[1], "cpu").unwrap(), resume(&both[0], "cuda").unwrap()];
    crossed.iter_mut().chain(&mut both).for_each(|booster| booster.train(2).unwrap());
    assert_same(&crossed, "resumed");
    assert_eq!(crossed[1].model().to_bytes(), both[0].model().to_bytes());
}

#[test]
fn the_callers_gradients_grow_the_same_trees() {
    let table = table();
    let mut both = boosters(&table.dataset(None, ""), "objective=custom max_leaves=5");
    for booster in &mut both {
        assert!(booster.train(1).unwrap_err().to_string().contains("from the caller"));
        for _ in 0..3 {
            let mut gradients = booster.scores(TRAINING_SET).unwrap().to_owned();
            gradients.iter_mut().zip(&table.labels).for_each(|(score, &label)| *score -= f64::from(label));
            let hessians = gradients.mapv(|gradient| 0.5 + gradient.abs());
            booster.train_on(&Matrix::from(gradients.view()), &Matrix::from(hessians.view())).unwrap();
        }
        assert_eq!(booster.model().forest().trees[2].nodes.len(), 9);
    }
    assert_same(&both, "custom");
}

#[test]
fn boosters_on_several_threads_share_the_device() {
    std::thread::scope(|scope| {
        for seed in 0..3 {
            scope.spawn(move || crate::device::train_both(&Table::random(seed, 600, 3, 40), "max_leaves=6", 3));
        }
    });
}

#[test]
fn what_the_device_lacks_is_named() {
    let table = Table::random(1, 2_000, 2, 900).with_classes().with_queries((0..).map(|row| row / 10));
    for (setting, named) in [
        ("objective=huber", "objective=huber"),
        ("objective=rank_xendcg", "objective=rank_xendcg"),
        ("booster=linear", "booster=linear"),
        ("dropout=0.1", "dropout=0.1"),
        ("average_rounds=true", "average_rounds=true"),
        ("linear_leaves=true", "linear_leaves=true"),
        ("vector_leaves=true", "vector_leaves=true"),
        ("extra_trees=true", "extra_trees=true"),
        ("forced_splits=0:1", "forced_splits="),
        ("increasing=0 monotone_penalty=1", "monotone_penalty=1"),
        ("feature_factors=1,2", "feature_factors="),
        ("split_cost=1", "split_cost=1"),
        ("feature_costs=1,2", "feature_costs="),
        ("feature_row_costs=1,2", "feature_row_costs="),
        ("max_bins=700", "max_bins"),
    ] {
        let data = table.dataset(None, &format!("{setting} keep_values=true"));
        let mut booster = Booster::new(&data, &on("cpu", setting)).unwrap();
        for error in [Booster::new(&data, &on("cuda", setting)).err(), booster.set_params(&on("cuda", setting)).err()] {
            let message = error.expect(setting).to_string();
            assert!(message.contains("device=cuda does not support") && message.contains(named), "{message}");
        }
    }
}
