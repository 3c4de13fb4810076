//! A forest, or one of its trees, for people and their tools to read.

pub(crate) mod dot;
mod json;
mod summary;
mod text;
mod words;

use std::str::FromStr;

pub use self::summary::Summary;
use self::words::Words;
use super::sink::Sink;
use crate::base::error::ensure;
use crate::base::param_syntax::{self, choice};
use crate::{Error, Forest, Result};

choice! {
    /// A way to show a tree.
    DumpStyle {
        /// An outline, with a line for each node.
        Text = "text",
        /// JSON, with the nodes in a flat list.
        Json = "json",
        /// A Graphviz graph.
        Dot = "dot",
    }
}

impl FromStr for DumpStyle {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        param_syntax::parse("style", name, &..)
    }
}

impl Forest {
    /// The tree at `index`, in `style`. Its length is in proportion to the tree's size, whatever its depth.
    pub fn dump_tree(&self, index: usize, style: DumpStyle) -> Result<String> {
        ensure!(index < self.trees.len(), Argument, "there is no tree {index}: the model has {}", self.trees.len());
        let (words, mut out) = (Words { forest: self, tree: &self.trees[index], index }, Sink::default());
        match style {
            DumpStyle::Text => text::write(&words, &mut out),
            DumpStyle::Json => json::write(self, index, &mut out),
            DumpStyle::Dot => dot::write(&words, &mut out),
        }?;
        Ok(out.finish())
    }

    fn category_name(&self, feature: usize, code: i64) -> Option<&str> {
        self.category_names.get(&feature)?.get(usize::try_from(code).ok()?).map(String::as_str)
    }
}
