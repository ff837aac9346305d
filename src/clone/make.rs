//! Makes the clones that a project lacks.

use std::fs;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indicatif::HumanBytes;

use super::layout::{self, ADDRESSABLES, ASSETS, LIBRARY, MARKERS, MAX_CLONES, PACKAGES};
use super::mirror::{Listing, Mirror, Source};
use super::receipt::{Receipt, Stamp};
use super::staging::{Staging, remove_tree, rename};
use super::update::{copied_parts, update};
use super::{Action, Headway, Outcome, Reporter, cannot, find_editor, link, name};

/// A `Library` that no editor had open when it was listed.
struct Library {
    project: PathBuf,
    listing: Listing,
}

/// The clones that a project should have.
#[derive(Debug, Clone)]
pub(crate) enum Wanted {
    /// So many, whatever their numbers.
    Count(usize),
    Numbers(Range<usize>),
}

/// Updates the clones of `original` that are closed, and makes the `wanted` ones that it lacks.
pub(crate) fn make(original: &Path, wanted: &Wanted, report: Reporter<'_>) -> Result<Outcome> {
    let mut outcome = Outcome::new(original);
    let needs_staging =
        Staging::exists(original) || !missing(original, wanted, &mut Vec::new())?.is_empty();
    let staging = needs_staging.then(|| Staging::take(&mut outcome, report)).transpose()?;
    // Another command may have made some while this one waited.
    let new = missing(original, wanted, &mut outcome.notes)?;
    for clone in layout::list(original) {
        let action = match find_editor(&clone) {
            Some(_) => Action::Open,
            None if update(original, &clone, u64::MAX, &mut outcome.notes, report)? => {
                Action::Updated
            }
            None => Action::Unchanged,
        };
        outcome.add(clone, action);
    }
    let Some(staging) = staging else { return Ok(outcome) };
    for (index, clone) in new.iter().enumerate() {
        let filled = fill(original, &staging.folder, &new[index..], report)
            .and_then(|note| link::share_addressables(original, &staging.folder).map(|_| note));
        let note = filled.map_err(|error| {
            let is_full = error.downcast_ref().is_some_and(|error: &io::Error| {
                matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded)
            });
            let why = if is_full { "the disk is full; free some room for" } else { "cannot make" };
            error.context(format!("{why} {}", name(clone)))
        })?;
        rename(&staging.folder, clone).with_context(cannot("create", clone))?;
        outcome.notes.extend(note.filter(|note| !outcome.notes.contains(note)));
        outcome.add(clone.clone(), Action::Made);
    }
    outcome.clones.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(outcome)
}

/// Where the clones go that are still to be made.
fn missing(original: &Path, wanted: &Wanted, notes: &mut Vec<String>) -> Result<Vec<PathBuf>> {
    let path = |number| layout::path(original, number);
    let (count, numbers) = match wanted.clone() {
        Wanted::Count(count) => (count.saturating_sub(layout::list(original).len()), 0..MAX_CLONES),
        Wanted::Numbers(numbers) => {
            let count = numbers.clone().filter(|number| !layout::is_clone(&path(*number))).count();
            (count, numbers.start..numbers.end.min(MAX_CLONES))
        }
    };
    if count == 0 {
        return Ok(Vec::new());
    }
    let shown = original.display();
    ensure!(!layout::is_clone(original), "{shown} is a clone itself; name its original");
    ensure!(original.join(ASSETS).is_dir(), "{shown} has no {ASSETS} folder for clones to share");
    let mut free = Vec::new();
    for path in numbers.map(path) {
        if fs::symlink_metadata(&path).is_err() {
            free.push(path);
        } else if !layout::is_clone(&path) {
            notes.push(format!("{} has no .clone file, so it is left alone", name(&path)));
        }
        if free.len() == count {
            return Ok(free);
        }
    }
    let taken = String::from_iter(notes.iter().map(|note| format!("; {note}")));
    anyhow::bail!(
        "{shown} lacks {count} of its clones, and has free names for {} (the last is \
         _clone_{}){taken}; lower the count",
        free.len(),
        MAX_CLONES - 1
    )
}

/// Builds the first of the clones that are `left` in `folder`. Returns why it has no `Library`.
fn fill(
    original: &Path,
    folder: &Path,
    left: &[PathBuf],
    report: Reporter<'_>,
) -> Result<Option<String>> {
    let doing = |what| format!("copying {what} to {}", name(&left[0]));
    report(Headway::stage(&format!("preparing {}", name(&left[0]))))?;
    fs::create_dir(folder).with_context(cannot("create", folder))?;
    layout::write_markers(folder, &MARKERS[..1])?;
    // Links first: a disk that has none is better found before a long copy.
    link::share_folders(original, folder)?;

    let packages = Mirror::between(original, folder, &copied_parts(original))?;
    let library = Library::find(original)?;
    let copy = library.as_ref().map(|library| Mirror::of(&library.listing, folder));
    let copy = copy.transpose()?;
    let reflink = copy.as_ref().unwrap_or(&packages).can_reflink(&folder.join("probe"));
    if !reflink {
        check_room(folder, packages.room() + copy.as_ref().map_or(0, Mirror::room), left.len())?;
    }
    let source = if reflink { Source::Reflinks } else { Source::Copies };
    packages.apply(source, &doing(PACKAGES), report)?;
    let copies = packages.missing_files().map(|file| Stamp::of(folder, file));
    Receipt { copies: copies.collect::<Result<_>>()? }.write(folder)?;
    layout::write_markers(folder, &MARKERS)?;

    let Some((library, copy)) = library.zip(copy) else {
        return Ok(Some(match find_editor(original) {
            Some(editor) => {
                format!("{editor} has {} open, so its Library was not copied", name(original))
            }
            None => format!("{} has no Library to copy", name(original)),
        }));
    };
    let copied = copy.apply(source, &doing(LIBRARY), report);
    // An editor that has started meanwhile is also why a copy may have failed.
    let has_failed_otherwise = copied.as_ref().is_err_and(|error| !error.is::<io::Error>());
    if has_failed_otherwise || library.is_untouched() {
        return copied.map(|()| None);
    }
    remove_tree(&folder.join(LIBRARY))?;
    let source = name(&library.project);
    let why = format!("the Library of {source} came into use as it was copied");
    Ok(Some(format!("{why}, so that copy was dropped")))
}

fn check_room(folder: &Path, each: u64, clones: usize) -> Result<()> {
    let needed = each.saturating_mul(clones as u64);
    // Where the disk does not tell, the copy finds out.
    let free = fs4::available_space(folder).unwrap_or(u64::MAX);
    let who = if clones == 1 { "it needs".to_owned() } else { format!("{clones} clones need") };
    let [need, have] = [needed, free].map(HumanBytes);
    let or = if clones == 1 { "" } else { ", or lower the count" };
    ensure!(needed <= free, "{who} {need}, and the disk has {have} free; free some room{or}");
    Ok(())
}

impl Library {
    /// The original's, or if that is open or absent, a closed clone's.
    fn find(original: &Path) -> Result<Option<Self>> {
        let mut projects = [original.to_owned()].into_iter().chain(layout::list(original));
        let closed =
            projects.find(|project| layout::has_library(project) && find_editor(project).is_none());
        closed.map(|project| Ok(Self { listing: Self::list(&project)?, project })).transpose()
    }

    fn is_untouched(&self) -> bool {
        find_editor(&self.project).is_none()
            && Self::list(&self.project).is_ok_and(|now| now == self.listing)
    }

    /// Leaves out what is linked, what names one editor's processes, and Multiplayer Play Mode's clones.
    fn list(project: &Path) -> Result<Listing> {
        Listing::read(project, LIBRARY, |name| {
            matches!(name, ADDRESSABLES | "EditorInstance.json" | "VP")
                || name.ends_with(".pid")
                || name.ends_with("-lock")
        })
    }
}
