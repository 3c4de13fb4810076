//! Checks on where results go, made before any time is spent on making them.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf, is_separator};

use ferroboost::{Error, Result};

/// Refuses a path that can't be written, or that is one of the `others`. `noun` is what would be saved there.
pub fn check<'a>(noun: &str, path: &Path, others: impl IntoIterator<Item = Option<&'a PathBuf>>) -> Result<()> {
    let is_same = |other: &&PathBuf| matches!((resolved(other), resolved(path)), (Ok(a), Ok(b)) if a == b);
    if let Some(other) = others.into_iter().flatten().find(is_same) {
        return Err(Error::Argument(format!("saving the {noun} would overwrite {}", other.display())));
    }
    try_writing(path).map_err(|cause| Error::Argument(format!("can't save the {noun} as {}: {cause}", path.display())))
}

/// One spelling for a file, whether or not it is there yet.
fn resolved(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|_| {
        let absolute = std::path::absolute(path)?;
        let folder = absolute.parent().and_then(|folder| folder.canonicalize().ok());
        Ok(folder.zip(absolute.file_name()).map_or(absolute.clone(), |(folder, name)| folder.join(name)))
    })
}

/// A file is written beside its target and then renamed, so it is the folder that must take a new file.
fn try_writing(path: &Path) -> io::Result<()> {
    let target = resolved(path)?;
    match target.metadata() {
        Ok(metadata) if !metadata.is_file() => Err(io::Error::other("it is not a regular file")),
        Ok(metadata) if metadata.permissions().readonly() => Err(io::Error::other("it is read-only")),
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(cause),
        _ if path.as_os_str() == "-" => Err(io::Error::other("it needs a file, not standard output")),
        _ if path.to_string_lossy().ends_with(is_separator) => Err(io::Error::other("it names a folder")),
        _ => scratch_beside(&target).map(drop),
    }
}

/// A file without a name, which is gone however the process ends.
pub fn scratch_beside(path: &Path) -> io::Result<File> {
    let target = resolved(path)?;
    tempfile::tempfile_in(target.parent().unwrap_or(&target))
}
