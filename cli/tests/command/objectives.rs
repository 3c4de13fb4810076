//! Objectives other than the two that numbers choose.

use crate::Folder;

const TREES: [&str; 3] = ["Oak", "ash", "elm, wych"];

fn with_trees() -> Folder {
    let folder = Folder::new();
    let line = |row: usize| format!("{},\"{}\"\n", row % 30, TREES[row % 30 / 10]);
    folder.write("trees.csv", &format!("height,label\n{}", String::from_iter((0..300).map(line))));
    folder.write("new.csv", "height\n3\n14\n25\n");
    folder
}

#[test]
fn words_train_a_multiclass_model_that_names_them() {
    let folder = with_trees();
    for (params, loss) in [("seed=1", "log_loss"), ("objective=one_vs_rest", "one_vs_rest_log_loss")] {
        let (stdout, notes) = folder.succeed(&format!("train trees.csv --holdout 0.2 --rounds 40 --model m {params}"));
        assert!(notes.contains(r#"3 classes, numbered from 0: "ash", "elm, wych", "Oak""#), "{notes}");
        assert!(stdout.starts_with(&format!("validation {loss} 0.0")), "{stdout}");
        assert!(stdout.ends_with("\nvalidation error 0.000000\n"), "{stdout}");
        assert_eq!(folder.succeed("predict m new.csv --class").0, "Oak\nash\n\"elm, wych\"\n");
        let chances = folder.succeed("predict m new.csv").0;
        let first = Vec::from_iter(chances.lines().next().unwrap().split(',').map(|it| it.parse::<f64>().unwrap()));
        assert!(first.len() == 3 && first[2] > 0.9, "{chances}");
    }
    folder.fail("train trees.csv --model m objective=logistic", "can't learn a label of 3 words");
    folder.fail("train trees.csv --model m classes=4", "classes=4, but the label has 3 words");
}

#[test]
fn a_class_whose_only_row_is_held_out_still_has_an_output() {
    let folder = with_trees();
    folder.write("rare.csv", "height,y\n1,0\n2,1\n3,2\n4,3\n");
    for seed in 0..6 {
        folder.succeed(&format!("train rare.csv --holdout 0.5 --rounds 1 --model m objective=softmax seed={seed}"));
        assert_eq!(folder.succeed("predict m new.csv").0.matches(',').count(), 9);
    }
    assert!(folder.succeed("predict m new.csv --class").0.lines().all(|line| line.parse::<u8>().is_ok()));
}

#[test]
fn each_objective_is_measured_by_its_own_loss() {
    let folder = Folder::new();
    let train = |params| format!("train data.csv --label size --holdout 0.2 --rounds 2 --model m objective={params}");
    let cases =
        [("poisson", "poisson_deviance"), ("quantile levels=0.1,0.9", "pinball"), ("aft", "aft_nll"), ("mape", "mape")];
    for (params, metric) in cases {
        let stdout = folder.succeed(&train(params)).0;
        assert!(stdout.starts_with(&format!("validation {metric} ")) && stdout.lines().count() == 1, "{stdout}");
    }
    folder.fail("predict m data.csv --class", "--class needs a classifier");
    folder.fail(&train("gamma"), "must be above 0 for objective=gamma");
}

#[test]
fn text_takes_each_spelling_of_a_label_for_a_class() {
    let folder = Folder::new();
    let line = |row: usize| format!("{},{}\n", row % 3, ["a", "None", "A"][row % 3]);
    folder.write("grades.csv", &format!("x,label\n{}", String::from_iter((0..90).map(line))));
    folder.fail("train grades.csv --model m", r#"if "None" is a class, name the column with --text"#);
    folder.succeed("train grades.csv --text label --rounds 5 --model m");
    assert!(folder.succeed("predict m grades.csv --class").0.starts_with("a\nNone\nA\n"));
    assert_eq!(folder.json("eval m grades.csv --json")["metrics"]["error"], 0.0);

    folder.write("answers.csv", "x,label\n1,yes\n2,no\n3,YES\n4,yes\n");
    assert!(folder.succeed("train answers.csv --model m").1.contains(r#""yes" and "YES" are one class"#));
}
