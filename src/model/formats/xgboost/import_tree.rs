//! From one of XGBoost's trees, which is a list for each field of its nodes, to ours.

use std::borrow::Cow;
use std::ops::Deref;

use super::document::{Value, check_length};
use crate::base::buffer::{try_collect, try_with_capacity};
use crate::base::error::ensure;
use crate::base::limits::MAX_MODEL_NODES;
use crate::{Error, Forest, Leaves, Node, Reading, Result, Rule, Split, Tree};

/// XGBoost's category codes are below this, where an `f32` still tells whole numbers apart.
pub const CODE_BOUND: i64 = 1 << 24;

/// The left child of a leaf.
pub const NO_CHILD: i64 = -1;

/// The feature of a node that was pruned away.
const PRUNED: i64 = i32::MAX as i64;

/// The tree in `stored`.
pub fn tree(stored: &Value, forest: &Forest, round: usize, output: usize) -> Result<Tree> {
    let width = stored.get("tree_param")?.optional("size_leaf_vector", Value::count)?.unwrap_or(1);
    let mut nodes = Columns::read(stored, width > 1)?.nodes(forest.features)?;
    let leaves = if width > 1 {
        ensure!(width == forest.outputs(), Format, "its leaves have {width} values for {} outputs", forest.outputs());
        let mut vectors = leaf_vectors(stored, &nodes, width)?;
        settle(&nodes, &mut vectors)?;
        nodes.iter_mut().for_each(|node| node.value = 0.0);
        Leaves::Vectors(vectors.into())
    } else {
        let mut values = try_collect(nodes.iter().map(|node| node.value))?;
        settle(&nodes, &mut values)?;
        nodes.iter_mut().zip(values).for_each(|(node, value)| node.value = value);
        Leaves::Constant
    };
    Ok(Tree { round, output, nodes, leaves })
}

/// The fields of a tree's nodes, by id.
struct Columns<'a> {
    left: &'a [i64],
    right: &'a [i64],
    features: &'a [i64],
    missing_left: &'a [i64],
    /// A threshold, or a leaf's value.
    conditions: Cow<'a, [f32]>,
    gains: Cow<'a, [f32]>,
    hessians: Cow<'a, [f32]>,
    /// The ids of categorical splits, in order, with the codes that go right.
    categories: Vec<(usize, &'a [i64])>,
}

impl<'a> Columns<'a> {
    fn read(stored: &'a Value, has_vectors: bool) -> Result<Self> {
        fn whole<T, L: Deref<Target = [T]>>(key: &str, list: Result<L>, nodes: usize) -> Result<L> {
            list.and_then(|list| check_length(key, list.len(), nodes, "nodes").map(|()| list))
        }
        let count = stored.get("tree_param")?.count("num_nodes")?;
        ensure!(
            (1..=MAX_MODEL_NODES).contains(&count),
            Format,
            "it has {count} nodes; the limit is 1 to {MAX_MODEL_NODES}"
        );
        let integers = |key| whole(key, stored.integers(key), count);
        let floats = |key| whole(key, stored.floats(key), count);
        let left = integers("left_children")?;
        // The first vector trees had no statistics.
        let statistic = |key| match stored.find(key) {
            None if has_vectors => try_collect(left.iter().map(|_| 0.0)).map(Cow::Owned),
            _ => floats(key),
        };
        Ok(Self {
            left,
            right: integers("right_children")?,
            features: integers("split_indices")?,
            missing_left: integers("default_left")?,
            conditions: floats("split_conditions")?,
            gains: statistic("loss_changes")?,
            hessians: statistic("sum_hessian")?,
            categories: categories(stored, stored.find("split_type").map_or(Ok(&[][..]), |_| integers("split_type"))?)?,
        })
    }

    /// The nodes that the root leads to, level by level.
    fn nodes(&self, features: usize) -> Result<Vec<Node>> {
        let count = self.left.len();
        let node = |id: usize| Node {
            id: id as u32,
            value: self.conditions[id].into(),
            rows: 0,
            hessian: self.hessians[id].into(),
            split: None,
        };
        let (mut nodes, mut reached) = (try_with_capacity(count)?, try_collect((0..count).map(|id| id == 0))?);
        nodes.push(node(0));
        let mut next = 0;
        while let Some(id) = nodes.get(next).map(|node| node.id as usize) {
            if self.left[id] != NO_CHILD {
                nodes[next].split = Some(self.split(id, features, nodes.len())?);
                for child in [self.left[id], self.right[id]] {
                    let Some(reached) = reached.get_mut(child as usize) else {
                        return Err(Error::Format(format!("node {id} has the child {child}, of {count} nodes")));
                    };
                    ensure!(!*reached, Format, "node {id} has the child {child}, which is in the tree already");
                    *reached = true;
                    nodes.push(node(child as usize));
                }
            }
            next += 1;
        }
        match (0..count).find(|&id| !reached[id] && self.features[id] != PRUNED) {
            Some(lost) => Err(Error::Format(format!("node {lost} is neither in the tree nor marked as pruned"))),
            None => Ok(nodes),
        }
    }

    /// The split of node `id`, whose children will be at `left` and after it.
    fn split(&self, id: usize, features: usize, left: usize) -> Result<Split> {
        let (feature, missing_left) = (self.features[id], self.missing_left[id]);
        ensure!((feature as usize) < features, Format, "node {id} reads feature {feature}, of {features}");
        ensure!(matches!(missing_left, 0 | 1), Format, "node {id} has {missing_left} for `default_left`");
        let mut split = Split {
            feature: feature as usize,
            reading: Reading::Exact,
            rule: Rule::Below(self.conditions[id]),
            missing_left: missing_left == 1,
            children: [left, left + 1],
            gain: self.gains[id].into(),
        };
        if let Ok(at) = self.categories.binary_search_by_key(&id, |&(id, _)| id) {
            let mut codes = try_collect(self.categories[at].1.iter().copied())?;
            codes.sort_unstable();
            codes.dedup();
            let usable = codes.iter().all(|code| (0..CODE_BOUND).contains(code));
            ensure!(usable, Format, "node {id} lists a category that is not from 0 to {}", CODE_BOUND - 1);
            (split.reading, split.rule) = (Reading::FlooredF32, Rule::NotIn(codes.into()));
        } else if self.conditions[id] == f32::NEG_INFINITY {
            // It parts the missing values from all others. No rule of ours sends nothing left, so mirror it.
            (split.rule, split.missing_left) = (Rule::AtMost(f64::INFINITY), !split.missing_left);
            split.children.reverse();
        } else {
            ensure!(!self.conditions[id].is_nan(), Format, "node {id} has a NaN threshold");
        }
        Ok(split)
    }
}

fn categories<'a>(stored: &'a Value, split_types: &[i64]) -> Result<Vec<(usize, &'a [i64])>> {
    ensure!(split_types.iter().all(|kind| matches!(kind, 0 | 1)), Format, "a `split_type` is neither 0 nor 1");
    let ids = stored.optional("categories_nodes", Value::integers)?.unwrap_or_default();
    let categorical = (0..).zip(split_types).filter_map(|(id, &kind)| (kind == 1).then_some(id));
    ensure!(categorical.eq(ids.iter().copied()), Format, "`categories_nodes` disagrees with `split_type`");
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let (starts, sizes) = (stored.integers("categories_segments")?, stored.integers("categories_sizes")?);
    check_length("categories_segments", starts.len(), ids.len(), "categorical splits")?;
    check_length("categories_sizes", sizes.len(), ids.len(), "categorical splits")?;
    let all = stored.integers("categories")?;
    let (mut rest, mut lists) = (all, try_with_capacity(ids.len())?);
    for ((&id, &start), &size) in ids.iter().zip(starts).zip(sizes) {
        // Lists that overlapped could take far more memory than the file.
        let follows = start as usize == all.len() - rest.len();
        let codes = rest.split_off(..size as usize).filter(|_| follows);
        let misplaced = || Error::Format(format!("the categories of node {id} are not the next in `categories`"));
        lists.push((id as usize, codes.ok_or_else(misplaced)?));
    }
    check_length("categories", all.len(), all.len() - rest.len(), "listed codes").map(|()| lists)
}

/// Nodes by outputs, with only the leaves filled in.
fn leaf_vectors(stored: &Value, nodes: &[Node], width: usize) -> Result<Vec<f64>> {
    let right = stored.integers("right_children")?;
    // A leaf's right child is its row of `leaf_weights`. Before those came, every node had a row of `base_weights`.
    let by_leaf = stored.find("leaf_weights").is_some();
    let (key, rows) = if by_leaf { ("leaf_weights", nodes.len().div_ceil(2)) } else { ("base_weights", right.len()) };
    let weights = stored.floats(key)?;
    check_length(key, weights.len(), rows.saturating_mul(width), "values")?;
    let mut vectors = try_collect(std::iter::repeat_n(0.0, nodes.len() * width))?;
    for (node, vector) in nodes.iter().zip(vectors.chunks_exact_mut(width)).filter(|(node, _)| node.split.is_none()) {
        let row = if by_leaf { right[node.id as usize] } else { node.id.into() };
        ensure!((row as usize) < rows, Format, "leaf {} has row {row} of `{key}`, of {rows}", node.id);
        vector.iter_mut().zip(&weights[row as usize * width..]).for_each(|(value, &weight)| *value = weight.into());
    }
    Ok(vectors)
}

/// Checks the leaves' `values`, and gives each inner node the mean of its children by cover. XGBoost's own
/// values for those lack the learning rate, which a file does not hold.
fn settle(nodes: &[Node], values: &mut [f64]) -> Result<()> {
    let width = values.len() / nodes.len();
    for (at, node) in nodes.iter().enumerate().rev() {
        let Some(Split { children: [left, right], .. }) = node.split else {
            for value in &values[at * width..][..width] {
                ensure!(value.is_finite(), Format, "leaf {} has the value {value}", node.id);
            }
            continue;
        };
        let share = nodes[left].hessian / (nodes[left].hessian + nodes[right].hessian);
        let share = if (0.0..=1.0).contains(&share) { share } else { 0.5 };
        for output in 0..width {
            let (left, right) = (values[left * width + output], values[right * width + output]);
            values[at * width + output] = share * left + (1.0 - share) * right;
        }
    }
    Ok(())
}
