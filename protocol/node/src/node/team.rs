//! Applies what the team decides, and keeps the calls that wait for its driver.

use playsync_protocol::NodeId;
use playsync_protocol::api::RpcError;
use playsync_protocol::event::EventKind;
use playsync_protocol::status::Mode;
use serde_json::Value;

use super::Node;
use super::io::Output;
use super::joins::Sequel;
use crate::access::Ground;
use crate::callers::Reply;
use crate::rejections::Source;
use crate::session::Connection;
use crate::supervisor::Ticket;
use crate::team::{TeamAnswer, TeamCall, TeamMethod, TeamOutput, TeamRequest, describe};
use crate::wire::{Envelope, Kind, Refusal};

/// Calls that may wait for the disk, or for another machine, at once.
const WAITING: usize = 256;

/// A call that the team's driver has yet to answer.
pub(super) struct WaitingCall {
    method: TeamMethod,
    pub reply: Reply,
    pub sequel: Option<Sequel>,
}

impl Node {
    /// Takes in the team that was stored, which is no news.
    pub(super) fn learn_team(&mut self) {
        while let Some(TeamOutput::Standing(id, _, standing)) = self.team.poll_output(self.now.time)
        {
            self.membership.set_standing(self.now.time, id, standing);
            self.sessions.access.set(id, Ground::Paired, standing.is_ok());
        }
        let unpaired = |peer: &NodeId| !self.sessions.access.has(*peer, Ground::Paired);
        let inviter = self.joined.inviter().map(|inviter| inviter.id);
        let removed: Vec<_> = self.invitations.machines().chain(inviter).filter(unpaired).collect();
        for peer in removed {
            self.end_joins_with(peer);
        }
    }

    pub(super) fn advance_team(&mut self) {
        let now = self.now.time;
        let mut has_changed = false;
        while let Some(output) = self.team.poll_output(now) {
            match output {
                TeamOutput::Gossip(peer, body) => {
                    self.membership.links.send(&[peer], &Envelope { kind: Kind::GOSSIP, body });
                }
                TeamOutput::Standing(id, name, standing) => {
                    has_changed = true;
                    self.membership.set_standing(now, id, standing);
                    self.sessions.access.set(id, Ground::Paired, standing.is_ok());
                    self.has_session_news = true;
                    if standing.is_ok() {
                        self.rejections.forgive(id);
                    } else {
                        self.save_team();
                        self.end_joins_with(id);
                        if self.config.sessions.mode == Mode::Secure {
                            self.sessions.forget_peer(now, id);
                        }
                    }
                    let what = match standing {
                        Ok(()) => "is now in the team",
                        Err(Refusal::Removed) => "was removed from the team",
                        Err(_) => "is no longer trusted",
                    };
                    self.publish(EventKind::new_notice(format!("{} {what}", describe(id, &name))));
                }
                TeamOutput::Unsaved => {
                    self.housekeeping.has_unsaved_team = true;
                    self.note_change();
                }
                TeamOutput::Rejected(peer, reason) => self.reject(Source::Peer(peer), reason),
            }
        }
        if has_changed {
            self.membership.retry_refused(now);
        }
    }

    pub(super) fn admit_team_call(
        &self,
        method: TeamMethod,
        params: Value,
    ) -> Result<TeamRequest, RpcError> {
        if self.team_calls.len() >= WAITING {
            return Err(RpcError::failed(format!(
                "{WAITING} changes to the team are waiting for the disk; try again when it answers"
            )));
        }
        let request = TeamRequest::parse(method, params)?;
        if method == TeamMethod::Join && self.team_calls.values().any(|call| call.method == method)
        {
            return Err(RpcError::failed("this node is trying another code; wait for that"));
        }
        Ok(request)
    }

    pub(super) fn call_team(
        &mut self,
        method: TeamMethod,
        request: TeamRequest,
        reply: Reply,
        sequel: Option<Sequel>,
    ) {
        self.last_ticket += 1;
        let ticket = self.last_ticket;
        let follows_changes = self.awaits_team(reply.connection);
        self.team_calls.insert(ticket, WaitingCall { method, reply, sequel });
        self.outputs.push_back(Output::Team(TeamCall { ticket, request, follows_changes }));
    }

    pub(super) fn answer_team_call(
        &mut self,
        ticket: Ticket,
        mut result: Result<TeamAnswer, RpcError>,
    ) {
        // A removal has ended its link by the time that its caller hears of it.
        self.advance_team();
        let Some(WaitingCall { method, reply, sequel }) = self.team_calls.remove(&ticket) else {
            return;
        };
        match (sequel, &mut result) {
            (Some(sequel), Ok(TeamAnswer::Paired(paired))) => self.follow_pairing(sequel, paired),
            // Such a code is shown by another command.
            (Some(_), Err(error)) => {
                error.message = error.message.replace("`playsync pair`", "`playsync invite`");
            }
            _ => {}
        }
        if method == TeamMethod::Renew && result.is_ok() {
            self.outputs.push_back(Output::Restart);
        }
        let connection = reply.connection;
        self.callers.answer(reply, result);
        self.close_if_ended(connection);
    }

    pub(super) fn cancel_pairings(&mut self, connection: Connection) {
        let is_its = |_: &_, call: &mut WaitingCall| {
            call.method.is_pairing() && call.reply.connection == connection
        };
        let cancelled = self.team_calls.extract_if(.., is_its);
        self.outputs.extend(cancelled.map(|(ticket, _)| Output::CancelPairing(ticket)));
    }

    /// Whether a change that `connection` has asked for is still waiting for the disk.
    pub(super) fn awaits_team(&self, connection: Connection) -> bool {
        let mut calls = self.team_calls.values();
        calls.any(|call| !call.method.is_pairing() && call.reply.connection == connection)
    }
}
