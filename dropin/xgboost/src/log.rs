//! What XGBoost keeps for each thread: the global configuration and the log callback.

use std::cell::Cell;
use std::ffi::{CString, c_char};
use std::io::Write;

use ferroboost::internals::ensure;
use ferroboost::internals::xgboost::document::Value;
use ferroboost::{Error, Result};

use crate::config::Config;

pub type Callback = unsafe extern "C" fn(*const c_char);

#[derive(Clone, Copy)]
pub struct Global {
    pub verbosity: i64,
    pub threads: i64,
    /// These two concern GPU memory, and are only kept to be read back.
    use_rmm: bool,
    use_cuda_async_pool: bool,
}

thread_local! {
    pub static GLOBAL: Cell<Global> =
        const { Cell::new(Global { verbosity: 1, threads: 0, use_rmm: false, use_cuda_async_pool: false }) };
    pub static CALLBACK: Cell<Option<Callback>> = const { Cell::new(None) };
}

impl Global {
    pub fn changed(mut self, config: &Config) -> Result<Self> {
        for (key, value) in config.0.members() {
            let spelled = match value {
                Value::Integer(number) => number.to_string(),
                Value::Text(text) => text.to_lowercase().replace("true", "1").replace("false", "0"),
                _ => String::new(),
            };
            let number = spelled.parse().map_err(|_| Error::Parameter(format!("Invalid value for `{key}`.")));
            match &**key {
                "verbosity" => self.verbosity = number?,
                "nthread" => self.threads = Some(number?).filter(|&count| count > 0).unwrap_or(self.threads),
                "use_rmm" => self.use_rmm = number? != 0,
                "use_cuda_async_pool" => self.use_cuda_async_pool = number? != 0,
                _ => return Err(Error::Parameter(format!("Unknown global parameters: {{ {key} }}"))),
            }
        }
        ensure!((0..=3).contains(&self.verbosity), Parameter, "`verbosity` is {}; it must be 0 to 3", self.verbosity);
        Ok(self)
    }

    pub fn document(self) -> Value<'static> {
        Value::object([
            ("nthread", Value::Integer(self.threads)),
            ("use_cuda_async_pool", Value::Truth(self.use_cuda_async_pool)),
            ("use_rmm", Value::Truth(self.use_rmm)),
            ("verbosity", Value::Integer(self.verbosity)),
        ])
    }
}

/// The engine's `threads` for an `nthread`.
pub fn threads(nthread: i64) -> usize {
    ferroboost_dropin::threads(if nthread > 0 { nthread } else { GLOBAL.get().threads })
}

pub fn print(message: &str) {
    match CALLBACK.get() {
        // SAFETY: the caller registered it as a function that takes a string.
        Some(callback) => unsafe { callback(CString::new(message.replace('\0', "")).unwrap_or_default().as_ptr()) },
        // A host that has closed its standard error has no use for the message.
        None => _ = writeln!(std::io::stderr(), "{message}"),
    }
}

pub fn warn(message: &str) {
    if GLOBAL.get().verbosity > 0 {
        print(&format!("WARNING: {message}"));
    }
}

/// Warns the first time that this place is reached in the process.
macro_rules! warn_once {
    ($message:expr) => {{
        static IS_SAID: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
        if !IS_SAID.swap(true, std::sync::atomic::Ordering::Relaxed) {
            $crate::log::warn($message);
        }
    }};
}
pub(crate) use warn_once;

pub fn set_verbosity(level: &str) -> Result<()> {
    let config = Config(Value::object([("verbosity", Value::text_of(level))]));
    GLOBAL.get().changed(&config).map(|changed| GLOBAL.set(changed))
}
