//! What the node reads in an editor's project, at its `hello` and at each play.

use std::path::PathBuf;

use crate::model::EditorId;

/// A project for the driver to look at.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Survey {
    /// Whose it is.
    pub id: EditorId,
    /// Its folder.
    pub folder: PathBuf,
    /// Its engine, if that is known.
    pub engine: Option<String>,
}

/// The answer to a [`Survey`].
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Surveyed {
    /// The git commit that is checked out.
    pub revision: Option<String>,
    /// What to tell its user, if its copy of playsync's bridge is outdated.
    pub outdated: Option<String>,
}
