//! A graph and those within it, flattened into steps. Nesting is resolved here, so a step sees only plain values.
//!
//! Each value has a *slot*: first the leaves of the data, and then the output of each step.

use std::collections::HashMap;

use super::handle::{GraphNode, check_size};
use super::module::check_depth;
use super::wiring::Wiring;
use super::{Graph, Module, Nested, within};
use crate::base::error::ensure;
use crate::{Error, Result};

pub(super) struct Plan {
    /// Of the outermost graph's wiring.
    version: u64,
    /// The outermost graph's nodes.
    pub order: Vec<usize>,
    pub subgraphs: Vec<Subgraph>,
    pub steps: Vec<Step>,
    /// Slots.
    pub inputs: Nested<usize>,
    pub outputs: Nested<usize>,
    /// The number of leaves in the data.
    pub data: usize,
    /// By module id, its output's slot, if that is one value.
    slots: HashMap<u64, Option<usize>>,
    /// The values that edges deliver and outputs list.
    edges: usize,
}

/// Where a module is.
#[derive(Clone)]
pub(super) struct Place {
    pub module: Module,
    /// Among the subgraphs, or `None` in the outermost graph.
    pub graph: Option<usize>,
    /// Its number there.
    pub node: usize,
}

pub(super) struct Subgraph {
    pub place: Place,
    version: u64,
}

pub(super) struct Step {
    pub place: Place,
    /// The slot of each of its inputs.
    pub inputs: Vec<usize>,
}

impl Plan {
    pub fn new(graph: &Graph) -> Result<Self> {
        let (version, wiring) = (graph.version(), graph.wiring());
        let mut plan = Self {
            version,
            order: wiring.order()?,
            subgraphs: Vec::new(),
            steps: Vec::new(),
            inputs: Nested::Absent,
            outputs: Nested::Absent,
            data: 0,
            slots: HashMap::from([(graph.id(), None)]),
            edges: 0,
        };
        plan.inputs = plan.number_inputs(&wiring, 1)?;
        plan.outputs = plan.add_graph(&wiring, &plan.order.clone(), None, plan.inputs.clone(), 1)?;
        Ok(plan)
    }

    /// Whether no graph in it has been edited since.
    pub fn is_current(&self, graph: &Graph) -> bool {
        self.version == graph.version() && self.subgraphs.iter().all(|it| it.version == it.place.module.version())
    }

    /// The version of each step's module.
    pub fn versions(&self) -> Vec<u64> {
        self.steps.iter().map(|step| step.place.module.version()).collect()
    }

    pub fn slots(&self) -> usize {
        self.data + self.steps.len()
    }

    /// Each step with the slot of its output.
    pub fn each_step(&self) -> impl DoubleEndedIterator<Item = (usize, &Step)> {
        (self.data..self.slots()).zip(&self.steps)
    }

    /// The step whose output has this slot.
    pub fn step(&self, slot: usize) -> &Step {
        &self.steps[slot - self.data]
    }

    pub fn slot_of(&self, module: &Module) -> Result<usize> {
        let absent = || Error::Argument(format!("the {} module is not in the graph", module.label()));
        let several = || Error::Shape(format!("the output of the {} is not one value", module.label()));
        self.slots.get(&module.id()).ok_or_else(absent)?.ok_or_else(several)
    }

    /// Which slots the `wanted` ones are computed from, themselves included.
    pub fn sources(&self, wanted: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let mut is_needed = vec![false; self.slots()];
        wanted.into_iter().for_each(|slot| is_needed[slot] = true);
        for (slot, step) in self.each_step().rev() {
            if is_needed[slot] {
                step.inputs.iter().for_each(|&input| is_needed[input] = true);
            }
        }
        is_needed
    }

    pub fn describe(&self, place: &Place) -> String {
        let outwards = std::iter::successors(Some(place), |place| place.graph.map(|at| &self.subgraphs[at].place));
        Vec::from_iter(outwards.map(|place| place.module.describe(place.node))).join(" of ")
    }

    /// For `map_err`: names the step with this slot.
    pub fn at(&self, slot: usize) -> impl Fn(Error) -> Error {
        move |error| within(&self.describe(&self.step(slot).place), error)
    }

    /// Gives a slot to each input of a graph that is the innermost of `depth`.
    fn number_inputs(&mut self, wiring: &Wiring, depth: usize) -> Result<Nested<usize>> {
        check_depth(depth)?;
        let inputs = wiring.inputs()?;
        let mut numbered = Vec::new();
        for &node in inputs.leaves() {
            numbered.push(match wiring.nodes[node].graph_node() {
                Some(inner) => {
                    self.number_inputs(&inner.wiring(), depth + 1).map_err(|it| within(&wiring.describe(node), it))?
                }
                None => {
                    self.data += 1;
                    check_size(self.data, 0).map(|()| Nested::Leaf(self.data - 1))?
                }
            });
        }
        let mut numbered = numbered.into_iter();
        inputs.replace(&mut |_| Ok(numbered.next().unwrap_or(Nested::Absent)))?.checked()
    }

    /// Adds the steps of a graph that is `given` these slots, and returns those of its outputs.
    fn add_graph(
        &mut self,
        wiring: &Wiring,
        order: &[usize],
        graph: Option<usize>,
        given: Nested<usize>,
        depth: usize,
    ) -> Result<Nested<usize>> {
        // What each input receives, and then what each node gives.
        let mut values = vec![Nested::Absent; wiring.nodes.len()];
        let inputs = wiring.inputs()?;
        let mut receive = |&node: &usize, part, path: &str| {
            ensure!(part != Nested::Absent, Graph, "{path} is missing");
            values[node] = part;
            Ok(())
        };
        let received = inputs.align(by_position(given, inputs), &mut "its input".into(), &mut receive);
        received.map_err(|cause| Error::Graph(format!("its predecessors don't fit its inputs: {cause}")))?;
        for &node in order {
            let received = match wiring.predecessors[node][..] {
                [] => std::mem::replace(&mut values[node], Nested::Absent),
                [only] => self.deliver(&values[only])?,
                ref several => {
                    Nested::List(several.iter().map(|&it| self.deliver(&values[it])).collect::<Result<_>>()?)
                }
            };
            let place = Place { module: wiring.nodes[node].clone(), graph, node };
            values[node] = self.add_node(place, received, depth).map_err(|it| within(&wiring.describe(node), it))?;
        }
        wiring.outputs()?.replace(&mut |&node| self.deliver(&values[node]))?.checked()
    }

    /// Outputs that list a graph twice double at each level, so every copy counts towards the limit.
    fn deliver(&mut self, value: &Nested<usize>) -> Result<Nested<usize>> {
        self.edges += if matches!(value, Nested::Leaf(_)) { 1 } else { value.parts().count() };
        check_size(self.slots.len() - 1, self.edges).map(|()| value.clone())
    }

    fn add_node(&mut self, place: Place, received: Nested<usize>, depth: usize) -> Result<Nested<usize>> {
        let module = place.module.clone();
        let is_new = self.slots.insert(module.id(), None).is_none();
        ensure!(is_new, Graph, "it is also in another graph within this one, but a module is one node");
        let output = match module.graph_node() {
            Some(inner) => self.add_subgraph(place, inner, received, depth + 1)?,
            None => self.add_step(Step { place, inputs: received.leaves().copied().collect() })?,
        };
        if let Nested::Leaf(slot) = output {
            self.slots.insert(module.id(), Some(slot));
        }
        Ok(output)
    }

    fn add_subgraph(
        &mut self,
        place: Place,
        inner: &GraphNode,
        given: Nested<usize>,
        depth: usize,
    ) -> Result<Nested<usize>> {
        check_depth(depth)?;
        let (version, wiring, number) = (place.module.version(), inner.wiring(), self.subgraphs.len());
        self.subgraphs.push(Subgraph { place, version });
        self.add_graph(&wiring, &wiring.order()?, Some(number), given, depth)
    }

    fn add_step(&mut self, step: Step) -> Result<Nested<usize>> {
        let (count, arity) = (step.inputs.len(), step.place.module.arity());
        let takes = || match (*arity.start(), *arity.end()) {
            (least, usize::MAX) => format!("{least} or more"),
            (least, most) if least == most => least.to_string(),
            (least, most) => format!("{least} to {most}"),
        };
        ensure!(arity.contains(&count), Graph, "it takes {} values, but its predecessors give it {count}", takes());
        self.steps.push(step);
        Ok(Nested::Leaf(self.slots() - 1))
    }
}

/// Edges have no names, so they fill a subgraph's fields in order, and one edge fills a list of one.
fn by_position(given: Nested<usize>, inputs: &Nested<usize>) -> Nested<usize> {
    match (given, inputs) {
        (leaf @ Nested::Leaf(_), Nested::List(_) | Nested::Fields(_)) => by_position(Nested::List(vec![leaf]), inputs),
        (Nested::List(items), Nested::Fields(fields)) if items.len() == fields.len() => {
            Nested::Fields(fields.iter().map(|(name, _)| name.clone()).zip(items).collect())
        }
        (given, _) => given,
    }
}
