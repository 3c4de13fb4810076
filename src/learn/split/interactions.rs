//! Interaction constraints: the features on a path must all lie in one group.

use super::controls::check_feature;
use crate::binning::schema::Schema;
use crate::{Result, SplitParams, UngroupedFeatures};

/// The groups that hold every feature on a node's path, in increasing order. `None` at the root, where all do.
pub(super) type OpenGroups = Option<Box<[usize]>>;

pub(super) struct Interactions {
    /// For each feature, the groups that hold it, in increasing order.
    groups_of: Vec<Vec<usize>>,
}

impl Interactions {
    pub fn new(settings: &SplitParams, schema: &Schema) -> Result<Option<Self>> {
        let listed = settings.interactions.len();
        if listed == 0 {
            return Ok(None);
        }
        let mut groups_of = vec![Vec::new(); schema.mappers.len()];
        for (number, group) in settings.interactions.iter().enumerate() {
            for &feature in &group.0 {
                check_feature("interactions", feature, schema)?;
                groups_of[feature].push(number);
            }
        }
        for (feature, groups) in groups_of.iter_mut().enumerate().filter(|(_, groups)| groups.is_empty()) {
            groups.extend(match settings.ungrouped_features {
                UngroupedFeatures::Alone => Some(listed + feature),
                UngroupedFeatures::Together => Some(listed),
                UngroupedFeatures::Unused => None,
            });
        }
        Ok(Some(Self { groups_of }))
    }

    pub fn allows(&self, open: Option<&[usize]>, feature: usize) -> bool {
        self.shared(open, feature).next().is_some()
    }

    /// The groups that are still open below a split on `feature`.
    pub fn narrow(&self, open: Option<&[usize]>, feature: usize) -> Box<[usize]> {
        self.shared(open, feature).collect()
    }

    fn shared(&self, open: Option<&[usize]>, feature: usize) -> impl Iterator<Item = usize> {
        let is_open = move |group: &usize| open.is_none_or(|open| open.binary_search(group).is_ok());
        self.groups_of[feature].iter().copied().filter(is_open)
    }
}
