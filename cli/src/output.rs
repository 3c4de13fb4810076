//! Results go to standard output or a file, and everything else to standard error.

use std::io::{self, BufReader, BufWriter, ErrorKind, Seek, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use ferroboost::io::stream_atomically;
use ferroboost::{Error, Result};
use serde_json::Value;

use crate::destination::scratch_beside;

const BUFFER_BYTES: usize = 1 << 16;

static IS_MUTE: AtomicBool = AtomicBool::new(false);

/// Runs `write` on standard output. A reader that has seen enough, such as `head`, is no failure.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    match buffered(&mut io::stdout().lock(), write) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(unwrapped("standard output".as_ref(), cause)),
        _ => Ok(()),
    }
}

/// Runs `write` on a new file, which replaces `path` if all goes well.
pub fn save(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    // Writing may take hours, and Ctrl-C would leave a temporary file behind if it had a name.
    let written =
        scratch_beside(path).and_then(|mut file| buffered(&mut file, write).and(file.rewind()).map(|()| file));
    let mut written = BufReader::with_capacity(BUFFER_BYTES, written.map_err(|cause| unwrapped(path, cause))?);
    stream_atomically(path, |file| io::copy(&mut written, file).map(drop))
}

pub fn print_json(value: &Value) -> Result<()> {
    print(|out| writeln!(out, "{value}"))
}

/// Lets a failure to make the output pass through the code that writes it.
pub fn wrapped(error: Error) -> io::Error {
    io::Error::other(error)
}

fn unwrapped(path: &Path, cause: io::Error) -> Error {
    cause.downcast().unwrap_or_else(|cause| Error::Io { path: path.into(), cause })
}

fn buffered(out: &mut dyn Write, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
    write(&mut out).and_then(|()| out.flush())
}

/// Like `eprintln!`, which would panic if standard error were closed.
pub fn note(message: std::fmt::Arguments) {
    if !IS_MUTE.load(Ordering::Relaxed) {
        // In one write, so that a launcher can't put another process's words in the middle.
        let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
    }
}

/// Drops the notes from now on.
#[cfg(feature = "mpi")]
pub fn mute() {
    IS_MUTE.store(true, Ordering::Relaxed);
}

/// A metric's value. A small one keeps its digits by taking an exponent.
pub fn figure(value: f64) -> String {
    if value != 0.0 && value.abs() < 1e-3 { format!("{value:.5e}") } else { format!("{value:.6}") }
}
