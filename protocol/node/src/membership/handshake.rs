//! The handshake that turns a connection into a link. No name is sent before the other side's key
//! has been admitted.

use std::net::SocketAddr;
use std::time::Duration;

use playsync_protocol::{NodeId, limits, text};
use tracing::debug;

use super::Membership;
use super::admission::Admit;
use super::dials::DialFailure;
use super::greeting::Greeting;
use super::io::{Event, LinkId, Output, Run};
use super::links::Greeted;
use crate::Time;
use crate::rejections::{Reason, Rejection, Source};
use crate::timer::{Timer, Timers};
use crate::wire::{Close, Envelope, Failure, Hello, Payload, Preface, Purpose, Refusal, Summary};

const RELEASE: &str = env!("CARGO_PKG_VERSION");
const RELEASE_BYTES: usize = 32;
/// How long everything between TLS and the first use of a connection may take.
const TIMEOUT: Duration = Duration::from_secs(8);
/// Pairing connections that may be open at once.
const PAIRINGS: usize = 4;

impl Membership {
    /// Judges the first packet of a handshake from an `address` that may be `proven`.
    pub(crate) fn admit(&mut self, now: Time, address: SocketAddr, proven: bool) -> Admit<LinkId> {
        if self.config.answers_only_peers && !self.dials.is_configured(address) {
            return Admit::Ignore;
        }
        match self.admission.admit(now, address.ip(), proven, self.dials.knows(address.ip())) {
            Admit::Accept(()) => Admit::Accept(self.greetings.begin(address, false)),
            Admit::Retry => Admit::Retry,
            Admit::Ignore => {
                self.reject(now, address, None, Refusal::Busy.into());
                Admit::Ignore
            }
        }
    }

    pub(super) fn dial(&mut self, address: SocketAddr) {
        let id = self.greetings.begin(address, true);
        debug!(link = id.0, %address, "dialling");
        self.links.outputs.push_back(Output::Knock(id, address));
    }

    pub(super) fn handle_answer(&mut self, now: Time, id: LinkId) {
        let Some(&Greeting { address, .. }) = self.greetings.open.get(&id) else { return };
        if self.dials.answered(now, address) {
            self.links.outputs.push_back(Output::Handshake(id));
        } else {
            debug!(link = id.0, %address, "not dialling on: that node is reached another way");
            self.end_greeting(id, Some(Close::Unneeded));
        }
    }

    pub(super) fn handle_key(&mut self, now: Time, id: LinkId, peer: NodeId) {
        let Some(greeting) = self.greetings.open.get_mut(&id) else { return };
        greeting.secured = Some((peer, now + TIMEOUT));
        let Greeting { address, is_dialled: true, .. } = *greeting else { return };
        if self.dials.contradicts_announcement(address, peer) {
            let rejection = Rejection(Source::Key(address.ip(), peer), Reason::FalseAnnouncement);
            self.links.events.push_back(Event::Rejected(rejection));
        }
        if self.dials.is_wanted(address) {
            return self.write_preface(id, Purpose::Link);
        }
        // A link already exists, through another address or dialled by the peer.
        self.dials.reached(now, address, peer);
        self.end_greeting(id, Some(Close::Unneeded));
    }

    pub(super) fn handle_preface(&mut self, now: Time, id: LinkId, bytes: &[u8; Preface::BYTES]) {
        let answered = Preface::from_bytes(bytes).and_then(|preface| self.answer(id, &preface));
        if let Err(refusal) = answered {
            self.fail_greeting(now, id, refusal.into());
        }
    }

    pub(super) fn handle_hello(&mut self, now: Time, id: LinkId, frame: &[u8]) {
        let Some((peer, address, is_dialled)) = self.greetings.peer(id) else { return };
        let envelope =
            Envelope::from_bytes(frame).ok().filter(|envelope| envelope.kind == Hello::KIND);
        let Some(mut hello) = envelope.and_then(|envelope| envelope.open::<Hello>().ok()) else {
            return self.fail_greeting(now, id, Refusal::Malformed.into());
        };
        text::fit_line(&mut hello.name, limits::NAME_BYTES);
        text::fit_line(&mut hello.release, RELEASE_BYTES);
        // Both ends rank a connection by the serial of the lower id.
        hello.serial = if self.config.run.id < peer { id.0 } else { hello.serial };
        let run = Run { id: peer, boot: hello.boot };
        let greeted = Greeted { id, peer, address, hello };
        // The team may have changed since the preface.
        match self.admits(peer).and_then(|()| self.links.adopt(now, greeted)) {
            Err(refusal) => self.fail_greeting(now, id, refusal.into()),
            Ok(adopted) => {
                if is_dialled {
                    self.dials.reached(now, address, peer);
                }
                if let Some(was_known) = adopted {
                    self.dials.linked(now, run, address);
                    self.discovery.has_relinked |= was_known;
                }
                self.end_greeting(id, adopted.is_none().then_some(Close::Unneeded));
            }
        }
    }

    pub(super) fn fail_greeting(&mut self, now: Time, id: LinkId, failure: Failure) {
        let greeting = self.end_greeting(id, Some(failure.close()));
        let Some(Greeting { address, is_dialled, secured }) = greeting else {
            return;
        };
        debug!(link = id.0, %address, is_dialled, "no link: {failure}");
        let is_refusal = failure != Failure::Unreachable;
        if is_dialled {
            let cause = if is_refusal { DialFailure::Refusal } else { DialFailure::Silence };
            self.dials.failed(now, address, cause);
        }
        if is_refusal {
            self.reject(now, address, secured.map(|(peer, _)| peer), failure);
        }
    }

    pub(super) fn expire_greetings(&mut self, timers: &mut Timers) {
        let mut is_late = |(_, until)| timers.is_due(Timer::Greeting, until);
        let open = self.greetings.open.iter();
        let late = open.filter(|(_, greeting)| greeting.secured.is_some_and(&mut is_late));
        for id in late.map(|(&id, _)| id).collect::<Vec<_>>() {
            self.fail_greeting(timers.now, id, Failure::Unreachable);
        }
    }

    fn answer(&mut self, id: LinkId, theirs: &Preface) -> Result<(), Refusal> {
        let Some((peer, _, is_dialled)) = self.greetings.peer(id) else { return Ok(()) };
        let is_our_mode = theirs.mode == self.config.mode;
        let welcome = if is_our_mode { self.admits(peer) } else { Err(Refusal::OtherMode) };
        let name = self.config.name.clone();
        let release = RELEASE.to_owned();
        match if is_dialled { Purpose::Link } else { theirs.purpose } {
            Purpose::Link => {
                welcome?;
                if !is_dialled {
                    self.write_preface(id, Purpose::Link);
                }
                let hello = Hello { boot: self.config.run.boot, serial: id.0, name, release };
                self.write(id, &Envelope::seal(&hello));
                self.links.outputs.push_back(Output::Read(id));
            }
            Purpose::Pair if !self.discovery.is_pairing => return Err(Refusal::NotPairing),
            Purpose::Pair if self.greetings.pairings.len() >= PAIRINGS => {
                return Err(Refusal::Busy);
            }
            Purpose::Pair => {
                self.write_preface(id, Purpose::Pair);
                self.links.outputs.push_back(Output::Pair(id));
                self.end_greeting(id, None);
                self.greetings.pairings.push(id);
            }
            // The other side closes, since closing first could discard the answer.
            Purpose::Probe => {
                let sessions = self.sessions.clone();
                let summary = match welcome.map_err(|why| Close::Refused(why).code()) {
                    Ok(()) => Summary { refusal: None, name, release, sessions },
                    Err(code) => Summary { refusal: Some(code), ..Summary::default() },
                };
                self.write_preface(id, Purpose::Probe);
                self.write(id, &Envelope::seal(&summary));
            }
        }
        Ok(())
    }

    fn end_greeting(&mut self, id: LinkId, close: Option<Close>) -> Option<Greeting> {
        self.links.outputs.extend(close.map(|close| Output::Close(id, close)));
        self.greetings.pairings.retain(|&pairing| pairing != id);
        let greeting = self.greetings.open.remove(&id)?;
        if !greeting.is_dialled {
            self.admission.finished(greeting.address.ip());
        }
        Some(greeting)
    }

    fn write_preface(&mut self, id: LinkId, purpose: Purpose) {
        let preface = Preface::new(self.config.mode, purpose).to_bytes();
        self.links.outputs.push_back(Output::Write(id, preface.into()));
    }

    fn write(&mut self, id: LinkId, envelope: &Envelope) {
        self.links.outputs.extend(envelope.to_frame().map(|frame| Output::Write(id, frame.into())));
    }
}
