//! File operations whose errors name the file.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::disk::{cannot, unless_absent};

/// The contents of a file, or `None` if there is none.
pub(crate) fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    unless_absent(fs::read(path)).with_context(cannot("read", path))
}

/// Replaces a file in one step, keeping its permissions, or creates it and its folders.
pub(crate) fn write(path: &Path, contents: &[u8]) -> Result<()> {
    replace(path, contents).with_context(cannot("write", path))
}

/// Removes a file, and says whether there was one.
pub(crate) fn remove(path: &Path) -> Result<bool> {
    // There is one only if a write was killed.
    let _ = fs::remove_file(partial(path));
    Ok(unless_absent(fs::remove_file(path)).with_context(cannot("remove", path))?.is_some())
}

/// Perforce and its like keep a file read-only until it is checked out, and a rename would
/// go around them.
pub(crate) fn check_writable(path: &Path) -> Result<()> {
    let is_read_only = fs::metadata(path).is_ok_and(|file| file.permissions().readonly());
    ensure!(!is_read_only, "{} is read-only; check it out or unlock it", path.display());
    Ok(())
}

fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    // A link stays a link.
    let path = &fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().ok_or(ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    let partial = partial(path);
    let write = || {
        let _ = fs::remove_file(&partial);
        let mut file = fs::File::create_new(&partial)?;
        file.write_all(contents)?;
        if let Ok(old) = fs::metadata(path) {
            file.set_permissions(old.permissions())?;
            file.sync_all()?;
        }
        fs::rename(&partial, path)
    };
    write().inspect_err(|_| drop(fs::remove_file(&partial)))
}

/// Where `path` is written until it is whole. Engines overlook a name that begins with a dot.
fn partial(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.with_file_name(format!(".{name}.playsync-partial"))
}
