//! `FerroModule`: the built-in modules, and what every module has.

use std::ffi::{c_char, c_int};

use super::border::{answer, borrow, borrow_optional, create, fill_text, free, parse_params, slice, text};
use super::handles::{FerroGraph, FerroMatrix, FerroModel, FerroModule};
use super::status::guard;
use crate::base::buffer::try_collect;
use crate::graph::{Module, Parameter};
use crate::{Error, Result};

/// A node that gives its data, unchanged. docs/graph.md describes modules and graphs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_input(out: *mut *mut FerroModule) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Ok(Module::input())) }
}

/// Trees on its one input: for each row, `starting_score` plus the sum of the trees, in `outputs` columns. It takes the
/// parameters of binning and of trees. With `hessian=one`, every row has a hessian of 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_booster(params: *const c_char, out: *mut *mut FerroModule) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Module::booster(&parse_params(params)?)) }
}

/// A booster that gives the raw scores of `model`. Unless it is frozen, training adds to its trees.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_booster_from_model(
    model: *const FerroModel,
    params: *const c_char,
    out: *mut *mut FerroModule,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Module::booster_from_model(borrow(model, "model")?, &parse_params(params)?)) }
}

/// X * `weights` + `bias`, where X may be sparse. The bias is one row, and starts as 0 if it is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_linear(
    weights: *const FerroMatrix,
    bias: *const FerroMatrix,
    out: *mut *mut FerroModule,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Module::linear(borrow(weights, "weights")?, borrow_optional(bias, "bias")?)) }
}

/// A function of each value: "relu", "tanh", "sigmoid", "softplus" or "exp".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_activation(name: *const c_char, out: *mut *mut FerroModule) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || text(name, "name")?.parse().map(Module::activation)) }
}

/// The sum of two or more inputs of one shape.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_add(out: *mut *mut FerroModule) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Ok(Module::add())) }
}

/// The product, value by value, of two or more inputs of one shape.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_mul(out: *mut *mut FerroModule) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Ok(Module::mul())) }
}

/// The columns of its inputs, side by side.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_concat(out: *mut *mut FerroModule) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Ok(Module::concat())) }
}

/// One column: the inner product of each row of one input with that row of another.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_dot(out: *mut *mut FerroModule) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Ok(Module::dot())) }
}

/// The rows of its first input that its second, one column of whole numbers, lists.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_gather(out: *mut *mut FerroModule) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Ok(Module::gather())) }
}

/// From inputs X and S: Z = X, and then `steps` times Z = (1 - alpha) * S * Z + alpha * X. S need not be square if there
/// is one step and `alpha` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_propagate(steps: usize, alpha: f64, out: *mut *mut FerroModule) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Module::propagate(steps, alpha)) }
}

/// The summed loss of its first input, the raw scores, against its second, the labels, as a 1 x 1 value. It takes
/// `objective` and that objective's parameters, `metrics` and `seed`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_loss(params: *const c_char, out: *mut *mut FerroModule) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Module::loss(&parse_params(params)?)) }
}

/// A loss on two columns of scores: the mean and the log variance of a normal distribution.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_gaussian_nll(out: *mut *mut FerroModule) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || Ok(Module::gaussian_nll())) }
}

/// Another handle to the same module. A module lives as long as any handle or graph holds it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_clone(module: *const FerroModule, out: *mut *mut FerroModule) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(module, "module").cloned()) }
}

/// A number that no other module of this process has, by which to tell whether two handles are of one module.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_id(module: *const FerroModule, out: *mut u64) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(module, "module")?.id())) }
}

/// What it is: "linear", "tanh", "booster", "graph", a loss's objective, the name of your own type, and so on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_kind(
    module: *const FerroModule,
    out: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill_text(borrow(module, "module")?.kind(), out, capacity, needed) })
}

/// Its name, or "".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_name(
    module: *const FerroModule,
    out: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { fill_text(&borrow(module, "module")?.name(), out, capacity, needed) })
}

/// Names it, for messages, pictures and `ferro_graph_find`: at most 256 bytes, with no control characters.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_set_name(module: *mut FerroModule, name: *const c_char) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow(module, "module")?.set_name(text(name, "name")?) })
}

/// Unless `frozen` is 0, training and backward leave its trees and parameters alone, and those of the modules that are
/// now within it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_set_frozen(module: *mut FerroModule, frozen: c_int) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow(module, "module")?.set_frozen(frozen != 0) })
}

/// 1 if it is frozen; else 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_is_frozen(module: *const FerroModule, out: *mut c_int) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(module, "module")?.is_frozen().into())) }
}

/// A snapshot of a booster's trees, as a model that predicts the node's output.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_model(module: *const FerroModule, out: *mut *mut FerroModel) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(module, "module")?.model()) }
}

fn parameter_of(module: &Module, parameter: usize) -> Result<Parameter> {
    let all = module.parameters()?;
    all.get(parameter)
        .cloned()
        .ok_or_else(|| Error::Argument(format!("there is no parameter {parameter}, of {}", all.len())))
}

/// The number of its parameters, frozen or not. A linear module has its weights and then its bias. A graph has those of
/// its nodes, once each and in the order of registration.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_parameter_count(module: *const FerroModule, out: *mut usize) -> c_int {
    // SAFETY: the rules.
    unsafe { answer(out, || Ok(borrow(module, "module")?.parameters()?.len())) }
}

/// A copy of a parameter's values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_parameter(
    module: *const FerroModule,
    parameter: usize,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || parameter_of(borrow(module, "module")?, parameter)?.values()) }
}

/// The sum of the gradients that backward has given a parameter since `ferro_module_zero_grad`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_parameter_gradient(
    module: *const FerroModule,
    parameter: usize,
    out: *mut *mut FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || parameter_of(borrow(module, "module")?, parameter)?.gradient()) }
}

/// Replaces a parameter's values by others of the same shape.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_set_parameter(
    module: *mut FerroModule,
    parameter: usize,
    values: *const FerroMatrix,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { parameter_of(borrow(module, "module")?, parameter)?.set_values(borrow(values, "values")?) })
}

/// Sets the gradient of each of its parameters to 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_zero_grad(module: *mut FerroModule) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow(module, "module")?.zero_grad() })
}

/// The flags of a C mask.
pub(super) unsafe fn flags(mask: *const u8, len: usize) -> Result<Vec<bool>> {
    // SAFETY: the same demands.
    try_collect(unsafe { slice(mask, len, "mask")? }.iter().map(|&flag| flag != 0))
}

/// Gives a loss a flag for each row or, if it ranks, for each query in increasing order of id. Those that are 0 weigh 0,
/// and their labels are never read.
///
/// Here and in the next three, a `len` of 0 removes what was set. None of the four is saved, so a loss that is loaded
/// refuses to train until those that it had are set or removed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_set_mask(module: *mut FerroModule, mask: *const u8, len: usize) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow(module, "module")?.set_mask(&flags(mask, len)?) })
}

/// Gives a loss a weight for each row, which must be finite and not negative.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_set_weights(module: *mut FerroModule, weights: *const f32, len: usize) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow(module, "module")?.set_weights(slice(weights, len, "weights")?) })
}

/// Gives a loss each row's query id. A query's rows may lie anywhere.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_set_query_ids(module: *mut FerroModule, ids: *const u64, len: usize) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow(module, "module")?.set_query_ids(slice(ids, len, "ids")?) })
}

/// Tells a loss where each row was shown, from 0, for `debias`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_set_positions(
    module: *mut FerroModule,
    positions: *const u32,
    len: usize,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe { borrow(module, "module")?.set_positions(slice(positions, len, "positions")?) })
}

/// A handle to the graph that the module is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_as_graph(module: *const FerroModule, out: *mut *mut FerroGraph) -> c_int {
    // SAFETY: the rules.
    unsafe { create(out, || borrow(module, "module")?.as_graph()) }
}

/// Frees the handle. Graphs that hold the module keep it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_free(module: *mut FerroModule) {
    // SAFETY: the rules.
    unsafe { free(module) }
}
