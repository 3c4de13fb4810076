//! Which columns of a file are features, and which say something else about a row.

use std::collections::BTreeSet;

use super::Fault;
use super::names::{ColumnNames, quoted};
use super::notes::NotedColumns;

/// Without a label's name, the one column that has one of these is the label.
const LABEL_NAMES: [&str; 3] = ["label", "target", "y"];

/// What the columns of a training file are for. Every column that has no other role is a feature.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Roles {
    /// The column to predict, or several separated by commas. By default it is the one named `label`, `target` or `y`.
    pub label: Option<String>,
    /// Which of a label's two values counts as 1. By default it is the later in lower-case byte order.
    pub positive: Option<String>,
    /// The column of row weights.
    pub weight: Option<String>,
    /// The column of query ids, which are 64-bit integers or text.
    pub query: Option<String>,
    /// The column of the positions at which rows were shown, from 0. In a LIBSVM file, the index that holds them.
    pub position: Option<String>,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// Columns whose values are category names even where they look like numbers or dates. In such a label, letter case
    /// tells classes apart, and a word such as `None` is a class.
    pub text: Vec<String>,
    /// The `categorical` parameter: features, counted from 0, that hold whole-number codes or else names.
    pub categorical: Vec<usize>,
}

/// [`Roles`], as the column numbers of one file.
pub(super) struct RoleColumns {
    pub labels: Vec<usize>,
    pub weight: Option<usize>,
    pub query: Option<usize>,
    pub position: Option<usize>,
    pub features: Vec<usize>,
    pub text: BTreeSet<usize>,
    pub categorical: BTreeSet<usize>,
}

impl Roles {
    /// The flag of the first role given that only a file with named columns can have.
    pub(super) fn flag_needing_names(&self) -> Option<&'static str> {
        let given = [
            ("--label", self.label.is_some()),
            ("--positive", self.positive.is_some()),
            ("--weight", self.weight.is_some()),
            ("--query", self.query.is_some()),
            ("--ignore", !self.ignore.is_empty()),
            ("--text", !self.text.is_empty()),
        ];
        given.into_iter().find_map(|(flag, given)| given.then_some(flag))
    }

    /// A role that is not given falls to the column that had it when a model was trained, if `noted` names one.
    pub(super) fn locate(&self, names: &ColumnNames, noted: &NotedColumns) -> Result<RoleColumns, Fault> {
        let find_all = |wanted: &[String], purpose| -> Result<BTreeSet<usize>, Fault> {
            wanted.iter().map(|name| names.require(name, purpose)).collect()
        };
        let labels = self.labels(names, &noted.labels)?;
        let find = |name: &Option<String>, purpose| name.as_ref().map(|name| names.require(name, purpose)).transpose();
        let weight = find(&self.weight, "for --weight")?.or_else(|| names.find(noted.weight.as_ref()?));
        let query = find(if self.query.is_some() { &self.query } else { &noted.query }, "for --query")?;
        let position = find(&self.position, "for --position")?;
        let mut taken = find_all(&self.ignore, "for --ignore")?;
        if let Some(column) = labels
            .iter()
            .copied()
            .chain([weight, query, position].into_iter().flatten())
            .find(|&column| !taken.insert(column))
        {
            let name = quoted(&names.all()[column]);
            return Err(format!(
                "column {name} can be only one of the label, the weight, the query, the position and ignored"
            ));
        }
        let features = Vec::from_iter(names.named().filter(|column| !taken.contains(column)));
        if features.is_empty() {
            return Err(format!("no column is left to be a feature; {}", names.listing()));
        }
        let categorical = self.categorical.iter().filter_map(|&feature| features.get(feature).copied()).collect();
        Ok(RoleColumns {
            labels,
            weight,
            query,
            position,
            features,
            text: find_all(&self.text, "for --text")?,
            categorical,
        })
    }

    fn labels(&self, names: &ColumnNames, noted: &[String]) -> Result<Vec<usize>, Fault> {
        let require = |name: &str| names.require(name, "for --label");
        match &self.label {
            Some(name) if names.find(name).is_some() => Ok(vec![require(name)?]),
            Some(list) => list.split(',').map(require).collect(),
            None if noted.is_empty() => Ok(vec![default_label(names)?]),
            None => noted.iter().map(|name| require(name)).collect(),
        }
    }
}

fn default_label(names: &ColumnNames) -> Result<usize, Fault> {
    match Vec::from_iter(LABEL_NAMES.iter().filter_map(|name| names.find(name)))[..] {
        [column] => Ok(column),
        ref found => Err(format!(
            "{} column is named label, target or y, so name the label with --label; {}",
            if found.is_empty() { "no" } else { "more than one" },
            names.listing()
        )),
    }
}
