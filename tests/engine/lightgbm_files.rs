//! LightGBM's text, without LightGBM: files of its old releases, damaged files, and the trip out and back.

use ferroboost::{Cover, Error, Forest, Format, Leaves, Link, Model, Node, Origin, Reading, Rule, Tree};
use ndarray::Array2;
use proptest::prelude::RngExt;

use crate::common::{Table, assert_close, assert_fails, column, predict, rng};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/lightgbm");

/// Code 1 or 33 gives 10. Otherwise an `x` of at most 0.5 gives 20, and any other 30.
const SMALL: &str = "tree
version=v4
num_class=1
num_tree_per_iteration=1
max_feature_idx=1
objective=regression
feature_names=x kind
feature_infos=[-1:1] -1:0:1:33

Tree=0
num_leaves=3
num_cat=1
split_feature=1 0
threshold=0 0.5
decision_type=1 8
left_child=-2 -1
right_child=1 -3
leaf_value=20 10 30
cat_boundaries=0 2
cat_threshold=2 2

end of trees
";

fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!("{FOLDER}/{name}.txt")).unwrap()
}

fn read(text: &str) -> ferroboost::Result<Model> {
    Model::from_bytes(text.as_bytes())
}

/// The rows, and each fixture's name with its writer's predictions.
fn recorded() -> (Array2<f64>, Vec<(String, Vec<f64>)>) {
    let parse = |line: &str| {
        let (name, numbers) = line.split_once(' ').unwrap();
        (name.to_owned(), Vec::from_iter(numbers.split(' ').map(|number| number.parse().unwrap())))
    };
    let mut lines: Vec<(String, Vec<f64>)> = fixture("predictions").lines().skip(1).map(parse).collect();
    let (_, rows) = lines.remove(0);
    (Array2::from_shape_vec((rows.len() / 3, 3), rows).unwrap(), lines)
}

fn exported(forest: Forest) -> ferroboost::Result<Model> {
    Model::from_bytes(&Model::new(forest).unwrap().export_bytes(Format::Lightgbm)?)
}

#[test]
fn each_release_predicts_as_it_did_however_the_file_was_saved() {
    let (rows, models) = recorded();
    assert_eq!(models.len() + 1, std::fs::read_dir(FOLDER).unwrap().count());
    for (name, expected) in models {
        let text = fixture(&name);
        let model = read(&text).unwrap();
        assert_close(&predict(&model, &rows), &expected, 1e-14);
        assert!(model.forest().origin == Origin::Lightgbm && model.forest().feature_names.is_empty());
        assert_eq!(predict(&exported(model.forest().clone()).unwrap(), &rows), predict(&model, &rows), "{name}");
        let crlf = text.replace('\n', "\r\n");
        let spaced = |end| String::from_iter(text.lines().flat_map(|line| [line.trim_end(), end]));
        let marked = format!("\u{feff}\r\n\r\n{crlf}\r\n");
        for saved in [crlf, marked, spaced("\n"), spaced(" \n"), text.replace("\n\n", "\n"), text.trim_end().into()] {
            assert_eq!(read(&saved).unwrap().forest(), model.forest(), "{name}");
        }
    }
}

#[test]
fn a_cut_file_is_an_error_unless_only_its_trailer_is_lost() {
    for (name, end) in [("4.7.0-linear", "end of trees"), ("2.0.12-multiclass", "feature importances:")] {
        for text in [fixture(name), fixture(name).replace('\n', "\r\n")] {
            let (whole, needed) = (read(&text).unwrap(), text.find(end).unwrap() + end.len());
            assert_eq!(whole.forest().trees.len(), 3);
            for len in 0..text.len() {
                match read(&text[..len]) {
                    Ok(model) => assert!(len >= needed && model.forest() == whole.forest(), "{name} at {len}"),
                    Err(error) => assert!(matches!(error, Error::Format(_)), "{name} at {len}"),
                }
            }
        }
    }
    assert_fails(read(&SMALL[..SMALL.find("_child").unwrap()]), &["line 16", "cut short"]);
}

#[test]
fn an_altered_byte_never_loses_a_tree() {
    let (rows, _) = recorded();
    for name in ["4.7.0-linear", "2.0.12-multiclass"] {
        let text = fixture(name);
        let kept = &text[..text.find("importances:").unwrap() + 12];
        let mut bytes = format!("{kept}\npandas_categorical:null").into_bytes();
        assert_eq!(Model::from_bytes(&bytes).unwrap().forest().trees.len(), 3);
        for at in 0..bytes.len() {
            let byte = bytes[at];
            for other in [byte ^ 1, b'9', b'-', b' ', b'\n', 0xff] {
                bytes[at] = other;
                if let Ok(model) = Model::from_bytes(&bytes) {
                    assert_eq!(model.forest().trees.len(), 3, "{name} at {at}");
                    assert_eq!(predict(&model, &rows).len(), rows.nrows() * model.forest().outputs());
                }
            }
            bytes[at] = byte;
        }
    }
}

#[test]
fn a_hostile_file_is_refused_with_its_place() {
    let rows = ndarray::array![[0.0, 33.9], [0.5, 0.0], [f64::NAN, f64::NAN]];
    assert_eq!(predict(&read(SMALL).unwrap(), &rows), [10.0, 20.0, 30.0]);
    let linear = "is_linear=1\nleaf_const=0 0 0\nnum_features=0 4000000000 0\nleaf_features=0\nleaf_coeff=1\nend";
    for (old, new, words) in [
        ("right_child=1 -3", "right_child=1 0", &["line 17", "split 1 reaches 0 a second time"][..]),
        ("right_child=1 -3", "right_child=1 -1", &["line 17", "reaches -1 a second time"]),
        ("right_child=1 -3", "right_child=-3 1", &["line 16", "only 3 of the 5 nodes"]),
        ("right_child=1 -3", "right_child=2 -3", &["line 17", "is 2, which is out of range"]),
        ("right_child=1 -3", "right_child=1 -4", &["line 17", "is -4, which is out of range"]),
        ("right_child=1 -3", "right_child=1 -4294967299", &["line 17", "can't hold \"-4294967299\""]),
        ("right_child=1 -3", "right_child=1 -3 0", &["line 17", "3 values, not 2"]),
        ("right_child=1 -3\n", "", &["line 10", "lacks right_child"]),
        ("split_feature=1 0", "split_feature=1 2", &["tree 0", "feature 2, of 2"]),
        ("split_feature=1 0", "split_feature=1 -1", &["line 13", "can't hold \"-1\""]),
        ("num_leaves=3", "num_leaves=4000000000", &["line 18", "3 values, not 4000000000"]),
        ("num_leaves=3", "num_leaves=0", &["line 11", "num_leaves is 0"]),
        ("num_leaves=3", "num_leaves=3\nnum_leaves=2", &["line 12", "given twice"]),
        ("num_cat=1", "num_cat=999999999999999999", &["line 19", "2 values"]),
        ("num_cat=1", "num_cat=99999999999999999999999", &["line 12", "can't hold"]),
        ("cat_boundaries=0 2", "cat_boundaries=0 999999999999", &["line 20", "2 values"]),
        ("cat_boundaries=0 2", "cat_boundaries=3 2", &["line 19", "rising order"]),
        ("0 0.5\ndecision_type=1 8", "0 0\ndecision_type=1 1", &["line 14", "split 1", "another split"]),
        ("threshold=0 0.5", "threshold=-1 0.5", &["line 14", "no category set"]),
        ("threshold=0 0.5", "threshold=0 nan", &["tree 0", "NaN threshold"]),
        ("threshold=0 0.5", "threshold=0 0,5", &["line 14", "can't hold \"0,5\""]),
        ("decision_type=1 8", "decision_type=1 12", &["line 15", "can't hold 12"]),
        ("leaf_value=20", "leaf_value=inf", &["tree 0", "inf"]),
        ("end", linear, &["line 25", "1 values, not 4000000000"]),
        ("end", "leaf_scale=2\nend", &["line 22", "\"leaf_scale\" is unknown"]),
        ("Tree=0", "Tree=1", &["line 10", "tree 0 is numbered \"1\""]),
        ("Tree=0", "end of trees\nTree=0", &["line 11", "a tree follows"]),
        ("Tree=0", "tree_sizes=7\nTree=0", &["line 11", "tree_sizes says 7"]),
        ("Tree=0", "tree_sizes=\nTree=0", &["line 23", "tree_sizes lists 0"]),
        ("max_feature_idx=1", "max_feature_idx=99999999", &["line 5", "limit"]),
        ("max_feature_idx=1", "max_feature_idx=2", &["line 7", "2 values, not 3"]),
        ("num_class=1", "num_class=99999999", &["line 3", "limit"]),
        ("num_class=1", "num_class=2", &["line 4", "differs from num_class"]),
        (
            "1\nnum_tree_per_iteration=1\nmax_feature_idx=1\nobjective=regression",
            "2\nmax_feature_idx=1",
            &["rounds of 2"],
        ),
        ("regression", "multiclass num_class:3", &["line 6", "3 outputs"]),
        ("regression", "binary sigmoid:-1", &["line 6", "\"sigmoid:-1\""]),
        ("regression", "regression\nobjective=poisson", &["line 7", "given twice"]),
        ("of trees", &format!("of trees\npandas_categorical:{}", "[".repeat(100_000)), &["line 23", "malformed"]),
    ] {
        assert_fails(read(&SMALL.replace(old, new)), words);
    }
    assert_fails(read(&fixture("2.3.1-sqrt").replace("\n\nTree=0", " 400\nTree=0")), &["3 trees", "lists 4"]);
}

#[test]
fn what_is_not_known_is_refused_by_name() {
    for (old, new) in [("regression", "focal"), ("v4", "v5"), ("cat_threshold", "default_value")] {
        let result = read(&SMALL.replace(old, new));
        assert!(matches!(&result, Err(Error::Unsupported(cause)) if cause.contains(new)), "{result:?}");
    }
}

#[test]
fn a_tree_may_be_of_any_depth() {
    const SPLITS: i32 = 100_000;
    let list = |len: i32, value: fn(i32) -> i32| Vec::from_iter((0..len).map(|at| value(at).to_string())).join(" ");
    let text = format!(
        "{}Tree=0\nnum_leaves={}\nnum_cat=0\nsplit_feature={zeros}\ndecision_type={zeros}\nthreshold={}\n\
         left_child={}\nright_child={}\nleaf_value={}\nend of trees",
        &SMALL[..SMALL.find("Tree=").unwrap()],
        SPLITS + 1,
        list(SPLITS, |at| at),
        list(SPLITS, |at| !at),
        list(SPLITS, |at| if at + 1 < SPLITS { at + 1 } else { !SPLITS }),
        list(SPLITS + 1, |at| at),
        zeros = list(SPLITS, |_| 0),
    );
    let back = exported(read(&text).unwrap().forest().clone()).unwrap();
    assert_eq!(predict(&back, &ndarray::array![[-1.0, 0.0], [77_776.5, 0.0], [1e9, 0.0]]), [0.0, 77_777.0, 100_000.0]);
}

#[test]
fn category_names_go_to_the_only_column_that_fits() {
    let names = |infos: &str, lists: &str| {
        let text = format!("{}\npandas_categorical:{lists}\n", SMALL.replace("[-1:1] -1:0:1:33", infos));
        let forest = read(&text).unwrap().forest().clone();
        let back = String::from_utf8(Model::new(forest.clone()).unwrap().export_bytes(Format::Lightgbm).unwrap());
        assert!(back.unwrap().ends_with(&format!("\npandas_categorical:{lists}\n")));
        Vec::from_iter(forest.category_names.iter().map(|(feature, names)| format!("{feature}={}", names.join("|"))))
    };
    assert_eq!(names("[-1:1] -1:1:0", r#"[["a b","\"é\""]]"#), ["1=a b|\"é\""]);
    assert_eq!(names("[0:2] -1:1:0", r#"[[10,20,30],["1","2"]]"#), ["0=10|20|30", "1=1|2"]);
    assert_eq!(names("-1:0:1:2 -1:1:0", "[[false,true]]"), ["1=false|true"]);
    // Ordered categories may have levels that no row had, at either end.
    for infos in ["[-1:1] [0:1]", "[0:3] [1:2]"] {
        assert_eq!(names(infos, "[[10,20,30]]"), ["1=10|20|30"], "{infos}");
    }
    // A flag is not taken for such a column while a categorical feature lacks a list.
    assert_eq!(names("[0:1] -1:1:0:2", "[[10,20,30]]"), ["1=10|20|30"]);
    assert!(names("[0:2] [0:1]", "[[10,20,30]]").is_empty());
    for infos in ["-1:0:1 -1:1:0", "[0:1] -1:1:0", "none -1:1:0", "[-1:1] -1:2:0"] {
        assert!(names(infos, r#"[["a","b"]]"#).is_empty(), "{infos}");
    }
}

/// A forest of three outputs that uses every convention at random. Features 0 and 1 are categorical.
fn mixed_forest(seed: u64) -> Forest {
    let mut rng = rng(seed);
    let mut forest = Table::random(seed, 200, 4, 6).train("max_leaves=12 min_leaf_rows=2", 5).forest().clone();
    (forest.link, forest.cover, forest.starting_scores) = (Link::Softmax, Cover::Hessian, vec![0.5, 0.0, -1.0]);
    for tree in &mut forest.trees {
        tree.round /= 2;
        if seed.is_multiple_of(2) {
            tree.leaves = Leaves::Vectors((0..3 * tree.nodes.len()).map(|_| rng.random_range(-1.0..1.0)).collect());
        } else {
            tree.output = rng.random_range(0..3);
        }
        for split in tree.nodes.iter_mut().filter_map(|node| node.split.as_mut()) {
            let codes = [0, 1, 2, 31, 32].into_iter().filter(|_| rng.random_bool(0.4)).collect();
            (split.feature, split.missing_left) = (rng.random_range(0..4), rng.random_bool(0.5));
            (split.reading, split.rule) = match (split.feature < 2, rng.random_range(0..3)) {
                (true, 0) => (Reading::Exact, Rule::In(codes)),
                (true, 1) => (Reading::FlooredF32, Rule::NotIn(codes)),
                (_, 2) => (Reading::ZeroAsMissing, Rule::AtMost(rng.random_range(-1..3).into())),
                (_, 1) => (Reading::Exact, Rule::Below(2.0)),
                _ => (Reading::Exact, Rule::AtMost(1.0)),
            };
        }
    }
    forest
}

fn mixed_rows(seed: u64, count: usize) -> Array2<f64> {
    let (mut rng, nan) = (rng(seed), f64::NAN);
    let values = [nan, nan, nan, -1.0, 0.0, 1.0, 2.0, 31.0, 32.0, 64.0, 1f64.next_up(), 2.0 - 5e-8, 2.0 - 7e-8];
    Array2::from_shape_fn((count, 4), |(_, col)| values[rng.random_range(0..if col < 2 { 10 } else { 13 })])
}

#[test]
fn any_forest_predicts_alike_once_exported() {
    for seed in 0..24 {
        let (mut forest, rows) = (mixed_forest(seed), mixed_rows(seed, 200));
        if seed % 3 == 0 {
            forest.coefficients = (0..12).map(|at| f64::from(at - 5) / 64.0).collect();
        }
        if seed % 12 < 2 {
            forest.trees.clear();
        }
        let back = exported(forest.clone()).unwrap();
        assert_close(&predict(&back, &rows), &predict(&Model::new(forest).unwrap(), &rows), 1e-14);
    }
}

/// The first raw score that is expected when only the features in the mask `given` are known, as SHAP values use it.
fn expectation(forest: &Forest, row: &[f64], given: u32) -> f64 {
    fn below(tree: &Tree, at: usize, cover: &dyn Fn(&Node) -> f64, row: &[f64], given: u32) -> f64 {
        let Some(split) = &tree.nodes[at].split else { return tree.values(at)[0] };
        let value = |child| below(tree, child, cover, row, given);
        if given >> split.feature & 1 == 1 {
            return value(split.children[usize::from(!split.goes_left(row[split.feature]))]);
        }
        split.children.map(|child| value(child) * cover(&tree.nodes[child]) / cover(&tree.nodes[at])).iter().sum()
    }
    let trees = forest.trees.iter().filter(|tree| tree.output == 0);
    forest.starting_scores[0] + trees.map(|tree| below(tree, 0, &|node| forest.cover.of(node), row, given)).sum::<f64>()
}

#[test]
fn an_export_keeps_every_expected_value_and_the_total_gain() {
    let gain = |forest: &Forest| forest.trees.iter().flat_map(Tree::splits).map(|split| split.gain).sum::<f64>();
    for seed in 0..8 {
        let forest = mixed_forest(seed);
        let back = exported(forest.clone()).unwrap();
        assert_close(&[gain(back.forest()) / gain(&forest)], &[1.0], 1e-6);
        for row in mixed_rows(seed, 20).rows() {
            let all = |forest| Vec::from_iter((0..16).map(|given| expectation(forest, &row.to_vec(), given)));
            assert_close(&all(back.forest()), &all(&forest), 1e-6);
        }
    }
}

#[test]
fn what_lightgbm_cannot_express_is_refused_with_the_reason() {
    let refused = |forest, words: &[&str]| {
        let result = exported(forest);
        assert!(matches!(result, Err(Error::Unsupported(_))));
        assert_fails(result, words);
    };
    for link in [Link::ArgMax, Link::Step, Link::Sorted, Link::Rising(0.1), Link::Exp, Link::ScaledSigmoid(-1.0)] {
        let mut forest = mixed_forest(0);
        forest.link = link;
        refused(forest, &[link.name(), "3 outputs"]);
    }
    let train = |code, rounds| Table::runs(&[(30, code, 9.0), (60, 1.0, 0.0)]).train("categorical=0", rounds);
    let with_code = |code: i64, rounds| {
        let mut forest = train(2.0, rounds).forest().clone();
        forest.trees.iter_mut().for_each(|tree| tree.nodes[0].split.as_mut().unwrap().rule = Rule::In([code].into()));
        forest
    };
    refused(with_code(-3, 1), &["feature 0", "code -3"]);
    refused(with_code(1 << 31, 1), &["feature 0", "code 2147483648"]);
    refused(with_code(i32::MAX.into(), 3), &["a bit on every code"]);
    let far = Model::new(with_code(1_000_000, 1)).unwrap();
    let x = column(&[999_999.0, 1e6, 1_000_032.0]);
    assert_eq!(predict(&exported(far.forest().clone()).unwrap(), &x), predict(&far, &x));

    let mut averaged = mixed_forest(0);
    averaged.averages_rounds = true;
    refused(averaged, &["averages 3 rounds"]);

    let mut lopsided = train(2.0, 200).forest().clone();
    lopsided.starting_scores = vec![0.0; 1000];
    refused(lopsided, &["as many trees for every output"]);

    // Each split of this chain would double all that lies below it.
    let mut chain = with_code(1, 1);
    let [root, leaf] = [0, 1].map(|node| chain.trees[0].nodes[node].clone());
    chain.features = 60;
    chain.trees[0].nodes = Vec::from_iter((0..121).map(|at| {
        let mut node = if at % 2 == 0 && at < 120 { root.clone() } else { leaf.clone() };
        if let Some(split) = &mut node.split {
            (split.feature, split.missing_left, split.children) = (at / 2, true, [at + 2, at + 1]);
        }
        node
    }));
    refused(chain, &["missing values", "round 0"]);
}

#[test]
fn a_cut_is_refused_wherever_it_can_be_seen_to_lose_the_categories() {
    let mut forest = read(SMALL).unwrap().forest().clone();
    forest.category_names.insert(1, (0..34).map(|code| format!("{}", 10 * code)).collect());
    let text = String::from_utf8(Model::new(forest).unwrap().export_bytes(Format::Lightgbm).unwrap()).unwrap();
    for len in text.find("end of trees").unwrap()..text.trim_end().len() {
        // That is a whole file, as LightGBM writes it without Python.
        if !text[..len].trim_end().ends_with("end of parameters") {
            assert_fails(read(&text[..len]), &["of the LightGBM model"]);
        }
    }
    assert_fails(read(&text[..text.find("_categorical").unwrap()]), &["cut short", "last line"]);
    assert_fails(read(&text[..text.find("[num_class").unwrap()]), &["cut short", "end of parameters"]);
    assert_eq!(read(&format!("{text}a note\n")).unwrap().forest().category_names[&1][33], "330");
}

#[test]
fn lists_without_a_column_are_noted_unless_they_are_their_own_codes() {
    let ordered = SMALL.replace("[-1:1] -1:0:1:33", "[0:2] [0:2]").replace("feature=1 0", "feature=0 0");
    let load = |lists| read(&format!("{}pandas_categorical:{lists}\n", ordered.replace("type=1 8", "type=8 8")));
    let is_noted = |model: &Model| model.forest().attributes.contains_key("unplaced_category_lists");
    assert!(!is_noted(&load("[[0,1,2]]").unwrap()));
    let model = load("[[10,20,30]]").unwrap();
    assert!(is_noted(&model) && is_noted(&exported(model.forest().clone()).unwrap()));
}

#[test]
fn what_would_unpack_past_the_limits_is_refused() {
    let words = 400_000;
    let sets = format!("cat_boundaries=0 {words}\ncat_threshold={}", "4294967295 ".repeat(words));
    assert_fails(read(&SMALL.replace("cat_boundaries=0 2\ncat_threshold=2 2", &sets)), &["line 20", "limit"]);
    let zeros = "0,".repeat(ferroboost::limits::MAX_PANDAS_CATEGORIES);
    assert_fails(read(&format!("{SMALL}pandas_categorical:[[{zeros}0]]")), &["line 23", "limit"]);
    assert_fails(read(&format!("{SMALL}pandas_categorical:[[{{}}]]")), &["line 23", "malformed"]);
}
