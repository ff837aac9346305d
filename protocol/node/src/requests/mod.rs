//! The path of a request to an instance and of its answer, on this machine or another.
//!
//! A local call or a peer's message becomes a [`Task`] for this node, or is forwarded to the machine
//! that its name means. Whoever carries a task out ends it with [`Requests::answer`].

mod place;
mod request;

use std::collections::{BTreeMap, VecDeque};

use playsync_protocol::api::RpcError;
use playsync_protocol::text::{self, check_name};
use playsync_protocol::{NodeId, limits};
use serde::{Deserialize, Serialize};

pub(crate) use self::place::Place;
pub(crate) use self::request::{Answer, Named, Question, Request};
use crate::access::Access;
use crate::callers::{Callers, Reply};
use crate::drive::trimmed;
use crate::membership::Links;
use crate::rejections::{NO_CONTROL, Reason};
use crate::supervisor::Ticket;
use crate::supervisor::api::CallProgress;
use crate::wire::{Envelope, Kind, payload};

/// Requests that are under way, here and on other nodes.
const MAX_REQUESTS: usize = 256;

/// Who is waiting for each request.
#[derive(derive_new::new)]
pub(crate) struct Requests {
    node_name: String,
    /// Who is owed this node's answers.
    #[new(default)]
    askers: BTreeMap<Ticket, Asker>,
    /// Who is owed a peer's.
    #[new(default)]
    forwarded: BTreeMap<Ticket, (NodeId, Asker)>,
    /// The requests that several machines have a part in.
    #[new(default)]
    spread: BTreeMap<Ticket, Spread>,
    /// The answers that driving has yet to take, under its own tickets.
    #[new(default)]
    pub for_drive: VecDeque<(Ticket, Result<Answer, RpcError>)>,
    /// Random at first, since a peer may still answer a request of this node's last run.
    last_ticket: Ticket,
}

/// A request for this machine.
pub(crate) struct Task {
    pub ticket: Ticket,
    /// Whom it is for. Without a name, all of this machine's instances are meant.
    pub name: Option<String>,
    /// What to say if no instance here has that name.
    pub hint: Option<String>,
    pub request: Request,
    /// The peer that has asked, if one has.
    pub from: Option<NodeId>,
}

pub(crate) enum Asker {
    Local(Reply),
    Drive(Ticket),
    Peer(NodeId, Ticket),
    /// The [`Spread`] with this ticket.
    Part(Ticket),
}

/// A request for an entry whose players also run on joined machines.
struct Spread {
    asker: Asker,
    /// The machines that have yet to answer.
    parts: usize,
    /// What the others have answered, as one.
    result: Option<Result<Answer, RpcError>>,
}

/// What two nodes say about the request that has the asker's `ticket`.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Message {
    ticket: Ticket,
    body: Body,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Body {
    Ask(Option<String>, Request),
    Progress(CallProgress),
    Answer(Result<Answer, RpcError>),
}

payload!(Message, Kind::REQUESTS.start, MessagePack);

fn send(links: &mut Links, peer: NodeId, ticket: Ticket, body: Body) {
    links.send(&[peer], &Envelope::seal(&Message { ticket, body }));
}

impl Requests {
    /// Takes a request that is made on this machine, for the instances in `places`. Returns its task,
    /// unless it is only for peers.
    pub(crate) fn call(
        &mut self,
        places: Vec<Place>,
        request: Request,
        asker: Asker,
        callers: &Callers,
        links: &mut Links,
    ) -> Result<Option<Task>, RpcError> {
        let whole = self.take_ticket(callers)?;
        for place in &places {
            if let Place::Peer { name, .. } = place
                && (name.as_deref().is_some_and(|name| check_name(name).is_err())
                    || !request.can_travel())
            {
                return Err(RpcError::invalid("name one editor on that node, or all of them"));
            }
        }
        let mut asker = Some(asker);
        if let Some(asker) = asker.take_if(|_| places.len() > 1) {
            self.spread.insert(whole, Spread { asker, parts: places.len(), result: None });
        }
        let mut task = None;
        for place in places {
            self.last_ticket += 1;
            let ticket = self.last_ticket;
            let asker = asker.take().unwrap_or(Asker::Part(whole));
            let request = request.clone();
            match place {
                Place::Here { name, hint } => {
                    self.askers.insert(ticket, asker);
                    task = Some(Task { ticket, name, hint, request, from: None });
                }
                Place::Peer { peer, name } => {
                    send(links, peer, ticket, Body::Ask(name, request));
                    self.forwarded.insert(ticket, (peer, asker));
                }
            }
        }
        Ok(task)
    }

    /// Tells the asker of `ticket` what it is waiting for.
    pub(crate) fn progress(
        &self,
        ticket: Ticket,
        progress: CallProgress,
        callers: &mut Callers,
        links: &mut Links,
    ) {
        match self.askers.get(&ticket) {
            Some(Asker::Local(reply)) => callers.notify(reply.connection, "progress", progress),
            Some(&Asker::Peer(peer, theirs)) if links.has_room(peer) => {
                send(links, peer, theirs, Body::Progress(progress));
            }
            _ => {}
        }
    }

    /// Gives the asker of `ticket` its result.
    pub(crate) fn answer(
        &mut self,
        ticket: Ticket,
        result: Result<Answer, RpcError>,
        callers: &mut Callers,
        links: &mut Links,
    ) {
        if let Some(asker) = self.askers.remove(&ticket) {
            self.tell(asker, result, callers, links);
        }
    }

    /// Takes a peer's message, and returns the task if it is a request that this peer may make.
    pub(crate) fn handle_peer(
        &mut self,
        peer: NodeId,
        envelope: &Envelope,
        access: &Access,
        callers: &mut Callers,
        links: &mut Links,
    ) -> Result<Option<Task>, Reason> {
        let Message { ticket, body } = envelope.open()?;
        let waiting = self.forwarded.get(&ticket).filter(|(asked, _)| *asked == peer);
        match (body, waiting) {
            (Body::Ask(_, request), _) if !access.allows(peer, request.right()) => {
                let refusal = RpcError::failed(format!("refused: {} {NO_CONTROL}", self.node_name));
                send(links, peer, ticket, Body::Answer(Err(refusal)));
                return Err(Reason::NoControl);
            }
            (Body::Ask(name, request), _) => match self.take_ticket(callers) {
                Ok(own) => {
                    self.askers.insert(own, Asker::Peer(peer, ticket));
                    let from = Some(peer);
                    return Ok(Some(Task { ticket: own, name, hint: None, request, from }));
                }
                Err(error) => send(links, peer, ticket, Body::Answer(Err(error))),
            },
            (Body::Progress(progress), Some((_, Asker::Local(reply)))) => {
                callers.notify(reply.connection, "progress", progress);
            }
            (Body::Answer(mut result), Some(_)) => {
                match result {
                    Ok(Answer::Drive(acted)) => result = trimmed(Ok(acted)).map(Answer::Drive),
                    Err(ref mut error) => text::fit_line(&mut error.message, limits::TEXT_BYTES),
                    Ok(_) => {}
                }
                if let Some((_, asker)) = self.forwarded.remove(&ticket) {
                    self.tell(asker, result, callers, links);
                }
            }
            _ => {}
        }
        Ok(None)
    }

    /// Fails the requests to `peer`, since what was sent on a link may be lost with it.
    pub(crate) fn give_up_on(&mut self, peer: NodeId, callers: &mut Callers, links: &mut Links) {
        let lost: Vec<_> = self.forwarded.extract_if(.., |_, (asked, _)| *asked == peer).collect();
        for (_, (_, asker)) in lost {
            let why = "the link was lost; that node carries on, so see `playsync status`";
            self.tell(asker, Err(RpcError::failed(why)), callers, links);
        }
    }

    fn tell(
        &mut self,
        asker: Asker,
        result: Result<Answer, RpcError>,
        callers: &mut Callers,
        links: &mut Links,
    ) {
        match asker {
            Asker::Local(reply) => callers.answer(reply, result.map(|answer| answer.to_json())),
            Asker::Drive(ticket) => self.for_drive.push_back((ticket, result)),
            Asker::Peer(peer, theirs) => send(links, peer, theirs, Body::Answer(result)),
            Asker::Part(whole) => {
                let Some(mut spread) = self.spread.remove(&whole) else { return };
                let result = match spread.result.take() {
                    Some(earlier) => earlier.and_then(|earlier| Ok(earlier.and(result?))),
                    None => result,
                };
                if spread.parts == 1 {
                    return self.tell(spread.asker, result, callers, links);
                }
                let parts = spread.parts - 1;
                self.spread.insert(whole, Spread { parts, result: Some(result), ..spread });
            }
        }
    }

    fn take_ticket(&mut self, callers: &Callers) -> Result<Ticket, RpcError> {
        let has_left = |asker: &Asker| matches!(asker, Asker::Local(reply) if !callers.is_open(reply.connection));
        self.forwarded.retain(|_, (_, asker)| !has_left(asker));
        if self.askers.len() + self.forwarded.len() >= MAX_REQUESTS {
            let why = format!("{MAX_REQUESTS} calls are under way; wait for them");
            return Err(RpcError::failed(why));
        }
        self.last_ticket += 1;
        Ok(self.last_ticket)
    }
}
