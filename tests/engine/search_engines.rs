//! What search engines are given, and what they can't be. tests/peers scores the files.

use ferroboost::limits::MAX_SEARCH_ENGINE_DEPTH;
use ferroboost::{Error, Forest, Format, Model, Result, Rule};
use serde_json::{Value, json};

use crate::common::{Table, assert_fails};
use crate::dumps::ladder;

fn export(forest: &Forest, format: Format) -> Result<String> {
    Model::new(forest.clone())?.export_bytes(format).map(|bytes| String::from_utf8(bytes).unwrap())
}

fn parsed(forest: &Forest, format: Format) -> Value {
    serde_json::from_str(&export(forest, format).unwrap()).unwrap()
}

#[track_caller]
fn assert_refused(forest: &Forest, words: &str) {
    for (format, engine) in [(Format::Elasticsearch, "Elasticsearch"), (Format::Solr, "Solr")] {
        let refusal = export(forest, format);
        assert!(matches!(refusal, Err(Error::Unsupported(_))));
        assert_fails(refusal, &[engine, words]);
    }
}

#[test]
fn a_stump_in_each_dialect() {
    let stump = ladder(1, 1, |_, split| (split.rule, split.missing_left) = (Rule::Below(0.75), true));
    let root = json!({
        "nodeid": 0, "depth": 0, "split": "f0", "split_condition": 0.75, "yes": 1, "no": 2, "missing": 1,
        "children": [{"nodeid": 1, "leaf": 1.0}, {"nodeid": 2, "leaf": 2.0}],
    });
    assert_eq!(parsed(&stump, Format::Elasticsearch), json!({"splits": [{"nodeid": 0, "leaf": 0.5}, root]}));

    let root = json!({
        "feature": "f0", "threshold": "0.7499989", "missing": "left",
        "left": {"value": "1.0"}, "right": {"value": "2.0"},
    });
    let trees = json!([{"weight": "1", "root": {"value": "0.5"}}, {"weight": "1", "root": root}]);
    assert_eq!(parsed(&stump, Format::Solr)["params"], json!({"isNullSameAsZero": false, "trees": trees}));
}

#[test]
fn a_ranker_of_ours_keeps_its_size() {
    let table = Table::random(1, 2_000, 6, 50).with_classes().with_queries((0..).map(|row| row / 20));
    let model = table.train("objective=rank_ndcg", 10);
    let leaves = export(model.forest(), Format::Elasticsearch).unwrap().matches("\"leaf\"").count();
    assert_eq!(leaves, model.forest().summary().leaves + 1);
}

#[test]
fn sets_on_one_feature_stay_small_but_on_many_are_refused() {
    let sets = |features: usize| {
        ladder(features, 20, |level, split| {
            (split.feature, split.rule) = (level % features, Rule::In([level as i64, level as i64 + 50].into()))
        })
    };
    // The 40 codes, the 41 gaps around them, and the starting score.
    assert_eq!(export(&sets(1), Format::Solr).unwrap().matches("\"value\"").count(), 82);
    assert_refused(&sets(20), "category sets");
}

#[test]
fn depth_has_a_limit() {
    assert!(export(&ladder(1, MAX_SEARCH_ENGINE_DEPTH, |_, _| {}), Format::Elasticsearch).is_ok());
    for levels in [MAX_SEARCH_ENGINE_DEPTH + 1, 100_000] {
        assert_refused(&ladder(1, levels, |_, _| {}), "tree 0 passes the limit of 256 levels");
    }
}

#[test]
fn what_the_engines_lack_is_refused_by_name() {
    let refused = |spoil: fn(&mut Forest), words| {
        let mut forest = ladder(2, 0, |_, _| {});
        spoil(&mut forest);
        assert_refused(&forest, words);
    };
    refused(|forest| forest.starting_scores.push(0.0), "2 outputs");
    refused(|forest| forest.coefficients = vec![1.0; 2], "linear model");
    refused(|forest| forest.feature_names = ["a".into(), "a".into()].into(), "two are named \"a\"");
    refused(|forest| forest.trees[0].nodes[0].value = 1e39, "1e39");
    refused(
        |forest| {
            let formula = json!({"Linear": [{"constant": 0.0, "terms": [[1, 2.0]]}]});
            forest.trees[0].leaves = serde_json::from_value(formula).unwrap();
        },
        "tree 0 has linear leaves",
    );
}
