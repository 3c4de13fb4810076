//! Edges, nesting, order and display.

use std::io::Write;
use std::process::{Command, Stdio};

use super::*;

#[test]
fn an_edge_registers_each_end_once_and_the_graph_keeps_it() {
    let (graph, x) = (Graph::new(), Module::input());
    {
        let sum = Module::add();
        (0..2).for_each(|_| graph.add_edge(&x, &sum).unwrap());
        graph.set_output(&sum).unwrap();
    }
    graph.set_input(&x).unwrap();
    assert_eq!((graph.node_count(), graph.node(0).unwrap(), graph.node(1).unwrap().kind()), (2, x, "add"));
    assert_eq!(only(graph.forward(&column(&[1.0, 4.0]))), [2.0, 8.0]);
    assert_eq!(only(graph.backward(&column(&[1.0, 3.0]))), [2.0, 6.0]);
    assert_refused!(graph.node(2), Argument, "no node 2");
}

#[test]
fn predecessors_come_in_the_order_of_their_edges() {
    let ([a, b], both) = (inputs(), Module::concat());
    let graph = graph_of(&[(&b, &both), (&a, &both), (&b, &both)], &[&a, &b], &both);
    assert_eq!(only(graph.forward(Nested::list(&[column(&[1.0]), column(&[2.0])]))), [2.0, 1.0, 2.0]);
}

#[test]
fn data_and_results_are_nested_like_the_inputs_and_outputs() {
    let ([a, b, c], sum, product, graph) = (inputs(), Module::add(), Module::mul(), Graph::new());
    [(&a, &sum), (&b, &sum), (&sum, &product), (&b, &product)]
        .iter()
        .for_each(|it| graph.add_edge(it.0, it.1).unwrap());
    graph.set_input(Nested::fields([("pair", Nested::list([&a, &b])), ("alone", Nested::Leaf(&c))])).unwrap();
    graph
        .set_output(Nested::list([Nested::fields([("sum", &sum), ("c", &c)]), (&product).into(), (&sum).into()]))
        .unwrap();
    let [one, two, three] = [1.0, 2.0, 3.0].map(|value| column(&[value]));
    let data = |pair: Nested<_>| Nested::fields([("alone", Nested::Leaf(&three)), ("pair", pair)]);

    let result = graph.forward(data(Nested::list([&one, &two]))).unwrap();
    let Nested::List(items) = &result else { panic!("{result:?}") };
    assert!(matches!(&items[0], Nested::Fields(fields) if fields[1].0 == "c"));
    assert_eq!(each(Ok(result)), [[3.0], [3.0], [6.0], [3.0]]);
    // The sum gets 1 and 3 as an output, and 2 x 2 from the product.
    let gradients = Nested::list([Nested::fields([("sum", &one), ("c", &two)]), (&two).into(), (&three).into()]);
    let result = graph.backward(gradients).unwrap();
    assert!(matches!(&result, Nested::Fields(fields) if fields[0].0 == "pair"));
    assert_eq!(each(Ok(result)), [[8.0], [14.0], [2.0]]);

    assert_refused!(graph.forward(&one), Shape, "input is one value", "`pair`, `alone`");
    assert_refused!(graph.forward(data(Nested::list([&one]))), Shape, "input.pair is a list of 1", "list of 2");
    let too_deep = Nested::list([Nested::Leaf(&one), Nested::list([&two])]);
    assert_refused!(graph.forward(data(too_deep)), Shape, "input.pair[1] is a list");
    assert_refused!(graph.forward(Nested::fields([("alone", &one)])), Shape, "input.pair[0] is missing");
    assert_refused!(graph.forward(Nested::fields([("other", &one)])), Shape, "field `other`");
    assert_refused!(graph.forward(Nested::fields([("alone", &one), ("alone", &one)])), Shape, "given twice");
    let wide = matrix(&[[1.0, 2.0]]);
    let gradients = Nested::list([Nested::Absent, Nested::Leaf(&wide), Nested::Absent]);
    assert_refused!(graph.backward(gradients), Shape, "gradient[1] is 1 x 2", "1 x 1");
    // None of those failures lost the forward pass.
    assert_eq!(
        each(graph.backward(Nested::list([Nested::Absent, Nested::Absent, Nested::Leaf(&one)]))),
        [[1.0], [1.0], [0.0]]
    );
}

#[test]
fn nodes_run_by_longest_distance_and_then_by_registration() {
    let ([x, y], sum, dense, squash) = (inputs(), Module::add(), linear(1, 1, 1).named("w").unwrap(), tanh());
    let graph = graph_of(&[(&x, &sum), (&squash, &sum), (&dense, &squash), (&y, &dense)], &[&y, &x], &sum);
    assert_eq!(graph.order().unwrap(), [0, 4, 3, 2, 1]);
    assert_eq!(graph.print().unwrap(), "#1 -> input\n#2 -> input\n#3 -> linear `w`\n#4 -> tanh\n#5 -> add\n");
    graph.add_edge(&x, &linear(2, 1, 1)).unwrap();
    assert_eq!(graph.order().unwrap(), [0, 4, 3, 5, 2, 1]);
    assert!(graph.print().unwrap().contains("\n#4 -> linear\n"));
}

#[test]
fn faults_of_wiring_are_found_on_ordering_and_name_the_nodes() {
    let ([x, y], a, b, sum) = (inputs(), tanh().named("a").unwrap(), tanh().named("b").unwrap(), Module::add());
    let order = |edges: &[(&Module, &Module)], inputs: &[&Module]| graph_of(edges, inputs, &x).order();
    let cycle = [(&x, &sum), (&sum, &a), (&a, &b), (&b, &sum), (&b, &y)];
    assert_refused!(
        order(&cycle, &[&x]),
        Graph,
        "cycle: node 1 (add) -> node 2 (tanh `a`) -> node 3 (tanh `b`) -> node 1"
    );
    assert_refused!(order(&[(&x, &a), (&a, &a)], &[&x]), Graph, "cycle: node 1 (tanh `a`) -> node 1");
    assert_refused!(order(&[(&a, &b)], &[&x]), Graph, "no input reaches node 0 (tanh `a`)");
    assert_refused!(order(&[(&x, &sum), (&a, &sum)], &[&x]), Graph, "no input reaches", "`a`");
    assert_refused!(order(&[], &[&x, &x]), Graph, "node 0 (input) is listed twice");
    assert_refused!(order(&[(&x, &a)], &[&x, &a]), Graph, "`a`) is an input, but has node 0 (input)");
    assert_refused!(order(&[(&x, &a), (&y, &a)], &[&x, &y]), Graph, "`a`", "takes 1", "give it 2");
    assert_refused!(order(&[(&x, &sum)], &[&x]), Graph, "(add)", "2 or more", "give it 1");
    let graph = Graph::new();
    assert_refused!(graph.order(), Graph, "inputs are not set");
    graph.set_input(&x).unwrap();
    assert_refused!(graph.forward(&column(&[1.0])), Graph, "outputs are not set");
    assert_refused!(graph.set_output(Nested::list([Nested::Leaf(&a), Nested::Absent])), Graph, "no node");
    assert_eq!(graph.node_count(), 1);
}

#[test]
fn a_node_that_reaches_no_output_runs_and_gets_no_gradient() {
    let ([x, y], idle) = (inputs(), linear(1, 1, 2));
    let graph = graph_of(&[(&y, &idle)], &[&x, &y], &x);
    graph.forward(Nested::list(&[column(&[1.0]), column(&[2.0])])).unwrap();
    assert_eq!(graph.value_at(&idle).unwrap().shape(), [1, 2]);
    assert_eq!(each(graph.backward(&column(&[5.0]))), [[5.0], [0.0]]);
    assert_eq!(values(&graph.gradient_at(&idle).unwrap()), [0.0; 2]);
    assert_eq!(values(&idle.parameters().unwrap()[0].gradient().unwrap()), [0.0; 2]);
}

#[test]
fn backward_needs_a_forward_since_the_last_edit_or_update() {
    let (mixed, gradient) = (Mixed::new(20), random(1, 20, 1));
    let Mixed { graph, loss, data } = &mixed;
    let (inner, weights) = (graph.node(2).unwrap().as_graph().unwrap(), &graph.parameters().unwrap()[0]);
    let changes: [&dyn Fn(); 7] = [
        &|| graph.add_edge(&graph.node(0).unwrap(), &tanh()).unwrap(),
        &|| graph.set_output(&graph.node(4).unwrap()).unwrap(),
        &|| inner.add_edge(&inner.node(0).unwrap(), &tanh()).unwrap(),
        &|| weights.set_values(&random(2, 2, 1)).unwrap(),
        &|| loss.set_mask(&every(2, 0, 20)).unwrap(),
        &|| trainer(graph, data, "").train(1).unwrap(),
        &|| inner.set_frozen(true).unwrap(),
    ];
    for change in changes {
        assert_refused!(graph.backward(&gradient), State, "no forward");
        graph.forward(Nested::list(data)).unwrap();
        assert_refused!(graph.gradient_at(loss), State, "no backward");
        graph.backward(&gradient).unwrap();
        change();
    }
    graph.predict(Nested::list(data)).unwrap();
    assert_refused!(graph.backward(&gradient), State, "no forward");
}

#[test]
fn parameters_are_listed_once_by_registration_and_accumulate_until_zeroed() {
    let (first, second, third, sum) = (linear(1, 2, 2), linear(2, 2, 2), frozen(linear(3, 2, 2)), Module::add());
    let inner = graph_of(&[], &[&second], &second);
    let graph = graph_of(&[(&inner, &sum), (&first, &inner), (&first, &third), (&third, &sum)], &[&first], &sum);
    let parameters = graph.parameters().unwrap();
    assert!(parameters.iter().map(|it| it.module()).eq([&second, &second, &first, &first, &third, &third]));
    let gradients = || Vec::from_iter(parameters.iter().flat_map(|it| values(&it.gradient().unwrap())));
    graph.forward(Nested::list([&random(4, 3, 2)])).unwrap();
    graph.backward(&random(5, 3, 2)).unwrap();
    let once = gradients();
    assert!(once[..12].iter().all(|&it| it != 0.0) && once[12..] == [0.0; 6]);
    graph.backward(&random(5, 3, 2)).unwrap();
    assert_eq!(gradients(), Vec::from_iter(once.iter().map(|it| 2.0 * it)));
    graph.zero_grad().unwrap();
    assert_eq!(gradients(), [0.0; 18]);
    assert_refused!(parameters[0].set_values(&random(1, 3, 2)), Shape, "3 x 2", "2 x 2");
    assert_refused!(parameters[1].set_values(&matrix(&[[0.0, f64::NAN]])), Value, "column 1 is NaN");
}

#[test]
fn a_nested_graph_gives_the_results_of_its_flattened_form() {
    let ([x, y, a, b], dense, product, squash, both) =
        (inputs(), linear(1, 2, 2), Module::mul(), tanh(), Module::concat());
    let flat =
        [(&x, &dense), (&dense, &product), (&y, &product), (&product, &squash), (&squash, &both), (&dense, &both)];
    let flat = graph_of(&flat, &[&x, &y], &both);
    let inner = graph_of(&[(&a, &dense), (&dense, &product), (&b, &product), (&product, &squash)], &[&a], &a);
    inner.set_input(Nested::fields([("a", &a), ("b", &b)])).unwrap();
    inner.set_output(Nested::list([&squash, &dense])).unwrap();
    let middle = Graph::new();
    middle.add_edge(&inner, &both).unwrap();
    middle.set_input(inner.as_module()).and_then(|()| middle.set_output(&both)).unwrap();
    let outer = graph_of(&[(&x, &middle), (&y, &middle)], &[&x, &y], &middle);

    let (data, gradient) = ([random(2, 4, 2), random(3, 4, 2)], random(4, 4, 4));
    let results = |graph: &Graph, data| {
        graph.zero_grad().unwrap();
        let (outputs, gradients) = (each(graph.forward(data)), each(graph.backward(&gradient)));
        (outputs, gradients, values(&graph.parameters().unwrap()[0].gradient().unwrap()))
    };
    let expected = results(&flat, Nested::list(&data));
    assert_eq!(results(&outer, Nested::list(&data)), expected);
    assert_eq!(results(&middle, Nested::fields([("a", &data[0]), ("b", &data[1])])), expected);
    assert_refused!(
        graph_of(&[(&x, &middle)], &[&x], &middle).order(),
        Graph,
        "node 1 (graph)",
        "don't fit its inputs"
    );
}

#[test]
fn a_graph_cannot_contain_itself_or_a_module_twice() {
    let (x, squash) = (Module::input(), tanh());
    let inner = graph_of(&[], &[&squash], &squash);
    let outer = graph_of(&[(&x, &inner)], &[&x], &inner);
    assert_refused!(outer.add_edge(&tanh(), &outer), Graph, "contain itself");
    assert_refused!(inner.set_output(outer.as_module()), Graph, "contain itself");
    assert_eq!([outer.node_count(), inner.node_count(), outer.order().unwrap().len()], [2, 1, 2]);
    outer.add_edge(&inner, &squash).unwrap();
    assert_refused!(outer.order(), Graph, "node 2 (tanh)", "one node");
}

#[test]
fn graphviz_text_marks_ends_edges_and_subgraphs_and_keeps_names_as_text() {
    let Mixed { graph, loss, .. } = Mixed::new(10);
    loss.set_name("\"]; x -> y [\\N &lt; é\\").unwrap();
    graph.set_output(Nested::fields([("a\"b\\", &loss)])).unwrap();
    let text = graph.to_dot().unwrap();
    let parts = [
        "subgraph cluster_0",
        "label=\"input[2]\"",
        "label=\"output.a\\\"b\\\\\"",
        "[label=\" 1\", style=dashed]",
        r#"\"]; x -> y [\\N &amp;lt; é\\""#,
    ];
    parts.iter().for_each(|part| assert!(text.contains(part), "{text} lacks {part}"));
    assert_refused!(loss.set_name("two\nlines"), Argument, "control character");

    let mut dot =
        Command::new("dot").arg("-Tplain").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("graphviz");
    dot.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let drawn = dot.wait_with_output().unwrap();
    let count = |word| String::from_utf8_lossy(&drawn.stdout).lines().filter(|line| line.starts_with(word)).count();
    assert_eq!((drawn.status.success(), count("node "), count("edge ")), (true, 15, 15));
}
