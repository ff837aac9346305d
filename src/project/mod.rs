//! `playsync.toml`: the editors and programs of a project, and how to start each.

pub(crate) mod bridge_copy;
mod entry;
mod files;
pub(crate) mod git;
pub(crate) mod macos;
mod order;
pub(crate) mod plan;
mod source;
#[cfg(test)]
mod tests;
mod value;

use std::io;
use std::path::{Path, PathBuf};

use playsync_node::supervisor::project::{Entry, Environment, Instance, Program, Project, Ready};
use serde::de::DeserializeOwned;

pub(crate) use playsync_node::supervisor::project::{FILE_NAME, closest};

pub(crate) use self::files::{
    Hashes, IGNORE_FILE, Rules, Versions, changed_at, is_settled, patterns, repository_of,
};
pub(crate) use self::plan::{do_without_display, find_open, plan};
pub(crate) use self::source::{Mistake, Source};

/// Why a project file cannot be used.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("there is no {}; create it, or name another file with --file", .0.display())]
    Absent(PathBuf),
    #[error("cannot read {}: {}", .0.display(), .1)]
    Unreadable(PathBuf, io::Error),
    #[error("{}:{line}: {problem}\n{excerpt}help: {suggestion}", file.display())]
    Mistake { file: PathBuf, line: usize, problem: String, excerpt: String, suggestion: String },
}

impl Error {
    /// Without the file's own line, which may hold a secret.
    pub(crate) fn in_one_line(&self) -> String {
        let Self::Mistake { file, line, problem, suggestion, .. } = self else {
            return self.to_string();
        };
        format!("{}:{line}: {problem}; {suggestion}", file.display())
    }
}

/// Reads `file`, or the project file within it if it is a folder.
pub(crate) fn load(file: &Path) -> Result<Project, Error> {
    let file = if file.is_dir() { file.join(FILE_NAME) } else { file.to_owned() };
    let source = source::Source::read(&file)?;
    let mut project = entry::parse(&source).map_err(|mistake| source.explain(mistake))?;
    for instance in &mut project.instances {
        plan::inspect(instance);
    }
    Ok(project)
}

/// Reads any TOML file as forgivingly, and with the same errors. `None` if it is absent.
pub(crate) fn read_toml<T: DeserializeOwned>(file: &Path) -> Result<Option<T>, Error> {
    match source::Source::read(file) {
        Ok(source) => source.deserialize().map(Some).map_err(|mistake| source.explain(mistake)),
        Err(Error::Absent(_)) => Ok(None),
        Err(error) => Err(error),
    }
}

/// `path` without links and `..`, so that one place has one name.
///
/// On Windows that form begins with `\\?\`, which editors do not understand.
pub(crate) fn normalize(path: &Path) -> PathBuf {
    let real = if cfg!(windows) { None } else { path.canonicalize().ok() };
    real.or_else(|| std::path::absolute(path).ok()).unwrap_or_else(|| path.to_owned())
}
