//! A `playsync.toml` that has been read and checked.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use playsync_protocol::NodeId;
use playsync_protocol::network::Conditions;

use crate::model::{Ignores, is_server};
use crate::setup::SetupEntry;

/// The name that commands look for in the working directory.
pub const FILE_NAME: &str = "playsync.toml";

/// The variables of the shell that handed over a project file.
pub type Environment = BTreeMap<String, String>;

/// One file.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Project {
    /// The file, as an absolute path.
    pub file: PathBuf,
    /// Every instance of every `[[editor]]`, in the file's order.
    pub instances: Vec<Instance>,
    /// The errors and leaks that are listed, and are no trouble.
    pub ignores: Ignores,
    /// Whether a play's first desync pauses the session.
    pub pause_on_desync: bool,
    /// The scenario that begins every play, relative to the file.
    pub on_play: Option<String>,
}

/// One process that an `[[editor]]` table describes.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Instance {
    /// The table's name, followed by `-INDEX` when it has several instances.
    pub name: String,
    /// From 1 to the table's `count`.
    pub index: usize,
    /// The table.
    pub entry: Entry,
    /// The folder that its engine opens, without links, if that exists.
    pub folder: Option<PathBuf>,
    /// What its `prepare` may change: the repository that its `cwd` is in, or else that folder.
    pub work_tree: PathBuf,
    /// Whether its project is known to have the bridge.
    pub has_bridge: bool,
    /// For a player: the session of its game's editors, if its project tells.
    pub session: Option<String>,
    /// The length of the longest chain of `after` that ends in it.
    pub depth: usize,
    /// Whether a server comes `after` it, so that it cannot wait for the servers.
    pub precedes_a_server: bool,
    /// Whether any instance comes `after` it.
    pub is_awaited: bool,
}

/// What an instance is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum InstanceKind {
    /// An engine's editor, which is asked to play through its bridge.
    Editor,
    /// A game with a bridge, through which it holds, pauses and steps.
    Player,
    /// Anything else. It may bring a bridge, but is not expected to.
    Program,
}

/// An `[[editor]]` table. Its paths are absolute, and its ports are those of one instance.
#[derive(Debug, Clone, Default, PartialEq)]
#[allow(missing_docs, reason = "the fields are the table's keys")]
pub struct Entry {
    pub name: String,
    pub program: Program,
    pub executable: Option<PathBuf>,
    pub args: Vec<String>,
    pub role: Option<String>,
    pub count: usize,
    pub env: Environment,
    pub cwd: PathBuf,
    pub tags: Vec<String>,
    pub ready: Ready,
    pub during_play: bool,
    pub late: bool,
    /// `fresh = false`.
    pub keeps_saves: bool,
    /// The names of instances.
    pub after: Vec<String>,
    pub connect: Option<String>,
    pub judge: bool,
    /// Implies `during_play`.
    pub player: bool,
    pub scene: Option<String>,
    pub port: Option<u16>,
    pub terminal: bool,
    pub network: Option<Conditions>,
    /// A program and its arguments, or nothing.
    pub prepare: Vec<String>,
    /// Whether its windows are tiled: the file's `tile`.
    pub tile: bool,
    /// The machine whose entry it is, if this one has joined that. Its files have been received.
    pub inviter: Option<NodeId>,
}

/// What an entry runs.
#[derive(Debug, Clone, PartialEq)]
pub enum Program {
    /// A program's name or path, as written.
    Command(String),
    /// An engine's editor or player.
    Engine {
        /// The engine's name, as its bridge gives it.
        name: &'static str,
        /// The project's folder.
        project: PathBuf,
    },
}

/// When an instance counts as ready: once every check that is given has passed.
#[derive(Debug, Clone, Default, PartialEq)]
#[allow(missing_docs, reason = "the fields are the table's keys")]
pub struct Ready {
    pub port: Option<u16>,
    pub log: Option<String>,
    pub bridge: Option<bool>,
    pub timeout: Option<Duration>,
}

impl Default for Program {
    fn default() -> Self {
        Self::Command(String::new())
    }
}

impl Instance {
    /// The instance of `entry` with this `index`, of whose project nothing is known yet.
    pub fn new(entry: Entry, index: usize) -> Self {
        let name =
            if entry.count == 1 { entry.name.clone() } else { format!("{}-{index}", entry.name) };
        let work_tree = entry.cwd.clone();
        Self { name, index, entry, work_tree, ..Self::default() }
    }

    /// Whether it is started before the clients, and stopped after them.
    pub fn starts_first(&self) -> bool {
        self.entry.is_server() || self.precedes_a_server
    }

    pub(crate) fn kind(&self) -> InstanceKind {
        let Entry { player, ready, program, .. } = &self.entry;
        match program {
            _ if *player && ready.bridge.unwrap_or(self.has_bridge) => InstanceKind::Player,
            Program::Engine { .. } if !player => InstanceKind::Editor,
            _ => InstanceKind::Program,
        }
    }

    pub(crate) fn to_setup(&self) -> SetupEntry {
        let Entry { role, count, tags, args, scene, .. } = self.entry.clone();
        SetupEntry { name: self.name.clone(), role, index: self.index, count, tags, args, scene }
    }

    /// Whether `name` is its own, or that of all its table's instances.
    pub fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.entry.name == name
    }
}

impl Entry {
    /// Whether its role is `server`.
    pub fn is_server(&self) -> bool {
        is_server(self.role.as_deref())
    }

    /// Whether a play runs a program of its, which the user must have asked for.
    pub(super) fn needs_arming(&self) -> bool {
        self.during_play || !self.prepare.is_empty()
    }

    /// The project that its engine opens, unless it is a command.
    pub(super) fn project(&self) -> Option<&PathBuf> {
        let Program::Engine { project, .. } = &self.program else { return None };
        Some(project)
    }

    /// For an engine's player: the project that it runs.
    pub(crate) fn player_project(&self) -> Option<&str> {
        self.project().filter(|_| self.player)?.to_str()
    }

    /// Whether its windows take part in the tiling.
    pub(crate) fn is_tiled(&self) -> bool {
        self.tile && !self.args.iter().any(|arg| arg == "--headless")
    }

    /// The engine's name, as its bridge gives it.
    pub fn engine(&self) -> Option<&'static str> {
        let Program::Engine { name, .. } = self.program else { return None };
        Some(name)
    }
}

/// The one of `known` that `word` is most likely a slip for.
pub fn closest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let scored = known.into_iter().map(|name| (strsim::jaro(&word, &name.to_lowercase()), name));
    scored.filter(|(score, _)| *score > 0.75).max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
}
