//! A graph for Graphviz.

use ferroboost::Result;
use ferroboost::internals::xgboost::document::Value;

use super::text::MOST_VALUES;
use super::{Step, Style, Test, escaped, listed, number};
use crate::config::{self, Config};

pub struct Dot {
    with_stats: bool,
    heading: String,
    /// Of the edge that missing values take, and of the other.
    colours: [String; 2],
    split_attributes: String,
    leaf_attributes: String,
}

impl Dot {
    /// `options` are JSON, with either kind of quote.
    pub fn new(options: &str, with_stats: bool) -> Result<Self> {
        let options = if options.is_empty() { "{}".into() } else { options.replace('\'', "\"") };
        let options = Config::parse(&options)?;
        let spelled = |value: &Value| if let Value::Text(text) = value { escaped(text) } else { config::spell(value) };
        let attributes = |key| {
            let members = options.find(key).map_or(&[][..], Value::members).iter();
            Vec::from_iter(members.map(|(name, value)| format!("{name}=\"{}\"", spelled(value))))
        };
        let colour =
            |key, default: &str| options.find("edge").and_then(|it| it.find(key)).map_or(default.into(), spelled);
        let direction = format!("rankdir={}", options.text("rankdir")?.unwrap_or("TB"));
        let settings = [direction].into_iter().chain(attributes("graph_attrs"));
        let in_node = |key| attributes(key).into_iter().map(|attribute| attribute + " ").collect();
        Ok(Self {
            with_stats,
            heading: settings.map(|setting| format!("    graph [ {setting} ]\n")).collect(),
            colours: [colour("yes_color", "#0000FF"), colour("no_color", "#FF0000")],
            split_attributes: in_node("condition_node_params"),
            leaf_attributes: in_node("leaf_node_params"),
        })
    }
}

impl Style for Dot {
    fn frame(&self) -> [String; 2] {
        [format!("digraph {{\n{}", self.heading), "}".into()]
    }

    fn write(&self, step: Step, out: &mut String) {
        let Step::Enter(node) = step else { return };
        let (id, cover) = (node.id, &node.cover);
        let Some(question) = &node.question else {
            let stats = if self.with_stats { format!("\ncover={cover}") } else { String::new() };
            let (leaf, attributes) = (node.leaf(MOST_VALUES), &self.leaf_attributes);
            return *out += &format!("\n    {id} [ label=\"leaf={leaf}{stats}\" {attributes}]\n");
        };
        let (test, answers) = match question.test {
            _ if question.is_indicator() => (String::new(), ["yes", "no"]),
            Test::Below(threshold) => (format!("<{}", number(threshold.into())), ["yes", "no"]),
            Test::Codes(codes) => (format!(":{{{}}}", listed(codes, ",")), ["no", "yes"]),
        };
        let stats = if self.with_stats { format!("\ngain={}\ncover={cover}", question.gain) } else { String::new() };
        *out += &format!("\n    {id} [ label=\"{}{test}{stats}\" {}]\n", question.name, self.split_attributes);
        for (child, answer) in [question.left, question.right].into_iter().zip(answers) {
            let (also, colour) =
                if child == question.missing { (", missing", &self.colours[0]) } else { ("", &self.colours[1]) };
            *out += &format!("    {id} -> {child} [label=\"{answer}{also}\" color=\"{colour}\"]\n");
        }
    }
}
