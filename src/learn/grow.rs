//! Growing one tree: expand a batch of leaves, accept what is due, repeat.

use std::cmp::Reverse;
use std::ops::Range;

use super::backend::{Backend, Division, Request, Wanted};
use super::frontier::{Bud, Forecast, Frontier, Plan};
use super::split::{Criteria, TreeRules};
use crate::base::workers::Workers;
use crate::binning::schema::Schema;
use crate::{Params, Result};

/// Below this many rows, building both children's histograms is cheaper than keeping the parent's.
const LEAST_ROWS_TO_KEEP: i64 = 256;

/// One tree in the making.
pub(super) struct Growing<'a> {
    pub params: &'a Params,
    pub schema: &'a Schema,
    pub workers: &'a Workers,
    pub backend: &'a mut dyn Backend,
    pub criteria: Criteria,
    pub cache_slots: usize,
    pub buds: Vec<Bud>,
    /// The buds that may hold a histogram, in increasing order.
    pub cached: Vec<usize>,
}

impl Growing<'_> {
    pub fn run(&mut self, forecast: Forecast) -> Result<Frontier> {
        if self.may_split(0) {
            self.cached.push(0);
            self.search_from_rows(&[0])?;
        }
        let mut frontier = Frontier::new(self.params.growth, self.params.leaf_limit(), &self.buds);
        if self.criteria.rules.as_ref().is_some_and(TreeRules::leaves_interact) {
            while let Some((bud, is_last)) = frontier.next_turn() {
                self.take_turn(bud, is_last, &mut frontier)?;
            }
        } else {
            while let Some(plan) = frontier.plan(&self.buds, forecast) {
                self.carry_out(&plan, &mut frontier)?;
            }
        }
        self.cached.iter().for_each(|&bud| self.backend.release(bud));
        Ok(frontier)
    }

    fn carry_out(&mut self, plan: &Plan, frontier: &mut Frontier) -> Result<()> {
        self.expand(&plan.expand)?;
        if !plan.is_last {
            self.prepare(self.buds.len() - 2 * plan.expand.len()..self.buds.len())?;
            let requests = self.request_children(plan);
            self.evaluate(requests)?;
        }
        frontier.accept_expanded(&self.buds);
        Ok(())
    }

    /// Splits only the leaf whose turn it is, or searches it again if its split is stale.
    fn take_turn(&mut self, bud: usize, is_last: bool, frontier: &mut Frontier) -> Result<()> {
        let (Some(rules), Some(best)) = (&mut self.criteria.rules, &self.buds[bud].best) else {
            unreachable!("leaves take turns only under rules, and only if they have a split")
        };
        if !rules.still_stands(bud, self.buds[bud].sums, best) {
            self.search_from_rows(&[bud])?;
            frontier.requeue_next(&self.buds);
            return Ok(());
        }
        let (is_cheaper, older) = (rules.buy(best.column), self.buds.len());
        let is_leaf = |buds: &[Bud], other: usize| other != bud && buds[other].left_child.is_none();
        let waiting = self.cached.iter().copied().filter(|&other| is_leaf(&self.buds, other));
        let waiting = waiting.filter(|&other| self.buds[other].best.is_some()).collect();
        self.carry_out(&Plan { expand: vec![bud], waiting, is_last }, frontier)?;
        if is_cheaper && !is_last {
            let others = (0..older).filter(|&other| is_leaf(&self.buds, other) && self.may_split(other));
            self.search_from_rows(&Vec::from_iter(others))?;
            frontier.requeue_all(&self.buds);
        }
        Ok(())
    }

    /// Searches `leaves` afresh.
    fn search_from_rows(&mut self, leaves: &[usize]) -> Result<()> {
        self.prepare(leaves.iter().copied())?;
        for &leaf in leaves {
            self.buds[leaf].best = None;
            self.backend.release(leaf);
        }
        if leaves.is_empty() {
            return Ok(());
        }
        self.evaluate(leaves.iter().map(|&leaf| Request { built: self.wanted(leaf), derived: None }).collect())
    }

    /// Completes the rules of those of `leaves` that will be searched.
    fn prepare(&mut self, leaves: impl Iterator<Item = usize>) -> Result<()> {
        let has_rules = self.criteria.rules.is_some();
        let searched = Vec::from_iter(leaves.filter(|&leaf| has_rules && self.may_split(leaf)));
        let rows_read = |leaf| self.backend.rows_read(leaf);
        self.criteria.rules.iter_mut().try_for_each(|rules| rules.prepare(&searched, &rows_read, self.workers))
    }

    /// Makes the children of `parents` and moves the rows into them.
    fn expand(&mut self, parents: &[usize]) -> Result<()> {
        let mut divisions = Vec::with_capacity(parents.len());
        for &node in parents {
            let (left_child, Bud { sums, depth, best, .. }) = (self.buds.len(), &self.buds[node]);
            let best = best.as_ref().expect("only a bud with a split gets a turn");
            let children = [best.left, *sums - best.left].map(|sums| Bud::new(sums, depth + 1));
            let cut = best.cut(self.schema, node, left_child);
            self.criteria.rules.iter_mut().for_each(|rules| rules.add_children(*sums, best, &cut));
            divisions.push(Division { cut, rows: children.each_ref().map(|child| child.sums.rows as usize) });
            self.buds[node].left_child = Some(left_child);
            self.buds.extend(children);
        }
        self.backend.divide(divisions, &self.criteria)
    }

    /// Asks for the splits of the new children: the smaller from its rows, the larger by subtraction if possible.
    fn request_children(&mut self, plan: &Plan) -> Vec<Request> {
        // The parents' histograms leave the cache here, to be used up or released below.
        self.cached.retain(|&bud| self.buds[bud].left_child.is_none());
        let first_child = self.buds.len() - 2 * plan.expand.len();
        self.choose_cached(&plan.waiting, first_child..self.buds.len());

        let mut requests = Vec::with_capacity(2 * plan.expand.len());
        for (left, &parent) in (first_child..).step_by(2).zip(&plan.expand) {
            let mut children = [self.wanted(left), self.wanted(left + 1)];
            children.sort_by_key(|child| child.sums.rows);
            let [smaller, larger] = children;
            if larger.search && self.backend.holds(parent) {
                requests.push(Request { built: smaller, derived: Some((larger, parent)) });
            } else {
                self.backend.release(parent);
                requests.extend(
                    children.into_iter().filter(|child| child.search).map(|built| Request { built, derived: None }),
                );
            }
        }
        requests
    }

    /// Gives the cache's slots to the largest buds that could use a histogram, as those are dearest to do without.
    fn choose_cached(&mut self, waiting: &[usize], children: Range<usize>) {
        let could_use = |&bud: &usize| {
            let Bud { sums, depth, .. } = self.buds[bud];
            self.may_split(bud) && depth + 1 < self.params.depth_limit() && sums.rows >= LEAST_ROWS_TO_KEEP
        };
        let mut claims = Vec::with_capacity(waiting.len() + children.len());
        claims.extend(waiting.iter().copied().filter(|&bud| self.is_cached(bud)).chain(children.filter(could_use)));
        if claims.len() > self.cache_slots {
            claims.sort_unstable_by_key(|&bud| Reverse(self.buds[bud].sums.rows));
            claims.truncate(self.cache_slots);
        }
        claims.sort_unstable();
        for bud in std::mem::replace(&mut self.cached, claims) {
            if !self.is_cached(bud) {
                self.backend.release(bud);
            }
        }
    }

    fn is_cached(&self, bud: usize) -> bool {
        self.cached.binary_search(&bud).is_ok()
    }

    fn evaluate(&mut self, requests: Vec<Request>) -> Result<()> {
        for (node, found) in self.backend.search(requests, &self.criteria)? {
            let bud = &mut self.buds[node];
            if bud.best.as_ref().is_none_or(|best| found.beats(best)) {
                let gain = || self.criteria.real_gain(node, bud.sums, &found);
                (bud.gain, bud.best) = (if found.is_forced() { f64::INFINITY } else { gain() }, Some(found));
            }
        }
        Ok(())
    }

    fn may_split(&self, bud: usize) -> bool {
        self.buds[bud].depth < self.params.depth_limit() && self.criteria.allows_split(self.buds[bud].sums)
    }

    fn wanted(&self, node: usize) -> Wanted {
        Wanted { node, sums: self.buds[node].sums, search: self.may_split(node), keep_histogram: self.is_cached(node) }
    }
}
