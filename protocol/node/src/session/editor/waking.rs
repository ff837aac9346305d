//! An editor whose node has slept, while it and its user may have carried on.

use playsync_protocol::api::Request;

use super::Editor;
use super::attachment::Marker;
use crate::Time;
use crate::session::sleep::Sleep;
use crate::timer::Timers;

impl Editor {
    /// Starts anew the waits that ran out while nobody was listening.
    pub(crate) fn wake(&mut self, now: Time) {
        if let Some(bridge) = &mut self.bridge {
            bridge.restart_wait(now);
        }
        if let Some(pending) = &mut self.following.pending {
            pending.note_progress(now);
        }
        self.following.held_since = None;
    }

    /// Marks the end of what it reported during `sleep`, once for each connection.
    pub(crate) fn mark_backlog(&mut self, timers: &mut Timers, sleep: Sleep) {
        if self.marker(sleep).is_none()
            && let Some(id) = self.send(timers, Request::PING)
            && let Some(bridge) = &mut self.bridge
        {
            bridge.marker = Some(Marker { woke: sleep.ended, unanswered: Some(id) });
        }
    }

    /// Whether what it says now may have been reported during `sleep`.
    pub(crate) fn has_backlog(&self, sleep: Sleep) -> bool {
        self.marker(sleep).is_none_or(|marker| marker.unanswered.is_some())
    }

    fn marker(&self, sleep: Sleep) -> Option<&Marker> {
        self.bridge.as_ref()?.marker.as_ref().filter(|marker| marker.woke == sleep.ended)
    }
}
