//! A session's leader relays what its editors do, so that traffic grows with the nodes and not
//! with their square.
//!
//! The leader is the node that stamped the intent. Its digests go to the nodes that have
//! acknowledged, and name them. Every node sends the intent and its own records to the rest. If no
//! digest comes, or the link to the leader ends, that is everybody.

use std::collections::BTreeSet;
use std::time::Duration;

use playsync_protocol::{NodeId, limits};
use tracing::debug;

use super::{HasRoom, Replication, Transmit};
use crate::Time;
use crate::timer::{Timer, Timers};
use crate::wire::{Digest, Envelope, Handle, Malformed, ShortId, short_id};

/// A leader waits up to this many gathering times for a missing acknowledgement.
const ACK_PATIENCE: u32 = 3;
/// How much longer than that the others wait for its first digest.
const LEADER_PATIENCE: Duration = Duration::from_millis(300);

impl Replication {
    /// Leaves to the leader of a new intent all that it may reach, until it says whom it does.
    pub(super) fn choose_relay(&mut self, now: Time, name: &str) {
        let until = now + self.gathering_time() * ACK_PATIENCE + LEADER_PATIENCE;
        let readers: BTreeSet<_> = self.linked().map(short_id).collect();
        let Some(session) = self.sessions.get_mut(name) else { return };
        let leader = session.intent.stamper;
        let digests = &mut session.digests;
        digests.heard.clear();
        digests.listeners.clear();
        digests.gathering_since.take_if(|_| leader != self.own);
        digests.covered = self.peers.keys().copied().map(short_id).collect();
        let has_relay = leader == self.own || readers.contains(&short_id(leader));
        // The peers that no digest can reach are sent the intent now.
        let until = digests.awaited_until.replace(until).unwrap_or(until);
        self.set_covered(now, name, if has_relay { readers } else { BTreeSet::new() });
        if let Some(session) = self.sessions.get_mut(name) {
            session.digests.awaited_until = (has_relay && leader != self.own).then_some(until);
        }
    }

    /// Sends directly from now on to the peers that are not in `covered`, and brings them up to date.
    pub(super) fn set_covered(&mut self, now: Time, name: &str, mut covered: BTreeSet<ShortId>) {
        let at = now + self.flush_delay();
        let Some(session) = self.sessions.get_mut(name) else { return };
        let leader = session.intent.stamper;
        covered.remove(&short_id(leader));
        let before = std::mem::replace(&mut session.digests.covered, covered);
        let may_lack_intent = session.digests.awaited_until.take().is_some() && leader != self.own;
        let editors = self.editors.iter().filter(|(_, local)| local.record.about.session == name);
        for (&id, peer) in self.peers.iter_mut().filter(|(_, peer)| peer.is_linked()) {
            if !before.contains(&short_id(id)) || session.digests.covered.contains(&short_id(id)) {
                continue;
            }
            for (editor, _) in editors.clone() {
                peer.pending.records.entry(editor.clone()).or_default();
            }
            if id == leader {
                peer.pending.flush_by(at);
                continue;
            }
            debug!(session = name, peer = ?id, "sending directly, since no digest reaches this peer");
            if may_lack_intent {
                peer.pending.forwards.insert(name.to_owned());
            }
            peer.pending.flush_after_rest(at);
        }
    }

    /// If we lead `name`, puts this editor in a digest that begins to gather by `time`.
    pub(super) fn queue_for_digest(&mut self, name: &str, handle: Handle, time: Time) {
        let session =
            self.sessions.get_mut(name).filter(|session| session.intent.stamper == self.own);
        if let Some(digests) = session.map(|session| &mut session.digests) {
            digests.changed.insert(handle);
            digests.gathering_since =
                Some(digests.gathering_since.map_or(time, |since| since.min(time)));
        }
    }

    pub(crate) fn handle_digest(
        &mut self,
        now: Time,
        sender: NodeId,
        mut digest: Digest,
    ) -> Result<(), Malformed> {
        let name = std::mem::take(&mut digest.session);
        let held: usize = self.sessions.values().map(|session| session.digests.heard.len()).sum();
        let Some(session) = self.sessions.get_mut(&name) else { return Ok(()) };
        if session.intent.stamp() != digest.stamp || session.intent.stamper != sender {
            return Ok(());
        }
        let audience = digest.audience.take();
        let heard = &mut session.digests.heard;
        let room = limits::NODES * limits::EDITORS - (held - heard.len());
        for (version, activity) in digest.into_editors() {
            if heard.len() >= room && !heard.contains_key(&version.handle) {
                return Err(Malformed("it describes more editors than a mesh can have"));
            }
            heard.insert(version.handle, (version, activity));
        }
        for remote in self.peers.values_mut().flat_map(|peer| peer.editors.values_mut()) {
            let direct = remote.direct.as_ref().filter(|_| remote.record.about.session == name);
            if let Some(relayed) = direct.and_then(|(version, _)| heard.get(&version.handle)) {
                self.events.extend(remote.take_relayed(now, sender, relayed));
            }
        }
        self.has_changed = true;
        if let Some(audience) = audience {
            self.set_covered(now, &name, audience.into_iter().take(limits::NODES).collect());
        }
        Ok(())
    }

    pub(super) fn send_digests(&mut self, timers: &mut Timers, has_room: HasRoom) {
        let mut due = Vec::new();
        for (name, session) in &self.sessions {
            let is_late = |until| timers.is_due(Timer::Digest, until);
            let is_ours = session.intent.stamper == self.own;
            if is_ours || session.digests.awaited_until.is_some_and(is_late) {
                due.push((name.clone(), is_ours));
            }
        }
        for (name, is_ours) in due {
            if is_ours {
                self.lead(timers, &name, has_room);
            } else {
                debug!(session = name, "no digest has come from the leader");
                self.set_covered(timers.now, &name, BTreeSet::new());
            }
        }
    }

    /// Sends the next digest of the session that we lead, if one is due.
    fn lead(&mut self, timers: &mut Timers, name: &str, has_room: HasRoom) {
        let now = timers.now;
        let gathering_time = self.gathering_time();
        let readers: Vec<_> = self.linked().filter(|&id| has_room(id)).collect();
        let Some(session) = self.sessions.get_mut(name) else { return };
        let (awaited, audience): (Vec<_>, Vec<_>) =
            readers.into_iter().partition(|&id| session.unacknowledged.contains_key(&id));
        let digests = &mut session.digests;
        let covered: BTreeSet<_> = audience.iter().copied().map(short_id).collect();
        let is_new_audience = covered != digests.covered || !audience.iter().eq(&digests.listeners);
        if is_new_audience {
            digests.gathering_since =
                Some(digests.gathering_since.map_or(now, |since| since.min(now)));
        }
        let is_incomplete = awaited.iter().any(|&id| digests.covered.contains(&short_id(id)));
        let wait = gathering_time * if is_incomplete { ACK_PATIENCE } else { 1 };
        let is_due = |since: &mut Time| timers.is_due(Timer::Digest, *since + wait);
        if digests.gathering_since.take_if(is_due).is_none() {
            return;
        }

        let (old, new) = audience.iter().partition(|id| digests.listeners.contains(id));
        digests.listeners = audience.into_iter().collect();
        let changed = std::mem::take(&mut digests.changed);
        let named = || Some(covered.iter().copied().collect());
        self.send_digest(name, old, named().filter(|_| is_new_audience), Some(&changed));
        self.send_digest(name, new, named(), None);
        self.set_covered(now, name, covered);
    }

    /// Sends the editors that have `changed`, or all. It relays only what their own nodes said.
    fn send_digest(
        &mut self,
        name: &str,
        to: Vec<NodeId>,
        mut audience: Option<Vec<ShortId>>,
        changed: Option<&BTreeSet<Handle>>,
    ) {
        let local = self.editors.values().filter(|local| local.record.about.session == name);
        let local = local.map(|local| (local.version, &local.record.activity));
        let remote = self.peers.values().flat_map(|peer| peer.editors.values());
        let remote = remote.filter(|remote| remote.record.about.session == name);
        let remote = remote.flat_map(|remote| &remote.direct).map(|direct| (direct.0, &direct.1));
        let mut editors: Vec<_> = local.chain(remote).collect();
        editors
            .retain(|(version, _)| changed.is_none_or(|changed| changed.contains(&version.handle)));
        let stamp = self.sessions[name].intent.stamp();
        let mut rest = &editors[..];
        while !to.is_empty() && (audience.is_some() || !rest.is_empty()) {
            let part;
            (part, rest) = rest.split_at(rest.len().min(Digest::EDITORS));
            let envelope = Envelope::seal(&Digest::new(name, stamp, audience.take(), part));
            self.transmits.push_back(Transmit { to: to.clone(), envelope, is_datagram: false });
        }
    }

    /// Long enough for every node's first word on a command; see [`Replication::flush_delay`].
    fn gathering_time(&self) -> Duration {
        Duration::from_micros(15_000 + 2500 * self.peers.len() as u64)
    }
}
