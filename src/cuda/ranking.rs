//! LambdaRank's gradients, and the sums that update the position bias.

use bytemuck::Zeroable;

use super::common::Pair;
use super::root::{DrawRule, RowDraw};
use crate::base::buffer::{try_push, try_with_capacity};
use crate::base::exact_sum::ExactSum;
use crate::gpu::{Array, Launcher, Parcel, Ptr, Room, device_code};
use crate::objective::rank::{self, PositionSums, RankLoss};
use crate::{Objective, PairMethod, PositionBias, Result};

device_code! {
    "ranking.cu";
    constants {
        /// The threads that sum one query's pairs. Each does what one lane of the processor's vectors does.
        LANES: u32 = rank::LANES as u32;
        WIDEST_FOR_RATIOS: f32 = rank::WIDEST_FOR_RATIOS;
        MOST_SORT_THREADS: u32 = 1024;
        /// An exact sum of `f32`s has a digit for each so many exponents.
        DIGIT_BITS: u32 = 8;
        FINITE_DIGITS: u32 = 256 / DIGIT_BITS;
        /// After those, the counts of infinity, of its negative and of NaN.
        DIGITS: u32 = FINITE_DIGITS + 3;
    }
    records {
        /// One whose documents are not all of weight 0.
        Query {
            id: u64,
            first: u32,
            count: u32,
        }
        /// One whose weight is not 0.
        Document {
            row: u32,
            position: u32,
            label: f32,
            share: f32,
            weight: f32,
        }
        /// A document in the order of the labels, with the run of those that share its label.
        Peer {
            index: u32,
            first_peer: u32,
            peers: u32,
        }
        /// What the pair loops read of one rank.
        Ranked {
            score: f32,
            exp_score: f32,
            label: f32,
            share: f32,
            discount: [f32; 2],
            per_clicked: f32,
            per_unclicked: f32,
        }
        Totals {
            gradient: f32,
            hessian: f32,
            clicked_cost: f32,
            unclicked_cost: f32,
        }
        PositionDigits {
            values: [[i64; DIGITS as usize]; 2],
            rows: i64,
        }
        /// Each array but the first has an element for each document, query by query.
        Lists {
            queries: Ptr<Query>,
            documents: Ptr<Document>,
            /// By rank, the bits of the distance from the best score above the document's index.
            keys: Ptr<u64>,
            ranked: Ptr<Ranked>,
            totals: Ptr<Totals>,
            /// Both are null unless the pairs are drawn.
            by_label: Ptr<Peer>,
            ranks: Ptr<u32>,
        }
        /// A query is derived if there are no keys, or if one of them draws it.
        QuerySample {
            keys: Ptr<u64>,
            count: u64,
            threshold: u64,
        }
    }
    kernels {
        rank_queries(RankQueries) {
            lists: Lists,
            sample: QuerySample,
            scores: Ptr<f64>,
            discounts: Ptr<f32>,
            slope: f64,
            /// For each position, if the bias is of that kind.
            offsets: Ptr<f64>,
            offset_count: u32,
            reciprocals: Ptr<[f32; 2]>,
            reciprocal_count: u32,
            is_map: bool,
        }
        sum_pairs(SumPairs) {
            lists: Lists,
            sample: QuerySample,
            pairs: Ptr<Pair>,
            by_position: Ptr<PositionDigits>,
            tracked_positions: u32,
            sums_costs: bool,
            is_map: bool,
            flat_delta: f32,
            truncation: u32,
            partners: u32,
            partner_key: u64,
            slope: f64,
            hessian_factor: f64,
            norms_scores: bool,
            norms_queries: bool,
        }
    }
}

pub(super) struct Ranking {
    queries: Array<Query>,
    documents: Array<Document>,
    keys: Array<u64>,
    ranked: Array<Ranked>,
    totals: Array<Totals>,
    by_label: Array<Peer>,
    ranks: Array<u32>,
    discounts: Array<f32>,
    by_position: Array<PositionDigits>,
    sort_threads: u32,
}

/// What one round's gradients depend on, beside the loss.
pub(super) struct RankRound<'a> {
    pub number: usize,
    pub scores: Ptr<f64>,
    pub bias: Option<&'a PositionBias>,
    pub draw: &'a RowDraw<'a>,
}

impl Ranking {
    pub fn new(room: &mut Room, loss: &RankLoss) -> Result<Self> {
        let (queries, documents) = list_documents(loss)?;
        let draws_pairs = loss.settings.params.rank_pairs == PairMethod::Mean;
        let by_label = if draws_pairs { order_by_label(&queries, &documents)? } else { Vec::new() };
        // A thread for each comparison of a usual query, and more if one is large enough to hold the others up.
        let comparisons = (documents.len() / queries.len().max(1) / 2).max(loss.queries.largest() / 16);
        Ok(Self {
            queries: room.copy_of(&queries),
            documents: room.copy_of(&documents),
            keys: room.array(documents.len()),
            ranked: room.array(documents.len()),
            totals: room.array(documents.len()),
            by_label: room.copy_of(&by_label),
            ranks: room.array(by_label.len()),
            discounts: room.copy_of(&Vec::from_iter(loss.settings.discounts.iter().map(|&it| it as f32))),
            by_position: room.array(loss.tracked_positions),
            sort_threads: (comparisons.next_power_of_two() as u32).clamp(super::common::WARP, MOST_SORT_THREADS),
        })
    }

    /// Fills `pairs`, and returns the position bias for the next round.
    pub fn derive(
        &self,
        (launcher, parcel): (&Launcher, &mut Parcel),
        loss: &RankLoss,
        RankRound { number, scores, bias, draw }: RankRound,
        pairs: &Array<Pair>,
    ) -> Result<Option<PositionBias>> {
        let (params, slope, lists) = (&loss.settings.params, loss.settings.slope, self.lists());
        let (offsets, ratios) =
            (bias.and_then(PositionBias::offsets).unwrap_or_default(), bias.and_then(PositionBias::ratios));
        let reciprocals =
            ratios.iter().flat_map(|&it| (0..it.clicked.len()).map(move |position| it.reciprocals(position)));
        let reciprocals = Vec::from_iter(reciprocals);
        let (keys, threshold) =
            if let DrawRule::Queries(threshold) = draw.rule { (&draw.keys[..], threshold) } else { (&[][..], 0) };
        let places = (parcel.add(offsets), parcel.add(&reciprocals), parcel.add(keys));
        parcel.send()?;
        let sample = QuerySample { keys: parcel.find(places.2), count: keys.len() as u64, threshold };
        let is_map = params.objective == Objective::RankMap;

        launcher.gpu.clear(pairs.ptr(), pairs.len())?;
        bias.map(|_| launcher.gpu.clear(self.by_position.ptr(), self.by_position.len())).transpose()?;
        let ranking = RankQueries {
            lists,
            sample,
            scores,
            discounts: self.discounts.ptr(),
            slope,
            offsets: parcel.find(places.0),
            offset_count: offsets.len() as u32,
            reciprocals: parcel.find(places.1),
            reciprocal_count: reciprocals.len() as u32,
            is_map,
        };
        launcher.launch(self.queries.len(), self.sort_threads, ranking)?;
        let summing = SumPairs {
            lists,
            sample,
            pairs: pairs.ptr(),
            by_position: self.by_position.ptr(),
            tracked_positions: bias.map_or(0, |_| self.by_position.len() as u32),
            sums_costs: ratios.is_some(),
            is_map,
            flat_delta: f32::from(params.objective == Objective::RankPairwise),
            truncation: loss.settings.truncation(u32::MAX as usize) as u32,
            partners: params.rank_partners as u32,
            partner_key: loss.settings.draws_of_round(number).key(),
            slope,
            hessian_factor: params.rank_hessian_factor,
            norms_scores: params.rank_score_norm,
            norms_queries: params.rank_query_norm,
        };
        launcher.launch(self.queries.len(), LANES, summing)?;
        bias.map(|bias| loss.next_bias(bias, &self.position_sums()?)).transpose()
    }

    fn lists(&self) -> Lists {
        Lists {
            queries: self.queries.ptr(),
            documents: self.documents.ptr(),
            keys: self.keys.ptr(),
            ranked: self.ranked.ptr(),
            totals: self.totals.ptr(),
            by_label: self.by_label.ptr(),
            ranks: self.ranks.ptr(),
        }
    }

    fn position_sums(&self) -> Result<Vec<PositionSums>> {
        let mut positions = vec![PositionDigits::zeroed(); self.by_position.len()];
        self.by_position.gpu().read(self.by_position.ptr(), &mut positions)?;
        Ok(positions.iter().map(|it| PositionSums { values: it.values.map(exact_sum), rows: it.rows as u64 }).collect())
    }
}

fn exact_sum(digits: [i64; DIGITS as usize]) -> ExactSum {
    // What the last bit of an `f32` stands for, less its stored exponent.
    const LAST_BIT: i32 = -150;
    let (finite, others) = digits.split_at(FINITE_DIGITS as usize);
    // Each half of a digit is exact as an `f64`.
    let halves = |(&digit, shift): (&i64, i32)| {
        [(digit & 0xffff_ffff, shift), (digit >> 32, shift + 32)].map(|(half, shift)| libm::scalbn(half as f64, shift))
    };
    let others = others.iter().zip([f64::INFINITY, f64::NEG_INFINITY, f64::NAN]).filter(|&(&count, _)| count > 0);
    finite.iter().zip((LAST_BIT..).step_by(DIGIT_BITS as usize)).flat_map(halves).chain(others.map(|it| it.1)).collect()
}

fn list_documents(loss: &RankLoss) -> Result<(Vec<Query>, Vec<Document>)> {
    let (targets, per_unit) = (&loss.rows.targets, loss.rows.weight_unit.recip());
    let (mut queries, mut documents) = (Vec::new(), try_with_capacity(targets.rows())?);
    for query in 0..loss.queries.len() {
        let (first, shares) = (documents.len(), &loss.shares[loss.queries.places(query..query + 1)]);
        let present = loss.queries.rows(query).enumerate().filter(|&(_, row)| targets.weight(row) > 0.0);
        documents.extend(present.map(|(index, row)| Document {
            row: row as u32,
            position: targets.positions.as_ref().map_or(index as u32, |given| given[row]),
            label: targets.labels[row],
            share: shares[index],
            weight: (targets.weight(row) * per_unit) as f32,
        }));
        if let count @ 1.. = (documents.len() - first) as u32 {
            try_push(&mut queries, Query { id: loss.queries.id(query), first: first as u32, count })?;
        }
    }
    Ok((queries, documents))
}

/// The order in which the documents draw their partners, which no score changes.
fn order_by_label(queries: &[Query], documents: &[Document]) -> Result<Vec<Peer>> {
    let mut all = try_with_capacity(documents.len())?;
    for &Query { first, count, .. } in queries {
        let key = |index: u32| (documents[(first + index) as usize].label.abs().to_bits(), index);
        let mut keys = Vec::from_iter((0..count).map(key));
        keys.sort_unstable();
        for run in keys.chunk_by(|a, b| a.0 == b.0) {
            let (first_peer, peers) = (all.len() as u32 - first, run.len() as u32);
            all.extend(run.iter().map(|&(_, index)| Peer { index, first_peer, peers }));
        }
    }
    Ok(all)
}
