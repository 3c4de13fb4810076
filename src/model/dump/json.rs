//! A tree as JSON. The nodes are a flat list, a line each, as parsers limit nesting. `left` and `right` are positions
//! in it.

use super::words::list;
use crate::model::sink::{Sink, json_number, json_string};
use crate::{Forest, Leaves, Reading, Result, Rule, Split, Tree};

pub(super) fn write(forest: &Forest, index: usize, out: &mut Sink) -> Result<()> {
    let tree = &forest.trees[index];
    let output = if matches!(tree.leaves, Leaves::Vectors(_)) { "null".into() } else { tree.output.to_string() };
    writeln!(out, r#"{{"tree": {index}, "round": {}, "output": {output}, "nodes": ["#, tree.round)?;
    for (position, node) in tree.nodes.iter().enumerate() {
        write!(out, r#"  {{"id": {}, "#, node.id)?;
        match &node.split {
            Some(split) => write_split(forest, split, out)?,
            None => write_leaf(forest, tree, position, out)?,
        }
        let comma = if position + 1 < tree.nodes.len() { "," } else { "" };
        writeln!(out, r#", "cover": {}}}{comma}"#, json_number(forest.cover.of(node)))?;
    }
    out.push("]}\n")
}

fn write_split(forest: &Forest, split: &Split, out: &mut Sink) -> Result<()> {
    let reading = match split.reading {
        Reading::Exact => "exact",
        Reading::ZeroAsMissing => "zero_as_missing",
        Reading::Truncated => "truncated",
        Reading::FlooredF32 => "floored_f32",
    };
    write!(out, r#"{}, "reading": "{reading}", "rule": "#, feature(forest, split.feature))?;
    match split.rule {
        Rule::AtMost(threshold) => write!(out, r#""<=", "threshold": {}"#, json_number(threshold)),
        Rule::Below(threshold) => write!(out, r#""<", "threshold": {}"#, json_number(threshold)),
        Rule::In(_) => out.push(r#""in""#),
        Rule::NotIn(_) => out.push(r#""not in""#),
    }?;
    if let Some(codes) = split.rule.codes() {
        list(out, [r#", "codes": ["#, "]"], codes.iter().map(i64::to_string))?;
        if forest.category_names.contains_key(&split.feature) {
            let names = codes.iter().map(|&code| forest.category_name(split.feature, code));
            list(out, [r#", "categories": ["#, "]"], names.map(|name| name.map_or("null".into(), json_string)))?;
        }
    }
    let ([left, right], missing) = (split.children, if split.missing_left { "left" } else { "right" });
    write!(out, r#", "missing": "{missing}", "left": {left}, "right": {right}, "gain": {}"#, json_number(split.gain))
}

fn write_leaf(forest: &Forest, tree: &Tree, leaf: usize, out: &mut Sink) -> Result<()> {
    if let Leaves::Vectors(_) = tree.leaves {
        return list(out, [r#""values": ["#, "]"], tree.values(leaf).iter().copied().map(json_number));
    }
    write!(out, r#""value": {}"#, json_number(tree.nodes[leaf].value))?;
    let Leaves::Linear(formulas) = &tree.leaves else { return Ok(()) };
    write!(out, r#", "constant": {}"#, json_number(formulas[leaf].constant))?;
    let term = |&(read, coefficient): &(usize, f64)| {
        format!(r#"{{{}, "coefficient": {}}}"#, feature(forest, read), json_number(coefficient))
    };
    list(out, [r#", "terms": ["#, "]"], formulas[leaf].terms.iter().map(term))
}

fn feature(forest: &Forest, feature: usize) -> String {
    let name = forest.feature_names.get(feature).map(|name| format!(r#", "name": {}"#, json_string(name)));
    format!(r#""feature": {feature}{}"#, name.unwrap_or_default())
}
