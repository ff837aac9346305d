//! QUIC and mDNS on a network that loses, repeats and reorders datagrams, delays streams, and breaks.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use playsync_node::Time;
use playsync_node::membership::Sighting;
use playsync_node::membership::{self, Admit, Boot, Heard, LinkId, MdnsCommand, Output, Run};
use playsync_node::node::Input;
use playsync_node::wire::{Close, Envelope, Failure, Heartbeat, Kind, Payload, Preface};

use super::{Happening, World, ms, secs};

/// One end of a connection: a node, and its name for it.
pub(super) type End = (usize, LinkId);

#[derive(Default)]
pub(crate) struct Network {
    /// The share of datagrams that are lost, and of frames that need sending again.
    pub loss: f64,
    pub duplication: f64,
    pub delay: Duration,
    pub jitter: Duration,
    /// Whether broadcasts on the legacy port get anywhere.
    pub carries_broadcasts: bool,
    /// Whether they cross a cut, as if only the nodes' own port were blocked.
    pub broadcasts_cross_cuts: bool,
    /// The messages about sessions, and their bytes.
    pub packets: u64,
    pub bytes: u64,
    pub handshakes: u64,
    pub heartbeats: u64,
    /// Each of those messages, if a test has asked for them.
    pub capture: Option<Vec<Envelope>>,
    /// Every message of any kind, and whom it was for, if a test has asked for them.
    pub tap: Option<Vec<(usize, Arc<[u8]>)>>,
    cuts: BTreeSet<(usize, usize)>,
    /// Whom each dial is for, until its handshake.
    dials: BTreeMap<End, usize>,
    streams: BTreeMap<End, Stream>,
    /// Streams that carry nothing until a time.
    stalls: BTreeMap<(usize, usize), Time>,
    /// Who has heard the announcement of whose present run.
    sightings: BTreeSet<(usize, usize)>,
}

/// One direction of a connection.
struct Stream {
    to: End,
    to_run: u32,
    writes: u32,
    last_arrival: Time,
    /// What has met a cut, and is sent again when that heals.
    held: Vec<Packet>,
}

pub(super) enum Packet {
    Handshake(usize),
    Bytes(Arc<[u8]>, u32),
    Datagram(Arc<[u8]>),
}

pub(crate) fn address(node: usize) -> SocketAddr {
    ([10, 0, 0, node as u8], 8053).into()
}

impl Network {
    pub(super) fn new() -> Self {
        let delay = Duration::from_micros(200);
        Self { delay, carries_broadcasts: true, broadcasts_cross_cuts: true, ..Self::default() }
    }

    pub(super) fn forget_node(&mut self, node: usize) {
        self.streams.retain(|(from, _), _| *from != node);
        self.dials.retain(|(from, _), _| *from != node);
        self.sightings.retain(|&(a, b)| a != node && b != node);
    }

    fn is_cut(&self, a: usize, b: usize) -> bool {
        self.cuts.contains(&(a, b))
    }
}

impl World {
    /// Cuts the nodes of `side` off from the rest.
    pub(crate) fn partition(&mut self, side: &[usize]) {
        for other in (0..self.nodes.len()).filter(|other| !side.contains(other)) {
            for &node in side.iter() {
                self.cut(node, other);
            }
        }
    }

    pub(crate) fn cut(&mut self, a: usize, b: usize) {
        self.trace(format_args!("nodes {a} and {b} are cut apart"));
        self.network.cuts.extend([(a, b), (b, a)]);
    }

    /// Backs up the stream from one node to another. Datagrams still pass.
    pub(crate) fn stall(&mut self, from: usize, to: usize, duration: Duration) {
        self.trace(format_args!("the stream from {from} to {to} stalls for {duration:?}"));
        self.network.stalls.insert((from, to), self.now + duration);
    }

    pub(crate) fn heal(&mut self) {
        self.trace(format_args!("the network heals"));
        self.network.cuts.clear();
        let streams = self.network.streams.iter_mut();
        let held = streams
            .flat_map(|(&from, stream)| stream.held.drain(..).map(move |packet| (from, packet)));
        for (from, packet) in held.collect::<Vec<_>>() {
            self.arrive(from, packet);
        }
    }

    /// The other end of a connection, while packets pass between the two.
    pub(super) fn other_end(&self, end: End) -> Option<End> {
        let Stream { to, to_run, .. } = *self.network.streams.get(&end)?;
        (self.nodes[to.0].runs == to_run && !self.network.is_cut(end.0, to.0)).then_some(to)
    }

    pub(super) fn perform_on_network(&mut self, node: usize, output: Output) {
        if let Some(tap) = &mut self.network.tap
            && let Output::Write(id, bytes) | Output::Datagram(id, bytes) = &output
            && let Some(stream) = self.network.streams.get(&(node, *id))
        {
            tap.push((stream.to.0, bytes.clone()));
        }
        match output {
            Output::Knock(id, to) => {
                let IpAddr::V4(to) = to.ip() else { unreachable!() };
                let to = usize::from(to.octets()[3]);
                self.network.dials.insert((node, id), to);
                let is_silent = self.network.is_cut(node, to)
                    || !self.nodes.get(to).is_some_and(|receiver| receiver.is_awake());
                if is_silent {
                    return self.fail_dial((node, id), secs(2));
                }
                let at = self.reliable_arrival() + self.network.delay;
                self.input_at(at, node, Input::Net(membership::Input::Answered(id)));
            }
            Output::Handshake(id) => {
                let to = self.network.dials[&(node, id)];
                let at = self.reliable_arrival();
                self.schedule(
                    at,
                    Happening::Packet((node, id), self.nodes[node].runs, Packet::Handshake(to)),
                );
            }
            Output::Write(id, bytes) => {
                let at = self.reliable_arrival();
                let Some(stream) = self.network.streams.get_mut(&(node, id)) else { return };
                let stall = self.network.stalls.get(&(node, stream.to.0)).copied().unwrap_or(at);
                stream.last_arrival = stream.last_arrival.max(at).max(stall);
                stream.writes += 1;
                let at = stream.last_arrival;
                let packet = Packet::Bytes(bytes.clone(), stream.writes);
                if stream.writes > 2 {
                    self.count(&bytes[4..]);
                }
                self.schedule(at, Happening::Packet((node, id), self.nodes[node].runs, packet));
            }
            Output::Datagram(id, bytes) => {
                self.count(&bytes);
                let is_lost = self.rng.f64() < self.network.loss;
                for _ in 0..usize::from(!is_lost)
                    + usize::from(self.rng.f64() < self.network.duplication)
                {
                    let at = self.now + self.transit();
                    let packet = Packet::Datagram(bytes.clone());
                    self.schedule(at, Happening::Packet((node, id), self.nodes[node].runs, packet));
                }
            }
            Output::Close(id, reason) => {
                self.network.dials.remove(&(node, id));
                let Some(Stream { to: (to, id), to_run, .. }) =
                    self.network.streams.remove(&(node, id))
                else {
                    return;
                };
                let failure = match reason {
                    Close::Refused(refusal) => Failure::RefusedByPeer(refusal),
                    _ => Failure::Unreachable,
                };
                if !self.network.is_cut(node, to) && self.rng.f64() >= self.network.loss {
                    let ended = Box::new(Input::Net(membership::Input::Ended(id, Some(failure))));
                    let at = self.now + self.transit();
                    self.schedule(at, Happening::Input(to, to_run, ended));
                }
            }
            Output::Mdns(MdnsCommand::Announce(_)) => self.announce(node),
            Output::Mdns(MdnsCommand::Ask) => self.ask_who_is_there(node),
            _ => {}
        }
    }

    /// Everybody who hears the question answers, by multicast.
    pub(super) fn ask_who_is_there(&mut self, asker: usize) {
        for node in 0..self.nodes.len() {
            let is_known = self.network.sightings.contains(&(asker, node));
            if !is_known && self.nodes[node].is_awake() && !self.network.is_cut(asker, node) {
                self.show(node, asker);
                self.show(asker, node);
            }
        }
    }

    pub(super) fn arrive(&mut self, from: End, packet: Packet) {
        let (node, id) = from;
        if let Packet::Handshake(to) = packet {
            return self.shake_hands(from, to);
        }
        let Some(stream) = self.network.streams.get_mut(&from) else { return };
        let (to, theirs) = stream.to;
        let is_cut = self.network.cuts.contains(&(node, stream.to.0));
        let input = match packet {
            _ if self.nodes[to].runs != stream.to_run => return,
            Packet::Bytes(..) if is_cut => return stream.held.push(packet),
            Packet::Bytes(bytes, 1) => {
                membership::Input::Preface(theirs, bytes[..Preface::BYTES].try_into().unwrap())
            }
            Packet::Bytes(bytes, _) => {
                // Small writes go unreported for a while, as they do in the real driver.
                if bytes.len() > 1000 || self.rng.u8(..16) == 0 {
                    let written = membership::Input::Written(id, bytes.len().max(16 << 10));
                    self.input_at(self.now, node, Input::Net(written));
                }
                membership::Input::Frame(theirs, bytes[4..].to_vec())
            }
            Packet::Datagram(bytes) if !is_cut => {
                membership::Input::Datagram(theirs, address(node), bytes.to_vec())
            }
            _ => return,
        };
        self.input(to, Input::Net(input));
    }

    /// Broadcasts on the legacy port, from the host 10.0.0.`from`.
    pub(crate) fn broadcast(&mut self, from: u8, text: &str) {
        for to in 0..self.nodes.len() + self.scripts.len() {
            let is_cut =
                !self.network.broadcasts_cross_cuts && self.network.is_cut(from.into(), to);
            if is_cut || !self.network.carries_broadcasts || self.rng.f64() < self.network.loss {
                continue;
            }
            let at = self.now + self.transit();
            match to.checked_sub(self.nodes.len()) {
                Some(script) => self.schedule(at, Happening::ToScript(script, text.to_owned())),
                None => self.input_at(at, to, Input::Legacy([10, 0, 0, from].into(), text.into())),
            }
        }
    }

    fn shake_hands(&mut self, from: End, to: usize) {
        let (node, id) = from;
        if self.network.dials.remove(&from).is_none() {
            return;
        }
        let is_there = self.nodes[to].is_awake() && !self.network.is_cut(node, to);
        let now = self.nodes[to].clock(self.now);
        let core = self.nodes[to].core.as_mut().filter(|_| is_there);
        let Some(Admit::Accept(theirs)) = core.map(|core| core.admit(now, address(node), true))
        else {
            return self.fail_dial(from, secs(3));
        };
        self.network.handshakes += 1;
        for (end, other) in [((to, theirs), from), (from, (to, theirs))] {
            let to_run = self.nodes[other.0].runs;
            let stream =
                Stream { to: other, to_run, writes: 0, last_arrival: self.now, held: Vec::new() };
            self.network.streams.insert(end, stream);
        }
        let key = |node: usize| self.nodes[node].config.id;
        let ours = key(node);
        let their_key = key(to);
        self.input(to, Input::Net(membership::Input::Secured(theirs, ours)));
        let at = self.reliable_arrival();
        self.input_at(at, node, Input::Net(membership::Input::Secured(id, their_key)));
    }

    fn fail_dial(&mut self, (node, id): End, after: Duration) {
        let ended = membership::Input::Ended(id, Some(Failure::Unreachable));
        self.input_at(self.now + after, node, Input::Net(ended));
    }

    fn announce(&mut self, node: usize) {
        for to in 0..self.nodes.len() {
            self.show(node, to);
        }
    }

    /// Lets `to` hear the announcement of `node`, if it can and has not yet.
    fn show(&mut self, node: usize, to: usize) {
        let can_hear = to != node && self.nodes[to].is_awake() && !self.network.is_cut(node, to);
        if can_hear && self.network.sightings.insert((to, node)) {
            let config = &self.nodes[node].config;
            let sighting = Sighting {
                instance: config.seed.to_string(),
                run: Run { id: config.id, boot: Boot(config.seed) },
                addresses: vec![address(node)],
                pairing: false,
                os: String::new(),
            };
            let at = self.reliable_arrival();
            self.input_at(at, to, Input::Net(membership::Input::Mdns(Heard::Node(sighting))));
        }
    }

    fn count(&mut self, bytes: &[u8]) {
        let envelope = Envelope::from_bytes(bytes).unwrap();
        self.network.heartbeats += u64::from(envelope.kind == Heartbeat::KIND);
        if Kind::SESSION.contains(&envelope.kind.0) {
            self.network.packets += 1;
            self.network.bytes += bytes.len() as u64;
            if let Some(capture) = &mut self.network.capture {
                capture.push(envelope.clone());
            }
        }
    }

    /// When something arrives that is sent again until it does.
    fn reliable_arrival(&mut self) -> Time {
        let mut at = self.now + self.transit();
        while self.rng.f64() < self.network.loss {
            at = at + ms(30) + self.network.delay * 2;
        }
        at
    }

    fn transit(&mut self) -> Duration {
        self.network.delay + self.network.jitter.mul_f64(self.rng.f64())
    }
}
