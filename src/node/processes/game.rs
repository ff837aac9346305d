//! The copies of itself that a player's game leaves running, as it does when it restarts itself.
//!
//! Anything else that a game starts may be the user's, such as a browser, and is left alone.

use std::ffi::OsString;
use std::path::Path;

use playsync_node::supervisor::project::Entry;

use crate::process::{self, Process, Tree};

/// How a player's game is known among the processes that came of its launch.
pub(super) struct Game {
    file_name: Option<OsString>,
    /// The program that was launched may be a script that runs the engine.
    engine: Option<&'static str>,
}

impl Game {
    pub(super) fn new(program: &Path, entry: &Entry) -> Self {
        Self { file_name: program.file_name().map(Into::into), engine: entry.engine() }
    }

    pub(super) fn end_copies(&self, tree: &Tree) {
        for copy in tree.running().filter(|process| self.is_run_by(process)) {
            let result = process::kill(copy.id);
            tracing::debug!(pid = copy.id.pid, ?result, "killing a copy that a player left");
        }
    }

    fn is_run_by(&self, process: &Process) -> bool {
        process.program.file_name().is_some_and(|name| self.file_name.as_deref() == Some(name))
            || self.engine.is_some_and(|engine| process.is_named_like(engine))
    }
}
