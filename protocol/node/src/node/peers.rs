//! Hands what other nodes say to the part that it concerns.

use std::net::IpAddr;

use playsync_protocol::NodeId;
use playsync_protocol::event::EventKind;
use playsync_protocol::status::{Link, PeerStatus};

use super::Node;
use crate::access::{Ground, Right};
use crate::membership::Event;
use crate::rejections::{Reason, Rejection, Source};
use crate::session::Machine;
use crate::team::TeamInput;
use crate::wire::{Envelope, Failure, Kind, Refusal};

impl Node {
    pub(super) fn handle_membership_events(&mut self) {
        let now = self.now.time;
        while let Some(event) = self.membership.links.events.pop_front() {
            self.has_session_news |= match &event {
                Event::Message(_, envelope) => !Kind::CHECKS.contains(&envelope.kind.0),
                event => !matches!(event, Event::Heartbeat { .. }),
            };
            match event {
                Event::Linked(peer, name, address) => {
                    self.rejections.forgive(peer);
                    self.sessions.handle_linked(now, peer);
                    self.team.handle(now, TeamInput::Linked(peer, &name));
                    self.invitations.handle_linked(peer, &name, &mut self.membership.links);
                    let for_games = Some(address.ip()).filter(|ip| !needs_an_interface(ip));
                    let for_games = for_games.or_else(|| self.membership.ipv4_address_of(peer));
                    let machine = Machine { name, address: for_games, linked_at: address };
                    self.sessions.machines.peers.insert(peer, machine);
                    self.drop_calls_with(peer);
                    self.readings.handle_linked(peer);
                    self.recorder.handle_linked(peer);
                    self.checks.tell_again();
                    self.note_whether_named(peer);
                    if let Some(known) = &mut self.known_peers {
                        known.note(peer, address, self.now.wall_ms);
                    }
                    self.note_change();
                }
                Event::Health(PeerStatus { id: peer, name, link, rtt_ms, .. }) => {
                    self.publish(EventKind::new_peer(peer, name, link, rtt_ms));
                    if link == Link::Gone {
                        self.sessions.handle_gone(now, peer);
                        self.team.handle(now, TeamInput::Gone(peer));
                        self.readings.handle_gone(peer);
                        self.invitations.handle_gone(peer);
                        self.drop_calls_with(peer);
                    }
                }
                Event::Heartbeat { peer, timing, is_steady } => {
                    self.sessions.handle_heartbeat(now, peer, timing);
                    self.recorder.handle_heartbeat(now, peer, timing, is_steady);
                    // A link can be older than its node's announcement, or the lookup of its name.
                    self.note_whether_named(peer);
                    if let Some(Machine { address, .. }) =
                        self.sessions.machines.peers.get_mut(&peer)
                    {
                        *address = address.or_else(|| self.membership.ipv4_address_of(peer));
                    }
                }
                Event::Message(peer, envelope) => {
                    if let Err(reason) = self.handle_envelope(peer, &envelope) {
                        self.reject(Source::Peer(peer), reason);
                    }
                }
                // The sessions are about to advance, and find the room then.
                Event::Room => {}
                Event::Forgotten(peer) => {
                    self.sessions.forget_peer(now, peer);
                    self.readings.forget_peer(peer);
                    self.recorder.forget_peer(peer);
                }
                Event::Rejected(Rejection(source, reason)) => {
                    // In secure mode, this is all that a removed machine hears of it.
                    if let Source::Key(_, peer) = source
                        && reason == Reason::Link(Failure::RefusedByPeer(Refusal::Removed))
                    {
                        self.end_joins_with(peer);
                    }
                    self.reject(source, reason);
                }
            }
        }
    }

    fn note_whether_named(&mut self, peer: NodeId) {
        let is_known =
            self.config.peers.is_empty() || self.sessions.access.has(peer, Ground::Named);
        if !is_known
            && let Some(machine) = self.sessions.machines.peers.get(&peer)
            && self.membership.is_named(peer, machine.linked_at)
        {
            self.sessions.access.set(peer, Ground::Named, true);
            self.has_session_news = true;
        }
    }

    /// What was sent on a link may be lost with it.
    fn drop_calls_with(&mut self, peer: NodeId) {
        self.requests.give_up_on(peer, &mut self.callers, &mut self.membership.links);
        self.bridges.handle_gone(peer, &self.sessions.local, &mut self.callers);
        self.logs.handle_gone(peer);
        self.files.exchange.give_up_on(peer);
    }

    fn handle_envelope(&mut self, peer: NodeId, envelope: &Envelope) -> Result<(), Reason> {
        let now = self.now.time;
        let links = &mut self.membership.links;
        match envelope.kind.0 {
            kind if Kind::SESSION.contains(&kind) => {
                self.sessions.handle_peer(now, peer, envelope)?
            }
            kind if Kind::LOGS.contains(&kind) => {
                if !self.sessions.access.allows(peer, Right::Logs) {
                    return Err(Reason::NoLogs);
                }
                self.logs.handle_peer(peer, envelope, || self.sessions.status(now), links)?;
            }
            kind if Kind::REQUESTS.contains(&kind) => {
                let access = &self.sessions.access;
                if let Some(task) =
                    self.requests.handle_peer(peer, envelope, access, &mut self.callers, links)?
                {
                    self.carry_out(task);
                }
            }
            kind if Kind::READINGS.contains(&kind) => self.readings.handle_peer(peer, envelope)?,
            kind if Kind::CHECKS.contains(&kind) => {
                self.checks.handle_peer(now, peer, envelope, self.sessions.plays())?
            }
            kind if Kind::FILES.contains(&kind) => self.files.handle_peer(
                peer,
                envelope,
                self.sessions.plays(),
                &self.readings,
                links,
            )?,
            kind if Kind::JOINS.contains(&kind) => self.handle_join_message(peer, envelope)?,
            kind if Kind::RECORDINGS.contains(&kind)
                && self.sessions.access.allows(peer, Right::Logs) =>
            {
                self.recorder.handle_peer(now, peer, envelope)?;
            }
            _ if envelope.kind == Kind::GOSSIP => {
                self.team.handle(now, TeamInput::Gossip(peer, &envelope.body));
                // A removal holds before the next message is read.
                self.advance_team();
            }
            _ => {}
        }
        Ok(())
    }
}

/// A link-local IPv6 address means nothing without its interface, which games cannot name.
fn needs_an_interface(address: &IpAddr) -> bool {
    matches!(address, IpAddr::V6(address) if address.is_unicast_link_local())
}
