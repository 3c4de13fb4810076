//! A model as LightGBM dumps it in JSON.

use std::fmt::{Display, Write};

use ferroboost::internals::lightgbm::decision;
use ferroboost::internals::try_reserve;
use ferroboost::{Leaves, Result, Tree};
use ferroboost_dropin::general;
use serde_json::Value;

use super::{Ensemble, Measure, Notes, threshold};

impl Ensemble {
    /// So many rounds from `start`, as bytes of UTF-8.
    pub fn to_json(&self, [start, count]: [i32; 2], measure: Measure) -> Result<Vec<u8>> {
        let (forest, header, outputs) = (&self.forest, &self.header, self.forest.outputs());
        let mut head = format!(
            "{{\"name\":\"tree\",\n\"version\":\"v4\",\n\"num_class\":{outputs},\n\"num_tree_per_iteration\":{outputs},\n\
             \"label_index\":{},\n\"max_feature_idx\":{},\n",
            header.label_index,
            forest.features - 1
        );
        if !header.objective.is_empty() {
            _ = writeln!(head, "\"objective\":{},", quoted(&header.objective));
        }
        let infos = header.names.iter().zip(&header.infos);
        _ = write!(
            head,
            "\"average_output\":{},\n\"feature_names\":[{}],\n\"monotone_constraints\":[{}],\n\"feature_infos\":{{{}}},\n\
             \"tree_info\":[",
            forest.averages_rounds,
            commas(header.names.iter().map(|name| quoted(name))),
            commas(&header.monotone),
            commas(infos.filter_map(|(name, info)| Some(format!("{}:{}", quoted(name), feature_info(info)?)))),
        );
        let kept = self.trees_of(self.rounds(start, count));
        let separator = |index| if index == kept.start { "" } else { ",\n" };
        let trees = kept.clone().map(|at| format!("{}{}", separator(at), tree(at, &forest.trees[at], &self.notes[at])));
        let important =
            self.important(count, measure)?.into_iter().map(|(name, sum)| format!("{}:{sum}", quoted(name)));
        let tail = format!("],\n\n\"feature_importances\":{{{}}}\n}}\n", commas(important));
        let mut text = Vec::new();
        for part in [head].into_iter().chain(trees).chain([tail]) {
            try_reserve(&mut text, part.len()).map(|()| text.extend_from_slice(part.as_bytes()))?;
        }
        Ok(text)
    }
}

fn quoted(text: &str) -> Value {
    text.into()
}

fn commas(items: impl IntoIterator<Item: Display>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(",")
}

/// JSON has no infinity.
pub(super) fn number(value: f64) -> String {
    general(if value.is_nan() { 0.0 } else { value.clamp(-1e300, 1e300) }, 17)
}

fn feature_info(info: &str) -> Option<String> {
    let values = info.trim_matches(['[', ']']).split(':').map(|it| it.parse().ok()).collect::<Option<Vec<f64>>>()?;
    let [least, greatest] = [f64::min, f64::max].map(|choose| values.iter().copied().reduce(choose).map(number));
    let codes = if info.starts_with('[') { String::new() } else { commas(&values) };
    Some(format!("{{\"min_value\":{},\"max_value\":{},\"values\":[{codes}]}}", least?, greatest?))
}

fn tree(index: usize, tree: &Tree, notes: &Notes) -> String {
    let (leaves, sets) = (tree.nodes.len().div_ceil(2), tree.splits().filter(|it| it.rule.codes().is_some()).count());
    let mut out = format!(
        "{{\"tree_index\":{index},\"num_leaves\":{leaves},\n\"num_cat\":{sets},\n\"shrinkage\":{},\n",
        number(notes.shrinkage)
    );
    // What is yet to be written, the last first: some text, and then perhaps a node. Trees are too deep to recurse on.
    let mut pending = vec![("}", None), ("\"tree_structure\":", Some(0))];
    while let Some((text, at)) = pending.pop() {
        out += text;
        let Some((at, node)) = at.map(|at| (at, &tree.nodes[at])) else { continue };
        let (id, value, weight, rows) = (node.id, number(node.value), number(node.hessian), node.rows);
        let Some(split) = &node.split else {
            _ = match leaves {
                1 => write!(out, "{{\"leaf_value\":{value},\"leaf_count\":{rows}"),
                _ => write!(
                    out,
                    "{{\"leaf_index\":{id},\"leaf_value\":{value},\"leaf_weight\":{weight},\"leaf_count\":{rows}"
                ),
            };
            if let Leaves::Linear(formulas) = &tree.leaves {
                let (constant, terms) = (number(formulas[at].constant), formulas[at].terms.iter());
                let (features, slopes) = (commas(terms.clone().map(|it| it.0)), commas(terms.map(|it| number(it.1))));
                _ = write!(out, ",\"leaf_const\":{constant},\"leaf_features\":[{features}],\"leaf_coeff\":[{slopes}]");
            }
            out += "}\n";
            continue;
        };
        let (test, relation) = match threshold(split) {
            Some(threshold) => (number(threshold), "<="),
            None => (format!("\"{}\"", commas(split.rule.codes().unwrap_or_default()).replace(',', "||")), "=="),
        };
        let has = |bit: u8| notes.decisions[id as usize] & bit != 0;
        let missing = if has(decision::NAN_IS_MISSING) {
            "NaN"
        } else if has(decision::ZERO_IS_MISSING) {
            "Zero"
        } else {
            "None"
        };
        _ = writeln!(
            out,
            "{{\"split_index\":{id},\"split_feature\":{},\"split_gain\":{},\"threshold\":{test},\
             \"decision_type\":\"{relation}\",\"default_left\":{},\"missing_type\":\"{missing}\",\
             \"internal_value\":{value},\"internal_weight\":{weight},\"internal_count\":{rows},",
            split.feature,
            number(split.gain),
            has(decision::MISSING_LEFT),
        );
        pending.extend([("}", None), (",\"right_child\":", Some(split.children[1]))]);
        pending.push(("\"left_child\":", Some(split.children[0])));
    }
    out
}
