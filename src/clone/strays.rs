//! Finds the files of a clone that may exist nowhere else.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::generated::is_generated;
use super::layout::{ARGUMENT, INCOMING, LIBRARY, MARKERS};
use super::receipt::{self, Receipt, Stamp};
use crate::engines::Engine;
use crate::engines::unity::Unity;
use crate::install;
use crate::text_file;

/// How many of them an error names.
const NAMED: usize = 10;
/// The folders that hold only what Unity, a compiler or playsync makes again.
pub(super) const CACHES: [&str; 3] = [LIBRARY, ".vs", INCOMING];

/// What can be shown about the files of one clone.
pub(super) struct Evidence<'a> {
    original: &'a Path,
    clone: &'a Path,
    pub receipt: Option<Receipt>,
    /// The bridge's files that its own receipt vouches for.
    installed: BTreeSet<PathBuf>,
}

impl<'a> Evidence<'a> {
    pub(super) fn gather(original: &'a Path, clone: &'a Path) -> Result<Self> {
        let receipt = Receipt::read(clone)?;
        Ok(Self { original, clone, receipt, installed: install::unchanged_files(clone, &Unity) })
    }

    /// Those of `files` that may hold the user's work.
    pub(super) fn strays<'b>(&self, files: impl Iterator<Item = &'b Path>) -> Result<Vec<PathBuf>> {
        let mut strays = Vec::new();
        for file in files {
            if !self.is_made_again(file) && !self.is_copy(file)? {
                strays.push(file.to_owned());
            }
        }
        Ok(strays)
    }

    /// Whether playsync put `file` there as it is now, or the original has the same.
    pub(super) fn is_copy(&self, file: &Path) -> Result<bool> {
        let stamp = Stamp::of(self.clone, file)?;
        if self.receipt.as_ref().is_some_and(|receipt| receipt.copies.contains(&stamp)) {
            return Ok(true);
        }
        // The original may only have a link to the clone's file.
        let theirs = self.original.join(file);
        let is_another = theirs.is_file()
            && theirs.canonicalize().ok() != self.clone.join(file).canonicalize().ok();
        Ok(self.installed.contains(file) || is_another && Stamp::of(self.original, file)? == stamp)
    }

    /// Whether Unity, the system or playsync writes `file` by itself.
    fn is_made_again(&self, file: &Path) -> bool {
        let parts: Vec<_> = file.iter().map(|part| part.to_str().unwrap_or_default()).collect();
        let text = || text_file::read(self.clone.join(file));
        match parts[..] {
            [.., ".DS_Store" | "Thumbs.db" | "desktop.ini"] => true,
            ["Packages", "packages-lock.json"] | [receipt::FILE_NAME | ".vsconfig"] => true,
            ["Packages", ..] => Unity.is_own_metadata(&self.clone.join(file)),
            [ARGUMENT] => {
                text().is_ok_and(|role| matches!(role.trim(), "" | "client" | "server" | "host"))
            }
            [name] if let Some((_, ours)) = MARKERS.iter().find(|(marker, _)| *marker == name) => {
                text().is_ok_and(|text| ours.starts_with(&text))
            }
            _ => is_generated(self.original, self.clone, file),
        }
    }
}

/// Fails if there are any `strays`, and names them.
pub(super) fn refuse(clone: &Path, strays: &[PathBuf]) -> Result<()> {
    if strays.is_empty() {
        return Ok(());
    }
    let mut names: Vec<_> =
        strays.iter().take(NAMED).map(|file| file.display().to_string()).collect();
    if strays.len() > NAMED {
        names.push(format!("and {} more", strays.len() - NAMED));
    }
    bail!(
        "{} has files that may hold work, since playsync did not put them there as they are: {}; \
         move them to the original project or elsewhere, or delete them, and try again",
        clone.display(),
        playsync_protocol::text::printable(&names.join(", "))
    )
}
