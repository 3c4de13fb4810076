//! Files of many blocks and parts: neither threads nor streaming change what is read, or where a fault is said to be.

use std::cell::Cell;
use std::io::Read;

use ferroboost::io::{CsvOptions, DataFile, Parts, Roles, Table};
use ferroboost::{Booster, Forest, Params, Result};

/// With the notes, which nothing reads, they fill three parts.
const ROWS: usize = 24_000;
const NAMES: [&str; 4] = ["zinc", "two\r\nlines", "say \"a,b\"", "ash"];

/// Each name is first met in another block.
fn name_of(row: usize) -> &'static str {
    NAMES[row * NAMES.len() / ROWS]
}

fn line(row: usize) -> String {
    let (name, blank) = (name_of(row).replace('"', "\"\""), if row.is_multiple_of(100) { "\r\n" } else { "" });
    format!("\"{name}\",{row}.5,5\" {},q{},{}\r\n{blank}", "n".repeat(400), row % 7, ["yes", "no"][2 * row / ROWS])
}

/// The file, in which `changed` replaces the rows from `first` on, and the line on which it does.
fn text_with(first: usize, changed: &[&str]) -> (String, usize) {
    let above = String::from_iter(["name,x,note,q,label\r\n".into()].into_iter().chain((0..first).map(line)));
    let line_number = above.matches('\n').count() + 1;
    (above + &changed.concat() + &String::from_iter((first + changed.len()..ROWS).map(line)), line_number)
}

fn read(text: &str, threads: usize) -> Result<Table> {
    let (mut options, mut roles) = (CsvOptions::default(), Roles::default());
    (options.threads, roles.ignore, roles.query) = (threads, vec!["note".into()], Some("q".into()));
    DataFile::read("long.csv", text.as_bytes(), None, &options)?.training_table(&roles)
}

fn forest_of(table: &Table) -> Forest {
    let mut params = Params::default();
    Booster::new(&table.dataset(&mut params).unwrap(), &params).unwrap().model().forest().clone()
}

fn parts<'a>(reader: impl Read + 'a, forest: &'a Forest) -> Parts<'a> {
    Parts::of_text("long.csv", reader, None, &CsvOptions::default(), forest).unwrap()
}

fn rows(table: &Table) -> Vec<Vec<f64>> {
    (0..table.rows()).map(|row| table.row(row)).collect()
}

/// Counts the bytes that have been asked for.
struct Metered<'a>(&'a [u8], &'a Cell<usize>);

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.read(buffer).inspect(|count| self.1.update(|so_far| so_far + count))
    }
}

#[test]
fn threads_and_parts_give_the_rows_that_were_written() {
    let (text, _) = text_with(0, &[]);
    let code = |row| NAMES.iter().filter(|&&name| name < name_of(row)).count() as f64;
    let expected = Vec::from_iter((0..ROWS).map(|row| vec![code(row), row as f64 + 0.5]));
    let tables = [1, 3].map(|threads| read(&text, threads).unwrap());
    for table in &tables {
        assert!(rows(table) == expected);
        assert!(table.labels().unwrap().values.iter().copied().eq((0..ROWS).map(|row| f32::from(row < ROWS / 2))));
        assert!(table.query_ids().unwrap().iter().copied().eq((0..ROWS as u64).map(|row| row % 7)));
    }
    let (forest, bytes_read) = (forest_of(&tables[0]), Cell::new(0));
    let mut parts = parts(Metered(text.as_bytes(), &bytes_read), &forest).map(|part| rows(&part.unwrap()));
    let first = parts.next().unwrap();
    assert!(bytes_read.get() < 6 << 20 && text.len() > 9 << 20);
    assert!(first.into_iter().chain(parts.flatten()).eq(expected));
}

#[test]
fn a_late_fault_is_named_by_its_line() {
    let forest = forest_of(&read(&text_with(0, &[]).0, 0).unwrap());
    let faults = [
        (ROWS - 9, "ash,oops,,q1,no\r\n", "column 2 (\"x\"): \"oops\" is not a number"),
        (ROWS - 9, "ash,\"1,5\",,q1,no\r\n", "column 2 (\"x\"): \"1,5\" has grouped digits or an unexpected"),
        (ROWS / 2, "ash,1\r\n", "column 3 (\"note\"): the row has 2 fields"),
        (ROWS - 1, "ash,1,\"open,q1,no\r\n\r\n", "column 3: a quote is never closed"),
        (ROWS - 1, "Total,1,,q1,no\r\n\r\n", "column 1 (\"name\"): the last row begins with \"total\""),
    ];
    for (row, changed, fault) in faults {
        let (text, line) = text_with(row, &[changed]);
        let streamed = parts(text.as_bytes(), &forest).last().unwrap();
        for message in [read(&text, 3), streamed].map(|outcome| outcome.map(drop).unwrap_err().to_string()) {
            assert!(message.starts_with(&format!("long.csv, line {line}, {fault}")), "{message}");
        }
    }
}

#[test]
fn the_whole_file_decides_what_a_column_holds() {
    let read_column = |field: &dyn Fn(usize) -> String| {
        let lines = (0..3000).map(|row| format!("{};{};1;1\n", field(row), "n".repeat(400)));
        read(&format!("x;note;q;label\n{}", String::from_iter(lines)), 2)
    };
    let early_and_late = |early: &str, late: &str| read_column(&|row| if row < 1000 { early } else { late }.into());
    let ends = |table: Result<Table>| table.map(|table| [0, 2999].map(|row| table.row(row)[0])).unwrap();
    assert_eq!(ends(early_and_late("1,234", "0,5")), [1.234, 0.5]);
    assert_eq!(ends(early_and_late("01/02/2024", "01/13/2024")), [45293.0, 45304.0]);
    assert_eq!(ends(early_and_late("", "word"))[1], 0.0);
    assert_eq!(ends(read_column(&|row| if row < 1000 { "17".into() } else { format!("w{}", row % 2) })), [0.0, 2.0]);
    let message = early_and_late("unknown", "7").map(drop).unwrap_err().to_string();
    assert!(message.contains("line 2, column 1 (\"x\"): \"unknown\" is not a number"), "{message}");
}

#[test]
fn libsvm_streams_too() {
    let lines = String::from_iter((0..ROWS).map(|row| format!("1 1:{row} # {}\n", "n".repeat(400))));
    let file = DataFile::read("long.csv", lines.as_bytes(), None, &CsvOptions::default()).unwrap();
    let whole = file.training_table(&Roles::default()).unwrap();
    let forest = forest_of(&whole);
    let streamed = Vec::from_iter(parts(lines.as_bytes(), &forest).map(|part| rows(&part.unwrap())));
    assert!(streamed.len() == 3 && streamed.concat() == rows(&whole));
    let message = parts((lines + "1 1:x").as_bytes(), &forest).last().unwrap().map(drop).unwrap_err().to_string();
    assert!(message.starts_with(&format!("long.csv, line {}: ", ROWS + 1)), "{message}");
}
