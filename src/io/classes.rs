//! Labels that are one of two words.

use super::Fault;
use super::categories::canonical;
use super::names::quoted;

/// The two values of a text label, in lower case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Classes {
    /// The value that becomes 0.
    pub negative: String,
    /// The value that becomes 1, and whose probability a logistic model predicts.
    pub positive: String,
}

/// Numbers the values of a text label as they are met.
#[derive(Default)]
pub(super) struct ClassCoder {
    names: Vec<String>,
}

impl ClassCoder {
    pub fn known(classes: &Classes) -> Self {
        Self { names: vec![classes.negative.clone(), classes.positive.clone()] }
    }

    pub fn code(&mut self, text: &str) -> Result<f32, Fault> {
        let name = class_name(text);
        let code = self.names.iter().position(|known| *known == name).unwrap_or(self.names.len());
        if code == 2 {
            let (text, first, second) = (quoted(text), quoted(&self.names[0]), quoted(&self.names[1]));
            return Err(format!("{text} is a third label beside {first} and {second}; a text label has two values"));
        }
        if code == self.names.len() {
            self.names.push(name);
        }
        Ok(code as f32)
    }

    /// Settles which class is 1, and changes `labels` to match.
    ///
    /// Unless `positive` names it, it is the later in byte order: y, yes, true, on and positive all are.
    pub fn finish(self, positive: Option<&str>, labels: &mut [f32]) -> Result<Classes, Fault> {
        let [first, second] = <[String; 2]>::try_from(self.names)
            .map_err(|names| format!("every label is {}; a text label has two values", quoted(&names.concat())))?;
        let positive = positive.map_or_else(|| (&first).max(&second).clone(), class_name);
        if positive == second {
            return Ok(Classes { negative: first, positive });
        }
        if positive != first {
            let (positive, first, second) = (quoted(&positive), quoted(&first), quoted(&second));
            return Err(format!("--positive is {positive}, but the labels are {first} and {second}"));
        }
        labels.iter_mut().for_each(|label| *label = 1.0 - *label);
        Ok(Classes { negative: second, positive })
    }
}

fn class_name(text: &str) -> String {
    canonical(text).to_lowercase()
}
