//! The inputs of the reconciler: the session's situation, the goal that follows from that, and the
//! editor's own state.

use std::time::Duration;

use playsync_protocol::EditorState;
use playsync_protocol::api::{Capability, Follow};

use crate::model::Intent;
use crate::session::consent::Acceptance;
use crate::session::state::Course;

/// The session of an editor, as it is now.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Situation<'a> {
    /// What it goes by.
    pub course: Option<Course<'a>>,
    /// Its session's latest intent, if its user has not accepted that.
    pub declined: Option<&'a Intent>,
    pub follow_delay: Duration,
    /// Whether `after` has it wait for another editor to start, or to stop.
    pub awaits_another: bool,
    /// Whether it is a player that has yet to hear which scene to run.
    pub awaits_scene: bool,
    /// The frames on which its editors paused, after a start together.
    pub paused_at: &'a [u64],
    /// Some of them have yet to pause.
    pub is_aligning: bool,
    /// Whom the editor follows, if it asks first.
    pub consent: Option<&'a Acceptance>,
}

/// The editor, as far as steering it goes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Steered<'a> {
    pub state: EditorState,
    pub frame: Option<u64>,
    pub can: &'a [Capability],
    pub follow: Follow,
    /// It is away, entering, exiting, or has yet to act on a request.
    pub is_busy: bool,
    /// A `prepare` may change its files.
    pub prepares: bool,
}

/// An intent, and what it means for this editor now.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Goal<'a> {
    pub intent: &'a Intent,
    /// False for a newcomer, and for a stale command.
    pub applies: bool,
    /// No server or delay stands between it and entering or leaving Play.
    pub may_go: bool,
    /// In Play, it waits at frame 0.
    pub hold: bool,
    /// The frames on which the other editors paused, after a start together.
    pub paused_at: &'a [u64],
}
