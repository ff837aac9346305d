//! The parameters and results of the local API's methods for joined machines.
#![allow(missing_docs, reason = "docs/reference/local-api.md describes them")]

use playsync_protocol::NodeId;
use serde::{Deserialize, Serialize};

use crate::supervisor::project::Environment;

/// `join`. With neither a code nor a node, it means the machine that is joined already.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct JoinParams {
    pub code: Option<String>,
    /// Where the machine that shows the code is, if mDNS does not reach it.
    pub peer: Option<String>,
    /// The name or id of the machine that is joined already.
    pub node: Option<String>,
    pub players: Option<u8>,
    pub entry: Option<String>,
    /// Variables for the players.
    pub env: Environment,
}

/// `invite.remove`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Uninvite {
    /// A name, an id, or the first eight or more digits of one.
    pub node: String,
}

/// The other machine, as `join`, `join.leave` and `invite.remove` answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Other {
    pub id: NodeId,
    pub name: String,
}

impl Other {
    /// Whether a user who says `wanted` means it.
    pub fn answers_to(&self, wanted: &str) -> bool {
        self.name.eq_ignore_ascii_case(wanted)
            || wanted.len() >= 8 && self.id.to_string().starts_with(wanted)
    }
}
