//! A graph as lines of text, and as Graphviz.

use super::module::Kind;
use super::pass::each_leaf;
use super::plan::{Plan, Step};
use super::{Graph, Module, Nested};
use crate::Result;
use crate::model::dump::dot::write_escaped;
use crate::model::sink::Sink;

impl Graph {
    /// A line for each node, in the order that they run in, such as `#1 -> linear`.
    pub fn print(&self) -> Result<String> {
        let (plan, wiring, mut out) = (self.plan()?, self.wiring(), Sink::default());
        for (place, &node) in (1..).zip(&plan.order) {
            writeln!(out, "#{place} -> {}", wiring.nodes[node].label())?;
        }
        Ok(out.finish())
    }

    /// Graphviz text, with a cluster for each graph within it. An edge's label is its position among the inputs of
    /// its node, from 0, and it is dashed if no gradient goes back along it.
    pub fn to_dot(&self) -> Result<String> {
        let (plan, mut out) = (self.plan()?, Sink::default());
        out.push("digraph ferroboost {\n  node [shape=box, fontname=Helvetica];\n  edge [fontname=Helvetica];\n")?;
        write_steps(&plan, &mut out)?;
        each_leaf(&plan.inputs, Nested::Absent, "input", |slot, _, path| {
            write_end(&format!("n{slot}"), path, &mut out)
        })?;
        for (slot, step) in plan.each_step() {
            for (at, input) in step.inputs.iter().enumerate() {
                let style = if step.place.module.passes_gradient_to(at) { "" } else { ", style=dashed" };
                writeln!(out, "  n{input} -> n{slot} [label=\" {at}\"{style}];")?;
            }
        }
        let mut count = 0;
        each_leaf(&plan.outputs, Nested::Absent, "output", |slot, _, path| {
            count += 1;
            write_end(&format!("out{count}"), path, &mut out)?;
            writeln!(out, "  n{slot} -> out{count};")
        })?;
        out.push("}\n").map(|()| out.finish())
    }
}

/// A subgraph's steps follow one another, so each cluster is opened once.
fn write_steps(plan: &Plan, out: &mut Sink) -> Result<()> {
    let mut open = Vec::new();
    for (slot, step) in plan.each_step() {
        let mut around = Vec::from_iter(std::iter::successors(step.place.graph, |&at| plan.subgraphs[at].place.graph));
        around.reverse();
        let shared = open.iter().zip(&around).take_while(|(a, b)| a == b).count();
        out.push(&"  }\n".repeat(open.len() - shared))?;
        for &graph in &around[shared..] {
            write!(out, "  subgraph cluster_{graph} {{\n  fontname=Helvetica; label=")?;
            write_label(&plan.subgraphs[graph].place.module, out)?;
            out.push(";\n")?;
        }
        write_step(slot, step, out)?;
        open = around;
    }
    out.push(&"  }\n".repeat(open.len()))
}

fn write_step(slot: usize, step: &Step, out: &mut Sink) -> Result<()> {
    let module = &step.place.module;
    write!(out, "  n{slot} [label=")?;
    write_label(module, out)?;
    out.push(match module.role() {
        Kind::Booster(_) => ", style=filled, fillcolor=\"#d5e8d4\"];\n",
        Kind::Loss(_) => ", style=filled, fillcolor=\"#f8cecc\"];\n",
        _ => "];\n",
    })
}

fn write_label(module: &Module, out: &mut Sink) -> Result<()> {
    let name = module.name();
    out.push("\"")?;
    write_escaped(module.kind(), out)?;
    if !name.is_empty() {
        out.push("\\n").and_then(|()| write_escaped(&name, out))?;
    }
    out.push(if module.is_frozen() { "\\n(frozen)\"" } else { "\"" })
}

/// An input or an output, by its `path`.
fn write_end(id: &str, path: &str, out: &mut Sink) -> Result<()> {
    write!(out, "  {id} [shape=ellipse, label=\"")?;
    write_escaped(path, out)?;
    out.push("\"];\n")
}
