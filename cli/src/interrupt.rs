//! Ctrl-C, and a scheduler's request to end: both stop training, so that the finished rounds can be saved.

use std::process::ExitCode;
use std::sync::OnceLock;

use ferroboost::{CancelToken, Result};

static FIRST_SIGNAL: OnceLock<u8> = OnceLock::new();

/// From now on, the first signal cancels `token`, and a later one ends the process.
#[cfg(unix)]
pub fn cancels(token: CancelToken) -> Result<()> {
    use std::time::{Duration, Instant};

    use signal_hook::consts::{SIGINT, SIGTERM};

    /// Wrappers such as `timeout` deliver one signal twice.
    const ECHO: Duration = Duration::from_secs(1);

    let refused = |cause| ferroboost::Error::Resources(format!("could not watch for Ctrl-C: {cause}"));
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]).map_err(refused)?;
    let watch = move || {
        let mut first = None;
        for signal in signals.forever() {
            if first.get_or_insert_with(Instant::now).elapsed() > ECHO {
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
            FIRST_SIGNAL.get_or_init(|| signal as u8);
            token.cancel();
        }
    };
    std::thread::Builder::new().spawn(watch).map(drop).map_err(refused)
}

/// Elsewhere, Ctrl-C ends the process at once, and `--checkpoint` limits the loss.
#[cfg(not(unix))]
pub fn cancels(_: CancelToken) -> Result<()> {
    Ok(())
}

/// Success, or else what a shell reports for a command that the signal ended.
pub fn exit_code() -> ExitCode {
    FIRST_SIGNAL.get().map_or(ExitCode::SUCCESS, |signal| ExitCode::from(128 + signal))
}
