//! The device as a back end. A step is one copy to it, five launches and one wait for them.

use std::collections::BTreeSet;

use super::bins::Grid;
use super::common::{Pair, Steps};
use super::histogram::{Build, Histograms};
use super::partition::{Move, Partition, move_rows};
use super::search::{Limits, Searcher, Searches, Sent};
use crate::binning::schema::Schema;
use crate::gpu::{Launcher, Parcel, Ptr, Room};
use crate::learn::backend::{Backend, Division, Request, Wanted};
use crate::learn::split::{Candidate, Criteria};
use crate::{Dataset, Result};

/// The memory that every tree grows in.
pub(super) struct Nodes {
    pub partition: Partition,
    histograms: Histograms,
    searcher: Searcher,
    /// The most requests in one launch.
    batch: usize,
}

impl Nodes {
    pub fn new(room: &mut Room, data: &Dataset, cache_slots: usize) -> Self {
        Self {
            partition: Partition::new(room, data.rows()),
            histograms: Histograms::new(room, data.schema(), cache_slots),
            searcher: Searcher::new(room, 2 * cache_slots, data.schema().features.len()),
            batch: cache_slots,
        }
    }

    /// Starts a tree whose root has so many `rows`.
    pub fn reset(&mut self, rows: usize) {
        self.partition.reset(rows);
        self.histograms.release_all();
    }
}

/// One tree in the making.
pub(super) struct DeviceTree<'a> {
    pub launcher: &'a Launcher,
    pub parcel: &'a mut Parcel,
    pub nodes: &'a mut Nodes,
    pub schema: &'a Schema,
    pub limits: Limits,
    /// The bins, and the gradients with their scale.
    pub rows: (Grid, Ptr<Pair>, Steps),
}

impl Backend for DeviceTree<'_> {
    fn divide(&mut self, divisions: Vec<Division>, _: &Criteria) -> Result<()> {
        self.nodes.partition.divide(divisions);
        Ok(())
    }

    fn search(&mut self, requests: Vec<Request>, criteria: &Criteria) -> Result<Vec<(usize, Candidate)>> {
        let wanted = BTreeSet::from_iter(requests.iter().map(|request| request.built.node));
        let mut moves = self.nodes.partition.take_moves(|node| wanted.contains(&node));
        let mut splits = Vec::new();
        for batch in requests.chunks(self.nodes.batch) {
            splits.extend(self.step(&std::mem::take(&mut moves), batch, criteria)?);
            let both = |request: &Request| [Some(request.built), request.derived.map(|(sibling, _)| sibling)];
            let spent = batch.iter().flat_map(both).flatten().filter(|node| !node.keep_histogram);
            spent.for_each(|Wanted { node, .. }| self.release(node));
        }
        Ok(splits)
    }

    fn holds(&self, node: usize) -> bool {
        self.nodes.histograms.holds(node)
    }

    fn release(&mut self, node: usize) {
        self.nodes.histograms.release(node);
    }
}

impl DeviceTree<'_> {
    fn step(&mut self, moves: &[Move], requests: &[Request], criteria: &Criteria) -> Result<Vec<(usize, Candidate)>> {
        let (Nodes { partition, histograms, searcher, .. }, parcel) = (&mut *self.nodes, &mut *self.parcel);
        let (columns, mut builds, mut searches) = (self.schema.features.len(), Vec::new(), Searches::default());
        for &Request { built, derived } in requests {
            let cells = histograms.assign(built.node, None);
            builds.push(Build {
                cells,
                list: partition.rows_of(built.node),
                rows: built.sums.rows as u32,
                first_block: 0,
            });
            if built.search {
                searches.add(built, [cells, Ptr::NULL], criteria, columns);
            }
            if let Some((sibling, parent)) = derived {
                searches.add(sibling, [histograms.assign(sibling.node, Some(parent)), cells], criteria, columns);
            }
        }
        let builds = histograms.plan(builds, criteria);
        let ordered = if criteria.rules.is_some() { columns } else { 0 };
        let directions = Vec::from_iter((0..ordered).map(|column| criteria.direction(column) as f32));

        let (moves_at, builds_at) = (parcel.add(moves), (parcel.add(&builds.each), parcel.add(&builds.used)));
        let searches_at = (parcel.add(&searches.each), parcel.add(&searches.offered), parcel.add(&directions));
        parcel.send()?;
        move_rows(self.launcher, self.rows.0, moves, parcel.find(moves_at))?;
        histograms.sum(self.launcher, self.rows, &builds, (parcel.find(builds_at.0), parcel.find(builds_at.1)))?;
        let sent = Sent {
            searches: parcel.find(searches_at.0),
            offered: parcel.find(searches_at.1),
            directions: parcel.find(searches_at.2),
        };
        searcher.run(self.launcher, (self.schema, histograms.columns.ptr()), (criteria, self.limits), (&searches, sent))
    }
}
