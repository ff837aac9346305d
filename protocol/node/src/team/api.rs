//! The parameters and results of the local API's methods for pairing and trust.
#![allow(missing_docs, reason = "docs/reference/local-api.md describes them")]

use playsync_certs::team::{Entry, Member};
use playsync_protocol::NodeId;
use serde::{Deserialize, Serialize};

/// The notification that carries [`Shown`].
pub const CODE: &str = "pair.code";
/// The notification that carries [`WrongGuess`].
pub const WRONG: &str = "pair.wrong";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Offer {
    /// How long the code lasts; five minutes if absent.
    pub expires_s: Option<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Shown {
    pub code: String,
    pub expires_s: u64,
    /// The UDP port that a guest's `--peer` needs.
    pub port: u16,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct WrongGuess {
    pub source: String,
    pub guesses_left: u8,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Join {
    pub code: String,
    /// `HOST:PORT` or `HOST`; without it, the node looks for whoever shows a code.
    #[serde(default)]
    pub peer: Option<String>,
}

/// The other machine of a pairing.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Paired {
    pub id: NodeId,
    pub name: String,
    /// The size of the team now, this node included.
    pub members: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Listing {
    /// This node.
    pub id: NodeId,
    pub members: Vec<Entry>,
    pub removed: Vec<Entry>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Add {
    pub id: NodeId,
    #[serde(default)]
    pub name: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Remove {
    /// A name, an id, or the first eight or more digits of one.
    pub member: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Removal {
    pub removed: Member,
    /// The members that it had admitted. They stay until they are removed too.
    pub admitted: Vec<Member>,
    /// The members whose codes it had typed, and for whom nobody else vouches.
    pub joined: Vec<Member>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Renewal {
    pub id: NodeId,
    /// Where the old key and the old team now are.
    pub kept: Vec<String>,
}
