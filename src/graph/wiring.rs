//! One graph's nodes and edges, and the order in which they run.

use std::collections::HashMap;

use super::nested::listing;
use super::{Module, Nested};
use crate::base::error::ensure;
use crate::{Error, Result};

/// Nodes are known by their numbers, which count them as they were registered.
#[derive(Clone, Default)]
pub(super) struct Wiring {
    pub nodes: Vec<Module>,
    /// By module id.
    numbers: HashMap<u64, usize>,
    /// For each node, in the order of its edges.
    pub predecessors: Vec<Vec<usize>>,
    pub edges: usize,
    pub inputs: Option<Nested<usize>>,
    pub outputs: Option<Nested<usize>>,
}

impl Wiring {
    pub fn has(&self, module: &Module) -> bool {
        self.numbers.contains_key(&module.id())
    }

    /// The number of `module`, which it gets now if it is new.
    pub fn register(&mut self, module: &Module) -> usize {
        *self.numbers.entry(module.id()).or_insert_with(|| {
            self.nodes.push(module.clone());
            self.predecessors.push(Vec::new());
            self.nodes.len() - 1
        })
    }

    pub fn join(&mut self, from: usize, to: usize) {
        self.predecessors[to].push(from);
        self.edges += 1;
    }

    pub fn inputs(&self) -> Result<&Nested<usize>> {
        self.inputs.as_ref().ok_or_else(|| Error::Graph("the graph's inputs are not set".into()))
    }

    pub fn outputs(&self) -> Result<&Nested<usize>> {
        self.outputs.as_ref().ok_or_else(|| Error::Graph("the graph's outputs are not set".into()))
    }

    pub fn describe(&self, node: usize) -> String {
        self.nodes[node].describe(node)
    }

    /// By longest distance from an input, and then by number.
    pub fn order(&self) -> Result<Vec<usize>> {
        let ((inputs, _), distances) = ((self.inputs()?, self.outputs()?), self.distances()?);
        let mut is_input = vec![false; self.nodes.len()];
        for &input in inputs.leaves() {
            let is_repeated = std::mem::replace(&mut is_input[input], true);
            ensure!(!is_repeated, Graph, "{} is listed twice as an input", self.describe(input));
            if let Some(&before) = self.predecessors[input].first() {
                let (input, before) = (self.describe(input), self.describe(before));
                return Err(Error::Graph(format!("{input} is an input, but has {before} as a predecessor")));
            }
        }
        // Every other node that no input reaches follows one of these.
        let stranded = Vec::from_iter((0..self.nodes.len()).filter(|&node| distances[node] == 0 && !is_input[node]));
        ensure!(stranded.is_empty(), Graph, "no input reaches {}", self.list(&stranded, ", "));
        let mut order = Vec::from_iter(0..self.nodes.len());
        order.sort_by_key(|&node| distances[node]);
        Ok(order)
    }

    /// Each node's longest distance from one without predecessors.
    fn distances(&self) -> Result<Vec<usize>> {
        let mut successors = vec![Vec::new(); self.nodes.len()];
        for (node, predecessors) in self.predecessors.iter().enumerate() {
            predecessors.iter().for_each(|&before| successors[before].push(node));
        }
        let mut awaited = Vec::from_iter(self.predecessors.iter().map(Vec::len));
        let mut ready = Vec::from_iter((0..awaited.len()).filter(|&node| awaited[node] == 0));
        let mut distances = vec![0; awaited.len()];
        while let Some(node) = ready.pop() {
            for &next in &successors[node] {
                (distances[next], awaited[next]) = (distances[next].max(distances[node] + 1), awaited[next] - 1);
                ready.extend((awaited[next] == 0).then_some(next));
            }
        }
        awaited.iter().position(|&count| count > 0).map_or(Ok(distances), |stuck| Err(self.cycle(stuck, &awaited)))
    }

    /// A node that is stuck awaits another that is, so going back from one must come round.
    fn cycle(&self, mut node: usize, awaited: &[usize]) -> Error {
        let (mut path, mut places) = (Vec::new(), vec![None; awaited.len()]);
        while places[node].is_none() {
            places[node] = Some(path.len());
            path.push(node);
            node = *self.predecessors[node].iter().find(|&&before| awaited[before] > 0).expect("it awaits one");
        }
        path.push(node);
        path.drain(..places[node].unwrap_or(0));
        path.reverse();
        Error::Graph(format!("there is a cycle: {}", self.list(&path, " -> ")))
    }

    fn list(&self, nodes: &[usize], separator: &str) -> String {
        listing(nodes.iter().map(|&node| self.describe(node)), separator)
    }
}
