//! Each link as operators on doubles.

use super::proto::{Graph, Tensor};
use crate::Link;

/// Below this, e^score is nearer to the softplus than the logarithm of a rounded 1 + e^score is.
const SOFTPLUS_TAIL: f64 = -18.0;

/// The predictions for `scores`, which are rows by `outputs`.
pub(super) fn apply(graph: &mut Graph, link: Link, scores: &str, outputs: usize) -> String {
    match link {
        Link::Identity => scores.into(),
        Link::Sigmoid => sigmoid(graph, scores, 1.0),
        Link::ScaledSigmoid(slope) => sigmoid(graph, scores, slope),
        Link::Exp => graph.apply("Exp", &[scores]),
        Link::ExpM1 => {
            let one_more = graph.apply("Exp", &[scores]);
            graph.with_scalar("Add", &one_more, -1.0)
        }
        Link::Softplus => softplus(graph, scores),
        Link::SignedSquare => {
            let magnitudes = graph.apply("Abs", &[scores]);
            graph.apply("Mul", &[scores, &magnitudes])
        }
        Link::Step => graph.with_scalar("Greater", scores, 0.0),
        Link::Softmax => graph.apply("Softmax", &[scores]),
        Link::ArgMax => graph.step("ArgMax", &[scores]).with("axis", 1).result(),
        Link::Sorted => {
            let all = graph.list(&[outputs as i64]);
            let sort = graph.step("TopK", &[scores, &all]).with("largest", 0);
            sort.output.push("order".into());
            sort.result()
        }
        Link::Rising(gap) => {
            let rises = softplus(graph, scores);
            let rises = graph.with_scalar("Add", &rises, gap);
            let places = graph.constant(Tensor::doubles(&[outputs], (0..outputs).map(|place| place as f64).collect()));
            let after_first = graph.with_scalar("Greater", &places, 0.0);
            let steps = graph.apply("Where", &[&after_first, &rises, scores]);
            let axis = graph.constant(Tensor::ints(&[], vec![1]));
            graph.apply("CumSum", &[&steps, &axis])
        }
    }
}

/// ONNX Runtime's own `Sigmoid` loses the digits of small probabilities.
fn sigmoid(graph: &mut Graph, scores: &str, slope: f64) -> String {
    let exponents = graph.with_scalar("Mul", scores, -slope);
    let odds_against = graph.apply("Exp", &[&exponents]);
    let inverses = graph.with_scalar("Add", &odds_against, 1.0);
    graph.apply("Reciprocal", &[&inverses])
}

/// ONNX Runtime's own `Softplus` takes only floats.
fn softplus(graph: &mut Graph, scores: &str) -> String {
    let decay = ["Abs", "Neg", "Exp"].iter().fold(scores.to_owned(), |values, step| graph.apply(step, &[&values]));
    let one_more = graph.with_scalar("Add", &decay, 1.0);
    let (excess, ramp) = (graph.apply("Log", &[&one_more]), graph.with_scalar("Max", scores, 0.0));
    let (sum, in_tail) = (graph.apply("Add", &[&ramp, &excess]), graph.with_scalar("Less", scores, SOFTPLUS_TAIL));
    graph.apply("Where", &[&in_tail, &decay, &sum])
}
