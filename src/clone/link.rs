//! Links to folders: symbolic links, and on Windows junctions, which need no privilege.

use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result};
use same_file::is_same_file;

use super::cannot;
use super::layout::{self, ADDRESSABLES, LIBRARY};
use super::staging::remove_tree;

/// Links the folders that `clone` should share and does not, and says whether there were any.
pub(super) fn share_folders(original: &Path, clone: &Path) -> Result<bool> {
    let mut has_changed = false;
    for folder in layout::shared_folders(original) {
        let link = clone.join(&folder);
        // What lies beyond another link is the original's.
        let mut above = folder.ancestors().skip(1).filter(|up| !up.as_os_str().is_empty());
        let is_beyond_link = above.any(|up| clone.join(up).is_symlink());
        let target = original.join(&folder);
        let is_sound = !link.is_symlink() || is_same_file(&link, &target).unwrap_or(false);
        if is_beyond_link || link.exists() && is_sound {
            continue;
        }
        // The project has been moved or copied, and the link leads to where it was.
        if link.is_symlink() {
            remove(&link).with_context(cannot("remove", &link))?;
        }
        let parent = link.parent().unwrap_or(clone);
        fs::create_dir_all(parent).with_context(cannot("create", parent))?;
        create(&target, &link)?;
        has_changed = true;
    }
    Ok(has_changed)
}

/// Links the Addressables that are built in `original`, and says whether that changed anything.
pub(super) fn share_addressables(original: &Path, clone: &Path) -> Result<bool> {
    let library = clone.join(LIBRARY);
    let link = library.join(ADDRESSABLES);
    let target = original.join(LIBRARY).join(ADDRESSABLES);
    let is_settled = match target.is_dir() {
        true => is_same_file(&link, &target).unwrap_or(false),
        false => !link.is_symlink() || link.exists(),
    };
    if is_settled || library.is_symlink() {
        return Ok(false);
    }
    remove_tree(&link)?;
    if target.is_dir() {
        fs::create_dir_all(&library).with_context(cannot("create", &library))?;
        create(&target, &link)?;
    }
    Ok(true)
}

pub(crate) fn create(target: &Path, link: &Path) -> Result<()> {
    make_link(target, link).map_err(|error| {
        let context = match error.kind() {
            io::ErrorKind::StorageFull => cannot("link to", target)(),
            _ if cfg!(windows) => format!(
                "cannot make a junction to {}; clones need a local NTFS or ReFS drive",
                target.display()
            ),
            _ => format!("cannot link to {}; clones need a disk that has links", target.display()),
        };
        anyhow::Error::new(error).context(context)
    })
}

/// Removes a link or a file, and never what a link leads to.
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        // To Windows a junction is a folder.
        Err(_) if cfg!(windows) && path.is_symlink() => fs::remove_dir(path),
        result => result,
    }
}

#[cfg(unix)]
fn make_link(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

#[cfg(windows)]
fn make_link(target: &Path, link: &Path) -> io::Result<()> {
    let made = junction::create(target, link).and_then(|()| match link.is_symlink() {
        true => Ok(()),
        false => Err(io::Error::other("the drive made a plain folder instead")),
    });
    // A junction begins as an empty folder, which would pass for an empty `Assets`.
    made.inspect_err(|_| drop(fs::remove_dir(link)))
}
