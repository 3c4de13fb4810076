//! `convert`, `inspect` and `explain`.

use super::{Folder, ROWS};

fn trained() -> Folder {
    let folder = Folder::new();
    folder.succeed("train data.csv --label late --model m.ferro --rounds 5");
    folder
}

fn numbers(text: &str) -> Vec<f64> {
    text.split([',', '\n']).filter(|field| !field.is_empty()).map(|field| field.parse().unwrap()).collect()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance), "{found:?}\n{expected:?}");
}

#[test]
fn a_converted_model_scores_the_same_file_alike() {
    let folder = trained();
    let expected = numbers(&folder.succeed("predict m.ferro data.csv").0);
    for (name, origin) in
        [("m.json", "xgboost"), ("m.UBJ", "xgboost"), ("m.txt", "lightgbm"), ("copy.ferro", "ferroboost")]
    {
        folder.succeed(&format!("convert m.ferro {name}"));
        assert_close(&numbers(&folder.succeed(&format!("predict {name} data.csv")).0), &expected, 1e-6);
        assert!(folder.succeed(&format!("inspect {name}")).0.contains(&format!("trained by  {origin}")));
    }
    folder.succeed("convert m.ferro short --to native rounds=2 raw=true");
    assert_eq!(folder.succeed("predict short data.csv"), folder.succeed("predict m.ferro data.csv rounds=2 raw=true"));
}

#[test]
fn a_conversion_that_fails_loses_nothing() {
    let folder = trained();
    let model = folder.read("m.ferro");
    folder.write("old.txt", "old");
    folder.fail("convert m.ferro ./m.ferro --to lightgbm", "would overwrite");
    folder.fail("convert m.ferro m.bin", "--to");
    folder.fail("convert data.csv old.txt", "not a ferroboost, XGBoost or LightGBM model");
    folder.fail("convert m.ferro old.txt rounds=6", "the model has 5");
    assert_eq!((folder.read("m.ferro"), folder.read("old.txt")), (model, b"old".to_vec()));
}

#[test]
fn explanations_add_up_to_the_raw_scores() {
    let folder = trained();
    let raw = numbers(&folder.succeed("predict m.ferro data.csv raw=true").0);
    let values = folder.succeed("explain m.ferro data.csv").0;
    assert_eq!(values.lines().next().unwrap(), "(row),(output),colour,size,w,(expected)");
    assert_close(&Vec::from_iter(values.lines().skip(1).map(|line| numbers(line)[2..].iter().sum())), &raw, 1e-12);

    let mut sums = vec![0.0; ROWS];
    for line in folder.succeed("explain m.ferro data.csv --interactions").0.lines().skip(1) {
        let fields = Vec::from_iter(line.splitn(4, ','));
        sums[fields[0].parse::<usize>().unwrap()] += numbers(fields[3]).iter().sum::<f64>();
    }
    assert_close(&sums, &raw, 1e-12);
}

#[test]
fn a_file_explained_in_parts_keeps_its_rows_in_order() {
    let folder = Folder::new();
    let line = |row: usize| format!("{} 0:{} 49999:1\n", row % 2, row % 2);
    folder.write("wide.svm", &String::from_iter((0..85).map(line)));
    folder.succeed("train wide.svm --model m.ferro --rounds 1");
    let values = folder.succeed("explain m.ferro wide.svm").0;
    let starts =
        values.lines().skip(1).map(|line| Vec::from_iter(line.split(',').take(3).map(|it| it.parse::<f64>().unwrap())));
    assert!(starts.map(|start| (start[0], start[2] > 0.0)).eq((0..85).map(|row| (f64::from(row), row % 2 == 1))));
}

#[test]
fn names_stay_text_in_reports() {
    let folder = Folder::new();
    let rows = String::from_iter((0..100).map(|row| format!("{},7,{}\n", row % 2, row % 2)));
    folder.write("odd.csv", &format!("=1+1,\"a,\"\"b\",y\n{rows}"));
    folder.succeed("train odd.csv --model m.ferro --rounds 3");
    assert_eq!(folder.succeed("inspect m.ferro --importance count").0, "feature,count\n'=1+1,3.0\n\"a,\"\"b\",0.0\n");
    assert!(folder.succeed("explain m.ferro odd.csv").0.starts_with("(row),(output),'=1+1,\"a,\"\"b\",(expected)\n"));
    assert!(folder.succeed("predict m.ferro odd.csv --leaves").0.starts_with("1,1,1\n2,2,2\n"));
}

#[test]
fn a_tree_is_printed_in_each_style() {
    let folder = trained();
    assert!(folder.succeed("inspect m.ferro --tree 4").0.contains("size"));
    assert!(folder.succeed("inspect m.ferro --tree 0 --style dot").0.starts_with("digraph"));
    assert!(folder.succeed("inspect m.ferro --json").0.contains("\"trees\":5"));
    folder.fail("inspect m.ferro --tree 5", "tree 5");
}

#[test]
fn a_file_without_a_header_is_trained_on_and_scored_whole() {
    let folder = trained();
    let text = String::from_utf8(folder.read("data.csv")).unwrap();
    let rows = text.split_once('\n').unwrap().1;
    folder.write("rows.csv", rows);
    folder.write("features.csv", &rows.replace(",Y", "").replace(",N", ""));
    folder.succeed("train rows.csv --no-header --label 3 --model bare.ferro --rounds 5");
    let expected = folder.succeed("predict m.ferro data.csv");
    assert_eq!(folder.succeed("predict bare.ferro rows.csv --no-header"), expected);
    assert_eq!(folder.succeed("predict m.ferro features.csv --no-header"), expected);
}

#[test]
fn values_are_not_scored_as_codes_where_their_column_is_unknown() {
    let folder = Folder::new();
    let model = "tree\nnum_class=1\nmax_feature_idx=1\nfeature_names=k z\nfeature_infos=INFO [0:2]\nTree=0\n\
                 num_leaves=2\nnum_cat=0\nsplit_feature=1\nthreshold=0.5\ndecision_type=2\nleft_child=-1\n\
                 right_child=-2\nleaf_value=1 2\nend of trees\npandas_categorical:[[10, 20, 30, 40]]\n";
    folder.write("rows.csv", "k,z\n0,10\n0,20\n");
    folder.write("clear.txt", &model.replace("INFO", "[0:9]"));
    assert_eq!(folder.succeed("predict clear.txt rows.csv").0, "1.0\n2.0\n");
    folder.write("unclear.txt", &model.replace("INFO", "[0:2]"));
    for copy in ["copy.json", "copy.txt", "copy.ferro"] {
        folder.succeed(&format!("convert unclear.txt {copy}"));
        folder.fail(&format!("predict {copy} rows.csv"), "which column had each list");
    }
    folder.fail("explain unclear.txt rows.csv", "which column had each list");
    folder.write("codes.svm", "0 1:0\n0 1:1\n");
    assert_eq!(folder.succeed("predict unclear.txt codes.svm").0, "1.0\n2.0\n");
}
