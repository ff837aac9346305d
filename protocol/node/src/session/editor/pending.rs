//! The one request that an editor has yet to act on.
//!
//! A user can press a key while it is on its way. The editor then still carries it out, on top of
//! whatever the press did. Such a request is *overtaken*: its answer counts for nothing, the node
//! waits to see what came of it, and then steers the editor to the latest command again.

use std::time::Duration;

use playsync_protocol::EditorState::{self, Editing, Entering, Exiting, Held, Paused, Playing};
use playsync_protocol::SessionState;
use playsync_protocol::api::Request;

use crate::Time;
use crate::timer::{Timer, Timers};

/// An editor that answers pings, and shows no sign of a request for this long, has dropped it.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);

/// How long an editor at rest is given to show what came of an overtaken request.
const SETTLING: Duration = Duration::from_secs(1);

/// An editor's state and frame.
pub(super) type Position = (EditorState, Option<u64>);

/// A request that an editor has yet to act on. Nothing else is asked of it meanwhile.
#[derive(Debug)]
pub(super) struct PendingRequest {
    pub id: String,
    pub request: Request,
    pub is_answered: bool,
    pub is_overtaken: bool,
    has_effect: bool,
    /// When it last showed any progress.
    progressed: Time,
}

/// Why a request is no longer waited for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Completion {
    /// The editor has acted on it.
    Done,
    /// It is not worth waiting for, though the editor may still act on it.
    Moot,
}

impl PendingRequest {
    pub(super) fn new(now: Time, id: String, request: Request) -> Self {
        let has_effect = false;
        Self { id, request, is_answered: false, is_overtaken: false, has_effect, progressed: now }
    }

    pub(super) fn answer(&mut self, now: Time) {
        self.is_answered = true;
        self.note_progress(now);
    }

    /// Starts the wait for its effect anew.
    pub(super) fn note_progress(&mut self, now: Time) {
        self.progressed = now;
    }

    /// Takes in a report of the editor's position, and what that was before.
    pub(super) fn observe(&mut self, now: Time, new: Position, old: Position) {
        let (state, frame) = new;
        let (old_state, old_frame) = old;
        let last_frame = match self.request {
            Request::Step { to, .. } => to,
            Request::Pause { frame, .. } => frame,
            _ => None,
        };
        let is_nearer = last_frame.is_some() && frame > old_frame && frame <= last_frame;
        if is_nearer || self.is_overtaken && state != old_state {
            self.note_progress(now);
        }
        self.has_effect |= match self.request {
            Request::Step { to, .. } => !state.is_in_play() || state == Paused && frame >= to,
            // It is sent without waiting for a pause or a resume, whose report may come first.
            Request::Stop { .. } => leads_to(self.request, state),
            _ => state != old_state,
        };
    }

    /// Whether a change to `state` is the editor carrying it out, even if it says `by: user`.
    pub(super) fn explains(&self, state: EditorState) -> bool {
        self.is_answered && !self.is_overtaken && leads_to(self.request, state)
    }

    /// Whether the wait is over, for an editor at `position` on its way to `goal`.
    pub(super) fn completion(
        &self,
        timers: &mut Timers,
        position: Position,
        goal: Option<SessionState>,
    ) -> Option<Completion> {
        if !self.is_answered {
            return None;
        }
        let is_done = if self.is_overtaken { self.is_spent(position) } else { self.has_effect };
        let is_at_rest = !matches!(position.0, Entering | Exiting);
        let settled = self.progressed + SETTLING;
        let is_moot = match self.request {
            _ if self.is_overtaken && !is_at_rest => false,
            _ if self.is_overtaken && timers.is_due(Timer::OvertakenRequest, settled) => true,
            Request::Play { .. } | Request::Stop { .. } => false,
            Request::Step { to, .. } => to.is_none() || goal != Some(SessionState::Paused),
            _ => goal == Some(SessionState::Editing),
        };
        is_done.then_some(Completion::Done).or(is_moot.then_some(Completion::Moot))
    }

    /// Whether the editor has dropped it. That is no failure once it is overtaken.
    pub(super) fn has_timed_out(&self, timers: &mut Timers) -> bool {
        !(self.is_overtaken && self.is_answered)
            && timers.is_due(Timer::Request, self.progressed + REQUEST_TIMEOUT)
    }

    /// Whether it can do nothing more to an editor that has accepted it and is at `position`.
    fn is_spent(&self, (state, frame): Position) -> bool {
        match (self.request, state) {
            (Request::Play { hold, .. }, _) => {
                state == Entering || state == if hold { Held } else { Playing }
            }
            (_, Editing | Exiting) => true,
            (Request::Step { to, .. }, _) => state == Paused && frame >= to,
            (request, _) => leads_to(request, state),
        }
    }
}

/// Whether `request` takes an editor to `state`.
pub(super) fn leads_to(request: Request, state: EditorState) -> bool {
    matches!(
        (request, state),
        (Request::Play { .. }, Entering | Held | Playing)
            | (Request::Stop { .. }, Exiting | Editing)
            | (Request::Pause { .. } | Request::Step { .. }, Paused)
            | (Request::Resume { .. }, Playing)
    )
}
