//! The border with the CUDA driver.

use std::ffi::{CString, c_void};
use std::sync::OnceLock;

use bytemuck::Pod;
use cudarc::driver::result::{self, DriverError, device, module, primary_ctx, stream};
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUresult};

use super::nvrtc::Nvrtc;
use super::{Kernel, Ptr, Target};
use crate::base::error::ensure;
use crate::{Error, Result};

/// Volta, whose threads can wait for each other within a warp.
const LEAST_ARCHITECTURE: i32 = 70;

/// The first device that the process can see. All its work goes through one stream, and so runs in order.
pub(crate) struct Gpu {
    context: sys::CUcontext,
    stream: sys::CUstream,
    pub target: Target,
    pub multiprocessors: usize,
}

/// A kernel that is loaded for good.
#[derive(Clone, Copy)]
pub(super) struct Function(sys::CUfunction);

// SAFETY: the driver lets any threads use its handles at once, and these are never destroyed.
unsafe impl Send for Gpu {}
// SAFETY: as above.
unsafe impl Sync for Gpu {}
// SAFETY: as above.
unsafe impl Send for Function {}
// SAFETY: as above.
unsafe impl Sync for Function {}

/// Says why there is no GPU to use, if there is none: first for want of a driver, and then of a device.
pub fn find_device() -> Result<()> {
    let lacking = |what: String| Error::Unsupported(format!("device=cuda {what}"));
    // SAFETY: loading the driver runs only its own initialisers.
    if !unsafe { sys::is_culib_present() } {
        return Err(lacking("needs NVIDIA's driver, but libcuda.so.1 was not found".into()));
    }
    match result::init().and_then(|()| device::get_count()) {
        Ok(0) | Err(DriverError(CUresult::CUDA_ERROR_NO_DEVICE)) => Err(lacking("found no CUDA device".into())),
        Ok(_) => Ok(()),
        Err(cause) => Err(lacking(format!("can't start NVIDIA's driver: {}", describe(cause)))),
    }
}

impl Gpu {
    /// The device, once it and NVRTC are known to be there.
    pub fn get() -> Result<&'static Self> {
        static GPU: OnceLock<Gpu> = OnceLock::new();
        let gpu = match GPU.get() {
            Some(gpu) => gpu,
            None => find_device().and_then(|()| Self::open()).map(|gpu| GPU.get_or_init(|| gpu))?,
        };
        Nvrtc::get(gpu.target).map(|_| gpu)
    }

    fn open() -> Result<Self> {
        let device = device::get(0).map_err(failed("to open the device"))?;
        // SAFETY: `device` came from the driver.
        let ask = |attribute| unsafe { device::get_attribute(device, attribute) }.map_err(failed("to describe itself"));
        let major = ask(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = ask(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        let architecture = 10 * major + minor;
        ensure!(
            architecture >= LEAST_ARCHITECTURE,
            Unsupported,
            "device=cuda needs compute capability 7.0 or more, but the device has {major}.{minor}"
        );
        let multiprocessors = ask(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as usize;
        // SAFETY: `device` came from the driver.
        let context = unsafe { primary_ctx::retain(device) }.map_err(failed("to make a context"))?;
        let mut version = 0;
        // SAFETY: it writes one number.
        unsafe { sys::cuDriverGetVersion(&mut version) }.result().map_err(failed("to give its version"))?;
        let target = Target { architecture, major_version: version / 1000 };
        let gpu = Self { context, stream: stream::null(), target, multiprocessors };
        let stream = gpu.within("to make a stream", || stream::create(stream::StreamKind::NonBlocking))?;
        Ok(Self { stream, ..gpu })
    }

    /// Makes `call` in our context, and leaves the thread with the one that its owner chose.
    fn within<T>(&self, action: &str, call: impl FnOnce() -> std::result::Result<T, DriverError>) -> Result<T> {
        // SAFETY: the context is never released.
        unsafe { sys::cuCtxPushCurrent_v2(self.context) }.result().map_err(failed(action))?;
        let (outcome, mut ours) = (call(), std::ptr::null_mut());
        // SAFETY: it writes one handle.
        let restored = unsafe { sys::cuCtxPopCurrent_v2(&mut ours) }.result();
        outcome.and_then(|value| restored.map(|()| value)).map_err(failed(action))
    }

    /// The address of `bytes` with any contents, which must be more than 0, or `None` if there is no room.
    pub(super) fn allocate(&self, bytes: usize) -> Result<Option<u64>> {
        // SAFETY: the host never dereferences a device's address.
        self.within("to allocate", || match unsafe { result::malloc_sync(bytes) } {
            Err(DriverError(CUresult::CUDA_ERROR_OUT_OF_MEMORY)) => Ok(None),
            outcome => outcome.map(Some),
        })
    }

    /// Waits, as a queued kernel may still be using it.
    pub(super) fn free(&self, address: u64) -> Result<()> {
        // SAFETY: the stream is ours, and the driver checks the address.
        self.within("to free memory", || unsafe { stream::synchronize(self.stream).and(result::free_sync(address)) })
    }

    pub(super) fn free_bytes(&self) -> Result<usize> {
        self.within("to report its memory", || result::mem_get_info().map(|(free, _)| free))
    }

    /// Waits for all that is queued, and copies to the device.
    pub fn write<T: Pod>(&self, to: Ptr<T>, values: &[T]) -> Result<()> {
        if values.is_empty() {
            return Ok(());
        }
        // SAFETY: `values` are borrowed until the copy has ended.
        self.within("to take data", || unsafe {
            result::memcpy_htod_async(to.address(), values, self.stream).and(stream::synchronize(self.stream))
        })
    }

    /// Waits for all that is queued, and copies from the device.
    pub fn read<T: Pod>(&self, from: Ptr<T>, out: &mut [T]) -> Result<()> {
        if out.is_empty() {
            return Ok(());
        }
        // SAFETY: `out` is borrowed until the copy has ended, and any bytes make a `T`.
        self.within("in its work", || unsafe {
            result::memcpy_dtoh_async(out, from.address(), self.stream).and(stream::synchronize(self.stream))
        })
    }

    pub fn read_one<T: Pod>(&self, from: Ptr<T>) -> Result<T> {
        let mut value = T::zeroed();
        self.read(from, std::slice::from_mut(&mut value)).map(|()| value)
    }

    /// Queues the zeroing of `len` elements, which must be more than 0.
    pub fn clear<T>(&self, start: Ptr<T>, len: usize) -> Result<()> {
        let bytes = len * size_of::<T>();
        // SAFETY: it touches only the device's memory.
        self.within("to clear memory", || unsafe { result::memset_d8_async(start.address(), 0, bytes, self.stream) })
    }

    /// Loads what NVRTC made, and finds the kernels with these `names`.
    pub(super) fn load(&self, image: &[u8], names: &[&str]) -> Result<Vec<Function>> {
        let names = names.iter().map(|&name| CString::new(name).expect("a kernel's name is an identifier"));
        // SAFETY: the image is a whole cubin, or PTX with its terminator, and the module is never unloaded.
        self.within("to load the kernels", || unsafe {
            let module = module::load_data(image.as_ptr().cast())?;
            names.map(|name| module::get_function(module, name).map(Function)).collect()
        })
    }

    /// Queues `function`, which must be the kernel that takes a `K`.
    pub(super) fn launch<K: Kernel>(&self, function: Function, [blocks, threads]: [u32; 2], mut args: K) -> Result<()> {
        let mut parameters = [(&raw mut args).cast::<c_void>()];
        // SAFETY: the kernel's one parameter is declared from `K`, and is copied before the call returns. The kernel
        // itself can reach only the device's memory.
        self.within(K::LAUNCHING, || unsafe {
            result::launch_kernel(function.0, (blocks, 1, 1), (threads, 1, 1), 0, self.stream, &mut parameters)
        })
    }
}

fn failed(action: &str) -> impl Fn(DriverError) -> Error {
    move |cause| Error::Resources(format!("the GPU failed {action}: {}", describe(cause)))
}

fn describe(cause: DriverError) -> String {
    let words = cause.error_string().map(|words| words.to_string_lossy()).unwrap_or_default();
    format!("{words} (CUDA error {})", cause.0 as u32)
}
