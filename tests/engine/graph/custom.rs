//! Modules of the caller's own.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ferroboost::Error;
use ferroboost::graph::{Call, ModuleTypes, Operation, Wanted};
use ndarray::{ArrayView2, ArrayViewMut2};

use super::*;

/// Its input, times a constant and its one parameter.
#[derive(Default)]
struct Scale {
    constant: f64,
    has_abs: bool,
    forwards: Arc<AtomicUsize>,
    /// The call of `forward`, from 1, that fails.
    fails_at: usize,
}

impl Scale {
    fn module(self) -> Module {
        Module::custom(Box::new(self), &[&column(&[1.0])]).unwrap()
    }

    fn factor(&self, call: &Call) -> f64 {
        self.constant * call.parameter(0)[(0, 0)]
    }
}

fn scale(has_abs: bool) -> Scale {
    Scale { constant: -2.0, has_abs, ..Scale::default() }
}

impl Operation for Scale {
    fn type_name(&self) -> &str {
        "scale"
    }

    fn output_shape(&self, call: &Call) -> Result<[usize; 2]> {
        Ok(call.shape(0))
    }

    fn forward(&self, call: &Call, mut output: ArrayViewMut2<f64>) -> Result<()> {
        if self.forwards.fetch_add(1, Ordering::Relaxed) + 1 == self.fails_at {
            return Err(Error::Callback("not now".into()));
        }
        call.input(0).map(|x| output.scaled_add(self.factor(call), &x))
    }

    fn backward(&self, call: &Call, gradient: ArrayView2<f64>, inputs: Wanted, parameters: Wanted) -> Result<()> {
        inputs[0].iter_mut().for_each(|out| out.scaled_add(self.factor(call), &gradient));
        let sum = (&gradient * &call.input(0)?).sum();
        parameters[0].iter_mut().for_each(|out| out.fill(self.constant * sum));
        Ok(())
    }

    fn has_abs(&self) -> bool {
        self.has_abs
    }

    fn abs_forward(
        &self,
        call: &Call,
        reaches: &[Option<ArrayView2<f64>>],
        mut reach: ArrayViewMut2<f64>,
    ) -> Result<()> {
        reaches[0].iter().for_each(|given| reach.scaled_add(self.factor(call).abs(), given));
        Ok(())
    }

    fn abs_backward(&self, call: &Call, curvature: ArrayView2<f64>, inputs: Wanted) -> Result<()> {
        inputs[0].iter_mut().for_each(|out| out.scaled_add(self.factor(call).abs(), &curvature));
        Ok(())
    }

    fn save(&self) -> Result<Vec<u8>> {
        Ok(self.constant.to_le_bytes().into())
    }
}

fn scaled_booster(params: &str, node: &Module) -> (Graph, Module, [Data; 2]) {
    let ([y], trees, loss) = (inputs(), booster(params), loss(""));
    (
        graph_of(&[(&trees, node), (node, &loss), (&y, &loss)], &[&trees, &y], node),
        trees,
        [random(1, 80, 2), random(2, 80, 1)],
    )
}

#[test]
fn it_runs_once_a_pass_and_is_dropped_with_its_last_holder() {
    let (own, [x], sum) = (scale(false), inputs(), Module::add());
    let (forwards, node) = (own.forwards.clone(), own.module());
    let graph = graph_of(&[(&x, &node), (&node, &sum), (&node, &sum)], &[&x], &sum);
    drop(node);
    assert_eq!(only(graph.forward(Nested::list([&column(&[3.0])]))), [-12.0]);
    assert_eq!(forwards.load(Ordering::Relaxed), 1);
    assert_eq!(gradients::check(&graph, &[random(1, 3, 2)], "scale"), [true]);
    assert_eq!(Arc::strong_count(&forwards), 2);
    drop(graph);
    assert_eq!(Arc::strong_count(&forwards), 1);
}

#[test]
fn a_hessian_passes_through_it_only_with_its_magnitudes() {
    let hessians = |params, has_abs| {
        let (graph, trees, data) = scaled_booster(params, &scale(has_abs).module());
        Ok(values(&try_trainer(&graph, &data, "")?.derivatives(&trees)?[1]))
    };
    assert_eq!(hessians("", true).unwrap(), [4.0; 80]);
    assert_eq!(hessians("hessian=one", false).unwrap(), [1.0; 80]);
    assert_refused!(hessians("", false), Graph, "node 1 (scale)", "hessian=one");

    // Beside a booster, it matters only if another booster's reach comes through it.
    let beside = |source: Module| {
        let ([x, y], trees, node, sum, loss) = (inputs(), booster(""), scale(false).module(), Module::add(), loss(""));
        let edges =
            [(&x, &trees), (&x, &source), (&source, &node), (&trees, &sum), (&node, &sum), (&sum, &loss), (&y, &loss)];
        try_trainer(&graph_of(&edges, &[&x, &y], &sum), &[random(1, 9, 1), random(2, 9, 1)], "")?.train(1)
    };
    beside(linear(1, 1, 1)).unwrap();
    assert_refused!(beside(booster("hessian=one")), Graph, "scale");
}

#[test]
fn a_round_that_it_fails_leaves_no_trace() {
    let ((graph, _, data), (steady, ..)) =
        (scaled_booster("", &Scale { fails_at: 4, ..scale(true) }.module()), scaled_booster("", &scale(true).module()));
    let (mut failing, mut reference) = (trainer(&graph, &data, ""), trainer(&steady, &data, ""));
    assert_refused!(failing.train(5), Callback, "node 1 (scale): not now");
    reference.train(2).unwrap();
    assert!(graph.to_bytes().unwrap() == steady.to_bytes().unwrap());
    failing.train(3).and_then(|()| reference.train(3)).unwrap();
    assert!(graph.to_bytes().unwrap() == steady.to_bytes().unwrap());
    assert_ne!(values(&graph.parameters().unwrap()[0].values().unwrap()), [1.0]);
}

#[test]
fn loading_it_needs_its_type() {
    let (graph, _, data) = scaled_booster("", &Scale { constant: 0.7, ..scale(true) }.module());
    trainer(&graph, &data, "").train(3).unwrap();
    let (bytes, mut types) = (graph.to_bytes().unwrap(), ModuleTypes::default());
    assert_refused!(Graph::from_bytes(&bytes, &types), State, "`scale`", "not registered");
    let load = |bytes: &[u8]| {
        Ok(Box::new(Scale { constant: f64::from_le_bytes(bytes.try_into().unwrap()), ..scale(true) }) as _)
    };
    types.register("scale", load).unwrap();
    assert_refused!(types.register("scale", load), Argument, "twice");
    let loaded = Graph::from_bytes(&bytes, &types).unwrap();
    assert_eq!(only(loaded.predict(Nested::list(&data))), only(graph.predict(Nested::list(&data))));
}
