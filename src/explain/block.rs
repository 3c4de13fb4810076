//! Explaining a block of rows: from the caller's matrix into lanes, through every tree, and out to the caller's layout.

use std::ops::Range;

use super::lanes::Lanes;
use super::plan::{Plan, TreePlan};
use super::walk::{Frame, Walk, pair};
use crate::base::buffer::try_collect;
use crate::matrix::RowReader;
use crate::simd::Isa;
use crate::{Forest, Matrix, Result};

/// One thread's memory for `ROWS` rows, of their SHAP values or with `PAIRS` their interactions. It holds only the
/// features that some split reads.
pub(super) struct Block<'a, const ROWS: usize, const PAIRS: bool> {
    forest: &'a Forest,
    plan: &'a Plan,
    reader: RowReader<'a>,
    walk: Walk<ROWS>,
    columns: Vec<Lanes<ROWS>>,
    /// Outputs by [`Self::sums_per_output`].
    sums: Vec<Lanes<ROWS>>,
}

/// The number of values that a row has for each output.
pub(super) fn values_per_output<const PAIRS: bool>(forest: &Forest) -> usize {
    if PAIRS { (forest.features + 1).saturating_pow(2) } else { forest.features + 1 }
}

impl<'a, const ROWS: usize, const PAIRS: bool> Block<'a, ROWS, PAIRS> {
    pub fn new(forest: &'a Forest, plan: &'a Plan, x: &'a Matrix) -> Result<Self> {
        let zeros = |len| try_collect(std::iter::repeat_n(Lanes::ZERO, len));
        Ok(Self {
            forest,
            plan,
            reader: x.row_reader(forest.absent_value())?,
            walk: Walk::new(plan)?,
            columns: zeros(plan.features.len())?,
            sums: zeros(forest.outputs() * Self::sums_per_output(plan))?,
        })
    }

    /// The part of its memory that grows with `ROWS`.
    pub fn bytes(forest: &Forest, plan: &Plan) -> usize {
        let lanes = plan.features.len() + forest.outputs() * Self::sums_per_output(plan);
        lanes.saturating_mul(size_of::<Lanes<ROWS>>()).saturating_add(plan.levels * size_of::<Frame<ROWS>>())
    }

    fn sums_per_output(plan: &Plan) -> usize {
        if PAIRS { pair(plan.features.len(), 0) } else { plan.features.len() }
    }

    /// Fills `out` for `rows`, of which there are at most `ROWS`.
    pub fn explain(&mut self, isa: Isa, rows: Range<usize>, out: &mut [f64]) {
        for (lane, row) in rows.clone().enumerate() {
            let row = self.reader.read(row);
            self.columns.iter_mut().zip(&self.plan.features).for_each(|(column, &at)| column.0[lane] = row[at]);
        }
        self.sums.fill(Lanes::ZERO);
        isa.run(
            #[inline(always)]
            || self.add_trees(),
        );
        for (lane, out) in out.chunks_exact_mut(out.len() / rows.len()).enumerate() {
            out.fill(0.0);
            self.write_sums(lane, out);
            if !self.forest.coefficients.is_empty() {
                self.add_linear_terms(rows.start + lane, out);
            }
        }
    }

    #[inline(always)]
    fn add_trees(&mut self) {
        let (plan, per_output) = (self.plan, Self::sums_per_output(self.plan));
        for TreePlan { tree, forks, rule } in &plan.trees {
            let (tree, forks) = (&self.forest.trees[*tree], &plan.forks[forks.clone()]);
            for offset in 0..tree.values(0).len() {
                let sums = &mut self.sums[(tree.output + offset) * per_output..][..per_output];
                for points in &plan.rules[*rule] {
                    self.walk.run::<PAIRS>(tree, offset, forks, points, &self.columns, sums);
                }
            }
        }
    }

    fn write_sums(&self, lane: usize, out: &mut [f64]) {
        let (features, per_output) = (&self.plan.features, Self::sums_per_output(self.plan));
        let side = self.forest.features + 1;
        for (output, out) in out.chunks_exact_mut(values_per_output::<PAIRS>(self.forest)).enumerate() {
            let sums = &self.sums[output * per_output..][..per_output];
            for (column, &feature) in features.iter().enumerate() {
                if PAIRS {
                    // Each of two features gets half their interaction, and the diagonal what is left of the value.
                    let (out, mut rest) = (&mut out[feature * side..], sums[pair(column, column)].0[lane]);
                    for other in (0..features.len()).filter(|&other| other != column) {
                        out[features[other]] = sums[pair(column, other)].0[lane] / 2.0;
                        rest -= out[features[other]];
                    }
                    out[feature] = rest;
                } else {
                    out[feature] = sums[column].0[lane];
                }
            }
            out[out.len() - 1] = self.plan.expected[output];
        }
    }

    fn add_linear_terms(&mut self, row: usize, out: &mut [f64]) {
        let (forest, per_output) = (self.forest, values_per_output::<PAIRS>(self.forest));
        let stride = if PAIRS { forest.features + 2 } else { 1 };
        let terms = self.reader.read(row).iter().zip(forest.coefficients.chunks_exact(forest.outputs()));
        for (feature, (value, coefficients)) in terms.enumerate().filter(|(_, (value, _))| !value.is_nan()) {
            for (out, coefficient) in out.chunks_exact_mut(per_output).zip(coefficients) {
                out[feature * stride] += coefficient * value;
            }
        }
    }
}
