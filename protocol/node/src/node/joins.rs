//! Connects invitations and the join with pairing, peers, the supervisor and the driver.

use std::path::PathBuf;

use playsync_protocol::api::{Message as Rpc, RpcError};
use playsync_protocol::event::EventKind;
use playsync_protocol::status::{PeerStatus, Status};
use playsync_protocol::text::check_name;
use playsync_protocol::{NodeId, limits};
use serde_json::{Value, json};

use super::Node;
use super::io::Output;
use crate::access::Ground;
use crate::callers::Reply;
use crate::joins::api::{JoinParams, Other, Uninvite};
use crate::joins::{Input, Message};
use crate::rejections::Reason;
use crate::supervisor::project::FILE_NAME;
use crate::team::TeamMethod;
use crate::team::api::Paired;
use crate::timer::Timers;
use crate::wire::Envelope;

/// The local API's methods for joined machines.
#[derive(Debug, Clone, Copy, PartialEq, strum::EnumString)]
pub(super) enum JoinMethod {
    #[strum(serialize = "invite")]
    Invite,
    #[strum(serialize = "invite.remove")]
    Uninvite,
    #[strum(serialize = "join")]
    Join,
    #[strum(serialize = "join.leave")]
    Leave,
}

/// What follows a pairing.
#[derive(Debug)]
pub(super) enum Sequel {
    /// The other machine may receive this project.
    Invite(PathBuf),
    Join(JoinParams),
}

impl Node {
    /// Answers now, or sees that `reply` is answered later.
    pub(super) fn serve_joins(
        &mut self,
        method: JoinMethod,
        params: Value,
        reply: Reply,
    ) -> Result<(), RpcError> {
        let links = &mut self.membership.links;
        match method {
            JoinMethod::Invite => {
                self.invitations.check_room()?;
                let none = format!("the node has no {FILE_NAME}; run this beside one");
                let (file, _) = self.supervisor.project_file().ok_or(RpcError::invalid(none))?;
                let request = self.admit_team_call(TeamMethod::Offer, params)?;
                self.call_team(TeamMethod::Offer, request, reply, Some(Sequel::Invite(file)));
            }
            JoinMethod::Uninvite => {
                let Uninvite { node } = Rpc::params(params)?;
                let removed = self.invitations.remove(self.invitations.find(&node)?);
                self.callers.answer(reply, Ok(removed));
            }
            JoinMethod::Join => {
                let params = check(Rpc::params(params)?)?;
                if let Some(code) = &params.code {
                    let pairing = json!({"code": code, "peer": params.peer});
                    let request = self.admit_team_call(TeamMethod::Join, pairing)?;
                    self.call_team(TeamMethod::Join, request, reply, Some(Sequel::Join(params)));
                } else {
                    let is_paired =
                        |peer: &PeerStatus| self.sessions.access.has(peer.id, Ground::Paired);
                    let paired = links
                        .statuses()
                        .filter(is_paired)
                        .map(|peer| Other { id: peer.id, name: peer.name });
                    let inviter = self.joined.find(params.node.as_deref(), paired.collect())?;
                    self.join(inviter.clone(), params);
                    self.callers.answer(reply, Ok(inviter));
                }
            }
            JoinMethod::Leave => {
                let inviter = self.joined.find(None, Vec::new())?;
                self.joined.leave(links);
                self.leaving = Some((reply, inviter));
            }
        }
        Ok(())
    }

    pub(super) fn follow_pairing(&mut self, sequel: Sequel, paired: &Paired) {
        let machine = Other { id: paired.id, name: paired.name.clone() };
        match sequel {
            Sequel::Invite(project) => self.invitations.add(machine, project),
            Sequel::Join(params) => self.join(machine, params),
        }
    }

    fn join(&mut self, inviter: Other, params: JoinParams) {
        // The new join takes over the folder, so its deletion may never be reported.
        if let Some((reply, left)) = self.leaving.take() {
            self.callers.answer(reply, Ok(left));
        }
        self.joined.join(inviter, params, &mut self.membership.links);
    }

    /// Ends whatever binds this machine and `peer`, who is no longer paired with it.
    pub(super) fn end_joins_with(&mut self, peer: NodeId) {
        let links = &mut self.membership.links;
        self.invitations.remove(peer);
        if self.joined.inviter().is_some_and(|inviter| inviter.id == peer) {
            self.joined.leave(links);
        }
    }

    pub(super) fn handle_join_message(
        &mut self,
        peer: NodeId,
        envelope: &Envelope,
    ) -> Result<(), Reason> {
        let links = &mut self.membership.links;
        let is_paired = self.sessions.access.has(peer, Ground::Paired);
        let is_inviter = self.joined.inviter().is_some_and(|inviter| inviter.id == peer);
        let news = match envelope.open()? {
            Message::Wish(wish) if is_paired => {
                self.invitations.handle_wish(peer, wish);
                None
            }
            Message::Wish(_) => {
                Message::NotInvited.send(peer, links);
                None
            }
            Message::Offer(offer) if is_inviter => return Ok(self.joined.handle_offer(*offer)?),
            Message::Offer(_) => {
                Message::NotJoined.send(peer, links);
                None
            }
            Message::NotJoined => {
                self.invitations.handle_gone(peer);
                self.invitations.remove(peer).map(|machine| format!("{} has left", machine.name))
            }
            Message::NotInvited if is_inviter => self.joined.forget().map(|machine| {
                format!("{} does not invite this machine, so its files are deleted", machine.name)
            }),
            Message::NotInvited => None,
        };
        if let Some(news) = news {
            self.publish(EventKind::new_notice(news));
        }
        Ok(())
    }

    pub(super) fn handle_transfer(&mut self, input: Input) {
        match input {
            Input::Listed(entry, ticket, listed) => {
                self.invitations.handle_listed(&entry, ticket, listed);
            }
            Input::Engine(engine) => self.joined.handle_engine(engine),
            Input::Progress(progress) => self.joined.handle_progress(progress),
            Input::Synced(result) => self.joined.handle_synced(self.now.time, result),
            Input::Cleared(result) => {
                self.joined.handle_cleared();
                if let Some((reply, inviter)) = self.leaving.take() {
                    self.callers.answer(reply, result.map(|()| inviter).map_err(RpcError::failed));
                }
            }
        }
    }

    pub(super) fn advance_joins(&mut self) {
        let timers = &mut Timers::new(self.now.time);
        let links = &mut self.membership.links;
        // The wish of a machine that is typing the code can come before its invitation is stored.
        let mut sequels = self.team_calls.values().flat_map(|call| &call.sequel);
        if !sequels.any(|sequel| matches!(sequel, Sequel::Invite(_))) {
            self.invitations.refuse_uninvited(links);
        }
        self.invitations.advance(&mut self.supervisor, &self.sessions.local, links);

        if !self.joined.is_idle() {
            let play = self.joined.session().and_then(|name| self.sessions.plays().latest(name));
            let play = play.filter(|play| play.is_on()).map(|play| play.id);
            let change = self.joined.advance(timers, play, self.supervisor.joined_usage(), links);
            let local = &mut self.sessions.local;
            self.has_session_news |= self.supervisor.set_joined(timers.now, change, local);
        }
        self.joins_timeout = timers.next();
        self.sessions.access.inviter = self.joined.inviter().map(|inviter| inviter.id);

        let orders = self.invitations.orders.drain(..).chain(self.joined.orders.drain(..));
        self.outputs.extend(orders.map(Output::Transfer));
        let has_changed = std::mem::take(&mut self.invitations.has_changed)
            | std::mem::take(&mut self.joined.has_changed);
        if has_changed {
            self.note_change();
        }
    }

    pub(super) fn add_joins(&self, status: &mut Status) {
        status.invited = self.invitations.statuses();
        status.joined = self.joined.status();
        let problems =
            status.joins().filter_map(|join| Some((&join.message, join.problem.as_ref()?)));
        let problems: Vec<_> = problems.map(|(who, problem)| format!("{who}; {problem}")).collect();
        status.warnings.extend(problems);
    }
}

fn check(params: JoinParams) -> Result<JoinParams, RpcError> {
    if params.players.is_some_and(|players| !(1..=limits::EDITORS).contains(&players.into())) {
        return Err(RpcError::invalid(format!("`players` is from 1 to {}", limits::EDITORS)));
    }
    match params.entry.as_deref().map(check_name) {
        Some(Err(why)) => Err(RpcError::invalid(format!("the entry's name {why}"))),
        _ => Ok(params),
    }
}
