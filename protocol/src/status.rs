//! The status document: one snapshot that serves every observer.
//!
//! Names and reasons come from users and peers. Pass them through
//! [`text::printable`](crate::text::printable) before they reach a terminal.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::api::{Capability, Follow};
pub use crate::drive::{MirrorStatus, ScenarioStatus};
use crate::errors::{PlayError, Verdict};
use crate::findings::Finding;
use crate::joins::JoinStatus;
use crate::network::Network;
use crate::report::Report;
use crate::values::{CheckCounts, Desync};
use crate::words::words;
use crate::{EditorState, NodeId, SessionState};

/// The value of [`Status::schema`].
pub const SCHEMA: u32 = 1;

/// Everything that a node knows.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Status {
    /// The version of this document.
    pub schema: u32,
    /// The node that wrote it.
    pub node: NodeStatus,
    /// The current session.
    pub session: SessionStatus,
    /// Every session that has an editor, and the current one.
    pub sessions: Vec<SessionStatus>,
    /// The other nodes.
    pub peers: Vec<PeerStatus>,
    /// The editors of every node and session.
    pub editors: Vec<EditorStatus>,
    /// Traffic that was turned away.
    pub rejected: Vec<Rejected>,
    /// What is wrong with this node now, each with its fix.
    pub warnings: Vec<String>,
    /// The game whose input the others repeat.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mirror: Option<MirrorStatus>,
    /// The machines that run this one's players.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub invited: Vec<JoinStatus>,
    /// The machine whose players this one runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub joined: Option<JoinStatus>,
}

/// The node that wrote a status document.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct NodeStatus {
    /// Its identity.
    pub id: NodeId,
    /// Its label.
    pub name: String,
    /// Whom it links with.
    pub mode: Mode,
    /// Its release.
    pub version: String,
    /// The UDP port of its QUIC endpoint.
    pub port: u16,
}

/// A group of editors that share one play state.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SessionStatus {
    /// Its name.
    pub name: String,
    /// What its editors were last asked to be.
    pub state: SessionState,
    /// The node that asked.
    pub by: Option<NodeId>,
    /// The id of that command; see [`Progress::command`].
    pub command: Option<String>,
    /// Whether this play was started together.
    pub together: bool,
    /// Ids of the editors that the others are waiting for.
    pub waiting_for: Vec<String>,
    /// Between the first and the last editor to run after a start together.
    pub start_spread_ms: Option<f64>,
    /// Between the lowest and the highest frame, when paused after a start together.
    pub frame_spread: Option<u64>,
    /// The editor whose error or breakpoint holds the session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paused_by: Option<PausedBy>,
    /// What keeps its games from finding each other, each with its fix.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<String>,
    /// The latest play that this machine led or followed, or watched without an editor.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub play: Option<PlayStatus>,
    /// The scenario that this node runs in that play, or ran.
    pub scenario: Option<ScenarioStatus>,
    /// What is wrong with that play, failures first.
    pub findings: Vec<Finding>,
    /// The earliest desync of that play.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub desync: Option<Desync>,
    /// What came of that play's checks, if it had any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checks: Option<CheckCounts>,
    /// Whether its projects' files are still being compared for this play.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub comparing: bool,
    /// Whose files could not be compared, and why.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uncompared: Option<String>,
}

/// One play of a session, from Play to Stop.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PlayStatus {
    /// The id of the command that began it.
    pub id: String,
    /// Ids of the editors that take part.
    pub editors: Vec<String>,
    /// Whether it has been stopped.
    pub over: bool,
    /// Whether it has been stopped, and its last checks have yet to be judged.
    pub judging: bool,
}

/// A play that an editor leaves alone until its user accepts the machine that leads it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Offer {
    /// What to pass to `follow`: a node's id, or a legacy editor's name.
    pub node: String,
    /// That machine's label.
    pub name: String,
}

/// An error or a breakpoint that paused a session. Its `Display` says who, where and why.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, derive_more::Display)]
#[serde(default)]
#[non_exhaustive]
#[display("paused by {name}: {}", reason.lines().next().unwrap_or_default())]
pub struct PausedBy {
    /// The editor's id.
    pub editor: String,
    /// Its label.
    pub name: String,
    /// Where it halted, and why.
    pub reason: String,
}

/// Another node.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PeerStatus {
    /// Its identity.
    pub id: NodeId,
    /// Its label.
    pub name: String,
    /// Where it was last reached.
    pub address: String,
    /// Whether it answers.
    pub link: Link,
    /// Whether its key is known.
    pub trust: Trust,
    /// The round trip, while it is linked.
    pub rtt_ms: Option<f64>,
    /// Its release.
    pub version: String,
}

/// One editor.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct EditorStatus {
    /// Unique on the network, and kept across reloads.
    pub id: String,
    /// Its label, which others may share.
    pub name: String,
    /// The node that it is attached to. Legacy editors have none.
    #[serialize_always]
    pub node: Option<NodeId>,
    /// Its session.
    pub session: String,
    /// Its role, such as `server`.
    #[serialize_always]
    pub role: Option<String>,
    /// How this node hears of it.
    pub transport: Transport,
    /// What it last reported, or why it cannot report.
    pub state: EditorState,
    /// Why it is not where the session is, or how it ended.
    #[serialize_always]
    pub reason: Option<String>,
    /// How long ago its state was last confirmed.
    pub age_ms: u64,
    /// Ticks since Play.
    #[serialize_always]
    pub frame: Option<u64>,
    /// What it measured.
    #[serde(flatten)]
    pub report: Report,
    /// The errors of its latest play, in the order of their first occurrence.
    pub errors: Vec<PlayError>,
    /// Its game's word on its latest play.
    pub verdict: Option<Verdict>,
    /// What is wrong with its latest game, if that ran outside its session's play.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    /// Set if its machine keeps its game's text and data from this one: how to have them shared.
    pub withheld: Option<String>,
    /// Entries dropped at the limits: by report key, under `errors` and `values`, and lines under `logs`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub dropped: BTreeMap<String, u64>,
    /// The number of objects that each recent play leaked, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub leak_history: Vec<u64>,
    /// How its process was last stopped.
    pub stop_method: Option<StopMethod>,
    /// Why it was stopped that way.
    pub stop_reason: Option<String>,
    /// While it is being stopped: the time left until it is killed.
    pub kill_in_ms: Option<u64>,
    /// False for a newcomer, which is left alone until the next play or stop.
    pub member: bool,
    /// How far it has followed the latest command that reached it.
    pub progress: Option<Progress>,
    /// How long it last took to enter Play.
    pub enter_ms: Option<u64>,
    /// What it follows.
    pub follow: Follow,
    /// What its bridge can do.
    pub can: Vec<Capability>,
    /// Whether it has unsaved work.
    pub unsaved: bool,
    /// Whether a `playsync.toml` names it, so that it can be launched.
    pub managed: bool,
    /// Whether it is a program that starts on play and is stopped on stop.
    pub during_play: bool,
    /// Whether it is a game without an editor, which holds, pauses and steps as one does.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub player: bool,
    /// The machine whose player it is, if it runs on one that has joined that.
    pub inviter: Option<NodeId>,
    /// The port that its game serves on.
    pub port: Option<u16>,
    /// How many games it starts for a play, if it has said.
    pub games: Option<u8>,
    /// The play that its user is being asked about.
    pub offer: Option<Offer>,
    /// Its engine.
    pub engine: Option<String>,
    /// Its process.
    pub pid: Option<u32>,
    /// Its project's folder.
    pub project: Option<String>,
    /// Its open scene.
    pub scene: Option<String>,
    /// Its project's git revision.
    pub revision: Option<String>,
    /// Its tags.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// Where a legacy editor's datagrams come from.
    pub address: Option<String>,
    /// What its game watches, kept until the next play.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub values: BTreeMap<String, Value>,
    /// The frame that those belong to.
    pub values_frame: Option<u64>,
    /// The files in which its project differed from the others' at the latest play.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub differs: Vec<String>,
    /// How many more differ: past the limit, or with names that this machine is not told.
    pub differs_more: Option<u64>,
    /// Its relay, if its entry has a `network`.
    pub network: Option<Network>,
    /// The frames that its game draws in a second, during a play.
    pub fps: Option<f64>,
    /// The resident memory of its game, during a play.
    pub memory_mb: Option<f64>,
    /// Its game's use of the processor during a play, in percent of one core.
    pub cpu: Option<f64>,
}

/// How far an editor has followed a command.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Progress {
    /// The id that `lead` returned.
    pub command: String,
    /// Where that stands.
    pub outcome: Outcome,
}

/// Traffic from one source that was turned away for one reason.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Rejected {
    /// An address, with a node id where one was proved.
    pub source: String,
    /// What was wrong, and what to do about it.
    pub reason: String,
    /// How often.
    pub count: u64,
}

words! {
    /// Whom a node links with.
    #[derive(Default)]
    Mode or Unknown {
        /// Any node in LAN mode, and legacy editors.
        #[default]
        Lan = "lan",
        /// Paired nodes in secure mode only.
        Secure = "secure",
    }
}

words! {
    /// Whether a peer answers.
    #[derive(Default)]
    Link or Unknown {
        /// It does.
        #[default]
        Connected = "connected",
        /// It has missed heartbeats.
        Suspect = "suspect",
        /// It left, or has been silent for too long.
        Gone = "gone",
    }
}

words! {
    /// Whether a peer's key is known.
    #[derive(Default)]
    Trust or Unknown {
        /// Any key is accepted, as this one was.
        #[default]
        Unverified = "unverified",
        /// It is a member of the team.
        Paired = "paired",
    }
}

words! {
    /// How a node hears of an editor.
    #[derive(Default)]
    Transport or Unknown {
        /// Through its local API.
        #[default]
        Local = "local",
        /// From another node.
        Quic = "quic",
        /// From plain-text broadcasts.
        Legacy = "legacy",
    }
}

words! {
    /// How an editor's process was stopped.
    StopMethod or Unknown {
        /// It was asked, and exited by itself.
        Quit = "Quit",
        /// It was killed.
        ForceKill = "ForceKill",
    }
}

words! {
    /// Where a command stands for one editor.
    #[derive(Default)]
    Outcome {
        /// The editor is on its way.
        #[default]
        Pending = "pending",
        /// The editor reported the state that was asked for.
        Reached = "reached",
        /// The editor refused, or never got there; its `reason` says why.
        Failed = "failed",
        /// The command does not apply to the editor.
        #[serde(other)]
        Exempt = "exempt",
    }
}

impl EditorStatus {
    /// Whether it can be expected to follow a command: it is there, or a play starts it.
    pub fn is_expected(&self) -> bool {
        !self.state.is_absent() || self.during_play && self.state != EditorState::Unreachable
    }

    /// How many of its project's files differ from the others', named or not.
    pub fn differs_count(&self) -> u64 {
        self.differs_more.unwrap_or(0).saturating_add(self.differs.len() as u64)
    }

    /// The first of its errors that is not ignored.
    pub fn first_error(&self) -> Option<&PlayError> {
        self.errors.iter().find(|error| !error.ignored)
    }

    /// How often errors that are not ignored happened in its latest play, as far as they are listed.
    pub fn error_count(&self) -> u64 {
        let errors = self.errors.iter().filter(|error| !error.ignored);
        errors.fold(0, |sum, error| error.count.saturating_add(sum))
    }
}

impl Status {
    /// A sentence on the files that differ between the projects of `session`, if any do.
    pub fn differing_files(&self, session: &str) -> Option<String> {
        const NAMED: usize = 3;
        let of_session = self.editors.iter().filter(|editor| editor.session == session);
        let editors = of_session.filter(|editor| editor.differs_count() > 0);
        let names: BTreeSet<&str> =
            editors.clone().flat_map(|editor| &editor.differs).map(|path| &**path).collect();
        let total = editors.clone().map(EditorStatus::differs_count).max()?.max(names.len() as u64);
        let named: Vec<_> = names.into_iter().take(NAMED).collect();
        let files = match (named.join(", "), total - named.len() as u64) {
            (named, 0) => named,
            (named, 1) if named.is_empty() => "1 file that is not on this machine".to_owned(),
            (named, more) if named.is_empty() => {
                format!("{more} files that are not on this machine")
            }
            (named, more) => format!("{named} and {more} more"),
        };
        // The players of one project have the same files as its editor.
        let mut projects: Vec<_> = editors.collect();
        let project =
            |editor: &EditorStatus| (editor.node, editor.project.clone().map(PathBuf::from));
        projects.sort_by_key(|editor| (project(editor), editor.during_play));
        projects.dedup_by_key(|editor| project(editor));
        let labels: Vec<_> = projects.iter().take(4).map(|editor| self.label(editor)).collect();
        let verb = if total == 1 { "differs" } else { "differ" };
        Some(format!("{files} {verb} in {}", labels.join(", ")))
    }

    /// Every finding: of each session's play, and of the games that ran outside one.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> + Clone {
        let of_plays = self.sessions.iter().flat_map(|session| &session.findings);
        of_plays.chain(self.editors.iter().flat_map(|editor| &editor.findings))
    }

    /// How many things are wrong: the failures in `session`, its `problems`, and the node's warnings.
    pub fn problem_count(&self, session: &SessionStatus) -> usize {
        let editors = self.editors.iter().filter(|editor| editor.session == session.name);
        let findings = session.findings.iter().chain(editors.flat_map(|editor| &editor.findings));
        findings.filter(|found| found.fails).count() + session.problems.len() + self.warnings.len()
    }

    /// The machine that this one has joined, and those that have joined it.
    pub fn joins(&self) -> impl Iterator<Item = &JoinStatus> {
        self.joined.iter().chain(&self.invited)
    }

    /// The name of this node or of a peer.
    pub fn node_name(&self, id: NodeId) -> Option<&str> {
        if id == self.node.id {
            return Some(&self.node.name);
        }
        self.peers.iter().find(|peer| peer.id == id).map(|peer| peer.name.as_str())
    }

    /// `NAME@NODE`, with the id where even that is shared, for telling editors apart.
    pub fn label(&self, editor: &EditorStatus) -> String {
        let node = editor.node.and_then(|id| self.node_name(id));
        let label =
            format!("{}@{}", editor.name, node.or(editor.address.as_deref()).unwrap_or("?"));
        let is_twin = |other: &EditorStatus| {
            other.id != editor.id
                && (&other.name, &other.address) == (&editor.name, &editor.address)
                && other.node.and_then(|id| self.node_name(id)) == node
        };
        if self.editors.iter().any(is_twin) { format!("{label} ({})", editor.id) } else { label }
    }

    /// The editor with this id.
    pub fn editor(&self, id: &str) -> Option<&EditorStatus> {
        self.editors.iter().find(|editor| editor.id == id)
    }
}
