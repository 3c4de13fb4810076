//! What a written header says of each feature.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt::{self, Write};

use super::{UNPLACED, default_name};
use crate::base::error::ensure;
use crate::{Forest, Result, Tree};

/// The features' values, as far as the forest shows them.
pub struct Columns<'a> {
    forest: &'a Forest,
    /// The least and the greatest threshold of each numeric feature.
    ranges: BTreeMap<usize, [f64; 2]>,
    /// The codes of each categorical one.
    codes: BTreeMap<usize, BTreeSet<i64>>,
}

impl<'a> Columns<'a> {
    /// Fails if a split lists a code that LightGBM can't hold.
    pub fn of(forest: &'a Forest) -> Result<Self> {
        let (mut ranges, mut codes) = (BTreeMap::new(), BTreeMap::<_, BTreeSet<_>>::new());
        for split in forest.trees.iter().flat_map(Tree::splits) {
            if let Some(threshold) = split.rule.greatest_left().filter(|threshold| threshold.is_finite()) {
                let [least, greatest] = ranges.entry(split.feature).or_insert([threshold; 2]);
                (*least, *greatest) = (threshold.min(*least), threshold.max(*greatest));
            }
            for &code in split.rule.codes().unwrap_or_default() {
                ensure!(
                    (0..=i32::MAX.into()).contains(&code),
                    Unsupported,
                    "feature {} has the category code {code}, but LightGBM's codes run from 0 to {}",
                    split.feature,
                    i32::MAX
                );
                codes.entry(split.feature).or_default().insert(code);
            }
        }
        if forest.attributes.contains_key(UNPLACED) {
            // Any of these may hold ordered categories, and must still look so, or a reader would pick another.
            let may_be_levels = ranges.values_mut().filter(|[least, _]| *least >= 0.0);
            may_be_levels.for_each(|range| *range = [0.0, range[1].ceil()]);
        }
        for (&feature, names) in &forest.category_names {
            if let Some(range) = ranges.get_mut(&feature) {
                *range = [0.0, names.len() as f64 - 1.0];
            } else {
                codes.entry(feature).or_default().extend(0..names.len() as i64);
            }
        }
        Ok(Self { forest, ranges, codes })
    }

    /// Writes the `feature_names` and `feature_infos` lines.
    pub fn write(&self, out: &mut impl Write) -> fmt::Result {
        let separator = |feature| if feature == 0 { '=' } else { ' ' };
        out.write_str("feature_names")?;
        let mut taken: HashSet<String> = self.forest.feature_names.iter().cloned().collect();
        let mut kept = HashSet::new();
        for feature in 0..self.forest.features {
            let given = self.forest.feature_names.get(feature).map_or("", String::as_str);
            let mut name = if given.is_empty() { default_name(feature) } else { writable(given) };
            // A name that needs no change has first claim to itself. Default names alone can't clash.
            if !self.forest.feature_names.is_empty() && (name != given || !kept.insert(given)) {
                while !taken.insert(name.clone()) {
                    write!(name, "_{feature}")?;
                }
            }
            write!(out, "{}{name}", separator(feature))?;
        }
        out.write_str("\nfeature_infos")?;
        for feature in 0..self.forest.features {
            out.write_char(separator(feature))?;
            match (self.codes.get(&feature), self.ranges.get(&feature)) {
                (Some(codes), _) => {
                    out.write_str("-1")?;
                    codes.iter().try_for_each(|code| write!(out, ":{code}"))?;
                }
                (None, Some([least, greatest])) => write!(out, "[{least}:{greatest}]")?,
                (None, None) => out.write_str("none")?,
            }
        }
        out.write_char('\n')
    }

    /// The categorical features, as the parameter lists them.
    pub fn categorical(&self) -> String {
        self.codes.keys().map(usize::to_string).collect::<Vec<_>>().join(",")
    }
}

/// LightGBM splits names at spaces, drops an `=` at either end of the line, and puts names in JSON unescaped.
pub fn writable(name: &str) -> String {
    let unfit = |at: usize, letter: char| {
        letter.is_ascii_control()
            || " \"\\,:[]{}".contains(letter)
            || letter == '=' && (at == 0 || at + 1 == name.len())
    };
    name.char_indices().map(|(at, letter)| if unfit(at, letter) { '_' } else { letter }).collect()
}
