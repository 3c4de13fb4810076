//! From one of our trees to XGBoost's lists.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::document::{Value, Width};
use super::import_tree::NO_CHILD;
use super::questions::{Answer, Question, Test, questions, ways_to};
use crate::base::error::ensure;
use crate::base::limits::{MAX_COPIED_NODES, MAX_COPIED_VALUES};
use crate::{Forest, Leaves, Result, Tree};

/// What becomes of a tree's values: each is scaled, and then its output's offset is added.
pub struct Adjustment<'a> {
    pub scale: f64,
    pub offsets: &'a [f64],
}

/// A node of the tree that is written.
#[derive(Clone, Copy)]
struct Place {
    /// The node of ours that it stands for, and which of that one's questions it asks.
    node: usize,
    step: usize,
    /// The part of the node's cover and gain that this copy has. Equal parts leave SHAP values as they were.
    share: f64,
    parent: i64,
    left: i64,
}

pub fn narrow(value: f64) -> Result<f32> {
    ensure!((value as f32).is_finite(), Unsupported, "XGBoost can't express the value {value:e}: it works in f32");
    Ok(value as f32)
}

/// Refuses a forest that copies would swell too much, as they can double it at every level.
pub fn check_growth(forest: &Forest) -> Result<()> {
    let (mut nodes, mut values) = (0usize, 0usize);
    for tree in &forest.trees {
        // How many times each node is written. Parents come before their children.
        let mut times = vec![1usize; tree.nodes.len()];
        for (at, node) in tree.nodes.iter().enumerate() {
            let (mut places, mut codes) = (1, 0);
            if let Some(split) = &node.split {
                let chain = questions(split)?;
                (places, codes) = (chain.len(), split.rule.codes().map_or(0, <[i64]>::len));
                for child in split.children {
                    times[child] = times[at].saturating_mul(ways_to(child, &chain));
                }
            }
            let copies = times[at].saturating_mul(places) - 1;
            nodes = nodes.saturating_add(copies);
            values = values.saturating_add(copies.saturating_mul(codes + tree.values(at).len()));
        }
    }
    let cause = "XGBoost can take zero as missing only by repeating subtrees, here in over";
    ensure!(nodes <= MAX_COPIED_NODES, Unsupported, "{cause} {MAX_COPIED_NODES} more nodes");
    ensure!(values <= MAX_COPIED_VALUES, Unsupported, "{cause} {MAX_COPIED_VALUES} more category codes and values");
    Ok(())
}

/// Children are numbered in pairs, as XGBoost assumes, in the order of their ids, which keeps XGBoost's own numbers.
fn lay_out(tree: &Tree, chains: &[Vec<Question>], root_parent: i64) -> Vec<Place> {
    let turn_of = |node: usize| tree.nodes[node].split.as_ref().map(|split| tree.nodes[split.children[0]].id);
    let mut places = vec![Place { node: 0, step: 0, share: 1.0, parent: root_parent, left: NO_CHILD }];
    let mut waiting = BinaryHeap::from_iter(turn_of(0).map(|turn| Reverse((turn, 0))));
    while let Some(Reverse((_, at))) = waiting.pop() {
        places[at].left = places.len() as i64;
        let place = Place { parent: at as i64, left: NO_CHILD, ..places[at] };
        let chain = &chains[place.node];
        for answer in chain[place.step].answers {
            let child = match answer {
                Answer::Next => Place { step: place.step + 1, ..place },
                Answer::Node(node) => {
                    Place { node, step: 0, share: place.share / ways_to(node, chain) as f64, ..place }
                }
            };
            waiting.extend(turn_of(child.node).map(|turn| Reverse((turn, places.len()))));
            places.push(child);
        }
    }
    places
}

/// [`document`], with the tree's own values.
pub fn plain_document(forest: &Forest, index: usize) -> Result<Value<'static>> {
    document(forest, index, Adjustment { scale: 1.0, offsets: &vec![0.0; forest.trees[index].values(0).len()] })
}

/// The document of tree `index`.
pub fn document(forest: &Forest, index: usize, adjustment: Adjustment) -> Result<Value<'static>> {
    let (tree, width) = (&forest.trees[index], adjustment.offsets.len());
    let chains = tree.nodes.iter().map(|node| node.split.as_ref().map_or(Ok(Vec::new()), questions));
    let chains = chains.collect::<Result<Vec<_>>>()?;
    let places = lay_out(tree, &chains, if width > 1 { -1 } else { i32::MAX.into() });
    let question_of = |place: &Place| chains[place.node].get(place.step);
    let split_of = |place: &Place| tree.nodes[place.node].split.as_ref();

    let (mut weights, mut leaf_weights, mut conditions, mut right) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let (mut categorical, mut starts, mut sizes, mut categories) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (at, place) in places.iter().enumerate() {
        for (value, offset) in values_of(tree, place.node)?.iter().zip(adjustment.offsets) {
            weights.push(narrow(value * adjustment.scale + offset)?);
        }
        let (condition, right_child) = match question_of(place).map(|question| &question.test) {
            Some(Test::Below(threshold)) => (*threshold, place.left + 1),
            Some(Test::Codes(codes)) => {
                categorical.push(at as i64);
                starts.push(categories.len() as i64);
                sizes.push(codes.len() as i64);
                categories.extend_from_slice(codes);
                (0.0, place.left + 1)
            }
            None if width == 1 => (weights[at], NO_CHILD),
            None => {
                leaf_weights.extend_from_slice(&weights[at * width..]);
                (0.0, (leaf_weights.len() / width - 1) as i64)
            }
        };
        conditions.push(condition);
        right.push(right_child);
    }

    let mut covers = Vec::from_iter(places.iter().map(|place| place.share * forest.cover.of(&tree.nodes[place.node])));
    for (at, place) in places.iter().enumerate().rev().filter(|(_, place)| place.step > 0) {
        covers[at] = covers[place.left as usize] + covers[place.left as usize + 1];
    }
    let gain = |place| split_of(place).filter(|_| place.step == 0).map_or(0.0, |split| split.gain * place.share) as f32;
    let column = |width, of: &dyn Fn(&Place) -> i64| Value::Integers(width, places.iter().map(of).collect());
    let flags = |of: fn(&Question) -> bool| column(Width::U8, &|place| question_of(place).is_some_and(of).into());
    let shape = Value::object([
        ("num_deleted", Value::text_of(0)),
        ("num_feature", Value::text_of(forest.features)),
        ("num_nodes", Value::text_of(places.len())),
        ("size_leaf_vector", Value::text_of(width)),
    ]);
    let fields = [
        ("id", Value::Integer(index as i64)),
        ("tree_param", shape),
        ("parents", column(Width::I32, &|place| place.parent)),
        ("left_children", column(Width::I32, &|place| place.left)),
        ("right_children", Value::Integers(Width::I32, right)),
        ("split_indices", column(Width::I32, &|place| split_of(place).map_or(0, |split| split.feature as i64))),
        ("split_conditions", Value::Floats(conditions)),
        ("split_type", flags(|question| matches!(question.test, Test::Codes(_)))),
        ("default_left", flags(|question| question.missing_left)),
        ("categories_nodes", Value::Integers(Width::I32, categorical)),
        ("categories_segments", Value::Integers(Width::I64, starts)),
        ("categories_sizes", Value::Integers(Width::I64, sizes)),
        ("categories", Value::Integers(Width::I32, categories)),
        ("base_weights", Value::Floats(weights)),
        ("loss_changes", Value::Floats(places.iter().map(gain).collect())),
        ("sum_hessian", Value::Floats(covers.into_iter().map(|cover| cover as f32).collect())),
    ];
    Ok(Value::object(fields.into_iter().chain((width > 1).then_some(("leaf_weights", Value::Floats(leaf_weights))))))
}

fn values_of(tree: &Tree, node: usize) -> Result<&[f64]> {
    match &tree.leaves {
        Leaves::Linear(formulas) if tree.nodes[node].split.is_none() => {
            let is_constant = formulas[node].terms.is_empty();
            ensure!(is_constant, Unsupported, "XGBoost can't express linear leaves: its leaves are constants");
            Ok(std::slice::from_ref(&formulas[node].constant))
        }
        _ => Ok(tree.values(node)),
    }
}
