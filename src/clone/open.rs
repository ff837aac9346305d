//! Whether an editor has a Unity project open.

use std::fs::File;
use std::path::Path;

use crate::engines::unity::Unity;
use crate::process;
use crate::project::plan::has_open;

/// An editor holds this file while it runs, and leaves it behind if it is killed.
pub(crate) const LOCK_FILE: &str = "Temp/UnityLockfile";

/// Names the editor that has `project` open, in words that fit before "has it open".
pub(crate) fn find_editor(project: &Path) -> Option<String> {
    let folder = project.canonicalize().ok()?;
    let found = process::scan().into_iter().find(|process| has_open(process, &Unity, &folder));
    // Only the lock gives away another user's editor, or one in a container.
    let by_lock = || is_held(&project.join(LOCK_FILE)).then(|| "an editor".to_owned());
    found.map(|process| format!("pid {}", process.id.pid)).or_else(by_lock)
}

/// Linux keeps the locks of `fcntl` and of `flock` apart, so both are asked about.
#[cfg(unix)]
fn is_held(lock: &Path) -> bool {
    use rustix::process::{FlockType, fcntl_getlk};
    File::open(lock).is_ok_and(|file| {
        matches!(fcntl_getlk(&file, &FlockType::WriteLock.into()), Ok(Some(_)))
            || matches!(file.try_lock_shared(), Err(std::fs::TryLockError::WouldBlock))
    })
}

/// Windows refuses to open a file unshared while any other program has it open.
#[cfg(windows)]
fn is_held(lock: &Path) -> bool {
    use std::os::windows::fs::OpenOptionsExt;

    use windows_sys::Win32::Foundation::ERROR_SHARING_VIOLATION;
    let opened = File::options().read(true).share_mode(0).open(lock);
    opened.is_err_and(|error| error.raw_os_error() == Some(ERROR_SHARING_VIOLATION.cast_signed()))
}
