//! Sending rows down trees that are already in a model.

use super::blocks::{BlockTask, PagedRows};
use super::partition::{Cut, PartitionScratch, columns_read};
use crate::base::buffer::{Buffer, try_collect};
use crate::base::workers::Workers;
use crate::binning::schema::Schema;
use crate::dataset::Bins;
use crate::matrix::Layout;
use crate::simd::{Isa, prefetch};
use crate::{
    Bin, BinKind, BinMapper, BinRule, Dataset, Error, Formula, Leaves, Matrix, MissingValues, Reading, Result, Rule,
    Split, Tree,
};

/// A tree in terms of one schema's bins.
struct Route {
    /// Parents first.
    cuts: Vec<Cut>,
    /// Each leaf's number in the partition, and its position in the tree.
    leaves: Vec<(usize, usize)>,
}

impl Route {
    /// `None` unless the bins decide every split just as the values would.
    fn new(tree: &Tree, schema: &Schema) -> Option<Self> {
        let (mut route, mut positions) = (Self { cuts: Vec::new(), leaves: Vec::new() }, vec![0]);
        for node in 0..tree.nodes.len() {
            let Some(split) = &tree.nodes[positions[node]].split else {
                route.leaves.push((node, positions[node]));
                continue;
            };
            let column = schema.column_of_feature(split.feature)?;
            let mapper = schema.mapper_of_column(column);
            let left_bins = rule_on_bins(split, mapper)?.left_bins(mapper.bin_count(), split.missing_left);
            route.cuts.push(Cut { node, left_child: positions.len(), column, left_bins });
            positions.extend(split.children);
        }
        Some(route)
    }

    fn follow(&self, isa: Isa, task: &mut BlockTask, bins: &Bins, scratch: &mut PartitionScratch) {
        task.block.reset();
        task.block.apply(isa, bins, &self.cuts, scratch);
    }
}

fn rule_on_bins(split: &Split, mapper: &BinMapper) -> Option<BinRule> {
    let Some(codes) = split.rule.codes() else {
        let reads_alike = match mapper.convention().missing {
            MissingValues::Nan => split.reading == Reading::Exact,
            MissingValues::Zero => split.reading == Reading::ZeroAsMissing,
            MissingValues::None => split.reading == Reading::Exact && split.missing_left == split.goes_left(0.0),
        };
        let threshold = split.rule.greatest_left().filter(|_| reads_alike)?;
        let bin = mapper.upper_bounds().partition_point(|&bound| bound < threshold);
        return (mapper.upper_bounds().get(bin) == Some(&threshold)).then_some(BinRule::AtMost(bin as Bin));
    };
    // The last bin holds both missing values and the categories that have no bin, so those must go the same way.
    let listed_left = matches!(split.rule, Rule::In(_));
    let survives = |code: i64| split.reading != Reading::FlooredF32 || code.abs() < 1 << f32::MANTISSA_DIGITS;
    let has_bin = |&code: &i64| survives(code) && mapper.bin(code as f64) != mapper.missing_bin();
    let fits = mapper.kind() == BinKind::Categorical && listed_left != split.missing_left && codes.iter().all(has_bin);
    let left = mapper.categories().iter().filter(|(code, _)| codes.binary_search(code).is_ok() == listed_left);
    fits.then(|| BinRule::Among(left.map(|&(_, bin)| bin).collect()))
}

/// Sends the rows of one dataset down stored trees, by their bins.
pub(crate) struct Replayer {
    data: Dataset,
    isa: Isa,
    threads: usize,
    /// Made at first use, which most training sets never come to.
    rows: Option<PagedRows>,
}

impl Replayer {
    pub fn new(data: &Dataset, isa: Isa, threads: usize) -> Self {
        Self { data: data.clone(), isa, threads, rows: None }
    }

    pub fn data(&self) -> &Dataset {
        &self.data
    }

    /// Whether the bins tell which leaf of `tree` each row reaches.
    pub fn can_route(&self, tree: &Tree) -> bool {
        Route::new(tree, self.data.schema()).is_some()
    }

    /// Whether [`Self::add`] can take `tree`.
    pub fn can_add(&self, tree: &Tree) -> bool {
        match tree.leaves {
            Leaves::Constant => self.can_route(tree),
            Leaves::Linear(_) => self.data.values().is_some() && self.can_route(tree),
            Leaves::Vectors(_) => false,
        }
    }

    /// Adds each tree, in order and times its weight, to `scores`, which are outputs by rows.
    pub fn add<'a>(
        &mut self,
        workers: &Workers,
        trees: impl IntoIterator<Item = (&'a Tree, f64)>,
        scores: &mut [f64],
    ) -> Result<()> {
        /// So many trees go through a block while its bins and scores are in cache.
        const TREES_AT_ONCE: usize = 64;
        let (mut trees, rows) = (Vec::from_iter(trees), self.data.rows());
        trees.sort_by_key(|(tree, _)| tree.output);
        for run in trees.chunk_by(|a, b| a.0.output == b.0.output).flat_map(|run| run.chunks(TREES_AT_ONCE)) {
            self.add_to_output(workers, run, &mut scores[run[0].0.output * rows..][..rows])?;
        }
        Ok(())
    }

    /// Like [`Self::add`], for the scores of the one output that all the `trees` add to.
    pub fn add_to_output(&mut self, workers: &Workers, trees: &[(&Tree, f64)], scores: &mut [f64]) -> Result<()> {
        let routes = trees.iter().map(|(tree, _)| self.route(tree)).collect::<Result<Vec<_>>>()?;
        let rows = Self::paged(&mut self.rows, &self.data, self.isa, self.threads)?;
        let (isa, has_formulas) = (self.isa, trees.iter().any(|(tree, _)| matches!(tree.leaves, Leaves::Linear(_))));
        let values = if has_formulas { Some(self.data.values().ok_or_else(unfit)?) } else { None };
        let absent = if self.data.schema().absent_is_missing() { f64::NAN } else { 0.0 };
        let columns = columns_read(routes.iter().flat_map(|route| &route.cuts));
        rows.turn_round();
        rows.read_blocks(workers, (scores.len() * trees.len(), &columns), scores, |mut task, bins, scores, scratch| {
            for (&(tree, weight), route) in trees.iter().zip(&routes) {
                route.follow(isa, &mut task, bins, scratch);
                scores.iter().step_by(8).for_each(|score| prefetch(score));
                for &(node, leaf) in &route.leaves {
                    let (rows, value) = (task.block.rows(node), tree.nodes[leaf].value);
                    if let (Leaves::Linear(formulas), Some(values)) = (&tree.leaves, &values) {
                        let numbers = Vec::from_iter(rows.iter().map(|&row| task.rows.start + usize::from(row)));
                        let results = evaluate_formula(&formulas[leaf], value, values, absent, &numbers)?;
                        rows.iter().zip(results).for_each(|(&row, it)| scores[usize::from(row)] += weight * it);
                    } else {
                        rows.iter().for_each(|&row| scores[usize::from(row)] += weight * value);
                    }
                }
            }
            Ok(())
        })
    }

    /// For each row, the position in `tree` of the leaf that it reaches.
    pub fn leaves(&mut self, workers: &Workers, tree: &Tree) -> Result<Buffer<u32>> {
        let (isa, route, mut leaves) = (self.isa, self.route(tree)?, Buffer::zeroed(self.data.rows())?);
        let rows = Self::paged(&mut self.rows, &self.data, isa, self.threads)?;
        let columns = columns_read(&route.cuts);
        rows.read_blocks(workers, (leaves.len(), &columns), &mut leaves, |mut task, bins, leaves, scratch| {
            route.follow(isa, &mut task, bins, scratch);
            for &(node, leaf) in &route.leaves {
                task.block.rows(node).iter().for_each(|&row| leaves[usize::from(row)] = leaf as u32);
            }
            Ok(())
        })?;
        Ok(leaves)
    }

    fn route(&self, tree: &Tree) -> Result<Route> {
        Route::new(tree, self.data.schema()).ok_or_else(unfit)
    }

    fn paged<'a>(
        slot: &'a mut Option<PagedRows>,
        data: &Dataset,
        isa: Isa,
        threads: usize,
    ) -> Result<&'a mut PagedRows> {
        match slot {
            Some(rows) => Ok(rows),
            None => Ok(slot.insert(PagedRows::new(data, isa, threads)?)),
        }
    }
}

fn unfit() -> Error {
    Error::Data("a tree does not fit the dataset's bins, or has linear leaves, which need keep_values=true".into())
}

/// What a linear leaf gives each of `rows`, bit for bit as in scoring. A row that misses a feature gets `fallback`.
pub(crate) fn evaluate_formula(
    formula: &Formula,
    fallback: f64,
    values: &Matrix,
    absent: f64,
    rows: &[usize],
) -> Result<Vec<f64>> {
    let columns = gather_columns(values, absent, &Vec::from_iter(formula.terms.iter().map(|term| term.0)), rows)?;
    try_collect((0..rows.len()).map(|at| {
        let sum = formula.terms.iter().zip(&columns).try_fold(formula.constant, |sum, (&(_, slope), column)| {
            (!column[at].is_nan()).then_some(sum + slope * column[at])
        });
        sum.unwrap_or(fallback)
    }))
}

/// For each of `features`, its values in `rows`, with `absent` for those that a sparse matrix lacks.
pub(crate) fn gather_columns(
    values: &Matrix,
    absent: f64,
    features: &[usize],
    rows: &[usize],
) -> Result<Vec<Vec<f64>>> {
    let zeros = |_| try_collect(std::iter::repeat_n(0.0, rows.len()));
    let mut columns = features.iter().map(zeros).collect::<Result<Vec<_>>>()?;
    if let Layout::Dense(dense) = values.layout()? {
        columns.iter_mut().zip(features).for_each(|(column, &feature)| dense.gather_column(feature, rows, column));
    } else if !features.is_empty() {
        let mut reader = values.row_reader(absent)?;
        for (at, &row) in rows.iter().enumerate() {
            let row = reader.read(row);
            columns.iter_mut().zip(features).for_each(|(column, &feature)| column[at] = row[feature]);
        }
    }
    Ok(columns)
}
