//! What any work on an NVIDIA GPU needs: the driver, the compiler, memory and launches. It knows nothing of trees.
//!
//! Both libraries are loaded at first use, so nothing here is needed to build, or to run on the processor.

mod driver;
mod installations;
mod memory;
mod mirrored;
mod nvrtc;
mod parcel;
mod program;
mod shared;

pub(crate) use self::driver::Gpu;
pub use self::driver::find_device;
pub(crate) use self::memory::{Array, Ptr, Room};
pub(crate) use self::mirrored::Mirrored;
pub use self::nvrtc::Compiled;
pub(crate) use self::nvrtc::Target;
pub(crate) use self::parcel::Parcel;
pub(crate) use self::program::{Launcher, Part, Program};
pub(crate) use self::shared::{Kernel, Shared, declare_struct, device_code};
