//! Linear leaves: in each leaf, a Newton step on a linear function of the numeric features on its path.

use std::collections::BTreeSet;

use crate::base::buffer::try_collect;
use crate::base::workers::Workers;
use crate::learn::bounded;
use crate::learn::gather_columns;
use crate::objective::Units;
use crate::simd::math::{power_of_two_above, round_small};
use crate::{Formula, GradientPair, Leaves, Matrix, Params, Result, Tree};

/// Products of magnitude up to 1 are summed as multiples of 1 over this, which makes their order free.
const STEPS: f64 = (1u64 << 50) as f64;
/// So many such products sum within an `i64`.
const RUN_ROWS: usize = 1 << 11;
/// A feature gets no slope if the others leave less than this share of its sum of squares unexplained.
const LEAST_PIVOT: f64 = 1e-9;

/// The penalties and limits on one tree's formulas.
pub(super) struct Ridge {
    l1: f64,
    l2: f64,
    slope_l2: f64,
    /// 0 is no limit.
    max_step: f64,
    learning_rate: f64,
    units: Units,
    /// What an absent sparse entry stands for.
    pub absent: f64,
}

/// Values moved and scaled to lie from -1 to 1.
struct Scaled {
    values: Vec<f64>,
    middle: f64,
    /// A power of two.
    radius: f64,
}

impl Ridge {
    pub fn new(params: &Params, units: Units, learning_rate: f64, default_max_step: f64, absent: f64) -> Self {
        let max_step = params.splits.max_step.unwrap_or(default_max_step);
        Self {
            l1: params.l1,
            l2: params.l2,
            slope_l2: params.boosting.linear_l2,
            max_step,
            learning_rate,
            units,
            absent,
        }
    }

    /// The value of a constant leaf with these sums, which are in the units of the pairs.
    pub fn constant(&self, gradient: f64, hessian: f64) -> f64 {
        let step = self.level(gradient * self.units.gradient, hessian * self.units.hessian);
        self.learning_rate * if self.max_step > 0.0 { step.clamp(-self.max_step, self.max_step) } else { step }
    }

    fn level(&self, gradient: f64, hessian: f64) -> f64 {
        let (shrunk, divisor) = ((gradient.abs() - self.l1).max(0.0).copysign(gradient), hessian + self.l2);
        if divisor > 0.0 { -shrunk / divisor } else { 0.0 }
    }

    /// The `infinite` features get no slope, as it would also meet the rows that sampling left out.
    pub fn fit_tree(
        &self,
        tree: &Tree,
        (values, infinite): (&Matrix, &BTreeSet<usize>),
        pairs: &[GradientPair],
        rows_of: impl Fn(usize) -> Result<Vec<usize>> + Sync,
        workers: &Workers,
    ) -> Result<Leaves> {
        let formulas = workers.map(numeric_paths(tree).into_iter().enumerate(), |(node, mut features)| {
            features.retain(|feature| !infinite.contains(feature));
            let fitted = match tree.nodes[node].split {
                None => self.fit(&features, values, pairs, &rows_of(node)?)?,
                Some(_) => None,
            };
            Ok(fitted.unwrap_or(Formula { constant: tree.nodes[node].value, terms: Box::default() }))
        });
        formulas.into_iter().collect::<Result<_>>().map(Leaves::Linear)
    }

    /// The formula on `features` that is best for those `rows` which miss none of them, if they decide one.
    pub fn fit(
        &self,
        features: &[usize],
        values: &Matrix,
        pairs: &[GradientPair],
        rows: &[usize],
    ) -> Result<Option<Formula>> {
        let columns = features.iter().copied().zip(gather_columns(values, self.absent, features, rows)?);
        // No slope suits an infinite value, and none is needed for a constant one.
        let columns = Vec::from_iter(columns.filter(|(_, column)| varies_finitely(column)));
        let mut whole = try_collect(0..rows.len())?;
        whole.retain(|&at| columns.iter().all(|(_, column)| !column[at].is_nan()));
        if columns.is_empty() || whole.len() <= columns.len() {
            return Ok(None);
        }
        let scaled = |value: &dyn Fn(usize) -> f64, centred| Scaled::new(whole.iter().map(|&at| value(at)), centred);
        let gradients = scaled(&|at| f64::from(pairs[rows[at]].gradient) * self.units.gradient, false)?;
        let hessians = scaled(&|at| f64::from(pairs[rows[at]].hessian) * self.units.hessian, false)?;
        let xs = columns.iter().map(|(_, column)| scaled(&|at| column[at], true)).collect::<Result<Vec<_>>>()?;
        let Some((level, slopes)) = self.solve(&xs, &gradients, &hessians)? else { return Ok(None) };

        let factor = self.learning_rate * self.damping(level, &slopes, &xs);
        let (mut constant, mut terms) = (factor * level, Vec::new());
        for (((feature, _), x), slope) in columns.iter().zip(&xs).zip(slopes).filter(|(_, slope)| *slope != 0.0) {
            let slope = factor * slope / x.radius;
            constant -= slope * x.middle;
            terms.push((*feature, slope));
        }
        let is_usable = bounded(constant).is_ok() && terms.iter().all(|(_, slope)| slope.is_finite());
        Ok((is_usable && !terms.is_empty()).then(|| Formula { constant, terms: terms.into() }))
    }

    /// The value where every scaled feature is 0, and the slope on each.
    fn solve(&self, xs: &[Scaled], gradients: &Scaled, hessians: &Scaled) -> Result<Option<(f64, Vec<f64>)>> {
        let ones = try_collect(std::iter::repeat_n(1.0, gradients.values.len()))?;
        let (gradient, hessian) = (dot(&gradients.values, &ones), dot(&hessians.values, &ones));
        if hessian <= 0.0 {
            return Ok(None);
        }
        // About the features' weighted means the slopes are apart from the level, which is then a constant leaf's.
        let means = Vec::from_iter(xs.iter().map(|x| dot(&hessians.values, &x.values) / hessian));
        let (mut matrix, mut floors, mut right) = (Vec::new(), Vec::new(), Vec::new());
        for (i, x) in xs.iter().enumerate() {
            let weighted = try_collect(x.values.iter().zip(&hessians.values).map(|(x, hessian)| x * hessian))?;
            let mut row = Vec::from_iter(xs[..=i].iter().map(|other| dot(&weighted, &other.values)));
            floors.push((LEAST_PIVOT * row[i]).max(ones.len() as f64 / STEPS));
            row.iter_mut().zip(&means).for_each(|(sum, mean)| *sum -= hessian * means[i] * mean);
            row[i] += self.slope_l2 / hessians.radius / x.radius / x.radius;
            matrix.push(row);
            right.push(means[i] * gradient - dot(&gradients.values, &x.values));
        }
        let mut slopes = solve_symmetric(matrix, &floors, right);
        slopes.iter_mut().for_each(|slope| *slope *= gradients.radius / hessians.radius);
        let at_means = self.level(gradient * gradients.radius, hessian * hessians.radius);
        Ok(Some((slopes.iter().zip(means).fold(at_means, |level, (slope, mean)| level - slope * mean), slopes)))
    }

    /// The factor that keeps a formula within `max_step` on all its rows.
    fn damping(&self, level: f64, slopes: &[f64], xs: &[Scaled]) -> f64 {
        if self.max_step == 0.0 {
            return 1.0;
        }
        let step = |at: usize| slopes.iter().zip(xs).fold(level, |sum, (slope, x)| sum + slope * x.values[at]).abs();
        self.max_step / (0..xs[0].values.len()).map(step).fold(self.max_step, f64::max)
    }
}

impl Scaled {
    fn new(values: impl ExactSizeIterator<Item = f64>, centred: bool) -> Result<Self> {
        let mut values = try_collect(values)?;
        let (least, greatest) = range_of(&values);
        let middle = if centred { least / 2.0 + greatest / 2.0 + 0.0 } else { 0.0 };
        let radius = power_of_two_above((greatest - middle).abs().max((least - middle).abs()));
        values.iter_mut().for_each(|value| *value = (*value - middle) / radius);
        Ok(Self { values, middle, radius })
    }
}

/// The features that are infinite in some row.
pub(super) fn infinite_features(values: &Matrix) -> Result<BTreeSet<usize>> {
    let mut infinite = BTreeSet::new();
    values.for_each_row(0..values.rows(), |_, entries| {
        infinite.extend(entries.iter().filter(|(_, value)| value.is_infinite()).map(|&(feature, _)| feature));
        Ok(())
    })?;
    Ok(infinite)
}

/// The least and the greatest of the values that are not missing.
fn range_of(values: &[f64]) -> (f64, f64) {
    values.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(least, most), &it| (least.min(it), most.max(it)))
}

fn varies_finitely(values: &[f64]) -> bool {
    let (least, greatest) = range_of(values);
    least < greatest && (greatest - least).is_finite()
}

/// The sum of the products, which is the same in any order.
fn dot(left: &[f64], right: &[f64]) -> f64 {
    let run = |(left, right): (&[f64], &[f64])| -> i64 {
        left.iter().zip(right).map(|(left, right)| round_small(left * right * STEPS)).sum()
    };
    left.chunks(RUN_ROWS).zip(right.chunks(RUN_ROWS)).map(run).map(i128::from).sum::<i128>() as f64 / STEPS
}

/// Solves by Cholesky's method, given the `lower` triangle. An unknown whose pivot is not above its floor is 0.
fn solve_symmetric(mut lower: Vec<Vec<f64>>, floors: &[f64], mut right: Vec<f64>) -> Vec<f64> {
    let divide = |value: f64, pivot: f64| if pivot > 0.0 { value / pivot } else { 0.0 };
    let size = right.len();
    for i in 0..size {
        for j in 0..=i {
            let rest = (0..j).fold(lower[i][j], |rest, k| rest - lower[i][k] * lower[j][k]);
            lower[i][j] = match j < i {
                true => divide(rest, lower[j][j]),
                false if rest > floors[i] => rest.sqrt(),
                false => 0.0,
            };
        }
        right[i] = divide((0..i).fold(right[i], |rest, k| rest - lower[i][k] * right[k]), lower[i][i]);
    }
    for i in (0..size).rev() {
        right[i] = divide((i + 1..size).fold(right[i], |rest, k| rest - lower[k][i] * right[k]), lower[i][i]);
    }
    right
}

/// For each leaf, the numeric features that the splits above it read, in increasing order.
fn numeric_paths(tree: &Tree) -> Vec<Vec<usize>> {
    let mut paths = vec![Vec::new(); tree.nodes.len()];
    for (node, split) in tree.nodes.iter().enumerate().filter_map(|(at, node)| Some((at, node.split.as_ref()?))) {
        let mut path: Vec<usize> = std::mem::take(&mut paths[node]);
        if let (Err(at), None) = (path.binary_search(&split.feature), split.rule.codes()) {
            path.insert(at, split.feature);
        }
        split.children.into_iter().for_each(|child| paths[child] = path.clone());
    }
    paths
}
