//! The structures of the Arrow C data and stream interfaces, and their life cycle.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::MaybeUninit;

use crate::{Error, Result};

#[repr(C)]
pub struct FerroArrowSchema {
    pub format: *const c_char,
    pub name: *const c_char,
    metadata: *const c_char,
    flags: i64,
    pub n_children: i64,
    pub children: *const *const Self,
    pub dictionary: *const Self,
    pub release: Option<unsafe extern "C" fn(*mut Self)>,
    private_data: *mut c_void,
}

#[repr(C)]
pub struct FerroArrowArray {
    pub length: i64,
    pub null_count: i64,
    pub offset: i64,
    pub n_buffers: i64,
    pub n_children: i64,
    pub buffers: *const *const u8,
    pub children: *const *const Self,
    pub dictionary: *const Self,
    pub release: Option<unsafe extern "C" fn(*mut Self)>,
    private_data: *mut c_void,
}

type Getter<T> = Option<unsafe extern "C" fn(*mut FerroArrowStream, *mut T) -> c_int>;

#[repr(C)]
pub struct FerroArrowStream {
    get_schema: Getter<FerroArrowSchema>,
    get_next: Getter<FerroArrowArray>,
    get_last_error: Option<unsafe extern "C" fn(*mut Self) -> *const c_char>,
    pub(super) release: Option<unsafe extern "C" fn(*mut Self)>,
    private_data: *mut c_void,
}

// Only those that a stream gives are ever held by value, and so released here.

impl Drop for FerroArrowSchema {
    fn drop(&mut self) {
        // SAFETY: the interface lets the holder move a structure and release it once.
        self.release.inspect(|release| unsafe { release(self) });
    }
}

impl Drop for FerroArrowArray {
    fn drop(&mut self) {
        // SAFETY: likewise.
        self.release.inspect(|release| unsafe { release(self) });
    }
}

// SAFETY: an exported array never changes, and the header says that any thread may release it.
unsafe impl Send for FerroArrowArray {}
// SAFETY: likewise.
unsafe impl Sync for FerroArrowArray {}

impl FerroArrowStream {
    /// The schema, and all the arrays that remain. The stream must follow the interface.
    pub(super) unsafe fn read(&mut self) -> Result<(FerroArrowSchema, Vec<FerroArrowArray>)> {
        // SAFETY: the same demands.
        let (schema, mut arrays) = (unsafe { self.get(self.get_schema)? }, Vec::new());
        loop {
            // SAFETY: the same demands.
            match unsafe { self.get(self.get_next)? } {
                end if end.release.is_none() => return Ok((schema, arrays)),
                array => crate::base::buffer::try_push(&mut arrays, array)?,
            }
        }
    }

    unsafe fn get<T>(&mut self, getter: Getter<T>) -> Result<T> {
        let (Some(getter), Some(last_error), Some(_)) = (getter, self.get_last_error, self.release) else {
            return Err(Error::Argument("`stream` has been released, or lacks a callback".into()));
        };
        let mut out = MaybeUninit::zeroed();
        // SAFETY: the stream follows the interface, in which a structure of zeros is one that has been released.
        unsafe {
            let code = getter(self, out.as_mut_ptr());
            if code == 0 {
                return Ok(out.assume_init());
            }
            let message = last_error(self);
            let cause = if message.is_null() { c"no reason was given" } else { CStr::from_ptr(message) };
            Err(Error::Data(format!("the Arrow stream failed with code {code}: {}", cause.to_string_lossy())))
        }
    }
}
