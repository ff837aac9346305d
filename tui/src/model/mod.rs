//! What the dashboard knows: the latest status, and what it remembers of earlier ones.

mod clock;
mod journal;
mod lanes;
mod notes;
mod odd;
mod roster;
mod samples;
mod search;
mod trends;

use playsync_protocol::NodeId;
use playsync_protocol::event::{Event, EventKind};
use playsync_protocol::status::{Link, PeerStatus, Status};

pub(crate) use clock::{Clock, duration, millis};
pub(crate) use journal::{Entry, Journal, Position};
pub(crate) use lanes::Lane;
pub(crate) use notes::{Note, Tone, bad_network, has_stop, some_of};
pub(crate) use odd::is_odd_value;
pub(crate) use roster::{Machine, Roster, Row, Sort};
pub(crate) use search::{contains, find};
pub(crate) use trends::Gauge;

use crate::Member;

pub(crate) const EVENTS_KEPT: usize = 5000;
pub(crate) const LOG_LINES_KEPT: usize = 20_000;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum Connection {
    /// No status has arrived yet.
    #[default]
    Opening,
    Open,
    /// The status is as the node left it.
    Lost(String),
}

#[derive(Debug, Default)]
pub(crate) struct Model {
    pub(crate) clock: Clock,
    pub(crate) connection: Connection,
    pub(crate) status: Status,
    pub(crate) team: Vec<Member>,
    pub(crate) events: Journal,
    pub(crate) logs: Journal,
    pub(crate) lanes: lanes::Lanes,
    pub(crate) round_trips: samples::Samples<NodeId, Option<f64>>,
    pub(crate) trends: trends::Trends,
    received_ms: u64,
}

impl Model {
    pub(crate) fn new(clock: Clock) -> Self {
        let [events, logs] = [EVENTS_KEPT, LOG_LINES_KEPT].map(Journal::new);
        Self { clock, events, logs, received_ms: clock.now_ms, ..Self::default() }
    }

    pub(crate) fn set_clock(&mut self, clock: Clock) {
        if clock.now_ms / 1000 != self.clock.now_ms / 1000 {
            let is_fresh = self.connection == Connection::Open;
            self.round_trips.keep_only(self.status.peers.iter().map(|peer| peer.id));
            for peer in &self.status.peers {
                // A peer that doesn't answer gets a gap, as do all while the status is old.
                let answers = is_fresh && peer.link == Link::Connected;
                self.round_trips.push(peer.id, peer.rtt_ms.filter(|_| answers));
            }
            if is_fresh {
                self.trends.sample(&self.status.editors);
            }
        }
        self.clock = clock;
    }

    pub(crate) fn set_status(&mut self, status: Status) {
        if self.is_lost() {
            self.note(Tone::Good, "connected to the node");
        }
        self.lanes.observe(&status.editors, self.clock.now_ms);
        self.trends.observe(&status.editors);
        self.status = status;
        self.received_ms = self.clock.now_ms;
        self.connection = Connection::Open;
    }

    pub(crate) fn record(&mut self, event: &Event) {
        if let EventKind::Editor { id, state, .. } = &event.kind {
            self.lanes.mark(id, *state, event.time_ms);
        }
        let is_log = matches!(event.kind, EventKind::Log { .. });
        let journal = if is_log { &mut self.logs } else { &mut self.events };
        journal.add(Entry::of(event));
    }

    pub(crate) fn disconnect(&mut self, reason: String) {
        if !self.is_lost() {
            self.events.expect_replay();
            self.logs.expect_replay();
            self.lanes.interrupt(self.clock.now_ms);
            self.note(Tone::Bad, &reason);
        }
        self.connection = Connection::Lost(reason);
    }

    /// Adds a line of the dashboard's own to the events.
    pub(crate) fn note(&mut self, tone: Tone, text: &str) {
        self.events.add(Entry::new(self.clock.now_ms, tone, text));
    }

    pub(crate) fn is_lost(&self) -> bool {
        matches!(self.connection, Connection::Lost(_))
    }

    /// How long ago the status arrived; its ages and countdowns have moved on by this much.
    pub(crate) fn status_age_ms(&self) -> u64 {
        self.clock.now_ms.saturating_sub(self.received_ms)
    }

    pub(crate) fn peer(&self, id: NodeId) -> Option<&PeerStatus> {
        self.status.peers.iter().find(|peer| peer.id == id)
    }

    pub(crate) fn count_peers(&self, link: Link) -> usize {
        self.status.peers.iter().filter(|peer| peer.link == link).count()
    }

    /// A node's name, with the start of its id where the name alone would not tell it apart.
    pub(crate) fn node_label(&self, id: NodeId) -> String {
        let node = &self.status.node;
        let mut known = std::iter::once((node.id, &node.name))
            .chain(self.status.peers.iter().map(|peer| (peer.id, &peer.name)))
            .chain(self.team.iter().map(|member| (member.id, &member.name)));
        match known.clone().find(|(other, name)| *other == id && !name.is_empty()) {
            Some((_, name)) if known.any(|other| other.0 != id && other.1 == name) => {
                format!("{name} #{}", id.short())
            }
            Some((_, name)) => name.clone(),
            None => id.short(),
        }
    }
}
