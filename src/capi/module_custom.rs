//! Modules that are defined by C callbacks.

use std::ffi::{c_char, c_int, c_void};
use std::ops::RangeInclusive;
use std::ptr::null_mut;

use ndarray::{ArrayView2, ArrayViewMut2};

use super::border::{borrow, borrow_each, check_pointer, slice, slot, text};
use super::custom::required;
use super::handles::{FerroMatrix, FerroModule};
use super::status::guard;
use crate::base::buffer::try_collect;
use crate::base::error::ensure;
use crate::graph::{Call, Module, ModuleTypes, Operation, Wanted};
use crate::{Error, Result};

/// Row-major values that a callback is lent until it returns.
#[repr(C)]
pub struct FerroArray {
    /// NULL if the array is not there or not wanted.
    pub values: *mut f64,
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub cols: usize,
}

/// What your own module is applied to. Only `forward` may write to any of it, and only to the output's values.
#[repr(C)]
pub struct FerroModuleCall {
    /// The bytes of this struct, to which a later release may add fields.
    pub size: usize,
    /// In the order of its edges. A sparse input is made dense.
    pub inputs: *const FerroArray,
    /// The number of inputs.
    pub input_count: usize,
    /// The library keeps them, and so trains, saves and rolls them back.
    pub parameters: *const FerroArray,
    /// The number of parameters.
    pub parameter_count: usize,
    /// Not there in `output_shape`.
    pub output: FerroArray,
}

/// A type of module of your own. J stands for its Jacobian with respect to one input, and |J| for the magnitudes of that.
///
/// The callbacks run on the thread that called the graph, and so on several at once if several call
/// `ferro_graph_predict`. They must not throw or jump out. They return 0, or anything else to fail the call with
/// FERRO_ERROR_CALLBACK. What they write starts as 0. Those from `destroy` on may be NULL.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FerroModuleType {
    /// sizeof(FerroModuleType).
    pub size: usize,
    /// Names it in messages, pictures and saved graphs.
    pub name: *const c_char,
    /// The fewest inputs that it takes, at least 1.
    pub min_inputs: usize,
    /// The most.
    pub max_inputs: usize,
    /// Bit i is set if input i gets no gradient, as indices and labels don't.
    pub constant_inputs: u64,
    /// Writes the rows and then the columns of the output.
    pub output_shape:
        Option<unsafe extern "C" fn(user_data: *mut c_void, call: *const FerroModuleCall, shape: *mut usize) -> c_int>,
    /// Writes the output.
    pub forward: Option<unsafe extern "C" fn(user_data: *mut c_void, call: *const FerroModuleCall) -> c_int>,
    /// Writes J transposed times `gradient`, which is shaped like the output, for each input and parameter that is wanted.
    pub backward: Option<
        unsafe extern "C" fn(
            user_data: *mut c_void,
            call: *const FerroModuleCall,
            gradient: *const f64,
            input_gradients: *const FerroArray,
            parameter_gradients: *const FerroArray,
        ) -> c_int,
    >,
    /// Called once, when no handle or graph holds the module any more, or at once if making it fails.
    pub destroy: Option<unsafe extern "C" fn(user_data: *mut c_void)>,
    /// Writes the sum over the inputs of |J| times that input's reach, where one that is not there is 0.
    pub abs_forward: Option<
        unsafe extern "C" fn(
            user_data: *mut c_void,
            call: *const FerroModuleCall,
            input_reaches: *const FerroArray,
            reach: *mut f64,
        ) -> c_int,
    >,
    /// Writes |J| transposed times `curvature` for each input that is wanted. Give both `abs_` callbacks or neither.
    pub abs_backward: Option<
        unsafe extern "C" fn(
            user_data: *mut c_void,
            call: *const FerroModuleCall,
            curvature: *const f64,
            input_curvatures: *const FerroArray,
        ) -> c_int,
    >,
    /// Writes the number of bytes that `load` needs to `needed`, and if `capacity` is enough, the bytes to `out`.
    pub save: Option<
        unsafe extern "C" fn(user_data: *mut c_void, out: *mut u8, capacity: usize, needed: *mut usize) -> c_int,
    >,
    /// Makes the user data of a module from what `save` wrote. If it fails, `destroy` is not called.
    pub load: Option<
        unsafe extern "C" fn(context: *mut c_void, bytes: *const u8, len: usize, user_data: *mut *mut c_void) -> c_int,
    >,
    /// For `load`.
    pub context: *mut c_void,
}

struct Callbacks {
    table: FerroModuleType,
    name: String,
    user_data: *mut c_void,
}

// SAFETY: the pointers are only handed back to the caller, who is told on which threads.
unsafe impl Send for Callbacks {}
// SAFETY: likewise.
unsafe impl Sync for Callbacks {}

impl Drop for Callbacks {
    fn drop(&mut self) {
        if let Some(destroy) = self.table.destroy {
            // SAFETY: the caller vouches for the callback.
            unsafe { destroy(self.user_data) }
        }
    }
}

/// A copy of the caller's table, if it has the size of ours.
unsafe fn read_table(table: *const FerroModuleType, name: &str) -> Result<FerroModuleType> {
    check_pointer(table, name)?;
    // SAFETY: by the rules the table is live, and a table of any version starts with its size.
    let (size, ours) = (unsafe { table.cast::<usize>().read() }, size_of::<FerroModuleType>());
    ensure!(size == ours, Argument, "the `size` of `{name}` is {size}, but sizeof(FerroModuleType) is {ours}");
    // SAFETY: it has that size.
    unsafe { borrow(table, name) }.copied()
}

/// The type's name, once the table is known to be usable.
unsafe fn check_table(table: &FerroModuleType) -> Result<String> {
    required(table.output_shape, "output_shape")?;
    required(table.forward, "forward")?;
    required(table.backward, "backward")?;
    let is_paired = table.abs_forward.is_some() == table.abs_backward.is_some();
    ensure!(is_paired, Argument, "give both `abs_forward` and `abs_backward`, or neither");
    // SAFETY: the same demands.
    unsafe { text(table.name, "name") }.map(String::from)
}

fn check_status(status: c_int, callback: &str) -> Result<()> {
    ensure!(status == 0, Callback, "its `{callback}` callback returned {status}");
    Ok(())
}

fn present<F>(callback: Option<F>, name: &str) -> Result<F> {
    callback.ok_or_else(|| Error::Unsupported(format!("its type has no `{name}` callback")))
}

impl FerroArray {
    const ABSENT: Self = Self { values: null_mut(), rows: 0, cols: 0 };

    fn to_read(values: ArrayView2<f64>) -> Self {
        Self { values: values.as_ptr().cast_mut(), rows: values.nrows(), cols: values.ncols() }
    }

    fn to_write(values: &mut ArrayViewMut2<f64>) -> Self {
        Self { values: values.as_mut_ptr(), rows: values.nrows(), cols: values.ncols() }
    }

    fn each_to_write(wanted: Wanted) -> Vec<Self> {
        wanted.iter_mut().map(|values| values.as_mut().map_or(Self::ABSENT, Self::to_write)).collect()
    }
}

/// Gives `callback` the C form of `call`, and turns its status into an error.
fn call_with(
    call: &Call,
    output: FerroArray,
    name: &str,
    callback: impl FnOnce(&FerroModuleCall) -> c_int,
) -> Result<()> {
    let inputs: Vec<_> = (0..call.inputs()).map(|at| call.input(at).map(FerroArray::to_read)).collect::<Result<_>>()?;
    let parameters = Vec::from_iter((0..call.parameters()).map(|at| FerroArray::to_read(call.parameter(at))));
    let (input_count, parameter_count) = (inputs.len(), parameters.len());
    let call = FerroModuleCall {
        size: size_of::<FerroModuleCall>(),
        inputs: inputs.as_ptr(),
        input_count,
        parameters: parameters.as_ptr(),
        parameter_count,
        output,
    };
    check_status(callback(&call), name)
}

impl Operation for Callbacks {
    fn type_name(&self) -> &str {
        &self.name
    }

    fn inputs(&self) -> RangeInclusive<usize> {
        self.table.min_inputs..=self.table.max_inputs
    }

    fn is_constant(&self, input: usize) -> bool {
        input < u64::BITS as usize && self.table.constant_inputs >> input & 1 == 1
    }

    fn output_shape(&self, call: &Call) -> Result<[usize; 2]> {
        let (callback, mut shape) = (present(self.table.output_shape, "output_shape")?, [0; 2]);
        // SAFETY: the caller vouches for the callback, and there is room for both numbers.
        call_with(call, FerroArray::ABSENT, "output_shape", |call| unsafe {
            callback(self.user_data, call, shape.as_mut_ptr())
        })?;
        Ok(shape)
    }

    fn forward(&self, call: &Call, mut output: ArrayViewMut2<f64>) -> Result<()> {
        let callback = present(self.table.forward, "forward")?;
        // SAFETY: the caller vouches for the callback, and a graph's arrays are row-major.
        call_with(call, FerroArray::to_write(&mut output), "forward", |call| unsafe { callback(self.user_data, call) })
    }

    fn backward(&self, call: &Call, gradient: ArrayView2<f64>, inputs: Wanted, parameters: Wanted) -> Result<()> {
        let (callback, output) = (present(self.table.backward, "backward")?, FerroArray::to_read(call.output()?));
        let (inputs, parameters) = (FerroArray::each_to_write(inputs), FerroArray::each_to_write(parameters));
        // SAFETY: likewise.
        call_with(call, output, "backward", |call| unsafe {
            callback(self.user_data, call, gradient.as_ptr(), inputs.as_ptr(), parameters.as_ptr())
        })
    }

    fn has_abs(&self) -> bool {
        self.table.abs_forward.is_some()
    }

    fn abs_forward(
        &self,
        call: &Call,
        reaches: &[Option<ArrayView2<f64>>],
        mut reach: ArrayViewMut2<f64>,
    ) -> Result<()> {
        let (callback, output) = (present(self.table.abs_forward, "abs_forward")?, FerroArray::to_read(call.output()?));
        let reaches = Vec::from_iter(reaches.iter().map(|it| it.map_or(FerroArray::ABSENT, FerroArray::to_read)));
        // SAFETY: likewise.
        call_with(call, output, "abs_forward", |call| unsafe {
            callback(self.user_data, call, reaches.as_ptr(), reach.as_mut_ptr())
        })
    }

    fn abs_backward(&self, call: &Call, curvature: ArrayView2<f64>, inputs: Wanted) -> Result<()> {
        let (callback, inputs) = (present(self.table.abs_backward, "abs_backward")?, FerroArray::each_to_write(inputs));
        // SAFETY: likewise.
        call_with(call, FerroArray::to_read(call.output()?), "abs_backward", |call| unsafe {
            callback(self.user_data, call, curvature.as_ptr(), inputs.as_ptr())
        })
    }

    fn save(&self) -> Result<Vec<u8>> {
        let (callback, mut needed) = (present(self.table.save, "save")?, 0);
        // SAFETY: the caller vouches for the callback, which is told that there is no room.
        check_status(unsafe { callback(self.user_data, null_mut(), 0, &raw mut needed) }, "save")?;
        let mut bytes = try_collect(std::iter::repeat_n(0, needed))?;
        // SAFETY: likewise, and it is told how much there is.
        check_status(unsafe { callback(self.user_data, bytes.as_mut_ptr(), bytes.len(), &raw mut needed) }, "save")?;
        ensure!(needed == bytes.len(), Callback, "its `save` callback needed {} bytes, and then {needed}", bytes.len());
        Ok(bytes)
    }
}

/// The loaders of an array of tables.
pub(super) unsafe fn module_types(types: *const *const FerroModuleType, len: usize) -> Result<ModuleTypes<'static>> {
    let mut all = ModuleTypes::default();
    // SAFETY: the same demands.
    for (at, &table) in unsafe { slice(types, len, "types")? }.iter().enumerate() {
        // SAFETY: the same demands.
        let (table, name) =
            unsafe { read_table(table, &format!("types[{at}]")).and_then(|it| Ok((it, check_table(&it)?)))? };
        all.register(&name.clone(), move |bytes| {
            let (load, mut user_data) = (present(table.load, "load")?, null_mut());
            // SAFETY: the caller vouches for the callback.
            check_status(unsafe { load(table.context, bytes.as_ptr(), bytes.len(), &raw mut user_data) }, "load")?;
            Ok(Box::new(Callbacks { table, name: name.clone(), user_data }))
        })?;
    }
    Ok(all)
}

/// A module of your own `type`, which is copied. Its parameters start as copies of `parameters`.
///
/// Unless `type` is NULL or has the wrong size, `destroy` is called once with `user_data`, even if this call fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferro_module_custom(
    r#type: *const FerroModuleType,
    user_data: *mut c_void,
    parameters: *const *const FerroMatrix,
    len: usize,
    out: *mut *mut FerroModule,
) -> c_int {
    // SAFETY: the rules.
    guard(|| unsafe {
        let mut callbacks = Box::new(Callbacks { table: read_table(r#type, "type")?, name: String::new(), user_data });
        callbacks.name = check_table(&callbacks.table)?;
        let (out, parameters) = (slot(out, "out")?, borrow_each(parameters, len, "parameters")?);
        out.write(Box::into_raw(Box::new(Module::custom(callbacks, &parameters)?)));
        Ok(())
    })
}
