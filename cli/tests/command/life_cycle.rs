//! Stopping, resuming and continuing.

use crate::{Folder, scores, trees};

const TRAIN: &str = "train data.csv --label late --holdout 0.2";

#[test]
fn resuming_equals_never_stopping() {
    let folder = Folder::new();
    let whole = folder.succeed(&format!("{TRAIN} subsample=0.6 --rounds 12 --model whole --json")).0;
    folder.succeed(&format!("{TRAIN} subsample=0.6 --rounds 5 --model m --checkpoint c --resume"));
    folder.fail(&format!("{TRAIN} --model m --checkpoint c"), "give --resume");
    folder.fail(&format!("{TRAIN} --rounds 4 --model m --checkpoint c --resume"), "the checkpoint has 5 rounds");
    folder.fail(&format!("{TRAIN} --ignore w --model m --checkpoint c --resume"), "does not belong to this data");
    folder.fail(&format!("{TRAIN} --model new --checkpoint ./new"), "would overwrite");
    for _ in 0..2 {
        assert_eq!(folder.succeed(&format!("{TRAIN} --rounds 12 --model m --checkpoint c --resume --json")).0, whole);
        assert!(folder.read("m") == folder.read("whole"));
    }
}

#[cfg(unix)]
#[test]
fn a_signal_saves_the_finished_rounds() {
    use std::process::{Command, Stdio};

    for (signal, code) in [("INT", 130), ("TERM", 143)] {
        let folder = Folder::new();
        let line = format!("{TRAIN} --rounds 10000000 --model m --checkpoint c --checkpoint-every 0 --json");
        let mut child = folder.command(&line).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        while !folder.path("c").exists() && child.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap();
        let output = child.wait_with_output().unwrap();
        let (result, rounds) = (serde_json::from_slice::<serde_json::Value>(&output.stdout), trees(&folder.path("m")));
        assert_eq!((output.status.code(), &result.unwrap()["stopped_by"]), (Some(code), &"interrupt".into()));
        folder.succeed(&format!("{TRAIN} --rounds {rounds} --model exact"));
        assert!(folder.read("exact") == folder.read("m"));
        assert!(
            folder
                .succeed(&format!("{TRAIN} --rounds {rounds} --model m --checkpoint c --resume"))
                .1
                .contains(&format!("after round {rounds}\n"))
        );
    }
}

#[test]
fn a_model_is_continued_as_it_was_trained() {
    let folder = Folder::new();
    let train = "train data.csv --label size --weight w objective=quantile levels=0.2,0.8";
    folder.succeed(&format!("{train} --rounds 7 --model whole"));
    folder.succeed(&format!("{train} --rounds 3 --model m"));
    folder.succeed("train data.csv --continue m --rounds 4 --model m");
    assert!(folder.read("m") == folder.read("whole"));
}

#[test]
fn new_data_keeps_the_models_categories_and_classes() {
    let folder = Folder::new();
    folder.succeed("train data.csv --label late --positive N --rounds 3 --model old.ferro");
    folder.succeed("convert old.ferro old.json");
    folder.succeed("convert old.ferro old.txt");
    folder.write(
        "new.csv",
        &format!("late,w,size,colour\n{}", "N,1,20.1,amber\nY,2,20.2,red\nY,1,20.1,teal\n".repeat(50)),
    );
    for (old, flags) in [("old.ferro", ""), ("old.json", ""), ("old.txt", " --label late --positive N")] {
        folder.succeed(&format!("train new.csv --continue {old} --rounds 30 --model m{flags}"));
        let before = |model| scores(&folder.succeed(&format!("predict {model} data.csv rounds=3")).0);
        assert_eq!(before("m"), before(old));
        assert!(folder.succeed("predict m new.csv --class").0.starts_with("N\nY\nY\n"), "{old}");
    }
    folder.fail("train new.csv --continue old.ferro --positive Y --model m", "can't change the model's classes");
    folder.fail("train new.csv --continue old.ferro objective=poisson --model m", "trained for `logistic`");
}
