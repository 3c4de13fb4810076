//! Files read in sections, by any number of workers: the shares are the rows of the whole table, with the same faults.

use std::io::{self, Cursor, Read};
use std::sync::{Arc, Barrier, Mutex};

use ferroboost::Result;
use ferroboost::collective::Group;
use ferroboost::io::{CsvOptions, DataFile, LongFile, Roles, Share, Table, Text};

const SIZES: [usize; 4] = [1, 2, 3, 7];

struct Bytes(Arc<[u8]>);

impl Text for Bytes {
    fn size(&self) -> io::Result<u64> {
        Ok(self.0.len() as u64)
    }

    fn read_from(&self, start: u64) -> io::Result<Box<dyn Read>> {
        let mut cursor = Cursor::new(self.0.clone());
        cursor.set_position(start);
        Ok(Box::new(cursor))
    }
}

/// What `job` gives on each of `size` threads that form a group.
fn on_workers<T: Send>(size: usize, job: impl Fn(&Group) -> Result<T> + Sync) -> Vec<Result<T>> {
    let meeting = Arc::new((Barrier::new(size), Mutex::new(vec![Vec::new(); size])));
    let work = |rank: usize| {
        let meeting = meeting.clone();
        let group = Group::new(rank, size, move |words| {
            let (barrier, parts) = &*meeting;
            parts.lock().unwrap()[rank] = words.to_vec();
            barrier.wait();
            words.fill(0);
            for part in parts.lock().unwrap().iter() {
                words.iter_mut().zip(part).for_each(|(sum, word)| *sum = sum.wrapping_add(*word));
            }
            barrier.wait();
            Ok(())
        })?;
        job(&group)
    };
    std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..size).map(|rank| scope.spawn(move || work(rank))));
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[derive(Default)]
struct Case {
    text: String,
    roles: Roles,
    options: CsvOptions,
}

impl Case {
    fn new(text: impl Into<String>, query: Option<&str>) -> Self {
        let mut case = Self { text: text.into(), ..Self::default() };
        (case.roles.query, case.options.threads) = (query.map(Into::into), 1);
        case
    }

    fn whole(&self) -> Result<Table> {
        DataFile::read("rows", self.text.as_bytes(), None, &self.options)?.training_table(&self.roles)
    }

    /// Every other worker spools its values.
    fn share(&self, group: &Group) -> Result<Share> {
        let mut file = LongFile::of_text("rows", Bytes(self.text.as_bytes().into()), None, &self.options, group)?;
        if group.rank().is_multiple_of(2) {
            file.spool_in(std::env::temp_dir());
        }
        file.training_share(&self.roles)
    }

    #[track_caller]
    fn check_rows(&self) {
        let whole = self.whole().unwrap();
        for size in SIZES {
            let tables = on_workers(size, |group| self.share(group)?.into_table());
            check_joined(&Vec::from_iter(tables.into_iter().map(Result::unwrap)), &whole);
        }
    }

    /// Every worker must fail, and with the words that the whole file's reader has.
    #[track_caller]
    fn check_fault(&self, cause: &str) {
        let expected = self.whole().unwrap_err().to_string();
        assert!(expected.contains(cause), "{expected}");
        SIZES.into_iter().for_each(|size| self.check_refusal(size, &expected));
    }

    #[track_caller]
    fn check_refusal(&self, size: usize, cause: &str) {
        for outcome in on_workers(size, |group| self.share(group)) {
            let message = outcome.unwrap_err().to_string();
            assert!(message.contains(cause), "{size} workers: {message}");
        }
    }
}

#[track_caller]
fn check_joined(parts: &[Table], whole: &Table) {
    let bits = |table: &Table, row| Vec::from_iter(table.row(row).into_iter().map(f64::to_bits));
    let mut first = 0;
    for part in parts {
        let expected = whole.part(first..first + part.rows());
        assert!(part.rows() > 0 && (0..part.rows()).all(|row| bits(part, row) == bits(&expected, row)));
        assert_eq!((part.feature_names(), part.category_names()), (whole.feature_names(), whole.category_names()));
        assert!(part.labels() == expected.labels() && part.weights() == expected.weights());
        assert!(part.query_ids() == expected.query_ids() && part.positions() == expected.positions());
        assert!(first == 0 || whole.query_ids().is_none_or(|ids| ids[first - 1] != ids[first]), "a query is cut");
        first += part.rows();
    }
    assert_eq!(first, whole.rows());
}

/// Most line ends lie within quotes, before what looks like a row. Each name and class is first met further down.
fn awkward_row(row: usize, rows: usize, padding: usize) -> String {
    let name = ["zinc", "\"a\r\nb,1,q,no\r\n\"\"c\"\",2,q,no\n\"", "\"\r\n\"\"\r\nash\"", ""][row * 4 / rows];
    let (label, blank) = (["yes", "YES", "no"][row * 3 / rows], if row.is_multiple_of(9) { "\r\n" } else { "" });
    format!("{name},{row}.1{},q{},{label}\r\n{blank}", " ".repeat(padding), rows - row / 3)
}

fn awkward(rows: usize, padding: usize) -> String {
    format!(
        "\u{feff}Title\r\nname,x,q,label\r\n{}",
        String::from_iter((0..rows).map(|it| awkward_row(it, rows, padding)))
    )
}

fn plain(rows: usize, changed: usize, line: &str) -> String {
    let row = |row| if row == changed { format!("{line}\n") } else { format!("{row};{};{}\n", row / 5, row % 2) };
    format!("x;q;label\n{}", String::from_iter((0..rows).map(row)))
}

fn letor(rows: usize, changed: usize, line: &str) -> String {
    let usual = |row| format!("{} qid:{} {}:0.{row} # note\n", row % 3, 99 - row / 4, 1 + row / 10);
    String::from_iter((0..rows).map(|row| if row == changed { format!("{line}\n") } else { usual(row) }))
}

#[test]
fn rows_are_the_same_wherever_the_bytes_are_cut() {
    for rows in 21..60 {
        Case::new(awkward(rows, 0), [None, Some("q")][rows % 2]).check_rows();
    }
}

#[test]
fn rows_are_the_same_over_many_sections() {
    Case::new(awkward(9000, 400), Some("q")).check_rows();
}

#[test]
fn what_one_late_row_shows_holds_for_every_worker() {
    Case::new(plain(70, 68, "2,5;13;1"), None).check_rows();
    Case::new(plain(70, 69, "1;last;1"), Some("q")).check_rows();
    Case::new(letor(70, 69, "2 qid:7 40:nan"), None).check_rows();

    let mut headless = Case::new("1,0,,\n2,1,,\n".repeat(20) + "3,1,4,\n", None);
    (headless.options.no_header, headless.roles.label) = (true, Some("1".into()));
    headless.check_rows();
}

#[test]
fn a_long_query_leaves_no_worker_without_rows() {
    let rows = String::from_iter((0..200_usize).map(|row| format!("{row},{},1\n", row.saturating_sub(193))));
    Case::new(format!("x,q,label\n{rows}"), Some("q")).check_rows();
}

#[test]
fn faults_are_found_on_the_same_line() {
    for row in [1, 35, 68] {
        let line = format!("line {}", row + 2);
        Case::new(plain(70, row, "1;2"), None).check_fault(&line);
        Case::new(plain(70, row, "oops;2;1"), None).check_fault(&line);
        Case::new(plain(70, row, "1;\"2;1"), None).check_fault(&line);
        Case::new(letor(70, row + 1, "1 qid:3 4:x"), None).check_fault(&line);
    }
    Case::new(plain(70, 69, "Total;2;1"), None).check_fault("line 71");
    Case::new(awkward(9000, 400) + "ash,1,q,\r\n", None).check_fault("the label is missing");
    Case::new("x,label\n", None).check_fault("no rows");
    let unlike = Case::new(letor(35, 35, "") + &"1 2:3\n".repeat(130), None);
    SIZES.into_iter().for_each(|size| unlike.check_refusal(size, "line 36: no qid:"));
}

#[test]
fn scattered_queries_and_too_few_rows_are_refused() {
    for size in SIZES {
        Case::new(plain(70, 69, "1;0;1"), Some("q")).check_refusal(size, "rows, line 71: the query id is that of");
    }
    Case::new(plain(2, 2, ""), None).check_refusal(3, "2 rows are too few for 3 workers");
    Case::new(plain(10, 10, ""), Some("q")).check_refusal(3, "2 queries are too few for 3 workers");
}

#[test]
fn workers_must_have_the_same_file() {
    let first = plain(70, 70, "");
    for (other, cause) in [(first.replace('x', "z"), "\"z\" as column 1"), (plain(70, 9, "1;1;1"), "data files differ")]
    {
        for outcome in on_workers(2, |group| Case::new([&first, &other][group.rank()], None).share(group)) {
            assert!(outcome.as_ref().is_err_and(|error| error.to_string().contains(cause)), "{outcome:?}");
        }
    }
}

#[test]
fn the_same_rows_are_held_out_and_sampled() {
    for case in
        [Case::new(awkward(90, 0), None), Case::new(awkward(90, 0), Some("q")), Case::new(letor(120, 120, ""), None)]
    {
        let (kept, held) = case.whole().unwrap().hold_out(0.3, 5).unwrap();
        for size in SIZES {
            let split = |group: &Group| {
                let (kept, held) = case.share(group)?.hold_out(0.3, 5)?;
                Ok((kept.sample(11, 2)?, (kept.into_table()?, held.into_table()?)))
            };
            let (samples, (kept_parts, held_parts)): (Vec<_>, (Vec<_>, Vec<_>)) =
                on_workers(size, split).into_iter().map(Result::unwrap).unzip();
            check_joined(&kept_parts, &kept);
            check_joined(&held_parts, &held);
            samples.into_iter().for_each(|sample| check_joined(&[sample], &kept.sample(11, 2)));
        }
    }
}
