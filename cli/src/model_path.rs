//! Checks on where the model goes, made before any time is spent on training.

use std::io;
use std::path::{Path, is_separator};

use ferroboost::{Error, Result};

/// Refuses a path that can't be written, or that is one of the `inputs`.
pub fn check<'a>(model: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    let is_model = |input: &&Path| matches!((input.canonicalize(), model.canonicalize()), (Ok(a), Ok(b)) if a == b);
    if let Some(input) = inputs.into_iter().find(is_model) {
        return Err(Error::Argument(format!("--model would overwrite the data file {}", input.display())));
    }
    try_writing(model).map_err(|cause| Error::Argument(format!("can't save the model as {}: {cause}", model.display())))
}

/// The model is written beside its target and then renamed, so it is the folder that must take a new file.
fn try_writing(model: &Path) -> io::Result<()> {
    let target = model.canonicalize().or_else(|_| std::path::absolute(model))?;
    match target.metadata() {
        Ok(metadata) if !metadata.is_file() => Err(io::Error::other("it is not a regular file")),
        Ok(metadata) if metadata.permissions().readonly() => Err(io::Error::other("it is read-only")),
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(cause),
        _ if model.to_string_lossy().ends_with(is_separator) => Err(io::Error::other("it names a folder")),
        _ => tempfile::tempfile_in(target.parent().unwrap_or(&target)).map(drop),
    }
}
