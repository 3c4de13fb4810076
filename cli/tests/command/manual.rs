//! The examples in docs/command.md.
#![cfg(unix)]

use std::path::Path;
use std::process::Command;

use crate::{FLIGHTS, Folder};

const MANUAL: &str = include_str!("../../../docs/command.md");

#[test]
fn every_example_runs() {
    let folder = Folder::new();
    // Every twentieth flight is enough, and quick.
    let flights = std::fs::read_to_string(FLIGHTS).unwrap();
    std::fs::create_dir(folder.path("data")).unwrap();
    folder.write("data/flights.csv", &String::from_iter(flights.split_inclusive('\n').step_by(20)));
    let binaries = Path::new(env!("CARGO_BIN_EXE_ferroboost")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let examples = Vec::from_iter(MANUAL.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0));
    assert!(examples.len() >= 5);
    for example in examples {
        let mut shell = Command::new("bash");
        shell.args(["-euo", "pipefail", "-c", example]).env("PATH", &path).current_dir(folder.path(""));
        let output = shell.output().unwrap();
        assert!(output.status.success(), "{example}{}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
fn every_option_is_mentioned() {
    let manuals =
        [MANUAL, include_str!("../../../docs/data-files.md"), include_str!("../../../docs/serving.md")].concat();
    for command in ["train", "predict", "eval", "cv", "explain", "inspect", "convert", "params"] {
        let help = Folder::new().succeed(&format!("{command} -h")).0;
        let options = help.lines().filter_map(|line| line.strip_prefix("      --")?.split(' ').next());
        options.for_each(|option| assert!(manuals.contains(&format!("--{option}")), "{command} --{option}"));
    }
}
