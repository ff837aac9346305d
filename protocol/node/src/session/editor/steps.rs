//! Counts the frames that an editor has been stepped, against a pause's running total.

use playsync_protocol::api::Request;
use playsync_protocol::{EditorState, limits};

use super::goal::{Goal, Steered};
use crate::model::{CommandId, Intent};

/// The most that an editor is stepped to reach the others' frame: a second at 60 a second.
const CATCH_UP_FRAMES: u64 = 60;

#[derive(Debug, Clone, Copy, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Steps {
    pause: CommandId,
    /// The frame on which this pause found the editor.
    paused_at: Option<u64>,
    /// Frames that it needs, beside the session's steps, to reach the others.
    catch_up: u64,
    taken: u64,
    /// The frame that it is on with all of `taken` behind it. Its reports can lag.
    expected: Option<u64>,
    /// What `taken` becomes when the request that is out has been carried out.
    #[serde(skip)]
    underway: Option<u64>,
    /// It may have carried out a request without our hearing of it.
    #[serde(skip)]
    is_unsure: bool,
}

impl Steps {
    /// The highest of the others' frames that an editor on `frame` can be brought to.
    pub(super) fn within_reach(frame: u64, others: &[u64]) -> Option<u64> {
        let reach = frame.saturating_add(1)..=frame.saturating_add(CATCH_UP_FRAMES);
        others.iter().copied().filter(|other| reach.contains(other)).max()
    }

    pub(super) fn set_target(&mut self, intent: &Intent) {
        if self.pause != intent.pause.0 {
            *self = Self { pause: intent.pause.0, ..Self::default() };
        }
    }

    pub(super) fn reconcile(&mut self, editor: Steered<'_>, goal: Goal<'_>) -> Option<Request> {
        if editor.is_busy {
            return None;
        }
        if let Some(total) = self.underway.take() {
            self.count(total.saturating_sub(self.taken));
        }
        if editor.state != EditorState::Paused {
            self.lose_count();
            return None;
        }
        self.paused_at = self.paused_at.or(editor.frame);
        self.expected = self.expected.or(editor.frame);
        let ahead =
            self.paused_at.and_then(|at| Some(Self::within_reach(at, goal.paused_at)? - at));
        self.catch_up = self.catch_up.max(ahead.unwrap_or(0));

        let total = goal.intent.pause.1.saturating_add(self.catch_up);
        // Only a faulty peer sends a total this far ahead, so the excess steps are skipped.
        self.taken = self.taken.max(total.saturating_sub(10 * limits::STEP_FRAMES));
        let owed = total.saturating_sub(self.taken);
        if !std::mem::take(&mut self.is_unsure) && owed > 0 {
            // Frames that it ran by itself are no part of these steps.
            self.expected = self.expected.max(editor.frame);
        }
        let to = self.expected.map(|frame| frame.saturating_add(owed));
        let frames = to.zip(editor.frame).map_or(owed, |(to, at)| to.saturating_sub(at).min(owed));
        if frames == 0 {
            self.count(owed);
            return None;
        }
        self.underway = Some(total);
        Some(Request::new_step(frames, to))
    }

    /// Counts frames that the editor has been stepped.
    pub(crate) fn count(&mut self, frames: u64) {
        self.taken = self.taken.saturating_add(frames);
        self.expected = self.expected.map(|frame| frame.saturating_add(frames));
    }

    /// Notes that a late hold caught the editor on `frame`, maybe before it took its user's steps.
    pub(super) fn recount(&mut self, frame: u64) {
        if self.taken > 0 && self.paused_at.is_none() {
            self.taken = self.taken.min(frame);
            self.paused_at = Some(frame - self.taken);
        }
    }

    /// Counts the steps so far as none of this editor's business.
    pub(super) fn skip(&mut self, intent: &Intent) {
        self.taken = intent.pause.1;
    }

    /// Forgets which frame the editor should be on, since something else is moving it.
    pub(super) fn lose_count(&mut self) {
        self.give_up();
        self.expected = None;
    }

    /// Writes off the request that is out, and says whether there was one.
    pub(super) fn give_up(&mut self) -> bool {
        let Some(total) = self.underway.take() else { return false };
        self.taken = total;
        self.expected = None;
        true
    }

    /// Asks again, if `to` makes that harmless.
    pub(super) fn retry(&mut self) {
        self.is_unsure = self.underway.take_if(|_| self.expected.is_some()).is_some();
    }

    pub(super) fn is_underway(&self) -> bool {
        self.underway.is_some()
    }

    pub(super) fn paused_at(&self) -> Option<(CommandId, u64)> {
        self.paused_at.map(|frame| (self.pause, frame))
    }

    pub(super) fn checkpoint(&self) -> Option<Self> {
        let stored = Self { underway: None, is_unsure: false, ..*self };
        (self.taken > 0 || self.expected.is_some()).then_some(stored)
    }

    pub(super) fn from_checkpoint(checkpoint: Option<Self>) -> Self {
        Self { is_unsure: true, ..checkpoint.unwrap_or_default() }
    }
}
