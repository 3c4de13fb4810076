//! XGBoost's dumps. Programs parse them, so they are spelled as its own are.

mod dot;
mod json;
mod text;

use ferroboost::internals::ensure;
use ferroboost::internals::xgboost::document::Value;
use ferroboost::limits::MAX_WRITTEN_TEXT;
use ferroboost::{Error, Result, Rule, Tree};
use ferroboost_dropin::general;

use super::Learner;
use super::feature_map::FeatureMap;
use crate::config;

/// A node, as a dump shows it.
struct Shown<'a> {
    id: u32,
    depth: usize,
    cover: String,
    /// A leaf's values.
    values: Vec<String>,
    question: Option<Question<'a>>,
}

struct Question<'a> {
    /// Escaped as in JSON.
    name: String,
    kind: &'a str,
    test: Test<'a>,
    /// Ids.
    left: u32,
    right: u32,
    missing: u32,
    gain: String,
}

enum Test<'a> {
    Below(f32),
    /// These go right.
    Codes(&'a [i64]),
}

/// Where a walk through a tree has come to.
enum Step<'a> {
    Enter(Shown<'a>),
    /// Between the two children of a node.
    Between,
    /// After both children of a node of this depth.
    Leave(usize),
}

trait Style {
    fn write(&self, step: Step, out: &mut String);

    fn frame(&self) -> [String; 2] {
        Default::default()
    }
}

fn number(value: f64) -> String {
    general((value as f32).into(), 9)
}

fn escaped(name: &str) -> String {
    let quoted = config::spell(&Value::Text(name.into()));
    quoted[1..quoted.len() - 1].into()
}

impl Shown<'_> {
    /// A leaf's value or, in brackets, at most `limit` of its vector's.
    fn leaf(&self, limit: usize) -> String {
        match &self.values[..] {
            [value] => value.clone(),
            all if all.len() <= limit => format!("[{}]", all.join(", ")),
            all => format!("[{}, ..., {}]", all[..limit - 1].join(", "), all[all.len() - 1]),
        }
    }
}

impl Question<'_> {
    /// The ids for yes and for no.
    fn answers(&self) -> [u32; 2] {
        match self.test {
            Test::Codes(_) => [self.right, self.left],
            Test::Below(_) if self.is_indicator() => [self.left + self.right - self.missing, self.missing],
            Test::Below(_) => [self.left, self.right],
        }
    }

    fn is_indicator(&self) -> bool {
        self.kind == "i" && matches!(self.test, Test::Below(_))
    }

    fn threshold(&self, threshold: f32) -> String {
        if self.kind == "int" { general((threshold.ceil() + 0.0).into(), 17) } else { number(threshold.into()) }
    }
}

fn listed(codes: &[i64], separator: &str) -> String {
    Vec::from_iter(codes.iter().map(i64::to_string)).join(separator)
}

/// A stack, not recursion, as a tree may be of any depth.
fn dump_tree(tree: &Tree, map: &FeatureMap, style: &dyn Style) -> Result<String> {
    let [mut out, end] = style.frame();
    let mut stack = vec![Ok((0, 0))];
    while let Some(next) = stack.pop() {
        let step = next.map_or_else(
            |step| step,
            |(at, depth): (usize, usize)| {
                let node = &tree.nodes[at];
                let question = node.split.as_ref().map(|split| {
                    let [first, second] = split.children;
                    let (test, left, right) = match &split.rule {
                        Rule::Below(threshold) => (Test::Below(*threshold), first, second),
                        Rule::NotIn(codes) => (Test::Codes(codes), first, second),
                        // This is how XGBoost's split of the missing values from all others is read.
                        _ => (Test::Below(f32::NEG_INFINITY), second, first),
                    };
                    stack.extend([
                        Err(Step::Leave(depth)),
                        Ok((right, depth + 1)),
                        Err(Step::Between),
                        Ok((left, depth + 1)),
                    ]);
                    let [left, right, missing] =
                        [left, right, if split.missing_left { first } else { second }].map(|at| tree.nodes[at].id);
                    let (name, kind) = (escaped(&map.name(split.feature)), map.kind(split.feature));
                    Question { name, kind, test, left, right, missing, gain: number(split.gain) }
                });
                let values =
                    tree.values(at).iter().filter(|_| question.is_none()).map(|&value| number(value)).collect();
                Step::Enter(Shown { id: node.id, depth, cover: number(node.hessian), values, question })
            },
        );
        style.write(step, &mut out);
        ensure!(out.len() <= MAX_WRITTEN_TEXT, Unsupported, "a tree's dump would have over {MAX_WRITTEN_TEXT} bytes");
    }
    Ok(out + &end)
}

impl Learner {
    /// A text for each tree, or one for a linear model.
    pub fn dump(&self, map: FeatureMap, with_stats: bool, format: &str) -> Result<Vec<String>> {
        if self.settings.is_linear() {
            return self.dump_linear(format).map(|dump| vec![dump]);
        }
        let style: Box<dyn Style> = match format.split_once(':').unwrap_or((format, "")) {
            ("text", _) => Box::new(text::Text { with_stats }),
            ("json", _) => Box::new(json::Json { with_stats }),
            ("dot", options) => Box::new(dot::Dot::new(options, with_stats)?),
            _ => return Err(Error::Argument(format!("Unknown Model Builder: {format:.60}"))),
        };
        let map = map.or_those_of(self)?;
        self.model.forest.trees.iter().map(|tree| dump_tree(tree, &map, &*style)).collect()
    }

    fn dump_linear(&self, format: &str) -> Result<String> {
        let each =
            |terms: &[f64], separator| Vec::from_iter(terms.iter().map(|&term| general(term, 6))).join(separator);
        let (biases, weights) = (&self.model.biases, &self.model.forest.coefficients);
        match format {
            "text" => Ok(format!("bias:\n{}\nweight:\n{}\n", each(biases, "\n"), each(weights, "\n"))),
            "json" => {
                let [biases, weights] = [biases, weights].map(|terms| each(terms, ",\n      "));
                Ok(format!("  {{ \"bias\": [\n      {biases}\n    ],\n    \"weight\": [\n      {weights}\n    ]\n  }}"))
            }
            _ => Err(Error::Argument(format!("`{format:.60}` is not supported by the gblinear model."))),
        }
    }
}
