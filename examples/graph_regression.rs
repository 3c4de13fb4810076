//! Regression on the nodes of a graph: trees whose scores are spread over each node's neighbourhood.
//!
//! NODES is a CSV file with the label `y`, whose other columns are features. EDGES has no header, and lists each
//! undirected edge once as two row numbers, from 0. The last word printed is the RMSE on the test rows.

#[path = "common/split.rs"]
mod split;

use std::collections::BTreeSet;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use ferroboost::graph::{Graph, Module, Nested, Trainer, TrainerParams};
use ferroboost::io::{CsvFile, CsvOptions, DataFile, Roles};
use ferroboost::matrix::Normalisation;
use ferroboost::ndarray::Array2;
use ferroboost::{Matrix, MatrixParams, Metric, Params};

use self::split::{Split, masked};

/// Trains booster -> propagate -> squared error, beside plain boosting.
#[derive(Parser)]
struct Arguments {
    /// A CSV file with a row for each node: the label `y`, and features.
    nodes: PathBuf,
    /// A CSV file without a header: the two row numbers, from 0, of each undirected edge.
    edges: PathBuf,
    /// The number of rounds.
    #[arg(long, default_value_t = 200)]
    rounds: usize,
    /// The most leaves in a tree.
    #[arg(long, default_value_t = 31)]
    leaves: usize,
    /// Columns that are not features.
    #[arg(long, value_delimiter = ',')]
    ignore: Vec<String>,
    /// Write the graph to this file, as Graphviz text.
    #[arg(long)]
    dot: Option<PathBuf>,
}

fn main() -> ExitCode {
    run(&Arguments::parse()).map_or_else(
        |error| {
            let suggests_options = error.to_string().contains(" --");
            let aside =
                if suggests_options { " (of the command's options, this example has only --ignore)" } else { "" };
            eprintln!("error: {error}{aside}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(arguments: &Arguments) -> Result<(), Box<dyn Error>> {
    let mut roles = Roles::default();
    (roles.label, roles.ignore) = (Some("y".into()), arguments.ignore.clone());
    let table = DataFile::open(&arguments.nodes, None, &CsvOptions::default())?.training_table(&roles)?;
    let (rows, split) = (table.rows(), Split::new(table.rows(), 1));
    if rows < 5 || table.classes().is_some() {
        return Err(format!("{}: it needs five rows or more, with numbers for `y`", arguments.nodes.display()).into());
    }
    let neighbours = read_edges(&arguments.edges, rows)?;
    println!("{rows} nodes, {} features, {} entries in the neighbour matrix", table.features(), neighbours.nnz());

    let mut params: Params = format!("max_leaves={} min_leaf_hessian=5 min_leaf_rows=0", arguments.leaves).parse()?;
    let data = table.dataset(&mut params)?;
    let test_rmse = |scores: &[f64]| Metric::Rmse.evaluate(&masked(&data, &split.test)?, scores, &Params::default());
    let (plain_rounds, plain_scores) = split.plain_boosting(&data, &params)?;
    println!("plain boosting, {plain_rounds} rounds: test RMSE {:.4}", test_rmse(&plain_scores)?);

    let known = Vec::from_iter(data.labels().iter().zip(&split.train).filter(|it| *it.1).map(|it| f64::from(*it.0)));
    params.loss.starting_score = vec![known.iter().sum::<f64>() / known.len() as f64];
    params.learning_rate = 0.5;
    let (booster, propagate, loss) =
        (Module::booster(&params)?, Module::propagate(5, 0.3)?, Module::loss(&Params::default())?);
    let (s, y, graph) = (Module::input(), Module::input(), Graph::new());
    for (from, to) in [(&booster, &propagate), (&s, &propagate), (&propagate, &loss), (&y, &loss)] {
        graph.add_edge(from, to)?;
    }
    graph.set_input(Nested::fields([("features", &booster), ("neighbours", &s), ("labels", &y)]))?;
    graph.set_output(&propagate)?;
    loss.set_mask(&split.train)?;
    if let Some(path) = &arguments.dot {
        std::fs::write(path, graph.to_dot()?)?;
    }

    let (features, labels) = (table.matrix(), Matrix::from(Array2::from_shape_vec((rows, 1), data.labels().to_vec())?));
    let inputs = [("features", &features), ("neighbours", &neighbours), ("labels", &labels)];
    Trainer::new(&graph, Nested::fields(inputs), &TrainerParams::default())?.train(arguments.rounds)?;
    let scores = graph.predict(Nested::fields(inputs))?.into_leaf()?.values()?;
    println!("graph, {} rounds: test RMSE {:.4}", arguments.rounds, test_rmse(&scores)?);
    Ok(())
}

/// The matrix that takes the mean of each node and its neighbours.
fn read_edges(path: &Path, nodes: usize) -> Result<Matrix<'static>, Box<dyn Error>> {
    let mut options = CsvOptions::default();
    options.no_header = true;
    let table = CsvFile::open(path, &options)?.unlabelled_table()?;
    let refusal = |row, problem| table.locate(ferroboost::Error::Row { row, noun: "edge".into(), problem });
    if table.features() != 2 || !table.category_names().is_empty() {
        return Err(refusal(0, "must be two row numbers".into()).into());
    }
    let mut edges = BTreeSet::new();
    for row in 0..table.rows() {
        let node = |end: f64| match end {
            _ if end.fract() == 0.0 && (0.0..nodes as f64).contains(&end) => Ok(end as usize),
            _ if end.is_nan() => Err(refusal(row, "lacks an end".into())),
            _ => Err(refusal(row, format!("has the end {end}, but the nodes are 0 to {}", nodes - 1))),
        };
        let ends = table.row(row);
        let (a, b) = (node(ends[0])?, node(ends[1])?);
        edges.extend([(a, b), (b, a)]);
    }
    let (rows, cols): (Vec<_>, Vec<_>) = edges.into_iter().unzip();
    let adjacency = Matrix::from_coo(&rows, &cols, None, Some([nodes, nodes]))?;
    Ok(adjacency.normalise(Normalisation::Rows, true, &MatrixParams::default())?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edges(text: &str) -> Result<Vec<f64>, Box<dyn Error>> {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, text)?;
        Ok(read_edges(file.path(), 4)?.to_dense(&MatrixParams::default())?.values()?)
    }

    #[test]
    fn edges_are_read_as_people_save_them() {
        let expected = [0.5, 0.0, 0.5, 0.0, 0.0, 0.5, 0.0, 0.5].repeat(2);
        for text in ["0,2\n1,3\n", "\u{feff}0;2;\r\n\r\n3;1;\r\n", "sep=;\n0.0;2.0\n1;3\n2;0"] {
            assert_eq!(edges(text).unwrap(), expected, "{text:?}");
        }
    }

    #[test]
    fn a_bad_edge_is_named_by_its_line() {
        for (text, cause) in [
            ("0,1\n\n1,4\n", "line 3: the edge has the end 4"),
            ("0,1\n2,\n", "line 2: the edge lacks an end"),
            ("0,1,5\n", "line 1: the edge must be two row numbers"),
            ("from,to\n0,1\n1,2\n", "line 1, column 1"),
        ] {
            let message = edges(text).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
