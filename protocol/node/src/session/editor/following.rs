//! Where an editor stands in following its session.

use playsync_protocol::api::Request;

use super::pending::PendingRequest;
use super::reconciler::Reconciler;
use crate::Time;
use crate::model::{CommandId, Intent};
use crate::session::io::Connection;

/// All that begins anew when another process, or another session, takes the row.
#[derive(Debug, Default)]
pub(super) struct Following {
    pub joined: Time,
    pub is_member: bool,
    pub reconciler: Reconciler,
    pub alone: Option<OwnCommand>,
    pub pending: Option<PendingRequest>,
    /// A request that is no longer waited for, and that the editor may still act on.
    pub abandoned: Option<Request>,
    /// How often the present request has been repeated across reconnections.
    pub retries: u8,
    /// The latest command that it gave. It follows that one whatever its settings.
    pub led: Option<CommandId>,
    /// Its user pressed Play, so no request has told it whether to hold.
    pub enters_unasked: bool,
    /// The connection on which it was then told to. A reload may have lost that.
    pub told_to_hold: Option<Connection>,
    /// The connection on which a player was told to begin.
    pub released_on: Option<Connection>,
    pub began_entering: Option<Time>,
    pub enter_ms: Option<u64>,
    /// Since when it has been held with no start to wait for.
    pub held_since: Option<Time>,
    /// When it last went from waiting to running.
    pub resumed: Option<Time>,
    pub readiness: ReadyCheck,
    pub halt: Halt,
    /// The command that it was given up on, for want of a bridge.
    pub missed: Option<CommandId>,
}

impl Following {
    /// The intent of its own command, or else the session's `present` one.
    pub(super) fn intent<'a>(&'a self, present: Option<&'a Intent>) -> Option<&'a Intent> {
        self.alone.as_ref().map(|alone| &alone.intent).or(present)
    }
}

/// A command for this editor only. It holds until the session gets its next.
#[derive(Debug)]
pub(super) struct OwnCommand {
    pub intent: Intent,
    pub reconciler: Reconciler,
    pub instead_of: Option<CommandId>,
}

/// Where a server's `ready` check stands in this play.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) enum ReadyCheck {
    #[default]
    Unchecked,
    Checking,
    Ready,
}

/// How far an editor's game has been taken, and on which connection.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) enum Halt {
    #[default]
    Unasked,
    Asked(Connection),
    Ended(Connection),
}

/// What the node has seen of an editor's plays so far.
#[derive(Debug, Default)]
pub(super) struct Seen {
    /// The latest play that has called for it, or passed it by.
    pub round: Option<CommandId>,
    /// Whether its session is in that play.
    pub is_session_playing: bool,
    /// Whether it was entering Play or in it.
    pub was_playing: bool,
    /// Whether its game has yet to be running, and so to have been told its server.
    pub awaits_server: bool,
    /// Since when it has been a server that plays without having passed its check.
    pub unready_since: Option<Time>,
    /// Whether it waits for the servers, or for those that it comes `after`.
    pub awaits_turn: bool,
    /// Whether others come after it, and its time to become ready has run out.
    pub is_overdue: bool,
}
