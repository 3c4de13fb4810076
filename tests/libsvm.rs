//! The LIBSVM reader: each line gives the right row, or a message that names the file, the line and the token.

use ferroboost::io::{CsvOptions, DataFile, FileFormat, Roles, Table};
use ferroboost::limits::MAX_FEATURES;
use ferroboost::{Booster, Forest, Objective, Params, Result};

const CLEAN: &str = "2 qid:7 1:0.5 3:-2\n0 qid:3\n1 qid:7 0:4 2:1000\n";

fn open_as(bytes: impl AsRef<[u8]>, format: Option<FileFormat>) -> DataFile {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("data.txt");
    std::fs::write(&path, bytes).unwrap();
    DataFile::open(path, format, &CsvOptions::default()).unwrap()
}

fn open(bytes: impl AsRef<[u8]>) -> DataFile {
    open_as(bytes, None)
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Table> {
    open(bytes).training_table(&Roles::default())
}

fn rows(table: &Table) -> Vec<Vec<f64>> {
    (0..table.rows()).map(|row| table.row(row)).collect()
}

fn untrained_forest(table: &Table, params: &str) -> Result<Forest> {
    let mut params: Params = params.parse()?;
    let booster = Booster::new(&table.dataset(&mut params)?, &params).map_err(|error| table.locate(error))?;
    Ok(booster.model().forest().clone())
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}

#[test]
fn every_spelling_gives_the_same_table() {
    let spellings: [&[u8]; 5] = [
        CLEAN.as_bytes(),
        b"\xef\xbb\xbf2 qid:7 1:0.5 3:-2\r\n\r\n0 qid:3\r\n1 qid:7 0:4 2:1000",
        b"# label, query\n2 qid:7 1:0.5 3:-2 # caf\xe9 9:9\n  # note\n0 qid:3#1:1\n1 qid:7 0:4 2:1000\n",
        b" +2\tQID:7  3:-2.0\t1:.5 \r0.0 Qid:03 2:0\r1 2:1E3 qid:7 0:+4\r",
        "2\u{a0}qid:7 1:0.5 3:-2\n\u{a0}\n\u{feff}0 qid:3\n1 qid:7 0:4 2:1000\n".as_bytes(),
    ];
    for bytes in spellings {
        let table = read(bytes).unwrap();
        assert_eq!(rows(&table), [[0.0, 0.5, 0.0, -2.0], [0.0; 4], [4.0, 0.0, 1000.0, 0.0]]);
        assert_eq!(table.labels().unwrap().values, [2.0, 0.0, 1.0]);
        assert_eq!((table.query_ids().unwrap(), table.natural_objective()), (&[7, 3, 7][..], Objective::RankNdcg));
    }
}

#[test]
fn extreme_values_ids_and_indices_are_exact() {
    let table = read("0 qid:18446744073709551615 0:NaN 1:inf 2:-Infinity\n0 qid:-2\n").unwrap();
    assert_eq!(format!("{:?}", table.row(0)), "[NaN, inf, -inf]");
    assert_eq!(table.query_ids().unwrap(), [u64::MAX, u64::MAX - 1]);

    // Dense, this table would take 3 TiB.
    let wide = read(format!("1 {}:5\n", MAX_FEATURES - 1).repeat(100_000)).unwrap();
    let (_, held) = wide.hold_out(0.5, 0).unwrap();
    assert_eq!((held.matrix().rows(), held.matrix().cols()), (50_000, MAX_FEATURES));
    assert_eq!(held.row(9).last(), Some(&5.0));
}

#[test]
fn content_tells_the_formats_apart() {
    for text in ["1 1:2", "0\n0\n-1 4:1\n", "# a,b\n1 qid:1\n", "1,2 3:1 4:1\n", "1 1:x\n"] {
        assert!(matches!(open(text), DataFile::Libsvm(_)), "{text:?}");
    }
    for text in ["y\ttime\n1\t12:30\n", "From 9:00 to 17:00\na,b,y\n1,2,3\n", "#,y\n1,2\n", "0\t1\n2\t3\n", "0\n1\n"] {
        assert!(matches!(open(text), DataFile::Csv(_)), "{text:?}");
    }
    let forest = untrained_forest(&read("1 1:2").unwrap(), "").unwrap();
    assert_eq!(rows(&open_as("0\n1\n", Some(FileFormat::Libsvm)).scoring_table(&forest).unwrap()), [[0.0; 2]; 2]);
}

#[test]
fn faults_name_the_file_the_line_and_the_token() {
    let past_limit = format!("{MAX_FEATURES}:1");
    let tokens = ["7", "7:", ":1", "-1:1", "1.5:1", "7:1,5", "7:1:2", "2:9", "5:9", "qid:2", "99999999999999999999:1"];
    for token in tokens.into_iter().chain([&*past_limit]) {
        let text = format!("# note\r\n1 qid:1 1:1\r\n\r\n0 qid:1 5:1 2:1 {token}\r\n");
        assert_refused(read(text), &["data.txt, line 4: ", &format!("{token:?}")]);
    }
    for (line, part) in [("1:2 qid:1", "\"1:2\""), ("nan qid:1", "\"nan\""), ("0 qid:x", "\"x\""), ("0 1:1", "no qid:")]
    {
        assert_refused(read(format!("1 qid:1 1:1\n{line}\n")), &["line 2: ", part]);
    }
    assert_refused(read("1 1:1\n0 qid:4 1:1\n"), &["line 2: ", "\"4\""]);
    assert_refused(read("1 1:1 1:1\n"), &["line 1: ", "repeats the index 1"]);
    assert_refused(read(b"1 1:1\n0 1:\xff\n"), &["line 2: ", "UTF-8"]);
    assert_refused(read("1 qid:1\n"), &["no line has a feature"]);
}

#[test]
fn other_files_are_padded_or_cut_to_the_training_width() {
    let train = read(CLEAN).unwrap();
    let forest = untrained_forest(&train, "").unwrap();
    for (text, expected) in [("0 qid:1 1:6", [0.0, 6.0, 0.0, 0.0]), ("0 qid:1 4:9 3:6", [0.0, 0.0, 0.0, 6.0])] {
        assert_eq!(rows(&open(text).validation_table(&train).unwrap()), [expected]);
        assert_eq!(rows(&open(text).scoring_table(&forest).unwrap()), [expected]);
    }
    assert_refused(open("0 1:6").validation_table(&train), &["no qid:"]);
}

#[test]
fn named_features_are_not_mistaken_for_indices() {
    let csv = "a,b,y\n1,2,3\n";
    let forest = untrained_forest(&read(csv).unwrap(), "").unwrap();
    assert_eq!(rows(&open("0 0:1 1:2").scoring_table(&forest).unwrap()), [[1.0, 2.0]]);
    assert_refused(open("0 1:1 2:2").scoring_table(&forest), &["line 1: \"2:2\"", "count from 0"]);
    assert_refused(open(CLEAN).validation_table(&read(csv).unwrap()), &["the training file is CSV"]);
    assert_refused(open(csv).validation_table(&read(CLEAN).unwrap()), &["the training file is LIBSVM"]);
}

#[test]
fn signed_labels_are_classes_only_for_logistic() {
    let table = read("+1 1:1\n-1 1:2\n-1 1:3\n-1 1:4\n").unwrap();
    assert_eq!(table.natural_objective(), Objective::Logistic);
    let start = |params| untrained_forest(&table, params).unwrap().starting_scores[0];
    assert!((start("objective=logistic") + 3_f64.ln()).abs() < 1e-6);
    assert_eq!(start("objective=squared_error"), -0.5);
    let mixed = read("0 1:1\n\n-1 1:2\n1 1:3\n").unwrap();
    assert_refused(untrained_forest(&mixed, "objective=logistic"), &["data.txt, line 3: the label is -1; it must be"]);
}

#[test]
fn a_position_is_taken_out_of_the_features() {
    let with_position = |index: &str| {
        let mut roles = Roles::default();
        roles.position = Some(index.into());
        open(CLEAN).training_table(&roles)
    };
    let table = with_position("2").unwrap();
    assert_eq!((table.positions().unwrap(), table.row(2)), (&[0, 0, 1000][..], vec![4.0, 0.0, 0.0, 0.0]));
    assert_refused(with_position("3"), &["line 1: the position \"3:-2\""]);
    assert_refused(with_position("9"), &["no line has the index 9"]);
    assert_refused(with_position("rank"), &["must be an index"]);
}
