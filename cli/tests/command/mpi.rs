//! Training under Open MPI's `mpirun`, on this machine alone.

use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

use crate::streaming::{CLAIMS, RANKER};
use crate::{Folder, trees};

/// A hang ends with this status.
const TIMED_OUT: i32 = 124;

impl Folder {
    /// Starts so many ranks on each line.
    fn launch(&self, lines: &[(usize, &str)]) -> Child {
        let mut command = Command::new("timeout");
        command.args("--foreground -k 10 100 mpirun --allow-run-as-root --oversubscribe --bind-to none".split(' '));
        command.args(
            "--mca pml ob1 --mca btl self,tcp --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo".split(' '),
        );
        // Ranks that spin would starve those of the other tests, and two launchers can't make one folder at once.
        command.args(["--mca", "mpi_yield_when_idle", "1"]).env("TMPDIR", self.path(""));
        for (index, (ranks, line)) in lines.iter().enumerate() {
            command.args((index > 0).then_some(":")).args(["-n", &ranks.to_string()]);
            command.arg(env!("CARGO_BIN_EXE_ferroboost")).args(line.split(' '));
        }
        command.current_dir(self.path("")).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.spawn().unwrap()
    }

    #[track_caller]
    fn succeed_on(&self, ranks: usize, line: &str) -> String {
        let Output { status, stdout, stderr } = self.launch(&[(ranks, line)]).wait_with_output().unwrap();
        let notes = String::from_utf8(stderr).unwrap();
        assert!(status.success() && notes.matches("\nread ").count() == 1, "{notes}");
        String::from_utf8(stdout).unwrap()
    }

    /// There must be one error, and no model.
    #[track_caller]
    fn fail_on(&self, lines: &[(usize, &str)], cause: &str) {
        let Output { status, stderr, .. } = self.launch(lines).wait_with_output().unwrap();
        let notes = String::from_utf8(stderr).unwrap();
        let errors = Vec::from_iter(notes.lines().filter(|line| line.starts_with("error: ")));
        assert!(status.code() == Some(1) && errors.len() == 1 && errors[0].contains(cause), "{status}: {notes}");
        assert!(!self.path("m").exists());
    }

    /// Starts three ranks that will not finish, and gives the ids of `mpirun` and of its ranks after some rounds.
    fn launch_endless(&self) -> (Child, String, Vec<String>) {
        let line = format!("train {} --model m --checkpoint c --checkpoint-every 0", with_rounds(10_000_000));
        let mut child = self.launch(&[(3, &line)]);
        while !self.path("c").exists() {
            assert!(child.try_wait().unwrap().is_none(), "{:?}", child.wait_with_output());
            std::thread::sleep(Duration::from_millis(5));
        }
        let launcher = children_of(&child.id().to_string()).remove(0);
        let ranks = children_of(&launcher);
        assert_eq!(ranks.len(), 3);
        (child, launcher, ranks)
    }

    /// The checkpoint must lead two ranks to the model that one process trains without a stop.
    fn check_resumes(&self) {
        let rounds = ferroboost::Checkpoint::load(self.path("c")).unwrap().rounds() + 2;
        self.succeed_on(2, &format!("train {} --model resumed --checkpoint c --resume", with_rounds(rounds)));
        self.check_model("resumed", rounds);
    }

    fn check_model(&self, name: &str, rounds: usize) {
        self.succeed(&format!("train {} --model exact", with_rounds(rounds)));
        assert!(self.read(name) == self.read("exact"));
    }
}

fn with_rounds(rounds: usize) -> String {
    CLAIMS.replace("--rounds 6", &format!("--rounds {rounds}"))
}

fn children_of(parent: &str) -> Vec<String> {
    let listed = Command::new("pgrep").args(["-P", parent]).output().unwrap().stdout;
    String::from_utf8(listed).unwrap().lines().map(Into::into).collect()
}

fn signal(name: &str, process: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {process}")]).status().unwrap().success());
}

#[test]
fn the_files_are_those_of_one_process() {
    let folder = Folder::with_jobs();
    for job in folder.varied_jobs() {
        let expected = folder.results(&job, |line| folder.succeed(line).0);
        for (ranks, more) in [(3, ""), (2, " page_rows=257 cache_dir=cache threads=2")] {
            let found = folder.results(&job, |line| folder.succeed_on(ranks, &format!("{line}{more}")));
            assert!(found == expected, "{job}{more}");
        }
    }
}

#[test]
fn training_goes_on_with_another_number_of_ranks() {
    let folder = Folder::with_jobs();
    for job in [CLAIMS, RANKER] {
        let [whole, half] = ["6", "3"].map(|it| job.replace("--rounds 6", &format!("--holdout 0.2 --rounds {it}")));
        folder.succeed(&format!("train {whole} --model whole"));
        folder.succeed_on(3, &format!("train {half} --model half --checkpoint c"));
        folder.write("copy", &folder.read("c"));
        folder.succeed(&format!("train {whole} --model alone --checkpoint copy --resume"));
        folder.succeed_on(2, &format!("train {whole} --model resumed --checkpoint c --resume"));
        folder.succeed_on(2, &format!("train {half} --model continued --continue half"));
        for name in ["alone", "resumed", "continued"] {
            assert!(folder.read(name) == folder.read("whole"), "{job}: {name}");
        }
        std::fs::remove_file(folder.path("c")).unwrap();
    }
}

#[test]
fn ranks_that_differ_are_refused() {
    let folder = Folder::with_jobs();
    let line = format!("train {CLAIMS} --model m");
    folder.write("other.csv", &String::from_utf8(folder.read("claims.csv")).unwrap().replace("power", "speed"));
    let others = [
        (format!("{line} max_leaves=5"), "max_leaves=5"),
        (line.replace("--rounds 6", "--rounds 7"), "--rounds=7"),
        (format!("{line} --ignore power"), "--ignore=power"),
        (format!("{line} --checkpoint c"), "has no --checkpoint"),
        (line.replace("claims.csv", "other.csv"), "worker 2 has \"speed\" as column 3"),
        (line.replace("claims.csv", "absent.csv"), "worker 2 failed: absent.csv"),
    ];
    others.iter().for_each(|(other, cause)| folder.fail_on(&[(2, &line), (1, other)], cause));
}

#[test]
fn input_that_cannot_be_shared_is_refused() {
    let folder = Folder::with_jobs();
    folder.write("two.csv", "x,label\n1,0\n2,1\n");
    folder.write("two.txt", &("1 qid:1 1:1\n".repeat(9) + "0 qid:2 1:2\n"));
    folder.write("claims.csv", &[&folder.read("claims.csv")[..], b"east,1,2,3,-1\n"].concat());
    let cases = [
        ("two.csv --model m", "2 rows are too few for 3 workers"),
        ("two.txt --model m", "2 queries are too few for 3 workers"),
        ("data.csv --label w --query colour --model m", "a query's rows must be together"),
        ("- --model m", "standard input is not a regular file"),
        ("data.csv --label late --model absent/m", "can't save the model"),
        (&format!("{CLAIMS} --model m"), "claims.csv, line 3752: the label"),
    ];
    cases.iter().for_each(|(job, cause)| folder.fail_on(&[(3, &format!("train {job}"))], cause));
}

#[test]
fn a_killed_rank_ends_the_job_and_the_checkpoint_resumes() {
    let folder = Folder::with_jobs();
    let (child, _, ranks) = folder.launch_endless();
    signal("KILL", &ranks[1]);
    let output = child.wait_with_output().unwrap();
    assert!(output.status.code().is_some_and(|code| ![0, TIMED_OUT].contains(&code)), "{output:?}");
    assert!(String::from_utf8_lossy(&output.stderr).contains("signal 9"), "{output:?}");
    folder.check_resumes();
}

#[test]
fn a_signal_to_one_rank_stops_all_and_saves_the_finished_rounds() {
    let folder = Folder::with_jobs();
    let (child, _, ranks) = folder.launch_endless();
    signal("TERM", &ranks[2]);
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(143), "{output:?}");
    folder.check_model("m", trees(&folder.path("m")));
}

#[test]
fn ctrl_c_ends_the_job_and_the_checkpoint_resumes() {
    let folder = Folder::with_jobs();
    let (child, launcher, _) = folder.launch_endless();
    signal("INT", &launcher);
    let output = child.wait_with_output().unwrap();
    assert!(output.status.code().is_some_and(|code| ![0, TIMED_OUT].contains(&code)), "{output:?}");
    // The launcher gives the ranks only a moment to save it.
    if folder.path("m").exists() {
        folder.check_model("m", trees(&folder.path("m")));
    }
    folder.check_resumes();
}
