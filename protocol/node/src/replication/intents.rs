//! Gets each session's intent to every peer: as a datagram, repeated until it is acknowledged.

use std::collections::BTreeMap;
use std::time::Duration;

use playsync_protocol::NodeId;

use super::state::{Digests, Shared};
use super::{Replication, Transmit};
use crate::Time;
use crate::model::{Intent, Stamp};
use crate::timer::{Timer, Timers};
use crate::wire::{Ack, Envelope, IntentMessage};

const FIRST_INTERVAL: Duration = Duration::from_millis(2);
/// The extra interval for each peer, since a large mesh takes longer to acknowledge.
const INTERVAL_A_PEER: Duration = Duration::from_micros(250);
const LONGEST_INTERVAL: Duration = Duration::from_millis(250);
/// An acknowledgement waits this long: it would wake the leader while that still tells others.
const ACK_DELAY: Duration = Duration::from_millis(2);

impl Replication {
    /// Takes a session's new intent. One that `is_ours` is sent to every peer, and any other only
    /// to those whom its leader does not reach.
    pub(crate) fn set_intent(&mut self, now: Time, name: &str, intent: &Intent, is_ours: bool) {
        let session = self.sessions.entry(name.to_owned()).or_insert_with(|| Shared {
            intent: intent.clone(),
            unacknowledged: BTreeMap::new(),
            acks: BTreeMap::new(),
            digests: Digests::default(),
        });
        session.intent.clone_from(intent);
        let is_ours = is_ours || intent.stamper == self.own;
        let linked = self.peers.iter().filter(|(_, peer)| is_ours && peer.is_linked());
        session.unacknowledged = linked.map(|(&id, _)| (id, (now, 0))).collect();
        self.choose_relay(now, name);
    }

    /// Sends `peer` our intent, until it acknowledges.
    pub(crate) fn deliver_intent(&mut self, now: Time, name: &str, peer: NodeId) {
        if let Some(session) = self.sessions.get_mut(name) {
            session.unacknowledged.entry(peer).or_insert((now, 0));
        }
    }

    /// Notes that `peer` has our intent.
    pub(crate) fn note_delivered(&mut self, name: &str, peer: NodeId) {
        if let Some(session) = self.sessions.get_mut(name) {
            session.unacknowledged.remove(&peer);
        }
        self.peers.entry(peer).and_modify(|peer| _ = peer.pending.forwards.remove(name));
    }

    /// Tells `peer`, shortly, that its intent has been heard.
    pub(crate) fn acknowledge(&mut self, now: Time, name: &str, peer: NodeId, stamp: Stamp) {
        if let Some(session) = self.sessions.get_mut(name) {
            session.acks.entry(peer).or_insert((now + ACK_DELAY, stamp)).1 = stamp;
        }
    }

    /// Sends the datagrams that are due.
    pub(crate) fn send_intents(&mut self, timers: &mut Timers) {
        let now = timers.now;
        let peers = self.peers.len() as u32;
        let mut send = |to, envelope| {
            self.transmits.push_back(Transmit { to, envelope, is_datagram: true });
        };
        for (name, Shared { intent, unacknowledged, acks, .. }) in &mut self.sessions {
            let mut to = Vec::new();
            for (&peer, (due, sent)) in unacknowledged {
                if *due <= now {
                    to.push(peer);
                    *due = now + interval(*sent, peers);
                    *sent += 1;
                }
                timers.set(Timer::IntentRepeat, *due);
            }
            if !to.is_empty() {
                send(to, Envelope::seal(&IntentMessage::new(now, name, intent)));
            }
            let is_due = |_: &_, (due, _): &mut _| timers.is_due(Timer::Ack, *due);
            for (peer, (_, stamp)) in acks.extract_if(.., is_due) {
                send(vec![peer], Envelope::seal(&Ack { session: name.clone(), stamp }));
            }
        }
    }
}

/// The wait after an intent has been `sent` so often before. It doubles after every fourth time.
fn interval(sent: u32, peers: u32) -> Duration {
    let first = FIRST_INTERVAL.max(INTERVAL_A_PEER * peers);
    let interval = (first * (1 << (sent / 4).min(8))).min(LONGEST_INTERVAL);
    if sent == 0 { interval + ACK_DELAY } else { interval }
}
