//! `FerroGraphTrainer`.

use std::ffi::{c_char, c_int};

use super::border::{answer, borrow, borrow_mut, create, fill, fill_text, free, parse_params, slot, text};
use super::curves::{FerroCurveInfo, curve_at};
use super::graph_nesting::nested_data;
use super::handles::{FerroCancelToken, FerroGraph, FerroGraphTrainer, FerroMatrix, FerroModule};
use super::module::flags;
use super::status::guard;
use super::stopping::stop_code;
use crate::graph::Trainer;

/// Readies the training of the graph's boosters and parameters, to lower the sum of all its losses. The data is as for
/// `ferro_graph_forward`, and docs/graph.md lists the keys of `params`.
///
/// The graph's modules are up to date after each round. After any other change to them, or an edit of the graph, the
/// trainer refuses to go on; a new one goes on from where they are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_trainer_new(
    graph: *mut FerroGraph,
    nesting: *const c_char,
    inputs: *const *const FerroMatrix,
    len: usize,
    params: *const c_char,
    out: *mut *mut FerroGraphTrainer,
) -> c_int {
    // SAFETY: the rules.
    unsafe {
        create(out, || {
            let graph = borrow(graph, "graph")?;
            let inputs = nested_data(nesting, inputs, len, "inputs", || graph.input_nesting())?;
            Trainer::new(graph, inputs, &parse_params(params)?)
        })
    }
}

/// Measures the `metrics` of `loss` after every round, on the rows or queries that `mask` selects. Sets are numbered from
/// 0 as they are added, which must be before the first round.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_trainer_add_validation(
    trainer: *mut FerroGraphTrainer,
    loss: *const FerroModule,
    mask: *const u8,
    len: usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow_mut(trainer, "trainer")?.add_validation(borrow(loss, "loss")?, &flags(mask, len)?) })
}

/// Lets `metric` on `set` decide the best round, and so early stopping, in place of the first metric on set 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_trainer_watch(
    trainer: *mut FerroGraphTrainer,
    set: usize,
    metric: *const c_char,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow_mut(trainer, "trainer")?.watch(set, text(metric, "metric")?) })
}

/// Makes the trainer obey `token`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_trainer_set_cancel_token(
    trainer: *mut FerroGraphTrainer,
    token: *const FerroCancelToken,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        borrow_mut(trainer, "trainer")?.set_cancel_token(borrow(token, "token")?.clone());
        Ok(())
    })
}

/// Trains `rounds` more rounds, or fewer if there comes to be a reason to stop. Stopping early rolls all the boosters and
/// parameters back to the best round. If a round fails, the rounds before it remain.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_trainer_train(trainer: *mut FerroGraphTrainer, rounds: usize) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow_mut(trainer, "trainer")?.train(rounds) })
}

/// Rolls all the boosters and parameters back to the best round. Training may go on from there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_trainer_keep_best(trainer: *mut FerroGraphTrainer) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow_mut(trainer, "trainer")?.keep_best() })
}

/// The number of this trainer's rounds that the graph has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_trainer_rounds(trainer: *const FerroGraphTrainer, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(trainer, "trainer")?.rounds())) }
}

/// The number of rounds after which the watched metric was best, or 0 if none has been measured.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_trainer_best_round(trainer: *const FerroGraphTrainer, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(trainer, "trainer")?.best_round().unwrap_or(0))) }
}

/// Why more training calls would do nothing: one of the FERRO_STOP_* codes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_trainer_stop_reason(trainer: *const FerroGraphTrainer, out: *mut c_int) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(stop_code(borrow(trainer, "trainer")?.stop_reason()))) }
}

/// The number of curves: one for each metric on each validation set, numbered from 0 by set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_trainer_curves(trainer: *const FerroGraphTrainer, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(trainer, "trainer")?.curves().len())) }
}

/// The set and the direction of `curve`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_trainer_curve_info(
    trainer: *const FerroGraphTrainer,
    curve: usize,
    out: *mut FerroCurveInfo,
) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || curve_at(borrow(trainer, "trainer")?.curves(), curve).map(FerroCurveInfo::of)) }
}

/// The name of the metric of `curve`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_trainer_curve_metric(
    trainer: *const FerroGraphTrainer,
    curve: usize,
    out: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        fill_text(&curve_at(borrow(trainer, "trainer")?.curves(), curve)?.metric, out, capacity, needed)
    })
}

/// The value of `curve` after each round. Rounds that were rolled back stay in it until training goes on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_trainer_curve_values(
    trainer: *const FerroGraphTrainer,
    curve: usize,
    out: *mut f64,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill(&curve_at(borrow(trainer, "trainer")?.curves(), curve)?.values, out, capacity, needed) })
}

/// The gradients and hessians, rows by outputs, that the next round would grow the trees of `booster` on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_trainer_derivatives(
    trainer: *mut FerroGraphTrainer,
    booster: *const FerroModule,
    gradients: *mut *mut FerroMatrix,
    hessians: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let outs = [slot(gradients, "gradients")?, slot(hessians, "hessians")?];
        for (out, matrix) in
            outs.into_iter().zip(borrow_mut(trainer, "trainer")?.derivatives(borrow(booster, "booster")?)?)
        {
            out.write(Box::into_raw(Box::new(matrix)));
        }
        Ok(())
    })
}

/// Frees the trainer. The graph keeps what it has learnt.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_graph_trainer_free(trainer: *mut FerroGraphTrainer) {
    // SAFETY: the rules.
    unsafe { free(trainer) }
}
