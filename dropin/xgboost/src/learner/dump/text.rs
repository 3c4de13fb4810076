//! A line for each node, indented by its depth.

use super::{Question, Step, Style, Test, listed};

/// A longer vector is shown by its ends.
pub const MOST_VALUES: usize = 3;

pub struct Text {
    pub with_stats: bool,
}

impl Style for Text {
    fn write(&self, step: Step, out: &mut String) {
        let Step::Enter(node) = step else { return };
        // XGBoost does not indent an indicator.
        let depth = if node.question.as_ref().is_some_and(Question::is_indicator) { 0 } else { node.depth };
        *out += &format!("{}{}:", "\t".repeat(depth), node.id);
        *out += &match &node.question {
            None => format!("leaf={}", node.leaf(MOST_VALUES)),
            Some(question) => {
                let (name, [yes, no], missing) = (&question.name, question.answers(), question.missing);
                let asked = match question.test {
                    _ if question.is_indicator() => format!("[{name}] yes={yes},no={no}"),
                    Test::Below(it) => {
                        format!("[{name}<{}] yes={yes},no={no},missing={missing}", question.threshold(it))
                    }
                    Test::Codes(it) => format!("[{name}:{{{}}}] yes={yes},no={no},missing={missing}", listed(it, ",")),
                };
                if self.with_stats { format!("{asked},gain={}", question.gain) } else { asked }
            }
        };
        *out += &if self.with_stats { format!(",cover={}\n", node.cover) } else { "\n".into() };
    }
}
