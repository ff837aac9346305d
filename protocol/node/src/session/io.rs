//! What the sessions are told of their node, and what they ask of it.

use std::path::PathBuf;
use std::time::Duration;

use playsync_protocol::NodeId;
use playsync_protocol::api::{Message, Request};
use playsync_protocol::event::EventKind;
use playsync_protocol::status::Mode;

use super::process::SupervisorCommand;
use crate::model::EditorId;
use crate::replication::Transmit;

/// What the sessions need to know of their node.
#[derive(Debug, Clone, Default)]
pub struct Config {
    /// The node's identity.
    pub id: NodeId,
    /// Its label.
    pub name: String,
    /// Its mode.
    pub mode: Mode,
    /// The session that it was told to use.
    pub session: Option<String>,
    /// Whether paired nodes may launch and quit its editors.
    pub allow_control: bool,
    /// Whether it works with legacy editors.
    pub legacy: bool,
    /// How long its editors wait before they follow into or out of Play.
    pub follow_delay: Duration,
    /// Whether the plays that it leads start together.
    pub together: bool,
    /// How long those plays wait for a server or a slow editor.
    pub start_timeout: Duration,
    /// Different for every run: command ids and jitter come from it.
    pub seed: u64,
}

/// One connection to the local API.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Connection(pub u64);

/// A relay's port on loopback, or why it has none.
pub type RelayPort = Result<u16, String>;

/// Something for the node to do.
#[derive(Debug, Clone, PartialEq, derive_more::From)]
pub(crate) enum Output {
    /// Send an editor this request, under this id.
    Request(Connection, String, Request),
    /// Send an editor a notification.
    Notify(Connection, Message),
    /// Close a connection whose editor has a newer one.
    Close(Connection),
    /// Send peers a message.
    Transmit(Transmit),
    /// Broadcast this on the legacy port.
    Broadcast(String),
    /// This peer may now be told more, or less.
    RightsChanged(NodeId),
    /// Tell observers.
    Event(EventKind),
    /// Tell the supervisor of processes.
    #[from]
    SupervisorCommand(SupervisorCommand),
}

/// A project for the driver to look at, at its editor's `hello` and at each play.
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
