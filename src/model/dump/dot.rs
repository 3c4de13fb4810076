//! A tree as a Graphviz graph.

use super::words::Words;
use crate::Result;
use crate::model::sink::Sink;

/// A label's line ends at the first space past the first width, or else at the second.
const LINE_WIDTHS: [usize; 2] = [48, 96];

pub(super) fn write(words: &Words, out: &mut Sink) -> Result<()> {
    writeln!(out, "digraph tree {{\n  graph [label=\"{}\", labelloc=t, ordering=out];", words.title())?;
    writeln!(out, "  node [shape=box];")?;
    for (index, node) in words.tree.nodes.iter().enumerate() {
        write!(out, "  n{index} [label=\"{}\\n", words.name(index))?;
        write_escaped(&words.content(index)?, out)?;
        writeln!(
            out,
            "\\n{}\"{}];",
            words.statistics(index),
            if node.split.is_none() { ", style=rounded" } else { "" }
        )?;
        for (child, answer) in node.split.iter().flat_map(|split| words.answers(split)) {
            writeln!(out, "  n{index} -> n{child} [label=\" {answer} \"];")?;
        }
    }
    out.push("}\n")
}

/// Graphviz expands backslashes and entities in a label, and limits the length of a quoted string. So each line is a
/// string of its own.
pub(crate) fn write_escaped(text: &str, out: &mut Sink) -> Result<()> {
    let mut width = 0;
    for character in text.chars() {
        match character {
            '"' => out.push("\\\""),
            '\\' => out.push("\\\\"),
            '&' => out.push("&amp;"),
            other => out.push(other.encode_utf8(&mut [0; 4])),
        }?;
        width += 1;
        if width >= LINE_WIDTHS[usize::from(character != ' ')] {
            out.push("\\n\" + \"")?;
            width = 0;
        }
    }
    Ok(())
}
