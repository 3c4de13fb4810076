//! A tree as an outline, depth first.

use super::words::Words;
use crate::Result;
use crate::base::buffer::try_push;
use crate::model::sink::Sink;

/// A deeper line states its depth instead, as indenting would make the text grow with the square of the depth.
const INDENTED_LEVELS: usize = 32;

pub(super) fn write(words: &Words, out: &mut Sink) -> Result<()> {
    writeln!(out, "{}", words.title())?;
    let mut waiting = vec![(0, 0, String::new())];
    while let Some((node, depth, answer)) = waiting.pop() {
        out.push(&"  ".repeat(depth.min(INDENTED_LEVELS)))?;
        if depth > INDENTED_LEVELS {
            write!(out, "[depth {depth}] ")?;
        }
        writeln!(out, "{answer}{}: {} ({})", words.name(node), words.content(node)?, words.statistics(node))?;
        if let Some(split) = &words.tree.nodes[node].split {
            for (child, answer) in words.answers(split).into_iter().rev() {
                try_push(&mut waiting, (child, depth + 1, answer + " -> "))?;
            }
        }
    }
    Ok(())
}
