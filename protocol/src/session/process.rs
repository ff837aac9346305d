//! What the sessions and the supervisor of processes tell each other.

use super::{CommandId, EditorId};
use crate::api::{Answer, EditorProfile, Ended, SetupEntry};
use crate::network::Conditions;
use crate::status::StopMethod;
use crate::{EditorState, Time};

/// What the supervisor knows of an editor's process.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Process {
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
    /// Whether it starts on play and is stopped on stop.
    pub during_play: bool,
    /// Whether it would, and the user has yet to ask for that.
    pub unarmed: bool,
    /// Whether its game has a bridge, through which it holds, pauses and steps.
    pub player: bool,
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
    /// Whether a `prepare` may change its files.
    pub prepares: bool,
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

/// Where a process is in its life.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Lifecycle {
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
pub struct Bridge<'a> {
    /// The editor.
    pub id: &'a EditorId,
    /// What it reported in `hello`.
    pub profile: &'a EditorProfile,
    /// Whether it can be asked.
    pub presence: Presence,
    /// What it last reported.
    pub state: EditorState,
    /// Whether it last reported unsaved work.
    pub unsaved: bool,
}

/// Whether a bridge can be asked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Presence {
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
pub enum SupervisorCommand {
    /// The [`Bridge`] of this editor appeared, or its presence or `unsaved` changed.
    BridgeChanged(EditorId),
    /// The editor answered `quit`. A connection that drops instead is a changed bridge.
    QuitAnswered(EditorId, Answer),
    /// This editor's user has pressed Play, which asks for its project's `during_play` programs.
    Arm(EditorId),
    /// Run this editor's `prepare` for this play, and then call
    /// [`Sessions::set_prepared`](super::Sessions::set_prepared).
    Prepare(EditorId, CommandId),
    /// Launch this `during_play` program.
    Start(EditorId),
    /// Stop this `during_play` program, by the ladder.
    Stop(EditorId),
    /// A server with a bridge is entering Play: run its `ready` check from now on,
    /// and call [`Sessions::set_ready`](super::Sessions::set_ready) when it passes.
    CheckReady(EditorId),
    /// The editor's play of this number has begun.
    PlayBegan(EditorId, u32),
    /// The editor's row is gone, and so may be everything kept for it.
    Forgotten(EditorId),
}
