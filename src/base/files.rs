//! Atomic file writes.

use std::io::Write;
use std::path::Path;

use crate::{Error, Result};

/// Replaces `path` in one step: a reader, or a crash, sees the old file or the whole new one.
pub(crate) fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    write_beside_and_rename(path, bytes).map_err(Error::io(path))
}

fn write_beside_and_rename(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    // Renaming over a link would replace the link, not the file that it names.
    let not_yet_there =
        |_| std::path::absolute(path.read_link().map_or(path.into(), |target| path.with_file_name(target)));
    let target = path.canonicalize().or_else(not_yet_there)?;
    let existing = target.metadata().ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return Err(std::io::Error::other("not a regular file"));
    }
    let folder = target.parent().unwrap_or(&target);
    // `create_new` honours the umask, where a plain temporary file would be private.
    let mut file = tempfile::Builder::new().make_in(folder, |name| std::fs::File::create_new(name))?;
    if let Some(metadata) = existing {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(target)?;
    Ok(())
}
