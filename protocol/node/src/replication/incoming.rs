//! Takes in the records and editor lists that peers send.

use playsync_protocol::report::Report;
use playsync_protocol::{NodeId, limits};

use super::Replication;
use crate::Time;
use crate::model::Ignores;
use crate::wire::{EditorList, Malformed, Update};

/// Room for the reports of all other nodes. Past it only small ones are kept.
const REPORT_BYTES: usize = 8 << 20;
const SMALL_REPORT_BYTES: usize = 4 << 10;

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
        let Update { version, mut record, report, .. } = update.checked(now, sender)?;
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
        let is_another = handle != Some(version.handle);
        remote.relayed.take_if(|(_, number)| is_another || version.number >= *number);
        remote.direct = Some((version, record.activity.clone()));
        if remote.relayed.is_some() {
            record.activity = shown.clone();
            record.stale_since = remote.record.stale_since;
        }
        let name = record.about.session.clone();
        self.events.extend(remote.show(record));
        self.has_changed = true;

        let Some(session) = self.sessions.get(&name) else { return Ok(()) };
        if let Some(early) = session.digests.heard.get(&version.handle) {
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
        let sizes = self.remotes().filter_map(|remote| remote.report_bytes);
        let large = sizes.filter(|&bytes| bytes > SMALL_REPORT_BYTES);
        bytes <= SMALL_REPORT_BYTES || large.sum::<usize>() + bytes <= REPORT_BYTES
    }
}
