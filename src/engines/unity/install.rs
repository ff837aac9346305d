//! Installs the package in a project, and then in its clones.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::{FACTS, PACKAGE_NAME, version};
use crate::engines::major_minor;
use crate::error::Usage;
use crate::install::{Installation, Outcome, disk, fingerprint};
use crate::project::normalize;
use crate::{clone, text_file};

const OLDEST_UNITY: (u32, u32) = (2021, 3);
/// The settings that the package keeps in its project.
const FILE: &str = "ProjectSettings/Playsync.json";
const ASKING: &[u8] = b"{\"version\":1,\"ask\":true}\n";

pub(super) fn add(installation: &mut Installation) -> Result<()> {
    let Installation { folder, force, is_new, outcome } = installation;
    let version = version(&outcome.project).ok().and_then(|version| major_minor(&version));
    if let Some((year, release)) = version.filter(|version| *version < OLDEST_UNITY) {
        let project = outcome.project.display();
        let why = format!("{project} is a Unity {year}.{release} project");
        bail!(Usage::new(format!("{why}; the package needs 2021.3 or later")));
    }
    check_clones(&outcome.project, *force)?;
    folder.check_writable()?;
    // The settings go first: Unity loads the package as soon as it is there.
    if *is_new {
        outcome.changed.extend(ask(&outcome.project)?);
    }
    outcome.changed.extend(folder.fill()?);
    outcome.changed.extend(folder.save_receipt()?);
    outcome.notes.extend(other_copy(&outcome.project));
    update_clones(outcome)
}

pub(super) fn remove(installation: &mut Installation) -> Result<()> {
    let Installation { folder, force, outcome, .. } = installation;
    check_clones(&outcome.project, *force)?;
    outcome.changed.extend(folder.clear()?);
    outcome.changed.extend(remove_settings(&outcome.project)?);
    outcome.notes.extend(other_copy(&outcome.project));
    update_clones(outcome)
}

/// Makes editors ask before they follow another machine, unless the project has chosen.
/// Returns the file's name if it was written.
fn ask(project: &Path) -> Result<Option<String>> {
    let path = project.join(FILE);
    if disk::read(&path)?.is_some() {
        return Ok(None);
    }
    disk::write(&path, ASKING).map(|()| Some(FILE.to_owned()))
}

/// Undoes [`ask`], unless the user has changed the settings since.
fn remove_settings(project: &Path) -> Result<Option<String>> {
    let path = project.join(FILE);
    let is_ours = disk::read(&path)?.is_some_and(|text| fingerprint(&text) == fingerprint(ASKING));
    Ok((is_ours && disk::remove(&path)?).then(|| FILE.to_owned()))
}

/// A note, if the project also gets the package from Unity's Package Manager.
fn other_copy(project: &Path) -> Option<String> {
    let manifest = text_file::read(project.join("Packages/manifest.json")).ok()?;
    let why = "which Unity uses when there is no installed copy";
    let is_listed = manifest.contains(&format!("\"{PACKAGE_NAME}\""));
    is_listed.then(|| format!("Packages/manifest.json lists {PACKAGE_NAME} too, {why}"))
}

/// Refuses files of the user's in a clone's bridge. With `force` they are moved out of the way.
fn check_clones(project: &Path, force: bool) -> Result<()> {
    if !force {
        let project = normalize(project);
        for path in clone::list(&project) {
            clone::check_folder(&project, &path, FACTS.bridge.folder)?;
        }
    }
    Ok(())
}

/// Makes the bridge's folder in each clone equal to the project's.
fn update_clones(Outcome { project, clones, notes, .. }: &mut Outcome) -> Result<()> {
    let project = normalize(project);
    if let Some(original) = clone::original_of(&project) {
        let original = original.display();
        notes
            .push(format!("this is a clone, which gets the packages of {original} at each launch"));
    }
    for path in clone::list(&project) {
        let updated = clone::update_folder(&project, &path, FACTS.bridge.folder, notes);
        let half_done = || format!("the project is done, but its clone {} is not", path.display());
        let has_changed = updated.with_context(half_done)?;
        clones.extend(has_changed.then_some(path));
    }
    Ok(())
}

/// Whether `line` is one that Unity writes in the `.meta` of a script, a text or a folder. Other
/// `.meta` files hold the user's import settings.
pub(super) fn is_plain_meta(line: &str) -> bool {
    const PLAIN_IMPORTERS: [&str; 5] =
        ["Default", "Mono", "TextScript", "PackageManifest", "AssemblyDefinition"];
    match line.trim().split_once(':') {
        Some((key, "")) if let Some(importer) = key.strip_suffix("Importer") => {
            PLAIN_IMPORTERS.contains(&importer)
        }
        Some(("fileFormatVersion" | "guid" | "folderAsset" | "serializedVersion", _)) => true,
        Some(("timeCreated" | "licenseType", _)) => true,
        Some((_, value)) => matches!(value.trim(), "" | "{}" | "[]" | "0" | "{instanceID: 0}"),
        None => line.trim().is_empty(),
    }
}
