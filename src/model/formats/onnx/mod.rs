//! A forest as an ONNX graph, from `input` to `prediction` and `raw_scores`. All three are floats, a row each.
//!
//! The trees are one `TreeEnsembleRegressor` that asks only `<=`, which is exact for every float. Its successor,
//! `TreeEnsemble`, has sets, but in ONNX Runtime they can take 1.5 for a member and refuse codes past 32 bits, and a
//! very deep tree can't be laid out so that it loads. The operator rounds its sums to floats; the rest is in doubles.

mod ensemble;
mod graph;
mod link;
mod proto;

use prost::Message;
use serde_json::json;

use self::ensemble::Ensemble;
use self::proto::{DataType, Graph, Model, OperatorSet, Property, Tensor, ValueInfo};
use crate::base::buffer::{try_collect, try_with_capacity};
use crate::base::error::ensure;
use crate::{Forest, Link, Result};

const INPUT: &str = "input";
const ML_DOMAIN: &str = "ai.onnx.ml";

/// The versions of ONNX 1.11, the first whose trees can hold doubles.
const IR_VERSION: i64 = 8;
const OPERATOR_SETS: [(&str, i64); 2] = [("", 16), (ML_DOMAIN, 3)];

/// Protobuf's readers go no further.
const MAX_BYTES: usize = i32::MAX as usize;

pub fn to_bytes(forest: &Forest) -> Result<Vec<u8>> {
    let model = Model {
        ir_version: IR_VERSION,
        producer_name: "ferroboost".into(),
        graph: graph(forest)?,
        opset_import: OPERATOR_SETS.map(|(domain, version)| OperatorSet { domain: domain.into(), version }).into(),
        metadata_props: metadata(forest),
    };
    let len = model.encoded_len();
    check_size(len)?;
    let mut bytes = try_with_capacity(len)?;
    model.encode(&mut bytes).expect("a vector has room for any message");
    Ok(bytes)
}

fn check_size(bytes: usize) -> Result<()> {
    ensure!(bytes <= MAX_BYTES, Unsupported, "ONNX can't hold this model: it would pass protobuf's limit of 2 GiB");
    Ok(())
}

fn metadata(forest: &Forest) -> Vec<Property> {
    let properties = [
        ("objective", forest.objective.clone()),
        ("link", forest.link.name().into()),
        ("feature_names", json!(forest.feature_names).to_string()),
        ("category_names", json!(forest.category_names).to_string()),
    ];
    properties.map(|(key, value)| Property { key: key.into(), value }).into()
}

fn graph(forest: &Forest) -> Result<Graph> {
    let (features, outputs) = (forest.features, forest.outputs());
    let mut graph = Graph { name: "forest".into(), input: vec![ValueInfo::rows(INPUT, features)], ..Graph::default() };
    let x = graph.cast(INPUT, DataType::Double);

    let start = graph.constant(Tensor::doubles(&[outputs], forest.starting_scores.clone()));
    let sums = tree_sums(&mut graph, forest, &x)?;
    let mut raw = graph.apply("Add", &[&start, &sums]);
    if !forest.coefficients.is_empty() {
        let coefficients = Tensor::doubles(&[features, outputs], try_collect(forest.coefficients.iter().copied())?);
        let (present, coefficients) = (missing_as_zero(&mut graph, &x), graph.constant(coefficients));
        let terms = graph.apply("MatMul", &[&present, &coefficients]);
        raw = graph.apply("Add", &[&raw, &terms]);
    }

    let averages = forest.averages_rounds && forest.rounds() > 1;
    let scores = if averages { graph.with_scalar("Div", &raw, forest.rounds() as f64) } else { raw.clone() };
    let prediction = link::apply(&mut graph, forest.link, &scores, outputs);
    graph.publish("prediction", &prediction, if forest.link == Link::ArgMax { 1 } else { outputs });
    graph.publish("raw_scores", &raw, outputs);
    Ok(graph)
}

/// What the trees add to each output.
///
/// Linear leaves add up to one formula for each row and output, so the ensemble sums their coefficients as further
/// targets, and these are multiplied by the row afterwards.
fn tree_sums(graph: &mut Graph, forest: &Forest, x: &str) -> Result<String> {
    let ensemble = Ensemble::of(forest)?;
    let regressor = graph.step("TreeEnsembleRegressor", &[x]);
    (regressor.domain, regressor.attribute) = (ML_DOMAIN.into(), ensemble.attributes()?);
    let targets = regressor.result();
    let targets = graph.cast(&targets, DataType::Double);
    if ensemble.formula_features.is_empty() {
        return Ok(targets);
    }

    let (in_two_parts, parts) = (graph.list(&[0, 2, ensemble.targets as i64 / 2]), graph.list(&[1]));
    let targets = graph.apply("Reshape", &[&targets, &in_two_parts]);
    let targets = graph.step("ReduceSum", &[&targets, &parts]).with("keepdims", 0).result();

    let features = Vec::from_iter(ensemble.formula_features.iter().map(|&feature| feature as i64));
    let (columns, after_last) = (graph.list(&features), graph.list(&[0, 0, 0, 1]));
    let values = graph.step("Gather", &[x, &columns]).with("axis", 1).result();
    let (values, one) = (missing_as_zero(graph, &values), graph.scalar(1.0));
    let values = graph.apply("Pad", &[&values, &after_last, &one]);

    let mut reshape = |values: &str, outputs: usize| {
        let shape = graph.list(&[0, outputs as i64, features.len() as i64 + 1]);
        graph.apply("Reshape", &[values, &shape])
    };
    let (coefficients, values) = (reshape(&targets, forest.outputs()), reshape(&values, 1));
    let terms = graph.apply("Mul", &[&coefficients, &values]);
    // An infinite value that none of the row's leaves reads must add nothing, not NaN.
    let unread = graph.with_scalar("Equal", &coefficients, 0.0);
    let (terms, last_axis) = (graph.zero_where(&unread, &terms), graph.list(&[2]));
    Ok(graph.step("ReduceSum", &[&terms, &last_axis]).with("keepdims", 0).result())
}

fn missing_as_zero(graph: &mut Graph, values: &str) -> String {
    let missing = graph.apply("IsNaN", &[values]);
    graph.zero_where(&missing, values)
}
