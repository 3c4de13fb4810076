//! The real binary, run as a user runs it.

mod inputs;
mod life_cycle;
mod manual;
mod measuring;
#[cfg(feature = "mpi")]
mod mpi;
mod objectives;
mod ranking;
mod report;
mod serving;
mod streaming;

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use ferroboost::ndarray::Array2;
use ferroboost::{Booster, Dataset, Model, Params, PredictParams};

const FLIGHTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../data/flights.csv");
const ROWS: usize = 600;

/// A scratch folder that holds `data.csv`.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        let line = |row| {
            let (colour, size, late) = example(row);
            format!("{},{size},{},{}\n", ["blue", "green", "red"][colour], 1 + row % 2, if late { "Y" } else { "N" })
        };
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("data.csv", &format!("colour,size,w,late\n{}", String::from_iter((0..ROWS).map(line))));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &(impl AsRef<[u8]> + ?Sized)) {
        std::fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// `FLIGHTS` in `line` stands for the sample's path, which may hold spaces.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ferroboost"));
        command
            .current_dir(self.0.path())
            .args(line.split(' ').map(|word| if word == "FLIGHTS" { FLIGHTS } else { word }));
        command
    }

    /// Gives standard output and standard error.
    #[track_caller]
    fn succeed(&self, line: &str) -> (String, String) {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        let stderr = String::from_utf8(stderr).unwrap();
        assert!(status.success(), "{stderr}");
        (String::from_utf8(stdout).unwrap(), stderr)
    }

    #[track_caller]
    fn json(&self, line: &str) -> serde_json::Value {
        serde_json::from_str(&self.succeed(line).0).unwrap()
    }

    #[track_caller]
    fn fail(&self, line: &str, cause: &str) {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        let stderr = String::from_utf8(stderr).unwrap();
        assert_eq!((status.code(), stdout.len()), (Some(1), 0), "{stderr}");
        assert!(stderr.contains(cause), "{stderr}");
    }
}

/// The colour's code, the size and the label. The colours are not met in byte order.
fn example(row: usize) -> (usize, f64, bool) {
    let (colour, size) = (2 - row % 3, (row * 37 % 101) as f64 / 4.0);
    (colour, size, (size > 15.0 || colour == 1) != row.is_multiple_of(7))
}

fn library_model(rounds: usize) -> (Array2<f64>, Model) {
    let x =
        Array2::from_shape_fn((ROWS, 2), |(row, col)| if col == 0 { example(row).0 as f64 } else { example(row).1 });
    let params: Params = "objective=logistic categorical=0 learning_rate=0.3".parse().unwrap();
    let mut train = Dataset::new(&x.view().into(), &params).unwrap();
    train.set_labels(&Vec::from_iter((0..ROWS).map(|row| f32::from(example(row).2)))).unwrap();
    train.set_weights(&Vec::from_iter((0..ROWS).map(|row| (1 + row % 2) as f32))).unwrap();
    let mut booster = Booster::new(&train, &params).unwrap();
    booster.train(rounds).unwrap();
    (x, booster.model())
}

fn scores(stdout: &str) -> Vec<f64> {
    stdout.lines().map(|line| line.parse().unwrap()).collect()
}

fn trees(model: &Path) -> usize {
    Model::load(model).unwrap().forest().trees.len()
}

#[test]
fn predictions_are_the_librarys() {
    let folder = Folder::new();
    let (stdout, notes) =
        folder.succeed("train data.csv learning_rate=0.3 --label LATE --weight w --rounds 9 --model m");
    assert_eq!(stdout, "");
    assert!(notes.contains("objective=logistic") && notes.contains("\"Y\" is positive"), "{notes}");
    assert!(!notes.contains(['\r', '\x1b']), "{notes:?}");
    let (x, model) = library_model(9);
    for params in ["raw=false", "raw=true"] {
        let expected = model.predict(&x.view().into(), &params.parse().unwrap()).unwrap();
        assert_eq!(scores(&folder.succeed(&format!("predict m data.csv {params}")).0), expected.as_slice().unwrap());
    }

    folder.write("new.csv", "size;Colour\n2,5;green\n20;mauve\n");
    let x = ferroboost::ndarray::array![[1.0, 2.5], [f64::NAN, 20.0]];
    let expected = model.predict(&x.into(), &PredictParams::default()).unwrap();
    assert_eq!(scores(&folder.succeed("predict m new.csv").0), expected.as_slice().unwrap());
}

#[test]
fn the_validation_metric_is_that_of_the_saved_model() {
    let folder = Folder::new();
    folder.write("valid.csv", "size,colour\n3,red\n11,blue\n");
    let (stdout, notes) = folder.succeed("train data.csv --label size --ignore w,late --valid valid.csv --model m");
    assert!(notes.contains("objective=squared_error"), "{notes}");
    let scores = scores(&folder.succeed("predict m valid.csv").0);
    let rmse = (((scores[0] - 3.0).powi(2) + (scores[1] - 11.0).powi(2)) / 2.0).sqrt();
    assert_eq!(stdout, format!("validation rmse {rmse:.6}\n"));
}

#[test]
fn early_stopping_reports_the_best_round() {
    let folder = Folder::new();
    let train = "train data.csv --label late --holdout 0.3 learning_rate=0.5 min_leaf_rows=1";
    let (stopped, _) = folder.succeed(&format!("{train} early_stopping=5 --model stopped"));
    let best = trees(&folder.path("stopped"));
    assert!(best < 90, "{best}");
    assert_eq!(folder.succeed(&format!("{train} --rounds {best} --model exact")).0, stopped);
    assert_eq!(folder.read("exact"), folder.read("stopped"));
}

#[test]
fn failures_leave_the_files_whole() {
    let folder = Folder::new();
    let data = folder.read("data.csv");
    folder.write("m", "the old model");
    folder.fail("train data.csv --model m", "--label");
    folder.fail("train data.csv --label late --model m learning_rat=1", "`learning_rate`");
    folder.fail("train data.csv --label late --model m early_stopping=3", "needs a validation set");
    folder.fail("train data.csv --label late --model ./data.csv", "overwrite");
    folder.fail("train FLIGHTS --label delayed --valid data.csv --model data.csv", "overwrite");
    for unwritable in ["absent/m", ".", "absent/", "-"] {
        folder.fail(&format!("train unread.csv --model {unwritable}"), "can't save the model");
    }
    assert_eq!((folder.read("m"), folder.read("data.csv")), (b"the old model".to_vec(), data));
}

#[test]
fn the_flights_sample_learns_and_a_closed_pipe_is_quiet() {
    let folder = Folder::new();
    let (stdout, _) = folder.succeed("train FLIGHTS --label delayed --holdout 0.2 --model m");
    let auc: f64 = stdout.lines().find_map(|line| line.strip_prefix("validation auc ")).unwrap().parse().unwrap();
    assert!((0.72..0.8).contains(&auc), "{auc}");

    // The scores are more than a pipe holds, so some are written after it closes.
    let mut child = folder.command("predict m FLIGHTS").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let Output { status, stderr, .. } = child.wait_with_output().unwrap();
    assert_eq!((status.code(), stderr), (Some(0), Vec::new()));
}

#[test]
fn work_that_ranks_cannot_share_is_refused() {
    let folder = Folder::new();
    let mut cases = vec![("cv data.csv --label late", "only `train`"), ("predict m data.csv", "only `train`")];
    cases.extend(cfg!(not(feature = "mpi")).then_some(("train data.csv --label late --model m", "built without MPI")));
    for (line, cause) in cases {
        let output = folder.command(line).env("OMPI_COMM_WORLD_SIZE", "3").output().unwrap();
        assert!(
            output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains(cause),
            "{output:?}"
        );
    }
    let in_a_step = |variables: &[&str]| {
        folder.command("cv data.csv --label late").envs(variables.iter().map(|name| (name, "2"))).output().unwrap()
    };
    let refusal = |output: std::process::Output| String::from_utf8_lossy(&output.stderr).contains("MPI ranks");
    assert!(
        refusal(in_a_step(&["SLURM_STEP_NUM_TASKS", "PMIX_RANK"])) && !refusal(in_a_step(&["SLURM_STEP_NUM_TASKS"]))
    );
    assert!(folder.command("params").env("OMPI_COMM_WORLD_SIZE", "1").output().unwrap().status.success());
}

#[test]
fn help_lists_every_parameter() {
    let folder = Folder::new();
    assert_eq!(folder.json("params --json").as_array().unwrap().len(), Params::reference().len());
    assert_eq!(folder.succeed("params l2").0.lines().count(), 3);
    assert_eq!(folder.json("params raw --scoring --json")[0]["default"], "false");
    folder.fail("params zebra", "no parameter mentions");
    for shell in ["bash", "zsh", "fish"] {
        assert!(folder.succeed(&format!("completions {shell}")).0.contains("checkpoint-every"));
    }
    for line in ["params", "train --help"] {
        let (help, _) = Folder::new().succeed(line);
        assert!(Params::reference().iter().all(|it| help.contains(&format!("{}={}", it.name, it.default))), "{help}");
    }
}
