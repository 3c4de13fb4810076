//! `eval`, `cv` and results as JSON.

use serde_json::{Value, json};

use crate::{Folder, ROWS, example, scores};

#[test]
fn eval_agrees_with_a_sum_over_the_scores() {
    let folder = Folder::new();
    folder.succeed("train data.csv --label late --positive n --weight w --rounds 5 --model m");
    let chances = scores(&folder.succeed("predict m data.csv").0);
    let loss = |row: usize| -(if example(row).2 { 1.0 - chances[row] } else { chances[row] }).ln();
    let expected = (0..ROWS).map(|row| (1 + row % 2) as f64 * loss(row)).sum::<f64>() / (1.5 * ROWS as f64);
    folder.succeed("convert m m.txt");
    for line in ["eval m data.csv --json", "eval m.txt data.csv --json --label late --positive n --weight w"] {
        let found = folder.json(line)["metrics"]["log_loss"].as_f64().unwrap();
        assert!((found - expected).abs() < 1e-9, "{found} {expected}");
    }
    folder.write("odd.csv", "colour,size,late\nred,1,Y\nred,2,maybe\n");
    folder.fail("eval m odd.csv", "odd.csv, line 3, column 3");
    folder.fail("eval m data.csv metrics=ndcg@3", "needs queries");
}

#[test]
fn eval_repeats_what_training_measured_under_the_models_own_settings() {
    let folder = Folder::new();
    let cases = [
        "--label colour",
        "--label size objective=quantile levels=0.1,0.9",
        "--label size objective=tweedie tweedie_power=1.2",
        "--label size,w",
        "--label late --query colour rank_gain=linear",
        "--label late objective=hinge",
        "--label size linear_leaves=true",
    ];
    for flags in cases {
        let trained = folder.succeed(&format!("train data.csv --valid data.csv --rounds 4 --model m {flags}")).0;
        assert_eq!(folder.succeed("eval m data.csv").0, trained.replace("validation ", ""), "{flags}");
    }
    folder.succeed("train data.csv --label size objective=quantile levels=0.9 --rounds 1 --model m");
    folder.succeed("convert m m.txt");
    folder.fail("eval m.txt data.csv --label size", "give metrics");
}

#[test]
fn each_of_several_labels_gets_the_model_that_it_would_alone() {
    let folder = Folder::new();
    let scored = |flags| {
        folder.succeed(&format!("train data.csv --rounds 3 --model m {flags}"));
        folder.succeed("predict m data.csv").0
    };
    let (size, w) = (scored("--label size --ignore w"), scored("--label w --ignore size"));
    let both = String::from_iter(size.lines().zip(w.lines()).map(|(size, w)| format!("{size},{w}\n")));
    assert_eq!(scored("--label size --label w"), both);

    folder.write("times.csv", &format!("x,from,to\n{}", "1,2,3\n2,9,inf\n".repeat(30)));
    folder.succeed("train times.csv --label from,to objective=aft --model m");
    let times = scores(&folder.succeed("predict m times.csv").0);
    assert!((2.0..3.0).contains(&times[0]) && times[1] > 9.0, "{times:?}");
    folder.fail("train times.csv --label from,to --model m", "times.csv, line 3: the label is inf");
}

#[test]
fn cv_reports_the_best_round_of_the_mean() {
    let folder = Folder::new();
    let cv = "cv data.csv --label late --folds 3 learning_rate=0.5 min_leaf_rows=1 early_stopping=4";
    let result = folder.json(&format!("{cv} --json"));
    let numbers = |list: &Value| Vec::from_iter(list.as_array().unwrap().iter().map(|it| it.as_f64().unwrap()));
    let (curve, folds) = (numbers(&result["curves"][0]["values"]), numbers(&result["metrics"]["log_loss"]["folds"]));
    let best = (0..curve.len()).min_by(|&a, &b| curve[a].total_cmp(&curve[b])).unwrap();
    assert_eq!((&result["rounds"], curve.len(), folds.len()), (&json!(best + 1), best + 5, 3));
    let mean = folds.iter().sum::<f64>() / 3.0;
    let spread = (folds.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / 3.0).sqrt();
    assert!(folder.succeed(cv).0.starts_with(&format!("validation log_loss {:.6} ± {spread:.6}\n", curve[best])));
    assert!((mean - curve[best]).abs() < 1e-12);
    folder.fail("cv data.csv --label late --folds 1", "2 to 1024");
}

#[test]
fn json_has_the_values_that_text_has() {
    let folder = Folder::new();
    let result = folder.json("train data.csv --label late --holdout 0.25 --rounds 3 --model m --json");
    assert_eq!([&result["rows"], &result["validation_rows"], &result["rounds"]], [450, 150, 3]);
    assert_eq!(result["metrics"]["auc"], result["curves"][1]["values"][2]);
    let first = |line: &str, skipped| folder.succeed(line).0.lines().nth(skipped).unwrap().to_owned();
    let first_json = |line: &str| serde_json::from_str::<Value>(&first(&format!("{line} --json"), 0)).unwrap();
    assert_eq!(first_json("predict m data.csv")["scores"][0].to_string(), first("predict m data.csv", 0));
    assert_eq!(first_json("predict m data.csv --class")["classes"][0], first("predict m data.csv --class", 0));
    let leaves = first_json("predict m data.csv --leaves")["leaves"].to_string();
    assert_eq!(leaves, format!("[{}]", first("predict m data.csv --leaves", 0)));
    let shap = scores(&first("explain m data.csv", 1).replace(',', "\n"));
    let expected = json!({"expected": shap[5], "features": {"colour": shap[2], "size": shap[3], "w": shap[4]}});
    assert_eq!(first_json("explain m data.csv"), json!({"row": 0, "outputs": [expected]}));
    let pairs = &first_json("explain m data.csv --interactions")["outputs"][0];
    let of_size: f64 = pairs["features"]["size"].as_object().unwrap().values().filter_map(Value::as_f64).sum();
    assert!((of_size - shap[3]).abs() < 1e-12 && pairs["expected"] == shap[5]);
    let top = &folder.json("inspect m --importance gain --json")[0];
    assert_eq!(
        format!("{},{}", top["feature"].as_str().unwrap(), top["gain"]),
        first("inspect m --importance gain", 1)
    );
}
