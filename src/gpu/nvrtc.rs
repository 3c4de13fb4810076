//! The border with NVIDIA's run-time compiler.
//!
//! Its functions are taken from the very library that was chosen. cudarc would take them from the first on the loader's
//! path, which may be too new for the driver or the device.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use libloading::Library;

use super::installations::candidates;
use crate::base::error::ensure;
use crate::{Error, Result};

const OLDEST_MAJOR_VERSION: c_int = 12;
/// Every operation is rounded as IEEE 754 says, as on the processor.
const OPTIONS: [&CStr; 5] = [c"--std=c++17", c"--fmad=false", c"--ftz=false", c"--prec-div=true", c"--prec-sqrt=true"];

type Program = *mut c_void;

/// What NVRTC makes of a program.
pub struct Compiled {
    /// The portable assembly, with its terminator.
    pub ptx: Vec<u8>,
    /// The machine code. Empty for a device that is newer than the compiler, whose driver translates the assembly.
    pub cubin: Vec<u8>,
    /// Any warnings.
    pub log: String,
}

/// What the code must run on.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    /// A compute capability, such as 90 for 9.0.
    pub architecture: c_int,
    /// That of the driver's CUDA, which can't load what a later compiler makes.
    pub major_version: c_int,
}

pub(super) struct Nvrtc {
    library: Library,
    architectures: Vec<c_int>,
}

/// Calls a function of `$library`, whose parameters must have these types, and checks its status.
macro_rules! call {
    ($library:expr, $name:expr, $($argument:expr => $kind:ty),*) => {
        $library
            .get::<unsafe extern "C" fn($($kind),*) -> c_int>($name)
            .map_err(|_| Error::Unsupported(format!("NVRTC lacks {}", $name)))
            .and_then(|function| check($name, function($($argument),*)))
    };
}

fn check(function: &str, status: c_int) -> Result<()> {
    ensure!(status == 0, Resources, "{function} failed with NVRTC error {status}");
    Ok(())
}

impl Nvrtc {
    /// The first installation that suits the first `target` that is asked for. It stays loaded for good.
    pub fn get(target: Target) -> Result<&'static Self> {
        static CHOSEN: OnceLock<Nvrtc> = OnceLock::new();
        if let Some(chosen) = CHOSEN.get() {
            return Ok(chosen);
        }
        let ((paths, places), mut unsuited) = (candidates(), String::new());
        for path in paths {
            // SAFETY: loading NVRTC runs only its own initialisers.
            match unsafe { Library::new(&path) }.map(|library| Self::if_suited(library, target)) {
                Ok(Ok(suited)) => return Ok(CHOSEN.get_or_init(|| suited)),
                Ok(Err(fault)) => unsuited += &format!(" ({}: {fault})", path.display()),
                Err(_) => {}
            }
        }
        Err(Error::Unsupported(format!(
            "device=cuda needs NVRTC, but found no usable libnvrtc.so {places}{unsuited}. Install it with \
             `pip install nvidia-cuda-nvrtc-cu12`, or set FERRO_NVRTC to its folder"
        )))
    }

    fn if_suited(library: Library, Target { architecture, major_version }: Target) -> Result<Self> {
        let (mut major, mut minor, mut count) = (0, 0, 0);
        // SAFETY: the types are those of nvrtc.h.
        unsafe { call!(library, "nvrtcVersion", &mut major => *mut c_int, &mut minor => *mut c_int) }?;
        ensure!(major >= OLDEST_MAJOR_VERSION, Unsupported, "version {major} is older than {OLDEST_MAJOR_VERSION}");
        ensure!(major <= major_version, Unsupported, "version {major} is newer than the driver's {major_version}");
        // SAFETY: likewise, and the list has the length that NVRTC asked for.
        let architectures = unsafe {
            call!(library, "nvrtcGetNumSupportedArchs", &mut count => *mut c_int)?;
            let mut known = vec![0; count as usize];
            call!(library, "nvrtcGetSupportedArchs", known.as_mut_ptr() => *mut c_int).map(|()| known)
        }?;
        let nvrtc = Self { library, architectures };
        nvrtc.option_for(architecture).map(|_| nvrtc)
    }

    /// It asks for machine code if possible, as a driver can't read the assembly of even a slightly later NVRTC.
    fn option_for(&self, architecture: c_int) -> Result<CString> {
        let nearest = self.architectures.iter().copied().filter(|&known| known <= architecture).max();
        let nearest = nearest.ok_or_else(|| Error::Unsupported(format!("it is too new for sm_{architecture}")))?;
        let kind = if nearest == architecture { "sm" } else { "compute" };
        Ok(CString::new(format!("--gpu-architecture={kind}_{nearest}")).expect("it has no NUL"))
    }

    pub fn compile(&self, source: &str, architecture: c_int) -> Result<Compiled> {
        let (source, target) = (CString::new(source).expect("the kernels have no NUL"), self.option_for(architecture)?);
        let (options, mut program) =
            (Vec::from_iter(OPTIONS.iter().chain([&&*target]).map(|it| it.as_ptr())), null_mut());
        // SAFETY: the types are those of nvrtc.h, and the program is valid until it is destroyed here.
        unsafe {
            call!(
                self.library, "nvrtcCreateProgram", &mut program => *mut Program, source.as_ptr() => *const c_char,
                null() => *const c_char, 0 => c_int, null() => *const *const c_char, null() => *const *const c_char
            )?;
            let outcome = call!(
                self.library, "nvrtcCompileProgram", program => Program, options.len() as c_int => c_int,
                options.as_ptr() => *const *const c_char
            );
            let [log, ptx, cubin] = ["ProgramLog", "PTX", "CUBIN"].map(|part| self.output(program, part));
            call!(self.library, "nvrtcDestroyProgram", &mut program => *mut Program)?;
            let log = String::from_utf8_lossy(&log?).trim_end_matches('\0').to_owned();
            outcome.map_err(|failure| Error::Resources(format!("{failure}\n{log}")))?;
            Ok(Compiled { ptx: ptx?, cubin: cubin?, log })
        }
    }

    /// # Safety
    /// `program` is valid, and `part` names one of its outputs.
    unsafe fn output(&self, program: Program, part: &str) -> Result<Vec<u8>> {
        let (getter, sizer, mut size) = (format!("nvrtcGet{part}"), format!("nvrtcGet{part}Size"), 0);
        // SAFETY: the types are those of nvrtc.h, and the buffer has the size that NVRTC asked for.
        unsafe {
            call!(self.library, sizer.as_str(), program => Program, &mut size => *mut usize)?;
            let mut bytes = vec![0; size];
            if size > 0 {
                call!(self.library, getter.as_str(), program => Program, bytes.as_mut_ptr() => *mut u8)?;
            }
            Ok(bytes)
        }
    }
}
