//! Settings that are malformed, or at odds with the data or with each other.

use ferroboost::{Booster, Params};

use crate::common::{Table, assert_fails, predict};

#[test]
fn each_mistake_is_named() {
    let mut table = Table::random(1, 100, 4, 5);
    table.x.column_mut(3).fill(1.0);
    let data = table.dataset(None, "categorical=2");
    let cases: &[(&str, &[&str])] = &[
        ("colsample_node=0", &["colsample_node=0", "above 0"]),
        ("max_step=-1", &["max_step=-1"]),
        ("feature_weights=1,1,1", &["`feature_weights`", "3", "4"]),
        ("feature_weights=1,-1,1,1", &["`feature_weights`", "at least 0"]),
        ("feature_weights=0,0,0,0", &["`feature_weights`", "every column"]),
        ("feature_factors=1,1,1,nan", &["`feature_factors`"]),
        ("feature_costs=1", &["`feature_costs`", "4 columns"]),
        ("feature_row_costs=1,1,1,1,1", &["`feature_row_costs`", "4 columns"]),
        ("increasing=4", &["`increasing`", "column 4"]),
        ("increasing=0,1 decreasing=1", &["column 1", "`increasing`", "`decreasing`"]),
        ("decreasing=2", &["column 2", "`decreasing`", "`categorical`"]),
        ("interactions=0+,1", &["`interactions`", "joined by +"]),
        ("interactions=0,,1", &["`interactions`"]),
        ("interactions=0+7", &["`interactions`", "column 7"]),
        ("forced_splits=0", &["`forced_splits`", "LR3:0.5"]),
        ("forced_splits=X0:1", &["`forced_splits`"]),
        ("forced_splits=0:nan", &["`forced_splits`"]),
        ("forced_splits=9:1", &["`forced_splits`", "column 9"]),
        ("forced_splits=3:1", &["3:1", "constant"]),
        ("forced_splits=2:77", &["2:77", "category"]),
        ("forced_splits=0:1,1:0", &["1:0", "same node"]),
        ("forced_splits=0:1,LR1:0", &["LR1:0", "not forced"]),
        ("forced_splits=L0:1", &["L0:1", "not forced"]),
        ("forced_splits=0:1,L1:0 max_leaves=2", &["`forced_splits`", "`max_leaves`"]),
        ("forced_splits=0:1,L1:0 max_depth=1", &["L1:0", "`forced_splits`", "`max_depth`"]),
        ("forced_splits=0:1,L1:0 interactions=0+2", &["L1:0", "`forced_splits`", "`interactions`"]),
        ("forced_splits=0:1 feature_factors=0,1,1,1", &["`forced_splits`", "`feature_factors`"]),
        ("forced_splits=0:1 interactions=1 ungrouped_features=unused", &["`forced_splits`", "ungrouped_features"]),
    ];
    for (text, words) in cases {
        assert_fails(text.parse::<Params>().and_then(|params| Booster::new(&data, &params)), words);
    }
}

#[test]
fn groups_and_forced_splits_are_spelled_as_they_are_read() {
    let params: Params = "interactions=0+3,2 forced_splits=0:-1.5,LR12:7".parse().unwrap();
    let spelled = params.spelled();
    assert!(spelled.contains(&("interactions", "0+3,2".into())));
    assert!(spelled.contains(&("forced_splits", "0:-1.5,LR12:7".into())));
    assert_eq!(params.splits.forced_splits[1].path, [false, true]);
}

#[test]
fn extreme_settings_and_data_train_finite_models() {
    let settings = [
        "max_step=1e-320",
        "max_step=1e308 l1=1e308 increasing=0",
        "path_smoothing=1e308 l2=1e308",
        "path_smoothing=1e-320 l2=0 min_leaf_hessian=0",
        "increasing=0 monotone_penalty=1e308 monotone_method=neighbours",
        "colsample_tree=1e-300 colsample_level=1e-300 colsample_node=1e-300 feature_weights=1e-320,1e308,1",
        "split_cost=1e308 feature_costs=1e308,0,1e308 feature_row_costs=1e308,1e308,0",
        "feature_factors=1e9,1e-320,1 extra_trees=true categorical=2",
    ];
    let (plain, mut constant) = (Table::random(1, 200, 3, 9), Table::random(2, 50, 3, 9));
    constant.x.fill(f64::NAN);
    let huge = Table::new(plain.x.clone(), plain.labels.iter().map(|label| label * 1e37).collect());
    for table in [plain.clone().with_weights(15.0), plain.select(&[0]), constant, huge] {
        for params in settings {
            let model = table.train(&format!("min_leaf_rows=1 {params}"), 3);
            assert!(predict(&model, &table.x).iter().all(|score| score.is_finite()), "{params}");
            assert!(model.forest().trees.iter().flat_map(|tree| tree.splits()).all(|split| split.gain.is_finite()));
        }
    }
}
