//! `FerroGraph`.

use std::ffi::{c_char, c_int};

use super::border::{answer, borrow, create, fill, fill_text, free, slice, text};
use super::graph_nesting::{hand_over, nested_data, nested_nodes};
use super::handles::{FerroGraph, FerroMatrix, FerroModule};
use super::module_custom::{FerroModuleType, module_types};
use super::status::guard;
use crate::graph::Graph;

/// A graph with no nodes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_new(out: *mut *mut FerroGraph) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Ok(Graph::new())) }
}

/// A handle to the module that the graph is: to put it in another graph, name it, freeze it or reach its parameters.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_as_module(graph: *const FerroGraph, out: *mut *mut FerroModule) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Ok(borrow(graph, "graph")?.as_module().clone())) }
}

/// Makes the output of `from` the next input of `to`. Whichever is new becomes a node, numbered from 0 in that order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_add_edge(
    graph: *mut FerroGraph,
    from: *const FerroModule,
    to: *const FerroModule,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow(graph, "graph")?.add_edge(borrow(from, "from")?, borrow(to, "to")?) })
}

/// Says which nodes take the data, and registers those that are new.
///
/// `nesting` is JSON whose leaves are indices into `nodes`, such as `0`, `[0, [1, 2]]` or `{"x": 0, "y": 1}`. NULL is the
/// one node if `len` is 1, and otherwise a flat list.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_set_input(
    graph: *mut FerroGraph,
    nesting: *const c_char,
    nodes: *const *const FerroModule,
    len: usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow(graph, "graph")?.set_input(nested_nodes(nesting, nodes, len)?) })
}

/// Says which nodes give the result, as `ferro_graph_set_input` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_set_output(
    graph: *mut FerroGraph,
    nesting: *const c_char,
    nodes: *const *const FerroModule,
    len: usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow(graph, "graph")?.set_output(nested_nodes(nesting, nodes, len)?) })
}

/// The most threads that it uses, in training too; 0, the default, is the cores that the process may use.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_set_threads(graph: *mut FerroGraph, threads: usize) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow(graph, "graph")?.set_threads(threads) })
}

/// The number of nodes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_node_count(graph: *const FerroGraph, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(graph, "graph")?.node_count())) }
}

/// A handle to a node, by its number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_node(graph: *const FerroGraph, node: usize, out: *mut *mut FerroModule) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(graph, "graph")?.node(node)) }
}

/// A handle to the one module within the graph, at any depth, that has this name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_find(
    graph: *const FerroGraph,
    name: *const c_char,
    out: *mut *mut FerroModule,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(graph, "graph")?.find(text(name, "name")?)) }
}

/// The nodes' numbers in the order that they run in: by longest distance from an input, and then by number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_order(
    graph: *const FerroGraph,
    out: *mut usize,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill(&borrow(graph, "graph")?.order()?, out, capacity, needed) })
}

/// The number of matrices in its data.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_input_count(graph: *const FerroGraph, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(graph, "graph")?.input_nesting()?.leaves().count())) }
}

/// How its data is nested, as JSON whose leaves count from 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_input_nesting(
    graph: *const FerroGraph,
    out: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill_text(&borrow(graph, "graph")?.input_nesting()?.to_json(), out, capacity, needed) })
}

/// The number of matrices in its result.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_output_count(graph: *const FerroGraph, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(graph, "graph")?.output_nesting()?.leaves().count())) }
}

/// How its result is nested, as JSON whose leaves count from 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_output_nesting(
    graph: *const FerroGraph,
    out: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill_text(&borrow(graph, "graph")?.output_nesting()?.to_json(), out, capacity, needed) })
}

/// A line for each node, in the order that they run in, such as `#1 -> linear`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_print(
    graph: *const FerroGraph,
    out: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill_text(&borrow(graph, "graph")?.print()?, out, capacity, needed) })
}

/// The graph as Graphviz text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_to_dot(
    graph: *const FerroGraph,
    out: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill_text(&borrow(graph, "graph")?.to_dot()?, out, capacity, needed) })
}

/// Runs each node once, and keeps the values for backward. The matrices may be freed afterwards.
///
/// `nesting` arranges `inputs` as in `ferro_graph_set_input`, and must give them the nesting of the graph's inputs. With
/// NULL, they are its leaves in order. `out` receives a new handle for each leaf of the outputs, of which there are
/// `ferro_graph_output_count`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_forward(
    graph: *mut FerroGraph,
    nesting: *const c_char,
    inputs: *const *const FerroMatrix,
    len: usize,
    out: *mut *mut FerroMatrix,
    capacity: usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let graph = borrow(graph, "graph")?;
        let inputs = nested_data(nesting, inputs, len, "inputs", || graph.input_nesting())?;
        hand_over(&graph.output_nesting()?, out, capacity, || graph.forward(inputs))
    })
}

/// Takes gradients nested like the outputs, of which one that is NULL or left out is 0, and adds to the gradients of the
/// parameters. `out` receives the gradient of each leaf of the inputs, `ferro_graph_input_count` in all.
/// It is NULL for sparse data, and for data that serves only as features, indices, labels or a matrix.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_backward(
    graph: *mut FerroGraph,
    nesting: *const c_char,
    gradients: *const *const FerroMatrix,
    len: usize,
    out: *mut *mut FerroMatrix,
    capacity: usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let graph = borrow(graph, "graph")?;
        let gradients = nested_data(nesting, gradients, len, "gradients", || graph.output_nesting())?;
        hand_over(&graph.input_nesting()?, out, capacity, || graph.backward(gradients))
    })
}

/// Like `ferro_graph_forward`, but it runs only the nodes that the outputs need, and keeps nothing. Other inputs, such as
/// labels, may be NULL or left out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_predict(
    graph: *const FerroGraph,
    nesting: *const c_char,
    inputs: *const *const FerroMatrix,
    len: usize,
    out: *mut *mut FerroMatrix,
    capacity: usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let graph = borrow(graph, "graph")?;
        let inputs = nested_data(nesting, inputs, len, "inputs", || graph.input_nesting())?;
        hand_over(&graph.output_nesting()?, out, capacity, || graph.predict(inputs))
    })
}

/// Like `ferro_graph_predict`, for the output of any one `node`, at any depth.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_predict_at(
    graph: *const FerroGraph,
    node: *const FerroModule,
    nesting: *const c_char,
    inputs: *const *const FerroMatrix,
    len: usize,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            let graph = borrow(graph, "graph")?;
            graph.predict_at(
                borrow(node, "node")?,
                nested_data(nesting, inputs, len, "inputs", || graph.input_nesting())?,
            )
        })
    }
}

/// The output of `node` in the last forward pass.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_value_at(
    graph: *const FerroGraph,
    node: *const FerroModule,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(graph, "graph")?.value_at(borrow(node, "node")?)) }
}

/// The gradient at the output of `node` in the backward pass that followed it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_gradient_at(
    graph: *const FerroGraph,
    node: *const FerroModule,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(graph, "graph")?.gradient_at(borrow(node, "node")?)) }
}

/// Writes its nodes, edges, parameters and trees, but no data, to a file, atomically.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_save(graph: *const FerroGraph, path: *const c_char) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow(graph, "graph")?.save(text(path, "path")?) })
}

/// The bytes that `ferro_graph_save` would write.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_to_buffer(
    graph: *const FerroGraph,
    out: *mut u8,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill(&borrow(graph, "graph")?.to_bytes()?, out, capacity, needed) })
}

/// Reads a saved graph into new modules. `types` must have the type of each module of your own in it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_load(
    path: *const c_char,
    types: *const *const FerroModuleType,
    types_len: usize,
    out: *mut *mut FerroGraph,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Graph::load(text(path, "path")?, &module_types(types, types_len)?)) }
}

/// Like `ferro_graph_load`, from memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_from_buffer(
    bytes: *const u8,
    len: usize,
    types: *const *const FerroModuleType,
    types_len: usize,
    out: *mut *mut FerroGraph,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Graph::from_bytes(slice(bytes, len, "bytes")?, &module_types(types, types_len)?)) }
}

/// Frees the handle. Graphs and trainers that hold the graph keep it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_free(graph: *mut FerroGraph) {
    // SAFETY: the rules.
    unsafe { free(graph) }
}
