//! The header, and the run of trees.

use std::sync::Arc;

use super::fields::{Block, Field, Line, Lines, Number, quoted};
use super::{default_name, objective, out_of_memory, pandas, read_tree, trailer};
use crate::base::buffer::{try_collect, try_with_capacity};
use crate::base::limits::{LIGHTGBM_SPARE_CODES, MAX_FEATURES, MAX_MODEL_CODES, MAX_OUTPUTS};
use crate::{Error, Forest, Leaves, Link, Origin, Result, Tree};

const HEADER_KEYS: [&str; 12] = [
    "version",
    "num_class",
    "num_tree_per_iteration",
    "label_index",
    "max_feature_idx",
    "objective",
    "average_output",
    "boost_from_average",
    "feature_names",
    "monotone_constraints",
    "feature_infos",
    "tree_sizes",
];

/// Whether a file that begins with `start` is meant as a LightGBM model.
pub fn recognises(start: &[u8]) -> bool {
    Lines::new(start).next().is_some_and(|line| line.text.trim_ascii() == b"tree")
}

/// The forest in a file that [`recognises`] accepts.
pub fn read(bytes: &[u8]) -> Result<Forest> {
    let mut lines = Lines::new(bytes);
    let title = lines.next().ok_or_else(|| Error::Format("the model is empty".into()))?;
    check_version(lines.clone().next())?;
    let header = Block::read(title, &mut lines, &HEADER_KEYS)?;
    let mut forest = without_trees(&header)?;
    if first_tree_has(&lines, "leaf_parent=") && forest.objective == "poisson" {
        // Versions before 2.0.7 fit the mean itself, not its logarithm.
        forest.link = Link::Identity;
    }
    if first_tree_has(&lines, "default_value=") {
        return Err(header.next.unsupported("trees with default_value, from versions before 2.0.5, are not read"));
    }
    let most_codes = (bytes.len() + LIGHTGBM_SPARE_CODES).min(MAX_MODEL_CODES);
    let end;
    (forest.trees, end) = trees(&header, &mut lines, forest.outputs(), most_codes)?;
    trailer::check_whole(bytes, &header, end, &lines, forest.features)?;
    if forest.averages_rounds && end.after("end of trees").is_none() {
        // The random forests of versions before 2.2 hold predictions in their leaves, not raw scores.
        forest.link = Link::Identity;
    }
    pandas::read(&header, lines, &mut forest)?;
    Ok(forest)
}

fn check_version(line: Option<Line>) -> Result<()> {
    match line.and_then(|line| line.after("version=")) {
        Some(version) if matches!(version.text, [b'v', b'5'..=b'9'] | [b'v', _, _]) => {
            Err(version.unsupported(format_args!("version {} is later than v4", quoted(version.text))))
        }
        _ => Ok(()),
    }
}

fn first_tree_has(lines: &Lines, key: &str) -> bool {
    lines.clone().take_while(|line| line.after("shrinkage=").is_none()).any(|line| line.after(key).is_some())
}

fn without_trees(header: &Block) -> Result<Forest> {
    let outputs = count(header.field("num_class")?, 1, MAX_OUTPUTS)?;
    if let Some(field) = header.get("num_tree_per_iteration")
        && field.number::<usize>()? != outputs
    {
        return Err(field.fault(format_args!("differs from num_class, which is {outputs}")));
    }
    let features = count(header.field("max_feature_idx")?, 0, MAX_FEATURES - 1)? + 1;
    let (objective, link) = match header.get("objective") {
        Some(field) => objective::read(field, outputs)?,
        None => (objective::CUSTOM, Link::Identity),
    };
    Ok(Forest {
        origin: Origin::Lightgbm,
        averages_rounds: header.get("average_output").is_some(),
        feature_names: feature_names(header.field("feature_names")?, features)?,
        // There are no starting scores: the first trees hold them.
        ..Forest::empty(objective, link, features, try_collect(std::iter::repeat_n(0.0, outputs))?)
    })
}

fn count(field: Field, least: usize, most: usize) -> Result<usize> {
    match field.number()? {
        count if (least..=most).contains(&count) => Ok(count),
        count => Err(field.fault(format_args!("is {count}; the limit is {least} to {most}"))),
    }
}

fn feature_names(field: Field, features: usize) -> Result<Arc<[String]>> {
    let words = field.value.words();
    field.check_len(words.clone().count(), features)?;
    if words.clone().enumerate().all(|(feature, name)| name == default_name(feature).as_bytes()) {
        return Ok(Arc::default());
    }
    let mut names = try_with_capacity(features)?;
    names.extend(words.map(|name| String::from_utf8_lossy(name).into_owned()));
    Ok(names.into())
}

/// The trees, and the line that follows them.
fn trees<'a>(
    header: &Block<'a>,
    lines: &mut Lines<'a>,
    outputs: usize,
    mut codes_left: usize,
) -> Result<(Vec<Tree>, Line<'a>)> {
    let sizes = header.get("tree_sizes").map(|field| field.list::<usize>(field.value.words().count())).transpose()?;
    let (mut trees, mut line) = (Vec::new(), header.next);
    while let Some(number) = line.after("Tree=") {
        let index = trees.len();
        if usize::whole_of(number.text) != Some(index) {
            return Err(line.fault(format_args!("tree {index} is numbered {}", quoted(number.text))));
        }
        let block = Block::read(line, lines, &read_tree::KEYS)?;
        let (nodes, leaves) = read_tree::read(&block, &mut codes_left)?;
        // Two lists of a linear tree end in up to a space a leaf and one more, unless an editor has dropped them.
        let spaces = if leaves == Leaves::Constant { 0 } else { nodes.len() + 3 };
        if let Some(size) = sizes.as_ref().and_then(|sizes| sizes.get(index))
            && !(block.size..=block.size + spaces).contains(size)
        {
            let cause = format_args!("tree {index} takes {} bytes, but tree_sizes says {size}", block.size);
            return Err(line.fault(format_args!("{cause}; if the file was edited on purpose, delete tree_sizes")));
        }
        trees.try_reserve(1).map_err(|_| out_of_memory())?;
        trees.push(Tree { round: index / outputs, output: index % outputs, nodes, leaves });
        line = block.next;
    }
    let count = trees.len();
    if let Some(listed) = sizes.map(|sizes| sizes.len()).filter(|&listed| listed != count) {
        return Err(line.fault(format_args!("there are {count} trees, but tree_sizes lists {listed}")));
    }
    if !count.is_multiple_of(outputs) {
        return Err(line.fault(format_args!("{count} trees don't fill rounds of {outputs}")));
    }
    if let Some(stray) = line.after("end of trees").and(lines.clone().next()).and_then(|next| next.after("Tree=")) {
        return Err(stray.fault("a tree follows \"end of trees\""));
    }
    Ok((trees, line))
}
