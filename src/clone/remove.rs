//! Removes clones.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::layout;
use super::mirror::Listing;
use super::staging::{Staging, remove_tree, rename};
use super::strays::{self, Evidence};
use super::{Action, Headway, Outcome, Reporter, cannot, find_editor, name};

/// Removes all but the first `keep` clones of `original`, or none if one of them must stay.
pub(crate) fn remove(original: &Path, keep: usize, report: Reporter<'_>) -> Result<Outcome> {
    let mut outcome = Outcome::new(original);
    let staging = Staging::take(&mut outcome, report)?;
    let clones: Vec<_> = layout::list(original).into_iter().skip(keep).collect();
    for clone in &clones {
        check(original, clone)?;
    }
    for clone in clones {
        report(Headway::stage(&format!("removing {}", name(&clone))))?;
        // An editor may have opened it while the others were removed.
        check(original, &clone)?;
        if let Ok(target) = fs::read_link(&clone) {
            outcome.notes.push(format!("{} was a link; {} stays", name(&clone), target.display()));
        }
        rename(&clone, &staging.folder).with_context(cannot("remove", &clone))?;
        remove_tree(&staging.folder)?;
        outcome.add(clone, Action::Removed);
    }
    Ok(outcome)
}

fn check(original: &Path, clone: &Path) -> Result<()> {
    if let Some(editor) = find_editor(clone) {
        bail!("{editor} has {} open; close it first", clone.display());
    }
    // Only the link is removed.
    if clone.is_symlink() {
        return Ok(());
    }
    let listing = Listing::read(clone, "", |name| strays::CACHES.contains(&name))?;
    let evidence = Evidence::gather(original, clone)?;
    // On Windows, a listing takes a link to a file for that file.
    let files = listing.files().filter(|file| !clone.join(file).is_symlink());
    strays::refuse(clone, &evidence.strays(files)?)
}
