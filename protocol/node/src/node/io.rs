//! What a node is told by its drivers, and what it asks of them.

use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;

use playsync_protocol::api::{Answer, Message, RpcError};
use playsync_protocol::event::EventKind;
use playsync_protocol::network::Traffic;
use serde_json::Value;

use crate::drive::{Bridges, Scenario};
use crate::files::{Listing, Scan};
use crate::logs::Written;
use crate::membership::{self, KnownPeers};
use crate::readings::Usage;
use crate::rejections::{ApiRefusal, Rejection};
use crate::session::{Connection, EditorId, PersistedState, RelayPort, Survey, Surveyed};
use crate::supervisor::Ticket;
use crate::supervisor::prepare::{Prepare, Prepared};
use crate::supervisor::project::Environment;
use crate::supervisor::system::{Observation, Orders, Origin, ProcessId};
use crate::team::{PairingNews, TeamAnswer, TeamCall};
use crate::{joins, recording, relays};

/// Something that has happened outside.
#[derive(Debug)]
pub enum Input {
    /// Between nodes.
    Net(membership::Input),
    /// On a connection of the local API.
    Api(Connection, ApiInput),
    /// A datagram has come on the legacy port.
    Legacy(IpAddr, Vec<u8>),
    /// A launched program has written something.
    Written(Written),
    /// The answer to [`Output::Orders`].
    Observation(Box<Observation>),
    /// The answer to [`Output::Prepare`], under its entry's name.
    Prepared(String, Prepared),
    /// The answer to [`Output::Measure`].
    Usage(Vec<(EditorId, Usage)>),
    /// The answer to [`Output::Scan`].
    Scanned(Scan, Result<Listing, String>),
    /// News of a game's files that are sent or received.
    Transfer(joins::Input),
    /// The answer to [`Output::Survey`].
    Surveyed(EditorId, Surveyed),
    /// The answer to [`relays::Order::Open`].
    RelayOpened(EditorId, relays::Target, RelayPort),
    /// What a relay has carried so far.
    Traffic(EditorId, Traffic),
    /// The answer to [`recording::Order::Confirm`].
    Recorded(u64),
    /// The answer to [`Output::CollectOutput`].
    OutputCollected,
    /// The answer to [`Output::ReadOnPlay`]: the scenario, or its name and what is wrong with it.
    OnPlay(Result<Scenario, (String, String)>),
    /// The answer to [`Output::WritePicture`].
    PictureWritten(Ticket, Result<(), String>),
    /// An [`Output::Team`] has a notification for its caller.
    TeamProgress(Ticket, PairingNews),
    /// The answer to an [`Output::Team`].
    TeamAnswer(Ticket, Result<TeamAnswer, RpcError>),
    /// A driver has turned something away.
    Rejected(Rejection),
    /// A driver has something to tell the user once.
    Notice(String),
    /// What is wrong in one respect now, with its fix. It replaces the last word on that.
    Warning(Topic, Option<String>),
}

/// What happens on a connection of the local API.
#[derive(Debug)]
pub enum ApiInput {
    /// It has been accepted.
    Opened,
    /// Where an editor's `hello` came from. This comes before it.
    Traced(Origin),
    /// A line. The first is a `hello` with the right token.
    Message(Message),
    /// A line that is answered with this error, under this id.
    Refused(ApiRefusal, Value, RpcError),
    /// This many more bytes have left the queue. A few KiB may go unreported.
    Written(usize),
    /// The caller will send nothing more.
    Ended,
}

/// What a driver's warning is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "each names a socket or a file")]
pub enum Topic {
    Mdns,
    Interface,
    LocalNetwork,
    LegacyPort,
    PeersFile,
    StateFile,
    TeamFile,
    ProcessesFile,
    ProjectFiles,
    SavedFiles,
    Recordings,
    Descriptors,
}

/// Something for a driver to do.
#[derive(Debug)]
pub enum Output {
    /// Between nodes.
    Net(membership::Output),
    /// Write a line to a connection of the local API.
    Line(Connection, Arc<str>),
    /// Close one, after a brief try at what is queued.
    Close(Connection),
    /// Broadcast this on the legacy port.
    Broadcast(String),
    /// Start, signal and look at processes.
    Orders(Box<Orders>),
    /// Run an entry's `prepare`.
    Prepare(Box<Prepare>),
    /// Measure the games of these processes.
    Measure(Vec<(Vec<ProcessId>, EditorId)>),
    /// Read a project's files.
    Scan(Scan),
    /// Send a game's files, or receive them.
    Transfer(joins::Order),
    /// Look at a project's git revision, and at its copy of the bridge.
    Survey(Survey),
    /// Do this with a player's relay.
    Relay(EditorId, relays::Order),
    /// Pass on all that launched programs have written so far.
    CollectOutput,
    /// Read the `on_play` of this project file, if it has one, with these variables.
    ReadOnPlay(PathBuf, Environment),
    /// Write a game's picture.
    WritePicture(Ticket, PathBuf, Vec<u8>),
    /// Pair, or read or change the team or the key.
    Team(TeamCall),
    /// The caller of this pairing has left.
    CancelPairing(Ticket),
    /// Write to the recordings.
    Record(recording::Order),
    /// Store `state.json`.
    SaveState(PersistedState),
    /// Store `peers.json`.
    SavePeers(KnownPeers),
    /// Store the team.
    SaveTeam,
    /// Write to the node's own log.
    Log(EventKind),
    /// Stop the node.
    Stop,
    /// Stop the node, and start it again from its home.
    Restart,
}

impl Input {
    /// Whether it moves no editor, so that a driver may pass on what is behind it first.
    pub fn can_be_batched(&self) -> bool {
        let is_answer =
            |message: &_| matches!(message, Message::Response { answer: Answer::Result(_), .. });
        matches!(self, Self::Api(_, ApiInput::Message(message)) if is_answer(message))
            || self.is_measurement()
            || matches!(self.notification(), Some("log" | "error"))
    }

    /// Whether the sessions must advance after it, whatever it says. Other inputs decide that as
    /// they are handled.
    pub(super) fn is_session_news(&self) -> bool {
        match self {
            Self::Net(_) | Self::Legacy(..) | Self::Recorded(_) => false,
            Self::Written(written) => !written.errors.is_empty(),
            _ => !self.is_measurement() && !matches!(self.notification(), Some("log" | "state")),
        }
    }

    /// Whether it only says what a game has measured, checked or been given as input.
    fn is_measurement(&self) -> bool {
        let is_driving = matches!(self, Self::Api(_, ApiInput::Message(Message::Response { id, .. }))
            if id.as_str().is_some_and(Bridges::owns));
        is_driving
            || matches!(self, Self::Usage(_) | Self::Traffic(..))
            || matches!(self.notification(), Some("values" | "check" | "checks" | "hand"))
    }

    fn notification(&self) -> Option<&str> {
        match self {
            Self::Api(_, ApiInput::Message(Message::Notification { method, .. })) => Some(method),
            _ => None,
        }
    }
}

impl ApiInput {
    /// Its parameters, if it is a `hello`.
    pub fn hello(&self) -> Option<&Value> {
        match self {
            Self::Message(Message::Request { method, params, .. }) if method == "hello" => {
                Some(params)
            }
            _ => None,
        }
    }
}
