//! The records of other nodes' editors, from those nodes and from digests.

use playsync_protocol::event::EventKind;
use playsync_protocol::report::Report;
use playsync_protocol::status::{EditorStatus, Transport};
use playsync_protocol::{EditorState, NodeId, limits};

use super::Replication;
use crate::Time;
use crate::build::build;
use crate::model::{Activity, Ignores, Incident, IncidentKind, Record};
use crate::wire::{EditorList, Malformed, Update, Version};

/// Room for the reports of all other nodes. Past it only small ones are kept.
const REPORT_BYTES: usize = 8 << 20;
const SMALL_REPORT_BYTES: usize = 4 << 10;

#[derive(Debug, Default)]
pub(super) struct Remote {
    pub record: Record,
    /// What its own node last sent on the present link.
    pub direct: Option<(Version, Activity)>,
    /// The leader from whose digest `record` has its activity, and the number of that version.
    relayed: Option<(NodeId, u64)>,
    report: Report,
    /// The size of the message that brought its report, unless there was no room for that.
    report_bytes: Option<usize>,
}

impl Remote {
    pub(super) fn to_status(&self, now: Time, heard: Time) -> EditorStatus {
        build!(EditorStatus {
            transport: Transport::Quic,
            ..self.record.to_status(now, heard, &self.report)
        })
    }

    /// Marks it as out of reach, and returns what there is to announce.
    pub(super) fn lose(&mut self, now: Time, heard: Time) -> Vec<EventKind> {
        let mut record = self.record.clone();
        if record.has_a_game() {
            let lost = Incident::new(IncidentKind::Lost, "its machine left during the play");
            record.about.ledger.add_incident(lost);
        }
        if record.is_expected() {
            record.activity.state = EditorState::Unreachable;
            record.about.reason = Some("its node is gone".to_owned());
            record.lost_at = Some(now);
        }
        record.stale_since = record.stale_since.or(Some(heard));
        record.kill_at = None;
        self.direct = None;
        self.relayed = None;
        self.show(record)
    }

    /// Lets any later word replace what `leader` relayed, so that no lie outlasts its link.
    pub(super) fn distrust(&mut self, leader: NodeId) {
        self.relayed.take_if(|(relay, _)| *relay == leader);
    }

    /// Takes the activity that `leader` has relayed, if it is later and builds on what we have.
    pub(super) fn take_relayed(
        &mut self,
        now: Time,
        leader: NodeId,
        (version, activity): &(Version, Activity),
    ) -> Vec<EventKind> {
        let Some((direct, _)) = self.direct else { return Vec::new() };
        let shown = self.relayed.map_or(direct.number, |(_, number)| number);
        if version.number <= shown || version.base > direct.number {
            return Vec::new();
        }
        self.relayed = Some((leader, version.number));
        let mut record = Record { activity: activity.clone(), ..self.record.clone() };
        let is_stale = activity.state.is_absent() || activity.state == EditorState::Reloading;
        let is_stale = is_stale || activity.state == EditorState::Frozen;
        record.stale_since = record.stale_since.or(Some(now)).filter(|_| is_stale);
        self.show(record)
    }

    fn show(&mut self, record: Record) -> Vec<EventKind> {
        let old = std::mem::replace(&mut self.record, record);
        self.record.news(Some(&old).filter(|old| old.id == self.record.id), &self.report)
    }
}

impl Replication {
    /// Takes the record of one of `sender`'s editors, which came in so many `bytes`.
    pub(crate) fn handle_update(
        &mut self,
        now: Time,
        sender: NodeId,
        update: Update,
        bytes: usize,
        ignores: &Ignores,
    ) -> Result<(), Malformed> {
        let version = update.version;
        let (mut record, report) = update.read(now, sender)?;
        for error in &mut record.about.ledger.errors {
            error.ignored |= ignores.covers_error(error);
        }
        let has_room = report.is_some() && self.has_room_for_report(bytes);
        let Some(peer) = self.peers.get_mut(&sender) else { return Ok(()) };
        if !peer.editors.contains_key(&record.id) && peer.editors.len() >= limits::EDITORS {
            return Err(Malformed("it describes more editors than a node can have"));
        }
        let remote = peer.editors.entry(record.id.clone()).or_default();
        let shown = &remote.record.activity;

        if let Some(report) = report {
            remote.report = if has_room { report } else { Report::default() };
            remote.report_bytes = has_room.then_some(bytes);
        }
        if remote.report_bytes.is_none() {
            record.about.dropped.insert("report".to_owned(), 1);
        }

        // A digest may have overtaken this message.
        let handle = remote.direct.as_ref().map(|(old, _)| old.handle);
        remote
            .relayed
            .take_if(|(_, number)| handle != Some(version.handle) || version.number >= *number);
        remote.direct = Some((version, record.activity.clone()));
        if remote.relayed.is_some() {
            record.activity = shown.clone();
            record.stale_since = remote.record.stale_since;
        }
        let name = record.about.session.clone();
        self.events.extend(remote.show(record));
        self.has_changed = true;

        let Some(session) = self.sessions.get(&name) else { return Ok(()) };
        if let Some(early) = session.relay.heard.get(&version.handle) {
            self.events.extend(remote.take_relayed(now, session.intent.stamper, early));
        }
        self.queue_for_digest(&name, version.handle, now);
        Ok(())
    }

    pub(crate) fn handle_editor_list(&mut self, sender: NodeId, EditorList(ids): EditorList) {
        if let Some(peer) = self.peers.get_mut(&sender) {
            peer.editors.retain(|id, _| ids.contains(id));
            self.has_changed = true;
        }
    }

    fn has_room_for_report(&self, bytes: usize) -> bool {
        let remotes = self.peers.values().flat_map(|peer| peer.editors.values());
        let large = remotes
            .filter_map(|remote| remote.report_bytes)
            .filter(|&bytes| bytes > SMALL_REPORT_BYTES);
        bytes <= SMALL_REPORT_BYTES || large.sum::<usize>() + bytes <= REPORT_BYTES
    }
}
