//! gzip, Parquet, standard input and files of parameters: each gives the model that plain CSV and flags do.

use std::fs::File;
use std::io::Write;
use std::process::Stdio;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType, Int32Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::parser::parse_message_type;

use crate::{Folder, ROWS, example};

const TRAIN: &str = "--label late --rounds 3 --model m";

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn write_column<T: DataType>(group: &mut SerializedRowGroupWriter<Vec<u8>>, values: impl Iterator<Item = T::T>) {
    let (mut column, values) = (group.next_column().unwrap().unwrap(), Vec::from_iter(values));
    column.typed::<T>().write_batch(&values, Some(&vec![1; values.len()]), None).unwrap();
    column.close().unwrap();
}

/// The rows of `data.csv`, in three row groups.
pub fn parquet(compression: Compression) -> Vec<u8> {
    let schema = "message rows {
        optional binary colour (UTF8); optional double size; optional int32 w; optional binary late (UTF8);
    }";
    let properties = WriterProperties::builder().set_compression(compression).build();
    let schema = Arc::new(parse_message_type(schema).unwrap());
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, Arc::new(properties)).unwrap();
    for rows in [0..1, 1..250, 250..ROWS] {
        let (mut group, examples) = (writer.next_row_group().unwrap(), rows.clone().map(example));
        let text = |text: &str| ByteArray::from(text);
        write_column::<ByteArrayType>(&mut group, examples.clone().map(|it| text(["blue", "green", "red"][it.0])));
        write_column::<DoubleType>(&mut group, examples.clone().map(|it| it.1));
        write_column::<Int32Type>(&mut group, rows.map(|row| 1 + row as i32 % 2));
        write_column::<ByteArrayType>(&mut group, examples.map(|it| text(if it.2 { "Y" } else { "N" })));
        group.close().unwrap();
    }
    writer.into_inner().unwrap()
}

#[test]
fn every_container_gives_the_same_model_and_scores() {
    let folder = Folder::new();
    folder.succeed(&format!("train data.csv {TRAIN}"));
    let (csv, model, scores) = (folder.read("data.csv"), folder.read("m"), folder.succeed("predict m data.csv").0);
    let codecs = [
        Compression::UNCOMPRESSED,
        Compression::SNAPPY,
        Compression::LZ4_RAW,
        Compression::GZIP(Default::default()),
        Compression::ZSTD(Default::default()),
        Compression::BROTLI(Default::default()),
    ];
    let others = [gzip(&csv), [gzip(&csv[..999]), gzip(&csv[999..])].concat(), gzip(&parquet(codecs[0])), csv];
    for bytes in codecs.map(parquet).into_iter().chain(others) {
        folder.write("rows", &bytes);
        for name in ["rows", "-"] {
            let run = |line: String| {
                let output = folder.command(&line).stdin(File::open(folder.path("rows")).unwrap()).output().unwrap();
                assert!(output.status.success(), "{output:?}");
                output.stdout
            };
            run(format!("train {name} {TRAIN}"));
            assert!(folder.read("m") == model && run(format!("predict m {name}")) == scores.as_bytes());
        }
    }
}

#[test]
fn damaged_and_unknown_containers_are_named() {
    let folder = Folder::new();
    let (zipped, columns) = (gzip(&folder.read("data.csv")), parquet(Compression::UNCOMPRESSED));
    let cases: [(&[u8], &str); 4] = [
        (&zipped[..zipped.len() - 5], "rows: its gzip is cut or damaged"),
        (&columns[..columns.len() / 2], "rows can't be read as Parquet"),
        (b"\xfd7zXZ\0\0", "xz -dc"),
        (b"PK\x03\x04\x14\0", "save the sheet as CSV"),
    ];
    for (bytes, cause) in cases {
        folder.write("rows", bytes);
        folder.fail(&format!("train rows {TRAIN}"), cause);
    }
    for at in (8..columns.len()).step_by(columns.len() / 60) {
        folder.write("rows", &[&columns[..at], &[!columns[at]], &columns[at + 1..]].concat());
        let output = folder.command(&format!("train rows {TRAIN}")).output().unwrap();
        let is_calm = !String::from_utf8_lossy(&output.stderr).contains("panicked");
        assert!(is_calm && matches!(output.status.code(), Some(0 | 1)), "{at}: {output:?}");
    }
    folder.write("rows", &columns);
    folder.fail("train rows --label late --weight colour --model m", "rows, row 1, column 1 (\"colour\")");
    folder.fail("train - --valid - --model m", "standard input can be only one");
    folder.fail("train - --model m", "standard input: the file is empty");
}

#[test]
fn scores_come_out_while_rows_still_go_in() {
    let folder = Folder::new();
    folder.succeed(&format!("train data.csv {TRAIN}"));
    let mut command = folder.command("predict m -");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut input, rows) = (child.stdin.take().unwrap(), format!("red,1,2,{}\n", "n".repeat(200)).repeat(1000));
    let writer = std::thread::spawn(move || {
        input.write_all(b"colour,size,w,note\n").unwrap();
        (0..1000).take_while(|_| input.write_all(rows.as_bytes()).is_ok()).count()
    });
    std::io::Read::read_exact(&mut child.stdout.take().unwrap(), &mut [0; 10]).unwrap();
    assert!(writer.join().unwrap() < 100);
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn an_output_file_is_replaced_only_by_all_the_scores() {
    let folder = Folder::new();
    folder.succeed(&format!("train data.csv {TRAIN}"));
    let scores = folder.succeed("predict m data.csv").0;
    assert_eq!(folder.succeed("predict m data.csv -o scores").0, "");
    let rows = format!("red,1,2,{}\n", "n".repeat(200)).repeat(30_000);
    folder.write("bad.csv", &format!("colour,size,w,note\n{rows}red,big,2,\n"));
    folder.fail("predict m bad.csv -o scores", "error: bad.csv, line 30002, column 2");
    folder.fail("explain m data.csv -o data.csv", "would overwrite");
    assert_eq!(folder.read("scores"), scores.as_bytes());
    folder.write("none.csv", "colour,size,w\n");
    assert_eq!(folder.succeed("predict m none.csv").0, "");
    assert_eq!(folder.succeed("explain m none.csv").0, "(row),(output),colour,size,w,(expected)\n");
}

#[test]
fn a_file_of_parameters_acts_as_the_command_line_does() {
    let folder = Folder::new();
    let train = "train data.csv --label late --holdout 0.2 --model m";
    let metrics = folder.succeed(&format!("{train} --rounds 4 learning_rate=0.4 growth=depth metrics=auc,error")).0;
    let model = folder.read("m");
    let files = [
        "rounds=4 learning_rate=9 growth=depth\nmetrics=auc,error",
        "\u{feff}# tuned\r\nrounds = 4\r\n\r\ngrowth = \"depth\"  # level by level\r\nmetrics = [\"auc\", \"error\"]\r\n",
        r#"{"rounds": 4.0, "growth": "depth", "max_depth": null, "metrics": ["auc", "error"], "l2": 1.0}"#,
    ];
    for text in files {
        folder.write("p", text);
        assert_eq!(folder.succeed(&format!("{train} --params p learning_rate=0.4")).0, metrics, "{text}");
        assert!(folder.read("m") == model, "{text}");
    }
    let faults = [
        ("l2=1\n\nlearning_rat = 2", "p, line 3: unknown parameter `learning_rat`"),
        ("\n", "p: the file is empty"),
        ("l2=1\nl2=2", "p, line 2: `l2` is given twice"),
        ("learning_rate = 0,5", "p, line 1: learning_rate=0,5"),
        ("{\"l2\": 1,}", "p: trailing comma at line 1"),
    ];
    for (text, cause) in faults {
        folder.write("p", text);
        folder.fail(&format!("{train} --params p"), cause);
    }
}

#[test]
fn categories_that_look_alike_are_pointed_out() {
    let folder = Folder::new();
    folder.write("towns.csv", "town,y\nOslo,1\nBern,2\nOSLO.,3\n");
    assert!(folder.succeed("train towns.csv --model m").1.contains(r#""OSLO." and "Oslo" look alike"#));
}

#[test]
fn json_is_named_and_a_dash_is_standard_output() {
    let folder = Folder::new();
    for text in [r#"[{"size":1,"late":0}]"#, r#"{"size":1,"late":0}"#] {
        folder.write("rows", text);
        folder.fail(&format!("train rows {TRAIN}"), "rows is JSON");
    }
    folder.succeed(&format!("train data.csv {TRAIN}"));
    assert_eq!(folder.succeed("predict m data.csv --output -"), folder.succeed("predict m data.csv"));
}

#[cfg(unix)]
#[test]
fn scoring_that_is_killed_leaves_no_file() {
    let folder = Folder::new();
    folder.succeed(&format!("train data.csv {TRAIN}"));
    let mut child = folder.command("predict m - --output scores").stdin(Stdio::piped()).spawn().unwrap();
    // The command takes in this much only once it has started on its output.
    let rows = format!("colour,size,w\n{}", format!("red,1,{:<1000}\n", 1).repeat(6000));
    child.stdin.as_mut().unwrap().write_all(rows.as_bytes()).unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 2);
}
