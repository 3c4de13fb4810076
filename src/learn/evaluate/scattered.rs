//! Offering a column of which only the bins outside its background were summed: a sparse one, or one in a bundle.

use super::{Step, Wanted};
use crate::binning::schema::Schema;
use crate::learn::histogram::Lanes;
use crate::learn::quantize::Sums;
use crate::learn::split::{Criteria, Search};
use crate::simd::Isa;

/// Keeps a bin without hessian from dividing by 0, and is lost in [`MARGIN`].
const LEAST_HESSIAN: f64 = 1.0 / (1u64 << 40) as f64;
/// Covers the rounding of a ceiling and of the scores that it bounds.
const MARGIN: f64 = 1.0 + 1.0 / (1u64 << 30) as f64;

pub(super) struct Scattered<'a> {
    pub search: Search<'a>,
    isa: Isa,
    schema: &'a Schema,
    criteria: &'a Criteria,
    total: Sums,
    running: Vec<i64>,
}

impl<'a> Scattered<'a> {
    pub fn new(&Step { isa, rows, criteria, .. }: &'a Step, Wanted { node, sums: total, .. }: Wanted) -> Self {
        let search = Search::new(criteria, node, total);
        Self { search, isa, schema: rows.data.schema(), criteria, total, running: Vec::new() }
    }

    /// Offers `column`, given the sums of its other `bins`. Says whether this node or one below it could split on it.
    #[inline(always)]
    pub fn offer(&mut self, column: usize, bins: impl Iterator<Item = (usize, Sums)> + Clone) -> bool {
        let score = |sums: Sums| (sums.gradient as f64).powi(2) / (sums.hessian as f64 + LEAST_HESSIAN);
        let (mut apart, mut ceiling) = (Sums::default(), 0.0);
        for (_, sums) in bins.clone() {
            (apart, ceiling) = (apart + sums, ceiling + score(sums));
        }
        // One side of any split lacks the background bin.
        if !self.criteria.allows_leaf(apart) {
            return false;
        }
        // No two leaves score more than a leaf for every bin would, and that rules out most columns.
        if self.search.could_use(column, (ceiling + score(self.total - apart)) * MARGIN) {
            spread(self.isa, self.schema, column, self.total, bins, &mut self.running);
            self.search.offer(column, self.schema.mapper_of_column(column).kind(), Lanes::of(&self.running));
        }
        true
    }
}

/// Makes `running` the running sums of `column` in a node with this `total`, given the sums of its other `bins`.
#[inline(always)]
pub(super) fn spread(
    isa: Isa,
    schema: &Schema,
    column: usize,
    total: Sums,
    bins: impl Iterator<Item = (usize, Sums)>,
    running: &mut Vec<i64>,
) {
    running.clear();
    running.resize(3 * schema.mapper_of_column(column).bin_count(), 0);
    let (mut lanes, mut background) = (Lanes::of_mut(running), total);
    for (bin, sums) in bins {
        lanes.set(bin, sums);
        background = background - sums;
    }
    lanes.set(schema.background(column).into(), background);
    lanes.accumulate(isa);
}

/// One column of a bundle.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub column: usize,
    /// Where its range starts among the bundle's bins, and how long that is.
    first: usize,
    len: usize,
    background: usize,
}

pub(super) fn members<'a>(schema: &'a Schema, bundle: &'a [(usize, usize)]) -> impl Iterator<Item = Member> + 'a {
    bundle.iter().scan(1, |next, &(column, len)| {
        *next += len;
        Some(Member { column, first: *next - len, len, background: schema.background(column).into() })
    })
}

impl Member {
    /// Its bins but the background, with their sums, from the bundle's `running` sums.
    #[inline(always)]
    pub fn bins(self, running: Lanes<&[i64]>) -> impl Iterator<Item = (usize, Sums)> + Clone {
        (0..self.len).map(move |at| {
            (at + usize::from(at >= self.background), running.at(self.first + at) - running.at(self.first + at - 1))
        })
    }
}
