//! What the sessions and the supervisor of processes tell each other.

use playsync_protocol::api::{Answer, Ended};
use playsync_protocol::status::StopMethod;

use crate::Time;
use crate::model::{CommandId, EditorId};
use crate::supervisor::project::Instance;

/// What the supervisor knows of an editor's process.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Process {
    /// Its label, until a bridge gives one.
    pub name: String,
    /// The instance that it runs for, or would.
    pub instance: Option<Instance>,
    pub listed: Listed,
    pub schedule: Schedule,
    pub opening: Opening,
    /// Its pid, while it runs.
    pub pid: Option<u32>,
    /// Whether a `prepare` may change its files.
    pub prepares: bool,
    /// Where it is in its life.
    pub lifecycle: Lifecycle,
    /// Why it crashed, failed to start or is being stopped.
    pub reason: Option<String>,
    /// How its latest process ended, if not by an ordinary stop, and in which words.
    pub ended: Option<(Ended, String)>,
    /// How it was last stopped, and why that way. Kept across a restart.
    pub last_stop: Option<(StopMethod, String)>,
}

/// Which `playsync.toml` names a process. The row of one that is named stays until it is forgotten.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Listed {
    #[default]
    Nowhere,
    /// An earlier one, or an inviter's.
    InAnotherProject,
    InThePresentProject,
}

/// How a process came to run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Opening {
    #[default]
    ByHand,
    /// This node or an earlier one launched it, and left its `ready` checks to each play.
    Launched,
    /// Its launch waited for those checks.
    LaunchedAndChecked,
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

impl Presence {
    /// Whether it can be sent a request.
    pub(crate) fn is_connected(self) -> bool {
        matches!(self, Self::Connected | Self::Frozen)
    }
}

/// Something that the session logic needs of the supervisor, or has to tell it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum SupervisorCommand {
    /// The bridge of this editor appeared, or its presence or `unsaved` changed.
    BridgeChanged(EditorId),
    /// The editor answered `quit`. A connection that drops instead is a changed bridge.
    QuitAnswered(EditorId, Answer),
    /// This editor's user has pressed Play, which asks for its project's `during_play` programs.
    Arm(EditorId),
    /// Run this editor's `prepare` for this play, and then call `LocalEditors::set_prepared`.
    Prepare(EditorId, CommandId),
    /// Launch this `during_play` program.
    Start(EditorId),
    /// Stop this `during_play` program, by the ladder.
    Stop(EditorId),
    /// A server with a bridge is entering Play: run its `ready` check from now on,
    /// and call `Editor::set_ready` when it passes.
    CheckReady(EditorId),
    /// A server's port is to be found; see `LocalEditors::port_searches`.
    FindPort,
    /// The editor's play of this number has begun.
    PlayBegan(EditorId, u32),
    /// The editor's row is gone, and so may be everything kept for it.
    Forgotten(EditorId),
}
