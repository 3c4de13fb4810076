//! What a matrix knows besides its features. As in XGBoost, most lengths are checked only when they are used.

use std::ops::Range;

use ferroboost::internals::{ensure, try_collect, try_reserve, try_with_capacity};
use ferroboost::{Error, Result};

use super::array::Array;

const FEATURE_TYPES: [&str; 5] = ["int", "float", "i", "q", "c"];

/// Some values for each row, row by row.
#[derive(Clone, Default)]
pub struct Table {
    pub values: Vec<f32>,
    pub cols: usize,
}

#[derive(Clone, Default)]
pub struct Info {
    pub labels: Table,
    pub base_margin: Table,
    /// For each row or, with groups, for each of those.
    pub weights: Vec<f32>,
    pub lower_bounds: Vec<f32>,
    pub upper_bounds: Vec<f32>,
    pub feature_weights: Vec<f32>,
    /// The first row of each group, and then the number of rows.
    pub group_starts: Vec<u32>,
    pub feature_names: Vec<String>,
    pub feature_types: Vec<String>,
    /// These count the changes, so that what was made from an older state can tell.
    pub edition: u64,
    pub margin_edition: u64,
}

impl Table {
    pub fn rows(&self) -> usize {
        self.values.len() / self.cols.max(1)
    }

    /// Some `rows`, of `width` values each, unless it is empty.
    pub fn part(&self, rows: Range<usize>, width: usize) -> &[f32] {
        self.values.get(rows.start * width..rows.end * width).unwrap_or_default()
    }

    /// `rows` is 0 if it is not known.
    fn of(array: Array, rows: usize, field: &str) -> Result<Self> {
        let (len, mut cols) = (array.len(), array.shape[1]);
        if rows > 0 && array.shape[0] != rows {
            ensure!(
                len.is_multiple_of(rows),
                Data,
                "Invalid size for `{field}`: {len} values were given for {rows} rows"
            );
            cols = len / rows;
        }
        Ok(Self { values: array.floats()?, cols: if len == 0 { 0 } else { cols } })
    }

    fn append(&mut self, more: &Self, field: &str) -> Result<()> {
        let fits = self.values.is_empty() || more.values.is_empty() || self.cols == more.cols;
        ensure!(fits, Data, "the batches have {} and {} columns of `{field}`", self.cols, more.cols);
        self.cols = self.cols.max(more.cols);
        extend(&mut self.values, &more.values)
    }
}

impl Info {
    /// Sets a field of a matrix of this `shape`, whose sides are 0 where they are not known.
    pub fn set(&mut self, field: &str, array: Array, [rows, cols]: [usize; 2]) -> Result<()> {
        ensure!(!array.has_mask(), Unsupported, "Meta info like label or weight can not have missing value: `{field}`");
        let is_weight = |weight: &f32| (0.0..=f32::MAX).contains(weight);
        match field {
            "label" => {
                let labels = Table::of(array, rows, field)?;
                let bad = labels.values.iter().position(|label| !label.is_finite()).map(|at| at / labels.cols);
                ensure!(
                    bad.is_none(),
                    Data,
                    "Label contains NaN, infinity or a value too large: see row {}.",
                    bad.unwrap_or(0)
                );
                self.labels = labels;
            }
            "base_margin" => {
                self.base_margin = Table::of(array, rows, field)?;
                self.margin_edition += 1;
            }
            "weight" => {
                let weights = array.column()?.floats()?;
                ensure!(weights.iter().all(is_weight), Data, "Weights must be positive values.");
                self.weights = weights;
            }
            "feature_weights" => {
                let weights = array.column()?.floats()?;
                ensure!(weights.iter().all(is_weight), Data, "Feature weight must be greater than 0.");
                let given = weights.len();
                ensure!(
                    given == 0 || cols == 0 || given == cols,
                    Data,
                    "Size of feature_weights must equal to number of columns: {given} for {cols}."
                );
                self.feature_weights = weights;
            }
            "label_lower_bound" => self.lower_bounds = array.column()?.floats()?,
            "label_upper_bound" => self.upper_bounds = array.column()?.floats()?,
            "group" => self.group_starts = starts_of(array.column()?.integers(|size| size)?)?,
            "qid" => self.set_query_ids(&array.column()?.integers(|id| id)?)?,
            _ => return Err(unknown(field)),
        }
        self.edition += 1;
        Ok(())
    }

    pub fn set_query_ids(&mut self, ids: &[i64]) -> Result<()> {
        ensure!(ids.is_sorted(), Data, "`qid` must be sorted in non-decreasing order along with data.");
        self.group_starts = starts_of(ids.chunk_by(|a, b| a == b).map(|run| run.len() as i64))?;
        Ok(())
    }

    /// A field's values, and its columns.
    pub fn floats(&self, field: &str) -> Result<(&[f32], usize)> {
        Ok(match field {
            "label" => (&self.labels.values, self.labels.cols),
            "base_margin" => (&self.base_margin.values, self.base_margin.cols),
            "weight" => (&self.weights, 1),
            "label_lower_bound" => (&self.lower_bounds, 1),
            "label_upper_bound" => (&self.upper_bounds, 1),
            "feature_weights" => (&self.feature_weights, 1),
            _ => return Err(unknown(field)),
        })
    }

    pub fn texts(&self, field: &str) -> Result<&Vec<String>> {
        match field {
            "feature_name" => Ok(&self.feature_names),
            "feature_type" => Ok(&self.feature_types),
            _ => Err(unknown(field)),
        }
    }

    /// `cols` is 0 if it is not known.
    pub fn set_texts(&mut self, field: &str, texts: Vec<String>, cols: usize) -> Result<()> {
        self.texts(field)?;
        let given = texts.len();
        ensure!(
            given == 0 || cols == 0 || given == cols,
            Data,
            "Length of {field} must be equal to number of columns: {given} for {cols}."
        );
        if field == "feature_name" {
            self.feature_names = texts;
        } else {
            texts.iter().try_for_each(|name| check_feature_type(name))?;
            self.feature_types = texts;
        }
        self.edition += 1;
        Ok(())
    }

    /// Whether it has weights, and all are 0.
    pub fn is_weightless(&self) -> bool {
        !self.weights.is_empty() && self.weights.iter().all(|&weight| weight == 0.0)
    }

    pub fn categorical(&self) -> Vec<usize> {
        (0..self.feature_types.len()).filter(|&feature| self.feature_types[feature] == "c").collect()
    }

    /// Whether its weights, if it has any, are of so many `rows` or of its groups.
    pub fn has_weights_for(&self, rows: usize) -> bool {
        [0, rows, self.group_starts.len().saturating_sub(1)].contains(&self.weights.len())
    }

    /// Adds the rows of another batch.
    pub fn append(&mut self, batch: &Self) -> Result<()> {
        self.labels.append(&batch.labels, "label")?;
        self.base_margin.append(&batch.base_margin, "base_margin")?;
        extend(&mut self.weights, &batch.weights)?;
        extend(&mut self.lower_bounds, &batch.lower_bounds)?;
        extend(&mut self.upper_bounds, &batch.upper_bounds)?;
        if !batch.group_starts.is_empty() {
            let sizes =
                |starts: &[u32]| Vec::from_iter(starts.array_windows().map(|[start, end]| i64::from(end - start)));
            self.group_starts = starts_of([sizes(&self.group_starts), sizes(&batch.group_starts)].concat())?;
        }
        let are_alike = self.feature_types.is_empty()
            || batch.feature_types.is_empty()
            || self.categorical() == batch.categorical();
        ensure!(are_alike, Data, "Inconsistent feature types between batches.");
        for (own, given) in
            [(&mut self.feature_names, &batch.feature_names), (&mut self.feature_types, &batch.feature_types)]
        {
            if !given.is_empty() {
                own.clone_from(given);
            }
        }
        if !batch.feature_weights.is_empty() {
            self.feature_weights.clone_from(&batch.feature_weights);
        }
        Ok(())
    }

    /// That of some of the `rows`, without groups.
    pub fn slice(&self, picked: &[usize], rows: usize) -> Result<Self> {
        let pick = |values: &[f32], field: &str| {
            let (len, cols) = (values.len(), values.len() / rows.max(1));
            ensure!(len == cols * rows, Data, "`{field}` has {len} values for {rows} rows, so it can't be sliced");
            let mut kept = try_with_capacity(picked.len().saturating_mul(cols))?;
            picked.iter().for_each(|&row| kept.extend_from_slice(&values[row * cols..][..cols]));
            Ok(kept)
        };
        let table = |table: &Table, field| pick(&table.values, field).map(|values| Table { values, cols: table.cols });
        let are_of_groups = self.weights.len() != rows && self.weights.len() + 1 == self.group_starts.len();
        Ok(Self {
            labels: table(&self.labels, "label")?,
            base_margin: table(&self.base_margin, "base_margin")?,
            weights: if are_of_groups { Vec::new() } else { pick(&self.weights, "weight")? },
            lower_bounds: pick(&self.lower_bounds, "label_lower_bound")?,
            upper_bounds: pick(&self.upper_bounds, "label_upper_bound")?,
            feature_weights: try_collect(self.feature_weights.iter().copied())?,
            feature_names: self.feature_names.clone(),
            feature_types: self.feature_types.clone(),
            ..Self::default()
        })
    }
}

pub fn check_feature_type(name: &str) -> Result<()> {
    ensure!(
        FEATURE_TYPES.contains(&name),
        Data,
        "All feature_types must be one of {{int, float, i, q, c}}, not `{name:.60}`."
    );
    Ok(())
}

fn extend(values: &mut Vec<f32>, more: &[f32]) -> Result<()> {
    try_reserve(values, more.len()).map(|()| values.extend_from_slice(more))
}

fn starts_of(sizes: impl IntoIterator<Item = i64>) -> Result<Vec<u32>> {
    let mut starts = vec![0u32];
    for size in sizes {
        let end = u32::try_from(size).ok().and_then(|size| starts[starts.len() - 1].checked_add(size));
        starts.push(end.ok_or_else(|| Error::Data(format!("a group has {size} rows, or they have over 2^32 in all")))?);
    }
    Ok(if starts.len() > 1 { starts } else { Vec::new() })
}

fn unknown(field: &str) -> Error {
    Error::Argument(format!("Unknown key for MetaInfo: `{field:.60}`"))
}
