//! Searching the kept histograms that several outputs have of the same nodes.

use super::margins::margins;
use super::scattered::{members, spread};
use super::{Evaluator, Wanted};
use crate::Dataset;
use crate::base::workers::Workers;
use crate::binning::schema::Schema;
use crate::dataset::Track;
use crate::learn::histogram::sparse::{self, Record};
use crate::learn::histogram::{Cells, Lanes};
use crate::learn::quantize::Sums;
use crate::learn::split::{Criteria, JointCandidate, JointSearch, OutputNode, OutputTerms, Search};
use crate::simd::Isa;

/// One node. Its histograms are the lead's and then each output's, part by part.
pub(in crate::learn) struct JointNode<'a> {
    pub wanted: Wanted,
    pub outputs: &'a [OutputNode],
    pub histograms: &'a [Cells],
}

/// The search of one node in one part.
struct PartSearch<'a> {
    isa: Isa,
    schema: &'a Schema,
    search: JointSearch<'a>,
    /// The lead's, and then each output's.
    totals: Vec<Sums>,
    spread: Vec<Vec<i64>>,
}

impl Evaluator {
    /// The best split of each of `nodes`.
    pub fn search_jointly(
        &self,
        nodes: &[JointNode],
        data: &Dataset,
        (lead, outputs): (&Criteria, &[OutputTerms]),
        workers: &Workers,
    ) -> Vec<Option<JointCandidate>> {
        let tasks = nodes.iter().flat_map(|node| (0..self.parts).map(move |part| (node, part)));
        let mut found = workers
            .map(tasks, |(&JointNode { wanted, outputs: own_nodes, histograms }, part)| {
                let mut own = PartSearch {
                    isa: self.isa,
                    schema: data.schema(),
                    search: JointSearch::new(Search::new(lead, wanted.node, wanted.sums), outputs, own_nodes),
                    totals: [wanted.sums].into_iter().chain(own_nodes.iter().map(|node| node.sums)).collect(),
                    spread: vec![Vec::new(); 1 + outputs.len()],
                };
                let cells = Vec::from_iter(histograms[part..].iter().step_by(self.parts).map(|cells| &cells[..]));
                match self.panels.get(part) {
                    Some(plan) => {
                        for (at, &track) in plan.tracks.iter().enumerate() {
                            let running = cells.iter().map(|cells| Lanes::of(&cells[plan.layout.column(at)]));
                            own.offer_track(&self.by_row.panels[part].tracks[track], &Vec::from_iter(running));
                        }
                    }
                    None => own.offer_shard(&cells),
                }
                own.search.best
            })
            .into_iter();
        let better = |best: JointCandidate, next: JointCandidate| if next.0.beats(&best.0) { next } else { best };
        nodes.iter().map(|_| found.by_ref().take(self.parts).flatten().reduce(better)).collect()
    }
}

impl PartSearch<'_> {
    fn offer_track(&mut self, track: &Track, running: &[Lanes<&[i64]>]) {
        match track {
            &Track::Lone(column) => offer(self.isa, self.schema, &mut self.search, column, running),
            Track::Bundle(columns) => {
                for member in members(self.schema, columns) {
                    self.offer_scattered(member.column, running.iter().map(|&running| member.bins(running)));
                }
            }
            Track::Pair(pair) => {
                let each = Vec::from_iter(running.iter().map(|&running| margins(self.schema, pair, running)));
                for (digit, (track, _)) in pair.iter().enumerate() {
                    self.offer_track(track, &Vec::from_iter(each.iter().map(|margins| Lanes::of(&margins[digit]))));
                }
            }
        }
    }

    /// The outputs' lists have the same bins, as they are of the same rows.
    fn offer_shard(&mut self, cells: &[&[i64]]) {
        let mut first = 0;
        for column in sparse::records(cells[0]).chunk_by(|a, b| a.column() == b.column()) {
            let own = first..first + column.len();
            let bins = cells.iter().map(|cells| sparse::records(cells)[own.clone()].iter().map(Record::bin_sums));
            self.offer_scattered(column[0].column(), bins);
            first = own.end;
        }
    }

    fn offer_scattered(&mut self, column: usize, bins: impl Iterator<Item = impl Iterator<Item = (usize, Sums)>>) {
        for ((running, &total), bins) in self.spread.iter_mut().zip(&self.totals).zip(bins) {
            spread(self.isa, self.schema, column, total, bins, running);
        }
        let running = Vec::from_iter(self.spread.iter().map(|running| Lanes::of(running)));
        offer(self.isa, self.schema, &mut self.search, column, &running);
    }
}

fn offer(isa: Isa, schema: &Schema, search: &mut JointSearch, column: usize, running: &[Lanes<&[i64]>]) {
    isa.run(
        #[inline(always)]
        || search.offer(column, schema.mapper_of_column(column).kind(), running),
    );
}
