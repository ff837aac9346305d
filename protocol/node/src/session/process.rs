//! What the sessions and the supervisor of processes tell each other.

use playsync_protocol::api::{Answer, EditorProfile, Ended};
use playsync_protocol::network::Conditions;
use playsync_protocol::status::StopMethod;

use crate::Time;
use crate::model::{CommandId, EditorId};
use crate::setup::SetupEntry;

/// What the supervisor knows of an editor's process.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Process {
    /// Its label, until a bridge gives one.
    pub name: String,
    /// Its role, unless a bridge gives one.
    pub role: Option<String>,
    /// Its tags, unless a bridge gives some.
    pub tags: Vec<String>,
    /// Its engine, if it is expected to have a bridge.
    pub engine: Option<String>,
    /// Its pid, while it runs.
    pub pid: Option<u32>,
    /// Whether a `playsync.toml` names it. Such a row stays until it is forgotten.
    pub managed: bool,
    pub kind: InstanceKind,
    pub schedule: Schedule,
    /// For a player of the node's present project: the session of its game's editors.
    pub session: Option<String>,
    /// Whether this node or an earlier one launched it.
    pub launched: bool,
    /// Its entry, if the node's present project has one for it.
    pub entry: Option<SetupEntry>,
    /// The port that it serves on. It outranks a bridge's.
    pub port: Option<u16>,
    /// For a player: the folder of its project, which its bridge need not know.
    pub project: Option<String>,
    /// Its entry's `network`.
    pub network: Option<Conditions>,
    /// The instances that it starts after, and stops before.
    pub after: Vec<String>,
    /// The name of the server whose address it is told.
    pub connect: Option<String>,
    /// Whether a server comes after it, so that it cannot wait for the servers.
    pub precedes_a_server: bool,
    /// Whether a `prepare` may change its files.
    pub prepares: bool,
    /// Whether its entry has `fresh = false`.
    pub keeps_saves: bool,
    /// Whether its entry keeps it out of the tiling.
    pub untiled: bool,
    /// Whether it has a `ready` check; see [`SupervisorCommand::CheckReady`].
    pub ready_check: bool,
    /// Where it is in its life.
    pub lifecycle: Lifecycle,
    /// Why it crashed, failed to start or is being stopped.
    pub reason: Option<String>,
    /// How its latest process ended, if not by an ordinary stop, and in which words.
    pub ended: Option<(Ended, String)>,
    /// Whether its entry is a `judge`.
    pub judge: bool,
    /// How it was last stopped, and why that way. Kept across a restart.
    pub last_stop: Option<(StopMethod, String)>,
}

/// What an instance is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum InstanceKind {
    /// An engine's editor, which is asked to play through its bridge.
    Editor,
    /// A game with a bridge, through which it holds, pauses and steps.
    Player,
    /// Anything else. It may bring a bridge, but is not expected to.
    #[default]
    Program,
}

/// When a process runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Schedule {
    /// From `up` or `launch` until it is quit.
    #[default]
    OnRequest,
    /// With each play, once the user has asked for that.
    Unarmed,
    /// When `launch` brings it into a play.
    Late,
    /// It starts on play, and is stopped on stop.
    DuringPlay,
}

/// Where a process is in its life.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Lifecycle {
    /// It was never launched, or has ended on request.
    #[default]
    Stopped,
    /// Launched, and not ready yet.
    Starting,
    /// Ready.
    Running,
    /// On the stop ladder. Leaving Play now never leads.
    Stopping {
        /// When it will be killed.
        kill_at: Option<Time>,
    },
    /// It ended unasked, or could not be started.
    Crashed,
}

/// What the session logic knows of an editor's bridge.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Bridge<'a> {
    /// What it reported in `hello`.
    pub profile: &'a EditorProfile,
    /// Whether it can be asked.
    pub presence: Presence,
    /// Whether it last reported unsaved work.
    pub unsaved: bool,
}

/// Whether a bridge can be asked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Presence {
    /// It is connected, and answers.
    Connected,
    /// It is connected, and has not answered for ten seconds.
    Frozen,
    /// It reported that it would be back.
    Reloading,
    /// It reported that it was exiting.
    Quit,
    /// Its connection dropped without a word, or it never came back.
    Lost,
}

/// Something that the session logic needs of the supervisor, or has to tell it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum SupervisorCommand {
    /// The [`Bridge`] of this editor appeared, or its presence or `unsaved` changed.
    BridgeChanged(EditorId),
    /// The editor answered `quit`. A connection that drops instead is a changed bridge.
    QuitAnswered(EditorId, Answer),
    /// This editor's user has pressed Play, which asks for its project's `during_play` programs.
    Arm(EditorId),
    /// Run this editor's `prepare` for this play, and then call
    /// `LocalEditors::set_prepared`.
    Prepare(EditorId, CommandId),
    /// Launch this `during_play` program.
    Start(EditorId),
    /// Stop this `during_play` program, by the ladder.
    Stop(EditorId),
    /// A server with a bridge is entering Play: run its `ready` check from now on,
    /// and call `LocalEditors::set_ready` when it passes.
    CheckReady(EditorId),
    /// The editor's play of this number has begun.
    PlayBegan(EditorId, u32),
    /// The editor's row is gone, and so may be everything kept for it.
    Forgotten(EditorId),
}
