use std::time::Duration;

use crate::api::Request;
use crate::hub::timer::Timer;
use crate::{EditorState, SessionState, Time};

/// An editor that answers pings, and shows no sign of a request for this long, has dropped it.
const LAPSE: Duration = Duration::from_secs(10);

/// How long after its answer an editor is expected to report what came of a crossed request.
const AFTERMATH: Duration = Duration::from_secs(1);

/// A request that an editor has yet to act on. Nothing else is asked of it meanwhile.
#[derive(Debug)]
pub(super) struct Flight {
    pub id: String,
    pub request: Request,
    pub is_answered: bool,
    has_effect: bool,
    /// The editor's user acted while this was on its way, and it may yet undo that.
    is_crossed: bool,
    /// When it last showed any progress.
    stirred: Time,
}

impl Flight {
    pub(super) fn new(now: Time, id: String, request: Request) -> Self {
        Self { id, request, is_answered: false, has_effect: false, is_crossed: false, stirred: now }
    }

    pub(super) fn answer(&mut self, now: Time) {
        (self.is_answered, self.stirred) = (true, now);
    }

    /// Notes that the editor's user has acted. What it reported before says nothing of this.
    pub(super) fn cross(&mut self) {
        if !self.is_answered {
            (self.is_crossed, self.has_effect) = (true, false);
        }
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
            _ if self.is_crossed => self.is_answered,
            Request::Step { to, .. } => {
                !state.is_in_play() || state == EditorState::Paused && frame >= to
            }
            // It is sent without waiting for a pause or a resume, whose report may come first.
            Request::Stop {} => !state.is_in_play(),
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
    pub(super) fn has_landed(&self, timer: &mut Timer, goal: Option<SessionState>) -> bool {
        let is_moot = match self.request {
            _ if self.is_crossed => timer.has_passed(self.stirred + AFTERMATH),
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
