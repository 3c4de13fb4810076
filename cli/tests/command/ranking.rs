//! Learning to rank, from LETOR and CSV files.

use ferroboost::ndarray::Array2;
use ferroboost::{Booster, Dataset, Params, PredictParams};

use super::{Folder, ROWS, scores};

/// Sampling is keyed by query id, so a wrong id changes the model.
const PARAMS: &str = "subsample=0.7 min_leaf_rows=5";

struct Document {
    label: u8,
    query: u64,
    position: u32,
    features: [f64; 2],
}

/// The queries are interleaved, and their ids differ only in bits that an `f64` drops.
fn documents() -> Vec<Document> {
    let document = |row: usize| {
        let features = [(row * 37 % 101) as f64 / 4.0, (row % 7) as f64];
        let label = u8::from(features[0] > 15.0) + u8::from((features[1] > 4.0) != row.is_multiple_of(11));
        Document { label, query: (1 << 63) + (row % 40) as u64, position: (row / 40 * 4 % 15) as u32, features }
    };
    (0..ROWS).map(document).collect()
}

fn folder() -> Folder {
    let (mut letor, mut csv) = (String::new(), "q,shown,a,b,label\n".to_owned());
    for Document { label, query, position, features: [a, b] } in documents() {
        letor += &format!("{label} qid:{query} 1:{a} 2:{b} 3:{position} # a document\n");
        csv += &format!("{query},{position},{a},{b},{label}\n");
    }
    let folder = Folder::new();
    folder.write("rank.txt", &letor);
    folder.write("rank.csv", &csv);
    folder
}

fn library_scores() -> Vec<f64> {
    let documents = documents();
    let x = Array2::from_shape_fn((ROWS, 2), |(row, col)| documents[row].features[col]);
    let params: Params = format!("objective=rank_ndcg debias=pairwise {PARAMS}").parse().unwrap();
    let mut train = Dataset::new(&x.view().into(), &params).unwrap();
    train.set_labels(&Vec::from_iter(documents.iter().map(|it| f32::from(it.label)))).unwrap();
    train.set_query_ids(&Vec::from_iter(documents.iter().map(|it| it.query))).unwrap();
    train.set_positions(&Vec::from_iter(documents.iter().map(|it| it.position))).unwrap();
    let mut booster = Booster::new(&train, &params).unwrap();
    booster.train(8).unwrap();
    booster.model().predict(&x.into(), &PredictParams::default()).unwrap().into_iter().collect()
}

#[test]
fn letor_csv_and_the_library_rank_alike() {
    let (folder, expected) = (folder(), library_scores());
    assert!(expected.iter().any(|&score| score != expected[0]));
    for (file, flags) in [("rank.txt", "--position 3"), ("rank.csv", "--query q --position shown")] {
        let (_, notes) = folder.succeed(&format!("train {file} {flags} --rounds 8 --model m debias=pairwise {PARAMS}"));
        assert!(notes.contains("using objective=rank_ndcg"), "{notes}");
        assert_eq!(scores(&folder.succeed(&format!("predict m {file}")).0), expected, "{file}");
    }
}

#[test]
fn both_formats_hold_out_the_same_queries() {
    let folder = folder();
    let rest = "--holdout 0.25 --rounds 8 --model m debias=additive";
    let (metrics, notes) = folder.succeed(&format!("train rank.txt --position 3 {rest}"));
    assert!(notes.contains("training on 450 rows, validating on 150"), "{notes}");
    let ndcg: f64 = metrics.trim().strip_prefix("validation ndcg@10 ").unwrap().parse().unwrap();
    assert!(ndcg > 0.9, "{ndcg}");
    assert_eq!(folder.succeed(&format!("train rank.csv --query q --position shown {rest}")).0, metrics);
}

#[test]
fn flags_that_need_others_say_which() {
    let folder = folder();
    folder.fail("train rank.csv --query q --position shown --model m", "add debias=pairwise");
    for params in ["objective=rank_ndcg", "metrics=ndcg@5", "debias=additive"] {
        folder.fail(&format!("train rank.csv --model m {params}"), "with --query");
    }
    folder.fail("train rank.txt --weight w --model m", "--weight is for CSV");
    folder.fail("train rank.txt --missing 0 --model m", "are for CSV");
    folder.fail("train rank.csv --format libsvm --model m", "rank.csv, line 1: ");
}

#[test]
fn a_refused_label_is_named_by_its_file_and_line() {
    let folder = folder();
    let lines =
        |label| String::from_iter((0..8).map(|row| format!("{} qid:{} 1:{row}\n\n", [0, label][row / 7], row % 4)));
    for (label, objective) in [(-1, "rank_ndcg"), (1000, "rank_ndcg"), (2, "rank_map"), (2, "logistic")] {
        folder.write("bad.txt", &lines(label));
        let cause = format!("bad.txt, line 15: the label is {label}; it must be");
        folder.fail(&format!("train bad.txt --model m objective={objective}"), &cause);
    }
    folder.write("bad.txt", &lines(-1));
    folder.fail("train rank.txt --valid bad.txt --model m", "bad.txt, line 15: the label is -1");

    // The bad row is on either side of the holdout, as the seed has it.
    folder.write("bad.csv", "q,x,y\r\n\"two\nlines\",1,0\r\n\r\nb,2,1\r\nc,3,0\r\nd,4,-2\r\n");
    for seed in 0..6 {
        let line = format!("train bad.csv --query q --holdout 0.5 --model m seed={seed}");
        folder.fail(&line, "bad.csv, line 7: the label is -2");
    }
}
