//! Calls to launch, to quit and to change a network: who is waiting for each, and `NAME@NODE` on another machine.
//!
//! Only a method, a name and some waits cross the network. The node that is asked
//! looks the name up in its own project file.

mod place;

use std::collections::BTreeMap;

use playsync_protocol::NodeId;
use playsync_protocol::api::{Message, RpcError};
use playsync_protocol::network::NetworkChange;
use playsync_protocol::status::Status;
use playsync_protocol::text::{self, check_name};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::build::build;
use crate::callers::{Callers, Reply};
use crate::membership::Links;
use crate::rejections::Reason;
use crate::relays::Changed;
use crate::supervisor::api::{Outcomes, Params, Progress, Verb};
use crate::supervisor::{Call, Output, Ticket};
use crate::wire::{Envelope, Kind, Malformed, Payload};

pub(crate) use self::place::Place;

/// Calls that are under way, here and on other nodes.
const MAX_CALLS: usize = 256;
const NETWORK: &str = "network";

pub(crate) struct Control {
    /// Who is owed the supervisor's answers, and who is owed a peer's.
    askers: BTreeMap<Ticket, Asker>,
    forwarded: BTreeMap<Ticket, Forwarded>,
    last_ticket: Ticket,
}

/// A call that a peer has yet to answer.
struct Forwarded {
    peer: NodeId,
    reply: Reply,
    /// Reads the answer as that method's result.
    read: fn(&str) -> Result<Value, Malformed>,
}

/// A call for this machine, which [`Control::answer`] ends.
pub(crate) enum Task {
    Process(Call),
    Network(Ticket, NetworkChange),
}

enum Asker {
    Local(Reply),
    Peer { peer: NodeId, ticket: Ticket },
}

// The strings hold the local API's JSON.

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Request {
    ticket: Ticket,
    method: String,
    name: Option<String>,
    terms: String,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Update {
    ticket: Ticket,
    progress: String,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Response {
    ticket: Ticket,
    outcomes: Result<String, RpcError>,
}

impl Payload for Request {
    const KIND: Kind = Kind(96);
}

impl Payload for Update {
    const KIND: Kind = Kind(97);
}

impl Payload for Response {
    const KIND: Kind = Kind(98);
}

impl Asker {
    fn tell(&self, progress: &Progress, callers: &mut Callers, links: &mut Links) {
        match *self {
            Self::Local(ref reply) => callers.notify(reply.connection, "progress", progress),
            Self::Peer { peer, ticket } if links.has_room(peer) => {
                let progress = json!(progress).to_string();
                links.send(&[peer], &Envelope::seal(&Update { ticket, progress }));
            }
            Self::Peer { .. } => {}
        }
    }

    fn answer(
        self,
        result: Result<impl Serialize, RpcError>,
        callers: &mut Callers,
        links: &mut Links,
    ) {
        match self {
            Self::Local(reply) => callers.answer(reply, result),
            Self::Peer { peer, ticket } => {
                let outcomes = result.map(|outcomes| json!(outcomes).to_string());
                links.send(&[peer], &Envelope::seal(&Response { ticket, outcomes }));
            }
        }
    }
}

impl Control {
    /// `last_ticket` is random, since a peer may still answer a call of this node's last run.
    pub(crate) fn new(last_ticket: Ticket) -> Self {
        Self { askers: BTreeMap::new(), forwarded: BTreeMap::new(), last_ticket }
    }

    /// Takes a local call. Returns it, unless it is refused or for a peer.
    pub(crate) fn call(
        &mut self,
        verb: Verb,
        params: Value,
        reply: Reply,
        status: &Status,
        callers: &mut Callers,
        links: &mut Links,
    ) -> Option<Task> {
        let read = Message::params(params).and_then(|mut params: Params| {
            Ok((Place::find(params.name.take(), status)?, params, self.take_ticket(callers)?))
        });
        match read {
            Err(error) => callers.fail(reply, error),
            Ok((Place::Here { name, hint }, params, ticket)) => {
                self.askers.insert(ticket, Asker::Local(reply));
                let params = Params { name, ..params };
                return Some(Task::Process(Call { ticket, verb, params, from_peer: false, hint }));
            }
            Ok((Place::Peer { name, .. }, params, _))
                if params.only.is_some()
                    || name.as_deref().is_some_and(|it| check_name(it).is_err()) =>
            {
                callers
                    .fail(reply, RpcError::invalid("name one editor on that node, or all of them"));
            }
            Ok((Place::Peer { peer, name }, params, ticket)) => {
                let (method, terms) = (verb.method().to_owned(), json!(params.terms).to_string());
                self.forward::<Outcomes>(
                    peer,
                    &Request { ticket, method, name, terms },
                    reply,
                    links,
                );
            }
        }
        None
    }

    /// Takes a local `network` call. Returns it, unless it is refused or for a peer.
    pub(crate) fn call_network(
        &mut self,
        params: Value,
        reply: Reply,
        status: &Status,
        callers: &mut Callers,
        links: &mut Links,
    ) -> Option<Task> {
        let read = Message::params(params).and_then(|change: NetworkChange| {
            check_name(&change.name).map_err(|why| RpcError::invalid(format!("name {why}")))?;
            Ok((
                Place::find(Some(change.name.clone()), status)?,
                change,
                self.take_ticket(callers)?,
            ))
        });
        let is_here = |name: &str| {
            status.editors.iter().any(|it| it.node == Some(status.node.id) && it.name == name)
        };
        match read {
            Err(error) => callers.fail(reply, error),
            Ok((Place::Here { name: Some(name), hint: Some(hint) }, ..)) if !is_here(&name) => {
                callers.fail(
                    reply,
                    RpcError::invalid(format!("no player here is named {name}; {hint}")),
                );
            }
            Ok((Place::Here { name, .. }, change, ticket)) => {
                self.askers.insert(ticket, Asker::Local(reply));
                return Some(Task::Network(
                    ticket,
                    build!(NetworkChange { name: name.unwrap_or_default(), ..change }),
                ));
            }
            Ok((Place::Peer { peer, name }, change, ticket)) => {
                let (method, terms) = (NETWORK.to_owned(), json!(change).to_string());
                self.forward::<Changed>(
                    peer,
                    &Request { ticket, method, name, terms },
                    reply,
                    links,
                );
            }
        }
        None
    }

    /// Gives the caller of `ticket` its result.
    pub(crate) fn answer(
        &mut self,
        ticket: Ticket,
        result: Result<impl Serialize, RpcError>,
        callers: &mut Callers,
        links: &mut Links,
    ) {
        if let Some(caller) = self.askers.remove(&ticket) {
            caller.answer(result, callers, links);
        }
    }

    /// Passes the supervisor's news to the caller that it is for.
    pub(crate) fn tell(&mut self, output: Output, callers: &mut Callers, links: &mut Links) {
        match output {
            Output::Progress(ticket, progress) => {
                self.askers.get(&ticket).inspect(|caller| caller.tell(&progress, callers, links));
            }
            Output::Done(ticket, result) => self.answer(ticket, result, callers, links),
        }
    }

    /// Takes a peer's message, and returns the call if it is one. `refusing` is this node's name
    /// if that peer has no control here.
    pub(crate) fn handle_peer(
        &mut self,
        peer: NodeId,
        envelope: &Envelope,
        refusing: Option<&str>,
        callers: &mut Callers,
        links: &mut Links,
    ) -> Result<Option<Task>, Reason> {
        let owed = |ticket| self.forwarded.get(&ticket).filter(|call| call.peer == peer);
        match envelope.kind {
            Request::KIND => return self.serve(peer, envelope.open()?, refusing, callers, links),
            Update::KIND => {
                let Update { ticket, progress } = envelope.open()?;
                let progress: Progress = read(&progress)?;
                owed(ticket)
                    .inspect(|call| callers.notify(call.reply.connection, "progress", progress));
            }
            Response::KIND => {
                let Response { ticket, outcomes } = envelope.open()?;
                let Some(call) = owed(ticket) else { return Ok(None) };
                let result = match outcomes {
                    Ok(json) => Ok((call.read)(&json)?),
                    Err(mut error) => {
                        text::fit_line(&mut error.message, playsync_protocol::limits::TEXT_BYTES);
                        Err(error)
                    }
                };
                if let Some(call) = self.forwarded.remove(&ticket) {
                    callers.answer(call.reply, result);
                }
            }
            _ => {}
        }
        Ok(None)
    }

    /// Fails the calls to `peer`, since what was sent on a link may be lost with it.
    pub(crate) fn give_up_on(&mut self, peer: NodeId, callers: &mut Callers) {
        for (_, call) in self.forwarded.extract_if(.., |_, call| call.peer == peer) {
            let why = "the link was lost; that node carries on, so see `playsync status`";
            callers.fail(call.reply, RpcError::failed(why));
        }
    }

    /// Sends `request` to `peer`, whose answer is a `T`.
    fn forward<T: DeserializeOwned + Serialize>(
        &mut self,
        peer: NodeId,
        request: &Request,
        reply: Reply,
        links: &mut Links,
    ) {
        links.send(&[peer], &Envelope::seal(request));
        self.forwarded.insert(request.ticket, Forwarded { peer, reply, read: reread::<T> });
    }

    fn serve(
        &mut self,
        peer: NodeId,
        request: Request,
        refusing: Option<&str>,
        callers: &mut Callers,
        links: &mut Links,
    ) -> Result<Option<Task>, Reason> {
        let Request { ticket, method, name, terms } = request;
        let caller = Asker::Peer { peer, ticket };
        let (change, terms) = (read::<NetworkChange>(&terms)?, read(&terms)?);
        if let Some(node_name) = refusing {
            let refusal = format!("refused: {node_name} {}", crate::rejections::NO_CONTROL);
            caller.answer(Err::<(), _>(RpcError::failed(refusal)), callers, links);
            return Err(Reason::NoControl);
        }
        let task = self.take_ticket(callers).and_then(|ticket| match Verb::parse(&method) {
            Some(verb) => {
                let params = Params { name, terms, ..Params::default() };
                Ok(Task::Process(Call { ticket, verb, params, from_peer: true, hint: None }))
            }
            None if method == NETWORK => Ok(Task::Network(
                ticket,
                build!(NetworkChange { name: name.unwrap_or_default(), ..change }),
            )),
            None => Err(RpcError::no_method(&method)),
        });
        match task {
            Ok(task) => {
                self.askers.insert(self.last_ticket, caller);
                Ok(Some(task))
            }
            Err(error) => {
                caller.answer(Err::<(), _>(error), callers, links);
                Ok(None)
            }
        }
    }

    fn take_ticket(&mut self, callers: &Callers) -> Result<Ticket, RpcError> {
        self.forwarded.retain(|_, call| callers.is_open(call.reply.connection));
        if self.askers.len() + self.forwarded.len() >= MAX_CALLS {
            return Err(RpcError::failed(format!(
                "{MAX_CALLS} calls are under way; wait for them"
            )));
        }
        self.last_ticket += 1;
        Ok(self.last_ticket)
    }
}

fn read<T: DeserializeOwned>(json: &str) -> Result<T, Malformed> {
    serde_json::from_str(json).map_err(|_| Malformed("its JSON cannot be read"))
}

/// What a `T` keeps of `json`.
fn reread<T: DeserializeOwned + Serialize>(json: &str) -> Result<Value, Malformed> {
    read::<T>(json).map(|result| json!(result))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bytes_on_the_wire_stay_the_same() {
        let (method, name, terms) = ("up".to_owned(), Some("a".to_owned()), "{}".to_owned());
        let sealed = [
            Envelope::seal(&Request { ticket: 7, method, name, terms }),
            Envelope::seal(&Update { ticket: 7, progress: "{}".to_owned() }),
            Envelope::seal(&Response { ticket: 7, outcomes: Ok("{}".to_owned()) }),
            Envelope::seal(&Response { ticket: 7, outcomes: Err(RpcError::new(-1, "no")) }),
        ];
        let golden: [(u16, &[u8]); 4] = [
            (96, b"\x07\x02up\x01\x01a\x02{}"),
            (97, b"\x07\x02{}"),
            (98, b"\x07\x00\x02{}"),
            (98, b"\x07\x01\x01\x02no"),
        ];
        assert_eq!(sealed.each_ref().map(|sealed| (sealed.kind.0, &sealed.body[..])), golden);
    }
}
