//! Atomic file writes.

use std::io::Write;
use std::path::Path;

use crate::{Error, Result};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// Replaces `path` in one step: a reader, or a crash, sees the old file or the whole new one.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    stream_atomically(path, |file| file.write_all(bytes))
}

/// Replaces `path` in one step with what `write` gives piece by piece. If that fails, the old file stays whole.
pub fn stream_atomically(path: &Path, write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
    write_beside_and_rename(path, write).map_err(Error::io(path))
}

fn write_beside_and_rename(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
) -> std::io::Result<()> {
    if is_open_stream(path) {
        return Err(std::io::Error::other("an open stream, not a regular file"));
    }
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
    write(&mut file)?;
    file.as_file().sync_all()?;
    file.persist(target)?;
    Ok(())
}

/// `/dev/stdout` and its like lead to whatever file the shell opened, perhaps to append to.
fn is_open_stream(path: &Path) -> bool {
    let links = std::iter::successors(Some(path.to_owned()), |link| Some(link.with_file_name(link.read_link().ok()?)));
    links
        .take(MAX_LINKS)
        .filter_map(|link| link.parent()?.canonicalize().ok())
        .any(|folder| folder.starts_with("/proc"))
}
