//! Finding NVIDIA's run-time compiler, and the border with it.

use std::env;
use std::ffi::{CStr, CString};
use std::path::PathBuf;
use std::sync::OnceLock;

use cudarc::nvrtc::result::{self, NvrtcError};
use cudarc::nvrtc::sys;
use libloading::Library;

use crate::{Error, Result};

/// cudarc asks for these names too, and so gets the library that was loaded here, wherever that is.
const NAMES: [&str; 3] = ["libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12"];
/// Where a toolkit, conda and pip put it, below an installation's root.
const FOLDERS: [&str; 3] = ["lib64", "lib", "lib/python3*/*-packages/nvidia/cu*/lib"];
/// Every operation is rounded as IEEE 754 says, as on the processor.
const EXACT: [&str; 4] = ["--fmad=false", "--ftz=false", "--prec-div=true", "--prec-sqrt=true"];

/// What NVRTC makes of a program.
pub struct Compiled {
    /// The portable assembly, with its terminator.
    pub ptx: Vec<u8>,
    /// The machine code. Empty for a device that is newer than the compiler, whose driver translates the assembly.
    pub cubin: Vec<u8>,
    /// Any warnings.
    pub log: String,
}

/// Loads the library for good.
pub(super) fn load() -> Result<()> {
    static LIBRARY: OnceLock<Library> = OnceLock::new();
    if LIBRARY.get().is_none() {
        let library = find()?;
        LIBRARY.get_or_init(|| library);
    }
    Ok(())
}

fn find() -> Result<Library> {
    let (folders, places) = match env::var_os("FERRO_NVRTC").map(PathBuf::from) {
        Some(folder) => (vec![folder.clone()], format!("in FERRO_NVRTC={}", folder.display())),
        None => {
            let roots = roots();
            let listed = Vec::from_iter(roots.iter().map(|root| root.display().to_string())).join(", ");
            // A name without a folder is for the system's loader to find.
            let folders = [PathBuf::new()].into_iter().chain(roots.iter().flat_map(|root| folders_below(root)));
            (folders.collect(), format!("on the loader's path, nor in {} below {listed}", FOLDERS.join(", ")))
        }
    };
    let mut paths = folders.iter().flat_map(|folder| NAMES.map(|name| folder.join(name)));
    // SAFETY: loading NVRTC runs only its own initialisers.
    paths.find_map(|path| unsafe { Library::new(path) }.ok()).ok_or_else(|| {
        Error::Unsupported(format!(
            "device=cuda needs NVRTC 12 or 13, but there is no libnvrtc.so {places}. Install it with \
             `pip install nvidia-cuda-nvrtc-cu12`, or set FERRO_NVRTC to its folder"
        ))
    })
}

/// The toolkit's, and that of each installation whose programs are on the path.
fn roots() -> Vec<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let named = ["VIRTUAL_ENV", "CONDA_PREFIX", "CUDA_HOME"].into_iter().filter_map(env::var_os).map(PathBuf::from);
    let on_path = env::split_paths(&path).filter_map(|programs| programs.parent().map(PathBuf::from));
    let mut roots = Vec::new();
    for root in named.chain(on_path).chain(["/usr/local/cuda".into()]) {
        if root.is_absolute() && !roots.contains(&root) {
            roots.push(root);
        }
    }
    roots
}

fn folders_below(root: &std::path::Path) -> impl Iterator<Item = PathBuf> {
    let root = glob::Pattern::escape(&root.to_string_lossy());
    FOLDERS.into_iter().filter_map(move |folder| glob::glob(&format!("{root}/{folder}")).ok()).flatten().flatten()
}

/// Compiles `source` for a compute capability, such as 90.
pub(super) fn compile(source: &str, architecture: u32) -> Result<Compiled> {
    load()?;
    let failed = |cause: NvrtcError| Error::Resources(format!("NVRTC failed: {:?}", cause.0));
    let target = target(architecture, &known_architectures().map_err(failed)?)?;
    let source = CString::new(source).expect("the kernels' source has no NUL");
    let program = result::create_program(&source, None).map_err(failed)?;
    // SAFETY: the program is valid until it is destroyed here, and each buffer has the size that NVRTC asked for.
    unsafe {
        let outcome = result::compile_program(program, &[&[target.as_str(), "--std=c++17"][..], &EXACT].concat());
        let log = result::get_program_log(program).unwrap_or_default();
        let log = CStr::from_bytes_until_nul(bytemuck::cast_slice(&log)).unwrap_or_default().to_string_lossy();
        let compiled = outcome.and_then(|()| {
            let mut size = 0;
            sys::nvrtcGetCUBINSize(program, &mut size).result()?;
            let mut cubin = vec![0u8; size];
            if size > 0 {
                sys::nvrtcGetCUBIN(program, cubin.as_mut_ptr().cast()).result()?;
            }
            Ok(Compiled { ptx: bytemuck::cast_vec(result::get_ptx(program)?), cubin, log: log.to_string() })
        });
        result::destroy_program(program).map_err(failed)?;
        compiled.map_err(|cause| Error::Resources(format!("{}\n{log}", failed(cause))))
    }
}

fn known_architectures() -> std::result::Result<Vec<i32>, NvrtcError> {
    let mut count = 0;
    // SAFETY: the list has the length that NVRTC asked for.
    unsafe {
        sys::nvrtcGetNumSupportedArchs(&mut count).result()?;
        let mut known = vec![0; count as usize];
        sys::nvrtcGetSupportedArchs(known.as_mut_ptr()).result().map(|()| known)
    }
}

/// Machine code if possible, as a driver can't read the assembly of a later NVRTC.
fn target(architecture: u32, known: &[i32]) -> Result<String> {
    match known.iter().map(|it| it.cast_unsigned()).filter(|&it| it <= architecture).max() {
        Some(nearest) if nearest == architecture => Ok(format!("--gpu-architecture=sm_{nearest}")),
        Some(nearest) => Ok(format!("--gpu-architecture=compute_{nearest}")),
        None => Err(Error::Unsupported(format!("this NVRTC is too new for sm_{architecture}; install NVRTC 12"))),
    }
}
