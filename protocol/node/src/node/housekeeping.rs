//! What follows a change, but must not delay it: events, the status document, and files.

use std::time::Duration;

use playsync_protocol::event::{Event, EventKind};

use super::Node;
use super::io::Output;
use crate::Time;
use crate::timer::{Timer, Timers};

/// A burst of changes is written and shown once.
const AFTER_A_CHANGE: Duration = Duration::from_millis(30);
const AFTER_A_MEASUREMENT: Duration = Duration::from_millis(80);
/// What each peer adds to that for files, since a transition takes longer in a large mesh.
const AFTER_A_PEER: Duration = Duration::from_millis(10);
/// Ages and round trips move without any change.
const WHILE_WATCHED: Duration = Duration::from_secs(1);
/// The rest after each KiB of the status document, which keeps it a small part of the node's work.
const REST_A_KIB: Duration = Duration::from_micros(250);

impl Node {
    pub(super) fn publish(&mut self, kind: EventKind) {
        self.publish_within(Duration::ZERO, kind);
    }

    /// Notes that something has just happened. It and whatever follows are told after `delay`.
    pub(super) fn publish_within(&mut self, delay: Duration, kind: EventKind) {
        self.housekeeping.tell_at.get_or_insert(self.now.time + delay);
        self.recorder.handle_event(self.now.time, &kind, self.membership.links.linked().len());
        self.housekeeping.untold.push(Event::new(self.now.wall_ms, kind));
        self.note_change();
    }

    /// Notes that the status document has changed, and maybe what is stored.
    pub(super) fn note_change(&mut self) {
        let soon = self.now.time + AFTER_A_CHANGE;
        self.push_status_by(soon);
        self.housekeeping
            .save_at
            .get_or_insert(soon + AFTER_A_PEER * self.membership.links.linked().len() as u32);
    }

    /// Notes that frames or readings in the status document have changed. They are never stored.
    pub(super) fn note_measurement(&mut self) {
        self.push_status_by(self.now.time + AFTER_A_MEASUREMENT);
    }

    fn push_status_by(&mut self, at: Time) {
        let due = &mut self.housekeeping;
        let at = at.max(due.rests_until);
        due.push_at = Some(due.push_at.map_or(at, |set| set.min(at)));
    }

    pub(super) fn keep_house(&mut self, timers: &mut Timers) {
        let now = timers.now;
        if self.sessions.poll_changed() {
            self.note_change();
        }
        let is_used = self.callers.is_used() || self.joined.inviter().is_some();
        let due = &mut self.housekeeping;
        due.unused_since = due.unused_since.or(Some(now)).filter(|_| !is_used);
        if let Some((since, limit)) = due.unused_since.zip(self.config.exit_when_unused)
            && timers.is_due(Timer::Unused, since + limit)
        {
            let text = "stopping, since nothing has used this node for a long time";
            self.publish(EventKind::new_notice(text.to_owned()));
            self.outputs.push_back(Output::Stop);
        }
        if timers.is_due(Timer::Events, self.housekeeping.tell_at) {
            self.tell_observers();
        }
        if timers.is_due(Timer::Save, self.housekeeping.save_at) {
            self.save();
        }
        self.housekeeping.push_at.take_if(|_| !self.callers.want_status());
        if timers.is_due(Timer::Status, self.housekeeping.push_at) {
            let bytes = self.callers.push_status(&self.status(now));
            self.housekeeping.rests_until = now + REST_A_KIB * (bytes >> 10) as u32;
            let next = self.housekeeping.rests_until.max(now + WHILE_WATCHED);
            self.housekeeping.push_at = Some(next);
            timers.set(Timer::Status, next);
        }
    }

    pub(super) fn tell_observers(&mut self) {
        self.housekeeping.tell_at = None;
        for event in self.housekeeping.untold.drain(..) {
            self.callers.publish(&event);
            self.outputs.push_back(Output::Log(event.kind));
        }
    }

    /// A team that is forming gains records all the time, so only a removal is saved at once.
    pub(super) fn save_team(&mut self) {
        if std::mem::take(&mut self.housekeeping.has_unsaved_team) {
            self.outputs.push_back(Output::SaveTeam);
        }
    }

    pub(super) fn save(&mut self) {
        self.housekeeping.save_at = None;
        self.save_team();
        self.membership.sessions =
            self.sessions.local.attached_sessions().into_iter().map(str::to_owned).collect();
        let mut state = self.sessions.persisted();
        state.invited.clone_from(&self.invitations.stored);
        state.joined.clone_from(&self.joined.stored);
        let (saved_state, saved_peers) = &mut self.housekeeping.saved;
        if *saved_state != state {
            saved_state.clone_from(&state);
            self.outputs.push_back(Output::SaveState(state));
        }
        if *saved_peers != self.known_peers {
            saved_peers.clone_from(&self.known_peers);
            self.outputs.extend(self.known_peers.clone().map(Output::SavePeers));
        }
    }
}
