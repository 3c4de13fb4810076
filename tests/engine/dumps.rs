//! Trees as text, JSON and Graphviz, and the summary. tests/peers reads them with other programs.

use ferroboost::{DumpStyle, Forest, Leaves, Model, Origin, Reading, Rule, Split};
use serde_json::{Value, json};

use crate::common::{MEANS, Table, assert_fails};

/// One tree of `levels` splits, each the right child of the last, as `change` leaves them. A node's value is its place.
pub fn ladder(features: usize, levels: usize, change: impl Fn(usize, &mut Split)) -> Forest {
    let mut forest = Table::runs(&[(4, 0.0, 0.0), (4, 1.0, 1.0)]).train(MEANS, 1).forest().clone();
    let root = forest.trees[0].nodes[0].clone();
    let node = |at: usize| {
        let mut node = root.clone();
        (node.id, node.value) = (at as u32, at as f64);
        node.split.take_if(|_| at % 2 == 1 || at == 2 * levels);
        if let Some(split) = &mut node.split {
            (split.rule, split.missing_left) = (Rule::AtMost(at as f64), false);
            (split.children, split.gain) = ([at + 1, at + 2], 1.5);
            change(at / 2, split);
        }
        node
    };
    (forest.features, forest.trees[0].nodes) = (features, (0..=2 * levels).map(node).collect());
    Model::new(forest).unwrap().forest().clone()
}

fn named() -> Forest {
    let mut forest = ladder(2, 2, |level, split| {
        (split.feature, split.missing_left) = (level, level == 0);
        (split.reading, split.rule) = match level {
            0 => (Reading::ZeroAsMissing, Rule::Below(0.1)),
            _ => (Reading::Truncated, Rule::NotIn([-1, 0, 1].into())),
        };
    });
    forest.feature_names = ["a \"b\"\n\0".into(), "किराया's".into()].into();
    forest.category_names.insert(1, ["R&D\\N".into()].into());
    forest
}

#[test]
fn the_outline_shows_rules_names_and_missing_values() {
    let expected = r#"tree 0: round 0, output 0
split 0: "a \"b\"\n\0" < 0.1 (gain 1.5, cover 8)
  yes, zero or missing -> leaf 1: 1 (cover 8)
  no -> split 2: trunc("किराया's") not in {-1, "R&D\\N", 1} (gain 1.5, cover 8)
    yes -> leaf 3: 3 (cover 8)
    no or missing -> leaf 4: 4 (cover 8)
"#;
    assert_eq!(named().dump_tree(0, DumpStyle::Text).unwrap(), expected);
}

#[test]
fn the_graph_escapes_what_graphviz_would_expand() {
    let graph = named().dump_tree(0, DumpStyle::Dot).unwrap();
    for part in [r#"\n\"a \\\"b\\\"\\n\\0\" < 0.1\n"#, r#"\"R&amp;D\\\\N\""#, r#"n2 -> n4 [label=" no or missing "]"#] {
        assert!(graph.contains(part), "{graph} lacks {part}");
    }
}

#[test]
fn leaves_show_their_vectors_and_formulas() {
    let mut forest = ladder(2, 0, |_, _| {});
    let formula = json!({"Linear": [{"constant": 0.1 + 0.2, "terms": [[1, -2e-9], [0, 3.0]]}]});
    forest.trees[0].leaves = serde_json::from_value(formula).unwrap();
    let expected = "leaf 0: 0.30000000000000004 - 2e-9 * f1 + 3 * f0, or 0 if one is missing (cover 8)\n";
    assert!(forest.dump_tree(0, DumpStyle::Text).unwrap().ends_with(expected));

    (forest.origin, forest.trees[0].leaves) = (Origin::Xgboost, Leaves::Vectors([0.1f32.into(), 1e300].into()));
    let expected = "tree 0: round 0, every output\nleaf 0: [0.1, 1e300] (cover 8)\n";
    assert_eq!(forest.dump_tree(0, DumpStyle::Text).unwrap(), expected);
}

#[test]
fn json_has_words_for_numbers_that_are_not_finite() {
    let forest = ladder(1, 1, |_, split| (split.rule, split.gain) = (Rule::AtMost(f64::NEG_INFINITY), f64::NAN));
    let root = json!({
        "id": 0, "feature": 0, "reading": "exact", "rule": "<=", "threshold": "-Infinity",
        "missing": "right", "left": 1, "right": 2, "gain": "NaN", "cover": 8.0,
    });
    let leaf = |id: u8| json!({"id": id, "value": f64::from(id), "cover": 8.0});
    let dump: Value = serde_json::from_str(&forest.dump_tree(0, DumpStyle::Json).unwrap()).unwrap();
    assert_eq!(dump, json!({"tree": 0, "round": 0, "output": 0, "nodes": [root, leaf(1), leaf(2)]}));
}

#[test]
fn a_very_deep_tree_has_short_lines() {
    let forest = ladder(1, 100_000, |_, _| {});
    let [text, json, dot] = ["text", "json", "dot"].map(|style| forest.dump_tree(0, style.parse().unwrap()).unwrap());
    for dump in [&text, &json, &dot] {
        assert!(dump.len() < 150 * 200_000);
    }
    assert!(text.ends_with("[depth 100000] no or missing -> leaf 200000: 200000 (cover 8)\n"));
    assert_eq!(serde_json::from_str::<Value>(&json).unwrap()["nodes"][199_998]["right"], 200_000);
    assert_eq!(forest.summary().greatest_depth, 100_000);
}

#[test]
fn a_wrong_tree_or_style_is_named() {
    assert_fails(named().dump_tree(1, DumpStyle::Text), &["no tree 1", "has 1"]);
    assert_fails("svg".parse::<DumpStyle>(), &["style", "svg", "text, json, dot"]);
}

#[test]
fn the_summary_counts_the_forest() {
    let mut forest = named();
    forest.category_names.clear();
    forest.attributes.insert("note".into(), "\"".into());
    let expected = json!({
        "origin": "ferroboost", "objective": "squared_error", "link": "identity", "averages_rounds": false,
        "features": 2, "categorical_features": [1], "outputs": 1, "rounds": 1, "trees": 1, "leaves": 3,
        "greatest_depth": 2, "leaf_kind": "constant", "coefficients": 0, "attributes": {"note": "\""},
    });
    assert_eq!(serde_json::from_str::<Value>(&forest.summary().to_json()).unwrap(), expected);
}
