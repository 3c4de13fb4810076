//! Nested objects.

use super::{Step, Style, Test, listed};

pub struct Json {
    pub with_stats: bool,
}

fn indent(depth: usize) -> String {
    "  ".repeat(depth + 1)
}

impl Style for Json {
    fn write(&self, step: Step, out: &mut String) {
        let node = match step {
            Step::Enter(node) => node,
            Step::Between => return *out += ", \n",
            Step::Leave(depth) => return *out += &format!("\n{}]}}", indent(depth)),
        };
        *out += &format!("{}{{ \"nodeid\": {}, ", indent(node.depth), node.id);
        let Some(question) = &node.question else {
            let stats = if self.with_stats { format!(", \"cover\": {} ", node.cover) } else { String::new() };
            return *out += &format!("\"leaf\": {} {stats}}}", node.leaf(usize::MAX));
        };
        let ([yes, no], missing) = (question.answers(), question.missing);
        let condition = match question.test {
            // Python's parser takes this word, and no JSON number is as low.
            Test::Below(f32::NEG_INFINITY) => "-Infinity".into(),
            Test::Below(threshold) => question.threshold(threshold),
            Test::Codes(codes) => format!("[{}]", listed(codes, ", ")),
        };
        *out += &format!("\"depth\": {}, \"split\": \"{}\", ", node.depth, question.name);
        *out += &match question.is_indicator() {
            true => format!("\"yes\": {yes}, \"no\": {no} "),
            false => format!("\"split_condition\": {condition}, \"yes\": {yes}, \"no\": {no}, \"missing\": {missing} "),
        };
        if self.with_stats {
            *out += &format!(", \"gain\": {}, \"cover\": {}", question.gain, node.cover);
        }
        *out += ", \"children\": [\n";
    }
}
