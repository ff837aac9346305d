//! What other nodes say about sessions.

use std::time::Duration;

use playsync_protocol::{NodeId, limits};

use super::Sessions;
use super::consent::Acceptance;
use super::editor::Editor;
use super::sleep::RELINKING;
use super::state::{Comparison, Session};
use crate::Time;
use crate::membership::Timing;
use crate::model::Command;
use crate::wire::Update;
use crate::wire::{Ack, Digest, EditorList, Envelope, IntentMessage, Malformed, Only, Payload};

/// An intent that took longer has waited in a queue, and may be superseded.
const LONGEST_TRANSIT: Duration = Duration::from_secs(3);
/// How far two clocks may have drifted since they were compared.
const DRIFT: Duration = Duration::from_millis(10);

impl Sessions {
    /// Notes a new link to a peer, which may have missed anything.
    pub(crate) fn handle_linked(&mut self, now: Time, id: NodeId) {
        self.notice_sleep(now);
        self.replication.handle_linked(now, id);
    }

    /// Takes a heartbeat's measurements.
    pub(crate) fn handle_heartbeat(&mut self, now: Time, id: NodeId, timing: Timing) {
        let Some(peer) = self.replication.peer(id) else { return };
        peer.heard = now;
        peer.timing = Some(timing);
        for message in std::mem::take(&mut peer.untimed).into_values() {
            self.handle_intent(now, id, message);
        }
    }

    /// Notes that the link to a peer has ended.
    pub(crate) fn handle_gone(&mut self, now: Time, id: NodeId) {
        self.replication.handle_gone(now, id);
    }

    /// Drops a peer and its editors.
    pub(crate) fn forget_peer(&mut self, now: Time, id: NodeId) {
        self.replication.forget_peer(now, id);
        self.machines.peers.remove(&id);
    }

    /// Takes a message of the session kinds.
    pub(crate) fn handle_peer(
        &mut self,
        now: Time,
        id: NodeId,
        envelope: &Envelope,
    ) -> Result<(), Malformed> {
        let sleep = self.notice_sleep(now);
        let Some(peer) = self.replication.peer(id) else { return Ok(()) };
        peer.heard = now;
        let has_slept = sleep.is_some_and(|sleep| sleep.is_long() && peer.linked < sleep.ended);
        let replication = &mut self.replication;
        match envelope.kind {
            IntentMessage::KIND => {
                self.handle_intent(now, id, envelope.open::<IntentMessage>()?.checked()?)
            }
            Ack::KIND => self.handle_ack(id, envelope.open()?),
            Update::KIND => {
                let bytes = envelope.body.len();
                replication.handle_update(now, id, envelope.open()?, bytes, &self.local.ignores)?
            }
            Digest::KIND => replication.handle_digest(now, id, envelope.open()?)?,
            EditorList::KIND => replication.handle_editor_list(id, envelope.open()?),
            // The message has no timestamp, so it is dropped if it may have waited through a sleep.
            Only::KIND if !has_slept => {
                let Only { editor, command, action, frames } = envelope.open()?;
                let command =
                    Command { id: command, action, by: id, source: String::new(), issued: now };
                if self.local.get(&editor).is_some_and(|editor| self.may_move(id, editor)) {
                    // The sender saw it in Play. If it has left since, its row says so.
                    let _ = self.move_alone(&editor, command, frames.min(limits::STEP_FRAMES));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Whether `node` may give `editor` a command of its own.
    fn may_move(&self, node: NodeId, editor: &Editor) -> bool {
        let accepts = |acceptance: &Acceptance| acceptance.nodes.contains(&node);
        !editor.needs_consent(self.local.project_asks())
            || self.acceptances().get(&editor.session).is_none_or(accepts)
    }

    fn handle_intent(&mut self, now: Time, sender: NodeId, message: IntentMessage) {
        let Some(peer) = self.replication.peer(sender) else { return };
        let transit = peer.transit(now, message.sent);
        let error = peer.round_trip() + DRIFT;
        // The stream may have held a forward up for long, which would make its command look young.
        if transit.is_none() && message.is_forwarded {
            if peer.untimed.len() < limits::SESSIONS {
                peer.untimed.insert(message.session.clone(), message);
            }
            return;
        }
        let is_late = transit > Some(LONGEST_TRANSIT)
            || self.sleep.last.is_some_and(|sleep| sleep.has_held_up(now, transit));
        let is_repeated = !message.is_forwarded;
        let (name, theirs) = message.read(now, transit.unwrap_or_default(), error);
        let before = self.table.intent(&name).map(|intent| intent.command.id);
        // Drop a late intent if it will come again: it is repeated, or we can ask with our own.
        if is_late && (is_repeated || before.is_some()) {
            tracing::debug!(session = name, ?sender, ?transit, "an intent came late; asking anew");
            // The sender answers our intent with its present one, if that is better.
            self.replication.deliver_intent(now, &name, sender);
            return;
        }

        let own = self.config.id;
        let comparison = self.session(&name).hear(now, own, theirs.clone());
        tracing::debug!(session = name, ?sender, ?comparison, "heard {}", theirs.command);
        let Some(session) = self.table.get_mut(&name) else { return };
        if is_late {
            session.hold_still(now + RELINKING);
        }
        let Some(ours) = session.intent() else { return };
        if matches!(comparison, Comparison::Adopted | Comparison::Restamped) {
            self.replication.set_intent(now, &name, ours, false);
            self.changed = true;
        }
        if is_repeated {
            self.replication.acknowledge(now, &name, sender, theirs.stamp());
        }
        if ours.stamp() == theirs.stamp() && !is_late {
            self.replication.note_delivered(&name, sender);
        } else {
            self.replication.deliver_intent(now, &name, sender);
        }
        if before != Some(ours.command.id) && !session.is_stale() {
            self.announce_command(&name, &theirs);
        }
    }

    fn handle_ack(&mut self, sender: NodeId, ack: Ack) {
        let is_ours = |session: &&mut Session| {
            session.intent().is_some_and(|intent| intent.stamp() == ack.stamp)
        };
        if let Some(session) = self.table.get_mut(&ack.session).filter(is_ours) {
            session.acknowledge();
            self.replication.note_delivered(&ack.session, sender);
        }
    }
}
