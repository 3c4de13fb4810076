//! The splits that every tree starts with.

use super::categorical::own_sums;
use super::controls::check_feature;
use super::interactions::{Interactions, OpenGroups};
use super::shape::Shape;
use super::{Candidate, Search};
use crate::base::error::ensure;
use crate::base::param_syntax::Value;
use crate::binning::schema::Schema;
use crate::learn::histogram::Lanes;
use crate::{Bin, BinKind, BinRule, BinSet, Error, ForcedSplit, Params, Result};

pub(super) struct Forced {
    pub column: usize,
    /// The last bin of a numeric column that goes left, or the only one of a categorical column.
    bin: Bin,
    /// The places in the list of the splits that are forced on its children.
    pub children: [Option<usize>; 2],
}

/// `forced_splits` in terms of bins, the root's first. `veto` names the setting that rules a column out.
pub(super) fn resolve(
    params: &Params,
    schema: &Schema,
    interactions: Option<&Interactions>,
    veto: impl Fn(usize) -> Option<&'static str>,
) -> Result<Vec<Forced>> {
    let mut splits = Vec::from_iter(&params.splits.forced_splits);
    splits.sort_by(|a, b| a.path.cmp(&b.path));
    let (count, leaves, depth) = (splits.len(), params.leaf_limit(), params.depth_limit());
    ensure!(count < leaves, Parameter, "`forced_splits` makes {} leaves, but `max_leaves` allows {leaves}", count + 1);
    let (mut forced, mut open_below) = (Vec::<Forced>::new(), Vec::<OpenGroups>::new());
    for (at, split) in splits.iter().enumerate() {
        let fault = |problem: &str| Error::Parameter(format!("{} in `forced_splits` {problem}", split.spell()));
        let require = |holds: bool, problem: &str| if holds { Ok(()) } else { Err(fault(problem)) };
        check_feature("forced_splits", split.feature, schema)?;
        require(at == 0 || splits[at - 1].path != split.path, "is for the same node as another")?;
        require(split.path.len() < depth, "is deeper than `max_depth` allows")?;
        let (column, bin) = locate(split, schema).map_err(fault)?;
        veto(column).map_or(Ok(()), |key| Err(fault(&format!("reads a column that `{key}` rules out"))))?;
        let mut open = None;
        if let Some((&right, above)) = split.path.split_last() {
            let parent = splits.binary_search_by(|other| other.path[..].cmp(above));
            let parent = parent.map_err(|_| fault("is below a node whose split is not forced"))?;
            forced[parent].children[usize::from(right)] = Some(at);
            open = open_below[parent].as_deref();
        }
        let in_group = interactions.is_none_or(|it| it.allows(open, split.feature));
        require(in_group, "shares no group of `interactions` with the splits above it")?;
        open_below.push(interactions.map(|it| it.narrow(open, split.feature)));
        forced.push(Forced { column, bin, children: [None; 2] });
    }
    Ok(forced)
}

/// The column and the bin that `split` names, or what is wrong with it.
fn locate(split: &ForcedSplit, schema: &Schema) -> std::result::Result<(usize, Bin), &'static str> {
    let column = schema.column_of_feature(split.feature).ok_or("reads a column that is constant")?;
    let mapper = &schema.mappers[split.feature];
    match mapper.kind() {
        // Not `bin`, to which zero may be a missing value.
        BinKind::Numeric => Ok((column, mapper.upper_bounds().partition_point(|&bound| bound < split.value) as Bin)),
        BinKind::Categorical => match mapper.bin(split.value) {
            bin if bin == mapper.missing_bin() => Err("names a category that is absent or too rare for a bin"),
            bin => Ok((column, bin)),
        },
    }
}

impl Forced {
    /// The split, with a score that nothing beats, unless it breaks a limit on leaves or the order of `direction`.
    pub fn candidate(
        &self,
        search: &Search,
        shape: &Shape,
        direction: f64,
        kind: BinKind,
        running: Lanes<&[i64]>,
    ) -> Option<Candidate> {
        let (Search { criteria, total, .. }, bin) = (search, usize::from(self.bin));
        let last_value_bin = running.rows.len() - 2;
        let missing = *total - running.at(last_value_bin);
        let (rule, present) = match kind {
            BinKind::Numeric => (BinRule::AtMost(self.bin), running.at(bin)),
            BinKind::Categorical => (BinRule::Among(BinSet::from_iter([self.bin])), own_sums(running, bin)),
        };
        let direction = if bin == last_value_bin { 0.0 } else { direction };
        let option = |missing_left: bool| {
            let left = if missing_left { present + missing } else { present };
            let ([left_value, right_value], score) = shape.children(*total, left);
            let in_order = (right_value - left_value) * direction >= 0.0;
            (in_order && criteria.allows_leaf(left) && criteria.allows_leaf(*total - left)).then_some((score, left))
        };
        // A category is set apart from all else, and so from missing values.
        let missing_left = kind == BinKind::Numeric
            && match missing.rows {
                0 => criteria.unseen_missing_left(present, *total),
                _ => option(true).map(|it| it.0) > option(false).map(|it| it.0),
            };
        let (_, left) = option(missing_left)?;
        Some(Candidate { score: f64::INFINITY, column: self.column, rule, missing_left, left })
    }
}
