//! Keeps a clone's copies and links in step with its original.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indicatif::HumanBytes;
use itertools::Itertools;

use super::layout::{self, INCOMING, MARKER, MARKERS, PACKAGES, REPLACED, STEAM_APP_ID};
use super::mirror::{Listing, Mirror, Source};
use super::receipt::{Receipt, Stamp};
use super::staging::{remove_tree, rename};
use super::strays::{self, Evidence};
use super::{Reporter, cannot, link, name};

/// A node copies no more than this, since it can stop no editor meanwhile.
const MAX_BYTES_AT_LAUNCH: u64 = 256 << 20;

/// Updates `project`, if it is a clone.
pub(crate) fn update_before_launch(project: &Path) -> Result<()> {
    let Some(original) = layout::original_of(project) else { return Ok(()) };
    update(&original, project, MAX_BYTES_AT_LAUNCH, &mut Vec::new(), &mut |_| Ok(())).map(drop)
}

/// Fails if the clone's `folder` has files of the user's, which [`update_folder`] would move.
pub(crate) fn check_folder(original: &Path, clone: &Path, folder: &str) -> Result<()> {
    let evidence = Evidence::gather(original, clone)?;
    if evidence.receipt.is_none() {
        return Ok(());
    }
    let mirror = Mirror::between(original, clone, &[folder])?;
    strays::refuse(clone, &evidence.strays(mirror.obsolete_files())?)
}

/// Copies or removes one folder, as the original has or lacks it. Says whether anything changed.
pub(crate) fn update_folder(
    original: &Path,
    clone: &Path,
    folder: &str,
    notes: &mut Vec<String>,
) -> Result<bool> {
    let _lock = lock(clone)?;
    let evidence = Evidence::gather(original, clone)?;
    let mirror = Mirror::between(original, clone, &[folder])?;
    notes.extend(set_aside(clone, &evidence.strays(mirror.obsolete_files())?)?);
    replace(clone, &mirror, evidence.receipt, &mut |_| Ok(()))?;
    Ok(!mirror.is_empty())
}

/// Says whether anything changed.
pub(super) fn update(
    original: &Path,
    clone: &Path,
    max_bytes: u64,
    notes: &mut Vec<String>,
    report: Reporter<'_>,
) -> Result<bool> {
    let _lock = lock(clone)?;
    let evidence = Evidence::gather(original, clone)?;
    let mut parts = copied_parts(original);
    // One that the user gave only to the clone is in nobody's way.
    if !parts.contains(&STEAM_APP_ID) && evidence.is_copy(STEAM_APP_ID.as_ref()).unwrap_or(false) {
        parts.push(STEAM_APP_ID);
    }
    let mirror = Mirror::between(original, clone, &parts)?;
    ensure!(
        mirror.room() <= max_bytes,
        "the Packages of {} are {} behind; update them with `playsync clone \"{}\"`",
        name(clone),
        HumanBytes(mirror.room()),
        original.display(),
    );
    let strays = evidence.strays(mirror.obsolete_files())?;
    let receipt = match evidence.receipt {
        Some(receipt) => strays::refuse(clone, &strays).map(|()| receipt)?,
        // Without a receipt, an old copy cannot be told from an edit. It is kept, and stops nothing.
        None => {
            notes.extend(set_aside(clone, &strays)?);
            first_receipt(clone, &parts, &evidence)?
        }
    };
    layout::write_markers(clone, &MARKERS[..1])?;
    let has_new_links =
        link::share_folders(original, clone)? | link::share_addressables(original, clone)?;
    replace(clone, &mirror, Some(receipt), report)?;
    Ok(has_new_links || !mirror.is_empty())
}

/// The parts of `original` that its clones have copies of, beside its `Library`.
pub(super) fn copied_parts(original: &Path) -> Vec<&'static str> {
    [PACKAGES, STEAM_APP_ID].into_iter().filter(|part| original.join(part).exists()).collect()
}

/// Keeps other updates of `clone` waiting, until it is dropped.
fn lock(clone: &Path) -> Result<File> {
    let path = clone.join(MARKER);
    let marker = File::open(&path).with_context(cannot("open", &path))?;
    marker.lock().with_context(cannot("lock", &path))?;
    Ok(marker)
}

/// Writes down the files of `parts` that can be shown to be copies now.
fn first_receipt(clone: &Path, parts: &[&str], evidence: &Evidence<'_>) -> Result<Receipt> {
    let mut receipt = Receipt::default();
    for part in parts {
        for file in Listing::read(clone, part, |_| false)?.files() {
            if evidence.is_copy(file)? {
                receipt.copies.insert(Stamp::of(clone, file)?);
            }
        }
    }
    receipt.write(clone)?;
    Ok(receipt)
}

/// Carries out `mirror`. Wherever that is cut short, each file is whole and in the `receipt`.
fn replace(
    clone: &Path,
    mirror: &Mirror,
    receipt: Option<Receipt>,
    report: Reporter<'_>,
) -> Result<()> {
    let incoming = clone.join(INCOMING);
    remove_tree(&incoming)?;
    if mirror.is_empty() {
        return Ok(());
    }
    let doing = format!("updating the Packages of {}", name(clone));
    let carry_out = || {
        mirror.stage(&incoming, &doing, report)?;
        let apply = || mirror.apply(Source::Staged(&incoming), "", &mut |_| Ok(()));
        let Some(mut receipt) = receipt else { return apply() };
        let old = mirror.obsolete_files().filter(|file| clone.join(file).exists());
        let old: Vec<_> = old.map(|file| Stamp::of(clone, file)).try_collect()?;
        let new: Vec<_> =
            mirror.missing_files().map(|file| Stamp::of(&incoming, file)).try_collect()?;
        receipt.copies.extend(old.iter().chain(&new).cloned());
        receipt.write(clone)?;
        apply()?;
        for stamp in &old {
            receipt.copies.remove(stamp);
        }
        receipt.copies.extend(new);
        receipt.write(clone)
    };
    carry_out().and(remove_tree(&incoming))
}

/// Moves `files` to a folder that is new, so that none replaces another. Returns a note if there were any.
fn set_aside(clone: &Path, files: &[PathBuf]) -> Result<Option<String>> {
    let Some(first) = files.first() else { return Ok(None) };
    let mut folder = PathBuf::from(REPLACED);
    let mut number = 1;
    while fs::symlink_metadata(clone.join(&folder)).is_ok() {
        number += 1;
        folder = Path::new(REPLACED).join(number.to_string());
    }
    for file in files {
        let from = clone.join(file);
        let to = clone.join(&folder).join(file.strip_prefix(PACKAGES).unwrap_or(file));
        let moved =
            fs::create_dir_all(to.parent().unwrap_or(clone)).and_then(|()| rename(&from, &to));
        moved.with_context(cannot("move", &from))?;
    }
    let files = format!("files of {} that may hold work, such as {}", name(clone), first.display());
    Ok(Some(format!("{files}, were moved to its {}", folder.display())))
}
