//! This node's records, on their way to the peers' streams.

use std::collections::BTreeMap;
use std::time::Duration;

use playsync_protocol::report::Report;

use super::state::Local;
use super::{HasRoom, Replication, Transmit};
use crate::Time;
use crate::access::Access;
use crate::model::{Disclosure, EditorId, Record, withhold_report};
use crate::timer::{Timer, Timers};
use crate::wire::{EditorList, Envelope, IntentMessage, Update, Version, short_id};

/// What is sent to one peer before asking again whether its stream has room.
const BATCH_BYTES: usize = 256 << 10;
const RETRY: Duration = Duration::from_millis(20);
/// Direct messages grow with the square of the nodes. So in a mesh of more than [`FEW`] the stream
/// to a peer rests this long for each further node, and a burst of changes costs one exchange.
const REST: Duration = Duration::from_millis(20);
const FEW: usize = 16;
const LONGEST_REST: Duration = Duration::from_secs(2);

/// A message for the streams. Each peer gets its messages in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Message {
    Forward(String),
    EditorList,
    Record { id: EditorId, with_report: bool, disclosure: Disclosure },
}

impl Replication {
    pub(crate) fn local_record(&self, id: &EditorId) -> Option<&Record> {
        self.editors.get(id).map(|local| &local.record)
    }

    /// Takes the changed record of an editor on this node, and returns the one that it replaces.
    pub(crate) fn publish(&mut self, now: Time, record: Record, report: &Report) -> Option<Record> {
        let id = record.id.clone();
        let name = record.about.session.clone();
        let old = self.editors.remove(&id);
        let old_record = old.as_ref().map(|old| &old.record);
        let with_report = old.as_ref().is_none_or(|old| old.report != *report);
        let is_activity = !with_report
            && old_record
                .is_some_and(|old| old.about == record.about && old.kill_at == record.kill_at);
        let can_wait = !with_report && old_record.is_some_and(|old| record.has_only_ticked(old));
        self.events.extend(record.news(old_record, report));
        self.has_changed = true;

        let new_version =
            || Version { handle: [(); _].map(|()| self.rng.u8(..)), number: 0, base: 0 };
        let mut version = old.as_ref().map_or_else(new_version, |old| old.version);
        version.number += 1;
        version.base = if is_activity { version.base } else { version.number };

        // Frames tick all the time, so they are sent more rarely as the mesh grows.
        let tick_delay = Duration::from_millis(30) * self.peers.len().max(8) as u32;
        let at = now + if can_wait { tick_delay } else { self.flush_delay() };
        let intent = self.sessions.get(&name).map(|session| &session.intent);
        let leader = intent.map(|intent| intent.stamper);
        let all_wait = record.is_server() || intent.is_some_and(|intent| intent.round.together);
        // Every client waits for a server, so a server's record is sent directly, not in a digest.
        let is_relayed = is_activity && !record.is_server();
        let covered = self.sessions.get(&name).map(|session| &session.digests.covered);
        for (&to, peer) in self.peers.iter_mut().filter(|(_, peer)| peer.is_linked()) {
            // A peer can use a digest only once it has the record that the digest builds on.
            let is_behind = peer.pending.records.contains_key(&id);
            let is_covered = covered.is_some_and(|ids| ids.contains(&short_id(to)));
            if is_relayed && is_covered && !is_behind {
                continue;
            }
            *peer.pending.records.entry(id.clone()).or_default() |= with_report;
            if all_wait || leader == Some(to) {
                peer.pending.flush_by(at);
            } else {
                peer.pending.flush_after_rest(at);
            }
        }
        self.queue_for_digest(&name, version.handle, if can_wait { at } else { now });
        self.editors.insert(id, Local { version, record, report: report.clone() });
        old.map(|old| old.record)
    }

    /// Drops the record of an editor on this node.
    pub(crate) fn withdraw(&mut self, now: Time, id: &EditorId) {
        self.editors.remove(id);
        self.has_changed = true;
        for peer in self.peers.values_mut().filter(|peer| peer.is_linked()) {
            peer.pending.editor_list = true;
            peer.pending.flush_by(now);
        }
    }

    /// Long enough for an intent to reach every editor first, and for changes to merge.
    pub(super) fn flush_delay(&mut self) -> Duration {
        let peers = self.peers.len() as u64;
        Duration::from_micros(10_000 + 1000 * peers + self.rng.u64(..=1000 * peers))
    }

    pub(super) fn flush(&mut self, timers: &mut Timers, access: &Access, has_room: HasRoom) {
        let now = timers.now;
        let rest = (REST * self.peers.len().saturating_sub(FEW) as u32).min(LONGEST_REST);
        let mut batch = BTreeMap::<Message, Option<Transmit>>::new();
        let mut peers = std::mem::take(&mut self.peers);
        for (&id, peer) in &mut peers {
            let pending = &mut peer.pending;
            if !timers.is_due(Timer::Flush, pending.flush_at) {
                continue;
            }
            let mut bytes = if has_room(id) { 0 } else { BATCH_BYTES };
            while bytes < BATCH_BYTES {
                let message = if let Some(session) = pending.forwards.pop_first() {
                    Message::Forward(session)
                } else if std::mem::take(&mut pending.editor_list) {
                    Message::EditorList
                } else if let Some((editor, with_report)) = pending.records.pop_first() {
                    let Some(local) = self.editors.get(&editor) else { continue };
                    let disclosure = access.disclosure(id, &local.record.about.session);
                    Message::Record { id: editor, with_report, disclosure }
                } else {
                    break;
                };
                let transmit = batch.entry(message).or_insert_with_key(|message| {
                    let envelope = self.encode(now, message)?;
                    Some(Transmit { to: Vec::new(), envelope, is_datagram: false })
                });
                if let Some(transmit) = transmit {
                    transmit.to.push(id);
                    bytes += transmit.envelope.body.len();
                }
            }
            pending.rests_until = Some(now + rest);
            pending.flush_at = (bytes >= BATCH_BYTES).then_some(now + RETRY);
            timers.set(Timer::Flush, pending.flush_at);
        }
        self.peers = peers;
        self.transmits.extend(batch.into_values().flatten());
    }

    /// Nothing, if what the message is about has gone since it was queued.
    fn encode(&self, now: Time, message: &Message) -> Option<Envelope> {
        Some(match message {
            Message::Forward(name) => {
                let intent = &self.sessions.get(name)?.intent;
                Envelope::seal(&IntentMessage::new(now, name, intent).forwarded())
            }
            Message::EditorList => {
                Envelope::seal(&EditorList(self.editors.keys().cloned().collect()))
            }
            Message::Record { id, with_report, disclosure } => {
                let local = self.editors.get(id)?;
                let mut record = local.record.clone();
                record.redact(*disclosure);
                let mut report = with_report.then(|| local.report.clone());
                if let Some(report) = report.as_mut().filter(|_| record.about.is_withheld) {
                    withhold_report(report);
                }
                Envelope::seal(&Update { version: local.version, record, report, sent: now })
            }
        })
    }
}
