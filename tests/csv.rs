//! The CSV reader: files as people save them give the right table, or a message that says where and what to do.

use std::path::PathBuf;

use ferroboost::io::{CsvFile, CsvOptions, DateOrder, DecimalMark, MAX_COLUMNS, MAX_ROW_BYTES, Roles, Table};
use ferroboost::{Booster, Dataset, Forest, Objective, Params, Result};

const NAN: f64 = f64::NAN;
const CLEAN: &str = "city,size,label\nOslo,1.5,1\nBern,,0\nZürich,-20.25,1\n";

fn open_with(bytes: impl AsRef<[u8]>, options: &CsvOptions) -> Result<CsvFile> {
    let folder = tempfile::tempdir().unwrap();
    let path: PathBuf = folder.path().join("data.csv");
    std::fs::write(&path, bytes).unwrap();
    CsvFile::open(path, options)
}

fn open(text: &str) -> CsvFile {
    open_with(text, &CsvOptions::default()).unwrap()
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Table> {
    read_with(bytes, |_, _| {})
}

fn read_with(bytes: impl AsRef<[u8]>, adjust: impl FnOnce(&mut CsvOptions, &mut Roles)) -> Result<Table> {
    let (mut options, mut roles) = Default::default();
    adjust(&mut options, &mut roles);
    open_with(bytes, &options)?.training_table(&roles)
}

/// A file of one feature, `x`, with these fields.
fn column(fields: &[&str]) -> String {
    fields.iter().fold("x;label\n".into(), |text, field| format!("{text}{field};1\n"))
}

#[track_caller]
fn assert_values(table: &Table, expected: &[f64]) {
    // As text, so that NaN equals NaN.
    assert_eq!(
        format!("{:?}", Vec::from_iter((0..table.rows()).flat_map(|row| table.row(row)))),
        format!("{expected:?}")
    );
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}

fn forest_of(dataset: &Dataset, params: &Params) -> Forest {
    Booster::new(dataset, params).unwrap().model().forest().clone()
}

#[test]
fn text_becomes_categories_in_byte_order_and_names_reach_the_model() {
    let table = read(CLEAN).unwrap();
    assert_values(&table, &[1.0, 1.5, 0.0, NAN, 2.0, -20.25]);
    assert_eq!(table.labels().unwrap().values, [1.0, 0.0, 1.0]);
    let mut params = Params::default();
    let forest = forest_of(&table.dataset(&mut params).unwrap(), &params);
    assert_eq!(params.categorical, [0]);
    assert_eq!(*forest.feature_names, ["city", "size"]);
    assert_eq!(*forest.category_names[&0], ["Bern", "Oslo", "Zürich"]);
}

#[test]
fn other_ways_to_save_a_file_give_the_same_table() {
    let semicolons = CLEAN.replace(',', ";");
    let variants = [
        semicolons.replace('.', ","),
        format!("sep=;\n{semicolons}"),
        semicolons,
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', " , "),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",,\n"),
        CLEAN.replace('\n', "\n\n  \n,,\n"),
        CLEAN.replace("Oslo,1.5", "\"Oslo\",\"1.5\""),
        CLEAN.replace(",1.5", ", \"1.5\""),
        CLEAN.replace(",,", ",n/A,"),
        CLEAN.replace('ü', "u\u{308}"),
        CLEAN.replace('-', "\u{2212}"),
        CLEAN.trim_end().into(),
        format!("\u{feff}{CLEAN}"),
        format!("\u{feff}\"Sizes, by city\"\n\n{CLEAN}"),
        format!("Sizes,,\r\n,,\r\n{CLEAN}"),
        ",city,size,label\n0,Oslo,1.5,1\n1,Bern,,0\n2,Zürich,-20.25,1\n".into(),
    ];
    // Everything but the file and the lines that the rows came from.
    let content = |table: Table| {
        let rows = Vec::from_iter((0..table.rows()).map(|row| table.row(row)));
        format!("{:?}", (rows, table.feature_names(), table.category_names(), table.labels(), table.weights()))
    };
    let expected = content(read(CLEAN).unwrap());
    for text in variants {
        assert_eq!(content(read(&text).expect(&text)), expected, "{text:?}");
    }
}

#[test]
fn missing_values_and_infinities_have_many_spellings() {
    let text = column(&["NA", "nan", "Null", "#N/A", "-", "inf", "-Infinity", "1e3"]);
    let table = read_with(text, |options, _| options.missing = vec!["-".into()]).unwrap();
    assert_values(&table, &[NAN, NAN, NAN, NAN, NAN, f64::INFINITY, f64::NEG_INFINITY, 1000.0]);
}

#[test]
fn numbers_never_turn_into_categories_unasked() {
    let stray = column(&["1", "oops", "3"]);
    assert_refused(read(&stray), &["data.csv, line 3, column 1 (\"x\")", "\"oops\"", "--text", "--missing"]);
    assert_refused(read(column(&["unknown", "unknown", "3"])), &["line 2", "--text"]);
    for amounts in [["12 kg", "3 kg"], ["$5", "$7"], ["5%", "7%"], ["1.5kg", "2.5kg"]] {
        assert_refused(read(column(&amounts)), &["line 2", amounts[0]]);
    }
    assert_values(&read_with(&stray, |_, roles| roles.text = vec!["X".into()]).unwrap(), &[0.0, 2.0, 1.0]);
    assert_values(&read_with(&stray, |_, roles| roles.categorical = vec![0]).unwrap(), &[0.0, 2.0, 1.0]);
    assert_values(&read_with(column(&["7", "3"]), |_, roles| roles.categorical = vec![0]).unwrap(), &[7.0, 3.0]);
    assert_values(&read(column(&["B6", "9E", "17", "AA"])).unwrap(), &[3.0, 1.0, 0.0, 2.0]);
}

#[test]
fn a_doubtful_decimal_mark_needs_the_option() {
    for (field, point, comma) in [("1.234", 1.234, 1234.0), ("1,234", 1234.0, 1.234)] {
        let text = column(&["7", field]);
        assert_refused(read(&text), &["line 3", field, "--decimal"]);
        for (mark, value) in [(DecimalMark::Point, point), (DecimalMark::Comma, comma)] {
            assert_values(&read_with(&text, |options, _| options.decimal = Some(mark)).unwrap(), &[7.0, value]);
        }
    }
    assert_values(&read(column(&["1,234", "0,5"])).unwrap(), &[1.234, 0.5]);
    assert_refused(read(column(&["1,5", "2,5", "3.5"])), &["line 4", "unexpected decimal mark"]);
    let grouped = column(&["1.234,5", "-2 000"]);
    assert_refused(read(&grouped), &["line 2", "--decimal comma"]);
    let table = read_with(grouped, |options, _| options.decimal = Some(DecimalMark::Comma)).unwrap();
    assert_values(&table, &[1234.5, -2000.0]);
}

#[test]
fn dates_are_day_numbers_in_any_spelling() {
    let days = [
        "2024-01-31",
        "2024/1/31",
        "2024.01.31",
        "31 Jan 2024",
        "31-JAN-2024",
        "January 31, 2024",
        "Wednesday, 31st January 2024",
        "31/01/2024",
        "31.1.2024",
    ];
    assert_values(&read(column(&days)).unwrap(), &[45322.0; 9]);
    let noons = [
        "2024-01-31 12:00",
        "2024-01-31T14:00:00+02:00",
        "2024-01-31T12:00:00.000Z",
        "2024-01-31 07:00:00 -0500",
        "1/31/2024 12:00 PM",
        "Jan 31, 2024, 1:00 pm +01:00",
        "Wed, 31 Jan 2024 12:00:00 GMT",
    ];
    assert_values(&read(column(&noons)).unwrap(), &[45322.5; 7]);
    assert_values(&read(column(&["1/31/2024 12:00 AM", "1/31/2024 6:00"])).unwrap(), &[45322.0, 45322.25]);
    for invalid in ["2024-02-30", "31/31/2024", "2024-01-31 25:00", "2024-01-31 13:00 PM", "2024-01-31 12:00 EST"] {
        assert_refused(read(column(&["1/13/2024", invalid])), &["line 3, column 1", invalid, "2024-01-31"]);
    }
    assert_refused(read(column(&["3", "2024-01-31"])), &["line 3", "began with numbers"]);
    assert_refused(read(column(&["2024-01-31", "3"])), &["line 3", "began with dates"]);
    assert_eq!(read(column(&["Market 5 2024", "Sunset 1 2 33"])).unwrap().category_names()[&0].len(), 2);
}

#[test]
fn the_order_of_day_and_month_is_shown_by_the_file_or_given() {
    assert_values(&read(column(&["01/02/2024", "13/02/2024"])).unwrap(), &[45323.0, 45335.0]);
    assert_values(&read(column(&["01/02/2024", "01/13/2024"])).unwrap(), &[45293.0, 45304.0]);
    assert_refused(read(column(&["13/01/2024", "14/01/2024", "01/15/2024"])), &["line 4", "another order"]);
    for unclear in ["01/02/2024", "01.02.2024", "1/2/24", "01.02.24"] {
        assert_refused(read(column(&[unclear])), &["line 2, column 1", unclear, "--dates day-first"]);
        for (order, day) in [(DateOrder::DayFirst, 45323.0), (DateOrder::MonthFirst, 45293.0)] {
            assert_values(&read_with(column(&[unclear]), |options, _| options.dates = Some(order)).unwrap(), &[day]);
        }
    }
    let day_first = |fields| read_with(column(fields), |options, _| options.dates = Some(DateOrder::DayFirst));
    assert_values(&day_first(&["1-Jan-50", "31-Dec-49"]).unwrap(), &[18264.0, 54788.0]);
    assert_refused(day_first(&["1/31/2024"]), &["not in the order that --dates gives"]);
}

#[test]
fn several_labels_are_read_row_by_row() {
    let labels = |text: &str, names: &str| read_with(text, |_, roles| roles.label = Some(names.into()));
    let table = labels("a,x,b\n1,2,3\n4,5,6\n", "b,a").unwrap();
    assert_values(&table, &[2.0, 5.0]);
    assert_eq!(table.labels().unwrap().values, [3.0, 1.0, 6.0, 4.0]);
    assert_eq!(table.part(1..2).labels().unwrap().values, [6.0, 4.0]);
    let table = labels("a,x,b\nyes,2,no\nno,5,no\n", "a,b").unwrap();
    assert_eq!(
        (&*table.labels().unwrap().values, table.natural_objective()),
        (&[1.0, 0.0, 0.0, 0.0][..], Objective::Logistic)
    );
    assert_eq!(labels("x,\"a,b\"\n1,2\n", "a,b").unwrap().labels().unwrap().names, ["a,b"]);
    assert_refused(labels("a,x,b\n1,2,no\n", "a,b"), &["line 2, column 3", "not a number"]);
    assert_refused(labels("a,x,b\n1,2,3\n", "a,c"), &["no column \"c\""]);
}

#[test]
fn faults_name_their_place() {
    assert_refused(read("a,b,label\r\n1,2,0\r\n\r\n1,0\r\n3,4,1\r\n"), &["data.csv, line 4, column 3", "2 fields"]);
    assert_refused(read("a,b,label\n1,2,0\n1,2,0,9\n"), &["line 3, column 4", "4 fields"]);
    assert_refused(read("a,a,label\n1,2,0\n"), &["line 1, column 2", "also named \"a\""]);
    assert_refused(read("a,,b,label\n1,2,3,0\n"), &["line 1, column 2", "no name"]);
    assert_refused(read("a,label\n1,0\n2,NA\n"), &["line 3, column 2", "label is missing"]);
    assert_refused(read("a,label\n1,0\n2,inf\n"), &["line 3, column 2", "not finite"]);
    assert_refused(read(b"label,a\n1,x\n0,Z\xfcrich\n"), &["line 3, column 2", "UTF-8"]);
    assert_refused(read("label,a\n1,x\n0,\"y\n1,z\n"), &["line 3, column 2", "never closed"]);
    assert_refused(read("label,a\n1,\"x\n0,\"y\n1,z\n"), &["line 2, column 2", "never closed"]);
    assert_refused(read(format!("{CLEAN}Total,-18.75,2\n")), &["line 5", "totals"]);
    assert_refused(read("a,b;label\n1,5;0\n"), &["line 1", "--separator"]);
    assert_refused(read("a,label\n"), &["data.csv", "no rows"]);
    assert_refused(read(""), &["data.csv", "empty"]);
}

#[test]
fn options_settle_the_header_and_the_separator() {
    let text = format!("Exported,today\n{CLEAN}");
    assert_refused(read(&text), &["label"]);
    assert_eq!(read_with(text, |options, _| options.header_line = Some(2)).unwrap().feature_names(), ["city", "size"]);
    let table = read_with("a,b;label\n1,5;0\n", |options, _| options.separator = Some(b';')).unwrap();
    assert_values(&table, &[1.5]);
}

#[test]
fn limits_are_enforced() {
    assert_refused(read("a,".repeat(MAX_COLUMNS) + "label\n"), &["line 1", "1048577 columns"]);
    assert_refused(read("a,label\n".to_owned() + &"1".repeat(MAX_ROW_BYTES + 1)), &["line 2", "64 MiB"]);
}

#[test]
fn roles_choose_the_columns() {
    let text = "id,x,W,Price\na,1,2,10\nb,3,0.5,20\n";
    assert_refused(read(text), &["--label", "\"id\", \"x\", \"W\", \"Price\""]);
    assert_refused(read("x,y,label\n1,2,3\n"), &["more than one", "--label"]);
    let choose = |_: &mut CsvOptions, roles: &mut Roles| {
        (roles.label, roles.weight, roles.ignore) = (Some("price".into()), Some("w".into()), vec!["id".into()]);
    };
    let table = read_with(text, choose).unwrap();
    assert_values(&table, &[1.0, 3.0]);
    assert_eq!(table.weights().unwrap(), [2.0, 0.5]);
    assert_eq!(table.labels().unwrap().values, [10.0, 20.0]);
    assert_eq!(table.natural_objective(), Objective::SquaredError);
    assert_refused(read_with(text.replace("0.5", "-1"), choose), &["line 3, column 3", "negative"]);
}

#[test]
fn a_text_label_has_two_classes() {
    for (yes, no) in [("Y", "N"), ("yes", "No"), ("TRUE", "false")] {
        let table = read(format!("x,label\n1,{yes}\n2,{no}\n3,{}\n", yes.to_lowercase())).unwrap();
        assert_eq!(table.labels().unwrap().values, [1.0, 0.0, 1.0]);
        assert_eq!(table.natural_objective(), Objective::Logistic);
    }
    let table = read_with("x,label\n1,fraud\n2,ok\n", |_, roles| roles.positive = Some("Fraud".into())).unwrap();
    assert_eq!(table.labels().unwrap().values, [1.0, 0.0]);
    assert_eq!(open("x,label\n1,ok\n").validation_table(&table).unwrap().labels().unwrap().values, [0.0]);
    assert_refused(
        open("x,label\n1,maybe\n").validation_table(&table),
        &["line 2, column 2", "not one of the training file's labels"],
    );
    assert_refused(read("x,label\n1,Y\n2,Y\n"), &["every label"]);
}

#[test]
fn more_words_are_classes_in_byte_order() {
    let text = "x,label\n1,Oak\n2,ash\n3,elm\n4,oak\n";
    let table = read(text).unwrap();
    assert_eq!(table.labels().unwrap().values, [2.0, 0.0, 1.0, 2.0]);
    assert_eq!(table.classes().unwrap().names, ["ash", "elm", "Oak"]);
    assert_eq!(table.natural_objective(), Objective::Softmax);
    assert_eq!(open("x,label\n1,OAK\n").validation_table(&table).unwrap().labels().unwrap().values, [2.0]);
    assert_refused(read_with(text, |_, roles| roles.positive = Some("oak".into())), &["--positive", "one of two"]);
    let names = String::from_iter((0..=ferroboost::io::MAX_TEXT_CLASSES).map(|row| format!("1,name{row}\n")));
    assert_refused(read(format!("x,label\n{names}")), &["line 4098", "4096 values"]);
}

#[test]
fn other_files_are_read_by_the_training_names() {
    let train = read(CLEAN).unwrap();
    let mut params = Params::default();
    let forest = forest_of(&train.dataset(&mut params).unwrap(), &params);
    let other = open("note,SIZE,label,city\nx,2,0,Zürich\ny,3,1,Rome\n");
    assert_values(&other.validation_table(&train).unwrap(), &[2.0, 2.0, NAN, 3.0]);
    assert_values(&other.scoring_table(&forest).unwrap(), &[2.0, 2.0, NAN, 3.0]);
    assert_refused(open("city,label\nOslo,1\n").scoring_table(&forest), &["no column \"size\""]);
    assert_refused(open("city,size\nOslo,big\n").scoring_table(&forest), &["line 2, column 2", "\"big\""]);
}

#[test]
fn a_model_without_names_takes_the_columns_in_order() {
    let mut dataset = Dataset::new(&read(CLEAN).unwrap().matrix(), &Params::default()).unwrap();
    dataset.set_labels(&[0.0; 3]).unwrap();
    let forest = forest_of(&dataset, &Params::default());
    assert_values(&open("p,q\n1,2\n").scoring_table(&forest).unwrap(), &[1.0, 2.0]);
    assert_refused(open("p,q,r\n1,2,3\n").scoring_table(&forest), &["3 columns", "2 unnamed"]);
}

/// A model of two features, of which the first has `categories`, if any.
fn model_of(names: &[&str], categories: &[&str]) -> Forest {
    let mut params = Params::default();
    let mut forest = forest_of(&read("a,b,label\n1,2,3\n").unwrap().dataset(&mut params).unwrap(), &params);
    forest.feature_names = names.iter().map(|&name| name.into()).collect();
    if !categories.is_empty() {
        forest.category_names.insert(0, categories.iter().map(|&name| name.into()).collect());
    }
    forest
}

fn score_with(text: &str, forest: &Forest, adjust: impl FnOnce(&mut CsvOptions)) -> Result<Table> {
    let mut options = CsvOptions::default();
    adjust(&mut options);
    open_with(text, &options)?.scoring_table(forest)
}

#[test]
fn a_models_categories_come_before_the_words_for_missing() {
    let (forest, text) = (model_of(&["c", "x"], &["None", "NA", "b "]), "c,x\nNA,NA\nNone,1\nb ,2\nnull,3\n,4\n");
    assert_values(&open(text).scoring_table(&forest).unwrap(), &[1.0, NAN, 0.0, 1.0, 2.0, 2.0, NAN, 3.0, NAN, 4.0]);
    let table = score_with("c,x\nNA,1\n", &forest, |options| options.missing = vec!["na".into()]);
    assert_values(&table.unwrap(), &[NAN, 1.0]);
}

#[test]
fn a_field_that_fits_two_categories_is_refused() {
    let forest = model_of(&["c", "x"], &[" a", "a", "True", "true", "7"]);
    let table = open("c,x\ntrue,0\nTrue,0\n7.0,0\n").scoring_table(&forest).unwrap();
    assert_values(&table, &[3.0, 0.0, 2.0, 0.0, 4.0, 0.0]);
    assert_refused(open("c,x\n7,0\na,0\n").scoring_table(&forest), &["line 3, column 1", "\" a\" or \"a\""]);
    assert_refused(open("c,x\nTRUE,0\n").scoring_table(&forest), &["\"True\" or \"true\""]);
}

#[test]
fn a_first_row_is_never_taken_for_the_header_unasked() {
    let unnamed = model_of(&[], &[]);
    for first in ["1.5,2", "1,2", "3,3", ",2", "NA,True", "2024-01-31,"] {
        let text = format!("{first}\n5,6\n");
        assert_refused(score_with(&text, &unnamed, |_| {}), &["data.csv", "--no-header"]);
    }
    assert_refused(open("red,NaN\n").scoring_table(&model_of(&[], &["red"])), &["\"red\"", "--no-header"]);
    for text in ["0,1\n5,6\n", ",0,1\n0,5,6\n"] {
        assert_values(&open(text).scoring_table(&unnamed).unwrap(), &[5.0, 6.0]);
    }
    assert_values(&score_with("1,2\n5,6\n", &unnamed, |it| it.header_line = Some(1)).unwrap(), &[5.0, 6.0]);
    for forest in [unnamed, model_of(&["a", "b"], &[])] {
        let table = score_with("\u{feff},3\n5,5\n", &forest, |options| options.no_header = true);
        assert_values(&table.unwrap(), &[NAN, 3.0, 5.0, 5.0]);
        assert_refused(score_with("1,2,3\n", &forest, |options| options.no_header = true), &["3 columns"]);
    }
    let both = read_with(CLEAN, |options, _| (options.no_header, options.header_line) = (true, Some(1)));
    assert_refused(both, &["--no-header and --header-line"]);
}

#[test]
fn columns_are_found_under_lightgbms_names_and_truths_are_numbers() {
    let forest = model_of(&["unit_price", "is_new"], &[]);
    let table = open("is new,Unit Price\nTrue,2\nFALSE,3\n").scoring_table(&forest).unwrap();
    assert_values(&table, &[2.0, 1.0, 3.0, 0.0]);
    assert_values(&open("is new,is_new,unit_price\n1,2,3\n").scoring_table(&forest).unwrap(), &[3.0, 2.0]);
    assert_refused(open("is new,is:new,unit_price\n1,2,3\n").scoring_table(&forest), &["no column \"is_new\""]);
    assert_refused(open("a b,c\n1,2\n").scoring_table(&model_of(&["a b", "a_b"], &[])), &["fits both"]);
}

#[test]
fn a_holdout_divides_the_rows_by_its_seed() {
    let table = read((0..1000).fold("x,label\n".to_owned(), |text, row| format!("{text}{row},{row}\n"))).unwrap();
    let rows = |table: &Table| {
        let labels = table.labels().unwrap().values.clone();
        assert!((0..table.rows()).zip(&labels).all(|(row, &label)| table.row(row)[0] == f64::from(label)));
        labels
    };
    let split = |seed| table.hold_out(0.2, seed).map(|(kept, held)| (rows(&kept), rows(&held))).unwrap();
    let (kept, held) = split(0);
    assert_eq!(held.len(), 200);
    assert!((80..120).contains(&held.iter().filter(|&&row| row < 500.0).count()));
    assert_eq!(split(0).1, held);
    assert_ne!(split(1).1, held);
    let mut all = [kept, held].concat();
    all.sort_by(f32::total_cmp);
    assert_eq!(all, rows(&table));
    assert_refused(table.hold_out(20.0, 0), &["between 0 and 1"]);
    assert_refused(table.hold_out(1e-5, 0), &["none to validate on"]);
}

/// A table whose rows have these fields in the columns `q` and `shown`.
fn ranked(fields: &[&str]) -> Result<Table> {
    let text = fields.iter().fold("q,shown,x,label\n".to_owned(), |text, fields| format!("{text}{fields},5,1\n"));
    read_with(text, |_, roles| (roles.query, roles.position) = (Some("q".into()), Some("shown".into())))
}

#[test]
fn query_ids_are_exact_integers_or_text_in_byte_order() {
    let table = ranked(&["9223372036854775809,0", "9223372036854775810,2.0", "-3,1", "7.0,0", "007,40"]).unwrap();
    assert_eq!(table.query_ids().unwrap(), [(1 << 63) + 1, (1 << 63) + 2, -3_i64 as u64, 7, 7]);
    assert_eq!(table.positions().unwrap(), [0, 2, 1, 0, 40]);
    assert_eq!((table.feature_names(), table.natural_objective()), (&["x".to_owned()][..], Objective::RankNdcg));
    assert_eq!(ranked(&["shoes,0", "10,0", "9,0", "shoes,1"]).unwrap().query_ids().unwrap(), [2, 0, 1, 2]);
    assert_eq!(ranked(&["2024-02-01,0", "2024-01-31,0"]).unwrap().query_ids().unwrap(), [1, 0]);
}

#[test]
fn bad_query_ids_and_positions_are_placed() {
    for id in ["", "NA", "1.5", "1.23457E+18", "18446744073709551616", "18446744073709551615"] {
        assert_refused(ranked(&["-1,0", &format!("{id},0")]), &["data.csv, line 3, column 1 (\"q\")", "query id"]);
    }
    for position in ["", "-1", "0.5", "top", "4294967296"] {
        assert_refused(ranked(&["1,0", &format!("1,{position}")]), &["line 3, column 2 (\"shown\")", "position"]);
    }
    assert_refused(read_with(CLEAN, |_, roles| roles.query = Some("label".into())), &["only one of"]);
}

#[test]
fn validation_needs_the_queries_but_not_the_positions() {
    let train = ranked(&["1,0"]).unwrap();
    let valid = open("x,label,Q\n1,0,8\n").validation_table(&train).unwrap();
    assert_eq!((valid.query_ids(), valid.positions()), (Some(&[8][..]), None));
    assert_refused(open("x,label\n1,0\n").validation_table(&train), &["no column \"q\" for --query"]);
}

#[test]
fn a_holdout_takes_whole_queries_in_any_order_of_rows() {
    let held = |id_of_row: fn(u64) -> u64| {
        let rows = Vec::from_iter((0..60).map(|row| format!("{0},{0}", id_of_row(row))));
        let table = ranked(&Vec::from_iter(rows.iter().map(String::as_str))).unwrap();
        let (_, held) = table.hold_out(0.25, 3).unwrap();
        let mut ids = held.query_ids().unwrap().to_vec();
        assert_eq!(Vec::from_iter(held.positions().unwrap().iter().map(|&it| u64::from(it))), ids);
        ids.sort_unstable();
        ids
    };
    let ids = held(|row| row / 3);
    assert_eq!(Vec::from_iter(ids.chunk_by(|a, b| a == b).map(<[u64]>::len)), [3; 5]);
    assert_eq!(held(|row| 19 - row % 20), ids);
    assert_refused(ranked(&["1,0", "1,1"]).unwrap().hold_out(0.5, 0), &["1 queries", "none to train on"]);
}

#[test]
fn a_class_keeps_its_commonest_spelling() {
    let table = read("x,label\n1,YES\n2,No\n3,Yes\n4,Yes\n").unwrap();
    assert_eq!(table.classes().unwrap().names, ["No", "Yes"]);
    assert_eq!(table.merged_labels().unwrap(), &["Yes", "YES"]);

    let literal = |text| read_with(text, |_, roles| roles.text = vec!["label".into()]);
    let table = literal("x,label\n1,b\n2,NA\n3,B\n4,a\n").unwrap();
    assert_eq!(table.classes().unwrap().names, ["a", "B", "b", "NA"]);
    let valid = open("x,label\n1,NA\n2,b\n3,B\n4,A\n").validation_table(&table).unwrap();
    assert_eq!(valid.labels().unwrap().values, [3.0, 2.0, 1.0, 0.0]);
    assert_refused(literal("x,label\n1,a\n2,\n"), &["line 3, column 2", "label is missing"]);
}

#[test]
fn a_file_without_a_header_may_end_its_lines_in_separators() {
    let read = |text| read_with(text, |options, roles| (options.no_header, roles.label) = (true, Some("0".into())));
    for text in ["1,5,\n0,6,7\n", "1,5,,,\n0,6,7,,\n", "sep=;\r\n1;5;;\r\n0;6;7;\r\n"] {
        assert_values(&read(text).unwrap(), &[5.0, NAN, 6.0, 7.0]);
    }
}

#[test]
fn a_misread_header_names_the_flag_that_settles_it() {
    assert_refused(read("x label\n1 0\n"), &["give --separator"]);
    assert_refused(read("# made, by us\nx,label\n1,0\n"), &["give --header-line"]);
    assert_refused(read("1.5,0\n2.5,1\n"), &["give --no-header"]);
}
