//! Other people's processes: starting, finding, signalling and listening to them.
//!
//! Everything here blocks, so none of it runs on the node's loop.

mod claim;
pub(crate) mod exit_status;
pub(crate) mod keeper;
mod output;
pub(crate) mod own;
mod platform;
mod ports;
mod table;
pub(crate) mod terminal;
mod tree;
mod usage;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub(crate) use playsync_node::supervisor::system::{Exit, ProcessId};
use serde::{Deserialize, Serialize};

pub(crate) use claim::confirm;
pub(crate) use output::Tail;
#[cfg(unix)]
pub(crate) use platform::allow_more_descriptors;
pub(crate) use platform::kill;
#[cfg(feature = "bevy")]
pub(crate) use platform::spawn_detached;
pub(crate) use ports::{Socket, dynamic_ports, has_tcp_listener, is_bound, sockets, sockets_on};
pub(crate) use table::scan;
pub(crate) use tree::Tree;
pub(crate) use usage::Meter;

/// A running process, as a scan found it.
#[derive(Debug, Clone)]
pub(crate) struct Process {
    pub id: ProcessId,
    pub parent: u32,
    /// Its process group, where the platform tells.
    pub group: Option<u32>,
    pub name: String,
    /// Its command line, the program included.
    pub args: Vec<String>,
    /// Empty where they cannot be read.
    pub program: PathBuf,
    pub cwd: PathBuf,
    /// The launch that it descends from: the value of [`keeper::MARK`] in its environment.
    pub mark: Option<String>,
}

/// A command line to start.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Launch {
    pub program: PathBuf,
    pub args: Vec<String>,
    pub cwd: PathBuf,
    /// Added to the node's own environment.
    pub env: BTreeMap<String, String>,
    /// Whether it runs in a pseudo-terminal.
    #[serde(default)]
    pub terminal: bool,
}

/// Looks a process up in the system's table.
pub(crate) trait ProcessIdExt: Copy {
    /// The process that has `pid` now, unless it has exited.
    fn of(pid: u32) -> Option<Self>;
    fn is_running(self) -> bool;
    /// This process, its parent, and so on.
    fn lineage(self) -> impl Iterator<Item = Self>;
}

impl ProcessIdExt for ProcessId {
    fn of(pid: u32) -> Option<Self> {
        table::identify(pid).map(|(id, _)| id)
    }

    fn is_running(self) -> bool {
        Self::of(self.pid) == Some(self)
    }

    fn lineage(self) -> impl Iterator<Item = Self> {
        let parent = |(child, parent): &(Self, u32)| {
            table::identify(*parent).filter(|(parent, _)| parent.started <= child.started)
        };
        let lineage = std::iter::successors(table::identify(self.pid), parent);
        lineage.map(|(id, _)| id).take(32)
    }
}

impl Process {
    /// Whether its name has the lower-case `word` in it. A script's name is its file's.
    pub(crate) fn is_named_like(&self, word: &str) -> bool {
        self.name.to_lowercase().contains(word)
    }

    /// The argument after `flag`, which may be in any case.
    pub(crate) fn value_of(&self, flag: &str) -> Option<&str> {
        let pair = self.args.windows(2).find(|pair| pair[0].eq_ignore_ascii_case(flag))?;
        Some(&pair[1])
    }
}
