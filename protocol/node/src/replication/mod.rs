//! Who is told what, and when: each session's intent, and each editor's record.
//!
//! A node sends a changed record to the leader of its session, which passes on all of them in one
//! [`digest`]. Whoever a digest does not reach, and whatever does not fit in one, is sent directly.

mod digest;
mod incoming;
mod intents;
mod local;
mod peer;
mod remote;
mod state;

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use playsync_protocol::NodeId;
use playsync_protocol::event::EventKind;
use playsync_protocol::status::{EditorStatus, Transport};

use self::peer::Peer;
use self::remote::Remote;
use self::state::{Local, Shared};
use crate::Time;
use crate::access::Access;
use crate::model::{EditorId, LINGER, Record};
use crate::timer::{Timer, Timers};
use crate::wire::Envelope;

/// The records of all editors, and what each peer has yet to be sent.
#[derive(Debug, Default)]
pub(crate) struct Replication {
    own: NodeId,
    peers: BTreeMap<NodeId, Peer>,
    editors: BTreeMap<EditorId, Local>,
    sessions: BTreeMap<String, Shared>,
    rng: fastrand::Rng,
    pub transmits: VecDeque<Transmit>,
    pub events: Vec<EventKind>,
    /// Whether any row has changed since this was last reset.
    pub has_changed: bool,
}

/// Whether a peer's link can take more.
pub(crate) type HasRoom<'a> = &'a dyn Fn(NodeId) -> bool;

/// One message, encoded once, for any number of peers.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Transmit {
    pub to: Vec<NodeId>,
    pub envelope: Envelope,
    /// Whether it goes ahead of the stream, and may be lost.
    pub is_datagram: bool,
}

impl Replication {
    pub(crate) fn new(own: NodeId, rng: fastrand::Rng) -> Self {
        Self { own, rng, ..Self::default() }
    }

    /// Notes a new link to a peer, which may have missed anything.
    pub(crate) fn handle_linked(&mut self, now: Time, id: NodeId) {
        self.drop_link(now, id);
        self.peers.entry(id).or_default().link(now);
        self.resend_records(now, id);
        for session in self.sessions.values_mut() {
            session.unacknowledged.insert(id, (now, 0));
        }
    }

    /// Sends `id` every record again, since it may now be told more, or less.
    pub(crate) fn resend_records(&mut self, now: Time, id: NodeId) {
        if let Some(peer) = self.peers.get_mut(&id).filter(|peer| peer.is_linked()) {
            peer.pending.records = self.editors.keys().map(|id| (id.clone(), true)).collect();
            peer.pending.flush_by(now);
        }
    }

    pub(crate) fn handle_gone(&mut self, now: Time, id: NodeId) {
        if let Some(peer) = self.peers.get_mut(&id).filter(|peer| peer.is_linked()) {
            peer.lose(now, &mut self.events);
            self.has_changed = true;
            self.drop_link(now, id);
        }
    }

    /// Drops a peer and its editors.
    pub(crate) fn forget_peer(&mut self, now: Time, id: NodeId) {
        self.has_changed |= self.peers.remove(&id).is_some();
        self.drop_link(now, id);
    }

    pub(crate) fn forget_session(&mut self, name: &str) {
        self.sessions.remove(name);
    }

    /// Sends what is due on the streams. A peer without `room` is sent nothing for now.
    pub(crate) fn advance(&mut self, timers: &mut Timers, access: &Access, has_room: HasRoom) {
        let before = self.peers.len();
        self.peers.retain(|_, peer| !timers.is_due(Timer::Linger, peer.lost.map(|at| at + LINGER)));
        self.has_changed |= self.peers.len() < before;
        self.send_digests(timers, has_room);
        self.flush(timers, access, has_room);
    }

    /// Queues a message for the streams of the peers `to`.
    pub(crate) fn send(&mut self, to: Vec<NodeId>, envelope: Envelope) {
        self.transmits.push_back(Transmit { to, envelope, is_datagram: false });
    }

    /// The peer `id`, while it is linked.
    pub(crate) fn peer(&mut self, id: NodeId) -> Option<&mut Peer> {
        self.peers.get_mut(&id).filter(|peer| peer.is_linked())
    }

    pub(crate) fn is_linked(&self, id: NodeId) -> bool {
        self.peers.get(&id).is_some_and(Peer::is_linked)
    }

    pub(crate) fn has_editor_in(&self, id: NodeId, session: &str) -> bool {
        let mut editors = self.peers.get(&id).into_iter().flat_map(|peer| peer.editors.values());
        editors.any(|remote| remote.record.about.session == session)
    }

    pub(crate) fn has_peers(&self) -> bool {
        !self.peers.is_empty()
    }

    /// The last time at which the node with this short id was linked, if it is known.
    pub(crate) fn last_linked(&self, now: Time, short: &str) -> Option<Time> {
        let peers = self.peers.iter().filter(|(id, _)| id.short() == short);
        peers.map(|(_, peer)| peer.lost.unwrap_or(now)).max()
    }

    /// The slowest round trip to a linked peer. One that has yet to be measured counts as zero.
    pub(crate) fn slowest_round_trip(&self) -> Option<Duration> {
        self.peers.values().filter(|peer| peer.is_linked()).map(Peer::round_trip).max()
    }

    /// The records of the editors in `session`, here and elsewhere.
    pub(crate) fn records<'a>(&'a self, session: &str) -> impl Iterator<Item = &'a Record> + Clone {
        let all = self.editors.values().map(|local| &local.record).chain(self.remote_records());
        all.filter(move |record| record.about.session == session)
    }

    pub(crate) fn remote_records(&self) -> impl Iterator<Item = &Record> + Clone {
        self.remotes().map(|remote| &remote.record)
    }

    fn remotes(&self) -> impl Iterator<Item = &Remote> + Clone {
        self.peers.values().flat_map(|peer| peer.editors.values())
    }

    /// The other nodes' editors, each with its row.
    pub(crate) fn remote_rows(&self, now: Time) -> impl Iterator<Item = (&Record, EditorStatus)> {
        self.remotes().map(move |Remote { record, report, .. }| {
            let mut row = record.to_status(now, self.peers[&record.node].heard, report);
            row.transport = Transport::Quic;
            (record, row)
        })
    }

    /// Ends all that rested on the last link to `id`.
    fn drop_link(&mut self, now: Time, id: NodeId) {
        let mut led = Vec::new();
        for (name, session) in &mut self.sessions {
            session.unacknowledged.remove(&id);
            session.acks.remove(&id);
            session.digests.listeners.remove(&id);
            if session.intent.stamper == id {
                led.push(name.clone());
            }
        }
        for name in led.iter() {
            self.set_covered(now, name, [].into());
        }
        // Any later word replaces what it relayed, so that no lie outlasts its link.
        for remote in self.peers.values_mut().flat_map(|peer| peer.editors.values_mut()) {
            remote.relayed.take_if(|(leader, _)| *leader == id);
        }
    }

    pub(crate) fn linked(&self) -> impl Iterator<Item = NodeId> {
        self.peers.iter().filter(|(_, peer)| peer.is_linked()).map(|(&id, _)| id)
    }
}
