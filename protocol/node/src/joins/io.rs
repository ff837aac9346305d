//! What the driver of transfers is asked, and what it answers.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::membership::LinkId;
use crate::supervisor::project::{Entry, Environment};

/// The digest of all of a game's files: their paths and their contents.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version(pub [u8; 16]);

/// Something for the driver to do.
#[derive(Debug, PartialEq)]
pub enum Order {
    /// Read the files of an entry, and again whenever one is saved.
    List(Box<List>),
    /// Let each of these links read the files of that entry, and no other link any.
    Serve(BTreeMap<LinkId, String>),
    /// Fetch the inviter's latest files.
    Sync(Sync),
    /// Delete all that was received.
    Clear,
}

/// An entry whose files are to be read.
#[derive(Debug, Clone, PartialEq)]
pub struct List {
    /// Comes back with every listing that begins after this order.
    pub ticket: u64,
    /// The project file.
    pub project: PathBuf,
    /// Its entry whose files are meant.
    pub entry: Entry,
    /// The variables by which its program is found.
    pub shell: Environment,
    /// Whether a play waits, so that the project is to be built and imported first.
    pub is_for_play: bool,
}

/// A fetch of the inviter's files.
#[derive(Debug, Clone, PartialEq)]
pub struct Sync {
    /// The link to the inviter.
    pub link: LinkId,
    /// What may change in the folder that the players run.
    pub scope: Scope,
    /// The engine that is to run them, unless they are a build.
    pub engine: Option<String>,
    /// The variables by which that is found.
    pub shell: Environment,
}

/// What a [`Sync`] changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// Players run. They get the version only if it has a script for them to reload.
    Scripts,
    /// Nothing runs. The folder is taken to be as the last sync left it.
    Whole,
    /// The same, after a look for what a game has changed in it.
    Checked,
}

/// What the driver has to say.
#[derive(Debug)]
pub enum Input {
    /// The files of this entry as they are now, with the latest ticket.
    Listed(String, u64, Result<Listed, String>),
    /// The version of this machine's engine, or why there is none. It precedes each sync.
    Engine(Result<String, String>),
    /// How far the sync has come.
    Progress(Progress),
    /// The answer to [`Order::Sync`].
    Synced(Result<Synced, SyncError>),
    /// The answer to [`Order::Clear`].
    Cleared(Result<(), String>),
}

/// An entry's files.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    /// Their digest.
    pub version: Version,
    /// Their number.
    pub files: u64,
    /// Their size.
    pub bytes: u64,
    /// How they are run.
    pub layout: Layout,
}

/// How a game's files are run. Paths are within their folder, with `/` between the parts.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// The program of a build.
    pub program: Option<String>,
    /// The working directory.
    pub cwd: String,
    /// The version of the engine that has imported a project.
    pub engine_version: Option<String>,
}

/// How many of the bytes that had changed have arrived.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "both count bytes")]
pub struct Progress {
    pub done: u64,
    pub total: u64,
}

/// A version that has arrived whole.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Synced {
    /// Which.
    pub version: Version,
    /// Whether it is in the players' folder, and does not wait beside it.
    pub is_placed: bool,
}

/// Why a sync has not ended well. What had arrived is kept for the next.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SyncError {
    /// The link or its stream has ended.
    #[error("the transfer was cut")]
    Cut,
    /// This file is no longer what the inviter has listed.
    #[error("{0} changes faster than it can be sent; list it in .playsyncignore")]
    Stale(String),
    /// Anything else, with its fix.
    #[error("{0}")]
    Failed(String),
}

impl Progress {
    /// From 0 to 100.
    pub fn percent(self) -> u8 {
        (u128::from(self.done.min(self.total)) * 100 / u128::from(self.total.max(1))) as u8
    }
}
