//! The phrases that the outline and the graph share. None holds a line break or another control character.

use crate::model::sink::{Sink, digits};
use crate::{Forest, Leaves, Origin, Reading, Result, Rule, Split, Tree};

pub(super) struct Words<'a> {
    pub forest: &'a Forest,
    pub tree: &'a Tree,
    pub index: usize,
}

impl Words<'_> {
    pub fn title(&self) -> String {
        let output = match self.tree.leaves {
            Leaves::Vectors(_) => "every output".into(),
            Leaves::Constant | Leaves::Linear(_) => format!("output {}", self.tree.output),
        };
        format!("tree {}: round {}, {output}", self.index, self.tree.round)
    }

    /// Such as "leaf 3". LightGBM numbers its splits and its leaves apart.
    pub fn name(&self, node: usize) -> String {
        let node = &self.tree.nodes[node];
        format!("{} {}", if node.split.is_some() { "split" } else { "leaf" }, node.id)
    }

    /// A split's question, to which its left child is yes, or what a leaf adds.
    pub fn content(&self, node: usize) -> Result<String> {
        let mut out = Sink::default();
        match (&self.tree.nodes[node].split, &self.tree.leaves) {
            (Some(split), _) => self.question(split, &mut out)?,
            (None, Leaves::Constant) => out.push(&self.number(self.tree.nodes[node].value))?,
            (None, Leaves::Vectors(_)) => {
                list(&mut out, ["[", "]"], self.tree.values(node).iter().map(|&value| self.number(value)))?
            }
            (None, Leaves::Linear(formulas)) => {
                out.push(&self.number(formulas[node].constant))?;
                for &(feature, coefficient) in &formulas[node].terms {
                    let sign = if coefficient < 0.0 { '-' } else { '+' };
                    write!(out, " {sign} {} * {}", self.number(coefficient.abs()), self.feature(feature))?;
                }
                if !formulas[node].terms.is_empty() {
                    write!(out, ", or {} if one is missing", self.number(self.tree.nodes[node].value))?;
                }
            }
        }
        Ok(out.finish())
    }

    /// Each child, with the answers that lead to it.
    pub fn answers(&self, split: &Split) -> [(usize, String); 2] {
        let missing = if split.reading == Reading::ZeroAsMissing { ", zero or missing" } else { " or missing" };
        let mut answers = [(split.children[0], String::from("yes")), (split.children[1], String::from("no"))];
        answers[usize::from(!split.missing_left)].1 += missing;
        answers
    }

    pub fn statistics(&self, node: usize) -> String {
        let node = &self.tree.nodes[node];
        let gain = node.split.as_ref().map_or(String::new(), |split| format!("gain {}, ", self.number(split.gain)));
        format!("{gain}cover {}", self.number(self.forest.cover.of(node)))
    }

    fn question(&self, split: &Split, out: &mut Sink) -> Result<()> {
        let feature = self.feature(split.feature);
        match split.reading {
            Reading::Exact | Reading::ZeroAsMissing => out.push(&feature),
            Reading::Truncated => write!(out, "trunc({feature})"),
            Reading::FlooredF32 => write!(out, "floor({feature})"),
        }?;
        let category =
            |&code: &i64| self.forest.category_name(split.feature, code).map_or_else(|| code.to_string(), quoted);
        match &split.rule {
            Rule::AtMost(threshold) => write!(out, " <= {}", plain(digits(*threshold))),
            Rule::Below(threshold) => write!(out, " < {}", plain(digits(*threshold))),
            Rule::In(codes) => list(out, [" in {", "}"], codes.iter().map(category)),
            Rule::NotIn(codes) => list(out, [" not in {", "}"], codes.iter().map(category)),
        }
    }

    fn feature(&self, feature: usize) -> String {
        self.forest.feature_names.get(feature).map_or_else(|| format!("f{feature}"), |name| quoted(name))
    }

    /// XGBoost's numbers are floats, and are shown with a float's digits, as its own files have them.
    fn number(&self, number: f64) -> String {
        let float = self.forest.origin == Origin::Xgboost && f64::from(number as f32) == number;
        plain(if float { digits(number as f32) } else { digits(number) })
    }
}

fn plain(digits: String) -> String {
    digits.strip_suffix(".0").map(String::from).unwrap_or(digits)
}

/// `name` in double quotes, with escapes for those, for backslashes and for what can't be seen.
fn quoted(name: &str) -> String {
    format!("\"{}\"", Vec::from_iter(name.split('\'').map(|part| part.escape_debug().to_string())).join("'"))
}

pub(super) fn list(out: &mut Sink, [open, close]: [&str; 2], items: impl Iterator<Item = String>) -> Result<()> {
    out.push(open)?;
    for (at, item) in items.enumerate() {
        write!(out, "{}{item}", if at == 0 { "" } else { ", " })?;
    }
    out.push(close)
}
