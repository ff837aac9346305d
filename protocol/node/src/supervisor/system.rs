//! What the supervisor asks of the operating system, and what it is told.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::api::Survivor;
pub use super::process::{Exit, LaunchId, LaunchState, ProcessId};
use super::project::{Environment, Instance, Project};
use super::saved::Saved;
use crate::Time;
use crate::session::EditorId;

/// Where a bridge's `hello` came from, as far as the system bears out what it said.
#[derive(Debug, Clone, Default)]
pub struct Origin {
    /// Its process, that one's parent, and so on. Empty if the process could not be confirmed.
    pub lineage: Vec<ProcessId>,
    /// Its project's folder, without links.
    pub folder: Option<PathBuf>,
}

/// One turn's work, to be done in the order of these fields.
#[derive(Debug, Default)]
pub struct Orders {
    /// Store this, and delete the launches that it no longer names.
    pub save: Option<Saved>,
    /// Delete all fresh saves but these.
    pub fresh_saves: Option<BTreeSet<u32>>,
    /// Start this, unless storing has failed: no launch may be unknown to the next node.
    pub start: Option<Start>,
    /// Read this project file.
    pub project: Option<PathBuf>,
    /// Search for editors that have its projects open.
    pub finds_open_editors: bool,
    /// Read these processes' command lines.
    pub command_lines: Vec<ProcessId>,
    /// Collect these launches' output, for the editor with this id and name, and their state.
    pub launches: Vec<(LaunchId, EditorId, String)>,
    /// Find out which of these have ended.
    pub processes: BTreeSet<ProcessId>,
    /// Find out which of these are bound.
    pub ports: BTreeSet<u16>,
    /// Find out which of these servers' ports, which are among `ports`, are bound only by others.
    pub servers: BTreeMap<EditorId, ServerOrder>,
    /// Find out which port each of these servers' games listens on.
    pub searches: BTreeMap<EditorId, SearchOrder>,
    /// Once one of these players' launches and processes have ended, kill the copies of its game.
    pub players: Vec<(LaunchId, Vec<ProcessId>)>,
    /// The editors that are being stopped, by the number of that attempt.
    pub trees: BTreeMap<u32, TreeOrder>,
}

/// An instance to launch.
#[derive(Debug)]
pub struct Start {
    /// The launch.
    pub id: LaunchId,
    /// What to run.
    pub instance: Instance,
    /// Variables to give it.
    pub shell: Environment,
    /// A port that must be free, since another program's socket there would pass the `ready` check.
    pub free_port: Option<u16>,
    /// The fresh saves to give it.
    pub fresh: Option<u32>,
}

/// A server in Play whose port is awaited.
#[derive(Debug)]
pub struct ServerOrder {
    /// The port.
    pub port: u16,
    /// When this play's check began.
    pub began: Time,
    /// The processes that are known to be the server's.
    pub roots: Vec<ProcessId>,
    /// Whether the one with its bridge is among them.
    pub is_traced: bool,
    /// Its launch, whose orphans belong to it too.
    pub launch: Option<LaunchId>,
}

/// A server that names no port.
#[derive(Debug)]
pub struct SearchOrder {
    /// The processes that are known to be the server's.
    pub roots: Vec<ProcessId>,
    /// Its launch, whose orphans belong to it too.
    pub launch: Option<LaunchId>,
    /// Its engine, if it is an editor.
    pub editor: Option<String>,
    /// Whether it runs a game. What an editor listens on before its first game is its own.
    pub has_game: bool,
    /// The port that this game was last seen on.
    pub found: Option<u16>,
}

/// A server's port is bound, but not by that server.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Taken {
    /// The process that has it, if the system tells.
    pub pid: Option<u32>,
}

/// An editor's processes and all their descendants.
#[derive(Debug, Clone)]
pub struct TreeOrder {
    /// The processes that are known to be the editor's.
    pub roots: Vec<ProcessId>,
    /// Its launch, whose orphans belong to it too.
    pub launch: Option<LaunchId>,
    /// Whether it runs while its process group does, and not only while it or its game does.
    pub is_group: bool,
    /// What to send it first.
    pub signal: Option<Signal>,
}

/// A way to end processes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Signal {
    /// SIGTERM or Ctrl-Break, to the process group.
    Terminate,
    /// Kill the whole tree.
    Kill,
}

/// What came of [`Orders`], under the same names.
#[derive(Debug, Default)]
#[allow(missing_docs, reason = "the fields answer those of `Orders`")]
pub struct Observation {
    pub start: Option<Result<LaunchState, String>>,
    pub project: Option<Result<Project, ProjectError>>,
    pub open_editors: Vec<OpenEditor>,
    pub command_lines: BTreeMap<ProcessId, CommandLine>,
    pub launches: BTreeMap<LaunchId, LaunchState>,
    pub ended: BTreeSet<ProcessId>,
    pub bound: BTreeSet<u16>,
    pub taken: BTreeMap<EditorId, Taken>,
    pub searches: BTreeMap<EditorId, u16>,
    pub trees: BTreeMap<u32, TreeState>,
}

/// Why a project file cannot be used.
#[derive(Debug)]
pub struct ProjectError {
    /// The cause and the fix.
    pub message: String,
    /// Whether there is no such file.
    pub is_absent: bool,
}

/// A process that has an instance's project open.
#[derive(Debug)]
pub struct OpenEditor {
    /// The instance's name.
    pub instance: String,
    /// The process.
    pub process: ProcessId,
    /// The launch that it descends from.
    pub launch: Option<LaunchId>,
}

/// How a process was started.
#[derive(Debug, Clone)]
pub struct CommandLine {
    /// The program's full path.
    pub program: String,
    /// Its arguments.
    pub args: Vec<String>,
    /// Its working directory.
    pub cwd: PathBuf,
}

/// What is left of a tree.
#[derive(Debug, Default)]
pub struct TreeState {
    /// Whether it still runs.
    pub runs: bool,
    /// If not, what it has started that does.
    pub survivors: Vec<Survivor>,
    /// After a kill: whether all of it is gone, or else what is not.
    pub kill: Option<Result<(), String>>,
}
