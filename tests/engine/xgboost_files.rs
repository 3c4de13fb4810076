//! XGBoost's files: those of old releases load, damaged ones don't, and ours convert. tests/peers has the rest.
//!
//! Each fixture is named for the release that trained it, for two rounds on made-up data. predictions.txt has what that
//! release predicts for `probes`.

use ferroboost::{Error, Forest, Format, Formula, Leaves, Link, Model, Reading, Rule};
use ndarray::{Array2, arr2};
use proptest::prelude::RngExt;

use crate::common::{Table, assert_close, assert_fails, column, predict, rng};

const FORMATS: [Format; 2] = [Format::XgboostJson, Format::XgboostUbjson];

/// Node 4 is the parent of nodes 1 and 2, and nodes 5 and 6 are pruned.
const SMALL: &str = r#"{"learner":{"attributes":{"best_iteration":"0"},"feature_names":["a","b"],
"gradient_booster":{"name":"gbtree","model":{"gbtree_model_param":{"num_trees":"1"},"iteration_indptr":[0,1],
"tree_info":[0],"weight_drop":[5E-1],"cats":{"enc":[{"offsets":[],"values":[]},{"offsets":[0,1,2],"values":[120,121]}]},
"trees":[{"id":0,"tree_param":{"num_nodes":"7","size_leaf_vector":"1"},
"left_children":[3,-1,-1,-1,1,-1,-1],"right_children":[4,-1,-1,-1,2,-1,-1],
"split_indices":[0,0,0,0,1,2147483647,2147483647],"split_conditions":[1.5E0,2E0,4E0,8E0,NaN,0E0,0E0],
"default_left":[1,0,0,0,0,1,1],"split_type":[0,0,0,0,1,0,0],
"categories_nodes":[4],"categories_segments":[0],"categories_sizes":[2],"categories":[0,3],
"loss_changes":[9E0,0E0,0E0,0E0,Infinity,0E0,0E0],"sum_hessian":[8E0,1E0,3E0,4E0,4E0,0E0,0E0]}]}},
"learner_model_param":{"base_score":"[1E1]","num_class":"0","num_feature":"2"},
"objective":{"name":"reg:squarederror"}},"version":[3,4,1]}"#;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("tests/fixtures/xgboost/{name}")).unwrap()
}

fn probes() -> Array2<f64> {
    let nan = f64::NAN;
    arr2(&[[0.0, 0.0, 0.0], [-1.5, 0.75, 1.0], [1.25, nan, 4.0], [0.5, -1.0, nan], [nan, 2.0, 3.0], [-0.25, 0.25, 5.0]])
}

fn load(text: &str) -> ferroboost::Result<Model> {
    Model::from_bytes(text.as_bytes())
}

#[track_caller]
fn edited(text: &str, from: &str, to: &str) -> ferroboost::Result<Model> {
    assert!(text.contains(from), "{from}");
    load(&text.replacen(from, to, 1))
}

fn changed(model: &Model, change: impl FnOnce(&mut Forest)) -> Model {
    let mut forest = model.forest().clone();
    change(&mut forest);
    Model::new(forest).unwrap()
}

fn converted(model: &Model, format: Format) -> Model {
    Model::from_bytes(&model.export_bytes(format).unwrap()).unwrap()
}

/// A tree in which each split has a leaf on its left.
fn ladder(splits: usize) -> Model {
    let list = |key, of: &dyn Fn(usize) -> String| {
        format!("\"{key}\":[{}]", Vec::from_iter((0..=2 * splits).map(of)).join(","))
    };
    let child = |id, offset| if id % 2 == 0 && id < 2 * splits { format!("{}", id + offset) } else { "-1".into() };
    let mut lists = vec![list("left_children", &|id| child(id, 1)), list("right_children", &|id| child(id, 2))];
    lists.push(list("split_conditions", &|id| format!("{}", id / 2 + 1)));
    lists
        .extend(["split_indices", "default_left", "loss_changes", "sum_hessian"].map(|key| list(key, &|_| "0".into())));
    let (before, after) = (SMALL.find("\"left_children").unwrap(), SMALL.find("}]}},").unwrap());
    let text = [&SMALL[..before], &lists.join(","), &SMALL[after..]].concat();
    edited(&text, "\"7\"", &format!("\"{}\"", 2 * splits + 1)).unwrap()
}

#[test]
fn each_release_s_models_predict_as_they_did() {
    let listed = String::from_utf8(fixture("predictions.txt")).unwrap();
    assert_eq!(listed.lines().count(), 20);
    for (name, expected) in listed.lines().map(|line| line.split_once(' ').unwrap()) {
        let model = Model::from_bytes(&fixture(name)).unwrap();
        assert_eq!(model.forest().rounds(), if name.contains("linear") { 0 } else { 2 }, "{name}");
        for model in FORMATS.map(|format| converted(&model, format)).iter().chain([&model]) {
            let found = predict(model, &probes());
            assert_eq!(found.len(), expected.split(' ').count(), "{name}");
            for (found, expected) in found.iter().zip(expected.split(' ').map(|text| text.parse::<f64>().unwrap())) {
                assert!((found / expected - 1.0).abs() < 1e-5, "{name} gives {found}, not {expected}");
            }
        }
    }
}

#[test]
fn a_double_just_under_a_threshold_is_rounded_up_to_it() {
    assert!(0.671 < f64::from(0.671f32));
    let model = Model::from_bytes(&fixture("3.4.1-step.json")).unwrap();
    assert_eq!(predict(&model, &column(&[0.671, 0.671f32.next_down().into()])), [1.0, 0.0]);
}

#[test]
fn a_threshold_is_rounded_once() {
    // As a double it lies halfway between 1 and the next f32, and would then round down.
    let model = edited(SMALL, "1.5E0", "1.00000005960464477539062500001").unwrap();
    assert_eq!(model.forest().trees[0].splits().next().unwrap().rule, Rule::Below(1f32.next_up()));
}

#[test]
fn nodes_are_put_in_order_and_keep_their_ids() {
    let model = load(SMALL).unwrap();
    let nodes = model.forest().trees[0].nodes.iter().map(|node| (node.id, node.value));
    assert_eq!(Vec::from_iter(nodes), [(0, 2.875), (3, 4.0), (4, 1.75), (1, 1.0), (2, 2.0)]);
    let x = arr2(&[[1.0, 0.0], [2.0, 0.9], [2.0, -0.5], [2.0, 2.999_999_999], [2.0, 4_294_967_299.0], [2.0, f64::NAN]]);
    assert_eq!(predict(&model, &x), [14.0, 12.0, 11.0, 12.0, 11.0, 12.0]);
    assert_eq!(model.forest().category_code(1, "y").unwrap(), 1.0);
    assert_eq!(model.forest().attributes["best_iteration"], "0");
}

#[test]
fn a_tree_may_be_very_deep() {
    let model = ladder(100_000);
    for model in [&model, &converted(&model, Format::XgboostUbjson)] {
        assert_eq!(predict(model, &arr2(&[[0.5, 0.0], [99_999.5, 0.0]])), [10.5, 50_010.0]);
    }
}

#[test]
fn the_way_that_json_is_saved_makes_no_difference() {
    let spaced = SMALL.replace("\":", "\" :\t").replace(",\"", " ,\r\n  \"").replace("\t[", "[ ");
    let whole_numbers = SMALL.replace("E0", "").replace("[1,0,0,0,0,1,1]", "[true,false,0,0,false,true,1]");
    let snapshot = format!(r#"{{"Config":{{"learner":[null,1,"a",2.5]}},"Model":{SMALL}}}"#);
    for text in [format!("\u{feff}\r\n {spaced}\r\n\r\n"), whole_numbers, snapshot] {
        assert_eq!(load(&text).unwrap().forest(), load(SMALL).unwrap().forest());
    }
}

#[test]
fn names_stay_text() {
    let model = edited(SMALL, r#"["a","b"]"#, r#"["\u00e9\ud83c\udf32\/\b\f距","C:\users\\u0041\"\n"]"#).unwrap();
    assert_eq!(*model.forest().feature_names, ["é🌲/\x08\x0c距", "C:\\users\\u0041\"\n"]);
    for format in FORMATS {
        assert_eq!(converted(&model, format).forest().feature_names, model.forest().feature_names);
    }
}

#[test]
fn a_file_cut_at_any_byte_is_an_error() {
    for bytes in [fixture("3.3.0-dart.json"), fixture("3.4.1-categories.ubj"), SMALL.into()] {
        for length in 0..bytes.len() {
            assert!(matches!(Model::from_bytes(&bytes[..length]), Err(Error::Format(_))), "{length} bytes");
        }
    }
}

#[test]
fn any_byte_may_be_wrong() {
    let json: &[u8] = b"09-\"]\\\xff";
    let files = [
        (SMALL.into(), json),
        (fixture("3.4.1-vectors.json"), b"9-"),
        (fixture("3.4.1-categories.ubj"), b"\0\x7f\xff"),
    ];
    for (bytes, wrong_bytes) in files {
        let (trees, mut loaded) = (Model::from_bytes(&bytes).unwrap().forest().trees.len(), 0);
        for (at, &wrong) in (0..bytes.len()).flat_map(|at| wrong_bytes.iter().map(move |wrong| (at, wrong))) {
            let Ok(model) = Model::from_bytes(&[&bytes[..at], &[wrong], &bytes[at + 1..]].concat()) else { continue };
            assert_eq!(model.forest().trees.len(), trees);
            assert!(predict(&model, &Array2::ones((1, model.forest().features))).iter().all(|score| score.is_finite()));
            loaded += 1;
        }
        assert!(loaded > 0);
    }
}

#[test]
fn a_hostile_model_is_refused_with_the_cause() {
    for (from, to, cause) in [
        ("[3,-1,-1,-1,1,", "[3,-1,-1,-1,0,", "tree 0: node 4 has the child 0, which is in the tree already"),
        ("[3,-1,-1,-1,1,", "[3,-1,-1,-1,3,", "node 4 has the child 3, which is in the tree already"),
        ("[3,-1,-1,-1,1,", "[3,-1,-1,-1,7,", "node 4 has the child 7, of 7 nodes"),
        ("[4,-1,-1,-1,2,", "[4,-1,-1,-1,-1,", "node 4 has the child -1"),
        ("[3,-1,-1,-1,1,", "[3,-1,-1,-1,-1,", "node 1 is neither in the tree nor marked as pruned"),
        ("[3,-1,-1,-1,1,", "[3,-1,-1,-1,1.5,", "`left_children` is not a list of integers"),
        ("[0,0,0,0,1,2", "[0,0,0,0,2,2", "node 4 reads feature 2, of 2"),
        ("[0,0,0,0,1,2", "[-1,0,0,0,1,2", "node 0 reads feature -1"),
        ("[1,0,0,0,0,1,1]", "[2,0,0,0,0,1,1]", "2 for `default_left`"),
        ("1.5E0", "NaN", "node 0 has a NaN threshold"),
        ("2E0,4E0", "2E0,1E99", "leaf 2 has the value inf"),
        ("\"7\"", "\"200000000\"", "`left_children` has 7 entries for 200000000 nodes"),
        ("\"7\"", "\"99999999999999999999\"", "not a count"),
        ("[8E0,1E0,", "[8E0,", "`sum_hessian` has 6 entries for 7 nodes"),
        ("\"num_trees\":\"1\"", "\"num_trees\":\"4000000000\"", "`trees` has 1 entries for 4000000000 trees"),
        ("\"num_class\":\"0\"", "\"num_class\":\"4000000000\"", "4000000000 outputs; the limit"),
        ("\"num_feature\":\"2\"", "\"num_feature\":\"4000000000\"", "2 entries for 4000000000 features"),
        ("\"size_leaf_vector\":\"1\"", "\"size_leaf_vector\":\"4000000000\"", "4000000000 values for 1 outputs"),
        ("\"tree_info\":[0]", "\"tree_info\":[1]", "it adds to output 1, of 1"),
        ("\"tree_info\":[0]", "\"tree_info\":[]", "`tree_info` has 0 entries"),
        ("\"id\":0", "\"id\":1", "its `id` is 1"),
        ("[0,1],", "[0,0],", "`iteration_indptr` does not rise from 0 to 1"),
        ("[5E-1]", "[5E-1,1E0]", "`weight_drop` has 2 entries"),
        ("[1E1]", "[1E1,1E1]", "`base_score` has 2 entries"),
        ("reg:squarederror", "binary:logistic", "`base_score` is out of the range of binary:logistic"),
        ("[0,3]", "[0,16777216]", "node 4 lists a category that is not from 0 to 16777215"),
        ("sizes\":[2]", "sizes\":[9000000000000000000]", "the categories of node 4 are not the next"),
        ("sizes\":[2]", "sizes\":[1]", "`categories` has 2 entries"),
        ("nodes\":[4]", "nodes\":[0]", "`categories_nodes` disagrees with `split_type`"),
        ("[0,1,2]", "[0,2,1]", "the categories of feature 1: `offsets`"),
        ("\"tree_info\"", "\"trees\":[],\"tree_info\"", "the key `trees` twice"),
        ("\"a\"", &"[".repeat(1_000_000), "nests over 64 deep"),
        ("\"a\"", "\"\\ud83c\"", "surrogate"),
        ("[3,4,1]}", "[3,4,1]}{}", "`{` stands where the end should"),
    ] {
        let result = edited(SMALL, from, to);
        assert!(matches!(result, Err(Error::Format(_))), "{cause}");
        assert_fails(result, &[cause]);
    }
    let vectors = String::from_utf8(fixture("3.4.1-vectors.json")).unwrap();
    assert_fails(edited(&vectors, "\"leaf_weights\":[", "\"leaf_weights\":[1E0,"), &["`leaf_weights` has"]);
}

#[test]
fn hostile_ubjson_is_refused_with_the_cause() {
    for (value, cause) in [
        (&b"[$d#L\x7f\xff\xff\xff\xff\xff\xff\xff}"[..], "count 9223372036854775807 is wrong"),
        (b"[#i\xff}", "count -1 is wrong"),
        (b"SL\0\0\0\x01\0\0\0\0}", "count 4294967296 is wrong"),
        (b"[$Z#i\x01}", "type is a constant"),
        (b"Zi\x01aZ}", "the key `a` twice"),
        (b"Z}Z", "more follows its end"),
        (&[b'['; 1_000_000], "nests over 64 deep"),
    ] {
        assert_fails(Model::from_bytes(&[b"{i\x01a", value].concat()), &["UBJSON", cause]);
    }
}

#[test]
fn what_can_t_be_read_is_refused_by_name() {
    for (from, to) in [("reg:squarederror", "reg:novel"), ("\"gbtree\"", "\"gbnovel\"")] {
        let named = matches!(edited(SMALL, from, to), Err(Error::Unsupported(cause)) if cause.contains("novel`"));
        assert!(named, "{to}");
    }
    let binary = fixture("1.0.2-binary.model");
    for bytes in [&binary, &[b"binf", &binary[..]].concat()] {
        assert_fails(Model::from_bytes(bytes), &["old binary format", "save_model"]);
    }
    assert_fails(load(r#"{"name":"tree","tree_info":[]}"#), &["LightGBM"]);
    assert_fails(load("{}"), &["not an XGBoost model", "`learner`"]);
}

/// Trees of ours, made to ask every kind of numeric question, at thresholds where an `f32` is awkward.
#[test]
fn an_export_sends_every_f32_the_same_way() {
    let (band, max) = (f64::from(1e-35f32), f64::from(f32::MAX));
    let edges = [0.0, 1e-60, 1e-45, band, band.next_down(), 0.1, 1.0, 1f64.next_down(), max, 1e300, f64::INFINITY];
    let edges = Vec::from_iter(edges.into_iter().flat_map(|edge| [edge, -edge]));
    let near = |&edge: &f64| [(edge as f32).next_down(), edge as f32, (edge as f32).next_up(), f32::NAN];
    let (values, mut rng) = (Vec::from_iter(edges.iter().flat_map(near)), rng(1));
    let x = Array2::from_shape_fn((400, 2), |_| f64::from(values[rng.random_range(0..values.len())]));
    let trained = Table::random(1, 300, 2, 20).train("max_leaves=5", 4);
    for case in 0..100 {
        let model = changed(&trained, |forest| {
            let nodes = forest.trees.iter_mut().flat_map(|tree| &mut tree.nodes);
            for split in nodes.filter_map(|node| node.split.as_mut()) {
                split.rule = Rule::AtMost(edges[rng.random_range(0..edges.len())]);
                split.reading = if rng.random_bool(0.5) { Reading::Exact } else { Reading::ZeroAsMissing };
                split.missing_left = rng.random_bool(0.5);
            }
        });
        assert_close(&predict(&converted(&model, FORMATS[case % 2]), &x), &predict(&model, &x), 1e-6);
    }
}

#[test]
fn an_export_folds_in_what_xgboost_lacks() {
    let table = Table::random(2, 100, 2, 20);
    let trained = table.train("max_leaves=4", 3);
    let changes: [fn(&mut Forest); 4] = [
        |forest| (forest.link, forest.averages_rounds) = (Link::ScaledSigmoid(0.7), true),
        // No probability in f32 has this logit.
        |forest| {
            (forest.link, forest.starting_scores[0]) = (Link::Sigmoid, 30.0);
            forest.trees[1].nodes.iter_mut().for_each(|node| node.value -= 30.0);
        },
        |forest| (forest.link, forest.coefficients, forest.trees) = (Link::ScaledSigmoid(2.0), vec![0.1, -0.2], vec![]),
        |forest| forest.trees[0].leaves = Leaves::Linear(vec![Formula::default(); forest.trees[0].nodes.len()].into()),
    ];
    for model in changes.map(|change| changed(&trained, change)) {
        assert_close(&predict(&converted(&model, FORMATS[0]), &table.x), &predict(&model, &table.x), 1e-6);
    }
}

#[test]
fn an_export_says_what_xgboost_can_t_express() {
    let refused = |change: fn(&mut Forest), cause| {
        let result = changed(&ladder(40), change).export_bytes(Format::XgboostJson);
        assert!(matches!(result, Err(Error::Unsupported(_))), "{cause}");
        assert_fails(result, &[cause]);
    };
    refused(|forest| forest.link = Link::Softplus, "softplus link");
    refused(|forest| forest.coefficients = vec![1.0; 2], "both linear terms and trees");
    refused(|forest| forest.trees[0].nodes[1].value = 1e39, "1e39");
    refused(|forest| forest.trees[0].nodes[0].split.as_mut().unwrap().rule = Rule::In([-1].into()), "category codes");
    refused(
        |forest| (forest.link, forest.starting_scores[0], forest.trees) = (Link::Sigmoid, 30.0, vec![]),
        "base_score",
    );
    refused(
        |forest| {
            let mut formula = Formula::default();
            formula.terms = [(0, 1.0)].into();
            forest.trees[0].leaves = Leaves::Linear(vec![formula; 81].into());
        },
        "linear leaves",
    );
    refused(
        |forest| {
            let splits = forest.trees[0].nodes.iter_mut().filter_map(|node| node.split.as_mut());
            splits.for_each(|split| split.reading = Reading::ZeroAsMissing);
        },
        "repeating subtrees",
    );
}

#[test]
fn what_repeated_nodes_hold_counts_toward_the_limit() {
    let list = |values: &mut dyn Iterator<Item = i64>| Vec::from_iter(values.map(|it| it.to_string())).join(" ");
    // Each of 16 splits sends zero away from its neighbours, and so doubles the set of categories at the bottom.
    let chain = |words: usize| {
        let text = format!(
            "tree\nnum_class=1\nmax_feature_idx=1\nfeature_names=a b\nTree=0\nnum_leaves=18\nnum_cat=1\n\
             split_feature={}1\nthreshold={} 0\ndecision_type={}1\nleft_child={} -18\nright_child={}\n\
             leaf_value={}\ncat_boundaries=0 {words}\ncat_threshold={}\nend of trees\n",
            "0 ".repeat(16),
            list(&mut (85..101).rev()),
            "4 ".repeat(16),
            list(&mut (1..17)),
            list(&mut (0..17).map(|leaf| !leaf)),
            list(&mut (0..18)),
            "4294967295 ".repeat(words),
        );
        load(&text).unwrap()
    };
    assert_fails(chain(100).export_bytes(Format::XgboostJson), &["repeating subtrees", "category codes"]);
    let vectors = changed(&chain(1), |forest| {
        forest.starting_scores = vec![0.0; 1000];
        forest.trees[0].leaves = Leaves::Vectors(vec![0.0; 35 * 1000].into());
    });
    assert_fails(vectors.export_bytes(Format::XgboostUbjson), &["repeating subtrees", "values"]);
}

#[test]
fn the_best_round_is_forgotten_once_rounds_are_dropped() {
    let has_best = |params: &str| {
        let model = load(SMALL).unwrap().narrowed(&params.parse().unwrap()).unwrap();
        model.forest().attributes.contains_key("best_iteration")
    };
    assert_eq!(["raw=true", "rounds=1", "rounds=0", "first_round=1"].map(has_best), [true, true, false, false]);
}
