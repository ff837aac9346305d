//! `NAME@NODE`: launching and quitting on another machine.
//!
//! Only a method, a name and some waits cross the network. The node that is asked
//! looks the name up in its own project file.

use playsync_protocol::NodeId;
use playsync_protocol::api::RpcError;
use playsync_protocol::peer::{Envelope, Kind, Malformed, Payload};
use playsync_protocol::text::check_name;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Supervisor;
use super::api::{Outcomes, Params, Progress, Verb};
use super::messages::Ticket;
use crate::node::api::Reply;
use crate::node::core::Core;

/// Who is waiting for the worker's answer.
pub(super) enum Caller {
    Local(Reply),
    Peer { peer: NodeId, ticket: Ticket },
}

// The strings hold the local API's JSON, which may gain keys from release to release.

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

impl Caller {
    pub(super) fn tell(&self, progress: &Progress, core: &Core) {
        match *self {
            Self::Local(ref reply) => reply.notify("progress", progress),
            Self::Peer { peer, ticket } if core.mesh.has_room(peer) => {
                let progress = json!(progress).to_string();
                core.mesh.send(peer, &Envelope::seal(&Update { ticket, progress }));
            }
            Self::Peer { .. } => {}
        }
    }

    pub(super) fn answer(self, result: Result<Outcomes, RpcError>, core: &Core) {
        match self {
            Self::Local(reply) => reply.send(result),
            Self::Peer { peer, ticket } => {
                let outcomes = result.map(|outcomes| json!(outcomes).to_string());
                core.mesh.send(peer, &Envelope::seal(&Response { ticket, outcomes }));
            }
        }
    }
}

impl Supervisor {
    pub(super) fn forward(
        &mut self,
        peer: NodeId,
        verb: Verb,
        name: Option<String>,
        params: &Params,
        reply: Reply,
        core: &Core,
    ) {
        if params.only.is_some() || name.as_deref().is_some_and(|name| check_name(name).is_err()) {
            return reply.fail(RpcError::invalid("name one editor on that node, or all of them"));
        }
        match self.take_ticket() {
            Ok(ticket) => {
                let (method, terms) = (verb.method().to_owned(), json!(params.terms).to_string());
                core.mesh.send(peer, &Envelope::seal(&Request { ticket, method, name, terms }));
                self.forwarded.insert(ticket, (peer, reply));
            }
            Err(error) => reply.fail(error),
        }
    }

    pub(super) fn handle_control(
        &mut self,
        peer: NodeId,
        envelope: &Envelope,
        core: &mut Core,
    ) -> Result<(), Malformed> {
        let is_owed = |ticket| self.forwarded.get(&ticket).filter(|(asked, _)| *asked == peer);
        match envelope.kind {
            Request::KIND => self.serve(peer, envelope.open()?, core)?,
            Update::KIND => {
                let Update { ticket, progress } = envelope.open()?;
                let progress: Progress = read(&progress)?;
                is_owed(ticket).inspect(|(_, reply)| reply.notify("progress", progress));
            }
            Response::KIND => {
                let Response { ticket, outcomes } = envelope.open()?;
                let outcomes: Result<Outcomes, _> = match outcomes {
                    Ok(json) => Ok(read(&json)?),
                    Err(error) => Err(error),
                };
                if is_owed(ticket).is_some()
                    && let Some((_, reply)) = self.forwarded.remove(&ticket)
                {
                    reply.send(outcomes);
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn give_up_on(&mut self, peer: NodeId) {
        for (_, (_, reply)) in self.forwarded.extract_if(.., |_, (asked, _)| *asked == peer) {
            let why = "the link was lost; that node carries on, so see `playsync status`";
            reply.fail(RpcError::failed(why));
        }
    }

    fn serve(&mut self, peer: NodeId, request: Request, core: &mut Core) -> Result<(), Malformed> {
        let Request { ticket, method, name, terms } = request;
        let (caller, terms) = (Caller::Peer { peer, ticket }, read(&terms)?);
        if !(core.settings.secure && core.settings.allow_control) {
            let why = "runs without --allow-control, which launching and quitting need";
            core.reject(format!("node {}", peer.short()), format!("this node {why}"));
            let refusal = RpcError::failed(format!("refused: {} {why}", core.settings.name));
            caller.answer(Err(refusal), core);
        } else if let Some(verb) = Verb::parse(&method) {
            self.submit(verb, Params { name, terms, ..Params::default() }, None, caller, core);
        } else {
            caller.answer(Err(RpcError::no_method(&method)), core);
        }
        Ok(())
    }
}

/// Reads a message of any of these kinds, and returns what a command would print of it.
#[cfg(feature = "fuzzing")]
pub(crate) fn read_any(envelope: &Envelope) -> Result<Vec<String>, Malformed> {
    Ok(match envelope.kind {
        Request::KIND => {
            read::<super::api::Terms>(&envelope.open::<Request>()?.terms).map(|_| Vec::new())?
        }
        Update::KIND => {
            let progress: Progress = read(&envelope.open::<Update>()?.progress)?;
            progress.editors.iter().map(ToString::to_string).collect()
        }
        Response::KIND => match envelope.open::<Response>()?.outcomes {
            Ok(json) => vec![read::<Outcomes>(&json)?.to_string()],
            Err(_) => Vec::new(),
        },
        _ => Vec::new(),
    })
}

fn read<T: DeserializeOwned>(json: &str) -> Result<T, Malformed> {
    serde_json::from_str(json).map_err(|_| Malformed("its JSON cannot be read"))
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
