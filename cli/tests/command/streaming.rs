//! Training from disk: under `cache_dir`, every kind of input gives the files that training in memory does.

use std::fs::File;
use std::io::Write;
use std::process::Stdio;

use parquet::basic::Compression;

use crate::inputs::{gzip, parquet};
use crate::{Folder, example};

pub const CLAIMS: &str = "claims.csv --label claims objective=poisson subsample=0.7 seed=5 --rounds 6";
pub const RANKER: &str = "searches.txt subsample=0.7 min_leaf_rows=3 metrics=ndcg@5 --rounds 6";

impl Folder {
    /// Also holds the files of [`CLAIMS`] and [`RANKER`], and an empty folder, `cache`.
    pub fn with_jobs() -> Self {
        let claim = |row: usize| {
            let (region, age) = (["north", "\"two\nlines\"", "", "east"][row * 4 / 3000], example(row).1 + 0.1);
            format!("{region},{age},{},{},{}\n", row * row % 977, 1 + row % 3, (age as usize + row % 5) / 9)
        };
        let search = |row: usize| {
            let (colour, size, is_late) = example(row);
            let (label, query) = (colour * usize::from(is_late), 1000 - row.isqrt());
            format!("{label} qid:{query} 1:{size} {}:{colour} {}:0.{row}\n", 2 + row % 4, 6 + row / 300)
        };
        let folder = Self::new();
        folder.write(
            "claims.csv",
            &format!("region,age,power,years,claims\n{}", String::from_iter((0..3000).map(claim))),
        );
        folder.write("searches.txt", &String::from_iter((0..2000).map(search)));
        std::fs::create_dir(folder.path("cache")).unwrap();
        folder
    }

    /// What `run` prints, and the model and the report that it writes, when it is given `job` to train.
    #[track_caller]
    pub fn results(&self, job: &str, run: impl FnOnce(&str) -> String) -> (String, [Vec<u8>; 2]) {
        let printed = run(&format!("train {job} --model m --report r --json"));
        let files = ["m", "r"].map(|name| (self.read(name), std::fs::remove_file(self.path(name))).0);
        assert_eq!(self.path("cache").read_dir().unwrap().count(), 0);
        (printed, files)
    }

    /// Jobs of every kind of file, validation and label.
    pub fn varied_jobs(&self) -> [String; 8] {
        self.write("claims.gz", &gzip(&self.read("claims.csv")));
        self.write("searches.gz", &gzip(&self.read("searches.txt")));
        self.write("data.parquet", &parquet(Compression::SNAPPY));
        self.write("parquet.gz", &gzip(&self.read("data.parquet")));
        [
            CLAIMS.into(),
            format!("{CLAIMS} --weight years --holdout 0.2 bin_sample_rows=1000"),
            format!("{} --valid claims.csv", CLAIMS.replace("claims.csv", "claims.gz")),
            format!("{RANKER} --holdout 0.3"),
            format!("{RANKER} --valid searches.gz"),
            "data.parquet --label late --valid parquet.gz --rounds 4".into(),
            "data.parquet --label colour --holdout 0.3 learning_rate=0.9 early_stopping=2".into(),
            "data.csv --label late --ignore w --valid data.parquet --rounds 4".into(),
        ]
    }
}

#[test]
fn the_files_are_those_of_training_in_memory() {
    let folder = Folder::with_jobs();
    for job in folder.varied_jobs() {
        let expected = folder.results(&job, |line| folder.succeed(line).0);
        let found = folder.results(&job, |line| folder.succeed(&format!("{line} page_rows=257 cache_dir=cache")).0);
        assert!(found == expected, "{job}");
    }
}

#[test]
fn a_pipe_and_a_folder_with_spaces_will_do() {
    let folder = Folder::with_jobs();
    folder.succeed("train data.csv --label late --rounds 3 --model expected");
    folder.write("tuned.toml", "cache_dir = \"a b=#c\"  # on the large disk\nrounds = 3\n");
    ["a b", "a b=#c"].iter().for_each(|name| std::fs::create_dir(folder.path(name)).unwrap());
    let inputs = [folder.read("data.csv"), gzip(&folder.read("data.csv")), parquet(Compression::SNAPPY)];
    for (bytes, setting) in inputs.iter().zip(["cache_dir=a b", "rounds=3 cache_dir=\"a b=#c\"", "--params=tuned.toml"])
    {
        let mut command = folder.command("train - --label late --rounds 3 --model m");
        let mut child = command.arg(setting).stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(bytes).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && folder.read("m") == folder.read("expected"), "{output:?}");
    }
}

#[test]
fn training_goes_on_from_disk() {
    let folder = Folder::with_jobs();
    folder.succeed(&format!("train {CLAIMS} --model whole"));
    let half = CLAIMS.replace("--rounds 6", "--rounds 3");
    folder.succeed(&format!("train {half} --model half --checkpoint c"));
    for rest in [format!("{CLAIMS} --checkpoint c --resume"), format!("{half} --continue half")] {
        folder.succeed(&format!("train {rest} --model m cache_dir=cache"));
        assert!(folder.read("m") == folder.read("whole"), "{rest}");
    }
}

#[test]
fn what_cannot_be_streamed_is_refused_by_name() {
    let folder = Folder::with_jobs();
    let scattered = "train data.csv --label w --query colour --model m cache_dir=cache";
    folder.fail(scattered, "data.csv, line 5: the query id is that of earlier rows");
    folder.fail(&format!("train {CLAIMS} --model m cache_dir=absent"), "absent: ");
    folder.write("claims.csv", &[&folder.read("claims.csv")[..], b"east,1,2,3,-1\n"].concat());
    folder.fail(&format!("train {CLAIMS} --model m cache_dir=cache"), "claims.csv, line 3752: the label");
}

#[test]
fn a_file_that_changes_is_refused() {
    let folder = Folder::with_jobs();
    let mut file = File::options().append(true).open(folder.path("claims.csv")).unwrap();
    // On a busy machine, a whole run may fall between two writes.
    let is_refused = (0..50).any(|_| {
        let mut command = folder.command(&format!("train {CLAIMS} --model m cache_dir=cache"));
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        while child.try_wait().unwrap().is_none() {
            file.write_all(b"east,1,2,3,0\n").unwrap();
            std::thread::sleep(std::time::Duration::from_micros(200));
        }
        let notes = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
        notes.contains("error: claims.csv changed while it was being read")
    });
    assert!(is_refused);
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_does_not_fit_in_memory_trains_and_a_full_disk_is_named() {
    let folder = Folder::with_jobs();
    let row = |row: usize| String::from_iter((1..60).map(|column| format!("{},", row * column % 7))) + "1\n";
    let header = String::from_iter((1..60).map(|column| format!("x{column},"))) + "label\n";
    folder.write("wide.csv", &(header + &String::from_iter((0..100).map(row)).repeat(1000)));
    let under = |limit: &str, settings: &str| {
        let script = format!("{limit}; exec \"$0\" train wide.csv --rounds 1 --model m threads=1 {settings}");
        let mut shell = std::process::Command::new("sh");
        let output =
            shell.args(["-c", &script, env!("CARGO_BIN_EXE_ferroboost")]).current_dir(folder.path("")).output();
        output.map(|output| (output.status.success(), String::from_utf8(output.stderr).unwrap())).unwrap()
    };
    let (has_trained, notes) = under("ulimit -d 40000", "cache_dir=cache page_rows=20000");
    assert!(has_trained, "{notes}");
    assert!(!under("ulimit -d 40000", "").0);
    let (has_trained, notes) = under("trap '' XFSZ; ulimit -f 100", "cache_dir=cache");
    assert!(!has_trained && notes.contains("error: cache: ") && notes.contains("cache_dir"), "{notes}");
}
