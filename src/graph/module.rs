//! A module: one node, shared by its handles and by the graphs that hold it.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use ndarray::Array2;

use super::booster::BoosterNode;
use super::handle::GraphNode;
use super::loss::LossNode;
use super::nodes::Builtin;
use super::parameter::Learnt;
use super::value::{array_of, check_finite};
use super::{Operation, check_name};
use crate::base::error::ensure;
use crate::base::limits::MAX_GRAPH_NESTING;
use crate::base::workers::lock;
use crate::{Matrix, Result};

/// A node for graphs. A clone is another handle to the same module, and only such handles are equal.
///
/// Several graphs may hold one module, such as a graph to train with and a graph to predict with.
#[derive(Clone)]
pub struct Module(Arc<Shared>);

struct Shared {
    id: u64,
    kind: Kind,
    /// Counts the changes to what it computes.
    version: AtomicU64,
    state: Mutex<State>,
}

pub(super) enum Kind {
    Input,
    /// With `None`, it is the caller's own.
    Operation(Box<dyn Operation>, Option<Builtin>),
    Booster(Box<BoosterNode>),
    Loss(Box<LossNode>),
    Graph(GraphNode),
}

#[derive(Default)]
pub(super) struct State {
    pub name: String,
    pub is_frozen: bool,
    pub parameters: Vec<Learnt>,
    /// For each parameter, the sum since `zero_grad`.
    pub gradients: Vec<Option<Array2<f64>>>,
}

impl Module {
    pub(super) fn new(kind: Kind) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Self(Arc::new(Shared { id, kind, version: AtomicU64::new(0), state: Mutex::default() }))
    }

    pub(super) fn builtin(builtin: Builtin) -> Self {
        Self::new(Kind::Operation(builtin.operation(), Some(builtin)))
    }

    /// Gives a new module its first `parameters`.
    pub(super) fn starting_from(self, parameters: Vec<Array2<f64>>) -> Result<Self> {
        parameters.iter().try_for_each(|values| check_finite(values.view(), "parameter"))?;
        self.state().gradients = vec![None; parameters.len()];
        self.state().parameters = parameters.into_iter().map(Learnt::new).collect();
        Ok(self)
    }

    /// Its data, unchanged.
    pub fn input() -> Self {
        Self::new(Kind::Input)
    }

    /// A module of the caller's own, whose parameters start as copies of `parameters`.
    pub fn custom(operation: Box<dyn Operation>, parameters: &[&Matrix]) -> Result<Self> {
        let (name, inputs) = (operation.type_name(), operation.inputs());
        check_name(name, "module type")?;
        ensure!(!name.is_empty(), Argument, "the module type has no name");
        let (least, most) = inputs.into_inner();
        ensure!((1..=most).contains(&least), Argument, "the module type `{name}` can't take {least} to {most} inputs");
        let parameters = parameters.iter().map(|values| array_of(values)).collect::<Result<_>>()?;
        Self::new(Kind::Operation(operation, None)).starting_from(parameters)
    }

    /// A number that no other module of this process has.
    pub fn id(&self) -> u64 {
        self.0.id
    }

    /// What it is: `linear`, `tanh`, `booster`, `graph`, a loss's objective, and so on.
    pub fn kind(&self) -> &str {
        match self.role() {
            Kind::Input => "input",
            Kind::Operation(operation, _) => operation.type_name(),
            Kind::Booster(_) => "booster",
            Kind::Loss(loss) => loss.name(),
            Kind::Graph(_) => "graph",
        }
    }

    /// Its name, or "".
    pub fn name(&self) -> String {
        self.state().name.clone()
    }

    /// Names it, for messages, pictures and [`Graph::find`](super::Graph::find).
    pub fn set_name(&self, name: &str) -> Result<()> {
        check_name(name, "module").map(|()| self.state().name = name.into())
    }

    /// [`Self::set_name`], in passing.
    pub fn named(self, name: &str) -> Result<Self> {
        self.set_name(name).map(|()| self)
    }

    /// Whether training and backward leave its trees and parameters alone.
    pub fn is_frozen(&self) -> bool {
        self.state().is_frozen
    }

    /// Freezes or thaws it, and all the modules that are now within it.
    pub fn set_frozen(&self, is_frozen: bool) -> Result<()> {
        for member in self.members()?.into_iter().filter(|member| member.is_frozen() != is_frozen) {
            member.state().is_frozen = is_frozen;
            member.note_change();
        }
        Ok(())
    }

    pub(super) fn role(&self) -> &Kind {
        &self.0.kind
    }

    /// Its role, if this was the last handle.
    pub(super) fn into_role(self) -> Option<Kind> {
        Arc::into_inner(self.0).map(|shared| shared.kind)
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.0.state)
    }

    /// Read it before the state that it stands for.
    pub(super) fn version(&self) -> u64 {
        self.0.version.load(Ordering::Acquire)
    }

    /// Call it after the change. Returns the new version.
    pub(super) fn note_change(&self) -> u64 {
        self.0.version.fetch_add(1, Ordering::AcqRel) + 1
    }

    /// How many values it takes, unless it is a graph.
    pub(super) fn arity(&self) -> RangeInclusive<usize> {
        match self.role() {
            Kind::Operation(operation, _) => operation.inputs(),
            Kind::Loss(_) => 2..=2,
            _ => 1..=1,
        }
    }

    pub(super) fn passes_gradient_to(&self, input: usize) -> bool {
        match self.role() {
            Kind::Operation(operation, _) => !operation.is_constant(input),
            Kind::Booster(_) => false,
            _ => input == 0,
        }
    }

    /// The modules within it at any depth, once each, and then itself. A graph follows its nodes, which are in the
    /// order of their registration.
    pub(super) fn members(&self) -> Result<Vec<Self>> {
        let open = |module: &Self| (module.clone(), module.graph_node().map(GraphNode::wiring), 0);
        let (mut members, mut seen, mut path) = (Vec::new(), HashSet::from([self.id()]), vec![open(self)]);
        while let Some((_, wiring, next)) = path.last_mut() {
            let Some(node) = wiring.as_ref().and_then(|wiring| wiring.nodes.get(*next)).cloned() else {
                members.extend(path.pop().map(|(module, ..)| module));
                continue;
            };
            *next += 1;
            if seen.insert(node.id()) {
                check_depth(path.len())?;
                path.push(open(&node));
            }
        }
        Ok(members)
    }

    /// Its kind and its name, as `print` shows them.
    pub(super) fn label(&self) -> String {
        let name = self.name();
        if name.is_empty() { self.kind().into() } else { format!("{} `{name}`", self.kind()) }
    }

    /// For a message about the graph in which it has the number `node`.
    pub(super) fn describe(&self, node: usize) -> String {
        format!("node {node} ({})", self.label())
    }
}

/// Refuses a node that is within so many `graphs`.
pub(super) fn check_depth(graphs: usize) -> Result<()> {
    ensure!(
        graphs <= MAX_GRAPH_NESTING,
        Graph,
        "graphs are nested deeper than the limit of {MAX_GRAPH_NESTING} levels"
    );
    Ok(())
}

impl PartialEq for Module {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Eq for Module {}

impl std::fmt::Debug for Module {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Module({})", self.label())
    }
}
