//! Calls about the team, as the node hands them to its driver, and their answers.

use std::time::Duration;

use playsync_certs::pairing::Code;
use playsync_certs::team::Member;
use playsync_protocol::api::{Message, RpcError};
use playsync_protocol::text;
use serde::Serialize;
use serde_json::Value;

use super::api::{self, Add, Join, Listing, Paired, Removal, Remove, Renewal, Shown, WrongGuess};
use super::offer::lifetime;
use crate::supervisor::Ticket;

/// The methods of the local API that need the disk, or another machine's code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[allow(missing_docs, reason = "docs/reference/local-api.md describes them")]
pub enum TeamMethod {
    #[strum(serialize = "pair.offer")]
    Offer,
    #[strum(serialize = "pair.join")]
    Join,
    #[strum(serialize = "trust.list")]
    List,
    #[strum(serialize = "trust.add")]
    Add,
    #[strum(serialize = "trust.remove")]
    Remove,
    #[strum(serialize = "id.new")]
    Renew,
}

impl TeamMethod {
    /// Its name in the local API.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub(crate) fn is_pairing(self) -> bool {
        matches!(self, Self::Offer | Self::Join)
    }
}

/// A call of one of those methods.
#[derive(Debug)]
pub struct TeamCall {
    /// Comes back with its progress and its answer.
    pub ticket: Ticket,
    /// What to do.
    pub request: TeamRequest,
    /// Whether its caller has made changes that are not answered yet, and that it must wait for.
    pub follows_changes: bool,
}

/// What a call asks for.
#[derive(Debug)]
pub enum TeamRequest {
    /// Show a new code for this long.
    Offer(Duration),
    /// Pair with whoever shows this code, at this address if one is given.
    Join(Code, Option<String>),
    /// Something that needs no other machine.
    Local(TeamChange),
}

/// What can be asked of a home's key and team, with or without a node.
#[derive(Debug)]
#[allow(missing_docs, reason = "each is the `TeamMethod` of its name")]
pub enum TeamChange {
    List,
    Add(Add),
    Remove(Remove),
    Renew,
}

/// The result of a [`TeamRequest`].
#[derive(Debug, Serialize)]
#[serde(untagged)]
#[allow(missing_docs, reason = "each holds the result of its name")]
pub enum TeamAnswer {
    Paired(Paired),
    Listed(Listing),
    Added(Member),
    Removed(Removal),
    Renewed(Renewal),
}

/// What the caller of a pairing is told meanwhile.
#[derive(Debug, Serialize)]
#[serde(untagged)]
#[allow(missing_docs, reason = "each holds the notification of its name")]
pub enum PairingNews {
    Shown(Shown),
    WrongGuess(WrongGuess),
}

impl TeamRequest {
    /// Reads and checks the parameters of `method`.
    pub fn parse(method: TeamMethod, params: Value) -> Result<Self, RpcError> {
        Ok(match method {
            TeamMethod::Offer => Self::Offer(lifetime(&Message::params(params)?)?),
            TeamMethod::Join => {
                let Join { code, peer } = Message::params(params)?;
                Self::Join(code.parse().map_err(RpcError::invalid)?, peer)
            }
            TeamMethod::List => Self::Local(TeamChange::List),
            TeamMethod::Add => {
                let add: Add = Message::params(params)?;
                if let Some(Err(why)) = add.name.as_deref().map(text::check_name) {
                    return Err(RpcError::invalid(format!("the name {why}")));
                }
                Self::Local(TeamChange::Add(add))
            }
            TeamMethod::Remove => Self::Local(TeamChange::Remove(Message::params(params)?)),
            TeamMethod::Renew => Self::Local(TeamChange::Renew),
        })
    }
}

impl PairingNews {
    pub(crate) fn method(&self) -> &'static str {
        match self {
            Self::Shown(_) => api::CODE,
            Self::WrongGuess(_) => api::WRONG,
        }
    }
}
