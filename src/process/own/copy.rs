//! A copy of this program in the home, for processes that would otherwise lock the installed one.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use playsync_certs::stored;
use serde::{Deserialize, Serialize};

/// The copy's folder in the home.
pub(super) const FOLDER: &str = "bin";
/// Always the same, since a firewall's rules name a program by its path.
const NAME: &str = "playsync.exe";

/// What tells one build's file from another's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub bytes: u64,
    /// Seconds since 1970.
    pub modified: u64,
}

impl Stamp {
    pub(super) fn of(file: &Path) -> Option<Self> {
        let file = file.metadata().ok()?;
        let modified = file.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default();
        Some(Self { bytes: file.len(), modified: modified.as_secs() })
    }
}

/// Makes the copy in `folder` equal to `program`, and returns its path.
pub(super) fn refresh(program: &Path, folder: &Path) -> anyhow::Result<PathBuf> {
    let copy = folder.join(NAME);
    let _lock = stored::lock(&copy)?;
    if Stamp::of(&copy).is_none_or(|stamp| Some(stamp) != Stamp::of(program)) {
        replace(program, &copy)?;
    }
    let files = fs::read_dir(folder)?.flatten().map(|file| file.path());
    for old in files.filter(|file| file.extension() == Some("old".as_ref())) {
        // A copy that is still running cannot be removed, and is tried again next time.
        let _ = fs::remove_file(old);
    }
    Ok(copy)
}

fn replace(program: &Path, copy: &Path) -> io::Result<()> {
    let fresh = copy.with_extension("new");
    fs::copy(program, &fresh)?;
    File::options().write(true).open(&fresh)?.set_modified(program.metadata()?.modified()?)?;
    if copy.exists() {
        // Windows lets a running program's file be renamed.
        fs::rename(copy, copy.with_extension(format!("{:08x}.old", fastrand::u32(..))))?;
    }
    fs::rename(fresh, copy)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_copy_keeps_its_path_and_follows_an_upgrade() {
        let home = tempfile::tempdir().unwrap();
        let program = home.path().join("installed");
        let folder = home.path().join(FOLDER);
        for build in ["first", "the second"] {
            fs::write(&program, build).unwrap();
            let copy = refresh(&program, &folder).unwrap();
            assert_eq!(copy, folder.join(NAME));
            assert_eq!(fs::read_to_string(&copy).unwrap(), build);
            assert_eq!(Stamp::of(&copy), Stamp::of(&program));
            assert_eq!(refresh(&copy, &folder).unwrap(), copy);
        }
        assert_eq!(fs::read_dir(folder).unwrap().count(), 2, "the copy and its lock");
    }
}
