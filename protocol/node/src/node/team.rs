//! The node's side of its team. The records are signed, so they live in `playsync-certs`.

use playsync_protocol::NodeId;
use playsync_protocol::api::RpcError;
use playsync_protocol::event::EventKind;
use playsync_protocol::status::Mode;
use serde_json::Value;

use super::Node;
use super::io::Output;
use super::peers::GOSSIP;
use crate::Time;
use crate::access::Ground;
use crate::callers::Reply;
use crate::rejections::{Reason, Source};
use crate::session::Connection;
use crate::supervisor::Ticket;
use crate::wire::{Envelope, Refusal};

/// Calls that may wait for the disk, or for another machine, at once.
const WAITING: usize = 256;

/// A team that keeps itself the same on linked members, without I/O.
pub trait Team {
    /// Takes note of `input`.
    fn handle(&mut self, now: Time, input: TeamInput<'_>);
    /// The next thing to do. It begins with the standing of every key that it knows.
    fn poll_output(&mut self, now: Time) -> Option<TeamOutput>;
    /// When it has an output, if nothing happens first.
    fn poll_timeout(&self) -> Option<Time>;
}

/// What a team is told.
#[derive(Debug, Clone, Copy)]
pub enum TeamInput<'a> {
    /// A link to a node with this name has come up, or replaced another.
    Linked(NodeId, &'a str),
    /// The link has ended.
    Gone(NodeId),
    /// The node has sent this.
    Gossip(NodeId, &'a [u8]),
}

/// What a team asks for.
#[derive(Debug)]
pub enum TeamOutput {
    /// Send a member this, in order.
    Gossip(NodeId, Vec<u8>),
    /// The key with this name may link from now on, or may not.
    Standing(NodeId, String, Result<(), Refusal>),
    /// Members have said something that is not stored yet.
    Unsaved,
    /// What this node sent was turned away.
    Rejected(NodeId, Reason),
}

/// The methods of the local API that need the disk, or another machine's code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "docs/security.md describes the methods")]
pub enum TeamMethod {
    Offer,
    Join,
    List,
    Add,
    Remove,
    Renew,
}

/// A call of one of those.
#[derive(Debug)]
pub struct TeamCall {
    /// Comes back with its progress and its answer.
    pub ticket: Ticket,
    /// The method.
    pub method: TeamMethod,
    /// Its parameters.
    pub params: Value,
    /// Whether its caller has made changes that are not answered yet, and that it must wait for.
    pub follows_changes: bool,
}

impl TeamMethod {
    /// Its name in the local API.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Offer => "pair.offer",
            Self::Join => "pair.join",
            Self::List => "trust.list",
            Self::Add => "trust.add",
            Self::Remove => "trust.remove",
            Self::Renew => "id.new",
        }
    }

    pub(super) fn parse(name: &str) -> Option<Self> {
        let all = [Self::Offer, Self::Join, Self::List, Self::Add, Self::Remove, Self::Renew];
        all.into_iter().find(|method| method.name() == name)
    }

    fn is_pairing(self) -> bool {
        matches!(self, Self::Offer | Self::Join)
    }
}

impl Node {
    /// Takes in the team that was stored, which is no news.
    pub(super) fn learn_team(&mut self) {
        while let Some(TeamOutput::Standing(id, _, standing)) = self.team.poll_output(self.now.time)
        {
            self.membership.set_standing(self.now.time, id, standing);
            self.sessions.access.set(id, Ground::Paired, standing.is_ok());
        }
    }

    pub(super) fn advance_team(&mut self) {
        let (now, mut has_changed) = (self.now.time, false);
        while let Some(output) = self.team.poll_output(now) {
            match output {
                TeamOutput::Gossip(peer, body) => {
                    self.membership.links.send(&[peer], &Envelope { kind: GOSSIP, body });
                }
                TeamOutput::Standing(id, name, standing) => {
                    has_changed = true;
                    self.membership.set_standing(now, id, standing);
                    self.sessions.access.set(id, Ground::Paired, standing.is_ok());
                    self.has_session_news = true;
                    if standing.is_ok() {
                        self.rejections.forgive(id);
                    } else if self.config.sessions.mode == Mode::Secure {
                        self.sessions.forget_peer(now, id);
                    }
                    let what = match standing {
                        Ok(()) => "is now in the team",
                        Err(Refusal::Removed) => "was removed from the team",
                        Err(_) => "is no longer trusted",
                    };
                    self.publish(EventKind::notice(format!("{} {what}", describe(id, &name))));
                }
                TeamOutput::Unsaved => self.outputs.push_back(Output::SaveTeam),
                TeamOutput::Rejected(peer, reason) => self.reject(Source::Peer(peer), reason),
            }
        }
        if has_changed {
            self.membership.retry_refused(now);
        }
    }

    pub(super) fn call_team(&mut self, method: TeamMethod, params: Value, reply: Reply) {
        if self.team_calls.len() >= WAITING {
            let why = format!(
                "{WAITING} changes to the team are waiting for the disk; try again when it answers"
            );
            return self.callers.fail(reply, RpcError::failed(why));
        }
        self.last_ticket += 1;
        let (ticket, follows_changes) = (self.last_ticket, self.awaits_team(reply.connection));
        self.team_calls.insert(ticket, (method, reply));
        self.outputs.push_back(Output::Team(TeamCall { ticket, method, params, follows_changes }));
    }

    pub(super) fn answer_team_call(&mut self, ticket: Ticket, result: Result<Value, RpcError>) {
        // A removal has ended its link by the time that its caller hears of it.
        self.advance_team();
        let Some((method, reply)) = self.team_calls.remove(&ticket) else { return };
        if method == TeamMethod::Renew && result.is_ok() {
            self.outputs.push_back(Output::Restart);
        }
        let connection = reply.connection;
        self.callers.answer(reply, result);
        self.close_if_ended(connection);
    }

    pub(super) fn cancel_pairings(&mut self, connection: Connection) {
        let is_its = |_: &_, (method, reply): &mut (TeamMethod, Reply)| {
            method.is_pairing() && reply.connection == connection
        };
        let cancelled = self.team_calls.extract_if(.., is_its);
        self.outputs.extend(cancelled.map(|(ticket, _)| Output::CancelPairing(ticket)));
    }

    /// Whether a change that `connection` has asked for is still waiting for the disk.
    pub(super) fn awaits_team(&self, connection: Connection) -> bool {
        let mut calls = self.team_calls.values();
        calls.any(|(method, reply)| !method.is_pairing() && reply.connection == connection)
    }
}

/// A machine as messages name it: `studio (1a2b3c4d)`.
pub fn describe(id: NodeId, name: &str) -> String {
    if name.is_empty() { id.short() } else { format!("{name} ({})", id.short()) }
}
