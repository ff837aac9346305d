//! The peers, and the one connection that is each one's link.

mod watch;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use playsync_protocol::status::{self, PeerStatus};
use playsync_protocol::{NodeId, limits};
use tracing::debug;

use super::dials::DialFailure;
use super::io::{Event, LinkId, Output, Run};
use super::liveness::Liveness;
use super::tiebreak::{Decision, Tiebreak};
use crate::Time;
use crate::build::build;
use crate::rejections::{Reason, Rejection, Source};
use crate::timer::{Timer, Timers};
use crate::wire::{
    Close, Envelope, Failure, Heartbeat, Hello, Malformed, Missed, Payload, Refusal,
};

/// How long a peer that is gone is still shown.
const STILL_LISTED: Duration = Duration::from_secs(3600);
/// With this many bytes queued, whatever can wait should.
const CROWDED: usize = 128 << 10;
/// With this many, the peer has stopped reading.
const STALLED: usize = 8 * limits::MESSAGE_BYTES;
/// A node's beats follow each other closely, since waking with cold caches is most of their cost,
/// but not so closely that one waits for another and spoils its round trip.
const BEAT_SLOT: Duration = Duration::from_millis(2);

#[derive(Debug, Default)]
pub(crate) struct Links {
    own: Run,
    /// When it last advanced.
    now: Time,
    peers: BTreeMap<NodeId, Peer>,
    by_link: BTreeMap<LinkId, NodeId>,
    /// For each peer: when its link is next due a heartbeat, or else when it is forgotten.
    deadlines: BTreeSet<(Time, NodeId)>,
    pub(super) ended: Vec<Ended>,
    pub outputs: VecDeque<Output>,
    pub events: VecDeque<Event>,
}

#[derive(Debug)]
struct Peer {
    hello: Hello,
    address: SocketAddr,
    health: status::Link,
    deadline: Time,
    link: Option<Link>,
    tiebreak: Tiebreak,
}

#[derive(Debug)]
struct Link {
    id: LinkId,
    /// False once the connection is over. Unless another replaces it, heartbeats find the peer gone.
    is_open: bool,
    queued_bytes: usize,
    liveness: Liveness,
}

/// A connection over which both sides have said hello.
pub(super) struct Greeted {
    pub id: LinkId,
    pub peer: NodeId,
    pub address: SocketAddr,
    pub hello: Hello,
}

/// A link whose peer is to be dialled again.
#[derive(Debug)]
pub(super) struct Ended {
    pub peer: NodeId,
    pub address: SocketAddr,
    pub cause: DialFailure,
    pub refusal: Option<Failure>,
}

impl Links {
    /// Sends `envelope` in order. It arrives unless the link ends, as one that stalls does.
    pub(crate) fn send(&mut self, to: &[NodeId], envelope: &Envelope) {
        let Some(frame) = envelope.to_frame().map(Arc::<[u8]>::from) else {
            return tracing::error!(kind = envelope.kind.0, "a message is too large to send");
        };
        for peer in to {
            let link = self.peers.get_mut(peer).and_then(|peer| peer.link.as_mut());
            let Some(link) = link.filter(|link| link.is_open && link.queued_bytes <= STALLED)
            else {
                continue;
            };
            link.queued_bytes += frame.len();
            self.outputs.push_back(Output::Write(link.id, frame.clone()));
            if link.queued_bytes > STALLED {
                self.set_deadline(*peer, Time::from_micros(i64::MIN));
            } else if link.liveness.used(self.now) {
                self.reschedule(*peer);
            }
        }
    }

    /// Sends a short `envelope` ahead of every frame, once and unreliably.
    pub(crate) fn send_datagram(&mut self, to: &[NodeId], envelope: &Envelope) {
        let bytes = Arc::<[u8]>::from(envelope.to_datagram());
        for &peer in to {
            let Some(link) = self.peers.get_mut(&peer).and_then(|peer| peer.link.as_mut()) else {
                continue;
            };
            self.outputs.push_back(Output::Datagram(link.id, bytes.clone()));
            if link.liveness.used(self.now) {
                self.reschedule(peer);
            }
        }
    }

    /// Whether `peer` is linked and keeping up. If not, hold back whatever can wait.
    pub(crate) fn has_room(&self, peer: NodeId) -> bool {
        let link = self.peers.get(&peer).and_then(|peer| peer.link.as_ref());
        link.is_some_and(|link| link.queued_bytes < CROWDED)
    }

    pub(crate) fn linked(&self) -> impl ExactSizeIterator<Item = NodeId> {
        self.by_link.values().copied()
    }

    /// The connection that is the link to `peer`.
    pub(crate) fn link_of(&self, peer: NodeId) -> Option<LinkId> {
        Some(self.peers.get(&peer)?.link.as_ref()?.id)
    }

    pub(crate) fn round_trip_to(&self, peer: NodeId) -> Option<Duration> {
        self.peers.get(&peer)?.round_trip()
    }

    /// The rows of the status document, without their trust.
    pub(crate) fn statuses(&self) -> impl Iterator<Item = PeerStatus> {
        self.peers.iter().map(|(&id, peer)| peer.status(id))
    }

    pub(super) fn new(own: Run) -> Self {
        Self { own, ..Self::default() }
    }

    /// Makes a connection its peer's link unless that has a better one, and if so says whether the
    /// peer is a run that we have been linked with before.
    pub(super) fn adopt(&mut self, now: Time, greeted: Greeted) -> Result<Option<bool>, Refusal> {
        let Greeted { id, peer: node, address, hello } = greeted;
        if node == self.own.id {
            return if hello.boot == self.own.boot { Ok(None) } else { Err(Refusal::Cloned) };
        }
        if self.peers.len() >= limits::NODES - 1 && !self.peers.contains_key(&node) {
            let is_gone = |(_, id): &&(Time, NodeId)| self.peers[id].link.is_none();
            self.forget(self.deadlines.iter().find(is_gone).ok_or(Refusal::Full)?.1);
        }
        let peer = self.peers.entry(node).or_insert_with(|| Peer {
            hello: hello.clone(),
            address,
            health: status::Link::Gone,
            deadline: now,
            link: None,
            tiebreak: Tiebreak::default(),
        });
        let is_open = peer.link.as_ref().is_some_and(|link| link.is_open);
        let decision = peer.tiebreak.judge(hello.boot, hello.serial, is_open);
        debug!(link = id.0, peer = ?node, %address, ?decision, "greeted");
        let old_link_ends = match decision {
            Decision::Relinked => Close::Unneeded,
            // Only a clone gets this refusal: after a real restart, the old process is gone.
            Decision::Restarted => Close::Refused(Refusal::Cloned),
            Decision::Duplicate => return Ok(None),
            Decision::Cloned => return Err(Refusal::Cloned),
        };
        let slot = BEAT_SLOT * (self.by_link.len() % 64) as u32;
        let phase = Time::from_micros((self.own.boot.0 >> 32) as i64) + slot;
        let liveness = Liveness::new(now, self.own.id < node, phase);
        if let Some(old) = peer.link.replace(Link { id, is_open: true, queued_bytes: 0, liveness })
        {
            self.by_link.remove(&old.id);
            self.outputs.push_back(Output::Close(old.id, old_link_ends));
        }
        self.by_link.insert(id, node);
        self.events.push_back(Event::Linked(node, hello.name.clone(), address));
        peer.hello = hello;
        peer.address = address;
        self.review(now, node);
        self.choose_watched(now);
        Ok(Some(decision == Decision::Relinked))
    }

    pub(super) fn handle_frame(&mut self, now: Time, id: LinkId, bytes: &[u8]) {
        let Some(&node) = self.by_link.get(&id) else { return };
        let event = Envelope::from_bytes(bytes).and_then(|envelope| {
            if envelope.kind != Missed::KIND {
                return Ok(Some(Event::Message(node, envelope)));
            }
            self.handle_missed(now, envelope.open()?);
            Ok(None)
        });
        self.deliver(node, event);
    }

    pub(super) fn handle_datagram(&mut self, now: Time, id: LinkId, from: SocketAddr, data: &[u8]) {
        let Some(&node) = self.by_link.get(&id) else { return };
        let Some(peer) = self.peers.get_mut(&node) else { return };
        peer.address = from;
        let Some(Link { liveness, .. }) = &mut peer.link else { return };
        liveness.heard(now);
        let event = Envelope::from_bytes(data).and_then(|envelope| {
            if envelope.kind != Heartbeat::KIND {
                return Ok(Some(Event::Message(node, envelope)));
            }
            let answer = liveness.handle(now, &envelope.open()?);
            self.outputs.extend(answer.map(|heartbeat| beat(id, &heartbeat)));
            let is_steady = liveness.is_steady();
            Ok(liveness.timing().map(|timing| Event::Heartbeat { peer: node, timing, is_steady }))
        });
        self.review(now, node);
        self.deliver(node, event);
    }

    pub(super) fn handle_written(&mut self, id: LinkId, bytes: usize) {
        let peer = self.by_link.get(&id).and_then(|node| self.peers.get_mut(node));
        let link = peer.and_then(|peer| peer.link.as_mut());
        // A link that has stalled has dropped frames, and must end.
        if let Some(link) = link.filter(|link| link.queued_bytes <= STALLED) {
            let was_crowded = link.queued_bytes >= CROWDED;
            link.queued_bytes = link.queued_bytes.saturating_sub(bytes);
            self.events.extend((was_crowded && link.queued_bytes < CROWDED).then_some(Event::Room));
        }
    }

    pub(super) fn handle_end(&mut self, now: Time, id: LinkId, failure: Option<Failure>) {
        let Some(&node) = self.by_link.get(&id) else { return };
        match failure {
            None => self.end(now, node, Close::Unneeded, DialFailure::Goodbye, None),
            Some(Failure::Unreachable) => {
                let Some(peer) = self.peers.get_mut(&node) else { return };
                if let Some(link) = &mut peer.link {
                    link.is_open = false;
                }
                let cause = DialFailure::Silence;
                self.ended.push(Ended { peer: node, address: peer.address, cause, refusal: None });
            }
            Some(refusal) => self.end(now, node, refusal.close(), DialFailure::Refusal, failure),
        }
    }

    /// Ends the link to `node`, and drops what it has sent.
    pub(super) fn refuse(&mut self, now: Time, node: NodeId, refusal: Refusal) {
        self.events.retain(|event| !matches!(event, Event::Message(from, _) if *from == node));
        self.end(now, node, Close::Refused(refusal), DialFailure::Refusal, Some(refusal.into()));
    }

    pub(super) fn advance(&mut self, timers: &mut Timers) {
        self.now = timers.now;
        while let Some(&(at, node)) = self.deadlines.first()
            && timers.is_due(Timer::Heartbeat, at)
        {
            match self.peers.get_mut(&node).and_then(|peer| peer.link.as_mut()) {
                Some(link) if link.queued_bytes > STALLED => {
                    self.refuse(timers.now, node, Refusal::Stalled)
                }
                Some(link) => {
                    let due = link.liveness.poll(timers.now);
                    self.outputs.extend(due.map(|heartbeat| beat(link.id, &heartbeat)));
                    if due.is_some() && link.liveness.is_missed() {
                        self.tell_missed(node);
                    }
                    self.review(timers.now, node);
                }
                None => self.forget(node),
            }
        }
    }

    fn deliver(&mut self, node: NodeId, event: Result<Option<Event>, Malformed>) {
        let reject = |malformed| {
            let source = Source::Key(self.peers[&node].address.ip(), node);
            Some(Event::Rejected(Rejection(source, Reason::Malformed(malformed))))
        };
        let event = event.unwrap_or_else(reject);
        self.events.extend(event);
    }

    /// Acts on what the heartbeats of a link say now.
    fn review(&mut self, now: Time, node: NodeId) {
        let Some(link) = &self.peers[&node].link else { return };
        let health = link.liveness.link();
        if health == status::Link::Gone {
            return self.end(now, node, Close::Silent, DialFailure::Silence, None);
        }
        if health == status::Link::Suspect && self.peers[&node].health != health {
            self.doubt_all(now);
        }
        self.reschedule(node);
        self.set_health(node, health);
    }

    /// Takes over the deadline of a link's heartbeats, unless it has stalled and is due to end.
    fn reschedule(&mut self, node: NodeId) {
        let link = self.peers.get(&node).and_then(|peer| peer.link.as_ref());
        if let Some(link) = link.filter(|link| link.queued_bytes <= STALLED) {
            self.set_deadline(node, link.liveness.deadline());
        }
    }

    fn end(
        &mut self,
        now: Time,
        node: NodeId,
        close: Close,
        cause: DialFailure,
        refusal: Option<Failure>,
    ) {
        let Some(peer) = self.peers.get_mut(&node) else { return };
        let Some(link) = peer.link.take() else { return };
        debug!(link = link.id.0, peer = ?node, ?cause, ?refusal, "the link has ended");
        self.by_link.remove(&link.id);
        self.outputs.push_back(Output::Close(link.id, close));
        self.ended.push(Ended { peer: node, address: peer.address, cause, refusal });
        self.set_deadline(node, now + STILL_LISTED);
        self.set_health(node, status::Link::Gone);
        self.choose_watched(now);
    }

    fn set_deadline(&mut self, node: NodeId, deadline: Time) {
        let Some(peer) = self.peers.get_mut(&node) else { return };
        self.deadlines.remove(&(std::mem::replace(&mut peer.deadline, deadline), node));
        self.deadlines.insert((deadline, node));
    }

    fn set_health(&mut self, node: NodeId, link: status::Link) {
        let Some(peer) = self.peers.get_mut(&node).filter(|peer| peer.health != link) else {
            return;
        };
        peer.health = link;
        self.events.push_back(Event::Health(peer.status(node)));
    }

    fn forget(&mut self, node: NodeId) {
        if let Some(peer) = self.peers.remove(&node) {
            self.deadlines.remove(&(peer.deadline, node));
            self.events.push_back(Event::Forgotten(node));
        }
    }
}

impl Peer {
    fn round_trip(&self) -> Option<Duration> {
        Some(self.link.as_ref()?.liveness.timing()?.round_trip)
    }

    fn status(&self, id: NodeId) -> PeerStatus {
        build!(PeerStatus {
            id,
            name: self.hello.name.clone(),
            address: self.address.to_string(),
            link: self.health,
            rtt_ms: self.round_trip().map(|rtt| rtt.as_micros() as f64 / 1000.0),
            version: self.hello.release.clone()
        })
    }
}

fn beat(id: LinkId, heartbeat: &Heartbeat) -> Output {
    Output::Datagram(id, Envelope::seal(heartbeat).to_datagram().into())
}
