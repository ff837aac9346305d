//! Adds a bridge to a project, from the copies in this binary, and takes it out again.
//!
//! Everything that can be refused is refused before the first file is touched. A Unity project's
//! clones then get what the project has.

mod disk;
#[path = "recognise.rs"]
mod engine;
mod folder;
mod godot;
mod receipt;
#[path = "../engines/unity/install.rs"]
mod unity;

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;

pub(crate) use self::disk::write;
pub(crate) use self::engine::{Engine, recognise};
use self::folder::Folder;
pub(crate) use self::folder::{is_written_by_engine, unchanged_files};
use self::godot::ProjectFile;
use crate::clone;
use crate::project::normalize;

/// What was done.
#[derive(Debug, Serialize)]
pub(crate) struct Outcome {
    ok: bool,
    pub engine: Engine,
    pub project: PathBuf,
    pub action: Action,
    /// The files written or removed, relative to the project.
    pub changed: Vec<String>,
    /// The clones of the project that were changed to match it.
    pub clones: Vec<PathBuf>,
    /// What the user should know.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Action {
    Installed,
    Updated,
    Unchanged,
    Removed,
    Absent,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    /// The path is not a project that can take a bridge.
    #[error("{0}")]
    Project(String),
    /// Going on would lose something.
    #[error("{0}")]
    Conflict(String),
    #[error("cannot {verb} {}: {cause}", path.display())]
    Io { verb: &'static str, path: PathBuf, cause: io::Error },
    #[error("the project is done, but its clone {} is not: {cause:#}", path.display())]
    Clone { path: PathBuf, cause: anyhow::Error },
}

/// Installs or updates the bridge of the project at `path`. `force` replaces edited files.
pub(crate) fn add(path: &Path, force: bool) -> Result<Outcome, Error> {
    let (engine, project) = recognise(path)?;
    let mut notes = engine.check(&project)?;
    let mut folder = Folder::open(&project, engine, force)?;
    let mut settings = ProjectFile::open(&project, engine)?;
    check_clones(&project, engine, force)?;
    // The receipt is written last, so without one the last attempt may have been cut short.
    let is_unfinished =
        !folder.has_receipt() && settings.as_ref().is_some_and(|file| !file.is_enabled());
    let is_new = !folder.has_bridge() || is_unfinished;
    if let Some(settings) = &mut settings {
        notes.extend(settings.enable(&mut folder.receipt.found_empty)?);
        if is_new {
            settings.ask(&mut folder.receipt.found_empty)?;
        }
    }
    folder.check_writable()?;

    // Unity loads the package as soon as it is there, and a Godot project that names a missing
    // autoload doesn't run.
    let mut changed = Vec::new();
    if is_new && engine == Engine::Unity {
        changed.extend(unity::ask(&project)?);
    }
    changed.extend(folder.fill()?);
    changed.extend(settings.map(ProjectFile::save).transpose()?.flatten());
    changed.extend(folder.save_receipt()?);
    let action = match (changed.is_empty(), is_new) {
        (true, _) => Action::Unchanged,
        (false, true) => Action::Installed,
        (false, false) => Action::Updated,
    };
    let clones = update_clones(&project, engine, &mut notes)?;
    Ok(Outcome { ok: true, engine, project, action, changed, clones, notes })
}

/// Undoes [`add`]. `force` removes edited files too.
pub(crate) fn remove(path: &Path, force: bool) -> Result<Outcome, Error> {
    let (engine, project) = recognise(path)?;
    let folder = Folder::open(&project, engine, force)?;
    check_clones(&project, engine, force)?;
    let mut changed = Vec::new();
    if let Some(mut settings) = ProjectFile::open(&project, engine)? {
        settings.disable(&folder.receipt.found_empty)?;
        changed.extend(settings.save()?);
    }
    changed.extend(folder.clear()?);
    changed.extend(unity::remove_settings(&project)?);

    let mut notes = Vec::from_iter(engine.other_copy(&project));
    if project.join(engine.folder()).exists() {
        notes.push(format!("{} holds files that are not ours, and stays", engine.folder()));
    }
    let action = if changed.is_empty() { Action::Absent } else { Action::Removed };
    let clones = update_clones(&project, engine, &mut notes)?;
    Ok(Outcome { ok: true, engine, project, action, changed, clones, notes })
}

/// Refuses files of the user's in a clone's bridge. With `force` they are moved out of the way.
fn check_clones(project: &Path, engine: Engine, force: bool) -> Result<(), Error> {
    if engine == Engine::Unity && !force {
        let project = normalize(project);
        for path in clone::list(&project) {
            clone::check_folder(&project, &path, engine.folder())
                .map_err(|cause| Error::Conflict(format!("{cause:#}")))?;
        }
    }
    Ok(())
}

/// Makes the bridge's folder in each clone equal to the project's, and returns those that changed.
fn update_clones(
    project: &Path,
    engine: Engine,
    notes: &mut Vec<String>,
) -> Result<Vec<PathBuf>, Error> {
    let mut changed = Vec::new();
    if engine != Engine::Unity {
        return Ok(changed);
    }
    let project = normalize(project);
    if let Some(original) = clone::original_of(&project) {
        let original = original.display();
        notes
            .push(format!("this is a clone, which gets the packages of {original} at each launch"));
    }
    for path in clone::list(&project) {
        match clone::update_folder(&project, &path, engine.folder(), notes) {
            Ok(has_changed) => changed.extend(has_changed.then_some(path)),
            Err(cause) => return Err(Error::Clone { path, cause }),
        }
    }
    Ok(changed)
}
