//! Totals over the workers, for code that can't fail. If the group has failed, each gives this worker's own part, and
//! the next [`Group::agree`] gives the error.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Group;
use crate::base::exact_sum::ExactSum;

impl Group {
    /// The workers' values, combined in order of rank.
    pub(crate) fn merge<T: Serialize + DeserializeOwned>(&self, own: T, combine: impl FnMut(T, T) -> T) -> T {
        if self.is_alone() {
            return own;
        }
        self.share_failure(self.gather(&own)).ok().and_then(|all| all.into_iter().reduce(combine)).unwrap_or(own)
    }

    /// Replaces each word by its sum.
    pub(crate) fn add_up(&self, words: &mut [i64]) {
        // A failure stays with the group.
        let _ = self.sum(words);
    }

    pub(crate) fn totals<const N: usize>(&self, own: [i64; N]) -> [i64; N] {
        let mut totals = own;
        self.sum(&mut totals).map_or(own, |()| totals)
    }

    pub(crate) fn count(&self, own: usize) -> usize {
        self.totals([own as i64])[0] as usize
    }

    pub(crate) fn any(&self, own: bool) -> bool {
        self.count(own.into()) > 0
    }

    pub(crate) fn greatest(&self, own: f64) -> f64 {
        self.merge(own, f64::max)
    }

    /// The least and the greatest of all the workers' `values`, if there are any.
    pub(crate) fn range(&self, values: impl Iterator<Item = f64>) -> Option<[f64; 2]> {
        let widen = |[low, high]: [f64; 2], [lower, higher]: [f64; 2]| [low.min(lower), high.max(higher)];
        self.merge(values.map(|value| [value; 2]).reduce(widen), |a, b| a.into_iter().chain(b).reduce(widen))
    }

    /// The values of several sums, of which this worker has some `parts`.
    pub(crate) fn exact<const N: usize>(&self, parts: impl IntoIterator<Item = [ExactSum; N]>) -> [f64; N] {
        let own = ExactSum::of_parts(parts);
        if self.is_alone() {
            return own.map(|sum| sum.value());
        }
        let totals = self.exact_list(own.into());
        std::array::from_fn(|at| totals[at].value())
    }

    /// The totals of as many sums on each worker.
    pub(crate) fn exact_list(&self, own: Vec<ExactSum>) -> Vec<ExactSum> {
        self.merge(own, |sums, others| sums.into_iter().zip(others).map(|(sum, other)| sum.merge(other)).collect())
    }

    /// The quotient of two such sums; `None` if the divisor is 0.
    pub(crate) fn ratio(&self, parts: impl IntoIterator<Item = [ExactSum; 2]>) -> Option<f64> {
        let [dividend, divisor] = self.exact(parts);
        (divisor != 0.0).then(|| dividend / divisor)
    }

    /// Puts all the workers' `items` in place of this one's, in order of rank.
    pub(crate) fn pool<T: Serialize + DeserializeOwned>(&self, items: &mut Vec<T>) {
        *items = self.merge(std::mem::take(items), |mut items, more| {
            items.extend(more);
            items
        });
    }
}
