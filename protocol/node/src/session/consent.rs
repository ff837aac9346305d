//! Which machines an editor that asks first may be moved by.

use std::collections::{BTreeMap, BTreeSet};

use playsync_protocol::api::RpcError;
use playsync_protocol::status::Offer;
use playsync_protocol::{NodeId, limits};

use super::machines::Machines;
use super::state::{LEGACY, Session, origin_of};
use super::table::SessionTable;
use crate::access::{Access, Ground};
use crate::build::build;
use crate::setup::{Choice, Consent, Consented};

/// The user's lasting choices, by a node's id or a legacy editor's name.
#[derive(Debug)]
pub(super) struct Consents {
    pub decisions: BTreeMap<String, Decision>,
}

/// The user's lasting choice about one machine.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Decision {
    name: String,
    follows: bool,
}

/// What those choices mean for a session's present command.
#[derive(Debug)]
pub(crate) struct Acceptance {
    pub accepts_command: bool,
    /// Who leads the present play, unless that machine is accepted.
    pub stranger: Option<Offer>,
    /// False once the user has said never.
    pub may_offer: bool,
    /// The other nodes that are accepted.
    pub nodes: Vec<NodeId>,
}

impl Acceptance {
    /// Whether both the command and the play that it is part of are accepted.
    pub(super) fn is_complete(&self) -> bool {
        self.accepts_command && self.stranger.is_none()
    }
}

impl Consents {
    /// Takes the stored `decisions`, and grants the `access` that they give.
    pub(super) fn new(decisions: BTreeMap<String, Decision>, access: &mut Access) -> Self {
        for (origin, decision) in &decisions {
            if let Ok(id) = origin.parse() {
                access.set(id, Ground::Followed, decision.follows);
            }
        }
        Self { decisions }
    }

    /// Takes the user's answer about one machine.
    pub(super) fn answer(
        &mut self,
        consent: Consent,
        table: &mut SessionTable,
        machines: &Machines,
        access: &mut Access,
    ) -> Result<Consented, RpcError> {
        let Offer { node, name, .. } = self.find_machine(&consent.node, table, machines)?;
        let decisions = &mut self.decisions;
        let is_leading = |session: &Session| session.is_in_play() && session.round_origin == node;
        match consent.answer {
            Choice::Once if !table.iter().any(|(_, session)| is_leading(session)) => {
                return Err(RpcError::failed(format!("{name} is not leading a play any more")));
            }
            Choice::Once => {}
            Choice::Forget => _ = decisions.remove(&node),
            _ if decisions.len() >= limits::CONSENTS && !decisions.contains_key(&node) => {
                let fix = "make room with `playsync follow NODE --forget`";
                let count = decisions.len();
                return Err(RpcError::failed(format!("{count} machines are listed; {fix}")));
            }
            answer => {
                let follows = answer == Choice::Always;
                decisions.insert(node.clone(), Decision { name: name.clone(), follows });
            }
        }
        if let Ok(id) = node.parse() {
            access.set(id, Ground::Followed, self.always_follows(&node));
        }
        for (_, session) in table.iter_mut() {
            session.followed_once.take_if(|once| *once == node);
            if is_leading(session) && matches!(consent.answer, Choice::Once | Choice::Always) {
                session.followed_once = Some(node.clone());
            }
        }
        Ok(Consented { ok: true, node, name, answer: consent.answer })
    }

    pub(super) fn acceptance(
        &self,
        session: Option<&Session>,
        machines: &Machines,
        access: &Access,
    ) -> Acceptance {
        let once = session.and_then(|session| session.followed_once.as_ref());
        let is_ours = |id: NodeId| id == machines.own || access.has(id, Ground::Paired);
        let accepts = |origin: &String| {
            origin.parse().is_ok_and(is_ours) || once == Some(origin) || self.always_follows(origin)
        };
        let play = session.filter(|session| session.is_in_play());
        let stranger = play.map(|session| &session.round_origin).filter(|origin| !accepts(origin));
        let always = self.decisions.keys().filter(|origin| self.always_follows(origin));
        let chosen = always.chain(once.filter(|_| play.is_some()));
        let chosen = chosen.filter_map(|origin| origin.parse().ok());
        let nodes: BTreeSet<_> = chosen.chain(access.paired()).collect();
        let intent = session.and_then(Session::intent);
        Acceptance {
            accepts_command: intent.is_none_or(|intent| accepts(&origin_of(&intent.command))),
            stranger: stranger.map(|origin| self.describe(origin, machines)),
            may_offer: stranger.is_some_and(|origin| !self.decisions.contains_key(origin)),
            nodes: nodes.into_iter().collect(),
        }
    }

    fn always_follows(&self, origin: &str) -> bool {
        self.decisions.get(origin).is_some_and(|decision| decision.follows)
    }

    fn describe(&self, origin: &str, machines: &Machines) -> Offer {
        let id = origin.parse::<NodeId>().ok();
        let name = id.and_then(|id| Some(machines.peers.get(&id)?.name.clone()));
        let name = name.or_else(|| Some(self.decisions.get(origin)?.name.clone()));
        let name = name.or(id.map(|id| id.short())).unwrap_or_else(|| origin.to_owned());
        build!(Offer { node: origin.to_owned(), name })
    }

    /// The one machine that `name` means, of those that are linked, listed or leading.
    fn find_machine(
        &self,
        name: &str,
        table: &SessionTable,
        machines: &Machines,
    ) -> Result<Offer, RpcError> {
        let linked = machines.peers.keys().map(NodeId::to_string);
        let playing = table.iter().filter(|(_, session)| session.is_in_play());
        let leading = playing.map(|(_, session)| session.round_origin.clone());
        let mut origins: BTreeSet<_> =
            linked.chain(leading).chain(self.decisions.keys().cloned()).collect();
        origins.remove(&machines.own.to_string());
        let known: Vec<_> = origins.iter().map(|origin| self.describe(origin, machines)).collect();
        let is_meant = |machine: &&Offer| {
            machine.name == name
                || machine.name.strip_suffix(LEGACY) == Some(name)
                || name.len() >= 8 && machine.node.starts_with(name)
        };
        // One machine's name may equal another's id.
        let by_id = known.iter().find(|machine| machine.node == name);
        let found = by_id.map_or_else(|| known.iter().filter(is_meant).collect(), |one| vec![one]);
        let problem = match found[..] {
            [machine] => return Ok(machine.clone()),
            [] if known.is_empty() => "names no machine; none is linked".to_owned(),
            [] => format!("names no machine; there are {}", list(&known)),
            _ => format!("is ambiguous; give an id: {}", list(found)),
        };
        Err(RpcError::invalid(format!("{name:.200} {problem}")))
    }
}

/// The first few of `machines`, for an error message.
fn list<'a>(machines: impl IntoIterator<Item = &'a Offer>) -> String {
    let label = |machine: &Offer| match machine.node.parse::<NodeId>() {
        Ok(id) => format!("{} ({})", machine.name, id.short()),
        Err(_) => machine.name.clone(),
    };
    machines.into_iter().take(8).map(label).collect::<Vec<_>>().join(", ")
}
