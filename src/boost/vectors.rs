//! Trees with vector leaves. The booster holds each as one tree for each output, all of the same shape.

use crate::{Forest, Leaves, Node, Tree};

/// The forest that predicts the same bits, with each tree that has vector leaves made into one for each output.
pub fn with_a_tree_for_each_output(forest: &Forest) -> Forest {
    let mut copy = forest.clone();
    copy.trees = copy.trees.into_iter().flat_map(spread).collect();
    copy
}

/// A tree for each output that `tree` adds to.
pub(super) fn spread(tree: Tree) -> Vec<Tree> {
    if !matches!(tree.leaves, Leaves::Vectors(_)) {
        return vec![tree];
    }
    let node = |at: usize, output: usize| Node { value: tree.values(at)[output], ..tree.nodes[at].clone() };
    let nodes = |output| (0..tree.nodes.len()).map(|at| node(at, output)).collect();
    let of_output = |output| Tree { round: tree.round, output, nodes: nodes(output), leaves: Leaves::Constant };
    (0..tree.values(0).len()).map(of_output).collect()
}

/// Undoes [`with_a_tree_for_each_output`], unless some of the trees were grown for one output alone: a model can't
/// have both kinds.
pub(crate) fn join_outputs(forest: &mut Forest) {
    if let Some(joined) = joined(&forest.trees, forest.outputs()) {
        forest.trees = joined;
    }
}

/// One tree with vector leaves for each run of `trees`, if there are several `outputs` and each run is of one shape.
pub(super) fn joined(trees: &[Tree], outputs: usize) -> Option<Vec<Tree>> {
    let join = |trees: &[Tree]| {
        let first = &trees[0];
        let is_alike = |(output, tree): (usize, &Tree)| {
            (tree.round, tree.output, &tree.leaves) == (first.round, output, &Leaves::Constant)
                && tree.nodes.iter().map(|node| &node.split).eq(first.nodes.iter().map(|node| &node.split))
        };
        (outputs > 1 && trees.len() == outputs && trees.iter().enumerate().all(is_alike)).then(|| {
            let vectors = (0..first.nodes.len()).flat_map(|at| trees.iter().map(move |tree| tree.nodes[at].value));
            let nodes = first.nodes.iter().map(|node| Node { value: 0.0, ..node.clone() }).collect();
            Tree { round: first.round, output: 0, nodes, leaves: Leaves::Vectors(vectors.collect()) }
        })
    };
    trees.chunks(outputs).map(join).collect()
}
