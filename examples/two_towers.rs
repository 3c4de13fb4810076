//! A ranker whose score is the inner product of trees on the query and trees on the document.

#[path = "common/draws.rs"]
mod draws;
#[path = "common/split.rs"]
mod split;

use std::error::Error;
use std::f64::consts::PI;

use ferroboost::graph::{Graph, Module, Nested, Trainer, TrainerParams};
use ferroboost::ndarray::{Array2, ArrayView1, Axis, concatenate};
use ferroboost::{Dataset, Matrix, Metric, Params};

use self::split::{Split, masked};

const QUERIES: usize = 1000;
const DOCUMENTS: usize = 500;
const SHOWN: usize = 30;
const PAIRS: usize = QUERIES * SHOWN;
const ROUNDS: usize = 500;

const LAMBDA_RANK: &str = "objective=rank_ndcg rank_truncation=0 rank_score_norm=false rank_query_norm=false \
                           rank_hessian_factor=2 empty_queries=one";

/// What a query or a document is about. They match as far as their topics agree.
fn topics(x: ArrayView1<f64>) -> [f64; 4] {
    [libm::sin(PI * x[0]), x[1] + x[2], 2.0 * x[3].abs() - 1.0, x[4].signum() / 2.0]
}

/// With `--dot`, it prints the graph as Graphviz text instead of training.
fn main() -> Result<(), Box<dyn Error>> {
    let (graph, loss) = ranker()?;
    if std::env::args().any(|argument| argument == "--dot") {
        print!("{}", graph.to_dot()?);
        return Ok(());
    }
    let (queries, documents) = (draws::features(1, QUERIES, 6), draws::features(2, DOCUMENTS, 6));
    let (mut choice, mut noise) = (draws::uniform(3), draws::normal(4));
    let query_of = Vec::from_iter((0..PAIRS).map(|pair| pair / SHOWN));
    let document_of = Vec::from_iter((0..PAIRS).map(|_| (DOCUMENTS as f64 * choice()) as usize));
    let labels = Vec::from_iter(query_of.iter().zip(&document_of).map(|(&query, &document)| {
        let agreement = topics(queries.row(query)).into_iter().zip(topics(documents.row(document))).map(|(a, b)| a * b);
        let fit = agreement.sum::<f64>() + 0.2 * noise();
        [0.3, 0.9, 1.5].into_iter().filter(|&level| level < fit).count() as f32
    }));
    let counts = [0.0, 1.0, 2.0, 3.0].map(|grade| labels.iter().filter(|&&label| label == grade).count());
    println!("{PAIRS} pairs; the labels 0 to 3 occur {counts:?} times");

    let (split, ids) = (Split::new(PAIRS, SHOWN), Vec::from_iter(query_of.iter().map(|&query| query as u64)));
    let params: Params = format!("{LAMBDA_RANK} learning_rate=0.2 min_leaf_hessian=1 min_leaf_rows=0").parse()?;
    let joined = concatenate![Axis(1), queries.select(Axis(0), &query_of), documents.select(Axis(0), &document_of)];
    let mut pairs = Dataset::new(&joined.into(), &params)?;
    pairs.set_labels(&labels)?;
    pairs.set_query_ids(&ids)?;
    let test_ndcg =
        |scores: &[f64]| "ndcg@10".parse::<Metric>()?.evaluate(&masked(&pairs, &split.test)?, scores, &params);
    let (plain_rounds, plain_scores) = split.plain_boosting(&pairs, &params)?;
    println!("plain boosting, {plain_rounds} rounds: test NDCG@10 {:.4}", test_ndcg(&plain_scores)?);

    loss.set_query_ids(&ids)?;
    loss.set_mask(&Split::new(QUERIES, 1).train)?;
    let column =
        |value: &dyn Fn(usize) -> f64| Matrix::from(Array2::from_shape_fn((PAIRS, 1), |(pair, _)| value(pair)));
    let data = [
        ("queries", queries.into()),
        ("documents", documents.into()),
        ("query_of_pair", column(&|pair| query_of[pair] as f64)),
        ("document_of_pair", column(&|pair| document_of[pair] as f64)),
        ("labels", column(&|pair| labels[pair].into())),
    ];
    let inputs = Nested::fields(data.iter().map(|(name, matrix)| (*name, matrix)));
    Trainer::new(&graph, inputs.clone(), &TrainerParams::default())?.train(ROUNDS)?;
    let scores = graph.predict(inputs)?.into_leaf()?.values()?;
    println!("graph, {ROUNDS} rounds: test NDCG@10 {:.4}", test_ndcg(&scores)?);
    Ok(())
}

fn tower_params() -> ferroboost::Result<Params> {
    "outputs=6 learning_rate=0.5 max_leaves=4 min_leaf_hessian=0.001 min_leaf_rows=0".parse()
}

/// Two towers that both start at 0 have no gradient, so this one adds a fixed share of its features.
fn document_tower() -> ferroboost::Result<Graph> {
    let (features, trees, sum) = (Module::input(), Module::booster(&tower_params()?)?, Module::add());
    let (share, tower) = (Module::linear(&(Array2::<f64>::eye(6) * 0.2).into(), None)?, Graph::new());
    share.set_frozen(true)?;
    for (from, to) in [(&features, &trees), (&features, &share), (&trees, &sum), (&share, &sum)] {
        tower.add_edge(from, to)?;
    }
    tower.set_input(&features)?;
    tower.set_output(&sum)?;
    tower.set_name("document tower").map(|()| tower)
}

/// The graph, and its loss.
fn ranker() -> ferroboost::Result<(Graph, Module)> {
    let (queries, documents) = (Module::booster(&tower_params()?)?.named("query tower")?, document_tower()?);
    let [query_of_pair, document_of_pair, labels] = std::array::from_fn(|_| Module::input());
    let (left, right, score) = (Module::gather(), Module::gather(), Module::dot());
    let (graph, loss) = (Graph::new(), Module::loss(&LAMBDA_RANK.parse()?)?);
    for (sources, to) in [
        ([&queries, &query_of_pair], &left),
        ([&documents, &document_of_pair], &right),
        ([&left, &right], &score),
        ([&score, &labels], &loss),
    ] {
        sources.into_iter().try_for_each(|from| graph.add_edge(from, to))?;
    }
    graph.set_input(Nested::fields([
        ("queries", &queries),
        ("documents", &documents),
        ("query_of_pair", &query_of_pair),
        ("document_of_pair", &document_of_pair),
        ("labels", &labels),
    ]))?;
    graph.set_output(&score).map(|()| (graph, loss))
}
