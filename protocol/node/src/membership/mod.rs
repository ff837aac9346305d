//! Who is linked: whom to dial and let in, which connection to keep, whether a peer still answers,
//! and what its clock reads.
//!
//! [`discovery`], [`named`] and [`known`] put addresses in the schedule of [`dials`]. A connection
//! in either direction goes through its [`greeting`], and one for each peer is kept in [`links`].

mod admission;
mod clock;
mod clones;
mod dials;
mod discovery;
mod greeting;
mod handshake;
mod io;
mod known;
mod links;
mod liveness;
mod named;
mod tiebreak;

use std::collections::{BTreeMap, VecDeque};
use std::net::{IpAddr, SocketAddr};

use playsync_protocol::status::Mode;
use playsync_protocol::{NodeId, limits};

use self::admission::Admission;
pub use self::admission::Admit;
pub use self::clock::Timing;
pub use self::clones::CLONE_FIX;
use self::clones::Clones;
use self::dials::Dials;
use self::discovery::Discovery;
use self::greeting::Greetings;
pub(crate) use self::io::Event;
pub use self::io::{Heard, MdnsCommand, Sighting};
pub use self::io::{Input, LinkId, Output, Run};
pub use self::known::KnownPeers;
pub(crate) use self::links::Links;
use self::named::NamedPeers;
use crate::Time;
use crate::rejections::{Reason, Rejection, Source};
use crate::timer::Timers;
pub use crate::wire::Boot;
use crate::wire::{Failure, Refusal};

/// How this node presents itself, and whom it looks for.
#[derive(Debug, Clone)]
pub(crate) struct Config {
    pub run: Run,
    pub mode: Mode,
    pub name: String,
    /// The names in `--peer`.
    pub peers: Vec<String>,
    /// Whether it ignores whoever is not among those. Other nodes may remember it, and dial it.
    pub answers_only_peers: bool,
}

/// This node's links, and all that leads to them.
#[derive(Debug)]
pub(crate) struct Membership {
    config: Config,
    pub links: Links,
    dials: Dials,
    discovery: Discovery,
    named: NamedPeers,
    admission: Admission,
    greetings: Greetings,
    /// What the team says of each key that it knows.
    standings: BTreeMap<NodeId, Result<(), Refusal>>,
    /// The latest keys that were turned away as not paired, and where each was.
    strangers: VecDeque<(NodeId, SocketAddr)>,
    clones: Clones,
    /// The sessions of this node's editors, which `playsync doctor` on other machines asks for.
    pub sessions: Vec<String>,
}

impl Membership {
    pub(crate) fn new(now: Time, config: Config) -> Self {
        Self {
            links: Links::new(config.run),
            dials: Dials::new(now, config.run),
            discovery: Discovery::default(),
            named: NamedPeers::new(now, &config.peers),
            admission: Admission::default(),
            greetings: Greetings::default(),
            standings: BTreeMap::new(),
            strangers: VecDeque::new(),
            clones: Clones::default(),
            sessions: Vec::new(),
            config,
        }
    }

    pub(crate) fn handle(&mut self, now: Time, input: Input) {
        match input {
            Input::Answered(id) => self.handle_answer(now, id),
            Input::Secured(id, peer) => self.handle_key(now, id, peer),
            Input::Preface(id, bytes) => self.handle_preface(now, id, &bytes),
            Input::Frame(id, bytes) if self.greetings.has(id) => self.handle_hello(now, id, &bytes),
            Input::Frame(id, bytes) => self.links.handle_frame(now, id, &bytes),
            Input::Datagram(id, from, bytes) => self.links.handle_datagram(now, id, from, &bytes),
            Input::Written(id, bytes) => self.links.handle_written(id, bytes),
            Input::Ended(id, failure) if self.greetings.has(id) => {
                self.fail_greeting(now, id, failure.unwrap_or(Failure::Unreachable));
            }
            Input::Ended(id, failure) => self.links.handle_end(now, id, failure),
            Input::Mdns(heard) => self.handle_mdns(now, heard),
            Input::Resolved(name, result) => self.named.handle(now, &name, result, &mut self.dials),
            Input::Hint(address, id) => self.dials.remember(now, address, id),
        }
        self.note_ended_links(now);
    }

    pub(crate) fn advance(&mut self, timers: &mut Timers) {
        self.links.advance(timers);
        self.note_ended_links(timers.now);
        self.expire_greetings(timers);
        self.named.advance(timers, &self.dials, &mut self.links.outputs);
        let commands = self.discovery.advance(timers, self.config.run, &self.dials);
        self.links.outputs.extend(commands.into_iter().map(Output::Mdns));
        while let Some(address) = self.dials.poll(timers.now) {
            self.dial(address);
        }
        self.dials.set_timer(timers);
    }

    /// Takes the team's word on a key: ends its link, or dials it.
    pub(crate) fn set_standing(&mut self, now: Time, id: NodeId, standing: Result<(), Refusal>) {
        self.standings.insert(id, standing);
        match self.admits(id) {
            Ok(()) => self.dials.welcome(now, id),
            Err(refusal) => self.links.refuse(now, id, refusal),
        }
        // Dial a newly admitted node now, since it would not retry for seconds. A machine that has
        // just paired is dialled by the whole team before it knows of them.
        let at = self.strangers.iter().position(|stranger| stranger.0 == id && standing.is_ok());
        if let Some((_, address)) = at.and_then(|at| self.strangers.remove(at)) {
            self.dials.remember(now, address, Some(id));
        }
        self.note_ended_links(now);
    }

    /// Dials again whoever has refused us, since the team has changed.
    pub(crate) fn retry_refused(&mut self, now: Time) {
        self.dials.hurry(now);
    }

    /// Whether the key `id` is welcome. Our own is, so that a clone can be recognised.
    pub(crate) fn admits(&self, id: NodeId) -> Result<(), Refusal> {
        if self.config.mode == Mode::Lan || id == self.config.run.id {
            return Ok(());
        }
        self.standings.get(&id).copied().unwrap_or(Err(Refusal::NotPaired))
    }

    /// Starts or stops accepting connections for pairing, and saying so by mDNS.
    pub(crate) fn offer_pairing(&mut self, is_offered: bool) {
        self.discovery.offer_pairing(is_offered);
    }

    /// The addresses of every other node that may exist, and whether it says it offers a code.
    pub(crate) fn pair_candidates(&self) -> Vec<(Vec<SocketAddr>, bool)> {
        let mut nodes = BTreeMap::<_, Vec<_>>::new();
        for (address, id) in self.dials.addresses() {
            nodes.entry(id.ok_or(address)).or_default().push(address);
        }
        nodes.remove(&Ok(self.config.run.id));
        let offers = |id: Result<_, _>| id.is_ok_and(|id| self.discovery.offers_pairing(id));
        nodes.into_iter().map(|(id, addresses)| (addresses, offers(id))).collect()
    }

    /// An IPv4 address that the node `id` has announced, or has been reached at.
    pub(crate) fn ipv4_address_of(&self, id: NodeId) -> Option<IpAddr> {
        let known = self.dials.addresses().filter(|(_, node)| *node == Some(id));
        known.map(|(address, _)| address.ip()).find(IpAddr::is_ipv4)
    }

    /// Whether `--peer` names the node `id`, which is linked at `address`.
    pub(crate) fn is_named(&self, id: NodeId, address: SocketAddr) -> bool {
        self.dials.is_configured(address) || self.dials.is_configured_key(id)
    }

    /// What is wrong now, each with its fix.
    pub(crate) fn warnings(&self, now: Time) -> impl Iterator<Item = String> {
        self.clones.warning(now).into_iter().chain(self.named.warnings())
    }

    fn handle_mdns(&mut self, now: Time, heard: Heard) {
        match heard {
            Heard::Started => self.discovery.start(now),
            Heard::NetworkChanged => self.dials.hurry(now),
            Heard::Node(sighting) if sighting.run == self.config.run => {}
            Heard::Node(sighting) => {
                let is_stranger = self.admits(sighting.run.id).is_err();
                if self.discovery.note(&sighting) {
                    self.dials.announce(now, sighting.run, &sighting.addresses, is_stranger);
                }
            }
            Heard::Withdrawn(instance) => {
                if let Some(run) = self.discovery.withdraw(&instance) {
                    self.dials.announce(now, run, &[], false);
                }
            }
        }
    }

    fn note_ended_links(&mut self, now: Time) {
        for ended in std::mem::take(&mut self.links.ended) {
            self.dials.unlinked(now, ended.peer, ended.cause);
            if let Some(failure) = ended.refusal {
                self.reject(now, ended.address, Some(ended.peer), failure);
            }
        }
    }

    fn reject(&mut self, now: Time, address: SocketAddr, id: Option<NodeId>, failure: Failure) {
        self.clones.note(now, self.config.run.id, address, id, failure);
        let source = id.map_or(Source::Host(address.ip()), |id| Source::Key(address.ip(), id));
        self.links.events.push_back(Event::Rejected(Rejection(source, Reason::Link(failure))));
        if let (Some(id), Failure::Refused(Refusal::NotPaired)) = (id, failure) {
            self.strangers.retain(|&(known, _)| known != id);
            self.strangers.push_front((id, address));
            self.strangers.truncate(limits::NODES);
        }
    }
}
