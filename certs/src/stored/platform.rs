//! What "owner-only" and "atomic" take on each system.
//!
//! On Windows a file inherits its folder's access list, and that of a user's
//! profile, where the default home is, admits no other ordinary user.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io;
use std::path::Path;

use tempfile::NamedTempFile;

pub(super) fn create_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

pub(super) fn create_private(path: &Path) -> io::Result<File> {
    private().create_new(true).open(path)
}

pub(super) fn open_private(path: &Path) -> io::Result<File> {
    private().create(true).open(path)
}

#[cfg(not(windows))]
pub(super) fn replace(staged: NamedTempFile, path: &Path) -> io::Result<()> {
    staged.persist(path)?;
    // Makes the rename outlive a power cut. Some file systems cannot, and the
    // file is in place either way.
    let _ = File::open(super::folder(path)).and_then(|folder| folder.sync_all());
    Ok(())
}

/// A rename fails while a reader, such as a bridge or a virus scanner, has the
/// old file open. They don't keep it for long.
#[cfg(windows)]
pub(super) fn replace(mut staged: NamedTempFile, path: &Path) -> io::Result<()> {
    for _ in 0..20 {
        match staged.persist(path) {
            Ok(_) => return Ok(()),
            Err(failed) => staged = failed.file,
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    staged.persist(path).map(drop).map_err(Into::into)
}

fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}
