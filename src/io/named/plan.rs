//! Which columns to read, and what is known of them before any row is seen.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Header;
use crate::io::categories::KnownCategories;
use crate::io::file::Purpose;
use crate::io::notes::NotedColumns;
use crate::io::roles::RoleColumns;
use crate::io::{Classes, Roles, Table};
use crate::{Error, Forest, Result};

pub(in crate::io) struct Plan {
    pub(super) header: Header,
    pub(super) features: Vec<(usize, Expected)>,
    pub(super) feature_names: Arc<[String]>,
    pub(super) labels: Vec<usize>,
    pub(super) classes: ExpectedClasses,
    pub(super) weight: Option<usize>,
    /// With whether its ids are text whatever they look like.
    pub(super) query: Option<(usize, bool)>,
    pub(super) position: Option<usize>,
}

/// What a feature's column is expected to hold.
pub(super) enum Expected {
    /// Whatever the survey finds.
    Anything,
    /// Whole-number codes or, if it has any word, names.
    CodesOrNames,
    Numbers,
    /// Names. An unknown one gets the next code if the list `grows`, and is otherwise missing.
    Names {
        known: KnownCategories,
        grows: bool,
    },
}

/// Whether the labels are words.
pub(super) enum ExpectedClasses {
    /// Whatever the survey finds.
    Anything,
    Numbers,
    Words {
        positive: Option<String>,
        is_literal: bool,
    },
    Known(Classes),
}

impl Plan {
    /// Every column that is read.
    pub fn columns(&self) -> Vec<usize> {
        let others = [self.weight, self.query.map(|(column, _)| column), self.position].into_iter().flatten();
        let mut columns = Vec::from_iter(self.features.iter().map(|it| it.0).chain(self.labels.clone()).chain(others));
        columns.sort_unstable();
        columns.dedup();
        columns
    }
}

impl Header {
    pub fn plan(&self, purpose: Purpose) -> Result<Plan> {
        match purpose {
            Purpose::Training(roles) => self.plan_training(roles),
            Purpose::Validation(train) => self.plan_validation(train),
            Purpose::Scoring(forest) => self.plan_features_of(forest, self.names.named().collect(), false),
            Purpose::Evaluation(forest, roles) => self.plan_labelled(forest, roles, false),
            Purpose::Continuation(forest, roles) => self.plan_labelled(forest, roles, true),
        }
    }

    /// Every column is a feature.
    pub fn plan_unlabelled(&self) -> Plan {
        self.plan_features(self.names.named().map(|column| (column, Expected::Anything)).collect())
    }

    fn plan_training(&self, roles: &Roles) -> Result<Plan> {
        let columns =
            roles.locate(&self.names, &NotedColumns::default()).map_err(|fault| self.fault_in_names(fault))?;
        let expected = |&column: &usize| match column {
            _ if columns.text.contains(&column) => (column, Expected::Names { known: Default::default(), grows: true }),
            _ if columns.categorical.contains(&column) => (column, Expected::CodesOrNames),
            _ => (column, Expected::Anything),
        };
        Ok(with_targets(self.plan_features(columns.features.iter().map(expected).collect()), columns, roles))
    }

    fn plan_validation(&self, train: &Table) -> Result<Plan> {
        if train.feature_names.is_empty() {
            return Err(self.fault("this file has named columns, but the training file is LIBSVM".into()));
        }
        let labels = train.labels().ok_or_else(|| Error::Argument("the training table has no labels".into()))?;
        let features = as_before(self.find_features(&train.feature_names)?, &train.category_names, false);
        let query = train.queries.as_ref().map(|it| Ok((self.require(&it.name, "for --query")?, it.are_text)));
        Ok(Plan {
            feature_names: train.feature_names.clone(),
            labels: labels.names.iter().map(|name| self.require(name, "for the label")).collect::<Result<_>>()?,
            classes: labels.classes.clone().map_or(ExpectedClasses::Numbers, ExpectedClasses::Known),
            weight: train.weights.as_ref().and_then(|weights| self.names.find(&weights.name)),
            query: query.transpose()?,
            ..self.plan_features(features)
        })
    }

    fn plan_labelled(&self, forest: &Forest, roles: &Roles, grows: bool) -> Result<Plan> {
        let columns =
            roles.locate(&self.names, &NotedColumns::of(forest)).map_err(|fault| self.fault_in_names(fault))?;
        let plan = self.plan_features_of(forest, columns.features.clone(), grows)?;
        let mut plan = with_targets(plan, columns, roles);
        if let Some(classes) = Classes::of(forest) {
            classes.check_positive(roles.positive.as_deref())?;
            plan.classes = ExpectedClasses::Known(classes);
        }
        Ok(plan)
    }

    fn plan_features_of(&self, forest: &Forest, candidates: Vec<usize>, grows: bool) -> Result<Plan> {
        let mut plan =
            self.plan_features(as_before(self.columns_for(forest, candidates)?, &forest.category_names, grows));
        if !forest.feature_names.is_empty() {
            plan.feature_names = forest.feature_names.clone();
        }
        Ok(plan)
    }

    fn plan_features(&self, features: Vec<(usize, Expected)>) -> Plan {
        Plan {
            header: self.clone(),
            feature_names: features.iter().map(|&(column, _)| self.name(column)).collect(),
            features,
            labels: Vec::new(),
            classes: ExpectedClasses::Numbers,
            weight: None,
            query: None,
            position: None,
        }
    }
}

fn with_targets(plan: Plan, columns: RoleColumns, roles: &Roles) -> Plan {
    let RoleColumns { labels, weight, query, position, text, .. } = columns;
    let is_literal = labels.iter().any(|label| text.contains(label));
    let classes = match roles.positive.is_some() || is_literal {
        true => ExpectedClasses::Words { positive: roles.positive.clone(), is_literal },
        false => ExpectedClasses::Anything,
    };
    Plan { labels, classes, weight, query: query.map(|column| (column, text.contains(&column))), position, ..plan }
}

/// The `columns` of features that an earlier file has shown to be numbers, or names.
fn as_before(columns: Vec<usize>, names: &BTreeMap<usize, Arc<[String]>>, grows: bool) -> Vec<(usize, Expected)> {
    let expected = |feature| match names.get(&feature) {
        Some(names) => Expected::Names { known: KnownCategories::new(names), grows },
        None => Expected::Numbers,
    };
    columns.into_iter().enumerate().map(|(feature, column)| (column, expected(feature))).collect()
}
