//! Clones of a Unity project, in ParrelSync's layout, so that several editors can open it.
//!
//! Everything here blocks, and making a clone can take minutes. So commands do that, and a node
//! only calls [`update_before_launch`].

mod generated;
mod layout;
pub(crate) mod link;
mod make;
mod mirror;
mod open;
mod receipt;
mod remove;
mod staging;
mod strays;
#[cfg(test)]
mod tests;
mod update;

use std::path::{Path, PathBuf};

use serde::Serialize;

pub(crate) use self::layout::{
    MAX_CLONES, REPLACED, is_clone, list, local_packages, original_of, path, place_of,
};
pub(crate) use self::make::{Wanted, make};
pub(crate) use self::open::{LOCK_FILE, find_editor};
pub(crate) use self::remove::remove;
pub(crate) use self::update::{check_folder, update_before_launch, update_folder};
use crate::disk::cannot;

/// What was done.
#[derive(Debug, Serialize)]
pub(crate) struct Outcome {
    ok: bool,
    pub project: PathBuf,
    pub clones: Vec<Change>,
    /// What the user should know.
    pub notes: Vec<String>,
}

/// What became of one clone.
#[derive(Debug, Serialize)]
pub(crate) struct Change {
    pub path: PathBuf,
    pub action: Action,
    /// Without one, Unity imports the whole project when it opens the clone.
    pub has_library: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Action {
    Made,
    Updated,
    Unchanged,
    /// An editor has it open, so it was left as it is.
    Open,
    Removed,
}

/// What is being done now.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Headway<'a> {
    pub doing: &'a str,
    /// The bytes that have been copied, and all that are to be. Both are 0 between copies.
    pub done: u64,
    pub total: u64,
}

/// Is told of progress, for every file. Its error ends the work.
pub(crate) type Reporter<'a> = &'a mut dyn FnMut(Headway<'_>) -> anyhow::Result<()>;

impl Outcome {
    fn new(project: &Path) -> Self {
        Self { ok: true, project: project.to_owned(), clones: Vec::new(), notes: Vec::new() }
    }

    fn add(&mut self, path: PathBuf, action: Action) {
        let has_library = layout::has_library(&path);
        self.clones.push(Change { path, action, has_library });
    }
}

impl<'a> Headway<'a> {
    fn stage(doing: &'a str) -> Self {
        Self { doing, done: 0, total: 0 }
    }

    /// `None` between copies.
    pub(crate) fn percent(&self) -> Option<u64> {
        self.done.saturating_mul(100).checked_div(self.total)
    }
}

/// The last part of a project's path, for messages.
pub(crate) fn name(project: &Path) -> String {
    project.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
