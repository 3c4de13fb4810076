//! A model as text, with the keys, order and digits that LightGBM writes.

use std::fmt::{Display, Write};

use ferroboost::internals::lightgbm::{bit_set, readable, words_for};
use ferroboost::internals::{ensure, try_reserve};
use ferroboost::limits::MAX_LIGHTGBM_SET_WORDS;
use ferroboost::{Leaves, Node, Result, Tree};
use ferroboost_dropin::general;

use super::{Ensemble, Measure, Notes, reference, threshold};

impl Ensemble {
    /// So many rounds from `start`, with the block of `parameters`, as bytes of UTF-8.
    pub fn to_text(&self, [start, count]: [i32; 2], measure: Measure, parameters: &str) -> Result<Vec<u8>> {
        let (forest, header, kept) = (&self.forest, &self.header, self.trees_of(self.rounds(start, count)));
        let sets = forest.trees[kept.clone()].iter().flat_map(Tree::splits).filter_map(|split| split.rule.codes());
        let words: usize = sets.map(words_for).sum();
        ensure!(
            words <= MAX_LIGHTGBM_SET_WORDS,
            Unsupported,
            "the model's sets of categories would take {words} words; the limit is {MAX_LIGHTGBM_SET_WORDS}. Number \
             the categories from 0"
        );
        let trees = Vec::from_iter(kept.enumerate().map(|(index, at)| tree(index, &forest.trees[at], &self.notes[at])));
        let (outputs, label, last) = (forest.outputs(), header.label_index, forest.features - 1);
        let mut head = format!(
            "tree\nversion=v4\nnum_class={outputs}\nnum_tree_per_iteration={outputs}\nlabel_index={label}\nmax_feature_idx={last}\n"
        );
        if !header.objective.is_empty() {
            list(&mut head, "objective", [&header.objective]);
        }
        if forest.averages_rounds {
            head += "average_output\n";
        }
        list(&mut head, "feature_names", header.names.iter());
        if !header.monotone.is_empty() {
            list(&mut head, "monotone_constraints", &header.monotone);
        }
        list(&mut head, "feature_infos", &header.infos);
        list(&mut head, "tree_sizes", trees.iter().map(String::len));
        head.push('\n');

        let (mut tail, mut important) =
            ("end of trees\n\nfeature_importances:\n".into(), self.important(count, measure)?);
        important.sort_by_key(|&(_, total)| std::cmp::Reverse(total));
        important.into_iter().for_each(|(name, total)| list(&mut tail, name, [total]));
        if !parameters.is_empty() {
            _ = write!(tail, "\nparameters:\n{parameters}\nend of parameters\n");
        }
        let mut text = Vec::new();
        for part in [head].into_iter().chain(trees).chain([tail]) {
            try_reserve(&mut text, part.len()).map(|()| text.extend_from_slice(part.as_bytes()))?;
        }
        Ok(text)
    }
}

fn list(out: &mut String, key: &str, values: impl IntoIterator<Item: Display>) {
    _ = write!(out, "{key}=");
    for (at, value) in values.into_iter().enumerate() {
        _ = write!(out, "{}{value}", if at == 0 { "" } else { " " });
    }
    out.push('\n');
}

fn tree(index: usize, tree: &Tree, notes: &Notes) -> String {
    let mut order = Vec::from_iter(tree.nodes.iter().enumerate());
    order.sort_unstable_by_key(|(_, node)| (node.split.is_none(), node.id));
    let (inner, leaves) = order.split_at(order.len() / 2);
    let splits = || inner.iter().flat_map(|(_, node)| &node.split);
    let sets = Vec::from_iter(splits().filter_map(|split| split.rule.codes()));
    let mut text = format!("Tree={index}\nnum_leaves={}\nnum_cat={}\n", leaves.len(), sets.len());
    let (out, mut set_numbers) = (&mut text, (0..).map(f64::from));
    list(out, "split_feature", splits().map(|split| split.feature));
    list(out, "split_gain", splits().map(|split| general(split.gain, 6)));
    let thresholds = splits().filter_map(|split| threshold(split).or_else(|| set_numbers.next()));
    list(out, "threshold", thresholds.map(|it| general(it, 17)));
    list(out, "decision_type", &notes.decisions);
    for (side, key) in ["left_child", "right_child"].into_iter().enumerate() {
        list(out, key, splits().map(|split| reference(&tree.nodes[split.children[side]])));
    }
    statistics(out, "leaf", leaves, 17, !inner.is_empty());
    statistics(out, "internal", inner, 6, true);
    if !sets.is_empty() {
        let ends = sets.iter().scan(0, |end, codes| {
            *end += words_for(codes);
            Some(*end)
        });
        list(out, "cat_boundaries", [0].into_iter().chain(ends));
        list(out, "cat_threshold", sets.iter().flat_map(|codes| bit_set(codes)));
    }
    list(out, "is_linear", [u8::from(tree.leaves != Leaves::Constant)]);
    if let Leaves::Linear(formulas) = &tree.leaves {
        let formulas = leaves.iter().map(|&(at, _)| &formulas[at]);
        let terms = formulas.clone().flat_map(|formula| &formula.terms);
        list(out, "leaf_const", formulas.clone().map(|formula| general(readable(formula.constant), 17)));
        list(out, "num_features", formulas.map(|formula| formula.terms.len()));
        list(out, "leaf_features", terms.clone().map(|term| term.0));
        list(out, "leaf_coeff", terms.map(|term| general(readable(term.1), 17)));
    }
    list(out, "shrinkage", [general(notes.shrinkage, 6)]);
    text + "\n\n"
}

fn statistics(out: &mut String, kind: &str, nodes: &[(usize, &Node)], digits: usize, has_weights: bool) {
    let nodes = nodes.iter().map(|&(_, node)| node);
    list(out, &format!("{kind}_value"), nodes.clone().map(|node| general(node.value, digits)));
    list(out, &format!("{kind}_weight"), nodes.clone().filter(|_| has_weights).map(|it| general(it.hessian, digits)));
    list(out, &format!("{kind}_count"), nodes.map(|node| node.rows));
}
