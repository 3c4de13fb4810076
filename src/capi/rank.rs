//! `FerroQuery`, and the other pieces of LambdaRank.

use std::ffi::{c_char, c_int};

use super::border::{answer, borrow, create, fill, free, optional_slice, parse_params, slice, slice_mut};
use super::handles::FerroQuery;
use super::partitioner::FerroGradientPair;
use super::status::guard;
use crate::base::error::room_for;
use crate::{GradientPair, Ratios, map_prefix_sums, update_ratios};

/// Two documents of a query, with different labels.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FerroDocumentPair {
    /// The one with the better label.
    pub high: usize,
    /// The one with the worse.
    pub low: usize,
}

/// The state of Unbiased LambdaMART during a round. Each array has a value for each tracked position.
#[repr(C)]
pub struct FerroPositionRatios {
    /// The number of tracked positions.
    pub positions: usize,
    /// t+, by which a pair is divided for the position of its document with the better label.
    pub clicked: *const f64,
    /// t-, likewise for the worse.
    pub unclicked: *const f64,
    /// The sums from which t+ is re-estimated.
    pub clicked_costs: *mut f64,
    /// The sums from which t- is re-estimated.
    pub unclicked_costs: *mut f64,
}

/// Copies one query's `len` documents and ranks them by score. Documents are numbered in their given order.
///
/// `params` must name a ranking objective. If `positions` is NULL, each document's is its own number. `id` keys the
/// random draws.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_query_new(
    id: u64,
    labels: *const f32,
    scores: *const f64,
    positions: *const u32,
    len: usize,
    params: *const c_char,
    out: *mut *mut FerroQuery,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            let (labels, scores) = (slice(labels, len, "labels")?, slice(scores, len, "scores")?);
            FerroQuery::new(id, labels, scores, optional_slice(positions, len, "positions")?, &parse_params(params)?)
        })
    }
}

/// The document at each rank: by falling score, compared as 32-bit distances from the best. Ties keep their order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_query_order(
    query: *const FerroQuery,
    out: *mut usize,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill(&borrow(query, "query")?.order(), out, capacity, needed) })
}

/// By how much the objective's metric changes, up or down, if documents `a` and `b` swap ranks. Takes constant time.
///
/// That is the change of NDCG for rank_ndcg, whose ideal DCG is cut at `rank_truncation` under `rank_pairs=topk`; of
/// average precision for rank_map; and 1 for rank_pairwise. It is 0 if their labels are equal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_query_delta(query: *const FerroQuery, a: usize, b: usize, out: *mut f64) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || borrow(query, "query")?.delta(a, b)) }
}

/// The pairs that `round`, counted from 0, compares.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_query_pairs(
    query: *const FerroQuery,
    round: usize,
    out: *mut FerroDocumentPair,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let pairs =
            borrow(query, "query")?.pairs(round)?.into_iter().map(|[high, low]| FerroDocumentPair { high, low });
        fill(&Vec::from_iter(pairs), out, capacity, needed)
    })
}

/// Writes each document's gradient and hessian in `round`, before any weight.
///
/// Unless `ratios` is NULL, the pairs are corrected by it, and their costs are added to its sums.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_query_gradients(
    query: *const FerroQuery,
    round: usize,
    ratios: *const FerroPositionRatios,
    out: *mut FerroGradientPair,
    capacity: usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let (query, out) = (borrow(query, "query")?, slice_mut(out.cast::<GradientPair>(), capacity, "out")?);
        let (ratios, sums) = match optional_slice(ratios, 1, "ratios")? {
            Some([it]) => (
                Some(Ratios {
                    clicked: slice(it.clicked, it.positions, "clicked")?,
                    unclicked: slice(it.unclicked, it.positions, "unclicked")?,
                }),
                [
                    slice_mut(it.clicked_costs, it.positions, "clicked_costs")?,
                    slice_mut(it.unclicked_costs, it.positions, "unclicked_costs")?,
                ],
            ),
            _ => Default::default(),
        };
        let result = query.gradients(round, ratios)?;
        room_for(result.pairs.len(), out)?.copy_from_slice(&result.pairs);
        for (sums, costs) in sums.into_iter().zip([result.clicked_costs, result.unclicked_costs]) {
            sums.iter_mut().zip(costs).for_each(|(sum, cost)| *sum += cost);
        }
        Ok(())
    })
}

/// Frees the query.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_query_free(query: *mut FerroQuery) {
    // SAFETY: the rules.
    unsafe { free(query) }
}

/// For each of `len` ranks, writes the number of relevant documents up to it, and the sum of 1 / rank over those, with
/// ranks counted from 1. A document is relevant if its label is above 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_rank_map_prefix_sums(
    ranked_labels: *const f32,
    len: usize,
    relevant: *mut f64,
    reciprocal_ranks: *mut f64,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let sums = map_prefix_sums(slice(ranked_labels, len, "ranked_labels")?.iter().copied());
        let out =
            slice_mut(relevant, len, "relevant")?.iter_mut().zip(slice_mut(reciprocal_ranks, len, "reciprocal_ranks")?);
        out.zip(sums).for_each(|(out, sums)| (*out.0, *out.1) = sums);
        Ok(())
    })
}

/// Re-estimates t+ or t- from a round's costs: each of the `len` ratios becomes (its cost / the first position's) to
/// the power 1 / (1 + `norm`). If the first position's cost is below 1e-16, nothing changes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_rank_update_ratios(ratios: *mut f64, costs: *const f64, len: usize, norm: f64) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { update_ratios(slice_mut(ratios, len, "ratios")?, slice(costs, len, "costs")?, norm) })
}
