//! Continuing a model, and rolling back.

use ferroboost::{Booster, Format, Model, Refit, TRAINING_SET};

use super::modes;
use crate::boosting::custom::squared_error;
use crate::boosting::{booster, clicks, parse, raw, rmse, scores, three_classes, validated};
use crate::common::{Table, assert_close, assert_fails};

#[test]
fn continuing_a_saved_model_equals_never_stopping() {
    for (table, _, params, _) in modes().into_iter().filter(|mode| mode.3) {
        let saved = Model::from_bytes(&table.train(params, 5).to_bytes()).unwrap();
        let mut booster = Booster::continuing(&saved, &table.dataset(None, params), None, &parse(params)).unwrap();
        booster.train(5).unwrap();
        assert!(booster.model().to_bytes() == table.train(params, 10).to_bytes(), "{params}");
    }
}

#[test]
fn any_model_goes_on_from_values_that_are_kept_or_given() {
    let (old, new, valid) =
        (Table::random(1, 500, 4, 900), Table::random(2, 500, 4, 900), Table::random(3, 200, 4, 900));
    for format in [Format::Native, Format::Lightgbm, Format::XgboostJson] {
        let model = Model::from_bytes(&old.train("", 4).export_bytes(format).unwrap()).unwrap();
        let (bare, params) = (new.dataset(None, ""), parse(""));
        assert_fails(Booster::continuing(&model, &bare, None, &params), &["bins", "keep_values=true"]);
        let mut kept = Booster::continuing(&model, &new.dataset(None, "keep_values=true"), None, &params).unwrap();
        let mut given = Booster::continuing(&model, &bare, Some(&new.x.view().into()), &params).unwrap();
        assert_fails(given.add_validation(&valid.dataset(Some(&bare), "")), &["keep_values=true"]);
        given.add_validation_with_values(&valid.dataset(Some(&bare), ""), Some(&valid.x.view().into())).unwrap();
        kept.train(5).and_then(|()| given.train(8)).and_then(|()| given.roll_back(3)).unwrap();

        let longer = given.model();
        assert!(longer.to_bytes() == kept.model().to_bytes() && longer.forest().rounds() == 9);
        assert!(longer.forest().trees[..4] == model.forest().trees && rmse(&longer, &new) < 0.9 * rmse(&model, &new));
        assert_eq!((scores(&given, TRAINING_SET), scores(&given, 0)), (raw(&longer, &new.x), raw(&longer, &valid.x)));
        let exported = Model::from_bytes(&longer.export_bytes(format).unwrap()).unwrap();
        assert_close(&raw(&exported, &valid.x), &raw(&longer, &valid.x), 1e-5);
    }
}

#[test]
fn every_release_of_the_peers_can_be_continued_and_refitted() {
    let files = ["lightgbm", "xgboost"]
        .into_iter()
        .flat_map(|peer| std::fs::read_dir(format!("tests/fixtures/{peer}")).unwrap());
    let mut continued = 0;
    for (path, model) in
        files.map(|file| file.unwrap().path()).filter_map(|path| Some((path.clone(), Model::load(path).ok()?)))
    {
        let forest = model.forest();
        let table = Table::random(8, 200, forest.features, 9);
        let (outputs, averages) = (forest.outputs(), forest.averages_rounds);
        let (data, params) = (
            table.dataset(None, "keep_values=true"),
            parse(&format!("objective=custom outputs={outputs} average_rounds={averages}")),
        );

        let mut booster = Booster::continuing(&model, &data, None, &params).unwrap();
        assert_eq!(scores(&booster, TRAINING_SET), raw(&model, &table.x), "{path:?}");
        booster.set_objective(squared_error);
        booster.train(2).unwrap();
        let longer = Model::from_bytes(&booster.model().to_bytes()).unwrap();
        assert_eq!(
            (longer.forest().rounds(), scores(&booster, TRAINING_SET)),
            (forest.rounds() + 2, raw(&longer, &table.x)),
            "{path:?}"
        );
        if forest.coefficients.is_empty() {
            let kept = Refit::new(&data, &params, 1.0).with_objective(squared_error).apply(&model).unwrap();
            assert_close(&raw(&kept, &table.x), &raw(&model, &table.x), 1e-9);
        }
        continued += 1;
    }
    assert!(continued >= 25, "{continued}");
}

/// Whatever is decided about the bins, the scores must be the model's.
#[test]
fn bins_are_trusted_only_where_they_decide_every_split() {
    let (mut by_bins, mut refused) = (0, 0);
    for seed in 0..40 {
        let levels = |shift: u64| 5 + ((seed + shift) % 3) as i32;
        let (old, new) = (Table::random(seed, 200, 3, levels(0)), Table::random(seed + 50, 60, 3, levels(seed / 3)));
        let params = ["", "categorical=0,1", "categorical=0 min_bin_rows=11", "max_bins=4"][seed as usize % 4];
        let model = old.train(&format!("max_leaves=4 {}", params.replace("=11", "=1")), 2);
        match Booster::continuing(&model, &new.dataset(None, params), None, &parse("")) {
            Ok(booster) => {
                assert_eq!(scores(&booster, TRAINING_SET), raw(&model, &new.x));
                by_bins += 1;
            }
            Err(_) => refused += 1,
        }
    }
    assert!(by_bins >= 8 && refused >= 8, "{by_bins} {refused}");
}

#[test]
fn a_model_that_does_not_suit_the_training_is_refused() {
    let table = clicks(4, 200);
    let (model, data) = (table.train("objective=logistic", 1), table.dataset(None, ""));
    let go_on = |model: &Model, params: &str| Booster::continuing(model, &data, None, &parse(params));
    assert_fails(go_on(&model, ""), &["`logistic`", "objective=squared_error"]);
    assert_fails(go_on(&model, "objective=logistic average_rounds=true"), &["average_rounds=true"]);
    assert_fails(go_on(&three_classes(5, 90).train("objective=softmax", 1), "objective=logistic"), &["3 outputs"]);
    assert_fails(go_on(&Table::random(6, 50, 2, 9).train("", 1), ""), &["4 columns", "on 2"]);
    let debiased = table.train("objective=rank_ndcg debias=pairwise", 1);
    assert_fails(go_on(&debiased, "objective=rank_ndcg debias=additive"), &["debias=pairwise", "debias=additive"]);
    let narrow = ndarray::Array2::<f32>::zeros((200, 3)).into();
    assert_fails(Booster::continuing(&model, &data, Some(&narrow), &parse("objective=logistic")), &["[200, 3]"]);

    let named = |names: [&str; 4]| {
        let mut data = data.clone();
        data.set_feature_names(&names).map(|()| data).unwrap()
    };
    let model = crate::common::train(&named(["a", "b", "c", "d"]), "", 1);
    assert_fails(Booster::continuing(&model, &named(["a", "c", "b", "d"]), None, &parse("")), &["column 1", "\"c\""]);
}

#[test]
fn rolling_back_equals_never_having_trained() {
    for (train, valid, params, _) in modes().into_iter().filter(|mode| !mode.2.contains("booster=linear")) {
        let [mut back, mut straight] = [(); 2].map(|()| validated(&train, &valid, params));
        back.train(9).and_then(|()| back.roll_back(back.rounds() - 4)).and_then(|()| straight.train(4)).unwrap();
        for _ in 0..2 {
            assert!(back.model().to_bytes() == straight.model().to_bytes(), "{params}");
            assert!(back.curves() == straight.curves() && back.best_round() == straight.best_round(), "{params}");
            assert!([TRAINING_SET, 0].iter().all(|&set| scores(&back, set) == scores(&straight, set)), "{params}");
            back.train(3).and_then(|()| straight.train(3)).unwrap();
        }
    }
    assert_fails(booster(&Table::random(7, 50, 2, 9), "").roll_back(1), &["1 rounds", "trained 0"]);
}
