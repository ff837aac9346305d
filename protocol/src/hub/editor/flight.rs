use std::time::Duration;

use crate::api::Request;
use crate::hub::timer::Timer;
use crate::{EditorState, SessionState, Time};

/// An editor that answers pings, and shows no sign of a request for this long, has dropped it.
const LAPSE: Duration = Duration::from_secs(10);

/// A request that an editor has yet to act on. Nothing else is asked of it meanwhile.
#[derive(Debug)]
pub(super) struct Flight {
    pub id: String,
    pub request: Request,
    pub is_answered: bool,
    has_effect: bool,
    /// When it last showed any progress.
    stirred: Time,
}

impl Flight {
    pub(super) fn new(now: Time, id: String, request: Request) -> Self {
        Self { id, request, is_answered: false, has_effect: false, stirred: now }
    }

    pub(super) fn answer(&mut self, now: Time) {
        (self.is_answered, self.stirred) = (true, now);
    }

    /// Takes in a report of the editor's state and frame, and what they were before.
    pub(super) fn observe(
        &mut self,
        now: Time,
        (state, frame): (EditorState, Option<u64>),
        (old_state, old_frame): (EditorState, Option<u64>),
    ) {
        let last_frame = match self.request {
            Request::Step { to, .. } => to,
            Request::Pause { frame } => frame,
            _ => None,
        };
        if last_frame.is_some() && frame > old_frame && frame <= last_frame {
            self.stirred = now;
        }
        self.has_effect |= match self.request {
            Request::Step { to, .. } => {
                !state.is_in_play() || state == EditorState::Paused && frame >= to
            }
            _ => state != old_state,
        };
    }

    /// Whether `state` is where the request leads, so that reporting it is following.
    pub(super) fn leads_to(&self, state: EditorState) -> bool {
        use EditorState::{Editing, Entering, Exiting, Held, Paused, Playing};
        matches!(
            (self.request, state),
            (Request::Play { .. }, Entering | Held | Playing)
                | (Request::Stop {}, Exiting | Editing)
                | (Request::Pause { .. } | Request::Step { .. }, Paused)
                | (Request::Resume {}, Playing)
        )
    }

    /// Whether the editor is done with it, or it is not worth waiting for on the way to `goal`.
    pub(super) fn has_landed(&self, goal: Option<SessionState>) -> bool {
        let is_moot = match self.request {
            Request::Play { .. } | Request::Stop {} => false,
            Request::Step { to, .. } => to.is_none() || goal != Some(SessionState::Paused),
            _ => goal == Some(SessionState::Editing),
        };
        self.is_answered && (self.has_effect || is_moot)
    }

    pub(super) fn has_lapsed(&self, timer: &mut Timer) -> bool {
        timer.has_passed(self.stirred + LAPSE)
    }
}
