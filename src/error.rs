use std::io;
use std::path::PathBuf;

use playsync_certs::stored;

/// Why a node could not start. The message names the cause and the fix.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting or a configuration file is wrong.
    #[error("{0}")]
    Settings(String),
    /// Another node uses this home.
    #[error(
        "a node is already running in {}; use that one, or give this one another --home",
        .0.display()
    )]
    AlreadyRunning(PathBuf),
    /// A file in the home cannot be read or written.
    #[error("{0}")]
    Stored(String),
    /// The system refused a socket or a thread.
    #[error(transparent)]
    System(#[from] io::Error),
}

impl Error {
    pub(crate) fn stored(error: stored::Error) -> Self {
        Self::Stored(error.to_string())
    }
}

/// Wrong usage or configuration: exit status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Usage(String);

impl Usage {
    pub(crate) fn new(message: impl ToString) -> Self {
        Self(message.to_string())
    }
}
