//! Adds a bridge to a project, from the copies in this binary, and takes it out again.
//!
//! Each engine says which settings that takes, and in which order.

pub(crate) mod disk;
mod folder;
mod receipt;
mod recognise;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use self::folder::Folder;
pub(crate) use self::folder::unchanged_files;
pub(crate) use self::receipt::fingerprint;
pub(crate) use self::recognise::recognise;
use crate::engines::Engine;

/// An installation or a removal that is under way.
pub(crate) struct Installation {
    pub folder: Folder,
    /// Whether edited files may be replaced or removed.
    pub force: bool,
    /// Whether the project had no bridge.
    pub is_new: bool,
    pub outcome: Outcome,
}

/// What was done.
#[derive(Serialize)]
pub(crate) struct Outcome {
    ok: bool,
    pub engine: &'static dyn Engine,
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

impl Installation {
    fn begin(path: &Path, force: bool) -> Result<Self> {
        let (engine, project) = recognise(path)?;
        let folder = Folder::open(&project, engine, force)?;
        let outcome = Outcome {
            ok: true,
            engine,
            project,
            action: Action::Unchanged,
            changed: Vec::new(),
            clones: Vec::new(),
            notes: Vec::new(),
        };
        Ok(Self { is_new: !folder.has_bridge(), folder, force, outcome })
    }
}

/// Installs or updates the bridge of the project at `path`. `force` replaces edited files.
pub(crate) fn add(path: &Path, force: bool) -> Result<Outcome> {
    let mut installation = Installation::begin(path, force)?;
    installation.outcome.engine.install(&mut installation)?;
    let Installation { is_new, mut outcome, .. } = installation;
    if !outcome.changed.is_empty() {
        outcome.action = if is_new { Action::Installed } else { Action::Updated };
    }
    Ok(outcome)
}

/// Undoes [`add`]. `force` removes edited files too.
pub(crate) fn remove(path: &Path, force: bool) -> Result<Outcome> {
    let mut installation = Installation::begin(path, force)?;
    installation.outcome.engine.uninstall(&mut installation)?;
    let mut outcome = installation.outcome;
    let folder = outcome.engine.facts().bridge.folder;
    if outcome.project.join(folder).exists() {
        outcome.notes.push(format!("{folder} holds files that are not ours, and stays"));
    }
    outcome.action = if outcome.changed.is_empty() { Action::Absent } else { Action::Removed };
    Ok(outcome)
}
