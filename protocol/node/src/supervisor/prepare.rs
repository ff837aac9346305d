//! The entries' `prepare` commands: what the driver is asked, and what is remembered of each.

use std::collections::{BTreeMap, VecDeque};

use super::project::Instance;
use super::system::Start;
use crate::files::Scan;
use crate::model::CommandId;
use crate::session::EditorId;

/// A `prepare` for the driver to run.
#[derive(Debug)]
pub struct Prepare {
    /// The name of its entry, which comes back with its result.
    pub entry: String,
    /// The editor whose log gets its output.
    pub editor: EditorId,
    /// The command.
    pub start: Start,
    /// The games whose files it may change.
    pub games: Vec<Scan>,
}

/// What came of a [`Prepare`].
#[derive(Debug, Default)]
pub struct Prepared {
    /// Absent if it succeeded.
    pub failure: Option<Failure>,
    /// The games whose files changed while it ran, each with the first of those files.
    pub changed: BTreeMap<Scan, String>,
}

/// Why a `prepare` failed: how it ended, and its last lines.
pub type Failure = (String, Vec<String>);

#[derive(Debug, Default)]
pub(crate) struct Preparations {
    /// The editors that wait, and the play that each waits for.
    pub(super) waiting: BTreeMap<EditorId, CommandId>,
    /// By entry. An earlier play's is left to finish, since half a pull is worse than none.
    pub(super) running: BTreeMap<String, PrepareRun>,
    /// The newest first.
    pub(super) finished: VecDeque<(PrepareRun, Option<Failure>)>,
    /// Those that the driver has yet to be given. It answers each with a [`Prepared`].
    pub orders: VecDeque<Prepare>,
}

#[derive(Debug)]
pub(super) struct PrepareRun {
    pub play: CommandId,
    pub instance: Instance,
}
