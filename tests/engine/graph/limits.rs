//! Long chains and deep nesting, on a small stack.

use ferroboost::graph::ModuleTypes;
use ferroboost::limits::MAX_GRAPH_NESTING;

use super::*;

fn on_a_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(256 << 10).spawn(test).unwrap().join().unwrap();
}

fn holding(node: &Module) -> Result<Graph> {
    let graph = Graph::new();
    graph.set_input(node).and_then(|()| graph.set_output(node)).map(|()| graph)
}

#[test]
fn a_long_chain_runs_and_is_saved_and_its_cycle_is_named_briefly() {
    on_a_small_stack(|| {
        let (nodes, one) = (Vec::from_iter((0..50_000).map(|_| Module::input())), column(&[1.5]));
        let graph = graph_of(&Vec::from_iter(nodes.iter().zip(&nodes[1..])), &[&nodes[0]], &nodes[49_999]);
        let loaded = Graph::from_bytes(&graph.to_bytes().unwrap(), &ModuleTypes::default()).unwrap();
        assert_eq!(
            (only(loaded.forward(Nested::list([&one]))), each(loaded.backward(&one))),
            (vec![1.5], vec![vec![1.5]])
        );
        graph.add_edge(&nodes[49_999], &nodes[1]).unwrap();
        assert_refused!(graph.order(), Graph, "cycle", "and 49992 more");
    });
}

#[test]
fn graphs_nest_to_the_limit_and_no_further() {
    on_a_small_stack(|| {
        let deepest = (1..MAX_GRAPH_NESTING).fold(holding(&tanh()).unwrap(), |inner, _| holding(&inner).unwrap());
        let loaded = Graph::from_bytes(&deepest.to_bytes().unwrap(), &ModuleTypes::default()).unwrap();
        assert_eq!(only(loaded.forward(&column(&[0.0]))), [0.0]);
        assert_eq!(loaded.to_dot().unwrap().matches("subgraph").count(), MAX_GRAPH_NESTING - 1);
        assert_refused!(holding(&deepest).and_then(|graph| graph.order()), Graph, "limit of 64");

        // From the outside in, nothing can tell until the outermost is used.
        let outermost = Graph::new();
        (0..20_000).fold(outermost.clone(), |outer, _| {
            let inner = Graph::new();
            outer
                .set_input(inner.as_module())
                .and_then(|()| outer.set_output(inner.as_module()))
                .map(|()| inner)
                .unwrap()
        });
        assert_refused!(outermost.order(), Graph, "limit of 64");
        assert_refused!(outermost.to_bytes(), Graph, "limit of 64");
    });
}

#[test]
fn lists_nest_to_the_limit_and_no_further() {
    on_a_small_stack(|| {
        fn wrapped<T>(leaf: T, levels: usize) -> Nested<T> {
            (0..levels).fold(Nested::Leaf(leaf), |inner, _| Nested::List(vec![inner]))
        }
        let (node, one, graph) = (Module::input(), column(&[1.0]), Graph::new());
        graph
            .set_input(wrapped(&node, MAX_GRAPH_NESTING))
            .and_then(|()| graph.set_output(wrapped(&node, MAX_GRAPH_NESTING)))
            .unwrap();
        let loaded = Graph::from_bytes(&graph.to_bytes().unwrap(), &ModuleTypes::default()).unwrap();
        assert_eq!(each(loaded.forward(wrapped(&one, MAX_GRAPH_NESTING))), [[1.0]]);
        assert_refused!(graph.set_input(wrapped(&node, 100_000)), Shape, "limit of 64");
        assert_refused!(graph.forward(wrapped(&one, 100_000)), Shape, "limit of 64");
        assert_refused!(graph_of(&[], &[&graph], &graph).order(), Shape, "limit of 64");
    });
}

#[test]
fn outputs_that_double_at_each_level_meet_the_limit() {
    let doubled = (0..60).fold(holding(&tanh()).unwrap(), |inner, _| {
        let outer = holding(&inner).unwrap();
        outer.set_output(Nested::list([inner.as_module(); 2])).map(|()| outer).unwrap()
    });
    assert_refused!(doubled.order(), Graph, "limit of 4194304");
}
