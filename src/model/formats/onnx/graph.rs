//! Building a graph: each call adds a step and gives the name of its result.

use super::proto::{Attribute, DataType, Graph, Node, Tensor, ValueInfo};

impl Graph {
    pub fn constant(&mut self, tensor: Tensor) -> String {
        let name = format!("constant_{}", self.initializer.len());
        self.initializer.push(Tensor { name: name.clone(), ..tensor });
        name
    }

    pub fn scalar(&mut self, value: f64) -> String {
        self.constant(Tensor::doubles(&[], vec![value]))
    }

    pub fn list(&mut self, ints: &[i64]) -> String {
        self.constant(Tensor::ints(&[ints.len()], ints.into()))
    }

    /// Adds an operator with one output, for the caller to finish.
    pub fn step(&mut self, operator: &str, inputs: &[&str]) -> &mut Node {
        let at = self.node.len();
        let output = vec![format!("{}_{at}", operator.to_lowercase())];
        let input = inputs.iter().map(|&input| input.into()).collect();
        self.node.push(Node { input, output, op_type: operator.into(), ..Node::default() });
        &mut self.node[at]
    }

    pub fn apply(&mut self, operator: &str, inputs: &[&str]) -> String {
        self.step(operator, inputs).result()
    }

    /// `values` and a number, under a binary operator.
    pub fn with_scalar(&mut self, operator: &str, values: &str, number: f64) -> String {
        let number = self.scalar(number);
        self.apply(operator, &[values, &number])
    }

    pub fn cast(&mut self, values: &str, to: DataType) -> String {
        self.step("Cast", &[values]).with("to", to as i64).result()
    }

    /// `values`, with 0 wherever `condition` holds.
    pub fn zero_where(&mut self, condition: &str, values: &str) -> String {
        let zero = self.scalar(0.0);
        self.apply("Where", &[condition, &zero, values])
    }

    /// Makes `values`, rounded to floats, an output of the graph.
    pub fn publish(&mut self, name: &str, values: &str, cols: usize) {
        self.step("Cast", &[values]).with("to", DataType::Float as i64).output = vec![name.into()];
        self.output.push(ValueInfo::rows(name, cols));
    }
}

impl Node {
    pub fn with(&mut self, attribute: &str, int: i64) -> &mut Self {
        self.attribute.push(Attribute::of_int(attribute, int));
        self
    }

    pub fn result(&self) -> String {
        self.output[0].clone()
    }
}
