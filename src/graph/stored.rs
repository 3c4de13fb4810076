//! A graph as bytes. See docs/formats.md.
//!
//! The modules are one flat list, in which a graph follows its nodes. So nothing that reads it recurses, and no graph
//! in it can contain itself.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::booster::BoosterNode;
use super::handle::{GraphNode, check_ends, check_size};
use super::keys::overlaid;
use super::loss::{LossNode, LossState, PerRow, Progress};
use super::module::Kind;
use super::nodes::Builtin;
use super::parameter::{Learnt, Moments};
use super::value::{check_finite, shaped};
use super::wiring::Wiring;
use super::{Graph, Module, Nested, Operation, check_name, within};
use crate::base::buffer::check_room;
use crate::base::buffer::try_collect;
use crate::base::envelope::Envelope;
use crate::base::error::ensure;
use crate::base::files::write_atomically;
use crate::base::lists;
use crate::boost::recorded;
use crate::{Error, Forest, Leaves, Params, PositionBias, Result};

const ENVELOPE: Envelope = Envelope { name: "graph", magic: b"FERROGRF", version: 1 };

/// Loading checks, after so many modules, that there is room for as many more and for the lists of them to grow.
const MODULES_PER_CHECK: usize = 1 << 10;
/// About what a module takes, without its parameters and trees.
const MODULE_BYTES: usize = 1 << 10;

type Loader<'a> = Box<dyn Fn(&[u8]) -> Result<Box<dyn Operation>> + 'a>;

/// The caller's own types of module that a stored graph may have.
#[derive(Default)]
pub struct ModuleTypes<'a>(BTreeMap<String, Loader<'a>>);

impl<'a> ModuleTypes<'a> {
    /// Has `load` make each module of the type `name` from what its [`Operation::save`] gave.
    pub fn register(&mut self, name: &str, load: impl Fn(&[u8]) -> Result<Box<dyn Operation>> + 'a) -> Result<()> {
        ensure!(!self.0.contains_key(name), Argument, "the module type `{name}` is given twice");
        self.0.insert(name.into(), Box::new(load));
        Ok(())
    }

    fn load(&self, name: &str, state: &[u8]) -> Result<Box<dyn Operation>> {
        let unknown = || Error::State(format!("the graph has a module of the type `{name}`, which is not registered"));
        self.0.get(name).ok_or_else(unknown)?(state)
            .map_err(|error| within(&format!("loading a `{name}` module"), error))
    }
}

#[derive(Serialize, Deserialize)]
struct StoredModule {
    name: String,
    is_frozen: bool,
    parameters: Vec<StoredParameter>,
    kind: StoredKind,
}

#[derive(Serialize, Deserialize)]
struct StoredParameter {
    shape: [usize; 2],
    #[serde(deserialize_with = "lists::list")]
    values: Vec<f64>,
    /// Adam's steps and its two means.
    moments: Option<(u64, Vec<f64>, Vec<f64>)>,
}

/// New kinds go last.
#[derive(Serialize, Deserialize)]
enum StoredKind {
    Input,
    Builtin(Builtin),
    Custom {
        type_name: String,
        #[serde(deserialize_with = "lists::list")]
        state: Vec<u8>,
    },
    Booster {
        params: Vec<(String, String)>,
        forest: Option<Box<Forest>>,
    },
    /// `had` tells of a mask, weights and positions.
    Loss {
        params: Option<Vec<(String, String)>>,
        progress: Progress,
        had: [bool; 3],
    },
    /// Each node is a place in the list of modules, with the numbers of its predecessors. The ends are JSON.
    Graph {
        #[serde(deserialize_with = "lists::list")]
        nodes: Vec<(usize, Vec<usize>)>,
        inputs: Option<String>,
        outputs: Option<String>,
    },
}

impl Graph {
    /// The graph in its stored form: its nodes, edges, parameters and trees, but no data.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let members = self.members()?;
        let places = HashMap::from_iter(members.iter().map(Module::id).zip(0..));
        let store = |module: &Module| StoredModule::of(module, &places).map_err(|it| within(&module.label(), it));
        ENVELOPE.try_seal(&members.iter().map(store).collect::<Result<Vec<_>>>()?)
    }

    /// Reads what [`Self::to_bytes`] wrote, into new modules. [`Self::find`] and [`Self::node`] give handles to them.
    pub fn from_bytes(bytes: &[u8], types: &ModuleTypes) -> Result<Self> {
        let mut modules = Vec::new();
        for mut stored in ENVELOPE.open::<lists::List<StoredModule>>(bytes)?.0 {
            if modules.len() % MODULES_PER_CHECK == 0 {
                check_room((MODULES_PER_CHECK + modules.len() / 8) * MODULE_BYTES)?;
            }
            let kind = match std::mem::replace(&mut stored.kind, StoredKind::Input) {
                StoredKind::Custom { type_name, state } => {
                    check_name(&type_name, "module type").map_err(malformed)?;
                    Kind::Operation(types.load(&type_name, &state)?, None)
                }
                kind => kind.restore(&modules).map_err(malformed)?,
            };
            modules.push(stored.restore(kind).map_err(malformed)?);
        }
        let graph = modules.last().ok_or_else(|| malformed("it is empty"))?.as_graph().map_err(malformed)?;
        let is_whole = graph.members().map_err(malformed)?.len() == modules.len();
        if is_whole { Ok(graph) } else { Err(malformed("some of its modules are in no graph")) }
    }

    /// Writes the graph to a file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), &self.to_bytes()?)
    }

    /// Reads what [`Self::save`] wrote.
    pub fn load(path: impl AsRef<Path>, types: &ModuleTypes) -> Result<Self> {
        ENVELOPE.load(path.as_ref(), |bytes| Self::from_bytes(bytes, types))
    }
}

fn malformed(cause: impl std::fmt::Display) -> Error {
    Error::Format(format!("the graph is malformed: {cause}"))
}

impl StoredModule {
    fn of(module: &Module, places: &HashMap<u64, usize>) -> Result<Self> {
        let parameters = module.state().parameters.clone();
        Ok(Self {
            name: module.name(),
            is_frozen: module.is_frozen(),
            parameters: parameters.iter().map(StoredParameter::of).collect::<Result<_>>()?,
            kind: StoredKind::of(module.role(), places)?,
        })
    }

    fn restore(self, kind: Kind) -> Result<Module> {
        let shapes = Vec::from_iter(self.parameters.iter().map(|parameter| parameter.shape));
        match &kind {
            Kind::Operation(_, builtin) => builtin.map_or(Ok(()), |builtin| builtin.check(&shapes))?,
            _ => ensure!(shapes.is_empty(), Format, "a module has parameters that it can't use"),
        }
        let module = Module::new(kind).named(&self.name)?;
        let mut state = module.state();
        state.parameters = self.parameters.into_iter().map(StoredParameter::restore).collect::<Result<_>>()?;
        (state.is_frozen, state.gradients) = (self.is_frozen, vec![None; shapes.len()]);
        drop(state);
        Ok(module)
    }
}

impl StoredParameter {
    fn of(learnt: &Learnt) -> Result<Self> {
        let list = |values: &Array2<f64>| try_collect(values.iter().copied());
        let of_moments = |it: &Arc<Moments>| -> Result<_> { Ok((it.steps, list(&it.first)?, list(&it.second)?)) };
        let moments = learnt.moments.as_ref().map(of_moments).transpose()?;
        Ok(Self { shape: learnt.shape(), values: list(&learnt.values)?, moments })
    }

    fn restore(self) -> Result<Learnt> {
        let array =
            |values| shaped(self.shape, values).and_then(|it| check_finite(it.view(), "parameter").map(|()| it));
        let of_moments = |(steps, first, second)| -> Result<_> {
            Ok(Arc::new(Moments { steps, first: array(first)?, second: array(second)? }))
        };
        Ok(Learnt { values: Arc::new(array(self.values)?), moments: self.moments.map(of_moments).transpose()? })
    }
}

impl StoredKind {
    fn of(kind: &Kind, places: &HashMap<u64, usize>) -> Result<Self> {
        Ok(match kind {
            Kind::Input => Self::Input,
            Kind::Operation(_, Some(builtin)) => Self::Builtin(*builtin),
            Kind::Operation(own, None) => Self::Custom { type_name: own.type_name().into(), state: own.save()? },
            Kind::Booster(it) => Self::Booster { params: recorded(&it.params), forest: it.forest().map(Box::new) },
            Kind::Loss(loss) => {
                let LossState { mask, weights, positions, progress, .. } = loss.state().clone();
                let had = [mask.is_expected(), weights.is_expected(), positions.is_expected()];
                Self::Loss { params: loss.params.as_ref().map(recorded), progress, had }
            }
            Kind::Graph(graph) => {
                let (wiring, edited) = (graph.wiring(), || Error::State("it was edited while it was saved".into()));
                let node = |(module, before): (&Module, &Vec<usize>)| {
                    Ok((*places.get(&module.id()).ok_or_else(edited)?, before.clone()))
                };
                let [inputs, outputs] =
                    [&wiring.inputs, &wiring.outputs].map(|ends| ends.as_ref().map(Nested::to_json));
                Self::Graph {
                    nodes: wiring.nodes.iter().zip(&wiring.predecessors).map(node).collect::<Result<_>>()?,
                    inputs,
                    outputs,
                }
            }
        })
    }

    /// `earlier` are the modules before it.
    fn restore(self, earlier: &[Module]) -> Result<Kind> {
        let parse = |settings: Vec<(String, String)>| overlaid(Params::default(), &settings);
        Ok(match self {
            Self::Input => Kind::Input,
            Self::Builtin(builtin) => Kind::Operation(builtin.operation(), Some(builtin)),
            Self::Custom { .. } => unreachable!("the caller's own modules come from their loaders"),
            Self::Booster { params, forest } => {
                forest.as_deref().map_or(Ok(()), Forest::validate)?;
                let has_vectors =
                    forest.iter().flat_map(|it| &it.trees).any(|it| matches!(it.leaves, Leaves::Vectors(_)));
                ensure!(!has_vectors, Format, "a booster lacks a tree for each output");
                Kind::Booster(Box::new(BoosterNode::new(&parse(params)?, forest.map(|forest| *forest))?))
            }
            Self::Loss { params, progress, had: [mask, weights, positions] } => {
                ensure!(
                    progress.bias.as_ref().is_none_or(PositionBias::is_usable),
                    Format,
                    "a position bias is not finite"
                );
                let (mask, weights) = (PerRow::awaited_if(mask), PerRow::awaited_if(weights));
                let state =
                    LossState { mask, weights, positions: PerRow::awaited_if(positions), queries: None, progress };
                Kind::Loss(Box::new(LossNode::new(params.map(parse).transpose()?, state)?))
            }
            Self::Graph { nodes, inputs, outputs } => {
                let mut wiring = restore_edges(&nodes, earlier)?;
                let ends = |json: Option<String>| json.map(|json| restore_ends(&json, nodes.len())).transpose();
                (wiring.inputs, wiring.outputs) = (ends(inputs)?, ends(outputs)?);
                Kind::Graph(GraphNode::new(wiring))
            }
        })
    }
}

fn restore_edges(nodes: &[(usize, Vec<usize>)], earlier: &[Module]) -> Result<Wiring> {
    check_size(nodes.len(), nodes.iter().map(|(_, predecessors)| predecessors.len()).sum())?;
    let mut wiring = Wiring::default();
    for (node, (place, predecessors)) in nodes.iter().enumerate() {
        let is_new = earlier.get(*place).is_some_and(|module| wiring.register(module) == node);
        ensure!(is_new, Format, "node {node} is no earlier module, or is listed twice");
        for &before in predecessors {
            ensure!(before < nodes.len(), Format, "an edge comes from node {before}, of {}", nodes.len());
            wiring.join(before, node);
        }
    }
    Ok(wiring)
}

fn restore_ends(json: &str, nodes: usize) -> Result<Nested<usize>> {
    let ends = Nested::from_json(json)?;
    ensure!(ends.leaves().all(|&node| node < nodes), Format, "an input or an output is none of its {nodes} nodes");
    check_ends(&ends, "inputs or outputs").map(|()| ends)
}
