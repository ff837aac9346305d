//! One other node: its link, its editors, and what it has yet to be sent.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use playsync_protocol::event::EventKind;

use super::remote::Remote;
use crate::Time;
use crate::membership::Timing;
use crate::model::EditorId;
use crate::wire::IntentMessage;

#[derive(Debug, Default)]
pub(crate) struct Peer {
    /// When the last link began, and since when there has been none.
    pub linked: Time,
    pub(super) lost: Option<Time>,
    pub heard: Time,
    pub timing: Option<Timing>,
    /// Its latest forward for each session, until there is a `timing` to tell their age.
    pub untimed: BTreeMap<String, IntentMessage>,
    pub(super) editors: BTreeMap<EditorId, Remote>,
    pub(super) pending: PendingSends,
}

/// What is due on a peer's stream. It holds names only, so it stays small however slow the peer.
#[derive(Debug, Default)]
pub(super) struct PendingSends {
    /// Sessions whose leader may not have reached it.
    pub forwards: BTreeSet<String>,
    pub editor_list: bool,
    /// Editors whose record has changed, and whether their report has too.
    pub records: BTreeMap<EditorId, bool>,
    pub flush_at: Option<Time>,
    /// Records that are not urgent are not sent before this time.
    pub rests_until: Option<Time>,
}

impl Peer {
    /// Zero until it has been measured.
    pub(crate) fn round_trip(&self) -> Duration {
        self.timing.map_or(Duration::ZERO, |timing| timing.round_trip)
    }

    /// How long ago its clock read `sent`, once the clocks have been compared.
    pub(crate) fn transit(&self, now: Time, sent: Time) -> Option<Duration> {
        let sent_here = sent.as_micros().saturating_sub(self.timing?.offset_micros);
        Some(now.since(Time::from_micros(sent_here)))
    }

    pub(crate) fn is_linked(&self) -> bool {
        self.lost.is_none()
    }

    pub(super) fn link(&mut self, now: Time) {
        let editors = std::mem::take(&mut self.editors);
        *self = Self { linked: now, heard: now, editors, ..Self::default() };
        self.pending.editor_list = true;
    }

    pub(super) fn lose(&mut self, now: Time, events: &mut Vec<EventKind>) {
        self.lost = Some(now);
        self.pending = PendingSends::default();
        events.extend(self.editors.values_mut().flat_map(|remote| remote.lose(now, self.heard)));
    }
}

impl PendingSends {
    pub(super) fn flush_by(&mut self, time: Time) {
        self.flush_at = Some(self.flush_at.map_or(time, |at| at.min(time)));
    }

    pub(super) fn flush_after_rest(&mut self, time: Time) {
        self.flush_by(self.rests_until.map_or(time, |until| until.max(time)));
    }
}
