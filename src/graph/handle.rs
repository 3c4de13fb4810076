//! Building a graph, and asking what is in it.

use std::collections::HashSet;
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard};

use super::module::Kind;
use super::plan::Plan;
use super::running::Trace;
use super::wiring::Wiring;
use super::{Module, Nested};
use crate::base::error::ensure;
use crate::base::limits::{MAX_GRAPH_EDGES, MAX_GRAPH_NODES, MAX_THREADS};
use crate::base::workers::{Workers, lock};
use crate::{Error, Result};

/// Modules joined by edges. It is a [`Module`] too, and a clone is another handle to the same graph.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Graph(Module);

#[derive(Default)]
pub(super) struct GraphNode(Mutex<GraphState>);

#[derive(Default)]
pub(super) struct GraphState {
    wiring: Arc<Wiring>,
    plan: Option<Arc<Plan>>,
    pub trace: Option<Arc<Trace>>,
    threads: usize,
}

impl GraphNode {
    pub fn new(wiring: Wiring) -> Self {
        Self(Mutex::new(GraphState { wiring: Arc::new(wiring), ..GraphState::default() }))
    }

    pub fn wiring(&self) -> Arc<Wiring> {
        lock(&self.0).wiring.clone()
    }

    fn take_nodes(&self) -> Vec<Module> {
        let wiring = std::mem::take(&mut *lock(&self.0)).wiring;
        Arc::into_inner(wiring).map_or(Vec::new(), |wiring| wiring.nodes)
    }
}

/// A graph can grow past the limit of nesting from within, so this must not recurse.
impl Drop for GraphNode {
    fn drop(&mut self) {
        let mut nodes = self.take_nodes();
        while let Some(node) = nodes.pop() {
            if let Some(Kind::Graph(inner)) = node.into_role() {
                nodes.extend(inner.take_nodes());
            }
        }
    }
}

impl Module {
    /// The graph that it is.
    pub fn as_graph(&self) -> Result<Graph> {
        ensure!(self.graph_node().is_some(), Type, "the {} module is not a graph", self.label());
        Ok(Graph(self.clone()))
    }

    pub(super) fn graph_node(&self) -> Option<&GraphNode> {
        if let Kind::Graph(node) = self.role() { Some(node) } else { None }
    }
}

impl Graph {
    /// A graph with no nodes.
    pub fn new() -> Self {
        Self(Module::new(Kind::Graph(GraphNode::default())))
    }

    /// The module that it is, to put it in another graph.
    pub fn as_module(&self) -> &Module {
        &self.0
    }

    /// Makes the output of `from` the next input of `to`, and registers whichever of them is new, in that order.
    pub fn add_edge(&self, from: &Module, to: &Module) -> Result<()> {
        self.edit(&[from, to], 1, |wiring| {
            let (from, to) = (wiring.register(from), wiring.register(to));
            wiring.join(from, to);
        })
    }

    /// Says which nodes take the data, and how that is nested.
    pub fn set_input<'a>(&self, nodes: impl Into<Nested<&'a Module>>) -> Result<()> {
        self.set_ends(nodes.into(), "inputs", |wiring| &mut wiring.inputs)
    }

    /// Says which nodes give the result, and how that is nested.
    pub fn set_output<'a>(&self, nodes: impl Into<Nested<&'a Module>>) -> Result<()> {
        self.set_ends(nodes.into(), "outputs", |wiring| &mut wiring.outputs)
    }

    fn set_ends(
        &self,
        nodes: Nested<&Module>,
        noun: &str,
        ends: fn(&mut Wiring) -> &mut Option<Nested<usize>>,
    ) -> Result<()> {
        let nodes = nodes.checked()?;
        check_ends(&nodes, noun)?;
        self.edit(&Vec::from_iter(nodes.leaves().copied()), 0, |wiring| {
            *ends(wiring) = nodes.replace(&mut |node| Ok(Nested::Leaf(wiring.register(node)))).ok();
        })
    }

    /// Makes a `change` that registers `modules` and adds so many `edges`, if the graph can take them.
    fn edit(&self, modules: &[&Module], edges: usize, change: impl FnOnce(&mut Wiring)) -> Result<()> {
        let (wiring, mut new) = (self.wiring(), HashSet::new());
        for module in modules.iter().filter(|module| !wiring.has(module) && new.insert(module.id())) {
            let is_around = module.graph_node().is_some() && module.members()?.contains(self);
            ensure!(!is_around, Graph, "the {} can't contain itself", self.label());
        }
        check_size(wiring.nodes.len() + new.len(), wiring.edges + edges)?;
        drop(wiring);
        let mut state = self.graph_state();
        (state.plan, state.trace) = (None, None);
        change(Arc::make_mut(&mut state.wiring));
        self.note_change();
        Ok(())
    }

    /// The most threads that it uses, in training too; 0, the default, is the cores that the process may use. It
    /// changes no result, and is not saved.
    pub fn set_threads(&self, threads: usize) -> Result<()> {
        ensure!(threads <= MAX_THREADS, Argument, "{threads} threads were asked for; the limit is {MAX_THREADS}");
        self.graph_state().threads = threads;
        Ok(())
    }

    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.wiring().nodes.len()
    }

    /// A node by its number. They are counted from 0 as they are registered.
    pub fn node(&self, node: usize) -> Result<Module> {
        let nodes = &self.wiring().nodes;
        nodes.get(node).cloned().ok_or_else(|| Error::Argument(format!("there is no node {node}, of {}", nodes.len())))
    }

    /// The one module within it, at any depth, that has this name.
    pub fn find(&self, name: &str) -> Result<Module> {
        let mut found = self.members()?;
        found.retain(|member| member != self.as_module() && member.name() == name);
        ensure!(found.len() == 1, Argument, "{} modules in the graph are named {name:?}", found.len());
        Ok(found.remove(0))
    }

    /// The nodes' numbers in the order that they run in: by longest distance from an input, and then by number.
    pub fn order(&self) -> Result<Vec<usize>> {
        Ok(self.plan()?.order.clone())
    }

    /// How its data is nested, with the leaves counted from 0. An input that is a graph has that graph's nesting.
    pub fn input_nesting(&self) -> Result<Nested<usize>> {
        Ok(self.plan()?.inputs.clone())
    }

    /// Likewise for its result.
    pub fn output_nesting(&self) -> Result<Nested<usize>> {
        let mut count = 0..;
        self.plan()?.outputs.replace(&mut |_| Ok(count.next().map_or(Nested::Absent, Nested::Leaf)))
    }

    fn node_of_graph(&self) -> &GraphNode {
        self.graph_node().expect("a graph's module is a graph")
    }

    pub(super) fn graph_state(&self) -> MutexGuard<'_, GraphState> {
        lock(&self.node_of_graph().0)
    }

    pub(super) fn wiring(&self) -> Arc<Wiring> {
        self.node_of_graph().wiring()
    }

    pub(super) fn threads(&self) -> usize {
        let threads = self.graph_state().threads;
        Workers::resolve(threads, MAX_THREADS)
    }

    /// Made at first use, and again once this graph or one within it has been edited.
    pub(super) fn plan(&self) -> Result<Arc<Plan>> {
        let cached = self.graph_state().plan.clone();
        if let Some(plan) = cached.filter(|plan| plan.is_current(self)) {
            return Ok(plan);
        }
        let plan = Arc::new(Plan::new(self)?);
        self.graph_state().plan = Some(plan.clone());
        Ok(plan)
    }
}

/// Refuses inputs or outputs that lack a node anywhere.
pub(super) fn check_ends<T>(nodes: &Nested<T>, noun: &str) -> Result<()> {
    let is_whole = |(part, _): (&Nested<T>, _)| match part {
        Nested::Absent => false,
        Nested::Leaf(_) => true,
        Nested::List(items) => !items.is_empty(),
        Nested::Fields(fields) => !fields.is_empty(),
    };
    ensure!(nodes.parts().all(is_whole), Graph, "the {noun}, or a part of them, have no node");
    Ok(())
}

pub(super) fn check_size(nodes: usize, edges: usize) -> Result<()> {
    ensure!(nodes <= MAX_GRAPH_NODES, Graph, "the graph has more nodes than the limit of {MAX_GRAPH_NODES}");
    ensure!(
        edges <= MAX_GRAPH_EDGES,
        Graph,
        "the graph has more edges and outputs than the limit of {MAX_GRAPH_EDGES}"
    );
    Ok(())
}

impl Default for Graph {
    fn default() -> Self {
        Self::new()
    }
}

impl Deref for Graph {
    type Target = Module;

    fn deref(&self) -> &Module {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_plan_is_kept_until_an_edit_at_any_depth() {
        let (outer, inner, node) = (Graph::new(), Graph::new(), Module::input());
        for (graph, end) in [(&inner, &node), (&outer, inner.as_module())] {
            graph.set_input(end).and_then(|()| graph.set_output(end)).unwrap();
        }
        let edits: [&dyn Fn() -> Result<()>; 4] = [
            &|| outer.add_edge(&inner, &Module::input()),
            &|| outer.set_input(inner.as_module()),
            &|| outer.set_output(inner.as_module()),
            &|| inner.add_edge(&node, &Module::input()),
        ];
        for edit in edits {
            let plan = outer.plan().unwrap();
            assert!(Arc::ptr_eq(&plan, &outer.plan().unwrap()));
            edit().unwrap();
            assert!(!Arc::ptr_eq(&plan, &outer.plan().unwrap()));
        }
    }
}
