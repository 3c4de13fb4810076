//! A set of kernels, which is compiled when a process first needs it.

use std::sync::{Mutex, OnceLock};

use super::driver::Function;
use super::nvrtc::Nvrtc;
use super::{Compiled, Gpu, Kernel, Target};
use crate::base::workers::lock;
use crate::{Error, Result};

/// The names of Rust's numbers, in which the shared declarations are written.
const PRELUDE: &str = "using u8 = unsigned char; using u32 = unsigned; using u64 = unsigned long long;
using i64 = long long; using f32 = float; using f64 = double;\n";

/// One `.cu` file, with what [`device_code`](super::device_code) declares for it.
pub(crate) struct Part {
    pub file: &'static str,
    pub declarations: fn() -> String,
    pub code: &'static str,
    pub kernels: &'static [&'static str],
}

pub(crate) struct Program {
    /// Each may use those before it.
    parts: &'static [Part],
    launcher: OnceLock<Launcher>,
    /// So that threads which start together compile it once.
    compiling: Mutex<()>,
}

/// A program that is loaded.
pub(crate) struct Launcher {
    pub gpu: &'static Gpu,
    functions: Vec<(&'static str, Function)>,
}

impl Program {
    pub const fn of(parts: &'static [Part]) -> Self {
        Self { parts, launcher: OnceLock::new(), compiling: Mutex::new(()) }
    }

    pub fn kernels(&self) -> Vec<&'static str> {
        self.parts.iter().flat_map(|part| part.kernels).copied().collect()
    }

    /// It needs NVRTC, but no driver.
    pub fn compile(&self, target: Target) -> Result<Compiled> {
        let text = |part: &Part| format!("{}#line 1 \"{}\"\n{}", (part.declarations)(), part.file, part.code);
        let source = String::from_iter([PRELUDE.into()].into_iter().chain(self.parts.iter().map(text)));
        Nvrtc::get(target)?.compile(&source, target.architecture)
    }

    pub fn launcher(&self) -> Result<&Launcher> {
        if let Some(launcher) = self.launcher.get() {
            return Ok(launcher);
        }
        let _turn = lock(&self.compiling);
        if let Some(launcher) = self.launcher.get() {
            return Ok(launcher);
        }
        let (gpu, names) = (Gpu::get()?, self.kernels());
        let Compiled { ptx, cubin, .. } = self.compile(gpu.target)?;
        let functions = gpu.load(if cubin.is_empty() { &ptx } else { &cubin }, &names)?;
        Ok(self.launcher.get_or_init(|| Launcher { gpu, functions: names.into_iter().zip(functions).collect() }))
    }
}

impl Launcher {
    /// Queues the kernel that takes `args`, unless there are no `blocks`.
    pub fn launch<K: Kernel>(&self, blocks: usize, threads: u32, args: K) -> Result<()> {
        let too_many = |_| Error::Unsupported(format!("{} needs {blocks} blocks, which no GPU can launch", K::NAME));
        let blocks = i32::try_from(blocks).map_err(too_many)?.cast_unsigned();
        let found = self.functions.iter().find(|&&(name, _)| name == K::NAME);
        let &(_, function) = found.expect("a kernel is launched through its own program");
        if blocks == 0 { Ok(()) } else { self.gpu.launch(function, [blocks, threads], args) }
    }

    /// Likewise, with a thread for each of so many `items`.
    pub fn launch_for<K: Kernel>(&self, items: usize, args: K) -> Result<()> {
        const THREADS: u32 = 256;
        self.launch(items.div_ceil(THREADS as usize), THREADS, args)
    }
}
