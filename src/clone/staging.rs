//! The hidden folder in which a clone is made or removed, and the lock on it.
//!
//! A clone gets its name by a rename when it is whole, and loses it by one before it is taken
//! apart. So neither playsync nor ParrelSync ever sees half a clone.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use same_file::Handle;

use super::{Headway, Outcome, Reporter, cannot, layout};
use crate::disk::unless_absent;

const RETRY: Duration = Duration::from_millis(100);
const RENAME_PATIENCE: Duration = Duration::from_secs(10);

/// The right to make and remove the clones of one project. Dropping it removes the folder.
pub(super) struct Staging {
    pub folder: PathBuf,
    lock_path: PathBuf,
    _lock: Handle,
}

impl Staging {
    /// Whether another command is at work, or was killed.
    pub(super) fn exists(original: &Path) -> bool {
        paths(original).iter().any(|path| path.exists())
    }

    /// Waits for any other command, and removes what a killed one left.
    pub(super) fn take(outcome: &mut Outcome, report: Reporter<'_>) -> Result<Self> {
        let [folder, lock_path] = paths(&outcome.project);
        let lock = loop {
            if let Some(lock) = try_lock(&lock_path).with_context(cannot("lock", &lock_path))? {
                break lock;
            }
            report(Headway::stage("waiting for another command that works on these clones"))?;
            sleep(RETRY);
        };
        let staging = Self { folder, lock_path, _lock: lock };
        if staging.folder.exists() {
            report(Headway::stage("removing an unfinished clone"))?;
            remove_tree(&staging.folder)?;
            outcome.notes.push("removed what an interrupted command left of a clone".to_owned());
        }
        Ok(staging)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // The next command tries again, and reports a failure.
        let _ = remove_tree(&self.folder);
        let _ = fs::remove_file(&self.lock_path);
    }
}

/// Renames a file or a folder. Windows refuses while a virus scanner reads there, so that is waited for.
pub(super) fn rename(from: &Path, to: &Path) -> std::io::Result<()> {
    let deadline = Instant::now() + RENAME_PATIENCE;
    loop {
        match fs::rename(from, to) {
            Err(_) if cfg!(windows) && Instant::now() < deadline => sleep(RETRY),
            result => return result,
        }
    }
}

/// Removes a folder, if it is there. Links and junctions are removed, and never followed.
pub(super) fn remove_tree(folder: &Path) -> Result<()> {
    unless_absent(fs::remove_dir_all(folder)).map(drop).with_context(cannot("remove", folder))
}

fn paths(original: &Path) -> [PathBuf; 2] {
    ["_clone.partial", "_clone.lock"].map(|ending| layout::sibling(original, ".", ending))
}

fn try_lock(path: &Path) -> std::io::Result<Option<Handle>> {
    let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => return Ok(None),
        result => result?,
    }
    // Its last holder may have removed the file since it was opened here.
    let held = Handle::from_file(file)?;
    Ok(Handle::from_path(path).is_ok_and(|named| named == held).then_some(held))
}
