//! Results go to standard output, and everything else to standard error.

use std::io::{self, BufWriter, ErrorKind, Write};

use ferroboost::{Error, Result};

/// Runs `write` on standard output. A reader that has seen enough, such as `head`, is no failure.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(Error::Io { path: "standard output".into(), cause }),
        _ => Ok(()),
    }
}

/// Like `eprintln!`, which would panic if standard error were closed.
pub fn note(message: std::fmt::Arguments) {
    let _ = writeln!(io::stderr(), "{message}");
}
